//! Predicts how the cluster itself rejects or blocks an object. Each file checks one aspect, independent of any waiter.
//!
//! Each problem is an [`Obstacle`]. Those that block readiness are added to the object's needs, so each waiter hits
//! them at its own stage. An obstacle needs evidence in the manifests, the previous revision or the facts.

mod acceptance;
mod certainty;
mod comparison;
mod ending;
pub mod finalizers;
mod immutable;
mod limit_range;
mod misnamed;
mod namespace;
mod network;
mod nodes;
mod obstacle;
mod omissions;
mod placement;
mod quota;
mod resources;
mod rollout;
mod security;
mod served;
pub mod size;
mod start;
mod storage;
mod transition;
mod validation;
mod webhooks;

use std::sync::{Arc, OnceLock};

pub use acceptance::{keeps_defaulted_strategy, refusals_by_crd};
pub use ending::never_ends;
pub use namespace::mutates_pods;
pub use obstacle::{Obstacle, ObstacleFix, ObstacleKind, Occasion, RefusedUnder};
pub use validation::UNKNOWN_FIELD;

use self::namespace::NamespaceConstraints;
use crate::base::memo::Memo;
use crate::model::needs::{Need, NeedFinder};
use crate::model::release::pods::Pods;
use crate::model::release::{DryRunAnswer, Id, Release};

/// Runs each check on the objects of one release, and caches the indexes that checks share.
pub struct ObstacleFinder<'r, 'a> {
    release: &'r Release<'a>,
    providers: &'r NeedFinder<'r, 'a>,
    is_known_valid: &'r (dyn Fn(Id) -> bool + Sync),
    namespaces: Memo<Option<&'a str>, Arc<NamespaceConstraints>>,
    nodes: nodes::NodeIndex<'a>,
    usage: OnceLock<quota::Usage<'a>>,
    unused: OnceLock<misnamed::UnusedNames<'a>>,
    holders: OnceLock<storage::Holders<'a>>,
    workload_settings: OnceLock<omissions::WorkloadSettings<'a>>,
    pods_are_mutated: OnceLock<bool>,
    is_left_undeployed: OnceLock<bool>,
    sources: Memo<Id, Arc<start::SourceKeys>>,
    schemas: Memo<(&'a str, &'a str), Arc<acceptance::KindSchemas>>,
}

impl<'r, 'a> ObstacleFinder<'r, 'a> {
    pub fn new(
        release: &'r Release<'a>,
        providers: &'r NeedFinder<'r, 'a>,
        is_known_valid: &'r (dyn Fn(Id) -> bool + Sync),
    ) -> Self {
        Self {
            release,
            providers,
            is_known_valid,
            namespaces: Memo::default(),
            nodes: nodes::NodeIndex::new(&release.settings.facts),
            usage: OnceLock::new(),
            unused: OnceLock::new(),
            holders: OnceLock::new(),
            workload_settings: OnceLock::new(),
            pods_are_mutated: OnceLock::new(),
            is_left_undeployed: OnceLock::new(),
            sources: Memo::default(),
            schemas: Memo::default(),
        }
    }

    /// `needs` are the object's own needs, which show the Services that it connects to.
    pub fn obstacles(&self, id: Id, needs: &[Need]) -> Vec<Obstacle> {
        let object = self.release.object(id);
        let mut found = if (self.is_known_valid)(id) { Vec::new() } else { self.invalid(id) };
        found.extend(self.unserved_webhook(id));
        found.extend(self.immutable(id));
        found.extend(self.transitions(id));
        if matches!(self.release.dry_run_answer(object), Some(DryRunAnswer::Accepted)) {
            // A dry run that creates the object says nothing of its later upgrades.
            let is_new = self.release.previous(id).is_none();
            found.retain(|obstacle| is_new && obstacle.occasion == Occasion::Upgrade);
        }
        found.extend(self.absent_storage_class(id));
        found.extend(self.object_quota(id));
        let Some(pods) = Pods::of(object).filter(|pods| pods.start_at_once() && pods.are_as_written()) else {
            return found;
        };

        let mut of_pods = self.pod_security(id, pods);
        of_pods.extend(self.unserved_pod_webhook(id, pods));
        of_pods.extend(self.pod_quota(id, pods));
        of_pods.extend(self.limit_ranges(id, pods));
        of_pods.extend(self.absent_pod_classes(pods));
        of_pods.extend(self.placement(id, pods));
        of_pods.extend(self.shared_claims(id, pods));
        of_pods.extend(self.start(id, pods));
        of_pods.extend(self.misnamed(id, pods));
        of_pods.extend(self.omissions(id, pods));
        of_pods.extend(self.ending(id, pods));
        of_pods.extend(self.blocked_connection(id, pods, needs));
        if of_pods.iter().all(|obstacle| obstacle.condition.is_some()) {
            of_pods.extend(self.rollout(id, pods));
        }

        // An upgrade with the same template and no more replicas creates no pod, so these apply only on creation.
        let is_same = |old: Pods| {
            old.replicas() >= pods.replicas() && comparison::is_same_template(old.template(), pods.template())
        };
        if self.release.previous(id).and_then(Pods::of).is_some_and(is_same) {
            of_pods.retain(|obstacle| obstacle.occasion != Occasion::Upgrade);
            for obstacle in of_pods.iter_mut().filter(|obstacle| obstacle.occasion == Occasion::Always) {
                obstacle.occasion = Occasion::Creation;
            }
        }
        found.extend(of_pods);
        found
    }
}

/// Whether a text still holds a variable, a template or SOPS's ciphertext, which something else will replace.
fn is_unresolved(text: &str) -> bool {
    text.contains("${")
        || text.contains("{{")
        || text.contains("$(")
        || text.starts_with('<')
        || text.starts_with("ENC[")
}
