//! waitlint's own reading of an object's state, independent of any waiter's verdict.

use serde_json::Value;

use super::live::{Condition, DELETING, StatusView, not_observed};
use super::{JobReader, Judgement, Verdict, conventions, kstatus};
use crate::catalog::expr::{Expr, ExprError};
use crate::catalog::{Entry, State};
use crate::manifest::Fields;

pub const READY_ANNOTATION: &str = "waitlint/ready";
pub const FAILED_ANNOTATION: &str = "waitlint/failed";

const NO_REPORT: &str = "its controller has not reported";

#[derive(Clone, Debug)]
pub struct Truth {
    pub state: State,
    pub reason: String,
    /// The controller has reported on this generation, or the kind has no status.
    pub observed: bool,
    /// The state comes from a CRD or from conventions, not from a catalogue entry or the object's annotations.
    pub inferred: bool,
}

/// Judges by `waitlint/ready` and `waitlint/failed`, else by the entry, else by common conventions.
pub fn truth(object: &Value, entry: Option<&Entry>) -> Truth {
    let live = StatusView::new(object);
    let known = entry.filter(|entry| !entry.inferred);
    let own_ready = live.annotation(READY_ANNOTATION);
    let inferred = known.is_none() && own_ready.is_none();
    let is_data = own_ready.is_none() && known.is_some_and(|entry| entry.ready.is_none());
    if let Some(generation) = stale(live).filter(|_| !is_data && !live.is_deleting()) {
        return Truth { state: State::Pending, reason: not_observed(generation), observed: false, inferred };
    }
    let has_reported = has_reported(live, entry);
    let (state, reason) = if live.is_deleting() {
        (State::Pending, DELETING.to_owned())
    } else if let Some(failure) = own_test(object, FAILED_ANNOTATION, State::Failed).filter(|it| it.0 != State::Pending)
    {
        failure
    } else if let Some(own) = own_test(object, READY_ANNOTATION, State::Ready) {
        // Without `waitlint/failed`, the catalogue's `failed` test still applies to an object that is not ready.
        let by_kind = known.map(|entry| by_entry(object, entry, has_reported));
        let inherits = own.0 == State::Pending && live.annotation(FAILED_ANNOTATION).is_none();
        by_kind.filter(|(state, _)| inherits && *state == State::Failed).unwrap_or(own)
    } else {
        let (state, reason) = match known {
            Some(entry) => by_entry(object, entry, has_reported),
            None => by_inference(object, entry, has_reported),
        };
        let is_overruled = state == State::Failed && live.annotation(FAILED_ANNOTATION).is_some();
        (if is_overruled { State::Pending } else { state }, reason)
    };
    Truth { state, reason, observed: !live.is_deleting() && (has_reported || state == State::Ready), inferred }
}

/// The verdict of a health script that waitlint cannot run, assuming that the script is correct.
pub(super) fn trusted(object: &Value, entry: Option<&Entry>, script: &str) -> Judgement {
    let truth = truth(object, entry);
    let verdict = match truth.state {
        State::Ready => Verdict::Pass,
        State::Pending | State::Unknown => Verdict::Wait,
        State::Failed => Verdict::Fail,
    };
    verdict.because(format!("{script} is presumed to see that {}", truth.reason))
}

/// The object's generation, if its status is about an earlier one.
fn stale(live: StatusView<'_>) -> Option<i64> {
    let generation = live.generation()?;
    let whole = &live.status["observedGeneration"];
    let whole = whole.as_i64().or_else(|| whole.as_str()?.parse().ok());
    let observed = whole
        .or_else(|| live.condition("Ready").and_then(Condition::generation))
        .or_else(|| conventions::all_conditions(live).filter_map(Condition::generation).max())?;
    (observed < generation).then_some(generation)
}

fn has_reported(live: StatusView<'_>, entry: Option<&Entry>) -> bool {
    let initial = entry.and_then(|entry| entry.initial_status.as_ref()).unwrap_or(&Value::Null);
    let is_blank = |value: &Value| value.is_null() || value.as_object().is_some_and(|fields| fields.is_empty());
    live.status.is_string() || live.status.entries().any(|(key, value)| !is_blank(value) && *value != initial[key])
}

