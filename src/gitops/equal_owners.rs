//! The nodes of a tree, grouped by the value of their owner. One file may give the same owner to many clusters.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::cluster::NodeId;
use super::owner::OwnerKind;
use super::tree::Tree;
use crate::manifest::Object;

#[derive(Default)]
pub(super) struct EqualOwners {
    groups: Vec<Vec<NodeId>>,
    by_hash: HashMap<u64, Vec<usize>>,
    /// Spares the hash for the very object of a node, which may be large and have many findings.
    by_address: HashMap<usize, usize>,
}

impl EqualOwners {
    pub fn of(tree: &Tree) -> Self {
        let mut owners = Self::default();
        for id in tree.clusters.iter().flat_map(|cluster| cluster.members()) {
            let object = &tree[id].owner.object;
            let group = owners.group_of(tree, object).unwrap_or_else(|| {
                owners.by_hash.entry(hash(object)).or_default().push(owners.groups.len());
                owners.groups.push(Vec::new());
                owners.groups.len() - 1
            });
            owners.groups[group].push(id);
            owners.by_address.insert(object.address(), group);
        }
        owners
    }

    pub fn nodes_of(&self, tree: &Tree, object: &Object) -> &[NodeId] {
        self.group_of(tree, object).map_or(&[], |group| &self.groups[group])
    }

    fn group_of(&self, tree: &Tree, object: &Object) -> Option<usize> {
        self.by_address.get(&object.address()).copied().or_else(|| {
            OwnerKind::of(object)?;
            let mut groups = self.by_hash.get(&hash(object))?.iter().copied();
            groups.find(|&group| tree[self.groups[group][0]].owner.object.value() == object.value())
        })
    }
}

fn hash(object: &Object) -> u64 {
    FixedState::default().hash_one(object.value())
}
