//! What one Kustomization, HelmRelease or Application applies.

mod application;
mod application_set;
mod kustomization;
#[cfg(test)]
mod parity;
mod release;
mod source;
mod substitute;
mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
pub use source::demands;

use super::owner::{Key, Kind, Owner};
use super::{ChartRequest, Charts, Options, Rendering};
use crate::manifest::{Fields, Object};
use crate::model::finding::Unchecked;
use crate::repo::chart_store::ChartStore;
use crate::repo::file_cache::{Files, Memo};
use crate::repo::kustomize::{self, Build, Swap};
use crate::repo::tree::checkout::Checkout;

/// The arguments of [`kustomize::build`].
type BuildRequest = (PathBuf, Option<Vec<PathBuf>>, Value);

/// The checkout, and all that is worth working out just once.
pub struct Context<'a> {
    pub options: Options,
    pub files: Arc<Files>,
    pub checkout: Checkout,
    pub charts: &'a dyn Charts,
    /// The checkout's manifests.
    pub written: Vec<(PathBuf, Arc<[Object]>)>,
    store: ChartStore,
    builds: Memo<BuildRequest, Arc<Build>>,
    renders: Memo<ChartRequest, Result<Arc<Rendering>, Unchecked>>,
}

/// Something that could not be followed.
#[derive(Clone, Debug)]
pub struct Gap {
    pub reason: String,
    pub cure: Option<String>,
}

#[derive(Default)]
pub struct Deployed {
    pub objects: Vec<Object>,
    /// Of the objects that name none.
    pub namespace: Option<String>,
    /// `objects` is all that it applies.
    pub complete: bool,
    /// The files, overlays and charts that it is made from.
    pub inputs: Vec<PathBuf>,
    /// The merge patches that are files.
    pub patches: Vec<Object>,
    /// It has a patch of any form.
    pub is_patched: bool,
    /// A [`Swap`] has no effect on it.
    pub opaque: bool,
    pub gaps: Vec<Gap>,
    /// See [`crate::model::release::Unit::stand_ins`].
    pub stand_ins: Vec<String>,
    /// Objects that it reads, and that are not in sight.
    pub missing: Vec<Key>,
    /// It was rendered without some of its values.
    pub lacks_values: bool,
    /// It holds variables whose values are not in sight.
    pub lacks_variables: bool,
    /// The source that it comes from, and the folder that stands for that.
    pub base: Option<(String, PathBuf)>,
    pub chart: Option<PathBuf>,
}

/// One owner, and what it can see.
pub struct Site<'a> {
    pub context: &'a Context<'a>,
    pub owner: &'a Owner,
    /// The folder in which it is written, or else in which its parent is.
    pub anchor: &'a Path,
    /// [`Deployed::base`] of its parent.
    pub inherited: Option<&'a (String, PathBuf)>,
    /// Looks an object up in the owner's cluster.
    pub sight: &'a (dyn Fn(&Key) -> Option<Object> + Sync),
    /// More may yet come into sight, so nothing costly is done while something is missing.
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
        };
        if let Err(gap) = outcome {
            deployed.fall_short(gap);
        }
        deployed
    }

    fn look_up(&self, key: &Key, deployed: &mut Deployed) -> Option<Object> {
        let found = (self.sight)(key);
        if found.is_none() {
            deployed.missing.push(key.clone());
        }
        found
    }

    fn build(&self, folder: &Path, resources: Option<Vec<PathBuf>>, extra: Value, deployed: &mut Deployed) {
        let make = || Arc::new(kustomize::build(&self.context.files, folder, resources.as_deref(), &extra, self.swap));
        let build = match self.swap.0 {
            [] => self.context.builds.get((folder.to_owned(), resources.clone(), extra.clone()), make),
            _ => make(),
        };
        deployed.absorb(&build);
        // A folder that does not build may not be the one that was meant, so its other files are left to be judged apart.
        if resources.is_some() && !deployed.complete {
            let holds_owner = |objects: Arc<[Object]>| objects.iter().any(|object| Kind::of(object).is_some());
            deployed.inputs.retain(|path| path.is_file() && self.context.files.manifest(path).is_ok_and(holds_owner));
        }
    }

    fn render(&self, request: ChartRequest, deployed: &mut Deployed) -> Result<Vec<Object>, Gap> {
        deployed.inputs.extend(std::iter::once(&request.chart).chain(&request.value_files).cloned());
        deployed.chart = Some(request.chart.clone());
        let rendered = self.context.renders.get(request.clone(), || self.context.charts.render(&request).map(Arc::new));
        match rendered {
            Ok(rendering) => {
                deployed.stand_ins.extend(rendering.stand_ins.iter().cloned());
                for gap in &rendering.gaps {
                    deployed.fall_short(Gap { reason: gap.reason.clone(), cure: gap.cure.clone() });
                }
                Ok(rendering.objects.iter().map(|object| self.swap.apply(&self.context.redrafted(object))).collect())
            }
            Err(unchecked) => Err(Gap { reason: unchecked.reason, cure: unchecked.cure }),
        }
    }
}

