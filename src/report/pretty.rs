//! The report for people: each finding with its source lines, drawn by miette, and what to do about it.

use std::io;

use miette::MietteDiagnostic;

use super::entry::{PlacedLabel, ReportContents, ReportEntry, SourcePosition};
use super::excerpt::Excerpt;
use super::groups::{self, Fold};
use super::secrets::QuoteFilter;
use super::terminal::{self, Ink, Palette, wrap};
use super::{ReportStyle, concise, summary};
use crate::base::text::{bullet, count, printable};
use crate::manifest::Problem;
use crate::model::finding::Severity;

/// Enough for any cycle that a reader can follow. `--verbose` lists the rest.
const RELATED_DRAWN: usize = 8;
const WITHHELD: &str = "lines not shown: they may hold a Secret's values";

pub fn write(contents: &ReportContents, style: &ReportStyle, out: &mut dyn io::Write) -> io::Result<()> {
    let palette = Palette { on: style.color };
    let mut printer = Printer { style, palette, screen: QuoteFilter::default(), out };
    for (problem, place) in &contents.problems {
        printer.problem(problem, place)?;
    }
    let (folds, whole): (Vec<_>, Vec<_>) = groups::folds(contents, style).into_iter().partition(|fold| fold.is_brief);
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
        self.message(Severity::Error, &problem.message)?;
        let scope = self.screen.around_problem(&place.location);
        match scope.and_then(|scope| Excerpt::cut(place, &scope, 2, "here")) {
            Some(excerpt) => write!(self.out, "{}", excerpt.draw(self.style.color))?,
            None => self.paragraph(Ink::Cyan, "at", &format!("{place} ({WITHHELD})"))?,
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
        for (heading, clause) in contents.describe_fixes(finding) {
            self.paragraph(Ink::Green, heading, &clause)?;
        }
        if let Some(lines) = fold.configuration() {
            self.paragraph(Ink::Cyan, "or", groups::CONFIGURATION_LEAD)?;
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
        self.message(
            if entry.finding.is_fixed() { Severity::Note } else { entry.finding.severity },
            &entry.finding.message,
        )?;
        let mut undrawn = Vec::new();
        for (mark, lines_before) in [(&entry.subject, 2)].into_iter().chain(drawn.iter().map(|mark| (mark, 1))) {
            match self.excerpt(mark, lines_before) {
                Some(excerpt) => write!(self.out, "{}", excerpt.draw(self.style.color))?,
                None if mark.place.is_some() => undrawn.push(format!("{} ({WITHHELD})", in_words(mark))),
                None => undrawn.push(in_words(mark)),
            }
        }
        if self.style.verbose {
            undrawn.extend(further.iter().map(in_words));
        } else if !further.is_empty() {
            undrawn.push(format!("{}, which `--verbose` lists", count(further.len(), "more place")));
        }
        undrawn.iter().try_for_each(|place| self.paragraph(Ink::Cyan, "at", place))
    }

    fn excerpt(&mut self, mark: &PlacedLabel, lines_before: usize) -> Option<Excerpt> {
        let place = mark.place.as_ref()?;
        let scope = self.screen.around_label(mark.label, &place.location)?;
        Excerpt::cut(place, &scope, lines_before, &mark.label.text)
    }

    fn message(&mut self, severity: Severity, message: &str) -> io::Result<()> {
        let diagnostic = MietteDiagnostic::new(wrap(&printable(message), self.room(4)).join("\n"));
        let diagnostic = diagnostic.with_severity(match severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
            Severity::Note => miette::Severity::Advice,
        });
        write!(self.out, "{}", terminal::drawing(&diagnostic, self.style.color))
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
    let named = format!("{}{}", mark.prefix(), mark.label.object);
    if mark.label.text.is_empty() { named } else { format!("{named}: {}", mark.label.text) }
}
