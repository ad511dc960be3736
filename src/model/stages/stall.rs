//! Simulates a schedule, and finds each object that is waited for before it can be ready.
//!
//! Readiness propagates between tasks until nothing changes, and any task still waited for is stuck. Its stage is then
//! forced to end, so that later faults show too. If one fault blocks several objects, only the first is reported.

use super::{ApplyTask, Schedule};
use crate::base::parallel::Spread;
use crate::model::change::{Obstacle, Occasion};
use crate::model::cycles::cycles;
use crate::model::needs::{Milestone, Need, NeedCause, Needs};
use crate::model::release::{Id, Operation};

/// The longest chain of needs that is followed, which bounds the work for each stuck object.
const MAX_CHAIN: usize = 64;

/// The most unmet needs reported for one object.
const MAX_NEEDS: usize = 16;

/// A task, and the need of its object that is not met.
#[derive(Clone, Copy, Debug)]
pub struct Hop<'n> {
    pub task: usize,
    pub need: &'n Need,
}

/// What is wrong with the provider at the end of a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StallEnd {
    /// This task would meet the need, but its stage starts only after the wait.
    Later(usize),
    /// This task would have met it, but a delete policy has removed its object.
    Deleted(usize),
    /// This object would meet the need, but is a hook that this operation does not run.
    NotApplied(Id),
    /// This object would have met it, but the uninstall has deleted it, or the upgrade has pruned it.
    Removed(Id),
    /// Nothing in the release would meet it.
    Absent,
    /// The chain leads back to its first task.
    Loop,
}

#[derive(Clone, Debug)]
pub struct Stall<'n> {
    /// The unmet needs, starting at the stuck task. Never empty.
    pub chain: Vec<Hop<'n>>,
    pub end: StallEnd,
}

impl Stall<'_> {
    /// The first unproven assumption in the chain, as a clause to follow "if".
    pub fn condition(&self) -> Option<&str> {
        self.chain.iter().find_map(|hop| hop.need.condition.as_deref())
    }
}

/// `holds` says whether the waiter keeps waiting while a task's object is not ready.
pub fn stalls<'n>(schedule: &Schedule, needs: &'n Needs, holds: impl Fn(usize) -> bool + Sync) -> Vec<Stall<'n>> {
    // `holds` costs more than a simulation, so first assume that it is always true. If nothing is stuck, skip it.
    let mut strictest = ScheduleRun::new(schedule, needs, |_| true);
    let stalls = strictest.simulate();
    if !strictest.stuck.contains(&true) {
        return stalls;
    }
    let tasks = schedule.tasks.len();
    let held = Spread::over(tasks).each(tasks, |task| strictest.is_waited(task) && holds(task));
    ScheduleRun::new(schedule, needs, |task| held[task]).simulate()
}

/// Whether one of an object's obstacles applies to this task.
pub fn meets(schedule: &Schedule, task: &ApplyTask, obstacle: &Obstacle) -> bool {
    let is_upgrade = schedule.operation == Operation::Upgrade;
    let is_imposed = |imposed_by: Id| {
        let is_earlier = |&other: &usize| !schedule.precedes(task.stage, schedule.tasks[other].stage);
        schedule.present[imposed_by] && !schedule.is_removed(imposed_by, task.stage)
            || schedule.tasks_of(imposed_by).iter().any(is_earlier)
    };
    obstacle.imposed_by.is_none_or(is_imposed)
        && match obstacle.occasion {
            Occasion::Always => true,
            Occasion::Creation => task.hook || !schedule.present[task.id],
            Occasion::Upgrade => is_upgrade,
            Occasion::UpgradeHook => is_upgrade && task.hook,
            Occasion::PostHook => {
                let ordinary = || schedule.tasks.iter().filter(|other| !other.hook);
                task.hook
                    && ordinary().all(|other| schedule.precedes(other.stage, task.stage))
                    && ordinary().any(|other| other.waited_in.is_some())
            }
        }
}

/// Something that happens once enough other events have: a stage starts or ends, a task is ready, a need is met.
#[derive(Clone, Default)]
struct RunEvent {
    /// How many of its causes must still happen.
    lacking: usize,
    /// The events of which it is a cause.
    effects: Vec<usize>,
    has_happened: bool,
}

