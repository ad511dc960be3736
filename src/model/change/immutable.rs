//! May the live object be changed so? Which fields of a kind are fixed is data, in the catalogue.

use serde_json::Value;

use super::comparison::difference;
use super::resources::{exceeds, quantity};
use super::{Obstacle, ObstacleFinder, ObstacleKind, Occasion};
use crate::catalog::Immutable;
use crate::manifest::{FieldPath, Fields, Object, Step};
use crate::model::release::Id;

/// A Job that is collected sooner than this is taken to be gone by the next deploy.
const SHORT_TTL_SECONDS: u64 = 3600;

impl ObstacleFinder<'_, '_> {
    pub(super) fn immutable(&self, id: Id) -> Vec<Obstacle> {
        let (release, object) = (self.release, self.release.object(id));
        // Looking a kind up costs more than all else here, and without a previous revision only workloads can tell.
        if release.previous(id).is_none() && (release.is_upgrade() || object["spec"]["template"].is_null()) {
            return Vec::new();
        }
        let old = release.previous(id);
        let ttl = old.unwrap_or(object)["spec"]["ttlSecondsAfterFinished"].as_u64();
        let Some(entry) = release.entry(id).filter(|_| ttl.is_none_or(|ttl| ttl >= SHORT_TTL_SECONDS)) else {
            return Vec::new();
        };
        let obstacles = entry.immutable.iter().filter_map(|fixed| {
            let obstacle = match old {
                Some(old) => changed(fixed, old, object)?,
                None => holds_version(fixed, object)?,
            };
            Some(obstacle.on(Occasion::Upgrade).perhaps_if(ttl.map(|_| "the old one has not been collected yet")))
        });
        obstacles.collect()
    }
}

fn applies(fixed: &Immutable, old: &Object, new: &Object) -> bool {
    fixed
        .when
        .as_ref()
        .is_none_or(|when| when.evaluate(new.value(), &[("old", old.value())]).is_ok_and(|it| it.is_true()))
}

fn changed(fixed: &Immutable, old: &Object, new: &Object) -> Option<Obstacle> {
    let path = fixed.path();
    let [before, after] = [old, new].map(|object| path.find(object.value()).unwrap_or(&Value::Null));
    let place = difference(&path, before, after, &fixed.except)?;
    let shrinks = || quantity(before).zip(quantity(after)).is_some_and(|(before, after)| exceeds(before, after));
    if !applies(fixed, old, new) || fixed.may_grow && !shrinks() {
        return None;
    }
    let cause = if fixed.may_grow {
        format!("this revision lowers `{path}` from {before} to {after}, and it may only grow")
    } else if place == path {
        format!("this revision changes `{path}`, which cannot be changed")
    } else {
        format!("this revision changes `{place}`, and `{path}` cannot be changed")
    };
    let help = match version_label(&path, after) {
        Some((label, _)) if label == place => "Pin that label to its old value, or each new version will fail too.",
        _ => "Put the field back as it was.",
    };
    Some(Obstacle::new(ObstacleKind::Mutability, place, "differs from the previous revision", cause).help(help))
}

/// What one revision shows: a label in a fixed field that the next version of the chart or the application changes.
fn holds_version(fixed: &Immutable, object: &Object) -> Option<Obstacle> {
    let path = fixed.path();
    let (place, version) = version_label(&path, path.find(object.value())?)?;
    applies(fixed, object, object).then_some(())?;
    // A name with a version, a revision or a digest in it changes too, which makes a new object.
    let is_renamed = object.name().is_empty()
        || object.name().contains(|it: char| it.is_ascii_digit()) && object.kind() == "Job"
        || object.name().replace('-', ".").contains(version);
    let Some(Step::Key(label)) = place.0.last().cloned() else { return None };
    let cause = format!("`{path}` holds that label, and cannot be changed");
    let obstacle = Obstacle::new(ObstacleKind::Mutability, place, "changes with each version", cause)
        .only_if(format!("`{label}` moves on from {version}"))
        .shared(format!("a version in `{path}`"));
    (!is_renamed).then(|| obstacle.help("Take that label out of the field before the first install."))
}

fn version_label<'v>(path: &FieldPath, value: &'v Value) -> Option<(FieldPath, &'v str)> {
    let is_labels = matches!(path.0.last(), Some(Step::Key(key)) if key == "labels" || key == "matchLabels");
    let below = |step: Step| path.join(FieldPath(vec![step]));
    match value {
        Value::Object(labels) if is_labels => labels.iter().find_map(|(key, value)| {
            let names_version = ["version", "chart"].iter().any(|word| key.to_lowercase().ends_with(word));
            let version = value
                .text()
                .rsplit('-')
                .find(|part| part.contains('.') && part.contains(|it: char| it.is_ascii_digit()))?;
            names_version.then(|| (below(key.as_str().into()), version.trim_start_matches('v')))
        }),
        // A pod's own spec has selectors, which name other pods.
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| *key != "spec")
            .find_map(|(key, field)| version_label(&below(key.as_str().into()), field)),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(index, item)| version_label(&below(index.into()), item))
        }
        _ => None,
    }
}
