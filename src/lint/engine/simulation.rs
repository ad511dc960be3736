//! One release under one waiter, with a first install and an upgrade played out. Rules ask their questions of this.

use foldhash::HashSet;
use serde_json::{Value, json};

use super::verdicts::{Ask, Verdicts, usual_reading};
use super::{Draft, states};
use crate::catalog::{Entry, Fault, Sample, State};
use crate::manifest::Fields;
use crate::model::finding::{Rule, Severity};
use crate::model::needs::Needs;
use crate::model::policy::{Authority, Policy};
use crate::model::release::{Id, Operation, Release, WaitSetup, is_built_in};
use crate::model::stages::{self, Refusal, Schedule, Stall};
use crate::waiter::readiness::{self, Judgement, Verdict};
use crate::waiter::removal::Removal;
use crate::waiter::writing::Writing;
use crate::waiter::{self, Behaviour, Remedy, Want};

type Judged<'s> = (&'s Sample, Judgement);

pub struct Simulation<'r> {
    pub release: &'r Release<'r>,
    pub needs: &'r Needs,
    pub setup: &'r WaitSetup,
    pub behaviour: Box<dyn Behaviour + 'r>,
    pub install: Play<'r>,
    pub upgrade: Play<'r>,
    /// Present where an uninstall runs hooks.
    pub uninstall: Option<Play<'r>>,
    pub writing: Writing<'r>,
    /// The objects that are sure to stall for want of another.
    stalled: HashSet<Id>,
    verdicts: &'r Verdicts,
}

pub struct Play<'r> {
    pub schedule: Schedule,
    pub stalls: Vec<Stall<'r>>,
    pub refusals: Vec<Refusal<'r>>,
}

/// How the waiter waits on an object.
#[derive(Clone, Copy, Debug)]
pub struct Watch {
    pub hook: bool,
    /// The deploy stops for it. Otherwise only Argo CD's application health shows it.
    pub blocks: bool,
    pub only_on: Option<Operation>,
}

/// How well the waiter reads the status of a custom kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatusReading {
    /// The kind has no status that we know of.
    Nothing,
    Sound,
    /// It passes every state that is not ready, or one that has failed. The text says what that state means.
    Blind(String),
    /// It passes no state that is ready, for this reason.
    Baffled(String),
}

impl<'r> Simulation<'r> {
    pub fn new(release: &'r Release<'r>, needs: &'r Needs, setup: &'r WaitSetup, verdicts: &'r Verdicts) -> Self {
        let behaviour = waiter::behaviour(release, setup);
        let spread = release.spread();
        let (install, mut upgrade) =
            spread.both(|| behaviour.schedule(Operation::Install), || behaviour.schedule(Operation::Upgrade));
        let writing = Writing::new(release, setup);
        for task in install.tasks.iter().filter(|task| task.deleted_after.is_none()) {
            // What no upgrade applies, as in a chart's `crds/`, is in no record of the previous revision either.
            let is_unrecorded = !task.hook && upgrade.tasks_of(task.id).is_empty();
            let was_left = || release.predecessors(task.id).iter().any(|old| writing.outlasts_its_run(old));
            // After a failed install, Helm upgrades a release of which nothing may exist.
            let is_known_upgrade =
                release.is_upgrade() || release.unit.live.is_some() && setup.operation == Some(Operation::Upgrade);
            upgrade.present[task.id] |= !is_known_upgrade || is_unrecorded || was_left();
        }
        let unplayed = |schedule| Play { schedule, stalls: Vec::new(), refusals: Vec::new() };
        let [install, upgrade] = [install, upgrade].map(unplayed);
        let mut simulation = Self {
            release,
            needs,
            setup,
            behaviour,
            install,
            upgrade,
            uninstall: None,
            writing,
            stalled: HashSet::default(),
            verdicts,
        };
        let later = || {
            let upgrade = &simulation.upgrade.schedule;
            // With everything there from the start, nothing can come too late.
            let may_stall = upgrade.present.contains(&false) || upgrade.removal.is_some() || needs.may_stall_upgrade();
            let uninstall = Removal { release, setup }.schedule(&simulation.install.schedule);
            let uninstall =
                uninstall.map(|schedule| Play { stalls: simulation.play(&schedule).0, ..unplayed(schedule) });
            (if may_stall { simulation.play(upgrade) } else { Default::default() }, uninstall)
        };
        let (install, (upgrade, uninstall)) = spread.both(|| simulation.play(&simulation.install.schedule), later);
        (simulation.install.stalls, simulation.install.refusals) = install;
        (simulation.upgrade.stalls, simulation.upgrade.refusals) = upgrade;
        simulation.uninstall = uninstall;
        let certain = simulation.install.stalls.iter().filter(|stall| stall.condition().is_none());
        simulation.stalled = certain.map(|stall| simulation.install.schedule.tasks[stall.chain[0].task].id).collect();
        simulation
    }

