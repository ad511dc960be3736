//! What one Flux or Argo CD object applies.

mod application;
mod application_chart;
mod artifact;
mod context;
mod deployed;
mod kustomization;
#[cfg(test)]
mod parity;
mod release;
mod remote_chart;
mod sets;
mod source;
mod substitute;
mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
pub use context::Context;
pub use deployed::{AbsentPath, Deployed, Gap};
use foldhash::HashSet;
use serde_json::Value;
pub use sets::STAND_IN;
pub use source::demands;

use super::cluster::Cluster;
use super::owner::{Key, Kind, Owner};
use super::{ChartRequest, Rendering};
use crate::manifest::{Fields, Object};
use crate::repo::kustomize::{self, Swap};

/// One owner, and what it can see.
pub struct Site<'a> {
    pub context: &'a Context,
    pub owner: &'a Owner,
    /// The folder in which it is written, or else in which its parent is.
    pub anchor: &'a Path,
    /// What its parent deploys.
    pub parent: Option<&'a Deployed>,
    /// The cluster that it lives in.
    pub cluster: &'a Cluster,
    pub is_only_cluster: bool,
    /// Other owners may yet deploy what it reads, so nothing costly is done while something is missing.
    pub patient: bool,
    pub swap: Swap<'a>,
}

impl Site<'_> {
    pub fn deploy(&self) -> Deployed {
        let mut deployed = Deployed { complete: true, ..Deployed::default() };
        let outcome = match self.owner.kind {
            Kind::Kustomization => self.kustomization(&mut deployed),
            Kind::HelmRelease => self.release(&mut deployed),
            Kind::Application => self.application(&mut deployed),
            Kind::ApplicationSet => self.application_set(&mut deployed),
            Kind::ResourceSet => self.resource_set(&mut deployed),
            Kind::FluxInstance => self.flux_instance(&mut deployed),
        };
        if let Err(gap) = outcome {
            deployed.fall_short(gap);
        }
        deployed
    }

    /// Whether this attempt will be thrown away, and made again once more has been deployed.
    fn is_waiting(&self, deployed: &Deployed) -> bool {
        self.patient && !deployed.missing.is_empty()
    }

    /// An object of the owner's cluster, or else, once no more will come, the only one of that name in the checkout.
    fn find(&self, key: &Key) -> Option<Object> {
        // A source is the same wherever it is used, while one cluster's variables say nothing of another's.
        let may_borrow = self.is_only_cluster || !matches!(key.kind.as_str(), "ConfigMap" | "Secret");
        let borrowed = || self.context.readable.only_one(key).filter(|_| may_borrow && !self.patient);
        self.cluster.readable.get(key).or_else(borrowed)
    }

    /// [`Site::find`], with a record of the outcome.
    fn look_up(&self, key: &Key, deployed: &mut Deployed) -> Option<Object> {
        let mut found = self.find(key);
        // A ResourceSet's ConfigMap or Secret may take its data from another.
        let original = found.as_ref().and_then(|it| it.annotation("fluxcd.controlplane.io/copyFrom")?.split_once('/'));
        let original = original.map(|(namespace, name)| Key::new(&key.kind, namespace, name));
        if let Some(original) = &original {
            found = self.find(original);
        }
        match &found {
            Some(object) => deployed.reads.push(object.clone()),
            None => deployed.missing.push(original.unwrap_or_else(|| key.clone())),
        }
        found
    }

    /// The objects of a kind in the owner's cluster or the checkout, one for each name.
    fn all_of(&self, kind: &str, is_wanted: impl Fn(&Object) -> bool, deployed: &mut Deployed) -> Vec<Object> {
        let mut names = HashSet::default();
        let all = self.cluster.readable.of_kind(kind).chain(self.context.readable.of_kind(kind));
        let found: Vec<Object> =
            all.filter(|object| is_wanted(object) && names.insert(object.name())).cloned().collect();
        deployed.reads.extend(found.iter().cloned());
        found
    }

    fn build(&self, folder: &Path, resources: Option<Vec<PathBuf>>, extra: Value, deployed: &mut Deployed) {
        deployed.absorb(&kustomize::build(&self.context.files, folder, resources.as_deref(), &extra, self.swap));
        // A folder that does not build may not be the one that was meant, so its other files are left to be judged apart.
        if resources.is_some() && deployed.is_unsound {
            let holds_owner = |objects: Arc<[Object]>| objects.iter().any(|object| Kind::of(object).is_some());
            deployed.inputs.retain(|path| {
                self.context.disk().is_file(path) && self.context.files.manifest(path).is_ok_and(holds_owner)
            });
        }
    }

    fn render(&self, request: &ChartRequest, deployed: &mut Deployed) -> Result<Rendering, Gap> {
        deployed.inputs.extend(std::iter::once(&request.chart).chain(&request.value_files).cloned());
        deployed.chart = Some(request.chart.clone());
        let rendering = self.context.files.render(request)?;
        self.take(&rendering, deployed);
        deployed.refusal = deployed.refusal.take().or(rendering.refusal.clone().filter(|_| !request.lacks_values));
        if !rendering.gaps.is_empty() {
            for chart in self.context.files.values(&request.chart.join("Chart.yaml")).unwrap_or_default().iter() {
                let names = chart["dependencies"].items().iter().map(|dependency| dependency["name"].text().to_owned());
                deployed.unseen_charts.extend(names.map(|name| (name, Value::Null)));
            }
        }
        Ok(rendering)
    }

    fn take(&self, rendering: &Rendering, deployed: &mut Deployed) {
        deployed.stand_ins.extend(rendering.stand_ins.iter().cloned());
        deployed.lacks_values |= rendering.has_made_up_values;
        rendering.gaps.iter().for_each(|gap| deployed.fall_short(gap.clone().into()));
        deployed.objects.extend(rendering.objects.iter().map(|object| self.swap.apply(object)));
    }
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
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let plain = if encoded { decoded(&text) } else { text.clone() };
            if text.starts_with("ENC[") || plain.contains("ENC[AES256_GCM") {
                return None;
            }
            data.push((key.clone(), plain));
        }
    }
    Some(data)
}

/// The fields of `settings` that a kustomization has too, each under its name there.
fn kustomization_of(settings: &Value, fields: &[(&str, &str)]) -> Value {
    let stated = fields.iter().filter(|(field, _)| !settings[field].is_null() && settings[field] != "");
    let mut kustomization: Value = stated.map(|(field, name)| ((*name).to_owned(), settings[field].clone())).collect();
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

const PATCH_FIELDS: [(&str, &str); 4] = [
    ("images", "images"),
    ("patches", "patches"),
    ("patchesJson6902", "patchesJson6902"),
    ("patchesStrategicMerge", "patchesStrategicMerge"),
];
