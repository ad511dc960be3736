//! Infers a catalogue entry from a CRD's status schema.

use serde_json::{Map, Value, json};

use super::vocabulary::{self, SUMMARY_CONDITIONS, Tone};
use super::{Entry, ResourceScope, Sample, State};
use crate::catalog::expr::Expr;
use crate::manifest::{Fields, Object};

/// The entry for one version of a CRD's kind, with samples generated from its schema.
///
/// If the schema has no status, or no recognisable readiness field, the entry has no `ready` test.
pub fn infer(crd: &Object, version: &str) -> Option<Entry> {
    let spec = &crd.full_value()["spec"];
    let versions = spec["versions"].items();
    let served = versions.iter().find(|served| served["name"] == version);
    let served = served.or_else(|| versions.iter().find(|served| served["storage"].is_true())).unwrap_or(&Value::Null);
    // v1beta1 allowed one schema and one set of columns for all versions.
    let of_version = |own: &str, shared: &str| if served[own].is_null() { &spec[shared] } else { &served[own] };
    let status = &of_version("schema", "validation")["openAPIV3Schema"]["properties"]["status"];
    let columns = of_version("additionalPrinterColumns", "additionalPrinterColumns").items();
    let columns: Vec<_> = columns.iter().filter_map(|it| it["jsonPath"].as_str().or(it["JSONPath"].as_str())).collect();

    let mut entry = Entry {
        group: spec["group"].as_str()?.to_owned(),
        kind: spec["names"]["kind"].as_str()?.to_owned(),
        version: version.to_owned(),
        plural: spec["names"]["plural"].text().to_owned(),
        scope: if spec["scope"] == "Cluster" { ResourceScope::Cluster } else { ResourceScope::Namespaced },
        initial_status: initial_status(status),
        inferred: true,
        ..Entry::default()
    };
    let found = condition(status, &columns).or_else(|| parents(status)).or_else(|| phase(status));
    if let Some(field) = found.or_else(|| flag(status)) {
        entry.ready = Some(field.ready.into());
        entry.failed = field.failed.map(Expr::from);
        entry.samples = field.samples;
    }
    for sampled in entry.samples.iter_mut().filter_map(|sample| sample.status.as_mut()) {
        match status["properties"]["observedGeneration"]["type"].text() {
            "integer" | "number" => sampled["observedGeneration"] = 1.into(),
            "string" => sampled["observedGeneration"] = "1".into(),
            _ => {}
        }
    }
    Some(entry)
}

/// The tests and samples of the status field that reports readiness.
struct ReadinessField {
    ready: String,
    failed: Option<String>,
    samples: Vec<Sample>,
}

impl ReadinessField {
    /// A field with two states. `case` gives the description and the status for `True`, and for `False`.
    fn true_or_false(ready: String, case: impl Fn(&str) -> (String, Value)) -> Self {
        let samples = vec![sample(State::Ready, case("True")), sample(State::Pending, case("False"))];
        Self { ready, failed: None, samples }
    }
}

fn sample(state: State, (what, status): (String, Value)) -> Sample {
    Sample { means: format!("its {what}"), state, shows: None, argocd: None, spec: None, status: Some(status) }
}

fn condition(status: &Value, columns: &[&str]) -> Option<ReadinessField> {
    let conditions = &status["properties"]["conditions"];
    let shown = columns.iter().filter_map(|path| condition_in_column(path));
    let allowed = conditions["items"]["properties"]["type"]["enum"].texts();
    let named = best_condition(shown).or_else(|| best_condition(allowed)).or_else(|| described(conditions));
    let name = named.or((conditions["type"] == "array").then(|| "Ready".to_owned()))?;
    let ready = format!("status.?conditions.orValue([]).exists(c, c.type == '{name}' && c.status == 'True')");
    let case = |is: &str| (format!("{name} is {is}"), json!({"conditions": [{"type": name, "status": is}]}));
    Some(ReadinessField::true_or_false(ready, case))
}

