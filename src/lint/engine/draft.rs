//! A finding under one waiter, before its fix is tried and before it is merged with those of the other waiters.

use serde_json::json;

use crate::base::secrets;
use crate::manifest::{FieldPath, Object, to_yaml};
use crate::model::finding::{Finding, Group, Label, Rule, Severity};
use crate::model::release::{Id, Operation, Release};
use crate::waiter::Remedy;

#[derive(Clone, Debug)]
pub struct Draft {
    pub id: Id,
    /// The message starts at its verb ("will", "may"). Merging puts the names of the waiters in front.
    pub finding: Finding,
    /// The help text in pieces, so that merging can state a piece once for all the waiters that share it.
    pub advice: Vec<String>,
    /// The steps of a cycle, in order. Merging keeps only the first waiter's.
    pub steps: Vec<String>,
}

impl Draft {
    pub fn new(rule: &'static Rule, severity: Severity, release: &Release, id: Id, claim: impl Into<String>) -> Self {
        Self {
            id,
            finding: Finding::new(rule, severity, Label::new(release.object(id), FieldPath::default(), ""), claim),
            advice: Vec::new(),
            steps: Vec::new(),
        }
    }

    /// Identifies the draft across waiters, and across trials of a fix.
    pub fn key(&self) -> (&'static str, Id) {
        (self.finding.rule.id, self.id)
    }

    pub fn at(mut self, field: FieldPath, text: impl Into<String>) -> Self {
        self.finding.subject.field = field;
        self.finding.subject.text = text.into();
        self
    }

    pub fn only_on(mut self, operation: Option<Operation>) -> Self {
        self.finding.only_on = operation;
        self
    }

    pub fn related(mut self, label: Label) -> Self {
        self.finding.related.push(label);
        self
    }

    pub fn detail(mut self, line: impl Into<String>) -> Self {
        self.finding.details.push(line.into());
        self
    }

    pub fn step(mut self, sentence: impl Into<String>) -> Self {
        self.steps.push(sentence.into());
        self
    }

    pub fn group(mut self, group: Group) -> Self {
        self.finding.group = Some(group);
        self
    }

    /// Groups the finding with the rule's other findings that this object causes.
    pub fn caused_by(self, object: &Object) -> Self {
        // The file tells namesakes apart. A template may make many objects in a loop, all of which one edit mends.
        let cause = match (object.template(), object.source().and_then(|source| source.path())) {
            (Some(template), _) => format!("the {} of {template}", object.kind()),
            (None, Some(file)) => format!("{object} in {}", file.display()),
            (None, None) => object.to_string(),
        };
        self.group(Group::new(cause))
    }

    /// Groups the finding with the rule's other findings on the same kind.
    pub fn for_kind(self) -> Self {
        let object = &self.finding.subject.object;
        let group = Group::new([object.kind(), object.group()].join(".").trim_end_matches('.'));
        self.group(group)
    }

    /// Groups the finding with those on objects of the same kind and the same store, issuer or class, since one policy
    /// decision covers them all.
    pub fn for_provider(self, release: &Release, is_settled_by_policy: bool) -> Self {
        let (id, kind) = (self.id, release.object(self.id).kind());
        let mut links = release.entry(id).into_iter().flat_map(|entry| entry.references.values());
        let referred = links.find_map(|link| release.targets(id, link).into_iter().next());
        let cause = match (referred, release.class(id).name()) {
            (Some(target), _) => format!("{kind} of {}/{}", target.kinds.first().unwrap_or(&""), target.name),
            (None, Some(class)) => format!("{kind} of class {class}"),
            (None, None) => kind.to_owned(),
        };
        let (group, name) = (Group::new(cause), release.object(id).name());
        // A name that is masked, or is no valid name, would read as a glob that matches other objects too.
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-.".contains(letter));
        if !is_settled_by_policy || name.is_empty() || !is_plain || secrets::mask(name) != name {
            return self.group(group);
        }
        let pattern = format!("{kind}/{name}");
        self.group(group.settled_by(to_yaml(&json!({"policies": {pattern: "ready"}}))))
    }

    pub fn help(mut self, sentences: impl Into<String>) -> Self {
        self.advice.extend(Some(sentences.into()).filter(|sentences| !sentences.is_empty()));
        self
    }

    pub fn remedy(mut self, remedy: Remedy) -> Self {
        self.finding.fixes.extend(remedy.fix);
        self.finding.snippet = remedy.snippet;
        self.help(remedy.help).help(remedy.alternative.unwrap_or_default())
    }
}

/// Without a condition, an error. With one, a warning and the " if …" clause for its message.
pub fn graded(condition: Option<&str>) -> (Severity, String) {
    match condition {
        Some(condition) => (Severity::Warning, format!(" if {condition}")),
        None => (Severity::Error, String::new()),
    }
}
