//! Temporary folders for copies of values files and manifests, which may hold passwords.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

use super::process::Watchdog;

/// A folder that only the user can enter. It is removed when this is dropped, or when a signal ends waitlint.
pub struct ScratchFolder {
    // The order matters: the watchdog is dismissed only after the folder is gone.
    folder: TempDir,
    _watchdog: Option<Watchdog>,
}

impl ScratchFolder {
    pub fn new() -> io::Result<Self> {
        Self::new_in(&std::env::temp_dir())
    }

    pub fn new_in(parent: &Path) -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("waitlint-").permissions(private).tempdir_in(parent)?;
        let watchdog = Watchdog::start(r#"command -p rm -rf -- "$1""#, &[folder.path().as_os_str()]);
        Ok(Self { folder, _watchdog: watchdog })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
