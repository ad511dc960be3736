//! The report for people: each finding with its source lines, drawn by miette, and what to do about it.

use std::io;

use miette::{Diagnostic, GraphicalReportHandler, LabeledSpan, SourceCode};

use super::entry::{PlacedLabel, ReportContents, ReportEntry, SourcePosition};
use super::excerpt::{Excerpt, Excerpts};
use super::groups::{self, Fold};
use super::secrets::QuoteFilter;
use super::terminal::{Ink, Palette, renderer, wrap};
use super::{ReportStyle, concise, summary};
use crate::base::text::printable;
use crate::base::text::{bullet, count};
use crate::manifest::Problem;
use crate::model::finding::Severity;

/// Enough for any cycle that a reader can follow. `--verbose` lists the rest.
const RELATED_DRAWN: usize = 8;
const WITHHELD: &str = "lines not shown: they may hold a Secret's values";

pub fn write(contents: &ReportContents, style: &ReportStyle, out: &mut dyn io::Write) -> io::Result<()> {
    let palette = Palette { on: style.color };
    let mut printer = Printer { style, palette, renderer: renderer(style.color), screen: QuoteFilter::default(), out };
    for (problem, place) in &contents.problems {
        printer.problem(problem, place)?;
    }
    let (folds, whole): (Vec<_>, Vec<_>) = groups::folds(contents, style).into_iter().partition(Fold::is_brief);
    for fold in &whole {
        printer.finding(fold, contents)?;
    }
    for fold in &folds {
        writeln!(out, "{}{}", concise::line(fold.first, palette), fold.rest())?;
    }
    if !folds.is_empty() {
        writeln!(out)?;
    }
    summary::write(contents, style, out)
}

struct Printer<'a> {
    style: &'a ReportStyle,
    palette: Palette,
    renderer: GraphicalReportHandler,
    screen: QuoteFilter,
    out: &'a mut dyn io::Write,
}

