//! Grows a tree from its roots: resolves each owner, renders it, and adds the owners among its objects.
//!
//! An owner may read a source or a ConfigMap that any other one deploys. So each waits until its cluster has those,
//! or until nothing else is left to do.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::cluster::{Cluster, ClusterObjects, NodeId};
use super::clustering;
use super::context::TreeContext;
use super::owner::{ObjectName, Owner, OwnerKind, may_write_owners};
use super::resolve::{Resolution, Resolver};
use super::tree::{Node, Root, Tree};
use crate::base::parallel;
use crate::model::gap::{Gap, Loss};
use crate::render::chart::ChartContents;
use crate::render::{Recipe, Rendered};
use crate::waiter::SECRET_TYPE;

const MAX_DEPTH: usize = 32;
/// How often a chart may appear among its own ancestors. One that renders releases of itself under ever new names
/// would otherwise go on for ever.
const MAX_RECURSION: usize = 3;
const MAX_NODES: usize = 100_000;

#[derive(Clone, Copy)]
pub struct Growth {
    /// The run is about a part of the repository, so charts are rendered and downloaded only on demand.
    pub is_lazy: bool,
    /// The tree only serves to show which root deploys which. Each root then gets nodes of its own, even for an owner
    /// that another root has too.
    pub is_survey: bool,
}

/// A node, its resolution, and its objects unless those are deferred.
type Expansion = (NodeId, Resolution, Option<Rendered>);

impl Growth {
    pub fn run(self, context: &Arc<TreeContext>, roots: Vec<Root>) -> Tree {
        let mut tree = Tree {
            context: context.clone(),
            clusters: clustering::clusters(context, &roots),
            roots,
            nodes: Vec::new(),
            left_out: Vec::new(),
            claimed: HashSet::default(),
            unfollowed: HashSet::default(),
            written_argocd_settings: OnceLock::new(),
            bootstrap_words: OnceLock::new(),
            equal_owners: OnceLock::new(),
        };
        let mut owners = Vec::new();
        for (home, cluster) in tree.clusters.iter_mut().enumerate() {
            for &root in &cluster.roots {
                let objects = &tree.roots[root].rendered.objects;
                cluster.objects.add(objects, None, None);
                let own = objects
                    .iter()
                    .filter_map(|object| Owner::new(object, None))
                    .filter(|owner| owner.names_source() && owner.kind.is_followed(&context.demanded));
                owners.extend(own.map(|owner| (root, home, owner)));
            }
        }
        // Where a root deploys itself, its other owners are judged as they come out of that, with its patches.
        let goes_first = |(root, _, owner): &(usize, usize, Owner)| {
            tree.roots[*root].bootstrap.as_ref().is_none_or(|bootstrap| *bootstrap == owner.key)
        };
        let (first, mut rest): (Vec<_>, Vec<_>) = owners.into_iter().partition(goes_first);
        self.follow(&mut tree, first);
        rest.retain(|(_, home, owner)| tree.find(*home, &owner.key).next().is_none());
        self.follow(&mut tree, rest);
        tree
    }

    fn follow(self, tree: &mut Tree, owners: Vec<(usize, usize, Owner)>) {
        let mut next = tree.nodes.len();
        for (root, home, owner) in owners {
            self.add(tree, owner, None, root, home);
        }
        let mut pending: Vec<NodeId> = Vec::new();
        loop {
            pending.extend(next..tree.nodes.len());
            next = tree.nodes.len();
            if pending.is_empty() {
                return;
            }
            let attempts = parallel::map(&pending, |&id| self.expand(tree, id, true));
            let (mut done, blocked): (Vec<_>, Vec<_>) =
                attempts.into_iter().partition(|(_, it, _)| it.missing.is_empty());
            if done.is_empty() && !render_providers(tree, &blocked) {
                done = self.stop_waiting(tree, &pending);
            }
            let finished: HashSet<NodeId> = done.iter().map(|(id, ..)| *id).collect();
            pending.retain(|id| !finished.contains(id));
            for expansion in done {
                self.record(tree, expansion);
            }
        }
    }

