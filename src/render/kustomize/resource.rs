//! An object on its way through a build.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::{Map, Value};

use crate::manifest::{Fields, Object};

/// The kinds that kustomize knows to have no namespace. It gives one to every custom resource.
const CLUSTER_SCOPED: &[&str] = &[
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "ClusterRole",
    "ClusterRoleBinding",
    "ComponentStatus",
    "CustomResourceDefinition",
    "FlowSchema",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PodSecurityPolicy",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "RuntimeClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "VolumeAttachment",
];

pub struct KustomizeResource {
    pub origin: Object,
    /// Absent until something changes, so that most objects are never copied.
    edited: Option<Value>,
    /// The namespaces and names that it has had, oldest first. Patches and references may use any of them.
    pub former: Vec<(String, String)>,
    pub needs_hash: bool,
}

impl KustomizeResource {
    pub fn new(origin: Object) -> Self {
        Self { origin, edited: None, former: Vec::new(), needs_hash: false }
    }

    pub fn value(&self) -> &Value {
        self.edited.as_ref().unwrap_or(self.origin.value())
    }

    pub fn value_mut(&mut self) -> &mut Value {
        self.edited.get_or_insert_with(|| self.origin.value().clone())
    }

    /// Brings in the schemas that a CRD's value leaves out.
    pub fn load_fully(&mut self) {
        if self.kind() == "CustomResourceDefinition" {
            self.edited = Some(self.origin.with_value(self.value().clone()).full_value().clone());
        }
    }

    pub fn into_object(self) -> Object {
        match self.edited {
            Some(value) => self.origin.with_value(value),
            None => self.origin,
        }
    }

    pub fn kind(&self) -> &str {
        self.value().at("kind").text()
    }

    pub fn group_and_version(&self) -> (&str, &str) {
        let api_version = self.value().at("apiVersion").text();
        api_version.split_once('/').unwrap_or(("", api_version))
    }

    pub fn name(&self) -> &str {
        self.value().at("metadata").at("name").text()
    }

    pub fn stated_namespace(&self) -> &str {
        self.value().at("metadata").at("namespace").text()
    }

    /// The namespace by which kustomize compares it with others.
    pub fn namespace(&self) -> &str {
        self.effective(self.stated_namespace())
    }

    pub fn effective<'a>(&self, namespace: &'a str) -> &'a str {
        match namespace {
            _ if self.is_cluster_scoped() => "",
            "" => "default",
            stated => stated,
        }
    }

    pub fn is_cluster_scoped(&self) -> bool {
        let (group, _) = self.group_and_version();
        CLUSTER_SCOPED.contains(&self.kind()) && (!group.contains('.') || group.ends_with(".k8s.io"))
    }

    /// Whether the object is there only for other steps to read, and is left out of the result.
    pub fn is_local(&self) -> bool {
        let mark = &self.value()["metadata"]["annotations"]["config.kubernetes.io/local-config"];
        mark.as_str().is_some_and(|mark| mark != "false")
    }

    pub fn identity(&self) -> [&str; 4] {
        [self.value().at("apiVersion").text(), self.kind(), self.namespace(), self.name()]
    }

    /// The namespace and the name that it came with.
    pub fn original(&self) -> (&str, &str) {
        self.former.first().map_or((self.namespace(), self.name()), |(namespace, name)| (namespace, name))
    }

    /// Whether `other` has its type, and a namespace and name that it has or had.
    pub fn answers_to(&self, other: &Value) -> bool {
        let wanted = (self.effective(other["metadata"]["namespace"].text()), other["metadata"]["name"].text());
        let former = self.former.iter().map(|(namespace, name)| (namespace.as_str(), name.as_str()));
        other["kind"] == self.kind()
            && other["apiVersion"] == self.value()["apiVersion"]
            && former.chain([(self.namespace(), self.name())]).any(|held| held == wanted)
    }

    pub fn remember_name(&mut self) {
        self.former.push((self.namespace().to_owned(), self.name().to_owned()));
    }

    pub fn set(&mut self, path: &str, new: impl Into<Value>) {
        let new = new.into();
        visit(self.value_mut(), path, true, &mut |value| *value = new.clone());
    }

    /// Edits the value, and keeps no copy of it if that changes nothing.
    pub fn change(&mut self, edit: impl FnOnce(&mut Value)) {
        let was_untouched = self.edited.is_none();
        edit(self.value_mut());
        self.edited.take_if(|edited| was_untouched && edited == self.origin.value());
    }

    pub fn rename(&mut self, name: String) {
        self.remember_name();
        self.set("metadata/name", name);
    }

    /// Where the pod's `spec` is in a built-in kind that runs pods.
    pub fn pod_path(&self) -> Option<&'static str> {
        match self.kind() {
            "Pod" => Some("spec"),
            "PodTemplate" => Some("template/spec"),
            "CronJob" => Some("spec/jobTemplate/spec/template/spec"),
            "DaemonSet" | "Deployment" | "Job" | "ReplicaSet" | "ReplicationController" | "StatefulSet" => {
                Some("spec/template/spec")
            }
            _ => None,
        }
    }
}

/// The positions of the objects that have, or had, each name.
pub struct ResourceNames(HashMap<String, BTreeSet<usize>>);

impl ResourceNames {
    pub fn of(built: &[KustomizeResource]) -> Self {
        let mut names = Self(HashMap::default());
        built.iter().enumerate().for_each(|(index, resource)| names.add(index, resource));
        names
    }

    pub fn add(&mut self, index: usize, resource: &KustomizeResource) {
        for name in resource.former.iter().map(|(_, name)| name.as_str()).chain([resource.name()]) {
            self.0.entry(name.to_owned()).or_default().insert(index);
        }
    }

    pub fn find(&self, name: &str) -> impl Iterator<Item = usize> {
        self.0.get(name).into_iter().flatten().copied()
    }
}

/// The first key of a path such as `spec/volumes/name`, and the rest. A slash in a key is written `\/`.
fn first_key(path: &str) -> (Cow<'_, str>, &str) {
    let slash = path.match_indices('/').map(|(at, _)| at).find(|&at| !path[..at].ends_with('\\'));
    let (step, rest) = slash.map_or((path, ""), |at| (&path[..at], &path[at + 1..]));
    let key = step.trim_end_matches("[]");
    (if key.contains('\\') { key.replace("\\/", "/").into() } else { key.into() }, rest)
}

/// Calls `action` on each value at a path. With `create`, a missing field is made, as null if it is the last one.
pub fn visit(value: &mut Value, path: &str, create: bool, action: &mut dyn FnMut(&mut Value)) {
    if path.is_empty() {
        return action(value);
    }
    if create && value.is_null() {
        *value = Value::Object(Map::new());
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, path, create, action)),
        Value::Object(fields) => {
            let (key, rest) = first_key(path);
            if create {
                visit(fields.entry(key).or_insert(Value::Null), rest, create, action);
            } else if let Some(field) = fields.get_mut(&*key).filter(|field| !field.is_null()) {
                visit(field, rest, create, action);
            }
        }
        _ => {}
    }
}

/// Adds the entries of `pairs` to the mapping at `path`.
pub fn add_pairs(value: &mut Value, path: &str, create: bool, pairs: &Value) {
    if pairs.entries().next().is_none() {
        return;
    }
    visit(value, path, create, &mut |target| {
        let mut fields = target.as_object_mut().map(std::mem::take).unwrap_or_default();
        fields.extend(pairs.entries().map(|(key, value)| (key.clone(), value.clone())));
        *target = Value::Object(fields);
    });
}
