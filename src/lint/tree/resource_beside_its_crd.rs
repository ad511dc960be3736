//! `resource-beside-its-crd`.

use std::collections::{HashMap, HashSet};

use super::{Coverage, Scene};
use crate::manifest::{Fields, Object, field};
use crate::model::finding::{Example, Finding, Label, Rule, Severity};
use crate::model::release::Waiter;
use crate::repo::tree::forest::NodeId;
use crate::repo::tree::owner::Kind;

pub static RULE: Rule = Rule {
    id: "resource-beside-its-crd",
    summary: "A custom resource is applied together with the release that brings its CRD.",
    severity: Severity::Error,
    finds: "A custom resource whose CRD comes only from a HelmRelease or Kustomization that the same Flux object \
            deploys. Cluster facts that list the CRD silence it.",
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

/// Who applies the CRD of each group and kind.
type Providers<'a> = HashMap<(&'a str, &'a str), Vec<(Option<NodeId>, &'a Object)>>;

pub fn check(scene: &Scene) -> Vec<Finding> {
    let forest = scene.forest;
    let mut findings = Vec::new();
    for cluster in 0..forest.clusters.len() {
        let mut providers = Providers::new();
        for (id, crd) in forest.objects_in(cluster).filter(|(_, object)| object.kind() == "CustomResourceDefinition") {
            providers
                .entry((crd["spec"]["group"].text(), crd["spec"]["names"]["kind"].text()))
                .or_default()
                .push((id, crd));
        }
        let parents = forest.ids().filter(|&id| forest[id].target == cluster && !forest[id].children.is_empty());
        for id in parents.filter(|&id| forest[id].owner.kind.is_flux()) {
            let mut seen = HashSet::new();
            let objects = forest[id].deployed.objects.iter().filter(|object| is_applied_with_the_rest(object));
            let first_of_each_kind = objects.filter(|object| seen.insert((object.group(), object.kind())));
            findings.extend(first_of_each_kind.filter_map(|object| report(scene, id, object, &providers)));
        }
    }
    findings
}

/// Flux's own kinds are there before Flux applies anything, even where it then manages itself.
fn is_applied_with_the_rest(object: &Object) -> bool {
    let is_later_hook = object.annotation("helm.sh/hook").is_some_and(|events| !events.contains("pre-install"));
    !is_later_hook && !object.group().ends_with(".fluxcd.io") && object.group() != "fluxcd.controlplane.io"
}

fn report(scene: &Scene, id: NodeId, object: &Object, providers: &Providers) -> Option<Finding> {
    let (forest, (group, kind)) = (scene.forest, (object.group(), object.kind()));
    let providers = providers.get(&(group, kind))?;
    let is_below =
        |provider: Option<NodeId>| provider.is_some_and(|it| forest.lineage(it).skip(1).any(|above| above == id));
    if !providers.iter().all(|(provider, _)| is_below(*provider))
        || scene.settings.facts.has_crd(group, kind) == Some(true)
    {
        return None;
    }
    let &(provider, crd) = providers.first()?;
    let (provider, parent) = (provider?, &forest[id].owner);
    let (severity, condition) = match scene.coverage(forest[id].target) {
        Coverage::Whole => (Severity::Error, ""),
        _ => (Severity::Warning, ", unless something unchecked brings the CRD too"),
    };
    let message = format!(
        "{object} is applied together with {}, which brings its CRD, so on a new cluster {} applies neither{condition}",
        forest[provider].owner.object, parent.object
    );
    let subject = Label::new(object, field!["kind"], "the API server does not know this kind yet");
    let second = if parent.kind == Kind::HelmRelease { "HelmRelease" } else { "Kustomization" };
    let mut finding = scene
        .finding(&RULE, severity, id, subject, message)
        .related(scene.label(provider, field!["metadata", "name"], "this is created only once the kind is known"))
        .related(Label::new(crd, field!["spec", "names", "kind"], "it brings this CRD"))
        .help(format!("Move each {kind} to a second {second} that has `{}` in its `dependsOn`.", parent.key.name));
    finding.details.extend(scene.consequences(id));
    Some(finding)
}
