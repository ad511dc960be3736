//! The files that this process has read, so that no report replaces one.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::sync::{LazyLock, Mutex};

use foldhash::HashSet;

use super::memo::locked;

/// By device and inode, which are the same under each of a file's names.
static FILES: LazyLock<Mutex<HashSet<(u64, u64)>>> = LazyLock::new(Mutex::default);

pub fn note(file: &Metadata) {
    locked(&FILES).insert((file.dev(), file.ino()));
}

pub fn contains(file: &Metadata) -> bool {
    locked(&FILES).contains(&(file.dev(), file.ino()))
}
