use humantime::format_duration;

use super::TreeView;
use super::graph::{Bond, WaitEdge};
use crate::gitops::{NodeId, OwnerKind, OwnerTimeout};
use crate::manifest::{FieldPath, Step};
use crate::model::finding::{Example, Finding, Rule, Severity};
use crate::model::release::Waiter;
use crate::waiter::flux;

pub static RULE: Rule = Rule {
    id: "short-parent-timeout",
    summary: "A Flux object gives up on a child sooner than the child gives up on its own objects.",
    severity: Severity::Warning,
    finds: "A Kustomization or HelmRelease that waits for another with a longer timeout. It is a warning where the \
            child states its timeout, and a note where a HelmRelease has the default of five minutes.",
    why: "A deploy that takes as long as the child allows fails the parent, although nothing is wrong. A \
          Kustomization and all that depends on it then wait for its next try, and a HelmRelease may roll back and \
          take the child with it.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
# file: clusters/prod/storage.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: storage, namespace: flux-system}
spec:
  interval: 1h
  timeout: 5m
  wait: true
  prune: true
  path: ./storage
  sourceRef: {kind: GitRepository, name: flux-system}
---
# file: storage/release.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ceph, namespace: storage}
spec:
  interval: 1h
  timeout: 20m
  chartRef: {kind: OCIRepository, name: ceph}
",
    },
    remedy: "Give the parent a `timeout` at least as long as its slowest child's.",
    source: "https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/api/v1/kustomization_types.go",
};

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    // The edges of one node are next to each other.
    let by_parent = view.graph.edges.chunk_by(|one, other| one.from == other.from);
    by_parent.filter_map(|edges| Some((edges.first()?.from, report(view, edges)?))).collect()
}

fn report(view: &TreeView, edges: &[WaitEdge]) -> Option<Finding> {
    let (tree, id) = (view.tree, edges.first()?.from);
    let own = tree[id].owner.timeout()?;
    let allowance = |edge: &WaitEdge| -> Option<(NodeId, OwnerTimeout)> {
        let child = &tree[edge.to].owner;
        let timeout = child.timeout().filter(|timeout| timeout.duration > own.duration)?;
        // A Kustomization's default comes from its interval, which says nothing of how long it takes.
        let is_meant = flux::waits(&child.object) && (child.kind == OwnerKind::HelmRelease || timeout.field.is_some());
        (is_meant && !matches!(edge.bond, Bond::DependsOn(_))).then_some((edge.to, timeout))
    };
    let (child, longer) =
        edges.iter().filter_map(allowance).max_by_key(|(_, timeout)| (timeout.field.is_some(), timeout.duration))?;
    let (short, long) = (format_duration(own.duration), format_duration(longer.duration));
    let place = |timeout: &OwnerTimeout| {
        FieldPath(timeout.field.unwrap_or(&["metadata", "name"]).iter().copied().map(Step::from).collect())
    };
    let by_default = |timeout: &OwnerTimeout| if timeout.field.is_some() { "" } else { " by default" };
    let (parent, slow) = (&tree[id].owner.object, &tree[child].owner.object);
    let message =
        format!("{parent} waits {short} for {slow}, which may take {long}, so it fails if that deploy is slow");
    let severity = if longer.field.is_some() { Severity::Warning } else { Severity::Note };
    let subject = view.label(id, place(&own), format!("gives up after {short}{}", by_default(&own)));
    let finding = view.finding(&RULE, severity, id, subject, message);
    let related = view.label(child, place(&longer), format!("allows {long}{}", by_default(&longer)));
    Some(finding.related(related).help(format!("Give {parent} a `timeout` of at least {long}.")))
}