impl Printer<'_> {
    fn problem(&mut self, problem: &Problem, place: &SourcePosition) -> io::Result<()> {
        let heading = self.palette.paint(Ink::Red, "error");
        if place.location.source.text().is_empty() {
            return writeln!(self.out, "{heading}: {}: {}\n", printable(&place.path), printable(&problem.message));
        }
        writeln!(self.out, "{heading}: malformed input")?;
        let scope = self.screen.around_problem(&place.location);
        let excerpt = scope.and_then(|scope| Excerpt::cut(place, &scope, 2, "here"));
        let withheld = excerpt.is_none();
        let mut excerpts = Excerpts::default();
        excerpt.into_iter().for_each(|excerpt| excerpts.push(excerpt));
        self.draw(Severity::Error, &problem.message, excerpts)?;
        if withheld {
            self.paragraph(Ink::Cyan, "at", &format!("{place} ({WITHHELD})"))?;
        }
        writeln!(self.out)
    }

    fn finding(&mut self, fold: &Fold, contents: &ReportContents) -> io::Result<()> {
        let (entry, finding) = (fold.first, fold.first.finding);
        let heading = self.palette.paint(entry.ink(), &format!("{}[{}]", entry.standing(), finding.rule.id));
        match entry.waiters().as_str() {
            "" => writeln!(self.out, "{heading}")?,
            waiters => writeln!(self.out, "{heading} under {waiters}")?,
        }
        self.message_and_places(entry)?;
        if let Some(template) = entry.subject.template() {
            self.paragraph(Ink::Cyan, "template", template)?;
        }
        for detail in &finding.details {
            let (bullet, text) = bullet(detail);
            self.hanging(&format!("  {bullet} "), bullet.len() + 3, text)?;
        }
        if let Some(others) = fold.others_in_words() {
            self.paragraph(Ink::Cyan, "also", &others)?;
        }
        if !finding.help.is_empty() && !finding.is_fixed() {
            self.paragraph(Ink::Cyan, "help", &finding.help)?;
        }
        if let Some(snippet) = finding.snippet.as_deref().filter(|_| !finding.is_fixed()) {
            self.yaml(snippet)?;
            if !finding.fixes.is_empty() || fold.configuration().is_some() {
                writeln!(self.out)?;
            }
        }
        for fix in &finding.fixes {
            let (heading, clause) = contents.describe_fix(fix);
            self.paragraph(Ink::Green, heading, &clause)?;
        }
        if let Some(lines) = fold.configuration() {
            self.paragraph(Ink::Cyan, "settle", "these lines of .waitlint.yaml decide it once")?;
            self.yaml(lines)?;
        }
        writeln!(self.out)
    }

    /// At the margin and never wrapped, so that it can be pasted as it is.
    fn yaml(&mut self, yaml: &str) -> io::Result<()> {
        writeln!(self.out)?;
        yaml.lines().try_for_each(|line| writeln!(self.out, "{}", printable(line)))
    }

    fn message_and_places(&mut self, entry: &ReportEntry) -> io::Result<()> {
        let (drawn, further) = entry.related.split_at(entry.related.len().min(RELATED_DRAWN));
        let mut excerpts = Excerpts::default();
        let mut undrawn = Vec::new();
        for (mark, lines_before) in [(&entry.subject, 2)].into_iter().chain(drawn.iter().map(|mark| (mark, 1))) {
            match self.excerpt(mark, lines_before) {
                Some(excerpt) => excerpts.push(excerpt),
                None if mark.place.is_some() => undrawn.push(format!("{} ({WITHHELD})", in_words(mark))),
                None => undrawn.push(in_words(mark)),
            }
        }
        if self.style.verbose {
            undrawn.extend(further.iter().map(in_words));
        } else if !further.is_empty() {
            undrawn.push(format!("{}, which `--verbose` lists", count(further.len(), "more place")));
        }
        let severity = if entry.finding.is_fixed() { Severity::Note } else { entry.finding.severity };
        self.draw(severity, &entry.finding.message, excerpts)?;
        undrawn.iter().try_for_each(|place| self.paragraph(Ink::Cyan, "at", place))
    }

    fn excerpt(&mut self, mark: &PlacedLabel, lines_before: usize) -> Option<Excerpt> {
        let place = mark.place.as_ref()?;
        let scope = self.screen.around_label(mark.label, &place.location)?;
        Excerpt::cut(place, &scope, lines_before, &mark.label.text)
    }

    fn draw(&mut self, severity: Severity, message: &str, excerpts: Excerpts) -> io::Result<()> {
        let message = wrap(&printable(message), self.room(4)).join("\n");
        let mut text = String::new();
        self.renderer
            .render_report(&mut text, &FindingDiagnostic { severity, message, excerpts })
            .map_err(io::Error::other)?;
        self.out.write_all(text.as_bytes())
    }

    fn paragraph(&mut self, ink: Ink, heading: &str, text: &str) -> io::Result<()> {
        let opening = format!("  {} ", self.palette.paint(ink, &format!("{heading}:")));
        self.hanging(&opening, heading.len() + 4, text)
    }

    fn hanging(&mut self, opening: &str, indent: usize, text: &str) -> io::Result<()> {
        let text = wrap(&printable(text), self.room(indent)).join(&format!("\n{:indent$}", ""));
        writeln!(self.out, "{opening}{text}")
    }

    fn room(&self, indent: usize) -> Option<usize> {
        self.style.width.map(|width| width.saturating_sub(indent))
    }
}

/// A label without its source lines.
fn in_words(mark: &PlacedLabel) -> String {
    let place = mark.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
    match mark.label.text.as_str() {
        "" => format!("{place}{}", mark.label.object),
        text => format!("{place}{}: {text}", mark.label.object),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct FindingDiagnostic {
    severity: Severity,
    message: String,
    excerpts: Excerpts,
}

impl Diagnostic for FindingDiagnostic {
    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
            Severity::Note => miette::Severity::Advice,
        })
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpts)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.excerpts.labels()))
    }
}
