//! Hands a build to the user's `kustomize` or `kubectl kustomize`.
//!
//! It gets a copy, in which each kustomization has a folder with all the files that it names. kustomize's own load
//! restrictor then keeps it to those files, and a copy in which an address is left is not handed over at all.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::{OverlayBuilder, extended};
use crate::manifest::{Fields, Object};
use crate::model::gap::{Cause, Gap, Loss};
use crate::render::Rendered;
use crate::render::tool::{FOLDER, Tool, ToolJob};
use crate::source::embedded;

const ORIGIN: &str = "config.kubernetes.io/origin";

/// The fields that hold the user's data, in which an address is only text.
const DATA: [&str; 9] =
    ["annotations", "commonAnnotations", "commonLabels", "labels", "literals", "metadata", "pairs", "patch", "value"];

/// What a build begins with.
#[derive(Clone, Copy)]
pub enum BuildStart<'a> {
    /// The kustomization of the folder.
    Overlay,
    Resources(&'a [PathBuf]),
    Objects(&'a [Object]),
}

pub struct ExternalBuild<'a> {
    /// Finds and reads the files in the same way as waitlint's own build.
    builder: OverlayBuilder<'a>,
    job: ToolJob,
    /// For each of the job's files, the object that it is, if it is one.
    origins: Vec<Option<Object>>,
    folders: usize,
    has_address: bool,
    /// Why some file could not be copied. An empty one takes its place.
    unread: Option<Gap>,
}

impl<'a> ExternalBuild<'a> {
    pub fn new(builder: OverlayBuilder<'a>) -> Self {
        Self { builder, job: ToolJob::default(), origins: Vec::new(), folders: 0, has_address: false, unread: None }
    }

    /// `doubt` is why kustomize is needed. The second result has the inputs and the gap of the copying itself.
    pub fn build(
        mut self,
        folder: &Path,
        start: BuildStart,
        extra: &Value,
        doubt: &str,
    ) -> (Result<Vec<Object>, Gap>, Rendered) {
        let own = matches!(start, BuildStart::Overlay).then(|| self.builder.kustomization(folder)).flatten();
        let mut settings = extended(own.unwrap_or_default().0, extra);
        settings["buildMetadata"] = json!(["originAnnotations"]);
        let top = self.kustomization(folder, &settings, start);
        self.job.arguments.push(format!("{FOLDER}/{top}"));
        let outcome = self.run(doubt).map_err(|gap| self.unread.take().unwrap_or(gap));
        if let Some(gap) = self.unread {
            self.builder.note_gap(gap.losing(Loss::Data));
        }
        (outcome, self.builder.build)
    }

    fn run(&self, doubt: &str) -> Result<Vec<Object>, Gap> {
        if self.has_address {
            return Err(Gap::remote(format!("{doubt}, and names an address that kustomize may fetch")));
        }
        match self.builder.renderer.cache.tools.objects(Tool::Kustomize, &self.job, "kustomize's output", None) {
            Ok(objects) => Ok(objects.iter().map(|object| self.traced(object)).collect()),
            // kustomize's own message may quote whole objects, Secrets among them.
            Err(gap) if gap.cause == Cause::Malformed => {
                Err(Gap::malformed(format!("{doubt}, and kustomize fails on it")).cure("run `kustomize build` on it"))
            }
            Err(gap) => Err(Gap { reason: format!("{doubt}, and {}", gap.reason), ..gap }),
        }
    }

    /// Copies a kustomization, and gives the name of the copy's folder.
    fn kustomization(&mut self, folder: &Path, settings: &Value, start: BuildStart) -> String {
        let home = format!("k{}", self.folders);
        self.folders += 1;
        let mut resources = match start {
            BuildStart::Overlay => Vec::new(),
            BuildStart::Resources(paths) => paths.iter().flat_map(|path| self.resource(path, &home)).collect(),
            BuildStart::Objects(objects) => self.objects(objects, &home),
        };
        for name in settings["resources"].texts().chain(settings["bases"].texts()) {
            if super::layout::is_remote(name) {
                let objects = self.builder.remote(folder, name);
                resources.extend(self.objects(&objects, &home));
            } else if let Some(path) = self.builder.locate_resource(folder, name) {
                resources.extend(self.resource(&path, &home));
            }
        }
        let charts = self.builder.inflate(folder, settings);
        resources.extend(self.objects(&charts, &home));
        let mut copy = Map::from_iter([("resources".to_owned(), resources.into())]);
        for (key, value) in settings.entries().filter(|(_, value)| !value.is_null()) {
            let mut each = |copy: &dyn Fn(&mut Self, &str) -> Vec<String>| -> Value {
                value.texts().flat_map(|entry| copy(self, entry)).collect()
            };
            let copied = match key.as_str() {
                "bases" | "helmChartInflationGenerator" | "helmCharts" | "helmGlobals" | "resources" | "validators" => {
                    continue;
                }
                "components" => each(&|this, name| {
                    this.builder.locate(folder, name).iter().flat_map(|path| this.resource(path, &home)).collect()
                }),
                "configurations" | "crds" | "patchesStrategicMerge" => {
                    each(&|this, name| vec![this.file(folder, name, &home)])
                }
                "generators" | "transformers" => each(&|this, entry| this.plugins(folder, entry, &home)),
                _ => self.with_copied_files(folder, value, &home),
            };
            copy.insert(key.clone(), copied);
        }
        self.settings(format!("{home}/kustomization.yaml"), &Value::Object(copy));
        home
    }

