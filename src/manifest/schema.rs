//! Locates and restores CRD schemas, which are parsed lazily: they are most of a chart's bytes, and seldom read.

use super::tree::{YamlId, YamlTree};

pub const KIND: &str = "CustomResourceDefinition";
pub const KEY: &str = "openAPIV3Schema";

/// The sorted schema nodes of the object at `root`. Empty unless it is a CustomResourceDefinition.
pub fn nodes(tree: &YamlTree, root: YamlId) -> Vec<YamlId> {
    let text = |name| tree.text(tree.get(root, name)?);
    if text("kind") != Some(KIND) || text("apiVersion") != Some("apiextensions.k8s.io/v1") {
        return Vec::new();
    }
    let versions = tree.get(root, "spec").and_then(|spec| tree.get(spec, "versions"));
    let versions = versions.into_iter().flat_map(|versions| tree.items(versions));
    let mut nodes: Vec<_> = versions.filter_map(|version| tree.get(tree.get(version, "schema")?, KEY)).collect();
    nodes.sort_unstable();
    nodes
}

/// The schema of one version of the CustomResourceDefinition at `root`.
pub fn node_of(tree: &YamlTree, root: YamlId, version: &str) -> Option<YamlId> {
    let mut versions = tree.items(tree.get(tree.get(root, "spec")?, "versions")?);
    let named = versions.find(|&item| tree.get(item, "name").and_then(|name| tree.text(name)) == Some(version))?;
    tree.get(tree.get(named, "schema")?, KEY)
}

/// Puts the schemas of `original` back into `value`, which may have been patched since they were left out.
pub fn restore(value: &mut serde_json::Value, mut original: serde_json::Value) {
    use serde_json::Value;
    let (Some(Value::Array(versions)), Some(Value::Array(originals))) =
        (value.pointer_mut("/spec/versions"), original.pointer_mut("/spec/versions"))
    else {
        return;
    };
    let pointer = format!("/schema/{KEY}");
    for (index, version) in versions.iter_mut().enumerate() {
        let mut candidates = std::iter::once(index).chain(0..originals.len());
        let same = candidates.find(|&other| originals.get(other).is_some_and(|other| other["name"] == version["name"]));
        let schema = same.and_then(|same| originals[same].pointer_mut(&pointer));
        if let (Some(slot @ Value::Null), Some(schema)) = (version.pointer_mut(&pointer), schema) {
            *slot = schema.take();
        }
    }
}
