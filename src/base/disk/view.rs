//! Files and folders as one run sees them: as they are, or as they were before a change.
//!
//! The system is asked about each just once, so a view takes the disk to stay as it first saw it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::FileType;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::Gitignore;
use rustix::io::Errno;

use super::{Past, any_within};
use crate::base::git::Git;
use crate::base::memo::Memo;
use crate::base::order::Order;

/// No system opens a longer path. It also bounds the recursion.
const MAX_PATH: usize = 4096;
/// As on Linux.
const MAX_LINKS: usize = 40;

type Shared<T> = Result<Arc<T>, Arc<io::Error>>;
pub(super) type FolderEntries = [(OsString, FileType)];

pub struct ResolvedPath {
    /// With no link in it.
    pub real: PathBuf,
    pub kind: FileType,
}

/// Paths are kept by their bytes, which hash faster than their steps.
#[derive(Default)]
pub struct Disk {
    past: Option<Past>,
    resolved: Memo<OsString, Shared<ResolvedPath>>,
    listed: Memo<OsString, Shared<FolderEntries>>,
    /// By the folder that each holds in, and its file.
    pub(super) ignore_lists: Memo<(PathBuf, PathBuf), Arc<Gitignore>>,
    /// What Git tracks in each checkout.
    tracked: Memo<PathBuf, Arc<BTreeSet<PathBuf>>>,
}

impl Disk {
    pub fn at(past: Past) -> Self {
        Self { past: Some(past), ..Self::default() }
    }

    pub fn resolve(&self, path: &Path) -> Shared<ResolvedPath> {
        self.resolved.get(path.as_os_str(), || {
            if path.as_os_str().len() >= MAX_PATH {
                return Err(Arc::new(Errno::NAMETOOLONG.into()));
            }
            if path.is_relative() {
                return self.resolve(&std::path::absolute(path)?);
            }
            let mut steps = path.components();
            let resolved = match (steps.next_back(), steps.as_path()) {
                (Some(last), above) if above.has_root() => self.descend(&*self.resolve(above)?, last.as_ref())?,
                _ => ResolvedPath { real: "/".into(), kind: self.kind_of(Path::new("/"))? },
            };
            Ok(Arc::new(resolved))
        })
    }

