//! How each waiter uninstalls a release: the hooks around the deletion, and whether it waits for the objects to go.

use foldhash::HashSet;

use super::argocd::wave_of;
use super::helm_order::{HelmHook, is_in_crds_folder, kind_rank, lists};
use crate::base::order::Order;
use crate::manifest::{Fields, Object};
use crate::model::release::{Id, Operation, Release, WaitSetup, Waiter};
use crate::model::stages::{ApplyTask, Schedule};

pub struct Uninstaller<'r> {
    pub release: &'r Release<'r>,
    pub setup: &'r WaitSetup,
}

impl Uninstaller<'_> {
    /// The stages of an uninstall after `install`. `None` if it runs no hook, since order then cannot go wrong.
    pub fn schedule(&self, install: &Schedule) -> Option<Schedule> {
        let [before, after] = ["pre-delete", "post-delete"].map(|event| self.hooks(event));
        if before.is_empty() && after.is_empty() {
            return None;
        }
        let mut schedule = Schedule::new(Operation::Uninstall, self.release.objects().len());
        schedule.present.clone_from(&install.present);
        before.iter().chain(&after).for_each(|&id| schedule.present[id] = false);
        for task in install.tasks.iter().filter(|task| task.deleted_after.is_none()) {
            schedule.present[task.id] = true;
        }
        self.add_hooks(&mut schedule, &before, "pre-delete");
        let removed: HashSet<Id> =
            install.tasks.iter().filter(|task| !task.hook && self.deletes(task.id)).map(|task| task.id).collect();
        schedule.removal = Some((schedule.then("the deletion"), removed));
        self.add_hooks(&mut schedule, &after, "post-delete");
        Some(schedule)
    }

    /// The hooks for `event`, in the order in which they run.
    pub fn hooks(&self, event: &str) -> Vec<Id> {
        let runs_hooks = match self.setup.waiter {
            Waiter::FluxKustomize | Waiter::Kapp => false,
            _ => !self.setup.no_hooks && !self.setup.owner_spec()["uninstall"]["disableHooks"].is_true(),
        };
        let fires = |object: &Object| match object.annotation("argocd.argoproj.io/hook").filter(|_| self.is_argocd()) {
            Some(phases) => lists(phases, &event.replace('-', "")),
            None => HelmHook::of(object).is_some_and(|hook| hook.fires_on(event)),
        };
        let mut hooks: Vec<(Id, &Object)> =
            self.release.each().filter(|(_, object)| runs_hooks && fires(object)).collect();
        hooks.order_by_key(|(_, it)| {
            (HelmHook::of(it).map_or(0, HelmHook::weight), it.name(), kind_rank(it.kind()).unwrap_or(usize::MAX))
        });
        hooks.into_iter().map(|(id, _)| id).collect()
    }

    /// Helm runs these hooks one at a time, and Argo CD creates them all at once.
    fn add_hooks(&self, schedule: &mut Schedule, hooks: &[Id], event: &str) {
        let mut stages: Vec<usize> = Vec::new();
        for _ in hooks {
            let shared = stages.last().copied().filter(|_| self.is_argocd());
            stages.push(shared.unwrap_or_else(|| schedule.then(format!("the {event} hooks"))));
        }
        for (&id, &stage) in hooks.iter().zip(&stages) {
            let object = self.release.object(id);
            let is_deleted = HelmHook::of(object).is_some_and(HelmHook::is_deleted_on_success);
            let task = ApplyTask::new(id, stage, matches!(object.kind(), "Job" | "Pod"));
            let deleted_after = stages.last().copied().filter(|_| is_deleted);
            schedule.add(ApplyTask { hook: true, deleted_after, ..task });
        }
    }

    /// Whether an uninstall deletes this non-hook object.
    pub fn deletes(&self, id: Id) -> bool {
        let object = self.release.object(id);
        let options = object.annotation("argocd.argoproj.io/sync-options").filter(|_| self.is_argocd());
        object.annotation("helm.sh/resource-policy") != Some("keep")
            && !options.is_some_and(|options| lists(options, "Delete=false"))
            && !is_in_crds_folder(object)
    }

    /// Whether the uninstall waits for `resource` to be gone, but deletes `operator` at the same time or earlier.
    pub fn strands(&self, resource: Id, operator: Id) -> bool {
        match self.setup.waiter {
            Waiter::Helm3 | Waiter::Helm4 => true,
            Waiter::FluxHelm => !self.setup.owner_spec()["uninstall"]["disableWait"].is_true(),
            // Argo CD cascades a deletion only if the Application has a finalizer, and deletes waves in reverse.
            Waiter::Argocd => {
                let cascades =
                    self.setup.owner.as_ref().is_none_or(|owner| !owner["metadata"]["finalizers"].items().is_empty());
                cascades && wave_of(self.release.object(resource)) <= wave_of(self.release.object(operator))
            }
            Waiter::Kapp => {
                let mut rules = [resource, operator]
                    .into_iter()
                    .flat_map(|id| self.release.object(id)["metadata"]["annotations"].entries());
                let has_config = self.release.of_kind("kapp.k14s.io", "Config").next().is_some();
                !has_config
                    && !rules.any(|(key, rule)| {
                        key.starts_with("kapp.k14s.io/change-rule") && rule.text().starts_with("delete ")
                    })
            }
            Waiter::FluxKustomize => false,
        }
    }

    /// Advice on deleting a resource while its operator still runs.
    pub fn advice(&self) -> &'static str {
        match self.setup.waiter {
            Waiter::Argocd => "Put the resource in a later wave than its operator, so that it is deleted first.",
            Waiter::Kapp => "Give the resource a change rule to `delete before deleting` the operator's change group.",
            _ => "Delete the resource from a `pre-delete` hook, or move it to a release of its own.",
        }
    }

    /// The waiter's name for the pre-delete event, and its term for ordering one hook before another.
    pub fn words_for_hooks(&self) -> (&'static str, &'static str) {
        if self.is_argocd() { ("PreDelete", "an earlier wave") } else { ("pre-delete", "a lower weight") }
    }

    fn is_argocd(&self) -> bool {
        self.setup.waiter == Waiter::Argocd
    }
}
