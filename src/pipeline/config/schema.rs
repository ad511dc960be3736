//! Holds the configuration to its JSON Schema, and words the violations for a person.
//!
//! The `jsonschema` crate would add 3 MB to the binary, and slow the start of every `render` whether or not there is a
//! configuration. So the few keywords that the schema uses are read here, and a test holds them to that crate's verdicts.

use miette::IntoDiagnostic;
use serde_json::Value;

use super::document::{ConfigError, Document};
use crate::base::spelling::did_you_mean;
use crate::manifest::{FieldPath, Fields, Step, field};

const SCHEMA: &str = include_str!("../../../schemas/configuration.schema.json");
const VERSION: u64 = 1;
const MOST_ERRORS: usize = 10;

struct Validation<'a> {
    document: &'a Document,
    root: &'a Value,
    errors: Vec<ConfigError>,
}

pub fn check(document: &Document) -> miette::Result<()> {
    // A later format's new keys are no mistakes, so they go unmentioned.
    if let Some(version) = document.value["version"].as_u64().filter(|version| *version > VERSION) {
        let message = format!("this is version {version} of the configuration, and waitlint reads version {VERSION}");
        return Err(document.error(&field!["version"], message).help("upgrade waitlint").into());
    }
    let root: Value = serde_json::from_str(SCHEMA).into_diagnostic()?;
    let mut validation = Validation { document, root: &root, errors: Vec::new() };
    validation.visit(&root, &document.value, &field![]);
    let mut errors = validation.errors.into_iter();
    errors.next().map_or(Ok(()), |first| Err(first.and(errors.collect()).into()))
}

impl Validation<'_> {
    fn visit(&mut self, schema: &Value, value: &Value, at: &FieldPath) {
        let target = schema["$ref"].as_str().and_then(|reference| self.root.pointer(reference.trim_start_matches('#')));
        let schema = target.unwrap_or(schema);
        if let Some((fault, help)) = violation(schema, value) {
            return self.report(at, format!("{} {fault}", name_of(at)), help);
        }
        for (index, item) in value.items().iter().enumerate() {
            self.visit(&schema["items"], item, &at.join(field![index]));
        }
        for (key, entry) in value.entries() {
            let below = at.join(field![key.as_str()]);
            match schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]) {
                Value::Bool(false) => {
                    let known = schema["properties"].entries().map(|(key, _)| key.as_str()).collect();
                    self.report(&below, format!("`{key}` is not a key of {}", name_of(at)), choices(key, known));
                }
                schema => self.visit(schema, entry, &below),
            }
        }
        for key in schema["required"].texts().filter(|key| value.get(key).is_none()) {
            self.report(at, format!("{} needs `{key}`", name_of(at)), format!("add `{key}`"));
        }
    }

    fn report(&mut self, at: &FieldPath, message: String, help: String) {
        if self.errors.len() < MOST_ERRORS {
            self.errors.push(self.document.error(at, message).help(help));
        }
    }
}

/// What is wrong with the value itself, and what to do about it.
fn violation(schema: &Value, value: &Value) -> Option<(String, String)> {
    let types: Vec<&str> = schema["type"].texts().chain(schema["type"].as_str()).collect();
    if let Some(wanted) = types.first().filter(|_| !types.contains(&type_of(value))) {
        let help = match (*wanted, value) {
            ("array", Value::String(_)) => "put it in square brackets",
            ("string", Value::Number(_) | Value::Bool(_)) => "put it in quotes",
            _ => "docs/configuration.md shows each key",
        };
        return Some((format!("must be {}, but is {}", noun(wanted), noun(type_of(value))), help.to_owned()));
    }
    if schema["enum"].as_array().is_some_and(|options| !options.contains(value)) {
        let word = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        return Some((format!("cannot be `{word}`"), choices(&word, schema["enum"].texts().collect())));
    }
    if let Some(wanted) = schema["const"].as_f64().filter(|wanted| value.as_f64() != Some(*wanted)) {
        return Some((format!("cannot be {value}"), format!("write {wanted}, with no quotes")));
    }
    let is_empty = (schema["minItems"] == 1 && value.items().is_empty()) || (schema["minLength"] == 1 && value == "");
    is_empty.then(|| ("is empty".to_owned(), "fill it in, or remove it".to_owned()))
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// What YAML's users call a type of JSON Schema.
fn noun(schema_type: &str) -> String {
    match schema_type {
        "null" => "empty".to_owned(),
        "array" => "a list".to_owned(),
        "object" => "a mapping".to_owned(),
        other => format!("a {other}"),
    }
}

fn choices(word: &str, known: Vec<&str>) -> String {
    did_you_mean(word, known.iter().copied()).unwrap_or_else(|| format!("use one of: {}", known.join(", ")))
}

fn name_of(field: &FieldPath) -> String {
    if field.0.is_empty() {
        return "the configuration".to_owned();
    }
    let steps = field.0.iter().map(|step| match step {
        Step::Key(key) => format!(".{key}"),
        Step::Index(index) => format!("[{index}]"),
    });
    format!("`{}`", steps.collect::<String>().trim_start_matches('.'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::manifest::Source;

    /// `value` with each part in turn dropped, renamed, or replaced by something of every type.
    fn mutations(value: &Value) -> Vec<Value> {
        let strangers = json!([null, true, 0, 1, 1.0, "", "word", [], [""], [1], {}, {"key": 1}, {"key": "word"}]);
        let mut all = strangers.items().to_vec();
        for (index, item) in value.items().iter().enumerate() {
            all.extend(mutations(item).into_iter().map(|mutated| {
                let mut copy = value.clone();
                copy[index] = mutated;
                copy
            }));
        }
        for (key, entry) in value.entries() {
            let mut rest = value.clone();
            rest.as_object_mut().unwrap().remove(key);
            let with = |key: &str, entry: Value| {
                let mut copy = rest.clone();
                copy[key] = entry;
                copy
            };
            all.extend(mutations(entry).into_iter().map(|mutated| with(key, mutated)));
            all.extend([with("stranger", entry.clone()), rest.clone()]);
        }
        all
    }

    #[test]
    fn verdicts_agree_with_a_full_validator() {
        let schema: Value = serde_json::from_str(SCHEMA).unwrap();
        let validator = jsonschema::validator_for(&schema).unwrap();
        let read = |text: String| Document::parse(&Source::new("test", text)).unwrap();
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/stored-v1/.waitlint.yaml");
        let whole = read(std::fs::read_to_string(path).unwrap()).value;
        assert_eq!(whole.entries().count(), schema["properties"].entries().count());
        for value in mutations(&whole) {
            assert_eq!(check(&read(value.to_string())).is_ok(), validator.is_valid(&value), "{value}");
        }
    }
}
