//! Applies a sample's status to an object, to simulate a waiter's verdict on it.

use serde_json::{Map, Value, json};

use super::defaults::fill;
use super::{Entry, ResourceScope, Sample, as_stored};
use crate::manifest::Fields;

/// The `spec` fields that give the desired count for the counters in a status.
const SIZES: [&str; 3] = ["replicas", "instances", "completions"];

impl Entry {
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    /// A whole object of this kind, at generation 1, in the state of `sample`.
    pub fn example(&self, sample: &Sample) -> Value {
        let mut metadata = json!({"name": "example"});
        if self.scope == ResourceScope::Namespaced {
            metadata["namespace"] = "default".into();
        }
        let spec = sample.spec.clone().unwrap_or_else(|| json!({}));
        sample.on(&json!({"apiVersion": self.api_version(), "kind": self.kind, "metadata": metadata, "spec": spec}))
    }

    /// `object` just after it is created, before any controller has seen it.
    pub fn fresh(&self, object: &Value) -> Value {
        with_status(as_stored(object), self.initial_status.clone())
    }
}

impl Sample {
    /// `object` as stored at generation 1, with this sample's status. The object's `spec` overrides the sample's.
    pub fn on(&self, object: &Value) -> Value {
        let mut stored = as_stored(object);
        let mut status = self.status.clone();
        if let Some(spec) = &self.spec {
            fill(&mut stored, &json!({"spec": spec}));
            if let Some(Value::Object(status)) = &mut status {
                rescale(status, spec, &stored["spec"]);
            }
        }
        with_status(stored, status)
    }
}

fn with_status(mut object: Value, status: Option<Value>) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.extend(status.map(|status| ("status".to_owned(), status)));
    }
    object
}

/// A sample's "2 of 2 ready" becomes "5 of 5 ready" on an object that asks for five.
fn rescale(status: &mut Map<String, Value>, written_for: &Value, spec: &Value) {
    let Some((size, written)) = written_for.entries().find(|(key, _)| SIZES.contains(&key.as_str())) else { return };
    if spec[size].is_u64() {
        for (_, count) in status.iter_mut().filter(|(key, count)| *count == written && !key.ends_with("eneration")) {
            count.clone_from(&spec[size]);
        }
    }
}
