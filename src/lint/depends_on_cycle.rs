//! Flux objects wait for one another's readiness.

use super::engine::chain::{self, Family};
use crate::model::finding::{Example, Finding, Label, Rule, Severity};
use crate::model::needs::Needs;
use crate::model::release::{Operation, Release, Waiter};
use crate::model::stages::{self, Schedule, Stall, Task};

pub static RULE: Rule = Rule {
    id: "depends-on-cycle",
    summary: "Flux objects depend on one another in a ring.",
    severity: Severity::Error,
    finds: "Kustomizations or HelmReleases whose `dependsOn` leads back to where it started. In a repository the \
        ring may also run through a parent that waits for its children.",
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
    // Flux itself honours `dependsOn`, so the ring is there however the objects reach the cluster.
    let mut schedule = Schedule::new(Operation::Install, release.objects().len());
    let stage = schedule.then("Flux's reconciliation");
    let flux_objects = release
        .of_kind("kustomize.toolkit.fluxcd.io", "Kustomization")
        .chain(release.of_kind("helm.toolkit.fluxcd.io", "HelmRelease"));
    flux_objects.for_each(|(id, _)| schedule.add(Task::new(id, stage, false)));
    let describe = |ring: &Stall| {
        let (steps, mut labels): (Vec<String>, Vec<Label>) = chain::links(release, ring, &schedule).into_iter().unzip();
        let subject = labels.remove(0);
        let message = format!("Flux will never reconcile {}: its `dependsOn` leads back to itself", subject.object);
        let details = steps.iter().enumerate().map(|(index, step)| format!("{}. {step}.", index + 1)).collect();
        let finding = Finding::new(&RULE, Severity::Error, subject, message)
            .help("Drop one `dependsOn`, or move what they share into an object of its own.");
        Finding { related: labels, details, ..finding }
    };
    stages::stalls(&schedule, needs, |_| false)
        .iter()
        .filter(|stall| chain::family(stall) == Family::DependsOnRing)
        .map(describe)
        .collect()
}