/// `state` if the annotation's test is true, and pending if it is false or reads a field that is not there yet.
fn own_test(object: &Value, annotation: &str, state: State) -> Option<(State, String)> {
    let test = Expr::from(StatusView::new(object).annotation(annotation)?);
    Some(match test.test(object) {
        Ok(true) => (state, format!("{annotation} is true")),
        Ok(false) => (State::Pending, format!("{annotation} is false")),
        Err(error @ ExprError::Evaluation(_)) => (State::Pending, format!("{annotation} cannot be evaluated: {error}")),
        Err(error) => (State::Unknown, format!("{annotation} cannot be evaluated: {error}")),
    })
}

fn by_entry(object: &Value, entry: &Entry, has_reported: bool) -> (State, String) {
    let Some(ready) = &entry.ready else { return (State::Ready, "it is data, with no status to wait for".into()) };
    let blank = Value::Object(serde_json::Map::new());
    let missing: Vec<_> =
        ["spec", "status"].into_iter().filter(|it| object[it].is_null()).map(|it| (it, &blank)).collect();
    let holds = |test: &Expr| test.evaluate(object, &missing).map(|result| result.is_true());
    let state = match holds(ready) {
        _ if entry.failed.as_ref().is_some_and(|failed| holds(failed) == Ok(true)) => State::Failed,
        Ok(true) => State::Ready,
        Ok(false) | Err(ExprError::Evaluation(_)) => State::Pending,
        Err(error) => return (State::Unknown, format!("its ready test cannot be evaluated: {error}")),
    };
    (state, explain(object, state, has_reported))
}

/// A reason for `state`. Catalogue tests give none, so it comes from kstatus or the conventions if they agree.
fn explain(object: &Value, state: State, has_reported: bool) -> String {
    let live = StatusView::new(object);
    let agrees = |is_ready: bool| is_ready == (state == State::Ready);
    let specific = match (live.group, live.kind) {
        ("", "Service") if live.spec["type"] != "LoadBalancer" => Some("it needs no outside address".to_owned()),
        ("", "Service") | ("networking.k8s.io" | "extensions", "Ingress") => {
            Some(live.lacks_address().filter(|_| state != State::Ready).unwrap_or_else(|| "it has an address".into()))
        }
        _ if state == State::Pending && !has_reported && live.phase().is_empty() => Some(NO_REPORT.to_owned()),
        ("apps", _) | ("batch", "Job") | ("", "Pod") => {
            let judgement = kstatus(object, JobReader::Helm);
            agrees(judgement.verdict == Verdict::Pass).then_some(judgement.reason)
        }
        _ => None,
    };
    specific
        .or_else(|| conventions::read(live).filter(|(found, _)| agrees(*found == State::Ready)).map(|(_, why)| why))
        .unwrap_or_else(|| {
            match state {
                State::Ready => "it passes its kind's ready test",
                State::Failed => "its kind's test of failure is true",
                _ => "it does not pass its kind's ready test",
            }
            .to_owned()
        })
}

/// A recognisable status overrides the CRD, whose schema only suggests what will be reported.
fn by_inference(object: &Value, crd: Option<&Entry>, has_reported: bool) -> (State, String) {
    let live = StatusView::new(object);
    match (conventions::read(live), crd) {
        (Some(reading), _) => reading,
        (None, Some(entry)) if entry.ready.is_none() => (State::Ready, "its CRD has no status to wait for".into()),
        (None, Some(_)) if !has_reported => (State::Pending, NO_REPORT.into()),
        (None, Some(_)) if !conventions::has_state(live) => (State::Pending, "it has not reported a state".into()),
        (None, None) if !has_reported => (State::Unknown, "it has no status, and its kind is not known".into()),
        (None, None) if conventions::has_only_results(live) => (State::Ready, "it reports results and no state".into()),
        (None, _) => (State::Unknown, "its status follows no known convention".into()),
    }
}
