//! Which risks are only notes in a cluster's repository, where nobody would act on them.

use super::Simulation;
use crate::catalog::Trait;
use crate::manifest::Object;
use crate::model::finding::Severity;
use crate::model::policy::Policy;
use crate::model::release::{Id, Release};

impl Simulation<'_> {
    /// The severity of a risk that a trait brings. A policy that the deploy tool will not follow is always worth a warning.
    pub fn severity_of(&self, id: Id, held: &Trait) -> Severity {
        let is_routine = held.routine && self.release.unit.cluster.is_some() && self.policy(id) == Policy::Ready;
        if is_routine { Severity::Note } else { Severity::Warning }
    }
}

/// Whether the release lies in a cluster's repository, and `owner` tries a failed deploy again until it passes.
pub fn is_retried(release: &Release, owner: Option<&Object>) -> bool {
    let Some(owner) = owner.filter(|_| release.unit.cluster.is_some()) else { return false };
    let spec = &owner["spec"];
    match owner.kind() {
        "Kustomization" => true,
        // The default strategy undoes the release before it tries again, so each try meets the same race.
        "HelmRelease" => {
            ["install", "upgrade"].iter().all(|action| spec[action]["strategy"]["name"] == "RetryOnFailure")
        }
        // Argo CD gives up after a few tries unless the limit is negative.
        _ => spec["syncPolicy"]["retry"]["limit"].as_i64().is_some_and(|limit| limit < 0),
    }
}
