use serde_json::{Value, json};

use super::engine::{Draft, Simulation, states};
use crate::manifest::{Fields, Object, field};
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::{Id, Operation, Waiter, is_built_in};

pub static RULE: Rule = Rule {
    id: "paused-object",
    summary: "A paused or suspended object is waited for.",
    severity: Severity::Error,
    finds: "A paused Deployment, a suspended Job, or a custom resource with `spec.suspend` or `spec.paused` whose new \
        status the deploy tool does not pass. Under Argo CD it counts only where a later wave or hook waits for it.",
    why: "Its controller does nothing, so it never gets ready. The tools differ on what they excuse: Helm \
        skips a paused Deployment and a Flux Kustomization does not, while Flux passes a suspended Job and \
        Helm 4 does not.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  paused: true
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web}]
",
    },
    remedy: "Unpause it, or give it the policy `skip`.",
    source: "https://github.com/fluxcd/cli-utils/blob/v1.2.1/pkg/kstatus/status/core.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    simulation.release.each().filter_map(|(id, object)| check_object(simulation, id, object)).collect()
}

fn check_object(simulation: &Simulation, id: Id, object: &Object) -> Option<Draft> {
    let spec = &object["spec"];
    let key = ["paused", "suspend"].into_iter().find(|key| spec.at(key).is_true())?;
    simulation.watch(id).filter(|watch| watch.blocks)?;
    let judgement = simulation.sticks(id, &idle(simulation, id)?)?;
    // A custom resource that was ready before it was suspended keeps that status.
    let (severity, only_on) = if is_built_in(object.group()) {
        (Severity::Error, None)
    } else {
        (Severity::Warning, Some(Operation::Install))
    };
    let (severity, proviso) = match simulation.behaviour.wait_condition(id) {
        Some(condition) if severity == Severity::Error => (Severity::Warning, format!(", if {condition}")),
        Some(condition) => (Severity::Note, format!(", if {condition}")),
        None => (severity, String::new()),
    };
    let claim = format!("will wait for ever on {object}, which does nothing while `{key}` is true{proviso}");
    let draft = simulation.draft(&RULE, severity, id, claim);
    let only_on = draft.finding.only_on.or(only_on);
    Some(
        draft
            .only_on(only_on)
            .at(field!["spec", key], "so it never gets ready")
            .detail(simulation.because(&judgement))
            .remedy(simulation.stop_waiting(id)),
    )
}

/// The object with the status that it keeps when it is created paused.
fn idle(simulation: &Simulation, id: Id) -> Option<Value> {
    let object = simulation.release.object(id);
    let status = match (object.group(), object.kind()) {
        ("apps", "Deployment") => json!({"observedGeneration": 1, "conditions": [
            {"type": "Progressing", "status": "Unknown", "reason": "DeploymentPaused"},
            {"type": "Available", "status": "False", "reason": "MinimumReplicasUnavailable"},
        ]}),
        ("batch", "Job") => json!({"conditions": [{"type": "Suspended", "status": "True", "reason": "JobSuspended"}]}),
        (group, _) if is_built_in(group) => return None,
        _ => return Some(simulation.release.entry(id)?.fresh(object.value())),
    };
    Some(states::with_status(object, status))
}
