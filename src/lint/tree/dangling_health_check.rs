//! `dangling-health-check`.

use foldhash::HashMap;
use serde_json::Value;

use super::TreeView;
use crate::base::spelling::closest;
use crate::catalog::{ResourceScope, group_of};
use crate::gitops::NodeId;
use crate::gitops::{ObjectName, OwnerKind};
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

/// How much of what is applied to a cluster is known.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ClusterSight {
    /// A folder or an overlay could not be followed, and may hold anything.
    Partial,
    /// Only charts are lacking.
    ButCharts,
    Whole,
}

/// An object that is applied to a cluster.
struct ClusterMember<'a> {
    by: Option<NodeId>,
    object: &'a Object,
    key: ObjectName,
}

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let tree = view.tree;
    let mut findings = Vec::new();
    for cluster in 0..tree.clusters.len() {
        let has_checks = |id: &NodeId| {
            let (node, spec) = (&tree[*id], tree[*id].owner.spec());
            node.rendered().is_complete() && spec["healthChecks"].is_array() && !spec["wait"].is_true()
        };
        let checking: Vec<NodeId> = tree.clusters[cluster].deployers.iter().copied().filter(has_checks).collect();
        let mut by_kind: HashMap<&str, Vec<ClusterMember>> = HashMap::default();
        for (by, rendered) in tree.applied_to(cluster).filter(|_| !checking.is_empty()) {
            for object in &rendered.objects {
                let key = ObjectName::of(object, tree.namespace_of(by));
                by_kind.entry(object.kind()).or_default().push(ClusterMember { by, object, key });
            }
        }
        let is_chart = |id: Option<NodeId>| id.is_some_and(|id| tree[id].owner.kind == OwnerKind::HelmRelease);
        let coverage = match view.is_whole(cluster) {
            true => ClusterSight::Whole,
            false if view.unseen(cluster).all(is_chart) => ClusterSight::ButCharts,
            false => ClusterSight::Partial,
        };
        for id in checking {
            for (index, entry) in tree[id].owner.spec()["healthChecks"].items().iter().enumerate() {
                let peers = by_kind.get(entry["kind"].text()).map_or(&[][..], Vec::as_slice);
                findings.extend(report(view, id, index, entry, peers, coverage).map(|finding| (id, finding)));
            }
        }
    }
    findings
}

/// `peers` are the cluster's objects of the entry's kind.
fn report(
    view: &TreeView,
    id: NodeId,
    index: usize,
    entry: &Value,
    peers: &[ClusterMember],
    coverage: ClusterSight,
) -> Option<Finding> {
    let (tree, node) = (view.tree, &view.tree[id]);
    let wanted = ObjectName::new(entry["kind"].text(), entry["namespace"].text(), entry["name"].text());
    // kustomize gives a namespace even to custom resources that have none, so it counts only for a kind known to.
    let has_namespace = view
        .settings
        .catalog
        .entry(group_of(entry), &wanted.kind)
        .is_some_and(|kind| kind.scope == ResourceScope::Namespaced);
    let namesakes = || peers.iter().filter(|peer| peer.key.name == wanted.name);
    let fits = |peer: &ClusterMember| {
        !has_namespace || peer.key.namespace.is_empty() || peer.key.namespace == wanted.namespace
    };
    if wanted.is_unresolved() || namesakes().any(fits) || peers.iter().any(|peer| peer.key.is_unresolved()) {
        return None;
    }
    let below = tree.subtree(id);
    let is_own = |peer: &&ClusterMember| peer.by.is_some_and(|by| below.contains(&by));
    let subject = |key: &str| view.label(id, field!["spec", "healthChecks", index, key], "nothing deploys this");
    let message = |condition: &str| {
        format!(
            "{} has a health check on {wanted}, which nothing deploys, so it never gets ready{condition}",
            node.owner.object
        )
    };
    if let Some(own) = namesakes().find(is_own) {
        let finding = view.finding(&RULE, Severity::Error, id, subject("namespace"), message(""));
        let related = Label::new(
            own.object,
            field!["metadata", "name"],
            format!("this goes to the namespace {}", own.key.namespace),
        );
        return Some(finding.related(related).help(format!("Give the entry `namespace: {}`.", own.key.namespace)));
    }

    let misspelt = closest(&wanted.name, peers.iter().filter(is_own).map(|peer| peer.key.name.as_str()));
    let is_flux_kind = group_of(entry).ends_with(".toolkit.fluxcd.io")
        && matches!(wanted.kind.as_str(), "HelmRelease" | "Kustomization");
    let is_chart = |id: NodeId| tree[id].owner.kind == OwnerKind::HelmRelease;
    let may_hide_it = |&id: &NodeId| {
        (!tree[id].rendered().is_complete() || tree[id].rendered().lacks_values()) && !(is_flux_kind && is_chart(id))
    };
    let may_create_it = |object: &Object| match wanted.kind.as_str() {
        _ if is_flux_kind => false,
        // Operators install their own CRDs, and workloads make pods and claims.
        "CustomResourceDefinition" | "Pod" | "PersistentVolumeClaim" => object["spec"]["template"].is_object(),
        _ => {
            !is_built_in(object.group())
                && !object.group().ends_with(".k8s.io")
                && !object.group().ends_with(".fluxcd.io")
        }
    };
    let has_creator = below.iter().flat_map(|&id| &tree[id].rendered().objects).any(may_create_it);
    if below.iter().any(may_hide_it) || misspelt.is_none() && (has_creator || coverage == ClusterSight::Partial) {
        return None;
    }
    let (severity, condition) =
        match tree.clusters[node.target].is_bootstrapped && coverage == ClusterSight::Whole && is_flux_kind {
            true => (Severity::Error, ""),
            false => (Severity::Warning, " unless something else creates that"),
        };
    Some(view.finding(&RULE, severity, id, subject("name"), message(condition)).help(match misspelt {
        Some(name) => format!("Did you mean `{name}`?"),
        None => "Name an object that it deploys, or replace `healthChecks` with `wait: true`.".to_owned(),
    }))
}
