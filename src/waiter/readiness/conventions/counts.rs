//! Health signals from a status's counts of pods, nodes or members.

use serde_json::Value;

use super::{HealthSignal, nested};
use crate::catalog::vocabulary::Tone;
use crate::waiter::readiness::live::{StatusView, bounded, brief};

pub fn signs(live: StatusView<'_>) -> Vec<HealthSignal> {
    let others = nested(live.status).into_iter().filter_map(|(beside, name, value)| share(beside, name, value));
    replicas(live).into_iter().chain(others).collect()
}

/// Reads replica counts that are named like those of a Deployment or a DaemonSet.
fn replicas(live: StatusView<'_>) -> Option<HealthSignal> {
    let asked = [&live.spec["replicas"], &live.status["desiredNumberScheduled"], &live.status["replicas"]];
    let wanted = asked.into_iter().find_map(bounded)?;
    let working = [
        ("readyReplicas", "ready"),
        ("numberReady", "ready"),
        ("availableReplicas", "available"),
        ("numberAvailable", "available"),
    ];
    let updated = [("updatedReplicas", "updated"), ("updatedNumberScheduled", "updated")];
    let is_given = |(field, _): &&(&str, &str)| live.status[field].is_i64();
    let shortfall =
        updated.iter().chain(&working).filter(is_given).find_map(|(field, it)| live.short(field, wanted, it));
    match shortfall.or_else(|| live.surplus(bounded(&live.status["updatedReplicas"])?)) {
        Some(text) => Some(HealthSignal { tone: Tone::Busy, text }),
        None => working
            .iter()
            .find(is_given)
            .map(|_| HealthSignal { tone: Tone::Good, text: "its replicas are ready".into() }),
    }
}

/// `readyNodes: 2` beside `nodes: 3` or `expectedNodes: 3`, or `ready: 2/3`.
fn share(beside: &Value, name: &str, value: &Value) -> Option<HealthSignal> {
    let (have, want) = match value.as_str() {
        Some(text) if name.starts_with("ready") || name.ends_with("Replicas") => {
            let (have, want) = text.split_once('/')?;
            (have.parse().ok()?, want.parse().ok()?)
        }
        _ => {
            let things = name.strip_prefix("ready").or_else(|| name.strip_prefix("available"))?;
            let totals = [format!("desired{things}"), format!("expected{things}"), things.to_lowercase()];
            (bounded(value)?, totals.iter().find_map(|total| bounded(&beside[total]))?)
        }
    };
    let tone = if have < want { Tone::Busy } else { Tone::Good };
    (want > 0).then(|| HealthSignal { tone, text: format!("its {} is {have} of {want}", brief(name)) })
}
