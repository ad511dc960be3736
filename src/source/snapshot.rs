//! The files of one revision. Each is read and parsed once, and none outside the bounds is read at all.

use std::ffi::OsString;
use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::file::{ManifestFile, unreadable};
use super::{outline, paths, walk};
use crate::base::disk::{self, Bounds, Disk, Past, Refusal};
use crate::base::memo::{Memo, locked};
use crate::base::order::Order;
use crate::manifest::{Location, Object, Problem, Source, parse_values};
use crate::model::gap::{Gap, Loss};

/// Text that takes the place of files, by their real paths: the fixes that `--diff` does not write.
pub type Drafts = HashMap<PathBuf, Arc<Source>>;

/// One thing that a result depends on. The path need not exist.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Read {
    /// What the path leads to and, for a file, its contents.
    Path(PathBuf),
    /// Everything in and below a folder.
    Folder(PathBuf),
}

impl Read {
    pub fn path(&self) -> &Path {
        let (Self::Path(path) | Self::Folder(path)) = self;
        path
    }
}

/// The files of the work tree or of a commit, cheap to clone. Each file has one [`Source`], whichever link leads to it, so that all fixes to it merge.
#[derive(Clone, Default)]
pub struct Snapshot {
    files: Arc<SnapshotFiles>,
    /// Present in a [`Snapshot::recording`].
    reads: Option<Arc<Mutex<Vec<Read>>>>,
}

#[derive(Default)]
struct SnapshotFiles {
    bounds: Bounds,
    disk: Disk,
    drafts: Drafts,
    /// For a commit, the work tree. Files that are the same there are parsed only once.
    work_tree: Option<Snapshot>,
    /// By the bytes of a path, which hash faster than its components.
    sources: Memo<OsString, Result<Arc<Source>, Problem>>,
    manifests: Memo<OsString, Arc<ManifestFile>>,
    values: Memo<OsString, Result<Arc<[Object]>, Gap>>,
}

impl Snapshot {
    pub fn of_work_tree(bounds: Bounds, drafts: Drafts) -> Self {
        Self { files: Arc::new(SnapshotFiles { bounds, drafts, ..SnapshotFiles::default() }), reads: None }
    }

    /// The same paths as they were before a change. `readable` are the files and folders that may be read.
    pub fn before(&self, past: Past, readable: &[PathBuf]) -> Self {
        let disk = Disk::at(past);
        let (bounds, work_tree) = (Bounds::on(&disk, readable), Some(self.clone()));
        Self { files: Arc::new(SnapshotFiles { bounds, disk, work_tree, ..SnapshotFiles::default() }), reads: None }
    }

    /// The same files, with an empty record of what is read through the new handle.
    pub fn recording(&self) -> Self {
        Self { files: self.files.clone(), reads: Some(Arc::default()) }
    }

    pub fn record(&self, reads: impl IntoIterator<Item = Read>) {
        if let Some(recorded) = &self.reads {
            locked(recorded).extend(reads);
        }
    }

    /// What has been read so far, each once.
    pub fn reads(&self) -> Vec<Read> {
        let mut reads = self.reads.as_ref().map(|reads| locked(reads).clone()).unwrap_or_default();
        reads.order_by(|one, other| one.path().as_os_str().cmp(other.path().as_os_str()));
        reads.dedup();
        reads
    }

    /// Whether this commit differs from the work tree in what a read sees. False for the work tree itself.
    pub fn differs(&self, read: &Read) -> bool {
        let Some(work_tree) = &self.files.work_tree else { return false };
        match (self.resolve(read.path()), work_tree.resolve(read.path())) {
            (Ok(old), Ok(new)) if old == new => {
                let is_folder = |snapshot: &Self| snapshot.files.disk.is_dir(&old);
                let is_same_folder = || matches!(read, Read::Path(_)) && is_folder(self) && is_folder(work_tree);
                !self.files.disk.is_current(&old) && !is_same_folder()
            }
            // A link that led nowhere may now lead out of the checkout.
            (Err(old), Err(new)) => discriminant(&old) != discriminant(&new),
            _ => true,
        }
    }

