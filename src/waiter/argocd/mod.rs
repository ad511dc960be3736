//! Argo CD. A sync waits on each wave but the last, and afterwards the application's health watches everything.

mod lua;
mod script;
mod waves;

use std::cell::OnceCell;

use serde_json::Value;
use waves::{Phase, Position, WAVE};

use super::{Behaviour, Habits, Remedy, Step, Want, safety_of_skipping};
use crate::catalog::Entry;
use crate::manifest::{Edit, Fields, Object};
use crate::model::finding::Safety;
use crate::model::policy::Policy;
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Operation, Release};
use crate::model::stages::Schedule;
use crate::waiter::readiness::{self, Judgement, Verdict};

/// Read only for the application's health. Waves and hooks ignore it.
const IGNORE_HEALTH: &str = "argocd.argoproj.io/ignore-healthcheck";

pub struct ArgoCd<'r> {
    release: &'r Release<'r>,
    settings: Option<&'r Object>,
    has_waited_wave: OnceCell<bool>,
}

impl<'r> ArgoCd<'r> {
    pub fn new(release: &'r Release<'r>) -> Self {
        Self {
            release,
            settings: release.look_up("", "ConfigMap", "argocd-cm", None),
            has_waited_wave: OnceCell::new(),
        }
    }

    fn with_script(&self, id: Id, help: String, heeds_annotation: bool) -> Remedy {
        let snippet =
            self.release.meaning(id).and_then(|entry| script::entry(self.release.object(id), entry, heeds_annotation));
        Remedy { snippet: snippet.filter(|_| !self.is_customised(id)), ..Remedy::advice(help) }
    }

    fn relax(&self, id: Id, policy: Policy, schedule: &Schedule) -> Remedy {
        let object = self.release.object(id);
        let is_marked = object.annotation(IGNORE_HEALTH).is_some();
        let mut edits: Vec<Edit> =
            (!is_marked).then(|| Edit::annotate(object, IGNORE_HEALTH, "true")).into_iter().collect();
        let holds_sync =
            |&task: &usize| schedule.tasks[task].waited_in.is_some_and(|stage| schedule.stages[stage].blocks);
        if !schedule.tasks_of(id).iter().any(holds_sync) {
            let remedy = Remedy::advice(format!("Annotate it with `{IGNORE_HEALTH}: \"true\"`."));
            return remedy.with_fix(format!("add `{IGNORE_HEALTH}`"), safety_of_skipping(policy), edits);
        }

        let help = format!("Waves and hooks do not read `{IGNORE_HEALTH}`.");
        let is_movable = Position::of(object).is_some_and(|position| !position.is_hook && !position.is_stated);
        match waves::unwaited_wave(self.release, schedule).filter(|_| is_movable) {
            Some(last) => {
                edits.push(Edit::annotate(object, WAVE, &last.to_string()));
                // A later wave may count on running pods in ways that no manifest shows.
                let safety = if Pods::of(object).is_some() { Safety::Unsafe } else { safety_of_skipping(policy) };
                Remedy::advice(format!(
                    "{help} Add that, and move the object to the last wave, {last}, which is not waited on."
                ))
                .with_fix(
                    format!("move it to wave {last} and keep it out of the application's health"),
                    safety,
                    edits,
                )
            }
            None => {
                let help = format!(
                    "{help} Move the object to the last wave, with no hook in or after it. Or give it that annotation, and \
                     add a health check to `argocd-cm` that honours it."
                );
                self.with_script(id, help, true)
            }
        }
    }

    fn in_time(&self, provider: Id, needer: Id) -> Remedy {
        let (first, second) = (self.release.object(provider), self.release.object(needer));
        let Some((early, late)) = Position::of(first).zip(Position::of(second)) else { return Remedy::default() };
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

    fn sequence(&self, steps: &[Step], schedule: &Schedule) -> Remedy {
        let remedy = Remedy::advice(format!(
            "Order them with `{WAVE}`: the backend, then what registers it with the API server, then this object."
        ));
        let Some(moves) = self.moves(steps) else { return remedy };
        let edits = moves.iter().map(|&(id, wave)| Edit::annotate(self.release.object(id), WAVE, &wave.to_string()));
        // Until now the sync waited on nothing, so an object that is never healthy did it no harm.
        let is_waited = *self
            .has_waited_wave
            .get_or_init(|| schedule.tasks.iter().any(|task| !task.hook && task.waited_in == Some(task.stage)));
        remedy.with_fix("add sync waves", if is_waited { Safety::Safe } else { Safety::Unsafe }, edits.collect())
    }

    /// The new wave of each object that has to move, unless the user has pinned the last one too early.
    fn moves(&self, steps: &[Step]) -> Option<Vec<(Id, i64)>> {
        let mut moves: Vec<(Id, i64)> = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let own = Position::of(self.release.object(step.then))?;
            let mut wave = own.wave;
            for &first in &step.first {
                let position =
                    Position::of(self.release.object(first)).filter(|position| position.phase <= own.phase)?;
                let moved = moves.iter().find(|(id, _)| *id == first).map(|(_, wave)| *wave);
                if position.phase == own.phase {
                    wave = wave.max(moved.unwrap_or(position.wave).checked_add(1)?);
                }
            }
            match (wave > own.wave, own.is_stated || own.phase != Phase::Sync) {
                (true, false) => moves.push((step.then, wave)),
                (true, true) if index + 1 == steps.len() => return None,
                _ => {}
            }
        }
        Some(moves)
    }
}

impl Behaviour for ArgoCd<'_> {
    fn judge(&self, object: &Value, entry: Option<&Entry>) -> Option<Judgement> {
        let health = readiness::argocd(object, entry, self.settings);
        Some(health.unwrap_or_else(|| Verdict::Pass.because("it has no health check for this kind")))
    }

    fn schedule(&self, operation: Operation) -> Schedule {
        waves::schedule(self.release, operation, |id| self.lever_policy(id) != Some(Policy::Skip))
    }

    fn habits(&self) -> Habits {
        Habits { misses_deleted_jobs: true, polls_jobs: true, wave_annotation: Some(WAVE), ..Habits::default() }
    }

    fn is_customised(&self, id: Id) -> bool {
        let key = script::key(self.release.object(id));
        self.settings.is_some_and(|settings| !settings["data"][&key].text().is_empty())
    }

    fn knows_kind(&self, id: Id) -> bool {
        let object = self.release.object(id);
        readiness::has_bundled_script(object.group(), object.kind())
    }

    fn lever_policy(&self, id: Id) -> Option<Policy> {
        let ignored = self.release.object(id).annotation(IGNORE_HEALTH)?;
        Some(if ignored == "true" { Policy::Skip } else { Policy::Ready })
    }

    fn remedy(&self, want: &Want, schedule: &Schedule) -> Remedy {
        match *want {
            Want::Relax(id, policy) => self.relax(id, policy, schedule),
            Want::Truth(id) | Want::OwnTests(id) => self.with_script(
                id,
                "No annotation can do it: give its kind a health check in `argocd-cm`.".to_owned(),
                false,
            ),
            Want::InTime { provider, needer, .. } => self.in_time(provider, needer),
            Want::AwaitJobs => Remedy::default(),
            Want::Sequence(ref steps) => self.sequence(steps, schedule),
        }
    }
}
