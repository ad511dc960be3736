//! One file's objects, and how to tell manifests from templates and from other YAML.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::{outline, paths};
use crate::base::disk::Refusal;
use crate::manifest::{self, Location, Object, Problem, Source};
use crate::model::gap::{Cause, Gap};
use crate::model::release::is_built_in;

#[derive(Debug)]
pub struct ManifestFile {
    pub source: Arc<Source>,
    /// In the order of the text.
    pub objects: Vec<Object>,
    pub problems: Vec<Problem>,
    /// What looks meant for a cluster, yet is no manifest as it stands.
    pub gaps: Vec<Gap>,
    /// Why it cannot be deployed as it stands, as words that follow its name.
    pub fault: Option<&'static str>,
    pub is_encrypted: bool,
    /// The documents that lack `apiVersion` or `kind`.
    pub foreign: Vec<Location>,
}

impl ManifestFile {
    pub(super) fn empty(source: Arc<Source>) -> Self {
        let (objects, problems, gaps, foreign) = Default::default();
        Self { source, objects, problems, gaps, fault: None, is_encrypted: false, foreign }
    }

    pub(super) fn unreadable(problem: Problem) -> Self {
        let source = problem.location.source.clone();
        Self { problems: vec![problem], fault: Some("cannot be read"), ..Self::empty(source) }
    }

    pub(super) fn outside(path: &Path) -> Self {
        let gap = Gap::remote(format!("it {}", Refusal::Outside)).at(paths::name(path));
        Self {
            gaps: vec![gap.cure("check the file that it leads to")],
            fault: Some("leads out of the checkout"),
            ..Self::empty(Source::new(paths::name(path), String::new()))
        }
    }

    /// Its gaps, and one more for each malformed document.
    pub fn all_gaps(&self) -> Vec<Gap> {
        let gap = |problem: &Problem| {
            let line = self.source.position(problem.location.span.start).0;
            let gap = Gap::malformed(format!("line {line}: {}", problem.message)).at(self.source.name());
            Gap { problem: Some(Arc::new(problem.clone())), ..gap }
        };
        self.gaps.iter().cloned().chain(self.problems.iter().map(gap)).collect()
    }

    /// The object as it stands here, given one that was built from it.
    pub fn original(&self, built: &Object) -> Option<&Object> {
        let start = |object: &Object| object.extent().unwrap_or_default().start;
        let first = self.objects.partition_point(|own| start(own) < start(built));
        self.objects[first..].iter().take_while(|own| start(own) == start(built)).find(|own| own.same_origin(built))
    }

    pub fn parse(source: Arc<Source>) -> Self {
        let manifest = manifest::parse(&source);
        let text = source.text();
        let is_stream = source.path().is_none();
        let gap = |cause, reason: String, cure: &str| Gap::new(cause, reason).at(source.name()).cure(cure);
        if !is_stream && !manifest.problems.is_empty() && outline::is_template(text) {
            let reason = "it is a template that belongs to no chart".to_owned();
            let listed = resembles_manifest(text)
                .then(|| gap(Cause::Unsupported, reason, "render it, and pipe that to `waitlint check -`"));
            let fault = Some("is a template");
            return Self { gaps: listed.into_iter().collect(), fault, ..Self::empty(source.clone()) };
        }
        let is_meant = is_stream || !manifest.objects.is_empty() || resembles_manifest(text);
        let stray = manifest.foreign.first().filter(|_| is_meant).map(|first| {
            let line = source.position(first.span.start).0;
            let reason = match manifest.foreign.len() {
                1 => format!("the document at line {line} lacks `apiVersion` or `kind`"),
                count => format!("{count} documents lack `apiVersion` or `kind`, the first at line {line}"),
            };
            gap(Cause::Malformed, reason, "add the missing field, or exclude the file if it is no manifest")
        });
        let misspelt = manifest.objects.iter().filter(|object| !is_possible_kind(object)).map(|object| {
            let reason = format!("no cluster serves a kind spelt `{}`", object.kind());
            gap(Cause::Malformed, reason, "correct its `kind`").about(object.reference())
        });
        let fault = (!manifest.problems.is_empty()).then_some("is malformed");
        let gaps = stray.into_iter().chain(misspelt).collect();
        let is_encrypted = manifest.objects.iter().any(is_encrypted);
        Self {
            source,
            objects: manifest.objects,
            problems: manifest.problems,
            gaps,
            fault,
            is_encrypted,
            foreign: manifest.foreign,
        }
    }
}

/// Where an object's text is: the address of its source, and the byte at which it begins.
pub type WrittenAt = (usize, usize);

pub fn written_at(object: &Object) -> Option<WrittenAt> {
    Some((Arc::as_ptr(object.source()?).addr(), object.extent()?.start))
}

/// The documents of YAML that is embedded in a string.
pub fn embedded(text: &str) -> Result<Vec<Value>, String> {
    let source = Source::new("embedded YAML", text.to_owned());
    let documents = manifest::parse_values(&source).map_err(|problem| problem.message)?;
    Ok(documents.iter().map(|document| document.value().clone()).collect())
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
