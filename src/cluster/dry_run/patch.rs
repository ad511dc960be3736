//! The patch that client-side apply sends: what the new manifest changes in the live object, and what it drops from
//! the old manifest.

use serde_json::{Map, Value, json};

use crate::manifest::Fields;

/// A part of the server's OpenAPI document, which says how each list is merged. Without one, lists are replaced, which
/// gives a JSON merge patch.
#[derive(Clone, Copy)]
pub struct PatchSchema<'a> {
    definitions: &'a Value,
    node: &'a Value,
}

impl<'a> PatchSchema<'a> {
    pub const NONE: PatchSchema<'static> = PatchSchema { definitions: &Value::Null, node: &Value::Null };

    /// `document` is the OpenAPI v3 document of the kind's group and version.
    pub fn of_kind(document: &'a Value, group: &str, kind: &str) -> Option<Self> {
        let definitions = &document["components"]["schemas"];
        let defines_kind = |schema: &&Value| {
            let mut kinds = schema["x-kubernetes-group-version-kind"].items().iter();
            kinds.any(|defined| defined["group"] == group && defined["kind"] == kind)
        };
        let node = definitions.entries().map(|(_, schema)| schema).find(defines_kind)?;
        Some(Self { definitions, node })
    }

    fn resolved(self) -> &'a Value {
        match self.node["$ref"].as_str().or(self.node["allOf"][0]["$ref"].as_str()) {
            Some(reference) => &self.definitions[reference.rsplit('/').next().unwrap_or_default()],
            None => self.node,
        }
    }

    fn field(self, name: &str) -> Self {
        Self { node: &self.resolved()["properties"][name], ..self }
    }

    fn item(self) -> Self {
        Self { node: &self.resolved()["items"], ..self }
    }

    fn has_strategy(self, strategy: &str) -> bool {
        self.node["x-kubernetes-patch-strategy"].text().split(',').any(|listed| listed == strategy)
    }
}

/// `None` where a list repeats a merge key. Kubernetes' own library gives erratic results there, which are not copied.
pub fn three_way(original: &Value, modified: &Value, current: &Value, schema: PatchSchema) -> Option<Value> {
    diff_maps([original, modified, current], schema, false).map(Value::Object)
}

fn diff_maps(versions: [&Value; 3], schema: PatchSchema, retains_keys: bool) -> Option<Map<String, Value>> {
    let [original, modified, current] = versions;
    let mut patch = Map::new();
    for (key, _) in original.entries().filter(|(key, _)| modified.get(key).is_none()) {
        patch.insert(key.clone(), Value::Null);
    }
    for (key, new) in modified.entries() {
        let (old, live, field) = (&original[key], &current[key], schema.field(key));
        if new.is_object() && live.is_object() && !field.has_strategy("replace") {
            let inner = diff_maps([old, new, live], field, field.has_strategy("retainKeys"))?;
            if !inner.is_empty() {
                patch.insert(key.clone(), inner.into());
            }
        } else if new.is_array() && live.is_array() && field.has_strategy("merge") {
            diff_lists(key, [old, new, live].map(Fields::items), field, &mut patch)?;
        } else if new != live {
            patch.insert(key.clone(), new.clone());
        }
    }
    let has_other_keys = || current.entries().any(|(key, _)| modified.get(key).is_none());
    if retains_keys && (!patch.is_empty() || has_other_keys()) {
        let kept: Vec<&String> = modified.entries().filter(|(_, value)| !value.is_null()).map(|(key, _)| key).collect();
        if !kept.is_empty() {
            patch.insert("$retainKeys".to_owned(), json!(kept));
        }
    }
    Some(patch)
}

