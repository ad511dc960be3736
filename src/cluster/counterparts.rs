//! Reads the live counterparts of manifests, many at a time.

use foldhash::HashSet;
use futures::future::join_all;
use futures::{StreamExt, stream};
use serde_json::Value;

use super::api::Detail;
use super::resource::ApiResource;
use super::{ClusterClient, Error, MAX_REQUESTS_AT_ONCE};
use crate::catalog::{self, Entry};
use crate::manifest::{Fields, Object};

impl ClusterClient {
    /// The live counterpart of each of `objects`, if it has one and may be read.
    pub fn live_objects(&self, objects: &[&Object]) -> Vec<Option<Object>> {
        let found = self.counterparts(objects, &self.namespace, Detail::Whole);
        found.into_iter().map(|live| live.ok().flatten()).collect()
    }

    /// What the live CRD of the object's kind says of its status, if that may be read.
    pub fn inferred_entry(&self, object: &Object) -> Option<Entry> {
        self.runtime.block_on(async {
            let resource = self.api.resolve(object.group(), object.version(), object.kind()).await.ok()??;
            let crd = self.api.get(&ApiResource::crds().within(None), &resource.name(), Detail::Whole).await.ok()??;
            catalog::infer(&Object::from_value(crd), &resource.version)
        })
    }

    /// `namespace` is that of the objects that name none.
    pub(super) fn counterparts(
        &self,
        objects: &[&Object],
        namespace: &str,
        detail: Detail,
    ) -> Vec<Result<Option<Object>, Error>> {
        let api = &self.api;
        let resolve = async |object: &Object| api.resolve(object.group(), object.version(), object.kind()).await;
        // One attempt each: to sit out an outage, or an aggregated API that is down, would hold up the deploy.
        let read = async |object: &Object| {
            let Some(resource) = resolve(object).await? else { return Ok(None) };
            let scope = resource.within(Some(object.namespace().unwrap_or(namespace)));
            let found = match api.get(&scope, object.name(), detail).await {
                Err(error) if error.has_code(429) => api.patiently(|| api.get(&scope, object.name(), detail)).await,
                found => found,
            };
            Ok(found?.map(Object::from_value))
        };
        self.runtime.block_on(async {
            // Discovery comes first, or each of the requests that start together would repeat it.
            let mut versions = HashSet::default();
            let examples = objects.iter().copied().filter(|object| versions.insert(object.api_version()));
            join_all(examples.map(&resolve)).await;
            stream::iter(objects.iter().copied()).map(read).buffered(MAX_REQUESTS_AT_ONCE).collect().await
        })
    }
}

/// The manifest that client-side `kubectl apply` has kept on the object.
pub(super) fn last_applied(live: &Object) -> Option<Value> {
    let recorded = live.annotation("kubectl.kubernetes.io/last-applied-configuration")?;
    serde_json::from_str(recorded).ok().filter(Value::is_object)
}

/// The live object without what the server and the controllers have filled in.
pub(super) fn as_applied(live: &Object, new: &Object) -> Value {
    if let Some(applied) = last_applied(live) {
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
