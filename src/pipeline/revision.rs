//! The commit that a change starts from, for `--base`. The checkout and its `.git` are only read.
//!
//! Just the files that have changed are copied. The rest are seen where they lie, and so is what no commit holds, such
//! as the dependencies that Helm has downloaded.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use miette::miette;

use crate::base::disk::{Disk, Past};
use crate::base::git::Git;
use crate::base::path_set::any_within;
use crate::base::scratch::ScratchFolder;
use crate::base::text::printable;
use crate::repo::{self, is_checkout};

/// So many of the longest paths fit on any system's command line.
const PATHS_AT_ONCE: usize = 200;

pub struct Revision {
    pub past: Past,
    /// Where the comparison is not all that was asked for.
    pub remarks: Vec<String>,
    scratch: ScratchFolder,
}

impl Revision {
    /// Takes the last commit that `reference` shares with `HEAD`, so that later work on that branch is not counted
    /// as undone. Where a shallow clone cannot tell, it is `reference` itself.
    pub fn export(reference: &str, within: &Path) -> miette::Result<Self> {
        let said = |error| miette!("--base: {error}");
        let found = Git::new(within).run(&["rev-parse", "--show-toplevel"]).map_err(said)?;
        let top = PathBuf::from(OsStr::from_bytes(found.strip_suffix(b"\n").unwrap_or(&found)));
        let git = Git::new(&top);
        let named = git.line(&["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")]);
        let named = named.map_err(|_| {
            let help = "if the clone is shallow, fetch it first: `git fetch origin BRANCH:refs/remotes/origin/BRANCH`";
            miette!(help = help, "--base: this checkout has no commit `{}`", printable(reference))
        })?;
        // A shallow clone hides the parents of HEAD, though its text still names them.
        let head = || git.line(&["cat-file", "commit", "HEAD"]).unwrap_or_default();
        let as_parent = || head().contains(&format!("\nparent {named}\n")).then(|| named.clone());
        let shared = git.line(&["merge-base", &named, "HEAD"]).ok().or_else(as_parent);
        let remarks = Vec::from_iter(shared.is_none().then(|| {
            let name = printable(reference);
            format!(
                "this clone shows no commit that {name} shares with HEAD, so any later work on {name} counts as undone: \
                 fetch more of the history"
            )
        }));

        let failed = |error: io::Error| miette!("--base: cannot make a temporary folder: {error}");
        let scratch = ScratchFolder::new().map_err(failed)?;
        let copy = scratch.path().join("commit");
        let past = Past { top: top.clone(), changed: BTreeSet::new(), copy: copy.clone(), lent: Vec::new() };
        let mut revision = Self { past, remarks, scratch };
        revision.compare(&top, &shared.unwrap_or(named), &copy).map_err(said)?;
        Ok(revision)
    }

    /// Notes how the checkout or submodule at `top` differs from `commit`, and copies the old files to `copy`.
    fn compare(&mut self, top: &Path, commit: &str, copy: &Path) -> miette::Result<()> {
        let git = Git { heeds_hook: top == self.past.top, ..Git::new(top) };
        let apart = Git { index: Some(self.scratch.path().join("index")), ..git.clone() };
        let (differing, (untracked, committed)) = rayon::join(
            || git.paths(&["diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", commit, "--"]),
            || {
                let committed = apart.run(&["read-tree", commit]).and_then(|_| apart.paths(&["ls-files", "-z"]));
                (git.paths(&["ls-files", "-z", "--others", "--exclude-standard"]), committed)
            },
        );
        let (mut changed, committed) = (differing?, committed?);
        // Another checkout within this one, such as a worktree, is no part of the change.
        changed.extend(untracked?.into_iter().filter(|path| !is_checkout(path)));
        let old: Vec<&Path> = committed.iter().filter(|path| changed.contains(*path)).map(PathBuf::as_path).collect();
        let prefix = PathBuf::from(format!("--prefix={}/", copy.display()));
        for files in old.chunks(PATHS_AT_ONCE) {
            apart.run(&[&["checkout-index".as_ref(), prefix.as_path(), "--".as_ref()], files].concat())?;
        }

        for (path, inside) in old.iter().filter_map(|path| Some((*path, path.strip_prefix(top).ok()?))) {
            // For a submodule, Git has made an empty folder.
            if !copy.join(inside).symlink_metadata().is_ok_and(|it| it.is_dir()) {
                continue;
            }
            let pinned = git.line(&["rev-parse", &format!("{commit}:{}", inside.display())]).ok();
            if pinned.is_some_and(|it| is_checkout(path) && self.compare(path, &it, &copy.join(inside)).is_ok()) {
                changed.remove(path);
            } else {
                let name = printable(&repo::shown(path).to_string_lossy()).into_owned();
                self.remarks
                    .push(format!("the submodule {name} is taken to have been empty, as its old commit is not here"));
            }
        }

        let is_new = |folder: &&Path| folder.starts_with(top) && *folder != top && !any_within(&committed, folder);
        let new_folders = changed.iter().filter_map(|file| file.ancestors().take_while(is_new).last());
        self.past.changed.extend(new_folders.map(Path::to_owned));
        self.past.changed.extend(changed);
        Ok(())
    }

    /// Has today's stand in for those of these files and folders that the commit lacks.
    pub fn lend<'a>(&mut self, paths: impl Iterator<Item = &'a PathBuf>) {
        let disk = Disk::at(self.past.clone());
        let lacking = paths.filter(|path| !disk.exists(path) && path.exists());
        self.past.lent = lacking.flat_map(|path| [repo::absolute(path), repo::real(path)]).collect();
    }
}
