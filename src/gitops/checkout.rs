//! Finds the folder of the checkout that a source's paths count from.
//!
//! A source is a URL, which says little about what is on disk: a fork, a mirror and an OCI artifact that CI pushes from
//! a subfolder all have other ones. So a source is taken to be the folder from which its paths resolve.

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use globset::GlobBuilder;

use crate::base::memo::Memo;
use crate::manifest::Source;
use crate::render::chart::CHART_FILE;
use crate::source::Snapshot;
use crate::source::paths::below;
use crate::source::walk::{is_glob, unignored};

/// A path that some object wants from a source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourcePath {
    /// The name of a Flux source, or an Application's URL.
    pub source: String,
    pub path: PathBuf,
    /// The folder in which the object is written.
    pub from: PathBuf,
}

impl SourcePath {
    pub fn new(source: &str, path: &str, from: &Path) -> Self {
        Self { source: source.to_owned(), path: within(path), from: from.to_owned() }
    }

    /// Whether it asks for the whole source, which resolves anywhere and so proves nothing.
    pub fn is_whole(&self) -> bool {
        self.path.as_os_str().is_empty()
    }
}

#[derive(Default)]
pub struct CheckoutListing {
    pub all: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    pub charts: Vec<PathBuf>,
}

/// What a glob looks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum GlobTarget {
    Folders,
    Files,
    /// As in `git ls-files`, `*` matches a slash too.
    FilesAtAnyDepth,
}

#[derive(Default)]
pub struct Checkout {
    pub root: PathBuf,
    /// The folders outside it that `gitops.sources` names.
    mapped: Vec<PathBuf>,
    asked_for: HashMap<String, Vec<SourcePath>>,
    folders: OnceLock<CheckoutListing>,
    git_config: OnceLock<String>,
    files: Snapshot,
    bases: Memo<SourcePath, Option<PathBuf>>,
    /// For a source and a folder, how many of the source's paths resolve from there.
    votes: Memo<(String, PathBuf), usize>,
    /// For a relative path, the folders of the checkout from which it resolves.
    holders: Memo<PathBuf, Arc<[PathBuf]>>,
    matches: Memo<(PathBuf, String, GlobTarget), Vec<PathBuf>>,
}

