//! Which IngressClass, StorageClass or GatewayClass serves an object.

use std::collections::BTreeMap;

use super::{Id, Release};
use crate::model::facts::Class;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClassChoice {
    /// The kind has no classes, the object opts out of them, or it names none and no class is known.
    Unknown,
    /// The class that the object names, or the single default.
    One(String),
    /// No known class is the default. `certain` if the facts list every class of the cluster.
    NoDefault {
        certain: bool,
    },
    SeveralDefaults(Vec<String>),
}

impl ClassChoice {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::One(name) => Some(name),
            _ => None,
        }
    }
}

impl Release<'_> {
    pub fn class(&self, id: Id) -> ClassChoice {
        let Some(link) = self.entry(id).and_then(|entry| entry.class.as_ref()) else { return ClassChoice::Unknown };
        if let Some(named) = self.targets(id, link).into_iter().next() {
            return ClassChoice::One(named.name);
        }
        // A claim with an empty class, or with a volume of its own, asks for no provisioner.
        let spec = &self.object(id)["spec"];
        let Some(kind) = link.kinds.first().filter(|_| spec["storageClassName"] != "" && spec["volumeName"].is_null())
        else {
            return ClassChoice::Unknown;
        };
        let certain = self.settings.facts.classes(kind).is_some();
        let defaults = self.index.default_classes.get(kind, || {
            let classes = self.classes(&link.group, kind).into_values();
            classes.filter(|class| class.default).map(|class| class.name).collect()
        });
        match &defaults[..] {
            [] if !certain && self.of_kind(&link.group, kind).next().is_none() => ClassChoice::Unknown,
            [] => ClassChoice::NoDefault { certain },
            [only] => ClassChoice::One(only.clone()),
            _ => ClassChoice::SeveralDefaults(defaults),
        }
    }

    /// Whether a claim's class is `WaitForFirstConsumer`. `None` if the class is unknown.
    pub fn binds_on_first_use(&self, claim: Id) -> Option<bool> {
        let choice = self.class(claim);
        let name = choice.name()?;
        let declared = self.look_up("storage.k8s.io", "StorageClass", name, None).map(|class| Class::of(class.value()));
        let known = || self.settings.facts.classes("StorageClass")?.iter().find(|class| class.name == name).cloned();
        Some(declared.or_else(known)?.waits_for_consumer)
    }

    /// The cluster's classes, overridden by the unit's. The rest of a repository is left out, since it may describe
    /// several clusters, each with its own default.
    fn classes(&self, group: &str, kind: &str) -> BTreeMap<String, Class> {
        let known = self.settings.facts.classes(kind).unwrap_or_default().iter().cloned();
        let declared = self.of_kind(group, kind).map(|(_, class)| Class::of(class.value()));
        known.chain(declared).map(|class| (class.name.clone(), class)).collect()
    }
}
