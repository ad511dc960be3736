//! Look-ups by key and namespace that stay fast when one name recurs in thousands of namespaces.

use std::collections::BTreeMap;
use std::hash::Hash;

use foldhash::HashMap;

use super::Id;

/// A chart often leaves the namespace off an object and spells it out in a reference to that object, or the reverse.
/// So an unknown namespace, on either side, matches any.
#[derive(Debug)]
pub struct Scoped<'a, K>(HashMap<K, BTreeMap<Option<&'a str>, Vec<Id>>>);

impl<K> Default for Scoped<'_, K> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<'a, K: Eq + Hash> Scoped<'a, K> {
    pub fn insert(&mut self, key: K, namespace: Option<&'a str>, id: Id) {
        self.0.entry(key).or_default().entry(namespace).or_default().push(id);
    }

    pub fn get(&self, key: &K, namespace: Option<&'a str>) -> Vec<Id> {
        self.first(usize::MAX, key, namespace)
    }

    pub fn first(&self, limit: usize, key: &K, namespace: Option<&'a str>) -> Vec<Id> {
        self.lists(key, namespace).flatten().take(limit).copied().collect()
    }

    pub fn count(&self, key: &K, namespace: Option<&'a str>) -> usize {
        self.lists(key, namespace).map(Vec::len).sum()
    }

    fn lists(&self, key: &K, namespace: Option<&'a str>) -> impl Iterator<Item = &Vec<Id>> {
        let by_namespace = self.0.get(key);
        let one = by_namespace.and_then(|lists| lists.get(&namespace).or_else(|| lists.get(&None)));
        let all = by_namespace.filter(|_| one.is_none() && namespace.is_none());
        one.into_iter().chain(all.into_iter().flat_map(BTreeMap::values))
    }
}
