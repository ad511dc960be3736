//! Reads a file in one of waitlint's own formats and validates it against its JSON Schema, with line numbers in errors.

use std::sync::Arc;

use granit_parser::{Event, Parser, Span};
use serde_json::Value;

use super::json_schema::{UnmetKeyword, unmet_keywords};
use super::{FieldPath, Fields, Source, field, parse_values};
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
        let refusal =
            Self::new(source, position, message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause));
        let sign = position.and_then(|(line, column)| {
            source.text().lines().nth(line.checked_sub(1)?)?.chars().nth(column.checked_sub(1)?)
        });
        if sign == Some('*') { refusal.help("a value that begins with `*` needs quotes") } else { refusal }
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
        refuse_tags(source)?;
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
        let schema: Value = serde_json::from_str(schema)
            .map_err(|error| self.error(&field![], format!("its schema is broken: {error}")))?;
        let unmet = unmet_keywords(&schema, &self.value);
        let mut errors = unmet.iter().take(MAX_ERRORS).map(|unmet| self.explain(unmet));
        errors.next().map_or(Ok(()), |first| Err(FormatError { others: errors.collect(), ..first }))
    }

    pub fn error(&self, field: &FieldPath, message: impl AsRef<str>) -> FormatError {
        let documents = parse_values(&self.source).unwrap_or_default();
        let location = documents.first().and_then(|document| document.locate(field));
        let position = location.map(|location| self.source.position(location.span.start));
        FormatError::new(&self.source, position, message.as_ref())
    }

    /// Describes a schema violation in YAML's terms, with advice.
    fn explain(&self, unmet: &UnmetKeyword) -> FormatError {
        let UnmetKeyword { field: at, value, keyword, schema, key } = unmet;
        let (wanted, key) = (&schema[keyword], key.unwrap_or_default());
        let name = if at.0.is_empty() { self.title.to_owned() } else { format!("`{at}`") };
        let say = |fault: &str, help: &str| self.error(at, format!("{name} {fault}")).help(help);
        match *keyword {
            "additionalProperties" => {
                let known = schema["properties"].entries().map(|(key, _)| key.as_str()).collect();
                self.error(&at.join(field![key]), format!("`{key}` is not a key of {name}")).help(choices(key, known))
            }
            "required" | "dependentRequired" => say(&format!("needs `{key}`"), "add it"),
            "enum" => {
                let word = value.printed();
                say(&format!("cannot be `{word}`"), &choices(&word, wanted.texts().collect()))
            }
            "const" => say(&format!("cannot be {value}"), &format!("write {wanted}")),
            "minItems" | "minLength" => say("is empty", "fill it in, or remove it"),
            "type" => match (wanted.get(0).unwrap_or(wanted).text(), value) {
                ("array", Value::String(_)) => say("must be a list", "put it in square brackets"),
                ("array", _) => say("must be a list", "begin each item with `- `"),
                ("object", _) => say("must be a mapping", "write `KEY: VALUE` on each line"),
                ("string", Value::Number(_) | Value::Bool(_)) => say("must be a string", "put it in quotes"),
                (other, _) => self.error(at, format!("{name} must be a {other}")),
            },
            _ => say(&format!("must match {wanted}"), schema["description"].text()),
        }
    }
}

/// YAML takes the `!` of `when: ! has(spec.a)` for a tag, without which the condition means the opposite.
fn refuse_tags(source: &Source) -> Result<(), FormatError> {
    // Few files have the sign at all, and this spares the others a second parse at start-up.
    if !source.text().contains('!') {
        return Ok(());
    }
    let tag_start = |(event, span): (Event, Span)| match event {
        Event::Scalar { tag: Some(tag), .. } if tag.core_suffix().is_none() => span.tag_start,
        _ => None,
    };
    Parser::new_from_str(source.text()).map_while(Result::ok).find_map(tag_start).map_or(Ok(()), |at| {
        let error = FormatError::new(source, Some((at.line(), at.col() + 1)), "YAML reads this `!` as a tag");
        Err(error.help("a value that begins with `!` needs quotes"))
    })
}

fn choices(word: &str, known: Vec<&str>) -> String {
    did_you_mean(word, known.iter().copied()).unwrap_or_else(|| format!("use one of: {}", known.join(", ")))
}
