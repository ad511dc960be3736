//! Lists a tree, less what its ignore files name.
//!
//! The `ignore` crate matches the names. Its own walker cannot be used, since it sees only today's disk.

use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Disk;
use super::view::FolderEntries;
use crate::base::parallel::Spread;

/// Git's own folder is never listed, and a link to a folder is not entered.
#[derive(Clone, Copy)]
pub struct Walk<'a> {
    /// Leaves out what `.gitignore` names and, in a checkout, what its `info/exclude` does. A file that Git
    /// tracks all the same is deployed like any other, and stays.
    pub heeds_git: bool,
    /// In a checkout, also what the user's `core.excludesFile` names.
    pub heeds_user: bool,
    /// The name of a further kind of ignore file, which outranks Git's.
    pub own_list: Option<&'a str>,
    /// The outermost folder whose ignore files count, where that is above the walk.
    pub top: Option<&'a Path>,
    pub depth: usize,
    pub admits: &'a (dyn Fn(&Path, FileType) -> bool + Sync),
}

#[derive(Default)]
pub struct Walked {
    /// Outermost first.
    pub entries: Vec<(PathBuf, FileType)>,
    pub unreadable: Vec<(PathBuf, Arc<io::Error>)>,
}

/// The ignore files that hold in a folder, outermost first.
#[derive(Clone, Default)]
struct IgnoreFiles {
    git: Vec<Arc<Gitignore>>,
    own: Vec<Arc<Gitignore>>,
    checkout: Option<PathBuf>,
    /// Git's lists name this folder or one above it, which was entered only for what Git tracks there.
    is_ignored: bool,
}

impl IgnoreFiles {
    /// Whether the innermost list that mentions the path ignores it. `None` if none mentions it.
    fn name(lists: &[Arc<Gitignore>], path: &Path, is_dir: bool) -> Option<bool> {
        let mut verdicts = lists.iter().rev().map(|list| list.matched(path, is_dir));
        verdicts.find(|verdict| !verdict.is_none()).map(|verdict| verdict.is_ignore())
    }

    fn ignore_unless_tracked(&self, path: &Path, is_dir: bool) -> bool {
        (self.is_ignored || Self::name(&self.git, path, is_dir) == Some(true))
            && Self::name(&self.own, path, is_dir).is_none()
    }

    fn ignore(&self, disk: &Disk, path: &Path, is_dir: bool) -> bool {
        let is_tracked = || self.checkout.as_ref().is_some_and(|checkout| disk.is_tracked(checkout, path));
        Self::name(&self.own, path, is_dir) == Some(true) || self.ignore_unless_tracked(path, is_dir) && !is_tracked()
    }
}

impl Walk<'_> {
    pub const EVERYTHING: Self = Self {
        heeds_git: false,
        heeds_user: false,
        own_list: None,
        top: None,
        depth: usize::MAX,
        admits: &|_, _| true,
    };

    pub fn run(&self, disk: &Disk, folder: &Path) -> Walked {
        let above = folder.ancestors().skip(1).take_while(|above| self.top.is_some_and(|top| above.starts_with(top)));
        let inherit = |lists, above: &Path| self.within(disk, above, lists, |name| disk.exists(&above.join(name)));
        let lists = Vec::from_iter(above).into_iter().rev().fold(IgnoreFiles::default(), inherit);
        let (mut walked, mut level) = (Walked::default(), vec![(folder.to_owned(), Arc::new(lists))]);
        for depth in 0..self.depth {
            let read = |(folder, above): &(PathBuf, Arc<IgnoreFiles>)| {
                let is_ignored = depth > 0 && above.ignore_unless_tracked(folder, true);
                let above = IgnoreFiles { is_ignored, ..IgnoreFiles::clone(above) };
                disk.list(folder).map(|listing| self.admitted(disk, folder, above, &listing))
            };
            let mut next = Vec::new();
            for (read, (folder, _)) in Spread::if_outermost().map(&level, read).into_iter().zip(level) {
                match read {
                    Ok((entries, lists)) => {
                        let folders = entries.iter().filter(|(_, kind)| kind.is_dir());
                        next.extend(folders.map(|(path, _)| (path.clone(), lists.clone())));
                        walked.entries.extend(entries);
                    }
                    Err(cause) => walked.unreadable.push((folder, cause)),
                }
            }
            if next.is_empty() {
                break;
            }
            level = next;
        }
        walked
    }

    fn admitted(
        &self,
        disk: &Disk,
        folder: &Path,
        above: IgnoreFiles,
        listing: &FolderEntries,
    ) -> (Vec<(PathBuf, FileType)>, Arc<IgnoreFiles>) {
        let lists = self.within(disk, folder, above, |name| listing.iter().any(|(own, _)| own == name));
        let entries = listing.iter().filter(|(name, _)| name != ".git").map(|(name, kind)| (folder.join(name), *kind));
        let entries = entries
            .filter(|(path, kind)| (self.admits)(path, *kind) && !lists.ignore(disk, path, kind.is_dir()))
            .collect();
        (entries, Arc::new(lists))
    }

    /// The lists that hold in a folder, given those from above. A checkout takes none of Git's from the one around it.
    fn within(&self, disk: &Disk, folder: &Path, mut lists: IgnoreFiles, has: impl Fn(&str) -> bool) -> IgnoreFiles {
        let read = |file: PathBuf| ignore_list(disk, folder, &file);
        if self.heeds_git && has(".git") {
            let of_user = self.heeds_user.then(|| Arc::new(GitignoreBuilder::new(folder).build_global().0));
            lists.git = of_user.into_iter().chain([read(git_folder(folder).join("info/exclude"))]).collect();
            (lists.checkout, lists.is_ignored) = (Some(folder.to_owned()), false);
        }
        lists.git.extend((self.heeds_git && has(".gitignore")).then(|| read(folder.join(".gitignore"))));
        lists.own.extend(self.own_list.filter(|name| has(name)).map(|name| read(folder.join(name))));
        lists
    }
}

