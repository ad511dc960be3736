//! Findings that a repository has accepted, so that only new ones are reported.
//!
//! An entry names a rule, a file and an object, and no line, so it survives edits around it.

use std::collections::BTreeMap;
use std::path::Path;

use miette::miette;
use serde::{Deserialize, Serialize};

use crate::base::text::printable;
use crate::manifest::Source;
use crate::model::finding::{Finding, Severity};
use crate::repo;

const VERSION: u64 = 1;

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    version: u64,
    /// One entry accepts one finding.
    findings: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// From the baseline's folder. Empty for piped input.
    path: String,
    rule: String,
    kind: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    namespace: String,
    name: String,
    /// A finding that has grown worse than this is new.
    severity: Severity,
}

impl Entry {
    fn of(finding: &Finding, folder: &Path) -> Self {
        let object = &finding.subject.object;
        let path = repo::file_of(&finding.subject).map(|file| repo::relative(&file, folder));
        Self {
            path: path.unwrap_or_default().to_string_lossy().into_owned(),
            rule: finding.rule.id.to_owned(),
            kind: object.kind().to_owned(),
            namespace: object.namespace().unwrap_or_default().to_owned(),
            name: object.name().to_owned(),
            severity: finding.severity,
        }
    }

    fn place(&self) -> (String, String, String) {
        (self.path.clone(), self.rule.clone(), self.kind.clone())
    }
}

impl Default for Baseline {
    fn default() -> Self {
        Self { version: VERSION, findings: Vec::new() }
    }
}

impl Baseline {
    pub fn parse(source: &Source) -> miette::Result<Self> {
        let invalid = |cause: String| {
            let help = "delete it, and write it again with `waitlint check --write-baseline`";
            miette!(help = help, "{} is not a baseline: {}", source.name(), printable(&cause))
        };
        let text = source.text().trim_start_matches('\u{feff}');
        let value: serde_json::Value = serde_json::from_str(text).map_err(|error| invalid(error.to_string()))?;
        match value["version"].as_u64() {
            Some(VERSION) => serde_json::from_str(text).map_err(|error| invalid(error.to_string())),
            Some(version) if version > VERSION => Err(miette!(
                help = "upgrade waitlint",
                "{} is version {version} of the baseline, and waitlint reads version {VERSION}",
                source.name()
            )),
            _ => Err(invalid(format!("it lacks `\"version\": {VERSION}`"))),
        }
    }

    pub fn to_text(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// Replaces the entries of the files that this run `checked` with `findings`. Piped input is the empty path.
    pub fn record(&mut self, findings: &[Finding], folder: &Path, checked: impl Fn(&str) -> bool) {
        // A finding may lie outside what was named, in the base of an overlay, say. Its old entry is used up here.
        self.subtract(&mut findings.to_vec(), folder);
        self.findings.retain(|entry| !checked(&entry.path));
        self.findings.extend(findings.iter().map(|finding| Entry::of(finding, folder)));
        self.findings.sort();
    }

    /// Removes each finding that an entry accepts, along with that entry.
    pub fn subtract(&mut self, findings: &mut Vec<Finding>, folder: &Path) {
        let mut by_place: BTreeMap<_, Vec<Entry>> = BTreeMap::new();
        for entry in self.findings.drain(..) {
            by_place.entry(entry.place()).or_default().push(entry);
        }
        let mut take = |finding: &Finding, accepts: fn(&Entry, &Entry) -> bool| {
            let new = Entry::of(finding, folder);
            let entries = by_place.get_mut(&new.place())?;
            let index = entries.iter().position(|old| accepts(old, &new))?;
            Some(entries.swap_remove(index))
        };
        findings.retain(|finding| take(finding, |old, new| old == new).is_none());
        findings.retain(|finding| {
            take(finding, |old, new| {
                old.name == new.name && old.namespace == new.namespace && old.severity > new.severity
            })
            .is_none()
        });
        // A template may name its object after the chart's version, or at random.
        findings.retain(|finding| {
            finding.subject.object.template().is_none()
                || take(finding, |old, new| !old.path.is_empty() && old.severity >= new.severity).is_none()
        });
        self.findings = by_place.into_values().flatten().collect();
    }

    /// The file of each entry.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.findings.iter().map(|entry| entry.path.as_str())
    }
}
