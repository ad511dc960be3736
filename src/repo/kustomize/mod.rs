//! kustomize's common features, in this process.
//!
//! Building here is much quicker than a child process for each Kustomization, and each object stays tied to the file
//! that a person would edit. Whatever is not done here exactly as kustomize v5 does it raises a doubt, and the user's
//! own kustomize then builds the whole overlay.

mod external;
mod failure;
mod generate;
mod layout;
mod merge;
mod patch;
mod plugins;
mod references;
mod regexes;
mod resource;
mod transform;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use crate::base::secrets::without_credentials as redacted;
use external::Start;
pub use failure::{Failure, Lack};
use foldhash::HashSet;
pub use layout::{Inputs, is_kustomization_name, kustomization_in, scan};
use references::Reference;
use resource::Resource;
pub use resource::add_pairs;
use serde_json::{Value, json};

use crate::base::memo::Memo;
use crate::manifest::{Fields, Object};
use crate::model::unchecked::Cause;
use crate::repo::file_cache::Files;
use crate::repo::file_cache::shown;

/// The fields of a kustomization that only kustomize itself can apply.
const LEFT_TO_KUSTOMIZE: [&str; 4] = ["crds", "openapi", "replacements", "vars"];

const MAX_NESTING: usize = 64;
/// Overlays that each include the next one twice would otherwise take exponential time.
const MAX_KUSTOMIZATIONS: usize = 20_000;

#[derive(Default)]
pub struct Build {
    pub objects: Vec<Object>,
    /// Every file that was read, and the folder of each kustomization.
    pub inputs: Vec<PathBuf>,
    /// The patches that are files, in the order in which they were applied.
    pub patches: Vec<Object>,
    /// It has a patch of any form.
    pub is_patched: bool,
    /// The worst thing that went wrong. `objects` is then what could be built in spite of it.
    pub failure: Option<Failure>,
    /// The user's kustomize built it, so a trial with a [`Swap`] is costly.
    pub external: bool,
    /// See [`crate::model::release::Unit::stand_ins`].
    pub stand_ins: Vec<String>,
    /// The names of the charts in `helmCharts` that gave nothing.
    pub unrendered_charts: Vec<String>,
    /// The paths that it looked at, as it spelt them, whether or not they exist.
    sought: Vec<PathBuf>,
    /// It has charts, which depend on more than those paths.
    has_charts: bool,
}

/// Those of [`build`].
type Arguments = (PathBuf, Option<Vec<PathBuf>>, Value);

#[derive(Default)]
pub struct OverlayCache {
    builds: Memo<Arguments, Arc<Build>>,
    /// By folder.
    inputs: Memo<OsString, Option<Arc<Inputs>>>,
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
pub fn build(files: &Files, folder: &Path, resources: Option<&[PathBuf]>, extra: &Value, swap: Swap) -> Arc<Build> {
    let anew = || Arc::new(build_anew(files, folder, resources, extra, swap));
    if !swap.0.is_empty() {
        return anew();
    }
    let request = (folder.to_owned(), resources.map(<[_]>::to_vec), extra.clone());
    // Reading a malformed file is what reports it, so a build that failed is made again.
    let still_holds = |build: &Arc<Build>| {
        !build.has_charts
            && build.failure.as_ref().is_none_or(|failure| failure.lack != Lack::Unknown)
            && build.sought.iter().all(|path| files.today_for(path).is_some())
    };
    let as_today = || files.today_with_same_settings()?.overlays.builds.peek(&request).filter(still_holds);
    files.overlays.builds.get(&request, || as_today().unwrap_or_else(anew))
}

fn build_anew(files: &Files, folder: &Path, resources: Option<&[PathBuf]>, extra: &Value, swap: Swap) -> Build {
    let mut builder = Builder::new(files, swap);
    let mut built = Vec::new();
    match resources {
        Some(resources) => {
            builder.build.sought.extend_from_slice(resources);
            resources.iter().for_each(|path| builder.include(path, &mut built));
            builder.apply(folder, extra, &mut built);
        }
        None => builder.overlay(folder, extra, &mut built),
    }
    builder.finish(built, folder, resources.map_or(Start::Overlay, Start::Resources), extra)
}

/// Applies the transformers of `kustomization` to objects in memory, as a HelmRelease's post-renderer does.
pub fn transform(files: &Files, objects: &[Object], kustomization: &Value) -> Build {
    let mut builder = Builder::new(files, Swap::default());
    let mut built = objects.iter().cloned().map(Resource::new).collect();
    builder.apply(Path::new(""), kustomization, &mut built);
    builder.finish(built, Path::new(""), Start::Objects(objects), kustomization)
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
        self.fall_short(Failure::new(Cause::Malformed, Lack::Unknown, reason));
    }

