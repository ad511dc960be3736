//! What a repository has accepted, so that only what is new is reported.
//!
//! An entry names a rule, a file and an object, and no line, so it survives edits around it.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;
use miette::miette;
use serde::{Deserialize, Serialize};

use crate::base::secrets::mask;
use crate::base::text::printable;
use crate::locate::{Locator, file_of};
use crate::manifest::Source;
use crate::model::finding::{Finding, Severity};
use crate::model::gap::{Cause, Gap};
use crate::pipeline::Report;
use crate::source::paths;

const VERSION: u64 = 1;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    version: u64,
    /// One entry accepts one finding.
    findings: Vec<FindingEntry>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    unchecked: BTreeSet<GapEntry>,
    /// A file for each malformed document in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    malformed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct GapEntry {
    path: String,
    /// `KIND/NAME`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    object: Option<String>,
    cause: Cause,
}

impl GapEntry {
    fn of(item: &Gap, folder: &Path) -> Option<Self> {
        let object = item.object.as_ref().map(|it| format!("{}/{}", it.kind, it.name.as_deref().unwrap_or_default()));
        Some(Self { path: stored_path(&item.path, folder)?, object, cause: item.cause }.masked())
    }

    fn masked(self) -> Self {
        Self { object: self.object.map(|object| mask(&object).into_owned()), ..self }
    }
}