    fn resource(&mut self, path: &Path, home: &str) -> Vec<String> {
        if !self.builder.files.is_dir(path) {
            let objects = self.builder.objects_in(path);
            return self.objects(&objects, home);
        }
        // The build itself has been through the same folders, so they hold no cycle.
        let (settings, _) = self.builder.kustomization(path).unwrap_or_default();
        vec![format!("../{}", self.kustomization(path, &settings, BuildStart::Overlay))]
    }

    /// Each gets a file of its own, so that kustomize's note of an object's origin tells which one it was.
    fn objects(&mut self, objects: &[Object], home: &str) -> Vec<String> {
        let copy = |object: &Object| self.add(home, object.full_value().to_string().as_bytes(), Some(object));
        objects.iter().map(copy).collect()
    }

    fn plugins(&mut self, folder: &Path, entry: &str, home: &str) -> Vec<String> {
        let mut names = Vec::new();
        for plugin in
            self.builder.plugins(folder, entry).iter().filter(|plugin| super::plugins::is_for_kustomize(plugin))
        {
            let copy = self.with_copied_files(folder, plugin, home);
            names.push(self.origins.len().to_string());
            self.settings(format!("{home}/{}", self.origins.len()), &copy);
        }
        names
    }

    /// The settings of a patch, a generator or a plugin, or a list of such, with each file that they name copied.
    fn with_copied_files(&mut self, folder: &Path, settings: &Value, home: &str) -> Value {
        let Value::Object(fields) = settings else {
            let items =
                settings.as_array().map(|items| items.iter().map(|it| self.with_copied_files(folder, it, home)));
            return items.map_or_else(|| settings.clone(), Iterator::collect);
        };
        let copy = |(key, value): (&String, &Value)| {
            let copied = match key.to_lowercase().as_str() {
                "env" | "path" | "targetfilepath" if !value.text().is_empty() => {
                    self.file(folder, value.text(), home).into()
                }
                "envs" | "paths" => value.texts().map(|name| self.file(folder, name, home)).collect(),
                "files" => (value.texts().map(super::generate::key_and_file))
                    .map(|(key, name)| format!("{key}={}", self.file(folder, name, home)))
                    .collect(),
                "replacements" => self.with_copied_files(folder, value, home),
                _ => value.clone(),
            };
            (key.clone(), copied)
        };
        fields.iter().map(copy).collect()
    }

    /// `name` may also be the text of a patch.
    fn file(&mut self, folder: &Path, name: &str, home: &str) -> String {
        let bytes = if super::is_inline(name) {
            name.into()
        } else {
            self.builder
                .read(folder, name)
                .map_err(|gap| self.unread = Some(Gap { may_be_generated: true, ..gap }))
                .unwrap_or_default()
        };
        self.add(home, &bytes, None)
    }

    fn add(&mut self, home: &str, bytes: &[u8], origin: Option<&Object>) -> String {
        let name = self.origins.len().to_string();
        self.job.files.push((format!("{home}/{name}"), bytes.into()));
        self.origins.push(origin.cloned());
        name
    }

    fn settings(&mut self, path: String, settings: &Value) {
        self.has_address |= has_address(settings);
        self.job.files.push((path, settings.to_string().as_bytes().into()));
        self.origins.push(None);
    }

    /// The built object, placed where it was written.
    fn traced(&self, built: &Object) -> Object {
        let mut value = built.full_value().clone();
        if let Some(Value::Object(metadata)) = value.get_mut("metadata")
            && let Some(Value::Object(annotations)) = metadata.get_mut("annotations")
            && annotations.shift_remove(ORIGIN).is_some()
            && annotations.is_empty()
        {
            metadata.shift_remove("annotations");
        }
        let note = embedded(built.annotation(ORIGIN).unwrap_or_default()).unwrap_or_default();
        let file = note.first().and_then(|note| note["path"].text().rsplit('/').next()?.parse::<usize>().ok());
        file.and_then(|file| self.origins.get(file)?.as_ref()).unwrap_or(built).with_value(value)
    }
}

/// kustomize takes a field's name in any case, so this goes by the fields that are known to be harmless.
fn has_address(settings: &Value) -> bool {
    settings.text().contains("://")
        || settings.items().iter().any(has_address)
        || settings.entries().any(|(key, value)| !DATA.contains(&key.as_str()) && has_address(value))
}
