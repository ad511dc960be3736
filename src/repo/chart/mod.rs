//! What belongs to a Helm chart, and the values to render it with.

mod actions;
mod bundle;
mod capabilities;
mod dependencies;
mod helm;
mod helmignore;
pub mod outline;
mod parcel;
mod schema;
mod stand_ins;
pub mod switches;

use std::path::{Path, PathBuf};

pub use helm::ChartCache;
pub use parcel::Parcel;
use serde_json::{Value, json};

use super::file_cache::Files;
use super::paths;
use super::tree::owner::Kind;
use crate::base::disk::Disk;
use crate::manifest::{Fields, Location, Object, field};

pub const CHART_FILE: &str = "Chart.yaml";

/// What a file is to the chart around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// `Chart.yaml` or values: YAML that is no manifest.
    Settings,
    /// Under `crds/`.
    Definitions,
    /// A template, a subchart or a file that templates read. Only Helm can tell what it means.
    Body,
    /// A file beside `Chart.yaml` that Helm does not deploy.
    Guest,
}

pub fn is_chart(disk: &Disk, folder: &Path) -> bool {
    disk.is_file(&folder.join(CHART_FILE))
}

pub fn is_archive(file: &Path) -> bool {
    paths::has_extension(file, &["tgz"]) || paths::file_name(file).ends_with(".tar.gz")
}

/// Whether a file lies in the `templates` folder of a chart.
pub fn is_in_templates(disk: &Disk, file: &Path) -> bool {
    file.ancestors().any(|folder| folder.ends_with("templates") && folder.parent().is_some_and(|it| is_chart(disk, it)))
}

/// The chart that is installed when `path` is deployed: for a subchart, its parent.
pub fn around(disk: &Disk, path: &Path) -> Option<PathBuf> {
    let is_end = |folder: &&Path| is_chart(disk, folder) || disk.exists(&folder.join(".git"));
    let mut chart = path.ancestors().find(is_end).filter(|folder| is_chart(disk, folder))?;
    if path.ancestors().take_while(|folder| folder.starts_with(chart)).any(paths::is_catch_all) {
        return None;
    }
    while let Some(parent) =
        chart.parent().filter(|up| up.ends_with("charts")).and_then(Path::parent).filter(|up| is_chart(disk, up))
    {
        chart = parent;
    }
    Some(chart.to_owned())
}

/// `None` for a file in another folder of a repository that is one chart, such as `deploy/`.
pub fn part(disk: &Disk, chart: &Path, file: &Path) -> Option<Part> {
    let inside = file.strip_prefix(chart).ok()?;
    let name = paths::file_name(file);
    let top = inside.iter().next()?;
    match top.to_str().unwrap_or_default() {
        _ if top == inside && (name == CHART_FILE || name.contains("values")) => Some(Part::Settings),
        _ if top == inside => Some(Part::Guest),
        "ci" if is_test_values(name) => Some(Part::Settings),
        "crds" => Some(Part::Definitions),
        "templates" | "charts" | "ci" | "files" | "tests" => Some(Part::Body),
        _ => (!disk.exists(&chart.join(".git"))).then_some(Part::Body),
    }
}

fn is_test_values(name: &str) -> bool {
    name.ends_with("-values.yaml")
}

/// Whether it is values that Helm reads only when told to, such as `values-production.yaml`.
pub fn is_optional_values(chart: &Path, file: &Path) -> bool {
    let name = paths::file_name(file);
    file.parent() == Some(chart) && name.contains("values") && name != "values.yaml" && super::walk::is_yaml(file)
}

/// The files that chart-testing would install the chart with, each in turn.
pub fn test_values(disk: &Disk, chart: &Path) -> Vec<PathBuf> {
    let mut files = disk.entries(&chart.join("ci"));
    files.retain(|file| is_test_values(paths::file_name(file)) && disk.is_file(file));
    files
}

/// The largest of its optional values files, which as a rule switches the most on.
pub fn fullest_values(disk: &Disk, chart: &Path) -> Option<PathBuf> {
    let files = disk.entries(chart).into_iter().filter(|file| is_optional_values(chart, file));
    files.max_by_key(|file| disk.size(file))
}

/// Whether its defaults leave a value blank for each of its optional values files to fill in.
pub fn leaves_blanks(files: &Files, chart: &Path) -> bool {
    let read = |file: &Path| files.values(file).ok()?.first().cloned();
    let optional = files.disk.entries(chart).into_iter().filter(|file| is_optional_values(chart, file));
    let optional: Vec<Object> = optional.filter_map(|file| read(&file)).collect();
    let is_filled_in = |key: &str| !optional.is_empty() && optional.iter().all(|values| !values[key].text().is_empty());
    let is_blank = |value: &Value| value.is_null() || value == "";
    read(&chart.join("values.yaml"))
        .is_some_and(|it| it.value().entries().any(|(key, value)| is_blank(value) && is_filled_in(key)))
}

