//! The defaults that the API server fills in, limited to the fields that a waiter reads.

use serde_json::{Map, Value, json};

use super::group_of;
use crate::manifest::Fields;

/// `object` as the API server would store it: at generation 1, with its defaults, and with no status.
pub fn as_stored(object: &Value) -> Value {
    let fields = object.entries().filter(|(key, _)| *key != "status");
    with_defaults(fields.map(|(key, value)| (key.clone(), value.clone())).collect())
}

/// Like [`as_stored`], but takes ownership of top-level fields that already exclude `status`.
pub fn with_defaults(fields: Map<String, Value>) -> Value {
    let mut stored = Value::Object(fields);
    if !stored["metadata"].is_object() {
        stored["metadata"] = json!({});
    }
    stored["metadata"]["generation"] = 1.into();
    if let Some(spec) = spec_defaults(&stored) {
        fill(&mut stored, &json!({"spec": spec}));
        if stored["spec"]["clusterIP"] == "" {
            stored["spec"]["clusterIP"] = CLUSTER_IP.into();
        }
    }
    stored
}

const CLUSTER_IP: &str = "10.96.0.10";

fn spec_defaults(object: &Value) -> Option<Value> {
    let spec = &object["spec"];
    let rolling = |field: &str, update: Value| match spec[field]["type"].text() {
        "" | "RollingUpdate" => json!({"type": "RollingUpdate", "rollingUpdate": update}),
        _ => json!({}),
    };
    Some(match (group_of(object), object["kind"].text()) {
        ("", "Service") if spec["type"] == "ExternalName" => return None,
        ("", "Service") => json!({"type": "ClusterIP", "clusterIP": CLUSTER_IP}),
        ("", "Pod") => json!({"restartPolicy": "Always"}),
        ("", "ReplicationController") | ("apps", "ReplicaSet") => json!({"replicas": 1}),
        ("apps", "Deployment") => json!({
            "replicas": 1,
            "progressDeadlineSeconds": 600,
            "strategy": rolling("strategy", json!({"maxUnavailable": "25%", "maxSurge": "25%"})),
        }),
        // A StatefulSet that sets `updateStrategy.type` without `rollingUpdate` gets no default partition.
        ("apps", "StatefulSet")
            if spec["updateStrategy"]["type"].is_string() && spec["updateStrategy"]["rollingUpdate"].is_null() =>
        {
            json!({"replicas": 1})
        }
        ("apps", "StatefulSet") => {
            json!({"replicas": 1, "updateStrategy": rolling("updateStrategy", json!({"partition": 0}))})
        }
        ("apps", "DaemonSet") => {
            json!({"updateStrategy": rolling("updateStrategy", json!({"maxUnavailable": 1, "maxSurge": 0}))})
        }
        ("batch", "Job") if spec["parallelism"].is_null() => {
            json!({"completions": 1, "parallelism": 1, "backoffLimit": 6, "suspend": false})
        }
        ("batch", "Job") => json!({"backoffLimit": 6, "suspend": false}),
        _ => return None,
    })
}

/// Recursively copies into `target` each field of `defaults` that it lacks.
pub fn fill(target: &mut Value, defaults: &Value) {
    match target {
        Value::Null => target.clone_from(defaults),
        Value::Object(fields) => {
            for (key, default) in defaults.entries() {
                fill(fields.entry(key).or_insert(Value::Null), default);
            }
        }
        _ => {}
    }
}
