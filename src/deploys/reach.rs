//! Which deploys a change reaches.
//!
//! The change is the named paths or, with a base, what differs from that within them. It reaches a deploy *directly*
//! if the deploy reads a changed file or has a changed owner. It also reaches each deploy that may use an object which
//! those add, alter or remove. Only these are rendered and judged, and the charts that may provide what they need are
//! rendered too.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::inventory::FileRole;
use super::pairing::{self, RenamedClusters};
use super::repository::{DeployOrigin, Deployable};
use super::{Deploy, DeployId, DeployUnit, Repository, usage};
use crate::base::parallel;
use crate::gitops::{NodeId, ObjectName};
use crate::manifest::Object;
use crate::model::release::{SoughtObject, is_built_in};
use crate::render::chart::ChartContents;
use crate::render::kustomize;
use crate::source::Read;

/// How much of a deploy the run is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    None,
    /// It holds a named file, or may use an object of one.
    Part,
    /// A named file gives its settings, its variables or its values, or those of an owner above it.
    Whole,
}

#[derive(Clone, Copy)]
pub struct ReachedDeploy<'a> {
    pub deploy: &'a Deploy,
    pub extent: Extent,
    pub is_direct: bool,
    /// The same deploy at the base.
    pub predecessor: Option<&'a Deploy>,
    /// The base could not build it, or could not build the owner or root that writes its owner.
    pub was_broken: bool,
}

/// An object that the change adds, alters or removes.
struct ChangedObject<'a> {
    object: &'a Object,
    namespace: Option<&'a str>,
    /// By its name at the base. `None` where it may be any.
    cluster: Option<&'a str>,
}

pub struct Reach<'a> {
    pub repository: &'a Repository,
    pub base: Option<&'a Repository>,
    renamed: RenamedClusters,
    /// For each deployable, the position of the same one at the base.
    counterparts: Vec<Option<usize>>,
    /// The deployables that only the base has.
    gone: Vec<usize>,
    /// For each deployable, how much of it the named paths cover, changed or not.
    named: Vec<Extent>,
    extents: Vec<Extent>,
    is_direct: Vec<bool>,
    /// The change may alter who waits for whom, which only the whole tree can show.
    pub changes_order: bool,
}

impl<'a> Reach<'a> {
    /// With `has_new_settings`, the base was judged by other rules or facts, so every deploy may be judged differently.
    pub fn new(repository: &'a Repository, base: Option<&'a Repository>, has_new_settings: bool) -> Self {
        let renamed = base.map(|base| RenamedClusters::between(&base.tree, &repository.tree)).unwrap_or_default();
        let old = base.map_or(&[][..], |base| &base.deployables);
        let new_ids = repository.deployables.iter().map(|deployable| renamed.old_id(&deployable.id));
        let counterparts = pairing::by_id(new_ids, old.iter().map(|deployable| &deployable.id));
        let kept: HashSet<usize> = counterparts.iter().flatten().copied().collect();
        let named_at_base = base.filter(|_| kept.len() < old.len()).map(named).unwrap_or_default();
        let gone = (0..old.len()).filter(|at| !kept.contains(at) && named_at_base[*at] > Extent::None).collect();
        let (named, extents, is_direct) = (named(repository), Vec::new(), Vec::new());
        let mut reach =
            Self { repository, base, renamed, counterparts, gone, named, extents, is_direct, changes_order: false };
        reach.is_direct =
            parallel::map(&reach.positions(|_| true), |&at| reach.named[at] > Extent::None && reach.has_changed(at));
        let has_new_settings = has_new_settings || reach.has_new_argocd_settings();
        let extent = |(&named, &is_direct)| if is_direct || has_new_settings { named } else { Extent::None };
        reach.extents = reach.named.iter().zip(&reach.is_direct).map(extent).collect();
        reach.render(reach.positions(|at| reach.extents[at] > Extent::None));
        base.inspect(|base| base.render(reach.gone.iter().copied()));
        reach.add_users();
        reach.render_for_order();
        reach.render_crds();
        reach
    }

