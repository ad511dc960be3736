//! Cuts a stream into documents without parsing them, as kubectl and Helm do.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::limits;

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    Json,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DocumentSpan {
    /// The byte range, without the `---` or a byte order mark.
    pub span: Range<usize>,
    pub syntax: Syntax,
}

/// Any line that starts with `---` ends a document, even inside quotes. kubectl refuses text after the dashes, while
/// Helm starts the next document with it, as we do. Past the limit on objects, the rest is left in one piece.
pub fn split(text: &str) -> Vec<DocumentSpan> {
    let mut start = skip_byte_order_mark(text, 0);
    let mut pieces = leading_json(text, start);
    if let Some(last) = pieces.last() {
        start = last.span.end;
    }
    let yaml = |span: Range<usize>| {
        (!text[span.clone()].trim_ascii_start().is_empty()).then_some(DocumentSpan { span, syntax: Syntax::Yaml })
    };
    let from = start;
    for at in memchr::memmem::find_iter(&text.as_bytes()[from..], "---").map(|at| from + at) {
        if pieces.len() > limits::OBJECTS {
            break;
        }
        // Concatenating files leaves each one's byte order mark at the start of a line.
        let before = text[..at].strip_suffix(BYTE_ORDER_MARK).unwrap_or(&text[..at]);
        if at >= start && (before.is_empty() || before.ends_with('\n')) {
            pieces.extend(yaml(start..before.len().max(start)));
            start = body_start(text, at + "---".len());
        }
    }
    pieces.extend(yaml(start..text.len()));
    pieces
}

fn body_start(text: &str, after_dashes: usize) -> usize {
    let rest = text[after_dashes..].trim_start_matches([' ', '\t']);
    let rest = rest.strip_prefix("\r\n").or_else(|| rest.strip_prefix('\n')).unwrap_or(rest);
    skip_byte_order_mark(text, text.len() - rest.len())
}

fn skip_byte_order_mark(text: &str, at: usize) -> usize {
    if text[at..].starts_with(BYTE_ORDER_MARK) { at + BYTE_ORDER_MARK.len() } else { at }
}

/// JSON objects may follow one another with no `---`, but only at the start of a stream.
fn leading_json(text: &str, mut at: usize) -> Vec<DocumentSpan> {
    let mut pieces = Vec::new();
    loop {
        let rest = text[at..].trim_ascii_start();
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        if pieces.len() > limits::OBJECTS || !rest.starts_with('{') || !matches!(values.next(), Some(Ok(_))) {
            return pieces;
        }
        let start = text.len() - rest.len();
        at = start + values.byte_offset();
        pieces.push(DocumentSpan { span: start..at, syntax: Syntax::Json });
    }
}

/// The file named by the last `# Source:` comment above a document's content.
pub fn source_comment(document: &str) -> Option<&str> {
    let comments = document.lines().map(str::trim_ascii).take_while(|line| line.is_empty() || line.starts_with('#'));
    // People credit their sources in the same words. Helm's path begins with a chart's name, which has no blank or colon.
    let is_path = |text: &&str| text.split('/').next().is_some_and(|chart| !chart.contains([' ', ':']));
    comments.filter_map(|line| line.strip_prefix("# Source: ")).filter(is_path).last()
}

/// Whether a piece holds nothing but `%YAML` lines and comments.
pub fn is_directives(piece: &str) -> bool {
    piece.lines().all(|line| line.starts_with("%YAML ") || line.starts_with('#') || line.trim_ascii().is_empty())
}
