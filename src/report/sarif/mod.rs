//! SARIF 2.1.0, within the limits of GitHub code scanning.

mod fixes;
mod message;

use std::cmp::Reverse;
use std::io;

use foldhash::HashMap;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use self::fixes::Fixes;
use self::message::Message;
use super::entry::{PlacedLabel, ReportContents, ReportEntry};
use super::repository::{Region, RepositoryLocation};
use super::{ReportStyle, rule_page, summary};
use crate::base::order::Order;
use crate::base::secrets;
use crate::base::text::write_json;
use crate::lint::registry;
use crate::model::finding::{Rule, Severity};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a run with more results.
const MAX_RESULTS: usize = 25_000;
/// GitHub shows 100 locations of a result.
const MAX_RELATED: usize = 99;

pub fn write(contents: &ReportContents, style: &ReportStyle, out: &mut dyn io::Write) -> io::Result<()> {
    let mut entries: Vec<_> = contents.entries.iter().filter(|entry| !entry.finding.is_fixed()).collect();
    let left_out = entries.len().saturating_sub(MAX_RESULTS);
    if left_out > 0 {
        entries.order_by_key(|entry| Reverse(entry.finding.severity));
        entries.truncate(MAX_RESULTS);
    }

    let rules: Vec<_> = registry::rules().collect();
    let mut run = SarifRun { style, fixes: Fixes::new(contents.report), occurrences: HashMap::default() };
    let mut log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "waitlint",
                "version": env!("CARGO_PKG_VERSION"),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().copied().map(descriptor).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": contents.problems.is_empty(),
                "toolExecutionNotifications": run.notifications(contents, left_out),
            }],
            "columnKind": "unicodeCodePoints",
        }],
    });
    log["runs"][0]["results"] = entries.into_iter().map(|entry| run.result(entry, &rules)).collect();
    write_json(&log, out)
}

struct SarifRun<'a> {
    style: &'a ReportStyle,
    fixes: Fixes,
    /// How many results have had each fingerprint so far.
    occurrences: HashMap<String, usize>,
}

