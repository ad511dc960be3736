use crate::model::finding::{Finding, Rule, Severity};
use crate::model::release::Release;
use serde_json::{Map, Value};

use super::subject::{HealthEntry, entries_in_use, waiting_kustomization};
use crate::catalog::expr::{EVERY_ITEM, Expr};

pub const RULE: Rule = Rule {
    id: "vacuous-health-expression",
    summary: "A health expression is true of a list that is empty.",
    severity: Severity::Note,
    finds: "A `current` or `failed` expression that is true when the status's lists have no items, as \
        `filter(…).all(…)` is.",
    why: "`all` is true when there is nothing to test. Until the controller has written the condition, \
        `current` then passes an object that is not ready, and `failed` fails one that has done nothing \
        wrong.",
    example: waiting_kustomization!(
        "
  healthCheckExprs:
    - apiVersion: example.com/v1
      kind: Queue
      current: status.conditions.filter(c, c.type == 'Ready').all(c, c.status == 'True')
"
    ),
    remedy: "Ask for the condition: `status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')`.",
    source: "https://github.com/fluxcd/pkg/blob/runtime/v0.110.1/runtime/cel/status_evaluator.go",
};

pub fn check(release: &Release) -> Vec<Finding> {
    entries_in_use(release).into_iter().filter_map(report).collect()
}

fn report(entry: HealthEntry) -> Option<Finding> {
    let vacuous = |key: &'static str| Some((key, true_while_empty(&entry.test(key)?)?));
    // Flux tries `inProgress` first, then `failed`, and stops at the first that is true.
    let (key, (list, empty)) = vacuous("failed").or_else(|| vacuous("current"))?;
    if entry.test("inProgress").is_some_and(|test| test.test(&empty) != Ok(false)) {
        return None;
    }
    let (subject, covered) = (entry.subject, entry.covered());
    let outcome = if key == "failed" { "fails" } else { "passes" };
    let message = format!(
        "the `{key}` expression for {covered} in {} is true of an empty `{list}`, so Flux {outcome} an object that has not reported yet",
        subject.object
    );
    let finding = subject.finding(&RULE, entry.field(key), "true when nothing matches", message);
    Some(finding.help(
        "Use `exists`, which is false on an empty list, as in `exists(c, c.type == 'Ready' && c.status == 'True')`.",
    ))
}

/// If the expression is true with all its status lists empty, the path of the first list and that empty object.
fn true_while_empty(test: &Expr) -> Option<(String, Value)> {
    let mut empty = Value::Object(Map::new());
    let mut first = None;
    for read in test.reads().iter().filter(|read| read.path.first().is_some_and(|root| root == "status")) {
        let Some(length) = read.path.iter().position(|step| step == EVERY_ITEM) else { continue };
        let place = read.path[..length].iter().try_fold(&mut empty, |value, step| {
            Some(value.as_object_mut()?.entry(step).or_insert_with(|| Value::Object(Map::new())))
        });
        *place? = Value::Array(Vec::new());
        first.get_or_insert_with(|| read.path[..length].join("."));
    }
    let list = first?;
    // An expression that is true with no status at all is taken to be intentional.
    (test.test(&empty) == Ok(true) && test.test(&Value::Object(Map::new())) != Ok(true)).then_some((list, empty))
}
