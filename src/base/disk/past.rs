//! A checkout as a commit has it, described by how it differs from the work tree.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};

use super::any_within;
use super::view::read_folder;

/// No path here has a link in it.
#[derive(Clone, Debug)]
pub struct Past {
    pub top: PathBuf,
    /// The files and folders that are new, gone or altered.
    pub changed: BTreeSet<PathBuf>,
    /// A temporary folder laid out like `top`, with the commit's version of each changed file.
    pub copy: PathBuf,
    /// Paths that the commit lacks, and for which the work tree's version is used.
    pub from_work_tree: Vec<PathBuf>,
}

impl Past {
    /// Whether the change has touched this path, anything in it, or a folder above it.
    pub(super) fn differs_at(&self, path: &Path) -> bool {
        any_within(&self.changed, path) || self.replacement(path).is_some()
    }

    /// Where to look for a changed path, in place of the work tree.
    pub(super) fn replacement(&self, path: &Path) -> Option<PathBuf> {
        let is_kept = || self.from_work_tree.iter().any(|kept| path.starts_with(kept) || kept.starts_with(path));
        let is_changed = path.ancestors().any(|path| self.changed.contains(path));
        (is_changed && !is_kept()).then(|| self.in_copy(path))?
    }

    pub(super) fn has_copy_of(&self, path: &Path) -> bool {
        self.in_copy(path).is_some_and(|copy| copy.symlink_metadata().is_ok())
    }

    fn in_copy(&self, path: &Path) -> Option<PathBuf> {
        path.strip_prefix(&self.top).ok().map(|inside| self.copy.join(inside))
    }

    pub(super) fn kind_of(&self, path: &Path) -> io::Result<FileType> {
        // A folder that is gone is not among the changes, though its files are.
        let kept = || self.in_copy(path).filter(|copy| copy.is_dir());
        Ok(self.replacement(path).or_else(kept).as_deref().unwrap_or(path).symlink_metadata()?.file_type())
    }

    pub(super) fn list(&self, folder: &Path) -> Vec<(OsString, FileType)> {
        let both = self.in_copy(folder).into_iter().chain([folder.to_owned()]);
        let names: BTreeSet<OsString> = both.flat_map(|it| read_folder(&it)).flatten().map(|(name, _)| name).collect();
        names.into_iter().filter_map(|name| self.kind_of(&folder.join(&name)).ok().map(|kind| (name, kind))).collect()
    }
}
