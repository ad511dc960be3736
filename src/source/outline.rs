//! The shape of a template, by its indentation. A template is not YAML yet, so no parser can give it.

use std::ops::Range;

/// Stands for any index of a list in a [`TemplateLine::path`].
pub const ITEM: &str = "-";

#[derive(Debug)]
pub struct TemplateLine<'a> {
    /// From the first character after the indentation and any dashes.
    pub text: &'a str,
    pub start: usize,
    /// The keys that lead to it. It is empty for a line of template actions alone.
    pub path: Vec<&'a str>,
    /// The length of `path` at the list item that the line opens.
    pub opens: Option<usize>,
}

impl TemplateLine<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_at(&self, path: &[&str]) -> bool {
        self.path == path || (self.opens == Some(path.len()) && self.path.starts_with(path))
    }

    pub fn value(&self) -> &str {
        key_and_value(self.text).map_or(self.text, |(_, value)| value)
    }
}

fn key_and_value(text: &str) -> Option<(&str, &str)> {
    let colon =
        memchr::memchr_iter(b':', text.as_bytes()).find(|at| matches!(text.as_bytes()[at + 1..], [] | [b' ', ..]))?;
    Some((text[..colon].trim().trim_matches(['"', '\'']), text[colon + 1..].trim()))
}

/// The lines of each document, less the schemas of CRDs: thousands of lines that no finding points into.
pub fn documents(text: &str) -> Vec<Vec<TemplateLine<'_>>> {
    documents_without(text, Some("openAPIV3Schema:"))
}

/// The lines of each document, without comments, the insides of block scalars, and what is under the line `closed`.
fn documents_without<'a>(text: &'a str, closed: Option<&str>) -> Vec<Vec<TemplateLine<'a>>> {
    let mut documents = Vec::new();
    let mut lines = Vec::new();
    // The keys and items that are open. An item counts half a column deeper, since its dash may be level with its key.
    let mut open: Vec<(usize, &str)> = Vec::new();
    let mut scalar_indent = None;
    let mut offset = 0;
    for raw in text.split_inclusive('\n') {
        let line_start = offset;
        offset += raw.len();
        let unindented = raw.trim_start_matches([' ', '\u{feff}']);
        let (mut rest, mut column) = (unindented.trim_end(), raw.len() - unindented.len());
        if raw.starts_with("---") {
            documents.push(std::mem::take(&mut lines));
            (open, scalar_indent) = (Vec::new(), None);
            continue;
        }
        if rest.is_empty() || rest.starts_with('#') || scalar_indent.is_some_and(|indent| column > indent) {
            continue;
        }
        if starts_with_action(rest) {
            lines.push(TemplateLine { text: rest, start: line_start + column, path: Vec::new(), opens: None });
            continue;
        }
        let mut opens = None;
        while let Some(item) = rest.strip_prefix("- ").or((rest == "-").then_some("")) {
            open.retain(|(depth, _)| *depth <= 2 * column);
            open.push((2 * column + 1, ITEM));
            opens = Some(open.len());
            column += rest.len() - item.trim_start().len();
            rest = item.trim_start();
        }
        open.retain(|(depth, _)| *depth < 2 * column);
        open.extend(key_and_value(rest).map(|(key, _)| (2 * column, key)));
        let line = TemplateLine {
            text: rest,
            start: line_start + column,
            path: open.iter().map(|(_, key)| *key).collect(),
            opens,
        };
        let is_closed = closed == Some(rest) || opens_block_scalar(line.value());
        scalar_indent = open.last().filter(|_| is_closed).map(|(depth, _)| depth / 2);
        lines.push(line);
    }
    documents.push(lines);
    documents
}

fn starts_with_action(text: &str) -> bool {
    text.starts_with("{{") || text.starts_with("{%")
}

fn opens_block_scalar(value: &str) -> bool {
    value.split(' ').find(|word| !word.starts_with(['&', '!'])).is_some_and(|word| word.starts_with(['|', '>']))
}

/// Whether a template action stands where YAML needs a key or a value. One inside a string is data.
pub fn is_template(text: &str) -> bool {
    (text.contains("{{") || text.contains("{%"))
        && documents_without(text, None)
            .iter()
            .flatten()
            .any(|line| starts_with_action(line.text) || starts_with_action(line.value()))
}
