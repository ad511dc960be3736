//! The health scripts that ship with Argo CD.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::Value;

use super::fits;
use crate::catalog::{Entry, Sample, State};
use crate::manifest::Fields;
use crate::waiter::readiness::live::StatusView;
use crate::waiter::readiness::{Judgement, Verdict, truth};

/// One line per API group: its name, then the kinds that have a script.
const SCRIPTED: &str = include_str!("scripted.txt");

static KINDS_BY_GROUP: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    SCRIPTED.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' ')).collect()
});

pub fn has_bundled_script(group: &str, kind: &str) -> bool {
    let lists = |kinds: &str| kinds.split(' ').any(|it| it == kind || it == "*");
    !group.is_empty() && KINDS_BY_GROUP.iter().any(|(groups, kinds)| fits(groups, group) && lists(kinds))
}

pub fn judge(object: &Value, entry: Option<&Entry>) -> Option<Judgement> {
    let live = StatusView::new(object);
    let samples: Vec<_> = entry.iter().flat_map(|entry| &entry.samples).filter(|it| it.argocd.is_some()).collect();
    if samples.is_empty() {
        return has_bundled_script(live.group, live.kind).then(|| truth::trusted(object, entry, "Argo CD's script"));
    }
    let truth = truth(object, entry);
    let judgement = |sample: &Sample| {
        let health = sample.argocd?;
        Some(Verdict::from(health).because(format!("Argo CD's script says {health:?}: {}", truth.reason)))
    };
    let is_same = |sample: &Sample| sample.status.as_ref().unwrap_or(&Value::Null) == live.status;
    let has_same_flags = |sample: &Sample| {
        sample.spec.iter().flat_map(Fields::entries).all(|(key, value)| !value.is_boolean() || live.spec[key] == *value)
    };
    // Use only samples in the object's own state, and not those with a status if the object has none yet.
    let is_peer = |sample: &&Sample| {
        sample.state == truth.state && (is_same(sample) || truth.observed && sample.status.is_some())
    };
    let peers = samples.into_iter().filter(is_peer);
    if let Some(twin) = peers.clone().find(|sample| is_same(sample) && has_same_flags(sample)) {
        return judgement(twin);
    }
    let actual = features(live.status);
    let likeness = |sample: &&Sample| {
        let status = sample.status.as_ref().map(features).unwrap_or_default();
        let shared = 1000 * status.intersection(&actual).count() / status.union(&actual).count().max(1);
        (has_same_flags(sample), is_same(sample), shared)
    };
    let nearest = peers.rev().max_by_key(likeness);
    let is_close =
        |sample: &&Sample| truth.state != State::Pending || matches!(likeness(sample), (_, true, _) | (_, _, 1..));
    nearest.filter(is_close).and_then(judgement).or_else(|| Some(truth::trusted(object, entry, "Argo CD's script")))
}

/// The parts of a status that health scripts test: each condition's status and reason, and other strings and booleans.
fn features(status: &Value) -> BTreeSet<String> {
    let mut features = BTreeSet::new();
    let mut pending = vec![("", status)];
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(_) if key == "conditions" => {
                let (kind, status) = (value["type"].text(), &value["status"]);
                features.insert(format!("{kind}={status}"));
                features.insert(format!("{kind}={status}/{}", value["reason"].text()));
            }
            Value::Object(fields) => pending.extend(fields.iter().map(|(key, value)| (key.as_str(), value))),
            Value::Array(items) => pending.extend(items.iter().map(|item| (key, item))),
            Value::Bool(_) | Value::String(_) if key != "message" => {
                features.insert(format!("{key}:{value}"));
            }
            _ => {}
        }
    }
    features
}
