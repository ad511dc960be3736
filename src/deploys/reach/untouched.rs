//! The deploys that a change does not touch, and that a verdict needs: those that may use what it adds, alters or
//! removes, and those that may provide what the reached deploys need.

use foldhash::{HashMap, HashSet};

use super::{Extent, Reach, ReachedDeploy};
use crate::base::parallel;
use crate::deploys::repository::Deployable;
use crate::deploys::{Deploy, DeployId, Repository, pairing, usage};
use crate::gitops::NodeId;
use crate::manifest::Object;
use crate::model::release::{SoughtObject, is_built_in};
use crate::render::chart::ChartContents;
use crate::source::Read;

/// An object that the change adds, alters or removes.
struct ChangedObject<'a> {
    object: &'a Object,
    namespace: Option<&'a str>,
    /// By its name at the base. `None` where it may be any.
    cluster: Option<&'a str>,
}

impl<'a> Reach<'a> {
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

    pub(super) fn add_users(&mut self) {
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
        // What the base did not judge by itself has nothing to be compared with.
        users.retain(|&at| self.base.is_none() || self.counterparts[at].is_some());
        for &at in &users {
            self.extents[at] = self.named[at].max(Extent::Part);
        }
        self.render(users);
    }

    /// Where the order of owners may have changed, any chart of that cluster may now come too early for its CRDs.
    pub(super) fn render_for_order(&mut self) {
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
    pub(super) fn render_crds(&self) {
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
}

/// Whether two deploys may be in one cluster. One with no owner may be in any.
fn may_meet(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other).is_none_or(|(one, other)| one == other)
}