impl SarifRun<'_> {
    fn result(&mut self, entry: &ReportEntry, rules: &[&Rule]) -> Value {
        let finding = entry.finding;
        let site = RepositoryLocation::of_label(&entry.subject, self.style);
        // GitHub drops a result that has no location.
        let site = site.unwrap_or_else(|| RepositoryLocation::of_name("."));

        // A viewer may show no more than the first sentence, which it finds by its full stop.
        let mut message = Message::new(&format!("{}.", finding.message.trim_end_matches('.')));
        if !finding.waiters.is_empty() {
            message.paragraph(&format!("Concerns: {}.", entry.waiters()));
        }
        let mut related = Vec::new();
        for mark in entry.related.iter().take(MAX_RELATED) {
            let Some(site) = RepositoryLocation::of_label(mark, self.style) else { continue };
            let (id, text) = (related.len() + 1, format!("{}: {}", mark.label.object, mark.label.text));
            // GitHub shows a related location only if the message links to it.
            message.link(&text, id);
            let mut location = location(&site, Some(mark));
            location["id"] = id.into();
            location["message"] = Message::new(&text).plain();
            related.push(location);
        }
        finding.details.iter().chain([&finding.help]).for_each(|text| message.paragraph(text));
        finding.snippet.iter().for_each(|snippet| message.yaml(snippet));

        let mut result = json!({
            "ruleId": finding.rule.id,
            "level": finding.severity,
            "message": message.formatted(),
            "locations": [location(&site, Some(&entry.subject))],
            // GitHub's upload adds its own `primaryLocationLineHash`, and warns of any other value under that name.
            "partialFingerprints": {"waitlint/v1": self.fingerprint(entry, &site)},
            "properties": {"waiters": finding.waiters, "group": entry.group},
        });
        if let Some(index) = rules.iter().position(|rule| rule.id == finding.rule.id) {
            result["ruleIndex"] = index.into();
        }
        let fixes = finding.fixes.iter().filter_map(|fix| self.fixes.describe(fix)).collect();
        for (key, list) in [("relatedLocations", related), ("fixes", fixes)] {
            if !list.is_empty() {
                result[key] = list.into();
            }
        }
        result
    }

    /// Made of the rule, the file and the object, so that an alert survives moved lines and reworded messages.
    fn fingerprint(&mut self, entry: &ReportEntry, site: &RepositoryLocation) -> String {
        let object = &entry.finding.subject.object;
        let namespace = object.namespace().unwrap_or_default();
        let parts = [entry.finding.rule.id, &site.path, object.group(), object.kind(), namespace, object.name()];
        let digest = Sha256::digest(secrets::mask(&parts.join("\0")).as_bytes());
        let hash: String = digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect();
        let occurrence = self.occurrences.entry(hash.clone()).or_default();
        *occurrence += 1;
        format!("{hash}:{occurrence}")
    }

    fn notifications(&self, contents: &ReportContents, left_out: usize) -> Vec<Value> {
        let notification = |level: &str, text: &str, site: Option<RepositoryLocation>| {
            let locations: Vec<_> = site.iter().map(|site| location(site, None)).collect();
            json!({"level": level, "message": Message::new(text).plain(), "locations": locations})
        };
        let mut notifications = Vec::new();
        for (problem, place) in &contents.problems {
            let site = RepositoryLocation::of_place(place, None, self.style);
            notifications.push(notification("error", &problem.message, Some(site)));
        }
        for item in &contents.unchecked {
            let cure = item.cure.as_ref().map(|cure| format!(" (cure: {cure})")).unwrap_or_default();
            let text = format!("unchecked: {}{cure}", summary::unchecked(item));
            notifications.push(notification("warning", &text, Some(RepositoryLocation::of_name(&item.path))));
        }
        if left_out > 0 {
            let text = format!("only the {MAX_RESULTS} worst findings are here: `--format json` has {left_out} more");
            notifications.push(notification("warning", &text, None));
        }
        notifications.extend(contents.report.remarks.iter().map(|remark| notification("note", remark, None)));
        notifications
    }
}

fn descriptor(rule: &Rule) -> Value {
    const MAX_CHARACTERS: usize = 1000;
    let description: String = rule_page::first_paragraph(rule.finds).chars().take(MAX_CHARACTERS).collect();
    let problem_severity = if rule.severity == Severity::Note { json!("recommendation") } else { json!(rule.severity) };
    let mut descriptor = json!({
        "id": rule.id,
        "name": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": description},
        "help": {"text": rule_page::rule_text(rule, &ReportStyle::default()), "markdown": rule_page::markdown(rule)},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": ["kubernetes", "reliability"], "precision": "high", "problem.severity": problem_severity},
    });
    if rule_page::is_url(rule.source) {
        descriptor["helpUri"] = rule.source.into();
    }
    descriptor
}

fn location(site: &RepositoryLocation, mark: Option<&PlacedLabel>) -> Value {
    // GitHub wants a region, so a whole file is marked at its start.
    let region = region(site.region.unwrap_or(Region { start: (1, 1), end: (1, 1) }));
    let mut location = json!({"physicalLocation": {"artifactLocation": artifact(&site.path), "region": region}});
    if let Some(mark) = mark {
        location["logicalLocations"] = json!([{"name": mark.label.object.to_string(), "kind": "resource"}]);
    }
    location
}

fn region(Region { start, end }: Region) -> Value {
    json!({"startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1})
}

fn artifact(path: &str) -> Value {
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let uri: String = path.bytes().map(encode).collect();
    if uri.starts_with('/') {
        json!({"uri": format!("file://{uri}")})
    } else {
        json!({"uri": uri, "uriBaseId": "%SRCROOT%"})
    }
}
