//! Reads each file once, and tells manifests from templates and from other YAML.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::{outline, paths, walk};
use crate::manifest::{self, Depth, Location, Object, Problem, Source};
use crate::model::finding::Unchecked;

/// Text that stands in for files, by their real paths: fixes that are not written.
pub type Drafts = HashMap<PathBuf, Arc<Source>>;

#[derive(Debug)]
pub struct File {
    pub source: Arc<Source>,
    pub objects: Vec<Object>,
    pub problems: Vec<Problem>,
    /// What looks meant for a cluster, yet is no manifest as it stands.
    pub unchecked: Vec<Unchecked>,
}

#[derive(Debug, Default)]
pub struct Files {
    drafts: Drafts,
    read: Mutex<HashMap<PathBuf, Arc<File>>>,
}

impl Files {
    pub fn new(drafts: Drafts) -> Self {
        Self { drafts, read: Mutex::default() }
    }

    /// All links to one file give the same objects, read at the depth that was asked for first.
    pub fn get(&self, path: &Path, depth: Depth) -> Arc<File> {
        let real = paths::real(path);
        if let Some(file) = self.read.lock().unwrap_or_else(PoisonError::into_inner).get(&real) {
            return file.clone();
        }
        // The lock is not held while parsing, which runs on the same pool of threads as the callers.
        let source = self.drafts.get(&real).cloned().map_or_else(|| Source::from_file(&paths::shown(&real)), Ok);
        let file = match source {
            Ok(source) if walk::is_yaml(path) || source.text().contains("apiVersion") => File::parse(source, depth),
            Ok(source) => File::empty(source),
            Err(error) => {
                let problem = unreadable(&error.name, &error.cause);
                File { problems: vec![problem.clone()], ..File::empty(problem.location.source) }
            }
        };
        self.read.lock().unwrap_or_else(PoisonError::into_inner).entry(real).or_insert(Arc::new(file)).clone()
    }
}

impl File {
    fn empty(source: Arc<Source>) -> Self {
        Self { source, objects: Vec::new(), problems: Vec::new(), unchecked: Vec::new() }
    }

    pub fn parse(source: Arc<Source>, depth: Depth) -> Self {
        let manifest = manifest::parse(&source, depth);
        let text = source.text();
        let is_stream = source.path().is_none();
        let unchecked = |reason: String, cure: &str| Unchecked {
            path: source.name().to_owned(),
            reason,
            cure: Some(cure.to_owned()),
            object: None,
        };
        if !is_stream && !manifest.problems.is_empty() && outline::is_template(text) {
            let reason = "it is a template that belongs to no chart".to_owned();
            let listed =
                resembles_manifest(text).then(|| unchecked(reason, "render it, and pipe that to `waitlint check -`"));
            return Self { unchecked: listed.into_iter().collect(), ..Self::empty(source.clone()) };
        }
        let is_meant = is_stream || !manifest.objects.is_empty() || resembles_manifest(text);
        let stray = manifest.foreign.first().filter(|_| is_meant).map(|first| {
            let line = source.position(first.span.start).0;
            let reason = match manifest.foreign.len() {
                1 => format!("the document at line {line} lacks `apiVersion` or `kind`"),
                count => format!("{count} documents lack `apiVersion` or `kind`, the first at line {line}"),
            };
            unchecked(reason, "add the missing field, or exclude the file if it is no manifest")
        });
        let misspelt = manifest.objects.iter().filter(|object| !is_possible_kind(object)).map(|object| Unchecked {
            object: Some(object.reference()),
            ..unchecked(format!("no cluster serves a kind spelt `{}`", object.kind()), "correct its `kind`")
        });
        let unchecked = stray.into_iter().chain(misspelt).collect();
        Self { objects: manifest.objects, problems: manifest.problems, unchecked, source }
    }
}

/// No rule matches `kind: deployment`, which would otherwise pass for a clean object. A CRD may choose its own case.
fn is_possible_kind(object: &Object) -> bool {
    let kind = object.kind();
    let is_camel_case = kind.starts_with(char::is_uppercase) && kind.contains(char::is_lowercase);
    let is_built_in = ["", "apps", "autoscaling", "batch", "networking.k8s.io", "policy"].contains(&object.group());
    kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') && (is_camel_case || !is_built_in)
}

fn resembles_manifest(text: &str) -> bool {
    let has_key =
        |key: &str| text.lines().any(|line| line.get(..key.len()).is_some_and(|own| own.eq_ignore_ascii_case(key)));
    has_key("metadata:") && (has_key("kind:") || has_key("apiVersion:"))
}

pub fn unreadable(name: &str, cause: &str) -> Problem {
    let location = Location { source: Source::new(name, String::new()), span: 0..0 };
    Problem { message: format!("cannot read it: {cause}"), location }
}
