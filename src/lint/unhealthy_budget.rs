use serde_json::json;

use super::engine::{Draft, Simulation, states};
use crate::manifest::field;
use crate::model::finding::{Example, Label, Rule, Severity};
use crate::model::release::{Id, Waiter};

pub static RULE: Rule = Rule {
    id: "unhealthy-budget",
    summary: "A disruption budget cannot be worked out, and the deploy tool counts that as a failure.",
    severity: Severity::Error,
    finds: "A PodDisruptionBudget with `maxUnavailable` or a percentage over the pods of a DaemonSet or a Job. A \
        budget that merely allows no disruption is not reported, since every deploy tool passes it.",
    why: "Those forms need the size of the workload, which only kinds with a `scale` subresource give. The \
        budget reports `SyncFailed`, and Argo CD marks it Degraded.",
    example: Example {
        waiter: Waiter::Argocd,
        manifest: "\
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: main, image: example.com/agent}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: agent}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: agent}}}
",
    },
    remedy: "Use a whole number in `minAvailable`, or drop the budget: a drain leaves the pods of a DaemonSet \
        alone.",
    source: "https://github.com/argoproj/argo-cd/tree/v3.5.1/resource_customizations/policy/PodDisruptionBudget",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    simulation.watched("policy", "PodDisruptionBudget").filter_map(|(id, _)| check_budget(simulation, id)).collect()
}

fn check_budget(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object) = (simulation.release, simulation.release.object(id));
    let spec = &object["spec"];
    let key = if spec["maxUnavailable"].is_null() {
        spec["minAvailable"].is_string().then_some("minAvailable")?
    } else {
        "maxUnavailable"
    };
    let owners = release.selected(&spec["selector"], release.namespace(id)).into_iter();
    let is_unscalable = |&owner: &Id| {
        matches!(release.object(owner).kind(), "DaemonSet" | "Job")
            && simulation.watch(owner).is_none_or(|watch| !watch.hook)
    };
    let owner = release.object(owners.filter(is_unscalable).min_by_key(|&owner| release.object(owner).kind())?);
    let failing = json!({"observedGeneration": 1, "conditions": [{"type": "DisruptionAllowed", "status": "False", "reason": "SyncFailed"}]});
    let judgement = simulation.sticks(id, &states::with_status(object, failing))?;
    // Only a warning for a Job, whose pods may be deleted soon.
    let (severity, span) =
        if owner.kind() == "Job" { (Severity::Warning, " while it has pods") } else { (Severity::Error, "") };
    Some(
        simulation
            .draft(
                &RULE,
                severity,
                id,
                format!("will count {object} as failed: its `{key}` needs a size, which {owner} cannot give{span}"),
            )
            .at(field!["spec", key], "needs the size of the workload")
            .related(Label::new(owner, field!["kind"], "has no scale subresource"))
            .detail(simulation.because(&judgement))
            .help("Use a whole number in `minAvailable`, or leave these pods out of the selector."),
    )
}
