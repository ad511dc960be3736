//! kustomize-controller. It waits on everything under `wait: true`, and otherwise on its `healthChecks` alone.

use serde_json::Value;

use super::expression::Standard;
use super::owner::{Owner, Poller};
use crate::catalog::Entry;
use crate::manifest::{Fields, Object};
use crate::model::release::{Id, Operation, Release, WaitSetup};
use crate::model::stages::{Schedule, Task};
use crate::waiter::readiness::{self, JobReader, Judgement};
use crate::waiter::{Behaviour, Habits, Remedy, Want};

pub struct KustomizeController<'r> {
    owner: Owner<'r>,
}

impl<'r> KustomizeController<'r> {
    pub fn new(release: &'r Release<'r>, setup: &'r WaitSetup) -> Self {
        Self { owner: Owner::new(release, setup, "Kustomization") }
    }

    fn checks(&self, id: Id) -> bool {
        let (spec, object) = (self.owner.spec(), self.owner.release.object(id));
        let names_it = |check: &Value| {
            let namespaces = check["namespace"].as_str().zip(self.owner.release.namespace(id));
            check["kind"] == object.kind()
                && check["name"] == object.name()
                && namespaces.is_none_or(|(one, other)| one == other)
        };
        spec.is_null() || spec["wait"].is_true() || spec["healthChecks"].items().iter().any(names_it)
    }

    /// Flux's Job reader outranks an expression, except where the Kustomization acts as someone else.
    fn reads_jobs_itself(&self) -> bool {
        self.owner.spec()["serviceAccountName"].is_null() && self.owner.spec()["kubeConfig"].is_null()
    }
}

fn is_left_alone(object: &Object) -> bool {
    let marked = |key: &str, value: &str| {
        object.annotation(key).or(object.label(key)).is_some_and(|it| it.eq_ignore_ascii_case(value))
    };
    marked("kustomize.toolkit.fluxcd.io/reconcile", "disabled") || marked("kustomize.toolkit.fluxcd.io/ssa", "ignore")
}

impl Behaviour for KustomizeController<'_> {
    fn judge(&self, object: &Value, _: Option<&Entry>) -> Option<Judgement> {
        let default = || readiness::kstatus(object, JobReader::Flux);
        if object["kind"] == "Job" && self.reads_jobs_itself() {
            Some(default())
        } else {
            self.owner.judge(object, default)
        }
    }

    fn schedule(&self, operation: Operation) -> Schedule {
        let release = self.owner.release;
        let mut schedule = Schedule::new(operation, release.objects().len());
        schedule.hoists_definitions = true;
        let [definitions, classes, rest] =
            ["CRDs, namespaces and cluster roles", "classes", "the main apply"].map(|name| schedule.then(name));
        // A stage is dry-run in full before any of it is applied.
        schedule.mapped_up_front = Some(rest);
        let mut tasks = Vec::new();
        for (id, object) in release.each() {
            match object.kind() {
                _ if is_left_alone(object) => schedule.present[id] = true,
                "CustomResourceDefinition" | "Namespace" | "ClusterRole" => {
                    tasks.push(Task::new(id, definitions, true))
                }
                // These get a minute's wait of their own. A class's controller, applied later, has yet to write a status then.
                kind if kind.ends_with("Class") => {
                    tasks.push(Task { waited_in: self.checks(id).then_some(rest), ..Task::new(id, classes, false) })
                }
                _ => tasks.push(Task::new(id, rest, self.checks(id))),
            }
        }
        tasks.sort_by_key(|task| (task.stage, release.object(task.id).kind().ends_with("WebhookConfiguration")));
        tasks.into_iter().for_each(|task| schedule.add(task));
        schedule
    }

    fn habits(&self) -> Habits {
        Habits { misses_deleted_jobs: self.owner.controller.is_before(8), ..Habits::default() }
    }

    fn is_customised(&self, id: Id) -> bool {
        self.owner.governs(id)
    }

    fn remedy(&self, want: &Want, _: &Schedule) -> Remedy {
        match *want {
            Want::Relax(id, _) | Want::Truth(id) | Want::OwnTests(id)
                if self.owner.release.object(id).kind() == "Job" && self.reads_jobs_itself() =>
            {
                Remedy::advice(
                    "No expression applies to a Job. Set `wait: false` on the Kustomization, and list what to wait for in `healthChecks`.",
                )
            }
            Want::Relax(id, _) | Want::OwnTests(id) => self.owner.remedy(id, Some(Standard::Kstatus), Poller::InPlace),
            Want::Truth(id) => self.owner.remedy(id, Some(Standard::Catalogue), Poller::InPlace),
            Want::AwaitJobs => Remedy::default(),
            Want::InTime { .. } | Want::Sequence(_) => {
                Remedy::advice("Deploy the object from a second Kustomization that has this one in its `dependsOn`.")
            }
        }
    }
}
