//! Health signals from a status's phases, flags and error messages.

use serde_json::Value;

use super::{HealthSignal, MAX_DEPTH};
use crate::catalog::vocabulary::{self, Tone};
use crate::manifest::Fields;
use crate::waiter::readiness::live::{StatusView, brief};

/// `asked` holds the phases that the spec requests. Those count as good, whatever their names.
pub fn signs(live: StatusView<'_>, asked: &[&str]) -> Vec<HealthSignal> {
    let mut reader =
        SignalCollector { runs_to_an_end: vocabulary::runs_to_an_end(live.kind), asked, signs: Vec::new() };
    reader.visit("status", live.status, 0);
    if reader.signs.is_empty() && live.conditions().next().is_none() {
        // If the status has no top-level phase, fall back on those of its nested objects.
        let parts = live.status.entries().flat_map(|(_, part)| std::iter::once(part).chain(part.items()));
        parts.filter(|part| part.is_object()).for_each(|part| reader.visit("status", part, 1));
        reader.signs.iter_mut().for_each(|sign| sign.tone = sign.tone.min(Tone::Degraded));
    }
    reader.signs
}

/// Decodes solo-kit's numeric protobuf `state`. Its statuses are recognised by `reportedBy`.
fn numbered_state(report: &Value) -> Option<&'static str> {
    let number = usize::try_from(report["state"].as_u64().filter(|_| report["reportedBy"].is_string())?).ok()?;
    ["Pending", "Accepted", "Rejected", "Warning"].get(number).copied()
}

struct SignalCollector<'a> {
    runs_to_an_end: bool,
    asked: &'a [&'a str],
    signs: Vec<HealthSignal>,
}

impl SignalCollector<'_> {
    fn visit(&mut self, name: &str, value: &Value, depth: usize) {
        match value {
            Value::String(text) if text.is_empty() => {}
            Value::String(text) if vocabulary::is_error_field(name) => self.add(name, text, Some(Tone::Degraded)),
            Value::String(phase) if vocabulary::is_phase_field(name) => self.add(name, phase, self.tone(phase)),
            Value::String(time) if vocabulary::is_success_time(name) => self.add(name, time, Some(Tone::Good)),
            Value::Bool(flag) if vocabulary::is_ready_flag(name) => {
                // `backupsReady: false` may be about a feature that is switched off.
                let is_about_a_part =
                    matches!(vocabulary::words(name).as_slice(), [first, _, ..] if first != "ready" && first != "is");
                let tone = if *flag { Some(Tone::Good) } else { (!is_about_a_part).then_some(Tone::Busy) };
                self.add(name, &flag.to_string(), tone);
            }
            Value::Object(error) if vocabulary::is_error_field(name) && !error.is_empty() => {
                self.add(name, value["message"].as_str().unwrap_or("set"), Some(Tone::Degraded));
            }
            Value::Object(inner) if depth < MAX_DEPTH && vocabulary::is_phase_field(name) => {
                if let Some(state) = numbered_state(value) {
                    self.add("state", state, self.tone(state));
                }
                for (key, value) in inner {
                    // A plural such as `statuses` holds one status under each key.
                    let is_item = name.ends_with("es") && value.is_object();
                    self.visit(if is_item { "status" } else { key }, value, depth + 1);
                }
            }
            _ => {}
        }
    }

    fn tone(&self, phase: &str) -> Option<Tone> {
        match vocabulary::tone_of_phase(phase) {
            Some(Tone::Paused) => Some(Tone::Paused),
            _ if self.asked.iter().any(|asked| asked.eq_ignore_ascii_case(phase)) => Some(Tone::Good),
            _ if self.runs_to_an_end && phase.eq_ignore_ascii_case("running") => Some(Tone::Busy),
            tone => tone,
        }
    }

    fn add(&mut self, name: &str, shown: &str, tone: Option<Tone>) {
        self.signs
            .extend(tone.map(|tone| HealthSignal { tone, text: format!("its {} is {}", brief(name), brief(shown)) }));
    }
}
