use crate::model::finding::{Finding, Rule, Severity};
use crate::model::release::Release;
use serde_json::Value;

use super::subject::{HealthEntry, entries_in_use, waiting_kustomization};
use crate::base::spelling::closest;
use crate::catalog::expr::{EVERY_ITEM, Expr, ExprError, FieldRead};
use crate::manifest::Fields;

pub const RULE: Rule = Rule {
    id: "unknown-health-field",
    summary: "A health expression reads a field that the kind does not have.",
    severity: Severity::Error,
    finds: "An expression that reads a field which is in no version of the kind's CRD, or a variable such as \
        `self` that Flux does not define. It is a warning where the expression may get by without the field.",
    why: "The API server drops every field that the CRD lacks, so the expression fails on each poll. Flux \
        takes that for an unknown status, and waits until its timeout.",
    example: waiting_kustomization!(
        "
  healthCheckExprs:
    - apiVersion: example.com/v1
      kind: Queue
      current: status.state == 'Open'
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status:
              type: object
              properties:
                phase: {type: string}
"
    ),
    remedy: "Use a field that the CRD has. The variables are the object's top-level fields: write `status`, not \
        `self.status`.",
    source: "https://github.com/fluxcd/pkg/blob/runtime/v0.110.1/runtime/cel/status_evaluator.go",
};

/// Variable names that other tools use for the object, and that Flux does not define.
const FOREIGN_VARIABLES: [&str; 4] = ["self", "object", "obj", "this"];

/// A field that an expression reads and the schema lacks.
struct MissingField {
    /// The index of the missing step in the read's path.
    step: usize,
    /// The fields that the schema has at that level.
    known: Vec<String>,
}

pub fn check(release: &Release) -> Vec<Finding> {
    let mut findings = Vec::new();
    for entry in entries_in_use(release) {
        let crd = release.crd(entry.group(), entry.kind());
        let versions = crd.as_ref().map_or(&[][..], |crd| crd.full_value()["spec"]["versions"].items());
        let schemas: Vec<&Value> = versions.iter().map(|version| &version["schema"]["openAPIV3Schema"]).collect();
        let mut reported = Vec::new();
        for (key, test) in entry.tests() {
            // The loop variables of a macro that our library lacks would be mistaken for top-level fields.
            let is_opaque = matches!(test.evaluate(&Value::Null, &[]), Err(ExprError::CannotTell(_)));
            let is_field = |read: &FieldRead| {
                !is_opaque || read.path.first().is_some_and(|root| root == "spec" || root == "status")
            };
            let missed =
                test.reads().into_iter().filter(is_field).find_map(|read| Some((miss(&read, &schemas)?, read)));
            let Some((miss, read)) = missed else { continue };
            let field = read.path[..=miss.step].join(".");
            if !reported.contains(&field) {
                findings.push(report(entry, key, &test, &read, &miss));
                reported.push(field);
            }
        }
    }
    findings
}

/// Flux reads whichever version the cluster prefers, so a field counts if any of them has it.
fn miss(read: &FieldRead, schemas: &[&Value]) -> Option<MissingField> {
    match read.path.first()?.as_str() {
        "apiVersion" | "kind" | "metadata" => None,
        root if FOREIGN_VARIABLES.contains(&root) => Some(MissingField { step: 0, known: Vec::new() }),
        _ => {
            let misses: Option<Vec<MissingField>> = schemas.iter().map(|schema| miss_in(&read.path, schema)).collect();
            misses?.into_iter().max_by_key(|miss| miss.step)
        }
    }
}

fn miss_in(path: &[String], mut schema: &Value) -> Option<MissingField> {
    for (step, name) in path.iter().enumerate() {
        let is_open = ["x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"]
            .iter()
            .any(|key| schema[key].is_true());
        schema = match (name.as_str(), schema["properties"].as_object()) {
            (EVERY_ITEM, _) => schema.get("items")?,
            (_, Some(fields)) if fields.contains_key(name) => &schema["properties"][name],
            (_, Some(fields)) if !is_open => {
                return Some(MissingField { step, known: fields.keys().cloned().collect() });
            }
            _ => schema.get("additionalProperties")?,
        };
    }
    None
}

fn report(entry: HealthEntry, key: &str, test: &Expr, read: &FieldRead, miss: &MissingField) -> Finding {
    let (subject, covered, name) = (entry.subject, entry.covered(), &read.path[miss.step]);
    let field = read.path[..=miss.step].join(".").replace(".*", "[]");
    let has_way_round = key != "current" && test.text().contains("&&")
        || ["||", "?", "has("].iter().any(|sign| test.text().contains(sign));
    let (severity, outcome) = match miss.step < read.required && !has_way_round {
        true => (Severity::Error, "so Flux waits until its timeout"),
        false => (Severity::Warning, "so Flux waits until its timeout wherever the result rests on that"),
    };
    let message =
        format!("the `{key}` expression of {} reads `{field}`, which no {covered} has, {outcome}", subject.object);
    let help = match (closest(name, miss.known.iter().map(String::as_str)), miss.known.len()) {
        (Some(nearest), _) => format!("Did you mean `{nearest}`?"),
        (None, 0) => "The variables are the object's top-level fields, such as `spec` and `status`.".to_owned(),
        (None, 1..=12) => format!("The CRD has `{}` there.", miss.known.join("`, `")),
        (None, _) => "Use a field that the CRD has.".to_owned(),
    };
    Finding { severity, help, ..subject.finding(&RULE, entry.field(key), &format!("there is no `{name}`"), message) }
}