    /// Links are followed in a loop, since a chain of long ones would be too deep to recurse on.
    fn descend(&self, from: &ResolvedPath, way: &Path) -> io::Result<ResolvedPath> {
        let (mut real, mut kind, mut way) = (from.real.clone(), from.kind, way.to_owned());
        'links: for _ in 0..=MAX_LINKS {
            let mut steps = way.components();
            while let Some(step) = steps.next() {
                match step {
                    _ if !kind.is_dir() => return Err(Errno::NOTDIR.into()),
                    Component::ParentDir => drop(real.pop()),
                    Component::CurDir => {}
                    step => real.push(step),
                }
                let found = self.kind_of(&real)?;
                if found.is_symlink() {
                    way = self.stored(&real).read_link()?.join(steps.as_path());
                    real.pop();
                    continue 'links;
                }
                kind = found;
            }
            return Ok(ResolvedPath { real, kind });
        }
        Err(Errno::LOOP.into())
    }

    /// Where the link at `path` points, if there is one. The folders above it must be no links.
    pub fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.kind_of(path).ok().filter(FileType::is_symlink).and_then(|_| self.stored(path).read_link().ok())
    }

    /// The type of what is at a path, without following a link there. The folders above it must not be links.
    pub fn kind_of(&self, path: &Path) -> io::Result<FileType> {
        let listed = || {
            let (listing, name) = (self.listed.peek(path.parent()?.as_os_str())?.ok()?, path.file_name()?);
            listing.binary_search_by_key(&name, |(own, _)| own).ok().map(|at| listing[at].1)
        };
        match (listed(), &self.past) {
            (Some(kind), _) => Ok(kind),
            (None, Some(past)) if past.differs_at(path) => past.kind_of(path),
            (None, _) => Ok(path.symlink_metadata()?.file_type()),
        }
    }

    /// In order of name.
    pub(super) fn list(&self, folder: &Path) -> Shared<FolderEntries> {
        let real = &self.resolve(folder)?.real;
        self.listed.get(real.as_os_str(), || {
            let mut listing = match &self.past {
                Some(past) if past.differs_at(real) => past.list(real),
                _ => read_folder(real)?,
            };
            listing.order_by(|one, other| one.0.cmp(&other.0));
            Ok(listing.into())
        })
    }

    /// In order of name. There are none where it cannot be read.
    pub fn entries(&self, folder: &Path) -> Vec<PathBuf> {
        self.list(folder).iter().flat_map(|listing| listing.iter()).map(|(name, _)| folder.join(name)).collect()
    }

    /// What to open for the contents of a file. In the work tree that is the path itself, which may be a pipe's.
    pub fn location(&self, file: &Path) -> Result<PathBuf, Arc<io::Error>> {
        if self.past.is_some() { Ok(self.stored(&self.resolve(file)?.real)) } else { Ok(file.to_owned()) }
    }

    fn stored(&self, real: &Path) -> PathBuf {
        self.past.as_ref().and_then(|past| past.replacement(real)).unwrap_or_else(|| real.to_owned())
    }

    /// Whether this view agrees with the work tree at a real path and everywhere below it.
    pub fn is_current(&self, real: &Path) -> bool {
        self.past.as_ref().is_none_or(|past| !past.differs_at(real))
    }

    /// The files and folders in which this commit differs from the work tree.
    pub fn changed(&self) -> impl Iterator<Item = &PathBuf> {
        self.past.iter().flat_map(|past| &past.changed)
    }

    /// Whether Git tracks this file of `checkout`, or any in this folder. Where Git cannot say, it tracks none.
    pub(super) fn is_tracked(&self, checkout: &Path, path: &Path) -> bool {
        let listed = || Git { heeds_hook: false, ..Git::new(checkout) }.paths(&["ls-files", "-z"]);
        let tracked = self.tracked.get(checkout, || Arc::new(listed().unwrap_or_default()));
        any_within(&tracked, path) || self.past.as_ref().is_some_and(|past| past.has_copy_of(path))
    }

    pub fn real(&self, path: &Path) -> Option<PathBuf> {
        self.resolve(path).ok().map(|it| it.real.clone())
    }

    pub fn size(&self, file: &Path) -> Option<u64> {
        Some(self.location(file).ok()?.metadata().ok()?.len())
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.resolve(path).is_ok()
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.resolve(path).is_ok_and(|it| it.kind.is_file())
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        self.resolve(path).is_ok_and(|it| it.kind.is_dir())
    }
}

pub(super) fn read_folder(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let entries = folder.read_dir()?.flatten();
    Ok(entries.filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?))).collect())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn it_agrees_with_the_system_on_every_short_path() {
        let top = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(top.path().join("folder/folder")).unwrap();
        std::fs::write(top.path().join("folder/file"), "").unwrap();
        for (name, target) in [("link", "folder/folder"), ("folder/link", "../folder/file"), ("file", "file")] {
            symlink(target, top.path().join(name)).unwrap();
        }
        symlink(top.path().join("link/../."), top.path().join("folder/folder/link")).unwrap();
        let (disk, mut paths) = (Disk::default(), vec![top.path().to_owned()]);
        disk.entries(&top.path().join("folder"));
        for _ in 0..4 {
            paths =
                paths.iter().flat_map(|path| ["folder", "file", "link", ".."].map(|step| path.join(step))).collect();
            for path in &paths {
                let ours = disk.resolve(path).map(|it| it.real.clone()).map_err(|error| error.kind());
                assert_eq!(ours, path.canonicalize().map_err(|error| error.kind()), "{path:?}");
                assert_eq!((disk.is_file(path), disk.is_dir(path)), (path.is_file(), path.is_dir()), "{path:?}");
            }
        }
    }
}