    fn fall_short(&mut self, failure: Failure) {
        if self.build.failure.as_ref().is_none_or(|worst| worst.lack < failure.lack) {
            self.build.failure = Some(failure);
        }
    }

    /// Whether some objects are absent, so that a patch or a generator that finds nothing may be meant for them.
    fn is_partial(&self) -> bool {
        self.build.failure.as_ref().is_some_and(|failure| failure.lack >= Lack::Objects)
    }

    fn doubt(&mut self, outcome: Result<(), String>) {
        self.doubt = self.doubt.take().or(outcome.err());
    }

    /// The objects of a remote resource. They go by the name of the kustomization that takes them in, as generated
    /// ones do, since nobody edits the cache.
    fn remote(&mut self, folder: &Path, address: &str) -> Vec<Object> {
        let name = shown(&kustomization_in(&self.files.disk, folder).unwrap_or_default());
        let read = self.files.downloads.base(address).and_then(|file| self.files.copy_of(&file, &name).map_err(Some));
        let objects = read.map_err(|failure| self.fall_short(Failure::unfetched(&redacted(address), failure)));
        objects.unwrap_or_default().to_vec()
    }

    fn locate_resource(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        self.find(folder, name).map_err(|failure| self.fall_short(failure)).ok()
    }

    /// The real path of a patch, a component or other settings. Without it, the objects may not be as they are deployed.
    fn locate(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        let found = self.find(folder, name).map_err(|failure| self.fall_short(failure)).ok();
        self.build.stand_ins.extend(found.is_none().then(|| redacted(name)));
        found
    }

    fn find(&mut self, folder: &Path, name: &str) -> Result<PathBuf, Failure> {
        // kustomize tries a name that looks like an address as one, even where a folder of that name exists.
        if layout::is_remote(name) {
            let cure = Some("pipe `kustomize build` to `waitlint check -`".to_owned());
            return Err(Failure { cure, ..Failure::unfetched(&redacted(name), None) });
        }
        let path = folder.join(name).components().collect::<PathBuf>();
        self.build.sought.push(path.clone());
        let real = self.files.admit(&path).map_err(|refusal| Failure::refused(&shown(&path), &refusal))?;
        if self.files.disk.is_file(&real) {
            self.build.inputs.push(real.clone());
        } else if !self.files.disk.is_dir(&real) {
            return Err(Failure::new(Cause::Malformed, Lack::Unknown, format!("{} is no file", shown(&path))));
        }
        Ok(real)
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
        if self.files.disk.is_dir(path) {
            let mut base = Vec::new();
            self.overlay(path, &Value::Null, &mut base);
            return built.append(&mut base);
        }
        built.extend(self.objects_in(path).into_iter().map(Resource::new));
    }

    fn objects_in(&mut self, file: &Path) -> Vec<Object> {
        self.build.inputs.push(file.to_owned());
        let read =
            self.files.admit(file).map_err(|refusal| Failure::refused(&shown(file), &refusal)).and_then(|real| {
                self.files.manifest(&real).map_err(|reason| Failure::new(Cause::Malformed, Lack::Unknown, reason))
            });
        let objects = read.map_err(|failure| self.fall_short(failure)).unwrap_or_default();
        objects.iter().map(|object| self.swap.apply(object)).collect()
    }

    fn kustomization(&mut self, folder: &Path) -> Option<Object> {
        let file = kustomization_in(&self.files.disk, folder)
            .ok_or_else(|| format!("{} has no kustomization.yaml", shown(folder)));
        self.build.sought.extend([folder.to_owned()].into_iter().chain(file.iter().cloned()));
        self.build.inputs.extend(file.iter().flat_map(|file| [folder.to_owned(), file.clone()]));
        let (settings, unknown) =
            file.and_then(|file| layout::read(self.files, &file)).map_err(|it| self.fail(it)).ok()?;
        if let Some(field) = unknown {
            self.fail(format!("the kustomization of {} has a field `{field}`, which kustomize lacks", shown(folder)));
        }
        Some(settings)
    }