fn diff_lists(name: &str, versions: [&[Value]; 3], schema: PatchSchema, patch: &mut Map<String, Value>) -> Option<()> {
    let [original, modified, current] = versions;
    let Some(merge_key) = schema.node["x-kubernetes-patch-merge-key"].as_str() else {
        let dropped: Vec<&Value> = original.iter().filter(|item| !modified.contains(item)).collect();
        if !dropped.is_empty() {
            patch.insert(format!("$deleteFromPrimitiveList/{name}"), json!(dropped));
        }
        if modified.iter().any(|item| !current.contains(item)) {
            patch.insert(name.to_owned(), json!(modified));
        }
        return Some(());
    };
    let [old_items, new_items, live_items] = versions.map(|items| by_merge_key(items, merge_key));
    let (old_items, new_items, live_items) = (old_items?, new_items?, live_items?);
    let mut changes = Vec::new();
    for (key, new) in &new_items {
        let Some(live) = live_items.get(key) else {
            changes.push((*new).clone());
            continue;
        };
        let old = old_items.get(key).copied().unwrap_or(&Value::Null);
        let mut inner = diff_maps([old, new, live], schema.item(), schema.has_strategy("retainKeys"))?;
        if !inner.is_empty() {
            inner.insert(merge_key.to_owned(), (*key).clone());
            changes.push(inner.into());
        }
    }
    let dropped = old_items.keys().filter(|key| !new_items.contains_key(*key));
    changes.extend(dropped.map(|key| json!({"$patch": "delete", merge_key: key})));
    if !new_items.is_empty() && (!changes.is_empty() || !new_items.keys().eq(live_items.keys())) {
        let order = new_items.keys().map(|key| json!({merge_key: key})).collect();
        patch.insert(format!("$setElementOrder/{name}"), order);
    }
    if !changes.is_empty() {
        patch.insert(name.to_owned(), changes.into());
    }
    Some(())
}

fn by_merge_key<'v>(items: &'v [Value], merge_key: &str) -> Option<indexmap::IndexMap<&'v Value, &'v Value>> {
    let keyed: indexmap::IndexMap<&Value, &Value> = items.iter().map(|item| (&item[merge_key], item)).collect();
    (keyed.len() == items.len() && !keyed.contains_key(&Value::Null)).then_some(keyed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn document() -> Value {
        let ports = json!({"x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "port"});
        let strategy = json!({"x-kubernetes-patch-strategy": "retainKeys"});
        json!({"components": {"schemas": {
            "App": {
                "x-kubernetes-group-version-kind": [{"group": "", "kind": "App"}],
                "properties": {"spec": {"allOf": [{"$ref": "#/components/schemas/Spec"}]}},
            },
            "Spec": {"properties": {"ports": ports, "strategy": strategy}},
        }}})
    }

    fn patch(original: Value, modified: Value, current: Value) -> Option<Value> {
        let [original, modified, current] = [original, modified, current].map(|spec| json!({"spec": spec}));
        let document = document();
        three_way(&original, &modified, &current, PatchSchema::of_kind(&document, "", "App").unwrap())
    }

    #[test]
    fn what_only_the_cluster_set_is_left_alone() {
        let manifest = json!({"ports": [{"port": 80}]});
        let live = json!({"ports": [{"port": 80, "protocol": "TCP"}], "replicas": 3});
        assert_eq!(patch(manifest.clone(), manifest, live), Some(json!({})));
    }

    #[test]
    fn what_the_manifest_drops_is_deleted() {
        let old = json!({"ports": [{"port": 80}], "paused": true});
        let expected = json!({"spec": {
            "paused": null,
            "$setElementOrder/ports": [{"port": 81}],
            "ports": [{"port": 81}, {"$patch": "delete", "port": 80}],
        }});
        assert_eq!(patch(old.clone(), json!({"ports": [{"port": 81}]}), old), Some(expected));
    }

    #[test]
    fn a_new_strategy_clears_the_defaults_of_the_old() {
        let live = json!({"strategy": {"type": "RollingUpdate", "rollingUpdate": {}}});
        let expected = json!({"spec": {"strategy": {"type": "Recreate", "$retainKeys": ["type"]}}});
        assert_eq!(patch(json!({}), json!({"strategy": {"type": "Recreate"}}), live), Some(expected));
    }

    #[test]
    fn a_repeated_merge_key_gives_no_patch() {
        let twice = json!({"ports": [{"port": 53, "protocol": "TCP"}, {"port": 53, "protocol": "UDP"}]});
        assert_eq!(patch(json!({}), twice.clone(), twice), None);
    }
}
