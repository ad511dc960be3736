//! Which deploys lie in a cluster's repository, and what else that repository applies to their cluster.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::inventory::Inventory;
use super::{Deploy, DeployId, Repository};
use crate::gitops::{OwnerKind, Tree};
use crate::manifest::{Fields, Object};
use crate::model::release::{ClusterRepository, OtherObjects};
use crate::source::paths;

/// Each kind of class, and the field of `spec` that names one.
const CLASSES: [(&str, &str); 3] =
    [("GatewayClass", "gatewayClassName"), ("IngressClass", "ingressClassName"), ("StorageClass", "storageClassName")];

/// How many of a repository's deploys have an owner, which tells what its other deploys are for.
pub(super) struct Ownership {
    /// The Kustomizations and Applications, and the sets of those.
    owners: usize,
    unowned_charts: usize,
    deploys_own_manifests: bool,
    /// The paths that Applications name which could not be followed, as when their chart lacks values.
    unfollowed_paths: HashSet<PathBuf>,
}

impl Ownership {
    /// `unowned` are the objects of the deploys that have no owner.
    pub fn of(repository: &Repository, unowned: &OtherObjects) -> Self {
        let specs = unowned.of_kind("argoproj.io", "Application").map(|application| &application["spec"]);
        let sources = specs.flat_map(|spec| spec["sources"].items().iter().chain([&spec["source"]]));
        Self {
            unfollowed_paths: sources
                .filter_map(|source| Some(repository.root.join(source["path"].as_str()?)))
                .collect(),
            owners: repository.tree.nodes.iter().filter(|node| node.owner.kind != OwnerKind::HelmRelease).count(),
            unowned_charts: repository.deployables.iter().filter(|deployable| deployable.id.is_chart()).count(),
            deploys_own_manifests: repository.tree.names_its_manifests(),
        }
    }

    pub fn is_for_a_cluster(&self, deploy: &Deploy) -> bool {
        match deploy.id {
            DeployId::Owned { .. } => true,
            DeployId::Stream(_) => false,
            // A repository of charts may hold a few owners as examples.
            DeployId::Chart { .. } | DeployId::Release { .. } => {
                self.owners > self.unowned_charts
                    || deploy.folder.as_ref().is_some_and(|chart| self.unfollowed_paths.contains(chart))
            }
            DeployId::Overlay(_) | DeployId::Files { .. } => self.deploys_own_manifests,
        }
    }
}

impl Repository {
    /// With no `cluster`, the deploy may go to any.
    pub(super) fn around(&self, cluster: Option<usize>, objects: Vec<Arc<OtherObjects>>) -> ClusterRepository {
        let ids = cluster.map_or_else(|| self.tree.ids().collect(), |at| self.tree.clusters[at].deployers.clone());
        ClusterRepository::new(objects, unseen_charts(&self.tree, ids))
    }
}

/// The names of the charts of these owners that could not be had, or have not been rendered yet.
fn unseen_charts(tree: &Tree, ids: impl IntoIterator<Item = usize>) -> HashSet<String> {
    let mut names = HashSet::default();
    for node in ids.into_iter().map(|id| &tree[id]) {
        names.extend(node.rendered().unseen_charts.iter().map(|(name, _)| name.clone()));
        for chart in node.charts().filter(|_| node.is_deferred()) {
            names
                .insert(chart.remote.as_ref().map_or(paths::file_name(&chart.chart), |remote| &remote.name).to_owned());
        }
    }
    names
}

/// The files with a class that the owners' objects name, and that no owner deploys. Someone must apply those by hand.
pub(super) fn files_applied_by_hand<'a>(tree: &Tree, inventory: &'a Inventory) -> HashSet<&'a Path> {
    let objects = || tree.nodes.iter().flat_map(|node| &node.rendered().objects);
    let mut lacking: HashSet<(&str, &str)> = HashSet::default();
    for spec in objects().map(|object| &object["spec"]) {
        lacking.extend(CLASSES.into_iter().filter_map(|(kind, field)| Some((kind, spec.at(field).as_str()?))));
    }
    for object in objects() {
        lacking.remove(&(object.kind(), object.name()));
    }
    let charts = unseen_charts(tree, tree.ids());
    lacking.retain(|(_, class)| !charts.iter().any(|chart| chart.contains(class) || class.contains(chart)));
    let is_lacking = |object: &Object| lacking.contains(&(object.kind(), object.name()));
    let files = inventory.entries.iter().filter(|entry| entry.file.objects.iter().any(is_lacking));
    files.map(|entry| entry.real.as_path()).collect()
}
