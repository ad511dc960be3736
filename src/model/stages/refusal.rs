//! Finds each object that is applied before the API server can accept it.

use super::Schedule;
use crate::model::needs::{Gate, GateKind, Needs};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    /// The object precedes the webhook's configuration only because of alphabetical order.
    NameOrder,
    /// The backend has been applied, but nothing waits for it to be ready.
    Race,
    /// The prerequisite or its backend is applied later, or never.
    Certain,
}

#[derive(Clone, Debug)]
pub struct GateRefusal<'n> {
    pub task: usize,
    pub gate: &'n Gate,
    pub timing: Timing,
}

/// `is_pause` says whether the waiter runs a task to completion, as it does a hook Job that may be there to wait.
pub fn refusals<'n>(schedule: &Schedule, needs: &'n Needs, is_pause: impl Fn(usize) -> bool) -> Vec<GateRefusal<'n>> {
    let pauses: Vec<usize> =
        (0..schedule.tasks.len()).filter(|&task| is_pause(task)).map(|task| schedule.tasks[task].stage).collect();
    let order = ApplyOrder { schedule, pauses };
    let mut refusals = Vec::new();
    for (task, applied) in schedule.tasks.iter().enumerate() {
        let refused = |gate| Some(GateRefusal { task, gate, timing: order.timing(task, gate)? });
        refusals.extend(needs.to_be_applied(applied.id).iter().filter_map(refused));
    }
    refusals
}

struct ApplyOrder<'s> {
    schedule: &'s Schedule,
    /// The stages that run a hook to completion, in ascending order.
    pauses: Vec<usize>,
}

impl ApplyOrder<'_> {
    fn timing(&self, task: usize, gate: &Gate) -> Option<Timing> {
        let schedule = self.schedule;
        let own = &schedule.tasks[task];
        let prerequisites = schedule.tasks_of(gate.prerequisite);
        let in_place = |&other: &usize| self.is_sent_before(other, task) && !schedule.is_gone(other, own.stage);
        let is_up_front = |&prerequisite: &usize| schedule.before_mapping == Some(schedule.tasks[prerequisite].stage);
        if schedule.present[gate.prerequisite] || (gate.kind == GateKind::Crd && prerequisites.iter().any(is_up_front))
        {
            return None;
        }
        match gate.kind {
            GateKind::Namespace | GateKind::Crd if schedule.hoists_definitions => None,
            GateKind::Crd | GateKind::AggregatedApi if schedule.mapped_up_front == Some(own.stage) => {
                Some(Timing::Certain)
            }
            GateKind::Namespace | GateKind::Crd => (!prerequisites.iter().any(in_place)).then_some(Timing::Certain),
            GateKind::AggregatedApi if !prerequisites.iter().any(in_place) => Some(Timing::Certain),
            GateKind::AggregatedApi => self.backend_timing(task, gate),
            GateKind::Webhook(_) if prerequisites.iter().any(in_place) => self.backend_timing(task, gate),
            GateKind::Webhook(_) => {
                let by_name = |&prerequisite: &usize| {
                    schedule.tasks[prerequisite].stage == own.stage && schedule.tasks[prerequisite].ordered_by_name
                };
                let is_accident = own.ordered_by_name && prerequisites.iter().any(by_name);
                self.backend_timing(task, gate).filter(|_| is_accident).map(|_| Timing::NameOrder)
            }
        }
    }

    /// Whether `first` may reach the API server before `second`.
    fn is_sent_before(&self, first: usize, second: usize) -> bool {
        let (one, other) = (self.schedule.tasks[first].stage, self.schedule.tasks[second].stage);
        if one == other {
            first < second || self.schedule.stages[one].concurrent
        } else {
            !self.schedule.precedes(other, one)
        }
    }

    /// `None` where a backend is sure to be ready in time.
    fn backend_timing(&self, task: usize, gate: &Gate) -> Option<Timing> {
        let schedule = self.schedule;
        let stage = schedule.tasks[task].stage;
        if gate.backends.iter().any(|&backend| schedule.present[backend]) {
            return None;
        }
        let tasks_of =
            |ids: &'_ [usize]| ids.iter().flat_map(|&id| schedule.tasks_of(id)).copied().collect::<Vec<usize>>();
        let in_time = |&other: &usize| other != task && self.is_sent_before(other, task);
        let backends = tasks_of(&gate.backends);
        let has_service = gate.services.iter().any(|&service| schedule.present[service])
            || tasks_of(&gate.services).iter().any(in_time);
        if !has_service || !backends.iter().any(in_time) {
            return Some(Timing::Certain);
        }
        let is_awaited = |&backend: &usize| {
            let backend = &schedule.tasks[backend];
            let next_pause = self.pauses.get(self.pauses.partition_point(|&pause| pause <= backend.stage));
            backend.waited_in.iter().chain(next_pause).any(|&wait| schedule.precedes(wait, stage))
        };
        (!backends.iter().any(is_awaited)).then_some(Timing::Race)
    }
}
