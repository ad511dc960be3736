use crate::lint::engine::{Draft, Simulation};
use crate::model::change::ObstacleKind;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "stuck-rollout",
    summary: "No old pod may go first, and the old pods hold what the new one needs.",
    severity: Severity::Error,
    finds: "A rolling update whose `maxUnavailable` comes to 0, as the default does for up to three replicas, where \
        the old pods hold a ReadWriteOnce claim, a host port, the last node or the last of a quota. Also a DaemonSet \
        that surges onto its own host port.",
    why: "The old pod goes only when the new one is ready, and the new one starts only when the old one has gone. A \
        first install passes.",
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
      nodeSelector: {kubernetes.io/hostname: edge-1}
      containers: [{name: main, image: example.com/web, ports: [{containerPort: 80, hostPort: 80}]}]
",
    },
    remedy: "Set `strategy: {type: Recreate}`, or `maxSurge: 0` with `maxUnavailable: 1`. Server-side apply refuses \
        a switch to `Recreate`, so waitlint offers the second there. Both are unsafe fixes.",
    source: "https://kubernetes.io/docs/concepts/workloads/controllers/deployment/",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    super::stalled(simulation, &RULE, ObstacleKind::Rollout)
}
