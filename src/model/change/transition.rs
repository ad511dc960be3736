//! Evaluates a CRD's transition rules, those that use `oldSelf`, against the previous revision.

use foldhash::HashMap;
use serde_json::Value;

use super::{Obstacle, ObstacleFinder, ObstacleKind, Occasion, is_unresolved};
use crate::base::order::Order;
use crate::catalog::expr::Expr;
use crate::manifest::{FieldPath, Fields, field};
use crate::model::release::Id;

/// The fields that pruning leaves on a resource, whatever its schema lists.
const RESOURCE_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// A rule with one of these is skipped: it names an escaped field or a typed constant, which our values do not have.
const UNSUPPORTED: [&str; 5] = ["__", "duration('", "duration(\"", "timestamp('", "timestamp(\""];

impl ObstacleFinder<'_, '_> {
    pub(super) fn transitions(&self, id: Id) -> Option<Obstacle> {
        let (release, object) = (self.release, self.release.object(id));
        let old =
            release.previous(id).filter(|old| old["spec"] != object["spec"] && old.version() == object.version())?;
        let mut versions = release.crd_of(id)?.full_value()["spec"]["versions"].items().iter();
        let schema = &versions.find(|version| version["name"] == object.version())?["schema"]["openAPIV3Schema"];
        let [mut old, new] = [old, object].map(|object| as_validated(object.value().clone(), schema));
        reorder_like(&mut old, &new, schema);
        let (field, rule) = broken(&field![], schema, &old, &new)?;
        let place = if field.0.is_empty() { "it".to_owned() } else { format!("`{field}`") };
        let says = rule["message"].as_str().unwrap_or(rule["rule"].text());
        let cause = format!(
            "this revision changes {place} in a way that its CRD forbids ({})",
            says.trim().trim_end_matches('.')
        );
        let obstacle = Obstacle::new(ObstacleKind::Mutability, field, "differs from the previous revision", cause);
        Some(obstacle.on(Occasion::Upgrade).help("Put the field back as it was."))
    }
}

/// A value as the API server hands it to a rule: pruned and defaulted. A duration or a time becomes a number of
/// seconds, so that two of them compare by value.
fn as_validated(mut value: Value, schema: &Value) -> Value {
    match &mut value {
        Value::Object(fields) => {
            let (known, others) = (&schema["properties"], &schema["additionalProperties"]);
            let is_open = !known.is_object() || schema["x-kubernetes-preserve-unknown-fields"].is_true();
            let is_kept = |key: &str| is_open || known.get(key).is_some() || RESOURCE_FIELDS.contains(&key);
            fields.retain(|key, field| !field.is_null() && is_kept(key));
            for (key, inner) in known.entries().filter(|(_, inner)| !inner["default"].is_null()) {
                fields.entry(key).or_insert_with(|| inner["default"].clone());
            }
            for (key, field) in fields {
                *field = as_validated(field.take(), known.get(key).unwrap_or(others));
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| *item = as_validated(item.take(), &schema["items"])),
        Value::String(text) => {
            let seconds = match schema["format"].text() {
                "duration" => humantime::parse_duration(text).ok().map(|duration| duration.as_secs_f64()),
                "date-time" => text.parse::<jiff::Timestamp>().ok().map(|time| time.as_duration().as_secs_f64()),
                _ => None,
            };
            return seconds.map_or(value, Value::from);
        }
        _ => {}
    }
    value
}

/// What tells an item of a list of type `map` or `set` from the others.
fn identity(item: &Value, list_schema: &Value) -> Vec<String> {
    match list_schema["x-kubernetes-list-map-keys"].items() {
        [] => vec![item.to_string()],
        keys => keys.iter().map(|key| item[key.text()].to_string()).collect(),
    }
}

/// Two lists of type `map` or `set` are equal in any order, so this sorts those of `old` into the order of `new`.
fn reorder_like(old: &mut Value, new: &Value, schema: &Value) {
    match old {
        Value::Object(fields) => {
            for (key, field) in fields {
                reorder_like(
                    field,
                    &new[key],
                    schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]),
                );
            }
        }
        Value::Array(items) => {
            if matches!(schema["x-kubernetes-list-type"].text(), "map" | "set") {
                let positions: HashMap<_, usize> =
                    new.items().iter().map(|item| identity(item, schema)).zip(0..).collect();
                items.order_by_key(|item| positions.get(&identity(item, schema)).copied().unwrap_or(usize::MAX));
            }
            items.iter_mut().zip(new.items()).for_each(|(old, new)| reorder_like(old, new, &schema["items"]));
        }
        _ => {}
    }
}

/// The first violated rule. A rule runs only if both revisions have the field; list items are paired by their map keys.
fn broken<'s>(path: &FieldPath, schema: &'s Value, old: &Value, new: &Value) -> Option<(FieldPath, &'s Value)> {
    if old.is_null() || new.is_null() || old == new || [old, new].iter().any(|value| is_unresolved(value.text())) {
        return None;
    }
    let is_broken = |rule: &&Value| {
        let text = rule["rule"].text();
        let result = || Expr::from(text).evaluate(&Value::Null, &[("self", new), ("oldSelf", old)]);
        // A manifest does not show the live object's status.
        let reads_status = path.0.is_empty() && text.contains("status");
        let is_decidable = !reads_status && !UNSUPPORTED.iter().any(|part| text.contains(part));
        text.contains("oldSelf")
            && is_decidable
            && !rule["optionalOldSelf"].is_true()
            && result().is_ok_and(|holds| holds == false)
    };
    if let Some(rule) = schema["x-kubernetes-validations"].items().iter().find(is_broken) {
        return Some((path.clone(), rule));
    }
    let in_map = new.entries().find_map(|(key, field)| {
        let inner = schema["properties"].get(key).or(schema.get("additionalProperties"))?;
        broken(&path.join(field![key.as_str()]), inner, &old[key], field)
    });
    in_map.or_else(|| {
        schema.get("x-kubernetes-list-map-keys")?;
        let olds: HashMap<_, _> = old.items().iter().map(|item| (identity(item, schema), item)).collect();
        let mut items = new.items().iter().enumerate();
        items.find_map(|(index, item)| {
            broken(&path.join(field![index]), &schema["items"], olds.get(&identity(item, schema))?, item)
        })
    })
}
