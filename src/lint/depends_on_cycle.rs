use super::engine::chain::{self, StallClass};
use crate::model::finding::{Example, Finding, Label, Rule, Severity};
use crate::model::needs::Needs;
use crate::model::release::{Operation, Release, Waiter};
use crate::model::stages::{self, ApplyTask, Hop, Schedule, Stall};

pub static RULE: Rule = Rule {
    id: "depends-on-cycle",
    summary: "Flux objects depend on one another in a ring.",
    severity: Severity::Error,
    finds: "Kustomizations or HelmReleases whose `dependsOn` leads back to where it started. In a repository the \
        ring may also run through a parent that waits for its children, or a sync wave. One through a source, or a \
        Secret or ConfigMap that only a later deploy brings, is a warning, since it holds only on a new cluster.",
    why: "Flux applies none of them until its dependencies are ready, and does not notice the ring. Each \
        reports only that a dependency is not ready.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: fleet}
  dependsOn: [{name: database}]
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: database, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: fleet}
  dependsOn: [{name: apps}]
",
    },
    remedy: "Drop one `dependsOn`, or move what both need into a third object.",
    source: "https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/controller/kustomization_controller.go",
};

pub fn check(release: &Release, needs: &Needs) -> Vec<Finding> {
    // Flux enforces `dependsOn` itself, so the cycle holds whichever tool applies these objects.
    let mut schedule = Schedule::new(Operation::Install, release.objects().len());
    let stage = schedule.then("Flux's reconciliation");
    let flux_objects = release
        .of_kind("kustomize.toolkit.fluxcd.io", "Kustomization")
        .chain(release.of_kind("helm.toolkit.fluxcd.io", "HelmRelease"));
    flux_objects.for_each(|(id, _)| schedule.add(ApplyTask::new(id, stage, false)));
    let describe = |ring: &Stall| {
        let (steps, mut labels): (Vec<String>, Vec<Label>) = chain::links(release, ring, &schedule).into_iter().unzip();
        let subject = labels.remove(0);
        let message = format!("Flux will never reconcile {}: its `dependsOn` leads back to itself", subject.object);
        let details = steps.iter().enumerate().map(|(index, step)| format!("{}. {step}.", index + 1)).collect();
        let finding = Finding::new(&RULE, Severity::Error, subject, message)
            .help("Drop one `dependsOn`, or move what they share into an object of its own.");
        Finding { related: labels, details, ..finding }
    };
    // If the entry names a namespace and the matched object has none, the entry may mean another object of that name.
    let is_certain = |hop: &Hop| {
        let entry = hop.need.field.find(release.object(schedule.tasks[hop.task].id).value());
        entry.is_none_or(|entry| entry["namespace"].is_null())
            || hop.need.providers.iter().all(|&provider| release.namespace(provider).is_some())
    };
    stages::stalls(&schedule, needs, |_| false)
        .iter()
        .filter(|stall| {
            chain::stall_class(needs, stall, &schedule) == StallClass::DependsOnRing
                && stall.chain.iter().all(is_certain)
        })
        .map(describe)
        .collect()
}
