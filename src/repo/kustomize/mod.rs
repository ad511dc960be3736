//! kustomize's common features, in this process.
//!
//! Building here is much quicker than a child process for each Kustomization, and each object stays tied to the file
//! that a person would edit. Whatever is not done here exactly as kustomize v5 does it raises a doubt, and the user's
//! own kustomize then builds the whole overlay.

mod external;
mod generate;
mod layout;
mod merge;
mod patch;
mod references;
mod resource;
mod transform;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use layout::{inclusions, kustomization_in, redacted, scan};
use references::Reference;
use resource::Resource;
pub use resource::add_pairs;
use serde_json::{Value, json};

use crate::manifest::{Fields, Object};
use crate::model::unchecked::Cause;
use crate::repo::file_cache::Files;
use crate::repo::file_cache::shown;

/// The fields of a kustomization that are understood here.
const UNDERSTOOD: &[&str] = &[
    "apiVersion",
    "bases",
    "commonAnnotations",
    "commonLabels",
    "components",
    "configMapGenerator",
    "configurations",
    "generatorOptions",
    "images",
    "kind",
    "labels",
    "metadata",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replicas",
    "resources",
    "secretGenerator",
    "sortOptions",
];

const MAX_NESTING: usize = 64;
/// Overlays that each include the next one twice would otherwise take exponential time.
const MAX_KUSTOMIZATIONS: usize = 20_000;

#[derive(Default)]
pub struct Build {
    pub objects: Vec<Object>,
    /// Every file that was read, and the folder of each kustomization.
    pub inputs: Vec<PathBuf>,
    /// The merge patches that are files.
    pub patches: Vec<Object>,
    /// It has a patch of any form.
    pub is_patched: bool,
    /// The first thing that went wrong. `objects` is then what could be built in spite of it.
    pub failure: Option<Failure>,
    /// The user's kustomize built it, so a [`Swap`] had no effect.
    pub external: bool,
    /// See [`crate::model::release::Unit::stand_ins`].
    pub stand_ins: Vec<String>,
}

pub struct Failure {
    pub cause: Cause,
    pub reason: String,
    pub cure: Option<String>,
    /// Only a generator's data is lacking.
    pub objects_known: bool,
}

/// Objects to use in place of those with the same origin, to see what an edit to their files would lead to.
#[derive(Clone, Copy, Default)]
pub struct Swap<'a>(pub &'a [Object]);

impl Swap<'_> {
    pub fn apply(self, object: &Object) -> Object {
        self.0.iter().find(|other| other.same_origin(object)).unwrap_or(object).clone()
    }
}

/// Builds `folder` with the fields of `extra` added to its kustomization, as Flux and Argo CD add theirs. With
/// `resources`, those are built in place of a kustomization in the folder.
pub fn build(files: &Files, folder: &Path, resources: Option<&[PathBuf]>, extra: &Value, swap: Swap) -> Build {
    let mut builder = Builder::new(files, swap);
    let mut built = Vec::new();
    match resources {
        Some(resources) => {
            resources.iter().for_each(|path| builder.include(path, &mut built));
            builder.apply(folder, extra, &mut built);
        }
        None => builder.overlay(folder, extra, &mut built),
    }
    builder.finish(built, || external::Job::on_disk(folder, resources, extra))
}

/// Applies the transformers of `kustomization` to objects in memory, as a HelmRelease's post-renderer does.
pub fn transform(files: &Files, objects: &[Object], kustomization: &Value) -> Build {
    let mut builder = Builder::new(files, Swap::default());
    let mut built = objects.iter().cloned().map(Resource::new).collect();
    builder.apply(Path::new(""), kustomization, &mut built);
    builder.finish(built, || external::Job::in_memory(objects, kustomization))
}

struct Builder<'a> {
    files: &'a Files,
    swap: Swap<'a>,
    build: Build,
    /// Why the result may differ from kustomize's.
    doubt: Option<String>,
    /// The kustomizations being built, outermost first.
    open: Vec<PathBuf>,
    opened: usize,
    /// From `configurations`.
    references: Vec<Reference>,
}

impl<'a> Builder<'a> {
    fn new(files: &'a Files, swap: Swap<'a>) -> Self {
        Self { files, swap, build: Build::default(), doubt: None, open: Vec::new(), opened: 0, references: Vec::new() }
    }

