//! Cuts the few lines around a label out of a source, for miette to draw.
//!
//! Given a whole source, miette would scan it from the start for each label, print a megabyte-long line in full, and
//! show whatever stands next to the label, be it a Secret.

use std::ops::Range;

use miette::{LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use super::entry::SourcePosition;
use super::terminal;
use crate::base::secrets;
use crate::base::text::{escaped, printable};

/// How many bytes of a line are shown on each side of a label, and of the label's own span.
const REACH: usize = 80;
/// How far from a label a secret that reaches into the excerpt may begin or end.
const MAX_SECRET_BYTES: usize = 16 << 10;
const CUT: &str = "…";

#[derive(Debug)]
pub struct Excerpt {
    name: String,
    /// Printable, with each line ended.
    text: String,
    span: Range<usize>,
    label: String,
    lines_before: usize,
    line: usize,
    column: usize,
}

impl Excerpt {
    /// The line of `place` with up to `before` lines above it and one below, and no text from outside `scope`.
    pub fn cut(place: &SourcePosition, scope: &Range<usize>, before: usize, label: &str) -> Option<Self> {
        let whole = place.location.source.text();
        let source = whole.get(scope.clone())?;
        let start = source.floor_char_boundary(place.location.span.start.checked_sub(scope.start)?);
        let end = source.floor_char_boundary(place.location.span.end.saturating_sub(scope.start)).max(start);
        let (masked, start, end) = masked_lines(source, start..end, before);
        let source = masked.as_str();

        let near = source.floor_char_boundary(start.saturating_sub(REACH));
        let line_start = source[near..start].rfind('\n').map_or(near, |newline| near + newline + 1);
        let end = source.floor_char_boundary(end.min(start + REACH));
        let far = source.floor_char_boundary(end + REACH);
        let line_end = source[start..far].find(['\r', '\n']).map_or(far, |newline| start + newline);
        let end = end.min(line_end);

        // An item of a list starts after its dash, or in the middle of a line of JSON.
        let margin = margin(&whole[..scope.start]);
        let mut text = String::new();
        let mut lines_before = 0;
        let opening = match source[..line_start].strip_suffix('\n') {
            Some(above) => {
                let mut lines: Vec<_> = above.rsplit('\n').take(before).collect();
                let from_top = lines.iter().map(|line| line.len() + 1).sum::<usize>() == line_start;
                lines.reverse();
                let blank = lines.iter().take_while(|line| is_filler(line)).count();
                if from_top && blank == 0 && !lines.is_empty() {
                    text.push_str(margin);
                }
                lines_before = lines.len() - blank;
                lines.iter().skip(blank).for_each(|line| push_context(&mut text, line));
                ""
            }
            None if line_start == 0 => margin,
            None => CUT,
        };
        text.push_str(opening);

        let shown = |until: usize| escaped(source[line_start..until].trim_start_matches('\u{feff}'));
        let (span_start, span_end) = (text.len() + shown(start).len(), text.len() + shown(end).len());
        text.push_str(&shown(line_end));
        let span = text.floor_char_boundary(span_start)..text.floor_char_boundary(span_end);
        let next = source[line_end..].chars().chain(whole[scope.end..].chars()).next();
        let goes_on = !next.is_none_or(|next| matches!(next, '\r' | '\n'));
        text.push_str(if goes_on { CUT } else { "" });
        text.push('\n');
        if !goes_on && let Some(below) = source[line_end..].lines().nth(1).filter(|line| !is_filler(line)) {
            push_context(&mut text, below);
        }

        let (name, label) = (printable(&place.path).into_owned(), printable(label).into_owned());
        Some(Self { name, text, span, label, lines_before, line: place.line, column: place.column })
    }

    pub fn draw(self, color: bool) -> String {
        let label = Some(self.label.clone()).filter(|label| !label.is_empty());
        let diagnostic = MietteDiagnostic::new("").with_label(LabeledSpan::new_with_span(label, self.span.clone()));
        let drawing = terminal::drawing(miette::Report::new(diagnostic).with_source_code(self).as_ref(), color);
        // The first line is the diagnostic's empty message.
        drawing.split_once('\n').unwrap_or_default().1.to_owned()
    }
}

/// The lines around `span` with their secrets masked, and where the span starts and ends in them. A line is masked
/// before it is cut short, since half of a value would not be recognised. It gives one more line above than `before`.
fn masked_lines(source: &str, span: Range<usize>, before: usize) -> (String, usize, usize) {
    let floor = source.floor_char_boundary(span.start.saturating_sub(MAX_SECRET_BYTES));
    let ceiling = source.floor_char_boundary(span.start + MAX_SECRET_BYTES);
    let from = source[floor..span.start].rmatch_indices('\n').nth(before + 1).map_or(floor, |(at, _)| floor + at);
    let to = source[span.start..ceiling].match_indices('\n').nth(1).map_or(ceiling, |(at, _)| span.start + at + 1);
    let (lines, mut hidden) = (&source[from..to], Vec::new());
    // Each line break stays, so that the lines keep their numbers.
    for secret in secrets::spans_in_source(lines) {
        let mut start = secret.start;
        for line in lines.as_bytes()[secret].split(|byte| *byte == b'\n') {
            hidden.push(start..start + line.len());
            start += line.len() + 1;
        }
    }
    let masked = secrets::mask_spans(lines, &hidden).into_owned();
    let moved = |offset: usize| {
        let offset = offset.min(to) - from;
        let passed = hidden.iter().filter(|secret| secret.start < offset);
        let removed: usize = passed.clone().map(|secret| secret.end.min(offset) - secret.start).sum();
        masked.floor_char_boundary(offset - removed + passed.count() * secrets::MASK.len())
    };
    let (start, end) = (moved(span.start), moved(span.end));
    (masked, start, end)
}

/// What to show of the end of `outside`, the text before the scope: its indentation and dashes, or that there is more.
fn margin(outside: &str) -> &str {
    let near = &outside[outside.floor_char_boundary(outside.len().saturating_sub(REACH))..];
    let line = near.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
    if line.bytes().all(|byte| b" -".contains(&byte)) { line } else { CUT }
}

fn is_filler(line: &str) -> bool {
    matches!(line.trim(), "" | "---")
}

fn push_context(text: &mut String, line: &str) {
    let line = line.trim_end().trim_start_matches('\u{feff}');
    let shown = &line[..line.floor_char_boundary(REACH + REACH / 2)];
    text.push_str(&escaped(shown));
    text.push_str(if shown.len() < line.len() { CUT } else { "" });
    text.push('\n');
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _span: &SourceSpan,
        lines_before: usize,
        _lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        // miette asks with no context for the position in the heading, and with some for the lines to draw.
        let (line, column) = match lines_before {
            0 => (self.line, self.column),
            _ => (self.line.saturating_sub(self.lines_before), 1),
        };
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            self.text.as_bytes(),
            (0, self.text.len()).into(),
            line.saturating_sub(1),
            column.saturating_sub(1),
            self.text.lines().count(),
        )))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::manifest::{Location, Source};
    use crate::report::ReportStyle;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_span_is_drawn_with_nothing_from_outside_its_scope(
            inside in "([a é名\t\r\n\u{1b}\u{301}#:\\[-]|x{90}){0,30}", start in 0..400usize, length in 0..200usize,
        ) {
            let start = 3 + inside.floor_char_boundary(start);
            let source = Source::new("file", format!("@\n@{inside}@\n@"));
            let place = SourcePosition::of(Location { source, span: start..start + length }, &ReportStyle::default());
            let drawn = Excerpt::cut(&place, &(3..3 + inside.len()), 2, "here").unwrap().draw(false);
            prop_assert!(drawn.contains("here") && !drawn.contains(['@', '\u{1b}', '\r']), "{drawn}");
        }
    }
}
