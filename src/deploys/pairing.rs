//! Pairs each deploy with the one that it replaces in an earlier revision.

use std::cmp::Reverse;
use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::folder::{self, ObjectIdentity};
use super::{Deploy, DeployId};
use crate::gitops::Tree;
use crate::manifest::Object;

/// How many candidates of the old revision a cluster or an object is compared with. To compare all takes quadratic time.
const MAX_COMPARED: usize = 128;

/// The candidates for the one at `rank` among its kind in the new revision. Where there are too many, it is those of
/// about that rank, since a folder that is moved keeps its order.
fn near<T>(candidates: &[T], rank: usize) -> &[T] {
    let end = (rank + MAX_COMPARED / 2).max(MAX_COMPARED).min(candidates.len());
    &candidates[end.saturating_sub(MAX_COMPARED)..end]
}

/// The old name of each cluster whose folder has been renamed, by its new name.
#[derive(Default)]
pub struct RenamedClusters(HashMap<String, String>);

impl RenamedClusters {
    /// A new name stands for the vanished one with which it shares the most: unchanged owners, then the names of
    /// owners, then other objects.
    pub fn between(old: &Tree, new: &Tree) -> Self {
        let lacking_in = |tree: &Tree, other: &Tree| -> Vec<usize> {
            let names: HashSet<&String> = other.clusters.iter().map(|cluster| &cluster.name).collect();
            (0..tree.clusters.len()).filter(|&at| !names.contains(&tree.clusters[at].name)).collect()
        };
        let (vanished, mut scores) = (lacking_in(old, new), Vec::new());
        let vanished: Vec<_> = vanished.into_iter().map(|gone| (gone, objects_in(old, gone))).collect();
        for (rank, appeared) in lacking_in(new, old).into_iter().enumerate() {
            let objects = objects_in(new, appeared);
            for &(gone, ref old_objects) in near(&vanished, rank) {
                let (mut unchanged, mut namesakes) = (0, 0);
                for owner in new.clusters[appeared].members().map(|id| &new[id].owner) {
                    namesakes += old.find(gone, &owner.key).count();
                    unchanged += old.find(gone, &owner.key).filter(|&id| old[id].owner.spec() == owner.spec()).count();
                }
                let shared = objects.intersection(old_objects).count();
                scores.push(((unchanged, namesakes, shared), appeared, gone));
            }
        }
        scores.retain(|((_, namesakes, shared), ..)| {
            namesakes + shared > 0 || vanished.len() == 1 && old.clusters.len() == new.clusters.len()
        });
        let names =
            |(appeared, gone): (usize, usize)| (new.clusters[appeared].name.clone(), old.clusters[gone].name.clone());
        Self(best_pairs(scores).map(names).collect())
    }

    pub fn old_name<'a>(&'a self, cluster: &'a str) -> &'a str {
        self.0.get(cluster).map_or(cluster, String::as_str)
    }

    pub fn old_id(&self, id: &DeployId) -> DeployId {
        match id {
            DeployId::Owned { cluster, owner } => {
                DeployId::Owned { cluster: self.old_name(cluster).to_owned(), owner: owner.clone() }
            }
            other => other.clone(),
        }
    }
}

fn objects_in(tree: &Tree, cluster: usize) -> HashSet<ObjectIdentity<'_>> {
    tree.objects_in(cluster).map(|(_, object)| folder::identity(object)).collect()
}

/// Takes pairs from the highest score down, each side at most once.
fn best_pairs<S: Ord + Copy>(scores: Vec<(S, usize, usize)>) -> impl Iterator<Item = (usize, usize)> {
    let mut scores: Vec<_> = scores.into_iter().map(|(score, new, old)| (Reverse(score), new, old)).collect();
    scores.sort_unstable();
    let (mut taken_new, mut taken_old) = (HashSet::default(), HashSet::default());
    scores.into_iter().filter_map(move |(_, new, old)| {
        let is_free = !taken_new.contains(&new) && !taken_old.contains(&old);
        (is_free && taken_new.insert(new) && taken_old.insert(old)).then_some((new, old))
    })
}

