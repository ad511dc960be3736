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
mod plugins;
mod references;
mod refusals;
mod regexes;
mod resource;
mod transform;

use std::path::{Path, PathBuf};

use external::BuildStart;
use foldhash::HashSet;
pub use layout::{OverlayInputs, is_kustomization_name, kustomization_in, scan};
use references::NameReference;
use refusals::KustomizationUse;
use resource::KustomizeResource;
pub use resource::add_pairs;
use serde_json::{Value, json};

use super::chart::is_chart;
use super::{Rendered, Renderer};
use crate::base::disk::Refusal;
use crate::base::secrets::without_credentials;
use crate::manifest::{Fields, Location, Object, Source, field};
use crate::model::gap::{Cause, Gap, Loss};
use crate::source::{ManifestFile, Snapshot, embedded, paths, walk};

/// The fields of a kustomization that only kustomize itself can apply.
const LEFT_TO_KUSTOMIZE: [&str; 4] = ["crds", "openapi", "replacements", "vars"];

const MAX_NESTING: usize = 64;
/// Overlays that each include the next one twice would otherwise take exponential time.
const MAX_KUSTOMIZATIONS: usize = 20_000;

/// Builds `folder` with the fields of `extra` added to its kustomization, as Flux and Argo CD add theirs. With
/// `resources`, those are built in place of a kustomization in the folder.
///
/// The result has the worst refusal and the worst other gap. Its objects are what could be built in spite of those.
pub(super) fn build(
    renderer: &Renderer,
    folder: &Path,
    resources: Option<&[PathBuf]>,
    extra: &Value,
    is_rewritten: bool,
) -> Rendered {
    OverlayBuilder { is_rewritten, ..OverlayBuilder::new(renderer) }.run(
        folder,
        resources.map_or(BuildStart::Overlay, BuildStart::Resources),
        extra,
    )
}

/// Applies the transformers of `kustomization` to objects in memory, as a HelmRelease's post-renderer does.
pub fn transform(renderer: &Renderer, objects: &[Object], kustomization: &Value) -> Rendered {
    OverlayBuilder::new(renderer).run(Path::new(""), BuildStart::Objects(objects), kustomization)
}

struct OverlayBuilder<'a> {
    renderer: &'a Renderer,
    files: &'a Snapshot,
    build: Rendered,
    /// Why the result may differ from kustomize's.
    doubt: Option<String>,
    /// The kustomizations being built, outermost first.
    open: Vec<PathBuf>,
    opened: usize,
    /// From `configurations`.
    references: Vec<NameReference>,
    /// As [`super::Recipe::Kustomize`] has it.
    is_rewritten: bool,
}

impl<'a> OverlayBuilder<'a> {
    fn new(renderer: &'a Renderer) -> Self {
        let (build, open, references) = Default::default();
        Self { renderer, files: &renderer.files, build, doubt: None, open, opened: 0, references, is_rewritten: false }
    }

    fn fail(&mut self, reason: String, place: Option<Box<Location>>) {
        self.note_gap(Gap { place, ..Gap::malformed(reason).losing(Loss::Everything) });
    }

    fn note_gap(&mut self, gap: Gap) {
        let is_refusal = |gap: &Gap| gap.cause == Cause::Malformed;
        match self.build.gaps.iter_mut().find(|known| is_refusal(known) == is_refusal(&gap)) {
            Some(known) if known.loss < gap.loss => *known = gap,
            Some(_) => {}
            None => self.build.gaps.push(gap),
        }
    }

    /// The first line of the folder's kustomization that has this text.
    fn place_in(&self, folder: &Path, text: &str) -> Option<Box<Location>> {
        let file = kustomization_in(self.files, folder)?;
        let source = self.files.source(&file).ok()?;
        let has_text = |line: &str| line.split('#').next().is_some_and(|line| line.contains(text));
        self.files.line(&file, source.text().lines().position(has_text).unwrap_or(0) + 1)
    }

    /// Whether a script, a Makefile or a `.gitignore` beside a kustomization names a file, or a chart there may give it.
    fn may_generate(&self, folder: &Path, file: &Path) -> bool {
        let name = paths::file_name(file);
        let names_it = |other: &PathBuf| self.files.source(other).is_ok_and(|source| source.text().contains(name));
        let beside =
            self.files.entries(folder).into_iter().filter(|it| !walk::is_yaml(it) && !is_kustomization_name(it));
        let mut others = beside.chain(paths::checkout(folder).map(|top| top.join(".gitignore")));
        is_chart(self.files, folder) || others.any(|other| self.files.is_file(&other) && names_it(&other))
    }

