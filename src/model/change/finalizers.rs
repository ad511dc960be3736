//! Finds what blocks a deletion: pods that mount a claim, and operators that must remove a finalizer.

use foldhash::HashMap;

use crate::manifest::Fields;
use crate::model::needs::{RbacIndex, plural};
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Release, Scoped, is_built_in};

/// The `wanted` workloads, by the name of each claim that they mount. A claim is not deleted while a pod has it.
pub fn claim_users<'a>(release: &Release<'a>, wanted: fn(Pods) -> bool) -> Scoped<'a, &'a str> {
    let mut holders = Scoped::default();
    for (id, object) in release.each() {
        let mounting = Pods::of(object).filter(|pods| pods.start_at_once() && wanted(*pods));
        for (_, claim) in mounting.into_iter().flat_map(Pods::claims) {
            holders.insert(claim, release.namespace(id), id);
        }
    }
    holders
}

/// A custom resource whose finalizer an operator in the same release has to remove.
pub struct Finalized {
    pub resource: Id,
    pub operator: Id,
    /// The manifest has a finalizer. If false, only the operator's RBAC rules suggest that it adds one.
    pub is_stated: bool,
}

pub fn finalized(release: &Release, access: &RbacIndex) -> Vec<Finalized> {
    let custom = release.each().filter(|(_, object)| !is_built_in(object.group()));
    let mut operators: HashMap<(&str, &str, bool), Option<Id>> = HashMap::default();
    let finalized = custom.filter_map(|(resource, object)| {
        let is_stated = !object["metadata"]["finalizers"].items().is_empty();
        if !is_stated && release.entry(resource).is_some_and(|entry| entry.never_finalized) {
            return None;
        }
        let operator = *operators.entry((object.group(), object.kind(), is_stated)).or_insert_with(|| {
            let plural = plural(release, resource);
            let writer = |name: &str| access.operators(release, object.group(), name).first().copied();
            writer(&format!("{plural}/finalizers")).or_else(|| writer(&plural).or(writer("*")).filter(|_| is_stated))
        });
        Some(Finalized { resource, operator: operator?, is_stated })
    });
    finalized.collect()
}
