//! Sorts the files of a walk into charts, overlays and plain manifests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::overlay::Overlays;
use super::scope::Scope;
use crate::base::parallel;
use crate::manifest::{Fields, Object};
use crate::render::chart::{self, ChartPart};
use crate::render::{helmfile, kustomize};
use crate::source::{ManifestFile, Snapshot};

pub struct InventoryFile {
    /// Where the walk found it, which may be a link.
    pub path: PathBuf,
    pub real: PathBuf,
    pub role: FileRole,
    pub is_in_chart: bool,
    pub file: Arc<ManifestFile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// Deployed as it stands, with its folder.
    Plain,
    /// Whole objects that an overlay or a chart's `crds/` takes in.
    Included,
    /// Values, a kustomization or a patch. Its syntax matters, but it holds no whole object.
    Settings,
}

pub struct Inventory {
    /// In order of path.
    pub entries: Vec<InventoryFile>,
    pub charts: BTreeSet<PathBuf>,
    /// The charts that were named, whole or in part.
    pub named_charts: BTreeSet<PathBuf>,
    pub helmfiles: Vec<PathBuf>,
    pub overlays: Overlays,
}

impl Inventory {
    pub fn take(listed: &BTreeSet<PathBuf>, scope: &Scope, files: &Snapshot) -> Self {
        let folders = Vec::from_iter(listed.iter().filter_map(|path| path.parent()).collect::<HashSet<&Path>>());
        let around: HashMap<_, _> = parallel::map(&folders, |&it| (it, chart::around(files, it))).into_iter().collect();
        let mut charts = BTreeSet::new();
        let mut parts: Vec<(&Path, Option<ChartPart>)> = Vec::new();
        let (mut kustomized, mut helmfiles) = (Vec::new(), Vec::new());
        for path in listed {
            let Some(folder) = path.parent() else { continue };
            let chart = around.get(folder).and_then(Option::as_ref);
            let part = chart.and_then(|chart| chart::part(files, chart, path));
            if matches!(part, None | Some(ChartPart::Other)) && helmfile::is_helmfile(path) {
                helmfiles.push(path.clone());
                continue;
            }
            if matches!(part, None | Some(ChartPart::Other)) && chart::is_archive(path) {
                charts.insert(path.clone());
                continue;
            }
            charts.extend(chart.filter(|_| part.is_some() && scope.names(path)).cloned());
            let is_template =
                chart.is_some_and(|chart| ["templates", "charts"].iter().any(|own| path.starts_with(chart.join(own))));
            kustomized.extend((kustomize::is_kustomization_name(path) && !is_template).then(|| folder.to_owned()));
            parts.push((path, part));
        }

        let overlays = Overlays::read(files, kustomized);
        let resources: HashSet<_> = overlays.all().flat_map(|read| &read.resources).collect();
        let settings: HashSet<_> = overlays.all().flat_map(|read| read.patches.iter().chain([&read.file])).collect();
        let data: HashSet<_> = overlays.all().flat_map(|read| &read.data).collect();
        // A template that is a link is judged with its chart, wherever its text lies.
        let templates = parts
            .iter()
            .filter(|(path, part)| *part == Some(ChartPart::Body) && path.iter().any(|it| it == "templates"));
        let templates: HashSet<_> = templates.map(|(path, _)| files.real(path)).collect();
        let read = |&(path, part): &(&Path, Option<ChartPart>)| {
            let real = files.real(path);
            let role = match part {
                _ if resources.contains(&real) => FileRole::Included,
                _ if settings.contains(&real) || settings.contains(&path.to_owned()) => FileRole::Settings,
                _ if data.contains(&real) || templates.contains(&real) => return None,
                Some(ChartPart::Body) => return None,
                Some(ChartPart::Settings) => FileRole::Settings,
                Some(ChartPart::Definitions) => FileRole::Included,
                Some(ChartPart::Other) | None => FileRole::Plain,
            };
            let file = files.file(path);
            let is_stray_patch = role == FileRole::Plain && file.objects.iter().any(|it| is_fragment(it, path));
            let role = if is_stray_patch { FileRole::Settings } else { role };
            Some(InventoryFile { path: path.to_owned(), real, role, is_in_chart: part.is_some(), file })
        };
        let entries = parallel::map(&parts, read).into_iter().flatten().collect();
        let all_charts = around.into_values().flatten().chain(charts.iter().cloned()).collect();
        Self { entries, charts: all_charts, named_charts: charts, helmfiles, overlays }
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.entries.binary_search_by(|entry| entry.path.as_path().cmp(path)).is_ok()
    }

