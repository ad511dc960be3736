//! Which files belong to a Helm chart, and which of them wrote an object.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::manifest::{Fields, Location, Object, field};
use crate::source::{Snapshot, paths, walk};

pub const CHART_FILE: &str = "Chart.yaml";

/// What a file is to the chart around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChartPart {
    /// `Chart.yaml` or values: YAML that is no manifest.
    Settings,
    /// Under `crds/`.
    Definitions,
    /// A template, a subchart or a file that templates read. Only Helm can tell what it means.
    Body,
    /// A file beside `Chart.yaml` that Helm does not deploy.
    Other,
}

pub fn is_chart(files: &Snapshot, folder: &Path) -> bool {
    files.is_file(&folder.join(CHART_FILE))
}

pub fn is_archive(file: &Path) -> bool {
    paths::has_extension(file, &["tgz"]) || paths::file_name(file).ends_with(".tar.gz")
}

/// Whether a file lies in the `templates` folder of a chart.
pub fn is_in_templates(files: &Snapshot, file: &Path) -> bool {
    file.ancestors()
        .any(|folder| folder.ends_with("templates") && folder.parent().is_some_and(|it| is_chart(files, it)))
}

/// The chart that is installed when `path` is deployed: for a subchart, its parent.
pub fn around(files: &Snapshot, path: &Path) -> Option<PathBuf> {
    let is_end = |folder: &&Path| is_chart(files, folder) || files.exists(&folder.join(".git"));
    let mut chart = path.ancestors().find(is_end).filter(|folder| is_chart(files, folder))?;
    if path.ancestors().take_while(|folder| folder.starts_with(chart)).any(paths::is_catch_all) {
        return None;
    }
    while let Some(parent) =
        chart.parent().filter(|up| up.ends_with("charts")).and_then(Path::parent).filter(|up| is_chart(files, up))
    {
        chart = parent;
    }
    Some(chart.to_owned())
}

/// `None` for a file in another folder of a repository that is one chart, such as `deploy/`.
pub fn part(files: &Snapshot, chart: &Path, file: &Path) -> Option<ChartPart> {
    let inside = file.strip_prefix(chart).ok()?;
    let name = paths::file_name(file);
    let top = inside.iter().next()?;
    match top.to_str().unwrap_or_default() {
        _ if top == inside && (name == CHART_FILE || name.contains("values")) => Some(ChartPart::Settings),
        _ if top == inside => Some(ChartPart::Other),
        "ci" if is_test_values(name) => Some(ChartPart::Settings),
        "crds" => Some(ChartPart::Definitions),
        "templates" | "charts" | "ci" | "files" | "tests" => Some(ChartPart::Body),
        _ => (!files.exists(&chart.join(".git"))).then_some(ChartPart::Body),
    }
}

fn is_test_values(name: &str) -> bool {
    name.ends_with("-values.yaml")
}

/// Whether it is values that Helm reads only when told to, such as `values-production.yaml`.
pub fn is_optional_values(chart: &Path, file: &Path) -> bool {
    let name = paths::file_name(file);
    file.parent() == Some(chart) && name.contains("values") && name != "values.yaml" && walk::is_yaml(file)
}

/// The files that chart-testing would install the chart with, each in turn.
pub fn test_values(files: &Snapshot, chart: &Path) -> Vec<PathBuf> {
    let entries = files.entries(&chart.join("ci")).into_iter();
    entries.filter(|file| is_test_values(paths::file_name(file)) && files.is_file(file)).collect()
}

/// The largest of its optional values files, which as a rule switches the most on.
pub fn fullest_values(files: &Snapshot, chart: &Path) -> Option<PathBuf> {
    let optional = files.entries(chart).into_iter().filter(|file| is_optional_values(chart, file));
    optional.max_by_key(|file| files.size(file))
}

/// Whether its defaults leave a value blank for each of its optional values files to fill in.
pub fn leaves_blanks(files: &Snapshot, chart: &Path) -> bool {
    let read = |file: &Path| files.values(file).ok()?.first().cloned();
    let optional = files.entries(chart).into_iter().filter(|file| is_optional_values(chart, file));
    let optional: Vec<Object> = optional.filter_map(|file| read(&file)).collect();
    let is_filled_in = |key: &str| !optional.is_empty() && optional.iter().all(|values| !values[key].text().is_empty());
    let is_blank = |value: &Value| value.is_null() || value == "";
    read(&chart.join("values.yaml"))
        .is_some_and(|it| it.value().entries().any(|(key, value)| is_blank(value) && is_filled_in(key)))
}

/// A chart's `Chart.yaml`. It is empty if that cannot be read, which Helm will report.
pub struct ChartMetadata(Object);

impl ChartMetadata {
    pub fn of(files: &Snapshot, chart: &Path) -> Self {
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

    pub fn dependencies(&self) -> &[Value] {
        self.0["dependencies"].items()
    }

    pub fn is_library(&self) -> bool {
        self.0["type"].text() == "library"
    }

    /// The chart's own name where Helm takes that for a release, since most charts then give their plainest names.
    pub fn release_name(&self) -> &str {
        const MAX_LENGTH: usize = 53;
        let name = self.name();
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
        if name.len() <= MAX_LENGTH && name.split('-').all(is_word) { name } else { "release" }
    }

    fn dependency(&self, name: &str) -> Option<(usize, &Value)> {
        let called = |dependency: &Value| dependency["alias"].as_str().unwrap_or(dependency["name"].text()) == name;
        self.dependencies().iter().enumerate().find(|(_, dependency)| called(dependency))
    }
}

/// Where a person would edit the objects that Helm attributes to one template.
#[derive(Clone)]
pub enum TemplateOrigin {
    Template(PathBuf),
    /// The template is in an archive, so this is the dependency's entry in `Chart.yaml`.
    Packed(Location),
}

/// The template that an object was rendered from, if it is a file on disk.
pub fn template_of(files: &Snapshot, object: &Object) -> Option<PathBuf> {
    match origin(files, object.source()?.chart()?, object.template()?)? {
        TemplateOrigin::Template(file) => Some(file),
        TemplateOrigin::Packed(_) => None,
    }
}

/// Resolves a path from Helm's output, which goes by the names and aliases of charts and not by their folders.
pub fn origin(files: &Snapshot, chart: &Path, template: &str) -> Option<TemplateOrigin> {
    let (_, inside) = template.split_once('/')?;
    if inside.split('/').any(|part| part == ".." || part.is_empty()) {
        return None;
    }
    let Some(below) = inside.strip_prefix("charts/") else {
        let file = chart.join(inside);
        return files.is_file(&file).then_some(TemplateOrigin::Template(file));
    };
    let (alias, _) = below.split_once('/')?;
    let metadata = ChartMetadata::of(files, chart);
    let dependency = metadata.dependency(alias);
    let name = dependency.map_or(alias, |(_, dependency)| dependency["name"].text());
    let linked = dependency.and_then(|(_, dependency)| dependency["repository"].text().strip_prefix("file://"));
    let folders =
        files.entries(&chart.join("charts")).into_iter().chain(linked.map(|path| files.real(&chart.join(path))));
    let unpacked =
        folders.filter(|folder| is_chart(files, folder)).find(|folder| ChartMetadata::of(files, folder).name() == name);
    unpacked.and_then(|folder| origin(files, &folder, below)).or_else(|| {
        let entry = dependency.map_or(field!["name"], |(index, _)| field!["dependencies", index, "name"]);
        metadata.0.locate(&entry).map(TemplateOrigin::Packed)
    })
}
