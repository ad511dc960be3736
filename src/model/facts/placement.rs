//! The facts that decide whether a pod is admitted and placed: nodes, and what each namespace imposes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::manifest::{Fields, Object};

/// Replaces a label value that differs from node to node. It matches any value.
pub const PER_NODE: &str = "*";

/// Parts of the keys of temporary taints, which mark a node as starting, cordoned or unhealthy.
const TEMPORARY_TAINTS: &[&str] =
    &["node.kubernetes.io/", "not-ready", "uninitialized", "unregistered", "startup", "ToBeDeleted", "karpenter.sh/"];

/// Nodes that are identical to the scheduler except for their names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct NodeGroup {
    pub count: u64,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taints: Vec<Taint>,
    /// Empty if unknown.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub allocatable: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Taint {
    pub key: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub value: String,
    pub effect: String,
}

/// Each quota, limit range and network policy is kept by name, as its `spec`. A quota's also has `used`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NamespaceFacts {
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Only the annotations that control sidecar injection.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub quotas: BTreeMap<String, Value>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub limit_ranges: BTreeMap<String, Value>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub network_policies: BTreeMap<String, Value>,
}

impl NodeGroup {
    /// A group of one node, with the node's name and instance id removed.
    pub fn of(node: &Value) -> Self {
        let name = node["metadata"]["name"].text();
        let mut labels = scalars(&node["metadata"]["labels"]);
        for (key, value) in &mut labels {
            if value == name || key.ends_with("/hostname") || key.ends_with("/instance-id") {
                PER_NODE.clone_into(value);
            }
        }
        labels.insert("kubernetes.io/hostname".to_owned(), PER_NODE.to_owned());
        let taint =
            |taint: &Value| {
                let [key, value, effect] = ["key", "value", "effect"].map(|field| taint[field].text().to_owned());
                (!TEMPORARY_TAINTS.iter().any(|part| key.contains(part)) && effect != "PreferNoSchedule")
                    .then_some(Taint { key, value, effect })
            };
        let taints = node["spec"]["taints"].items().iter().filter_map(taint).collect();
        Self { count: 1, labels, taints, allocatable: scalars(&node["status"]["allocatable"]) }
    }
}

impl NamespaceFacts {
    /// Records the Namespace itself, or one of its quotas, limit ranges or network policies.
    pub fn record(&mut self, object: &Value) {
        let (name, mut spec) = (object["metadata"]["name"].text().to_owned(), object["spec"].clone());
        match object["kind"].text() {
            "Namespace" => {
                self.labels = scalars(&object["metadata"]["labels"]);
                self.labels.remove("kubernetes.io/metadata.name");
                self.annotations = scalars(&object["metadata"]["annotations"]);
                self.annotations.retain(|key, _| key.contains("linkerd.io/"));
            }
            "ResourceQuota" => {
                if let (Some(spec), Some(used)) = (spec.as_object_mut(), object["status"].get("used")) {
                    spec.insert("used".to_owned(), used.clone());
                }
                self.quotas.insert(name, spec);
            }
            "LimitRange" => {
                self.limit_ranges.insert(name, spec);
            }
            _ => {
                self.network_policies.insert(name, spec);
            }
        }
    }

    /// The Namespace and its quotas, limit ranges and network policies, as Kubernetes objects.
    pub(super) fn objects(&self, namespace: &str) -> Vec<Object> {
        let own = json!({"name": namespace, "labels": self.labels, "annotations": self.annotations});
        let mut objects = vec![json!({"apiVersion": "v1", "kind": "Namespace", "metadata": own})];
        for (api_version, kind, specs) in [
            ("v1", "ResourceQuota", &self.quotas),
            ("v1", "LimitRange", &self.limit_ranges),
            ("networking.k8s.io/v1", "NetworkPolicy", &self.network_policies),
        ] {
            objects.extend(specs.iter().map(|(name, spec)| {
                let metadata = json!({"name": name, "namespace": namespace});
                json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
            }));
        }
        objects.into_iter().map(Object::from_value).collect()
    }
}

fn scalars(map: &Value) -> BTreeMap<String, String> {
    map.entries().map(|(key, value)| (key.clone(), value.printed())).collect()
}