    pub fn plays(&self) -> impl Iterator<Item = &Play<'r>> {
        [&self.install, &self.upgrade].into_iter().chain(&self.uninstall)
    }

    fn play(&self, schedule: &Schedule) -> (Vec<Stall<'r>>, Vec<Refusal<'r>>) {
        let holds = |task: usize| self.holds(schedule.tasks[task].id, schedule.tasks[task].hook);
        let is_pause = |task: usize| {
            let task = &schedule.tasks[task];
            task.hook && task.waited_in.is_some() && matches!(self.release.object(task.id).kind(), "Job" | "Pod")
        };
        (stages::stalls(schedule, self.needs, holds), stages::refusals(schedule, self.needs, is_pause))
    }

    /// Whether the waiter goes on waiting while the object is not ready.
    pub fn holds(&self, id: Id, hook: bool) -> bool {
        self.verdicts.answer(self.release.object(id), Ask::Holds { hook }, || self.stops_while_unready(id, hook))
    }

    fn stops_while_unready(&self, id: Id, hook: bool) -> bool {
        let stops =
            |state: &Value| self.verdict(id, state, hook).is_some_and(|judgement| judgement.verdict != Verdict::Pass);
        if let Some(state) = states::starting(self.release.object(id)) {
            return stops(&state);
        }
        let object = self.release.object(id).value();
        let Some(entry) = self.release.meaning(id) else { return false };
        let is_unready = |state: &Value| readiness::truth(state, Some(entry)).state != State::Ready;
        let mut unready =
            entry.samples.iter().filter(|sample| sample.state != State::Ready).map(|sample| sample.on(object));
        // A sample of a LoadBalancer says nothing of a Service that is none.
        unready.any(|state| {
            stops(&state) && (entry.kind != "Service" || state["spec"]["type"] == "LoadBalancer" || is_unready(&state))
        })
    }

    fn verdict(&self, id: Id, state: &Value, hook: bool) -> Option<Judgement> {
        let entry = self.release.meaning(id).map(AsRef::as_ref);
        if hook { self.behaviour.judge_hook(state, entry) } else { self.behaviour.judge(state, entry) }
    }

    /// `None` where the waiter never waits on the object.
    pub fn watch(&self, id: Id) -> Option<Watch> {
        let in_play = |play: &Play| {
            let tasks = play.schedule.tasks_of(id).iter().map(|&task| &play.schedule.tasks[task]);
            tasks.filter_map(|task| Some((play.schedule.stages[task.waited_in?].blocks, task.hook))).max()
        };
        let (install, upgrade) = (in_play(&self.install), in_play(&self.upgrade));
        let (blocks, hook) = install.max(upgrade)?;
        let only_on = match (install, upgrade) {
            (Some(_), None) => Some(Operation::Install),
            (None, Some(_)) => Some(Operation::Upgrade),
            _ => None,
        };
        Some(Watch { hook, blocks, only_on })
    }

    /// Each object of a kind that the waiter waits on.
    pub fn watched<'s>(&'s self, group: &'s str, kind: &str) -> impl Iterator<Item = (Id, Watch)> + use<'s, 'r> {
        self.release.of_kind(group, kind).filter_map(|(id, _)| Some((id, self.watch(id)?)))
    }

    /// Why the waiter would not pass the object in `state`. `None` if it would, or if it does not wait on it.
    pub fn sticks(&self, id: Id, state: &Value) -> Option<Judgement> {
        self.verdict(id, state, self.watch(id)?.hook).filter(|judgement| judgement.verdict != Verdict::Pass)
    }

    /// Why the waiter, which does wait on the object, would pass it in `state`.
    pub fn passes(&self, id: Id, state: &Value) -> Option<Judgement> {
        self.verdict(id, state, self.watch(id)?.hook).filter(|judgement| judgement.verdict == Verdict::Pass)
    }

    /// [`Simulation::sticks`] on the statuses that a fault leads to, the worst first.
    pub fn sticks_by(&self, id: Id, fault: Fault) -> Option<Judged<'_>> {
        let (object, hook) = (self.release.object(id), self.watch(id)?.hook);
        let samples = self.release.meaning(id)?.samples.iter().enumerate();
        let stuck = samples.filter(|(_, sample)| sample.shows == Some(fault)).filter_map(|(position, sample)| {
            let sticks = || self.sticks(id, &sample.on(object.value()));
            Some((sample, self.verdicts.on_sample(object, (position, hook), sticks)?))
        });
        stuck.min_by_key(|(_, judgement)| judgement.verdict != Verdict::Fail)
    }

    /// Whether the waiter passes the object before any controller has seen it.
    pub fn passes_fresh(&self, id: Id) -> bool {
        let object = self.release.object(id);
        let entry = self.release.meaning(id).filter(|_| !is_built_in(object.group()));
        entry.zip(self.watch(id)).is_some_and(|(entry, Watch { hook, .. })| {
            let passes = || self.passes(id, &entry.fresh(object.value())).is_some();
            self.verdicts.answer(object, Ask::PassesFresh { hook }, passes)
        })
    }

    /// What has to be so for the object to be waited on at all. A waiter with waves watches it whichever wave blocks.
    pub fn doubt_of_wait(&self, id: Id) -> Option<&'static str> {
        self.behaviour.wait_condition(id).filter(|_| self.behaviour.habits().wave_annotation.is_none())
    }

    pub fn is_stalled(&self, id: Id) -> bool {
        self.stalled.contains(&id)
    }

    /// The object's policy. A lever that the user has set outranks all else.
    pub fn policy(&self, id: Id) -> Policy {
        self.behaviour.lever_policy(id).unwrap_or_else(|| self.release.policy(id).policy)
    }

    /// Whether the user has said outright to wait until the object is ready, and so needs no warning that it may not be.
    pub fn insists(&self, id: Id) -> bool {
        let stated = self.behaviour.lever_policy(id).is_some() || self.release.policy(id).by != Authority::Catalogue;
        stated && self.policy(id) == Policy::Ready
    }

    /// The custom resources that should be waited for until they are ready, and whose status the waiter reads unaided.
    pub fn custom_resources(&self) -> impl Iterator<Item = (Id, StatusReading)> {
        let is_plain = |&id: &Id| {
            !is_built_in(self.release.object(id).group())
                && self.watch(id).is_some_and(|watch| !watch.hook)
                && self.policy(id) == Policy::Ready
                && !self.behaviour.is_customised(id)
        };
        (0..self.release.objects().len()).filter(is_plain).map(|id| (id, self.status_reading(id)))
    }

    pub fn status_reading(&self, id: Id) -> StatusReading {
        let Some(entry) = self.release.meaning(id) else { return StatusReading::Nothing };
        let read = || self.status_reading_of(entry);
        self.verdicts.reading(entry, || match !entry.inferred && self.behaviour.judges_as_anywhere(id) {
            true => usual_reading(self.setup.waiter, entry, read),
            false => read(),
        })
    }

    fn status_reading_of(&self, entry: &Entry) -> StatusReading {
        let reported =
            entry.samples.iter().filter(|sample| sample.status.is_some() && sample.status != entry.initial_status);
        let judged =
            reported.filter_map(|sample| Some((sample, self.behaviour.judge(&entry.example(sample), Some(entry))?)));
        let (ready, unready): (Vec<Judged>, Vec<Judged>) = judged.partition(|(sample, _)| sample.state == State::Ready);
        let passes = |(_, judgement): &Judged| judgement.verdict == Verdict::Pass;
        let failure = unready.iter().find(|judged| judged.0.state == State::Failed && passes(judged));
        match (ready.first(), failure.or(unready.first().filter(|_| unready.iter().all(passes)))) {
            (None, _) => StatusReading::Nothing,
            (Some((_, judgement)), _) if !ready.iter().any(passes) => StatusReading::Baffled(judgement.reason.clone()),
            (_, Some((sample, _))) => StatusReading::Blind(sample.means.clone()),
            (_, None) => StatusReading::Sound,
        }
    }

    /// Whether the object has to get a status before it counts as ready. Some of a kind never do.
    pub fn awaits_status(&self, id: Id) -> bool {
        let ready = self.release.meaning(id).and_then(|entry| entry.ready.as_ref());
        let object = self.release.object(id);
        ready.is_some_and(|ready| {
            let is_ready = || ready.evaluate(object.value(), &[("status", &json!({}))]).is_ok_and(|it| it.is_true());
            self.verdicts.answer(object, Ask::AwaitsStatus, || !is_ready())
        })
    }

    /// A draft on an object that the waiter waits on, for the operations in which it does.
    pub fn draft(&self, rule: &'static Rule, severity: Severity, id: Id, claim: impl Into<String>) -> Draft {
        let draft =
            Draft::new(rule, severity, self.release, id, claim).only_on(self.watch(id).and_then(|watch| watch.only_on));
        match self.release.meaning(id) {
            Some(entry) if entry.inferred => draft.detail("What its status means is inferred from its CRD."),
            _ => draft,
        }
    }

    /// A line on why this waiter in particular sticks.
    pub fn because(&self, judgement: &Judgement) -> String {
        let does = match judgement.verdict {
            Verdict::Pass => "passes it",
            Verdict::Wait => "keeps waiting",
            Verdict::Fail => "counts it as failed",
            Verdict::Unknown => "cannot read its status",
        };
        format!("{} {does}: {}.", self.setup.waiter, judgement.reason)
    }

    pub fn remedy(&self, want: &Want) -> Remedy {
        self.behaviour.remedy(want, &self.install.schedule)
    }

    /// Carries out the object's policy where that is to stop waiting, and otherwise says how to make it so.
    pub fn let_go(&self, id: Id) -> Remedy {
        let object = self.release.object(id);
        match self.policy(id) {
            Policy::Ready => Remedy {
                help: format!(
                    "If the deploy need not wait for it, annotate it with `waitlint/wait: skip` or pass `--policy {object}=skip`.{}",
                    if self.behaviour.habits().needs_wrapper {
                        " That takes effect when you run `waitlint helm` in place of Helm."
                    } else {
                        ""
                    }
                ),
                ..Remedy::default()
            },
            relaxed => self.remedy(&Want::Relax(id, relaxed)),
        }
    }
}
