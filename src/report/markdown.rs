//! Markdown in which nothing from a manifest can become a link, an image or HTML, and the summary that is made of it.

use std::cmp::Reverse;

use super::entry::ReportContents;
use super::groups::{self, Fold};
use super::{ReportStyle, summary};
use crate::base::order::Order;
use crate::base::text::printable;
use crate::deploys::DeployDifference;

/// What starts emphasis, a link, HTML, a table, a mention or a bare URL.
const MARKUP: &str = "\\`*_[]<>#|~&@:!$";
/// GitHub refuses a step's summary of more than 1 MiB.
const MAX_BYTES: usize = 900_000;
const MAX_IN_CELL: usize = 20;

pub fn page(contents: &ReportContents, style: &ReportStyle) -> String {
    let mut page = format!("## waitlint\n\n{}\n\n", prose(&summary::totals(contents, style).unwrap_or_default()));
    let remarks = contents.report.remarks.iter().map(|remark| format!("{}\n\n", prose(remark)));
    let problems = contents.problems.iter().map(|(problem, place)| {
        format!("### error: malformed input\n\n{}: {}\n\n", literal(&place.to_string()), prose(&problem.message))
    });
    let mut folds = groups::folds(contents, style);
    folds.order_by_key(|fold| (fold.first.finding.is_fixed(), Reverse(fold.first.finding.severity)));
    let unchecked = summary::folded_unchecked(contents, style).into_iter().enumerate().map(|(index, (item, line))| {
        let cure = item.cure.as_deref().map(|cure| format!(" (cure: {})", prose(cure))).unwrap_or_default();
        format!("{}- {}{cure}\n", if index == 0 { "### unchecked\n\n" } else { "" }, prose(&line))
    });
    for part in remarks
        .chain(problems)
        .chain(folds.iter().map(section))
        .chain(unchecked)
        .chain(deploys(&contents.report.differences))
    {
        if page.len() + part.len() > MAX_BYTES {
            return page + "\nThe rest is left out for its length.\n";
        }
        page += &part;
    }
    page + "\n"
}

/// A table of the deploys that a change reaches, in parts. Those that lose objects come first.
fn deploys(differences: &[DeployDifference]) -> impl Iterator<Item = String> {
    let mut differences = Vec::from_iter(differences);
    differences.order_by_key(|it| (it.deleted.is_empty(), it.added.is_empty() && it.changed.is_empty()));
    let head =
        "\n### deploys reached\n\n| Deploy | Adds | Changes | Deletes | Leaves unpruned |\n|---|---|---|---|---|\n";
    let head = (!differences.is_empty()).then(|| head.to_owned());
    head.into_iter().chain(differences.into_iter().map(|deploy| {
        let states = [(deploy.is_removed, " (removed)"), (deploy.is_partial, " (not seen whole)")];
        let states: String = states.into_iter().filter_map(|(holds, state)| holds.then_some(state)).collect();
        let cells = [&deploy.added, &deploy.changed, &deploy.deleted, &deploy.orphaned].map(|objects| cell(objects));
        format!("| {}{states} | {} |\n", literal(&deploy.name), cells.join(" | "))
    }))
}

fn cell(objects: &[String]) -> String {
    let mut names: Vec<String> = objects.iter().take(MAX_IN_CELL).map(|object| literal(object)).collect();
    if objects.len() > MAX_IN_CELL {
        names.push(format!("and {} more", objects.len() - MAX_IN_CELL));
    }
    names.join(", ")
}

fn section(fold: &Fold) -> String {
    let (entry, finding) = (fold.first, fold.first.finding);
    let place = entry.subject.place.as_ref().map(|place| format!("{}: ", literal(&place.to_string())));
    let mut parts = vec![
        format!("### {}: {}", entry.standing(), finding.rule.id),
        format!("{}{}", place.unwrap_or_default(), prose(&(finding.message.clone() + &fold.rest()))),
    ];
    if !fold.is_brief && !finding.is_fixed() {
        parts.extend(
            finding.details.iter().chain([&finding.help]).filter(|text| !text.is_empty()).map(|text| prose(text)),
        );
        parts.extend(finding.snippet.as_deref().map(block));
        parts.extend(fold.configuration().map(|lines| format!("In `.waitlint.yaml`:\n\n{}", block(lines))));
    }
    parts.join("\n\n") + "\n\n"
}

pub fn literal(text: &str) -> String {
    escape(&printable(text), MARKUP)
}

/// An indented block, which has no fence that its content could close.
pub fn block(text: &str) -> String {
    text.lines().map(|line| format!("    {}", printable(line))).collect::<Vec<_>>().join("\n")
}

/// Keeps `code spans`, whose content is text anyway, as long as there is no doubt about where they end.
pub fn prose(text: &str) -> String {
    let text = printable(text.trim_start());
    if text.contains("``") || text.matches('`').count() % 2 == 1 {
        return escape(&text, MARKUP);
    }
    let pieces = text.split('`').enumerate();
    let pieces = pieces.map(|(index, piece)| if index % 2 == 1 { piece.to_owned() } else { escape(piece, MARKUP) });
    pieces.collect::<Vec<_>>().join("`")
}

pub fn escape(text: &str, special: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if special.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
