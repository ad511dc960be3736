//! The trees of objects that deploy one another, with a name space for each cluster.

use std::ops::{Index, Range};
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::Options;
use super::cluster::{Cluster, Readable};
use super::deploy::{Context, Deployed, Gap, Site};
use super::owner::{Key, Kind, Owner};
use super::roots::{Places, cluster_folder};
use crate::base::parallel;
use crate::base::path_set::PathSet;
use crate::manifest::Object;
use crate::repo::kustomize::Swap;
use crate::waiter::flux::Controller;

const MAX_DEPTH: usize = 32;
/// How often a chart may appear among its own ancestors. One that renders releases of itself under ever new names
/// would otherwise go on for ever.
const MAX_RECURSION: usize = 3;
const MAX_NODES: usize = 100_000;

pub type NodeId = usize;

/// Objects that something outside the checkout applies.
pub struct Seed {
    pub folder: PathBuf,
    pub is_overlay: bool,
    pub deployed: Deployed,
    pub cluster: usize,
    /// It may be deployed by nothing: it lies in a hidden folder, or in that of an overlay which is deployed without it.
    pub is_left_out: bool,
    /// The owner of its own by way of which it is deployed in turn.
    pub way_back: Option<Key>,
}

pub struct Node {
    pub owner: Owner,
    /// `None` for an object of the seed.
    pub parent: Option<NodeId>,
    pub seed: usize,
    pub children: Vec<NodeId>,
    /// The cluster in which the owner lives.
    pub home: usize,
    /// The cluster that it deploys to.
    pub target: usize,
    /// Its file or its template.
    pub written: Option<PathBuf>,
    pub anchor: PathBuf,
    /// As a bootstrap does.
    pub deploys_itself: bool,
    pub deployed: Deployed,
}

#[derive(Default)]
pub struct Forest {
    pub seeds: Vec<Seed>,
    pub nodes: Vec<Node>,
    pub clusters: Vec<Cluster>,
    pub claimed: PathSet,
    /// Each seed that a node of another deploys, with that other. Where there is any, the forest has stopped short.
    pub deployed_seeds: Vec<(usize, usize)>,
}

impl Forest {
    /// It stops short once a node deploys another of the `roots` than its own. The caller then grows a new forest, so
    /// any further render might be in vain.
    pub fn grow(context: &Context, seeds: Vec<Seed>, roots: &Places) -> Self {
        let mut forest = Self::default();
        let mut others = Vec::new();
        for (at, seed) in seeds.iter().enumerate() {
            forest.found_cluster(context, seed);
            // Where an owner deploys its own seed, the others are judged as they come out of that, with its variables.
            let deploys_seed = |owner: &Owner| {
                let folders = context.folders_wanted_by(&owner.object, &seed.folder);
                seed.way_back.as_ref() == Some(&owner.key) || folders.iter().any(|it| seed.folder.starts_with(it))
            };
            let owners = seed.deployed.objects.iter().filter_map(|object| Owner::new(object, None));
            let (mut first, mut rest): (Vec<_>, Vec<_>) = owners.filter(Owner::names_source).partition(deploys_seed);
            if first.is_empty() {
                first.append(&mut rest);
            }
            first.into_iter().for_each(|owner| forest.add(context, owner, None, at, seed.cluster, &seed.folder));
            others.extend(rest.into_iter().map(|owner| (at, owner)));
        }
        forest.follow(context, 0, roots);
        if forest.deployed_seeds.is_empty() {
            others.retain(|(at, owner)| forest.find(seeds[*at].cluster, &owner.key).next().is_none());
            let followed = forest.nodes.len();
            for (at, owner) in others {
                forest.add(context, owner, None, at, seeds[at].cluster, &seeds[at].folder);
            }
            forest.follow(context, followed, roots);
        }
        forest.seeds = seeds;
        forest
    }

    /// Works out what the nodes from `first` on deploy. An owner may read a source or a ConfigMap that any other one
    /// deploys, so each waits until it has those, or until nothing else is left to do.
    fn follow(&mut self, context: &Context, first: NodeId, roots: &Places) {
        let mut pending: Vec<NodeId> = (first..self.nodes.len()).collect();
        while !pending.is_empty() && self.deployed_seeds.is_empty() {
            let deploys_root = |(id, it): &(NodeId, Deployed)| roots.among(&it.inputs, self[*id].seed).next().is_some();
            let mut done = self.ready(context, &self.asking_for_roots(context, &pending, roots));
            if !done.iter().any(deploys_root) {
                done = self.ready(context, &pending);
            }
            if done.is_empty() {
                done = self.not_worth_waiting(context, &pending);
            }
            let finished: HashSet<NodeId> = done.iter().map(|(id, _)| *id).collect();
            let known = self.nodes.len();
            for (id, deployed) in done {
                let seed = self[id].seed;
                self.deployed_seeds.extend(roots.among(&deployed.inputs, seed).map(|other| (other, seed)));
                self.record(context, id, deployed);
            }
            pending.retain(|id| !finished.contains(id));
            pending.extend(known..self.nodes.len());
        }
    }

