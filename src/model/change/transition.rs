//! Evaluates a CRD's transition rules, those that use `oldSelf`, against the previous revision.

use serde_json::Value;

use super::{Obstacle, ObstacleFinder, ObstacleKind, Occasion};
use crate::catalog::expr::Expr;
use crate::manifest::{FieldPath, Fields, field};
use crate::model::release::Id;

impl ObstacleFinder<'_, '_> {
    pub(super) fn transitions(&self, id: Id) -> Option<Obstacle> {
        let (release, object) = (self.release, self.release.object(id));
        let old =
            release.previous(id).filter(|old| old["spec"] != object["spec"] && old.version() == object.version())?;
        let mut versions = release.crd_of(id)?.full_value()["spec"]["versions"].items().iter();
        let schema = &versions.find(|version| version["name"] == object.version())?["schema"]["openAPIV3Schema"];
        let [old, new] = [old, object].map(|object| defaulted(object.value().clone(), schema));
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

fn defaulted(mut value: Value, schema: &Value) -> Value {
    match &mut value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            for (key, inner) in schema["properties"].entries() {
                if let Some(field) = fields.get_mut(key).map(Value::take).or_else(|| inner.get("default").cloned()) {
                    fields.insert(key.clone(), defaulted(field, inner));
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| *item = defaulted(item.take(), &schema["items"])),
        _ => {}
    }
    value
}

/// The first violated rule. A rule runs only if both revisions have the field; list items are paired by their map keys.
fn broken<'s>(path: &FieldPath, schema: &'s Value, old: &Value, new: &Value) -> Option<(FieldPath, &'s Value)> {
    if old.is_null() || new.is_null() || old == new || new.as_str().is_some_and(super::is_unresolved) {
        return None;
    }
    let is_broken = |rule: &&Value| {
        let text = rule["rule"].text();
        let result = || Expr::from(text).evaluate(&Value::Null, &[("self", new), ("oldSelf", old)]);
        text.contains("oldSelf") && !rule["optionalOldSelf"].is_true() && result().is_ok_and(|it| it == false)
    };
    if let Some(rule) = schema["x-kubernetes-validations"].items().iter().find(is_broken) {
        return Some((path.clone(), rule));
    }
    let in_map = new.entries().find_map(|(key, field)| {
        let inner = schema["properties"].get(key).or(schema.get("additionalProperties"))?;
        broken(&path.join(field![key.as_str()]), inner, &old[key], field)
    });
    let keys = &schema["x-kubernetes-list-map-keys"];
    in_map.or_else(|| {
        let identity = |item: &Value| keys.texts().map(|key| item[key].to_string()).collect::<Vec<String>>();
        let olds: foldhash::HashMap<_, _> =
            old.items().iter().filter(|_| keys.is_array()).map(|item| (identity(item), item)).collect();
        let mut items = new.items().iter().enumerate();
        items.find_map(|(index, item)| {
            broken(&path.join(field![index]), &schema["items"], olds.get(&identity(item))?, item)
        })
    })
}
