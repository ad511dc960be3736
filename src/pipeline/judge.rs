//! Runs the rules, and keeps the findings that the user has asked about and has not ignored.

use foldhash::HashMap;

use super::Model;
use super::config::Config;
use super::merge::Merger;
use super::suppress::{Ledger, configured, is_ignored};
use crate::base::parallel;
use crate::base::text::listed;
use crate::lint;
use crate::lint::tree::Scene;
use crate::model::finding::{Finding, Severity};
use crate::model::release::Release;
use crate::repo::{Discovery, Provenance};

/// The findings of a deploy that has no files behind it, and then those that were ignored.
///
/// One deploy cannot show that an ignore is unused, so that is left to [`repository`].
pub fn deploy(release: &Release, config: &Config) -> (Vec<Finding>, Vec<Finding>) {
    let mut ledger = Ledger::new(None);
    let (mut ignored, mut kept): (Vec<_>, Vec<_>) =
        lint::run(release).into_iter().partition(|finding| ledger.hides(finding));
    kept.extend(ledger.malformed_beside(&kept));
    ignored.extend(kept.extract_if(.., |finding| is_ignored(finding, config, None)));
    (kept.into_iter().filter_map(|finding| configured(finding, config, None)).collect(), ignored)
}

/// The findings of all units and of the tree that joins them, each once, at the place that a person would edit.
///
/// `lint` runs the rules on one unit.
pub fn repository(found: &Discovery, scene: &Scene, model: &Model, lint: fn(&Release) -> Vec<Finding>) -> Vec<Finding> {
    let (tracer, config) = (&found.tracer, &model.config);
    let mut raw = parallel::map(&found.units, |unit| lint(&Release::new(unit, &model.settings)));

    let mut ledger = Ledger::new(Some(tracer));
    for (unit, (findings, provenance)) in raw.iter_mut().zip(&found.provenances).enumerate() {
        findings.retain(|finding| !ledger.hides(finding));
        for finding in findings {
            if let Provenance::Tree { index, .. } = provenance {
                scene.explain(*index, finding);
            }
            found.target_fixes(unit, finding);
            rest_on(finding, &found.units[unit].stand_ins);
        }
    }
    parallel::change(&mut raw.iter_mut().flatten().collect::<Vec<_>>(), |finding| {
        tracer.trace(finding);
        // The merger asks for each place in turn, and the first asking reads the document again.
        finding.subject.location();
    });
    let mut merger = Merger::new(found);
    for (unit, (findings, provenance)) in raw.into_iter().zip(&found.provenances).enumerate() {
        let wanted = findings.into_iter().filter(|finding| found.concerns(provenance, finding));
        for finding in wanted.filter_map(|finding| configured(finding, config, provenance.folder())) {
            merger.add(Some(unit), finding);
        }
    }

    let mut others = scene.findings();
    others.retain(|finding| !ledger.hides(finding));
    let made_up = found.units.iter().filter(|unit| !unit.stand_ins.is_empty());
    let made_up: HashMap<_, _> =
        made_up.flat_map(|unit| unit.objects.iter().map(|object| (object.origin_key(), &unit.stand_ins))).collect();
    for finding in &mut others {
        if let Some(stand_ins) = made_up.get(&finding.subject.object.origin_key()).copied() {
            rest_on(finding, stand_ins);
        }
    }
    parallel::change(&mut others, |finding| tracer.trace(finding));
    others.retain(|finding| found.concerns_tree(finding));
    others.extend(ledger.audit(found, &model.settings));
    for finding in others.into_iter().filter_map(|finding| configured(finding, config, None)) {
        merger.add(None, finding);
    }

    let mut findings = merger.finish();
    for finding in &mut findings {
        found.withhold_shared_fixes(finding);
        scene.explain_owner(finding);
    }
    findings
}

/// Real values might give other objects, so a finding in what was made up is never certain.
fn rest_on(finding: &mut Finding, stand_ins: &[String]) {
    if !stand_ins.is_empty() {
        finding.severity = finding.severity.min(Severity::Warning);
        finding.message += " (as rendered with stand-ins)";
        finding.details.push(format!("The stand-ins are for {}.", listed(stand_ins.iter().cloned())));
    }
}
