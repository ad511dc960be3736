//! What `waitlint helm` says of its findings when the deploy goes on: two lines at most.

use indexmap::IndexSet;

use crate::base::order::Order;
use crate::base::text::{count, listed};
use crate::cluster::LineBudget;
use crate::model::finding::{Finding, Severity};
use crate::pipeline::Report;

/// The weightiest finding or remark in full, and the rest by their rules.
pub fn summarise(report: &Report, budget: &LineBudget) {
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    findings.order_by_key(|finding| (!finding.is_fixed(), std::cmp::Reverse(finding.severity)));
    let mut remarks = report.remarks.as_slice();
    if findings.first().is_some_and(|first| first.severity > Severity::Note) {
        let first = findings.remove(0);
        let heading = if first.is_fixed() { "fixed".to_owned() } else { first.severity.to_string() };
        budget.say(&format!("{heading}[{}]: {}", first.rule.id, first.message), 0);
    } else if let Some((first, others)) = remarks.split_first() {
        budget.say(first, 0);
        remarks = others;
    }

    let mut parts = Vec::new();
    for (noun, is_note) in [("warning", false), ("note", true)] {
        let of_level = findings.iter().filter(|finding| (finding.severity == Severity::Note) == is_note);
        let rules: IndexSet<&str> = of_level.clone().map(|finding| finding.rule.id).collect();
        if !rules.is_empty() {
            let rules = listed(rules.iter().map(|rule| format!("[{rule}]")));
            parts.push(format!("{} {rules}", count(of_level.count(), noun)));
        }
    }
    if !remarks.is_empty() {
        parts.push(count(remarks.len(), "remark"));
    }
    if !parts.is_empty() {
        budget.say(&format!("--verbose also shows {}", parts.join(" and ")), 0);
    }
}
