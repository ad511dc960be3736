//! An object is waited for before what it needs is there.

use super::engine::chain::{self, Family};
use super::engine::{Draft, Simulation};
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "deadlock",
    summary: "An object is waited for, and what it needs comes only after that wait.",
    severity: Severity::Error,
    finds: "A cycle between the waiter's hooks, phases or waves and the needs of the objects: a mounted Secret \
        or ConfigMap, a service account and its rights, a class, an issuer, a Job that an init container \
        waits for, a Service that a Job connects to. It also finds a need that a hook's delete policy has \
        removed.",
    why: "The later stage never starts, so the deploy runs to its timeout. Upgrades often hide the fault, \
        because the install that someone once helped along left the object behind.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: v1
kind: Secret
metadata: {name: key, annotations: {helm.sh/hook: post-install}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      volumes: [{name: key, secret: {secretName: key}}]
      containers: [{name: main, image: example.com/web}]
",
    },
    remedy: "Move what is needed to an earlier stage, or what needs it to a later one. waitlint sets a sync wave, \
        or under Helm 4 a hook weight, where you have not set one. `waitlint plan` draws the stages.",
    source: "https://github.com/helm/helm/blob/v4.2.4/pkg/action/hooks.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    chain::stalls(simulation, Family::Other).iter().map(|found| chain::describe(simulation, &RULE, found)).collect()
}
