//! The objects that a cluster gets from its deploys, by kind and name.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::TreeView;
use crate::base::namesakes::Namesakes;
use crate::base::spelling::{SpellingIndex, closest};
use crate::gitops::{NodeId, ObjectName};
use crate::manifest::{Fields, Object};
use crate::model::release::{LookupIndexes, ObjectLookup, link_targets};

#[derive(Clone)]
pub struct Provider<'a> {
    pub key: ObjectName,
    /// The object itself, or the one whose controller creates it, such as the ExternalSecret of a Secret.
    pub object: &'a Object,
    /// `None` for a root.
    pub by: Option<NodeId>,
}

#[derive(Default)]
pub struct Providers<'a> {
    by_kind: HashMap<String, ProvidersOfKind<'a>>,
    lookups: LookupIndexes,
}

#[derive(Default)]
struct ProvidersOfKind<'a> {
    by_name: BTreeMap<String, Namesakes<Provider<'a>>>,
    names_by_node: HashMap<Option<NodeId>, Vec<String>>,
    /// Those whose name or namespace holds a variable.
    unresolved: Vec<Provider<'a>>,
    /// The names in each namespace, and under `None` those in all.
    spelling: OnceLock<HashMap<Option<String>, SpellingIndex>>,
}

impl ProvidersOfKind<'_> {
    fn spelling(&self, namespace: Option<&str>) -> Option<&SpellingIndex> {
        let by_namespace = self.spelling.get_or_init(|| {
            let mut names: HashMap<Option<String>, Vec<&str>> = HashMap::default();
            for Provider { key, .. } in self.by_name.values().flat_map(Namesakes::all) {
                for namespace in [None, Some(key.namespace.clone())] {
                    names.entry(namespace).or_default().push(&key.name);
                }
            }
            names.into_iter().map(|(namespace, names)| (namespace, SpellingIndex::new(names))).collect()
        });
        by_namespace.get(&namespace.map(str::to_owned))
    }
}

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
        for &id in &tree.clusters[cluster].deployers {
            let (owner, spec) = (&tree[id].owner.object, tree[id].owner.spec());
            let creates = spec["install"]["createNamespace"].is_true()
                || spec["syncPolicy"]["syncOptions"].texts().any(|option| option == "CreateNamespace=true");
            if let Some(namespace) = tree.namespace_of(Some(id)).filter(|_| creates) {
                providers.add(ObjectName::new("Namespace", "", namespace), owner, Some(id));
            }
        }
        providers
    }

    fn add(&mut self, key: ObjectName, object: &'a Object, by: Option<NodeId>) {
        let (of_kind, namespace) = (self.by_kind.entry(key.kind.clone()).or_default(), key.namespace.clone());
        let provider = Provider { key, object, by };
        if provider.key.is_unresolved() {
            of_kind.unresolved.push(provider.clone());
        }
        of_kind.names_by_node.entry(by).or_default().push(provider.key.name.clone());
        of_kind.by_name.entry(provider.key.name.clone()).or_default().push(&namespace, provider);
    }

    pub fn all(&self) -> impl Iterator<Item = &Provider<'a>> {
        self.by_kind.values().flat_map(|of_kind| of_kind.by_name.values()).flat_map(Namesakes::all)
    }

    pub fn of_key(&self, key: &ObjectName) -> impl Iterator<Item = &Provider<'a>> {
        self.named(key)
            .into_iter()
            .flat_map(|namesakes| namesakes.candidates(&key.namespace))
            .filter(|provider| provider.key.may_be(key))
    }

    pub fn has(&self, key: &ObjectName) -> bool {
        self.of_key(key).next().is_some()
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Provider<'a>> {
        self.by_kind.get(kind).into_iter().flat_map(|of_kind| of_kind.by_name.values()).flat_map(Namesakes::all)
    }

    /// The first object that has this key.
    pub fn with_key(&self, lookup: &ObjectLookup, key: &str) -> Option<Object> {
        self.lookups.get(lookup, key, self.of_kind(lookup.kind).map(|provider| provider.object)).first().cloned()
    }

    /// The names of those of a kind that one node provides.
    pub fn applied_by(&self, kind: &str, id: NodeId) -> &[String] {
        self.by_kind.get(kind).and_then(|of_kind| of_kind.names_by_node.get(&Some(id))).map_or(&[], Vec::as_slice)
    }

    /// Those of a kind whose name or namespace holds a variable.
    pub fn unresolved(&self, kind: &str) -> &[Provider<'a>] {
        self.by_kind.get(kind).map_or(&[], |of_kind| &of_kind.unresolved)
    }

    /// The one of the key's kind and namespace whose name the key's is a typo of.
    pub fn closest(&self, key: &ObjectName) -> Option<&Provider<'a>> {
        let of_kind = self.by_kind.get(&key.kind)?;
        let namespaces = if key.namespace.is_empty() { vec![None] } else { vec![Some(&*key.namespace), Some("")] };
        let names = namespaces.into_iter().filter_map(|namespace| of_kind.spelling(namespace)?.closest(&key.name));
        let meant = ObjectName { name: closest(&key.name, names)?.to_owned(), ..key.clone() };
        self.named(&meant)?.candidates(&meant.namespace).find(|provider| provider.key.may_be(&meant))
    }

    /// Those of the key's kind and name, in any namespace.
    pub fn namesakes(&self, key: &ObjectName) -> &[Provider<'a>] {
        self.named(key).map_or(&[], Namesakes::all)
    }

    fn named(&self, key: &ObjectName) -> Option<&Namesakes<Provider<'a>>> {
        self.by_kind.get(&key.kind)?.by_name.get(&key.name)
    }
}
