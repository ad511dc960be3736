//! The objects that a node needs and that another one deploys: its source, its values and variables, and the Secrets
//! and ConfigMaps of its pods.

use foldhash::HashMap;
use serde_json::Value;

use super::TreeView;
use super::order::{OrderEvent, Precedence, applied, ready};
use crate::gitops::NodeId;
use crate::gitops::{ObjectName, OwnerKind};
use crate::manifest::Fields;
use crate::model::release::pods::Pods;
use crate::waiter::flux;

/// Where a pod, or a chart's values, name a Secret or a ConfigMap: the field, the field in that, and the kind.
const REFERENCES: [(&str, &str, &str); 6] = [
    ("secretKeyRef", "name", "Secret"),
    ("secretRef", "name", "Secret"),
    ("secret", "secretName", "Secret"),
    ("configMapKeyRef", "name", "ConfigMap"),
    ("configMapRef", "name", "ConfigMap"),
    ("configMap", "name", "ConfigMap"),
];

/// The objects that controllers create, such as an ExternalSecret's Secret, by name, each with who deploys its origin.
type Products = HashMap<String, Vec<(ObjectName, Option<NodeId>)>>;

pub fn steps(view: &TreeView) -> Vec<(OrderEvent, OrderEvent, Precedence)> {
    let tree = view.tree;
    let mut products: HashMap<usize, Products> = HashMap::default();
    let mut steps = Vec::new();
    for id in tree.ids() {
        let node = &tree[id];
        for key in &node.resolution.requires {
            // If the provider needs the object too, then the bootstrap must have created it.
            let is_bootstraps =
                |provider| tree.lineage(provider).any(|above| tree[above].resolution.requires.contains(key));
            let provider = only(tree.clusters[node.home].objects.deployers(key)).filter(|&it| !is_bootstraps(it));
            steps.extend(provider.map(|provider| {
                (applied(id), applied(provider), Precedence::Needs { id, what: format!("reads {key}"), provider })
            }));
        }
        for key in mounted(view, id) {
            let made = products.entry(node.target).or_insert_with(|| products_in(view, node.target)).get(&key.name);
            let makers = made.into_iter().flatten().filter(|(made, _)| made.may_be(&key)).map(|(_, by)| *by);
            let provider = only(tree.clusters[node.target].objects.deployers(&key).chain(makers));
            steps.extend(provider.map(|provider| {
                (
                    ready(id),
                    applied(provider),
                    Precedence::Needs { id, what: format!("has pods that need {key}"), provider },
                )
            }));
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
        for object in rendered.objects.iter().filter(|object| Pods::of(object).is_some_and(|pods| pods.start_at_once()))
        {
            add_references(&object["spec"], object.namespace().unwrap_or(default), &mut keys);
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

fn products_in(view: &TreeView, cluster: usize) -> Products {
    let mut products = Products::default();
    for (by, rendered) in view.tree.applied_to(cluster) {
        for object in &rendered.objects {
            let Some(entry) = view.settings.catalog.entry(object.group(), object.kind()) else { continue };
            let own = ObjectName::of(object, view.tree.namespace_of(by));
            for link in &entry.provides {
                let name = link.name.evaluate(object.value(), &[]).unwrap_or_default();
                let made = link.kinds.iter().map(|kind| (ObjectName::new(kind, &own.namespace, name.text()), by));
                products.entry(name.text().to_owned()).or_default().extend(made);
            }
        }
    }
    products
}
