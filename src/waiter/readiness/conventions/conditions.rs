//! Health signals from a status's conditions.

use super::HealthSignal;
use crate::base::order::Order;
use crate::catalog::vocabulary::{self, SUMMARY_CONDITIONS, Tone};
use crate::manifest::Fields;
use crate::waiter::readiness::live::{Condition, StatusView};

/// The object's own conditions, then those nested under each parent, listener or the like.
pub fn all_conditions(live: StatusView<'_>) -> impl Iterator<Item = Condition<'_>> {
    live.conditions().chain(of_parts(live))
}

fn of_parts(live: StatusView<'_>) -> impl Iterator<Item = Condition<'_>> {
    let parts = live.status.entries().flat_map(|(_, list)| list.items());
    parts.flat_map(|part| part["conditions"].items()).map(Condition)
}

pub fn signs(live: StatusView<'_>) -> Vec<HealthSignal> {
    // Ignore stale nested conditions: the entry for a parent that the spec no longer names may never be removed.
    let is_current = |it: &Condition<'_>| it.generation().zip(live.generation()).is_none_or(|(seen, now)| seen >= now);
    let mut all: Vec<_> = live.conditions().chain(of_parts(live).filter(is_current)).collect();
    all.order_by_key(|it| SUMMARY_CONDITIONS.iter().position(|name| *name == it.kind()).unwrap_or(usize::MAX));
    let summary = ["Ready", "Available", "Healthy"].into_iter().find_map(|name| live.condition(name));
    let is_ready = summary.is_some_and(|summary| summary.value() == Some(true));
    let sign = |condition| Some(HealthSignal { tone: tone(condition, is_ready)?, text: condition.to_string() });
    all.into_iter().filter_map(sign).collect()
}

fn tone(condition: Condition<'_>, is_ready: bool) -> Option<Tone> {
    let name = condition.kind();
    // A true `Ready` overrides other conditions, some of which are advisory or describe disabled features.
    let is_outranked = is_ready && !SUMMARY_CONDITIONS.contains(&name);
    let cause = vocabulary::tone(condition.reason());
    Some(match (vocabulary::tone_of_condition(name), condition.value()) {
        (Some(Tone::Good), Some(true)) if cause == Some(Tone::Broken) && !is_ready => Tone::Degraded,
        (Some(Tone::Good), Some(true)) => Tone::Good,
        (Some(Tone::Good) | None, _) if is_outranked => return None,
        (Some(Tone::Good), _) => Tone::Degraded,
        (None, Some(true)) => cause?.min(Tone::Degraded),
        (None, _) => cause.filter(|cause| *cause > Tone::Good)?.min(Tone::Degraded),
        // As on a Deployment, `Progressing` may stay true once the rollout is over, and turn false when it fails.
        (Some(Tone::Busy), _) if vocabulary::is_conclusive(condition.reason()) => Tone::Good,
        (Some(Tone::Busy), Some(false)) => {
            cause.filter(|cause| *cause == Tone::Broken).map(|it| if is_ready { Tone::Degraded } else { it })?
        }
        (Some(Tone::Busy), Some(true)) if is_ready && !vocabulary::is_activity(name) => return None,
        (Some(Tone::Busy), _) => Tone::Busy,
        (Some(Tone::Degraded), Some(true)) if is_ready && !name.ends_with("Degraded") => return None,
        // An object that reports itself ready has not failed for good, and `waitlint wait` must not give up on it.
        (Some(Tone::Broken), Some(true)) if is_ready => Tone::Degraded,
        (Some(bad), Some(true)) => bad,
        (Some(Tone::Degraded | Tone::Broken), Some(false)) => Tone::Good,
        (Some(_), _) => return None,
    })
}