    /// When every node is blocked, the ones go ahead whose missing objects no other blocked node would bring.
    fn stop_waiting(self, tree: &Tree, pending: &[NodeId]) -> Vec<Expansion> {
        let mut all = parallel::map(pending, |&id| self.expand(tree, id, false));
        let mut coming = ClusterObjects::default();
        for (_, resolution, rendered) in &all {
            coming.add(rendered.as_ref().map_or(&[], |it| &it.objects), resolution.namespace.as_deref(), None);
        }
        let would_gain =
            |(_, resolution, _): &Expansion| resolution.missing.iter().any(|key| coming.get(key).is_some());
        let has_owners = |(.., rendered): &Expansion| {
            rendered.iter().flat_map(|it| &it.objects).any(|object| OwnerKind::of(object).is_some())
        };
        if !all.iter().all(would_gain) {
            all.retain(|expansion| !would_gain(expansion));
        }
        if all.iter().any(has_owners) {
            all.retain(has_owners);
        }
        all
    }

    fn expand(self, tree: &Tree, id: NodeId, may_wait: bool) -> Expansion {
        let Node { owner, anchor, home, parent, .. } = &tree[id];
        let parent = parent.map(|parent| &tree[parent]);
        let resolver = Resolver {
            context: &tree.context,
            owner,
            anchor,
            parent: parent.map(|parent| &parent.resolution),
            may_lack_values: parent.is_some_and(|parent| parent.rendered().lacks_values()),
            cluster: &tree.clusters[*home],
            is_only_cluster: tree.clusters.len() == 1,
            may_wait,
            resolution: Resolution::default(),
        };
        let resolution = match is_endless(tree, id) {
            true => Resolution {
                gaps: vec![Gap::unsupported("the objects above it deploy one another without end")],
                ..Resolution::default()
            },
            false => resolver.resolve(),
        };
        let is_put_off = may_wait && !resolution.missing.is_empty() || self.defers(&tree.context, &resolution.recipes);
        let rendered = (!is_put_off).then(|| tree.render_with(&tree.context.renderer, id, &resolution));
        (id, resolution, rendered)
    }

    /// A chart can be left unrendered if its text shows that it brings no owner, and no setting of Flux or Argo CD.
    fn defers(self, context: &TreeContext, recipes: &[Recipe]) -> bool {
        const SETTINGS: [(&str, &str); 4] = [
            ("ConfigMap", "argocd-cm"),
            ("Secret", SECRET_TYPE),
            ("Deployment", "helm-controller"),
            ("Deployment", "kustomize-controller"),
        ];
        let is_leaf = |recipe: &Recipe| {
            recipe.chart().map(|chart| ChartContents::of(&context.renderer, chart, !self.is_lazy)).is_some_and(
                |chart| {
                    // A chart that cannot be had costs nothing to try.
                    (!chart.is_unseen() || self.is_lazy && context.renderer.settings.downloads.is_allowed)
                        && may_write_owners(&chart).is_empty()
                        && !SETTINGS.iter().any(|(kind, text)| chart.may_write(kind) && chart.mentions(text))
                },
            )
        };
        (self.is_lazy || self.is_survey) && !recipes.is_empty() && recipes.iter().all(is_leaf)
    }

    fn record(self, tree: &mut Tree, (id, resolution, rendered): Expansion) {
        let node = &mut tree.nodes[id];
        node.resolution = resolution;
        node.rendered = rendered.map(Arc::new).map_or_else(OnceLock::new, OnceLock::from);
        let node = &tree.nodes[id];
        tree.claimed.extend(node.claims().map(Path::to_owned));
        tree.unfollowed.extend(node.resolution.unfollowed.iter().cloned());
        if node.rendered().has_lost(Loss::Everything) {
            tree.unfollowed.extend(node.resolution.recipes.iter().filter_map(Recipe::folder).map(Path::to_owned));
        }
        let (objects, namespace) = (&node.rendered().objects, node.resolution.namespace.as_deref());
        let Node { root, home, target, .. } = *node;
        tree.clusters[target].objects.add(objects, namespace, Some(id));
        for owner in Vec::from_iter(objects.iter().filter_map(|object| Owner::new(object, namespace))) {
            if home == target && tree.lineage(id).any(|above| tree[above].owner.key == owner.key) {
                (tree.nodes[id].deploys_itself, tree.clusters[home].is_bootstrapped) = (true, true);
            }
            self.add(tree, owner, Some(id), root, target);
        }
    }

