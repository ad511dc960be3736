//! The end of a text report: what was not checked, the remarks, and the totals.

use std::io;

use indexmap::{IndexMap, IndexSet};

use super::entry::ReportContents;
use super::terminal::{Ink, Palette};
use super::{ReportFormat, ReportStyle, groups};
use crate::base::order::Order;
use crate::base::text::{count, listed, printable};
use crate::deploys::Coverage;
use crate::model::finding::Severity;
use crate::model::gap::{Cause, Gap};
use crate::pipeline::Report;

pub fn write(contents: &ReportContents, style: &ReportStyle, out: &mut dyn io::Write) -> io::Result<()> {
    let palette = Palette { on: style.color };
    for (item, line) in folded_unchecked(contents, style) {
        write!(out, "{} {}", palette.paint(Ink::Yellow, "unchecked:"), printable(&line))?;
        match item.cure.as_deref().map(printable) {
            Some(cure) if style.format == ReportFormat::Pretty => {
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

/// A line for each unchecked item. Many items with one reason share a line, and each cause gets only a few lines.
pub fn folded_unchecked<'a>(contents: &ReportContents<'a>, style: &ReportStyle) -> Vec<(&'a Gap, String)> {
    const MAX_ALIKE: usize = 3;
    const MAX_OF_A_CAUSE: usize = 5;
    let mut causes: IndexMap<_, IndexMap<_, Vec<_>>> = IndexMap::new();
    for &item in &contents.unchecked {
        causes.entry(item.cause).or_default().entry((&item.reason, &item.cure)).or_default().push(item);
    }
    let mut lines = Vec::new();
    for reasons in causes.into_values() {
        // Each item to show, and how many more it stands for.
        let mut shown: Vec<(&Gap, usize)> = Vec::new();
        for alike in reasons.into_values() {
            let size = if alike.len() > MAX_ALIKE && !style.verbose { alike.len() } else { 1 };
            shown.extend(alike.chunks(size).map(|chunk| (chunk[0], chunk.len() - 1)));
        }
        shown.order_by_key(|(_, more)| std::cmp::Reverse(*more));
        let rest = if style.verbose { Vec::new() } else { shown.split_off(shown.len().min(MAX_OF_A_CAUSE)) };
        let (last, rest) = (shown.len() - 1, rest.iter().map(|(_, more)| more + 1).sum::<usize>());
        lines.extend(shown.into_iter().enumerate().map(|(index, (item, more))| {
            match more + if index == last { rest } else { 0 } {
                0 => (item, unchecked(item)),
                more => (item, format!("{} (and {more} more, which `--verbose` lists)", unchecked(item))),
            }
        }));
    }
    lines
}

/// What was not checked, and why.
pub fn unchecked(item: &Gap) -> String {
    let object = item.object.as_ref().and_then(|object| Some(format!("{}/{}", object.kind, object.name.as_ref()?)));
    match object.filter(|object| !item.reason.contains(object)) {
        Some(object) => format!("{}: {object}: {}", item.path, item.reason),
        None => format!("{}: {}", item.path, item.reason),
    }
}

/// One line, or none for a post-renderer that has nothing to say.
pub fn totals(contents: &ReportContents, style: &ReportStyle) -> Option<String> {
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
    if report.coverage.is_none() && (parts.is_empty() || report.objects == 0) {
        return None;
    }
    if report.findings.is_empty() && report.objects > 0 {
        parts.insert(0, if report.is_of_change { "no new findings" } else { "no findings" }.to_owned());
    }
    let mut line = format!("waitlint checked {}", extent(report));
    line += &if parts.is_empty() { ".".to_owned() } else { format!(": {}.", parts.join(", ")) };

    let by_flag = |fix| contents.way_to_apply(fix).is_some_and(|command| command.ends_with("--fix"));
    let fixable = open().filter(|finding| finding.fixes.iter().any(|fix| fix.cures && by_flag(fix))).count();
    if fixable > 0 {
        line += &format!(" `--fix` cures {fixable}.");
    }
    let is_folded = || groups::folds(contents, style).iter().any(|fold| fold.is_brief || !fold.others.is_empty());
    if style.format == ReportFormat::Pretty && is_folded() {
        line += " `--verbose` shows each in full.";
    }
    line.extend(unseen_remote_parts(report));
    Some(line)
}

/// The deploys of a change that lack something from outside the checkout, and how to see them.
fn unseen_remote_parts(report: &Report) -> Option<String> {
    let remote = || report.unchecked.iter().filter(|gap| report.is_of_change && gap.cause == Cause::Remote);
    let name = |gap: &Gap| {
        let owner = gap.object.as_ref().and_then(|owner| Some(format!("{}/{}", owner.kind, owner.name.as_ref()?)));
        owner.unwrap_or_else(|| gap.path.clone())
    };
    let names: IndexSet<String> = remote().map(name).collect();
    let can_fetch = |gap: &Gap| gap.cure.as_ref().is_some_and(|cure| cure.contains("--fetch-charts"));
    let how = if remote().any(can_fetch) { "run with `--fetch-charts`" } else { "the cures are above" };
    (!names.is_empty()).then(|| format!(" Not seen whole: {}; {how}.", printable(&listed(names.into_iter()))))
}

/// How much was checked, and of how much.
fn extent(report: &Report) -> String {
    let objects = count(report.objects, "object");
    let Some(coverage @ Coverage { checked, partial, total }) = report.coverage else { return objects };
    let deploys = count(total, if report.is_of_change { "changed deploy" } else { "deploy" });
    let percent = coverage.percent().unwrap_or_default().floor();
    match (checked, partial) {
        _ if total == 0 && !report.differences.is_empty() => {
            format!("the removal of {}", count(report.differences.len(), "deploy"))
        }
        _ if total == 0 && report.is_of_change => "nothing, as the change reaches no deploy".to_owned(),
        _ if total == 0 => "nothing".to_owned(),
        (0, 0) => format!("nothing, 0 of {deploys}"),
        _ if checked == total => format!("{objects} in {deploys} (100%)"),
        (_, 0) => format!("{objects} in {checked} of {deploys} ({percent}%)"),
        _ => format!("{objects} in {checked} of {deploys} ({percent}%), and {partial} in part"),
    }
}
