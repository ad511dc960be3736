//! Which kustomization takes in which files and folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::paths;
use crate::manifest::{self, Fields, Source};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Debug, Default)]
pub struct Kustomization {
    pub file: PathBuf,
    /// It only patches what takes it in, so it is never built alone.
    pub is_component: bool,
    /// The folders of its bases and components.
    children: Vec<PathBuf>,
    pub resources: Vec<PathBuf>,
    pub patches: Vec<PathBuf>,
    /// Inputs of generators, which need not be YAML at all.
    pub data: Vec<PathBuf>,
    /// What kustomize would download.
    pub remote: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Overlays {
    by_folder: BTreeMap<PathBuf, Kustomization>,
}

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

pub fn is_kustomization_name(file: &Path) -> bool {
    FILE_NAMES.contains(&paths::file_name(file))
}

impl Kustomization {
    /// `None` if the file is a manifest that only has this name, as one of Flux's Kustomizations may be.
    fn read(folder: &Path) -> Option<Self> {
        let mut read = Self { file: file_in(folder)?, ..Self::default() };
        let documents = Source::from_file(&read.file).ok().and_then(|source| manifest::parse_values(&source).ok());
        let Some(document) = documents.and_then(|documents| documents.into_iter().next()) else { return Some(read) };
        if !document.api_version().is_empty() && document.group() != "kustomize.config.k8s.io" {
            return None;
        }
        read.is_component = document.kind() == "Component";
        let listed = |keys: &'static [&str]| keys.iter().flat_map(|key| document[key].items());
        let generated = listed(&["configMapGenerator", "secretGenerator"]).flat_map(|generator| {
            let files = generator["files"].texts().map(|file| file.split_once('=').map_or(file, |(_, path)| path));
            files.chain(generator["envs"].texts()).chain(generator["env"].as_str())
        });
        let patches = listed(&["patchesStrategicMerge", "patches", "patchesJson6902", "replacements"]);
        let plugins = listed(&["generators", "transformers", "validators", "configurations", "crds"]);
        read.resources = read.resolve(folder, listed(&["resources", "bases", "components"]).filter_map(Value::as_str));
        read.patches = read.resolve(folder, patches.filter_map(|patch| patch.as_str().or(patch["path"].as_str())));
        let others = plugins.filter_map(Value::as_str).chain(document["openapi"]["path"].as_str());
        read.data = read.resolve(folder, generated.chain(others));
        Some(read)
    }

    /// The files among `entries`. Folders and addresses are noted, and inline patches are skipped.
    fn resolve<'a>(&mut self, folder: &Path, entries: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for entry in entries.filter(|entry| !entry.trim().contains('\n')) {
            match folder.join(entry).canonicalize() {
                Ok(path) if path.is_dir() => self.children.push(path),
                Ok(path) => files.push(path),
                Err(_) if is_address(entry) => self.remote.push(entry.to_owned()),
                Err(_) => {}
            }
        }
        files
    }

    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.resources.iter().chain(&self.patches).chain(&self.data).chain([&self.file])
    }
}

/// A URL, or one of kustomize's short forms: `git@host:path` and `github.com/owner/repository`.
fn is_address(entry: &str) -> bool {
    let host = entry.split_once(['/', ':']).map_or("", |(host, _)| host);
    !entry.trim().contains(' ')
        && (entry.contains("://")
            || entry.starts_with("git::")
            || host.contains('@')
            || host.eq_ignore_ascii_case("github.com"))
}

impl Overlays {
    /// Reads the kustomizations of `folders`, and all that they take in.
    pub fn read(folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut by_folder = BTreeMap::new();
        let mut pending: Vec<PathBuf> = folders.into_iter().collect();
        while let Some(folder) = pending.pop() {
            if let Some(read) = (!by_folder.contains_key(&folder)).then(|| Kustomization::read(&folder)).flatten() {
                pending.extend(read.children.iter().cloned());
                by_folder.insert(folder, read);
            }
        }
        Self { by_folder }
    }

    pub fn all(&self) -> impl Iterator<Item = &Kustomization> {
        self.by_folder.values()
    }

    /// The kustomization of `folder` and all below it, with those that are applied later first.
    pub fn family(&self, folder: &Path) -> Vec<&Kustomization> {
        let mut seen = BTreeSet::new();
        let mut family = Vec::new();
        let mut pending = vec![folder];
        while let Some(folder) = pending.pop() {
            if let Some(member) = self.by_folder.get(folder).filter(|_| seen.insert(folder)) {
                pending.extend(member.children.iter().map(PathBuf::as_path));
                family.push(member);
            }
        }
        family
    }

    pub fn inputs(&self, folder: &Path) -> BTreeSet<&PathBuf> {
        self.family(folder).into_iter().flat_map(Kustomization::inputs).collect()
    }

    /// Of the kustomizations that are `eligible`, those that no other takes in.
    pub fn tops(&self, eligible: impl Fn(&Kustomization) -> bool) -> Vec<&Path> {
        let candidates = self.by_folder.iter().filter(|(_, read)| !read.is_component && eligible(read));
        let mut families: Vec<_> = candidates.map(|(folder, read)| (folder, read, self.family(folder))).collect();
        // Going by size, and not by who is taken in, leaves one member of a cycle for kustomize to refuse.
        families.sort_by_key(|(_, _, family)| std::cmp::Reverse(family.len()));
        let mut taken = BTreeSet::new();
        let mut tops = Vec::new();
        for (folder, read, family) in families {
            if !taken.contains(&read.file) {
                taken.extend(family.iter().map(|member| &member.file));
                tops.push(folder.as_path());
            }
        }
        tops.sort();
        tops
    }
}
