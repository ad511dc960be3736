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
    let stalls = simulate(&mut strictest);
    let tasks = &strictest.tasks;
    if !tasks.iter().any(|task| task.stuck) {
        return stalls;
    }
    let held = Spread::over(tasks.len()).each(tasks.len(), |task| tasks[task].waited && holds(task));
    simulate(&mut ScheduleRun::new(schedule, needs, |task| held[task]))
}

fn simulate<'n>(run: &mut ScheduleRun<'_, 'n>) -> Vec<Stall<'n>> {
    let schedule = run.schedule;
    let mut stalls = Vec::new();
    let mut running: Vec<usize> = Vec::new();
    let mut events: Vec<StageEvent> =
        (0..schedule.stages.len()).filter(|&stage| run.stages[stage].before == 0).map(StageEvent::Start).collect();
    while !events.is_empty() {
        while let Some(event) = events.pop() {
            if let StageEvent::Start(stage) = event {
                running.push(stage);
            }
            run.handle(event, &mut events);
        }
        running.retain(|&stage| !run.stages[stage].ended);
        let stuck: Vec<usize> = running
            .iter()
            .flat_map(|&stage| &run.stages[stage].waits)
            .copied()
            .filter(|&task| !run.tasks[task].ready)
            .collect();
        for &task in &stuck {
            run.tasks[task].stuck = true;
        }
        stalls.extend(stuck.into_iter().flat_map(|task| run.blame(task)));
        events.extend(running.drain(..).map(StageEvent::End));
    }
    stalls.extend(run.loops());
    stalls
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
        }
}

#[derive(Clone, Copy)]
enum StageEvent {
    Start(usize),
    Ready(usize),
    End(usize),
}

#[derive(Clone, Default)]
struct StageState {
    /// How many stages must still end before this one starts.
    before: usize,
    next: Vec<usize>,
    applies: Vec<usize>,
    /// The tasks with needs that this stage waits for. `unready` counts those that are not ready yet.
    waits: Vec<usize>,
    unready: usize,
    started: bool,
    ended: bool,
}

#[derive(Clone, Default)]
struct TaskState {
    demands: std::ops::Range<usize>,
    unmet: usize,
    /// Indexes of the demands that this task meets once applied, and once ready.
    meets_when_applied: Vec<usize>,
    meets_when_ready: Vec<usize>,
    waited: bool,
    applied: bool,
    ready: bool,
    stuck: bool,
}

/// One need of one task.
struct TaskNeed<'n> {
    hop: Hop<'n>,
    suppliers: Vec<usize>,
    met: bool,
}

struct ScheduleRun<'s, 'n> {
    schedule: &'s Schedule,
    stages: Vec<StageState>,
    tasks: Vec<TaskState>,
    demands: Vec<TaskNeed<'n>>,
}

impl<'s, 'n> ScheduleRun<'s, 'n> {
    fn new(schedule: &'s Schedule, needs: &'n Needs, holds: impl Fn(usize) -> bool) -> Self {
        let mut run = Self {
            schedule,
            stages: vec![StageState::default(); schedule.stages.len()],
            tasks: vec![TaskState::default(); schedule.tasks.len()],
            demands: Vec::new(),
        };
        for (index, stage) in schedule.stages.iter().enumerate() {
            run.stages[index].before = stage.after.len();
            stage.after.iter().for_each(|&before| run.stages[before].next.push(index));
        }
        for (index, task) in schedule.tasks.iter().enumerate() {
            run.stages[task.stage].applies.push(index);
            let first = run.demands.len();
            for need in needs.to_be_ready(task.id) {
                run.demand(Hop { task: index, need }, needs.obstacles(task.id));
            }
            let state = &mut run.tasks[index];
            state.demands = first..run.demands.len();
            state.unmet = state.demands.len();
            if let Some(stage) = task.waited_in.filter(|_| state.unmet > 0 && holds(index)) {
                state.waited = true;
                run.stages[stage].waits.push(index);
                run.stages[stage].unready += 1;
            }
        }
        run
    }

