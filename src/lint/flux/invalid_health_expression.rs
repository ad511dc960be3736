use super::subject::{FluxObject, expression, subjects, waiting_kustomization};
use crate::catalog::expr::{Expr, ExprError};
use crate::manifest::{FieldPath, Fields, field};
use crate::model::finding::{Finding, Rule, Severity};
use crate::model::release::Release;

pub const RULE: Rule = Rule {
    id: "invalid-health-expression",
    summary: "A Flux object has an expression that cannot work.",
    severity: Severity::Error,
    finds: "An expression in `healthCheckExprs`, or a `readyExpr` in `dependsOn`, that does not parse, and an \
        entry with no `current`. A function that waitlint does not know is never reported.",
    why: "Flux marks the object as stalled before it applies anything, even where it would never have \
        evaluated the expression.",
    example: waiting_kustomization!(
        "
  healthCheckExprs:
    - apiVersion: example.com/v1
      kind: Queue
      current: status.phase = 'Open'
"
    ),
    remedy: "Correct the expression. It is CEL, whose variables are the object's top-level fields.",
    source: "https://github.com/fluxcd/pkg/blob/runtime/v0.110.1/runtime/cel/expression.go",
};

pub fn check(release: &Release) -> Vec<Finding> {
    let mut findings = Vec::new();
    for subject in subjects(release) {
        let object = subject.object;
        for entry in subject.entries() {
            findings.extend(entry.tests().filter_map(|(key, test)| unparsed(subject, &test, key, entry.field(key))));
            if entry.value["current"].is_null() || entry.value["current"] == "" {
                let message =
                    format!("the entry for {} in {object} has no `current`, so it is refused", entry.covered());
                let finding = subject.finding(&RULE, entry.field("kind"), "`current` is required", message);
                findings.push(finding.help("Add a `current` expression that is true once the object is ready."));
            }
            for key in ["inProgress", "failed", "current"].into_iter().filter(|key| entry.value[key].is_boolean()) {
                let message = format!("the `{key}` expression of {object} is no string, so the API server refuses it");
                let finding = subject.finding(&RULE, entry.field(key), "YAML reads this as a boolean", message);
                findings.push(finding.help(format!("Put it in quotes: `{key}: \"{}\"`.", entry.value[key])));
            }
        }
        for (index, dependency) in object["spec"]["dependsOn"].items().iter().enumerate() {
            let field = field!["spec", "dependsOn", index, "readyExpr"];
            findings.extend(
                expression(&dependency["readyExpr"]).and_then(|test| unparsed(subject, &test, "readyExpr", field)),
            );
        }
    }
    findings
}

fn unparsed(subject: FluxObject, test: &Expr, key: &str, field: FieldPath) -> Option<Finding> {
    let Err(ExprError::Syntax(cause)) = test.check() else { return None };
    let message =
        format!("the `{key}` expression of {} does not parse, so Flux stalls it and applies nothing", subject.object);
    Some(subject.finding(&RULE, field, &cause, message).help(RULE.remedy))
}
