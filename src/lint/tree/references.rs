//! The objects that a deploy names and cannot do without, wherever in its cluster they come from.

use serde_json::Value;

use super::TreeView;
use crate::catalog::ResourceScope;
use crate::gitops::{NodeId, ObjectName, OwnerKind};
use crate::manifest::{FieldPath, Fields, Object, field};
use crate::model::release::link_targets;
use crate::model::release::pods::Pods;
use crate::model::release::references::POD_CLASSES;

pub const SOURCE_KINDS: [&str; 6] =
    ["GitRepository", "OCIRepository", "HelmRepository", "HelmChart", "Bucket", "ExternalArtifact"];

/// Where the values of a chart that cannot be rendered name an object: the end of the path, and the kind.
const IN_VALUES: [(&[&str], &str); 8] = [
    (&["existingSecret"], "Secret"),
    (&["secretKeyRef", "name"], "Secret"),
    (&["secretRef", "name"], "Secret"),
    (&["secret", "secretName"], "Secret"),
    (&["configMapKeyRef", "name"], "ConfigMap"),
    (&["configMapRef", "name"], "ConfigMap"),
    (&["configMap", "name"], "ConfigMap"),
    (&["existingClaim"], "PersistentVolumeClaim"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReferenceRole {
    /// The owner's controller reads the target before it applies anything.
    Setting,
    /// The target is a credential of Flux, which is often made by hand.
    Credential,
    Namespace,
    Pod,
    /// The catalogue says that the holder's kind needs the target.
    Link,
    /// The values of a chart that cannot be rendered seem to name the target.
    Values,
}

pub struct ClusterReference<'a> {
    /// The node that is the holder, or that applies it.
    pub id: NodeId,
    pub holder: &'a Object,
    pub field: FieldPath,
    /// Joins the two in a sentence: "Deployment/web *mounts* Secret/shop/key".
    pub verb: &'static str,
    pub role: ReferenceRole,
    pub cluster: usize,
    /// The namespace is empty for a kind that has none.
    pub target: ObjectName,
}

impl<'a> TreeView<'a> {
    /// The references in an owner's own settings, but for `dependsOn`.
    pub(super) fn references_of_owner(&self, id: NodeId) -> Vec<ClusterReference<'a>> {
        let (node, mut found) = (&self.tree[id], Vec::new());
        let (holder, key, spec) = (&node.owner.object, &node.owner.key, node.owner.spec());
        let mut add = |field: FieldPath, verb, role, target: ObjectName| {
            if !target.name.is_empty() {
                found.push(ClusterReference { id, holder, field, verb, role, cluster: node.home, target });
            }
        };
        if node.owner.kind == OwnerKind::Application {
            let project = ObjectName::new("AppProject", "", spec["project"].text());
            add(field!["spec", "project"], "belongs to", ReferenceRole::Setting, project);
        }
        if node.owner.kind.is_flux() {
            for path in
                [field!["spec", "sourceRef"], field!["spec", "chartRef"], field!["spec", "chart", "spec", "sourceRef"]]
            {
                if let Some(source) = path.find(holder.value()).filter(|source| source["kind"].is_string()) {
                    add(path.join(field!["name"]), "has the source", ReferenceRole::Setting, key.refer(source));
                }
            }
            let lists = [
                (field!["spec", "valuesFrom"], "takes values from"),
                (field!["spec", "postBuild", "substituteFrom"], "takes variables from"),
            ];
            for (path, verb) in lists {
                for (index, entry) in path.find(holder.value()).map_or(&[][..], Fields::items).iter().enumerate() {
                    if entry["kind"].is_string() && !entry["optional"].is_true() {
                        add(path.join(field![index, "name"]), verb, ReferenceRole::Setting, key.refer(entry));
                    }
                }
            }
            for (setting, verb) in [("decryption", "decrypts with"), ("kubeConfig", "connects with")] {
                let secret = ObjectName::new("Secret", &key.namespace, spec[setting]["secretRef"]["name"].text());
                add(field!["spec", setting, "secretRef", "name"], verb, ReferenceRole::Credential, secret);
            }
        }
        found
    }

    /// The references of an owner, and of all that it applies.
    pub(super) fn references(&self, id: NodeId) -> Vec<ClusterReference<'a>> {
        let (node, mut found) = (&self.tree[id], self.references_of_owner(id));
        let default = self.tree.namespace_of(Some(id)).unwrap_or_default();
        let mut add = |holder, field, verb, role, target: ObjectName| {
            if !target.name.is_empty() {
                found.push(ClusterReference { id, holder, field, verb, role, cluster: node.target, target });
            }
        };
        let (owner, catalog) = (&node.owner.object, &self.settings.catalog);
        let stated = [field!["spec", "targetNamespace"], field!["spec", "destination", "namespace"]];
        let stated = stated.into_iter().find(|path| path.find(owner.value()).is_some_and(|name| name == default));
        let mut uses_default = !node.rendered().unseen_charts.is_empty();
        for object in node.rendered().objects.iter().filter(|object| is_deployed(object)) {
            let entry = catalog.entry(object.group(), object.kind());
            let namespace = object.namespace().unwrap_or(default);
            // kustomize gives a namespace even to custom resources that have none, so the scope must be known.
            if entry.as_ref().is_some_and(|entry| entry.scope == ResourceScope::Namespaced) {
                uses_default |= namespace == default;
                if namespace != default || stated.is_none() {
                    let target = ObjectName::new("Namespace", "", namespace);
                    add(object, field!["metadata", "namespace"], "goes to", ReferenceRole::Namespace, target);
                }
            }
            if let Some(pods) = Pods::of(object).filter(|pods| pods.are_as_written() && will_run(object)) {
                for to in pods.references() {
                    add(object, to.field, to.verb, ReferenceRole::Pod, ObjectName::new(to.kind, namespace, to.name));
                }
                for (key, _, kind) in POD_CLASSES {
                    let class = ObjectName::new(kind, "", pods.spec()[key].text());
                    add(object, pods.path(field![key]), "runs under", ReferenceRole::Pod, class);
                }
            }
            // An owner's links are those of its own node.
            for link in entry.iter().flat_map(|entry| &entry.needs).filter(|_| OwnerKind::of(object).is_none()) {
                let role = if object.group().ends_with(".fluxcd.io") {
                    ReferenceRole::Credential
                } else {
                    ReferenceRole::Link
                };
                let own =
                    Some(namespace).filter(|_| entry.as_ref().is_some_and(|it| it.scope == ResourceScope::Namespaced));
                for target in link_targets(link, object, own) {
                    let [kind] = target.kinds[..] else { continue };
                    let is_global =
                        catalog.entry(target.group, kind).is_none_or(|it| it.scope == ResourceScope::Cluster);
                    let namespace = target.namespace.as_deref().filter(|_| !is_global).unwrap_or_default();
                    add(object, field!["spec"], "needs", role, ObjectName::new(kind, namespace, &target.name));
                }
            }
        }
        if let Some(path) = stated.filter(|_| uses_default) {
            add(owner, path, "deploys to", ReferenceRole::Namespace, ObjectName::new("Namespace", "", default));
        }
        for (_, values) in &node.rendered().unseen_charts {
            in_values(values, &mut field!["spec", "values"], &mut |path, kind, name| {
                add(owner, path, "has values that name", ReferenceRole::Values, ObjectName::new(kind, default, name));
            });
        }
        found
    }
}

