//! Advice for a deadlock. It moves transitive dependencies too, so that the fix does not expose another deadlock.

use indexmap::IndexSet;

use super::{Draft, Simulation};
use crate::model::finding::Fix;
use crate::model::release::{Id, Operation};
use crate::model::stages::Schedule;
use crate::waiter::removal::Uninstaller;
use crate::waiter::{RemedyGoal, must_persist};

/// Limits the objects listed in the advice, and the work per finding.
const MAX_MOVED: usize = 12;

/// Adds advice, and a fix if possible, for applying `providers` before the wait on the draft's object.
pub fn advise(simulation: &Simulation, draft: Draft, schedule: &Schedule, providers: &[Id]) -> Draft {
    let (release, needer) = (simulation.release, draft.id);
    let moved = with_their_needs(simulation, schedule, needer, providers);
    let names = |ids: &mut dyn Iterator<Item = &Id>| {
        ids.map(|&id| release.object(id).to_string()).collect::<Vec<_>>().join(", ")
    };
    if schedule.operation == Operation::Uninstall {
        let (event, order) = Uninstaller { release, setup: simulation.setup }.words_for_hooks();
        let is_copyable = moved.iter().all(|&id| !must_persist(release.object(id)));
        let all = names(&mut moved.iter());
        let copy =
            format!(", or give the hook a copy of {all}: a hook of the same event, with another name and {order}");
        return draft.help(format!("Run the work as a `{event}` hook{}.", if is_copyable { &copy } else { "" }));
    }
    if let Some(&pruned) = providers.iter().find(|&&id| schedule.is_removed(id, usize::MAX)) {
        let pruned = release.object(pruned);
        return draft.help(format!(
            "Give the hook another name than {pruned}, or first deploy that with `helm.sh/resource-policy: keep`."
        ));
    }
    let may_delay = !simulation.needs.is_needed(needer);
    let mut remedies =
        moved.iter().map(|&provider| simulation.remedy(&RemedyGoal::InTime { provider, needer, may_delay }));
    let Some(mut remedy) = remedies.next() else { return draft };
    if let Some(fix) = &mut remedy.fix {
        remedies.filter_map(|other| other.fix).for_each(|other| join(fix, other));
    }
    let draft = draft.remedy(remedy);
    match names(&mut moved.iter().skip(1)) {
        others if others.is_empty() => draft,
        others => draft.help(format!("{others} must be there as early.")),
    }
}

/// `providers`, plus their transitive dependencies that are not applied before `needer`.
fn with_their_needs(simulation: &Simulation, schedule: &Schedule, needer: Id, providers: &[Id]) -> IndexSet<Id> {
    let stage_of = |id: Id| schedule.tasks_of(id).first().map(|&task| schedule.tasks[task].stage);
    // A dependency in the same stage as `needer` is also too late, once a provider moves to an earlier stage.
    let is_late = |id: Id| {
        !schedule.present[id]
            && stage_of(id).zip(stage_of(needer)).is_some_and(|(its, own)| !schedule.precedes(its, own))
    };
    let mut moved: IndexSet<Id> = providers.iter().copied().collect();
    let mut next = 0;
    while let Some(&provider) = moved.get_index(next).filter(|_| moved.len() < MAX_MOVED) {
        let needs = simulation.needs.to_be_ready(provider).iter();
        let late = needs.filter(|need| need.providers.iter().all(|&id| id != needer && is_late(id)));
        moved.extend(late.filter_map(|need| need.providers.first()));
        next += 1;
    }
    moved
}

/// Merges `other` into `fix`, unless both edit the same field.
fn join(fix: &mut Fix, other: Fix) {
    let is_free = |edit: &crate::manifest::Edit| {
        fix.edits.iter().all(|it| !it.object.same_origin(&edit.object) || it.field != edit.field)
    };
    if other.edits.iter().all(is_free) {
        fix.title = format!("{}, and {}", fix.title, other.title);
        fix.safety = fix.safety.max(other.safety);
        fix.edits.extend(other.edits);
    }
}
