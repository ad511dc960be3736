//! How much of each deploy the named paths cover.

use std::path::Path;

use foldhash::HashSet;

use super::Extent;
use crate::base::parallel;
use crate::deploys::inventory::FileRole;
use crate::deploys::{DeployId, Repository};
use crate::gitops::{NodeId, ObjectName};
use crate::manifest::Object;
use crate::source::Read;

/// For each deployable, how much of it the named paths cover.
pub fn extents(repository: &Repository) -> Vec<Extent> {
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
