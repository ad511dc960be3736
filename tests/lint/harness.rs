//! Small manifests to build a case from, and the questions that tests ask of one.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{run, waitlint};

pub const WAVE: &str = "argocd.argoproj.io/sync-wave";
pub const HOOK: &str = "helm.sh/hook";

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}})
}

pub trait Build: Sized {
    /// Sets the field at a dotted path.
    fn with(self, path: &str, value: Value) -> Self;
    fn annotated(self, key: &str, value: &str) -> Self;

    fn pod(self, key: &str, value: Value) -> Self {
        self.with(&format!("spec.template.spec.{key}"), value)
    }

    /// Has the first container mount a Secret.
    fn mounting(self, secret: &str) -> Self;
}

impl Build for Value {
    fn with(mut self, path: &str, value: Value) -> Self {
        *path.split('.').fold(&mut self, |parent, key| &mut parent[key]) = value;
        self
    }

    fn mounting(mut self, secret: &str) -> Self {
        self["spec"]["template"]["spec"]["containers"][0]["volumeMounts"] = json!([{"name": "v", "mountPath": "/v"}]);
        self.pod("volumes", json!([{"name": "v", "secret": {"secretName": secret}}]))
    }

    fn annotated(mut self, key: &str, value: &str) -> Self {
        self["metadata"]["annotations"][key] = value.into();
        self
    }
}

pub fn workload(kind: &str, name: &str) -> Value {
    object("apps/v1", kind, name)
        .with("spec.selector.matchLabels.app", name.into())
        .with("spec.template.metadata.labels.app", name.into())
        .pod("containers", json!([{"name": "main", "image": "example.com/app"}]))
}

pub fn deployment(name: &str) -> Value {
    workload("Deployment", name)
}

pub fn job(name: &str) -> Value {
    object("batch/v1", "Job", name)
        .pod("restartPolicy", "Never".into())
        .pod("containers", json!([{"name": "main", "image": "example.com/job"}]))
}

pub fn secret(name: &str) -> Value {
    object("v1", "Secret", name)
}

pub fn service(name: &str) -> Value {
    object("v1", "Service", name).with("spec", json!({"selector": {"app": name}, "ports": [{"port": 443}]}))
}

pub fn load_balancer(name: &str) -> Value {
    service(name).with("spec.type", "LoadBalancer".into())
}

pub fn ingress(name: &str) -> Value {
    object("networking.k8s.io/v1", "Ingress", name)
        .with("spec.ingressClassName", "edge".into())
        .with("spec.defaultBackend.service", json!({"name": "backend", "port": {"number": 80}}))
}

pub fn tenant_gateway() -> Value {
    object("gateway.cozystack.io/v1alpha1", "TenantGateway", "main").with("spec.apex", "example.org".into())
}

pub fn certificate(name: &str) -> Value {
    object("cert-manager.io/v1", "Certificate", name)
        .with("spec", json!({"secretName": name, "issuerRef": {"name": "issuer"}}))
}

pub fn volume_claim(name: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    object("v1", "PersistentVolumeClaim", name).with("spec", spec)
}

pub fn storage_class(name: &str) -> Value {
    object("storage.k8s.io/v1", "StorageClass", name).with("provisioner", "example.com/disk".into())
}

/// The CRD of [`widget`], with this schema.
pub fn widget_crd(schema: Value) -> Value {
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let names = json!({"kind": "Widget", "plural": "widgets"});
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com")
        .with("spec", json!({"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]}))
}

pub fn application(name: &str) -> Value {
    object("argoproj.io/v1alpha1", "Application", name).with("spec", json!({"project": "default", "destination": {}}))
}

pub fn flux_kustomization(name: &str) -> Value {
    let spec = json!({"interval": "1h", "prune": true, "sourceRef": {"kind": "GitRepository", "name": "fleet"}});
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name).with("spec", spec)
}

/// A container with these further fields.
pub fn container(name: &str, fields: Value) -> Value {
    fields.with("name", name.into()).with("image", "example.com/app".into())
}

pub fn widget() -> Value {
    object("example.com/v1", "Widget", "zed")
}

/// A backend, its Service, and a webhook on one resource with `extra` fields.
pub fn webhook(group: &str, resource: &str, extra: Value) -> Vec<Value> {
    let mut webhook = json!({
        "name": "checker.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": "checker", "namespace": "shop"}},
        "rules": [{"apiGroups": [group], "apiVersions": ["v9"], "operations": ["CREATE"], "resources": [resource]}],
    });
    webhook.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "checker"},
        "webhooks": [webhook],
    });
    vec![deployment("checker"), service("checker"), configuration]
}

pub fn and(mut objects: Vec<Value>, more: Value) -> Vec<Value> {
    objects.push(more);
    objects
}

pub fn yaml(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{}", serde_yaml::to_string(object).unwrap())).collect()
}

pub fn read(text: &str) -> Vec<Value> {
    serde_yaml::Deserializer::from_str(text).map(|document| Value::deserialize(document).unwrap()).collect()
}

pub fn findings_in(args: &str, text: &str) -> Vec<Value> {
    let ran = run(waitlint(&["check", "--format", "json", "-"]).args(args.split_whitespace()), text);
    assert!(ran.code < 2, "{ran:?}");
    ran.json()["findings"].as_array().unwrap().clone()
}

pub fn findings(args: &str, objects: &[Value]) -> Vec<Value> {
    findings_in(args, &yaml(objects))
}

/// `SEVERITY RULE Kind/name`.
pub fn brief(finding: &Value) -> String {
    let text = |pointer: &str| finding.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    format!("{} {} {}/{}", text("/severity"), text("/rule"), text("/object/kind"), text("/object/name"))
}

/// The errors and warnings under one waiter. `args` starts with its name.
pub fn faults(args: &str, objects: &[Value]) -> Vec<String> {
    everything(args, objects).into_iter().filter(|line| !line.starts_with("note")).collect()
}

pub fn everything(args: &str, objects: &[Value]) -> Vec<String> {
    findings(&format!("--waiter {args}"), objects).iter().map(brief).collect()
}

pub const NONE: [&str; 0] = [];

/// The objects after `render`, which a second pass must leave as they are.
pub fn rendered(args: &str, objects: &[Value]) -> Vec<Value> {
    let pass =
        |text: &str| run(waitlint(&["render", "--waiter"]).args(args.split_whitespace()), text).expect_code(0).stdout;
    let first = pass(&yaml(objects));
    assert_eq!(pass(&first), first, "a second pass changed it");
    read(&first)
}

/// A file that lasts as long as the value, and the argument that names it.
pub fn facts(facts: Value) -> (tempfile::NamedTempFile, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), facts.with("version", 1.into()).to_string()).unwrap();
    let argument = format!("--facts {}", file.path().display());
    (file, argument)
}
