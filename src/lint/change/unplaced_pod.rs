use crate::lint::engine::{Draft, Simulation};
use crate::model::change::ObstacleKind;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "unplaced-pod",
    summary: "No node can take a pod, or no volume can be had for it.",
    severity: Severity::Error,
    finds: "A pod whose selector, tolerations or requests suit no node in the facts. More replicas than their host \
        port or anti-affinity leaves room for. Pods that share a claim which only one node or one pod can have. A \
        claim whose storage class the cluster lacks. It is a warning where an autoscaler may add a node, and for a Job that lacks the \
        tolerations or the Linux selector of its workloads.",
    why: "The pod or the claim stays Pending, and the wait runs to its timeout.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {kubernetes.io/hostname: edge-1}
      containers: [{name: main, image: example.com/web, ports: [{containerPort: 80, hostPort: 80}]}]
",
    },
    remedy: "Correct the selector, the tolerations or the class, ask for less, or add nodes.",
    source: "https://kubernetes.io/docs/concepts/scheduling-eviction/assign-pod-node/",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    super::stalled(simulation, &RULE, ObstacleKind::Placement)
}
