//! Things that share a name, as when each of a thousand namespaces has a Secret called `tls`.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use super::positions;

/// Most names have this many holders or fewer, and those are not worth an index.
const MAX_UNINDEXED: usize = 8;

#[derive(Debug)]
pub struct Namesakes<T> {
    items: Vec<T>,
    /// The positions of the items after the first few.
    by_namespace: BTreeMap<SmolStr, Vec<usize>>,
}

impl<T> Default for Namesakes<T> {
    fn default() -> Self {
        Self { items: Vec::new(), by_namespace: BTreeMap::new() }
    }
}

impl<T> Namesakes<T> {
    /// An empty `namespace` is an unknown one.
    pub fn push(&mut self, namespace: &str, item: T) {
        if self.items.len() >= MAX_UNINDEXED {
            self.by_namespace.entry(namespace.into()).or_default().push(self.items.len());
        }
        self.items.push(item);
    }

    pub fn all(&self) -> &[T] {
        &self.items
    }

    /// Every item that may be in `namespace`, in order. A few others come with them, so the caller must test each.
    pub fn candidates<'a>(&'a self, namespace: &str) -> impl Iterator<Item = &'a T> + use<'a, T> {
        let (mut unindexed, mut lists) = (self.items.len(), Vec::new());
        if !namespace.is_empty() {
            unindexed = MAX_UNINDEXED;
            lists.extend([namespace, ""].into_iter().filter_map(|key| self.by_namespace.get(key)).map(Vec::as_slice));
        }
        self.items.iter().take(unindexed).chain(positions::merged(lists).map(|position| &self.items[position]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_namespace_on_either_side_matches_any() {
        let mut namesakes = Namesakes::default();
        for number in 0..14 {
            namesakes.push(["a", "b", ""][number % 3], number);
        }
        assert_eq!(Vec::from_iter(namesakes.candidates("a").copied().skip(MAX_UNINDEXED)), [8, 9, 11, 12]);
        assert!(namesakes.candidates("").copied().eq(0..14));
    }
}