    /// Each `GROUP/VERSION` and `GROUP/VERSION/Kind` that a CRD of the checkout serves.
    pub fn api_versions(&self) -> impl Iterator<Item = String> {
        let crds = self.objects().filter(|object| object.is("apiextensions.k8s.io", "CustomResourceDefinition"));
        crds.flat_map(|crd| {
            let (group, kind) = (crd["spec"]["group"].text(), crd["spec"]["names"]["kind"].text());
            let served = crd["spec"]["versions"].items().iter().filter(|version| version["served"].is_true());
            served
                .map(|it| it["name"].text())
                .flat_map(move |it| [format!("{group}/{it}"), format!("{group}/{it}/{kind}")])
        })
    }

    /// The whole objects that files hold as they stand.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        let mut seen = HashSet::default();
        let whole = self
            .entries
            .iter()
            .filter(move |entry| entry.role != FileRole::Settings && seen.insert(entry.real.as_os_str()));
        whole.flat_map(|entry| &entry.file.objects)
    }

    /// The overlays to build: the outermost in each folder that was named, and those that take in any other named part.
    pub fn named_overlays<'a>(&'a self, files: &Snapshot, targets: &[PathBuf], scope: &Scope) -> Vec<&'a Path> {
        let folders: Vec<&PathBuf> = targets.iter().filter(|target| files.is_dir(target)).collect();
        let mut chosen = self
            .overlays
            .tops(|read| scope.names(&read.file) && folders.iter().any(|folder| read.file.starts_with(folder)));
        let built: HashSet<_> = chosen.iter().flat_map(|top| self.overlays.inputs(top)).collect();
        let named: HashSet<&PathBuf> = targets.iter().collect();
        let is_named = |input: &PathBuf| scope.names(input) || self.named_charts.contains(input);
        let is_left = |input: &&PathBuf| (named.contains(input) || !built.contains(input)) && is_named(input);
        let takes_in = |&top: &&'a Path| self.overlays.inputs(top).iter().any(is_left).then_some(top);
        chosen.extend(parallel::map(&self.outermost_overlays(scope), takes_in).into_iter().flatten());
        chosen.sort();
        chosen.dedup();
        chosen
    }

    pub fn outermost_overlays(&self, scope: &Scope) -> Vec<&Path> {
        self.overlays.tops(|read| !scope.filter.excludes(&read.file))
    }
}

/// Whether it is a patch that no kustomization names: it holds a directive, or is called a patch and lacks a field that
/// its kind requires.
fn is_fragment(object: &Object, file: &Path) -> bool {
    fn has_directive(value: &Value) -> bool {
        value.entries().any(|(key, value)| key == "$patch" || has_directive(value))
            || value.items().iter().any(has_directive)
    }
    let required = match (object.group(), object.kind()) {
        ("apps", _) => "selector",
        ("", "Service") => "ports",
        ("argoproj.io", "Application") => "project",
        (group, _) if group.ends_with(".toolkit.fluxcd.io") => "interval",
        _ => "",
    };
    let is_called_patch = || {
        let names = file.iter().rev().take(2).filter_map(|name| name.to_str());
        names.flat_map(|name| name.split(['-', '_', '.'])).any(|word| matches!(word, "patch" | "patches"))
    };
    // Only a kind whose shape is fixed cannot hold a patch as its data, as a HelmRelease's values may.
    let is_directive = object["$patch"].is_string() || object.group() == "apps" && has_directive(object.value());
    is_directive || !required.is_empty() && object["spec"][required].is_null() && is_called_patch()
}
