//! What the API server checks on a custom resource once it has pruned it and filled in its defaults.

use serde_json::{Map, Value};

use super::placeholders::holds_placeholder;
use super::violation::named;
use super::{BorrowedStep, Validator, Violation, ViolationKind};
use crate::catalog::schema::{FieldSchema, JsonType, ValidationRule, ValueFormat};
use crate::manifest::Fields;
use crate::manifest::json_schema::unmet_keywords;

/// How a rule spells these in a field's name. It also puts `__` around a word that CEL reserves.
const ESCAPES: [(&str, &str); 4] = [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")];

impl<'v> Validator<'v> {
    pub(super) fn as_stored(&mut self, value: &'v Value, schema: &FieldSchema) {
        if self.steps.is_empty()
            && let Some(of_name) = schema.property("metadata").and_then(|metadata| metadata.property("name"))
            && let Some(name) = value["metadata"].get("name").filter(|name| name.is_string())
        {
            self.at(BorrowedStep::Key("metadata"), |this| this.field("name", name, of_name, None));
        }
        let (combinators, sizes) = (schema.combinators(), (schema.min_properties, schema.max_properties));
        let has_checks = combinators.is_some() || sizes != (None, None) || !schema.validations.is_empty();
        if !has_checks || holds_placeholder(value) {
            return;
        }
        let mut storing = Storing::default();
        let mut stored = storing.value(value, schema, "self");
        if let Some(fields) = stored.as_object_mut() {
            if self.steps.is_empty() || schema.is_resource {
                let identity = ["apiVersion", "kind", "metadata"].into_iter();
                fields.extend(identity.filter_map(|key| Some((key.to_owned(), value.get(key)?.clone()))));
            }
            self.count(fields.len(), sizes, "field");
        }
        // A null that the schema allows counts as a field under one kind of apply, and not under another.
        let combinators = combinators.filter(|_| !storing.drops_nullable);
        if let Some(unmet) = combinators.and_then(|schema| unmet_keywords(schema, &stored).into_iter().next()) {
            let demand = match unmet.keyword {
                "multipleOf" => format!("it must be a multiple of {}", unmet.schema["multipleOf"]),
                "oneOf" => "it must fit exactly one of the forms".to_owned(),
                "anyOf" => "it fits none of the forms".to_owned(),
                "not" => "it has the form that is ruled out".to_owned(),
                _ => "it must fit each of the forms".to_owned(),
            };
            let predicate = format!("breaks `{}` in its CRD ({demand})", unmet.keyword);
            let violation = self.here(ViolationKind::Absence, "not allowed", &predicate);
            self.report(violation.help("Compare it with the forms that the CRD allows there."));
        }
        if let Some(broken) = schema.validations.iter().find(|rule| storing.breaks(&stored, rule)) {
            let says = broken.message.as_deref().unwrap_or(broken.rule.text());
            let says = says.split_whitespace().collect::<Vec<&str>>().join(" ");
            let cause = format!("{} breaks a rule of its CRD ({})", named(&self.path()), says.trim_end_matches('.'));
            // A rule may ask for a field that a webhook supplies.
            let violation = Violation::new(ViolationKind::Absence, self.path(), "breaks a rule", cause);
            self.report(violation.help("Change it so that the rule holds."));
        }
    }
}

/// Makes a value as the server would store it, and notes where our CEL would see it otherwise than the server's.
#[derive(Default)]
struct Storing {
    /// The fields that the server's CEL takes for times, durations or bytes.
    typed_fields: Vec<String>,
    has_wide_characters: bool,
    drops_nullable: bool,
}

impl Storing {
    fn value(&mut self, value: &Value, schema: &FieldSchema, name: &str) -> Value {
        let schema = schema.shape();
        match value {
            Value::Object(fields) => Value::Object(self.fields(fields, schema, name)),
            Value::Array(items) => match &schema.items {
                Some(of_each) => {
                    items.iter().map(|item| self.value(or_default(item, of_each), of_each, name)).collect()
                }
                None => value.clone(),
            },
            Value::Number(number) if schema.json_type == Some(JsonType::Number) => number.as_f64().into(),
            _ => {
                use ValueFormat::{Byte, Date, DateTime, Duration};
                if matches!(schema.format, Some(Byte | Date | DateTime | Duration)) {
                    self.typed_fields.push(name.to_owned());
                }
                self.has_wide_characters |= !value.text().is_ascii();
                value.clone()
            }
        }
    }

    fn fields(&mut self, fields: &Map<String, Value>, schema: &FieldSchema, name: &str) -> Map<String, Value> {
        let mut stored = Map::new();
        let is_nullable =
            |key: &str| schema.property(key).or(schema.additional_properties.as_deref()).is_some_and(|it| it.nullable);
        self.drops_nullable |= fields.iter().any(|(key, field)| field.is_null() && is_nullable(key));
        for (key, field) in fields.iter().filter(|(_, field)| !field.is_null()) {
            let kept = match (schema.property(key), &schema.additional_properties) {
                (Some(property), _) => self.value(field, property, key),
                (None, Some(of_each)) => self.value(field, of_each, name),
                (None, None) if schema.keeps_unknown_fields => field.clone(),
                (None, None) => continue,
            };
            stored.insert(key.clone(), kept);
        }
        for (key, property) in schema.properties.iter().flat_map(|properties| properties.iter()) {
            if let Some(default) = property.default.as_deref().filter(|_| !stored.contains_key(key.as_str())) {
                stored.insert(key.to_string(), self.value(default, property, key));
            }
        }
        stored
    }

    /// Only a plain `false` counts. A rule that compares with `oldSelf` is about a change, and not about the value.
    fn breaks(&self, stored: &Value, rule: &ValidationRule) -> bool {
        let text = rule.rule.text();
        let reads_otherwise = self.typed_fields.iter().any(|name| text.contains(name))
            || self.has_wide_characters && (text.contains("size") || text.contains("matches"));
        if reads_otherwise || text.contains("oldSelf") {
            return false;
        }
        let escaped = text.contains("__").then(|| with_escaped_names(stored, text));
        let result = rule.rule.evaluate(&Value::Null, &[("self", escaped.as_ref().unwrap_or(stored))]);
        result.is_ok_and(|holds| holds == false)
    }
}

fn or_default<'a>(value: &'a Value, schema: &'a FieldSchema) -> &'a Value {
    schema.default.as_deref().filter(|_| value.is_null()).unwrap_or(value)
}

/// The value with each field under the name by which `rule` reads it.
fn with_escaped_names(value: &Value, rule: &str) -> Value {
    let entry = |(key, field): (&String, &Value)| {
        let escaped = ESCAPES.iter().fold(key.clone(), |name, (sign, escape)| name.replace(sign, escape));
        let name = if escaped == *key { format!("__{key}__") } else { escaped };
        let is_read_so = rule.contains(&format!(".{name}")) || rule.contains(&format!(".?{name}"));
        (if is_read_so { name } else { key.clone() }, with_escaped_names(field, rule))
    };
    match value {
        Value::Object(fields) => fields.iter().map(entry).collect(),
        Value::Array(items) => items.iter().map(|item| with_escaped_names(item, rule)).collect(),
        _ => value.clone(),
    }
}
