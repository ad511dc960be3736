//! One way in which an object breaks its schema, and the words that all of them share.

use serde_json::Value;

use super::Validator;
use crate::manifest::{FieldPath, Step};
use crate::model::change::{Obstacle, ObstacleKind, RefusedUnder};

/// The labels of the two violations that other modules tell apart.
pub const UNKNOWN_FIELD: &str = "unknown field";
pub const WRONG_TYPE: &str = "wrong type";

const MAX_SHOWN_CHARACTERS: usize = 70;
const MAX_LISTED: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViolationKind {
    /// A type or an unknown field, which is refused before any webhook sees it, and on each write.
    Shape,
    /// A value that is not allowed. The server often lets an object keep one that it has already.
    Value,
    /// Something is missing, which the live object or a webhook may supply.
    Absence,
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub kind: ViolationKind,
    pub refused_under: RefusedUnder,
    pub field: FieldPath,
    pub label: &'static str,
    /// A clause that can stand alone.
    pub cause: String,
    pub help: String,
    /// Follows "if".
    pub condition: Option<&'static str>,
    /// For an unknown field, the one that was probably meant.
    pub meant: Option<String>,
}

impl Violation {
    pub fn new(kind: ViolationKind, field: FieldPath, label: &'static str, cause: String) -> Self {
        let (refused_under, help) = (RefusedUnder::Any, String::new());
        Self { kind, refused_under, field, label, cause, help, condition: None, meant: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub fn under(self, refused_under: RefusedUnder) -> Self {
        Self { refused_under, ..self }
    }

    pub fn into_obstacle(self) -> Obstacle {
        let obstacle = Obstacle::new(ObstacleKind::Validity, self.field, self.label, self.cause);
        Obstacle { refused_under: self.refused_under, ..obstacle }.help(self.help).perhaps_if(self.condition)
    }
}

impl Validator<'_> {
    /// A violation of the value at hand. `predicate` follows the field's name.
    pub(super) fn here(&self, kind: ViolationKind, label: &'static str, predicate: &str) -> Violation {
        let field = self.path();
        let cause = format!("{} {predicate}", named(&field));
        Violation::new(kind, field, label, cause)
    }

    /// The value at hand as a noun phrase. That of a Secret is never given.
    pub(super) fn shown(&self, value: &Value) -> String {
        let is_secret = self.path().0.iter().any(|step| match step {
            Step::Key(key) => key == "stringData" || key == "data" && self.object.kind().contains("Secret"),
            Step::Index(_) => false,
        });
        match value {
            Value::Null => "null".to_owned(),
            Value::Array(_) => "a list".to_owned(),
            Value::Object(_) => "a mapping".to_owned(),
            Value::String(text) if text.is_empty() => "empty".to_owned(),
            Value::String(text) if is_secret || text.contains('\n') => "a string".to_owned(),
            Value::Number(_) if is_secret => "a number".to_owned(),
            Value::Bool(_) if is_secret => "a boolean".to_owned(),
            Value::String(text) if text.chars().nth(MAX_SHOWN_CHARACTERS).is_some() => {
                format!("a string of {} characters", text.chars().count())
            }
            Value::String(text) => format!("the string `{text}`"),
            Value::Number(number) => format!("the number {number}"),
            Value::Bool(flag) => format!("the boolean `{flag}`"),
        }
    }
}

/// A field as the subject of a clause.
pub fn named(field: &FieldPath) -> String {
    if field.0.is_empty() { "it".to_owned() } else { format!("`{field}`") }
}

/// Such as "`a`, `b` or `c`".
pub fn alternatives(words: &[impl AsRef<str>]) -> String {
    let mut quoted: Vec<String> = words.iter().take(MAX_LISTED).map(|word| format!("`{}`", word.as_ref())).collect();
    if words.len() > MAX_LISTED {
        quoted.push(format!("one of {} more", words.len() - MAX_LISTED));
    }
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}
