//! The phases and waves of a sync.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::order::Order;
use crate::manifest::{Fields, Object};
use crate::model::release::{Id, Operation, Release};
use crate::model::stages::{ApplyTask, Schedule};
use crate::waiter::helm_order::{HelmHook, WEIGHT, kind_rank, lists};

pub const WAVE: &str = "argocd.argoproj.io/sync-wave";
const HOOK: &str = "argocd.argoproj.io/hook";
const UNRANKED: usize = usize::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SyncPhase {
    PreSync,
    Sync,
    PostSync,
}

#[derive(Clone, Copy, Debug)]
pub struct SyncPosition {
    pub phase: SyncPhase,
    pub wave: i64,
    pub is_hook: bool,
    /// The object has an explicit sync wave or hook weight.
    pub is_stated: bool,
}

pub fn sync_wave(object: &Object) -> i64 {
    [WAVE, WEIGHT].iter().find_map(|key| object.annotation(key)?.parse().ok()).unwrap_or(0)
}

impl SyncPosition {
    /// The first phase and wave in which a sync applies the object, if any does.
    pub fn of(object: &Object) -> Option<Self> {
        Self::all(object).next()
    }

    fn all(object: &Object) -> impl Iterator<Item = Self> {
        let (wave, is_stated) = (sync_wave(object), [WAVE, WEIGHT].iter().any(|key| object.annotation(key).is_some()));
        let (own, helm) = (object.annotation(HOOK), HelmHook::of(object).filter(|hook| !hook.fires_on("crd-install")));
        let runs_in = move |phase: &SyncPhase| match (own, helm, phase) {
            (Some(phases), _, phase) => lists(phases, &format!("{phase:?}")),
            (None, Some(hook), SyncPhase::PreSync) => hook.fires_on("pre-install") || hook.fires_on("pre-upgrade"),
            (None, Some(hook), SyncPhase::PostSync) => hook.fires_on("post-install") || hook.fires_on("post-upgrade"),
            (None, hook, phase) => hook.is_none() && *phase == SyncPhase::Sync,
        };
        let is_hook = own.is_some() || helm.is_some();
        [SyncPhase::PreSync, SyncPhase::Sync, SyncPhase::PostSync].into_iter().filter(runs_in).map(move |phase| Self {
            phase,
            wave,
            is_hook,
            is_stated,
        })
    }
}

/// `counts` says whether an object counts towards the application's health, and `pruning` gives the waves that prune.
pub fn schedule(release: &Release, operation: Operation, pruning: &[i64], counts: impl Fn(Id) -> bool) -> Schedule {
    let mut schedule = Schedule::new(operation, release.objects().len());
    schedule.hoists_definitions = true;
    let mut waves: BTreeMap<(SyncPhase, i64), Vec<(Id, bool)>> = BTreeMap::new();
    for (id, object) in release.each() {
        schedule.present[id] = true;
        for position in SyncPosition::all(object) {
            schedule.present[id] = false;
            waves.entry((position.phase, position.wave)).or_default().push((id, position.is_hook));
        }
    }

    let health = waves.len();
    let handles_failure =
        release.objects().iter().any(|it| it.annotation(HOOK).is_some_and(|it| lists(it, "SyncFail")));
    // Unlike Helm, Argo CD does not put PriorityClasses (rank 0) first.
    let rank = |object: &Object| kind_rank(object.kind()).filter(|&rank| rank > 0).unwrap_or(UNRANKED);
    let ranks: Vec<usize> = release.objects().iter().map(rank).collect();
    for ((phase, wave), mut members) in waves {
        let stage = schedule.then(if phase == SyncPhase::Sync {
            format!("wave {wave}")
        } else {
            format!("{phase:?} wave {wave}")
        });
        let has_hook = members.iter().any(|&(_, is_hook)| is_hook);
        let mut pruned_at = pruning.iter().map(|&pruned| (SyncPhase::Sync, pruned));
        let is_followed = stage + 1 < health || pruned_at.clone().any(|at| at > (phase, wave));
        // A last wave with a hook is waited on unless it is the sync's only step, and a SyncFail hook counts as a step.
        let is_waited =
            is_followed || (has_hook && (health > 1 || handles_failure || pruned_at.any(|at| at != (phase, wave))));
        members.order_by_key(|&(id, _)| (ranks[id], release.object(id).name()));
        for (id, hook) in members {
            schedule.add(ApplyTask {
                waited_in: if is_waited || hook { Some(stage) } else { counts(id).then_some(health) },
                hook,
                deleted_after: (hook && is_deleted_on_success(release.object(id))).then_some(health - 1),
                ordered_by_name: ranks[id] == UNRANKED,
                ..ApplyTask::new(id, stage, false)
            });
        }
    }
    let stage = schedule.then("the application's health");
    schedule.stages[stage].blocks = false;
    schedule
}

/// The waves in which an upgrade prunes. With no previous revision, `PruneLast` is assumed to prune something.
pub fn pruning(release: &Release, application: Option<&Object>) -> Vec<i64> {
    const PRUNE_LAST: &str = "PruneLast=true";
    let for_all =
        application.is_some_and(|it| it["spec"]["syncPolicy"]["syncOptions"].texts().any(|it| it == PRUNE_LAST));
    let goes_last = |object: &Object| {
        for_all || object.annotation("argocd.argoproj.io/sync-options").is_some_and(|it| lists(it, PRUNE_LAST))
    };
    let Some(previous) = &release.unit.previous else {
        return if release.objects().iter().any(goes_last) { vec![i64::MAX] } else { Vec::new() };
    };
    let dropped = previous.iter().filter(|old| release.find(old.group(), old.kind(), old.name(), None).is_empty());
    let wave = |object: &Object| {
        let position = SyncPosition::of(object).filter(|position| !position.is_hook)?;
        Some(if goes_last(object) { i64::MAX } else { position.wave })
    };
    let waves: BTreeSet<i64> = dropped.filter_map(wave).collect();
    waves.into_iter().collect()
}

/// Argo CD deletes `HookSucceeded` hooks only once the whole sync has succeeded.
fn is_deleted_on_success(object: &Object) -> bool {
    object.annotation("argocd.argoproj.io/hook-delete-policy").is_some_and(|policies| lists(policies, "HookSucceeded"))
        || HelmHook::of(object).is_some_and(HelmHook::is_deleted_on_success)
}

/// The last wave, unless a hook in or after it makes the sync wait on that too.
pub fn unwaited_wave(release: &Release, schedule: &Schedule) -> Option<i64> {
    let last = schedule.tasks.last().filter(|task| task.waited_in != Some(task.stage))?;
    SyncPosition::of(release.object(last.id)).map(|position| position.wave)
}
