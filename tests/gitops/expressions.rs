//! The rules on one Flux object's wait settings, which need no tree and so work on piped input.

use crate::repository::{Report, bare_release, kustomization};
use crate::support::{run, waitlint};

const QUEUES: &str = "---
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
      schema:
        openAPIV3Schema:
          properties:
            status:
              properties:
                phase: {type: string}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
                byName: {additionalProperties: {properties: {size: {type: integer}}}}
                conditions: {items: {properties: {type: {type: string}, status: {type: string}}}}
    - name: v2
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          properties:
            status:
              properties:
                open: {type: boolean}
";

fn piped(manifest: &str) -> Report {
    Report::of(&run(&mut waitlint(&["check", "--format=json", "--waiter=flux-kustomize", "-"]), manifest))
}

/// The findings on a Kustomization that waits, with these fields in its entry for Queues.
fn judged(tests: &str) -> Vec<String> {
    let entry = format!("wait: true\nhealthCheckExprs: [{{apiVersion: example.com/v1, kind: Queue, {tests}}}]");
    piped(&(kustomization("it", "./it", &entry) + QUEUES)).outline()
}

#[test]
fn sound_expressions_and_those_that_cannot_be_judged_pass() {
    for current in [
        "true",
        "status.phase == 'Open' || status.open",
        "status.free.anything.at.all && status.byName.orders.size > 0",
        "status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')",
        "size(status.conditions) > 0 && status.conditions.all(c, c.status == 'True')",
        "metadata.name == 'a' || (status.?conditions.orValue([]).exists(c, c.type == 'Ready'))",
        "status.phase.someFunctionOfTheFuture()",
        "status.conditions.all(i, c, c.status == 'True' && i < 9) && status.phase == 'Open'",
        "cel.bind(it, status.phase, it == 'Open')",
        "status.phase == ${WANTED}",
    ] {
        assert_eq!(judged(&format!("current: \"{current}\"")), [""; 0], "{current}");
    }
}

#[test]
fn an_expression_that_cannot_work_is_an_error() {
    for tests in ["current: 'status.phase ='", "current: 'true', failed: '('", "failed: 'false'", "current: true"] {
        assert_eq!(judged(tests), ["error invalid-health-expression it"], "{tests}");
    }
    let dependant = bare_release("it", "dependsOn: [{name: other, readyExpr: 'dep.status.('}]");
    assert_eq!(piped(&dependant).outline(), ["error invalid-health-expression it"]);
}

#[test]
fn entries_are_the_same_whatever_their_version() {
    let second = |entry: &str| judged(&format!("current: 'true'}}, {{current: 'true', {entry}"));
    assert_eq!(second("apiVersion: example.com/v2, kind: Queue"), ["error duplicate-health-expression it"]);
    assert_eq!(second("apiVersion: example.org/v1, kind: Queue"), [""; 0]);
    assert_eq!(second("apiVersion: example.com/v1"), [""; 0]);
}

#[test]
fn a_field_that_the_crd_lacks_is_reported() {
    for (current, severity) in [
        ("status.phaze == 'Open'", "error"),
        ("status.conditions.exists(c, c.reason == 'Done')", "error"),
        ("self.status.phase == 'Open'", "error"),
        ("status.phase == 'Open' || status.state == 'Open'", "warning"),
        ("has(status.state)", "warning"),
    ] {
        assert_eq!(
            judged(&format!("current: \"{current}\"")),
            [format!("{severity} unknown-health-field it")],
            "{current}"
        );
    }
}

#[test]
fn truth_on_an_empty_list_is_noted() {
    let all = "status.conditions.filter(c, c.type == 'Ready').all(c, c.status == 'True')";
    assert_eq!(judged(&format!("current: \"{all}\"")), ["note vacuous-health-expression it"]);
    assert_eq!(judged(&format!("current: 'false', failed: \"{all}\"")), ["note vacuous-health-expression it"]);
    assert_eq!(judged(&format!("current: \"{all}\", inProgress: 'size(status.conditions) == 0'")), [""; 0]);
}

#[test]
fn a_failure_that_passes_must_not_fail_the_deploy() {
    let outline = |more: &str| {
        let failed = "failed: \"status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')\"";
        let entry =
            format!("{{apiVersion: serving.knative.dev/v1, kind: Service, current: 'false', {failed}, {more}}}");
        piped(&kustomization("it", "./it", &format!("wait: true\nhealthCheckExprs: [{entry}]"))).outline()
    };
    assert_eq!(outline(""), ["warning premature-health-failure it"]);
    assert_eq!(outline("inProgress: 'true'"), [""; 0]);
}

#[test]
fn failing_on_a_status_that_calls_itself_failed_is_a_fair_choice() {
    let outline = |word: &str| {
        let tests = format!("current: 'false', failed: \"status.updateStatus == '{word}'\"");
        let entry = format!("{{apiVersion: operator.victoriametrics.com/v1, kind: VLCluster, {tests}}}");
        piped(&kustomization("it", "./it", &format!("wait: true\nhealthCheckExprs: [{entry}]"))).outline()
    };
    assert_eq!(outline("failed"), [""; 0]);
    assert_eq!(outline("expanding"), ["warning premature-health-failure it"]);
}

#[test]
fn settings_that_flux_ignores_are_noted() {
    let entry = "healthCheckExprs: [{apiVersion: example.com/v1, kind: Queue, current: 'true'}]";
    let check = "healthChecks: [{apiVersion: example.com/v1, kind: Queue, name: orders, namespace: shop}]";
    let outline = |more: String| piped(&kustomization("it", "./it", &more)).outline();
    assert_eq!(outline(format!("wait: true\n{check}")), ["note ignored-health-check it"]);
    assert_eq!(outline(entry.to_owned()), ["note ignored-health-expression it"]);
    assert_eq!(outline(format!("{entry}\n{check}")), [""; 0]);
    let legacy = bare_release("it", &format!("{entry}\nwaitStrategy: {{name: legacy}}"));
    assert_eq!(piped(&legacy).outline(), ["note ignored-health-expression it"]);
    assert_eq!(piped(&bare_release("it", entry)).outline(), [""; 0]);
}
