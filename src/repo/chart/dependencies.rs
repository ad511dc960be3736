//! Gives a chart the dependencies that `helm dependency build` would have put in its `charts/`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::bundle::{Bundle, Reader};
use super::{CHART_FILE, Metadata, is_chart};
use crate::manifest::{Fields, Object};
use crate::model::unchecked::Unchecked;
use crate::repo::fetch::RemoteChart;
use crate::repo::file_cache::{Files, shown};
use crate::repo::kustomize::redacted;

/// The kind of the one object of a chart that stands in for a dependency. Helm prints it unless values switch that
/// dependency off.
const MARKER: &str = "WaitlintStandIn";

/// A dependency that is not on disk.
pub struct Missing {
    pub name: String,
    /// Why it could not be downloaded, if that was tried.
    pub failure: Option<String>,
}

/// A chart that Helm can load.
pub struct Complete {
    pub bundle: Bundle,
    pub gaps: Vec<Unchecked>,
    missing: Vec<Missing>,
    /// Dependencies that a chart of the checkout stands in for, though its version is another.
    pub namesakes: Vec<String>,
    /// As [`Reader::sought`].
    pub sought: Vec<PathBuf>,
}

impl Complete {
    pub fn load(files: &Files, chart: &Path) -> Result<Self, Unchecked> {
        let mut loader =
            Loader { reader: Reader::new(files), open: Vec::new(), missing: Vec::new(), namesakes: Vec::new() };
        let bundle = loader.load(chart)?;
        let Loader { reader: Reader { gaps, sought, .. }, missing, namesakes, .. } = loader;
        Ok(Self { bundle, gaps, missing, namesakes, sought })
    }

    /// Takes the markers out of Helm's output, and gives the dependencies that are wanted and missing.
    pub fn take_missing(&self, objects: &mut Vec<Object>) -> Vec<&Missing> {
        let markers: Vec<Object> = objects.extract_if(.., |object| object.kind() == MARKER).collect();
        self.missing.iter().filter(|missing| markers.iter().any(|marker| marker.name() == missing.name)).collect()
    }
}

struct Loader<'a> {
    reader: Reader<'a>,
    /// The charts being loaded, outermost first.
    open: Vec<PathBuf>,
    missing: Vec<Missing>,
    namesakes: Vec<String>,
}

impl Loader<'_> {
    fn load(&mut self, chart: &Path) -> Result<Bundle, Unchecked> {
        let mut bundle = self.reader.read(chart)?;
        self.open.push(chart.to_owned());
        let completed = self.complete(&mut bundle, chart, false);
        self.open.pop();
        completed.map(|()| bundle)
    }

    /// `home` is where the chart is, which its `file://` dependencies count from. Helm neither builds nor misses the
    /// dependencies of a chart that `is_vendored` in another, and people delete those that they do not want.
    fn complete(&mut self, bundle: &mut Bundle, home: &Path, is_vendored: bool) -> Result<(), Unchecked> {
        for (folder, subchart) in &mut bundle.subcharts {
            self.complete(subchart, &home.join("charts").join(folder), true)?;
        }
        let file = bundle.requirements();
        let mut listed = bundle.document(file);
        let Some(dependencies) = listed.get_mut("dependencies").and_then(Value::as_array_mut) else { return Ok(()) };
        let present: Vec<String> = bundle.subcharts.iter().map(|(_, subchart)| subchart.name()).collect();
        let lock = bundle.document(&file.replace(".yaml", ".lock"));
        let mut added: Vec<(String, Bundle)> = Vec::new();
        for dependency in dependencies.iter_mut().filter(|dependency| dependency["name"].is_string()) {
            let name = dependency["name"].text().to_owned();
            let local = dependency["repository"].text().strip_prefix("file://").map(|path| home.join(path));
            if present.contains(&name) || is_vendored && !local.is_some_and(|folder| self.is_chart(&folder)) {
                continue;
            }
            if !added.iter().any(|(other, _)| *other == name) {
                let locked = lock["dependencies"].items().iter().find(|locked| locked["name"] == name);
                let version = locked.unwrap_or(dependency)["version"].text();
                let subchart =
                    self.dependency(&RemoteChart::new(dependency["repository"].text(), &name, version), home)?;
                added.push((name.clone(), subchart));
            }
            // Helm passes over the alias and the condition of a dependency whose version does not fit.
            let subchart = added.iter().find(|(other, _)| *other == name);
            dependency["version"] = subchart.map(|(_, it)| it.document(CHART_FILE)["version"].clone()).into();
        }
        if !added.is_empty() {
            bundle.put(file, &listed.to_string());
            bundle.subcharts.extend(added);
        }
        Ok(())
    }

    fn dependency(&mut self, wanted: &RemoteChart, home: &Path) -> Result<Bundle, Unchecked> {
        let (files, name) = (self.reader.files, &wanted.name);
        let found = match (wanted.repository.strip_prefix("file://"), files.charts.mapped(wanted)) {
            (_, Some(mapped)) => Ok(mapped.clone()),
            (Some(path), None) => {
                let path = home.join(path);
                self.reader.sought.push(path.clone());
                files.admit(&path).map_err(|refusal| Some(format!("{} {refusal}", shown(&path))))
            }
            (None, None) => {
                files.downloads.chart(wanted).or_else(|failure| self.neighbour(wanted, home).ok_or(failure))
            }
        };
        let failure = match found {
            Ok(chart) if self.open.contains(&chart) => Some("it depends on itself".to_owned()),
            Ok(chart) => match self.load(&chart)? {
                subchart if subchart.name() == *name => return Ok(subchart),
                _ => Some(format!("{} is no chart of that name", shown(&chart))),
            },
            Err(failure) if wanted.repository.starts_with("file://") => failure,
            Err(failure) => failure.map(|cause| format!("cannot fetch {}: {cause}", redacted(&wanted.url()))),
        };
        if self.missing.iter().all(|other| other.name != *name) {
            self.missing.push(Missing { name: name.clone(), failure });
        }
        let mut empty = Bundle::default();
        empty.put(CHART_FILE, &json!({"apiVersion": "v2", "name": name, "version": "0.0.0"}).to_string());
        empty.put(
            "templates/marker.yaml",
            &format!("apiVersion: v1\nkind: {MARKER}\nmetadata:\n  name: {}\n", json!(name)),
        );
        Ok(empty)
    }

    fn is_chart(&mut self, folder: &Path) -> bool {
        self.reader.sought.push(folder.join(CHART_FILE));
        is_chart(&self.reader.files.disk, folder)
    }

    /// A repository that publishes charts has them side by side, and each names the others by their published address.
    fn neighbour(&mut self, wanted: &RemoteChart, home: &Path) -> Option<PathBuf> {
        let files = self.reader.files;
        let folder = Some(home.parent()?.join(&wanted.name)).filter(|folder| self.is_chart(folder))?;
        let folder = files.admit(&folder).ok()?;
        let metadata = Metadata::of(files, &folder);
        let is_same = wanted.pinned() == Some(metadata.version().trim_start_matches('v'));
        if !metadata.is_the_chart(&wanted.name) || self.open.contains(&folder) || !is_same && !metadata.is_library() {
            return None;
        }
        self.namesakes.extend((!is_same).then(|| wanted.name.clone()));
        Some(folder)
    }
}
