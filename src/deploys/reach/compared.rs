//! The two revisions of a change, compared: their trees, and the objects of each deploy.

use foldhash::{HashMap, HashSet};

use super::{Reach, ReachedDeploy};
use crate::deploys::repository::Deployable;
use crate::deploys::{Deploy, Repository, pairing};
use crate::gitops::{Fate, NodeId, TreeChange, UndeployedObject};
use crate::manifest::Object;
use crate::render::kustomize::kustomization_in;

/// What a change does to the objects of one deploy. Each is named as `Kind/name`.
#[derive(Clone, Debug, Default)]
pub struct DeployDifference {
    pub name: String,
    /// The change removes the deploy itself.
    pub is_removed: bool,
    /// A revision of the deploy could not be rendered whole, so the lists may be short.
    pub is_partial: bool,
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub deleted: Vec<String>,
    /// No longer applied, but not pruned either.
    pub orphaned: Vec<String>,
}

impl<'a> Reach<'a> {
    pub fn tree_change(&self) -> Option<TreeChange<'a>> {
        let (repository, old) = (self.repository, self.base?);
        let (tree, base) = (&repository.tree, &old.tree);
        let predecessors: Vec<Option<NodeId>> =
            tree.ids().map(|id| self.counterpart(repository.position_of(id)).and_then(Deployable::node)).collect();
        let by_name: HashMap<&str, usize> = base.clusters.iter().map(|cluster| &*cluster.name).zip(0..).collect();
        let namesake = |name: &str| by_name.get(self.renamed.old_name(name)).copied();
        let mut old_clusters: Vec<Option<usize>> = tree.clusters.iter().map(|it| namesake(&it.name)).collect();
        let mut successors = vec![None; base.nodes.len()];
        for (id, before) in tree.ids().filter_map(|id| Some((id, predecessors[id]?))) {
            successors[before] = Some(id);
            // Two hubs may each deploy to a cluster of one name.
            if tree[id].owner.remote_cluster() == base[before].owner.remote_cluster() {
                old_clusters[tree[id].target] = Some(base[before].target);
            }
        }
        let is_changed: Vec<bool> = tree.ids().map(|id| self.is_direct[repository.position_of(id)]).collect();
        let altered = tree.ids().filter(|&id| is_changed[id]).filter_map(|id| predecessors[id]);
        let replaced = altered.chain(self.gone.iter().filter_map(|&at| old.deployables[at].node())).collect();
        let (undeployed, undeployed_at_base) = (undeployed_objects(repository), undeployed_objects(old));
        Some(TreeChange {
            tree,
            base,
            predecessors,
            successors,
            old_clusters,
            is_changed,
            replaced,
            undeployed,
            undeployed_at_base,
        })
    }

    /// Renders these nodes in both revisions, without judging them. False if there is none.
    pub fn render_nodes(&self, nodes: Vec<NodeId>) -> bool {
        self.render(nodes.iter().map(|&id| self.repository.position_of(id)).collect());
        !nodes.is_empty()
    }

    /// One for each deploy that the change adds, alters or removes.
    pub fn differences(&self) -> Vec<DeployDifference> {
        let Some(change) = self.tree_change() else { return Vec::new() };
        let reached = self.deploys();
        let replaced: HashSet<_> = reached.iter().filter_map(|it| Some(&it.predecessor?.id)).collect();
        let direct = reached.iter().filter(|it| it.is_direct);
        let altered = direct.map(|&ReachedDeploy { deploy, predecessor, .. }| (predecessor, Some(deploy)));
        let removed = self.old_deploys().into_iter().filter(|old| !replaced.contains(&old.id));
        let pairs = altered.chain(removed.map(|old| (Some(old), None)));
        pairs.map(|(old, new)| difference(&change, old, new)).collect()
    }
}

fn difference<'a>(change: &TreeChange, old: Option<&'a Deploy>, new: Option<&'a Deploy>) -> DeployDifference {
    let objects = |deploy: Option<&'a Deploy>| {
        deploy
            .into_iter()
            .flat_map(|deploy| deploy.rendered.objects.iter().map(|it| (pairing::identity(deploy, it), it)))
    };
    let is_partial = |deploy: Option<&Deploy>| deploy.is_some_and(|deploy| !deploy.rendered.is_complete());
    let mut difference = DeployDifference {
        name: new.or(old).map(|deploy| deploy.name.clone()).unwrap_or_default(),
        is_removed: new.is_none(),
        is_partial: is_partial(old) || is_partial(new),
        ..DeployDifference::default()
    };
    let (before, now): (HashMap<_, &Object>, HashMap<_, &Object>) = (objects(old).collect(), objects(new).collect());
    for (identity, object) in objects(new) {
        match before.get(&identity) {
            None => difference.added.push(object.to_string()),
            Some(old) if !old.is_like(object) => difference.changed.push(object.to_string()),
            Some(_) => {}
        }
    }
    for (_, object) in objects(old).filter(|(identity, _)| !now.contains_key(identity)) {
        let fate = match old.and_then(|deploy| deploy.node) {
            None if is_partial(new) => Fate::Unknown,
            by => change.fate(by, object),
        };
        match fate {
            Fate::Unknown => {}
            Fate::Kept => difference.orphaned.push(object.to_string()),
            _ => difference.deleted.push(object.to_string()),
        }
    }
    difference
}

fn undeployed_objects(Repository { tree, inventory, files, .. }: &Repository) -> Vec<UndeployedObject<'_>> {
    let mut objects = Vec::new();
    let entries = inventory.entries.iter().filter(|_| !tree.nodes.is_empty());
    for entry in
        entries.filter(|entry| !entry.is_in_chart && !entry.file.objects.is_empty() && !tree.claims(&entry.real))
    {
        let is_unlisted =
            entry.real.parent().is_some_and(|folder| tree.claims(folder) && kustomization_in(files, folder).is_some());
        objects.extend(entry.file.objects.iter().map(|object| UndeployedObject { object, is_unlisted }));
    }
    objects
}
