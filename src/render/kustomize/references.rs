//! Makes references follow the objects that a prefix, a hash or a namespace renamed.

use foldhash::HashMap;
use serde_json::Value;

use super::resource::{KustomizeResource, visit};
use crate::manifest::Fields;

/// A field of `holder` that names an object of the kind `target`. An empty holder is any kind.
pub struct NameReference {
    target: String,
    holder: String,
    holder_group: String,
    path: String,
}

/// The kind referred to, and the path from a pod's `spec`.
const IN_PODS: &[(&str, &str)] = &[
    ("ConfigMap", "containers/env/valueFrom/configMapKeyRef/name"),
    ("ConfigMap", "containers/envFrom/configMapRef/name"),
    ("ConfigMap", "initContainers/env/valueFrom/configMapKeyRef/name"),
    ("ConfigMap", "initContainers/envFrom/configMapRef/name"),
    ("ConfigMap", "volumes/configMap/name"),
    ("ConfigMap", "volumes/projected/sources/configMap/name"),
    ("PersistentVolumeClaim", "volumes/persistentVolumeClaim/claimName"),
    ("PriorityClass", "priorityClassName"),
    ("Secret", "containers/env/valueFrom/secretKeyRef/name"),
    ("Secret", "containers/envFrom/secretRef/name"),
    ("Secret", "imagePullSecrets/name"),
    ("Secret", "initContainers/env/valueFrom/secretKeyRef/name"),
    ("Secret", "initContainers/envFrom/secretRef/name"),
    ("Secret", "volumes/projected/sources/secret/name"),
    ("Secret", "volumes/secret/secretName"),
    ("ServiceAccount", "serviceAccountName"),
];

