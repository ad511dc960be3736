//! Finds the line of a template that wrote a field, by comparing the outlines of the template and of its output.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use crate::manifest::{FieldPath, Object, Source, Step};
use crate::source::outline::{ITEM, TemplateLine, documents};

/// Enough lines of an object to tell its document from the others, where a CRD may have ten thousand.
const LINES_COMPARED: usize = 100;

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
            let name = lines.iter().find(|line| line.is_at(&["metadata", "name"])).map_or("", TemplateLine::value);
            let ending = name.rsplit("}}").next().unwrap_or_default().trim_matches(['"', '\'']);
            by_ending.entry(ending.to_owned()).or_default().push(spans.len());
            spans.push(text[..first.start].rfind('\n').map_or(0, |end| end + 1)..last.span().end);
        }
        Self { source, documents: spans, by_ending }
    }

    /// The documents to compare an object with. In a long template, only those whose names fit best.
    fn candidates(&self, name: &str) -> Vec<Vec<TemplateLine<'_>>> {
        const MAX_CANDIDATES: usize = 32;
        let mut chosen: Vec<usize> = Vec::new();
        if self.documents.len() > MAX_CANDIDATES {
            let endings = (0..=name.len()).filter_map(|start| self.by_ending.get(name.get(start..)?));
            chosen.extend(endings.flatten().take(MAX_CANDIDATES));
        }
        if chosen.is_empty() {
            chosen.extend(0..self.documents.len().min(MAX_CANDIDATES));
        }
        let read = |span: &Range<usize>| {
            let lines = documents(&self.source.text()[span.clone()]).into_iter().flatten();
            lines.map(|line| TemplateLine { start: line.start + span.start, ..line }).collect()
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
    let output: Vec<TemplateLine> = documents(output).into_iter().flatten().collect();
    let documents = template.candidates(object.name());
    let Some(lines) = best_document(&documents, &output) else { return 0..0 };

    let nearest = (1..=field.0.len()).rev().map(|length| FieldPath(field.0[..length].to_vec())).find_map(|field| {
        field.find(object.value())?;
        let written = object.locate(&field)?.span.start.saturating_sub(output_start);
        best_line(lines, &field, &output, output.iter().position(|line| line.span().end > written)?)
    });
    let kind = || lines.iter().filter(|line| line.is_at(&["kind"])).min_by_key(|line| line.value() != object.kind());
    let helper = || lines.iter().find(|line| line.text.contains("include ") || line.text.contains("template "));
    nearest.or_else(kind).or_else(helper).or(lines.first()).map_or(0..0, TemplateLine::span)
}

/// Of the documents that fit the output's kind and name best, the one that shares most with it.
fn best_document<'a>(
    documents: &'a [Vec<TemplateLine<'a>>],
    output: &[TemplateLine],
) -> Option<&'a [TemplateLine<'a>]> {
    let fit = |lines: &[TemplateLine]| {
        [&["kind"][..], &["metadata", "name"]].map(|path| agreement_at(lines, output, path) > 0)
    };
    let filled = documents.iter().filter(|lines| !lines.is_empty());
    let fitted: Vec<_> = filled.map(|lines| (fit(lines), lines.as_slice())).collect();
    let best = fitted.iter().map(|(fit, _)| *fit).max()?;
    let shared = |lines: &&[TemplateLine]| -> usize {
        output.iter().take(LINES_COMPARED).map(|written| agreement_with(lines, written)).sum()
    };
    let fittest: Vec<_> = fitted.into_iter().rev().filter(|(fit, _)| *fit == best).map(|(_, lines)| lines).collect();
    if let [only] = fittest[..] { Some(only) } else { fittest.into_iter().max_by_key(shared) }
}

/// Of the lines at `field`, which differ by branch or by list item, the one most like the output around `written`.
fn best_line<'a>(
    lines: &'a [TemplateLine<'a>],
    field: &FieldPath,
    output: &[TemplateLine],
    written: usize,
) -> Option<&'a TemplateLine<'a>> {
    const NEIGHBOURS: [isize; 6] = [-3, -2, -1, 1, 2, 3];
    let path: Vec<&str> = field.0.iter().map(|step| if let Step::Key(key) = step { key } else { ITEM }).collect();
    let keyed: Vec<&TemplateLine> = lines.iter().filter(|line| !line.path.is_empty()).collect();
    let at = |index: usize, distance: isize| {
        let pair =
            keyed.get(index.checked_add_signed(distance)?).zip(output.get(written.checked_add_signed(distance)?));
        pair.map(|(line, written)| agreement(line, written))
    };
    let candidates = keyed.iter().enumerate().filter(|(_, line)| line.is_at(&path));
    let score = |index| (at(index, 0), NEIGHBOURS.iter().filter_map(|distance| at(index, *distance)).sum::<usize>());
    candidates.rev().max_by_key(|(index, _)| score(*index)).map(|(_, line)| *line)
}

fn agreement_at(lines: &[TemplateLine], output: &[TemplateLine], path: &[&str]) -> usize {
    output.iter().find(|line| line.is_at(path)).map_or(0, |written| agreement_with(lines, written))
}

fn agreement_with(lines: &[TemplateLine], written: &TemplateLine) -> usize {
    lines.iter().map(|line| agreement(line, written)).max().unwrap_or(0)
}

/// 0 if `line` cannot have given `written`, and more the more of it is written out.
fn agreement(line: &TemplateLine, written: &TemplateLine) -> usize {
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
