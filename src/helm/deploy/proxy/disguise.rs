//! The least change to a live object that has both of Helm's waits take it for ready, or for failed.
//!
//! Only a wait is shown these. What Helm reads in order to apply an object is never changed.

use serde_json::{Value, json};

use crate::catalog::group_of;
use crate::helm::HOOK_ANNOTATION;
use crate::manifest::Fields;
use crate::waiter::helm_verdict;
use crate::waiter::readiness::Verdict;

pub const FAILURE: &str = "waitlint ended the wait, on a cause that will not clear";

pub fn as_ready(live: &mut Value) {
    let holds = |kind: &str| json!([{"type": kind, "status": "True"}]);
    let seen = &live["metadata"]["generation"];
    let (spec, status) = match (group_of(live), live["kind"].text()) {
        ("apps", "Deployment") => (
            json!({"paused": true, "replicas": 0, "progressDeadlineSeconds": null}),
            json!({"conditions": holds("Available")}),
        ),
        ("apps", "StatefulSet" | "DaemonSet") => (
            json!({"updateStrategy": {"type": "OnDelete"}}),
            json!({"observedGeneration": seen, "desiredNumberScheduled": 0}),
        ),
        ("apps", "ReplicaSet") | ("", "ReplicationController") => {
            (json!({"replicas": 0}), json!({"observedGeneration": seen}))
        }
        ("batch", "Job") => (json!({"completions": null}), json!({"conditions": holds("Complete")})),
        ("", "Pod") => (json!({}), json!({"phase": "Running", "conditions": holds("Ready")})),
        ("", "PersistentVolumeClaim") => (json!({}), json!({"phase": "Bound"})),
        ("", "Service") => (json!({"type": "ExternalName"}), json!({})),
        _ => (json!({}), json!({})),
    };
    json_patch::merge(live, &json!({"status": null}));
    json_patch::merge(live, &json!({"metadata": {"deletionTimestamp": null}, "spec": spec, "status": status}));
}

pub fn as_not_stalled(live: &mut Value) {
    let conditions = live.pointer_mut("/status/conditions").and_then(Value::as_array_mut);
    for stalled in conditions.into_iter().flatten().filter(|condition| condition["type"] == "Stalled") {
        stalled["type"] = "Reconciling".into();
    }
}

pub fn as_failed(live: &mut Value) {
    let condition = |kind| json!({"type": kind, "status": "True", "reason": "WaitlintGaveUp", "message": FAILURE});
    // A watcher passes over an event that has the version which it already knows.
    let version = format!("{}0", live["metadata"]["resourceVersion"].text());
    let status = json!({"phase": "Failed", "conditions": [condition("Stalled"), condition("Failed")]});
    json_patch::merge(live, &json!({"status": null}));
    json_patch::merge(
        live,
        &json!({"metadata": {"deletionTimestamp": null, "resourceVersion": version}, "status": status}),
    );
}

/// Whether no wait of Helm's has more to ask of it. A Pod that is a hook must have ended.
pub fn is_finished(live: &Value) -> bool {
    let is_hook_pod = live["kind"] == "Pod" && live["metadata"]["annotations"][HOOK_ANNOTATION].is_string();
    if is_hook_pod {
        live["status"]["phase"] == "Succeeded"
    } else {
        helm_verdict(live, false, true).verdict == Verdict::Pass
    }
}
