//! Findings that have one cause, which formats for people print as one entry.

use std::cmp::Reverse;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use super::ReportStyle;
use super::entry::{ReportContents, ReportEntry};
use crate::base::order::Order;
use crate::base::text::{count, listed};
use crate::lint::registry;
use crate::model::finding::Severity;
use crate::model::release::Operation;

/// A longer list goes unread, and buries the errors.
const MAX_WARNINGS: usize = 25;
/// With more warnings than this, only the first of each rule is shown with its source and its help.
const MAX_WHOLE_WARNINGS: usize = 6;
/// More entries than this share one line.
const MAX_CONFIGURATION_LINES: usize = 12;
/// What introduces [`Fold::configuration`].
pub const CONFIGURATION_LEAD: &str = "to keep waiting until it is ready, say so in .waitlint.yaml";

/// Names the group of each entry: its rule, and the cause that the rule gave or else its place.
pub fn name(entries: &mut [ReportEntry]) {
    let mut by_object: HashMap<_, usize> = HashMap::default();
    let mut by_place: HashMap<String, IndexSet<_>> = HashMap::default();
    for entry in entries {
        let (finding, object) = (entry.finding, &entry.finding.subject.object);
        if let Some(group) = &finding.group {
            entry.group = format!("{}: {}", finding.rule.id, group.cause);
            continue;
        }
        let place = entry.subject.place.as_ref().map(|at| format!("{}:{}:{}", at.path, at.line, at.column));
        let place = format!("{} at {}", finding.rule.id, place.unwrap_or_else(|| object.to_string()));
        // One place can hold several causes: a packed chart has only one, and an object can have two faults.
        let fault = (object.kind(), object.template(), &finding.subject.field, &finding.waiters);
        let own = (place.clone(), fault, object.origin_key(), object.name());
        let repeat = *by_object.entry(own).and_modify(|repeat| *repeat += 1).or_default();
        entry.group = match by_place.entry(place.clone()).or_default().insert_full((fault, repeat)).0 {
            0 => place,
            further => format!("{place} #{}", further + 1),
        };
    }
}

/// One entry that stands for others.
#[derive(Debug)]
pub struct Fold<'a> {
    /// The first entry of the highest severity.
    pub first: &'a ReportEntry<'a>,
    pub others: Vec<&'a ReportEntry<'a>>,
    pub shares: Shares,
    /// Whether the fold is printed as one line.
    pub is_brief: bool,
    configuration: Option<String>,
}

/// What the findings of a fold have in common, besides their rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shares {
    Cause,
    /// The findings are all the notes of their rule.
    Notes,
    /// The findings are warnings that a long report has no room for.
    Nothing,
}

/// What to print, in the order in which to act. `--verbose` folds nothing.
pub fn folds<'a>(contents: &'a ReportContents, style: &ReportStyle) -> Vec<Fold<'a>> {
    #[derive(PartialEq, Eq, Hash)]
    enum FoldKey<'a> {
        Alone(usize),
        Cause(&'a str),
        Notes(&'a str),
    }
    let mut alike: IndexMap<_, Vec<&ReportEntry>> = IndexMap::new();
    for (position, entry) in contents.entries.iter().enumerate() {
        let finding = entry.finding;
        let key = match finding.severity {
            _ if style.verbose => FoldKey::Alone(position),
            Severity::Note => FoldKey::Notes(finding.rule.id),
            _ => FoldKey::Cause(&entry.group),
        };
        alike.entry((key, finding.is_fixed())).or_default().push(entry);
    }
    let fold = |((key, _), mut others): ((FoldKey, bool), Vec<&'a ReportEntry>)| {
        others.order_by_key(|entry| Reverse(entry.finding.severity));
        let configuration = joined_configuration(&others);
        let shares = if matches!(key, FoldKey::Notes(_)) { Shares::Notes } else { Shares::Cause };
        Fold { first: others.remove(0), others, shares, is_brief: shares == Shares::Notes, configuration }
    };
    let mut folds: Vec<Fold> = alike.into_iter().map(fold).collect();
    folds.order_by_key(urgency);
    if style.verbose { folds } else { shortened(folds) }
}

