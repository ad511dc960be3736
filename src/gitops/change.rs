//! Two revisions of a tree side by side, and what becomes of an object that only the base applies.

use super::checkout::within;
use super::cluster::NodeId;
use super::owner::{Owner, OwnerKind, release_name, target_namespace};
use super::tree::{Node, Tree};
use crate::manifest::{Fields, Object};
use crate::model::gap::{AbsentPath, Loss};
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
        let is_pinned = self.base.lineage(by).any(|above| !self.base[above].resolution.pinned_revisions.is_empty());
        let fate = if is_pinned { fate.min(Fate::DeletedIf("its pinned source moves to this revision")) } else { fate };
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

    /// Whether the base shows that a node's source is this checkout: it has the same source, and found its path there.
    pub fn had_its_path(&self, id: NodeId) -> bool {
        let (node, Some(old)) = (&self.tree[id], self.predecessors[id].map(|old| &self.base[old])) else {
            return false;
        };
        let urls =
            |node: &Node| Vec::from_iter(node.resolution.found.iter().filter_map(|it| it["spec"].get("url").cloned()));
        let source = node.resolution.base.as_ref().map(|(name, _)| name);
        let source = source.or(node.resolution.unplaced.as_ref().map(|(name, _)| name));
        old.resolution.base.as_ref().is_some_and(|(name, _)| Some(name) == source)
            && urls(old) == urls(node)
            && !old.rendered().objects.is_empty()
            && old.rendered().gaps.iter().all(|gap| gap.absent.is_none())
    }

    /// A node's path that is missing, where that path was the only sign that its source is this checkout.
    pub fn lost_path(&self, id: NodeId) -> Option<AbsentPath> {
        let (_, written) = self.tree[id].resolution.unplaced.as_ref().filter(|_| self.had_its_path(id))?;
        let (_, folder) = self.base[self.predecessors[id]?].resolution.base.as_ref()?;
        let (place, context) = (folder.join(within(written)), &self.tree.context);
        let is_absent = !context.files.exists(&place) && !context.checkout.may_hide(&place);
        is_absent.then(|| AbsentPath { written: written.clone(), place, is_certain: true })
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
