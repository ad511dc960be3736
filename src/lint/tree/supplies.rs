//! The objects that a node needs and that another one deploys: its source, its values and variables, and the Secrets
//! and ConfigMaps of its pods.

use foldhash::HashMap;
use serde_json::Value;

use super::Scene;
use super::order::{Event, Step, applied, ready};
use crate::manifest::Fields;
use crate::model::release::pods::Pods;
use crate::repo::tree::forest::NodeId;
use crate::repo::tree::owner::{Key, Kind};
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

/// What controllers make of a cluster's objects, as of an ExternalSecret, by name, with who deploys the maker.
type Products = HashMap<String, Vec<(Key, Option<NodeId>)>>;

pub fn steps(scene: &Scene) -> Vec<(Event, Event, Step)> {
    let forest = scene.forest;
    let mut products: HashMap<usize, Products> = HashMap::default();
    let mut steps = Vec::new();
    for id in forest.ids() {
        let node = &forest[id];
        for key in &node.deployed.requires {
            // What its own provider cannot do without was there first, from the bootstrap.
            let is_bootstraps =
                |provider| forest.lineage(provider).any(|above| forest[above].deployed.requires.contains(key));
            let provider = only(forest.clusters[node.home].readable.deployers(key)).filter(|&it| !is_bootstraps(it));
            steps.extend(provider.map(|provider| {
                (applied(id), applied(provider), Step::Needs { id, what: format!("reads {key}"), provider })
            }));
        }
        for key in mounted(scene, id) {
            let made = products.entry(node.target).or_insert_with(|| products_in(scene, node.target)).get(&key.name);
            let makers = made.into_iter().flatten().filter(|(made, _)| made.may_be(&key)).map(|(_, by)| *by);
            let provider = only(forest.clusters[node.target].readable.deployers(&key).chain(makers));
            steps.extend(provider.map(|provider| {
                (ready(id), applied(provider), Step::Needs { id, what: format!("has pods that need {key}"), provider })
            }));
        }
    }
    steps
}

fn only(mut providers: impl Iterator<Item = Option<NodeId>>) -> Option<NodeId> {
    let first = providers.next()?;
    first.filter(|_| providers.all(|other| other == first))
}

/// What the pods need on which a node waits, where something waits on that node.
fn mounted(scene: &Scene, id: NodeId) -> Vec<Key> {
    let (owner, deployed) = (&scene.forest[id].owner, &scene.forest[id].deployed);
    let waits = match owner.kind {
        Kind::HelmRelease => flux::waits(&owner.object),
        kind => kind == Kind::Application || kind == Kind::Kustomization && owner.spec()["wait"].is_true(),
    };
    let mut keys = Vec::new();
    if waits && scene.order.is_awaited(id) {
        let default = deployed.namespace.as_deref().unwrap_or_default();
        for object in deployed.objects.iter().filter(|object| Pods::of(object).is_some_and(|pods| pods.start_at_once()))
        {
            add_references(&object["spec"], object.namespace().unwrap_or(default), &mut keys);
        }
        deployed.unseen_charts.iter().for_each(|(_, values)| add_references(values, default, &mut keys));
    }
    keys
}

fn add_references(value: &Value, namespace: &str, keys: &mut Vec<Key>) {
    if value["enabled"] == false || value["optional"].is_true() {
        return;
    }
    keys.extend(value["existingSecret"].as_str().map(|name| Key::new("Secret", namespace, name)));
    for (field, inner, kind) in REFERENCES.into_iter().filter(|(field, ..)| !value[field]["optional"].is_true()) {
        keys.extend(value[field][inner].as_str().map(|name| Key::new(kind, namespace, name)));
    }
    let inner = value.entries().map(|(_, field)| field).chain(value.items());
    inner
        .filter(|inner| inner.is_object() || inner.is_array())
        .for_each(|inner| add_references(inner, namespace, keys));
}

fn products_in(scene: &Scene, cluster: usize) -> Products {
    let mut products = Products::default();
    for (by, deployed) in scene.forest.applied_to(cluster) {
        for object in &deployed.objects {
            let Some(entry) = scene.settings.catalog.entry(object.group(), object.kind()) else { continue };
            let own = Key::of(object, deployed.namespace.as_deref());
            for link in &entry.provides {
                let name = link.name.evaluate(object.value(), &[]).unwrap_or_default();
                let made = link.kinds.iter().map(|kind| (Key::new(kind, &own.namespace, name.text()), by));
                products.entry(name.text().to_owned()).or_default().extend(made);
            }
        }
    }
    products
}
