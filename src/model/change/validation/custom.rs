//! What the API server checks on a custom resource once it has pruned it and filled in its defaults.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::placeholders::holds_placeholder;
use super::violation::named;
use super::{BorrowedStep, Validator, Violation, ViolationKind};
use crate::catalog::schema::{FieldSchema, JsonType, ValidationRule, ValueFormat};
use crate::manifest::Fields;
use crate::manifest::json_schema::{UnmetKeyword, unmet_keywords};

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
            let clashing = clashing_fields(&unmet);
            let demand = match unmet.keyword {
                _ if !clashing.is_empty() => format!("it may not have `{}`", clashing.join("` together with `")),
                "multipleOf" => format!("it must be a multiple of {}", unmet.schema["multipleOf"]),
                "oneOf" => "it must fit exactly one of the forms".to_owned(),
                "anyOf" => "it fits none of the forms".to_owned(),
                "not" => "it has the form that is ruled out".to_owned(),
                _ => "it must fit each of the forms".to_owned(),
            };
            let predicate = format!("breaks `{}` in its CRD ({demand})", unmet.keyword);
            let is_written =
                is_stated_scalar(value) || !clashing.is_empty() && clashing.iter().all(|key| !value.at(key).is_null());
            let violation = self.here(kind_of(is_written), "not allowed", &predicate);
            self.report(violation.help("Compare it with the forms that the CRD allows there."));
        }
        if let Some(broken) = schema.validations.iter().find(|rule| storing.breaks(&stored, rule)) {
            let says = broken.message.as_deref().unwrap_or(broken.rule.text());
            let says = says.split_whitespace().collect::<Vec<&str>>().join(" ");
            let cause = format!("{} breaks a rule of its CRD ({})", named(&self.path()), says.trim_end_matches('.'));
            let kind = kind_of(reads_only_what_is_stated(broken, value));
            let violation = Violation::new(kind, self.path(), "breaks a rule", cause);
            self.report(violation.help("Change it so that the rule holds."));
        }
    }
}

/// Unless the fault lies in what is written, a webhook or more values may supply what the CRD asks for.
fn kind_of(is_written: bool) -> ViolationKind {
    if is_written { ViolationKind::Value } else { ViolationKind::Absence }
}

/// A webhook that sets defaults takes Go's zero values for unset.
fn is_stated_scalar(value: &Value) -> bool {
    value.is_true() || value.stated().is_some() || value.as_f64().is_some_and(|number| number != 0.0)
}

fn reads_only_what_is_stated(rule: &ValidationRule, value: &Value) -> bool {
    rule.rule.reads().iter().all(|read| {
        let field = read.path.iter().skip(1).fold(value, |parent, key| parent.at(key));
        let is_only_tested = read.required < read.path.len();
        is_stated_scalar(field) || is_only_tested && field.entries().next().is_some()
    })
}

/// The fields that break a `oneOf` or a `not` by being there, whatever else is added.
fn clashing_fields<'a>(unmet: &UnmetKeyword<'a>) -> Vec<&'a str> {
    let wanted = &unmet.schema[unmet.keyword];
    let (forms, most) = match unmet.keyword {
        "oneOf" => (wanted.items(), 1),
        "not" => (std::slice::from_ref(wanted), 0),
        _ => return Vec::new(),
    };
    let is_met_by_presence = |form: &&Value| {
        form.entries().all(|(keyword, _)| keyword == "required")
            && form["required"].texts().all(|key| unmet.value.get(key).is_some())
    };
    let met: Vec<&Value> = forms.iter().filter(is_met_by_presence).collect();
    let keys = met.iter().filter(|_| met.len() > most).flat_map(|form| form["required"].texts());
    Vec::from_iter(keys.collect::<BTreeSet<&str>>())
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
