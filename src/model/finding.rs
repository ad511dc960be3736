//! What a rule reports. Rules build findings, `fix` acts on them and `report` prints them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::manifest::{Edit, FieldPath, Location, Object};
use crate::model::release::{Operation, Waiter};

/// A rule's explanation, written once: `explain`, the SARIF help and the rule reference all come from it.
#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    /// One sentence.
    pub summary: &'static str,
    /// The highest severity that the rule usually reports.
    pub severity: Severity,
    /// Markdown, as are `why` and `remedy`.
    pub finds: &'static str,
    pub why: &'static str,
    pub example: Example,
    pub remedy: &'static str,
    /// An upstream report or source file.
    pub source: &'static str,
}

/// A whole manifest on which `waitlint check --waiter WAITER` reports the rule. A test runs each one.
#[derive(Debug)]
pub struct Example {
    pub waiter: Waiter,
    pub manifest: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Nothing hangs, but the wait or the status proves less than it seems to.
    Note,
    /// The deploy hangs or fails under a likely condition or a race, which the message names.
    Warning,
    /// The deploy hangs or fails, given the input.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// A field of an object, and a few words on its part in a finding.
#[derive(Clone, Debug)]
pub struct Label {
    pub object: Object,
    pub field: FieldPath,
    pub text: String,
    /// The template or base file to edit, if that differs from where the object was read.
    pub traced: Option<Location>,
}

impl Label {
    pub fn new(object: &Object, field: FieldPath, text: impl Into<String>) -> Self {
        Self { object: object.clone(), field, text: text.into(), traced: None }
    }

    pub fn location(&self) -> Option<Location> {
        self.traced.clone().or_else(|| self.object.locate(&self.field))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    /// Carries out the policy or repairs an order, and changes nothing else.
    Safe,
    /// Changes how an object is created, is weaker than the policy, or can fail a deploy that passes today.
    Unsafe,
}

#[derive(Clone, Debug)]
pub struct Fix {
    /// An imperative clause, such as "add `kapp.k14s.io/disable-wait`".
    pub title: String,
    pub safety: Safety,
    pub edits: Vec<Edit>,
    /// False if the waiter still hangs afterwards, as Helm's own wait does after `waitlint/wait` is written.
    pub cures: bool,
    pub applied: bool,
}

/// A root cause shared by findings of one rule, such as the store of several ExternalSecrets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// A noun phrase that identifies the cause, such as "ClusterSecretStore/vault".
    pub cause: String,
    /// Lines for `.waitlint.yaml` that resolve this finding and no other. A report joins those of a group.
    pub configuration: Option<String>,
}

impl Group {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), configuration: None }
    }

    pub fn settled_by(self, configuration: impl Into<String>) -> Self {
        Self { configuration: Some(configuration.into()), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub waiters: Vec<Waiter>,
    /// Set if the finding applies to only one operation. The message says so too.
    pub only_on: Option<Operation>,
    /// What hangs and why, in one sentence that names the object.
    pub message: String,
    pub help: String,
    /// YAML to add to a file that waitlint cannot edit. `help` says where it goes.
    pub snippet: Option<String>,
    /// The object that the waiter hangs on, fails on or wrongly passes.
    pub subject: Label,
    /// Evidence in other places. For a deadlock, the cycle in order.
    pub related: Vec<Label>,
    /// Further lines: the steps of a cycle, what else is held up, why a fix was withheld.
    pub details: Vec<String>,
    /// At most one for each waiter.
    pub fixes: Vec<Fix>,
    /// If `None`, the finding is grouped with the rule's others at the same place, such as one line of a template.
    pub group: Option<Group>,
}

impl Finding {
    /// The subject, and then the related labels.
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        std::iter::once(&self.subject).chain(&self.related)
    }

    pub fn new(rule: &'static Rule, severity: Severity, subject: Label, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity,
            waiters: Vec::new(),
            only_on: None,
            message: message.into(),
            help: String::new(),
            snippet: None,
            subject,
            related: Vec::new(),
            details: Vec::new(),
            fixes: Vec::new(),
            group: None,
        }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    pub fn related(mut self, label: Label) -> Self {
        self.related.push(label);
        self
    }

    pub fn group(mut self, group: Group) -> Self {
        self.group = Some(group);
        self
    }

    /// Whether applied fixes cure the finding for all its waiters. A fixed finding does not fail the run.
    pub fn is_fixed(&self) -> bool {
        let cures = self.fixes.iter().filter(|fix| fix.applied && fix.cures).count();
        cures > 0 && cures >= self.waiters.len()
    }
}
