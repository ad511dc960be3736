//! Gives a chart the dependencies that `helm dependency build` would have put in its `charts/`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::bundle::{Bundle, BundleReader};
use super::contents::LoadedChart;
use super::layout::{CHART_FILE, ChartMetadata, is_chart};
use super::packed::PackedChart;
use crate::base::memo::Memo;
use crate::base::secrets::without_credentials;
use crate::manifest::Fields;
use crate::model::gap::Gap;
use crate::render::{RemoteChart, RenderSettings};
use crate::source::{Snapshot, paths};

/// The kind of the one object of a chart that stands in for a dependency. Helm prints it unless values switch that
/// dependency off.
pub const MARKER: &str = "WaitlintStandIn";

/// A dependency that is not on disk.
pub struct MissingDependency {
    pub name: String,
    /// Why it could not be downloaded, if that was tried.
    pub failure: Option<String>,
}

/// Reads a chart, and every dependency that can be had.
pub fn load_chart(files: &Snapshot, settings: &RenderSettings, chart: &Path) -> Result<LoadedChart, Gap> {
    let (reader, (open, missing, namesakes)) = (BundleReader::new(files), Default::default());
    let mut loader = DependencyLoader { reader, settings, open, missing, namesakes };
    let packed = PackedChart::new(loader.load(chart)?);
    let DependencyLoader { reader, missing, namesakes, .. } = loader;
    Ok(LoadedChart {
        packed,
        gaps: reader.gaps,
        missing,
        namesakes,
        helpers: OnceLock::new(),
        kinds: OnceLock::new(),
        mentioned: Memo::default(),
    })
}

struct DependencyLoader<'a> {
    reader: BundleReader<'a>,
    settings: &'a RenderSettings,
    /// The charts being loaded, outermost first.
    open: Vec<PathBuf>,
    missing: Vec<MissingDependency>,
    namesakes: Vec<String>,
}

impl DependencyLoader<'_> {
    fn load(&mut self, chart: &Path) -> Result<Bundle, Gap> {
        let mut bundle = self.reader.read(chart)?;
        self.open.push(chart.to_owned());
        let completed = self.complete(&mut bundle, chart, false);
        self.open.pop();
        completed.map(|()| bundle)
    }

    /// `home` is where the chart is, which its `file://` dependencies count from. Helm neither builds nor misses the
    /// dependencies of a chart that `is_vendored` in another, and people delete those that they do not want.
    fn complete(&mut self, bundle: &mut Bundle, home: &Path, is_vendored: bool) -> Result<(), Gap> {
        for (folder, subchart) in &mut bundle.subcharts {
            self.complete(subchart, &home.join("charts").join(folder), true)?;
        }
        let file = bundle.requirements();
        let mut listed = bundle.document(file);
        let Some(dependencies) = listed.get_mut("dependencies").and_then(Value::as_array_mut) else { return Ok(()) };
        let present: Vec<String> = bundle.subcharts.iter().map(|(_, subchart)| subchart.name()).collect();
        let lock = bundle.document(&file.replace(".yaml", ".lock"));
        let mut added: IndexMap<RemoteChart, Bundle> = IndexMap::new();
        for (position, dependency) in
            dependencies.iter_mut().enumerate().filter(|(_, dependency)| dependency["name"].is_string())
        {
            let name = dependency["name"].text().to_owned();
            let local = dependency["repository"].text().strip_prefix("file://").map(|path| home.join(path));
            if present.contains(&name)
                || is_vendored && !local.is_some_and(|folder| is_chart(self.reader.files, &folder))
            {
                continue;
            }
            // Aliases of one chart may each want another version.
            let entries = lock["dependencies"].items();
            let locked = entries.get(position).filter(|locked| locked["name"] == name);
            let locked = locked.or_else(|| entries.iter().find(|locked| locked["name"] == name));
            let wanted = RemoteChart::new(
                dependency["repository"].text(),
                &name,
                locked.unwrap_or(dependency)["version"].text(),
            );
            if !added.contains_key(&wanted) {
                added.insert(wanted.clone(), self.dependency(&wanted, home)?);
            }
            // Helm passes over the alias and the condition of a dependency whose version does not fit.
            dependency["version"] = added[&wanted].document(CHART_FILE)["version"].clone();
        }
        if !added.is_empty() {
            bundle.put(file, &listed.to_string());
            bundle.subcharts.extend(added.into_iter().map(|(wanted, subchart)| (wanted.name, subchart)));
        }
        Ok(())
    }

    fn dependency(&mut self, wanted: &RemoteChart, home: &Path) -> Result<Bundle, Gap> {
        let (files, name) = (self.reader.files, &wanted.name);
        let found = match (wanted.repository.strip_prefix("file://"), self.settings.mapped(wanted)) {
            (_, Some(mapped)) => Ok(mapped.clone()),
            (Some(path), None) => {
                let path = home.join(path);
                files.admit(&path).map_err(|refusal| Some(format!("{} {refusal}", paths::name(&path)).into()))
            }
            (None, None) => {
                self.settings.downloads.chart(wanted).or_else(|failure| self.neighbour(wanted, home).ok_or(failure))
            }
        };
        let failure = match found {
            Ok(chart) if self.open.contains(&chart) => Some("it depends on itself".to_owned()),
            Ok(chart) => match self.load(&chart)? {
                subchart if subchart.name() == *name => return Ok(subchart),
                _ => Some(format!("{} is no chart of that name", paths::name(&chart))),
            },
            Err(failure) if wanted.repository.starts_with("file://") => failure.map(|failure| failure.reason),
            Err(Some(failure)) if failure.is_unpublished => {
                return Err(wanted.gap(Some(failure)).at(paths::name(home)));
            }
            Err(failure) => {
                failure.map(|cause| format!("cannot fetch {}: {}", without_credentials(&wanted.url()), cause.reason))
            }
        };
        if self.missing.iter().all(|other| other.name != *name) {
            self.missing.push(MissingDependency { name: name.clone(), failure });
        }
        let mut empty = Bundle::default();
        empty.put(CHART_FILE, &json!({"apiVersion": "v2", "name": name, "version": "0.0.0"}).to_string());
        empty.put(
            "templates/marker.yaml",
            &format!("apiVersion: v1\nkind: {MARKER}\nmetadata:\n  name: {}\n", json!(name)),
        );
        Ok(empty)
    }

    /// A repository that publishes charts has them side by side, and each names the others by their published address.
    fn neighbour(&mut self, wanted: &RemoteChart, home: &Path) -> Option<PathBuf> {
        let files = self.reader.files;
        let folder = Some(home.parent()?.join(&wanted.name)).filter(|folder| is_chart(files, folder))?;
        let folder = files.admit(&folder).ok()?;
        let metadata = ChartMetadata::of(files, &folder);
        let is_same = wanted.pinned() == Some(metadata.version().trim_start_matches('v'));
        if !metadata.is_the_chart(&wanted.name) || self.open.contains(&folder) || !is_same && !metadata.is_library() {
            return None;
        }
        if !is_same {
            self.namesakes.push(wanted.name.clone());
        }
        Some(folder)
    }
}
