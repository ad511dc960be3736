//! The owners of a checkout, each below the one that deploys it, in every cluster.

use std::ops::{Index, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::HashSet;

use super::apply;
use super::cluster::{Cluster, NodeId};
use super::context::TreeContext;
use super::equal_owners::EqualOwners;
use super::owner::{ObjectName, Owner, OwnerKind};
use super::resolve::Resolution;
use crate::base::namesakes::Namesakes;
use crate::manifest::Object;
use crate::model::gap::Loss;
use crate::render::chart::ChartContents;
use crate::render::{ChartRecipe, Recipe, Rendered, Renderer};
use crate::source::paths;
use crate::waiter::flux::Controller;

/// A file, an overlay or a chart's output that something outside the checkout applies.
#[derive(Clone)]
pub struct Root {
    pub path: PathBuf,
    /// The path itself, or the folder of a file.
    pub folder: PathBuf,
    /// Tells it from the other outputs of its chart.
    pub variant: Option<String>,
    pub is_overlay: bool,
    pub rendered: Arc<Rendered>,
    /// Nothing shows that it is applied. It is followed only because the run was asked about it.
    pub is_left_out: bool,
    /// The owner in it that ends up deploying the root itself, as the Kustomization of `flux bootstrap` does.
    pub bootstrap: Option<ObjectName>,
}

pub struct Node {
    pub owner: Owner,
    /// `None` for an object of the root.
    pub parent: Option<NodeId>,
    pub root: usize,
    pub children: Vec<NodeId>,
    /// The cluster in which the owner lives.
    pub home: usize,
    /// The cluster that it deploys to.
    pub target: usize,
    /// The owner's file or template.
    pub written: Option<PathBuf>,
    /// The folder in which the owner is written, or else that of its parent.
    pub anchor: PathBuf,
    /// Its objects include itself or an owner above it.
    pub deploys_itself: bool,
    pub resolution: Resolution,
    /// Empty while the rendering of its charts is deferred.
    pub(super) rendered: OnceLock<Arc<Rendered>>,
}

pub struct Tree {
    pub context: Arc<TreeContext>,
    pub roots: Vec<Root>,
    pub nodes: Vec<Node>,
    pub clusters: Vec<Cluster>,
    /// The owners in files that look like roots, but that nothing deploys.
    pub left_out: Vec<Owner>,
    /// The real paths of the files, overlays and charts that some owner deploys.
    pub(super) claimed: HashSet<PathBuf>,
    /// The folders in which some owner deploys something that could not be followed.
    pub(super) unfollowed: HashSet<PathBuf>,
    pub(super) written_argocd_settings: OnceLock<Option<Object>>,
    pub(super) bootstrap_words: OnceLock<HashSet<String>>,
    pub(super) equal_owners: OnceLock<EqualOwners>,
}

impl Tree {
    /// Whether a file, an overlay's folder or a chart's is judged as part of some owner's deploy.
    pub fn claims(&self, path: &Path) -> bool {
        !self.claimed.is_empty()
            && (self.claimed.contains(path) || self.claimed.contains(&self.context.files.real(path)))
    }

    /// Whether an owner that could not be followed to its end may deploy this path.
    pub fn may_deploy(&self, path: &Path) -> bool {
        path.ancestors().any(|folder| self.unfollowed.contains(folder))
    }

    /// Whether the repository says which of its manifests are deployed. A HelmRelease says so only of a chart.
    pub fn names_its_manifests(&self) -> bool {
        let deploys_a_folder = |node: &Node| {
            let is_local = |recipe: &Recipe| recipe.chart().is_none_or(|chart| chart.remote.is_none());
            node.owner.kind != OwnerKind::HelmRelease && node.resolution.recipes.iter().any(is_local)
        };
        !self.context.options.roots.is_empty() || self.nodes.iter().any(deploys_a_folder)
    }

    /// What a node applies. If that was deferred, it is rendered now.
    pub fn render(&self, id: NodeId) -> &Arc<Rendered> {
        let node = &self[id];
        // Not `get_or_init`, whose lock would be held while rayon may run another task that wants this node.
        node.rendered.get().unwrap_or_else(|| {
            let rendered = Arc::new(self.render_with(&self.context.renderer, id, &node.resolution));
            node.rendered.get_or_init(|| rendered)
        })
    }

    pub fn render_with(&self, renderer: &Renderer, id: NodeId, resolution: &Resolution) -> Rendered {
        let Node { owner, written, anchor, .. } = &self[id];
        let mut rendered = apply::rendered(renderer, owner, resolution, &self.controller(id));
        for revision in &resolution.pinned_revisions {
            rendered.gaps.extend(self.context.revisions.gap(revision, &rendered.reads));
        }
        for gap in &mut rendered.gaps {
            (gap.path, gap.object) = (paths::name(written.as_ref().unwrap_or(anchor)), Some(owner.object.reference()));
        }
        rendered
    }

    /// The text of a node's charts and values, as far as it is on disk.
    pub fn chart_contents(&self, id: NodeId) -> Vec<ChartContents> {
        self[id].charts().map(|chart| ChartContents::of(&self.context.renderer, chart, false)).collect()
    }

    pub fn ids(&self) -> Range<NodeId> {
        0..self.nodes.len()
    }

    /// The node, its parent, and so on.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// The node and its descendants.
    pub fn subtree(&self, id: NodeId) -> Vec<NodeId> {
        let mut ids = vec![id];
        let mut next = 0;
        while let Some(&id) = ids.get(next) {
            ids.extend(&self[id].children);
            next += 1;
        }
        ids
    }

    /// The owners in a cluster that a key may name.
    pub fn find<'a>(&'a self, cluster: usize, key: &'a ObjectName) -> impl Iterator<Item = NodeId> + 'a {
        let namesakes = self.clusters[cluster].owners.get(&key.name).into_iter();
        let candidates = namesakes.flat_map(|namesakes| namesakes.candidates(&key.namespace));
        candidates.copied().filter(move |&id| self[id].owner.key.may_be(key))
    }

    pub fn named<'a>(&'a self, cluster: usize, name: &str) -> impl Iterator<Item = NodeId> + use<'a> {
        self.clusters[cluster].owners.get(name).into_iter().flat_map(Namesakes::all).copied()
    }

    /// The nodes that an object stands for, in every cluster.
    pub fn nodes_of<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = NodeId> + 'a {
        self.equal_owners.get_or_init(|| EqualOwners::of(self)).nodes_of(self, object).iter().copied()
    }

    /// What the roots and the owners apply to a cluster, each with the owner if there is one.
    pub fn applied_to(&self, cluster: usize) -> impl Iterator<Item = (Option<NodeId>, &Rendered)> {
        let roots = self.clusters[cluster].roots.iter().map(|&root| (None, &*self.roots[root].rendered));
        roots.chain(self.clusters[cluster].deployers.iter().map(|&id| (Some(id), self[id].rendered())))
    }

    /// The namespace of the objects that name none, for an owner or, with `None`, for a root.
    pub fn namespace_of(&self, id: Option<NodeId>) -> Option<&str> {
        self[id?].resolution.namespace.as_deref()
    }

    pub fn objects_in(&self, cluster: usize) -> impl Iterator<Item = (Option<NodeId>, &Object)> {
        self.applied_to(cluster).flat_map(|(id, rendered)| rendered.objects.iter().map(move |object| (id, object)))
    }

    /// The owner's name, and its cluster's where there are several.
    pub fn title(&self, id: NodeId) -> String {
        format!("{}{}", self[id].owner.key, self.in_cluster(id))
    }

    /// " in CLUSTER", or nothing where there is only one.
    pub fn in_cluster(&self, id: NodeId) -> String {
        match self.clusters[self[id].home].name.as_str() {
            _ if self.clusters.len() == 1 => String::new(),
            "." => " in the cluster of the top folder".to_owned(),
            name => format!(" in {name}"),
        }
    }

    /// The Flux controller that serves a node.
    pub fn controller(&self, id: NodeId) -> Controller {
        self.clusters[self[id].home].controller(&self[id].owner, &self.context.facts)
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Node {
    pub fn is_deferred(&self) -> bool {
        self.rendered.get().is_none()
    }

    /// What it applies, which is taken to be nothing while it is deferred.
    pub fn rendered(&self) -> &Rendered {
        static NOTHING: LazyLock<Rendered> = LazyLock::new(Rendered::default);
        self.rendered.get().map_or(&NOTHING, |rendered| rendered)
    }

    pub fn charts(&self) -> impl Iterator<Item = &ChartRecipe> {
        self.resolution.recipes.iter().filter_map(Recipe::chart)
    }

    /// The files, overlays and charts that are judged as part of it, and not by themselves.
    pub fn claims(&self) -> impl Iterator<Item = &Path> {
        let built = self.rendered().inputs.iter().map(PathBuf::as_path);
        let all = built.chain(self.charts().flat_map(ChartRecipe::local_inputs));
        all.filter(|path| !self.resolution.loosely_held.iter().any(|chart| chart == path))
    }

    /// Whether the rules judge this object of the node. If the build failed, they judge only the settings of Flux and
    /// Argo CD objects.
    pub fn is_judged(&self, object: &Object) -> bool {
        match self.owner.kind {
            OwnerKind::ApplicationSet | OwnerKind::FluxInstance => false,
            _ => !self.rendered().has_lost(Loss::Everything) || OwnerKind::of(object).is_some(),
        }
    }
}
