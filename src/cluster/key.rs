//! Tells which manifests and live objects are one object of the cluster.

use serde_json::Value;

use crate::catalog::group_of;
use crate::manifest::Fields;

/// An object's group, kind, namespace and name. Its version is left out, as it is the same object under each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectKey([String; 4]);

impl ObjectKey {
    /// `namespace` stands in where the object names none, so a kind that has no namespaces needs no look-up.
    pub fn of(object: &Value, namespace: &str) -> Self {
        let metadata = &object["metadata"];
        let namespace = Some(metadata["namespace"].text()).filter(|own| !own.is_empty()).unwrap_or(namespace);
        Self([group_of(object), object["kind"].text(), namespace, metadata["name"].text()].map(str::to_owned))
    }
}
