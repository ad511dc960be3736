//! The objects that a cluster gets from its deploys, by kind and name.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::TreeView;
use crate::gitops::{NodeId, ObjectName};
use crate::manifest::Object;
use crate::model::release::link_targets;

pub struct Provider<'a> {
    pub key: ObjectName,
    /// The object itself, or the one whose controller creates it, such as the ExternalSecret of a Secret.
    pub object: &'a Object,
    /// `None` for a root.
    pub by: Option<NodeId>,
}

#[derive(Default)]
pub struct Providers<'a>(HashMap<String, BTreeMap<String, Vec<Provider<'a>>>>);

impl<'a> Providers<'a> {
    pub fn of(TreeView { tree, settings, .. }: &TreeView<'a>, cluster: usize) -> Self {
        let mut providers = Self::default();
        for (by, object) in tree.objects_in(cluster) {
            let own = ObjectName::of(object, tree.namespace_of(by));
            let entry = settings.catalog.entry(object.group(), object.kind());
            let links = entry.iter().flat_map(|entry| &entry.provides);
            for target in links.flat_map(|link| link_targets(link, object, Some(&own.namespace))) {
                let namespace = target.namespace.unwrap_or_default();
                target
                    .kinds
                    .iter()
                    .for_each(|kind| providers.add(ObjectName::new(kind, &namespace, &target.name), object, by));
            }
            providers.add(own, object, by);
        }
        providers
    }

    fn add(&mut self, key: ObjectName, object: &'a Object, by: Option<NodeId>) {
        let namesakes = self.0.entry(key.kind.clone()).or_default().entry(key.name.clone()).or_default();
        namesakes.push(Provider { key, object, by });
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Provider<'a>> {
        self.0.get(kind).into_iter().flat_map(BTreeMap::values).flatten()
    }

    /// Those of the key's kind and name, in any namespace.
    pub fn namesakes(&self, key: &ObjectName) -> &[Provider<'a>] {
        self.0.get(&key.kind).and_then(|named| named.get(&key.name)).map_or(&[], Vec::as_slice)
    }
}
