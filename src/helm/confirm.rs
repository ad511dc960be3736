//! Which of the model's errors the cluster bears out.
//!
//! `waitlint helm` stops a deploy for two things only: a write that the API server has refused in a dry run, and a
//! deadlock that the live objects confirm. Any other error is a prediction, so the deploy goes on and is watched.

use crate::lint::{self, deadlock, held_hook};
use crate::manifest::{Object, field};
use crate::model::finding::{Finding, Label, Severity};
use crate::model::release::pods::Pods;
use crate::model::release::references::{PodReference, has_key};
use crate::model::release::{LiveKey, Operation, Release, is_built_in};

#[derive(Clone, Copy, PartialEq, Eq)]
enum LiveEvidence {
    Confirms,
    /// The cluster already has all that the stuck object lacks.
    Refutes,
    Inconclusive,
}

/// Lowers each deadlock over objects that the cluster already has. Another cluster would lack them, so it is still told.
pub fn lower_refuted(release: &Release, findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|finding| finding.rule.id == deadlock::RULE.id) {
        if deadlock_evidence(release, finding) == LiveEvidence::Refutes {
            finding.severity = finding.severity.min(Severity::Warning);
            finding.message += " (this cluster has that already, so only another would stick)";
            finding.fixes.clear();
        }
    }
}

/// Lowers each error that the cluster does not confirm, and drops each fix that this deploy can do without.
pub fn lower_unconfirmed(release: &Release, operation: Option<Operation>, findings: &mut [Finding]) {
    for finding in findings {
        let applies = finding.only_on.is_none() || operation.is_none() || finding.only_on == operation;
        finding.fixes.retain(|fix| fix.cures && applies);
        if finding.severity == Severity::Error && !(applies && is_confirmed(release, finding)) {
            finding.severity = Severity::Warning;
        }
    }
}

fn is_confirmed(release: &Release, finding: &Finding) -> bool {
    if finding.rule.id == deadlock::RULE.id {
        return deadlock_evidence(release, finding) == LiveEvidence::Confirms;
    }
    if finding.rule.id == held_hook::RULE.id {
        let has_pods = |holder: &Label| {
            release
                .live_object(&holder.object)
                .flatten()
                .is_some_and(|live| live["status"]["replicas"].as_u64() > Some(0))
        };
        return release.live_object(&finding.subject.object).flatten().is_some()
            && finding.related.iter().any(has_pods);
    }
    lint::is_confirmed_refusal(release, finding)
}

fn deadlock_evidence(release: &Release, finding: &Finding) -> LiveEvidence {
    // The rule points at the name of each object that comes too late, and at a field of each that waits.
    let (lacked, waiting): (Vec<&Label>, Vec<&Label>) =
        finding.related.iter().chain([&finding.subject]).partition(|label| label.field == field!["metadata", "name"]);
    let is_absent = |object: &Object| matches!(release.live_object(object), Some(None));
    if lacked.is_empty() {
        let is_new_ring = waiting.iter().all(|label| is_absent(&label.object));
        return if is_new_ring { LiveEvidence::Confirms } else { LiveEvidence::Inconclusive };
    }
    let references: Vec<(LiveKey, PodReference)> =
        waiting.iter().flat_map(|label| references_of(release, &label.object)).collect();
    let known = |key: &LiveKey| release.unit.live.as_ref().and_then(|live| live.objects.get(key));
    let misses_a_product = references.is_empty() || references.iter().any(|(key, _)| matches!(known(key), Some(None)));
    let evidence_of = |provider: &Object| match release.live_object(provider) {
        None => LiveEvidence::Inconclusive,
        // What a custom resource would make, such as a Certificate's Secret, may exist without it.
        Some(None) if !is_built_in(provider.group()) && !misses_a_product => LiveEvidence::Inconclusive,
        Some(None) => LiveEvidence::Confirms,
        Some(Some(live)) => {
            let to_provider = references.iter().filter(|(key, _)| *key == release.live_key(provider));
            if to_provider.flat_map(|(_, reference)| &reference.keys).any(|key| !has_key(live, key)) {
                LiveEvidence::Confirms
            } else if provider.kind().ends_with("Role") || is_deleted_on_the_way(release, provider) {
                LiveEvidence::Inconclusive
            } else {
                LiveEvidence::Refutes
            }
        }
    };
    let evidence: Vec<LiveEvidence> = lacked.iter().map(|label| evidence_of(&label.object)).collect();
    [LiveEvidence::Confirms, LiveEvidence::Inconclusive]
        .into_iter()
        .find(|stronger| evidence.contains(stronger))
        .unwrap_or(LiveEvidence::Refutes)
}

fn references_of<'a>(release: &Release, workload: &'a Object) -> Vec<(LiveKey, PodReference<'a>)> {
    let namespace = workload.namespace().or(release.unit.namespace.as_deref()).unwrap_or_default();
    let references = Pods::of(workload).map(Pods::references).unwrap_or_default();
    references
        .into_iter()
        .map(|reference| (LiveKey::new("", reference.kind, namespace, reference.name), reference))
        .collect()
}

/// Helm deletes a hook by its policy, and prunes an object that has become a hook.
fn is_deleted_on_the_way(release: &Release, object: &Object) -> bool {
    let is_hook = |object: &Object| object.annotation(super::HOOK_ANNOTATION).is_some();
    let previous = release.previous_named(object.group(), object.kind(), object.name(), object.namespace());
    let policy = object.annotation("helm.sh/hook-delete-policy").unwrap_or_default();
    is_hook(object)
        && (policy.contains("hook-succeeded") || previous.iter().any(|old| old.source().is_some() && !is_hook(old)))
}
