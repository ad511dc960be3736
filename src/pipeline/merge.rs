//! Leaves one finding where several overlays, values files or clusters, or a unit and the tree, give the same.

use std::collections::HashMap;

use super::fix::targets;
use crate::base::text::listed;
use crate::lint::{depends_on_cycle, depends_on_wrong_kind};
use crate::manifest::{Edit, Object};
use crate::model::finding::Finding;
use crate::repo::{self, Discovery, Provenance};

pub struct Merger<'a> {
    found: &'a Discovery,
    merged: Vec<Merged>,
    /// The positions of those that a finding with this key may repeat.
    alike: HashMap<Key, Vec<usize>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    rule: &'static str,
    /// The kind, and the name before any overlay changed it.
    object: Option<String>,
    place: Option<(String, usize)>,
}

struct Merged {
    finding: Finding,
    /// The units that gave it. Empty for a finding of the tree's, or of a unit that has an owner.
    units: Vec<usize>,
    /// How many of those units ask for the same edits as the first.
    agreeing: usize,
}

impl<'a> Merger<'a> {
    pub fn new(found: &'a Discovery) -> Self {
        Self { found, merged: Vec::new(), alike: HashMap::new() }
    }

    /// Takes a traced finding of a unit, or of the tree as a whole.
    pub fn add(&mut self, unit: Option<usize>, finding: Finding) {
        // Two releases of one chart have two owners to fix, so it takes more than one place to make their findings one.
        let unit = unit.filter(|unit| !matches!(self.found.provenances[*unit], Provenance::Tree { .. }));
        let is_repeat = |first: &Merged| match (unit, first.units.last()) {
            // Findings of one unit are never merged, however alike.
            (Some(unit), Some(last)) => unit != *last && finding.waiters == first.finding.waiters,
            _ => repeats(&finding, &first.finding),
        };
        let key = self.key(&finding);
        let alike = self.alike.entry(key).or_default();
        match alike.iter().copied().find(|first| is_repeat(&self.merged[*first])) {
            Some(first) => self.merged[first].absorb(unit, finding),
            None => {
                alike.push(self.merged.len());
                self.merged.push(Merged { finding, units: unit.into_iter().collect(), agreeing: 1 });
            }
        }
    }

    fn key(&self, finding: &Finding) -> Key {
        let (rule, object) = (finding.rule.id, &finding.subject.object);
        let place = || finding.subject.location().map(|at| (at.source.name().to_owned(), at.span.start));
        let name = || self.found.tracer.base_of(object).as_ref().unwrap_or(object).to_string();
        // A cycle can be told from any of its members.
        let is_cycle = rule == depends_on_cycle::RULE.id;
        let has_one_place = !is_cycle && rule != depends_on_wrong_kind::RULE.id;
        Key { rule, object: (!is_cycle).then(name), place: has_one_place.then(place).flatten() }
    }

    pub fn finish(self) -> Vec<Finding> {
        let finish = |Merged { mut finding, units, agreeing }| {
            if !units.is_empty() {
                let provenances: Vec<&Provenance> = units.iter().map(|unit| &self.found.provenances[*unit]).collect();
                finding.details.extend(circumstances(&provenances, &finding));
                targets::move_to_bases(&mut finding, agreeing, self.found);
            }
            finding
        };
        self.merged.into_iter().map(finish).collect()
    }
}

impl Merged {
    fn absorb(&mut self, unit: Option<usize>, finding: Finding) {
        let first = &mut self.finding;
        if let Some(unit) = unit.filter(|_| !self.units.is_empty()) {
            let change = |edit: &'_ Edit| (edit.field.clone(), edit.change.clone());
            self.agreeing += usize::from(edits(&finding).map(change).eq(edits(first).map(change)));
            self.units.push(unit);
            if finding.severity > first.severity {
                *first = finding;
            }
        } else if finding.message == first.message {
            first.severity = first.severity.max(finding.severity);
            let new: Vec<String> = finding.details.into_iter().filter(|line| !first.details.contains(line)).collect();
            first.details.extend(new);
        }
    }
}

fn edits(finding: &Finding) -> impl Iterator<Item = &Edit> {
    finding.fixes.iter().flat_map(|fix| &fix.edits)
}

/// Whether two findings with one key say the same and ask for the same.
fn repeats(finding: &Finding, first: &Finding) -> bool {
    let is_subject =
        |object: &Object| object.same_origin(&first.subject.object) && object.name() == first.subject.object.name();
    let Finding { subject, related, .. } = finding;
    if finding.rule.id == depends_on_cycle::RULE.id {
        return std::iter::once(subject).chain(related).any(|label| is_subject(&label.object));
    }
    if finding.rule.id == depends_on_wrong_kind::RULE.id {
        // The third step of the field is the position in `dependsOn`.
        return is_subject(&subject.object) && subject.field.0.get(2) == first.subject.field.0.get(2);
    }
    let is_same = |(one, other): (&Edit, &Edit)| {
        one.object.same_origin(&other.object) && one.field == other.field && one.change == other.change
    };
    (&finding.message, &finding.waiters, &finding.snippet) == (&first.message, &first.waiters, &first.snippet)
        && (is_subject(&subject.object) || subject.traced.is_some())
        && edits(finding).count() == edits(first).count()
        && edits(finding).zip(edits(first)).all(is_same)
}

/// The values files or overlays that it takes to see a finding, where its own file does not tell.
fn circumstances(provenances: &[&Provenance], finding: &Finding) -> Option<String> {
    let file = repo::file_of(&finding.subject).unwrap_or_default();
    let mut names = Vec::new();
    for provenance in provenances {
        names.push(match provenance {
            Provenance::Chart { values: Some(values), .. } => values,
            Provenance::Overlay { folder } if provenances.len() > 1 || !file.starts_with(folder) => folder,
            _ => return None,
        });
    }
    let how = if matches!(provenances.first()?, Provenance::Chart { .. }) { "rendered with" } else { "built in" };
    Some(format!("as {how} {}", listed(names.iter().map(|name| repo::shown(name).display().to_string()))))
}
