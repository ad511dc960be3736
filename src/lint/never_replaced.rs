use super::engine::{Draft, Simulation, states};
use crate::manifest::field;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::{Id, Operation, Waiter};

pub static RULE: Rule = Rule {
    id: "never-replaced",
    summary: "The wait is for updated pods, which `OnDelete` never brings.",
    severity: Severity::Warning,
    finds: "A DaemonSet or a StatefulSet with `updateStrategy.type: OnDelete`, under a deploy tool that wants every \
        pod updated.",
    why: "After a change to the pod template the old pods run on until someone deletes them. kstatus excuses a \
        StatefulSet from that wait but not a DaemonSet, and kapp excuses neither.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: main, image: example.com/agent}]
",
    },
    remedy: "Give it the policy `observed` or `skip`, or use `RollingUpdate`.",
    source: "https://github.com/fluxcd/cli-utils/blob/v1.2.1/pkg/kstatus/status/core.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let workloads = simulation.watched("apps", "DaemonSet").chain(simulation.watched("apps", "StatefulSet"));
    workloads.filter_map(|(id, _)| check_workload(simulation, id)).collect()
}

fn check_workload(simulation: &Simulation, id: Id) -> Option<Draft> {
    let object =
        Some(simulation.release.object(id)).filter(|object| object["spec"]["updateStrategy"]["type"] == "OnDelete")?;
    simulation.sticks(id, &states::outdated(object))?;
    let claim = format!("will wait for ever on {object} if its pod template changes, since nothing replaces its pods");
    Some(
        simulation
            .draft(&RULE, Severity::Warning, id, claim)
            .only_on(Some(Operation::Upgrade))
            .at(field!["spec", "updateStrategy", "type"], "old pods stay until they are deleted")
            .remedy(simulation.stop_waiting(id)),
    )
}
