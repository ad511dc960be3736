use super::subject::{FluxObject, subjects};
use crate::catalog::expr::{Expr, ExprError};
use crate::manifest::{Fields, field};
use crate::model::finding::Label;
use crate::model::finding::{Example, Finding, Rule, Severity};
use crate::model::release::{Release, Waiter};

pub const RULE: Rule = Rule {
    id: "invalid-health-expression",
    summary: "A Flux object has an expression that cannot work.",
    severity: Severity::Error,
    finds: "An expression in `healthCheckExprs`, or a `readyExpr` in `dependsOn`, that does not parse, and an \
        entry with no `current`. A function that waitlint does not know is never reported.",
    why: "Flux marks the object as stalled before it applies anything, even where it would never have \
        evaluated the expression.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  wait: true
  healthCheckExprs:
    - apiVersion: example.com/v1
      kind: Queue
      current: status.phase = 'Open'
",
    },
    remedy: "Correct the expression. It is CEL, whose variables are the object's top-level fields.",
    source: "https://github.com/fluxcd/pkg/blob/runtime/v0.110.1/runtime/cel/expression.go",
};

pub fn check(release: &Release) -> Vec<Finding> {
    let mut findings = Vec::new();
    for subject in subjects(release) {
        for entry in subject.entries() {
            findings.extend(
                entry.tests().filter_map(|(key, test)| unparsed(subject, &test, key, |text| entry.label(key, text))),
            );
            if entry.value["current"].is_null() || entry.value["current"] == "" {
                let message = format!(
                    "the entry for {} in {} has no `current`, so it is refused",
                    entry.covered(),
                    subject.object
                );
                let finding =
                    subject.finding(&RULE, Severity::Error, entry.label("kind", "`current` is required"), message);
                findings.push(finding.help("Add a `current` expression that is true once the object is ready."));
            }
            for key in ["inProgress", "failed", "current"].into_iter().filter(|key| entry.value[key].is_boolean()) {
                let message =
                    format!("the `{key}` expression of {} is no string, so the API server refuses it", subject.object);
                let finding =
                    subject.finding(&RULE, Severity::Error, entry.label(key, "YAML reads this as a boolean"), message);
                findings.push(finding.help(format!("Put it in quotes: `{key}: \"{}\"`.", entry.value[key])));
            }
        }
        for (index, dependency) in subject.object["spec"]["dependsOn"].items().iter().enumerate() {
            let test = dependency["readyExpr"].as_str().filter(|text| !text.is_empty() && !text.contains("${"));
            let label = |text| subject.label(field!["spec", "dependsOn", index, "readyExpr"], text);
            findings.extend(test.and_then(|test| unparsed(subject, &test.into(), "readyExpr", label)));
        }
    }
    findings
}

fn unparsed(subject: FluxObject, test: &Expr, key: &str, label: impl FnOnce(String) -> Label) -> Option<Finding> {
    let Err(ExprError::Syntax(cause)) = test.check() else { return None };
    let message =
        format!("the `{key}` expression of {} does not parse, so Flux stalls it and applies nothing", subject.object);
    Some(subject.finding(&RULE, Severity::Error, label(cause), message).help(RULE.remedy))
}