    /// Whether the path lies in a submodule that has not been checked out, or the checkout is sparse.
    fn may_be_hidden(&self, path: &Path) -> bool {
        let Some(top) = paths::checkout(path) else { return false };
        let modules = self.files.source(&top.join(".gitmodules")).ok();
        let listed = modules.iter().flat_map(|source| source.text().lines());
        let mut folders = listed.filter_map(|line| Some(top.join(line.trim().strip_prefix("path = ")?)));
        folders.any(|module| paths::absolute(path).starts_with(&module) && self.files.entries(&module).is_empty())
            || self.files.exists(&top.join(".git/info/sparse-checkout"))
    }

    /// Whether some objects are absent, so that a patch or a generator that finds nothing may be meant for them.
    fn is_partial(&self) -> bool {
        !self.build.is_complete()
    }

    fn doubt(&mut self, outcome: Result<(), String>) {
        self.doubt = self.doubt.take().or(outcome.err());
    }

    /// The objects of a remote resource. Reports place them at the kustomization that names it, as they do generated
    /// objects, since nobody edits the download cache.
    fn remote(&mut self, folder: &Path, address: &str) -> Vec<Object> {
        let name = paths::name(&kustomization_in(self.files, folder).unwrap_or_default());
        match self.renderer.settings.downloads.base(address).and_then(|file| self.files.source(&file).map_err(Some)) {
            Ok(source) => ManifestFile::parse(Source::new(name, source.text().to_owned())).objects,
            Err(failure) => {
                self.note_gap(unfetched(&without_credentials(address), failure));
                Vec::new()
            }
        }
    }

    fn locate_resource(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        self.find(folder, name).map_err(|gap| self.note_gap(gap)).ok()
    }

    /// The real path of a patch, a component or other settings. Without it, the objects may not be as they are deployed.
    fn locate(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        let found = self.locate_resource(folder, name);
        if found.is_none() {
            self.build.stand_ins.push(without_credentials(name));
        }
        found
    }

    fn find(&mut self, folder: &Path, name: &str) -> Result<PathBuf, Gap> {
        // kustomize tries a name that looks like an address as one, even where a folder of that name exists.
        if layout::is_remote(name) {
            return Err(
                unfetched(&without_credentials(name), None).cure("pipe `kustomize build` to `waitlint check -`")
            );
        }
        let path = folder.join(name).components().collect::<PathBuf>();
        let real = self.files.admit(&path).map_err(|refusal| match refusal {
            Refusal::Missing if self.may_be_hidden(&path) => {
                Gap::remote(format!("{} is not checked out", paths::name(&path)))
            }
            _ => Gap {
                place: self.place_in(folder, name),
                may_be_generated: self.may_generate(folder, &path),
                ..refused(&path, &refusal)
            },
        })?;
        if self.files.is_file(&real) {
            self.build.inputs.push(real.clone());
        } else if !self.files.is_dir(&real) {
            return Err(Gap::malformed(format!("{} is no file", paths::name(&path))).losing(Loss::Everything));
        }
        Ok(real)
    }

    fn documents(&mut self, folder: &Path, name: &str) -> Vec<Object> {
        let read =
            self.locate(folder, name).and_then(|path| self.files.values(&path).map_err(|gap| self.note_gap(gap)).ok());
        read.unwrap_or_default().iter().map(|document| self.renderer.as_edited(document)).collect()
    }

    fn include(&mut self, path: &Path, built: &mut Vec<KustomizeResource>) {
        if self.files.is_dir(path) {
            let mut base = Vec::new();
            self.overlay(path, &Value::Null, KustomizationUse::Resource, &mut base);
            return built.append(&mut base);
        }
        built.extend(self.objects_in(path).into_iter().map(KustomizeResource::new));
    }

    fn objects_in(&mut self, file: &Path) -> Vec<Object> {
        self.build.inputs.push(file.to_owned());
        let read = self.files.admit(file).map_err(|refusal| refused(file, &refusal));
        let objects =
            read.and_then(|real| self.files.manifest(&real)).map_err(|gap| self.note_gap(gap)).unwrap_or_default();
        objects.iter().map(|object| self.renderer.as_edited(object)).collect()
    }

