use std::collections::BTreeMap;

use super::TreeView;
use super::graph::{Bond, WaitEdge};
use crate::gitops::{NodeId, OwnerKind};
use crate::manifest::field;
use crate::model::finding::{Example, Finding, Rule, Severity};
use crate::model::release::Waiter;
use crate::model::release::pods::Pods;
use crate::waiter::flux;

pub static RULE: Rule = Rule {
    id: "unwaited-dependency",
    summary: "A Flux object depends on one that is ready before what it deploys is.",
    severity: Severity::Warning,
    finds: "The target of a `dependsOn` that deploys pods or further Flux objects and does not wait for them. It is a \
            warning for a HelmRelease with `disableWait`, and a note for a Kustomization with neither `wait` nor \
            `healthChecks`.",
    why: "`dependsOn` waits for its target's `Ready` condition, which such a target sets as soon as it has applied \
          its objects. The dependant then races with the pods, the CRDs or the webhooks that it was meant to wait for.",
    example: Example {
        waiter: Waiter::FluxHelm,
        manifest: "\
# file: clusters/prod/releases.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: database, namespace: shop}
spec:
  interval: 1h
  install: {disableWait: true}
  chartRef: {kind: OCIRepository, name: database}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  interval: 1h
  dependsOn: [{name: database}]
  chartRef: {kind: OCIRepository, name: web}
",
    },
    remedy: "Let the target wait. To pass over one of its objects only, give it a health expression for that kind.",
    source: "https://github.com/fluxcd/helm-controller/blob/main/internal/controller/helmrelease_controller.go",
};

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let mut first_dependant: BTreeMap<NodeId, &WaitEdge> = BTreeMap::new();
    for edge in view.graph.edges.iter().filter(|edge| matches!(edge.bond, Bond::DependsOn(_))) {
        first_dependant.entry(edge.to).or_insert(edge);
    }
    first_dependant.into_values().filter_map(|edge| Some((edge.to, report(view, edge)?))).collect()
}

fn report(view: &TreeView, edge: &WaitEdge) -> Option<Finding> {
    let (tree, id) = (view.tree, edge.to);
    let (owner, rendered) = (&tree[id].owner, tree[id].rendered());
    let has_pods = rendered.objects.iter().any(|object| Pods::of(object).is_some_and(|pods| pods.start_at_once()));
    let is_unseen_chart = owner.kind == OwnerKind::HelmRelease && (!rendered.is_complete() || tree[id].is_deferred());
    if !has_pods && tree[id].children.is_empty() && !is_unseen_chart {
        return None;
    }
    let (severity, place, help) = match owner.kind {
        OwnerKind::HelmRelease if owner.spec()["install"]["disableWait"] == true => {
            (Severity::Warning, field!["spec", "install", "disableWait"], "Remove `disableWait`.")
        }
        OwnerKind::Kustomization if !flux::waits(&owner.object) => (
            Severity::Note,
            field!["spec", "wait"],
            "Give it `wait: true`, or `healthChecks` on what its dependants need.",
        ),
        _ => return None,
    };
    let message = format!(
        "{} is ready as soon as it is applied, so {}, which depends on it, may start before what it deploys works",
        owner.object, tree[edge.from].owner.object
    );
    let finding = view.finding(&RULE, severity, id, view.label(id, place, "it does not wait"), message);
    Some(finding.related(view.label(edge.from, edge.field(tree), "this counts on it")).help(help))
}
