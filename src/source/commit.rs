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

use super::paths::{self, is_checkout};
use crate::base::disk::{Disk, Past, any_within};
use crate::base::git::Git;
use crate::base::scratch::ScratchFolder;
use crate::base::text::printable;

/// This many paths, of any length, fit on any system's command line.
const PATHS_AT_ONCE: usize = 200;

pub struct Commit {
    pub past: Past,
    /// Lines for the report, where the comparison falls short of what was asked for.
    pub remarks: Vec<String>,
    /// The files and submodules of the commit.
    committed: BTreeSet<PathBuf>,
    scratch: ScratchFolder,
}

/// The last commit that `reference` shares with `HEAD`, so that later work on that branch is not counted as undone.
/// Where a shallow clone cannot tell, it is `reference` itself, with a remark.
fn shared_commit(git: &Git, reference: &str) -> miette::Result<(String, Vec<String>)> {
    let verify = |name: &str| git.line(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
    let name = printable(reference);
    let Ok(named) = verify(reference) else {
        // Before the first commit everything is new. Git knows the empty tree without storing it.
        if reference == "HEAD" {
            return Ok((git.line(&["hash-object", "-t", "tree", "/dev/null"])?, Vec::new()));
        }
        let help = "if the clone is shallow, fetch it first: `git fetch origin BRANCH:refs/remotes/origin/BRANCH`";
        return Err(miette!(help = help, "--base: this checkout has no commit `{name}`"));
    };
    if let Ok(shared) = git.line(&["merge-base", &named, "HEAD"]) {
        return Ok((shared, Vec::new()));
    }
    // A shallow clone hides the parents of HEAD, though its text still names them.
    if git.line(&["cat-file", "commit", "HEAD"]).is_ok_and(|head| head.contains(&format!("\nparent {named}\n"))) {
        return Ok((named, Vec::new()));
    }
    let remark = format!(
        "this clone shows no commit that {name} shares with HEAD, so any later work on {name} counts as undone: \
         fetch more of the history"
    );
    Ok((named, vec![remark]))
}

impl Commit {
    pub fn export(reference: &str, within: &Path) -> miette::Result<Self> {
        let said = |error| miette!("--base: {error}");
        let found = Git::new(within).run(&["rev-parse", "--show-toplevel"]).map_err(said)?;
        let top = PathBuf::from(OsStr::from_bytes(found.strip_suffix(b"\n").unwrap_or(&found)));
        let git = Git::new(&top);
        let (commit, remarks) = shared_commit(&git, reference)?;

        let failed = |error: io::Error| miette!("--base: cannot make a temporary folder: {error}");
        let scratch = ScratchFolder::new().map_err(failed)?;
        let copy = scratch.path().join("commit");
        let past = Past { top: top.clone(), changed: BTreeSet::new(), copy: copy.clone(), from_work_tree: Vec::new() };
        let mut exported = Self { past, remarks, committed: BTreeSet::new(), scratch };
        exported.compare(&top, &commit, &copy).map_err(said)?;
        Ok(exported)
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
                let name = printable(&paths::shown(path).to_string_lossy()).into_owned();
                self.remarks
                    .push(format!("the submodule {name} is taken to have been empty, as its old commit is not here"));
            }
        }

        let is_new = |folder: &&Path| folder.starts_with(top) && *folder != top && !any_within(&committed, folder);
        let new_folders = changed.iter().filter_map(|file| file.ancestors().take_while(is_new).last());
        self.past.changed.extend(new_folders.map(Path::to_owned));
        self.past.changed.extend(changed);
        self.committed.extend(committed);
        Ok(())
    }

    /// Whether a file of the checkout is neither in the commit nor a part of the change.
    pub fn is_ignored(&self, file: &Path) -> bool {
        file.starts_with(&self.past.top)
            && !self.past.changed.contains(file)
            && !file.ancestors().any(|path| self.committed.contains(path))
    }

    /// Uses the work tree's version of each of these paths that the commit lacks.
    pub fn fall_back_to_work_tree<'a>(&mut self, wanted: impl Iterator<Item = &'a PathBuf>) {
        let disk = Disk::at(self.past.clone());
        let lacking = wanted.filter(|path| !disk.exists(path) && path.exists());
        self.past.from_work_tree = lacking.flat_map(|path| [paths::absolute(path), paths::real(path)]).collect();
    }
}