/// A list, such as a route's `parents`, whose items each have an `Accepted` condition.
fn parents(status: &Value) -> Option<ReadinessField> {
    let has_conditions = |list: &&str| status["properties"][list]["items"]["properties"]["conditions"].is_object();
    let list = ["parents", "ancestors"].into_iter().find(has_conditions)?;
    let accepted = "p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.status == 'True')";
    Some(ReadinessField::true_or_false(format!("status.?{list}.orValue([]).exists(p, {accepted})"), |is| {
        (format!("{list} report Accepted={is}"), json!({list: [{"conditions": [{"type": "Accepted", "status": is}]}]}))
    }))
}

fn phase(status: &Value) -> Option<ReadinessField> {
    ["phase", "state", "status", "health"].into_iter().find_map(|field| {
        let schema = &status["properties"][field];
        let mut names: Vec<_> = schema["enum"].texts().filter(|name| !name.is_empty()).collect();
        let runs_to_completion = names.iter().any(|name| matches!(*name, "Succeeded" | "Completed" | "Complete"));
        if names.is_empty() && schema["type"] == "string" {
            names = vec!["Ready", "Running", "Active", "Available", "Succeeded", "Pending", "Failed"];
        }
        let state_of = |name: &str| match vocabulary::tone(name) {
            _ if runs_to_completion && name == "Running" => State::Pending,
            Some(Tone::Good) => State::Ready,
            Some(Tone::Broken) => State::Failed,
            _ => State::Pending,
        };
        let names_of = |state: State| names.iter().filter(move |name| state_of(name) == state);
        let test = |state: State| {
            let quoted: Vec<String> = names_of(state).map(|name| format!("'{}'", name.escape_debug())).collect();
            (!quoted.is_empty()).then(|| format!("status.?{field}.orValue('') in [{}]", quoted.join(", ")))
        };
        let case = |state: State| {
            let name = names_of(state).next()?;
            Some(sample(state, (format!("{field} is {name}"), json!({field: name}))))
        };
        let samples = [State::Ready, State::Pending, State::Failed].into_iter().filter_map(case).collect();
        Some(ReadinessField { ready: test(State::Ready)?, failed: test(State::Failed), samples })
    })
}

fn flag(status: &Value) -> Option<ReadinessField> {
    let is_flag = |field: &&str| status["properties"][*field]["type"] == "boolean";
    let field = ["ready", "readyToUse", "available", "healthy"].into_iter().find(is_flag)?;
    let case = |is: &str| (format!("{field} is {}", is.to_lowercase()), json!({field: is == "True"}));
    Some(ReadinessField::true_or_false(format!("status.?{field}.orValue(false)"), case))
}

/// The type in a column such as `.status.conditions[?(@.type=="Ready")].status`.
fn condition_in_column(path: &str) -> Option<&str> {
    let (_, filter) = path.strip_prefix(".status.conditions[")?.split_once("==")?;
    filter.trim_start().split(['"', '\'']).nth(1)
}

fn best_condition<'a>(types: impl Iterator<Item = &'a str>) -> Option<String> {
    let rank = |name: &&str| SUMMARY_CONDITIONS.iter().position(|known| known == name).unwrap_or(usize::MAX);
    let is_plain = |name: &&str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "./-_".contains(letter));
    types.filter(is_plain).filter(|name| vocabulary::tone(name) == Some(Tone::Good)).min_by_key(rank).map(str::to_owned)
}

/// The condition type named in the schema's description, as in: Known condition types are "Accepted" and "Programmed".
fn described(conditions: &Value) -> Option<String> {
    let description = conditions["description"].text();
    // Kubebuilder's scaffold lists these three in every new project, whatever the controller really reports.
    if ["Available", "Progressing", "Degraded"].iter().all(|name| description.contains(name)) {
        return None;
    }
    let quoted = description.split(['"', '\'', '`']);
    best_condition(quoted.filter(|name| SUMMARY_CONDITIONS.contains(name)))
}

/// The defaults of a status's fields apply only if the status itself has a default.
fn initial_status(schema: &Value) -> Option<Value> {
    let mut status: Map<String, Value> = schema["default"].as_object()?.clone();
    for (name, field) in schema["properties"].entries().filter(|(_, field)| !field["default"].is_null()) {
        status.entry(name).or_insert_with(|| field["default"].clone());
    }
    Some(Value::Object(status))
}
