//! Where an object's policy differs from what Helm's own wait does with it.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use super::{HOOK_ANNOTATION, is_long_running};
use crate::base::text::listed;
use crate::catalog::Entry;
use crate::cluster::{ClusterClient, LiveLookup, ObjectKey, claims_mounted_by};
use crate::manifest::{Fields, Object};
use crate::model::policy::{Authority, Policy};
use crate::model::release::{Id, Release, WaitSetup, Waiter, is_built_in};
use crate::waiter::readiness::{FAILED_ANNOTATION, READY_ANNOTATION};

/// Groups whose objects only tune a workload. A release works without them, so they fail none unless the user asks.
const HELPER_GROUPS: [&str; 2] = ["autoscaling.k8s.io", "keda.sh"];

#[derive(Clone)]
pub struct Override {
    /// When Helm is to see it as ready, whatever its status says.
    pub passes: Passes,
    /// Helm may go on only once waitlint has seen it meet its policy.
    pub is_held: bool,
    /// It is held by its kind's default, and Helm alone would not have waited on it.
    is_held_unasked: bool,
}

#[derive(Clone)]
pub enum Passes {
    ByHelm,
    /// Helm misreads the status of some kinds: it would wait on one that is ready, or give up on one that may yet be.
    WhenReady(Option<Arc<Entry>>),
    Always,
}

#[derive(Clone, Default)]
pub struct Overrides {
    /// That of an object which names none.
    namespace: String,
    by_object: HashMap<ObjectKey, Override>,
}

impl Overrides {
    pub fn of(release: &Release, helm: &WaitSetup, cluster: Option<&ClusterClient>) -> Self {
        let mut all = Self { namespace: release.unit.namespace.clone().unwrap_or_default(), ..Self::default() };
        let is_legacy = helm.legacy || helm.waiter == Waiter::Helm3;
        let mounted = mounted_claims(release);
        for (id, object) in
            release.each().filter(|(_, object)| helm.waits && object.annotation(HOOK_ANNOTATION).is_none())
        {
            let is_idle_claim = object.is("", "PersistentVolumeClaim")
                && !mounted.contains(object.name())
                && object["spec"]["volumeName"].is_null()
                && release.binds_on_first_use(id).unwrap_or_else(|| live_class_binds_on_first_use(object, cluster));
            let own = Override::of(release, id, is_legacy, is_idle_claim);
            if own.is_held || !matches!(own.passes, Passes::ByHelm) {
                all.by_object.insert(all.identify(object.value()), own);
            }
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        self.by_object.is_empty()
    }

    pub fn changes_helms_wait(&self) -> bool {
        self.by_object.values().any(|own| !matches!(own.passes, Passes::ByHelm))
    }

    pub fn identify(&self, object: &Value) -> ObjectKey {
        ObjectKey::of(object, &self.namespace)
    }

    /// For a manifest or a live object.
    pub fn get(&self, object: &Value) -> Option<&Override> {
        self.by_object
            .get(&self.identify(object))
            .filter(|_| object["metadata"]["annotations"][HOOK_ANNOTATION].is_null())
    }

    pub fn holds(&self, object: &Value) -> bool {
        self.get(object).is_some_and(|own| own.is_held)
    }

    /// A line on the `objects` that could fail this deploy, although neither Helm nor the user asks to wait for them.
    pub fn announce(&self, objects: &[Object]) -> Option<String> {
        let is_unasked = |object: &&Object| self.get(object.value()).is_some_and(|own| own.is_held_unasked);
        let first = objects.iter().find(is_unasked)?;
        let all = listed(objects.iter().filter(is_unasked).map(Object::to_string));
        let flag = format!("--policy {}/{}=skip", first.kind(), globset::escape(first.name()));
        Some(format!("unlike Helm alone, this deploy waits for {all}. A policy such as `{flag}` ends that."))
    }

    /// Whether what the model says of Helm's own wait on this object no longer applies.
    pub fn takes_over(&self, object: &Object) -> bool {
        self.get(object.value()).is_some_and(|own| !matches!(own.passes, Passes::ByHelm) || !is_long_running(object))
    }
}

impl Override {
    fn of(release: &Release, id: Id, is_legacy: bool, is_idle_claim: bool) -> Self {
        let (object, decision, entry) = (release.object(id), release.policy(id), release.entry(id).cloned());
        let is_custom = !is_built_in(object.group());
        let has_tests = [READY_ANNOTATION, FAILED_ANNOTATION].iter().any(|test| object.annotation(test).is_some());
        let is_stated = decision.by != Authority::Catalogue || has_tests;
        let is_data = entry.as_ref().is_some_and(|entry| entry.ready.is_none()) && !has_tests;
        let is_known = entry.as_ref().is_some_and(|entry| !entry.inferred);
        let is_load_balancer = object.is("", "Service") && object["spec"]["type"] == "LoadBalancer";
        let helm_waits_on_it = match (object.group(), object.kind()) {
            ("", "Service") => is_load_balancer && is_legacy,
            ("", "Pod" | "PersistentVolumeClaim" | "ReplicationController") | ("batch", "Job") => true,
            _ => is_long_running(object) || is_custom && !is_legacy,
        };
        let passes = match decision.policy {
            _ if !helm_waits_on_it => Passes::ByHelm,
            Policy::Skip | Policy::Observed => Passes::Always,
            Policy::Ready if has_tests || is_idle_claim && !is_stated => Passes::Always,
            Policy::Ready if is_custom && !is_data && (is_known || is_stated) => Passes::WhenReady(entry),
            Policy::Ready => Passes::ByHelm,
        };
        let is_held = match decision.policy {
            _ if is_data => false,
            Policy::Skip => false,
            // These acknowledge a spec only by fulfilling it, so they are observed once they exist.
            Policy::Observed => is_custom || !matches!(object.kind(), "Service" | "Ingress" | "PersistentVolumeClaim"),
            Policy::Ready if is_custom => is_stated || is_known && !HELPER_GROUPS.contains(&object.group()),
            Policy::Ready => is_stated || is_load_balancer && !is_legacy,
        };
        Self { passes, is_held, is_held_unasked: is_held && !is_stated && !helm_waits_on_it }
    }
}

fn live_class_binds_on_first_use(claim: &Object, cluster: Option<&ClusterClient>) -> bool {
    let metadata = json!({"name": claim["spec"]["storageClassName"].text()});
    let class =
        Object::from_value(json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": metadata}));
    let live = cluster.map(|cluster| cluster.get(&class));
    matches!(live, Some(Ok(LiveLookup::Found(class))) if class["volumeBindingMode"] == "WaitForFirstConsumer")
}

/// The names of the claims that a pod of this deploy is about to mount.
fn mounted_claims<'a>(release: &Release<'a>) -> HashSet<&'a str> {
    let awaited = release.each().filter(|(id, _)| release.policy(*id).policy == Policy::Ready);
    awaited.flat_map(|(_, object)| claims_mounted_by(object)).collect()
}