    fn add(self, tree: &mut Tree, owner: Owner, parent: Option<NodeId>, root: usize, home: usize) {
        let is_above = |id: NodeId| parent.is_some_and(|parent| tree.lineage(parent).any(|above| above == id));
        let is_twin = |other: &Node| {
            other.owner.key == owner.key
                && other.owner.spec() == owner.spec()
                && (!self.is_survey || other.root == root)
        };
        if tree.find(home, &owner.key).any(|id| is_above(id) || is_twin(&tree[id])) {
            return;
        }
        let id = tree.nodes.len();
        let target = owner.remote_cluster().map_or(home, |name| remote_cluster(tree, home, name));
        let written = tree.context.written_in(&owner.object);
        let folder = written.as_deref().and_then(Path::parent).filter(|it| it.starts_with(&tree.context.checkout.root));
        let anchor =
            folder.unwrap_or(parent.map_or(&tree.roots[root].folder, |parent| &tree[parent].anchor)).to_owned();
        tree.clusters[home].owners.entry(owner.key.name.clone()).or_default().push(&owner.key.namespace, id);
        tree.clusters[target].deployers.push(id);
        if let Some(parent) = parent {
            tree.nodes[parent].children.push(id);
        }
        let (children, resolution, rendered) = Default::default();
        let deploys_itself = false;
        tree.nodes.push(Node {
            owner,
            parent,
            root,
            children,
            home,
            target,
            written,
            anchor,
            deploys_itself,
            resolution,
            rendered,
        });
    }
}

/// Renders the deferred charts that may bring what the `blocked` nodes are missing. False if there is none.
fn render_providers(tree: &mut Tree, blocked: &[Expansion]) -> bool {
    let wanted =
        blocked.iter().flat_map(|(id, resolution, _)| resolution.missing.iter().map(|key| (tree[*id].home, key)));
    let wanted: HashSet<(usize, &ObjectName)> = wanted.collect();
    let may_provide = |&id: &NodeId| {
        let (node, charts) = (&tree[id], tree.chart_contents(id));
        let mut keys = wanted.iter().filter(|(cluster, _)| *cluster == node.target).map(|(_, key)| key);
        keys.any(|key| {
            let is_near = node.resolution.namespace.as_ref() == Some(&key.namespace);
            charts.iter().any(|chart| chart.may_write(&key.kind) && (is_near || chart.mentions(&key.name)))
        })
    };
    let deferred = tree.ids().filter(|&id| tree[id].is_deferred() && !tree[id].resolution.recipes.is_empty());
    let providers: Vec<NodeId> = deferred.filter(may_provide).collect();
    parallel::map(&providers, |&id| tree.render(id));
    for &id in &providers {
        let node = &tree.nodes[id];
        tree.clusters[node.target].objects.add(
            &node.rendered().objects,
            node.resolution.namespace.as_deref(),
            Some(id),
        );
    }
    !providers.is_empty()
}

fn is_endless(tree: &Tree, id: NodeId) -> bool {
    let charts: Vec<_> =
        tree.lineage(id).flat_map(|above| tree[above].charts()).map(|it| (&it.chart, &it.remote)).collect();
    let repeats = charts.iter().filter(|chart| Some(*chart) == charts.first()).count();
    repeats > MAX_RECURSION || tree.lineage(id).count() > MAX_DEPTH || id >= MAX_NODES
}

fn remote_cluster(tree: &mut Tree, home: usize, name: String) -> usize {
    let next = tree.clusters.len();
    let cluster = *tree.clusters[home].remotes.entry(name.clone()).or_insert(next);
    if cluster == next {
        tree.clusters.push(Cluster { name, ..Cluster::default() });
    }
    cluster
}
