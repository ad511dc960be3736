//! One line for each cause, in the form that editors and `grep` understand.

use std::io;

use super::entry::{ReportContents, ReportEntry};
use super::terminal::{Ink, Palette};
use super::{ReportStyle, groups, summary};
use crate::base::text::printable;

pub fn write(contents: &ReportContents, style: &ReportStyle, out: &mut dyn io::Write) -> io::Result<()> {
    let palette = Palette { on: style.color };
    for (problem, place) in &contents.problems {
        writeln!(out, "{place}: {}: {}", palette.paint(Ink::Red, "error"), printable(&problem.message))?;
    }
    for fold in groups::folds(contents, style) {
        writeln!(out, "{}{}", line(fold.first, palette), fold.rest())?;
    }
    summary::write(contents, style, out)
}

pub fn line(entry: &ReportEntry, palette: Palette) -> String {
    let heading = palette.paint(entry.ink(), &format!("{}[{}]", entry.standing(), entry.finding.rule.id));
    let mut line = format!("{}{heading}: {}", entry.subject.prefix(), printable(&entry.finding.message));
    if !entry.finding.waiters.is_empty() {
        line += &format!(" [{}]", entry.waiters());
    }
    if let Some(template) = entry.subject.template() {
        line += &format!(" (from {})", printable(template));
    }
    line
}
