//! A copy of the commit that a change starts from, for `--base`. The checkout and its `.git` are only read.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use miette::miette;
use tempfile::TempDir;

use crate::base::globs::PathGlobs;
use crate::base::process;
use crate::base::text::printable;
use crate::repo::{self, Filter, Request};

const TIME_LIMIT: Duration = Duration::from_secs(300);

pub struct Revision {
    /// The top of the checkout.
    pub top: PathBuf,
    /// The top of the copy.
    pub copy: PathBuf,
    /// The files of the checkout that differ from the commit's, those that are new or gone included.
    changed: BTreeSet<PathBuf>,
    _scratch: TempDir,
}

impl Revision {
    /// Copies the last commit that `reference` shares with `HEAD`, so that later work on that branch is not counted
    /// as undone. Where a shallow clone cannot tell, it is `reference` itself.
    pub fn export(reference: &str, within: &Path) -> miette::Result<Self> {
        let found = Git::new(within).run(&["rev-parse", "--show-toplevel"])?;
        let top = PathBuf::from(OsStr::from_bytes(found.strip_suffix(b"\n").unwrap_or(&found)));
        let git = Git::new(&top);
        let named = git.line(&["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")]);
        let named = named.map_err(|_| {
            let help = "in a shallow clone, fetch it first: `git fetch --depth 1 origin REF`";
            miette!(help = help, "--base: this checkout has no commit `{}`", printable(reference))
        })?;
        let commit = git.line(&["merge-base", &named, "HEAD"]).unwrap_or(named);

        let failed = |error: io::Error| miette!("--base: cannot copy the commit to a temporary folder: {error}");
        let scratch = TempDir::with_prefix("waitlint-base-").map_err(failed)?;
        let folder = scratch.path().canonicalize().map_err(failed)?;
        // The folder's name and the remotes tell which source a checkout is.
        let copy = folder.join("commit").join(top.file_name().unwrap_or(OsStr::new("checkout")));
        fs::create_dir_all(&copy).map_err(failed)?;
        let apart = Git { index: Some(folder.join("index")), ..Git::new(&top) };
        apart.run(&["read-tree", &commit])?;
        apart.run(&[
            "-c",
            "checkout.workers=0",
            "checkout-index",
            "--all",
            &format!("--prefix={}/", copy.display()),
        ])?;
        std::os::unix::fs::symlink(top.join(".git"), copy.join(".git")).map_err(failed)?;

        let mut changed = git.paths(&["diff", "-z", "--name-only", "--no-renames", &commit, "--"])?;
        changed.extend(git.paths(&["ls-files", "-z", "--others", "--exclude-standard"])?);
        // No commit holds the files of submodules, or the dependencies that Helm has downloaded.
        let mut uncommitted = git.paths(&["ls-files", "-z", "--recurse-submodules"])?;
        let downloaded = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", ":(glob)**/charts/**"];
        uncommitted.extend(git.paths(&downloaded)?);
        let revision = Self { top, copy, changed, _scratch: scratch };
        uncommitted.iter().try_for_each(|file| revision.lend(file)).map_err(failed)?;
        Ok(revision)
    }

    /// Gives the copy a file that it lacks and that the change has left alone.
    fn lend(&self, file: &Path) -> io::Result<()> {
        let copy = self.copy_of(file);
        let is_due = copy.symlink_metadata().is_err()
            && !file.ancestors().any(|path| self.changed.contains(path))
            && file.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        match copy.parent() {
            Some(folder) if is_due => fs::create_dir_all(folder).and_then(|()| fs::copy(file, &copy)).map(drop),
            _ => Ok(()),
        }
    }

    /// Whether the change has touched this file of the checkout, or anything in this folder.
    pub fn touches(&self, path: &Path) -> bool {
        self.changed.range(path.to_owned()..).next().is_some_and(|changed| changed.starts_with(path))
    }

    /// Where the copy has, or would have, an absolute path of the checkout. Any other path stays.
    pub fn copy_of(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.top) {
            Ok(inside) if !path.starts_with(&self.copy) => self.copy.join(inside),
            _ => path.to_owned(),
        }
    }

    /// The reverse of [`Revision::copy_of`].
    pub fn original_of(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.copy).map_or_else(|_| path.to_owned(), |inside| self.top.join(inside))
    }

    /// A file that a setting names, as the commit has it, or else as it is now.
    pub fn nearest(&self, path: &Path) -> PathBuf {
        let original = repo::absolute(&self.original_of(path));
        Some(self.copy_of(&original)).filter(|copy| copy.exists()).unwrap_or(original)
    }

    /// The same request, made of the copy.
    pub fn moved(&self, request: Request) -> Request {
        let moved = |globs: PathGlobs| globs.moved(|base| self.copy_of(base));
        let Filter { include, exclude } = request.filter;
        Request {
            targets: request.targets.iter().map(|path| self.copy_of(path)).filter(|path| path.exists()).collect(),
            filter: Filter { include: include.map(moved), exclude: exclude.into_iter().map(moved).collect() },
            values: request.values.iter().map(|file| self.nearest(file)).collect(),
            flux_object: request.flux_object.map(|file| self.nearest(&file)),
            ..request
        }
    }
}

struct Git {
    folder: PathBuf,
    /// An index in place of the checkout's own.
    index: Option<PathBuf>,
}

impl Git {
    fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), index: None }
    }

    /// Runs no hook, downloads nothing and refreshes no index.
    fn run(&self, arguments: &[&str]) -> miette::Result<Vec<u8>> {
        let mut command = Command::new("git");
        for setting in ["hooksPath=/dev/null", "fsmonitor=false", "sparseCheckout=false", "splitIndex=false"] {
            command.args(["-c", &format!("core.{setting}")]);
        }
        command.args(["-c", "submodule.recurse=false"]).args(arguments).current_dir(&self.folder);
        command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_LFS_SKIP_SMUDGE", "1")]);
        let output =
            process::capture(command.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index))), TIME_LIMIT)?;
        if !output.status.success() {
            miette::bail!("--base: git says: {}", printable(String::from_utf8_lossy(&output.stderr).trim()));
        }
        Ok(output.stdout)
    }

    fn line(&self, arguments: &[&str]) -> miette::Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim().to_owned())
    }

    fn paths(&self, arguments: &[&str]) -> miette::Result<BTreeSet<PathBuf>> {
        let listing = self.run(arguments)?;
        let names = listing.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| self.folder.join(OsStr::from_bytes(name))).collect())
    }
}
