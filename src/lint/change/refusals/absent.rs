//! A kind or a namespace that the cluster's facts show to be absent, and that nothing in sight provides.

use super::failure;
use crate::lint::engine::{Draft, Simulation};
use crate::manifest::{Fields, Object, field};
use crate::model::finding::Group;
use crate::model::release::{Id, Waiter, is_built_in};

const OWNERS: [(&str, &str); 3] = [
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    ("argoproj.io", "Application"),
];

pub fn kind(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object, facts) =
        (simulation.release, simulation.release.object(id), &simulation.release.settings.facts);
    let (group, kind) = (object.group(), object.kind());
    if is_built_in(group) || facts.has_crd(group, kind) != Some(false) || release.crd_of(id).is_some() {
        return None;
    }
    // A tool that is running has its own kinds. One that waits for a kind finds it once an operator has made it.
    let is_of_tool = group.ends_with(".fluxcd.io") || group == "kapp.k14s.io" || OWNERS.contains(&(group, kind));
    let is_aggregated = !facts.file().rules_out_aggregation(group)
        || release.all_known("apiregistration.k8s.io", "APIService").any(|service| service["spec"]["group"] == group);
    let may_come_in_time = match simulation.setup.waiter {
        Waiter::Argocd => simulation.writing.has_sync_option(object, "SkipDryRunOnMissingResource"),
        Waiter::Kapp => object["metadata"]["annotations"].entries().any(|(key, _)| key.starts_with("kapp.k14s.io/")),
        Waiter::FluxKustomize => false,
        _ => object.annotation("helm.sh/hook").is_some(),
    };
    if is_of_tool || is_aggregated || may_come_in_time {
        return None;
    }
    let cause =
        format!("the cluster's facts show no CRD for `{kind}` of `{group}`, and this deploy brings none in time");
    let draft = failure(simulation, id, doubt_of_other_deploys(simulation)?, &cause).for_kind();
    Some(draft.at(field!["kind"], "not served").help("Install its CRD from an earlier deploy, or correct the kind."))
}

pub fn namespace(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, setup) = (simulation.release, simulation.setup);
    let names = release.settings.facts.file().all_namespaces.as_ref()?;
    let name = release.namespace(id).filter(|name| !names.contains(*name) && !name.contains(['$', '{', '<']))?;
    let is_namespaced = release.entry(id).is_some() && !release.is_cluster_scoped(id);
    // Helm and Argo CD can create the deploy's own namespace.
    let may_be_created = !matches!(setup.waiter, Waiter::FluxKustomize | Waiter::Kapp)
        && release.unit.namespace.as_deref().is_none_or(|own| own == name);
    if !is_namespaced || may_be_created || release.look_up("", "Namespace", name, None).is_some() {
        return None;
    }
    let cause = format!("the cluster's facts show no namespace `{name}`, and nothing in sight creates it");
    let draft = failure(simulation, id, doubt_of_other_deploys(simulation)?, &cause);
    let draft = draft.at(field!["metadata", "namespace"], "not there").group(Group::new(format!("Namespace/{name}")));
    Some(draft.help("Add the Namespace to this deploy or to an earlier one."))
}

/// The condition under which nothing else provides what is absent. `None` where something most likely does.
fn doubt_of_other_deploys(simulation: &Simulation) -> Option<Option<&'static str>> {
    let (release, setup) = (simulation.release, simulation.setup);
    if release.unit.is_partial || !setup.owner_spec()["dependsOn"].items().is_empty() {
        return None;
    }
    let is_other = |owner: &Object| {
        release.find(owner.group(), owner.kind(), owner.name(), owner.namespace()).is_empty()
            && setup.owner.as_ref().is_none_or(|own| own.reference() != owner.reference())
    };
    let has_others = OWNERS.iter().any(|(group, kind)| release.unit.other_objects.of_kind(group, kind).any(is_other));
    Some(has_others.then_some("no other deploy brings that first"))
}
