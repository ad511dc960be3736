//! Builds statuses for built-in objects from their own specs, such as a Deployment whose pods are starting.
//!
//! The catalogue's samples will not do: a verdict on a workload depends on its own replicas and rollout settings.

use serde_json::{Map, Value, json};

use crate::catalog::with_defaults;
use crate::manifest::{Fields, Object};

/// A DaemonSet's assumed node count. It is large, so that only a setting that passes on any cluster passes here.
const NODES: u64 = 1000;

pub fn with_status(object: &Object, status: Value) -> Value {
    // The pod template is most of a workload's size, and no waiter reads it.
    let spec: Map<String, Value> = object["spec"]
        .entries()
        .filter(|(key, _)| *key != "template")
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    let identity = ["apiVersion", "kind", "metadata"].map(|key| (key.to_owned(), object[key].clone()));
    let mut stored = with_defaults(identity.into_iter().chain([("spec".to_owned(), spec.into())]).collect());
    if let Some(fields) = stored.as_object_mut() {
        fields.insert("status".to_owned(), status);
    }
    stored
}

pub fn replicas(object: &Object) -> u64 {
    object["spec"]["replicas"].as_u64().unwrap_or(1)
}

/// Every pod has been created from the new spec, and none is ready or has finished.
pub fn starting(object: &Object) -> Option<Value> {
    let count = replicas(object);
    let status = match (object.group(), object.kind()) {
        ("apps", "Deployment") => json!({
            "observedGeneration": 1, "replicas": count, "updatedReplicas": count, "unavailableReplicas": count,
            "conditions": [
                {"type": "Available", "status": "False", "reason": "MinimumReplicasUnavailable"},
                {"type": "Progressing", "status": "True", "reason": "ReplicaSetUpdated"},
            ],
        }),
        ("apps", "StatefulSet") => json!({
            "observedGeneration": 1, "replicas": count, "updatedReplicas": count, "currentReplicas": count,
            "currentRevision": "new", "updateRevision": "new",
        }),
        ("apps", "DaemonSet") => json!({
            "observedGeneration": 1, "desiredNumberScheduled": NODES, "currentNumberScheduled": NODES,
            "updatedNumberScheduled": NODES, "numberReady": 0, "numberUnavailable": NODES,
        }),
        ("batch", "Job") => json!({"startTime": "2000-01-01T00:00:00Z", "active": 1}),
        ("", "Pod") => json!({"phase": "Pending", "conditions": [{"type": "Ready", "status": "False"}]}),
        ("autoscaling", "HorizontalPodAutoscaler") => {
            json!({"conditions": [{"type": "AbleToScale", "status": "False", "reason": "FailedGetScale"}]})
        }
        _ => return None,
    };
    Some(with_status(object, status))
}

/// Every pod is ready, and none has been replaced since the template changed.
pub fn outdated(object: &Object) -> Value {
    let count = replicas(object);
    let status = match object.kind() {
        "DaemonSet" => json!({
            "observedGeneration": 1, "desiredNumberScheduled": NODES, "currentNumberScheduled": NODES,
            "updatedNumberScheduled": 0, "numberReady": NODES, "numberAvailable": NODES,
        }),
        _ => json!({
            "observedGeneration": 1, "replicas": count, "readyReplicas": count, "availableReplicas": count,
            "currentReplicas": count, "updatedReplicas": 0, "currentRevision": "old", "updateRevision": "new",
        }),
    };
    with_status(object, status)
}

/// A Pod in the given phase, which is Ready only while `Running`.
pub fn pod(object: &Object, phase: &str) -> Value {
    let ready = if phase == "Running" { "True" } else { "False" };
    let condition = |name: &str, status: &str| json!({"type": name, "status": status});
    let conditions = [condition("PodScheduled", "True"), condition("Initialized", "True"), condition("Ready", ready)];
    let mut state = with_status(object, json!({"phase": phase, "conditions": conditions}));
    if let Some(spec) = state.get_mut("spec").and_then(Value::as_object_mut) {
        spec.entry("restartPolicy").or_insert_with(|| "Always".into());
    }
    state
}
