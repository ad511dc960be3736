//! Kinds as the API server serves them, and their URLs.

use std::fmt::Write;

use serde_json::Value;

use super::Error;
use super::api::Api;
use crate::manifest::Fields;

#[derive(Clone, Debug)]
pub(super) struct ApiResource {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
    pub has_status: bool,
}

/// Some objects of one kind: those of one namespace or of all, perhaps narrowed by selectors.
#[derive(Clone, Debug)]
pub(super) struct ApiScope {
    pub resource: ApiResource,
    pub namespace: Option<String>,
    /// Query parameters, each led by `&`.
    pub selectors: String,
}

impl ApiResource {
    /// A kind that every cluster serves at `v1`, and that so needs no discovery.
    pub fn built_in(group: &str, kind: &str, plural: &str, namespaced: bool) -> Self {
        let (group, kind, plural) = (group.to_owned(), kind.to_owned(), plural.to_owned());
        Self { group, version: "v1".to_owned(), kind, plural, namespaced, has_status: false }
    }

    pub fn crds() -> Self {
        Self::built_in("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions", false)
    }

    pub fn storage_classes() -> Self {
        Self::built_in("storage.k8s.io", "StorageClass", "storageclasses", false)
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    /// `deployments.apps`, as `kubectl auth can-i` takes it. For a custom resource it is also the name of its CRD.
    pub fn name(&self) -> String {
        if self.group.is_empty() { self.plural.clone() } else { format!("{}.{}", self.plural, self.group) }
    }

    /// The path of its group and version.
    pub fn root(&self) -> String {
        root(&self.group, &self.version)
    }

    pub fn within(&self, namespace: Option<&str>) -> ApiScope {
        let namespace = namespace.filter(|_| self.namespaced).map(str::to_owned);
        ApiScope { resource: self.clone(), namespace, selectors: String::new() }
    }
}

impl ApiScope {
    pub fn named(mut self, name: &str) -> Self {
        let name = name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        self.selectors += &format!("&fieldSelector={}", encode(&format!("metadata.name={name}")));
        self
    }

    pub fn labelled(mut self, selector: &str) -> Self {
        self.selectors += &format!("&labelSelector={}", encode(selector));
        self
    }

    pub fn path(&self) -> String {
        let ApiResource { group, version, plural, .. } = &self.resource;
        let namespace = self.namespace.as_ref().map_or(String::new(), |name| format!("/namespaces/{}", encode(name)));
        format!("{}{namespace}/{}", root(group, version), encode(plural))
    }
}

impl Api {
    /// Finds a kind at `version`, or else at any version that the cluster serves: it is the same object under each.
    pub async fn resolve(&self, group: &str, version: &str, kind: &str) -> Result<Option<ApiResource>, Error> {
        if let Some(resource) = self.resolve_exactly(group, version, kind).await? {
            return Ok(Some(resource));
        }
        if group.is_empty() {
            return Ok(None);
        }
        let Some(served) = self.discover(&format!("/apis/{}", encode(group))).await? else { return Ok(None) };
        let others = served["versions"].items().iter().map(|served| served["version"].text());
        for other in others.filter(|other| *other != version) {
            if let Some(resource) = self.resolve_exactly(group, other, kind).await? {
                return Ok(Some(resource));
            }
        }
        Ok(None)
    }

    async fn resolve_exactly(&self, group: &str, version: &str, kind: &str) -> Result<Option<ApiResource>, Error> {
        let find = |listing: &Value| {
            let all = listing["resources"].items();
            let found = all.iter().find(|each| each["kind"] == kind && !each["name"].text().contains('/'))?;
            let status = format!("{}/status", found["name"].text());
            Some(ApiResource {
                group: group.to_owned(),
                version: version.to_owned(),
                kind: kind.to_owned(),
                plural: found["name"].text().to_owned(),
                namespaced: found["namespaced"].is_true(),
                has_status: all.iter().any(|each| each["name"] == status),
            })
        };
        let path = root(group, version);
        // Only a hit is trusted, since a CRD may have arrived in the meantime.
        if let Some(resource) = self.discovered.borrow().get(&path).and_then(find) {
            return Ok(Some(resource));
        }
        let Some(listing) = self.discover(&path).await? else { return Ok(None) };
        let resource = find(&listing);
        self.discovered.borrow_mut().insert(path, listing);
        Ok(resource)
    }
}

fn root(group: &str, version: &str) -> String {
    match group {
        "" => format!("/api/{}", encode(version)),
        group => format!("/apis/{}/{}", encode(group), encode(version)),
    }
}

/// Percent-encodes a path segment or a query value.
pub(super) fn encode(text: &str) -> String {
    let mut encoded = String::with_capacity(text.len());
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            let _ = write!(encoded, "%{byte:02X}");
        }
    }
    encoded
}