    fn positions(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.repository.deployables.len()).filter(|&at| test(at)).collect()
    }

    /// Renders these deployables in both revisions.
    fn render(&self, positions: Vec<usize>) {
        self.repository.render(positions.iter().copied());
        self.base.inspect(|base| base.render(positions.iter().filter_map(|&at| self.counterparts[at])));
    }

    fn counterpart(&self, at: usize) -> Option<&'a Deployable> {
        Some(&self.base?.deployables[self.counterparts[at]?])
    }

    /// Whether a deployable differs from the base in its recipe or in anything that it reads. With no base, any may.
    fn has_changed(&self, at: usize) -> bool {
        let (repository, new) = (self.repository, &self.repository.deployables[at]);
        let Some(base) = self.base else { return true };
        let has_same_recipe = match (&new.origin, self.counterpart(at).map(|old| &old.origin)) {
            (DeployOrigin::Owner(new), Some(DeployOrigin::Owner(old))) => {
                let (new_node, old_node) = (&repository.tree[*new], &base.tree[*old]);
                new_node.owner.object.value() == old_node.owner.object.value()
                    && new_node.resolution.is_like(&old_node.resolution)
                    && repository.tree.controller(*new) == base.tree.controller(*old)
            }
            (DeployOrigin::Recipe(new), Some(DeployOrigin::Recipe(old))) => new == old,
            (DeployOrigin::Chart(new), Some(DeployOrigin::Chart(old))) => new == old,
            (DeployOrigin::Release(new), Some(DeployOrigin::Release(old))) => new == old,
            (DeployOrigin::Unread(_), Some(_)) => true,
            // A chart or an overlay that has only lost its owner is deployed by nothing new.
            (DeployOrigin::Chart(chart), None) => base.tree.claims(&chart.path),
            (DeployOrigin::Recipe(recipe), None) => recipe.folder().is_some_and(|folder| base.tree.claims(folder)),
            _ => false,
        };
        !has_same_recipe || repository.reads_any(new, |read| base.files.differs(read))
    }

    /// Health checks for Argo CD are also taken from values files and patches, which no deploy in sight may read.
    fn has_new_argocd_settings(&self) -> bool {
        let settings = |repository: &Repository| repository.tree.argocd_settings(None).map(|it| it["data"].clone());
        self.base.is_some_and(|base| settings(base) != settings(self.repository))
    }

    /// The cluster that a node of either revision deploys to, by its name at the base.
    fn cluster_of(&self, repository: &'a Repository, node: Option<NodeId>) -> Option<&str> {
        Some(self.renamed.old_name(&repository.tree.clusters[repository.tree[node?].target].name))
    }

    /// Those of the changed objects that can bear on another deploy.
    fn changed_objects(&self) -> Vec<ChangedObject<'_>> {
        let is_shared = |object: &Object| usage::is_shared_kind(object.kind()) || object.name() == "argocd-cm";
        let mut changed = Vec::new();
        let mut add = |repository, deploy: &'a Deploy, object: &'a Object| {
            let cluster = self.cluster_of(repository, deploy.node).filter(|_| object.name() != "argocd-cm");
            changed.push(ChangedObject {
                object,
                namespace: object.namespace().or(deploy.namespace.as_deref()),
                cluster,
            });
        };
        let by_identity = |deploy: &'a Deploy| -> HashMap<_, &Object> {
            deploy.rendered.objects.iter().map(|object| (pairing::identity(deploy, object), object)).collect()
        };
        let is_named = |object: &Object| {
            self.repository.tree.context.written_in(object).is_some_and(|it| self.repository.scope.covers(&it))
        };
        let reached = self.deploys();
        for ReachedDeploy { deploy, extent, predecessor, .. } in reached.iter().filter(|it| it.is_direct) {
            let before = predecessor.map(by_identity).unwrap_or_default();
            for object in deploy.rendered.objects.iter().filter(|object| is_shared(object)) {
                let is_same = before.get(&pairing::identity(deploy, object)).is_some_and(|old| old.is_like(object));
                if !is_same && (self.base.is_some() || *extent == Extent::Whole || is_named(object)) {
                    add(self.repository, deploy, object);
                }
            }
        }
        let Some(base) = self.base else { return changed };
        let successors: HashMap<&DeployId, &Deploy> =
            reached.iter().filter_map(|it| Some((&it.predecessor?.id, it.deploy))).collect();
        for old in self.old_deploys() {
            let now = successors.get(&old.id).map(|deploy| by_identity(deploy)).unwrap_or_default();
            for object in
                old.rendered.objects.iter().filter(|object| !now.contains_key(&pairing::identity(old, object)))
            {
                add(base, old, object);
            }
        }
        // A file that nothing deploys is still in sight, for its CRDs and classes.
        for repository in [self.repository, base] {
            let files = repository.inventory.entries.iter().filter(|it| it.file.objects.iter().any(is_shared));
            let edited = files
                .filter(|it| base.files.differs(&Read::Path(it.path.clone())) && !repository.tree.claims(&it.real));
            let objects =
                edited.filter(|it| !it.is_in_chart).flat_map(|it| &it.file.objects).filter(|it| is_shared(it));
            changed.extend(objects.map(|object| ChangedObject {
                object,
                namespace: object.namespace(),
                cluster: None,
            }));
        }
        changed
    }

    /// The deferred charts, in scope, for which `test` holds. It is given their cluster, as [`Reach::cluster_of`] names it.
    fn deferred(&self, test: impl Fn(&ChartContents, Option<&str>) -> bool + Sync) -> Vec<usize> {
        let repository = self.repository;
        let passes = |&at: &usize| {
            let deployable = &repository.deployables[at];
            let cluster = self.cluster_of(repository, deployable.node());
            repository.contents_of(deployable).iter().any(|chart| test(chart, cluster)).then_some(at)
        };
        let deferred = self.positions(|at| self.is_in_sight(at) && repository.is_deferred(&repository.deployables[at]));
        parallel::map(&deferred, passes).into_iter().flatten().collect()
    }

    /// What has no owner bears on a run only if it was named.
    fn is_in_sight(&self, at: usize) -> bool {
        self.named[at] > Extent::None || self.repository.deployables[at].node().is_some()
    }

    fn add_users(&mut self) {
        let (repository, unreached) =
            (self.repository, self.positions(|at| self.extents[at] == Extent::None && self.is_in_sight(at)));
        if unreached.is_empty() {
            return;
        }
        let changed = self.changed_objects();
        let clusters: HashSet<Option<&str>> = changed.iter().map(|it| it.cluster).collect();
        let mut users = self.deferred(|chart, cluster| {
            changed.iter().any(|it| may_meet(cluster, it.cluster) && usage::may_use(chart, it.object, it.namespace))
        });
        users.extend(unreached.into_iter().filter(|&at| {
            let deployable = &repository.deployables[at];
            let cluster = self.cluster_of(repository, deployable.node());
            !repository.is_deferred(deployable) && clusters.iter().any(|changed| may_meet(cluster, *changed))
        }));
        for &at in &users {
            self.extents[at] = self.named[at].max(Extent::Part);
        }
        self.render(users);
    }

    /// Where the order of owners may have changed, any chart of that cluster may now come too early for its CRDs.
    fn render_for_order(&mut self) {
        let (repository, tree) = (self.repository, &self.repository.tree);
        let is_reordered = |&id: &NodeId| match (self.base, self.counterpart(repository.position_of(id))) {
            (Some(base), old) => old
                .and_then(Deployable::node)
                .is_some_and(|old| base.tree[old].owner.ordering() != tree[id].owner.ordering()),
            (None, _) => {
                tree[id].written.as_ref().is_some_and(|file| repository.scope.covers(file))
                    && self.extent_of(id) == Extent::Whole
            }
        };
        let homes: HashSet<usize> = tree.ids().filter(is_reordered).map(|id| tree[id].home).collect();
        let has_lost_owner =
            self.base.is_some_and(|base| self.gone.iter().any(|&at| base.deployables[at].node().is_some()));
        self.changes_order = has_lost_owner || !homes.is_empty();
        self.render(
            tree.ids().filter(|&id| homes.contains(&tree[id].home)).map(|id| repository.position_of(id)).collect(),
        );
    }

    /// Renders the charts that may define the custom kinds of the reached deploys.
    fn render_crds(&self) {
        let mut wanted: HashSet<(Option<&str>, &str)> = HashSet::default();
        for ReachedDeploy { deploy, .. } in self.deploys() {
            let groups = deploy.rendered.objects.iter().map(Object::group).filter(|group| !is_built_in(group));
            wanted.extend(groups.map(|group| (self.cluster_of(self.repository, deploy.node), group)));
        }
        let defines = |chart: &ChartContents, cluster: Option<&str>| {
            wanted.iter().any(|(user, group)| may_meet(cluster, *user) && chart.may_define(group))
        };
        self.render(self.deferred(defines));
    }

    /// Renders the charts that may hold what the rules have looked for. False if there is none.
    ///
    /// Most kinds can only refute a finding, so those are rendered only if the run `has_findings`.
    pub fn render_providers(&self, sought: &HashSet<SoughtObject>, has_findings: bool) -> bool {
        let matters = |it: &&SoughtObject| {
            it.kind != "CustomResourceDefinition" && (has_findings || usage::is_shared_kind(&it.kind))
        };
        let sought: Vec<&SoughtObject> = sought.iter().filter(matters).collect();
        let clusters: HashSet<_> =
            self.deploys().iter().map(|it| self.cluster_of(self.repository, it.deploy.node)).collect();
        let providers = self.deferred(|chart, cluster| {
            clusters.contains(&cluster) && sought.iter().any(|sought| usage::may_provide(chart, sought))
        });
        let has_any = !providers.is_empty();
        self.render(providers);
        has_any
    }

    /// Renders every deferred owner of the clusters that `nodes` live in. False if there is none.
    pub fn render_clusters(&self, nodes: impl Iterator<Item = NodeId>) -> bool {
        let tree = &self.repository.tree;
        let homes: HashSet<usize> = nodes.map(|id| tree[id].home).collect();
        let deferred: Vec<NodeId> =
            tree.ids().filter(|&id| homes.contains(&tree[id].home) && tree[id].is_deferred()).collect();
        self.render(deferred.iter().map(|&id| self.repository.position_of(id)).collect());
        !deferred.is_empty()
    }

    /// Whether any chart in sight has been left unrendered.
    pub fn is_lazy(&self) -> bool {
        let mut deployables = self.repository.deployables.iter().enumerate();
        deployables.any(|(at, deployable)| self.is_in_sight(at) && self.repository.is_deferred(deployable))
    }

    /// The base's deploys that the reached ones may replace.
    fn old_deploys(&self) -> Vec<&'a Deploy> {
        let reached = self.positions(|at| self.extents[at] > Extent::None);
        let kept = reached.into_iter().filter_map(|at| self.counterpart(at));
        let gone = self.base.into_iter().flat_map(|base| self.gone.iter().map(|&at| &base.deployables[at]));
        kept.chain(gone).flat_map(Deployable::rendered_deploys).collect()
    }

    pub fn deploys(&self) -> Vec<ReachedDeploy<'a>> {
        let positions = self.positions(|at| self.extents[at] > Extent::None);
        let own = |at: usize| self.repository.deployables[at].rendered_deploys().iter().map(move |deploy| (at, deploy));
        let (positions, deploys): (Vec<usize>, Vec<&Deploy>) = positions.into_iter().flat_map(own).unzip();
        let predecessors = pairing::predecessors(&deploys, &self.old_deploys(), |id| self.renamed.old_id(id));
        let reached = |((at, deploy), predecessor): ((usize, &'a Deploy), Option<&'a Deploy>)| {
            let was_broken = predecessor
                .map_or_else(|| deploy.node.is_some_and(|id| self.was_hidden(id)), |old| old.rendered.is_broken());
            ReachedDeploy { deploy, extent: self.extents[at], is_direct: self.is_direct[at], predecessor, was_broken }
        };
        positions.into_iter().zip(deploys).zip(predecessors).map(reached).collect()
    }

    /// Whether the base may lack this node only because something above it did not build.
    fn was_hidden(&self, node: NodeId) -> bool {
        let (Some(base), tree) = (self.base, &self.repository.tree) else { return false };
        let root = &tree.roots[tree[node].root];
        let is_broken = |old: &Deployable| old.node().is_some_and(|id| base.tree[id].rendered().is_broken());
        tree.lineage(node).filter_map(|id| self.counterpart(self.repository.position_of(id))).any(is_broken)
            || base.has_broken_root(&root.path)
    }

    /// Under `--base`, tells a unit that the change has altered what it replaces.
    pub fn attach_predecessor(&self, reached: &ReachedDeploy, DeployUnit { unit, operation, .. }: &mut DeployUnit) {
        let (Some(base), deploy) = (self.base.filter(|_| reached.is_direct && !reached.was_broken), reached.deploy)
        else {
            return;
        };
        let is_left_out = match &deploy.id {
            // Nothing shows that files were ever applied if the kustomization beside them does not list them.
            DeployId::Files { folder, .. } => kustomize::kustomization_in(&self.repository.files, folder).is_some(),
            _ => false,
        };
        let old: Vec<&Object> =
            reached.predecessor.iter().flat_map(|old| base.judged_objects(old, *operation)).collect();
        let was_unseen = reached.predecessor.is_some_and(|it| old.is_empty() && !it.rendered.is_complete());
        let owner =
            |repository: &'a Repository, deploy: &Deploy| Some(repository.tree[deploy.node?].owner.object.value());
        let is_same = old.len() == unit.objects.len()
            && old.iter().zip(&unit.objects).all(|(old, new)| old.is_like(new))
            && reached.predecessor.and_then(|old| owner(base, old)) == owner(self.repository, deploy);
        if !is_left_out && !was_unseen && !is_same {
            // A place in the old text would mislead in a report.
            unit.previous = Some(old.iter().map(|object| Object::from_value(object.full_value().clone())).collect());
            reached.predecessor.inspect(|old| unit.add_stand_ins(&old.rendered.stand_ins));
        }
    }

    pub fn old_id(&self, id: &DeployId) -> DeployId {
        self.renamed.old_id(id)
    }

    /// How much of a node the named paths cover.
    pub fn extent_of(&self, node: NodeId) -> Extent {
        self.named[self.repository.position_of(node)]
    }

    /// The clusters that a named file goes into.
    pub fn named_clusters(&self) -> HashSet<usize> {
        let Repository { tree, scope, .. } = self.repository;
        let has_named_root = |&cluster: &usize| {
            let mut reads = tree.clusters[cluster].roots.iter().flat_map(|&root| &tree.roots[root].rendered.reads);
            reads.any(|read| scope.covers(read.path()))
        };
        let nodes =
            tree.ids().filter(|&id| self.extent_of(id) > Extent::None).flat_map(|id| [tree[id].home, tree[id].target]);
        (0..tree.clusters.len()).filter(has_named_root).chain(nodes).collect()
    }

    /// The files of the deploys that are not reached. What such a file holds has not been judged in all its uses.
    pub fn unreached_inputs(&self) -> HashSet<&'a Path> {
        let repository = self.repository;
        let unreached =
            self.positions(|at| self.extents[at] == Extent::None).into_iter().map(|at| &repository.deployables[at]);
        let deploys = unreached.filter(|it| !repository.is_deferred(it)).flat_map(|it| repository.deploys_of(it));
        let inputs = deploys.flat_map(|deploy| &deploy.rendered.inputs).chain(repository.inputs_of_unnamed_overlays());
        inputs.map(|path| path.as_path()).collect()
    }

    /// The names of the overlays and plain files that the change touches, and that nothing deploys.
    pub fn undeployed(&self) -> Vec<String> {
        let repository = self.repository;
        let is_touched = |path: &Path| {
            let is_changed = self.base.is_none_or(|base| base.files.differs(&Read::Folder(path.to_owned())));
            is_changed && repository.scope.covers(path)
        };
        let touched = repository.undeployed.iter().filter(|deployable| match &deployable.id {
            DeployId::Overlay(folder) => repository.inventory.overlays.inputs(folder).iter().any(|it| is_touched(it)),
            _ => repository.reads_any(deployable, |read| is_touched(read.path())),
        });
        touched.map(|deployable| deployable.name(&repository.tree)).collect()
    }
}

