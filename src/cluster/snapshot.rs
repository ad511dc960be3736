//! What a deploy replaces, read from the live objects where no Helm release records it.

use serde_json::Value;

use super::{ClusterClient, Error, LiveLookup};
use crate::manifest::{Fields, Object};

impl ClusterClient {
    /// The live counterpart of each of `objects` that has one, as it was last applied. `namespace` is that of the
    /// objects that name none.
    pub fn applied(&self, objects: &[Object], namespace: Option<&str>) -> Result<Vec<Object>, Error> {
        let mut found = Vec::new();
        for object in objects {
            let metadata = serde_json::json!({"name": object.name(), "namespace": object.namespace().or(namespace)});
            let identity =
                serde_json::json!({"apiVersion": object.api_version(), "kind": object.kind(), "metadata": metadata});
            if let LiveLookup::Found(live) = self.get(&Object::from_value(identity))? {
                found.push(Object::from_value(as_applied(&live, object)));
            }
        }
        Ok(found)
    }
}

/// The live object without what the server and the controllers have filled in.
fn as_applied(live: &Object, new: &Object) -> Value {
    let recorded = live.annotation("kubectl.kubernetes.io/last-applied-configuration");
    if let Some(applied) = recorded.and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object) {
        return applied;
    }
    let mut applied = live.value().clone();
    if let Some(spec) = applied.get_mut("spec") {
        narrow(spec, &new["spec"]);
        // Server-side apply treats a rolling update that somebody asked for apart from a defaulted one.
        let strategy = &live["spec"]["strategy"];
        let is_stated = strategy["rollingUpdate"].entries().any(|(_, value)| value != "25%");
        if let Some(spec) = spec.as_object_mut().filter(|_| is_stated) {
            spec.insert("strategy".to_owned(), strategy.clone());
        }
    }
    applied
}

/// Drops the fields that `shape` does not state. Nothing fills in a selector's labels, so those stay.
fn narrow(value: &mut Value, shape: &Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| shape.get(key).is_some());
            fields
                .iter_mut()
                .filter(|(key, _)| *key != "matchLabels")
                .for_each(|(key, field)| narrow(field, &shape[key]));
        }
        Value::Array(items) => items.iter_mut().zip(shape.items()).for_each(|(item, shape)| narrow(item, shape)),
        _ => {}
    }
}
