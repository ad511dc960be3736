//! The end of a text report: what was not checked, the remarks, and the totals.

use std::io;

use indexmap::IndexMap;

use super::entry::Contents;
use super::terminal::{Ink, Palette};
use super::{Format, Style};
use crate::base::text::count;
use crate::base::text::printable;
use crate::model::finding::{Severity, Unchecked};

pub fn write(contents: &Contents, style: &Style, out: &mut dyn io::Write) -> io::Result<()> {
    let palette = Palette { on: style.color };
    for (item, line) in folded_unchecked(contents, style) {
        write!(out, "{} {}", palette.paint(Ink::Yellow, "unchecked:"), printable(&line))?;
        match item.cure.as_deref().map(printable) {
            Some(cure) if style.format == Format::Pretty => {
                writeln!(out, "\n  {} {cure}", palette.paint(Ink::Cyan, "cure:"))?;
            }
            Some(cure) => writeln!(out, " (cure: {cure})")?,
            None => writeln!(out)?,
        }
    }
    for remark in &contents.report.remarks {
        writeln!(out, "{}", printable(remark))?;
    }
    totals(contents, style).map_or(Ok(()), |totals| writeln!(out, "{}", palette.paint(Ink::Plain, &totals)))
}

/// A line for each unchecked item. Where many share a reason and a cure, the first stands for them all.
pub fn folded_unchecked<'a>(contents: &Contents<'a>, style: &Style) -> Vec<(&'a Unchecked, String)> {
    const MOST_ALIKE: usize = 3;
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for &item in &contents.unchecked {
        groups.entry((&item.reason, &item.cure)).or_default().push(item);
    }
    let lines = groups.into_values().flat_map(|alike| match alike.as_slice() {
        [first, others @ ..] if alike.len() > MOST_ALIKE && !style.verbose => {
            vec![(*first, format!("{} (and {} more, which `--verbose` lists)", unchecked(first), others.len()))]
        }
        _ => alike.iter().map(|&item| (item, unchecked(item))).collect(),
    });
    lines.collect()
}

/// What was not checked, and why.
pub fn unchecked(item: &Unchecked) -> String {
    let object = item.object.as_ref().and_then(|object| Some(format!("{}/{}", object.kind, object.name.as_ref()?)));
    match object.filter(|object| !item.reason.contains(object)) {
        Some(object) => format!("{}: {object}: {}", item.path, item.reason),
        None => format!("{}: {}", item.path, item.reason),
    }
}

/// One line, or none for a post-renderer that has nothing to say.
pub fn totals(contents: &Contents, style: &Style) -> Option<String> {
    let report = contents.report;
    let open = || report.findings.iter().filter(|finding| !finding.is_fixed());
    let graded = |severity| open().filter(|finding| finding.severity == severity).count();
    let fixed = report.findings.len() - open().count();
    let tallies = [
        (graded(Severity::Error), count(graded(Severity::Error), "error")),
        (graded(Severity::Warning), count(graded(Severity::Warning), "warning")),
        (graded(Severity::Note), count(graded(Severity::Note), "note")),
        (fixed, format!("{fixed} fixed")),
        (report.problems.len(), count(report.problems.len(), "malformed document")),
        (report.unchecked.len(), format!("{} unchecked", report.unchecked.len())),
    ];
    let mut parts: Vec<_> = tallies.into_iter().filter(|(number, _)| *number > 0).map(|(_, text)| text).collect();
    if parts.is_empty() && report.units == 0 {
        return None;
    }
    if report.findings.is_empty() {
        parts.insert(0, "no findings".to_owned());
    }

    let mut line = format!("waitlint checked {}", count(report.objects, "object"));
    if report.units > 1 {
        line += &format!(" in {} units", report.units);
    }
    line += &format!(": {}.", parts.join(", "));

    let by_flag = |fix| contents.way_to_apply(fix).is_some_and(|command| command.ends_with("--fix"));
    let fixable = open().filter(|finding| finding.fixes.iter().any(|fix| fix.cures && by_flag(fix))).count();
    if fixable > 0 {
        line += &format!(" `--fix` cures {fixable}.");
    }
    let has_notes = report.findings.iter().any(|finding| finding.severity == Severity::Note);
    if has_notes && !style.verbose && style.format == Format::Pretty {
        line += " `--verbose` shows notes in full.";
    }
    Some(line)
}
