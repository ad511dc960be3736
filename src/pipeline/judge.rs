//! Runs the rules, and keeps the findings that the user has asked about and has not ignored.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::Model;
use super::config::Config;
use super::suppress::{IgnoreLedger, configured, is_ignored};
use crate::base::parallel;
use crate::base::text::listed;
use crate::deploys::{Deploy, DeployUnit};
use crate::gitops::TreeChange;
use crate::lint;
use crate::lint::tree::{TreeView, unresolved_reference};
use crate::locate::{DeployFinding, Locator, place_fixes};
use crate::model::finding::{Finding, Severity};
use crate::model::gap::Gap;
use crate::model::release::{Release, Unit};

/// The findings of a deploy that has no files behind it, and then those that were ignored.
///
/// One deploy cannot show that an ignore is unused, so that is left to [`Judge`].
pub fn deploy(release: &Release, config: &Config) -> (Vec<Finding>, Vec<Finding>) {
    let mut ledger = IgnoreLedger::new(None);
    let (mut ignored, mut kept): (Vec<_>, Vec<_>) =
        lint::run(release).into_iter().partition(|finding| ledger.hides(finding));
    kept.extend(ledger.malformed_beside(&kept));
    ignored.extend(kept.extract_if(.., |finding| is_ignored(finding, config, None)));
    (kept.into_iter().filter_map(|finding| configured(finding, config, None)).collect(), ignored)
}

/// Judges some units of a repository, and the tree that joins them.
pub struct Judge<'a, 'j> {
    pub locator: &'j Locator<'a>,
    pub model: &'j Model,
    /// The files of the deploys that are not judged, in which an ignore may have a use that is not seen.
    pub unjudged_files: HashSet<&'a Path>,
    /// The rules for one unit.
    pub lint: fn(&Release) -> Vec<Finding>,
    pub change: Option<&'j TreeChange<'a>>,
}

impl<'a> Judge<'a, '_> {
    /// Each finding is at the place that a person would edit.
    pub fn findings(&self, units: &[DeployUnit<'a>], refusals: Vec<(&'a Deploy, Gap)>) -> Vec<DeployFinding<'a>> {
        let (Self { locator, model, .. }, repository) = (self, self.locator.repository);
        let view = TreeView::new(&repository.tree, &model.settings).after(self.change);
        let mut ledger = IgnoreLedger::new(Some(locator));
        let mut found = Vec::new();
        let of_units = parallel::map(units, |it| (self.lint)(&Release::new(&it.unit, &model.settings)));
        for (findings, &DeployUnit { deploy, ref unit, .. }) in of_units.into_iter().zip(units) {
            let rendered_for = unit.setups.first().and_then(|setup| setup.operation);
            for mut finding in findings.into_iter().filter(|finding| !ledger.hides(finding)) {
                deploy.node.inspect(|&id| view.explain(id, &mut finding));
                if unit.stand_ins.len() > 1 || !is_in(&finding, &deploy.rendered_for(rendered_for).unaffected_templates)
                {
                    rest_on(&mut finding, &unit.stand_ins);
                }
                found.push(DeployFinding { finding, id: Some(&deploy.id), deploy: Some(deploy), rendered_for });
            }
        }
        for (deploy, refusal) in refusals {
            let finding = lint::refused_deploy::report(repository, deploy, &refusal);
            if !ledger.hides(&finding) {
                found.push(DeployFinding { finding, id: Some(&deploy.id), deploy: Some(deploy), rendered_for: None });
            }
        }
        let made_up = units.iter().map(|it| &it.unit).filter(|unit| !unit.stand_ins.is_empty());
        let stand_ins: HashMap<_, &[String]> = made_up
            .flat_map(|unit| unit.objects.iter().map(|object| (object.origin_key(), &*unit.stand_ins)))
            .collect();
        let of_tree = view.findings();
        // The tree knows more of a pod's missing Secret than the pod's own deploy does.
        let place = |finding: &Finding| (finding.subject.object.address(), finding.subject.field.clone());
        let unresolved = of_tree.iter().filter(|(_, finding)| finding.rule.id == unresolved_reference::RULE.id);
        let unresolved: HashSet<_> = unresolved.map(|(_, finding)| place(finding)).collect();
        found.retain(|it| it.finding.severity == Severity::Error || !unresolved.contains(&place(&it.finding)));
        for (id, mut finding) in of_tree.into_iter().filter(|(_, finding)| !ledger.hides(finding)) {
            let stand_ins = stand_ins.get(&finding.subject.object.origin_key()).copied();
            rest_on(&mut finding, stand_ins.unwrap_or_default());
            found.push(DeployFinding { finding, id: Some(repository.id_of(id)), deploy: None, rendered_for: None });
        }
        parallel::change(&mut found, |DeployFinding { finding, .. }| {
            view.explain_owner(finding);
            locator.trace(finding);
            // The first look at a place reads its document again, which is best done side by side.
            finding.subject.location();
        });
        place_fixes(repository, &mut found);
        let on_ignores = ledger.audit(locator, units, &self.unjudged_files, &model.settings).into_iter();
        found.extend(on_ignores.map(|finding| DeployFinding { finding, id: None, deploy: None, rendered_for: None }));
        let configure = |found: DeployFinding<'a>| {
            let folder = found.deploy.and_then(|deploy| deploy.folder.as_deref());
            Some(DeployFinding { finding: configured(found.finding, &model.config, folder)?, ..found })
        };
        found.into_iter().filter_map(configure).collect()
    }
}

/// The findings of a unit over its predecessor, and the errors that it has by itself: one that spares this very
/// upgrade would stop the next, or a first install.
pub fn lint_change(release: &Release) -> Vec<Finding> {
    let mut findings = lint::run(release);
    if release.unit.previous.is_some() {
        let alone = Unit { previous: None, ..release.unit.clone() };
        let mut errors = lint::run(&Release::new(&alone, release.settings));
        errors.retain(|finding| finding.severity == Severity::Error);
        keep_unlike(&mut errors, findings.iter().filter(|finding| finding.severity == Severity::Error));
        keep_unlike(&mut findings, errors.iter());
        findings.append(&mut errors);
    }
    findings
}

fn keep_unlike<'a>(findings: &mut Vec<Finding>, others: impl Iterator<Item = &'a Finding>) {
    let key = |finding: &Finding| (finding.rule.id, finding.subject.object.reference(), finding.waiters.clone());
    let others: HashSet<_> = others.map(key).collect();
    findings.retain(|finding| !others.contains(&key(finding)));
}

/// Whether each object of the finding comes from one of these templates.
fn is_in(finding: &Finding, templates: &[String]) -> bool {
    let mut labels = finding.labels();
    labels.all(|label| label.object.template().is_some_and(|own| templates.iter().any(|template| template == own)))
}

/// Real values might give other objects, so a finding in what was made up is never certain.
fn rest_on(finding: &mut Finding, stand_ins: &[String]) {
    if !stand_ins.is_empty() {
        finding.severity = finding.severity.min(Severity::Warning);
        finding.message += " (as rendered with stand-ins)";
        finding.details.push(format!("The stand-ins are for {}.", listed(stand_ins.iter().cloned())));
    }
}
