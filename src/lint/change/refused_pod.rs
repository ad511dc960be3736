use crate::lint::engine::{Draft, Simulation};
use crate::model::change::ObstacleKind;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "refused-pod",
    summary: "A namespace's quota, limit range or Pod Security level refuses an object's pods.",
    severity: Severity::Error,
    finds: "A pod that breaks the enforced Pod Security level, leaves out what a quota counts, does not fit in a \
        quota or a limit range, or names a priority or runtime class that the cluster lacks. The constraints come \
        from the release, the rest of the repository and the facts. It is a warning where something may change pods \
        as they are admitted.",
    why: "The Job or the Deployment is accepted and only its pods are refused, so nothing fails until the timeout. \
        Hooks are hit most, since they often lack what their workload has.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: v1
kind: ResourceQuota
metadata: {name: budget}
spec: {hard: {requests.cpu: 4}}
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
      containers: [{name: main, image: example.com/web}]
",
    },
    remedy: "Give the pod what the namespace demands, or loosen the demand.",
    source: "https://kubernetes.io/docs/concepts/policy/resource-quotas/",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    super::stalled(simulation, &RULE, ObstacleKind::Admission)
}
