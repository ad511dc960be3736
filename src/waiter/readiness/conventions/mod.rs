//! Reads the status of an unknown kind by the conventions that most controllers follow.
//!
//! Conditions, phases, flags and counts each give signals, and the worst signal decides.

mod conditions;
mod counts;
mod fields;

pub use conditions::all_conditions;
use serde_json::Value;

use super::live::{StatusView, brief};
use crate::catalog::State;
use crate::catalog::vocabulary::{self, Tone};
use crate::manifest::Fields;

/// How far below `status` or `spec` a field is looked for.
const MAX_DEPTH: usize = 4;

struct HealthSignal {
    tone: Tone,
    text: String,
}

/// The state and the deciding signal's text, or `None` if the status gives no signal.
pub fn read(live: StatusView<'_>) -> Option<(State, String)> {
    let asked = asked_phases(live);
    let mut signs = conditions::signs(live);
    signs.extend(fields::signs(live, &asked));
    signs.extend(counts::signs(live));
    if signs.is_empty() {
        return None;
    }
    // An object that is stopped as its spec asks is ready, even though its pods and other parts are missing.
    if let Some(stop) = asked.iter().find(|phase| vocabulary::tone(phase) == Some(Tone::Paused))
        && signs.iter().any(|sign| sign.tone == Tone::Paused)
        && signs.iter().all(|sign| sign.tone != Tone::Broken)
    {
        return Some((State::Ready, format!("it is {}, as its spec asks", brief(stop))));
    }
    signs.extend(pause(live));
    let worst = signs.into_iter().rev().max_by_key(|sign| sign.tone)?;
    let state = match worst.tone {
        Tone::Good => State::Ready,
        Tone::Busy | Tone::Paused | Tone::Degraded => State::Pending,
        Tone::Broken => State::Failed,
    };
    Some((state, worst.text))
}

/// Whether the status has a condition or a phase, understood or not.
pub fn has_state(live: StatusView<'_>) -> bool {
    let is_phase = |(name, value): (&String, &Value)| vocabulary::is_phase_field(name) && !value.text().is_empty();
    all_conditions(live).next().is_some() || live.status.entries().any(is_phase)
}

/// Whether the status holds only results, with no field in which a state could appear later. Such a kind has no notion
/// of readiness.
pub fn has_only_results(live: StatusView<'_>) -> bool {
    let is_result = |value: &Value| !value.text().is_empty() || !value.items().is_empty();
    let is_stateful = |name: &str, value: &Value| {
        name == "conditions"
            || vocabulary::is_phase_field(name)
            || ["desired", "expected", "active"].iter().any(|start| name.starts_with(start))
            || value.items().iter().any(|part| part.get("conditions").is_some())
    };
    let is_blank = |value: &Value| value.as_array().is_some_and(Vec::is_empty);
    live.status.entries().any(|(name, value)| name != "observedGeneration" && is_result(value))
        && !live.status.entries().any(|(name, value)| is_stateful(name, value) || is_blank(value))
        && pause(live).is_none()
}

/// The fields of a mapping and of the mappings inside it, shallowest first, each with the mapping that holds it.
fn nested(root: &Value) -> Vec<(&Value, &str, &Value)> {
    let mut found = Vec::new();
    let mut level = vec![root];
    for _ in 0..MAX_DEPTH {
        let start = found.len();
        found.extend(level.iter().flat_map(|map| map.entries().map(move |(name, value)| (*map, name.as_str(), value))));
        level = found[start..].iter().map(|(_, _, value)| *value).collect();
    }
    found
}

/// The phases that the spec names as its goal, as in `desiredState: Stopped`.
fn asked_phases(live: StatusView<'_>) -> Vec<&str> {
    let phases = nested(live.spec).into_iter().filter_map(|(_, name, value)| Some((name, value.as_str()?)));
    phases.filter(|(name, _)| vocabulary::is_phase_field(name)).map(|(_, phase)| phase).collect()
}

/// The status of an object whose reconciling or rollout is paused is no longer kept up to date.
fn pause(live: StatusView<'_>) -> Option<HealthSignal> {
    let is_switch = |name: &str| matches!(name, "paused" | "suspend" | "suspended");
    let strategies = live.spec.entries().filter(|(name, _)| name.to_lowercase().ends_with("strategy"));
    let inner = strategies.flat_map(|(_, strategy)| nested(strategy)).map(|(_, name, value)| (name, value));
    let mut switches = live.spec.entries().map(|(name, value)| (name.as_str(), value)).chain(inner);
    let (name, _) = switches.find(|(name, value)| is_switch(name) && value.is_true())?;
    Some(HealthSignal { tone: Tone::Paused, text: format!("its spec sets {name}") })
}
