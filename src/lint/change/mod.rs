//! Rules that report an [`Obstacle`] or a hook's lifecycle problem, and the helpers that they share.

pub mod blocked_connection;
pub mod dropped_field;
pub mod endless_job;
pub mod held_hook;
pub mod immutable_field;
pub mod leftover_hook;
pub mod pod_never_starts;
mod refusals;
pub mod refused_object;
pub mod refused_pod;
pub mod server_answer;
pub mod stranded_finalizer;
pub mod stuck_rollout;
pub mod unplaced_pod;

use super::engine::chain::{self, Affected, StallClass};
use super::engine::graded;
use super::engine::{Draft, Simulation};
use crate::base::order::Order;
use crate::manifest::Edit;
use crate::model::change::{Obstacle, ObstacleFix, ObstacleKind, keeps_defaulted_strategy};
use crate::model::finding::{Fix, Group, Rule, Safety};
use crate::model::release::Id;
use crate::model::stages::{self, Stall};
use crate::waiter::writing::Method;

/// Attaches a fix, always as unsafe: each one here changes a workload or how an object is applied.
fn offer(mut draft: Draft, title: String, edit: Edit) -> Draft {
    draft.finding.fixes.push(Fix { title, safety: Safety::Unsafe, edits: vec![edit], cures: true, applied: false });
    draft
}

fn upgrade_hooks<'s>(simulation: &'s Simulation) -> impl Iterator<Item = Id> + 's {
    let schedule = &simulation.upgrade.schedule;
    let is_first = |(position, task): &(usize, &stages::ApplyTask)| {
        task.hook && schedule.tasks_of(task.id).first() == Some(position)
    };
    schedule.tasks.iter().enumerate().filter(is_first).map(|(_, task)| task.id)
}

/// Reports the objects that the waiter waits on for ever because of an obstacle of this kind.
fn stalled(simulation: &Simulation, rule: &'static Rule, kind: ObstacleKind) -> Vec<Draft> {
    let describe = |found: &Affected<Stall>| {
        let (release, stall) = (simulation.release, *found.items.first()?);
        let obstacle_of = |stall: &Stall| chain::obstacle(simulation.needs, stall, found.schedule);
        let (blocked, obstacle) = obstacle_of(stall)?;
        let may_pass = obstacle.spares_minimum && simulation.behaviour.quirks().passes_minimum;
        let minimum = may_pass.then_some("the old pods leave no room for `replicas` less `maxUnavailable` new ones");
        let (severity, proviso) = graded(stall.condition().or(minimum).or(simulation.wait_condition(found.id)));
        let mut links = chain::links(release, stall, found.schedule);
        links.pop();
        let clauses: Vec<&str> = links.iter().map(|(_, label)| label.text.as_str()).collect();
        let way = if links.is_empty() {
            String::new()
        } else {
            format!("it {}, and as for that one, ", clauses.join(", which "))
        };
        let claim = format!("will wait for ever on {}{proviso}: {way}{}", release.object(found.id), obstacle.cause);
        let mut draft =
            explained(Draft::new(rule, severity, release, found.id, claim).only_on(found.only_on), obstacle);
        if let Some((_, first)) = links.first() {
            let place =
                crate::model::finding::Label::new(release.object(blocked), obstacle.field.clone(), &obstacle.label);
            draft = draft.at(first.field.clone(), &first.text).related(place);
        }
        let others = found.items.iter().skip(1).filter_map(|stall| obstacle_of(stall)).filter(|(id, _)| *id == blocked);
        draft = with_others(draft, obstacle, others.map(|(_, other)| other));
        Some(match obstacle.cures.iter().find(|cure| is_accepted(simulation, blocked, cure)) {
            Some(cure) => {
                offer(draft.help(format!("One cure is to {}.", cure.title)), cure.title.clone(), cure.edit.clone())
            }
            None => draft,
        })
    };
    chain::stalls(simulation, StallClass::Obstacle(kind)).iter().filter_map(describe).collect()
}

/// Whether the API server would accept the fix as an update to the previous revision, or else to this one.
fn is_accepted(simulation: &Simulation, id: Id, cure: &ObstacleFix) -> bool {
    let object = simulation.release.object(id);
    let mut cured = object.value().clone();
    cure.edit.apply_to(&mut cured);
    let live = simulation.release.previous(id).unwrap_or(object);
    // Where several tools may deploy it, all get the one cure that works for each.
    let may_be_server_side =
        simulation.writing.method(id) == Method::ServerSide || simulation.release.unit.setups.len() > 1;
    !may_be_server_side || !keeps_defaulted_strategy(live, &object.with_value(cured))
}

/// The objects that the API server refuses because of obstacles of this kind, with unconditional obstacles first.
fn refused<'s>(simulation: &'s Simulation, kind: ObstacleKind) -> Vec<Affected<'s, Obstacle>> {
    let mut found = chain::by_object(simulation.operations().map(|simulated| {
        let schedule = &simulated.schedule;
        let met = schedule.tasks.iter().enumerate().flat_map(|(position, task)| {
            let obstacles = simulation.needs.obstacles(task.id).iter();
            obstacles
                .filter(move |it| it.kind == kind && stages::meets(schedule, task, it))
                .filter(move |it| simulation.writing.sends(task.id, it.refused_under))
                .map(move |it| (position, it))
        });
        (schedule, met.collect())
    }));
    found.iter_mut().for_each(|found| found.items.order_by_key(|obstacle| obstacle.condition.is_some()));
    found
}

/// A draft on an object whose write is refused. `obstacles` is not empty.
fn failure(simulation: &Simulation, rule: &'static Rule, id: Id, obstacles: &[&Obstacle]) -> Draft {
    let first = obstacles[0];
    let (severity, proviso) = graded(first.condition.as_deref());
    let claim = format!("will fail on {}{proviso}: {}", simulation.release.object(id), first.cause);
    let draft = explained(Draft::new(rule, severity, simulation.release, id, claim), first);
    with_others(draft, first, obstacles.iter().copied())
}

fn explained(draft: Draft, obstacle: &Obstacle) -> Draft {
    let mut draft = draft.at(obstacle.field.clone(), &obstacle.label).help(&obstacle.help);
    draft.finding.related.extend(obstacle.related.iter().cloned());
    draft.finding.group = obstacle.shared_cause.as_ref().map(Group::new);
    draft
}

fn with_others<'o>(draft: Draft, first: &Obstacle, others: impl Iterator<Item = &'o Obstacle>) -> Draft {
    let causes: indexmap::IndexSet<&String> =
        others.map(|other| &other.cause).filter(|cause| **cause != first.cause).collect();
    causes.into_iter().fold(draft, |draft, cause| draft.detail(format!("Also, {cause}.")))
}