    /// See [`layout::read`].
    fn kustomization(&mut self, folder: &Path) -> Option<(Value, Option<String>)> {
        let Some(file) = kustomization_in(self.files, folder) else {
            if self.may_be_hidden(folder) {
                self.note_gap(Gap::remote(format!("{} is not checked out", paths::name(folder))));
            } else {
                let place = self.open.last().and_then(|above| self.place_in(above, paths::file_name(folder)));
                self.fail(format!("{} has no kustomization.yaml", paths::name(folder)), place);
            }
            return None;
        };
        self.build.inputs.extend([folder.to_owned(), file.clone()]);
        layout::read(self.files, &file).map_err(|gap| self.note_gap(gap)).ok()
    }

    /// Refuses a file of `resources` in which some document has no kind or no name.
    fn check_resource(&mut self, path: &Path) {
        let file = self.files.file(path);
        let lacks_kind = |document: &&Location| {
            let text = document.source.text().get(document.span.clone()).unwrap_or_default();
            // A document with a kind is left to the API server, and an empty collection is passed over.
            let is_refused =
                |value: &Value| value["kind"].is_null() && (value.is_string() || value.entries().next().is_some());
            embedded(text).unwrap_or_default().iter().any(is_refused)
        };
        if let Some(document) = file.foreign.iter().find(lacks_kind) {
            self.fail(format!("{} has a document with no `kind`", paths::name(path)), Some(Box::new(document.clone())));
        }
        let lacks_name = |object: &&Object| object["metadata"]["name"].is_null() && !object.kind().ends_with("List");
        if let Some(object) = file.objects.iter().find(lacks_name) {
            let reason = format!("{} has a {} with no `metadata.name`", paths::name(path), object.kind());
            self.fail(reason, object.locate(&field!["kind"]).map(Box::new));
        }
    }

    /// Runs the kustomization in `folder` over `built`, which is empty unless it is a component.
    fn overlay(&mut self, folder: &Path, extra: &Value, used_as: KustomizationUse, built: &mut Vec<KustomizeResource>) {
        self.opened += 1;
        if self.open.iter().any(|open| open == folder) {
            let file = kustomization_in(self.files, folder).unwrap_or_default();
            return self.fail(
                format!("{} includes itself, through a cycle of bases", paths::name(&file)),
                self.files.line(&file, 1),
            );
        }
        if self.open.len() >= MAX_NESTING || self.opened > MAX_KUSTOMIZATIONS {
            let reason = format!("its bases nest over {MAX_NESTING} deep or number over {MAX_KUSTOMIZATIONS}");
            return self.note_gap(Gap::unsupported(reason).losing(Loss::Everything));
        }
        let Some((own, unknown_field)) = self.kustomization(folder) else { return };
        if let Some(fault) = refusals::of_settings(&own, unknown_field, used_as) {
            let (file, quoted) = (kustomization_in(self.files, folder).unwrap_or_default(), fault.split('`').nth(1));
            self.note_gap(Gap {
                place: self.place_in(folder, quoted.unwrap_or_default()),
                // A kustomization beside a chart serves some wrapper, which may edit it or bring an older kustomize.
                may_be_generated: is_chart(self.files, folder),
                ..Gap::malformed(format!("{} {fault}", paths::name(&file))).losing(Loss::Everything)
            });
        }
        self.open.push(folder.to_owned());
        self.apply(folder, &extended(own, extra), built);
        self.open.pop();
    }