/// Whether one of its own templates writes out a Flux or Argo CD object that deploys something.
pub fn has_owners(files: &Files, chart: &Path) -> bool {
    let is_owner = |head: &outline::Head| {
        Kind::of(&Object::from_value(json!({"apiVersion": head.api_version, "kind": head.kind}))).is_some()
    };
    let templates = super::walk::all_files(&files.disk, &chart.join("templates")).unwrap_or_default();
    let mut sources = templates.iter().filter_map(|file| files.source(file).ok());
    let may_have = |text: &str| ["argoproj.io/v", "fluxcd."].iter().any(|group| text.contains(group));
    sources.any(|source| may_have(source.text()) && outline::heads(source.text()).iter().any(is_owner))
}

/// The folders outside a chart that it is built from: `file://` dependencies, and subcharts that are links.
pub fn borrowed(files: &Files, chart: &Path) -> Vec<PathBuf> {
    let metadata = Metadata::of(files, chart);
    let named = metadata.dependencies().iter().filter_map(|it| it["repository"].text().strip_prefix("file://"));
    let paths = named.map(|path| chart.join(path)).chain(files.disk.entries(&chart.join("charts")));
    paths.filter_map(|path| files.admit(&path).ok()).filter(|path| is_chart(&files.disk, path)).collect()
}

/// A chart's `Chart.yaml`. It is empty if that cannot be read, which Helm will report.
pub struct Metadata(Object);

impl Metadata {
    pub fn of(files: &Files, chart: &Path) -> Self {
        let document = files.values(&chart.join(CHART_FILE)).ok().and_then(|documents| documents.first().cloned());
        Self(document.unwrap_or_else(|| Object::from_value(Value::Null)))
    }

    pub fn name(&self) -> &str {
        self.0["name"].text()
    }

    pub fn version(&self) -> &str {
        self.0["version"].text()
    }

    /// A chart that only wraps the one of its own name is not that chart.
    pub fn is_the_chart(&self, name: &str) -> bool {
        self.name() == name && self.dependencies().iter().all(|dependency| dependency["name"] != name)
    }

    fn dependencies(&self) -> &[Value] {
        self.0["dependencies"].items()
    }

    pub fn is_library(&self) -> bool {
        self.0["type"].text() == "library"
    }

    /// The chart's own name where Helm takes that for a release, since most charts then give their plainest names.
    pub fn release_name(&self) -> &str {
        const LONGEST: usize = 53;
        let name = self.name();
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
        if name.len() <= LONGEST && name.split('-').all(is_word) { name } else { "release" }
    }

    fn dependency(&self, name: &str) -> Option<(usize, &Value)> {
        let called = |dependency: &Value| dependency["alias"].as_str().unwrap_or(dependency["name"].text()) == name;
        self.dependencies().iter().enumerate().find(|(_, dependency)| called(dependency))
    }
}

/// Where a person would edit what Helm attributes to a template.
#[derive(Clone)]
pub enum Origin {
    Template(PathBuf),
    /// The template is in an archive, so this is the dependency's entry in `Chart.yaml`.
    Packed(Location),
}

/// Resolves a path from Helm's output, which goes by the names and aliases of charts and not by their folders.
fn origin(files: &Files, chart: &Path, template: &str) -> Option<Origin> {
    let (_, inside) = template.split_once('/')?;
    if inside.split('/').any(|part| part == ".." || part.is_empty()) {
        return None;
    }
    let Some(below) = inside.strip_prefix("charts/") else {
        let file = chart.join(inside);
        return files.disk.is_file(&file).then_some(Origin::Template(file));
    };
    let (alias, _) = below.split_once('/')?;
    let metadata = Metadata::of(files, chart);
    let dependency = metadata.dependency(alias);
    let name = dependency.map_or(alias, |(_, dependency)| dependency["name"].text());
    let linked = dependency.and_then(|(_, dependency)| dependency["repository"].text().strip_prefix("file://"));
    let folders =
        files.disk.entries(&chart.join("charts")).into_iter().chain(linked.map(|path| files.real(&chart.join(path))));
    let unpacked = folders
        .filter(|folder| is_chart(&files.disk, folder))
        .find(|folder| Metadata::of(files, folder).name() == name);
    unpacked.and_then(|folder| origin(files, &folder, below)).or_else(|| {
        let entry = dependency.map_or(field!["name"], |(index, _)| field!["dependencies", index, "name"]);
        metadata.0.locate(&entry).map(Origin::Packed)
    })
}
