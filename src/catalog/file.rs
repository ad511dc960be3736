//! Reads one rule file.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Error as YamlError;

use super::{Entry, closest, validate};
use crate::base::text::printable;
use crate::manifest::{FieldPath, Source, field, parse_values};

const VERSION: u64 = 1;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    #[serde(rename = "version")]
    _version: u64,
    #[serde(rename = "group")]
    pub name: String,
    #[serde(default)]
    pub kinds: Vec<Arc<Entry>>,
    #[serde(default)]
    pub webhooks: Vec<Webhook>,
}

/// A webhook whose manifest has no rules, because its controller writes them.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub name: String,
    pub rules: Vec<Value>,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{place}: {message}")]
pub struct RuleFileError {
    place: String,
    message: String,
    #[help]
    help: Option<String>,
}

impl RuleFileError {
    fn new(source: &Source, position: Option<(usize, usize)>, message: &str, help: Option<String>) -> Self {
        let position = position.map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default();
        Self { place: format!("{}{position}", printable(source.name())), message: printable(message).into(), help }
    }
}

impl Group {
    /// Tells each entry its group, which a file gives only once.
    pub fn named(mut self) -> Self {
        for entry in &mut self.kinds {
            Arc::make_mut(entry).group.clone_from(&self.name);
        }
        self
    }
}

fn options() -> serde_saphyr::Options {
    serde_saphyr::options! { emit_comments: false, with_snippet: false }
}

/// Parses a user's file, and refuses it if an entry contradicts itself.
pub fn load(source: &Arc<Source>) -> Result<Group, RuleFileError> {
    #[derive(Deserialize)]
    struct Header {
        version: Value,
    }

    // The version comes first, since a later format would otherwise be reported as a misspelt key.
    if let Ok(Header { version }) = serde_saphyr::from_str_with_options(source.text(), options())
        && version != VERSION
    {
        let message = format!("this waitlint reads rule files of version {VERSION}, not {version}");
        let help = (version.as_u64() > Some(VERSION)).then(|| "upgrade waitlint".to_owned());
        return Err(RuleFileError::new(source, position(source, &field!["version"]), &message, help));
    }
    let group = serde_saphyr::from_str_with_options(source.text(), options());
    let group = Group::named(group.map_err(|error| explain(source, &error))?);
    match validate::group(&group) {
        Ok(()) => Ok(group),
        Err((field, message)) => Err(RuleFileError::new(source, position(source, &field), &message, None)),
    }
}

fn position(source: &Arc<Source>, field: &FieldPath) -> Option<(usize, usize)> {
    Some(source.position(parse_values(source).ok()?.first()?.locate(field)?.span.start))
}

fn explain(source: &Source, error: &YamlError) -> RuleFileError {
    let suggest = |word: &str, expected: &[&str]| match closest(word, expected.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("expected one of: {}", expected.join(", ")),
    };
    let (message, help) = match error.without_snippet() {
        YamlError::SerdeUnknownField { field, expected, .. } => {
            (format!("unknown key `{field}`"), suggest(field, expected))
        }
        YamlError::SerdeUnknownVariant { variant, expected, .. } => {
            (format!("unknown value `{variant}`"), suggest(variant, expected))
        }
        YamlError::SerdeMissingField { field, .. } => (format!("the key `{field}` is missing"), FORMAT.to_owned()),
        YamlError::MultipleDocuments { .. } => {
            ("a rule file holds one document".to_owned(), "give each API group a file of its own".to_owned())
        }
        other => {
            let text = other.to_string();
            (text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause).to_owned(), FORMAT.to_owned())
        }
    };
    let position = error.location().and_then(|at| usize::try_from(at.line()).ok().zip(at.column().try_into().ok()));
    RuleFileError::new(source, position, &message, Some(help))
}

const FORMAT: &str = "a rule file has `version: 1`, `group` and `kinds`; each kind has `kind`, `version` and `plural`";
