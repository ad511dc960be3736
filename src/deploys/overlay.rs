//! Which kustomization takes in which files and folders.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::base::order::Order;
use crate::base::parallel;
use crate::render::kustomize::OverlayInputs;
use crate::source::Snapshot;

#[derive(Debug, Default)]
pub struct Overlays {
    /// In the order of their folders.
    all: Vec<Overlay>,
}

#[derive(Debug)]
struct Overlay {
    folder: PathBuf,
    inputs: OverlayInputs,
    /// The positions of its bases and components.
    children: Vec<usize>,
}

impl Overlays {
    /// Reads the kustomizations of `folders`, and all that they take in.
    pub fn read(files: &Snapshot, mut folders: Vec<PathBuf>) -> Self {
        let (mut overlays, mut seen) = (Self::default(), HashSet::default());
        while !folders.is_empty() {
            folders.retain(|folder| seen.insert(folder.clone()));
            let read = |folder: &PathBuf| {
                Some(Overlay {
                    folder: folder.clone(),
                    inputs: OverlayInputs::of(files, folder)?,
                    children: Vec::new(),
                })
            };
            let more: Vec<Overlay> = parallel::map(&folders, read).into_iter().flatten().collect();
            folders = more.iter().flat_map(|overlay| overlay.inputs.children.iter().cloned()).collect();
            overlays.all.extend(more);
        }
        overlays.all.order_by(|one, other| one.folder.cmp(&other.folder));
        for at in 0..overlays.all.len() {
            let children = overlays.all[at].inputs.children.iter().filter_map(|child| overlays.position(child));
            overlays.all[at].children = children.collect();
        }
        overlays
    }

    pub fn all(&self) -> impl Iterator<Item = &OverlayInputs> {
        self.all.iter().map(|overlay| &overlay.inputs)
    }

    pub fn position(&self, folder: &Path) -> Option<usize> {
        self.all.binary_search_by(|overlay| overlay.folder.as_path().cmp(folder)).ok()
    }

    /// The positions of a kustomization and of all below it.
    fn family(&self, top: usize) -> Vec<usize> {
        let (mut family, mut seen) = (vec![top], HashSet::from_iter([top]));
        let mut next = 0;
        while let Some(&member) = family.get(next) {
            family.extend(self.all[member].children.iter().filter(|child| seen.insert(**child)));
            next += 1;
        }
        family
    }

    /// The files and charts that an overlay and its bases name, each once.
    pub fn inputs(&self, folder: &Path) -> Vec<&PathBuf> {
        let mut seen = HashSet::default();
        let family = self.position(folder).into_iter().flat_map(|top| self.family(top));
        family.flat_map(|member| self.all[member].inputs.files()).filter(|file| seen.insert(file.as_os_str())).collect()
    }

    /// Of the kustomizations that are `eligible`, those that no other takes in.
    pub fn tops(&self, eligible: impl Fn(&OverlayInputs) -> bool) -> Vec<&Path> {
        let candidates = self.all().enumerate().filter(|(_, read)| !read.is_component && eligible(read));
        let mut families: Vec<Vec<usize>> = candidates.map(|(at, _)| self.family(at)).collect();
        // Going by size, and not by who is taken in, leaves one member of a cycle for kustomize to refuse.
        families.order_by_key(|family| std::cmp::Reverse(family.len()));
        let (mut is_taken, mut tops) = (vec![false; self.all.len()], Vec::new());
        for family in families {
            if !is_taken[family[0]] {
                family.iter().for_each(|&member| is_taken[member] = true);
                tops.push(family[0]);
            }
        }
        tops.sort_unstable();
        tops.into_iter().map(|top| self.all[top].folder.as_path()).collect()
    }
}
