//! Runs the rules on every unit, and leaves each finding once, at the place that a person would edit.

use std::collections::HashMap;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::aim;
use super::ignores::Ledger;
use crate::cli::model_options::Model;
use crate::lint;
use crate::model::finding::Finding;
use crate::model::release::{Release, Waiter};
use crate::pipeline::suppress;
use crate::repo::{self, Discovery, Provenance};

/// What makes two units' findings the same one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    rule: &'static str,
    waiters: Vec<Waiter>,
    place: Option<(String, usize)>,
    /// The kind, and the name before any overlay changed it.
    object: String,
}

struct Merged {
    finding: Finding,
    units: Vec<usize>,
    /// How many of those units ask for the same edits as the first.
    agreeing: usize,
}

pub fn findings(found: &Discovery, model: &Model) -> Vec<Finding> {
    let (tracer, config) = (&found.tracer, &model.config);
    let raw: Vec<Vec<Finding>> =
        found.units.par_iter().map(|unit| lint::run(&Release::new(unit, &model.settings))).collect();

    let mut ledger = Ledger::new(found);
    let mut merged: IndexMap<(Key, usize), Merged> = IndexMap::new();
    let mut owned = Vec::new();
    for (unit, (mut findings, provenance)) in raw.into_iter().zip(&found.provenances).enumerate() {
        findings.retain(|finding| !ledger.hides(finding));
        if let Provenance::Tree { index, .. } = provenance {
            found.tree.annotate(*index, &mut findings);
        }
        findings.par_iter_mut().for_each(|finding| tracer.trace(finding));
        let wanted = findings.into_iter().filter(|finding| found.concerns(provenance, finding));
        let wanted = wanted.filter_map(|finding| suppress::configured(finding, config, provenance.folder()));
        match provenance {
            // Two releases of one chart have two owners to fix, so only the tree can say which findings are one.
            Provenance::Tree { .. } => owned.extend(wanted),
            _ => merge(&mut merged, unit, wanted, found),
        }
    }

    let mut others = crate::lint::tree::run(&found.tree, &model.settings);
    others.retain(|finding| !ledger.hides(finding));
    others.iter_mut().for_each(|finding| tracer.trace(finding));
    others.retain(|finding| found.concerns_tree(finding));
    others.extend(ledger.audit(&model.settings));
    owned.extend(others.into_iter().filter_map(|finding| suppress::configured(finding, config, None)));

    let mut findings: Vec<Finding> = merged.into_values().map(|merged| merged.finish(found)).chain(owned).collect();
    found.tree.reconcile(&mut findings);
    if !found.tree.forest().nodes.is_empty() {
        crate::lint::tree::drop_repeats(&mut findings);
    }
    findings.iter_mut().for_each(|finding| aim::at_shared_sources(finding, found));
    findings
}

fn merge(
    merged: &mut IndexMap<(Key, usize), Merged>,
    unit: usize,
    findings: impl Iterator<Item = Finding>,
    found: &Discovery,
) {
    // Findings of one unit are never merged, however alike.
    let mut repeats: HashMap<Key, usize> = HashMap::new();
    for finding in findings {
        let object = &finding.subject.object;
        let key = Key {
            rule: finding.rule.id,
            waiters: finding.waiters.clone(),
            place: finding.subject.location().map(|at| (at.source.name().to_owned(), at.span.start)),
            object: found.tracer.base_of(object).as_ref().unwrap_or(object).to_string(),
        };
        let repeat = *repeats.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        match merged.get_mut(&(key.clone(), repeat)) {
            Some(first) => first.add(unit, finding),
            None => drop(merged.insert((key, repeat), Merged { finding, units: vec![unit], agreeing: 1 })),
        }
    }
}

impl Merged {
    fn add(&mut self, unit: usize, finding: Finding) {
        let edits = |finding: &Finding| -> Vec<_> {
            let edits = finding.fixes.iter().flat_map(|fix| &fix.edits);
            edits.map(|edit| (edit.field.clone(), edit.change.clone())).collect()
        };
        self.agreeing += usize::from(edits(&finding) == edits(&self.finding));
        self.units.push(unit);
        if finding.severity > self.finding.severity {
            self.finding = finding;
        }
    }

    fn finish(mut self, found: &Discovery) -> Finding {
        let provenances: Vec<&Provenance> = self.units.iter().map(|unit| &found.provenances[*unit]).collect();
        self.finding.details.extend(circumstances(&provenances, &self.finding));
        aim::at_bases(&mut self.finding, self.agreeing, found);
        self.finding
    }
}

/// The values files or overlays that it takes to see a finding, where its own file does not tell.
fn circumstances(provenances: &[&Provenance], finding: &Finding) -> Option<String> {
    const MOST_NAMES: usize = 5;
    let file = repo::file_of(&finding.subject).unwrap_or_default();
    let mut names = Vec::new();
    for provenance in provenances {
        names.push(match provenance {
            Provenance::Chart { values: Some(values), .. } => values,
            Provenance::Overlay { folder } if provenances.len() > 1 || !file.starts_with(folder) => folder,
            _ => return None,
        });
    }
    let listed: Vec<String> =
        names.iter().take(MOST_NAMES).map(|name| repo::shown(name).display().to_string()).collect();
    let rest =
        names.len().checked_sub(MOST_NAMES + 1).map(|more| format!(" and {} more", more + 1)).unwrap_or_default();
    let how = if matches!(provenances.first()?, Provenance::Chart { .. }) { "rendered with" } else { "built in" };
    Some(format!("as {how} {}{rest}", listed.join(", ")))
}