    /// The steps are in kustomize's order.
    fn apply(&mut self, folder: &Path, kustomization: &Value, built: &mut Vec<KustomizeResource>) {
        let is_set = |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
        let other = LEFT_TO_KUSTOMIZE.into_iter().find(|key| is_set(&kustomization[key]));
        self.doubt(other.map_or(Ok(()), |key| Err(format!("it uses `{key}`"))));
        self.note_plugins(folder, kustomization);
        for name in kustomization["resources"].texts().chain(kustomization["bases"].texts()) {
            if layout::is_remote(name) {
                built.extend(self.remote(folder, name).into_iter().map(KustomizeResource::new));
            } else if let Some(path) = self.locate_resource(folder, name) {
                if self.files.is_file(&path) {
                    self.check_resource(&path);
                }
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
        built.extend(self.inflate(folder, kustomization).into_iter().map(KustomizeResource::new));
        for name in kustomization["components"].texts() {
            if let Some(path) = self.locate(folder, name) {
                self.overlay(&path, &Value::Null, KustomizationUse::Component, built);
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
        let images = [kustomization["images"].items(), kustomization["imageTags"].items()].concat();
        self.doubt(transform::set_images(&images, built));
    }

    fn run(mut self, folder: &Path, start: BuildStart, extra: &Value) -> Rendered {
        let mut built = Vec::new();
        match start {
            BuildStart::Overlay if self.is_rewritten => {
                self.overlay(folder, extra, KustomizationUse::RewrittenTop, &mut built)
            }
            BuildStart::Overlay => self.overlay(folder, extra, KustomizationUse::Top, &mut built),
            BuildStart::Resources(paths) => paths.iter().for_each(|path| self.include(path, &mut built)),
            BuildStart::Objects(objects) => built.extend(objects.iter().cloned().map(KustomizeResource::new)),
        }
        if !matches!(start, BuildStart::Overlay) {
            self.apply(folder, extra, &mut built);
        }
        built.iter_mut().for_each(generate::add_hash);
        self.doubt(references::update(&mut built, &self.references));
        built.retain(|resource| !resource.is_local());
        let mut seen = HashSet::default();
        if let Some(twice) = built.iter().find(|resource| !seen.insert(resource.identity())) {
            self.doubt(Err(format!("it holds {}/{} twice", twice.kind(), twice.name())));
        }
        self.build.objects = built.into_iter().map(KustomizeResource::into_object).collect();
        if let Some(doubt) = self.doubt.take().filter(|_| !self.build.has_lost(Loss::Everything)) {
            let external = external::ExternalBuild::new(OverlayBuilder::new(self.renderer));
            let (outcome, reading) = external.build(folder, start, extra, &doubt);
            self.build.inputs.extend(reading.inputs);
            match outcome {
                Ok(objects) => (self.build.objects, self.build.is_external) = (objects, true),
                // kustomize fails on whatever refers to an object that is absent.
                Err(_) if self.is_partial() => {
                    self.build.stand_ins.push(format!("what only kustomize can do ({doubt})"))
                }
                Err(gap) => self.note_gap(gap.losing(Loss::Everything)),
            }
            for gap in reading.gaps {
                self.note_gap(gap);
            }
        }
        self.build.stand_ins.dedup();
        self.build.inputs.sort();
        self.build.inputs.dedup();
        self.build
    }
}

/// `failure` is why the download failed, if one was tried.
fn unfetched(what: &str, failure: Option<String>) -> Gap {
    match failure {
        Some(cause) => {
            Gap::remote(format!("it includes {what}, which cannot be fetched, so only the rest is judged: {cause}"))
        }
        None => Gap::remote(format!(
            "it includes {what}, and waitlint does not use the network, so only the rest is judged"
        ))
        .cure("run with --fetch-charts"),
    }
}

fn refused(path: &Path, refusal: &Refusal) -> Gap {
    let reason = format!("{} {refusal}", paths::name(path));
    match refusal {
        Refusal::Outside => Gap::remote(reason),
        Refusal::Missing => Gap::malformed(reason).losing(Loss::Everything),
        Refusal::Unreadable(_) => Gap::unsupported(reason).losing(Loss::Everything),
    }
}

/// `own` with the lists of `extra` appended, its mappings merged and its other fields in place of the old ones.
fn extended(mut own: Value, extra: &Value) -> Value {
    let mut merged = own.as_object_mut().map(std::mem::take).unwrap_or_default();
    for (key, added) in extra.entries() {
        match (merged.get_mut(key), added) {
            (Some(Value::Array(items)), Value::Array(added)) if key == "images" => {
                items.retain(|image| added.iter().all(|other| other["name"] != image["name"]));
                items.extend(added.iter().cloned());
            }
            (Some(Value::Array(items)), Value::Array(added)) => items.extend(added.iter().cloned()),
            (Some(Value::Object(fields)), Value::Object(added)) => fields.extend(added.clone()),
            _ => _ = merged.insert(key.clone(), added.clone()),
        }
    }
    Value::Object(merged)
}

/// Whether an entry is the text of a patch or a plugin, and not the name of a file.
fn is_inline(entry: &str) -> bool {
    entry.trim().contains('\n') || entry.starts_with('{')
}
