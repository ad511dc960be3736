//! Argo CD. A sync waits on each wave but the last, and afterwards the application's health watches everything.

mod ignored;
mod lua;
mod project;
mod script;
mod waves;

use std::sync::OnceLock;

pub use ignored::IgnoredKinds;
pub use project::{Project, SECRET_TYPE};
use serde_json::Value;
pub use waves::sync_wave;
use waves::{SyncPhase, SyncPosition, WAVE};

use super::kind_tests::{KindMembers, KindTests};
use super::{Behaviour, OrderingStep, Remedy, RemedyGoal, WaiterQuirks, safety_of_skipping};
use crate::base::memo::Memo;
use crate::catalog::Entry;
use crate::manifest::{Edit, Object};
use crate::model::finding::Safety;
use crate::model::policy::Policy;
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Operation, Release, WaitSetup};
use crate::model::stages::Schedule;
use crate::waiter::readiness::{self, IGNORE_HEALTH, Judgement, Verdict};

const PRUNES: &str = "the sync prunes something, since `PruneLast` then adds a later wave";

/// How an upgrade differs from a first sync.
struct Upgrade {
    /// The waves in which the sync prunes.
    pruning: Vec<i64>,
    /// For each object, whether the sync waits on it only because a later wave prunes.
    held_by_pruning: Vec<bool>,
}

pub fn wave_of(object: &Object) -> Option<i64> {
    SyncPosition::of(object).map(|position| position.wave)
}

pub struct ArgoCd<'r> {
    release: &'r Release<'r>,
    application: Option<&'r Object>,
    settings: Option<&'r Object>,
    has_waited_wave: OnceLock<bool>,
    upgrade: OnceLock<Upgrade>,
    /// Health scripts, keyed by the first object of a kind and by whether the script honours [`IGNORE_HEALTH`].
    scripts: Memo<(Id, bool), Option<String>>,
}

impl<'r> ArgoCd<'r> {
    pub fn new(release: &'r Release<'r>, setup: &'r WaitSetup) -> Self {
        Self {
            release,
            application: setup.owner.as_ref(),
            settings: release.look_up("", "ConfigMap", "argocd-cm", None),
            has_waited_wave: OnceLock::new(),
            upgrade: OnceLock::new(),
            scripts: Memo::default(),
        }
    }

    fn with_script(&self, id: Id, help: String, heeds_annotation: bool) -> Remedy {
        let (object, first) = (self.release.object(id), self.release.first_of_kind(id));
        let write = || {
            let names = KindMembers::of_kind(self.release, id, true);
            let tests = KindTests::of(self.release.entry(first)?)?.with_own_tests(&names, &names.members).ok()?;
            script::entry(object, &tests, heeds_annotation)
        };
        let script = self.scripts.get(&(first, heeds_annotation), write);
        Remedy {
            snippet: script.filter(|_| !self.is_customised(id)),
            ..Remedy::advice(format!("{help} That then judges each {} of every application.", object.kind()))
        }
    }

    fn upgrade(&self) -> &Upgrade {
        self.upgrade.get_or_init(|| {
            let pruning = waves::pruning(self.release, self.application);
            let mut held_by_pruning = vec![false; self.release.objects().len()];
            if !pruning.is_empty() {
                let [with, without] =
                    [&pruning[..], &[]].map(|it| waves::schedule(self.release, Operation::Upgrade, it, |_| true));
                held_by_pruning =
                    self.release.each().map(|(id, _)| holds_sync(&with, id) && !holds_sync(&without, id)).collect();
            }
            Upgrade { pruning, held_by_pruning }
        })
    }

    fn relax(&self, id: Id, policy: Policy, schedule: &Schedule) -> Remedy {
        let object = self.release.object(id);
        let is_marked = object.annotation(IGNORE_HEALTH).is_some();
        let mut edits = if is_marked { Vec::new() } else { vec![Edit::annotate(object, IGNORE_HEALTH, "true")] };
        let help = format!("Waves and hooks do not read `{IGNORE_HEALTH}`.");
        if self.upgrade().held_by_pruning[id] {
            let help = format!(
                "{help} A sync that prunes in a later wave, as `PruneLast` does, waits on this one. Give the object that \
                 annotation, and add a health check to `argocd-cm` that honours it."
            );
            let mut remedy = self.with_script(id, help, true);
            if !is_marked {
                remedy = remedy.with_fix(format!("add `{IGNORE_HEALTH}`"), safety_of_skipping(policy), edits);
                remedy.fix.iter_mut().for_each(|fix| fix.cures = false);
            }
            return remedy;
        }
        if !holds_sync(schedule, id) {
            let remedy = Remedy::advice(format!("Annotate it with `{IGNORE_HEALTH}: \"true\"`."));
            return remedy.with_fix(format!("add `{IGNORE_HEALTH}`"), safety_of_skipping(policy), edits);
        }

        let is_movable = SyncPosition::of(object).is_some_and(|position| !position.is_hook && !position.is_stated);
        let is_last = |&last: &i64| is_movable && self.upgrade().pruning.iter().all(|&pruned| pruned <= last);
        let Some(last) = waves::unwaited_wave(self.release, schedule).filter(is_last) else {
            let help = format!(
                "{help} Move the object to the last wave, with no hook in or after it. Or give it that annotation, and \
                 add a health check to `argocd-cm` that honours it."
            );
            return self.with_script(id, help, true);
        };
        edits.push(Edit::annotate(object, WAVE, &last.to_string()));
        // Moving a workload is unsafe: a later wave may rely on its pods in ways that no manifest shows.
        let safety = if Pods::of(object).is_some() { Safety::Unsafe } else { safety_of_skipping(policy) };
        let help = format!("{help} Add that, and move the object to the last wave, {last}, which is not waited on.");
        let title = format!("move it to wave {last} and keep it out of the application's health");
        Remedy::advice(help).with_fix(title, safety, edits)
    }

