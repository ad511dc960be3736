//! Downloads one revision of a Git repository that holds a chart.
//!
//! The files go in a folder named after their commit, which never changes. A link to it stands for the revision, so a
//! branch can move while another run reads the old files.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{ChartSelector, DownloadSession, FetchFailure, RemoteChart};

/// An address from a manifest must not name a local folder or a program, and nobody is there to type a password.
pub const ENVIRONMENT: [(&str, &str); 3] =
    [("GIT_ALLOW_PROTOCOL", "http:https:ssh"), ("GIT_TERMINAL_PROMPT", "0"), ("GIT_LFS_SKIP_SMUDGE", "1")];

impl DownloadSession {
    pub(super) fn clone_revision(&self, chart: &RemoteChart, scratch: &Path) -> Result<PathBuf, FetchFailure> {
        let (url, revision) = (chart.repository.as_str(), chart.version.as_str());
        let git = |arguments: &[&str]| {
            let mut command = Command::new("git");
            command.args(["-c", "core.hooksPath=/dev/null"]).args(arguments).current_dir(scratch).envs(ENVIRONMENT);
            // Git sets these for a hook, such as pre-commit's, and they lead to the user's own checkout.
            command.env("GIT_DIR", scratch.join("git")).env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
            self.run(url, command.env("LC_ALL", "C"))
        };
        git(&["init", "--quiet", "--bare"])?;
        let fetched = match git(&["fetch", "--quiet", "--depth=1", "--", url, revision]) {
            // A plain web server cannot leave the history out.
            Err(said) if said.contains("dumb http") => git(&["fetch", "--quiet", "--", url, revision]),
            fetched => fetched,
        };
        fetched.map_err(|said| {
            // No server knows a commit by the start of its hash.
            if said.contains("couldn't find remote ref") && !revision.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                FetchFailure::unpublished(format!("it has no branch or tag `{revision}`"))
            } else {
                said.into()
            }
        })?;
        let commit = git(&["rev-parse", "FETCH_HEAD^{commit}"])?.stdout;
        let name = format!("commit-{}", String::from_utf8_lossy(&commit).trim());
        let (files, kept, link) = (scratch.join("files"), scratch.with_file_name(&name), scratch.join("link"));
        std::fs::create_dir(&files).map_err(|error| error.to_string())?;
        git(&["--work-tree=files", "read-tree", "--reset", "-u", "FETCH_HEAD"])?;
        // The rename fails if another run or revision has brought the same commit.
        if let Err(error) = std::fs::rename(&files, &kept)
            && !kept.is_dir()
        {
            return Err(error.to_string().into());
        }
        std::os::unix::fs::symlink(name, &link).map_err(|error| error.to_string())?;
        Ok(link)
    }
}

/// The chart in a download: for a Git repository its path there, and else the download itself.
pub fn chart_in(download: PathBuf, chart: &RemoteChart) -> Result<PathBuf, FetchFailure> {
    let Some(ChartSelector::Git(path)) = &chart.selector else { return Ok(download) };
    download.join(path).canonicalize().ok().filter(|real| real.starts_with(&download)).ok_or_else(|| FetchFailure {
        reason: format!("its revision `{}` has no {}", chart.version, path.display()),
        is_unpublished: !download.join(".gitmodules").exists(),
    })
}
