//! Indexes a unit's objects, and looks up their catalogue entries, CRDs and policies.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use serde_json::Value;

use super::pods::Pods;
use super::{LookupIndexes, ObjectLookup, Scoped, Settings, Unit, selector};
use crate::base::memo::Memo;
use crate::base::parallel::Spread;
use crate::catalog::{self, Entry, GroupKind, ProductLists, ResourceScope, StatusFault, Trait};
use crate::manifest::{Fields, Object};
use crate::model::policy::{Authority, Decision};

pub(super) const CRD_GROUP: &str = "apiextensions.k8s.io";
pub(super) const CRD_KIND: &str = "CustomResourceDefinition";

/// An object's position in its unit.
pub type Id = usize;

/// The objects of one group, version and kind.
#[derive(Default)]
struct SameKind {
    members: Vec<Id>,
    entry: OnceLock<Option<Arc<Entry>>>,
    crd: OnceLock<Option<Object>>,
}

pub struct Release<'a> {
    pub unit: &'a Unit,
    pub settings: &'a Settings,
    pub(super) index: Arc<ReleaseIndex<'a>>,
}

#[derive(Default)]
pub(super) struct ReleaseIndex<'a> {
    families: Vec<SameKind>,
    family_of: Vec<usize>,
    families_by_kind: HashMap<&'a str, Vec<usize>>,
    by_name: Scoped<'a, (&'a str, &'a str)>,
    by_pod_label: Scoped<'a, (&'a str, &'a str)>,
    by_kind: Scoped<'a, &'a str>,
    /// Indexes into the previous revision's objects.
    pub previous_by_name: Scoped<'a, (&'a str, &'a str)>,
    /// The unit's own CRDs, by the group and kind that they define.
    crds: HashMap<(&'a str, &'a str), Vec<Id>>,
    lookups: LookupIndexes,
    /// The workloads behind each Service.
    backends: Memo<Id, Vec<Id>>,
    /// The names of the default classes, by their kind.
    pub default_classes: Memo<String, Vec<String>>,
    /// For each object, the indexes of the traits in its catalogue entry that apply to it.
    traits: Vec<OnceLock<Vec<usize>>>,
}

/// Whether Kubernetes itself serves this API group.
pub fn is_built_in(group: &str) -> bool {
    const SERVED: &[&str] = &[
        "admissionregistration",
        "apiextensions",
        "apiregistration",
        "authentication",
        "authorization",
        "certificates",
        "coordination",
        "discovery",
        "events",
        "flowcontrol.apiserver",
        "internal.apiserver",
        "networking",
        "node",
        "rbac.authorization",
        "resource",
        "scheduling",
        "storage",
        "storagemigration",
    ];
    !group.contains('.') || group.strip_suffix(".k8s.io").is_some_and(|stem| SERVED.contains(&stem))
}

impl<'a> ReleaseIndex<'a> {
    fn of(unit: &'a Unit) -> Self {
        let mut index = Self { traits: vec![OnceLock::new(); unit.objects.len()], ..Self::default() };
        let namespace_of = |object: &'a Object| object.namespace().or(unit.namespace.as_deref());
        let mut known: HashMap<(&str, &str), usize> = HashMap::default();
        for (id, object) in unit.objects.iter().enumerate() {
            let (kind, namespace) = (object.kind(), namespace_of(object));
            let family = *known.entry((object.api_version(), kind)).or_insert_with(|| {
                index.families_by_kind.entry(kind).or_default().push(index.families.len());
                index.families.push(SameKind::default());
                index.families.len() - 1
            });
            index.families[family].members.push(id);
            index.family_of.push(family);
            if object.is(CRD_GROUP, CRD_KIND) {
                index.crds.entry(defined_by(object)).or_default().push(id);
            }
            index.by_name.insert((kind, object.name()), namespace, id);
            index.by_kind.insert(kind, namespace, id);
            for (key, value) in Pods::of(object).into_iter().flat_map(|pods| pods.labels().entries()) {
                index.by_pod_label.insert((key, value.text()), namespace, id);
            }
        }
        for (position, old) in unit.previous.as_deref().unwrap_or_default().iter().enumerate() {
            index.previous_by_name.insert((old.kind(), old.name()), namespace_of(old), position);
        }
        index
    }
}

impl<'a> Release<'a> {
    pub fn new(unit: &'a Unit, settings: &'a Settings) -> Self {
        Self { unit, settings, index: Arc::new(ReleaseIndex::of(unit)) }
    }

    /// Reuses these indexes for a unit that differs only in annotations that a deploy tool reads.
    pub fn annotated(&self, unit: &'a Unit) -> Self {
        Self { unit, settings: self.settings, index: self.index.clone() }
    }

