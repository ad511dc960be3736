//! Workflow commands, which GitHub Actions shows as annotations on the lines of a change.

use std::io;

use foldhash::HashMap;

use super::entry::ReportContents;
use super::groups::{self, Fold};
use super::repository::{Region, RepositoryLocation};
use super::{ReportStyle, summary};
use crate::base::text::{bullet, count, printable};
use crate::model::finding::Severity;

/// GitHub shows this many annotations of each level for a step, and drops the rest without a word.
const MAX_OF_A_LEVEL: usize = 10;

pub fn write(contents: &ReportContents, style: &ReportStyle, out: &mut dyn io::Write) -> io::Result<()> {
    let mut levels: HashMap<&str, usize> = HashMap::default();
    let mut say = |level, title: &str, site: Option<RepositoryLocation>, lines: &[String]| {
        if *levels.entry(level).and_modify(|count| *count += 1).or_insert(1) <= MAX_OF_A_LEVEL {
            return annotate(out, level, title, site, lines);
        }
        writeln!(out, "{level}[{title}]: {}", printable(lines.first().map_or("", String::as_str)))
    };
    for (problem, place) in &contents.problems {
        let site = RepositoryLocation::of_place(place, None, style);
        say("error", "malformed input", Some(site), &[format!("{place}: {}", problem.message)])?;
    }
    for fold in groups::folds(contents, style).iter().filter(|fold| !fold.first.finding.is_fixed()) {
        let finding = fold.first.finding;
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        say(level, finding.rule.id, RepositoryLocation::of_label(&fold.first.subject, style), &lines(fold, contents))?;
    }
    for (item, line) in summary::folded_unchecked(contents, style) {
        let lines: Vec<_> = [line].into_iter().chain(item.cure.iter().map(|cure| format!("cure: {cure}"))).collect();
        say("notice", "unchecked", Some(RepositoryLocation::of_name(&item.path)), &lines)?;
    }
    let further: usize = levels.values().map(|count| count.saturating_sub(MAX_OF_A_LEVEL)).sum();
    if further > 0 {
        let further = count(further, "more line");
        writeln!(out, "GitHub shows {MAX_OF_A_LEVEL} annotations of each level, so this log alone has {further}.")?;
    }
    for line in contents.report.remarks.iter().chain(&summary::totals(contents, style)) {
        writeln!(out, "{}", printable(line))?;
    }
    Ok(())
}

fn lines(fold: &Fold, contents: &ReportContents) -> Vec<String> {
    let (entry, finding) = (fold.first, fold.first.finding);
    // The job's log shows the message without the file, so it names the place again.
    let place = entry.subject.prefix();
    let waiters = if finding.waiters.is_empty() { String::new() } else { format!(" [{}]", entry.waiters()) };
    let mut lines = vec![format!("{place}{}{waiters}{}", finding.message, fold.rest())];
    lines
        .extend(entry.related.iter().filter_map(|mark| Some(format!("{}: {}", mark.place.as_ref()?, mark.label.text))));
    lines.extend(finding.details.iter().map(|detail| bullet(detail)).map(|(bullet, text)| format!("{bullet} {text}")));
    lines.extend((!finding.help.is_empty()).then(|| format!("help: {}", finding.help)));
    lines.extend(finding.snippet.iter().flat_map(|snippet| snippet.lines()).map(str::to_owned));
    let fixes = contents.describe_fixes(finding).into_iter();
    lines.extend(fixes.map(|(heading, clause)| format!("{heading}: {clause}")));
    lines.extend(fold.configuration().map(|_| format!("or: {}", groups::CONFIGURATION_LEAD)));
    lines.extend(fold.configuration().into_iter().flat_map(str::lines).map(str::to_owned));
    lines
}

fn annotate(
    out: &mut dyn io::Write,
    level: &str,
    title: &str,
    site: Option<RepositoryLocation>,
    lines: &[String],
) -> io::Result<()> {
    write!(out, "::{level} title={}", property(&format!("waitlint ({title})")))?;
    if let Some(RepositoryLocation { path, region }) = site {
        write!(out, ",file={}", property(&path))?;
        if let Some(Region { start: (line, column), end: (end_line, end_column) }) = region {
            write!(out, ",line={line},endLine={end_line}")?;
            // GitHub takes columns only within one line.
            if line == end_line {
                write!(out, ",col={column},endColumn={end_column}")?;
            }
        }
    }
    writeln!(out, "::{}", lines.iter().map(|line| data(line)).collect::<Vec<_>>().join("%0A"))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
