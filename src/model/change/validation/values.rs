//! Types, enums, bounds and formats of one value, and repeats in a list.

use foldhash::HashMap;
use serde_json::Value;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::violation::{WRONG_TYPE, alternatives};
use super::{BorrowedStep, Validator, Violation, ViolationKind, is_placeholder, is_stated};
use crate::base::spelling::closest;
use crate::base::text::count;
use crate::catalog::schema::{FieldSchema, JsonType, ValueFormat};
use crate::manifest::{Fields, field};
use crate::model::change::RefusedUnder;
use crate::model::change::resources::quantity;

const STRING: &str = "a string";

/// The type that the schema asks for, unless it takes any.
fn expected_type(schema: &FieldSchema) -> Option<&'static str> {
    Some(match schema.json_type {
        _ if schema.is_int_or_string => "an integer or a string",
        None => schema.format.filter(|format| format.is_quantity())?.description(),
        Some(JsonType::Object) => "a mapping",
        Some(JsonType::Array) => "a list",
        Some(JsonType::String) => STRING,
        Some(JsonType::Integer) => "an integer",
        Some(JsonType::Number) => "a number",
        Some(JsonType::Boolean) => "`true` or `false`",
    })
}

/// The type that the schema asks for, where the value has another.
pub fn other_type(value: &Value, schema: &FieldSchema) -> Option<&'static str> {
    let is_integer = || value.as_f64().is_some_and(|number| number.fract() == 0.0);
    let fits = match schema.json_type {
        _ if schema.is_int_or_string => value.is_string() || is_integer(),
        None => value.is_string() || value.is_number(),
        Some(JsonType::Object) => value.is_object(),
        Some(JsonType::Array) => value.is_array(),
        Some(JsonType::String) => value.is_string(),
        Some(JsonType::Integer) => is_integer(),
        Some(JsonType::Number) => value.is_number(),
        Some(JsonType::Boolean) => value.is_boolean(),
    };
    if fits || value.is_null() { None } else { expected_type(schema) }
}

