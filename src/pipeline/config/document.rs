//! The configuration as plain values, and errors that point into its text.

use std::sync::Arc;

use serde_json::Value;

use crate::base::text::printable;
use crate::manifest::{self, FieldPath, Source};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{place}: {message}")]
pub struct ConfigError {
    place: String,
    message: String,
    #[help]
    help: Option<String>,
    #[related]
    others: Vec<ConfigError>,
}

impl ConfigError {
    fn new(source: &Source, position: Option<(usize, usize)>, message: &str) -> Self {
        let place = match position {
            Some((line, column)) => format!("{}:{line}:{column}", source.name()),
            None => source.name().to_owned(),
        };
        Self { place, message: printable(message).into_owned(), help: None, others: Vec::new() }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn and(self, others: Vec<Self>) -> Self {
        Self { others, ..self }
    }
}

pub struct Document {
    source: Arc<Source>,
    pub value: Value,
}

impl Document {
    /// Unlike the manifest reader, which follows kubectl, this refuses a key that is given twice.
    pub fn parse(source: &Arc<Source>) -> Result<Self, ConfigError> {
        let mut documents: Vec<Value> = serde_saphyr::from_multiple(source.text()).map_err(|error| {
            let position = error.location().map(|at| (at.line() as usize, at.column() as usize));
            let message = error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
            let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
            ConfigError::new(source, position, message)
        })?;
        documents.retain(|document| !document.is_null());
        if documents.len() > 1 {
            return Err(ConfigError::new(source, None, "it holds more than one YAML document")
                .help("remove the `---` between them"));
        }
        Ok(Self { source: source.clone(), value: documents.pop().unwrap_or_default() })
    }

    pub fn error(&self, field: &FieldPath, message: impl AsRef<str>) -> ConfigError {
        let documents = manifest::parse_values(&self.source).unwrap_or_default();
        let location = documents.first().and_then(|document| document.locate(field));
        let position = location.map(|location| self.source.position(location.span.start));
        ConfigError::new(&self.source, position, message.as_ref())
    }
}