    fn in_time(&self, provider: Id, needer: Id) -> Remedy {
        let (first, second) = (self.release.object(provider), self.release.object(needer));
        let Some((early, late)) = SyncPosition::of(first).zip(SyncPosition::of(second)) else {
            return Remedy::default();
        };
        if early.phase != late.phase {
            return Remedy::advice(format!(
                "Phases come before waves. Move {first} to the {:?} phase, in a wave no later than {}, or {second} to the {:?} phase.",
                late.phase, late.wave, early.phase
            ));
        }
        let remedy = Remedy::advice(format!("Give {first} a `{WAVE}` no later than that of {second}."));
        let (moved, wave) = match (early.is_stated, late.is_stated) {
            (false, _) => (first, late.wave),
            (_, false) => (second, early.wave),
            _ => return remedy,
        };
        remedy.with_fix(
            format!("move {moved} to wave {wave}"),
            Safety::Safe,
            vec![Edit::annotate(moved, WAVE, &wave.to_string())],
        )
    }

    fn sequence(&self, steps: &[OrderingStep], schedule: &Schedule) -> Remedy {
        let remedy = Remedy::advice(format!(
            "Order them with `{WAVE}`: the backend, then what registers it with the API server, then this object."
        ));
        let Some(moves) = self.moves(steps) else { return remedy };
        let edits = moves.iter().map(|&(id, wave)| Edit::annotate(self.release.object(id), WAVE, &wave.to_string()));
        // If the sync waited on no wave before, adding waves is unsafe: a never-healthy object would now block it.
        let is_waited = *self
            .has_waited_wave
            .get_or_init(|| schedule.tasks.iter().any(|task| !task.hook && task.waited_in == Some(task.stage)));
        remedy.with_fix("add sync waves", if is_waited { Safety::Safe } else { Safety::Unsafe }, edits.collect())
    }

    /// The new wave of each object that must move. `None` if the user's own waves or hooks rule the order out.
    fn moves(&self, steps: &[OrderingStep]) -> Option<Vec<(Id, i64)>> {
        let mut moves: Vec<(Id, i64)> = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let own = SyncPosition::of(self.release.object(step.then))?;
            let mut wave = own.wave;
            for &first in &step.first {
                let position =
                    SyncPosition::of(self.release.object(first)).filter(|position| position.phase <= own.phase)?;
                let moved = moves.iter().find(|(id, _)| *id == first).map(|(_, wave)| *wave);
                if position.phase == own.phase {
                    wave = wave.max(moved.unwrap_or(position.wave).checked_add(1)?);
                }
            }
            match (wave > own.wave, own.is_stated || own.phase != SyncPhase::Sync) {
                (true, false) => moves.push((step.then, wave)),
                (true, true) if index + 1 == steps.len() => return None,
                _ => {}
            }
        }
        Some(moves)
    }
}

fn holds_sync(schedule: &Schedule, id: Id) -> bool {
    let mut waits = schedule.tasks_of(id).iter().filter_map(|&task| schedule.tasks[task].waited_in);
    waits.any(|stage| schedule.stages[stage].blocks)
}

impl Behaviour for ArgoCd<'_> {
    fn judge(&self, object: &Value, entry: Option<&Entry>) -> Option<Judgement> {
        let health = readiness::argocd(object, entry, self.settings);
        Some(health.unwrap_or_else(|| Verdict::Pass.because("it has no health check for this kind")))
    }

    fn schedule(&self, operation: Operation) -> Schedule {
        let pruning = if operation == Operation::Upgrade { &self.upgrade().pruning[..] } else { &[] };
        waves::schedule(self.release, operation, pruning, |id| self.native_policy(id) != Some(Policy::Skip))
    }

    fn wait_condition(&self, id: Id) -> Option<&'static str> {
        (self.release.unit.previous.is_none() && self.upgrade().held_by_pruning[id]).then_some(PRUNES)
    }

    fn quirks(&self) -> WaiterQuirks {
        WaiterQuirks {
            knows_projects: true,
            misses_deleted_jobs: true,
            polls_jobs: true,
            wave_annotation: Some(WAVE),
            unseen_settings: self.settings.is_none().then_some("`argocd-cm`"),
            ..WaiterQuirks::default()
        }
    }

    fn is_customised(&self, id: Id) -> bool {
        let object = self.release.object(id);
        self.settings
            .is_some_and(|settings| readiness::health_script(settings, object.group(), object.kind()).is_some())
    }

    fn has_default_verdicts(&self, id: Id) -> bool {
        !self.is_customised(id)
    }

    fn knows_kind(&self, id: Id) -> bool {
        let object = self.release.object(id);
        readiness::has_bundled_script(object.group(), object.kind())
    }

    fn native_policy(&self, id: Id) -> Option<Policy> {
        let ignored = self.release.object(id).annotation(IGNORE_HEALTH)?;
        Some(if ignored == "true" { Policy::Skip } else { Policy::Ready })
    }

    fn remedy(&self, want: &RemedyGoal, schedule: &Schedule) -> Remedy {
        match *want {
            RemedyGoal::Relax(id, policy) => self.relax(id, policy, schedule),
            RemedyGoal::CatalogueTests(id) | RemedyGoal::OwnTests(id) => {
                self.with_script(id, "Give its kind a health check in `argocd-cm`.".to_owned(), false)
            }
            RemedyGoal::InTime { provider, needer, .. } => self.in_time(provider, needer),
            RemedyGoal::AwaitJobs => Remedy::default(),
            RemedyGoal::Sequence(ref steps) => self.sequence(steps, schedule),
        }
    }
}