impl Validator<'_> {
    pub(super) fn wrong_type(&mut self, value: &Value, expected: &str, schema: &FieldSchema) {
        if is_placeholder(value.text()) {
            return;
        }
        let help = match value {
            Value::Number(_) | Value::Bool(_) if expected == STRING => {
                "Write it as a string: in quotes, or with its unit. In a template, use `quote`."
            }
            Value::String(text) if text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok() => "Remove the quotes.",
            Value::Object(_) if expected == "a list" => "Begin each item with `- `.",
            _ => "",
        };
        let help = if help.is_empty() { format!("Make it {expected}.") } else { help.to_owned() };
        let under = match self.steps[..] {
            [BorrowedStep::Key("metadata"), BorrowedStep::Key("annotations"), _] => RefusedUnder::UnquotedAnnotation,
            [BorrowedStep::Key("metadata"), BorrowedStep::Key("labels"), ..] => RefusedUnder::UnquotedLabel,
            // The server's check of a custom resource takes a list for any string that has a format.
            _ if self.is_custom && value.is_array() && expected == STRING && schema.format.is_some() => {
                RefusedUnder::ServerSideApply
            }
            _ => RefusedUnder::Any,
        };
        let predicate = format!("is {}, and must be {expected}", self.shown(value));
        self.report(self.here(ViolationKind::Shape, WRONG_TYPE, &predicate).help(help).under(under));
    }

    pub(super) fn null(&mut self, schema: &FieldSchema, under: RefusedUnder) {
        let is_filled_in = self.is_custom && (schema.shape().nullable || schema.default.is_some());
        if let Some(expected) = expected_type(schema.shape()).filter(|_| !is_filled_in) {
            let help = if expected == STRING {
                "Leave it out, or write `\"\"`. A variable that may be empty needs quotes."
            } else {
                "Leave it out, or give it a value."
            };
            let predicate = format!("is null, and must be {expected}");
            self.report(self.here(ViolationKind::Shape, "null", &predicate).help(help).under(under));
        }
    }

    pub(super) fn scalar(&mut self, value: &Value, schema: &FieldSchema) {
        if !schema.allowed.is_empty() && !value.is_null() {
            self.allowed(value, &schema.allowed);
        }
        if let Some(format) = schema.format.filter(|format| !self.is_custom || format.holds_in_crd()) {
            self.format(value, format);
        }
        if schema.minimum.or(schema.maximum).is_some() {
            let is_quantity = !self.is_custom && schema.format.is_some_and(ValueFormat::is_quantity);
            if let Some(number) = if is_quantity { quantity(value) } else { value.as_f64() } {
                self.bounds(value, number, schema);
            }
        }
        let Some(text) = value.as_str() else { return };
        if schema.min_length.or(schema.max_length).is_some() && !is_placeholder(text) {
            self.count(text.chars().count(), (schema.min_length, schema.max_length), "character");
        }
        if let Some(pattern) = schema.pattern.as_deref().filter(|pattern| pattern.refuses(text)) {
            self.not_allowed(value, &format!("must match `{}`", pattern.text), "Correct the value.");
        }
    }

    fn not_allowed(&mut self, value: &Value, demand: &str, help: &str) {
        if !is_placeholder(value.text()) {
            let predicate = format!("is {}, and {demand}", self.shown(value));
            self.report(self.here(ViolationKind::Value, "not allowed", &predicate).help(help));
        }
    }

    fn allowed(&mut self, value: &Value, allowed: &[Value]) {
        if allowed.iter().any(|it| it == value || it.is_number() && it.as_f64() == value.as_f64()) {
            return;
        }
        let words: Vec<String> = allowed.iter().map(Fields::printed).collect();
        let help = match closest(&value.printed(), words.iter().map(String::as_str)) {
            Some(meant) => format!("Did you mean `{meant}`?"),
            None => "Use a value that is allowed.".to_owned(),
        };
        self.not_allowed(value, &format!("must be {}", alternatives(&words)), &help);
    }

    pub(super) fn format(&mut self, value: &Value, format: ValueFormat) {
        if format.allows(value) || is_placeholder(value.text()) {
            return;
        }
        // The server cannot decode these.
        let is_shape = match format {
            ValueFormat::Size => !ValueFormat::Quantity.allows(value),
            _ => matches!(format, ValueFormat::Quantity | ValueFormat::Byte) && !self.is_custom,
        };
        let kind = if is_shape { ViolationKind::Shape } else { ViolationKind::Value };
        let help = match format {
            ValueFormat::Byte if self.object.kind() == "Secret" => "Encode it, or move it to `stringData`.",
            _ => "Correct the value.",
        };
        let predicate = format!("is {}, and must be {}", self.shown(value), format.description());
        self.report(self.here(kind, "not allowed", &predicate).help(help));
    }

    fn bounds(&mut self, value: &Value, number: f64, schema: &FieldSchema) {
        let demand = match (schema.minimum, schema.maximum) {
            (Some(least), _) if schema.exclusive_minimum && number <= least => format!("must be more than {least}"),
            (_, Some(most)) if schema.exclusive_maximum && number >= most => format!("must be less than {most}"),
            (Some(least), Some(most)) if number < least || number > most => format!("must be from {least} to {most}"),
            (Some(least), _) if number < least => format!("must be at least {least}"),
            (_, Some(most)) if number > most => format!("must be at most {most}"),
            _ => return,
        };
        self.not_allowed(value, &demand, "Correct the value.");
    }

    pub(super) fn count(&mut self, number: usize, (least, most): (Option<u32>, Option<u32>), noun: &str) {
        let (kind, label, demand, help) = match (least, most) {
            (Some(least), _) if number < least as usize => {
                (ViolationKind::Absence, "too short", format!("must have at least {least}"), "Fill it in.")
            }
            (_, Some(most)) if number > most as usize => {
                (ViolationKind::Value, "too long", format!("may have at most {most}"), "Shorten it.")
            }
            _ => return,
        };
        self.report(self.here(kind, label, &format!("has {}, and {demand}", count(number, noun))).help(help));
    }

    /// Items that agree in all of `keys`, or with no keys, that are equal.
    pub(super) fn repeats(&mut self, items: &[Value], keys: &[SmolStr], schema: &FieldSchema, under: RefusedUnder) {
        if items.len() < 2 {
            return;
        }
        let mut seen: HashMap<SmallVec<[&Value; 2]>, usize> = HashMap::default();
        for (index, item) in items.iter().enumerate() {
            let part = |key: &SmolStr| match item.at(key) {
                Value::Null => schema.shape().property(key)?.default.as_deref(),
                stated => Some(stated),
            };
            let identity: Option<SmallVec<_>> =
                if keys.is_empty() { Some([item].into_iter().collect()) } else { keys.iter().map(part).collect() };
            let Some(identity) = identity.filter(|it| under != RefusedUnder::Any || is_stated(it[0])) else { continue };
            let first = *seen.entry(identity.clone()).or_insert(index);
            if first == index {
                continue;
            }
            let parts: Vec<String> =
                keys.iter().zip(identity).map(|(key, value)| format!("`{key}: {}`", value.printed())).collect();
            let what = if keys.is_empty() { self.shown(item) } else { parts.join(" with ") };
            let list = self.path();
            let cause = format!("`{list}` has {what} twice, in items {first} and {index}");
            let place = list.join(field![index]).join(keys.first().map_or(field![], |key| field![key.as_str()]));
            let kind =
                if under == RefusedUnder::Any && !self.is_custom { ViolationKind::Value } else { ViolationKind::Shape };
            self.report(Violation::new(kind, place, "repeated", cause).help("Remove one of the two.").under(under));
        }
    }
}
