//! A finding under one waiter, before its fix is tried and before it is merged with those of the other waiters.

use crate::manifest::FieldPath;
use crate::model::finding::{Finding, Group, Label, Rule, Severity};
use crate::model::release::{Id, Operation, Release};
use crate::waiter::Remedy;

#[derive(Clone, Debug)]
pub struct Draft {
    pub id: Id,
    /// Its message lacks a subject and starts with "will", "may" or the like, so that it suits one waiter or several.
    pub finding: Finding,
    /// What to do, in pieces, so that what several waiters share is said once.
    pub advice: Vec<String>,
    /// The steps of a cycle, in order. Those of the first waiter are told.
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

    /// What identifies it across waiters, and across trials of a fix.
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

    /// Adds to what to do.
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
