//! The door to the disk: which paths a checkout may lead to, and the one way to replace a file.

mod write;

use std::io;
use std::path::{Path, PathBuf};

pub use write::{replace, replace_all};

/// The folders and files that may be reached. A checkout is unvetted, so each path that it names is held to these.
#[derive(Clone, Debug, Default)]
pub struct Bounds(Vec<PathBuf>);

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("leads out of the checkout")]
    Outside,
    #[error("does not exist")]
    Missing,
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
}

impl Bounds {
    /// Those that do not exist are left out.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()).collect())
    }

    /// The path with its links resolved, if it exists within the bounds.
    pub fn admit(&self, path: &Path) -> Result<PathBuf, Refusal> {
        match path.canonicalize() {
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

    /// A regular file of at most `limit` bytes. A pipe or a device would block or never end.
    pub fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, Refusal> {
        let real = self.admit(path)?;
        let read = real.metadata().and_then(|metadata| match metadata.len() {
            _ if !metadata.is_file() => Err(io::Error::other("it is no regular file")),
            length if length > limit => Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20))),
            _ => std::fs::read(&real),
        });
        read.map_err(Refusal::Unreadable)
    }

    fn holds(&self, real: &Path) -> bool {
        // Git's own files hold the token that CI cloned with, and are no part of what was committed.
        let is_in = |root: &PathBuf| real.strip_prefix(root).is_ok_and(|rest| rest.iter().all(|name| name != ".git"));
        self.0.iter().any(is_in)
    }
}
