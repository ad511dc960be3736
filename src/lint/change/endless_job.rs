use crate::lint::engine::{Draft, Simulation};
use crate::model::change::ObstacleKind;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "endless-job",
    summary: "A container keeps running, so its Job never completes.",
    severity: Severity::Warning,
    finds: "A Job with a proxy or an agent among its ordinary containers, or one into which Istio, Linkerd, Kuma, \
        Consul, Dapr or Vault injects one, with nothing that stops it. Also a Job whose command only sleeps.",
    why: "A pod completes only when all of its ordinary containers have ended.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-install}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/migrate}, {name: proxy, image: example.com/cloud-sql-proxy}]
",
    },
    remedy: "Make the sidecar a native one, an init container with `restartPolicy: Always`, or keep the pod out of \
        the mesh.",
    source: "https://kubernetes.io/docs/concepts/workloads/pods/sidecar-containers/",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    super::stalled(simulation, &RULE, ObstacleKind::Ending)
}