/// A file's path from the baseline's folder. Piped text and a path that does not exist cannot be accepted.
fn stored_path(name: &str, folder: &Path) -> Option<String> {
    let file = paths::absolute(Path::new(name));
    file.symlink_metadata().is_ok().then(|| paths::relative(&file, folder).to_string_lossy().into_owned())
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct FindingEntry {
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

impl FindingEntry {
    fn of(finding: &Finding, folder: &Path) -> Self {
        let object = &finding.subject.object;
        let path = file_of(&finding.subject).map(|file| paths::relative(&file, folder));
        Self {
            path: path.unwrap_or_default().to_string_lossy().into_owned(),
            rule: finding.rule.id.to_owned(),
            kind: object.kind().to_owned(),
            namespace: object.namespace().unwrap_or_default().to_owned(),
            name: object.name().to_owned(),
            severity: finding.severity,
        }
        .masked()
    }

    /// A name may be made from a Secret's value, and a baseline is committed.
    fn masked(self) -> Self {
        Self { namespace: mask(&self.namespace).into_owned(), name: mask(&self.name).into_owned(), ..self }
    }

    fn at(&self, path: &str) -> Self {
        Self { path: path.to_owned(), ..self.clone() }
    }

    fn nameless(&self) -> Self {
        Self { namespace: String::new(), name: String::new(), ..self.clone() }
    }

    /// This entry at its own severity and at each worse one.
    fn or_worse(self) -> impl Iterator<Item = Self> {
        let least = self.severity;
        let severities =
            [Severity::Note, Severity::Warning, Severity::Error].into_iter().filter(move |it| *it >= least);
        severities.map(move |severity| Self { severity, ..self.clone() })
    }
}

/// Findings and entries, each of which drops out once it is matched.
struct EntryMatching {
    findings: Vec<(FindingEntry, Finding)>,
    entries: Vec<Option<FindingEntry>>,
}

impl EntryMatching {
    /// Matches one to one, where what an entry `offers` is among what a finding `wants`.
    fn pair<W: IntoIterator<Item = FindingEntry>>(
        &mut self,
        mut offers: impl FnMut(&FindingEntry) -> Option<FindingEntry>,
        wants: impl Fn(&Finding, &FindingEntry) -> W,
    ) {
        let mut offered: HashMap<FindingEntry, Vec<usize>> = HashMap::default();
        for (index, entry) in self.entries.iter().enumerate() {
            if let Some(offer) = entry.as_ref().and_then(&mut offers) {
                offered.entry(offer).or_default().push(index);
            }
        }
        self.findings.retain(|(own, finding)| {
            let taken = wants(finding, own).into_iter().find_map(|wanted| offered.get_mut(&wanted)?.pop());
            taken.and_then(|index| self.entries[index].take()).is_none()
        });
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
            Some(VERSION) => serde_json::from_str(text).map(Self::masked).map_err(|error| invalid(error.to_string())),
            Some(version) if version > VERSION => Err(miette!(
                help = "upgrade waitlint",
                "{} is version {version} of the baseline, and waitlint reads version {VERSION}",
                source.name()
            )),
            _ => Err(invalid(format!("it lacks `\"version\": {VERSION}`"))),
        }
    }

    /// An entry that holds a Secret's value in full still matches, and is masked when the file is written again.
    fn masked(self) -> Self {
        let findings = self.findings.into_iter().map(FindingEntry::masked).collect();
        Self { findings, unchecked: self.unchecked.into_iter().map(GapEntry::masked).collect(), ..self }
    }

    pub fn into_text(self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(&Self { version: VERSION, ..self })? + "\n")
    }

    /// Takes from the report all that it can accept, in place of the entries of the files that the run `checked` and
    /// of the gaps in those that it `read`. Piped input is the empty path.
    pub fn record(
        &mut self,
        report: &mut Report,
        folder: &Path,
        checked: impl Fn(&str) -> bool,
        read: impl Fn(&str) -> bool,
    ) {
        // A finding may lie outside what was named, in the base of an overlay, say. Its old entry is used up here.
        self.subtract(&mut report.findings.clone(), folder, None);
        self.findings.retain(|entry| !checked(&entry.path));
        self.findings.extend(report.findings.drain(..).map(|finding| FindingEntry::of(&finding, folder)));
        self.findings.sort();

        self.unchecked.retain(|gap| !read(&gap.path));
        report.unchecked.retain(|item| GapEntry::of(item, folder).map(|gap| self.unchecked.insert(gap)).is_none());
        self.malformed.retain(|path| !read(path));
        report.problems.retain(|problem| {
            stored_path(problem.location.source.name(), folder).map(|path| self.malformed.push(path)).is_none()
        });
        self.malformed.sort();
    }

    /// Removes each finding that an entry accepts, along with that entry.
    pub fn subtract(&mut self, findings: &mut Vec<Finding>, folder: &Path, locator: Option<&Locator>) {
        if self.findings.is_empty() {
            return;
        }
        let mut open = EntryMatching {
            findings: findings.drain(..).map(|finding| (FindingEntry::of(&finding, folder), finding)).collect(),
            entries: self.findings.iter().cloned().map(Some).collect(),
        };
        open.pair(|entry| Some(entry.clone()), |_, own| [own.clone()]);
        open.pair(|entry| Some(entry.clone()), |_, own| own.clone().or_worse());

        // An entry for a base file stands for what is found in each patch of it, and one for a chart for its parts.
        let positions: HashMap<&FindingEntry, usize> = self.findings.iter().zip(0..).collect();
        open.findings.retain(|(own, finding)| {
            let home = locator.and_then(|locator| locator.home(&finding.subject.object));
            let home =
                home.map(|file| own.at(&paths::relative(&file, folder).to_string_lossy())).filter(|it| it != own);
            let taken = home.into_iter().flat_map(FindingEntry::or_worse).find_map(|wanted| positions.get(&wanted));
            taken.inspect(|index| open.entries[**index] = None).is_none()
        });
        // The object's file was renamed, or was not known when the entry was written.
        let is_gone = |entry: &FindingEntry| entry.path.is_empty() || !folder.join(&entry.path).exists();
        open.pair(|entry| is_gone(entry).then(|| entry.at("")), |_, own| own.at("").or_worse());
        // A template may name its object after the chart's version, or at random.
        open.pair(
            |entry| (!entry.path.is_empty()).then(|| entry.nameless()),
            |finding, own| finding.subject.object.template().map(|_| own.nameless().or_worse()).into_iter().flatten(),
        );
        *findings = open.findings.into_iter().map(|(_, finding)| finding).collect();
        self.findings = open.entries.into_iter().flatten().collect();
    }

    /// Removes what is unchecked or malformed and has an entry, along with that entry.
    pub fn subtract_gaps(&mut self, report: &mut Report, folder: &Path) {
        let accepted = self.unchecked.clone();
        report.unchecked.retain(|item| {
            // One refusal has either cause, as its inputs are known or not.
            let of_refusal = [Cause::Malformed, Cause::Values];
            let causes =
                [item.cause].into_iter().chain(of_refusal.into_iter().filter(|_| of_refusal.contains(&item.cause)));
            let own = GapEntry::of(item, folder);
            let gap =
                causes.filter_map(|cause| Some(GapEntry { cause, ..own.clone()? })).find(|gap| accepted.contains(gap));
            gap.map(|gap| self.unchecked.remove(&gap)).is_none()
        });
        let mut allowed: HashMap<String, usize> = HashMap::default();
        self.malformed.drain(..).for_each(|path| *allowed.entry(path).or_default() += 1);
        report.problems.retain(|problem| {
            let left = stored_path(problem.location.source.name(), folder).and_then(|path| allowed.get_mut(&path));
            left.filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        });
        self.malformed = allowed.into_iter().flat_map(|(path, left)| std::iter::repeat_n(path, left)).collect();
    }

    /// How many entries are for a file that the run `checked`, or for a gap in one that it `read`.
    pub fn count(&self, checked: impl Fn(&str) -> bool, read: impl Fn(&str) -> bool) -> usize {
        let gaps = self.unchecked.iter().map(|gap| &gap.path).chain(&self.malformed);
        self.findings.iter().filter(|entry| checked(&entry.path)).count() + gaps.filter(|path| read(path)).count()
    }
}