    fn fail(&mut self, reason: String) {
        if self.build.failure.as_ref().is_none_or(|failure| failure.objects_known) {
            self.build.failure = Some(Failure { cause: Cause::Malformed, reason, cure: None, objects_known: false });
        }
    }

    fn doubt(&mut self, outcome: Result<(), String>) {
        self.doubt = self.doubt.take().or(outcome.err());
    }

    /// The canonical path of something that a kustomization names.
    fn locate(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        self.find(folder, name).map_err(|reason| self.fail(reason)).ok()
    }

    fn find(&mut self, folder: &Path, name: &str) -> Result<PathBuf, String> {
        // kustomize tries a name that looks like an address as one, even where a folder of that name exists.
        if layout::is_remote(name) {
            return Err(format!("it includes {}, and waitlint does not use the network", layout::redacted(name)));
        }
        let path = folder.join(name).components().collect::<PathBuf>();
        match path.canonicalize() {
            Ok(real) if real.is_file() => {
                self.build.inputs.push(real.clone());
                Ok(real)
            }
            Ok(real) if real.is_dir() => Ok(real),
            _ => Err(format!("{} does not exist", shown(&path))),
        }
    }

    fn documents(&mut self, folder: &Path, name: &str) -> Vec<Object> {
        match self.locate(folder, name).map(|path| self.files.values(&path)) {
            Some(Ok(documents)) => documents.iter().map(|document| self.swap.apply(document)).collect(),
            Some(Err(reason)) => {
                self.fail(reason);
                Vec::new()
            }
            None => Vec::new(),
        }
    }

    fn include(&mut self, path: &Path, built: &mut Vec<Resource>) {
        if path.is_dir() {
            let mut base = Vec::new();
            self.overlay(path, &Value::Null, &mut base);
            return built.append(&mut base);
        }
        self.build.inputs.push(path.to_owned());
        match self.files.manifest(path) {
            Ok(objects) => built.extend(objects.iter().map(|object| Resource::new(self.swap.apply(object)))),
            Err(reason) => self.fail(reason),
        }
    }

    /// Runs the kustomization in `folder` over `built`, which is empty unless it is a component.
    fn overlay(&mut self, folder: &Path, extra: &Value, built: &mut Vec<Resource>) {
        let Some(file) = kustomization_in(folder) else {
            return self.fail(format!("{} has no kustomization.yaml", shown(folder)));
        };
        self.opened += 1;
        if self.open.iter().any(|open| open == folder) {
            return self.fail(format!("{} includes itself", shown(&file)));
        }
        if self.open.len() >= MAX_NESTING || self.opened > MAX_KUSTOMIZATIONS {
            return self.fail(format!("its bases nest over {MAX_NESTING} deep or number over {MAX_KUSTOMIZATIONS}"));
        }
        self.build.inputs.extend([folder.to_owned(), file.clone()]);
        let documents = match self.files.values(&file) {
            Ok(documents) => documents,
            Err(reason) => return self.fail(reason),
        };
        let own = documents.first().map_or(&Value::Null, Object::value);
        self.open.push(folder.to_owned());
        if extra.is_null() {
            self.apply(folder, own, built);
        } else {
            self.apply(folder, &extended(own, extra), built);
        }
        self.open.pop();
    }

    /// The steps are in kustomize's order.
    fn apply(&mut self, folder: &Path, kustomization: &Value, built: &mut Vec<Resource>) {
        self.note_other_features(folder, kustomization);
        for name in kustomization["resources"].texts().chain(kustomization["bases"].texts()) {
            if let Some(path) = self.locate(folder, name) {
                self.include(&path, built);
            }
        }
        for name in kustomization["configurations"].texts() {
            for configuration in self.documents(folder, name) {
                let read = references::configured(configuration.value()).map(|more| self.references.extend(more));
                self.doubt(read);
            }
        }
        self.generate(folder, kustomization, built);
        for name in kustomization["components"].texts() {
            if let Some(path) = self.locate(folder, name) {
                self.overlay(&path, &Value::Null, built);
            }
        }
        for entry in kustomization["patchesStrategicMerge"].texts() {
            let key = if entry.contains('\n') || entry.starts_with('{') { "patch" } else { "path" };
            self.patch(folder, &json!({ key: entry }), built);
        }
        kustomization["patches"].items().iter().for_each(|entry| self.patch(folder, entry, built));
        transform::rename(kustomization, built);
        self.doubt(transform::label(kustomization, built));
        kustomization["patchesJson6902"].items().iter().for_each(|entry| self.patch(folder, entry, built));
        self.doubt(transform::set_replicas(kustomization, built));
        self.doubt(transform::set_images(kustomization, built));
    }

