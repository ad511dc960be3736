//! One cluster's owners, and the objects that they read from it.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::owner::{ObjectName, Owner};
use crate::base::namesakes::Namesakes;
use crate::manifest::{Fields, Object};
use crate::model::facts::Facts;
use crate::waiter::SECRET_TYPE;
use crate::waiter::flux::Controller;

/// An owner's position in the tree.
pub type NodeId = usize;

/// The kind under which [`ClusterObjects`] keeps the Secrets that tell Argo CD of a cluster, apart from all the others.
pub const REGISTRATION: &str = "cluster Secret";

#[derive(Default)]
pub struct Cluster {
    /// The folder of its roots, from the top of the checkout, or else the address that an owner gives it.
    pub name: String,
    /// Its roots lie in a folder of `clusters/`.
    pub is_named: bool,
    /// The checkout holds the object that deploys the checkout, so nothing is applied from elsewhere.
    pub is_bootstrapped: bool,
    pub objects: ClusterObjects,
    /// The positions of its roots in the tree.
    pub roots: Vec<usize>,
    /// The owners that deploy to it.
    pub deployers: Vec<NodeId>,
    /// The owners that live in it, by name.
    pub(super) owners: BTreeMap<String, Namesakes<NodeId>>,
    /// The clusters that it deploys to.
    pub(super) remotes: HashMap<String, usize>,
}

impl Cluster {
    pub fn controller(&self, owner: &Owner, facts: &Facts) -> Controller {
        let installed = |_: &str, kind: &str, name: &str| self.objects.get(&ObjectName::new(kind, "", name));
        Controller::find(owner.kind.waiter(), Some(&owner.object), facts, installed)
    }

    /// The owners that live in it.
    pub fn members(&self) -> impl Iterator<Item = NodeId> {
        self.owners.values().flat_map(Namesakes::all).copied()
    }
}

/// What owners read, by kind and name: sources, ConfigMaps, Secrets, inputs, and what shows a controller's version.
#[derive(Default)]
pub struct ClusterObjects(HashMap<String, BTreeMap<String, Namesakes<AppliedObject>>>);

struct AppliedObject {
    key: ObjectName,
    object: Object,
    by: Option<NodeId>,
}

impl ClusterObjects {
    /// `namespace` is the default namespace, and `by` the owner that deploys the objects.
    pub fn add(&mut self, objects: &[Object], namespace: Option<&str>, by: Option<NodeId>) {
        for object in objects {
            let mut store = |key: ObjectName| {
                let namesakes = self.0.entry(key.kind.clone()).or_default().entry(key.name.clone()).or_default();
                namesakes.push(&key.namespace.clone(), AppliedObject { key, object: object.clone(), by });
            };
            let key = || ObjectName::of(object, namespace);
            match (object.group(), object.kind()) {
                ("", "Secret") if object.label(SECRET_TYPE) == Some("cluster") => {
                    store(key());
                    store(ObjectName { kind: REGISTRATION.to_owned(), ..key() });
                }
                ("", "ConfigMap" | "Secret") | ("source.toolkit.fluxcd.io" | "fluxcd.controlplane.io", _) => {
                    store(key())
                }
                ("apps", "Deployment") if object.name().ends_with("-controller") => store(key()),
                ("source.extensions.fluxcd.io", "ArtifactGenerator") => {
                    for artifact in object["spec"]["artifacts"].items() {
                        store(ObjectName::new("ExternalArtifact", &key().namespace, artifact["name"].text()));
                    }
                }
                _ => {}
            }
        }
    }

    /// The object that was added last. One in the very namespace outranks one whose namespace is unknown.
    pub fn get(&self, key: &ObjectName) -> Option<Object> {
        self.fitting(key).max_by_key(|entry| entry.key == *key).map(|entry| entry.object.clone())
    }

    /// The object, unless several that differ fit the key.
    pub fn only_one(&self, key: &ObjectName) -> Option<Object> {
        let mut objects = self.fitting(key).map(|entry| &entry.object);
        objects.next().filter(|first| objects.all(|other| other.value() == first.value())).cloned()
    }

    /// Who deploys each object that fits the key. `None` stands for a root.
    pub fn deployers<'a>(&'a self, key: &'a ObjectName) -> impl Iterator<Item = Option<NodeId>> + 'a {
        self.fitting(key).map(|entry| entry.by)
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Object> {
        self.0.get(kind).into_iter().flat_map(BTreeMap::values).flat_map(Namesakes::all).map(|entry| &entry.object)
    }

    fn fitting<'a>(&'a self, key: &'a ObjectName) -> impl Iterator<Item = &'a AppliedObject> {
        let namesakes = self.0.get(&key.kind).and_then(|named| named.get(&key.name));
        namesakes
            .into_iter()
            .flat_map(|namesakes| namesakes.candidates(&key.namespace))
            .filter(|entry| entry.key.may_be(key))
    }
}
