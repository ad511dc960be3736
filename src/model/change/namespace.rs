//! Collects a namespace's constraints on pods from the release, the rest of the repository and the facts.

use std::sync::Arc;

use serde_json::Value;

use super::{Obstacle, ObstacleFinder, Occasion};
use crate::manifest::{FieldPath, Fields, Object};
use crate::model::finding::Label;
use crate::model::release::Id;

const ADMISSION: &str = "admissionregistration.k8s.io";

/// A kind with more objects than this in one namespace is ignored, since checking it takes quadratic time.
const MAX_OF_A_KIND: usize = 256;

/// A Namespace, ResourceQuota, LimitRange or NetworkPolicy.
pub(super) struct Constraint {
    pub object: Object,
    /// Set if the object comes with the release, and so may not be in the cluster yet.
    pub id: Option<Id>,
    /// The previous revision has the object and this one does not, so the upgrade prunes it.
    pub is_dropped: bool,
}

#[derive(Default)]
pub(super) struct NamespaceConstraints {
    pub own: Option<Constraint>,
    pub quotas: Vec<Constraint>,
    pub limit_ranges: Vec<Constraint>,
    pub network_policies: Vec<Constraint>,
}

impl Constraint {
    /// Records this object as the source of the obstacle.
    pub fn imposes(&self, obstacle: Obstacle, field: FieldPath, label: &str) -> Obstacle {
        let mut obstacle = Obstacle { imposed_by: self.id, ..obstacle };
        if self.is_dropped {
            // A workload's controller tries again after the pruning, but a hook may come before it.
            obstacle = obstacle.on(Occasion::UpgradeHook).only_if(format!("{} has not been pruned yet", self.object));
        }
        if self.object.source().is_some() { obstacle.related(Label::new(&self.object, field, label)) } else { obstacle }
    }
}

impl ObstacleFinder<'_, '_> {
    pub(super) fn namespace_of(&self, id: Id) -> Arc<NamespaceConstraints> {
        let name = self.release.namespace(id);
        self.namespaces.get(&name, || Arc::new(self.gather(name)))
    }

    fn gather(&self, name: Option<&str>) -> NamespaceConstraints {
        let release = self.release;
        let known = name.map(|name| release.settings.facts.namespace(name)).unwrap_or_default();
        let of_kind = |group: &str, kind: &str, own: Vec<Id>, others: Vec<&Object>| {
            let own = own.into_iter().map(|id| Constraint {
                object: release.object(id).clone(),
                id: Some(id),
                is_dropped: false,
            });
            let outside = others.into_iter().chain(known.iter().filter(|object| object.is(group, kind)));
            let mut all: Vec<Constraint> = own.take(MAX_OF_A_KIND + 1).collect();
            for object in outside.take(MAX_OF_A_KIND + 1) {
                if all.iter().all(|earlier| earlier.object.name() != object.name()) {
                    let is_dropped =
                        release.previous_named(group, kind, object.name(), name).into_iter().any(is_pruned);
                    all.push(Constraint { object: object.clone(), id: None, is_dropped });
                }
            }
            if all.len() > MAX_OF_A_KIND { Vec::new() } else { all }
        };
        let within = |group: &str, kind: &str| {
            let others = name.map(|name| release.unit.other_objects.in_namespace(group, kind, name).collect());
            of_kind(group, kind, release.in_namespace(group, kind, name), others.unwrap_or_default())
        };
        let own = name.and_then(|name| {
            let other = release.unit.other_objects.find("", "Namespace", name, None).into_iter().collect();
            of_kind("", "Namespace", release.find("", "Namespace", name, None), other).into_iter().next()
        });
        NamespaceConstraints {
            own,
            quotas: within("", "ResourceQuota"),
            limit_ranges: within("", "LimitRange"),
            network_policies: within("networking.k8s.io", "NetworkPolicy"),
        }
    }

    /// The condition to put on an obstacle that mutating admission could remove, if anything may mutate pods.
    pub(super) fn unless_mutated(&self) -> Option<&'static str> {
        let is_mutated = self.pods_are_mutated.get_or_init(|| {
            let release = self.release;
            release.settings.facts.file().mutates_pods
                || release.all_known(ADMISSION, "MutatingWebhookConfiguration").any(|it| mutates_pods(it.value()))
                || release.sees_any(|lists| &lists.pod_mutators)
        });
        is_mutated.then_some("nothing mends its pods as they are admitted")
    }
}

/// Whether a deploy tool deletes the object once a revision leaves it out.
fn is_pruned(old: &Object) -> bool {
    old.kind() != "Namespace"
        && !old.has_annotation("helm.sh/hook")
        && old.annotation("helm.sh/resource-policy") != Some("keep")
}

/// Whether a MutatingWebhookConfiguration has a rule that matches pods.
pub fn mutates_pods(configuration: &Value) -> bool {
    let mut rules = configuration["webhooks"].items().iter().flat_map(|webhook| webhook["rules"].items());
    rules.any(|rule| rule["resources"].texts().any(|resource| matches!(resource, "pods" | "*" | "*/*")))
}
