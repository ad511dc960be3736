//! Reads the `Status` with which the API server refuses a write.
//!
//! The server gives one code to several causes, such as 403 for missing rights, a quota and an admission plugin. Only
//! its message tells those apart.

use serde_json::Value;

use crate::cluster::{Mask, one_line};
use crate::manifest::{FieldPath, Fields, Object, Step};
use crate::model::release::{RefusalReason, ServerRefusal};

/// A longer message about one field quotes the field's whole value, such as a pod template.
const MAX_CAUSE_LENGTH: usize = 200;
const SIGNS_OF_IMMUTABILITY: [&str; 6] =
    ["immutable", "updates to", "may not change", "cannot change", "can not be less", "may not be changed"];

/// `None` where the status says nothing of the object: missing rights, a webhook that is down, a busy server.
pub fn reason(status: &Value) -> Option<RefusalReason> {
    let says = |text: &str| status["message"].text().contains(text);
    match status["code"].as_u64()? {
        // Server-side apply reports an object that does not fit its schema as an internal error.
        500 if says("failed to create typed patch object") || says("unable to convert unstructured object") => {
            Some(RefusalReason::Invalid)
        }
        400..500 if says("denied the request") || says("denied request") => Some(RefusalReason::Denied),
        400 if says("does not support dry run") => None,
        403 if says(" is forbidden: User ") || says("attempting to grant") || says("cannot impersonate") => None,
        403 if says("quota") => Some(RefusalReason::Quota),
        403 if says(" is forbidden: ") && !says("not yet ready") => Some(RefusalReason::Denied),
        404 if missing_namespace(status).is_some() => Some(RefusalReason::Denied),
        409 if status["reason"] == "AlreadyExists" => Some(RefusalReason::AlreadyExists),
        409 if conflicts(status).next().is_some() => Some(RefusalReason::FieldConflict),
        422 if SIGNS_OF_IMMUTABILITY.iter().any(|sign| says(sign)) => Some(RefusalReason::Immutable),
        400 | 413 | 422 => Some(RefusalReason::Invalid),
        _ => None,
    }
}

pub fn missing_namespace(status: &Value) -> Option<&str> {
    let details = &status["details"];
    details["name"].as_str().filter(|_| status["code"] == 404 && details["kind"] == "namespaces")
}

fn conflicts(status: &Value) -> impl Iterator<Item = &Value> {
    status["details"]["causes"].items().iter().filter(|cause| cause["reason"] == "FieldManagerConflict")
}

/// Whether a field manager other than `manager` is among those that conflict.
pub fn conflicts_with_others(status: &Value, manager: &str) -> bool {
    conflicts(status).any(|conflict| !conflict["message"].text().contains(&format!("with \"{manager}\"")))
}

pub fn refusal(status: &Value, reason: RefusalReason, object: &Object, mask: &Mask) -> ServerRefusal {
    let causes = status["details"]["causes"].items();
    let causes: Vec<&Value> = causes.iter().filter(|cause| !cause["field"].text().is_empty()).collect();
    let describe = |cause: &&Value| {
        let message = cause["message"].text();
        let gist = match message.rsplit_once(": ") {
            Some((_, gist)) if message.len() > MAX_CAUSE_LENGTH && message.starts_with("Invalid value") => gist,
            _ => message,
        };
        format!("{}: {gist}", cause["field"].text().trim_start_matches('.'))
    };
    let message = if causes.is_empty() {
        status["message"].text().to_owned()
    } else {
        causes.iter().map(describe).collect::<Vec<_>>().join("; ")
    };
    let field = causes.first().map(|cause| written_part(cause["field"].text(), object)).unwrap_or_default();
    ServerRefusal { reason, message: one_line(&mask.apply(&message)), field, condition: None }
}

/// As much of a path such as `spec.ports[0].name` or `.spec.containers[name="web"].image` as the manifest has.
fn written_part(path: &str, object: &Object) -> FieldPath {
    let mut steps = Vec::new();
    let mut value = object.value();
    for part in path.split(['.', '[', ']']).filter(|part| !part.is_empty()) {
        let by_key = || {
            let (key, wanted) = part.split(',').next()?.split_once('=')?;
            let wanted: Value = serde_json::from_str(wanted).ok()?;
            value.items().iter().position(|item| item[key] == wanted)
        };
        let next = match part.parse().ok().or_else(by_key) {
            Some(index) => value.get(index).map(|item| (Step::Index(index), item)),
            None => value.get(part).map(|field| (Step::from(part), field)),
        };
        let Some((step, inner)) = next else { break };
        steps.push(step);
        value = inner;
    }
    FieldPath(steps)
}
