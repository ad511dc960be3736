//! One cluster's owners, and the objects that they read from it.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::forest::NodeId;
use super::owner::{Key, Owner};
use crate::manifest::{Fields, Object};
use crate::model::facts::Facts;
use crate::waiter::flux::Controller;

pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";
/// The kind under which [`Readable`] keeps the Secrets that tell Argo CD of a cluster, apart from all the others.
pub const REGISTRATION: &str = "cluster Secret";

#[derive(Default)]
pub struct Cluster {
    pub name: String,
    /// It is a folder of `clusters/`.
    pub is_named: bool,
    /// The checkout holds the object that deploys the checkout, so nothing is applied from elsewhere.
    pub is_bootstrapped: bool,
    pub readable: Readable,
    /// The owners that deploy to it.
    pub deployers: Vec<NodeId>,
    /// The owners that live in it, by name.
    pub(super) owners: BTreeMap<String, Vec<NodeId>>,
    /// The clusters that it deploys to.
    pub(super) remotes: HashMap<String, usize>,
}

impl Cluster {
    pub fn controller(&self, owner: &Owner, facts: &Facts) -> Controller {
        let installed = |_: &str, kind: &str, name: &str| self.readable.get(&Key::new(kind, "", name));
        Controller::find(owner.kind.waiter(), Some(&owner.object), facts, installed)
    }

    /// The owners that live in it.
    pub fn members(&self) -> impl Iterator<Item = NodeId> {
        self.owners.values().flatten().copied()
    }
}

/// What owners read, by kind and name: sources, ConfigMaps, Secrets, inputs, and what shows a controller's version.
#[derive(Default)]
pub struct Readable(HashMap<String, BTreeMap<String, Vec<Entry>>>);

struct Entry {
    key: Key,
    object: Object,
    by: Option<NodeId>,
}

impl Readable {
    /// `namespace` is that of the objects that name none, and `by` the owner that deploys them.
    pub fn add(&mut self, objects: &[Object], namespace: Option<&str>, by: Option<NodeId>) {
        for object in objects {
            let mut store = |key: Key| {
                let namesakes = self.0.entry(key.kind.clone()).or_default().entry(key.name.clone()).or_default();
                namesakes.push(Entry { key, object: object.clone(), by });
            };
            let key = || Key::of(object, namespace);
            match (object.group(), object.kind()) {
                ("", "Secret") if object.label(SECRET_TYPE) == Some("cluster") => {
                    store(key());
                    store(Key { kind: REGISTRATION.to_owned(), ..key() });
                }
                ("", "ConfigMap" | "Secret") | ("source.toolkit.fluxcd.io" | "fluxcd.controlplane.io", _) => {
                    store(key())
                }
                ("apps", "Deployment") if object.name().ends_with("-controller") => store(key()),
                ("source.extensions.fluxcd.io", "ArtifactGenerator") => {
                    for artifact in object["spec"]["artifacts"].items() {
                        store(Key::new("ExternalArtifact", &key().namespace, artifact["name"].text()));
                    }
                }
                _ => {}
            }
        }
    }

    /// The last that was added, with an exact namespace before an unknown one.
    pub fn get(&self, key: &Key) -> Option<Object> {
        self.fitting(key).max_by_key(|entry| entry.key == *key).map(|entry| entry.object.clone())
    }

    /// The object, unless several that differ fit the key.
    pub fn only_one(&self, key: &Key) -> Option<Object> {
        let mut objects = self.fitting(key).map(|entry| &entry.object);
        objects.next().filter(|first| objects.all(|other| other.value() == first.value())).cloned()
    }

    /// Who deploys each object that fits the key. `None` stands for a root.
    pub fn deployers<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = Option<NodeId>> + 'a {
        self.fitting(key).map(|entry| entry.by)
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Object> {
        self.0.get(kind).into_iter().flat_map(BTreeMap::values).flatten().map(|entry| &entry.object)
    }

    fn fitting<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = &'a Entry> {
        let namesakes = self.0.get(&key.kind).and_then(|named| named.get(&key.name));
        namesakes.into_iter().flatten().filter(|entry| entry.key.may_be(key))
    }
}
