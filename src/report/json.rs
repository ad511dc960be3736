//! The JSON report. Its fields are a promise: add to them, and never rename or remove one.

use std::io;

use serde_json::{Value, json};

use super::entry::{PlacedLabel, ReportContents, ReportEntry, SourcePosition};
use crate::base::text::write_json;
use crate::manifest::Problem;
use crate::model::finding::Fix;
use crate::model::gap::Gap;
use crate::model::release::Operation;

const VERSION: u32 = 1;
/// The fields that are left out where they have no value. Any other is then null.
const OPTIONAL: [&str; 6] = ["coverage", "template", "snippet", "configuration", "object", "cure"];

pub fn write(contents: &ReportContents, out: &mut dyn io::Write) -> io::Result<()> {
    let error = |(problem, place): &(&Problem, _)| json!({"message": problem.message, "location": location(place)});
    let unchecked = |Gap { path, reason, cause, object, cure, .. }: &Gap| {
        without_absent(json!({"path": path, "reason": reason, "cause": cause, "object": object, "cure": cure}))
    };
    let report = json!({
        "version": VERSION,
        "findings": Value::from_iter(contents.entries.iter().map(finding)),
        "unchecked": Value::from_iter(contents.unchecked.iter().copied().map(unchecked)),
        "coverage": contents.report.coverage,
        "errors": Value::from_iter(contents.problems.iter().map(error)),
        "remarks": contents.report.remarks,
    });
    write_json(&without_absent(report), out)
}

fn finding(entry: &ReportEntry) -> Value {
    let finding = entry.finding;
    let when = finding.only_on.map_or(vec![Operation::Install, Operation::Upgrade], |only| vec![only]);
    let related = |PlacedLabel { label, place }: &PlacedLabel| json!({"message": label.text, "object": label.object.reference(), "location": place.as_ref().map(location)});
    let fix = |fix: &Fix| json!({"title": fix.title, "safety": fix.safety, "applied": fix.applied});
    without_absent(json!({
        "rule": finding.rule.id,
        "severity": finding.severity,
        "waiters": finding.waiters,
        "message": finding.message,
        "help": finding.help,
        "object": finding.subject.object.reference(),
        "location": entry.subject.place.as_ref().map(location),
        "template": entry.subject.template(),
        "details": finding.details,
        "related": Value::from_iter(entry.related.iter().map(related)),
        "snippet": finding.snippet,
        "fixes": Value::from_iter(finding.fixes.iter().map(fix)),
        "fixed": finding.is_fixed(),
        "group": entry.group,
        "configuration": finding.group.as_ref().map(|group| &group.configuration),
        "when": Value::from_iter(when.iter().map(Operation::to_string)),
    }))
}

fn location(place: &SourcePosition) -> Value {
    json!({"path": place.path, "line": place.line, "column": place.column})
}

fn without_absent(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, value| !(value.is_null() && OPTIONAL.contains(&key.as_str())));
    }
    object
}
