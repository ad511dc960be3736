//! Workflow commands, which GitHub Actions shows as annotations on the lines of a change.

use std::io;

use super::entry::{Contents, Entry};
use super::repository::{Region, Repository, Site};
use super::{Style, summary};
use crate::base::text::bullet;
use crate::base::text::printable;
use crate::model::finding::Severity;

pub fn write(contents: &Contents, style: &Style, out: &mut dyn io::Write) -> io::Result<()> {
    let mut repository = Repository::find(style);
    for (problem, place) in &contents.problems {
        let lines = [format!("{place}: {}", problem.message)];
        annotate(out, "error", "malformed input", Some(repository.site(place, None)), &lines)?;
    }
    for entry in contents.entries.iter().filter(|entry| !entry.finding.is_fixed()) {
        let level = match entry.finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        annotate(out, level, entry.finding.rule.id, repository.site_of_mark(&entry.subject), &lines(entry, contents))?;
    }
    for (item, line) in summary::folded_unchecked(contents, style) {
        let cure = item.cure.iter().map(|cure| format!("cure: {cure}"));
        let lines: Vec<_> = [line].into_iter().chain(cure).collect();
        annotate(
            out,
            "notice",
            "unchecked",
            Some(Site { path: repository.file_for(&item.path), region: None }),
            &lines,
        )?;
    }
    for line in contents.report.remarks.iter().chain(&summary::totals(contents, style)) {
        writeln!(out, "{}", printable(line))?;
    }
    Ok(())
}

fn lines(entry: &Entry, contents: &Contents) -> Vec<String> {
    let finding = entry.finding;
    // The job's log shows the message without the file, so it names the place again.
    let place = entry.subject.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
    let waiters = if finding.waiters.is_empty() { String::new() } else { format!(" [{}]", entry.waiters()) };
    let mut lines = vec![format!("{place}{}{waiters}", finding.message)];
    lines
        .extend(entry.related.iter().filter_map(|mark| Some(format!("{}: {}", mark.place.as_ref()?, mark.label.text))));
    lines.extend(finding.details.iter().map(|detail| bullet(detail)).map(|(bullet, text)| format!("{bullet} {text}")));
    lines.extend((!finding.help.is_empty()).then(|| format!("help: {}", finding.help)));
    lines.extend(finding.snippet.iter().flat_map(|snippet| snippet.lines()).map(str::to_owned));
    let fixes = finding.fixes.iter().map(|fix| contents.describe_fix(fix));
    lines.extend(fixes.map(|(heading, clause)| format!("{heading}: {clause}")));
    lines
}

fn annotate(out: &mut dyn io::Write, level: &str, title: &str, site: Option<Site>, lines: &[String]) -> io::Result<()> {
    write!(out, "::{level} title={}", property(&format!("waitlint ({title})")))?;
    if let Some(Site { path, region }) = site {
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