/// The worst come first, then what the next deploy meets before what only a new cluster or an uninstall does. Rules
/// follow the registry, which begins with the five faults of a wait. Within a rule, the cause of the most findings leads.
fn urgency(fold: &Fold) -> impl Ord + use<> {
    let finding = fold.first.finding;
    let occasion = match finding.only_on {
        None | Some(Operation::Upgrade) => 0,
        Some(Operation::Install) => 1,
        Some(Operation::Uninstall) => 2,
    };
    let rule = registry::rules().position(|rule| rule.id == finding.rule.id);
    (fold.is_brief, finding.is_fixed(), Reverse(finding.severity), occasion, rule, Reverse(fold.others.len()))
}

/// The configuration of each finding, under the one key that they share.
fn joined_configuration(entries: &[&ReportEntry]) -> Option<String> {
    let each = entries.iter().filter_map(|entry| entry.finding.group.as_ref()?.configuration.as_deref());
    let lines: IndexSet<&str> = each.flat_map(str::lines).collect();
    let key = lines.first()?;
    if lines.len() <= MAX_CONFIGURATION_LINES {
        return Some(lines.iter().map(|line| format!("{line}\n")).collect());
    }
    let entries: Vec<&str> = lines.iter().skip(1).map(|line| line.trim()).collect();
    Some(format!("{key} {{{}}}\n", entries.join(", ")))
}

/// Keeps to [`MAX_WARNINGS`] by giving each rule the same number of entries, of which the last takes what is left.
fn shortened(folds: Vec<Fold>) -> Vec<Fold> {
    let rule = |fold: &Fold| {
        let finding = fold.first.finding;
        (finding.severity == Severity::Warning && !finding.is_fixed()).then_some(finding.rule.id)
    };
    let mut sizes: HashMap<&str, usize> = HashMap::default();
    folds.iter().filter_map(rule).for_each(|rule| *sizes.entry(rule).or_default() += 1);
    let fits = |share: &usize| sizes.values().map(|size| size.min(share)).sum::<usize>() <= MAX_WARNINGS;
    let share = (1..=MAX_WARNINGS).rev().find(fits).unwrap_or(1);
    let (mut kept, mut positions): (Vec<Fold>, HashMap<&str, Vec<usize>>) = Default::default();
    let is_long = sizes.values().sum::<usize>() > MAX_WHOLE_WARNINGS;
    for mut fold in folds {
        fold.is_brief |= is_long && rule(&fold).is_some_and(|rule| positions.contains_key(rule));
        match rule(&fold).map(|rule| positions.entry(rule).or_default()) {
            Some(positions) if positions.len() == share => {
                let last = &mut kept[positions[share - 1]];
                last.others.extend([fold.first].into_iter().chain(fold.others));
                last.shares = Shares::Nothing;
            }
            positions => {
                positions.into_iter().for_each(|positions| positions.push(kept.len()));
                kept.push(fold);
            }
        }
    }
    kept
}

impl Fold<'_> {
    /// What follows the first finding's line, to stand for the others.
    pub fn rest(&self) -> String {
        match (self.others.len(), self.shares) {
            (0, _) => String::new(),
            (more, Shares::Cause) => format!(" (and {more} more with this cause)"),
            (more, Shares::Notes) => format!(" (and {} of this rule)", count(more, "more note")),
            (more, Shares::Nothing) => format!(" (and {more} more of this rule, which `--verbose` lists)"),
        }
    }

    /// A sentence that counts and names the others.
    pub fn others_in_words(&self) -> Option<String> {
        let names: IndexSet<String> =
            self.others.iter().map(|other| other.finding.subject.object.to_string()).collect();
        let cause = self.first.finding.group.as_ref().map(|group| format!(" ({})", group.cause)).unwrap_or_default();
        let tie =
            if self.shares == Shares::Cause { format!("with this cause{cause}") } else { "of this rule".to_owned() };
        let more = count(self.others.len(), "more finding");
        let is_namesake = names.len() == 1 && names.contains(&self.first.finding.subject.object.to_string());
        let place = if is_namesake { "an object of the same name".to_owned() } else { listed(names.into_iter()) };
        (!self.others.is_empty()).then(|| format!("{more} {tie}, on {place}"))
    }

    /// The lines of `.waitlint.yaml` that resolve the findings of the fold, and no others.
    pub fn configuration(&self) -> Option<&str> {
        self.configuration.as_deref().filter(|_| !self.first.finding.is_fixed())
    }
}
