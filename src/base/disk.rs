//! The door to the disk: which paths a checkout may lead to, what a run sees there, and the one way to replace a file.

mod past;
mod view;
mod walk;
mod write;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use past::Past;
pub use view::Disk;
pub use walk::Walk;
pub use write::{replace, replace_all};

/// The folders and files that may be reached. A checkout is unvetted, so each path that it names is held to these.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bounds(Vec<PathBuf>);

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("leads out of the checkout")]
    Outside,
    #[error("does not exist")]
    Missing,
    #[error("cannot be read: {0}")]
    Unreadable(Arc<io::Error>),
}

impl Bounds {
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self::on(&Disk::default(), paths)
    }

    /// Those that do not exist are left out.
    pub fn on(disk: &Disk, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(paths.into_iter().filter_map(|path| disk.real(path.as_ref())).collect())
    }

    /// The path with its links resolved, if it exists within the bounds.
    pub fn admit(&self, path: &Path) -> Result<PathBuf, Refusal> {
        self.hold(path.canonicalize().map_err(Arc::new))
    }

    /// [`Bounds::admit`], for a path that has been resolved.
    pub fn hold(&self, real: Result<PathBuf, Arc<io::Error>>) -> Result<PathBuf, Refusal> {
        match real {
            Ok(real) if self.holds(&real) => Ok(real),
            Ok(_) => Err(Refusal::Outside),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Refusal::Missing),
            Err(error) => Err(Refusal::Unreadable(error)),
        }
    }

    /// Whether writing to `path`, which need not exist, would land within the bounds.
    pub fn admits_write(&self, path: &Path) -> bool {
        write::target_of(path).is_ok_and(|target| self.holds(&target))
    }

    fn holds(&self, real: &Path) -> bool {
        // Git's own files hold the token that CI cloned with, and are no part of what was committed.
        let is_in = |root: &PathBuf| real.strip_prefix(root).is_ok_and(|rest| rest.iter().all(|name| name != ".git"));
        self.0.iter().any(is_in)
    }
}

/// Whether any of `paths` is `top`, or lies in it.
pub fn any_within(paths: &BTreeSet<PathBuf>, top: &Path) -> bool {
    paths.range(top.to_owned()..).next().is_some_and(|first| first.starts_with(top))
}

/// A regular file of at most `limit` bytes, by a path that has been admitted. A pipe or a device would block or never end.
pub fn read_regular(real: &Path, limit: u64) -> Result<Vec<u8>, Refusal> {
    let read = real.metadata().and_then(|metadata| match metadata.len() {
        _ if !metadata.is_file() => Err(io::Error::other("it is no regular file")),
        length if length > limit => Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20))),
        _ => {
            super::files_read::note(&metadata);
            std::fs::read(real)
        }
    });
    read.map_err(|error| Refusal::Unreadable(error.into()))
}
