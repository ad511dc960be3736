//! Simulates an install and an upgrade of one release under one waiter. Most rules query this.

use foldhash::HashSet;
use serde_json::{Value, json};

use super::verdicts::{VerdictQuery, Verdicts, shared_reading};
use super::{Draft, chain, states};
use crate::catalog::{Entry, Sample, State, StatusFault};
use crate::manifest::Fields;
use crate::model::finding::{Rule, Severity};
use crate::model::needs::Needs;
use crate::model::policy::{Authority, Policy};
use crate::model::release::{Id, Operation, Release, WaitSetup, is_built_in};
use crate::model::stages::{self, GateRefusal, Schedule, Stall};
use crate::waiter::readiness::{self, Judgement, Verdict};
use crate::waiter::removal::Uninstaller;
use crate::waiter::writing::Applier;
use crate::waiter::{self, Behaviour, Remedy, RemedyGoal};

type Judged<'s> = (&'s Sample, Judgement);

pub struct Simulation<'r> {
    pub release: &'r Release<'r>,
    pub needs: &'r Needs,
    pub setup: &'r WaitSetup,
    pub behaviour: Box<dyn Behaviour + 'r>,
    pub install: SimulatedOperation<'r>,
    pub upgrade: SimulatedOperation<'r>,
    /// Present only if an uninstall runs hooks.
    pub uninstall: Option<SimulatedOperation<'r>>,
    pub writing: Applier<'r>,
    /// The objects that certainly stall on install because a dependency is missing.
    stalled: HashSet<Id>,
    verdicts: &'r Verdicts,
}

pub struct SimulatedOperation<'r> {
    pub schedule: Schedule,
    pub stalls: Vec<Stall<'r>>,
    pub refusals: Vec<GateRefusal<'r>>,
}

/// How the waiter waits on an object.
#[derive(Clone, Copy, Debug)]
pub struct ObjectWait {
    pub hook: bool,
    /// The wait blocks the deploy. If false, the object only affects Argo CD's application health.
    pub blocks: bool,
    pub only_on: Option<Operation>,
}

/// How well the waiter reads the status of a custom kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatusReading {
    /// No ready status is known for the kind.
    NoStatus,
    Accurate,
    /// The waiter passes a failed status, or every unready one. The text describes that status.
    PassesUnready(String),
    /// The waiter passes no ready status. The text is its reason.
    NeverPasses(String),
}

impl<'r> Simulation<'r> {
    pub fn new(release: &'r Release<'r>, needs: &'r Needs, setup: &'r WaitSetup, verdicts: &'r Verdicts) -> Self {
        let behaviour = waiter::behaviour(release, setup);
        let spread = release.spread();
        let (install, mut upgrade) =
            spread.both(|| behaviour.schedule(Operation::Install), || behaviour.schedule(Operation::Upgrade));
        let writing = Applier::new(release, setup);
        for task in install.tasks.iter().filter(|task| task.deleted_after.is_none()) {
            // Objects that no upgrade applies, as in `crds/`, exist though Helm's stored manifest lacks them.
            let is_unrecorded = !task.hook && upgrade.tasks_of(task.id).is_empty();
            let was_left = || release.predecessors(task.id).iter().any(|old| writing.outlasts_its_run(old));
            // After a failed install, Helm upgrades a release of which nothing may exist.
            let is_known_upgrade =
                release.is_upgrade() || release.unit.live.is_some() && setup.operation == Some(Operation::Upgrade);
            upgrade.present[task.id] |= !is_known_upgrade || is_unrecorded || was_left();
        }
        let uninstall = Uninstaller { release, setup }.schedule(&install);
        let empty = |schedule| SimulatedOperation { schedule, stalls: Vec::new(), refusals: Vec::new() };
        let (install, upgrade, uninstall) = (empty(install), empty(upgrade), uninstall.map(empty));
        let stalled = HashSet::default();
        let mut simulation =
            Self { release, needs, setup, behaviour, install, upgrade, uninstall, writing, stalled, verdicts };
        let run = |operation: &SimulatedOperation| simulation.simulate(&operation.schedule);
        let (install, upgrade) = spread.both(|| run(&simulation.install), || run(&simulation.upgrade));
        let uninstall = simulation.uninstall.as_ref().map(run);
        (simulation.install.stalls, simulation.install.refusals) = install;
        (simulation.upgrade.stalls, simulation.upgrade.refusals) = upgrade;
        if let (Some(operation), Some((stalls, _))) = (&mut simulation.uninstall, uninstall) {
            operation.stalls = stalls;
        }
        let certain = simulation.install.stalls.iter().filter(|stall| stall.condition().is_none());
        simulation.stalled = certain.map(|stall| simulation.install.schedule.tasks[stall.chain[0].task].id).collect();
        simulation
    }

