//! Finds the folder of the checkout that a source's paths count from.
//!
//! A source is a URL, which says little about what is on disk: a fork, a mirror and an OCI artifact that CI pushes from
//! a subfolder all have other ones. So a source is taken to be the folder from which its paths resolve.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use globset::GlobBuilder;

use crate::base::memo::Memo;
use crate::manifest::Source;
use crate::repo::chart::CHART_FILE;
use crate::repo::file_cache::Files;
use crate::repo::kustomize::is_kustomization_name;
use crate::repo::walk::unignored;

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
    pub files: Vec<PathBuf>,
    pub overlays: Vec<PathBuf>,
    pub charts: Vec<PathBuf>,
}

/// What a glob looks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wanted {
    Folders,
    Files,
    /// As in `git ls-files`, `*` matches a slash too.
    FilesAtAnyDepth,
}

pub struct Checkout {
    pub root: PathBuf,
    /// The folders outside it that `gitops.sources` names.
    mapped: Vec<PathBuf>,
    demands: HashMap<String, Vec<Demand>>,
    folders: OnceLock<Folders>,
    git_config: OnceLock<String>,
    files: Arc<Files>,
    /// By the parts of a demand.
    bases: Memo<(String, [OsString; 2]), Option<PathBuf>>,
    votes: Memo<(String, PathBuf), usize>,
    /// By what is asked for: the folders anywhere in the checkout that have it.
    holders: Memo<PathBuf, Arc<[PathBuf]>>,
    matches: Memo<(PathBuf, String, Wanted), Vec<PathBuf>>,
}

