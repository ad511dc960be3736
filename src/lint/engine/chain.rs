//! Turns the stalls and refusals from `model::stages` into messages, for the ordering rules.

use foldhash::HashSet;
use indexmap::IndexMap;

use super::{Draft, Simulation};
use crate::base::order::Order;
use crate::manifest::field;
use crate::model::change::{Obstacle, ObstacleKind};
use crate::model::finding::{Label, Rule};
use crate::model::needs::{NeedCause, Needs};
use crate::model::release::{Id, Operation, Release};
use crate::model::stages::{GateRefusal, Hop, Schedule, Stall, StallEnd};

/// Which rule reports a stall.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StallClass {
    Claim,
    PodAdmission,
    DependsOnRing,
    Obstacle(ObstacleKind),
    Other,
}

/// The obstacle at the end of a stall's chain, and the object that has it.
pub fn obstacle<'n>(needs: &'n Needs, stall: &Stall, schedule: &Schedule) -> Option<(Id, &'n Obstacle)> {
    let last = stall.chain.last()?;
    let (id, NeedCause::Obstacle(position)) = (schedule.tasks[last.task].id, last.need.cause) else { return None };
    Some((id, needs.obstacles(id).get(position)?))
}

pub fn stall_class(needs: &Needs, stall: &Stall, schedule: &Schedule) -> StallClass {
    let mut causes = stall.chain.iter().map(|hop| hop.need.cause);
    if let Some((_, obstacle)) = obstacle(needs, stall, schedule) {
        StallClass::Obstacle(obstacle.kind)
    } else if causes.clone().any(|cause| cause == NeedCause::FirstConsumer) {
        StallClass::Claim
    } else if causes.clone().any(|cause| matches!(cause, NeedCause::PodAdmission { .. })) {
        StallClass::PodAdmission
    } else if stall.end == StallEnd::Loop && causes.all(|cause| cause == NeedCause::DependsOn) {
        StallClass::DependsOnRing
    } else {
        StallClass::Other
    }
}

/// One object's stalls, refusals or obstacles, from the first schedule that has any.
pub struct Affected<'d, T> {
    pub id: Id,
    pub items: Vec<&'d T>,
    pub schedule: &'d Schedule,
    pub only_on: Option<Operation>,
}

/// Groups items by object, and sets `only_on` unless an object is affected on both install and upgrade.
pub fn by_object<'d, T: 'd>(
    operations: impl IntoIterator<Item = (&'d Schedule, Vec<(usize, &'d T)>)>,
) -> Vec<Affected<'d, T>> {
    let mut found: IndexMap<Id, Affected<T>> = IndexMap::new();
    for (schedule, items) in operations {
        for (task, item) in items {
            let (id, only_on) = (schedule.tasks[task].id, Some(schedule.operation));
            let entry = found.entry(id).or_insert_with(|| Affected { id, items: Vec::new(), schedule, only_on });
            if entry.schedule.operation == schedule.operation {
                entry.items.push(item);
            } else if schedule.operation == Operation::Upgrade {
                entry.only_on = None;
            }
        }
    }
    found.into_values().collect()
}

pub fn stalls<'d, 'r>(simulation: &'d Simulation<'r>, wanted: StallClass) -> Vec<Affected<'d, Stall<'r>>> {
    by_object(simulation.operations().map(|simulated| {
        let stalls =
            simulated.stalls.iter().filter(|stall| stall_class(simulation.needs, stall, &simulated.schedule) == wanted);
        (&simulated.schedule, stalls.map(|stall| (stall.chain[0].task, stall)).collect())
    }))
}

/// Each object's refusals, the most certain first.
pub fn refusals<'d, 'r>(
    simulation: &'d Simulation<'r>,
    wanted: fn(&GateRefusal) -> bool,
) -> Vec<Affected<'d, GateRefusal<'r>>> {
    let mut found = by_object([&simulation.install, &simulation.upgrade].map(|simulated| {
        let refusals = simulated.refusals.iter().filter(|refusal| wanted(refusal));
        (&simulated.schedule, refusals.map(|refusal| (refusal.task, refusal)).collect())
    }));
    found.iter_mut().for_each(|found| found.items.order_by_key(|refusal| std::cmp::Reverse(refusal.timing)));
    found
}

/// The provider at the end of a stall's chain, if the release has one.
pub fn provider(stall: &Stall, schedule: &Schedule) -> Option<Id> {
    match stall.end {
        StallEnd::Later(task) | StallEnd::Deleted(task) => Some(schedule.tasks[task].id),
        StallEnd::NotApplied(id) | StallEnd::Removed(id) => Some(id),
        StallEnd::Loop => Some(schedule.tasks[stall.chain[0].task].id),
        StallEnd::Absent => None,
    }
}