/// For each of `new`, the position in `old` of the same id. Two owners can have one name, and those pair off in order.
pub fn by_id<'a>(new: impl Iterator<Item = DeployId>, old: impl Iterator<Item = &'a DeployId>) -> Vec<Option<usize>> {
    let mut positions: HashMap<&DeployId, VecDeque<usize>> = HashMap::default();
    for (position, id) in old.enumerate() {
        positions.entry(id).or_default().push_back(position);
    }
    new.map(|id| positions.get_mut(&id)?.pop_front()).collect()
}

/// For each of `new`, the one of `old` that has its id or else, among those left over, most of its objects. That finds a
/// folder that was moved and an owner that was renamed. `old_id` gives a new deploy's id as the old revision has it.
pub fn predecessors<'a>(
    new: &[&Deploy],
    old: &[&'a Deploy],
    old_id: impl Fn(&DeployId) -> DeployId,
) -> Vec<Option<&'a Deploy>> {
    let ids: Vec<DeployId> = new.iter().map(|deploy| old_id(&deploy.id)).collect();
    let mut paired = by_id(ids.iter().cloned(), old.iter().map(|deploy| &deploy.id));
    let taken: HashSet<usize> = paired.iter().flatten().copied().collect();
    let mut holders: HashMap<_, Vec<(usize, &Object)>> = HashMap::default();
    for (position, deploy) in old.iter().enumerate().filter(|(position, _)| !taken.contains(position)) {
        for object in &deploy.rendered.objects {
            for scope in [PairingScope::All, PairingScope::of(&deploy.id)] {
                holders.entry((scope, identity(deploy, object))).or_default().push((position, object));
            }
        }
    }
    let mut ranks: HashMap<_, usize> = HashMap::default();
    let mut scores: HashMap<(usize, usize), (usize, usize)> = HashMap::default();
    for (position, deploy) in new.iter().enumerate().filter(|(position, _)| paired[*position].is_none()) {
        let scopes = match PairingScope::of(&ids[position]) {
            PairingScope::Unowned => vec![PairingScope::All],
            cluster => vec![cluster, PairingScope::Unowned],
        };
        for (object, &scope) in deploy.rendered.objects.iter().flat_map(|object| std::iter::repeat(object).zip(&scopes))
        {
            let key = (scope, identity(deploy, object));
            let Some(namesakes) = holders.get(&key) else { continue };
            let rank = ranks.entry(key).and_modify(|rank| *rank += 1).or_default();
            let namesakes = near(namesakes, *rank).iter();
            for (holder, before) in namesakes.filter(|(holder, _)| may_replace(&ids[position], &old[*holder].id)) {
                let (shared, unchanged) = scores.entry((position, *holder)).or_default();
                *shared += 1;
                *unchanged += usize::from(before.value() == object.value());
            }
        }
    }
    for (position, holder) in best_pairs(scores.into_iter().map(|((new, old), score)| (score, new, old)).collect()) {
        paired[position] = Some(holder);
    }
    paired.into_iter().map(|position| Some(old[position?])).collect()
}

/// A set of the old revision's deploys, among which a predecessor is sought.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum PairingScope<'a> {
    All,
    Unowned,
    Cluster(&'a str),
}

impl<'a> PairingScope<'a> {
    fn of(id: &'a DeployId) -> Self {
        match id {
            DeployId::Owned { cluster, .. } => Self::Cluster(cluster),
            _ => Self::Unowned,
        }
    }
}

/// An object's group, kind, namespace and name in its cluster.
pub fn identity<'a>(deploy: &'a Deploy, object: &'a Object) -> ObjectIdentity<'a> {
    (object.group(), object.kind(), object.namespace().or(deploy.namespace.as_deref()), object.name())
}

/// A deploy never moves to another cluster. A chart with no owner is rendered with values that no cluster need have had.
fn may_replace(new: &DeployId, old: &DeployId) -> bool {
    match (new, old) {
        (DeployId::Owned { cluster, .. }, DeployId::Owned { cluster: before, .. }) => cluster == before,
        (DeployId::Owned { .. }, other) | (other, DeployId::Owned { .. }) => !other.is_chart(),
        _ => true,
    }
}
