//! Finds changes to the fields that the catalogue lists as immutable.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::comparison::{FieldDifference, differences};
use super::resources::{exceeds, quantity};
use super::{Obstacle, ObstacleFinder, ObstacleKind, Occasion};
use crate::catalog::Immutable;
use crate::catalog::schema::{FieldSchema, ServedKind};
use crate::manifest::{FieldPath, Fields, Object, Step};
use crate::model::release::Id;

/// A Job that is collected sooner than this is taken to be gone by the next deploy.
const SHORT_TTL_SECONDS: u64 = 3600;

/// The longest value that a message quotes.
const MAX_SHOWN_BYTES: usize = 80;

/// The fields below which a value may be a password, and is never quoted.
const PRIVATE_FIELDS: [&str; 9] =
    ["annotations", "args", "binaryData", "command", "data", "env", "httpHeaders", "parameters", "stringData"];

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
    let mut found = differences(&path, before, after, &|below| fixed.lets_change(below));
    found.retain(|difference| !is_unknown(new, &difference.path));
    if new.is("", "Secret") && fixed.field != "type" {
        // `stringData` only writes keys, so to leave one out removes nothing.
        found.retain(|difference| fixed.field != "stringData" || !difference.new.is_null());
        if secret_data(old).is_some_and(|data| secret_data(new) == Some(data)) {
            return None;
        }
    }
    let difference = found.into_iter().min_by_key(FieldDifference::is_encrypted)?;
    let shrinks = || quantity(before).zip(quantity(after)).is_some_and(|(before, after)| exceeds(before, after));
    if !applies(fixed, old, new) || fixed.may_grow && !shrinks() {
        return None;
    }
    let (place, values) = (&difference.path, shown_change(&difference).unwrap_or_default());
    let cause = if fixed.may_grow {
        format!("this revision lowers `{path}`{values}, and it may only grow")
    } else if *place == path {
        format!("this revision changes `{path}`{values}, which cannot be changed")
    } else {
        format!("this revision changes `{place}`{values}, and `{path}` cannot be changed")
    };
    let help = match version_label(&path, after) {
        Some((label, _)) if label == *place => "Pin that label to its old value, or each new version will fail too.",
        _ => "Put the field back as it was.",
    };
    let obstacle = Obstacle::new(ObstacleKind::Mutability, place.clone(), "differs from the previous revision", cause);
    Some(obstacle.perhaps_if(difference.is_encrypted().then_some("the decrypted value differs too")).help(help))
}

/// Whether a built-in kind has no such field. The API server then drops or refuses it, and so never compares it.
fn is_unknown(object: &Object, path: &FieldPath) -> bool {
    let mut schema = ServedKind::find(object.api_version(), object.kind()).and_then(ServedKind::schema);
    for step in &path.0 {
        let Some(shape) = schema.map(FieldSchema::shape) else { return false };
        schema = match step {
            Step::Index(_) => shape.items.as_deref(),
            Step::Key(_) if shape.properties.is_none() || shape.keeps_unknown_fields => return false,
            Step::Key(key) if shape.property(key).is_none() => return true,
            Step::Key(key) => shape.property(key),
        };
    }
    false
}

/// What a Secret holds once it is stored. `None` if any of its `data` is not base64.
fn secret_data(secret: &Object) -> Option<BTreeMap<&String, Vec<u8>>> {
    let decode = |value: &Value| BASE64_STANDARD.decode(value.text().replace(['\r', '\n'], "")).ok();
    let encoded = secret["data"].entries().map(|(key, value)| Some((key, decode(value)?)));
    let plain = secret["stringData"].entries().map(|(key, value)| Some((key, value.as_str()?.as_bytes().to_vec())));
    encoded.chain(plain).collect()
}

/// ` (3Gi → 10Gi)`, if both values are short and neither may be a secret.
fn shown_change(difference: &FieldDifference) -> Option<String> {
    let is_private = |step: &Step| matches!(step, Step::Key(key) if PRIVATE_FIELDS.contains(&key.as_str()));
    if difference.path.0.iter().any(is_private) || difference.is_encrypted() {
        return None;
    }
    let shown = |value: &Value| {
        let text = match value {
            Value::Null => "unset".to_owned(),
            Value::String(text) if !text.is_empty() => text.clone(),
            other => other.to_string(),
        };
        (text.len() <= MAX_SHOWN_BYTES && !text.contains('{')).then_some(text)
    };
    Some(format!(" ({} → {})", shown(difference.old)?, shown(difference.new)?))
}

/// With no previous revision, finds a label in an immutable field that the next chart or application version changes.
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
