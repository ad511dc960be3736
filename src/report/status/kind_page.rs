//! The page of `waitlint explain KIND`: an entry, and the table of `status` for its samples.

use serde_json::json;

use super::{LEGEND, draw, indented, name_of};
use crate::base::text::printable;
use crate::catalog::{Catalog, Entry, Link, ResourceScope, StatusFault};
use crate::manifest::Object;
use crate::model::policy::Policy;
use crate::model::release::{Release, Settings, Unit, Waiter};
use crate::pipeline::status::{Row, with_judges};
use crate::report::{Ink, Palette, ReportStyle};

/// Every kind, as `Kind.group`.
pub fn kind_names(catalog: &Catalog) -> Vec<String> {
    catalog.entries().iter().map(|entry| qualified(&entry.kind, &entry.group)).collect()
}

/// The page of each kind that `name` means: `Kind` or its plural, perhaps followed by `.group`, in any case.
pub fn explain_kind(name: &str, settings: &Settings, style: &ReportStyle) -> Option<String> {
    let name = name.to_lowercase();
    let (kind, group) = name.split_once('.').map_or((name.as_str(), None), |(kind, group)| (kind, Some(group)));
    let is_meant = |entry: &Entry| {
        let own_group = if entry.group.is_empty() { "core" } else { &entry.group };
        (entry.kind.eq_ignore_ascii_case(kind) || entry.plural == kind) && group.is_none_or(|group| group == own_group)
    };
    let mut entries = settings.catalog.entries();
    entries.retain(|entry| is_meant(entry));
    for crd in settings.crds.of_kind("apiextensions.k8s.io", "CustomResourceDefinition") {
        let version = crd["spec"]["versions"][0]["name"].as_str().unwrap_or("v1");
        let inferred = crate::catalog::infer(crd, version).filter(|entry| is_meant(entry));
        entries.extend(
            inferred.filter(|entry| settings.catalog.entry(&entry.group, &entry.kind).is_none()).map(Into::into),
        );
    }
    let pages: Vec<_> = entries.iter().map(|entry| page(entry, settings, style)).collect();
    (!pages.is_empty()).then(|| pages.join("\n"))
}

fn qualified(kind: &str, group: &str) -> String {
    if group.is_empty() { kind.to_owned() } else { format!("{kind}.{group}") }
}

fn page(entry: &Entry, settings: &Settings, style: &ReportStyle) -> String {
    let title = Palette { on: style.color }.paint(Ink::Plain, &printable(&qualified(&entry.kind, &entry.group)));
    let scope = if entry.scope == ResourceScope::Cluster { "cluster-scoped" } else { "namespaced" };
    let mut page = format!("{title} ({}, {scope})\n", printable(&entry.api_version()));
    for fact in facts(entry) {
        page += &indented(&fact, 2, style);
    }
    page + "\n" + &verdicts(entry, settings, style)
}

fn facts(entry: &Entry) -> Vec<String> {
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut facts = vec![match &entry.ready {
        Some(test) => format!("ready: {}", one_line(test.text())),
        None => "It is data, with no status to wait for.".to_owned(),
    }];
    facts.extend(entry.failed.iter().map(|test| format!("failed: {}", one_line(test.text()))));
    facts.extend(entry.ready.is_some().then(|| format!("policy: {}", entry.policy)));
    for quirk in &entry.traits {
        let rule = name_of(quirk.fault);
        let is_certain = quirk.when.is_none() && (quirk.fault != StatusFault::ClasslessStatus || entry.class.is_none());
        let policy = quirk.policy.map(|policy| format!(" (its policy is then {policy})")).unwrap_or_default();
        facts.push(format!(
            "{rule}: {} {}{policy}",
            if is_certain { "because" } else { "in some cases, because" },
            quirk.because
        ));
    }
    for (label, links) in [("may need", &entry.needs), ("may provide", &entry.provides)] {
        let mut kinds: Vec<_> = links.iter().flat_map(|Link { kinds, .. }| kinds).map(String::as_str).collect();
        kinds.sort_unstable();
        kinds.dedup();
        facts.extend((!kinds.is_empty()).then(|| format!("{label}: {}", kinds.join(", "))));
    }
    let mut fixed: Vec<String> = entry.immutable.iter().map(|fixed| fixed.path().to_string()).collect();
    fixed.dedup();
    facts.extend((!fixed.is_empty()).then(|| format!("may be immutable: {}", fixed.join(", "))));
    facts.extend((!entry.source.is_empty()).then(|| format!("source: {}", entry.source)));
    facts.extend(entry.inferred.then(|| "All of this is inferred from its CRD.".to_owned()));
    facts
}

fn verdicts(entry: &Entry, settings: &Settings, style: &ReportStyle) -> String {
    let unit = Unit::default();
    let release = Release::new(&unit, settings);
    let bare = json!({"apiVersion": entry.api_version(), "kind": entry.kind, "metadata": {"name": "example"}});
    let first = entry.samples.first().map_or(bare, |sample| entry.example(sample));
    let mut cases = vec![("it has just been created", entry.fresh(&first), entry.policy)];
    for sample in &entry.samples {
        let shown = entry.traits.iter().filter(|quirk| sample.shows == Some(quirk.fault));
        let policy: Option<Policy> = shown.filter_map(|quirk| quirk.policy).next();
        cases.push((&sample.means, entry.example(sample), policy.unwrap_or(entry.policy)));
    }
    let rows: Vec<_> = cases
        .into_iter()
        .map(|(means, object, policy)| {
            let object = Object::from_value(object);
            (means, with_judges(&release, &Waiter::ALL, |judges| Row::new(judges, &object, Some(entry), policy)))
        })
        .collect();
    let labelled: Vec<_> = rows.iter().map(|(means, row)| ((*means).to_owned(), row)).collect();
    let table = draw("WHEN", &labelled, &Waiter::ALL, style, |_| Vec::new());
    let is_marked = rows.iter().any(|(_, row)| !row.stuck.is_empty() || !row.fooled.is_empty());
    if is_marked { format!("{table}\n{LEGEND}\n") } else { table }
}
