//! Resolves the catalogue's links between objects, and decides which of its kind's traits apply to an object.

use serde_json::{Map, Value};

use super::{ClassChoice, Id, Release};
use crate::catalog::{Entry, Link, ResourceScope, StatusFault, Trait};
use crate::manifest::{Fields, Object};

/// An object that a link refers to, which may not be in the input.
#[derive(Debug)]
pub struct LinkTarget<'l> {
    pub group: &'l str,
    /// The target may be of any of these kinds.
    pub kinds: Vec<&'l str>,
    pub name: String,
    pub namespace: Option<String>,
}

/// What a link of `object` refers to. `namespace` is the one that the object goes to.
pub fn link_targets<'l>(link: &'l Link, object: &Object, namespace: Option<&str>) -> Vec<LinkTarget<'l>> {
    let named = link.name.evaluate(object.value(), &[]).unwrap_or_default();
    let own = namespace.filter(|_| !link.any_namespace);
    let target = |named: &Value| {
        let name = Some(named.as_str().unwrap_or(named["name"].text())).filter(|name| !name.is_empty())?;
        let kinds = link.kinds.iter().map(String::as_str);
        let kinds = kinds.filter(|kind| named["kind"].text().is_empty() || named["kind"] == *kind).collect();
        let namespace = named["namespace"].as_str().filter(|namespace| !namespace.is_empty()).or(own);
        Some(LinkTarget { group: &link.group, kinds, name: name.to_owned(), namespace: namespace.map(str::to_owned) })
    };
    one_or_many(&named).iter().flat_map(one_or_many).filter_map(target).collect()
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

impl Release<'_> {
    pub fn targets<'l>(&self, id: Id, link: &'l Link) -> Vec<LinkTarget<'l>> {
        link_targets(link, self.object(id), self.namespace(id).filter(|_| !self.is_cluster_scoped(id)))
    }

    /// The unit's objects that match a target.
    pub fn resolve(&self, target: &LinkTarget) -> Vec<Id> {
        let found = |kind: &&str| self.find(target.group, kind, &target.name, self.scope_of(target, kind));
        target.kinds.iter().flat_map(found).collect()
    }

    fn scope_of<'t>(&self, target: &'t LinkTarget, kind: &str) -> Option<&'t str> {
        let entry = self.settings.catalog.entry(target.group, kind);
        target.namespace.as_deref().filter(|_| entry.is_none_or(|entry| entry.scope == ResourceScope::Namespaced))
    }

    pub(super) fn traits_held(&self, id: Id, entry: &Entry) -> Vec<usize> {
        let refs = if entry.traits.iter().any(|held| held.when.is_some()) { self.refs(id, entry) } else { Value::Null };
        let holds = |candidate: &Trait| {
            let tested = candidate.when.as_ref().is_none_or(|when| {
                when.evaluate(self.object(id).value(), &[("refs", &refs)]).is_ok_and(|result| result.is_true())
            });
            tested && !self.rules_out(id, entry, candidate.fault)
        };
        (0..entry.traits.len()).filter(|&position| holds(&entry.traits[position])).collect()
    }

    fn refs(&self, id: Id, entry: &Entry) -> Value {
        let in_sight = |(alias, link): (&String, &Link)| {
            let target = self.targets(id, link).into_iter().next()?;
            let look_up = |kind: &&str| self.look_up(target.group, kind, &target.name, self.scope_of(&target, kind));
            Some((alias.clone(), target.kinds.iter().find_map(look_up)?.value().clone()))
        };
        Value::Object(entry.references.iter().filter_map(in_sight).collect::<Map<String, Value>>())
    }

    /// Whether the known classes or the cluster's facts show that the fault cannot affect this object.
    fn rules_out(&self, id: Id, entry: &Entry, fault: StatusFault) -> bool {
        match fault {
            StatusFault::OptionalStatus => self.gets_address(id).unwrap_or_else(|| self.has_address_publisher(id)),
            StatusFault::ClasslessStatus if entry.class.is_some() => {
                !matches!(self.class(id), ClassChoice::NoDefault { .. } | ClassChoice::SeveralDefaults(_))
            }
            StatusFault::ClasslessStatus => self.settings.facts.controllers_of(&entry.group, &entry.kind) == Some(1),
            StatusFault::ExternalReadiness | StatusFault::TransientFailure => false,
        }
    }

    /// Whether, according to the facts, this Service, Ingress or Gateway will get an address.
    pub fn gets_address(&self, id: Id) -> Option<bool> {
        let object = self.object(id);
        let class = self.class(id);
        let name = class.name().or(object["spec"]["loadBalancerClass"].as_str());
        self.settings.facts.publishes_address(object.kind(), name)
    }
}
