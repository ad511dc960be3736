//! The revision that a release replaces.

use super::{Id, Release};
use crate::manifest::Object;

impl<'a> Release<'a> {
    pub fn previous_objects(&self) -> &'a [Object] {
        self.unit.previous.as_deref().unwrap_or_default()
    }

    /// Whether there is a previous revision, and it is known.
    pub fn is_upgrade(&self) -> bool {
        !self.previous_objects().is_empty()
    }

    /// The previous revision's objects of this name. A hook and an ordinary object may share one.
    pub fn previous_named(&self, group: &str, kind: &str, name: &str, namespace: Option<&str>) -> Vec<&'a Object> {
        if !self.is_upgrade() || name.is_empty() {
            return Vec::new();
        }
        let named = self.index.previous_by_name.get(&(kind, name), namespace).into_iter();
        named.map(|position| &self.previous_objects()[position]).filter(|old| old.group() == group).collect()
    }

    pub fn predecessors(&self, id: Id) -> Vec<&'a Object> {
        let object = self.object(id);
        self.previous_named(object.group(), object.kind(), object.name(), self.namespace(id))
    }

    /// The object's counterpart in the previous revision. Among several, prefers one with the same annotations.
    pub fn previous(&self, id: Id) -> Option<&'a Object> {
        let object = self.object(id);
        let is_annotated_alike = |old: &Object| old["metadata"]["annotations"] == object["metadata"]["annotations"];
        self.predecessors(id).into_iter().max_by_key(|old| is_annotated_alike(old))
    }
}
