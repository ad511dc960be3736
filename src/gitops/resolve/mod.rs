//! From one Flux or Argo CD object to its recipes, with a file for each kind.

mod application;
mod application_chart;
mod artifact;
mod envsubst;
mod kustomization;
mod post_build;
mod release;
mod remote_chart;
mod resolution;
mod sets;
mod source;
pub mod substitute;
mod values;

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use foldhash::HashSet;
pub use post_build::{PostBuild, SourcedVariables};
pub use resolution::Resolution;
use serde_json::Value;
pub use sets::STAND_IN;

use super::cluster::Cluster;
use super::context::TreeContext;
use super::owner::{ObjectName, Owner, OwnerKind};
use crate::manifest::{Fields, Object};

/// One owner, and what it can see.
pub struct Resolver<'a> {
    pub context: &'a TreeContext,
    pub owner: &'a Owner,
    /// The folder in which it is written, or else in which its parent is.
    pub anchor: &'a Path,
    pub parent: Option<&'a Resolution>,
    /// A chart wrote the owner without all of its values, so a path in it may be wrong.
    pub may_lack_values: bool,
    /// The cluster that it lives in.
    pub cluster: &'a Cluster,
    pub is_only_cluster: bool,
    /// Other owners may yet deploy what it reads, so it stops at the first object that is missing.
    pub may_wait: bool,
    /// What has been worked out so far.
    pub resolution: Resolution,
}

impl Resolver<'_> {
    pub fn resolve(mut self) -> Resolution {
        let outcome = match self.owner.kind {
            OwnerKind::Kustomization => self.kustomization(),
            OwnerKind::HelmRelease => self.release(),
            OwnerKind::Application => self.application(),
            OwnerKind::ApplicationSet => self.application_set(),
            OwnerKind::ResourceSet => self.resource_set(),
            OwnerKind::FluxInstance => self.flux_instance(),
        };
        self.resolution.gaps.extend(outcome.err());
        self.resolution
    }

    /// Whether this attempt will be thrown away, and made again once more has been rendered.
    fn is_waiting(&self) -> bool {
        self.may_wait && !self.resolution.missing.is_empty()
    }

    /// An object of the owner's cluster. Once no more can come, the checkout's only object of that name will do.
    fn find(&self, key: &ObjectName) -> Option<Object> {
        // A source is the same wherever it is used, while one cluster's variables say nothing of another's.
        let may_borrow = self.is_only_cluster || !matches!(key.kind.as_str(), "ConfigMap" | "Secret");
        let borrowed = || self.context.written.only_one(key).filter(|_| may_borrow && !self.may_wait);
        self.cluster.objects.get(key).or_else(borrowed)
    }

    /// [`Resolver::find`], with a record of the outcome.
    fn look_up(&mut self, key: &ObjectName) -> Option<Object> {
        let mut found = self.find(key);
        // A ResourceSet's ConfigMap or Secret may take its data from another.
        let original = found.as_ref().and_then(|it| it.annotation("fluxcd.controlplane.io/copyFrom")?.split_once('/'));
        let original = original.map(|(namespace, name)| ObjectName::new(&key.kind, namespace, name));
        if let Some(original) = &original {
            found = self.find(original);
        }
        match &found {
            Some(object) => self.resolution.found.push(object.clone()),
            None => self.resolution.missing.push(original.unwrap_or_else(|| key.clone())),
        }
        found
    }

    /// Whether the ConfigMap or Secret that was found for `key` has all the keys that it has in the cluster. One that
    /// only lies in the checkout may be an example, and an empty or a marked one is left for something else to fill.
    fn has_all_keys(&self, key: &ObjectName, holder: &Object) -> bool {
        const MARKS: [&str; 5] =
            ["fluxcd.io/ssa", "fluxcd.io/reconcile", "replicate-from", "/reflects", "sealedsecrets"];
        let mut annotations = holder["metadata"]["annotations"].entries();
        self.cluster.objects.get(key).is_some()
            && holder.template().is_none()
            && keys_of(holder).next().is_some()
            && !annotations.any(|(name, _)| MARKS.iter().any(|mark| name.contains(mark)))
    }

    /// The objects of a kind in the owner's cluster or the checkout, one for each name.
    fn all_of(&mut self, kind: &str, is_wanted: impl Fn(&Object) -> bool) -> Vec<Object> {
        let mut names = HashSet::default();
        let all = self.cluster.objects.of_kind(kind).chain(self.context.written.of_kind(kind));
        let found: Vec<Object> =
            all.filter(|object| is_wanted(object) && names.insert(object.name())).cloned().collect();
        self.resolution.found.extend(found.iter().cloned());
        found
    }
}

/// The keys of a ConfigMap or a Secret, which SOPS leaves readable.
fn keys_of(object: &Object) -> impl Iterator<Item = &String> {
    object["data"].entries().chain(object["stringData"].entries()).map(|(key, _)| key)
}

/// The entries of a ConfigMap or a Secret, or `None` if they are encrypted.
fn data_of(object: &Object) -> Option<Vec<(String, String)>> {
    let decoded = |text: &str| {
        let bytes = STANDARD.decode(text.split_whitespace().collect::<String>()).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    };
    let mut data = Vec::new();
    for (part, encoded) in [("data", object.kind() == "Secret"), ("stringData", false)] {
        for (key, value) in object[part].entries() {
            let text = value.printed();
            let plain = if encoded { decoded(&text) } else { text.clone() };
            if text.starts_with("ENC[") || plain.contains("ENC[AES256_GCM") {
                return None;
            }
            data.push((key.clone(), plain));
        }
    }
    Some(data)
}

/// These fields of `settings`, which a kustomization has too.
pub fn kustomization_of(settings: &Value, fields: &[&str]) -> Value {
    let stated = fields.iter().filter(|&field| !settings[field].is_null() && settings[field] != "");
    let mut kustomization: Value = stated.map(|&field| (field, settings[field].clone())).collect();
    // Older Flux APIs give these patches as YAML, where kustomize wants text.
    for patch in kustomization.get_mut("patchesStrategicMerge").and_then(Value::as_array_mut).into_iter().flatten() {
        *patch = patch.to_string().into();
    }
    for entry in kustomization.get_mut("patchesJson6902").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(patch) = entry.get_mut("patch") {
            *patch = patch.to_string().into();
        }
    }
    kustomization
}

pub const PATCH_FIELDS: [&str; 4] = ["images", "patches", "patchesJson6902", "patchesStrategicMerge"];