    /// Runs the kustomization in `folder` over `built`, which is empty unless it is a component.
    fn overlay(&mut self, folder: &Path, extra: &Value, built: &mut Vec<Resource>) {
        self.opened += 1;
        if self.open.iter().any(|open| open == folder) {
            return self.fail(format!(
                "{} includes itself, through a cycle of bases",
                shown(&kustomization_in(&self.files.disk, folder).unwrap_or_default())
            ));
        }
        if self.open.len() >= MAX_NESTING || self.opened > MAX_KUSTOMIZATIONS {
            return self.fail(format!("its bases nest over {MAX_NESTING} deep or number over {MAX_KUSTOMIZATIONS}"));
        }
        let Some(own) = self.kustomization(folder) else { return };
        self.open.push(folder.to_owned());
        let extended = (!extra.is_null()).then(|| extended(own.value(), extra));
        self.apply(folder, extended.as_ref().unwrap_or(own.value()), built);
        self.open.pop();
    }

    /// The steps are in kustomize's order.
    fn apply(&mut self, folder: &Path, kustomization: &Value, built: &mut Vec<Resource>) {
        let is_set = |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
        let other = LEFT_TO_KUSTOMIZE.into_iter().find(|key| is_set(&kustomization[key]));
        self.doubt(other.map_or(Ok(()), |key| Err(format!("it uses `{key}`"))));
        self.note_plugins(folder, kustomization);
        for name in kustomization["resources"].texts().chain(kustomization["bases"].texts()) {
            if layout::is_remote(name) {
                built.extend(self.remote(folder, name).into_iter().map(Resource::new));
            } else if let Some(path) = self.locate_resource(folder, name) {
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
        built.extend(self.inflate(folder, kustomization).into_iter().map(Resource::new));
        for name in kustomization["components"].texts() {
            if let Some(path) = self.locate(folder, name) {
                self.overlay(&path, &Value::Null, built);
            }
        }
        let merged = kustomization["patchesStrategicMerge"].texts();
        let merged: Vec<Value> = merged.map(|it| json!({ if is_inline(it) { "patch" } else { "path" }: it })).collect();
        self.patch(folder, &merged, built);
        self.patch(folder, kustomization["patches"].items(), built);
        transform::rename(kustomization, built);
        self.doubt(transform::label(kustomization, built));
        self.patch(folder, kustomization["patchesJson6902"].items(), built);
        let replicas = transform::set_replicas(kustomization, built);
        self.doubt(replicas.or_else(|doubt| if self.is_partial() { Ok(()) } else { Err(doubt) }));
        self.doubt(transform::set_images(kustomization, built));
    }

    fn finish(mut self, mut built: Vec<Resource>, folder: &Path, start: Start, extra: &Value) -> Build {
        built.iter_mut().for_each(generate::add_hash);
        self.doubt(references::update(&mut built, &self.references));
        built.retain(|resource| !resource.is_local());
        let mut seen = HashSet::default();
        if let Some(twice) = built.iter().find(|resource| !seen.insert(resource.identity())) {
            self.doubt(Err(format!("it holds {}/{} twice", twice.kind(), twice.name())));
        }
        self.build.objects = built.into_iter().map(Resource::into_object).collect();
        let is_broken = self.build.failure.as_ref().is_some_and(|failure| failure.lack == Lack::Unknown);
        if let Some(doubt) = self.doubt.take().filter(|_| !is_broken) {
            let copy = external::Copy::new(Builder::new(self.files, self.swap));
            let (outcome, reading) = copy.build(folder, start, extra, &doubt);
            self.build.inputs.extend(reading.inputs);
            self.build.sought.extend(reading.sought);
            match outcome {
                Ok(objects) => (self.build.objects, self.build.external) = (objects, true),
                // kustomize fails on whatever refers to an object that is absent.
                Err(_) if self.is_partial() => {
                    self.build.stand_ins.push(format!("what only kustomize can do ({doubt})"))
                }
                Err(failure) => self.fall_short(Failure { lack: Lack::Unknown, ..failure }),
            }
            reading.failure.into_iter().for_each(|failure| self.fall_short(failure));
        }
        self.build.stand_ins.dedup();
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

/// Whether an entry is the text of a patch or a plugin, and not the name of a file.
fn is_inline(entry: &str) -> bool {
    entry.trim().contains('\n') || entry.starts_with('{')
}
