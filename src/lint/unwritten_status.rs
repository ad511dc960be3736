//! The part of `optional-status` that is about a kind whose status this cluster's operator never writes.

use serde_json::Value;

use super::engine::{Draft, Simulation};
use super::optional_status::RULE;
use crate::catalog::{Entry, State};
use crate::manifest::{Fields, field};
use crate::model::facts::kind_key;
use crate::model::finding::Severity;
use crate::model::release::{Id, is_built_in};
use crate::waiter::readiness::Judgement;

pub fn check_object(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object) = (simulation.release, simulation.release.object(id));
    if is_built_in(object.group()) || simulation.is_stalled(id) {
        return None;
    }
    let entry = release.entry(id).filter(|entry| !entry.inferred && entry.ready.is_some())?;
    let kinds = &release.settings.facts.file().without_status;
    let (severity, claim, judgement) = if let Some(judgement) = without_conditions(simulation, id, entry) {
        let claim = format!("will wait for ever on {object}, because its CRD has no place for `status.conditions`");
        let is_presumed = release.crd_of(id)?.source().is_some()
            && release.own_crd(object.group(), object.kind()).is_none()
            && !release.unit.has_owner();
        (if is_presumed { Severity::Warning } else { Severity::Error }, claim, judgement)
    } else if !kinds.is_empty() && kinds.contains(&kind_key(object.group(), object.kind())) {
        let kind = object.kind();
        let claim = format!("may wait for ever on {object}, because the cluster's facts show no {kind} with a status");
        (Severity::Warning, claim, simulation.sticks(id, &entry.fresh(object.value()))?)
    } else {
        return None;
    };
    let draft = simulation.draft(&RULE, severity, id, claim).for_kind().at(field!["kind"], "its status stays empty");
    let draft = draft.detail(simulation.because(&judgement)).help("Upgrade the operator, or have it write statuses.");
    Some(draft.remedy(simulation.stop_waiting(id)))
}

/// Why the waiter sticks on an object that works, where the API server prunes the conditions from its status.
fn without_conditions(simulation: &Simulation, id: Id, entry: &Entry) -> Option<Judgement> {
    let (release, object) = (simulation.release, simulation.release.object(id));
    let schema = release.settings.catalog.custom_schemas.of(release.crd_of(id)?, object.version())?;
    let status = schema.property("status").filter(|it| it.properties.is_some() && !it.keeps_unknown_fields)?;
    if status.property("conditions").is_some() || has_other_signs(entry) {
        return None;
    }
    let ready =
        entry.samples.iter().filter(|sample| sample.state == State::Ready).map(|sample| sample.on(object.value()));
    let prune = |mut state: Value| {
        state["status"].as_object_mut().map(|status| status.shift_remove("conditions"));
        simulation.sticks(id, &state)
    };
    let passing = ready.filter(|state| simulation.passes(id, state).is_some());
    passing.map(prune).collect::<Option<Vec<Judgement>>>()?.pop()
}

/// Whether the kind shows in some other field too that it is ready. Argo CD's script may well read that one.
fn has_other_signs(entry: &Entry) -> bool {
    let is_other = |field: &String| !matches!(field.as_str(), "conditions" | "observedGeneration");
    let ready = entry.samples.iter().filter(|sample| sample.state == State::Ready);
    let mut reads = entry.ready.iter().flat_map(|test| test.reads());
    ready.flat_map(|sample| &sample.status).flat_map(Fields::entries).any(|(field, _)| is_other(field))
        || reads.any(|read| matches!(&read.path[..], [root, field, ..] if root == "status" && is_other(field)))
}
