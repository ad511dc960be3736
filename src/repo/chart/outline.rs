//! The shape of a template, by its indentation. A template is not YAML yet, so no parser can give it.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use crate::manifest::{FieldPath, Object, Source, Step};

/// Stands for any index of a list in a [`Line::path`].
const ITEM: &str = "-";
/// Enough of an object to tell its document from the others, where a CRD may have ten thousand.
const LINES_COMPARED: usize = 100;

#[derive(Debug)]
struct Line<'a> {
    /// From the first character after the indentation and any dashes.
    text: &'a str,
    start: usize,
    /// The keys that lead to it. It is empty for a line of template actions alone.
    path: Vec<&'a str>,
    /// The length of `path` at the list item that the line opens.
    opens: Option<usize>,
}

impl Line<'_> {
    fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    fn is_at(&self, path: &[&str]) -> bool {
        self.path == path || (self.opens == Some(path.len()) && self.path.starts_with(path))
    }

    fn value(&self) -> &str {
        key_and_value(self.text).map_or(self.text, |(_, value)| value)
    }
}

fn key_and_value(text: &str) -> Option<(&str, &str)> {
    let colon =
        memchr::memchr_iter(b':', text.as_bytes()).find(|at| matches!(text.as_bytes()[at + 1..], [] | [b' ', ..]))?;
    Some((text[..colon].trim().trim_matches(['"', '\'']), text[colon + 1..].trim()))
}

/// [`documents_without`] the schemas of CRDs, which may be thousands of lines that no finding points into.
fn documents(text: &str) -> Vec<Vec<Line<'_>>> {
    documents_without(text, Some("openAPIV3Schema:"))
}

/// The lines of each document, without comments, the insides of block scalars, and what is under the line `closed`.
fn documents_without<'a>(text: &'a str, closed: Option<&str>) -> Vec<Vec<Line<'a>>> {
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
            lines.push(Line { text: rest, start: line_start + column, path: Vec::new(), opens: None });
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
        let line =
            Line { text: rest, start: line_start + column, path: open.iter().map(|(_, key)| *key).collect(), opens };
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

/// What a document of a template writes out of its object's identity.
pub struct Head<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub name: Option<&'a str>,
}

pub fn heads(template: &str) -> Vec<Head<'_>> {
    fn head<'a>(lines: &[Line<'a>]) -> Option<Head<'a>> {
        let literal = |path: &[&str]| {
            let value = key_and_value(lines.iter().find(|line| line.is_at(path))?.text)?.1.trim_matches(['"', '\'']);
            let is_plain = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./-".contains(&byte));
            (is_plain && !value.is_empty()).then_some(value)
        };
        Some(Head {
            api_version: literal(&["apiVersion"])?,
            kind: literal(&["kind"])?,
            name: literal(&["metadata", "name"]),
        })
    }
    documents(template).iter().filter_map(|lines| head(lines)).collect()
}

/// A template, with the places of its documents.
pub struct Template {
    pub source: Arc<Source>,
    documents: Vec<Range<usize>>,
    /// By what each document's name ends in, after any action.
    by_ending: HashMap<String, Vec<usize>>,
}

impl Template {
    pub fn new(source: Arc<Source>) -> Self {
        let (text, mut spans) = (source.text(), Vec::new());
        let mut by_ending: HashMap<String, Vec<usize>> = HashMap::default();
        for lines in documents(text) {
            let Some((first, last)) = lines.first().zip(lines.last()) else { continue };
            let name = lines.iter().find(|line| line.is_at(&["metadata", "name"])).map_or("", Line::value);
            let ending = name.rsplit("}}").next().unwrap_or_default().trim_matches(['"', '\'']);
            by_ending.entry(ending.to_owned()).or_default().push(spans.len());
            spans.push(text[..first.start].rfind('\n').map_or(0, |end| end + 1)..last.span().end);
        }
        Self { source, documents: spans, by_ending }
    }

    /// The documents to compare an object with. In a long template those are the ones whose names fit best.
    fn candidates(&self, name: &str) -> Vec<Vec<Line<'_>>> {
        const MOST: usize = 32;
        let mut chosen: Vec<usize> = Vec::new();
        if self.documents.len() > MOST {
            let endings = (0..=name.len()).filter_map(|start| self.by_ending.get(name.get(start..)?));
            chosen.extend(endings.flatten().take(MOST));
        }
        if chosen.is_empty() {
            chosen.extend(0..self.documents.len().min(MOST));
        }
        let read = |span: &Range<usize>| {
            let lines = documents(&self.source.text()[span.clone()]).into_iter().flatten();
            lines.map(|line| Line { start: line.start + span.start, ..line }).collect()
        };
        chosen.into_iter().map(|index| read(&self.documents[index])).collect()
    }
}

