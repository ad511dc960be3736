//! The JSON report. Its fields are a promise: add to them, and never rename or remove one.

use std::io;

use serde::Serialize;

use super::entry::{PlacedLabel, ReportContents, ReportEntry, SourcePosition};
use crate::base::text::write_json;
use crate::deploys::Coverage;
use crate::manifest::ObjectRef;
use crate::model::finding::{Fix, Safety, Severity};
use crate::model::gap::{Cause, Gap};
use crate::model::release::{Operation, Waiter};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct JsonReport<'a> {
    version: u32,
    findings: Vec<JsonFinding<'a>>,
    unchecked: Vec<JsonUnchecked<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Coverage>,
    errors: Vec<JsonError<'a>>,
    remarks: &'a [String],
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: &'a str,
    severity: Severity,
    waiters: &'a [Waiter],
    message: &'a str,
    help: &'a str,
    object: ObjectRef,
    location: Option<JsonLocation<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    template: Option<&'a str>,
    details: &'a [String],
    related: Vec<JsonRelated<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<&'a str>,
    fixes: Vec<JsonFix<'a>>,
    fixed: bool,
    group: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    configuration: Option<&'a str>,
    when: Vec<String>,
}

#[derive(Serialize)]
struct JsonLocation<'a> {
    path: &'a str,
    line: usize,
    column: usize,
}

#[derive(Serialize)]
struct JsonRelated<'a> {
    message: &'a str,
    object: ObjectRef,
    location: Option<JsonLocation<'a>>,
}

#[derive(Serialize)]
struct JsonFix<'a> {
    title: &'a str,
    safety: Safety,
    applied: bool,
}

#[derive(Serialize)]
struct JsonUnchecked<'a> {
    path: &'a str,
    reason: &'a str,
    cause: Cause,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<&'a ObjectRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cure: Option<&'a str>,
}

#[derive(Serialize)]
struct JsonError<'a> {
    message: &'a str,
    location: JsonLocation<'a>,
}

pub fn write(contents: &ReportContents, out: &mut dyn io::Write) -> io::Result<()> {
    let errors = contents
        .problems
        .iter()
        .map(|(problem, place)| JsonError { message: &problem.message, location: location(place) });
    let report = JsonReport {
        version: VERSION,
        findings: contents.entries.iter().map(finding).collect(),
        unchecked: contents.unchecked.iter().copied().map(unchecked).collect(),
        coverage: contents.report.coverage,
        errors: errors.collect(),
        remarks: &contents.report.remarks,
    };
    write_json(&report, out)
}

fn finding<'a>(entry: &'a ReportEntry) -> JsonFinding<'a> {
    let finding = entry.finding;
    let when = finding.only_on.map_or(vec![Operation::Install, Operation::Upgrade], |only| vec![only]);
    JsonFinding {
        rule: finding.rule.id,
        severity: finding.severity,
        waiters: &finding.waiters,
        message: &finding.message,
        help: &finding.help,
        object: finding.subject.object.reference(),
        location: entry.subject.place.as_ref().map(location),
        template: entry.subject.template(),
        details: &finding.details,
        related: entry.related.iter().map(related).collect(),
        snippet: finding.snippet.as_deref(),
        fixes: finding.fixes.iter().map(fix).collect(),
        fixed: finding.is_fixed(),
        group: &entry.group,
        configuration: finding.group.as_ref().and_then(|group| group.configuration.as_deref()),
        when: when.iter().map(Operation::to_string).collect(),
    }
}

fn location(place: &SourcePosition) -> JsonLocation<'_> {
    JsonLocation { path: &place.path, line: place.line, column: place.column }
}

fn related<'a>(mark: &'a PlacedLabel) -> JsonRelated<'a> {
    JsonRelated {
        message: &mark.label.text,
        object: mark.label.object.reference(),
        location: mark.place.as_ref().map(location),
    }
}

fn fix(fix: &Fix) -> JsonFix<'_> {
    JsonFix { title: &fix.title, safety: fix.safety, applied: fix.applied }
}

fn unchecked(item: &Gap) -> JsonUnchecked<'_> {
    JsonUnchecked {
        path: &item.path,
        reason: &item.reason,
        cause: item.cause,
        object: item.object.as_ref(),
        cure: item.cure.as_deref(),
    }
}
