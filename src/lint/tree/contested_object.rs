use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::TreeView;
use super::unseen_providers::is_made_up;
use crate::catalog::ResourceScope;
use crate::gitops::{NodeId, ObjectName, OwnerKind, STAND_IN, Tree};
use crate::manifest::{Fields, Object, field};
use crate::model::finding::{Example, Finding, Group, Label, Rule, Severity};
use crate::model::release::Waiter;
use crate::waiter::pruning::{is_marked, tracks};

pub static RULE: Rule = Rule {
    id: "contested-object",
    summary: "Two deploys of one cluster apply the same object.",
    severity: Severity::Warning,
    finds: "An object that two Flux or Argo CD objects apply, among the deploys that the run has rendered. Identical \
            Namespaces and CRDs give nothing, nor do hooks and the `crds/` of a Helm release.",
    why: "Each deploy overwrites the other's fields and its mark of ownership, and deletes the object when it drops \
          it. Helm refuses to install over an object of another release.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
# file: clusters/prod/all.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: ./shop
  sourceRef: {kind: GitRepository, name: flux-system}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: blog, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: ./blog
  sourceRef: {kind: GitRepository, name: flux-system}
---
# file: shop/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: web}
data: {title: Shop}
---
# file: blog/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: web}
data: {title: Blog}
",
    },
    remedy: "Give each deploy an object of its own, or move the object to one deploy that both depend on.",
    source: "https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/docs/spec/v1/kustomizations.md",
};

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let (tree, mut findings) = (view.tree, Vec::new());
    for cluster in tree.clusters.iter().filter(|cluster| !cluster.name.contains(STAND_IN)) {
        let mut owners: IndexMap<[&str; 4], Vec<(NodeId, &Object)>, foldhash::fast::RandomState> = IndexMap::default();
        for &id in cluster.deployers.iter().filter(|&&id| is_rendered_as_deployed(tree, id)) {
            for object in tree[id].rendered().objects.iter().filter(|object| is_owned(tree, id, object)) {
                let entry = view.settings.catalog.entry(object.group(), object.kind());
                let is_global = entry.is_some_and(|entry| entry.scope == ResourceScope::Cluster);
                let namespace = if is_global { Some("") } else { object.namespace().or(tree.namespace_of(Some(id))) };
                if let Some(namespace) = namespace {
                    owners
                        .entry([object.group(), object.kind(), namespace, object.name()])
                        .or_default()
                        .push((id, object));
                }
            }
        }
        for ([_, kind, namespace, name], owners) in owners.iter().filter(|(_, owners)| owners.len() > 1) {
            findings.extend(report(view, &ObjectName::new(kind, namespace, name), owners));
        }
    }
    findings
}

fn is_rendered_as_deployed(tree: &Tree, id: NodeId) -> bool {
    let is_real = |id: NodeId| {
        let (node, rendered) = (&tree[id], tree[id].rendered());
        rendered.stand_ins.is_empty() && !rendered.lacks_values() && !node.resolution.has_stand_in_cluster
    };
    tree[id].owner.kind != OwnerKind::FluxInstance
        && !tree[id].owner.spec()["suspend"].is_true()
        && !tree.roots[tree[id].root].is_left_out
        && tree.lineage(id).all(is_real)
}

fn is_owned(tree: &Tree, id: NodeId, object: &Object) -> bool {
    let is_shared =
        ["IfNotPresent", "Merge"].iter().any(|how| is_marked(object, "kustomize.toolkit.fluxcd.io/ssa", how));
    !object.name().is_empty() && !is_shared && tracks(tree[id].owner.kind.waiter(), object)
}

fn report(view: &TreeView, key: &ObjectName, owners: &[(NodeId, &Object)]) -> Option<(NodeId, Finding)> {
    let (tree, &(first_id, first)) = (view.tree, owners.first().filter(|_| !is_made_up(key))?);
    let sources = |id: NodeId| -> BTreeSet<&String> {
        tree.lineage(id).filter_map(|above| Some(&tree[above].resolution.base.as_ref()?.0)).collect()
    };
    let is_rival = |id: NodeId, object: &Object| {
        let (one, other) = (&tree[first_id], &tree[id]);
        let home = &tree.clusters[one.home];
        // Roots in different folders are only presumed to be applied to one cluster.
        let is_one_cluster = home.is_named || tree.roots[one.root].folder == tree.roots[other.root].folder;
        // Two sources that give the very same file were both taken for this checkout, and one of them may not be.
        let is_guess = first.same_origin(object) && sources(first_id) != sources(id);
        one.owner.key != other.owner.key && is_one_cluster && !is_guess
    };
    let rivals = || owners.iter().filter(|(id, object)| is_rival(*id, object));
    let differing = rivals().find(|(_, object)| !has_same_content(first, object));
    let may_be_shared = matches!(key.kind.as_str(), "Namespace" | "CustomResourceDefinition");
    let &(id, object) = differing.or(rivals().next().filter(|_| !may_be_shared))?;
    let (one, other) = (&tree[first_id].owner.key, &tree[id].owner.key);
    let outcome = match differing {
        _ if [first_id, id].iter().all(|&id| tree[id].owner.kind == OwnerKind::HelmRelease) => {
            "each takes it from the other's release, or fails where Helm refuses that"
        }
        Some(_) => "each undoes the other's changes",
        None => "the first to drop it may delete it for both",
    };
    let message = format!("{key} is applied by both {one} and {other}, so {outcome}");
    let label = |object, owner| Label::new(object, field!["metadata", "name"], format!("{owner} applies this"));
    let mut finding = view.finding(&RULE, Severity::Warning, id, label(object, other), message);
    if !first.same_origin(object) {
        finding.related.push(label(first, one));
    }
    // A shared base that many deploys take in is one cause, whoever they are.
    finding.group = (owners.len() == 2 || !first.same_origin(object)).then(|| Group::new(format!("{one} and {other}")));
    Some((
        id,
        finding.help("Give each deploy an object of its own, or move the object to one deploy that both depend on."),
    ))
}

/// kustomize gives some objects a namespace that they cannot have, so that is left out.
fn has_same_content(one: &Object, other: &Object) -> bool {
    let body = |object: &Object| {
        let fields = object.full_value().entries().filter(|(key, _)| *key != "metadata");
        fields.map(|(key, value)| (key.clone(), value.clone())).collect::<serde_json::Map<_, _>>()
    };
    let has_same = |part: &str| one["metadata"][part] == other["metadata"][part];
    one.is_like(other) || has_same("labels") && has_same("annotations") && body(one) == body(other)
}
