use super::TreeView;
use super::definitions::{self, CrdUse};
use crate::gitops::{NodeId, OwnerKind};
use crate::model::finding::{Example, Finding, Group, Rule, Severity};
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "resource-beside-its-crd",
    summary: "A custom resource is applied together with the release that brings its CRD.",
    severity: Severity::Error,
    finds: "A custom resource whose CRD comes only from a HelmRelease or Kustomization that the same Flux object \
            deploys. A chart that cannot be rendered counts by its name, and then gives a warning. Cluster facts that list the CRD silence it.",
    why: "Flux tries every object against the API server before it applies any. The unknown kind fails that, so the \
          release that would bring the CRD is never created. It goes unnoticed on a cluster that has the CRD already, \
          until that cluster is rebuilt.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
# file: clusters/prod/queues.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: queues, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./queues
  sourceRef: {kind: GitRepository, name: flux-system}
---
# file: queues/all.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: operator, namespace: flux-system}
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/operator
      sourceRef: {kind: GitRepository, name: flux-system}
---
apiVersion: example.com/v1
kind: Queue
metadata: {name: orders, namespace: shop}
---
# file: charts/operator/Chart.yaml
apiVersion: v2
name: operator
version: 1.0.0
---
# file: charts/operator/crds/queues.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
",
    },
    remedy: "Move the resource to a second Kustomization that has the first in its `dependsOn`, and let the first \
             wait for the release.",
    source: "https://github.com/fluxcd/pkg/blob/main/ssa/manager_apply.go",
};

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let uses = definitions::uses(view).into_iter().filter(|used| is_beside(view, used));
    uses.filter_map(|used| Some((used.id, used.weighed(report(view, &used)?)?))).collect()
}

pub fn is_beside(view: &TreeView, used: &CrdUse) -> bool {
    let is_below = |by| view.tree.lineage(by).skip(1).any(|above| above == used.id);
    view.tree[used.id].owner.kind.is_flux() && used.providers.iter().all(|provider| provider.by.is_some_and(is_below))
}

fn report(view: &TreeView, used @ CrdUse { id, object, providers, .. }: &CrdUse) -> Option<Finding> {
    let (tree, id, provider) = (view.tree, *id, providers.first()?);
    let (by, parent) = (provider.by?, &tree[id].owner);
    let (severity, condition) = match provider.crd.is_some() && view.is_whole(tree[id].target) {
        true => (Severity::Error, ""),
        false => (Severity::Warning, ", unless something else has brought the CRD"),
    };
    let message = format!(
        "{object} is applied together with {}, which {}, so on a new cluster {} applies neither{condition}",
        tree[by].owner.object,
        provider.claim(),
        parent.object
    );
    let second = if parent.kind == OwnerKind::HelmRelease { "HelmRelease" } else { "Kustomization" };
    let help =
        format!("Move each {} to a second {second} that has `{}` in its `dependsOn`.", object.kind(), parent.key.name);
    let mut finding = used.finding(view, &RULE, severity, message, "this is created only once the kind is known")?;
    finding.details.extend(view.consequences(id));
    Some(finding.group(Group::new(tree[by].owner.object.to_string())).help(help))
}
