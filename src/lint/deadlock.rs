use super::engine::chain::{self, StallClass};
use super::engine::{Draft, Simulation};
use crate::manifest::field;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "deadlock",
    summary: "An object is waited for, and what it needs comes only after that wait.",
    severity: Severity::Error,
    finds: "A cycle between the deploy tool's hooks, phases or waves and the needs of the objects: a mounted Secret or \
        ConfigMap, a service account and its rights, a class, an issuer, a Job that an init container waits for, a \
        Service that a Job connects to or a route leads to, a schema or a Secret that a Job makes. It also finds a \
        need that a hook's delete policy or an uninstall has removed, one that only this upgrade brings, and a ring of \
        kapp change rules.",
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
      containers: [{name: main, image: example.com/web, volumeMounts: [{name: key, mountPath: /key}]}]
",
    },
    remedy: "Move what is needed to an earlier stage, or what needs it to a later one. waitlint sets a sync wave, \
        or under Helm 4 a hook weight, where you have not set one. `waitlint plan` draws the stages.",
    source: "https://github.com/helm/helm/blob/v4.2.4/pkg/action/hooks.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let stalls = chain::stalls(simulation, StallClass::Other);
    stalls.iter().map(|found| chain::describe(simulation, &RULE, found)).chain(refused_order(simulation)).collect()
}

fn refused_order(simulation: &Simulation) -> Option<Draft> {
    let (release, ring) = (simulation.release, simulation.behaviour.refused_order());
    let first = *ring.first()?;
    let claim =
        format!("will refuse the whole deploy: its rules on order lead from {} back to itself", release.object(first));
    let draft = Draft::new(&RULE, Severity::Error, release, first, claim)
        .at(field!["metadata", "annotations"], "must come before itself")
        .help("Remove one step of the cycle.");
    let step = |draft: Draft, (&one, &next)| {
        draft.step(format!("{} comes before {}.", release.object(one), release.object(next)))
    };
    Some(ring.iter().zip(ring.iter().cycle().skip(1)).fold(draft, step))
}
