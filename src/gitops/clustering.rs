//! Decides which roots are applied to the same cluster.
//!
//! Two roots are of different clusters if they lie in different folders of `clusters/`, or if they have an owner in
//! common: by name, or from the same base, as the overlays of two environments do. All other roots join their
//! neighbours, from the innermost folders outwards, so that neither the names nor the order of folders matter.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::cluster::Cluster;
use super::context::TreeContext;
use super::owner::{ObjectName, OwnerKind};
use super::tree::Root;
use crate::base::order::Order;
use crate::source::{WrittenAt, paths, written_at};

#[derive(Clone, PartialEq, Eq, Hash)]
enum OwnerMark {
    Name(ObjectName),
    Text(WrittenAt),
}

/// Roots that are known to be of one cluster.
#[derive(Default)]
struct RootGroup {
    roots: Vec<usize>,
    owners: HashSet<OwnerMark>,
}

/// The folder of one cluster in the layout that Flux documents, `clusters/NAME`, if `folder` is in one.
pub fn cluster_folder<'a>(folder: &'a Path, top: &Path) -> Option<&'a Path> {
    let mut inside = folder.ancestors().take_while(|above| above.starts_with(top));
    inside.find(|above| above.parent().is_some_and(|parent| parent.ends_with("clusters")))
}

pub fn clusters(context: &TreeContext, roots: &[Root]) -> Vec<Cluster> {
    let mut by_cluster_folder: BTreeMap<Option<&Path>, Vec<usize>> = BTreeMap::new();
    for (position, root) in roots.iter().enumerate() {
        by_cluster_folder.entry(cluster_folder(&root.folder, &context.checkout.root)).or_default().push(position);
    }
    let mut clusters = Vec::new();
    for (named, members) in by_cluster_folder {
        for group in joined(roots, members, 0) {
            let common = paths::common_folder(group.roots.iter().map(|&root| roots[root].folder.as_path()));
            let name = named.or(common).map(|folder| context.inside(folder)).unwrap_or_default();
            clusters.push(Cluster { name, is_named: named.is_some(), roots: group.roots, ..Cluster::default() });
        }
    }
    let mut bearers: HashMap<String, usize> = HashMap::default();
    for cluster in &clusters {
        *bearers.entry(cluster.name.clone()).or_default() += 1;
    }
    for cluster in clusters.iter_mut().filter(|cluster| bearers[&cluster.name] > 1) {
        let Root { path, variant, .. } = &roots[cluster.roots[0]];
        let variant = variant.as_ref().map(|variant| format!(" ({variant})"));
        cluster.name = context.inside(path) + &variant.unwrap_or_default();
    }
    clusters.order_by(|one, other| one.name.cmp(&other.name));
    clusters
}

/// Groups `members`, whose folders agree in their first `depth` components.
fn joined(roots: &[Root], members: Vec<usize>, depth: usize) -> Vec<RootGroup> {
    let (mut groups, mut by_subfolder) = (Vec::new(), BTreeMap::<_, Vec<usize>>::new());
    for member in members {
        match roots[member].folder.components().nth(depth) {
            Some(subfolder) => by_subfolder.entry(subfolder).or_default().push(member),
            None => groups.push(RootGroup { roots: vec![member], owners: marks(&roots[member]) }),
        }
    }
    let is_only_subfolder = groups.is_empty() && by_subfolder.len() == 1;
    groups.extend(by_subfolder.into_values().flat_map(|members| joined(roots, members, depth + 1)));
    if is_only_subfolder {
        return groups;
    }
    let mut holders: HashMap<OwnerMark, usize> = HashMap::default();
    for mark in groups.iter().flat_map(|group| &group.owners) {
        *holders.entry(mark.clone()).or_default() += 1;
    }
    let (mut apart, compatible): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|group| group.owners.iter().any(|mark| holders[mark] > 1));
    apart.extend(compatible.into_iter().reduce(|mut all, group| {
        all.roots.extend(group.roots);
        all.owners.extend(group.owners);
        all
    }));
    apart
}

fn marks(root: &Root) -> HashSet<OwnerMark> {
    let owners = root.rendered.objects.iter().filter(|object| OwnerKind::of(object).is_some());
    let both = |owner| [Some(OwnerMark::Name(ObjectName::of(owner, None))), written_at(owner).map(OwnerMark::Text)];
    owners.flat_map(both).flatten().collect()
}
