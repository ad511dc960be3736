//! Lets the API server's answer to a dry run outrank what the model predicts of the same write.

use foldhash::HashMap;

use super::{immutable_field, leftover_hook, refused_object};
use crate::manifest::{Object, OriginKey};
use crate::model::finding::{Finding, Label, Rule, Severity};
use crate::model::release::{DryRunAnswer, Operation, RefusalReason, Release, ServerRefusal};

/// Drops each prediction that the server contradicts, and adds each refusal that the model did not foresee.
pub fn reconcile(release: &Release, findings: &mut Vec<Finding>) {
    let Some(live) = &release.unit.live else { return };
    let mut foreseen: HashMap<OriginKey, Finding> = HashMap::default();
    let is_answered = |finding: &mut Finding| match release.dry_run_answer(&finding.subject.object) {
        // The model has already withdrawn its other obstacles to an accepted write.
        Some(DryRunAnswer::Accepted) => {
            finding.rule.id == immutable_field::RULE.id
                && release.live_object(&finding.subject.object).flatten().is_some()
        }
        Some(DryRunAnswer::Refused(_)) => is_about_a_write(finding.rule),
        None => false,
    };
    let predictions: Vec<Finding> = findings.extract_if(.., is_answered).collect();
    for prediction in &predictions {
        if let Some(DryRunAnswer::Refused(refusal)) = release.dry_run_answer(&prediction.subject.object)
            && prediction.rule.id == rule_for(refusal.reason).id
            && prediction.severity == Severity::Error
            && matches!(refusal.reason, RefusalReason::Immutable | RefusalReason::AlreadyExists)
        {
            foreseen.insert(prediction.subject.object.origin_key(), prediction.clone());
        }
    }
    for object in release.objects() {
        let Some(DryRunAnswer::Refused(refusal)) = release.dry_run_answer(object) else { continue };
        let mut finding = describe(object, refusal);
        finding.waiters.extend(live.waiter);
        // The model knows which field changed, and which fix each deploy tool has.
        if let Some(prediction) = foreseen.remove(&object.origin_key()) {
            finding.subject = prediction.subject;
            finding.help = prediction.help;
            finding.waiters = prediction.waiters;
            finding.fixes = prediction.fixes;
        }
        if finding.waiters.is_empty() {
            finding.waiters = release.unit.setups.iter().map(|setup| setup.waiter).collect();
        }
        findings.push(finding);
    }
}

/// Whether the finding reports a write that the API server has refused in a dry run, and that nothing may yet cure.
pub fn is_confirmed_refusal(release: &Release, finding: &Finding) -> bool {
    is_about_a_write(finding.rule)
        && matches!(
            release.dry_run_answer(&finding.subject.object),
            Some(DryRunAnswer::Refused(ServerRefusal { condition: None, .. }))
        )
}

fn is_about_a_write(rule: &Rule) -> bool {
    [&refused_object::RULE, &immutable_field::RULE, &leftover_hook::RULE].iter().any(|known| known.id == rule.id)
}

fn rule_for(reason: RefusalReason) -> &'static Rule {
    match reason {
        RefusalReason::Immutable => &immutable_field::RULE,
        RefusalReason::AlreadyExists => &leftover_hook::RULE,
        _ => &refused_object::RULE,
    }
}

fn describe(object: &Object, refusal: &ServerRefusal) -> Finding {
    let (severity, proviso) = super::graded(refusal.condition);
    let (label, help) = match refusal.reason {
        RefusalReason::Invalid => ("refused", "Correct the object."),
        RefusalReason::Immutable => (
            "cannot be changed",
            "Put the field back as it was, give the object a new name, or delete the live object before the deploy.",
        ),
        RefusalReason::FieldConflict => (
            "owned by another field manager",
            "Give the field its live value, leave it out of the chart, or take it back with `--force-conflicts`.",
        ),
        RefusalReason::AlreadyExists => (
            "left by an earlier run",
            "Delete the old object, and add `before-hook-creation` to the hook's delete policy.",
        ),
        RefusalReason::Denied => ("denied", "Change the object as the message asks, or have the policy changed."),
        RefusalReason::Quota => ("over the quota", "Ask for less, or raise the quota."),
        RefusalReason::NotOwned => (
            "exists already",
            "Give the object another name, delete the live one, or adopt it with `--take-ownership`.",
        ),
    };
    let refuser = if refusal.reason == RefusalReason::NotOwned { "Helm" } else { "The API server" };
    let message = format!("{refuser} will refuse {object}{proviso}: {}", refusal.message);
    let subject = Label::new(object, refusal.field.clone(), label);
    let only_on = (refusal.reason == RefusalReason::Immutable).then_some(Operation::Upgrade);
    Finding { only_on, ..Finding::new(rule_for(refusal.reason), severity, subject, message).help(help) }
}
