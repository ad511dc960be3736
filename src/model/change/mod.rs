//! What the cluster does with a change. Each file answers one question, and none knows a waiter.
//!
//! An answer of "no" is an [`Obstacle`]. Those that keep an object from getting ready join its needs, so each waiter
//! meets them at its own stage. What the manifests, the previous revision and the facts leave open is no obstacle.

mod acceptance;
mod comparison;
mod ending;
pub mod finalizers;
mod immutable;
mod misnamed;
mod namespace;
mod network;
mod obstacle;
mod omissions;
mod placement;
mod quota;
mod resources;
mod rollout;
mod security;
pub mod size;
mod start;
mod storage;
mod transition;

use std::sync::{Arc, OnceLock};

pub use acceptance::keeps_defaulted_strategy;
pub use ending::never_ends;
pub use namespace::mutates_pods;
pub use obstacle::{Cure, Obstacle, Occasion, Question};

use self::namespace::Namespace;
use crate::base::memo::Memo;
use crate::model::needs::{Need, Providers};
use crate::model::release::pods::Pods;
use crate::model::release::{DryRunAnswer, Id, Release};

/// Asks each question of the objects of one release, and keeps what several answers share.
pub struct Inspector<'r, 'a> {
    release: &'r Release<'a>,
    providers: Providers<'r, 'a>,
    namespaces: Memo<Option<&'a str>, Arc<Namespace>>,
    usage: OnceLock<quota::Usage<'a>>,
    unused: OnceLock<misnamed::Unused<'a>>,
    holders: OnceLock<storage::Holders<'a>>,
    customs: OnceLock<omissions::Customs<'a>>,
    pods_are_mutated: OnceLock<bool>,
}

impl<'r, 'a> Inspector<'r, 'a> {
    pub fn new(release: &'r Release<'a>, providers: Providers<'r, 'a>) -> Self {
        Self {
            release,
            providers,
            namespaces: Memo::default(),
            usage: OnceLock::new(),
            unused: OnceLock::new(),
            holders: OnceLock::new(),
            customs: OnceLock::new(),
            pods_are_mutated: OnceLock::new(),
        }
    }

    /// `needs` are the object's own, which show what it connects to.
    pub fn obstacles(&self, id: Id, needs: &[Need]) -> Vec<Obstacle> {
        let object = self.release.object(id);
        let mut found = self.invalid(id);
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
        of_pods.extend(self.pod_quota(id, pods));
        of_pods.extend(self.limit_ranges(id, pods));
        of_pods.extend(self.absent_pod_classes(pods));
        of_pods.extend(self.placement(id, pods));
        of_pods.extend(self.shared_claims(id, pods));
        of_pods.extend(self.start(id, pods));
        of_pods.extend(self.misnamed(id, pods));
        of_pods.extend(self.omissions(id, pods));
        of_pods.extend(self.ending(id, pods));
        of_pods.extend(self.shut_out(id, pods, needs));
        if of_pods.iter().all(|obstacle| obstacle.condition.is_some()) {
            of_pods.extend(self.rollout(id, pods));
        }

        // An upgrade that leaves the pods as they are makes no new one, and the old ones have got past all this.
        let is_same = |old: Pods| old.template() == pods.template() && old.replicas() >= pods.replicas();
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

/// Whether a text still holds a variable or a template, which something else will replace.
fn is_unresolved(text: &str) -> bool {
    text.contains("${") || text.contains("{{") || text.contains("$(") || text.starts_with('<')
}
