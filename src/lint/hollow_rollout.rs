use super::engine::{Draft, Simulation, states};
use crate::manifest::{Fields, field};
use crate::model::finding::{Example, Rule, Severity};
use crate::model::policy::Policy;
use crate::model::release::{Id, Waiter};

pub static RULE: Rule = Rule {
    id: "hollow-rollout",
    summary: "The rollout settings of a workload let it pass with no ready pod.",
    severity: Severity::Note,
    finds: "A Deployment, StatefulSet or DaemonSet that the deploy tool passes while none of its pods is ready: \
        through `maxUnavailable`, `OnDelete` or `paused`.",
    why: "Helm 3 wants replicas less `maxUnavailable` to be ready, which for one replica can be none. kstatus \
        does not look at an `OnDelete` StatefulSet at all. A pod that crashes then makes a green deploy, and \
        `--atomic` rolls nothing back.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  strategy: {rollingUpdate: {maxUnavailable: 1}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web}]
",
    },
    remedy: "Keep `maxUnavailable` below the number of replicas, or follow the deploy with `waitlint wait`, which \
        wants ready pods.",
    source: "https://github.com/helm/helm/blob/v3.21.4/pkg/kube/ready.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let workloads =
        ["Deployment", "StatefulSet", "DaemonSet"].into_iter().flat_map(|kind| simulation.watched("apps", kind));
    workloads.filter(|(_, watch)| !watch.hook).filter_map(|(id, _)| check_workload(simulation, id)).collect()
}

fn check_workload(simulation: &Simulation, id: Id) -> Option<Draft> {
    let object = simulation.release.object(id);
    let spec = &object["spec"];
    let strategy = if object.kind() == "Deployment" { "strategy" } else { "updateStrategy" };
    let field = match (&spec[strategy]["type"], &spec[strategy]["rollingUpdate"]["maxUnavailable"]) {
        _ if spec["paused"].is_true() => field!["spec", "paused"],
        (kind, _) if kind == "OnDelete" => field!["spec", strategy, "type"],
        (_, most) if !most.is_null() => field!["spec", strategy, "rollingUpdate", "maxUnavailable"],
        // Setting only `maxSurge` can matter too: with no surge, one pod may be unavailable.
        _ if !spec[strategy]["rollingUpdate"]["maxSurge"].is_null() => {
            field!["spec", strategy, "rollingUpdate", "maxSurge"]
        }
        _ => return None,
    };
    if states::replicas(object) == 0 || simulation.policy(id) != Policy::Ready || simulation.behaviour.is_customised(id)
    {
        return None;
    }
    let judgement = simulation.passes(id, &states::starting(object)?)?;
    Some(
        simulation
            .draft(&RULE, Severity::Note, id, format!("will pass {object} with no ready pod"))
            .at(field, "lets it through")
            .detail(simulation.because(&judgement))
            .help("Change this setting, or follow the deploy with `waitlint wait`, which wants ready pods."),
    )
}
