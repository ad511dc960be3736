//! Which kustomization takes in which files and folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::file_cache::Files;
use super::kustomize::Inputs;

#[derive(Debug, Default)]
pub struct Overlays {
    by_folder: BTreeMap<PathBuf, Inputs>,
}

impl Overlays {
    /// Reads the kustomizations of `folders`, and all that they take in.
    pub fn read(files: &Files, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut by_folder = BTreeMap::new();
        let mut pending: Vec<PathBuf> = folders.into_iter().collect();
        while let Some(folder) = pending.pop() {
            if let Some(read) = (!by_folder.contains_key(&folder)).then(|| Inputs::of(files, &folder)).flatten() {
                pending.extend(read.children.iter().cloned());
                by_folder.insert(folder, read);
            }
        }
        Self { by_folder }
    }

    pub fn all(&self) -> impl Iterator<Item = &Inputs> {
        self.by_folder.values()
    }

    /// The kustomization of `folder` and all below it, with those that are applied later first.
    fn family(&self, folder: &Path) -> Vec<&Inputs> {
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
        self.family(folder).into_iter().flat_map(Inputs::files).collect()
    }

    /// Of the kustomizations that are `eligible`, those that no other takes in.
    pub fn tops(&self, eligible: impl Fn(&Inputs) -> bool) -> Vec<&Path> {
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
