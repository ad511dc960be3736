//! Asks the user's `git` about a checkout, which it only reads.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::process;
use super::text::printable;

const TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Git {
    pub folder: PathBuf,
    /// An index in place of the checkout's own.
    pub index: Option<PathBuf>,
    /// Whether to keep GIT_DIR and the like, which Git sets for a hook. They are wrong for a submodule or another checkout.
    pub heeds_hook: bool,
}

impl Git {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), index: None, heeds_hook: true }
    }

    /// Runs no hook, downloads nothing and refreshes no index.
    pub fn run(&self, arguments: &[impl AsRef<OsStr>]) -> miette::Result<Vec<u8>> {
        let mut command = Command::new("git");
        for setting in ["hooksPath=/dev/null", "fsmonitor=false", "sparseCheckout=false", "splitIndex=false"] {
            command.args(["-c", &format!("core.{setting}")]);
        }
        command.args(["-c", "submodule.recurse=false"]).args(arguments).current_dir(&self.folder);
        command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_LFS_SKIP_SMUDGE", "1")]);
        if !self.heeds_hook {
            ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"].iter().for_each(|name| _ = command.env_remove(name));
        }
        let output =
            process::capture(command.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index))), TIME_LIMIT)?;
        if !output.status.success() {
            miette::bail!("git says: {}", printable(String::from_utf8_lossy(&output.stderr).trim()));
        }
        Ok(output.stdout)
    }

    pub fn line(&self, arguments: &[&str]) -> miette::Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim().to_owned())
    }

    pub fn paths(&self, arguments: &[&str]) -> miette::Result<BTreeSet<PathBuf>> {
        let listing = self.run(arguments)?;
        let names = listing.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| self.folder.join(OsStr::from_bytes(name))).collect())
    }
}
