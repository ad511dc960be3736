use serde_json::json;

use super::engine::{Draft, Simulation, StatusReading, states};
use crate::catalog::State;
use crate::manifest::{Fields, field};
use crate::model::finding::{Example, Label, Rule, Severity};
use crate::model::release::{Id, Waiter};
use crate::waiter::RemedyGoal;
use crate::waiter::readiness::Verdict;

pub static RULE: Rule = Rule {
    id: "unreadable-status",
    summary: "The deploy tool cannot read a status as ready, even when the object is.",
    severity: Severity::Error,
    finds: "A kind whose ready status the deploy tool does not pass, such as one with a string for \
        `observedGeneration`. Also a CRD that has `status.observedGeneration` but no status subresource.",
    why: "kstatus takes a string there for an error, and polls until its timeout. Without the subresource each \
        write of the status raises the generation, so the two numbers never meet.",
    example: Example {
        waiter: Waiter::Helm4,
        manifest: "\
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec: {replicas: 2}
",
    },
    remedy: "Under Flux, waitlint adds a health expression for the kind. Under Helm, use `waitlint helm` or \
        `--wait=legacy`. If the CRD is yours, give it `subresources: {status: {}}`.",
    source: "https://github.com/fluxcd/cli-utils/blob/v1.2.1/pkg/kstatus/status/generic.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let check_object = |(id, status_reading): (Id, StatusReading)| match status_reading {
        StatusReading::NeverPasses(reason) => Some(never_passes(simulation, id, &reason)),
        _ => has_unreadable_conditions(simulation, id).or_else(|| never_observes_generation(simulation, id)),
    };
    simulation.custom_resources().filter_map(check_object).collect()
}

fn never_passes(simulation: &Simulation, id: Id, reason: &str) -> Draft {
    let object = simulation.release.object(id);
    let is_inferred = simulation.release.entry(id).is_some_and(|entry| entry.inferred);
    let (severity, verb) = if is_inferred { (Severity::Warning, "may") } else { (Severity::Error, "will") };
    simulation
        .draft(&RULE, severity, id, format!("{verb} wait for ever on {object}, even when it is ready: {reason}"))
        .at(field!["kind"], "its status is not in the form that the deploy tool expects")
        .for_kind()
        .remedy(simulation.remedy(&RemedyGoal::CatalogueTests(id)))
}

/// A CRD whose `conditions` are not the usual list of objects with string fields.
fn has_unreadable_conditions(simulation: &Simulation, id: Id) -> Option<Draft> {
    let object = simulation.release.object(id);
    simulation.release.entry(id).filter(|entry| entry.inferred)?;
    let versions = simulation.release.crd_of(id)?.full_value()["spec"]["versions"].items();
    let version = versions.iter().find(|version| version["name"] == object.version())?;
    let schema = &version["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"]["conditions"];
    let conditions =
        match [schema, &schema["items"], &schema["items"]["properties"]["status"]].map(|it| it["type"].text()) {
            ["object", ..] => json!({"Ready": {"status": "True"}}),
            ["array", "string", _] => json!(["Ready"]),
            ["array", "object", "boolean"] => json!([{"type": "Ready", "status": true}]),
            _ => return None,
        };
    let judgement = simulation.sticks(id, &states::with_status(object, json!({"conditions": conditions})))?;
    (judgement.verdict == Verdict::Unknown).then(|| never_passes(simulation, id, &judgement.reason))
}

fn never_observes_generation(simulation: &Simulation, id: Id) -> Option<Draft> {
    let object = simulation.release.object(id);
    let entry = simulation.release.entry(id).filter(|entry| entry.inferred)?;
    let ready = entry.samples.iter().find(|sample| sample.state == State::Ready)?;
    ready.status.as_ref().filter(|status| status["observedGeneration"].is_i64())?;
    let crd = simulation.release.crd_of(id)?;
    let (position, version) =
        crd["spec"]["versions"].items().iter().enumerate().find(|(_, it)| it["name"] == object.version())?;
    if [version, &crd["spec"]].iter().any(|it| !it["subresources"]["status"].is_null()) {
        return None;
    }
    let mut state = ready.on(object.value());
    *state.pointer_mut("/metadata/generation")? = 2.into();
    let judgement = simulation.sticks(id, &state)?;
    let (severity, proviso) = if simulation.passes_fresh(id) {
        (Severity::Warning, " once its controller reports")
    } else {
        (Severity::Error, "")
    };
    let claim = format!(
        "will wait for ever on {object}{proviso}: its status is no subresource, so each write of `observedGeneration` raises the generation again"
    );
    Some(
        simulation
            .draft(&RULE, severity, id, claim)
            .at(field!["kind"], "never catches up with its own generation")
            .related(Label::new(crd, field!["spec", "versions", position], "has no `subresources.status`"))
            .detail(simulation.because(&judgement))
            .for_kind()
            .help("Give this version of the CRD `subresources: {status: {}}`."),
    )
}
