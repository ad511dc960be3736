//! Objects that are in sight but deployed by someone else: CRDs, classes, issuers, `argocd-cm`, Flux's controllers.

use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;

use crate::base::memo::locked;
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
    by_name: HashMap<SmolStr, Vec<Object>>,
    by_kind_and_namespace: HashMap<(SmolStr, SmolStr), Vec<Object>>,
    sought: Option<SoughtObjects>,
}

impl OtherObjects {
    pub fn new(objects: impl IntoIterator<Item = Object>) -> Self {
        let mut other_objects = Self::default();
        for object in objects {
            other_objects.by_name.entry(object.name().into()).or_default().push(object.clone());
            if let Some(namespace) = object.namespace() {
                let key = (object.kind().into(), namespace.into());
                other_objects.by_kind_and_namespace.entry(key).or_default().push(object.clone());
            }
            other_objects.by_kind.entry(object.kind().into()).or_default().push(object);
        }
        other_objects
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
        self.by_kind.get(kind).into_iter().flatten().filter(move |object| object.group() == group)
    }

    /// The objects of a kind that name this namespace.
    pub fn in_namespace<'a>(
        &'a self,
        group: &'a str,
        kind: &str,
        namespace: &str,
    ) -> impl Iterator<Item = &'a Object> + use<'a> {
        self.note(kind, Some(namespace));
        let found = self.by_kind_and_namespace.get(&(kind.into(), namespace.into()));
        found.into_iter().flatten().filter(move |object| object.group() == group)
    }

    /// An unknown namespace, on either side, matches any.
    pub fn find(&self, group: &str, kind: &str, name: &str, namespace: Option<&str>) -> Option<&Object> {
        let found = self.by_name.get(name).into_iter().flatten().find(|object| {
            object.is(group, kind) && object.namespace().zip(namespace).is_none_or(|(its, wanted)| its == wanted)
        });
        if found.is_none() {
            self.note(kind, if kind == "Namespace" { Some(name) } else { namespace });
        }
        found
    }
}
