//! Finds a key that one mapping has twice. kubectl and Helm take the later one, and kustomize refuses the document.

use foldhash::HashSet;

use super::tree::{YamlId, YamlKind, YamlTree};
use super::{FieldPath, field};

/// A key that overrides one merged in with `<<` is no repeat.
pub fn first(tree: &YamlTree, id: YamlId) -> Option<FieldPath> {
    if tree[id].kind != YamlKind::Mapping {
        let mut items = tree.children(id).enumerate();
        return items.find_map(|(index, item)| first(tree, item).map(|inner| field![index].join(inner)));
    }
    let mut seen = HashSet::default();
    tree.entries(id).filter(|&(key, _)| tree[key].kind != YamlKind::Merge).find_map(|(key, value)| {
        let is_repeat = tree.text(key).is_some_and(|name| !seen.insert(name));
        let inner = if is_repeat { field![] } else { first(tree, value)? };
        Some(field![&*tree.key(key)].join(inner))
    })
}
