//! Where an object's policy differs from what Helm's own wait does with it.
//!
//! Any policy may let an object pass sooner than Helm would. Only a `ready` that the user has stated holds it longer.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use super::{HOOK_ANNOTATION, is_long_running};
use crate::catalog::Entry;
use crate::cluster::{ClusterClient, LiveLookup, PolicyEffect, claims_mounted_by, counts_as_observed};
use crate::manifest::{Fields, Object};
use crate::model::policy::{Authority, Policy};
use crate::model::release::LiveKey;
use crate::model::release::{Id, Release, Settings, Unit, WaitSetup, Waiter, is_built_in};
use crate::waiter::readiness::{FAILED_ANNOTATION, READY_ANNOTATION};

#[derive(Clone)]
pub struct Override {
    /// When Helm is to see it as ready, whatever its status says.
    pub passes: Passes,
    /// Helm may go on only once waitlint has seen it meet its policy.
    pub is_held: bool,
}

#[derive(Clone)]
pub enum Passes {
    ByHelm,
    /// Helm misreads the status of some kinds: it would wait on one that is ready, or give up on one that may yet be.
    WhenReady(Option<Arc<Entry>>),
    WhenObserved(Option<Arc<Entry>>),
    Always,
}

#[derive(Clone, Default)]
pub struct Overrides {
    /// The namespace of an object that names none.
    namespace: String,
    by_object: HashMap<LiveKey, Override>,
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

    /// For the objects of a stored revision.
    pub fn of_stored(objects: Vec<Object>, cluster: &ClusterClient, settings: &Settings, helm: &WaitSetup) -> Self {
        // Of the cluster's facts, only its storage classes bear on a policy.
        let has_claim = objects.iter().any(|object| object.is("", "PersistentVolumeClaim"));
        let live = has_claim.then(|| Settings { facts: cluster.facts_for(&objects, settings), ..settings.clone() });
        let unit = Unit { objects, namespace: Some(cluster.namespace().to_owned()), ..Unit::default() };
        Self::of(&Release::new(&unit, live.as_ref().unwrap_or(settings)), helm, Some(cluster))
    }

    pub fn is_empty(&self) -> bool {
        self.by_object.is_empty()
    }

    pub fn changes_helms_wait(&self) -> bool {
        self.by_object.values().any(|own| !matches!(own.passes, Passes::ByHelm))
    }

    pub fn identify(&self, object: &Value) -> LiveKey {
        LiveKey::of(object, &self.namespace)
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

    pub fn holds_any(&self) -> bool {
        self.by_object.values().any(|own| own.is_held)
    }

    pub fn effect_on(&self, object: &Object) -> PolicyEffect {
        match self.get(object.value()) {
            Some(own) if own.is_held => PolicyEffect::Holds,
            Some(_) => PolicyEffect::Relaxes,
            None => PolicyEffect::None,
        }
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
        let (has_tests, is_stated) = (has_own_tests(object), is_stated(release, id));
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
            Policy::Skip => Passes::Always,
            Policy::Observed if is_data || counts_as_observed(object, entry.as_deref()) => Passes::Always,
            Policy::Observed => Passes::WhenObserved(entry),
            Policy::Ready if has_tests || is_idle_claim && !is_stated => Passes::Always,
            Policy::Ready if is_custom && !is_data && (is_known || is_stated) => Passes::WhenReady(entry),
            Policy::Ready => Passes::ByHelm,
        };
        let is_held = match decision.policy {
            _ if is_data => false,
            Policy::Skip => false,
            Policy::Observed => object.annotation(FAILED_ANNOTATION).is_some(),
            Policy::Ready => is_stated,
        };
        Self { passes, is_held }
    }
}

fn has_own_tests(object: &Object) -> bool {
    [READY_ANNOTATION, FAILED_ANNOTATION].iter().any(|test| object.annotation(test).is_some())
}

/// Whether the user has said what to wait for, as opposed to the kind's default.
pub fn is_stated(release: &Release, id: Id) -> bool {
    release.policy(id).by != Authority::Catalogue || has_own_tests(release.object(id))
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
