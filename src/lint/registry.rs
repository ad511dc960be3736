//! Every rule that waitlint can report.

use crate::lint;
use crate::model::finding::Rule;

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    lint::rules()
        .chain(lint::tree::CHECKS.iter().map(|(rule, _)| *rule))
        .chain([&lint::ignores::UNUSED_IGNORE, &lint::ignores::MALFORMED_IGNORE])
}

pub fn rule(id: &str) -> Option<&'static Rule> {
    rules().find(|rule| rule.id == id)
}
