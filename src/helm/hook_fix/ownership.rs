//! Who owns which field of a live object, from its `managedFields`.

use serde_json::Value;

use super::recipe::RESOURCE_POLICY;
use crate::manifest::{Fields, Object};

/// A field that the chart sets and that someone other than Helm owns.
#[derive(Debug, PartialEq, Eq)]
pub struct SharedField {
    pub manager: String,
    pub field: String,
    /// The live value is not the chart's, so applying fails now and not just once it changes.
    pub differs: bool,
}

fn other_managers<'a>(live: &'a Object, helm: &'a str) -> impl Iterator<Item = &'a Value> {
    let entries = live["metadata"]["managedFields"].items().iter();
    entries.filter(move |entry| entry["manager"] != helm && entry["subresource"].text().is_empty())
}

/// Whether `keep` would outlast Helm dropping it.
pub fn others_keep(live: &Object, helm: &str) -> bool {
    let key = format!("f:{RESOURCE_POLICY}");
    other_managers(live, helm).any(|entry| entry["fieldsV1"]["f:metadata"]["f:annotations"].get(&key).is_some())
}

pub fn shared_fields(chart: &Object, live: &Object, helm: &str) -> Vec<SharedField> {
    let mut shared = Vec::new();
    for entry in other_managers(live, helm) {
        walk(&entry["fieldsV1"], chart.value(), live.value(), "", &mut |field, differs| {
            if !field.ends_with(RESOURCE_POLICY) {
                shared.push(SharedField {
                    manager: entry["manager"].text().to_owned(),
                    field: field.to_owned(),
                    differs,
                });
            }
        });
    }
    shared
}

/// Visits each leaf of a field set that the chart sets too. Keys are `f:NAME`, `k:{KEY FIELDS}` or `v:VALUE`.
fn walk(owned: &Value, chart: &Value, live: &Value, path: &str, visit: &mut dyn FnMut(&str, bool)) {
    for (key, inner) in owned.entries() {
        let Some(ours) = member(chart, key).filter(|ours| !ours.is_null()) else { continue };
        let theirs = member(live, key).unwrap_or(&Value::Null);
        let path = match key.strip_prefix("f:") {
            Some(name) => format!("{path}.{name}"),
            None => format!("{path}[]"),
        };
        if inner.entries().next().is_some() {
            walk(inner, ours, theirs, &path, visit);
        } else if !(path.starts_with(".metadata") && ours.is_object()) {
            visit(&path, ours != theirs);
        }
    }
}

fn member<'a>(parent: &'a Value, key: &str) -> Option<&'a Value> {
    let (tag, rest) = key.split_once(':')?;
    if tag == "f" {
        return parent.get(rest);
    }
    let wanted: Value = serde_json::from_str(rest).ok()?;
    // A chart may leave out a key field that has a default, such as a port's protocol.
    let has_key = |item: &Value| wanted.entries().all(|(name, value)| item.get(name).is_none_or(|own| own == value));
    parent.items().iter().find(|item| if tag == "k" { has_key(item) } else { **item == wanted })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn finds_shared_fields_inside_keyed_lists_and_no_others() {
        let chart = json!({"spec": {"size": 1, "ports": [{"port": 80, "name": "web"}, {"port": 81, "name": "admin"}]}});
        let port = r#"k:{"port":80,"protocol":"TCP"}"#;
        let live = json!({
            "metadata": {"managedFields": [
                {"manager": "helm", "fieldsV1": {"f:spec": {"f:size": {}}}},
                {"manager": "scaler", "subresource": "status", "fieldsV1": {"f:spec": {"f:size": {}}}},
                {"manager": "edit", "fieldsV1": {"f:spec": {".": {}, "f:extra": {}, "f:ports": {port: {"f:name": {}}}}}},
            ]},
            "spec": {"size": 1, "extra": true, "ports": [{"port": 80, "protocol": "TCP", "name": "http"}]},
        });
        assert_eq!(
            shared_fields(&Object::from_value(chart), &Object::from_value(live), "helm"),
            [SharedField { manager: "edit".into(), field: ".spec.ports[].name".into(), differs: true }]
        );
    }
}
