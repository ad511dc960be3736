//! Objects that are in sight but deployed by someone else: CRDs, classes, issuers, `argocd-cm`, Flux's controllers.

use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;

use super::view::{CRD_GROUP, CRD_KIND, defined_by};
use super::{LookupIndexes, ObjectLookup};
use crate::base::memo::locked;
use crate::base::namesakes::Namesakes;
use crate::manifest::Object;

/// What a rule has looked for outside its unit. A chart that has not been rendered may hold it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SoughtObject {
    pub kind: SmolStr,
    /// For a Namespace, its own name.
    pub namespace: Option<SmolStr>,
}

pub type SoughtObjects = Arc<Mutex<HashSet<SoughtObject>>>;

#[derive(Debug, Default)]
pub struct OtherObjects {
    by_kind: HashMap<SmolStr, Vec<Object>>,
    by_kind_and_name: HashMap<(SmolStr, SmolStr), Namesakes<Object>>,
    by_kind_and_namespace: HashMap<(SmolStr, SmolStr), Vec<Object>>,
    /// By the group and the kind that they define.
    crds: HashMap<(SmolStr, SmolStr), Vec<Object>>,
    lookups: LookupIndexes,
    /// Further objects, which come after these. Many clusters share them, and so their indexes.
    shared: Option<Arc<Self>>,
    sought: Option<SoughtObjects>,
}

impl OtherObjects {
    pub fn new(objects: impl IntoIterator<Item = Object>) -> Self {
        let mut other_objects = Self::default();
        for object in objects {
            let namesakes = other_objects.by_kind_and_name.entry((object.kind().into(), object.name().into()));
            namesakes.or_default().push(object.namespace().unwrap_or_default(), object.clone());
            if object.is(CRD_GROUP, CRD_KIND) {
                let (group, kind) = defined_by(&object);
                other_objects.crds.entry((group.into(), kind.into())).or_default().push(object.clone());
            }
            if let Some(namespace) = object.namespace() {
                let key = (object.kind().into(), namespace.into());
                other_objects.by_kind_and_namespace.entry(key).or_default().push(object.clone());
            }
            other_objects.by_kind.entry(object.kind().into()).or_default().push(object);
        }
        other_objects
    }

    pub fn followed_by(self, shared: Arc<Self>) -> Self {
        Self { shared: Some(shared), ..self }
    }

    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |layer| layer.shared.as_deref())
    }

    /// Notes in `sought` each look-up whose answer further objects could change.
    pub fn noting(self, sought: Option<SoughtObjects>) -> Self {
        Self { sought, ..self }
    }

    fn note(&self, kind: &str, namespace: Option<&str>) {
        if let Some(sought) = &self.sought {
            locked(sought).insert(SoughtObject { kind: kind.into(), namespace: namespace.map(Into::into) });
        }
    }

    pub fn of_kind<'a>(&'a self, group: &'a str, kind: &str) -> impl Iterator<Item = &'a Object> + use<'a> {
        self.note(kind, None);
        self.rendered_so_far(group, kind)
    }

    /// [`OtherObjects::of_kind`], without asking for more charts to be rendered.
    pub fn rendered_so_far<'a>(&'a self, group: &'a str, kind: &str) -> impl Iterator<Item = &'a Object> + use<'a> {
        let kind = SmolStr::from(kind);
        let found = self.layers().filter_map(move |layer| layer.by_kind.get(&kind));
        found.flatten().filter(move |object| object.group() == group)
    }

    /// Those of [`OtherObjects::of_kind`] that have this name.
    pub fn named<'a>(&'a self, group: &'a str, kind: &str, name: &str) -> impl Iterator<Item = &'a Object> + use<'a> {
        self.note(kind, None);
        self.namesakes(kind, name).flat_map(Namesakes::all).filter(move |object| object.group() == group)
    }

    fn namesakes<'a>(&'a self, kind: &str, name: &str) -> impl Iterator<Item = &'a Namesakes<Object>> + use<'a> {
        let key = (kind.into(), name.into());
        self.layers().filter_map(move |layer| layer.by_kind_and_name.get(&key))
    }

    /// Those of [`OtherObjects::of_kind`] that have this key.
    pub fn with_key(&self, lookup: &ObjectLookup, key: &str) -> Arc<[Object]> {
        self.lookups.get(lookup, key, self.of_kind(lookup.group, lookup.kind))
    }

    /// The CRDs that define a kind.
    pub fn crds<'a>(&'a self, group: &str, kind: &str) -> impl Iterator<Item = &'a Object> + use<'a> {
        self.note(CRD_KIND, None);
        let key = (group.into(), kind.into());
        self.layers().filter_map(move |layer| layer.crds.get(&key)).flatten()
    }

    /// The objects of a kind that name this namespace.
    pub fn in_namespace<'a>(
        &'a self,
        group: &'a str,
        kind: &str,
        namespace: &str,
    ) -> impl Iterator<Item = &'a Object> + use<'a> {
        self.note(kind, Some(namespace));
        let key = (kind.into(), namespace.into());
        let found = self.layers().filter_map(move |layer| layer.by_kind_and_namespace.get(&key));
        found.flatten().filter(move |object| object.group() == group)
    }

    /// An unknown namespace, on either side, matches any.
    pub fn find(&self, group: &str, kind: &str, name: &str, namespace: Option<&str>) -> Option<&Object> {
        let mut candidates =
            self.namesakes(kind, name).flat_map(|namesakes| namesakes.candidates(namespace.unwrap_or_default()));
        let found = candidates.find(|object| {
            object.is(group, kind) && object.namespace().zip(namespace).is_none_or(|(its, wanted)| its == wanted)
        });
        if found.is_none() {
            self.note(kind, if kind == "Namespace" { Some(name) } else { namespace });
        }
        found
    }
}
