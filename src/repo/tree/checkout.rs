//! Finds the folder of the checkout that a source's paths count from.
//!
//! A source is a URL, which says little about what is on disk: a fork, a mirror and an OCI artifact that CI pushes from
//! a subfolder all have other ones. So a source is taken to be the folder from which its paths resolve.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use ignore::WalkBuilder;

use crate::repo::file_cache::Memo;

/// A path that some object wants from a source.
#[derive(Clone, Debug)]
pub struct Demand {
    /// The name of a Flux source, or an Application's URL.
    pub source: String,
    pub path: PathBuf,
    /// The folder in which the object is written.
    pub from: PathBuf,
}

impl Demand {
    pub fn new(source: &str, path: &str, from: &Path) -> Self {
        Self { source: source.to_owned(), path: within(path), from: from.to_owned() }
    }

    /// Whether it asks for the whole source, which resolves anywhere and so proves nothing.
    pub fn is_whole(&self) -> bool {
        self.path.as_os_str().is_empty()
    }
}

#[derive(Default)]
pub struct Folders {
    pub all: Vec<PathBuf>,
    pub overlays: Vec<PathBuf>,
    pub charts: Vec<PathBuf>,
}

pub struct Checkout {
    pub root: PathBuf,
    demands: HashMap<String, Vec<Demand>>,
    folders: OnceLock<Folders>,
    votes: Memo<(String, PathBuf), usize>,
}

impl Checkout {
    pub fn new(root: &Path) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        Self { root, demands: HashMap::new(), folders: OnceLock::new(), votes: Memo::default() }
    }

    pub fn note(&mut self, demand: Demand) {
        if !demand.is_whole() {
            self.demands.entry(demand.source.clone()).or_default().push(demand);
        }
    }

    pub fn folders(&self) -> &Folders {
        self.folders.get_or_init(|| {
            let mut folders = Folders::default();
            let mut walk = WalkBuilder::new(&self.root);
            walk.hidden(false).require_git(false).sort_by_file_name(Ord::cmp);
            for entry in walk.filter_entry(|entry| entry.file_name() != ".git").build().flatten() {
                let parent = || entry.path().parent().map(Path::to_owned);
                match entry.file_name().to_str() {
                    _ if entry.file_type().is_some_and(|kind| kind.is_dir()) => folders.all.push(entry.into_path()),
                    Some("kustomization.yaml" | "kustomization.yml" | "Kustomization") => {
                        folders.overlays.extend(parent());
                    }
                    Some("Chart.yaml") => folders.charts.extend(parent()),
                    _ => {}
                }
            }
            folders
        })
    }

    /// The folder from which the demand's path resolves: one above the object that asks, or else the only one in the
    /// checkout that has everything that is asked of the source from there.
    pub fn base(&self, demand: &Demand) -> Option<PathBuf> {
        let above = demand.from.ancestors().take_while(|base| base.starts_with(&self.root));
        let mut fitting: Vec<&Path> = above.filter(|base| self.holds(base, demand)).collect();
        if demand.is_whole() {
            fitting.retain(|base| self.votes(&demand.source, base) > 0);
        }
        match fitting.as_slice() {
            [] if demand.is_whole() => None,
            [] => self.base_elsewhere(demand),
            [only] => Some(only.to_path_buf()),
            // A tie goes to the last, which is the outermost: paths count from the top of a repository as a rule.
            several => {
                several.iter().max_by_key(|base| self.votes(&demand.source, base)).map(|base| base.to_path_buf())
            }
        }
    }

    /// Whether the checkout has `url` as a remote, or is named after it.
    pub fn is_clone_of(&self, url: &str) -> bool {
        let mut steps = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
        let (Some(name), Some(account)) = (steps.next(), steps.next()) else { return false };
        let remotes = std::fs::read_to_string(self.root.join(".git/config")).unwrap_or_default();
        let tail = format!("{account}/{name}");
        self.root.ends_with(name)
            || remotes.lines().any(|line| line.trim_end().trim_end_matches(".git").ends_with(&tail))
    }

    fn holds(&self, base: &Path, demand: &Demand) -> bool {
        base.join(&demand.path).canonicalize().is_ok_and(|real| real.starts_with(&self.root))
    }

    fn votes(&self, source: &str, base: &Path) -> usize {
        self.votes.get((source.to_owned(), base.to_owned()), || {
            let demands = self.demands.get(source).into_iter().flatten();
            demands.filter(|demand| demand.from.starts_with(base) && self.holds(base, demand)).count()
        })
    }

    fn base_elsewhere(&self, demand: &Demand) -> Option<PathBuf> {
        let depth = demand.path.components().count();
        let ends = self.folders().all.iter().filter(|folder| folder.ends_with(&demand.path));
        let neighbours =
            || self.demands.get(&demand.source).into_iter().flatten().filter(|other| other.from == demand.from);
        let mut bases = ends
            .filter_map(|folder| folder.ancestors().nth(depth))
            .filter(|base| base.starts_with(&self.root) && neighbours().all(|other| self.holds(base, other)));
        bases.next().filter(|_| bases.next().is_none()).map(Path::to_owned)
    }
}

/// A path inside a source, which `..` and a leading slash cannot leave.
pub fn within(path: &str) -> PathBuf {
    let mut inside = PathBuf::new();
    for step in Path::new(path).components() {
        match step {
            Component::Normal(name) => inside.push(name),
            Component::ParentDir => drop(inside.pop()),
            _ => {}
        }
    }
    inside
}