    pub fn operations(&self) -> impl Iterator<Item = &SimulatedOperation<'r>> {
        [&self.install, &self.upgrade].into_iter().chain(&self.uninstall)
    }

    fn simulate(&self, schedule: &Schedule) -> (Vec<Stall<'r>>, Vec<GateRefusal<'r>>) {
        let holds = |task: usize| self.holds(schedule.tasks[task].id, schedule.tasks[task].hook);
        let is_pause = |task: usize| {
            let task = &schedule.tasks[task];
            task.hook && task.waited_in.is_some() && matches!(self.release.object(task.id).kind(), "Job" | "Pod")
        };
        let mut stalls = stages::stalls(schedule, self.needs, holds);
        // In a known upgrade the old pods hold some of the room, so the new ones may not reach even the minimum.
        let replaces_pods = schedule.operation == Operation::Upgrade && self.release.is_upgrade();
        if self.behaviour.quirks().passes_minimum && !replaces_pods {
            stalls
                .retain(|stall| !chain::obstacle(self.needs, stall, schedule).is_some_and(|(_, it)| it.spares_minimum));
        }
        (stalls, stages::refusals(schedule, self.needs, is_pause))
    }

    /// Whether the waiter goes on waiting while the object is not ready.
    pub fn holds(&self, id: Id, hook: bool) -> bool {
        self.verdicts
            .answer(self.release.object(id), VerdictQuery::Holds { hook }, || self.stops_while_unready(id, hook))
    }

    fn stops_while_unready(&self, id: Id, hook: bool) -> bool {
        let stops =
            |state: &Value| self.verdict(id, state, hook).is_some_and(|judgement| judgement.verdict != Verdict::Pass);
        if let Some(state) = states::starting(self.release.object(id)) {
            return stops(&state);
        }
        let object = self.release.object(id).value();
        let Some(entry) = self.release.entry(id) else { return false };
        let is_unready = |state: &Value| readiness::truth(state, Some(entry)).state != State::Ready;
        let mut unready =
            entry.samples.iter().filter(|sample| sample.state != State::Ready).map(|sample| sample.on(object));
        // The Service samples describe a LoadBalancer, and may not apply to other types.
        unready.any(|state| {
            stops(&state) && (entry.kind != "Service" || state["spec"]["type"] == "LoadBalancer" || is_unready(&state))
        })
    }

    fn verdict(&self, id: Id, state: &Value, hook: bool) -> Option<Judgement> {
        let entry = self.release.entry(id).map(AsRef::as_ref);
        if hook { self.behaviour.judge_hook(state, entry) } else { self.behaviour.judge(state, entry) }
    }

    /// `None` if the waiter never waits on the object.
    pub fn watch(&self, id: Id) -> Option<ObjectWait> {
        let in_operation = |simulated: &SimulatedOperation| {
            let tasks = simulated.schedule.tasks_of(id).iter().map(|&task| &simulated.schedule.tasks[task]);
            tasks.filter_map(|task| Some((simulated.schedule.stages[task.waited_in?].blocks, task.hook))).max()
        };
        let (install, upgrade) = (in_operation(&self.install), in_operation(&self.upgrade));
        let (blocks, hook) = install.max(upgrade)?;
        let only_on = match (install, upgrade) {
            (Some(_), None) => Some(Operation::Install),
            (None, Some(_)) => Some(Operation::Upgrade),
            _ => None,
        };
        Some(ObjectWait { hook, blocks, only_on })
    }

    /// Each object of a kind that the waiter waits on.
    pub fn watched<'s>(&'s self, group: &'s str, kind: &str) -> impl Iterator<Item = (Id, ObjectWait)> + use<'s, 'r> {
        self.release.of_kind(group, kind).filter_map(|(id, _)| Some((id, self.watch(id)?)))
    }

    /// The waiter's verdict on the object in `state`, if it waits on the object and would not pass it.
    pub fn sticks(&self, id: Id, state: &Value) -> Option<Judgement> {
        self.verdict(id, state, self.watch(id)?.hook).filter(|judgement| judgement.verdict != Verdict::Pass)
    }

    /// The waiter's verdict on the object in `state`, if it waits on the object and would pass it.
    pub fn passes(&self, id: Id, state: &Value) -> Option<Judgement> {
        self.verdict(id, state, self.watch(id)?.hook).filter(|judgement| judgement.verdict == Verdict::Pass)
    }

    /// The first sample showing `fault` that the waiter does not pass, preferring one that it counts as failed.
    pub fn sticks_on_fault(&self, id: Id, fault: StatusFault) -> Option<Judged<'_>> {
        let (object, hook) = (self.release.object(id), self.watch(id)?.hook);
        let samples = self.release.entry(id)?.samples.iter().enumerate();
        let stuck = samples.filter(|(_, sample)| sample.shows == Some(fault)).filter_map(|(position, sample)| {
            let sticks = || self.sticks(id, &sample.on(object.value()));
            Some((sample, self.verdicts.on_sample(object, (position, hook), sticks)?))
        });
        stuck.min_by_key(|(_, judgement)| judgement.verdict != Verdict::Fail)
    }

    /// Whether the waiter passes the object before any controller has seen it.
    pub fn passes_fresh(&self, id: Id) -> bool {
        let object = self.release.object(id);
        let entry = self.release.entry(id).filter(|_| !is_built_in(object.group()));
        entry.zip(self.watch(id)).is_some_and(|(entry, ObjectWait { hook, .. })| {
            let passes = || self.passes(id, &entry.fresh(object.value())).is_some();
            self.verdicts.answer(object, VerdictQuery::PassesFresh { hook }, passes)
        })
    }

    /// The condition under which the waiter waits on the object at all. Argo CD's health covers it in any wave.
    pub fn wait_condition(&self, id: Id) -> Option<&'static str> {
        self.behaviour.wait_condition(id).filter(|_| self.behaviour.quirks().wave_annotation.is_none())
    }

    pub fn is_stalled(&self, id: Id) -> bool {
        self.stalled.contains(&id)
    }

    /// The object's policy. The deploy tool's own annotation, such as kapp's `disable-wait`, overrides all else.
    pub fn policy(&self, id: Id) -> Policy {
        self.behaviour.native_policy(id).unwrap_or_else(|| self.release.policy(id).policy)
    }

    /// Whether the user explicitly set the policy `ready`, and so needs no warning that the wait may be long.
    pub fn requires_ready(&self, id: Id) -> bool {
        let stated = self.behaviour.native_policy(id).is_some() || self.release.policy(id).by != Authority::Catalogue;
        stated && self.policy(id) == Policy::Ready
    }

    /// The waited-on custom resources with the policy `ready` and no health check from the user. Hooks are left out.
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
        let Some(entry) = self.release.entry(id) else { return StatusReading::NoStatus };
        let read = || self.status_reading_of(entry);
        self.verdicts.reading(entry, || match !entry.inferred && self.behaviour.has_default_verdicts(id) {
            true => shared_reading(self.setup.waiter, entry, read),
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
            (None, _) => StatusReading::NoStatus,
            (Some((_, judgement)), _) if !ready.iter().any(passes) => {
                StatusReading::NeverPasses(judgement.reason.clone())
            }
            (_, Some((sample, _))) => StatusReading::PassesUnready(sample.means.clone()),
            (_, None) => StatusReading::Accurate,
        }
    }

    /// Whether the object is unready with an empty status. Some, such as an OCI HelmRepository, never get a status.
    pub fn awaits_status(&self, id: Id) -> bool {
        let ready = self.release.entry(id).and_then(|entry| entry.ready.as_ref());
        let object = self.release.object(id);
        ready.is_some_and(|ready| {
            let is_ready = || ready.evaluate(object.value(), &[("status", &json!({}))]).is_ok_and(|it| it.is_true());
            self.verdicts.answer(object, VerdictQuery::AwaitsStatus, || !is_ready())
        })
    }

    /// A draft on a waited-on object, limited to the operations in which the waiter waits on it.
    pub fn draft(&self, rule: &'static Rule, severity: Severity, id: Id, claim: impl Into<String>) -> Draft {
        let draft =
            Draft::new(rule, severity, self.release, id, claim).only_on(self.watch(id).and_then(|watch| watch.only_on));
        match self.release.entry(id) {
            Some(entry) if entry.inferred => draft.detail("What its status means is inferred from its CRD."),
            _ => draft,
        }
    }

    /// A detail line with this waiter's verdict and reason.
    pub fn because(&self, judgement: &Judgement) -> String {
        let does = match judgement.verdict {
            Verdict::Pass => "passes it",
            Verdict::Wait => "keeps waiting",
            Verdict::Fail => "counts it as failed",
            Verdict::Unknown => "cannot read its status",
        };
        format!("{} {does}: {}.", self.setup.waiter, judgement.reason)
    }

    pub fn remedy(&self, want: &RemedyGoal) -> Remedy {
        self.behaviour.remedy(want, &self.install.schedule)
    }

    /// The remedy that applies a `skip` or `observed` policy. Under the policy `ready`, advice on how to set `skip`.
    pub fn stop_waiting(&self, id: Id) -> Remedy {
        let object = self.release.object(id);
        match self.policy(id) {
            Policy::Ready => Remedy {
                help: format!(
                    "If the deploy need not wait for it, annotate it with `waitlint/wait: skip` or pass `--policy {object}=skip`."
                ),
                alternative: self
                    .behaviour
                    .quirks()
                    .needs_wrapper
                    .then_some("That takes effect when you run `waitlint helm` in place of Helm."),
                ..Remedy::default()
            },
            relaxed => self.remedy(&RemedyGoal::Relax(id, relaxed)),
        }
    }
}
