//! Sorts the files of a walk into charts, overlays and plain manifests, and picks those that the run is about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::chart::{self, Part};
use super::file::File;
use super::file_cache::Files;
use super::overlay::Overlays;
use super::scope::Scope;
use super::{helmfile, kustomize};
use crate::base::disk::Disk;
use crate::base::parallel;
use crate::base::path_set::PathSet;
use crate::manifest::{Fields, Object};

pub struct Entry {
    /// Where the walk found it, which may be a link.
    pub path: PathBuf,
    pub real: PathBuf,
    pub role: Role,
    pub file: Arc<File>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Deployed as it stands, with its folder.
    Plain,
    /// Whole objects that an overlay or a chart's `crds/` takes in.
    Included,
    /// Values, a kustomization or a patch. Its syntax matters, but it holds no whole object.
    Settings,
}

pub struct Inventory {
    pub entries: Vec<Entry>,
    /// The charts that were named, whole or in part, and those that are built from one of them.
    pub charts: BTreeSet<PathBuf>,
    pub other_charts: BTreeSet<PathBuf>,
    pub helmfiles: Vec<PathBuf>,
    pub overlays: Overlays,
}

impl Inventory {
    pub fn take(listed: &BTreeSet<PathBuf>, scope: &Scope, files: &Files) -> Self {
        let folders = Vec::from_iter(listed.iter().filter_map(|path| path.parent()).collect::<HashSet<&Path>>());
        let around: HashMap<_, _> =
            parallel::map(&folders, |&it| (it, chart::around(&files.disk, it))).into_iter().collect();
        let mut charts = BTreeSet::new();
        let mut parts: Vec<(&Path, Option<Part>)> = Vec::new();
        let (mut kustomized, mut helmfiles) = (Vec::new(), Vec::new());
        for path in listed {
            let Some(folder) = path.parent() else { continue };
            let chart = around.get(folder).and_then(Option::as_ref);
            let part = chart.and_then(|chart| chart::part(&files.disk, chart, path));
            if matches!(part, None | Some(Part::Guest)) && helmfile::is_helmfile(path) {
                helmfiles.push(path.clone());
                continue;
            }
            if matches!(part, None | Some(Part::Guest)) && chart::is_archive(path) {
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
        let resources: PathSet = overlays.all().flat_map(|read| &read.resources).collect();
        let settings: PathSet = overlays.all().flat_map(|read| read.patches.iter().chain([&read.file])).collect();
        let data: PathSet = overlays.all().flat_map(|read| &read.data).collect();
        // A template that is a link is judged with its chart, wherever its text lies.
        let templates =
            parts.iter().filter(|(path, part)| *part == Some(Part::Body) && path.iter().any(|it| it == "templates"));
        let templates: PathSet = templates.map(|(path, _)| files.real(path)).collect();
        let read = |&(path, part): &(&Path, Option<Part>)| {
            let real = files.real(path);
            let role = match part {
                _ if resources.contains(&real) => Role::Included,
                _ if settings.contains(&real) || settings.contains(path) => Role::Settings,
                _ if data.contains(&real) || templates.contains(&real) => return None,
                Some(Part::Body) => return None,
                Some(Part::Settings) => Role::Settings,
                Some(Part::Definitions) => Role::Included,
                Some(Part::Guest) | None => Role::Plain,
            };
            let file = files.get(path);
            let is_stray_patch = role == Role::Plain && file.objects.iter().any(|it| is_fragment(it, path));
            Some(Entry { path: path.to_owned(), real, role: if is_stray_patch { Role::Settings } else { role }, file })
        };
        let entries = parallel::map(&parts, read).into_iter().flatten().collect();
        let other_charts = around.into_values().flatten().filter(|chart| !charts.contains(chart)).collect();
        let mut inventory = Self { entries, charts, other_charts, helmfiles, overlays };
        inventory.add_borrowers(files);
        inventory
    }

    fn add_borrowers(&mut self, files: &Files) {
        let mut borrowers: HashMap<PathBuf, Vec<PathBuf>> = HashMap::default();
        for chart in self.other_charts.iter().filter(|_| !self.charts.is_empty()) {
            for lender in chart::borrowed(files, chart).iter().filter_map(|folder| chart::around(&files.disk, folder)) {
                borrowers.entry(lender).or_default().push(chart.clone());
            }
        }
        let mut pending: Vec<PathBuf> = self.charts.iter().cloned().collect();
        while let Some(chart) = pending.pop() {
            pending.extend(borrowers.remove(&chart).into_iter().flatten());
            self.other_charts.remove(&chart);
            self.charts.insert(chart);
        }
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
            .filter(move |entry| entry.role != Role::Settings && seen.insert(entry.real.as_os_str()));
        whole.flat_map(|entry| &entry.file.objects)
    }

    /// The overlays to build: the outermost in each folder that was named, and those that take in any other named part.
    pub fn named_overlays<'a>(&'a self, disk: &Disk, targets: &[PathBuf], scope: &Scope) -> Vec<&'a Path> {
        let folders: Vec<&PathBuf> = targets.iter().filter(|target| disk.is_dir(target)).collect();
        let mut chosen = self
            .overlays
            .tops(|read| scope.names(&read.file) && folders.iter().any(|folder| read.file.starts_with(folder)));
        let built: PathSet = chosen.iter().flat_map(|top| self.overlays.inputs(top)).collect();
        let files: PathSet = targets.iter().collect();
        let is_named = |input: &PathBuf| scope.names(input) || self.charts.contains(input);
        let is_left = |input: &&PathBuf| (files.contains(input) || !built.contains(input)) && is_named(input);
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