/// The line of `template` that most likely wrote `field` of `object`, or else the nearest line above it.
pub fn locate(template: &Template, object: &Object, field: &FieldPath) -> Range<usize> {
    let output = object
        .source()
        .zip(object.extent())
        .and_then(|(source, extent)| Some((source.text().get(extent.clone())?, extent.start)));
    let (output, output_start) = output.unwrap_or_default();
    let output: Vec<Line> = documents(output).into_iter().flatten().collect();
    let documents = template.candidates(object.name());
    let Some(lines) = best_document(&documents, &output) else { return 0..0 };

    let nearest = (1..=field.0.len()).rev().map(|length| FieldPath(field.0[..length].to_vec())).find_map(|field| {
        field.find(object.value())?;
        let written = object.locate(&field)?.span.start.saturating_sub(output_start);
        best_line(lines, &field, &output, output.iter().position(|line| line.span().end > written)?)
    });
    let kind = || lines.iter().filter(|line| line.is_at(&["kind"])).min_by_key(|line| line.value() != object.kind());
    let helper = || lines.iter().find(|line| line.text.contains("include ") || line.text.contains("template "));
    nearest.or_else(kind).or_else(helper).or(lines.first()).map_or(0..0, Line::span)
}

/// Of the documents that fit the output's kind and name best, the one that shares most with it.
fn best_document<'a>(documents: &'a [Vec<Line<'a>>], output: &[Line]) -> Option<&'a [Line<'a>]> {
    let fit = |lines: &[Line]| [&["kind"][..], &["metadata", "name"]].map(|path| agreement_at(lines, output, path) > 0);
    let filled = documents.iter().filter(|lines| !lines.is_empty());
    let fitted: Vec<_> = filled.map(|lines| (fit(lines), lines.as_slice())).collect();
    let best = fitted.iter().map(|(fit, _)| *fit).max()?;
    let shared = |lines: &&[Line]| -> usize {
        output.iter().take(LINES_COMPARED).map(|written| agreement_with(lines, written)).sum()
    };
    let fittest: Vec<_> = fitted.into_iter().rev().filter(|(fit, _)| *fit == best).map(|(_, lines)| lines).collect();
    if let [only] = fittest[..] { Some(only) } else { fittest.into_iter().max_by_key(shared) }
}

/// Of the lines at `field`, which differ by branch or by list item, the one most like the output around `written`.
fn best_line<'a>(lines: &'a [Line<'a>], field: &FieldPath, output: &[Line], written: usize) -> Option<&'a Line<'a>> {
    const NEIGHBOURS: [isize; 6] = [-3, -2, -1, 1, 2, 3];
    let path: Vec<&str> = field.0.iter().map(|step| if let Step::Key(key) = step { key } else { ITEM }).collect();
    let keyed: Vec<&Line> = lines.iter().filter(|line| !line.path.is_empty()).collect();
    let at = |index: usize, distance: isize| {
        let pair =
            keyed.get(index.checked_add_signed(distance)?).zip(output.get(written.checked_add_signed(distance)?));
        pair.map(|(line, written)| agreement(line, written))
    };
    let candidates = keyed.iter().enumerate().filter(|(_, line)| line.is_at(&path));
    let score = |index| (at(index, 0), NEIGHBOURS.iter().filter_map(|distance| at(index, *distance)).sum::<usize>());
    candidates.rev().max_by_key(|(index, _)| score(*index)).map(|(_, line)| *line)
}

fn agreement_at(lines: &[Line], output: &[Line], path: &[&str]) -> usize {
    output.iter().find(|line| line.is_at(path)).map_or(0, |written| agreement_with(lines, written))
}

fn agreement_with(lines: &[Line], written: &Line) -> usize {
    lines.iter().map(|line| agreement(line, written)).max().unwrap_or(0)
}

/// 0 if `line` cannot have given `written`, and more the more of it is written out.
fn agreement(line: &Line, written: &Line) -> usize {
    if line.path != written.path {
        return 0;
    }
    let (value, result) = (line.value().trim_matches(['"', '\'']), written.value().trim_matches(['"', '\'']));
    match value.split_once("{{").zip(value.rsplit_once("}}")) {
        Some(((prefix, _), (_, suffix))) if result.starts_with(prefix.trim()) && result.ends_with(suffix.trim()) => {
            1 + usize::from(!prefix.is_empty() || !suffix.is_empty())
        }
        _ => 3 * usize::from(value == result),
    }
}
