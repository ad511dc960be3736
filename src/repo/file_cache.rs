//! The files of the checkout, each read and parsed once, and none from outside it, with the tools that render them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::chart::{ChartCache, outline};
use super::fetch::Downloads;
use super::file::{File, unreadable};
use super::kustomize::OverlayCache;
use super::tool::Tools;
use super::{Request, paths, walk};
use crate::base::disk::{self, Bounds, Disk, Refusal};
use crate::base::memo::{Memo, locked};
use crate::manifest::{Object, Problem, Source, parse_values};
use crate::model::unchecked::{Cause, Unchecked};

/// Text that stands in for files, by their real paths: fixes that are not written.
pub type Drafts = HashMap<PathBuf, Arc<Source>>;

/// A file's documents, or why they cannot be had.
pub type Documents = Result<Arc<[Object]>, String>;

/// Where an object is written: the address of its source, and the byte at which it begins.
pub type Place = (usize, usize);

pub fn place_of(object: &Object) -> Option<Place> {
    Some((Arc::as_ptr(object.source()?).addr(), object.extent()?.start))
}

/// Each file has one [`Source`], whichever link leads to it, so that all fixes to it merge.
#[derive(Default)]
pub struct Files {
    pub bounds: Bounds,
    pub disk: Disk,
    /// Where these are the files of the past: today's, which have been read already.
    today: Option<Arc<Files>>,
    pub tools: Arc<Tools>,
    pub charts: ChartCache,
    pub overlays: OverlayCache,
    pub downloads: Downloads,
    drafts: Drafts,
    /// By the bytes of a path, which hash faster than its steps.
    real: Memo<OsString, Result<PathBuf, Arc<Refusal>>>,
    unchanged: Memo<OsString, bool>,
    sources: Memo<OsString, Result<Arc<Source>, (String, String)>>,
    manifests: Memo<OsString, Arc<File>>,
    values: Memo<OsString, Documents>,
    copies: Memo<(PathBuf, String), Documents>,
    problems: Mutex<Vec<Problem>>,
    /// For each written object, the patches that some build has applied to it.
    patched: Mutex<HashMap<Place, HashSet<Place>>>,
}

impl Files {
    #[cfg(test)]
    pub fn within(bounds: Bounds) -> Self {
        Self { bounds, ..Self::default() }
    }

    /// `areas` are what the user's paths allow to be read, besides the folders that the configuration maps.
    pub fn new(request: &Request, areas: BTreeSet<PathBuf>, today: Option<Arc<Files>>) -> Self {
        let options = &request.gitops;
        let downloads = Downloads::new(options.chart_cache.as_deref(), options.fetch_charts);
        let mapped = options.sources.values().chain(options.charts.values()).chain(&downloads.folder);
        let disk = request.past.clone().map(Disk::at).unwrap_or_default();
        let tools = || Arc::new(Tools::new(request.time_limit, request.cache.as_deref()));
        Self {
            bounds: Bounds::on(&disk, areas.iter().chain(mapped)),
            disk,
            tools: today.as_ref().map_or_else(tools, |today| today.tools.clone()),
            today,
            charts: ChartCache::new(request),
            downloads,
            drafts: request.drafts.clone(),
            ..Self::default()
        }
    }

    /// The real path of a file or a folder, if it may be read.
    pub fn admit(&self, path: &Path) -> Result<PathBuf, Arc<Refusal>> {
        let resolved = || self.disk.resolve(&paths::working_folder().join(path)).map(|it| it.real.clone());
        self.real.get(path.as_os_str(), || self.bounds.hold(resolved()).map_err(Arc::new))
    }

    /// [`paths::real`], for a path that may be met again.
    pub fn real(&self, path: &Path) -> PathBuf {
        self.disk.real(path).unwrap_or_else(|| paths::absolute(path))
    }

    /// Today's files, if `path` leads to the same there.
    pub fn today_for(&self, path: &Path) -> Option<&Files> {
        let today = self.today.as_deref()?;
        let is_same = || match (self.admit(path), today.admit(path)) {
            (Ok(then), Ok(now)) => then == now && self.disk.is_current(&then),
            // A link that led nowhere may now lead out of the checkout.
            (Err(then), Err(now)) => discriminant(&*then) == discriminant(&*now),
            _ => false,
        };
        self.unchanged.get(path.as_os_str(), is_same).then_some(today)
    }

    /// Today's files, if they reach as far and have the same downloads.
    pub fn today_with_same_settings(&self) -> Option<&Files> {
        self.today.as_deref().filter(|it| (&it.bounds, &it.downloads.folder) == (&self.bounds, &self.downloads.folder))
    }

    /// The file that an object is written in.
    pub fn path_of(&self, object: &Object) -> Option<PathBuf> {
        self.admit(object.source()?.path()?).ok()
    }

    /// The object as its file has it, before any overlay or variable changed it.
    pub fn as_written(&self, object: &Object) -> Option<Object> {
        self.get(&self.path_of(object)?).original(object).cloned()
    }

    pub fn note_patch(&self, object: &Object, patch: &Object) {
        if let Some((object, patch)) = place_of(object).zip(place_of(patch)) {
            locked(&self.patched).entry(object).or_default().insert(patch);
        }
    }

