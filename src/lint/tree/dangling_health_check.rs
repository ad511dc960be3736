use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::TreeView;
use super::providers::Provider;
use crate::base::spelling::SpellingIndex;
use crate::catalog::{ResourceScope, group_of};
use crate::gitops::{NodeId, ObjectName, OwnerKind};
use crate::manifest::{Fields, Object, field};
use crate::model::finding::{Example, Finding, Label, Rule, Severity};
use crate::model::release::{Waiter, is_built_in};

pub static RULE: Rule = Rule {
    id: "dangling-health-check",
    summary: "A Kustomization's health check names an object that nothing deploys.",
    severity: Severity::Error,
    finds: "An entry of `healthChecks` that matches no object in the tree of its cluster. It is an error where the \
            Kustomization deploys that object to another namespace, or where the whole cluster could be followed. Nothing is \
            said where an unchecked chart or an operator below the Kustomization may create the object.",
    why: "Flux polls for the object until the timeout, and marks the Kustomization as failed. The entry's \
          namespace is taken as written: neither `targetNamespace` nor the Kustomization's own fills it in.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
# file: clusters/prod/shop.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./shop
  targetNamespace: shop
  sourceRef: {kind: GitRepository, name: flux-system}
  healthChecks:
    - {apiVersion: v1, kind: Service, name: web, namespace: default}
---
# file: shop/service.yaml
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{port: 80}]
",
    },
    remedy: "Correct the entry's name or namespace, or replace `healthChecks` with `wait: true`.",
    source: "https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/controller/kustomization_controller.go",
};

/// What the health checks of one node have in common. Each part is worked out when a check first misses its object.
#[derive(Default)]
struct OwnObjects<'a> {
    /// The node and its descendants.
    below: Option<HashSet<NodeId>>,
    /// By a check's group and kind: the names that those nodes provide, and whether they may create further ones.
    by_kind: HashMap<(&'a str, &'a str), (SpellingIndex, bool)>,
}

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let mut findings = Vec::new();
    for (id, node) in view.tree.nodes.iter().enumerate() {
        let spec = node.owner.spec();
        if node.rendered().is_complete() && !spec["wait"].is_true() {
            let (entries, mut own) = (spec["healthChecks"].items().iter().enumerate(), OwnObjects::default());
            findings.extend(entries.filter_map(|(index, entry)| Some((id, report(view, id, index, entry, &mut own)?))));
        }
    }
    findings
}

fn report<'a>(
    view: &TreeView,
    id: NodeId,
    index: usize,
    entry: &'a Value,
    own: &mut OwnObjects<'a>,
) -> Option<Finding> {
    let (tree, node) = (view.tree, &view.tree[id]);
    let wanted = ObjectName::new(entry["kind"].text(), entry["namespace"].text(), entry["name"].text());
    // kustomize gives a namespace even to custom resources that have none, so it counts only for a kind known to.
    let kind = view.settings.catalog.entry(group_of(entry), &wanted.kind);
    let has_namespace = kind.is_some_and(|kind| kind.scope == ResourceScope::Namespaced);
    let providers = view.providers(node.target);
    let namesakes = || providers.namesakes(&wanted).iter();
    let fits = |peer: &Provider| !has_namespace || peer.key.namespace.is_empty() || peer.key == wanted;
    let is_provided = if has_namespace { providers.of_key(&wanted).any(fits) } else { namesakes().any(fits) };
    if is_provided || wanted.is_unresolved() || !providers.unresolved(&wanted.kind).is_empty() {
        return None;
    }
    let below = &*own.below.get_or_insert_with(|| tree.subtree(id).into_iter().collect());
    let is_own = |peer: &&Provider| peer.by.is_some_and(|by| below.contains(&by));
    let subject = |key: &str| view.label(id, field!["spec", "healthChecks", index, key], "nothing deploys this");
    let message =
        format!("{} has a health check on {wanted}, which nothing deploys, so it never gets ready", node.owner.object);
    if let Some(own) = namesakes().find(is_own) {
        let finding = view.finding(&RULE, Severity::Error, id, subject("namespace"), message);
        let text = format!("this goes to the namespace {}", own.key.namespace);
        let related = Label::new(own.object, field!["metadata", "name"], text);
        return Some(finding.related(related).help(format!("Give the entry `namespace: {}`.", own.key.namespace)));
    }

    let is_flux_kind = group_of(entry).ends_with(".toolkit.fluxcd.io")
        && matches!(wanted.kind.as_str(), "HelmRelease" | "Kustomization");
    let is_chart = |id: NodeId| tree[id].owner.kind == OwnerKind::HelmRelease;
    let may_hide_it = |id: NodeId| below.contains(&id) && !(is_flux_kind && is_chart(id));
    let may_create_it = |object: &Object| match wanted.kind.as_str() {
        _ if is_flux_kind => false,
        // Operators install their own CRDs, and workloads make pods and claims.
        "CustomResourceDefinition" | "Pod" | "PersistentVolumeClaim" => object["spec"]["template"].is_object(),
        _ => !is_built_in(object.group()) && ![".k8s.io", ".fluxcd.io"].iter().any(|end| object.group().ends_with(end)),
    };
    let (spelling, has_creator) = own.by_kind.entry((group_of(entry), entry["kind"].text())).or_insert_with(|| {
        let names = below.iter().flat_map(|&id| providers.applied_by(&wanted.kind, id)).map(String::as_str);
        (SpellingIndex::new(names), below.iter().flat_map(|&id| &tree[id].rendered().objects).any(may_create_it))
    });
    let misspelt = spelling.closest(&wanted.name);
    // A folder or an overlay that could not be followed may hold anything.
    let lacks_folder = || !view.unseen(node.target).all(|by| by.is_some_and(is_chart));
    if view.unseen(node.target).flatten().any(may_hide_it) || misspelt.is_none() && (*has_creator || lacks_folder()) {
        return None;
    }
    let (severity, condition) =
        match tree.clusters[node.target].is_bootstrapped && view.is_whole(node.target) && is_flux_kind {
            true => (Severity::Error, ""),
            false => (Severity::Warning, " unless something else creates that"),
        };
    Some(view.finding(&RULE, severity, id, subject("name"), message + condition).help(match misspelt {
        Some(name) => format!("Did you mean `{name}`?"),
        None => "Name an object that it deploys, or replace `healthChecks` with `wait: true`.".to_owned(),
    }))
}
