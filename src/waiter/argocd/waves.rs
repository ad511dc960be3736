//! The phases and waves of a sync.

use std::collections::BTreeMap;

use crate::manifest::Object;
use crate::model::release::{Id, Operation, Release};
use crate::model::stages::{Schedule, Task};
use crate::waiter::helm_order::{Hook, WEIGHT, kind_rank, lists};

pub const WAVE: &str = "argocd.argoproj.io/sync-wave";
const HOOK: &str = "argocd.argoproj.io/hook";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    PreSync,
    Sync,
    PostSync,
}

#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub phase: Phase,
    pub wave: i64,
    pub is_hook: bool,
    /// The user has set its wave.
    pub is_stated: bool,
}

impl Position {
    /// The first place at which a sync applies the object, if it does.
    pub fn of(object: &Object) -> Option<Self> {
        Self::all(object).next()
    }

    fn all(object: &Object) -> impl Iterator<Item = Self> {
        let written = [WAVE, WEIGHT].map(|key| object.annotation(key));
        let wave = written.iter().flatten().find_map(|wave| wave.parse().ok()).unwrap_or(0);
        let is_stated = written.iter().any(Option::is_some);
        let (own, helm) = (object.annotation(HOOK), Hook::of(object).filter(|hook| !hook.fires_on("crd-install")));
        let runs_in = move |phase: &Phase| match (own, helm, phase) {
            (Some(phases), _, phase) => lists(phases, &format!("{phase:?}")),
            (None, Some(hook), Phase::PreSync) => hook.fires_on("pre-install") || hook.fires_on("pre-upgrade"),
            (None, Some(hook), Phase::PostSync) => hook.fires_on("post-install") || hook.fires_on("post-upgrade"),
            (None, hook, phase) => hook.is_none() && *phase == Phase::Sync,
        };
        let is_hook = own.is_some() || helm.is_some();
        [Phase::PreSync, Phase::Sync, Phase::PostSync].into_iter().filter(runs_in).map(move |phase| Self {
            phase,
            wave,
            is_hook,
            is_stated,
        })
    }
}

/// `counts` says whether an object counts towards the application's health.
pub fn schedule(release: &Release, operation: Operation, counts: impl Fn(Id) -> bool) -> Schedule {
    let mut schedule = Schedule::new(operation, release.objects().len());
    schedule.hoists_definitions = true;
    let mut waves: BTreeMap<(Phase, i64), Vec<(Id, bool)>> = BTreeMap::new();
    for (id, object) in release.each() {
        schedule.present[id] = true;
        for position in Position::all(object) {
            schedule.present[id] = false;
            waves.entry((position.phase, position.wave)).or_default().push((id, position.is_hook));
        }
    }

    let health = waves.len();
    // Argo CD does not put PriorityClasses first, as Helm does.
    let rank = |id: Id| kind_rank(release.object(id).kind()).filter(|&rank| rank > 0);
    for ((phase, wave), mut members) in waves {
        let stage =
            schedule.then(if phase == Phase::Sync { format!("wave {wave}") } else { format!("{phase:?} wave {wave}") });
        let has_hook = members.iter().any(|&(_, is_hook)| is_hook);
        let is_waited = stage + 1 < health || (has_hook && health > 1);
        members.sort_by_cached_key(|&(id, _)| (rank(id).unwrap_or(usize::MAX), release.object(id).name()));
        for (id, hook) in members {
            schedule.add(Task {
                waited_in: if is_waited || hook { Some(stage) } else { counts(id).then_some(health) },
                hook,
                deleted_after: (hook && is_deleted_on_success(release.object(id))).then_some(health - 1),
                ordered_by_name: rank(id).is_none(),
                ..Task::new(id, stage, false)
            });
        }
    }
    let stage = schedule.then("the application's health");
    schedule.stages[stage].blocks = false;
    schedule
}

/// Argo CD deletes such hooks when the whole sync has succeeded.
fn is_deleted_on_success(object: &Object) -> bool {
    object.annotation("argocd.argoproj.io/hook-delete-policy").is_some_and(|policies| lists(policies, "HookSucceeded"))
        || Hook::of(object).is_some_and(Hook::is_deleted_on_success)
}

/// The last wave, unless a hook in or after it makes the sync wait on that too.
pub fn unwaited_wave(release: &Release, schedule: &Schedule) -> Option<i64> {
    let last = schedule.tasks.last().filter(|task| task.waited_in != Some(task.stage))?;
    Position::of(release.object(last.id)).map(|position| position.wave)
}