/// A bad line is skipped, as Git skips it.
fn ignore_list(disk: &Disk, folder: &Path, file: &Path) -> Arc<Gitignore> {
    disk.ignore_lists.get(&(folder.to_owned(), file.to_owned()), || {
        let mut list = GitignoreBuilder::new(folder);
        disk.location(file).ok().filter(|_| disk.is_file(file)).and_then(|file| list.add(file));
        Arc::new(list.build().unwrap_or_else(|_| Gitignore::empty()))
    })
}

/// A submodule's `.git` is a file that names its folder, and a worktree's folder names the one that it shares.
fn git_folder(checkout: &Path) -> PathBuf {
    let text = |file: PathBuf| file.is_file().then(|| std::fs::read_to_string(file).ok())?;
    let named = text(checkout.join(".git"));
    let own = checkout.join(named.as_deref().and_then(|it| it.trim().strip_prefix("gitdir: ")).unwrap_or(".git"));
    own.join(text(own.join("commondir")).unwrap_or_default().trim())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::RngExt;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    use super::*;

    #[test]
    fn it_lists_what_the_walker_of_the_ignore_crate_lists() {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
        let mut pick = |choices: &[&'static str]| choices[random.random_range(0..choices.len())];
        for _ in 0..100 {
            let scratch = tempfile::tempdir().unwrap();
            let top = scratch.path().canonicalize().unwrap();
            std::fs::create_dir(top.join(".git")).unwrap();
            std::fs::create_dir(top.join("a")).unwrap();
            for _ in 0..20 {
                let folder = pick(&["", "", "a", "b", "a/a", "a/b", "b/a"]);
                let name = pick(&["x", "x", "y", "y", ".gitignore", ".gitignore", ".ignore", ".git/info/exclude"]);
                let lines = [(); 2].map(|()| pick(&["x", "!x", "/y", "!y", "b/", "!b", "a/x", "**/a/y", "[", "#"]));
                let file = top.join(folder).join(name);
                std::fs::create_dir_all(file.parent().unwrap()).unwrap();
                std::fs::write(file, lines.join("\n")).unwrap();
            }
            for start in [top.clone(), top.join("a")] {
                let walk = Walk { heeds_git: true, own_list: Some(".ignore"), top: Some(&top), ..Walk::EVERYTHING };
                let ours = walk.run(&Disk::default(), &start).entries.into_iter().map(|(path, _)| path);
                let mut theirs = ignore::WalkBuilder::new(&start);
                theirs.hidden(false).git_global(false).filter_entry(|entry| entry.file_name() != ".git");
                let theirs = theirs.build().flatten().skip(1).map(ignore::DirEntry::into_path);
                assert_eq!(BTreeSet::from_iter(ours), theirs.collect());
            }
        }
    }
}
