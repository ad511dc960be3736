use super::subject::{subjects, waiting_kustomization};
use crate::manifest::{Fields, field};
use crate::model::finding::{Finding, Label, Rule, Severity};
use crate::model::release::{Release, Waiter};

pub const RULE: Rule = Rule {
    id: "ignored-health-check",
    summary: "A Kustomization lists health checks that `wait: true` makes Flux ignore.",
    severity: Severity::Note,
    finds: "A Kustomization with both `wait: true` and `healthChecks`.",
    why: "Under `wait: true` Flux checks everything that the Kustomization applies, and nothing else. The list \
        neither narrows that wait nor adds to it, so an object that a chart or an operator creates is not \
        waited for.",
    example: waiting_kustomization!(
        "
  healthChecks:
    - {apiVersion: apps/v1, kind: Deployment, name: web, namespace: shop}
"
    ),
    remedy: "Remove `healthChecks`, or set `wait: false` to wait for the listed objects alone.",
    source: "https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/controller/kustomization_controller.go",
};

pub fn check(release: &Release) -> Vec<Finding> {
    let mut findings = Vec::new();
    for subject in subjects(release).filter(|subject| subject.waiter == Waiter::FluxKustomize) {
        let spec = &subject.object["spec"];
        if spec["wait"].is_true() && !spec["healthChecks"].items().is_empty() {
            let message = format!("{} has `wait: true`, so Flux ignores its `healthChecks`", subject.object);
            let finding = subject.finding(&RULE, field!["spec", "healthChecks"], "Flux never reads these", message);
            let wait = Label::new(
                subject.object,
                field!["spec", "wait"],
                "this waits for all that it applies, and for nothing else",
            );
            findings.push(finding.related(wait).help(RULE.remedy));
        }
    }
    findings
}