    fn found_cluster(&mut self, context: &Context, seed: &Seed) {
        if self.clusters.len() <= seed.cluster {
            self.clusters.resize_with(seed.cluster + 1, Cluster::default);
        }
        if self.clusters[seed.cluster].name.is_empty() {
            let named = cluster_folder(&seed.folder).filter(|folder| folder.starts_with(&context.checkout.root));
            let shown =
                |path: &Path| match path.strip_prefix(&context.checkout.root).unwrap_or(path).display().to_string() {
                    inside if inside.is_empty() => ".".to_owned(),
                    inside => inside,
                };
            let folder = shown(named.unwrap_or(&seed.folder));
            let is_taken = self.clusters.iter().any(|other| other.name == folder);
            let own = if seed.is_overlay { Some(&seed.folder) } else { seed.deployed.inputs.first() };
            let cluster = &mut self.clusters[seed.cluster];
            cluster.name = own.filter(|_| is_taken).map_or(folder, |path| shown(path));
            cluster.is_named = named.is_some();
        }
        self.clusters[seed.cluster].readable.add(&seed.deployed.objects, None, None);
    }

    fn asking_for_roots(&self, context: &Context, ids: &[NodeId], roots: &Places) -> Vec<NodeId> {
        let asking = |&id: &NodeId| {
            let Node { owner, anchor, seed, .. } = &self[id];
            roots.among(&context.folders_wanted_by(&owner.object, anchor), *seed).next().map(|_| id)
        };
        parallel::map(ids, asking).into_iter().flatten().collect()
    }

    /// What those deploy that have all that they read.
    fn ready(&self, context: &Context, ids: &[NodeId]) -> Vec<(NodeId, Deployed)> {
        self.attempt(context, ids, true).into_iter().filter(|(_, deployed)| deployed.missing.is_empty()).collect()
    }

    fn attempt(&self, context: &Context, ids: &[NodeId], patient: bool) -> Vec<(NodeId, Deployed)> {
        parallel::map(ids, |&id| (id, self.deploy(context, id, patient, Swap::default())))
    }

    /// When all are waiting, those go ahead that none of the others would have helped.
    fn not_worth_waiting(&self, context: &Context, pending: &[NodeId]) -> Vec<(NodeId, Deployed)> {
        let mut all = self.attempt(context, pending, false);
        let mut coming = Readable::default();
        all.iter().for_each(|(_, deployed)| coming.add(&deployed.objects, deployed.namespace.as_deref(), None));
        let would_gain = |deployed: &Deployed| deployed.missing.iter().any(|key| coming.get(key).is_some());
        let leads_further = |deployed: &Deployed| deployed.objects.iter().any(|object| Kind::of(object).is_some());
        if all.iter().any(|(_, deployed)| !would_gain(deployed)) {
            all.retain(|(_, deployed)| !would_gain(deployed));
        }
        if all.iter().any(|(_, deployed)| leads_further(deployed)) {
            all.retain(|(_, deployed)| leads_further(deployed));
        }
        all
    }

    /// What a node applies. Unless it is `patient`, what its cluster lacks is sought in the whole checkout.
    pub fn deploy(&self, context: &Context, id: NodeId, patient: bool, swap: Swap) -> Deployed {
        if let Some(gap) = self.runaway(id) {
            return Deployed { gaps: vec![gap], ..Deployed::default() };
        }
        self.site(context, id, patient, swap).deploy()
    }