/// One need of one task.
struct TaskNeed<'n> {
    hop: Hop<'n>,
    suppliers: Vec<usize>,
    /// The event in which a supplier meets the need.
    met: usize,
}

struct ScheduleRun<'s, 'n> {
    schedule: &'s Schedule,
    /// The start of each stage, at the stage's own index. Then come the stages' ends, the tasks and the needs.
    events: Vec<RunEvent>,
    /// For each stage, the tasks with needs that it waits for.
    waits: Vec<Vec<usize>>,
    demands: Vec<Vec<TaskNeed<'n>>>,
    stuck: Vec<bool>,
}

impl<'s, 'n> ScheduleRun<'s, 'n> {
    fn new(schedule: &'s Schedule, needs: &'n Needs, holds: impl Fn(usize) -> bool) -> Self {
        let (stages, tasks) = (schedule.stages.len(), schedule.tasks.len());
        let events = vec![RunEvent::default(); 2 * stages + tasks];
        let mut run =
            Self { schedule, events, waits: vec![Vec::new(); stages], demands: Vec::new(), stuck: vec![false; tasks] };
        for (index, stage) in schedule.stages.iter().enumerate() {
            stage.after.iter().for_each(|&before| run.require(index, run.end(before)));
            run.require(run.end(index), index);
        }
        for (index, task) in schedule.tasks.iter().enumerate() {
            run.require(run.ready(index), task.stage);
            let hops = needs.to_be_ready(task.id).iter().map(|need| Hop { task: index, need });
            let demands = hops.filter_map(|hop| run.demand(hop, needs.obstacles(task.id))).collect();
            run.demands.push(demands);
            if let Some(stage) = task.waited_in.filter(|_| run.is_waited(index) && holds(index)) {
                run.waits[stage].push(index);
                run.require(run.end(stage), run.ready(index));
            }
        }
        run
    }

    fn end(&self, stage: usize) -> usize {
        self.schedule.stages.len() + stage
    }

    fn ready(&self, task: usize) -> usize {
        2 * self.schedule.stages.len() + task
    }

    fn require(&mut self, effect: usize, cause: usize) {
        self.events[effect].lacking += 1;
        self.events[cause].effects.push(effect);
    }

    fn is_waited(&self, task: usize) -> bool {
        self.schedule.tasks[task].waited_in.is_some() && !self.demands[task].is_empty()
    }

    /// `None` if the need is met from the start.
    fn demand(&mut self, hop: Hop<'n>, obstacles: &[Obstacle]) -> Option<TaskNeed<'n>> {
        let schedule = self.schedule;
        let task = &schedule.tasks[hop.task];
        let is_moot = match hop.need.cause {
            NeedCause::PodAdmission { configuration } => !schedule
                .tasks_of(configuration)
                .iter()
                .any(|&registered| schedule.precedes(schedule.tasks[registered].stage, task.stage)),
            NeedCause::FirstConsumer => schedule.present[task.id],
            NeedCause::Work => {
                schedule.operation != Operation::Install
                    || hop.need.providers.iter().all(|&provider| schedule.tasks_of(provider).is_empty())
            }
            NeedCause::Obstacle(position) => !meets(schedule, task, &obstacles[position]),
            NeedCause::Reference | NeedCause::NewKey | NeedCause::Connection { .. } | NeedCause::DependsOn => false,
        };
        let is_outdated = hop.need.cause == NeedCause::NewKey && schedule.operation == Operation::Upgrade;
        let is_there =
            |&provider: &Id| schedule.present[provider] && !is_outdated && !schedule.is_removed(provider, task.stage);
        if is_moot || hop.need.providers.iter().any(is_there) {
            return None;
        }
        let tasks = hop.need.providers.iter().flat_map(|&provider| schedule.tasks_of(provider)).copied();
        // A claim stays bound after its first consumer is deleted, and a Job's work stays done.
        let is_lasting = matches!(hop.need.cause, NeedCause::FirstConsumer | NeedCause::Work);
        let lasts = |&supplier: &usize| is_lasting || !schedule.is_gone(supplier, task.stage);
        let suppliers: Vec<usize> = tasks.filter(lasts).collect();
        let met = self.events.len();
        self.events.push(RunEvent { lacking: 1, ..RunEvent::default() });
        self.require(self.ready(hop.task), met);
        for &supplier in &suppliers {
            let cause = match hop.need.until {
                Milestone::Applied => schedule.tasks[supplier].stage,
                Milestone::Ready => self.ready(supplier),
            };
            self.events[cause].effects.push(met);
        }
        Some(TaskNeed { hop, suppliers, met })
    }

    fn simulate(&mut self) -> Vec<Stall<'n>> {
        let stages = self.schedule.stages.len();
        let mut stalls = Vec::new();
        let mut due: Vec<usize> = (0..stages).filter(|&stage| self.events[stage].lacking == 0).collect();
        while !due.is_empty() {
            let mut running = Vec::new();
            while let Some(event) = due.pop() {
                self.events[event].has_happened = true;
                if event < stages {
                    running.push(event);
                }
                for effect in std::mem::take(&mut self.events[event].effects) {
                    if self.events[effect].lacking == 1 {
                        due.push(effect);
                    }
                    self.events[effect].lacking = self.events[effect].lacking.saturating_sub(1);
                }
            }
            let waited = running.iter().flat_map(|&stage| &self.waits[stage]).copied();
            let stuck: Vec<usize> = waited.filter(|&task| !self.events[self.ready(task)].has_happened).collect();
            stuck.iter().for_each(|&task| self.stuck[task] = true);
            stalls.extend(stuck.into_iter().flat_map(|task| self.blame(task)));
            due.extend(running.into_iter().map(|stage| self.end(stage)));
        }
        stalls.extend(self.loops());
        stalls
    }