    /// The places of the patches that some build has applied to an object, today's builds included.
    pub fn patches_of(&self, object: &Object) -> Vec<Place> {
        let mut patches: Vec<Place> = self.today.iter().flat_map(|today| today.patches_of(object)).collect();
        patches.extend(
            place_of(object).and_then(|place| locked(&self.patched).get(&place).cloned()).into_iter().flatten(),
        );
        patches
    }

    pub fn get(&self, path: &Path) -> Arc<File> {
        let real = match self.admit(path) {
            Err(refusal) if matches!(*refusal, Refusal::Outside) => return Arc::new(outside(path)),
            admitted => admitted.unwrap_or_else(|_| paths::absolute(path)),
        };
        self.manifests.get(real.as_os_str(), || {
            if let Some(known) = self.today_for(&real).and_then(|today| today.manifests.peek(real.as_os_str())) {
                return known;
            }
            Arc::new(match self.read(&real) {
                Ok(source) if walk::is_yaml(path) || source.text().contains("apiVersion") => File::parse(source),
                Ok(source) => File::empty(source),
                Err((name, cause)) => {
                    let (problem, fault) = (unreadable(&name, &cause), Some("cannot be read"));
                    File { problems: vec![problem.clone()], fault, ..File::empty(problem.location.source) }
                }
            })
        })
    }

    /// The objects of a file that something deploys, which must then be sound as a whole.
    pub fn manifest(&self, path: &Path) -> Documents {
        let file = self.get(path);
        let Some(fault) = file.fault else { return Ok(file.objects.as_slice().into()) };
        locked(&self.problems).extend(file.problems.iter().cloned());
        Err(format!("{} {fault}", shown(path)))
    }

    /// A file's objects in a source called `name`, which is no file and so cannot be edited.
    pub fn copy_of(&self, path: &Path, name: &str) -> Documents {
        self.copies.get(&(path.to_owned(), name.to_owned()), || {
            let copy = Source::new(name, self.source(path)?.text().to_owned());
            Ok(File::parse(copy).objects.into())
        })
    }

    /// The file's documents, whatever they hold.
    pub fn values(&self, path: &Path) -> Documents {
        self.values.get(path.as_os_str(), || {
            if let Some(Ok(known)) = self.today_for(path).and_then(|today| today.values.peek(path.as_os_str())) {
                return Ok(known);
            }
            let source = self.source(path)?;
            parse_values(&source).map(Arc::from).map_err(|problem| {
                if outline::is_template(source.text()) {
                    return format!("{} is a template", shown(path));
                }
                locked(&self.problems).push(problem);
                format!("{} is malformed", shown(path))
            })
        })
    }

    pub fn source(&self, path: &Path) -> Result<Arc<Source>, String> {
        let real = self.admit(path).map_err(|refusal| format!("{} {refusal}", shown(path)))?;
        self.read(&real).map_err(|(name, cause)| format!("cannot read {name}: {cause}"))
    }

    /// The contents of a file that need not be text, by its real path.
    pub fn bytes(&self, real: &Path, limit: u64) -> Result<Vec<u8>, Refusal> {
        let read = || disk::read_regular(&self.disk.location(real).map_err(Refusal::Unreadable)?, limit);
        self.drafts.get(real).map_or_else(read, |draft| Ok(draft.text().into()))
    }

    /// The error is the file's name and the cause.
    fn read(&self, real: &Path) -> Result<Arc<Source>, (String, String)> {
        self.sources.get(real.as_os_str(), || match (self.drafts.get(real), self.today_for(real)) {
            (Some(draft), _) => Ok(draft.clone()),
            (None, Some(today)) => today.read(real),
            (None, None) => Source::on(&self.disk, &paths::shown(real)).map_err(|error| (error.name, error.cause)),
        })
    }

    /// Those of the files that something deploys.
    pub fn problems(&self) -> Vec<Problem> {
        let place = |problem: &Problem| (problem.location.source.name().to_owned(), problem.location.span.start);
        let mut problems = locked(&self.problems).clone();
        problems.sort_by_key(place);
        problems.dedup_by_key(|problem| place(problem));
        problems
    }

    /// Objects that come file by file, under the real path of each file.
    pub fn by_file(&self, objects: &[Object]) -> Vec<(PathBuf, Arc<[Object]>)> {
        let same_source = |a: &Object, b: &Object| a.source().map(Arc::as_ptr) == b.source().map(Arc::as_ptr);
        let file = |objects: &[Object]| Some((self.path_of(objects.first()?)?, objects.into()));
        objects.chunk_by(same_source).filter_map(file).collect()
    }
}

fn outside(path: &Path) -> File {
    let unchecked = Unchecked::new(Cause::Remote, shown(path), format!("it {}", Refusal::Outside));
    File {
        unchecked: vec![unchecked.cure("check the file that it leads to")],
        fault: Some("leads out of the checkout"),
        ..File::empty(Source::new(shown(path), String::new()))
    }
}

/// The documents of YAML that is embedded in a string.
pub fn embedded(text: &str) -> Result<Vec<Value>, String> {
    let documents = parse_values(&Source::new("embedded YAML", text.to_owned())).map_err(|problem| problem.message)?;
    Ok(documents.iter().map(|document| document.value().clone()).collect())
}

/// What a report calls a path.
pub fn shown(path: &Path) -> String {
    paths::shown(path).display().to_string()
}
