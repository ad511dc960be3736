//! Which deploys a change reaches.
//!
//! The change is the named paths or, with a base, what differs from that within them. It reaches a deploy *directly*
//! if the deploy reads a changed file or has a changed owner. It also reaches each deploy that may use an object which
//! those add, alter or remove. Only these are rendered and judged, and the charts that may provide what they need are
//! rendered too.

mod compared;
mod mended;
mod named;
mod untouched;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

pub use compared::DeployDifference;
use foldhash::{HashMap, HashSet};

use super::pairing::{self, RenamedClusters};
use super::repository::{DeployOrigin, Deployable};
use super::{Deploy, DeployId, DeployUnit, Repository};
use crate::base::parallel;
use crate::gitops::NodeId;
use crate::manifest::Object;
use crate::render::{Recipe, kustomize};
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
        let named_at_base = base.filter(|_| kept.len() < old.len()).map(named::extents).unwrap_or_default();
        let gone = (0..old.len()).filter(|at| !kept.contains(at) && named_at_base[*at] > Extent::None).collect();
        let (named, extents, is_direct) = (named::extents(repository), Vec::new(), Vec::new());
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
        reach.add_former_bases();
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
            // What has only lost its owner, or the overlay around it, is deployed by nothing new.
            (DeployOrigin::Chart(chart), None) => base.inventory.charts.contains(&chart.path),
            (DeployOrigin::Recipe(Recipe::Files(files)), None) => {
                files.iter().all(|file| base.inventory.has_file(file))
            }
            (DeployOrigin::Recipe(recipe), None) => {
                recipe.folder().is_some_and(|it| base.inventory.overlays.position(it).is_some())
            }
            _ => false,
        };
        !has_same_recipe || repository.reads_any(new, |read| base.files.differs(read))
    }

    /// Health checks for Argo CD are also taken from values files and patches, which no deploy in sight may read.
    fn has_new_argocd_settings(&self) -> bool {
        let settings = |repository: &Repository| repository.tree.argocd_settings(None).map(|it| it["data"].clone());
        self.base.is_some_and(|base| settings(base) != settings(self.repository))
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
        let former_overlay = self.former_overlays();
        let reached = |((at, deploy), predecessor): ((usize, &'a Deploy), Option<&'a Deploy>)| {
            let predecessor = predecessor.or_else(|| former_overlay(at));
            let was_broken = predecessor
                .map_or_else(|| deploy.node.is_some_and(|id| self.was_hidden(id)), |old| old.rendered.is_broken());
            ReachedDeploy { deploy, extent: self.extents[at], is_direct: self.is_direct[at], predecessor, was_broken }
        };
        positions.into_iter().zip(deploys).zip(predecessors).map(reached).collect()
    }

    /// A base that no overlay takes in any more is a deploy of its own from now on.
    fn add_former_bases(&mut self) {
        let freed = {
            let former_overlay = self.former_overlays();
            self.positions(|at| self.extents[at] < self.named[at] && former_overlay(at).is_some())
        };
        for &at in &freed {
            self.extents[at] = self.named[at];
        }
        self.render(freed);
    }

    /// For an unchanged overlay or plain file that was no deploy at the base, the overlay that took it in there.
    fn former_overlays(&self) -> impl Fn(usize) -> Option<&'a Deploy> {
        let by_input: OnceCell<HashMap<&Path, &Deploy>> = OnceCell::new();
        move |at: usize| {
            let is_freed = self.base.is_some() && self.counterparts[at].is_none() && !self.is_direct[at];
            let path: &Path = match &self.repository.deployables[at].origin {
                DeployOrigin::Recipe(Recipe::Files(files)) if is_freed => files.first()?,
                DeployOrigin::Recipe(recipe) if is_freed => recipe.folder()?,
                _ => return None,
            };
            let by_input = by_input.get_or_init(|| {
                // In reverse, so that the first deploy with an input is the one that stays.
                let unowned = self.old_deploys().into_iter().rev().filter(|old| old.node.is_none());
                unowned.flat_map(|old| old.rendered.inputs.iter().map(move |input| (input.as_path(), old))).collect()
            });
            by_input.get(path).copied()
        }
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
            && (unit.upgrade_failure.is_none()
                || reached.predecessor.is_some_and(|it| it.rendered.upgrade_failure.is_some()))
            && reached.predecessor.and_then(|old| owner(base, old)) == owner(self.repository, deploy);
        if !is_left_out && !was_unseen && !is_same {
            // A place in the old text would mislead in a report, unless the object is gone.
            let names: HashSet<_> = unit.objects.iter().map(|object| (object.kind(), object.name())).collect();
            let placed = |object: &&Object| match names.contains(&(object.kind(), object.name())) {
                true => object.detached(),
                false => (*object).clone(),
            };
            unit.previous = Some(old.iter().map(placed).collect());
            unit.is_compared_in_tree = deploy.node.is_some();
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
        Vec::from_iter(touched.map(|deployable| deployable.name(&repository.tree)).collect::<BTreeSet<_>>())
    }
}
