//! Restores the folded (`>`) scalars that Helm 4 changes.
//!
//! Helm 4 reads each document and writes it again, both before and after a post-renderer. Its YAML library writes each
//! line of a folded scalar's value as a line, and should add an empty one only between two flush lines, where folding
//! takes it away again. But it decides by the value's first line alone. If that is flush, it adds an empty line after
//! every flush line, so the value gains a break before each indented line. If not, it adds none, and flush lines are
//! joined. Either way the text still shows the chart's value, and a literal (`|`) scalar passes Helm unchanged.

use std::ops::Range;
use std::sync::LazyLock;

use granit_parser::{Event, Parser, ScalarKind, Span};
use regex::Regex;

use crate::manifest::{self, FILE_NAME_ANNOTATION, Replacement};

/// The end of a line that opens a folded scalar.
static HEADER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?m)(?: |^)(>[-+1-9]{0,2})(?: +#.*)?$").ok());

/// `input` with the values that the chart rendered. Only documents that Helm 4 wrote for a post-renderer are touched.
pub fn restore(input: Vec<u8>) -> Vec<u8> {
    let is_from_helm4 = memchr::memmem::find(&input, FILE_NAME_ANNOTATION.as_bytes()).is_some();
    let (Some(text), Some(header)) = (is_from_helm4.then(|| str::from_utf8(&input).ok()).flatten(), &*HEADER) else {
        return input;
    };
    let (mut replacements, mut offset) = (Vec::new(), 0);
    for document in text.split_inclusive("\n---\n") {
        if header.is_match(document) && document.contains(FILE_NAME_ANNOTATION) {
            let edits = edits_in(document, header).into_iter();
            replacements.extend(edits.map(|(span, new)| (offset + span.start..offset + span.end, new)));
        }
        offset += document.len();
    }
    if replacements.is_empty() { input } else { manifest::replace_all(text, &replacements).into_bytes() }
}

/// The parser's events for a document, as far as it is well formed.
pub(super) fn events(document: &str) -> impl Iterator<Item = (Event<'_>, Span)> {
    let options = granit_parser::options! { emit_comments: false, emit_anchor_events: true };
    Parser::new_from_str_with_options(document, options).map_while(Result::ok)
}

fn edits_in(document: &str, header: &Regex) -> Vec<Replacement> {
    let (mut edits, mut previous_end) = (Vec::new(), 0);
    for (event, span) in events(document) {
        let Event::Scalar { value, style, .. } = event else { continue };
        if style.kind() == ScalarKind::Folded
            && let Some(found) = header.captures_at(document, previous_end)
            && let Some(indicator) = found.get(1)
        {
            let body = found.get_match().end() + 1;
            edits.extend(as_literal(document, indicator.range(), body, &value).unwrap_or_default());
        }
        if !style.is_omitted() {
            previous_end = span.end.byte_offset().unwrap_or(previous_end).min(document.len());
        }
    }
    edits
}

/// The edits for one scalar, whose lines begin at `body` and read as `value`. `None` if Helm keeps that value, or if
/// something other than Helm wrote the lines.
fn as_literal(document: &str, indicator: Range<usize>, body: usize, value: &str) -> Option<Vec<Replacement>> {
    let spaces = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let is_indented = |line: &str| line.starts_with([' ', '\t']);
    let first_of_value = value.split('\n').find(|line| !line.is_empty())?;
    let keeps_breaks = document[indicator.clone()].contains('+');
    if !keeps_breaks && !value.split('\n').any(is_indented) {
        return None;
    }
    let mut edits = vec![(indicator.start..indicator.start + 1, "|".to_owned())];
    if is_indented(first_of_value) {
        return Some(edits);
    }

    let lines = document.get(body..)?.split_inclusive('\n');
    let indentation = spaces(lines.clone().find(|line| *line != "\n")?);
    let (mut offset, mut follows_flush_line) = (body, false);
    for line in lines.take_while(|line| *line == "\n" || spaces(line) >= indentation) {
        if follows_flush_line {
            if line != "\n" {
                return None;
            }
            edits.push((offset..offset + 1, String::new()));
        }
        follows_flush_line = line != "\n" && !is_indented(&line[indentation..]);
        offset += line.len();
    }
    Some(edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn restored(data: &str, annotation: &str) -> String {
        let head = format!("metadata:\n  annotations:\n    {annotation}: a.yaml\n");
        String::from_utf8(restore(format!("{head}{data}").into_bytes())).unwrap().replace(&head, "")
    }

    #[test]
    fn a_scalar_that_helm_changes_becomes_a_literal() {
        for (given, literal) in [
            ("a: >\n  one\n\n    two\nb: >-\n  one\n\n  two\n", "a: |\n  one\n    two\nb: >-\n  one\n\n  two\n"),
            ("a:\n- &x >- # a > b\n  one\n\n\n    two\n  three\n", "a:\n- &x |- # a > b\n  one\n\n    two\n  three\n"),
            ("a: >2\n    one\n  two\n  three\n", "a: |2\n    one\n  two\n  three\n"),
            ("a: >+\n  one\n\n\nb: 1\n", "a: |+\n  one\n\nb: 1\n"),
        ] {
            assert_eq!(restored(given, FILE_NAME_ANNOTATION), literal);
            assert_eq!(restored(given, "other"), given);
        }
    }

    #[test]
    fn what_helm_did_not_write_as_a_folded_scalar_is_left_alone() {
        for text in
            ["a: |\n  b: >\n    one\n\n      two\n", "a: 'b: >\n\n  one\n\n    two'\n", "a: >\n  one\n    two\n"]
        {
            assert_eq!(restored(text, FILE_NAME_ANNOTATION), text);
        }
    }
}