impl<'a> Context<'a> {
    pub fn new(options: Options, files: Arc<Files>, charts: &'a dyn Charts) -> Self {
        Self {
            checkout: Checkout::new(&options.root),
            files,
            options,
            written: Vec::new(),
            charts,
            store: ChartStore::default(),
            builds: Memo::default(),
            renders: Memo::default(),
        }
    }

    /// The file or the template that an object comes from.
    pub fn written_in(&self, object: &Object) -> Option<PathBuf> {
        self.files.path_of(object).or_else(|| self.charts.template_of(object)?.canonicalize().ok())
    }

    /// The object as it stands in its file, which for a rendered one must be a template with no action.
    pub fn as_written(&self, object: &Object) -> Option<Object> {
        if let Some(path) = self.files.path_of(object) {
            return self.files.manifest(&path).ok()?.iter().find(|written| written.same_origin(object)).cloned();
        }
        let template = self.written_in(object)?;
        self.files.source(&template).ok().filter(|source| !source.text().contains("{{"))?;
        let written = self.files.manifest(&template).ok()?;
        let mut same = written.iter().filter(|written| Key::of(written, None) == Key::of(object, None));
        same.next().filter(|_| same.next().is_none()).cloned()
    }

    /// The one object of the checkout that a key may name.
    pub fn only_one(&self, key: &Key) -> Option<Object> {
        let objects = self.written.iter().flat_map(|(_, objects)| objects.iter());
        let mut named = objects.filter(|object| object.name() == key.name && Key::of(object, None).may_be(key));
        named.next().filter(|first| named.all(|other| other.value() == first.value())).cloned()
    }

    /// Helm reads a template from disk, where a preview of a fix has not put it.
    fn redrafted(&self, rendered: &Object) -> Object {
        let is_drafted = || self.written_in(rendered).is_some_and(|template| self.files.is_drafted(&template));
        let draft = (Kind::of(rendered).is_some() && is_drafted()).then(|| self.as_written(rendered)).flatten();
        draft.map_or_else(|| rendered.clone(), |draft| rendered.with_value(draft.value().clone()))
    }
}

impl Gap {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), cure: None }
    }

    pub fn cure(self, cure: impl Into<String>) -> Self {
        Self { cure: Some(cure.into()), ..self }
    }
}

impl Deployed {
    pub fn absorb(&mut self, build: &Build) {
        self.objects.extend(build.objects.iter().cloned());
        self.inputs.extend(build.inputs.iter().cloned());
        self.patches.extend(build.patches.iter().cloned());
        self.is_patched |= build.is_patched;
        self.opaque |= build.external;
        self.stand_ins.extend(build.stand_ins.iter().cloned());
        if let Some(failure) = &build.failure {
            self.complete &= failure.objects_known;
            self.gaps.push(Gap { reason: failure.reason.clone(), cure: failure.cure.clone() });
        }
    }

    fn fall_short(&mut self, gap: Gap) {
        self.complete = false;
        self.gaps.push(gap);
    }

    /// Flux's `commonMetadata`, which reaches each object's own metadata and no pod template.
    fn add_common_metadata(&mut self, common: &Value) {
        for object in self.objects.iter_mut().filter(|_| common.is_object()) {
            let mut value = object.value().clone();
            for part in ["labels", "annotations"] {
                kustomize::add_pairs(&mut value, &format!("metadata/{part}"), true, &common[part]);
            }
            *object = object.with_value(value);
        }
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
