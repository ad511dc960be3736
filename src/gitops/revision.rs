//! Compares the checkout with the tag or commit that a source pins it to.
//!
//! A branch is not compared, since a change is checked on its way to becoming that branch.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::base::disk::any_within;
use crate::base::git::Git;
use crate::base::memo::Memo;
use crate::manifest::Fields;
use crate::model::gap::{Gap, Loss};
use crate::source::Read;

#[derive(Clone, Copy)]
pub enum GitRevision<'a> {
    Branch(&'a str),
    /// A tag or a commit.
    Pinned(&'a str),
    /// The latest tag in a range of versions.
    Range(&'a str),
    /// Any of the others. Argo CD has one field for all.
    Unclear(&'a str),
}

impl<'a> GitRevision<'a> {
    /// From a GitRepository's `ref`, whose fields outrank each other in this order.
    pub fn of_flux(reference: &'a Value) -> Self {
        let field = |name: &str| reference[name].stated();
        let named =
            |name: &'a str| if name.starts_with("refs/tags/") { Self::Pinned(name) } else { Self::Branch(name) };
        (field("commit").map(Self::Pinned))
            .or(field("name").map(named))
            .or(field("semver").map(Self::Range))
            .or(field("tag").map(Self::Pinned))
            .unwrap_or(Self::Branch(field("branch").unwrap_or("master")))
    }

    pub fn name(self) -> &'a str {
        let (Self::Branch(name) | Self::Pinned(name) | Self::Range(name) | Self::Unclear(name)) = self;
        name
    }

    pub fn is_range(self) -> bool {
        match self {
            Self::Range(_) => true,
            Self::Unclear(name) => name.contains(['*', '<', '>', '^', '~']) || is_version(name) && name.ends_with(".x"),
            _ => false,
        }
    }
}

fn is_version(name: &str) -> bool {
    name.trim_start_matches('v').split_once('.').is_some_and(|(major, _)| major.parse::<u64>().is_ok())
}

pub struct CheckoutRevisions {
    git: Git,
    tags: OnceLock<BTreeSet<String>>,
    /// For a revision that the clone has, the files that differ from it.
    changes: Memo<String, Option<Arc<BTreeSet<PathBuf>>>>,
}

impl CheckoutRevisions {
    pub fn new(root: &Path) -> Self {
        Self { git: Git::new(root), tags: OnceLock::new(), changes: Memo::default() }
    }

    pub fn is_pinned(&self, revision: GitRevision) -> bool {
        let list_tags = || self.git.line(&["tag", "--list"]).unwrap_or_default().lines().map(str::to_owned).collect();
        match revision {
            GitRevision::Branch(_) | GitRevision::Unclear("HEAD" | "main" | "master") => false,
            GitRevision::Pinned(_) | GitRevision::Range(_) => true,
            // A shallow clone has no tags, so the form of the name counts too.
            GitRevision::Unclear(name) => {
                let is_commit = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
                let is_tag = name.starts_with("refs/tags/") || is_version(name) || revision.is_range();
                is_commit || is_tag || self.tags.get_or_init(list_tags).contains(name)
            }
        }
    }

    /// The gap of a deploy that is pinned to `revision`, unless that has the same files in all that the deploy `reads`.
    pub fn gap(&self, revision: &str, reads: &[Read]) -> Option<Gap> {
        let changes = self.changes.get(revision, || {
            let commit = format!("{revision}^{{commit}}");
            let options =
                ["diff", "-z", "--name-only", "--no-renames", "--relative", "--end-of-options", &commit, "--"];
            self.git.paths(&options).ok().map(Arc::new)
        });
        let is_changed = |changes: &BTreeSet<PathBuf>, read: &Read| match read {
            Read::Path(path) => changes.contains(path),
            Read::Folder(folder) => any_within(changes, folder),
        };
        let (difference, cure) = match changes {
            Some(changes) if !reads.iter().any(|read| is_changed(&changes, read)) => return None,
            Some(_) => ("whose files differ", "run the check on that revision too"),
            None => ("which this clone lacks", "fetch the tags and the history, or run the check on that revision too"),
        };
        let reason = format!("it is judged by the checkout's files, but deploys the revision {revision}, {difference}");
        Some(Gap::remote(reason).losing(Loss::Data).cure(cure))
    }
}
