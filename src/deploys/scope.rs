//! The part of a repository that a run reports on. The rest is only in sight.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::base::globs::PathGlobs;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub include: Option<PathGlobs>,
    pub exclude: Vec<PathGlobs>,
}

impl Filter {
    pub fn excludes(&self, file: &Path) -> bool {
        self.exclude.iter().any(|globs| globs.matches(file, false))
    }

    /// Whether the walk need not enter this folder.
    pub fn prunes(&self, folder: &Path) -> bool {
        self.exclude.iter().any(|globs| !globs.has_exceptions() && globs.matches(folder, true))
    }

    pub fn admits(&self, file: &Path) -> bool {
        !self.excludes(file) && self.include.as_ref().is_none_or(|globs| globs.matches(file, false))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub filter: Filter,
    named: HashSet<PathBuf>,
    /// The charts, and the inputs of the overlays, of which some part was named.
    implied: HashSet<PathBuf>,
}

impl Scope {
    pub fn new(named: impl IntoIterator<Item = PathBuf>, filter: Filter) -> Self {
        Self { filter, named: named.into_iter().collect(), implied: HashSet::default() }
    }

    pub fn imply(&mut self, path: &Path) {
        self.implied.insert(path.to_owned());
    }

    /// Whether the user named this file, or a folder above it.
    pub fn names(&self, file: &Path) -> bool {
        file.ancestors().any(|path| self.named.contains(path)) && self.filter.admits(file)
    }

    pub fn covers(&self, file: &Path) -> bool {
        self.names(file) || file.ancestors().any(|path| self.implied.contains(path)) && !self.filter.excludes(file)
    }
}
