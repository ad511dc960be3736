//! The objects that a node needs and that another one deploys: its source, its values and variables, and the Secrets
//! and ConfigMaps of its pods.

use serde_json::Value;

use super::TreeView;
use super::order::{OrderEvent, Precedence, applied, ready};
use crate::gitops::{NodeId, ObjectName, OwnerKind};
use crate::manifest::Fields;
use crate::model::release::pods::Pods;
use crate::waiter::flux;

/// Where the values of a chart that cannot be rendered name a Secret or a ConfigMap: the field, the field in that, and the kind.
const REFERENCES: [(&str, &str, &str); 6] = [
    ("secretKeyRef", "name", "Secret"),
    ("secretRef", "name", "Secret"),
    ("secret", "secretName", "Secret"),
    ("configMapKeyRef", "name", "ConfigMap"),
    ("configMapRef", "name", "ConfigMap"),
    ("configMap", "name", "ConfigMap"),
];

pub fn steps(view: &TreeView) -> Vec<(OrderEvent, OrderEvent, Precedence)> {
    let tree = view.tree;
    let mut steps = Vec::new();
    for id in tree.ids() {
        let node = &tree[id];
        let step = |event, what, provider| (event, applied(provider), Precedence::Needs { id, what, provider });
        for key in &node.resolution.requires {
            // If the provider needs the object too, then the bootstrap must have created it.
            let is_bootstraps =
                |provider| tree.lineage(provider).any(|above| tree[above].resolution.requires.contains(key));
            let provider = only(tree.clusters[node.home].objects.deployers(key)).filter(|&by| !is_bootstraps(by));
            steps.extend(provider.map(|provider| step(applied(id), format!("reads {key}"), provider)));
        }
        for key in mounted(view, id) {
            let namesakes = view.providers(node.target).namesakes(&key).iter();
            let provider = only(namesakes.filter(|provider| provider.key.may_be(&key)).map(|provider| provider.by));
            steps.extend(provider.map(|provider| step(ready(id), format!("has pods that need {key}"), provider)));
        }
    }
    steps
}

fn only(mut providers: impl Iterator<Item = Option<NodeId>>) -> Option<NodeId> {
    let first = providers.next()?;
    first.filter(|_| providers.all(|other| other == first))
}

/// The Secrets and ConfigMaps of a node's pods, if the node waits for its pods and something waits for the node.
fn mounted(view: &TreeView, id: NodeId) -> Vec<ObjectName> {
    let (owner, rendered) = (&view.tree[id].owner, view.tree[id].rendered());
    let waits = match owner.kind {
        OwnerKind::HelmRelease => flux::waits(&owner.object),
        kind => kind == OwnerKind::Application || kind == OwnerKind::Kustomization && owner.spec()["wait"].is_true(),
    };
    let mut keys = Vec::new();
    if waits && view.order.is_awaited(id) {
        let default = view.tree.namespace_of(Some(id)).unwrap_or_default();
        for object in &rendered.objects {
            let references =
                Pods::of(object).filter(|pods| pods.start_at_once()).into_iter().flat_map(Pods::references);
            let data = references.filter(|reference| matches!(reference.kind, "Secret" | "ConfigMap"));
            keys.extend(data.map(|to| ObjectName::new(to.kind, object.namespace().unwrap_or(default), to.name)));
        }
        rendered.unseen_charts.iter().for_each(|(_, values)| add_references(values, default, &mut keys));
    }
    keys
}

fn add_references(value: &Value, namespace: &str, keys: &mut Vec<ObjectName>) {
    if value["enabled"] == false || value["optional"].is_true() {
        return;
    }
    keys.extend(value["existingSecret"].as_str().map(|name| ObjectName::new("Secret", namespace, name)));
    for (field, inner, kind) in REFERENCES.into_iter().filter(|(field, ..)| !value[field]["optional"].is_true()) {
        keys.extend(value[field][inner].as_str().map(|name| ObjectName::new(kind, namespace, name)));
    }
    let inner = value.entries().map(|(_, field)| field).chain(value.items());
    inner
        .filter(|inner| inner.is_object() || inner.is_array())
        .for_each(|inner| add_references(inner, namespace, keys));
}