impl Checkout {
    pub fn new<'a>(files: Arc<Files>, root: &Path, sources: impl Iterator<Item = &'a PathBuf>) -> Self {
        let root = files.real(root);
        let mapped =
            sources.filter_map(|folder| files.disk.real(folder)).filter(|folder| !folder.starts_with(&root)).collect();
        Self {
            root,
            mapped,
            demands: HashMap::default(),
            folders: OnceLock::new(),
            git_config: OnceLock::new(),
            files,
            bases: Memo::default(),
            votes: Memo::default(),
            holders: Memo::default(),
            matches: Memo::default(),
        }
    }

    pub fn note(&mut self, demand: Demand) {
        if !demand.is_whole() {
            self.demands.entry(demand.source.clone()).or_default().push(demand);
        }
    }

    pub fn folders(&self) -> &Folders {
        self.folders.get_or_init(|| {
            let mut folders = Folders::default();
            for top in std::iter::once(&self.root).chain(&self.mapped) {
                folders.all.push(top.clone());
                for (path, kind) in unignored(top).run(&self.files.disk, top).entries {
                    if kind.is_dir() { &mut folders.all } else { &mut folders.files }.push(path);
                }
            }
            folders.all.sort();
            folders.files.sort();
            let holding = |is_mark: fn(&Path) -> bool| {
                folders
                    .files
                    .iter()
                    .filter(|file| is_mark(file))
                    .filter_map(|file| file.parent())
                    .map(Path::to_owned)
                    .collect()
            };
            (folders.overlays, folders.charts) =
                (holding(is_kustomization_name), holding(|file| file.ends_with(CHART_FILE)));
            folders
        })
    }

    /// The folder from which the demand's path resolves: one above the object that asks, or else the only one in the
    /// checkout that has everything that is asked of the source from there.
    pub fn base(&self, demand: &Demand) -> Option<PathBuf> {
        let key = (demand.source.clone(), [&demand.path, &demand.from].map(|path| path.as_os_str().to_owned()));
        self.bases.get(&key, || self.find_base(demand))
    }

    fn find_base(&self, demand: &Demand) -> Option<PathBuf> {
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

    /// The folder above the object that asks from which most of the source's paths resolve.
    pub fn usual_base(&self, demand: &Demand) -> Option<PathBuf> {
        let asked = self.demands.get(&demand.source)?.len();
        let above = demand.from.ancestors().take_while(|base| base.starts_with(&self.root));
        above.filter(|base| 2 * self.votes(&demand.source, base) > asked).last().map(Path::to_owned)
    }

    /// Whether a path that is not on disk may be in the repository all the same: in a submodule, which Git leaves as
    /// an empty folder, or outside a sparse checkout.
    pub fn may_hide(&self, path: &Path) -> bool {
        let nearest = path.ancestors().find(|above| self.files.disk.exists(above));
        nearest.is_some_and(|folder| below(&self.folders().files, folder).next().is_none())
            || self.files.disk.exists(&self.root.join(".git/info/sparse-checkout"))
    }

    /// The files or folders that fit a glob, which counts from `base`, in order.
    pub fn matching(&self, base: &Path, pattern: &str, wanted: Wanted) -> Vec<PathBuf> {
        self.matches.get(&(base.to_owned(), pattern.to_owned(), wanted), || {
            let pattern = within(pattern).to_string_lossy().into_owned();
            let glob = GlobBuilder::new(&pattern).literal_separator(wanted != Wanted::FilesAtAnyDepth).build();
            let Ok(glob) = glob.map(|glob| glob.compile_matcher()) else { return Vec::new() };
            let listed = if wanted == Wanted::Folders { &self.folders().all } else { &self.folders().files };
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
            let config = Source::on(&self.files.disk, &self.root.join(".git/config"));
            config.map(|it| it.text().to_owned()).unwrap_or_default()
        });
        let tail = format!("{account}/{name}");
        self.root.ends_with(name) && !remotes.contains("[remote ")
            || remotes.lines().any(|line| line.trim_end().trim_end_matches(".git").ends_with(&tail))
    }

    fn holds(&self, base: &Path, demand: &Demand) -> bool {
        self.files.disk.resolve(&base.join(&demand.path)).is_ok_and(|it| it.real.starts_with(&self.root))
    }

    fn votes(&self, source: &str, base: &Path) -> usize {
        self.votes.get(&(source.to_owned(), base.to_owned()), || {
            let demands = self.demands.get(source).into_iter().flatten();
            demands.filter(|demand| demand.from.starts_with(base) && self.holds(base, demand)).count()
        })
    }

    fn base_elsewhere(&self, demand: &Demand) -> Option<PathBuf> {
        let holders = self.holders.get(&demand.path, || {
            let depth = demand.path.components().count();
            // Comparing bytes rules most folders out in less time than comparing steps.
            let tail = demand.path.as_os_str().as_encoded_bytes();
            let is_end =
                |it: &&PathBuf| it.as_os_str().as_encoded_bytes().ends_with(tail) && it.ends_with(&demand.path);
            let bases = self.folders().all.iter().filter(is_end).filter_map(|folder| folder.ancestors().nth(depth));
            bases.filter(|base| base.starts_with(&self.root)).map(Path::to_owned).collect()
        });
        let neighbours =
            || self.demands.get(&demand.source).into_iter().flatten().filter(|other| other.from == demand.from);
        let mut bases = holders.iter().filter(|base| neighbours().all(|other| self.holds(base, other)));
        bases.next().filter(|_| bases.next().is_none()).cloned()
    }
}

/// The steps of a glob before its first wildcard.
pub fn fixed_part(pattern: &str) -> PathBuf {
    pattern.split('/').take_while(|step| !is_glob(step)).collect()
}

pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

/// Whether a relative path climbs above the folder that it counts from.
pub fn leads_out(path: &Path) -> bool {
    let step = |depth: usize, step| match step {
        Component::ParentDir => depth.checked_sub(1),
        step => Some(depth + usize::from(step != Component::CurDir)),
    };
    path.components().try_fold(0, step).is_none()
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

/// Those of the `sorted` paths that are `top` or lie in it.
pub fn below<'a>(sorted: &'a [PathBuf], top: &Path) -> impl Iterator<Item = &'a Path> + use<'a> {
    let from = &sorted[sorted.partition_point(|path| path.as_path() < top)..];
    from[..from.partition_point(|path| path.starts_with(top))].iter().map(PathBuf::as_path)
}
