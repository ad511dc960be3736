//! A report with every place looked up, in the one order that all formats share.

use std::fmt;

use indexmap::IndexSet;

use super::terminal::Ink;
use super::{Report, ReportStyle, groups};
use crate::base::order::Order;
use crate::base::parallel::Spread;
use crate::base::secrets;
use crate::base::text::printable;
use crate::manifest::{Location, Problem, Source};
use crate::model::finding::{Finding, Fix, Label, Safety, Severity};
use crate::model::gap::Gap;

/// A location as a path, a line and a column.
#[derive(Clone, Debug)]
pub struct SourcePosition {
    pub location: Location,
    pub path: String,
    pub line: usize,
    pub column: usize,
}

impl SourcePosition {
    pub fn of(location: Location, style: &ReportStyle) -> Self {
        let (line, column) = location.source.position(location.span.start);
        let path = match &style.stdin_path {
            Some(path) if is_stdin(&location.source) => path.display().to_string(),
            _ => location.source.name().to_owned(),
        };
        Self { location, path, line, column }
    }

    fn order(&self) -> (&str, usize, usize) {
        (&self.path, self.line, self.column)
    }
}

impl fmt::Display for SourcePosition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", printable(&self.path), self.line, self.column)
    }
}

pub fn is_stdin(source: &Source) -> bool {
    source.path().is_none() && matches!(source.name(), "<stdin>" | "stdin" | "-")
}

/// A label, and where it points. An object from a cluster has no place.
#[derive(Debug)]
pub struct PlacedLabel<'a> {
    pub label: &'a Label,
    pub place: Option<SourcePosition>,
}

impl<'a> PlacedLabel<'a> {
    fn of(label: &'a Label, style: &ReportStyle) -> Self {
        Self { label, place: label.location().map(|location| SourcePosition::of(location, style)) }
    }

    /// `PATH:LINE:COLUMN: ` to start a line with, or nothing.
    pub fn prefix(&self) -> String {
        self.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default()
    }

    /// The template that rendered the object, unless the label points into that template already.
    pub fn template(&self) -> Option<&'a str> {
        self.label.object.template().filter(|_| self.label.traced.is_none())
    }
}

#[derive(Debug)]
pub struct ReportEntry<'a> {
    pub finding: &'a Finding,
    pub subject: PlacedLabel<'a>,
    pub related: Vec<PlacedLabel<'a>>,
    /// The same for all findings of one cause.
    pub group: String,
}

impl ReportEntry<'_> {
    fn order(&self) -> impl Ord {
        let Finding { rule, severity, waiters, message, .. } = self.finding;
        (self.subject.place.as_ref().map(SourcePosition::order), std::cmp::Reverse(severity), rule.id, waiters, message)
    }

    /// The deploy tools that the finding concerns, as `--waiter` names them.
    pub fn waiters(&self) -> String {
        self.finding.waiters.iter().map(|waiter| waiter.id()).collect::<Vec<_>>().join(", ")
    }

    /// The finding's severity, or `fixed`.
    pub fn standing(&self) -> String {
        if self.finding.is_fixed() { "fixed".to_owned() } else { self.finding.severity.to_string() }
    }

    pub fn ink(&self) -> Ink {
        match self.finding.severity {
            _ if self.finding.is_fixed() => Ink::Green,
            Severity::Error => Ink::Red,
            Severity::Warning => Ink::Yellow,
            Severity::Note => Ink::Cyan,
        }
    }
}

#[derive(Debug)]
pub struct ReportContents<'a> {
    pub report: &'a Report,
    pub entries: Vec<ReportEntry<'a>>,
    pub problems: Vec<(&'a Problem, SourcePosition)>,
    pub unchecked: Vec<&'a Gap>,
}

impl<'a> ReportContents<'a> {
    pub fn of(report: &'a Report, style: &ReportStyle) -> Self {
        let entry = |finding: &'a Finding| ReportEntry {
            finding,
            subject: PlacedLabel::of(&finding.subject, style),
            related: finding.related.iter().map(|label| PlacedLabel::of(label, style)).collect(),
            group: String::new(),
        };
        // Looking up a field reads its document again.
        let spread = Spread::over(report.objects.max(report.findings.len()));
        let prepare = || (!report.findings.is_empty()).then(secrets::prepare);
        let (mut entries, _) = spread.both(|| spread.map(&report.findings, entry), prepare);
        entries.order_by(|left, right| left.order().cmp(&right.order()));
        groups::name(&mut entries);

        let place = |problem: &'a Problem| (problem, SourcePosition::of(problem.location.clone(), style));
        let mut problems: Vec<_> = report.problems.iter().map(place).collect();
        problems.order_by(|(_, left), (_, right)| left.order().cmp(&right.order()));

        let mut unchecked: Vec<_> = report.unchecked.iter().collect();
        unchecked.order_by_key(|item| (&item.path, &item.object, &item.reason));
        Self { report, entries, problems, unchecked }
    }

    /// The command that would apply a fix that this run did not apply. `None` if the run was asked to, and could not.
    pub fn way_to_apply(&self, fix: &Fix) -> Option<&'static str> {
        if fix.applied || fix.edits.is_empty() || self.report.fixing >= Some(fix.safety) {
            return None;
        }
        let in_files = fix.edits.iter().all(|edit| edit.object.source().is_some_and(|source| source.path().is_some()));
        Some(match (in_files, fix.safety) {
            (true, Safety::Safe) => "waitlint check --fix",
            (true, Safety::Unsafe) => "waitlint check --fix --unsafe-fixes",
            (false, Safety::Safe) => "waitlint render",
            (false, Safety::Unsafe) => "waitlint render --unsafe-fixes",
        })
    }

    /// Each fix once, however many deploy tools it serves.
    pub fn describe_fixes(&self, finding: &Finding) -> IndexSet<(&'static str, String)> {
        finding.fixes.iter().map(|fix| self.describe_fix(fix)).collect()
    }

    /// A heading and a clause on what became of a fix, or what would apply it.
    fn describe_fix(&self, fix: &Fix) -> (&'static str, String) {
        let heading = match fix.safety {
            _ if fix.applied && fix.cures => "fixed",
            _ if fix.applied => "applied",
            Safety::Safe => "fix",
            Safety::Unsafe => "unsafe fix",
        };
        let clause = match self.way_to_apply(fix) {
            Some(command) => format!("{} (`{command}` does so)", fix.title),
            None if fix.applied => fix.title.clone(),
            None => format!("{} (not applied)", fix.title),
        };
        (heading, clause)
    }
}
