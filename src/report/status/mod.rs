//! The table of states and verdicts.

mod kind_page;

use indexmap::IndexMap;
pub use kind_page::{explain_kind, kind_names};
use serde::Serialize;
use serde_json::json;

use crate::base::text::{count, printable};
use crate::catalog::State;
use crate::manifest::Fields;
use crate::model::release::Waiter;
use crate::pipeline::status::Row;
use crate::report::{Ink, Palette, ReportStyle, wrap};
use crate::waiter::readiness::Verdict;

/// A longer name pushes its own row out of line, and leaves the others as they are.
const MAX_LABEL_WIDTH: usize = 72;
const STATE_WIDTH: usize = "pending*".len();
const VERDICT_WIDTH: usize = "unknown!".len();
const LEGEND: &str = "! the tool is fooled (it passes too soon) or stuck (it holds or fails the deploy wrongly)";

pub fn of_objects(rows: &[Row], waiters: &[Waiter], with_reasons: bool, style: &ReportStyle) -> String {
    if rows.is_empty() {
        return "no objects in the input\n".to_owned();
    }
    let mut namespaces = rows.iter().filter_map(|row| row.object.namespace.as_deref());
    let is_mixed = namespaces.next().is_some_and(|first| namespaces.any(|other| other != first));
    let label = |row: &Row| {
        let namespace = row.object.namespace.as_deref().filter(|_| is_mixed);
        let parts = [namespace, Some(row.object.kind.as_str()), row.object.name.as_deref()];
        parts.into_iter().flatten().collect::<Vec<_>>().join("/")
    };
    let labelled: Vec<_> = rows.iter().map(|row| (label(row), row)).collect();
    let notes = |row: &Row| if with_reasons { reasons(row) } else { Vec::new() };
    format!("{}\n{}", draw("OBJECT", &labelled, waiters, style, notes), summary(rows))
}

fn draw(
    heading: &str,
    rows: &[(String, &Row)],
    waiters: &[Waiter],
    style: &ReportStyle,
    notes: impl Fn(&Row) -> Vec<String>,
) -> String {
    let palette = Palette { on: style.color };
    let labels =
        rows.iter().map(|(label, _)| printable(label).chars().count()).filter(|width| *width <= MAX_LABEL_WIDTH);
    let mut widths = vec![labels.max().unwrap_or_default().max(heading.len()), STATE_WIDTH];
    widths.extend(waiters.iter().map(|waiter| waiter.id().len().max(VERDICT_WIDTH)));
    let line = |cells: Vec<(String, Option<Ink>)>| {
        let padded = cells.iter().zip(&widths).map(|((text, ink), width)| {
            let padding = " ".repeat(width.saturating_sub(text.chars().count()) + 1);
            ink.map_or_else(|| text.clone(), |ink| palette.paint(ink, text)) + &padding
        });
        format!("{}\n", padded.collect::<Vec<_>>().join(" ").trim_end())
    };

    let headings = [heading, "STATE"].into_iter().chain(waiters.iter().map(|waiter| waiter.id()));
    let mut table = line(headings.map(|text| (text.to_uppercase(), Some(Ink::Plain))).collect());
    for (label, row) in rows {
        let mut cells = vec![(printable(label).into_owned(), None), state_cell(row)];
        cells.extend(row.waiters.iter().map(|(waiter, judgement)| verdict_cell(row, *waiter, judgement.verdict)));
        table += &line(cells);
        for note in notes(row) {
            table += &indented(&note, 2, style);
        }
    }
    table
}

/// Prose, with the lines after the first indented further.
fn indented(text: &str, indent: usize, style: &ReportStyle) -> String {
    let text = printable(text);
    let lines = wrap(&text, style.width.map(|width| width.saturating_sub(indent + 2)));
    format!("{}{}\n", " ".repeat(indent), lines.join(&format!("\n{}", " ".repeat(indent + 2))))
}

fn state_cell(row: &Row) -> (String, Option<Ink>) {
    let ink = match row.state {
        State::Ready => Some(Ink::Green),
        State::Pending => Some(Ink::Yellow),
        State::Failed => Some(Ink::Red),
        State::Unknown => None,
    };
    (format!("{}{}", name_of(row.state), if row.inferred { "*" } else { "" }), ink)
}

/// The name that a state, a verdict or a fault has in JSON and YAML.
fn name_of(value: impl Serialize) -> String {
    json!(value).text().to_owned()
}

fn verdict_cell(row: &Row, waiter: Waiter, verdict: Verdict) -> (String, Option<Ink>) {
    let is_wrong = row.stuck.contains(&waiter) || row.fooled.contains(&waiter);
    (format!("{}{}", name_of(verdict), if is_wrong { "!" } else { "" }), is_wrong.then_some(Ink::Red))
}

/// The reason for the state, then each tool that misjudges it. Empty for a ready object that every tool passes.
fn reasons(row: &Row) -> Vec<String> {
    if row.state == State::Ready && row.stuck.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![row.reason.clone()];
    for (label, waiters) in [("stuck", &row.stuck), ("fooled", &row.fooled)] {
        let mut by_reason: IndexMap<&str, Vec<&str>> = IndexMap::new();
        for (waiter, judgement) in row.waiters.iter().filter(|(waiter, _)| waiters.contains(waiter)) {
            by_reason.entry(&judgement.reason).or_default().push(waiter.id());
        }
        lines.extend(by_reason.iter().map(|(reason, ids)| {
            let cause = if *reason == row.reason { String::new() } else { format!(" ({reason})") };
            format!("{label}: {}{cause}", ids.join(", "))
        }));
    }
    lines
}

fn summary(rows: &[Row]) -> String {
    let states = [State::Ready, State::Pending, State::Failed, State::Unknown].into_iter().filter_map(|state| {
        let number = rows.iter().filter(|row| row.state == state).count();
        (number > 0).then(|| format!("{number} {}", name_of(state)))
    });
    let mut lines = vec![format!("{}: {}", count(rows.len(), "object"), states.collect::<Vec<_>>().join(", "))];
    if rows.iter().any(|row| !row.stuck.is_empty() || !row.fooled.is_empty()) {
        lines.push(LEGEND.to_owned());
    }
    if rows.iter().any(|row| row.inferred) {
        lines
            .push("* inferred from its CRD or from common conventions, as the kind is not in the catalogue".to_owned());
    }
    lines.join("\n") + "\n"
}