    /// A task's unmet demands, the certain ones first.
    fn unmet(&self, task: usize) -> impl Iterator<Item = &TaskNeed<'n>> {
        let open = || self.demands[task].iter().filter(|demand| !self.events[demand.met].has_happened);
        let certain = |demand: &&TaskNeed| demand.hop.need.condition.is_none();
        open().filter(certain).chain(open().filter(move |demand| !certain(demand)))
    }

    /// The chains that explain a stuck task, except those that end in a cycle or at another stuck task.
    fn blame(&self, stuck: usize) -> Vec<Stall<'n>> {
        let stalls = self.unmet(stuck).filter_map(|first| {
            let mut chain = Vec::new();
            let mut demand = first;
            while chain.len() < MAX_CHAIN {
                chain.push(demand.hop);
                let Some(&supplier) = demand.suppliers.iter().min() else {
                    return Some(Stall { chain, end: self.why_unsupplied(demand.hop.need) });
                };
                if !self.events[self.schedule.tasks[supplier].stage].has_happened {
                    return Some(Stall { chain, end: StallEnd::Later(supplier) });
                }
                demand = self.unmet(supplier).next().filter(|_| !self.stuck[supplier])?;
            }
            None
        });
        stalls.take(MAX_NEEDS).collect()
    }

    fn why_unsupplied(&self, need: &Need) -> StallEnd {
        let deleted = need.providers.iter().find_map(|&provider| self.schedule.tasks_of(provider).first());
        match (deleted, need.providers.first()) {
            (_, Some(&provider)) if self.schedule.is_removed(provider, usize::MAX) => StallEnd::Removed(provider),
            (Some(&task), _) => StallEnd::Deleted(task),
            (None, Some(&provider)) => StallEnd::NotApplied(provider),
            (None, None) => StallEnd::Absent,
        }
    }

    /// The cycles of tasks that wait for one another, each starting at the member that comes first in the input.
    fn loops(&self) -> Vec<Stall<'n>> {
        let matters = |hop: &Hop| self.stuck[hop.task] || hop.need.cause == NeedCause::DependsOn;
        let edge = |task| self.unmet(task).find_map(|demand| Some((task, *demand.suppliers.first()?, demand.hop)));
        let rings =
            cycles((0..self.stuck.len()).filter_map(edge), |hop| (!matters(hop), self.schedule.tasks[hop.task].id));
        rings.into_iter().filter(|chain| matters(&chain[0])).map(|chain| Stall { chain, end: StallEnd::Loop }).collect()
    }
}
