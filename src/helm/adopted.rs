//! Objects that are new to a release and yet in the cluster already, as those that `--take-ownership` adopts.

use super::HOOK_ANNOTATION;
use crate::cluster::{ClusterClient, LiveLookup};
use crate::lint::deadlock;
use crate::manifest::{Object, field};
use crate::model::finding::{Finding, Severity};
use crate::model::release::Release;

/// A deadlock over such objects is no longer certain. It stays a warning, since another cluster would lack them.
pub fn excuse(release: &Release, cluster: &ClusterClient, findings: &mut [Finding]) {
    let is_adopted = |object: &Object| {
        let (group, kind) = (object.group(), object.kind());
        object.annotation(HOOK_ANNOTATION).is_none()
            && release.previous_named(group, kind, object.name(), object.namespace()).is_empty()
            && matches!(cluster.get(object), Ok(LiveLookup::Found(_)))
    };
    for finding in findings.iter_mut().filter(|it| it.rule.id == deadlock::RULE.id && it.severity == Severity::Error) {
        let mut lacked = finding.related.iter().filter(|label| label.field == field!["metadata", "name"]).peekable();
        if lacked.peek().is_some() && lacked.all(|label| is_adopted(&label.object)) {
            finding.severity = Severity::Warning;
            finding.details.push("This cluster has that already, so only another would stick.".to_owned());
        }
    }
}