    pub(super) fn site<'a>(&'a self, context: &'a Context, id: NodeId, patient: bool, swap: Swap<'a>) -> Site<'a> {
        let Node { owner, anchor, home, parent, .. } = &self[id];
        let (cluster, is_only_cluster) = (&self.clusters[*home], self.clusters.len() == 1);
        let parent = parent.map(|parent| &self[parent].deployed);
        Site { context, owner, anchor, parent, cluster, is_only_cluster, patient, swap }
    }

    fn runaway(&self, id: NodeId) -> Option<Gap> {
        let charts: Vec<&Path> = self.lineage(id).filter_map(|above| self[above].deployed.chart.as_deref()).collect();
        let repeats = charts.iter().filter(|chart| Some(*chart) == charts.first()).count();
        let endless = repeats > MAX_RECURSION || self.lineage(id).count() > MAX_DEPTH || id >= MAX_NODES;
        endless.then(|| Gap::unsupported("the objects above it deploy one another without end"))
    }

    fn record(&mut self, context: &Context, id: NodeId, deployed: Deployed) {
        let Node { seed, home, target, .. } = self[id];
        deployed.inputs.iter().for_each(|input| self.claimed.insert(input));
        self.clusters[target].readable.add(&deployed.objects, deployed.namespace.as_deref(), Some(id));
        let anchor = self[id].anchor.clone();
        for owner in deployed.objects.iter().filter_map(|object| Owner::new(object, deployed.namespace.as_deref())) {
            let is_above = self.lineage(id).any(|above| self[above].owner.key == owner.key);
            self.nodes[id].deploys_itself |= home == target && is_above;
            self.clusters[home].is_bootstrapped |= home == target && is_above;
            self.add(context, owner, Some(id), seed, target, &anchor);
        }
        self.nodes[id].deployed = deployed;
    }

    fn add(&mut self, context: &Context, owner: Owner, parent: Option<NodeId>, seed: usize, home: usize, near: &Path) {
        let is_above = |id: NodeId| parent.is_some_and(|parent| self.lineage(parent).any(|above| above == id));
        let is_repeat =
            |id: NodeId| is_above(id) || self[id].owner.key == owner.key && self[id].owner.spec() == owner.spec();
        if self.find(home, &owner.key).any(is_repeat) {
            return;
        }
        let id = self.nodes.len();
        let target = owner.remote_cluster().map_or(home, |name| self.remote(home, name));
        let written = context.written_in(&owner.object);
        let folder =
            written.as_deref().and_then(Path::parent).filter(|folder| folder.starts_with(&context.checkout.root));
        let anchor = folder.unwrap_or(near).to_owned();
        self.clusters[home].owners.entry(owner.key.name.clone()).or_default().push(id);
        self.clusters[target].deployers.push(id);
        parent.into_iter().for_each(|parent| self.nodes[parent].children.push(id));
        self.nodes.push(Node {
            owner,
            parent,
            seed,
            children: Vec::new(),
            home,
            target,
            written,
            anchor,
            deploys_itself: false,
            deployed: Deployed::default(),
        });
    }

    fn remote(&mut self, home: usize, name: String) -> usize {
        let next = self.clusters.len();
        let cluster = *self.clusters[home].remotes.entry(name.clone()).or_insert(next);
        if cluster == next {
            self.clusters.push(Cluster { name, ..Cluster::default() });
        }
        cluster
    }

    /// Each seed that a node far below it deploys with other owners than it was taken with, and its [`Seed::way_back`].
    pub fn rings(&self) -> impl Iterator<Item = (usize, &Key)> {
        let has_twin_in_seed = |&id: &NodeId| {
            let Node { home, owner, seed, .. } = &self[id];
            self.find(*home, &owner.key).any(|twin| self[twin].parent.is_none() && self[twin].seed == *seed)
        };
        let closing =
            self.ids().filter(move |&id| self[id].deploys_itself && self[id].children.iter().any(has_twin_in_seed));
        closing.filter_map(|id| Some((self[id].seed, &self[self.lineage(id).last()?].owner.key)))
    }

    pub fn ids(&self) -> Range<NodeId> {
        0..self.nodes.len()
    }

    /// The node, its parent, and so on.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// The node and all below it.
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
    pub fn find<'a>(&'a self, cluster: usize, key: &'a Key) -> impl Iterator<Item = NodeId> + 'a {
        self.named(cluster, &key.name).filter(move |&id| self[id].owner.key.may_be(key))
    }

    pub fn named<'a>(&'a self, cluster: usize, name: &str) -> impl Iterator<Item = NodeId> + use<'a> {
        self.clusters[cluster].owners.get(name).into_iter().flatten().copied()
    }

    /// The nodes that an object stands for, in every cluster.
    pub fn nodes_of<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = NodeId> + 'a {
        let named = (0..self.clusters.len()).flat_map(|cluster| self.named(cluster, object.name()));
        named.filter(|&id| self[id].owner.object.value() == object.value())
    }

    /// What the seeds and the owners apply to a cluster, each with the owner if there is one.
    pub fn applied_to(&self, cluster: usize) -> impl Iterator<Item = (Option<NodeId>, &Deployed)> {
        let seeds = self.seeds.iter().filter(move |seed| seed.cluster == cluster).map(|seed| (None, &seed.deployed));
        seeds.chain(self.clusters[cluster].deployers.iter().map(|&id| (Some(id), &self[id].deployed)))
    }

    pub fn objects_in(&self, cluster: usize) -> impl Iterator<Item = (Option<NodeId>, &Object)> {
        self.applied_to(cluster).flat_map(|(id, deployed)| deployed.objects.iter().map(move |object| (id, object)))
    }

    /// The owner's name, and its cluster's where there are several.
    pub fn title(&self, id: NodeId) -> String {
        format!("{}{}", self[id].owner.key, self.in_cluster(id))
    }

    /// " in CLUSTER", or nothing where there is only one.
    pub fn in_cluster(&self, id: NodeId) -> String {
        if self.clusters.len() > 1 { format!(" in {}", self.clusters[self[id].home].name) } else { String::new() }
    }

    /// The Flux controller that serves a node.
    pub fn controller(&self, id: NodeId, options: &Options) -> Controller {
        self.clusters[self[id].home].controller(&self[id].owner, &options.facts)
    }
}

impl Index<NodeId> for Forest {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Node {
    /// The objects to judge. Of a deploy that does not build, and of a ResourceSet, whose wait is not modelled, those
    /// are only the Flux and Argo CD objects, for the rules on their settings.
    pub fn judged(&self) -> impl Iterator<Item = &Object> {
        let kind = self.owner.kind;
        let is_whole = !self.deployed.is_unsound && !kind.is_set();
        let objects = self.deployed.objects.iter().filter(move |_| !kind.is_set() || kind == Kind::ResourceSet);
        objects.filter(move |object| is_whole || Kind::of(object).is_some())
    }
}
