//! Findings that have one cause, which formats for people print as one entry.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::Style;
use super::entry::{Contents, Entry};
use crate::base::text::{count, listed, printable};
use crate::model::finding::Severity;

/// Names the group of each entry: its rule, and the cause that the rule gave or else its place.
pub fn name(entries: &mut [Entry]) {
    let mut by_object: HashMap<_, usize> = HashMap::new();
    let mut by_place: HashMap<String, IndexSet<_>> = HashMap::new();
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
    /// The first of the worst.
    pub first: &'a Entry<'a>,
    pub others: Vec<&'a Entry<'a>>,
    /// It holds the notes of one rule on one kind, whatever their causes, and takes one line.
    pub is_brief: bool,
}

/// What to print, with the brief folds last. `--verbose` folds nothing.
pub fn folds<'a>(contents: &'a Contents, style: &Style) -> Vec<Fold<'a>> {
    #[derive(PartialEq, Eq, Hash)]
    enum Key<'a> {
        Alone(usize),
        Cause(&'a str),
        Notes(&'a str, &'a str, &'a str),
    }
    let mut alike: IndexMap<_, Vec<&Entry>> = IndexMap::new();
    for (position, entry) in contents.entries.iter().enumerate() {
        let (finding, object) = (entry.finding, &entry.finding.subject.object);
        let key = match finding.severity {
            _ if style.verbose => Key::Alone(position),
            Severity::Note => Key::Notes(finding.rule.id, object.group(), object.kind()),
            _ => Key::Cause(&entry.group),
        };
        alike.entry((key, finding.is_fixed())).or_default().push(entry);
    }
    let fold = |((key, _), mut others): ((Key, bool), Vec<&'a Entry>)| {
        others.sort_by_key(|entry| Reverse(entry.finding.severity));
        Fold { first: others.remove(0), others, is_brief: matches!(key, Key::Notes(..)) }
    };
    let mut folds: Vec<Fold> = alike.into_iter().map(fold).collect();
    folds.sort_by_key(|fold| fold.is_brief);
    folds
}

impl Fold<'_> {
    /// What follows the first finding's line, to stand for the others.
    pub fn rest(&self) -> String {
        let kind = printable(self.first.finding.subject.object.kind());
        match self.others.len() {
            0 => String::new(),
            more if self.is_brief => format!(" (and {})", count(more, &format!("more {kind} note"))),
            more => format!(" (and {more} more with this cause)"),
        }
    }

    /// A sentence that counts and names the others.
    pub fn others_in_words(&self) -> Option<String> {
        let names: IndexSet<String> = self.others.iter().map(|it| it.finding.subject.object.to_string()).collect();
        let cause = self.first.finding.group.as_ref().map(|group| format!(" ({})", group.cause)).unwrap_or_default();
        let more = count(self.others.len(), "more finding");
        (!names.is_empty()).then(|| format!("{more} with this cause{cause}, on {}", listed(names.into_iter())))
    }

    /// The lines of `.waitlint.yaml` that settle them all.
    pub fn configuration(&self) -> Option<&str> {
        self.first.finding.group.as_ref()?.configuration.as_deref().filter(|_| !self.first.finding.is_fixed())
    }
}
