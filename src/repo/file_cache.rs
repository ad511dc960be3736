//! The files of the checkout, each parsed once however many Kustomizations include it.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::manifest::{Depth, Object, Problem, Source, parse, parse_values};
use crate::repo::{self, Drafts};

/// A file's documents, or why they cannot be had.
pub type Documents = Result<Arc<[Object]>, String>;

/// Paths are canonical.
#[derive(Default)]
pub struct Files {
    sources: Memo<PathBuf, Result<Arc<Source>, String>>,
    manifests: Memo<PathBuf, Documents>,
    values: Memo<PathBuf, Documents>,
    problems: Mutex<Vec<Problem>>,
    drafts: Drafts,
}

impl Files {
    pub fn new(drafts: Drafts) -> Self {
        Self { drafts, ..Self::default() }
    }

    /// The file that an object is written in.
    pub fn path_of(&self, object: &Object) -> Option<PathBuf> {
        let source = object.source()?;
        let drafted = || self.drafts.iter().find(|(_, draft)| Arc::ptr_eq(draft, source)).map(|(path, _)| path.clone());
        source.path().map_or_else(drafted, |path| path.canonicalize().ok())
    }

    pub fn is_drafted(&self, path: &Path) -> bool {
        self.drafts.contains_key(path)
    }

    /// Takes over objects that are parsed already, so that a file has one [`Source`] and fixes to it merge. Gives each
    /// file with its objects.
    pub fn adopt(&self, objects: &[Object], malformed: &[PathBuf]) -> Vec<(PathBuf, Arc<[Object]>)> {
        let malformed: HashSet<PathBuf> = malformed.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let same_source = |a: &Object, b: &Object| a.source().map(Arc::as_ptr) == b.source().map(Arc::as_ptr);
        let adopt = |objects: &[Object]| {
            let source = objects.first()?.source()?;
            let path = self.path_of(objects.first()?)?;
            let objects: Arc<[Object]> = objects.into();
            self.sources.set(path.clone(), Ok(source.clone()));
            if !malformed.contains(&path) {
                self.manifests.set(path.clone(), Ok(objects.clone()));
            }
            Some((path, objects))
        };
        objects.chunk_by(same_source).filter_map(adopt).collect()
    }

    /// The file's Kubernetes objects.
    pub fn manifest(&self, path: &Path) -> Documents {
        self.manifests.get(path.to_owned(), || {
            let manifest = parse(&self.source(path)?, Depth::Checked);
            if manifest.problems.is_empty() {
                Ok(manifest.objects.into())
            } else {
                self.refuse(path, manifest.problems)
            }
        })
    }

    /// The file's documents, whatever they hold.
    pub fn values(&self, path: &Path) -> Documents {
        self.values.get(path.to_owned(), || match parse_values(&self.source(path)?) {
            Ok(documents) => Ok(documents.into()),
            Err(problem) => self.refuse(path, vec![problem]),
        })
    }

    pub fn source(&self, path: &Path) -> Result<Arc<Source>, String> {
        let read = || Source::from_file(&repo::shown(path)).map_err(|error| error.to_string());
        self.sources.get(path.to_owned(), || self.drafts.get(path).cloned().map_or_else(read, Ok))
    }

    pub fn problems(&self) -> Vec<Problem> {
        let place = |problem: &Problem| (problem.location.source.name().to_owned(), problem.location.span.start);
        let mut problems = locked(&self.problems).clone();
        problems.sort_by_key(place);
        problems.dedup_by_key(|problem| place(problem));
        problems
    }

    fn refuse(&self, path: &Path, problems: Vec<Problem>) -> Documents {
        locked(&self.problems).extend(problems);
        Err(format!("{} is malformed", shown(path)))
    }
}

/// The documents of YAML that is embedded in a string.
pub fn embedded(text: &str) -> Result<Vec<Value>, String> {
    let documents = parse_values(&Source::new("embedded YAML", text.to_owned())).map_err(|problem| problem.message)?;
    Ok(documents.iter().map(|document| document.value().clone()).collect())
}

/// What a report calls a path.
pub fn shown(path: &Path) -> String {
    repo::shown(path).display().to_string()
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A cache that threads share.
///
/// No lock is held while a value is made, as the maker may wait on rayon, whose thread may then take up a task that
/// asks for the same key. Two threads may therefore both make it, and both get the one that came first.
pub struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        if let Some(known) = self.peek(&key) {
            return known;
        }
        let made = make();
        locked(&self.0).entry(key).or_insert(made).clone()
    }

    pub fn peek(&self, key: &K) -> Option<V> {
        locked(&self.0).get(key).cloned()
    }

    pub fn set(&self, key: K, value: V) {
        locked(&self.0).entry(key).or_insert(value);
    }
}
