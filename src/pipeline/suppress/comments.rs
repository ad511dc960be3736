//! Finds the `# waitlint: ignore` comments that belong to an object.

use std::ops::Range;

use serde_json::Value;

use crate::manifest::{Location, Object};

/// An object that starts further into its line is one of many in minified JSON, and has no comment above it.
const MAX_COLUMN: usize = 1024;

/// Each comment's place, and what follows `ignore` in it.
pub fn of(object: &Object) -> Vec<(Location, &str)> {
    let (Some(source), Some(extent)) = (object.source(), object.extent()) else { return Vec::new() };
    let text = source.text();
    // In Helm's output, a document of comments alone comes from another template.
    let start = if object.template().is_some() { extent.start } else { heading_start(text, extent.start) };
    let own = text.get(start..line_end(text, extent.end)).unwrap_or_default();
    memchr::memmem::find_iter(own.as_bytes(), "waitlint:")
        .filter_map(|offset| comment_at(text, start + offset))
        .filter(|(span, _)| !holds_text(object.value(), &text[span.clone()]))
        .map(|(span, rest)| (Location { source: source.clone(), span }, rest))
        .collect()
}

fn comment_at(text: &str, word: usize) -> Option<(Range<usize>, &str)> {
    let before = text[..word].trim_end_matches([' ', '\t']).strip_suffix('#')?;
    let opens = before.trim_end_matches('#');
    if !(opens.is_empty() || opens.ends_with([' ', '\t', '\n', '\u{feff}'])) {
        return None;
    }
    let line = text[word..].lines().next()?.trim_end();
    let rest = line.strip_prefix("waitlint:")?.trim_start().strip_prefix("ignore")?;
    Some((before.len()..word + line.len(), rest))
}

/// An item of a `List` ends with its last value, before any comment on that line.
fn line_end(text: &str, offset: usize) -> usize {
    match text.split_at_checked(offset) {
        Some((before, after)) if !before.ends_with('\n') && after.trim_start_matches([' ', '\t']).starts_with('#') => {
            offset + after.find('\n').unwrap_or(after.len())
        }
        _ => offset,
    }
}

/// Where the comments above an object begin, across any `---` that has only comments before it.
fn heading_start(text: &str, object: usize) -> usize {
    let before = text.get(..object).unwrap_or_default();
    let near = before.floor_char_boundary(object.saturating_sub(MAX_COLUMN));
    let Some(first_line) = before[near..].rfind('\n').map(|end| near + end + 1).or((near == 0).then_some(0)) else {
        return object;
    };
    let mut start = first_line;
    let mut separator = text[first_line..].starts_with("---").then_some(first_line);
    for line in text[..first_line].split_inclusive('\n').rev() {
        let content = line.trim_start_matches('\u{feff}').trim();
        if line.starts_with("---") {
            separator = Some(start - line.len());
        } else if !content.is_empty() && !content.starts_with('#') {
            return separator.unwrap_or(start);
        }
        start -= line.len();
    }
    0
}

/// What looks like a comment is data if a string holds it, as a script in a ConfigMap may.
fn holds_text(value: &Value, comment: &str) -> bool {
    match value {
        Value::String(text) => text.contains(comment.trim_end_matches(['"', '\''])),
        Value::Array(items) => items.iter().any(|item| holds_text(item, comment)),
        Value::Object(entries) => entries.values().any(|item| holds_text(item, comment)),
        _ => false,
    }
}