    pub fn objects(&self) -> &'a [Object] {
        &self.unit.objects
    }

    pub fn object(&self, id: Id) -> &'a Object {
        &self.unit.objects[id]
    }

    pub fn each(&self) -> impl Iterator<Item = (Id, &'a Object)> + use<'a> {
        self.unit.objects.iter().enumerate()
    }

    /// The cluster's minor release of Kubernetes 1: as stated, such as `1.34` or `v1.34.2-eks`, or else by the facts.
    pub fn kubernetes_minor(&self) -> Option<u64> {
        let stated = self.unit.kube_version.as_deref().and_then(|it| it.split(['.', '-', '+']).nth(1)?.parse().ok());
        stated.or(self.settings.facts.file().kubernetes.as_ref().map(|version| version.minor))
    }

    pub fn spread(&self) -> Spread {
        Spread::over(self.objects().len())
    }

    /// The object's own namespace, or else the unit's.
    pub fn namespace(&self, id: Id) -> Option<&'a str> {
        self.object(id).namespace().or(self.unit.namespace.as_deref())
    }

    pub fn of_kind<'s>(&'s self, group: &'s str, kind: &str) -> impl Iterator<Item = (Id, &'a Object)> + use<'s, 'a> {
        let families = self.index.families_by_kind.get(kind).into_iter().flatten();
        families
            .flat_map(|&family| &self.index.families[family].members)
            .map(|&id| (id, self.object(id)))
            .filter(move |(_, object)| object.group() == group)
    }

    /// The first object with the same group and kind as `id`, in any version.
    pub fn first_of_kind(&self, id: Id) -> Id {
        let object = self.object(id);
        self.of_kind(object.group(), object.kind()).next().map_or(id, |(first, _)| first)
    }

    /// The objects of a kind in `namespace`. With `None`, only those whose namespace is also unknown.
    pub fn in_namespace(&self, group: &str, kind: &str, namespace: Option<&str>) -> Vec<Id> {
        let mut found = self.index.by_kind.get(&kind, namespace);
        found.retain(|&id| self.object(id).group() == group && (namespace.is_some() || self.namespace(id).is_none()));
        found
    }

    /// The unit's objects of this kind and name. A `namespace` of `None` matches any.
    pub fn find(&self, group: &str, kind: &str, name: &str, namespace: Option<&str>) -> Vec<Id> {
        let mut found = self.index.by_name.get(&(kind, name), namespace);
        found.retain(|&id| self.object(id).group() == group);
        found
    }

    /// Every object of a kind in the unit, then in the rest of the repository. May contain duplicates.
    pub fn all_known<'s>(&'s self, group: &'s str, kind: &str) -> impl Iterator<Item = &'s Object> + use<'s, 'a> {
        self.of_kind(group, kind).map(|(_, object)| object).chain(self.unit.other_objects.of_kind(group, kind))
    }

    /// Those of [`Release::all_known`] that have this name.
    pub fn all_named<'s>(
        &'s self,
        group: &'s str,
        kind: &str,
        name: &str,
    ) -> impl Iterator<Item = &'s Object> + use<'s, 'a> {
        let own = self.find(group, kind, name, None).into_iter().map(|id| self.object(id));
        own.chain(self.unit.other_objects.named(group, kind, name))
    }

    /// Those of [`Release::all_known`] that have this key.
    pub fn all_with_key(&self, lookup: &ObjectLookup, key: &str) -> impl Iterator<Item = Object> + use<> {
        let own = self.of_kind(lookup.group, lookup.kind).map(|(_, object)| object);
        let lists = [self.index.lookups.get(lookup, key, own), self.unit.other_objects.with_key(lookup, key)];
        lists.into_iter().flat_map(|list| (0..list.len()).map(move |position| list[position].clone()))
    }

    pub fn knows_key(&self, lookup: &ObjectLookup, key: &str) -> bool {
        self.all_with_key(lookup, key).next().is_some()
    }

    /// Whether the unit or the rest of its repository has an object of any kind on one list of products.
    pub fn sees_any(&self, list: fn(&ProductLists) -> &Vec<GroupKind>) -> bool {
        self.settings.catalog.products(list).any(|listed| self.all_known(&listed.group, &listed.kind).next().is_some())
    }

    /// An object by name, from the unit or else from the rest of the repository.
    pub fn look_up(&self, group: &str, kind: &str, name: &str, namespace: Option<&str>) -> Option<&'a Object> {
        match self.find(group, kind, name, namespace).first() {
            Some(&id) => Some(self.object(id)),
            None => self.unit.other_objects.find(group, kind, name, namespace),
        }
    }

    /// The workloads whose pods match a `LabelSelector`. A selector that requires no label value matches none.
    pub fn selected(&self, selector: &Value, namespace: Option<&str>) -> Vec<Id> {
        let size = |labels: &Vec<(&str, &str)>| -> usize {
            labels.iter().map(|label| self.index.by_pod_label.count(label, namespace)).sum()
        };
        let rarest = selector::demands(selector).min_by_key(size).unwrap_or_default();
        let mut found: Vec<Id> =
            rarest.iter().flat_map(|label| self.index.by_pod_label.get(label, namespace)).collect();
        found.retain(|&id| {
            Pods::of(self.object(id)).is_some_and(|pods| selector::matches(selector, |key| pods.labels()[key].as_str()))
        });
        found
    }

    /// The long-running workloads that a Service selects.
    pub fn behind(&self, service: Id) -> Vec<Id> {
        self.index.backends.get(&service, || {
            let selector = serde_json::json!({"matchLabels": self.object(service)["spec"]["selector"]});
            let mut found = self.selected(&selector, self.namespace(service));
            found.retain(|&id| Pods::of(self.object(id)).is_some_and(|pods| !pods.run_once()));
            found
        })
    }

    /// The Services that match a reference with `name` and `namespace`, and the workloads behind them.
    pub fn serving(&self, reference: &Value) -> (Vec<Id>, Vec<Id>) {
        let services = self.find("", "Service", reference["name"].text(), reference["namespace"].as_str());
        let backends = services.iter().flat_map(|&service| self.behind(service)).collect();
        (services, backends)
    }

    /// The workload that an autoscaler scales.
    pub fn scale_target(&self, autoscaler: Id) -> Vec<Id> {
        let target = &self.object(autoscaler)["spec"]["scaleTargetRef"];
        self.index.by_name.get(&(target["kind"].text(), target["name"].text()), self.namespace(autoscaler))
    }

    /// The catalogue's entry for the object's kind, or else one inferred from its CRD.
    pub fn entry(&self, id: Id) -> Option<&Arc<Entry>> {
        let family = &self.index.families[*self.index.family_of.get(id)?];
        let load = || {
            let object = self.object(id);
            let inferred = || catalog::infer(self.crd_of(id)?, object.version()).map(Arc::new);
            self.settings.catalog.entry(object.group(), object.kind()).or_else(inferred)
        };
        family.entry.get_or_init(load).as_ref()
    }

    /// An object of an unknown kind is assumed to be namespaced.
    pub fn is_cluster_scoped(&self, id: Id) -> bool {
        self.entry(id).is_some_and(|entry| entry.scope == ResourceScope::Cluster)
    }

    /// The unit's own CRD for a kind.
    pub fn own_crd(&self, group: &str, kind: &str) -> Option<Id> {
        self.own_crds(group, kind).first().copied()
    }

    /// As [`Release::own_crd`], where the unit may define the kind more than once.
    pub fn own_crds<'s>(&'s self, group: &'s str, kind: &'s str) -> &'s [Id] {
        self.index.crds.get(&(group, kind)).map_or(&[], Vec::as_slice)
    }

    /// [`Release::crd`] for an object's kind, cached.
    pub fn crd_of(&self, id: Id) -> Option<&Object> {
        let object = self.object(id);
        self.index.families[self.index.family_of[id]]
            .crd
            .get_or_init(|| self.crd(object.group(), object.kind()))
            .as_ref()
    }

    /// The kind's CRD from the unit, the rest of the repository, `--crds` or the facts, in that order.
    pub fn crd(&self, group: &str, kind: &str) -> Option<Object> {
        if is_built_in(group) {
            return None;
        }
        let mut others =
            [&self.unit.other_objects, &self.settings.crds].into_iter().flat_map(|others| others.crds(group, kind));
        let own = self.own_crd(group, kind).map(|id| self.object(id));
        own.or_else(|| others.next()).cloned().or_else(|| self.settings.facts.crd(group, kind))
    }

    /// The catalogue's traits that apply to this object: the ways in which its status is unreliable.
    pub fn traits(&self, id: Id) -> impl Iterator<Item = &Trait> {
        self.entry(id).into_iter().flat_map(move |entry| {
            let held = self.index.traits[id].get_or_init(|| self.traits_held(id, entry));
            held.iter().map(|&position| &entry.traits[position])
        })
    }

    pub fn trait_of(&self, id: Id, fault: StatusFault) -> Option<&Trait> {
        self.traits(id).find(|held| held.fault == fault)
    }

    pub fn policy(&self, id: Id) -> Decision {
        if let Some(stated) = self.settings.policies.stated(self.object(id)) {
            return stated;
        }
        let by = Authority::Catalogue;
        let of_kind = self.entry(id).map(|entry| entry.policy).unwrap_or_default();
        match self.traits(id).find_map(|held| Some((held.policy?, held.when.is_none()))) {
            Some((policy, whole_kind)) => Decision { policy, by, whole_kind },
            None => Decision { policy: of_kind, by, whole_kind: true },
        }
    }
}

pub(super) fn defined_by(crd: &Object) -> (&str, &str) {
    (crd["spec"]["group"].text(), crd["spec"]["names"]["kind"].text())
}
