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

    let signal = ReadinessField::find(status, &columns);
    Some(Entry {
        group: spec["group"].as_str()?.to_owned(),
        kind: spec["names"]["kind"].as_str()?.to_owned(),
        version: version.to_owned(),
        plural: spec["names"]["plural"].text().to_owned(),
        scope: if spec["scope"] == "Cluster" { ResourceScope::Cluster } else { ResourceScope::Namespaced },

        ready: signal.as_ref().map(ReadinessField::ready),
        failed: signal.as_ref().and_then(ReadinessField::failed),

        initial_status: initial_status(status),

        samples: signal.map(|signal| signal.samples(status)).unwrap_or_default(),
        inferred: true,
        ..Entry::default()
    })
}

/// The status field that reports readiness.
enum ReadinessField {
    Condition(String),
    /// A list, such as a route's `parents`, whose items each have an `Accepted` condition.
    Parents(&'static str),
    Phase {
        field: String,
        values: Vec<(String, State)>,
    },
    Flag(String),
}

impl ReadinessField {
    fn find(status: &Value, columns: &[&str]) -> Option<Self> {
        let conditions = &status["properties"]["conditions"];
        let shown = columns.iter().filter_map(|path| condition_in_column(path));
        let allowed = conditions["items"]["properties"]["type"]["enum"].texts();
        let named = best_condition(shown).or_else(|| best_condition(allowed)).or_else(|| described(conditions));
        let presumed = (conditions["type"] == "array").then(|| "Ready".to_owned());
        let parents = ["parents", "ancestors"]
            .into_iter()
            .find(|list| status["properties"][list]["items"]["properties"]["conditions"].is_object());
        named
            .or(presumed)
            .map(Self::Condition)
            .or(parents.map(Self::Parents))
            .or_else(|| Self::phase(status))
            .or_else(|| Self::flag(status))
    }

    fn phase(status: &Value) -> Option<Self> {
        ["phase", "state", "status", "health"].into_iter().find_map(|field| {
            let schema = &status["properties"][field];
            let state = |value: &str| match vocabulary::tone(value) {
                Some(Tone::Good) => State::Ready,
                Some(Tone::Broken) => State::Failed,
                _ => State::Pending,
            };
            let mut names: Vec<_> = schema["enum"].texts().filter(|name| !name.is_empty()).collect();
            if names.is_empty() && schema["type"] == "string" {
                names = vec!["Ready", "Running", "Active", "Available", "Succeeded", "Pending", "Failed"];
            } else if names.iter().any(|name| matches!(*name, "Succeeded" | "Completed" | "Complete")) {
                // For a kind that runs to completion, `Running` is not ready.
                let state = |name: &str| if name == "Running" { State::Pending } else { state(name) };
                return Some(Self::phase_of(field, &names, state));
            }
            names.iter().any(|name| state(name) == State::Ready).then(|| Self::phase_of(field, &names, state))
        })
    }

    fn phase_of(field: &str, names: &[&str], state: impl Fn(&str) -> State) -> Self {
        let values = names.iter().map(|name| ((*name).to_owned(), state(name))).collect();
        Self::Phase { field: field.to_owned(), values }
    }

    fn flag(status: &Value) -> Option<Self> {
        let is_flag = |field: &&str| status["properties"][*field]["type"] == "boolean";
        ["ready", "readyToUse", "available", "healthy"].into_iter().find(is_flag).map(|field| Self::Flag(field.into()))
    }

    fn ready(&self) -> Expr {
        match self {
            Self::Condition(name) => {
                format!("status.?conditions.orValue([]).exists(c, c.type == '{name}' && c.status == 'True')").into()
            }
            Self::Phase { field, values } => phase_test(field, values, State::Ready).unwrap_or_else(|| "false".into()),
            Self::Parents(list) => {
                let accepted = "p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.status == 'True')";
                format!("status.?{list}.orValue([]).exists(p, {accepted})").into()
            }
            Self::Flag(field) => format!("status.?{field}.orValue(false)").into(),
        }
    }

    fn failed(&self) -> Option<Expr> {
        match self {
            Self::Phase { field, values } => phase_test(field, values, State::Failed),
            Self::Condition(_) | Self::Parents(_) | Self::Flag(_) => None,
        }
    }

    fn samples(&self, schema: &Value) -> Vec<Sample> {
        let case = |state: State| -> Option<(String, &str, Value)> {
            let is = if state == State::Ready { "True" } else { "False" };
            Some(match self {
                Self::Phase { field, values } => {
                    let (value, _) = values.iter().find(|(_, means)| *means == state)?;
                    (format!("{field} is {value}"), field, value.as_str().into())
                }
                _ if state == State::Failed => return None,
                Self::Condition(name) => {
                    (format!("{name} is {is}"), "conditions", json!([{"type": name, "status": is}]))
                }
                Self::Parents(list) => {
                    let parents = json!([{"conditions": [{"type": "Accepted", "status": is}]}]);
                    (format!("{list} report Accepted={is}"), list, parents)
                }
                Self::Flag(field) => {
                    (format!("{field} is {}", is.to_lowercase()), field, (state == State::Ready).into())
                }
            })
        };
        let sample = |state| {
            let (what, field, value) = case(state)?;
            let mut status = json!({field: value});
            match schema["properties"]["observedGeneration"]["type"].text() {
                "integer" | "number" => status["observedGeneration"] = 1.into(),
                "string" => status["observedGeneration"] = "1".into(),
                _ => {}
            }
            Some(Sample {
                means: format!("its {what}"),
                state,
                shows: None,
                argocd: None,
                spec: None,
                status: Some(status),
            })
        };
        [State::Ready, State::Pending, State::Failed].into_iter().filter_map(sample).collect()
    }
}

fn phase_test(field: &str, values: &[(String, State)], state: State) -> Option<Expr> {
    let quote = |value: &str| format!("'{}'", value.escape_debug());
    let names: Vec<_> = values.iter().filter(|(_, means)| *means == state).map(|(value, _)| quote(value)).collect();
    (!names.is_empty()).then(|| format!("status.?{field}.orValue('') in [{}]", names.join(", ")).into())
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
