//! The stages of a Helm install or upgrade, which Flux's helm-controller shares.

use foldhash::HashSet;

use crate::base::order::Order;
use crate::manifest::Object;
use crate::model::release::{Id, Operation, Release};
use crate::model::stages::{ApplyTask, Schedule};

/// The kinds that Helm and Argo CD apply first, in this order. Only the kind counts, not its group.
const KIND_ORDER: &[&str] = &[
    "PriorityClass",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodSecurityPolicy",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "SecretList",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleList",
    "ClusterRoleBinding",
    "ClusterRoleBindingList",
    "Role",
    "RoleList",
    "RoleBinding",
    "RoleBindingList",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
];

pub const WEIGHT: &str = "helm.sh/hook-weight";

pub fn kind_rank(kind: &str) -> Option<usize> {
    KIND_ORDER.iter().position(|listed| *listed == kind)
}

/// An object's `helm.sh/hook` annotations.
#[derive(Clone, Copy)]
pub struct HelmHook<'a> {
    object: &'a Object,
    events: &'a str,
}

impl<'a> HelmHook<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        object.annotation("helm.sh/hook").map(|events| Self { object, events })
    }

    pub fn fires_on(self, event: &str) -> bool {
        lists(self.events, event)
    }

    /// Helm reads a weight that is no integer as 0.
    pub fn weight(self) -> i64 {
        self.object.annotation(WEIGHT).and_then(|weight| weight.parse().ok()).unwrap_or(0)
    }

    pub fn is_deleted_on_success(self) -> bool {
        self.object.annotation("helm.sh/hook-delete-policy").is_some_and(|policies| lists(policies, "hook-succeeded"))
    }
}

/// Whether a comma-separated annotation holds `item`.
pub fn lists(list: &str, item: &str) -> bool {
    list.split(',').any(|listed| listed.trim().eq_ignore_ascii_case(item))
}

pub struct HelmRun {
    pub operation: Operation,
    /// Helm 4 applies webhook configurations ahead of custom resources. Helm 3 sorts them among those by kind.
    pub is_helm4: bool,
    pub waits: bool,
    pub runs_hooks: bool,
}

impl HelmRun {
    pub fn schedule(&self, release: &Release) -> Schedule {
        let mut schedule = Schedule::new(self.operation, release.objects().len());
        let (mut crds, mut ordinary, mut hooks) = (Vec::new(), Vec::new(), Vec::new());
        for (id, object) in release.each() {
            match HelmHook::of(object) {
                Some(hook) => hooks.push((id, hook)),
                None if is_in_crds_folder(object) => crds.push(id),
                None => ordinary.push(id),
            }
        }
        hooks.order_by_key(|&(id, hook)| (hook.weight(), release.object(id).name(), self.rank(release.object(id))));
        ordinary.order_by_key(|&id| self.rank(release.object(id)));
        for &(id, hook) in &hooks {
            let deploys =
                ["pre-install", "post-install", "pre-upgrade", "post-upgrade"].iter().any(|event| hook.fires_on(event));
            schedule.present[id] = !deploys || !self.runs_hooks;
        }

        if self.operation == Operation::Install && !crds.is_empty() {
            let stage = schedule.then("crds/");
            schedule.before_mapping = Some(stage);
            crds.into_iter().for_each(|id| schedule.add(ApplyTask::new(id, stage, false)));
        }
        self.add_hooks(&mut schedule, release, &hooks, "pre");
        let stage = schedule.then("the main apply");
        schedule.mapped_up_front = Some(stage);
        // Helm prunes an ordinary object that has become a hook, even though the hook has just recreated it.
        let was_ordinary =
            |old: &&Object| HelmHook::of(old).is_none() && old.annotation("helm.sh/resource-policy") != Some("keep");
        let is_pruned =
            |&id: &Id| self.operation == Operation::Upgrade && release.predecessors(id).iter().any(was_ordinary);
        let pruned: HashSet<Id> = hooks.iter().map(|(id, _)| *id).filter(is_pruned).collect();
        schedule.removal = (!pruned.is_empty()).then_some((stage, pruned));
        ordinary.into_iter().for_each(|id| schedule.add(ApplyTask::new(id, stage, self.waits)));
        self.add_hooks(&mut schedule, release, &hooks, "post");
        schedule
    }

    /// Hooks run one at a time. Those with `hook-succeeded` are deleted after the event's last hook has run.
    fn add_hooks(&self, schedule: &mut Schedule, release: &Release, hooks: &[(Id, HelmHook)], moment: &str) {
        let event = format!("{moment}-{}", self.operation);
        let firing: Vec<&(Id, HelmHook)> =
            hooks.iter().filter(|(_, hook)| self.runs_hooks && hook.fires_on(&event)).collect();
        let last = (schedule.stages.len() + firing.len()).saturating_sub(1);
        for &(id, hook) in firing {
            let kind = release.object(id).kind();
            let stage = schedule.then(format!("the {event} hooks of weight {}", hook.weight()));
            let deleted = hook.is_deleted_on_success() && kind != "CustomResourceDefinition";
            let task = ApplyTask::new(id, stage, matches!(kind, "Job" | "Pod"));
            schedule.add(ApplyTask { hook: true, deleted_after: deleted.then_some(last), ..task });
        }
    }

    fn rank<'a>(&self, object: &'a Object) -> (usize, &'a str) {
        let is_early_webhook = self.is_helm4 && object.kind().ends_with("WebhookConfiguration");
        let unlisted = KIND_ORDER.len() + usize::from(!is_early_webhook);
        (kind_rank(object.kind()).unwrap_or(unlisted), object.kind())
    }
}

/// Whether the object is in a chart's `crds/`. A CRD is assumed to be, unless its source path is under `templates/`.
pub fn is_in_crds_folder(object: &Object) -> bool {
    let steps = object.template().unwrap_or_default().as_bytes().split(|&byte| byte == b'/');
    let is_under = |folder: &str| steps.clone().any(|step| step == folder.as_bytes());
    !is_under("templates") && (is_under("crds") || object.kind() == "CustomResourceDefinition")
}
