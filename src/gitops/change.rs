//! Two revisions of a tree side by side, and what becomes of an object that only the base applies.

use super::cluster::NodeId;
use super::owner::{Owner, OwnerKind, release_name, target_namespace};
use super::tree::Tree;
use crate::manifest::{Fields, Object};
use crate::model::gap::Loss;
use crate::waiter::pruning::{cascades, is_marked, prunes};

pub struct TreeChange<'a> {
    pub tree: &'a Tree,
    pub base: &'a Tree,
    /// For each node, the same one at the base.
    pub predecessors: Vec<Option<NodeId>>,
    /// For each node of the base, the same one today.
    pub successors: Vec<Option<NodeId>>,
    /// For each cluster, the same one at the base.
    pub old_clusters: Vec<Option<usize>>,
    /// For each node, whether the change adds or alters it.
    pub is_changed: Vec<bool>,
    /// The nodes of the base that the change alters or removes.
    pub replaced: Vec<NodeId>,
    /// The objects in the files that no owner deploys.
    pub undeployed: Vec<UndeployedObject<'a>>,
    pub undeployed_at_base: Vec<UndeployedObject<'a>>,
}

pub struct UndeployedObject<'a> {
    pub object: &'a Object,
    /// A deployed kustomization lies beside its file and does not list that. Any other file may be applied by hand.
    pub is_unlisted: bool,
}

/// What becomes of an object that its deploy no longer applies, from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// Its deploy cannot be rendered, and may still apply it.
    Unknown,
    Kept,
    /// Deleted on a condition, given as a clause to follow "if".
    DeletedIf(&'static str),
    /// Deleted if whoever applies the root deletes what is taken out of it.
    DeletedWithRoot,
    Deleted,
}

impl Fate {
    pub fn is_deletion(self) -> bool {
        self > Self::Kept
    }

    fn of(is_deleted: bool) -> Self {
        if is_deleted { Self::Deleted } else { Self::Kept }
    }
}

impl TreeChange<'_> {
    /// The fate of an object of the base's node `by`, or with `None` of a root, once that no longer applies it.
    pub fn fate(&self, by: Option<NodeId>, object: &Object) -> Fate {
        let Some(by) = by else { return Fate::DeletedWithRoot };
        let old = &self.base[by];
        let Some(new) = self.successors[by].map(|id| &self.tree[id]) else {
            let set = old.parent.map(|parent| &self.base[parent].owner);
            return self.fate(old.parent, &old.owner.object).min(Fate::of(takes_along(&old.owner, set, object)));
        };
        let (before, now) = (old.rendered(), new.rendered());
        // A remote base that both revisions lack hides the same objects in both.
        let has_same_gaps = before.gaps.iter().map(|gap| &gap.reason).eq(now.gaps.iter().map(|gap| &gap.reason));
        let is_seen = now.is_complete() || has_same_gaps && !now.has_lost(Loss::Everything);
        if new.is_deferred() || !is_seen {
            return Fate::Unknown;
        }
        let spec = new.owner.spec();
        let fate = Fate::of(match new.owner.kind {
            _ if old.owner.remote_cluster() != new.owner.remote_cluster() => false,
            OwnerKind::ApplicationSet => {
                !matches!(spec["syncPolicy"]["applicationsSync"].text(), "create-only" | "create-update")
            }
            OwnerKind::ResourceSet => is_pruned_by_operator(object),
            OwnerKind::FluxInstance => false,
            kind => prunes(kind.waiter(), spec, object),
        });
        let is_made_up = [before, now].iter().any(|it| it.lacks_values() || !it.stand_ins.is_empty())
            || new.resolution.has_stand_in_cluster;
        if is_made_up { fate.min(Fate::DeletedIf("what could not be read makes no difference")) } else { fate }
    }

    /// Whether helm-controller uninstalls the release of the base's node `by`, to install it again.
    pub fn reinstalls(&self, by: NodeId) -> bool {
        let identity = |Owner { object, key, .. }: &Owner| {
            let storage = object["spec"]["storageNamespace"].as_str().unwrap_or(&key.namespace);
            [&release_name(object), target_namespace(object).unwrap_or(&key.namespace), storage].map(str::to_owned)
        };
        let old = &self.base[by].owner;
        old.kind == OwnerKind::HelmRelease
            && self.successors[by].is_some_and(|id| identity(&self.tree[id].owner) != identity(old))
    }

    /// Today's cluster for one of the base.
    pub fn new_cluster(&self, old: usize) -> Option<usize> {
        self.old_clusters.iter().position(|cluster| *cluster == Some(old))
    }
}

/// Whether deleting `owner` deletes its `object` too. `parent` is the owner that deployed it.
fn takes_along(owner: &Owner, parent: Option<&Owner>, object: &Object) -> bool {
    // An ApplicationSet gives its Applications the finalizer, unless it is told to preserve their resources.
    let has_finalizer = parent.is_some_and(|set| {
        set.kind == OwnerKind::ApplicationSet && !set.spec()["syncPolicy"]["preserveResourcesOnDeletion"].is_true()
    });
    match owner.kind {
        OwnerKind::ApplicationSet => true,
        OwnerKind::ResourceSet => is_pruned_by_operator(object),
        OwnerKind::FluxInstance => false,
        kind => cascades(kind.waiter(), &owner.object, has_finalizer, object),
    }
}

fn is_pruned_by_operator(object: &Object) -> bool {
    !is_marked(object, "fluxcd.controlplane.io/prune", "disabled")
}