    /// Doubts each field that is not understood, and sees that what it names is on disk, so that the user's kustomize
    /// has no cause to use the network.
    fn note_other_features(&mut self, folder: &Path, kustomization: &Value) {
        let is_set = |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
        for (key, value) in kustomization.entries().filter(|(key, _)| !UNDERSTOOD.contains(&key.as_str())) {
            if !is_set(value) {
                continue;
            }
            self.doubt(Err(format!("it uses `{key}`")));
            match key.as_str() {
                "helmCharts" | "helmChartInflationGenerator" => self.fail(format!("`{key}` may use the network")),
                "crds" => value.texts().for_each(|name| drop(self.locate(folder, name))),
                "generators" | "transformers" | "validators" => {
                    value.texts().for_each(|entry| self.note_plugins(folder, entry));
                }
                _ => self.note_paths(folder, value),
            }
        }
    }

    fn note_plugins(&mut self, folder: &Path, entry: &str) {
        let mut plugins = Vec::new();
        if entry.contains('\n') {
            let inline = super::file_cache::embedded(entry).unwrap_or_default();
            plugins.extend(inline.into_iter().map(Object::from_value).map(Resource::new));
        } else if let Some(path) = self.locate(folder, entry) {
            self.include(&path, &mut plugins);
        }
        plugins.iter().for_each(|plugin| self.note_paths(folder, plugin.value()));
    }

    fn note_paths(&mut self, folder: &Path, settings: &Value) {
        for item in std::iter::once(settings).chain(settings.items()).chain(settings["replacements"].items()) {
            let single = ["path", "targetFilePath"].into_iter().filter_map(|key| item[key].as_str());
            let listed = ["paths", "files", "envs"].into_iter().flat_map(|key| item[key].texts());
            for name in single.chain(listed).filter(|name| !name.contains('\n')) {
                self.locate(folder, name.split_once('=').map_or(name, |(_, path)| path));
            }
        }
    }

    fn finish(mut self, mut built: Vec<Resource>, job: impl FnOnce() -> external::Job) -> Build {
        built.iter_mut().for_each(generate::add_hash);
        self.doubt(references::update(&mut built, &self.references));
        built.retain(|resource| !resource.is_local());
        let mut seen = HashSet::new();
        if let Some(twice) = built.iter().find(|resource| !seen.insert(resource.identity())) {
            self.doubt(Err(format!("it holds {}/{} twice", twice.kind(), twice.name())));
        }
        self.build.objects = built.into_iter().map(Resource::into_object).collect();
        if let (Some(doubt), None) = (self.doubt, &self.build.failure) {
            match job().run(self.files, &doubt) {
                Ok(objects) => (self.build.objects, self.build.external) = (objects, true),
                Err(failure) => self.build.failure = Some(failure),
            }
        }
        self.build.inputs.sort();
        self.build.inputs.dedup();
        self.build
    }
}

/// `own` with the lists of `extra` appended, its mappings merged and its other fields in place of the old ones.
fn extended(own: &Value, extra: &Value) -> Value {
    let mut merged = own.as_object().cloned().unwrap_or_default();
    for (key, added) in extra.entries() {
        match (merged.get_mut(key), added) {
            (Some(Value::Array(items)), Value::Array(added)) if key == "images" => {
                items.retain(|image| added.iter().all(|other| other["name"] != image["name"]));
                items.extend(added.iter().cloned());
            }
            (Some(Value::Array(items)), Value::Array(added)) => items.extend(added.iter().cloned()),
            (Some(Value::Object(fields)), Value::Object(added)) => fields.extend(added.clone()),
            _ => drop(merged.insert(key.clone(), added.clone())),
        }
    }
    Value::Object(merged)
}

/// Builds a kustomize overlay, so that each object keeps the file that it is written in.
pub fn build_overlay(folder: &Path) -> Option<Vec<Object>> {
    let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let files = Files::within(crate::base::disk::Bounds::new(["/"]));
    let build = self::build(&files, &real, None, &Value::Null, Swap::default());
    build.failure.is_none().then_some(build.objects)
}