/// Whether two deploys may be in one cluster. One with no owner may be in any.
fn may_meet(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other).is_none_or(|(one, other)| one == other)
}

/// For each deployable, how much of it the named paths cover.
fn named(repository: &Repository) -> Vec<Extent> {
    let Repository { tree, scope, request, .. } = repository;
    let whole_files = repository.inventory.entries.iter().filter(|entry| entry.role != FileRole::Settings);
    let manifests: HashSet<&Path> = whole_files.map(|entry| entry.real.as_path()).collect();
    let is_setting = |read: &Read| scope.names(read.path()) && !manifests.contains(read.path());
    let is_named = |object: &Object| tree.context.written_in(object).is_some_and(|file| scope.covers(&file));
    // A file of `--values` goes into every chart, and does not name them all by lying in a named folder.
    let is_covered = |read: &Read| scope.covers(read.path()) && !request.values.iter().any(|file| file == read.path());
    let mut extents =
        parallel::map(&repository.deployables, |deployable| match deployable.node().map(|id| &tree[id]) {
            Some(node) if is_named(&node.owner.object) || node.resolution.found.iter().any(is_named) => Extent::Whole,
            _ if !repository.reads_any(deployable, is_covered) => Extent::None,
            Some(_) if !repository.reads_any(deployable, is_setting) => Extent::Part,
            None if matches!(deployable.id, DeployId::Files { .. }) => Extent::Part,
            _ => Extent::Whole,
        });

    // An owner is covered whole if its parent is, or the deploy of a ConfigMap or a Secret that it reads.
    let named_roots: Vec<bool> = tree.roots.iter().map(|root| root.rendered.reads.iter().any(is_setting)).collect();
    let nodes = &mut extents[repository.position_of(0)..];
    loop {
        let is_whole = |by: Option<NodeId>, root: usize| by.map_or(named_roots[root], |by| nodes[by] == Extent::Whole);
        let inherits = |&id: &NodeId| {
            let (node, cluster) = (&tree[id], &tree.clusters[tree[id].home]);
            let mut settings =
                node.resolution.requires.iter().filter(|key| matches!(&*key.kind, "ConfigMap" | "Secret"));
            let is_set_by_named = |key: &ObjectName| cluster.objects.deployers(key).any(|by| is_whole(by, node.root));
            nodes[id] < Extent::Whole && (is_whole(node.parent, node.root) || settings.any(is_set_by_named))
        };
        let heirs: Vec<NodeId> = tree.ids().filter(inherits).collect();
        if heirs.is_empty() {
            return extents;
        }
        for id in heirs {
            nodes[id] = Extent::Whole;
        }
    }
}