fn is_deployed(object: &Object) -> bool {
    object.annotation("helm.sh/hook").is_none_or(|events| !events.starts_with("test"))
        && object.annotation("argocd.argoproj.io/hook") != Some("Skip")
}

fn will_run(workload: &Object) -> bool {
    workload["spec"]["replicas"] != 0 && !workload["spec"]["suspend"].is_true()
}

fn in_values(value: &Value, path: &mut FieldPath, found: &mut impl FnMut(FieldPath, &str, &str)) {
    if value["enabled"] == false || value["optional"].is_true() {
        return;
    }
    for (steps, kind) in IN_VALUES.into_iter().filter(|(steps, _)| !value.at(steps[0])["optional"].is_true()) {
        if let Some(name) = steps.iter().fold(value, |value, step| value.at(step)).as_str() {
            found(path.join(FieldPath(steps.iter().map(|&step| step.into()).collect())), kind, name);
        }
    }
    let fields = value.entries().filter(|(_, inner)| inner.is_object() || inner.is_array());
    let items = value.items().iter().enumerate().map(|(index, item)| (index.into(), item));
    for (step, inner) in fields.map(|(key, inner)| (key.as_str().into(), inner)).chain(items) {
        path.0.push(step);
        in_values(inner, path, found);
        path.0.pop();
    }
}