    fn demand(&mut self, hop: Hop<'n>, obstacles: &[Obstacle]) {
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
            return;
        }
        let tasks = hop.need.providers.iter().flat_map(|&provider| schedule.tasks_of(provider)).copied();
        // A claim stays bound after its first consumer is deleted, and a Job's work stays done.
        let is_lasting = matches!(hop.need.cause, NeedCause::FirstConsumer | NeedCause::Work);
        let lasts = |&supplier: &usize| is_lasting || !schedule.is_gone(supplier, task.stage);
        let suppliers: Vec<usize> = tasks.filter(lasts).collect();
        for &supplier in &suppliers {
            let supplier = &mut self.tasks[supplier];
            match hop.need.until {
                Milestone::Applied => supplier.meets_when_applied.push(self.demands.len()),
                Milestone::Ready => supplier.meets_when_ready.push(self.demands.len()),
            }
        }
        self.demands.push(TaskNeed { hop, suppliers, met: false });
    }

    fn handle(&mut self, event: StageEvent, events: &mut Vec<StageEvent>) {
        match event {
            StageEvent::Start(stage) => {
                self.stages[stage].started = true;
                for task in std::mem::take(&mut self.stages[stage].applies) {
                    self.tasks[task].applied = true;
                    if self.tasks[task].unmet == 0 {
                        events.push(StageEvent::Ready(task));
                    }
                    let met = std::mem::take(&mut self.tasks[task].meets_when_applied);
                    self.meet(met, events);
                }
                if self.stages[stage].unready == 0 {
                    events.push(StageEvent::End(stage));
                }
            }
            StageEvent::Ready(task) => {
                self.tasks[task].ready = true;
                let met = std::mem::take(&mut self.tasks[task].meets_when_ready);
                self.meet(met, events);
                if let Some(stage) = self.schedule.tasks[task].waited_in.filter(|_| self.tasks[task].waited) {
                    self.stages[stage].unready -= 1;
                    if self.stages[stage].unready == 0 && self.stages[stage].started {
                        events.push(StageEvent::End(stage));
                    }
                }
            }
            StageEvent::End(stage) => {
                self.stages[stage].ended = true;
                for next in std::mem::take(&mut self.stages[stage].next) {
                    self.stages[next].before -= 1;
                    if self.stages[next].before == 0 {
                        events.push(StageEvent::Start(next));
                    }
                }
            }
        }
    }

    fn meet(&mut self, demands: Vec<usize>, events: &mut Vec<StageEvent>) {
        for demand in demands {
            let demand = &mut self.demands[demand];
            if std::mem::replace(&mut demand.met, true) {
                continue;
            }
            let task = &mut self.tasks[demand.hop.task];
            task.unmet -= 1;
            if task.unmet == 0 && task.applied {
                events.push(StageEvent::Ready(demand.hop.task));
            }
        }
    }

    /// A task's unmet demands, the certain ones first.
    fn unmet(&self, task: usize) -> impl Iterator<Item = &TaskNeed<'n>> {
        let open = || self.demands[self.tasks[task].demands.clone()].iter().filter(|demand| !demand.met);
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
                if !self.tasks[supplier].applied {
                    return Some(Stall { chain, end: StallEnd::Later(supplier) });
                }
                demand = self.unmet(supplier).next().filter(|_| !self.tasks[supplier].stuck)?;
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
        let matters = |hop: &Hop| self.tasks[hop.task].stuck || hop.need.cause == NeedCause::DependsOn;
        let edge = |task| self.unmet(task).find_map(|demand| Some((task, *demand.suppliers.first()?, demand.hop)));
        let rings =
            cycles((0..self.tasks.len()).filter_map(edge), |hop| (!matters(hop), self.schedule.tasks[hop.task].id));
        rings.into_iter().filter(|chain| matters(&chain[0])).map(|chain| Stall { chain, end: StallEnd::Loop }).collect()
    }
}
