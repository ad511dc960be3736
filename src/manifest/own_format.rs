//! Reads a file in one of waitlint's own formats and validates it against its JSON Schema, with line numbers in errors.

use std::sync::Arc;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Violated;
use serde_json::Value;

use super::{FieldPath, Fields, Source, Step, field, parse_values};
use crate::base::spelling::did_you_mean;
use crate::base::text::printable;

const VERSION: u64 = 1;
const MAX_ERRORS: usize = 10;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{place}: {message}")]
pub struct FormatError {
    place: String,
    message: String,
    #[help]
    help: Option<String>,
    #[related]
    others: Vec<FormatError>,
}

impl FormatError {
    fn new(source: &Source, position: Option<(usize, usize)>, message: &str) -> Self {
        let position = position.map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default();
        let place = format!("{}{position}", printable(source.name()));
        Self { place, message: printable(message).into_owned(), help: None, others: Vec::new() }
    }

    fn of_yaml(source: &Source, error: &serde_saphyr::Error) -> Self {
        let position = error.location().map(|at| (at.line() as usize, at.column() as usize));
        let message = error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
        Self::new(source, position, message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

pub struct OwnFile {
    source: Arc<Source>,
    /// The file's name in messages, such as "the configuration".
    title: &'static str,
    pub value: Value,
}

impl OwnFile {
    /// Unlike the manifest reader, which follows kubectl, this refuses a key that is given twice.
    pub fn parse(source: &Arc<Source>, title: &'static str) -> Result<Self, FormatError> {
        let mut documents: Vec<Value> =
            serde_saphyr::from_multiple(source.text()).map_err(|error| FormatError::of_yaml(source, &error))?;
        documents.retain(|document| !document.is_null());
        if documents.len() > 1 {
            let error = FormatError::new(source, None, "it holds more than one YAML document");
            return Err(error.help(format!("{title} is one document, with no `---` inside it")));
        }
        Ok(Self { source: source.clone(), title, value: documents.pop().unwrap_or_default() })
    }

    /// Validates the file against a JSON Schema.
    pub fn check(&self, schema: &str) -> Result<(), FormatError> {
        // For a newer format report only the version, since its new keys are not mistakes.
        if let Some(version) = self.value["version"].as_u64().filter(|version| *version > VERSION) {
            let message = format!("this waitlint reads {} of version {VERSION}, not {version}", self.title);
            return Err(self.error(&field!["version"], message).help("upgrade waitlint"));
        }
        let broken = |cause: String| self.error(&field![], format!("its schema is broken: {cause}"));
        let schema: Value = serde_json::from_str(schema).map_err(|error| broken(error.to_string()))?;
        let validator = jsonschema::validator_for(&schema).map_err(|error| broken(error.to_string()))?;
        let mut errors = validator.iter_errors(&self.value).take(MAX_ERRORS).map(|error| self.explain(&error, &schema));
        errors.next().map_or(Ok(()), |first| Err(FormatError { others: errors.collect(), ..first }))
    }

    pub fn error(&self, field: &FieldPath, message: impl AsRef<str>) -> FormatError {
        let documents = parse_values(&self.source).unwrap_or_default();
        let location = documents.first().and_then(|document| document.locate(field));
        let position = location.map(|location| self.source.position(location.span.start));
        FormatError::new(&self.source, position, message.as_ref())
    }

    /// Describes a schema violation in YAML's terms, with advice.
    fn explain(&self, error: &ValidationError, schema: &Value) -> FormatError {
        let (at, value) = (self.field_at(error.instance_path().as_str()), error.instance().as_ref());
        let name = if at.0.is_empty() { self.title.to_owned() } else { format!("`{at}`") };
        let parent = error.schema_path().as_str().rsplit_once('/').and_then(|(parent, _)| schema.pointer(parent));
        let wanted = parent.unwrap_or(&Value::Null);
        let say = |fault: String, help: &str| self.error(&at, format!("{name} {fault}")).help(help);
        match error.kind() {
            Violated::AdditionalProperties { unexpected } => {
                let key = unexpected.first().map_or("", String::as_str);
                let known = wanted["properties"].entries().map(|(key, _)| key.as_str()).collect();
                self.error(&at.join(field![key]), format!("`{key}` is not a key of {name}")).help(choices(key, known))
            }
            Violated::Required { property } => say(format!("needs `{}`", property.text()), "add it"),
            Violated::Enum { options } => {
                let word = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                say(format!("cannot be `{word}`"), &choices(&word, options.texts().collect()))
            }
            Violated::Constant { expected_value } => {
                say(format!("cannot be {value}"), &format!("write {expected_value}"))
            }
            Violated::MinItems { .. } | Violated::MinLength { .. } => {
                say("is empty".to_owned(), "fill it in, or remove it")
            }
            Violated::Type { .. } => match (wanted["type"].get(0).unwrap_or(&wanted["type"]).text(), value) {
                ("array", Value::String(_)) => say("must be a list".to_owned(), "put it in square brackets"),
                ("array", _) => say("must be a list".to_owned(), "begin each item with `- `"),
                ("object", _) => say("must be a mapping".to_owned(), "write `KEY: VALUE` on each line"),
                ("string", Value::Number(_) | Value::Bool(_)) => say("must be a string".to_owned(), "put it in quotes"),
                (other, _) => self.error(&at, format!("{name} must be a {other}")),
            },
            _ => self.error(&at, format!("{name}: {}", error.masked_with("it"))),
        }
    }

    /// Converts a JSON pointer to a path. Only the value tells whether a numeric step is a key or an index.
    fn field_at(&self, pointer: &str) -> FieldPath {
        pointer.split('/').skip(1).fold(FieldPath::default(), |mut field, part| {
            let index = part.parse().ok().filter(|_| field.find(&self.value).is_some_and(Value::is_array));
            field.0.push(index.map_or_else(|| Step::Key(part.replace("~1", "/").replace("~0", "~")), Step::Index));
            field
        })
    }
}

fn choices(word: &str, known: Vec<&str>) -> String {
    did_you_mean(word, known.iter().copied()).unwrap_or_else(|| format!("use one of: {}", known.join(", ")))
}
