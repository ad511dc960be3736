//! kustomize-controller. It waits on everything under `wait: true`, and otherwise on its `healthChecks` alone.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::expression::DefaultTests;
use super::owner::{FluxOwner, Poller};
use crate::base::order::Order;
use crate::catalog::Entry;
use crate::manifest::{Fields, Object};
use crate::model::release::{Id, Operation, Release, WaitSetup};
use crate::model::stages::{ApplyTask, Schedule};
use crate::waiter::readiness::{self, JobReader, Judgement, Verdict};
use crate::waiter::{Behaviour, Remedy, RemedyGoal, WaiterQuirks};

pub struct KustomizeController<'r> {
    owner: FluxOwner<'r>,
    /// No Kustomization for these objects is known, so `wait: true` is only an assumption.
    is_presumed: bool,
    /// The namespaces that `healthChecks` gives for each kind and name. `None` where it gives none.
    health_checks: HashMap<(&'r str, &'r str), HashSet<Option<&'r str>>>,
}

impl<'r> KustomizeController<'r> {
    pub fn new(release: &'r Release<'r>, setup: &'r WaitSetup) -> Self {
        let owner = FluxOwner::new(release, setup);
        let mut health_checks: HashMap<_, HashSet<_>> = HashMap::default();
        for check in owner.spec["healthChecks"].items() {
            if let Some(key) = check["kind"].as_str().zip(check["name"].as_str()) {
                health_checks.entry(key).or_default().insert(check["namespace"].as_str());
            }
        }
        Self { owner, is_presumed: setup.implied && setup.owner.is_none(), health_checks }
    }

    /// Whether the final health check covers the object. From 1.7, `wait: true` skips objects that were not applied.
    fn checks(&self, id: Id, is_applied: bool) -> bool {
        let (spec, object) = (self.owner.spec, self.owner.release.object(id));
        if spec.is_null() || spec["wait"].is_true() {
            is_applied || self.owner.controller.is_before(7)
        } else {
            let namespace = self.owner.release.namespace(id);
            let listed = self.health_checks.get(&(object.kind(), object.name()));
            listed.is_some_and(|listed| namespace.is_none() || listed.contains(&None) || listed.contains(&namespace))
        }
    }

    /// Whether a class object, such as a GatewayClass, is unready when newly created, and so blocks Flux's class stage.
    fn holds_when_new(&self, id: Id) -> bool {
        let (object, entry) = (self.owner.release.object(id).value(), self.owner.release.entry(id));
        let fresh = entry.map_or_else(|| object.clone(), |entry| entry.fresh(object));
        self.judge(&fresh, None).is_some_and(|judgement| judgement.verdict != Verdict::Pass)
    }

    /// Flux's Job reader overrides health expressions, unless the Kustomization impersonates or uses a `kubeConfig`.
    fn reads_jobs_itself(&self) -> bool {
        self.owner.spec["serviceAccountName"].is_null() && self.owner.spec["kubeConfig"].is_null()
    }
}

/// Whether Flux applies this kind before the main stage. It waits a minute on such objects, whatever `wait` says.
pub fn is_applied_early(kind: &str) -> bool {
    matches!(kind, "CustomResourceDefinition" | "Namespace" | "ClusterRole") || kind.ends_with("Class")
}

fn is_marked(object: &Object, key: &str, value: &str) -> bool {
    let key = format!("kustomize.toolkit.fluxcd.io/{key}");
    object.annotation(&key).or(object.label(&key)).is_some_and(|it| it.eq_ignore_ascii_case(value))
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
            let is_new = || release.unit.previous.is_some() && release.predecessors(id).is_empty();
            let is_kept = operation == Operation::Upgrade && is_marked(object, "ssa", "IfNotPresent") && !is_new();
            let is_checked = self.checks(id, !is_kept);
            match object.kind() {
                _ if is_marked(object, "reconcile", "disabled") || is_marked(object, "ssa", "Ignore") => {
                    schedule.present[id] = true;
                }
                _ if is_kept && !is_checked => schedule.present[id] = true,
                kind if kind.ends_with("Class") => {
                    let waited_in = if self.holds_when_new(id) { Some(classes) } else { is_checked.then_some(rest) };
                    tasks.push(ApplyTask { waited_in, ..ApplyTask::new(id, classes, false) });
                }
                kind if is_applied_early(kind) => tasks.push(ApplyTask::new(id, definitions, true)),
                _ => tasks.push(ApplyTask::new(id, rest, is_checked)),
            }
        }
        tasks.order_by_key(|task| (task.stage, release.object(task.id).kind().ends_with("WebhookConfiguration")));
        tasks.into_iter().for_each(|task| schedule.add(task));
        schedule
    }

    fn wait_condition(&self, _: Id) -> Option<&'static str> {
        self.is_presumed.then_some("the Kustomization that deploys it has `wait: true`")
    }

    fn quirks(&self) -> WaiterQuirks {
        WaiterQuirks { misses_deleted_jobs: self.owner.controller.is_before(8), ..WaiterQuirks::default() }
    }

    fn is_customised(&self, id: Id) -> bool {
        self.owner.governs(id)
    }

    fn remedy(&self, want: &RemedyGoal, _: &Schedule) -> Remedy {
        match *want {
            RemedyGoal::Relax(id, _) | RemedyGoal::CatalogueTests(id) | RemedyGoal::OwnTests(id)
                if self.owner.release.object(id).kind() == "Job" && self.reads_jobs_itself() =>
            {
                Remedy::advice(
                    "No expression applies to a Job. Set `wait: false` on the Kustomization, and list what to wait for in `healthChecks`.",
                )
            }
            RemedyGoal::Relax(id, _) | RemedyGoal::OwnTests(id) => {
                self.owner.remedy(id, Some(DefaultTests::Kstatus), Poller::InPlace)
            }
            RemedyGoal::CatalogueTests(id) => self.owner.remedy(id, Some(DefaultTests::Catalogue), Poller::InPlace),
            RemedyGoal::AwaitJobs => Remedy::default(),
            RemedyGoal::InTime { .. } | RemedyGoal::Sequence(_) => {
                Remedy::advice("Deploy the object from a second Kustomization that has this one in its `dependsOn`.")
            }
        }
    }
}