    /// The files in which this commit differs from the work tree, among those that `reads` see.
    pub fn changed_files<'a>(&self, reads: impl Iterator<Item = &'a Read>) -> Vec<&PathBuf> {
        let differing = reads.filter(|read| self.differs(read)).map(Read::path);
        let seen: Vec<PathBuf> = differing.flat_map(|path| [paths::absolute(path), paths::real(path)]).collect();
        let changed = self.files.disk.changed().filter(|path| seen.iter().any(|read| path.starts_with(read)));
        changed.filter(|path| !Disk::default().kind_of(path).is_ok_and(|kind| kind.is_dir())).collect()
    }

    /// Whether each of `reads` sees the same here as in `other`.
    pub fn agrees_with(&self, other: &Self, reads: &[Read]) -> bool {
        let is_same = |one: &Self, other: &Self| Arc::ptr_eq(&one.files, &other.files);
        let is_unchanged = |commit: &Self, work_tree: &Self| {
            commit.files.work_tree.as_ref().is_some_and(|own| is_same(own, work_tree))
                && !reads.iter().any(|read| commit.differs(read))
        };
        is_same(self, other) || is_unchanged(self, other) || is_unchanged(other, self)
    }

    fn resolve(&self, path: &Path) -> Result<PathBuf, Refusal> {
        self.files.bounds.hold(self.files.disk.resolve(path).map(|resolved| resolved.real.clone()))
    }

    /// The disk, for a look at this one path.
    fn disk_at(&self, path: &Path) -> &Disk {
        self.record(self.reads.is_some().then(|| Read::Path(path.to_owned())));
        &self.files.disk
    }

    /// The disk, for a look at anything in this folder.
    pub fn disk_below(&self, folder: &Path) -> &Disk {
        self.record([Read::Folder(folder.to_owned())]);
        &self.files.disk
    }

    /// The real path of a file or a folder, if it may be read.
    pub fn admit(&self, path: &Path) -> Result<PathBuf, Refusal> {
        self.disk_at(path);
        self.resolve(path)
    }

    /// The path with its links resolved, where it exists.
    pub fn real(&self, path: &Path) -> PathBuf {
        self.disk_at(path).real(path).unwrap_or_else(|| paths::absolute(path))
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.disk_at(path).exists(path)
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.disk_at(path).is_file(path)
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        self.disk_at(path).is_dir(path)
    }

    pub fn size(&self, file: &Path) -> Option<u64> {
        self.disk_at(file).size(file)
    }

    /// In order of name.
    pub fn entries(&self, folder: &Path) -> Vec<PathBuf> {
        self.disk_below(folder).entries(folder)
    }

    /// The work tree, if this is a commit in which the path is the same.
    fn unchanged(&self, path: &Path) -> Option<&Self> {
        self.files.work_tree.as_ref().filter(|_| !self.differs(&Read::Path(path.to_owned())))
    }

    /// The file that an object is written in.
    pub fn path_of(&self, object: &Object) -> Option<PathBuf> {
        self.admit(&paths::absolute(object.source()?.path()?)).ok()
    }

    /// The object as its file has it, before any overlay or variable changed it.
    pub fn as_written(&self, object: &Object) -> Option<Object> {
        self.file(&self.path_of(object)?).original(object).cloned()
    }

    /// Whatever objects a file holds, and what is wrong with the rest of it.
    pub fn file(&self, path: &Path) -> Arc<ManifestFile> {
        let real = match self.admit(path) {
            Err(Refusal::Outside) => return Arc::new(ManifestFile::outside(path)),
            admitted => admitted.unwrap_or_else(|_| paths::absolute(path)),
        };
        if let Some(work_tree) = self.unchanged(path) {
            return work_tree.file(path);
        }
        self.files.manifests.get(real.as_os_str(), || {
            Arc::new(match self.read(&real) {
                Ok(source) if walk::is_yaml(path) || source.text().contains("apiVersion") => {
                    ManifestFile::parse(source)
                }
                Ok(source) => ManifestFile::empty(source),
                Err(problem) => ManifestFile::unreadable(problem),
            })
        })
    }

    /// The objects of a file that something deploys, which must then be sound as a whole.
    pub fn manifest(&self, path: &Path) -> Result<Arc<[Object]>, Gap> {
        let file = self.file(path);
        match file.fault {
            None => Ok(file.objects.as_slice().into()),
            Some(fault) => Err(broken(path, fault, file.problems.first().cloned())),
        }
    }

    /// The file's documents, whatever they hold.
    pub fn values(&self, path: &Path) -> Result<Arc<[Object]>, Gap> {
        let source = self.source(path).map_err(|reason| Gap::malformed(reason).losing(Loss::Everything))?;
        self.unchanged(path).unwrap_or(self).files.values.get(path.as_os_str(), || {
            parse_values(&source).map(Arc::from).map_err(|problem| match outline::is_template(source.text()) {
                true => broken(path, "is a template", None),
                false => broken(path, "is malformed", Some(problem)),
            })
        })
    }

    pub fn source(&self, path: &Path) -> Result<Arc<Source>, String> {
        let real = self.admit(path).map_err(|refusal| format!("{} {refusal}", paths::name(path)))?;
        self.read(&real).map_err(|problem| format!("{}: {}", problem.location.source.name(), problem.message))
    }

    /// A line of a file, counted from 1, without its indentation.
    pub fn line(&self, path: &Path, number: usize) -> Option<Box<Location>> {
        let source = self.source(path).ok()?;
        let mut lines = source.text().split_inclusive('\n');
        let start: usize = lines.by_ref().take(number.saturating_sub(1)).map(str::len).sum();
        let line = lines.next().unwrap_or_default().trim_end();
        let span = start + line.len() - line.trim_start().len()..start + line.len();
        Some(Box::new(Location { source, span }))
    }

    /// The contents of a file that need not be text, by its real path.
    pub fn bytes(&self, real: &Path, limit: u64) -> Result<Vec<u8>, Refusal> {
        let location = self.disk_at(real).location(real).map_err(Refusal::Unreadable)?;
        match self.files.drafts.get(real) {
            Some(draft) => Ok(draft.text().into()),
            None => disk::read_regular(&location, limit),
        }
    }

    fn read(&self, real: &Path) -> Result<Arc<Source>, Problem> {
        let files = &self.unchanged(real).unwrap_or(self).files;
        files.sources.get(real.as_os_str(), || match files.drafts.get(real) {
            Some(draft) => Ok(draft.clone()),
            None => Source::on(&files.disk, &paths::shown(real)).map_err(|error| unreadable(&error.name, &error.cause)),
        })
    }
}

fn broken(path: &Path, fault: &str, problem: Option<Problem>) -> Gap {
    let gap = Gap::malformed(format!("{} {fault}", paths::name(path))).losing(Loss::Everything);
    // A fault that is no syntax error means a template, which some script may fill.
    Gap { may_be_generated: problem.is_none(), problem: problem.map(Arc::new), ..gap }
}
