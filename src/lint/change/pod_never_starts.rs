use crate::lint::engine::{Draft, Simulation};
use crate::model::change::ObstacleKind;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "pod-never-starts",
    summary: "The kubelet never starts a container, or its probe can never pass.",
    severity: Severity::Error,
    finds: "A key that the release's own Secret or ConfigMap lacks. User 0 under `runAsNonRoot`. A startup or \
        readiness probe that names a port which its container does not have. As a warning, an account, Secret, \
        ConfigMap or claim that the release makes under another name, or that this revision drops, and a Job that lacks \
        the pull secret of its workload.",
    why: "The API server accepts all of these. The kubelet then tries for ever.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web, readinessProbe: {tcpSocket: {port: http}}}]
",
    },
    remedy: "Use one name in both places. For user 0, choose another user or turn `runAsNonRoot` off for that \
        container.",
    source: "https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kubelet_pods.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    super::stalled(simulation, &RULE, ObstacleKind::Start)
}
