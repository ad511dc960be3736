use crate::model::finding::{Finding, Label, Rule, Severity};
use crate::model::release::Release;

use foldhash::HashMap;

use super::subject::{subjects, waiting_kustomization};

pub const RULE: Rule = Rule {
    id: "duplicate-health-expression",
    summary: "A Flux object has two health expressions for one kind.",
    severity: Severity::Error,
    finds: "Two entries of `healthCheckExprs` with the same group and kind. The API version makes no difference.",
    why: "Flux marks the object as stalled before it applies anything, and does not try again until the object \
        changes.",
    example: waiting_kustomization!(
        "
  healthCheckExprs:
    - apiVersion: example.com/v1
      kind: Queue
      current: status.phase == 'Open'
    - apiVersion: example.com/v2
      kind: Queue
      current: status.open
"
    ),
    remedy: "Merge the two entries. An expression can tell objects apart by `metadata.name`.",
    source: "https://github.com/fluxcd/pkg/blob/runtime/v0.110.1/runtime/cel/status_reader.go",
};

pub fn check(release: &Release) -> Vec<Finding> {
    let mut findings = Vec::new();
    for subject in subjects(release) {
        let mut firsts = HashMap::default();
        for entry in subject.entries() {
            let first = *firsts.entry((entry.group(), entry.kind())).or_insert(entry);
            if first.index != entry.index {
                let (object, covered) = (subject.object, entry.covered());
                let message =
                    format!("{object} has two expressions for {covered}, so Flux stalls it and applies nothing");
                let finding = subject.finding(&RULE, entry.field("kind"), "a second entry", message);
                let first = Label::new(object, first.field("kind"), "the first, whatever its version");
                findings.push(finding.related(first).help(RULE.remedy));
            }
        }
    }
    findings
}
