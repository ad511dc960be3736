//! One file's objects, and how to tell manifests from templates and from other YAML.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::chart::outline;
use crate::manifest::{self, Location, Object, Problem, Source};
use crate::model::release::is_built_in;
use crate::model::unchecked::{Cause, Unchecked};

#[derive(Debug)]
pub struct File {
    pub source: Arc<Source>,
    pub objects: Vec<Object>,
    pub problems: Vec<Problem>,
    /// What looks meant for a cluster, yet is no manifest as it stands.
    pub unchecked: Vec<Unchecked>,
    /// Why it cannot be deployed as it stands, as words that follow its name.
    pub fault: Option<&'static str>,
    pub is_encrypted: bool,
    /// The positions in `objects`, by the byte at which each begins.
    pub(super) by_start: OnceLock<HashMap<usize, Vec<usize>>>,
}

impl File {
    pub(super) fn empty(source: Arc<Source>) -> Self {
        let (objects, problems, unchecked) = Default::default();
        Self { source, objects, problems, unchecked, fault: None, is_encrypted: false, by_start: OnceLock::new() }
    }

    /// The object as it stands here, given one that was built from it.
    pub fn original(&self, built: &Object) -> Option<&Object> {
        let start = |object: &Object| object.extent().unwrap_or_default().start;
        let by_start = self.by_start.get_or_init(|| {
            let mut by_start: HashMap<usize, Vec<usize>> = HashMap::default();
            self.objects
                .iter()
                .enumerate()
                .for_each(|(at, object)| by_start.entry(start(object)).or_default().push(at));
            by_start
        });
        by_start.get(&start(built))?.iter().map(|at| &self.objects[*at]).find(|own| own.same_origin(built))
    }

    pub fn parse(source: Arc<Source>) -> Self {
        let manifest = manifest::parse(&source);
        let text = source.text();
        let is_stream = source.path().is_none();
        let unchecked = |cause, reason: String, cure: &str| Unchecked::new(cause, source.name(), reason).cure(cure);
        if !is_stream && !manifest.problems.is_empty() && outline::is_template(text) {
            let reason = "it is a template that belongs to no chart".to_owned();
            let listed = resembles_manifest(text)
                .then(|| unchecked(Cause::Unsupported, reason, "render it, and pipe that to `waitlint check -`"));
            let fault = Some("is a template");
            return Self { unchecked: listed.into_iter().collect(), fault, ..Self::empty(source.clone()) };
        }
        let is_meant = is_stream || !manifest.objects.is_empty() || resembles_manifest(text);
        let stray = manifest.foreign.first().filter(|_| is_meant).map(|first| {
            let line = source.position(first.span.start).0;
            let reason = match manifest.foreign.len() {
                1 => format!("the document at line {line} lacks `apiVersion` or `kind`"),
                count => format!("{count} documents lack `apiVersion` or `kind`, the first at line {line}"),
            };
            unchecked(Cause::Malformed, reason, "add the missing field, or exclude the file if it is no manifest")
        });
        let misspelt = manifest.objects.iter().filter(|object| !is_possible_kind(object)).map(|object| {
            let reason = format!("no cluster serves a kind spelt `{}`", object.kind());
            unchecked(Cause::Malformed, reason, "correct its `kind`").about(object.reference())
        });
        let fault = (!manifest.problems.is_empty()).then_some("is malformed");
        let unchecked = stray.into_iter().chain(misspelt).collect();
        let is_encrypted = manifest.objects.iter().any(is_encrypted);
        Self {
            objects: manifest.objects,
            problems: manifest.problems,
            unchecked,
            fault,
            is_encrypted,
            ..Self::empty(source)
        }
    }
}

pub fn is_encrypted(object: &Object) -> bool {
    object["sops"].get("mac").is_some()
}

/// No rule matches `kind: deployment`, which would otherwise pass for a clean object. A CRD may choose its own case.
fn is_possible_kind(object: &Object) -> bool {
    let kind = object.kind();
    let is_camel_case = kind.starts_with(char::is_uppercase) && kind.contains(char::is_lowercase);
    kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && (is_camel_case || !is_built_in(object.group()))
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
