use crate::lint::engine::{Draft, Simulation};
use crate::model::change::ObstacleKind;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "blocked-connection",
    summary: "A network policy keeps a Job or an init container from what it must reach.",
    severity: Severity::Warning,
    finds: "A pod that runs once, or an init container, that connects to a Service of the release or runs `kubectl`, \
        where the NetworkPolicies of the release, the repository and the facts let no such connection through.",
    why: "A policy is written for the workload's labels, and a hook has others. Its script then loops until the \
        timeout.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: deny-egress}
spec: {podSelector: {}, policyTypes: [Egress]}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: post-install}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/kubectl, args: [get, pods]}]
",
    },
    remedy: "Give the pod the labels that the policy admits, or add a rule for it.",
    source: "https://kubernetes.io/docs/concepts/services-networking/network-policies/",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    super::stalled(simulation, &RULE, ObstacleKind::Connection)
}
