//! Leaves one finding where several overlays, values files or clusters, or a unit and the tree, give the same.

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::base::text::listed;
use crate::lint::{depends_on_cycle, depends_on_wrong_kind};
use crate::manifest::{Edit, Object};
use crate::model::finding::Finding;
use crate::model::release::{Operation, Unit};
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
    /// Set while it has shown only in what a chart renders for an install, or only in what it renders for an upgrade.
    rendered_for: Option<Operation>,
}

impl<'a> Merger<'a> {
    pub fn new(found: &'a Discovery) -> Self {
        Self { found, merged: Vec::new(), alike: HashMap::default() }
    }

    /// Takes a traced finding of a unit, or of the tree as a whole.
    pub fn add(&mut self, unit: Option<usize>, finding: Finding) {
        let rendered_for = unit.and_then(|unit| self.found.units[unit].setups.first()?.operation);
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
            Some(first) => self.merged[first].absorb(unit, finding, rendered_for),
            None => {
                alike.push(self.merged.len());
                self.merged.push(Merged { finding, units: unit.into_iter().collect(), rendered_for });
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
        let finish = |Merged { mut finding, units, rendered_for }| {
            let units = units.iter().map(|unit| (&self.found.units[*unit], &self.found.provenances[*unit]));
            finding.details.extend(circumstances(&units.collect::<Vec<_>>(), &finding));
            finding.only_on = finding.only_on.or(rendered_for);
            finding
        };
        self.merged.into_iter().map(finish).collect()
    }
}

impl Merged {
    fn absorb(&mut self, unit: Option<usize>, finding: Finding, rendered_for: Option<Operation>) {
        self.rendered_for = self.rendered_for.filter(|own| Some(*own) == rendered_for);
        let first = &mut self.finding;
        if let Some(unit) = unit.filter(|_| !self.units.is_empty()) {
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

/// The values files, environments or overlays that it takes to see a finding, where its own file does not tell.
fn circumstances(units: &[(&Unit, &Provenance)], finding: &Finding) -> Option<String> {
    let file = repo::file_of(&finding.subject).unwrap_or_default();
    let shown = |path| repo::shown(path).display().to_string();
    let (mut how, mut names) = ("", IndexSet::new());
    for (unit, provenance) in units {
        let name;
        (how, name) = match provenance {
            Provenance::Chart { values: Some(values), .. } => ("rendered with", shown(values)),
            Provenance::Chart { folder, .. } => {
                let variant = unit.name.strip_prefix(&shown(folder))?.strip_prefix(" (")?.strip_suffix(')')?;
                ("rendered for", variant.to_owned())
            }
            Provenance::Overlay { folder } if units.len() > 1 || !file.starts_with(folder) => {
                ("built in", shown(folder))
            }
            _ => return None,
        };
        names.insert(name);
    }
    (!names.is_empty()).then(|| format!("as {how} {}", listed(names.into_iter())))
}
