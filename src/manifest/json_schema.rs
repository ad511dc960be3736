//! The part of JSON Schema that waitlint's own formats use, and that a CRD may have inside `allOf`, `anyOf`, `oneOf`
//! and `not`.
//!
//! The jsonschema crate checks each schema against its dialect first, which would double the time of a small render. A
//! test holds this module to that crate's verdicts.

use serde_json::Value;

use super::{FieldPath, Fields, Step};

/// A keyword that a value does not meet.
pub struct UnmetKeyword<'a> {
    pub field: FieldPath,
    pub value: &'a Value,
    pub keyword: &'a str,
    /// The node that has the keyword.
    pub schema: &'a Value,
    /// The key that is missing or unknown, where the keyword is about one.
    pub key: Option<&'a str>,
}

/// In the order of the schema's keywords, and of the value's fields. A `$ref` must not lead back to its own node.
pub fn unmet_keywords<'a>(schema: &'a Value, value: &'a Value) -> Vec<UnmetKeyword<'a>> {
    let mut walk = SchemaWalk { root: schema, field: FieldPath::default(), found: Vec::new() };
    walk.visit(schema, value);
    walk.found
}

struct SchemaWalk<'a> {
    root: &'a Value,
    field: FieldPath,
    found: Vec<UnmetKeyword<'a>>,
}

impl<'a> SchemaWalk<'a> {
    fn visit(&mut self, schema: &'a Value, value: &'a Value) {
        for (keyword, wanted) in schema.entries() {
            let faulty_keys = faulty_keys(keyword, wanted, schema, value).into_iter().map(Some);
            for key in faulty_keys.chain((!self.holds(keyword, wanted, schema, value)).then_some(None)) {
                self.found.push(UnmetKeyword { field: self.field.clone(), value, keyword, schema, key });
            }
        }
        if let Some(referred) = schema["$ref"].text().strip_prefix('#').and_then(|path| self.root.pointer(path)) {
            self.visit(referred, value);
        }
        for (key, inner) in value.entries() {
            let of_key = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
            self.descend(key.as_str().into(), of_key, inner);
        }
        for (index, item) in value.items().iter().enumerate() {
            self.descend(index.into(), &schema["items"], item);
        }
    }

    fn descend(&mut self, step: Step, schema: &'a Value, value: &'a Value) {
        if schema.is_object() {
            self.field.0.push(step);
            self.visit(schema, value);
            self.field.0.pop();
        }
    }

    fn meets(&mut self, schema: &'a Value, value: &'a Value) -> bool {
        let earlier = self.found.len();
        self.visit(schema, value);
        self.found.split_off(earlier).is_empty()
    }

    /// For a keyword about the value as a whole. One that does not apply to the value's type holds.
    fn holds(&mut self, keyword: &str, wanted: &'a Value, schema: &Value, value: &'a Value) -> bool {
        let mut met = || wanted.items().iter().filter(|branch| self.meets(branch, value)).count();
        let measure = match (keyword, value) {
            ("type", _) => return wanted.as_str().into_iter().chain(wanted.texts()).any(|name| is_a(name, value)),
            ("const", _) => return is_same(wanted, value),
            ("enum", _) => return wanted.items().iter().any(|allowed| is_same(allowed, value)),
            ("allOf", _) => return met() == wanted.items().len(),
            ("anyOf", _) => return met() > 0,
            ("oneOf", _) => return met() == 1,
            ("not", _) => return !self.meets(wanted, value),
            ("pattern", Value::String(text)) => {
                return regex::Regex::new(wanted.text()).map_or(true, |pattern| pattern.is_match(text));
            }
            ("minLength" | "maxLength", Value::String(text)) => Some(text.chars().count() as f64),
            ("minItems" | "maxItems", Value::Array(items)) => Some(items.len() as f64),
            ("minProperties" | "maxProperties", Value::Object(fields)) => Some(fields.len() as f64),
            ("minimum" | "maximum" | "multipleOf", _) => value.as_f64(),
            _ => None,
        };
        let Some((measure, bound)) = measure.zip(wanted.as_f64()) else { return true };
        match keyword {
            // The API server cuts the factor's fraction off where the number is whole.
            "multipleOf" => {
                is_multiple(measure, bound)
                    || bound >= 1.0 && measure.fract() == 0.0 && is_multiple(measure, bound.trunc())
            }
            "minimum" if schema["exclusiveMinimum"].is_true() => measure > bound,
            "maximum" if schema["exclusiveMaximum"].is_true() => measure < bound,
            _ if keyword.starts_with("min") => measure >= bound,
            _ => measure <= bound,
        }
    }
}

/// The keys that a mapping lacks, or must not have, under this keyword.
fn faulty_keys<'a>(keyword: &str, wanted: &'a Value, schema: &Value, value: &'a Value) -> Vec<&'a str> {
    let Value::Object(fields) = value else { return Vec::new() };
    let missing = |names: &'a Value| names.texts().filter(|name| !fields.contains_key(*name)).collect::<Vec<_>>();
    match keyword {
        "required" => missing(wanted),
        "dependentRequired" => fields.keys().flat_map(|key| missing(&wanted[key])).collect(),
        "additionalProperties" if *wanted == false => {
            fields.keys().filter(|key| schema["properties"].get(key).is_none()).map(String::as_str).collect()
        }
        _ => Vec::new(),
    }
}

fn is_a(name: &str, value: &Value) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(_) => name == "number" || name == "integer" && value.as_f64().is_some_and(|it| it.fract() == 0.0),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

/// 1 and 1.0 are one number.
fn is_same(one: &Value, other: &Value) -> bool {
    one == other || one.is_number() && one.as_f64() == other.as_f64()
}

/// With the API server's allowance for decimal fractions, by which 0.3 is a multiple of 0.1.
fn is_multiple(number: f64, factor: f64) -> bool {
    let times = number / factor;
    !times.is_finite() || (times - times.round()).abs() <= 1e-9 * times.abs()
}