/// The kinds referred to, and the path, for each other kind that holds references.
fn in_kind(kind: &str) -> &'static [(&'static [&'static str], &'static str)] {
    match kind {
        "APIService" => &[(&["Service"], "spec/service/name")],
        "ClusterRole" => &[(&["ConfigMap", "Secret", "PersistentVolume"], "rules/resourceNames")],
        "ClusterRoleBinding" | "RoleBinding" => {
            &[(&["Role", "ClusterRole"], "roleRef/name"), (&["ServiceAccount"], "subjects")]
        }
        "HorizontalPodAutoscaler" => {
            &[(&["Deployment", "ReplicationController", "ReplicaSet", "StatefulSet"], "spec/scaleTargetRef/name")]
        }
        "Ingress" => &[
            (&["ConfigMap"], r"metadata/annotations/nginx.ingress.kubernetes.io\/fastcgi-params-configmap"),
            (&["Secret"], r"metadata/annotations/ingress.kubernetes.io\/auth-secret"),
            (&["Secret"], r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-secret"),
            (&["Secret"], r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-tls-secret"),
            (&["Secret"], "spec/tls/secretName"),
            (&["Service"], "spec/backend/serviceName"),
            (&["Service"], "spec/defaultBackend/service/name"),
            (&["Service"], "spec/rules/http/paths/backend/service/name"),
            (&["Service"], "spec/rules/http/paths/backend/serviceName"),
        ],
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            &[(&["Service"], "webhooks/clientConfig/service")]
        }
        "PersistentVolume" => {
            &[(&["Secret"], "spec/azureFile/secretName"), (&["StorageClass"], "spec/storageClassName")]
        }
        "PersistentVolumeClaim" => {
            &[(&["PersistentVolume"], "spec/volumeName"), (&["StorageClass"], "spec/storageClassName")]
        }
        "Role" => &[(&["ConfigMap", "Secret"], "rules/resourceNames")],
        "Service" => &[(&["Secret"], "spec/template/spec/containers/env/valueFrom/secretKeyRef/name")],
        "ServiceAccount" => &[(&["Secret"], "imagePullSecrets/name")],
        "StatefulSet" => &[
            (&["Service"], "spec/serviceName"),
            (&["StorageClass"], "spec/volumeClaimTemplates/spec/storageClassName"),
        ],
        "StorageClass" => &[
            (&["Secret"], "parameters/adminSecretName"),
            (&["Secret"], "parameters/secretName"),
            (&["Secret"], "parameters/secretRef"),
            (&["Secret"], "parameters/userSecretName"),
        ],
        "ValidatingAdmissionPolicyBinding" => &[(&["ValidatingAdmissionPolicy"], "spec/policyName")],
        _ => &[],
    }
}

/// The references that a file of `configurations` adds.
pub fn configured(configuration: &Value) -> Result<Vec<NameReference>, String> {
    if let Some((key, _)) = configuration.entries().find(|(key, _)| *key != "nameReference") {
        return Err(format!("it configures `{key}`"));
    }
    let mut references = Vec::new();
    for entry in configuration["nameReference"].items() {
        references.extend(entry["fieldSpecs"].items().iter().map(|field| NameReference {
            target: entry["kind"].text().to_owned(),
            holder: field["kind"].text().to_owned(),
            holder_group: field["group"].text().to_owned(),
            path: field["path"].text().trim_start_matches('/').to_owned(),
        }));
    }
    Ok(references)
}

/// An object that once went by some name.
struct Renamed {
    name: String,
    /// As written, so empty for a cluster-scoped kind.
    stated_namespace: String,
    namespace: String,
    first_namespace: String,
}

pub fn update(built: &mut [KustomizeResource], configured: &[NameReference]) -> Result<(), String> {
    let mut by_former_name: HashMap<(String, String), Vec<Renamed>> = HashMap::default();
    for resource in built.iter() {
        for (_, former) in &resource.former {
            by_former_name.entry((resource.kind().to_owned(), former.clone())).or_default().push(Renamed {
                name: resource.name().to_owned(),
                stated_namespace: resource.stated_namespace().to_owned(),
                namespace: resource.namespace().to_owned(),
                first_namespace: resource.original().0.to_owned(),
            });
        }
    }
    let mut outcome = Ok(());
    for holder in built.iter_mut().filter(|_| !by_former_name.is_empty()) {
        let (reach, fields) = (reach(holder), fields(holder, configured));
        let mut follow = |kind: &str, field: &mut Value| {
            let references = match field {
                Value::Array(items) => items.as_mut_slice(),
                single => std::slice::from_mut(single),
            };
            for reference in references {
                let name = reference.as_str().unwrap_or(reference["name"].text());
                let known = by_former_name.get(&(kind.to_owned(), name.to_owned())).into_iter().flatten();
                let in_reach = |renamed: &&Renamed| reach.is_empty() || reach.contains(&renamed.namespace);
                if let Err(doubt) = redirect(reference, known.filter(in_reach).collect()) {
                    outcome = Err(doubt);
                }
            }
        };
        if !fields.is_empty() {
            holder.change(|value| {
                for (kind, path) in &fields {
                    visit(value, path, false, &mut |field| follow(kind, field));
                }
            });
        }
    }
    outcome
}

/// The namespaces whose objects `holder` can name. Empty for all of them.
fn reach(holder: &KustomizeResource) -> Vec<String> {
    if holder.is_cluster_scoped() {
        return Vec::new();
    }
    let subjects = holder.value()["subjects"].items().iter().filter_map(|subject| subject["namespace"].as_str());
    ["", holder.namespace()].into_iter().chain(subjects).map(str::to_owned).collect()
}

fn fields<'a>(holder: &KustomizeResource, configured: &'a [NameReference]) -> Vec<(&'a str, String)> {
    let mut fields = Vec::new();
    if let Some(pod) = holder.pod_path() {
        fields.extend(IN_PODS.iter().map(|(kind, path)| (*kind, format!("{pod}/{path}"))));
    }
    for (kinds, path) in in_kind(holder.kind()) {
        let meant = |kind: &&&str| *path != "roleRef/name" || holder.value()["roleRef"]["kind"] == **kind;
        fields.extend(kinds.iter().filter(meant).map(|kind| (*kind, (*path).to_owned())));
    }
    let fits = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
    let own = configured.iter().filter(|reference| {
        fits(&reference.holder, holder.kind()) && fits(&reference.holder_group, holder.group_and_version().0)
    });
    fields.extend(own.map(|reference| (reference.target.as_str(), reference.path.clone())));
    fields
}

/// A reference is a name, or a mapping with a name and perhaps a namespace.
fn redirect(reference: &mut Value, mut candidates: Vec<&Renamed>) -> Result<(), String> {
    if let Some(namespace) = reference["namespace"].as_str() {
        let by_first = candidates.iter().any(|renamed| renamed.first_namespace == namespace);
        candidates.retain(|renamed| namespace == if by_first { &renamed.first_namespace } else { &renamed.namespace });
    }
    let Some(chosen) = candidates.first() else { return Ok(()) };
    let differs =
        |other: &&Renamed| other.name != chosen.name || reference.is_object() && other.namespace != chosen.namespace;
    if candidates.iter().any(differs) {
        return Err(format!("a reference may mean {} or another renamed object", chosen.name));
    }
    match reference {
        Value::Object(fields) => {
            fields.insert("name".to_owned(), chosen.name.as_str().into());
            if !chosen.stated_namespace.is_empty() {
                fields.insert("namespace".to_owned(), chosen.stated_namespace.as_str().into());
            }
        }
        name => *name = chosen.name.as_str().into(),
    }
    Ok(())
}