/// Each link of the chain as a sentence, with a label on the field that creates the dependency.
pub fn links(release: &Release, stall: &Stall, schedule: &Schedule) -> Vec<(String, Label)> {
    let ids = stall.chain.iter().map(|hop| Some(schedule.tasks[hop.task].id));
    let nexts = ids.skip(1).chain([provider(stall, schedule)]);
    let link = |(hop, next): (&Hop, Option<Id>)| {
        let object = release.object(schedule.tasks[hop.task].id);
        let next = next.map_or_else(|| "a pod".to_owned(), |next| release.object(next).to_string());
        let clause = format!("{} {next}", hop.need.verb);
        (format!("{object} {clause}"), Label::new(object, hop.need.field.clone(), clause))
    };
    stall.chain.iter().zip(nexts).map(link).collect()
}

/// A draft that lists every step of the deadlock, with the remedy that would break it.
pub fn describe(simulation: &Simulation, rule: &'static Rule, found: &Affected<Stall>) -> Draft {
    let (stall, schedule, release) = (found.items[0], found.schedule, simulation.release);
    let object = release.object(found.id);
    let waited_in = schedule.tasks[stall.chain[0].task].waited_in.map_or("", |stage| &schedule.stages[stage].name);
    let stage_of = |task: usize| &schedule.stages[schedule.tasks[task].stage].name;
    let far_end = provider(stall, schedule).map(|id| release.object(id));
    let why_missing = why_missing(stall, schedule);
    let links = links(release, stall, schedule);
    let clauses: Vec<&str> = links.iter().map(|(_, label)| label.text.as_str()).collect();
    let race = simulation.passes_fresh(found.id).then_some("its controller reports before the wait ends");
    let (severity, proviso) = super::graded(stall.condition().or(race).or(simulation.wait_condition(found.id)));
    let others = other_missing_providers(found);
    let lacked: Vec<String> = others.iter().map(|(provider, _)| release.object(*provider).to_string()).collect();
    let also = if lacked.is_empty() { String::new() } else { format!("; it also lacks {}", lacked.join(", ")) };
    let claim =
        format!("will wait for ever on {object}{proviso}: it {}, {why_missing}{also}", clauses.join(", which "));
    let mut draft = Draft::new(rule, severity, release, found.id, claim).only_on(found.only_on);

    draft = draft.step(format!("{} waits on {object} in {waited_in}.", simulation.setup.waiter));
    for (sentence, _) in &links {
        draft = draft.step(format!("{sentence}."));
    }
    if let (StallEnd::Later(task), Some(provider)) = (stall.end, far_end) {
        draft = draft.step(format!("{provider} is applied in {}, which waits for step 1 to end.", stage_of(task)));
    }
    let mut labels = links.into_iter().map(|(_, label)| label);
    if let Some(first) = labels.next() {
        draft = draft.at(first.field, first.text);
    }
    draft.finding.related.extend(labels);
    let Some(first) = provider(stall, schedule).filter(|_| stall.end != StallEnd::Loop) else { return draft };
    if others.is_empty() {
        draft = draft.caused_by(release.object(first));
    }
    for &(provider, stall) in [(first, stall)].iter().chain(&others) {
        let why_missing = self::why_missing(stall, schedule);
        let note = why_missing.trim_start_matches("which ");
        draft = draft.related(Label::new(release.object(provider), field!["metadata", "name"], note));
    }
    let providers: Vec<Id> = [first].into_iter().chain(others.iter().map(|(provider, _)| *provider)).collect();
    super::reorder::advise(simulation, draft, schedule, &providers)
}

fn why_missing(stall: &Stall, schedule: &Schedule) -> String {
    let stage_of = |task: usize| &schedule.stages[schedule.tasks[task].stage].name;
    match stall.end {
        StallEnd::Later(task) => format!("which is applied only later, in {}", stage_of(task)),
        StallEnd::Deleted(task) => format!("which is deleted by its delete policy after {}", stage_of(task)),
        StallEnd::NotApplied(_) => format!("which is a hook that no {} runs", schedule.operation),
        StallEnd::Removed(_) if schedule.operation == Operation::Upgrade => {
            "which is pruned, since it has become a hook".to_owned()
        }
        StallEnd::Removed(_) => "which has been deleted with the release".to_owned(),
        StallEnd::Absent => "and nothing in this deploy starts such a pod".to_owned(),
        StallEnd::Loop => "which closes a ring".to_owned(),
    }
}

/// The stuck object's other missing providers, without the first and without duplicates.
fn other_missing_providers<'d, 'r>(found: &Affected<'d, Stall<'r>>) -> Vec<(Id, &'d Stall<'r>)> {
    let mut seen: HashSet<Id> = provider(found.items[0], found.schedule).into_iter().collect();
    // Skip a Service that the message already names along with its backend.
    seen.extend(found.items[0].chain.iter().filter_map(|hop| match hop.need.cause {
        NeedCause::Connection { service } => Some(service),
        _ => None,
    }));
    let lacks = found
        .items
        .iter()
        .filter(|stall| stall.end != StallEnd::Loop)
        .filter_map(|&stall| Some((provider(stall, found.schedule)?, stall)));
    lacks.filter(|(provider, _)| seen.insert(*provider)).collect()
}