impl Checkout {
    pub fn new<'a>(files: Snapshot, root: &Path, sources: impl Iterator<Item = &'a PathBuf>) -> Self {
        let root = files.real(root);
        let mapped =
            sources.filter_map(|folder| files.admit(folder).ok()).filter(|folder| !folder.starts_with(&root)).collect();
        Self { root, mapped, files, ..Self::default() }
    }

    pub fn note(&mut self, asked: SourcePath) {
        if !asked.is_whole() {
            self.asked_for.entry(asked.source.clone()).or_default().push(asked);
        }
    }

    pub fn folders(&self) -> &CheckoutListing {
        self.folders.get_or_init(|| {
            let mut folders = CheckoutListing::default();
            for top in std::iter::once(&self.root).chain(&self.mapped) {
                folders.all.push(top.clone());
                for (path, kind) in unignored(top).run(self.files.disk_below(top), top).entries {
                    if kind.is_dir() { &mut folders.all } else { &mut folders.files }.push(path);
                }
            }
            folders.all.sort();
            folders.files.sort();
            let charts = folders.files.iter().filter(|file| file.ends_with(CHART_FILE));
            folders.charts = charts.filter_map(|file| file.parent()).map(Path::to_owned).collect();
            folders
        })
    }

    /// The folder that stands for the source. It is one above the owner from which the path resolves, or else the only
    /// folder of the checkout from which all paths resolve that the owner's neighbours ask of that source.
    pub fn base(&self, asked: &SourcePath) -> Option<PathBuf> {
        self.bases.get(asked, || self.find_base(asked))
    }

    fn find_base(&self, asked: &SourcePath) -> Option<PathBuf> {
        let above = asked.from.ancestors().take_while(|base| base.starts_with(&self.root));
        let mut fitting: Vec<&Path> = above.filter(|base| self.holds(base, asked)).collect();
        if asked.is_whole() {
            fitting.retain(|base| self.votes(&asked.source, base) > 0);
        }
        match fitting.as_slice() {
            [] if asked.is_whole() => None,
            [] => self.base_elsewhere(asked),
            [only] => Some(only.to_path_buf()),
            // A tie goes to the last, which is the outermost: paths count from the top of a repository as a rule.
            several => several.iter().max_by_key(|base| self.votes(&asked.source, base)).map(|base| base.to_path_buf()),
        }
    }

    /// The folder above the owner from which most of the source's paths resolve.
    pub fn usual_base(&self, asked: &SourcePath) -> Option<PathBuf> {
        let total = self.asked_for.get(&asked.source)?.len();
        let above = asked.from.ancestors().take_while(|base| base.starts_with(&self.root));
        above.filter(|base| 2 * self.votes(&asked.source, base) > total).last().map(Path::to_owned)
    }

    /// Whether a path that is not on disk may be in the repository all the same: in a submodule, which Git leaves as
    /// an empty folder, or outside a sparse checkout.
    pub fn may_hide(&self, path: &Path) -> bool {
        let nearest = path.ancestors().find(|above| self.files.exists(above));
        nearest.is_some_and(|folder| below(&self.folders().files, folder).next().is_none())
            || self.files.exists(&self.root.join(".git/info/sparse-checkout"))
    }

    /// The files or folders that fit a glob, which counts from `base`, in order.
    pub fn matching(&self, base: &Path, pattern: &str, wanted: GlobTarget) -> Vec<PathBuf> {
        self.matches.get(&(base.to_owned(), pattern.to_owned(), wanted), || {
            let pattern = within(pattern).to_string_lossy().into_owned();
            let glob = GlobBuilder::new(&pattern).literal_separator(wanted != GlobTarget::FilesAtAnyDepth).build();
            let Ok(glob) = glob.map(|glob| glob.compile_matcher()) else { return Vec::new() };
            let listed = if wanted == GlobTarget::Folders { &self.folders().all } else { &self.folders().files };
            let fits =
                |path: &&Path| *path != base && path.strip_prefix(base).is_ok_and(|inside| glob.is_match(inside));
            below(listed, &base.join(fixed_part(&pattern))).filter(fits).map(Path::to_owned).collect()
        })
    }

    /// Whether the checkout has `url` as a remote, or has none and is named after it.
    pub fn is_clone_of(&self, url: &str) -> bool {
        let mut steps = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
        let (Some(name), Some(account)) = (steps.next(), steps.next()) else { return false };
        let remotes = self.git_config.get_or_init(|| {
            let config = Source::on(self.files.disk_below(&self.root), &self.root.join(".git/config"));
            config.map(|it| it.text().to_owned()).unwrap_or_default()
        });
        let tail = format!("{account}/{name}");
        self.root.ends_with(name) && !remotes.contains("[remote ")
            || remotes.lines().any(|line| line.trim_end().trim_end_matches(".git").ends_with(&tail))
    }

    fn holds(&self, base: &Path, asked: &SourcePath) -> bool {
        self.files.admit(&base.join(&asked.path)).is_ok_and(|real| real.starts_with(&self.root))
    }

    fn votes(&self, source: &str, base: &Path) -> usize {
        self.votes.get(&(source.to_owned(), base.to_owned()), || {
            let asked_for = self.asked_for.get(source).into_iter().flatten();
            asked_for.filter(|asked| asked.from.starts_with(base) && self.holds(base, asked)).count()
        })
    }

    fn base_elsewhere(&self, asked: &SourcePath) -> Option<PathBuf> {
        let holders = self.holders.get(&asked.path, || {
            let depth = asked.path.components().count();
            // Comparing bytes rules most folders out in less time than comparing steps.
            let tail = asked.path.as_os_str().as_encoded_bytes();
            let is_end = |it: &&PathBuf| it.as_os_str().as_encoded_bytes().ends_with(tail) && it.ends_with(&asked.path);
            let bases = self.folders().all.iter().filter(is_end).filter_map(|folder| folder.ancestors().nth(depth));
            bases.filter(|base| base.starts_with(&self.root)).map(Path::to_owned).collect()
        });
        let neighbours =
            || self.asked_for.get(&asked.source).into_iter().flatten().filter(|other| other.from == asked.from);
        let mut bases = holders.iter().filter(|base| neighbours().all(|other| self.holds(base, other)));
        bases.next().filter(|_| bases.next().is_none()).cloned()
    }
}

/// The steps of a glob before its first wildcard.
pub fn fixed_part(pattern: &str) -> PathBuf {
    pattern.split('/').take_while(|step| !is_glob(step)).collect()
}

/// A path inside a source, which `..` and a leading slash cannot leave.
pub fn within(path: &str) -> PathBuf {
    let mut inside = PathBuf::new();
    for step in Path::new(path).components() {
        match step {
            Component::Normal(name) => inside.push(name),
            Component::ParentDir => _ = inside.pop(),
            _ => {}
        }
    }
    inside
}
