//! Keeps what Helm and kustomize printed, from one run to the next.
//!
//! An entry is a gzip file that is renamed into place, so another run sees all of it or none, and one that a crash cut
//! short fails its checksum. Whatever goes wrong here, the render is just made again.

use std::fs::{DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use crate::base::order::Order;

const MAX_BYTES: u64 = 256 << 20;
/// A file takes at least this much of a disk.
const BLOCK: u64 = 4096;
const PRINTED: u8 = b'+';
const REFUSED: u8 = b'-';

/// What a tool printed, or why it refused.
pub type ToolOutput = Result<Vec<u8>, String>;

pub struct DiskCache {
    folder: PathBuf,
    max_bytes: u64,
    is_private: OnceLock<bool>,
    /// The bytes that this run has written.
    written: AtomicU64,
}

impl DiskCache {
    pub fn new(cache: &Path) -> Self {
        let folder = cache.join("renders");
        Self { folder, max_bytes: MAX_BYTES, is_private: OnceLock::new(), written: AtomicU64::new(0) }
    }

    /// Renders hold Secrets, and decide what is reported, so a folder that others can enter is not used.
    fn folder(&self) -> Option<&Path> {
        let is_private = || {
            let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
            made.and_then(|()| self.folder.metadata())
                .is_ok_and(|folder| folder.uid() == rustix::process::geteuid().as_raw() && folder.mode() & 0o077 == 0)
        };
        self.is_private.get_or_init(is_private).then_some(&self.folder)
    }

    /// The folder, if this run has passed it over for its owner or its mode.
    pub fn passed_over(&self) -> Option<&Path> {
        (self.is_private.get() == Some(&false) && self.folder.is_dir()).then_some(&self.folder)
    }

    pub fn get(&self, key: &str) -> Option<ToolOutput> {
        let file = File::open(self.folder()?.join(key)).ok()?;
        let mut bytes = Vec::new();
        GzDecoder::new(&file).read_to_end(&mut bytes).ok()?;
        file.set_modified(SystemTime::now()).ok();
        match bytes.pop()? {
            PRINTED => Some(Ok(bytes)),
            _ => String::from_utf8(bytes).ok().map(Err),
        }
    }

    pub fn put(&self, key: &str, outcome: &ToolOutput) {
        let Some(size) = self.folder().and_then(|folder| write(folder, key, outcome).ok()) else { return };
        // Room is made at a run's first write, and again whenever the run has used that room up.
        let room = self.max_bytes / 4;
        let before = self.written.fetch_add(size, Ordering::Relaxed);
        if before == 0 || before / room != (before + size) / room {
            self.shrink_to(self.max_bytes - room);
        }
    }

    /// Drops the entries that were used longest ago, and with them what a killed run left.
    fn shrink_to(&self, most: u64) {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
        entries.order_by_key(|(file, _)| std::cmp::Reverse(file.modified().ok()));
        let mut total = 0;
        for (file, path) in entries {
            total += file.len().next_multiple_of(BLOCK);
            if total > most {
                std::fs::remove_file(path).ok();
            }
        }
    }
}

/// `WAITLINT_CACHE`, or else waitlint's folder in the user's cache.
pub fn cache_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    std::path::absolute(variable("WAITLINT_CACHE").or_else(|| Some(shared()?.join("waitlint")))?).ok()
}

/// Gives the space that the entry takes.
fn write(folder: &Path, key: &str, outcome: &ToolOutput) -> io::Result<u64> {
    let (bytes, mark) = outcome.as_ref().map_or_else(|said| (said.as_bytes(), REFUSED), |printed| (printed, PRINTED));
    let mut packed = GzEncoder::new(tempfile::NamedTempFile::new_in(folder)?, Compression::fast());
    packed.write_all(bytes)?;
    packed.write_all(&[mark])?;
    Ok(packed.finish()?.persist(folder.join(key))?.metadata()?.len().next_multiple_of(BLOCK))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn it_stays_within_its_size_and_keeps_the_newest() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache { max_bytes: 16 * BLOCK, ..DiskCache::new(folder.path()) };
        for number in 0..100 {
            cache.put(&number.to_string(), &Ok(vec![number]));
            assert!(cache.folder.read_dir().unwrap().count() <= 16);
            let age = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(number.into());
            File::open(cache.folder.join(number.to_string())).unwrap().set_modified(age).unwrap();
        }
        assert_eq!((cache.get("99"), cache.get("0")), (Some(Ok(vec![99])), None));
    }

    #[test]
    fn an_entry_that_was_cut_short_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::new(folder.path());
        cache.put("key", &Err("no".to_owned()));
        assert_eq!(cache.get("key"), Some(Err("no".to_owned())));
        let whole = std::fs::read(cache.folder.join("key")).unwrap();
        for length in 0..whole.len() {
            std::fs::write(cache.folder.join("key"), &whole[..length]).unwrap();
            assert_eq!(cache.get("key"), None, "{length}");
        }
    }

    #[test]
    fn a_folder_that_others_can_enter_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        DiskCache::new(folder.path()).put("key", &Ok(Vec::new()));
        let cache = DiskCache::new(folder.path());
        assert_eq!(cache.folder.join("key").metadata().unwrap().mode() & 0o077, 0);
        std::fs::set_permissions(&cache.folder, PermissionsExt::from_mode(0o755)).unwrap();
        assert_eq!((cache.get("key"), cache.passed_over()), (None, Some(cache.folder.as_path())));
    }
}
