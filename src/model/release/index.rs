//! Look-ups by key and namespace that stay fast when one name recurs in thousands of namespaces.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::Id;

/// A chart often leaves the namespace off an object and spells it out in a reference to that object, or the reverse.
/// So an unknown namespace, on either side, matches any.
#[derive(Debug)]
pub struct Scoped<'a, K>(HashMap<K, BTreeMap<Option<&'a str>, Vec<Id>>>);

impl<K> Default for Scoped<'_, K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<'a, K: Eq + Hash> Scoped<'a, K> {
    pub fn insert(&mut self, key: K, namespace: Option<&'a str>, id: Id) {
        self.0.entry(key).or_default().entry(namespace).or_default().push(id);
    }

    pub fn get(&self, key: &K, namespace: Option<&'a str>) -> Vec<Id> {
        self.lists(key, namespace).concat()
    }

    pub fn count(&self, key: &K, namespace: Option<&'a str>) -> usize {
        self.lists(key, namespace).iter().map(|ids| ids.len()).sum()
    }

    fn lists(&self, key: &K, namespace: Option<&'a str>) -> Vec<&[Id]> {
        let Some(by_namespace) = self.0.get(key) else { return Vec::new() };
        match (by_namespace.get(&namespace), namespace) {
            (Some(exact), _) => vec![exact],
            (None, Some(_)) => by_namespace.get(&None).map(Vec::as_slice).into_iter().collect(),
            (None, None) => by_namespace.values().map(Vec::as_slice).collect(),
        }
    }
}
