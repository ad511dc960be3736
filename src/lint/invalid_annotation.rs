use crate::base::spelling::closest;
use crate::catalog::expr::{Expr, ExprError};
use crate::manifest::{Fields, field};
use crate::model::finding::{Example, Finding, Label, Rule, Severity};
use crate::model::needs::Needs;
use crate::model::policy::{Policy, WAIT_ANNOTATION};
use crate::model::release::{Release, Waiter};
use crate::waiter::readiness::{FAILED_ANNOTATION, READY_ANNOTATION};

pub static RULE: Rule = Rule {
    id: "invalid-annotation",
    summary: "A `waitlint/` annotation has a name or a value that waitlint cannot read.",
    severity: Severity::Warning,
    finds: "A `waitlint/wait` that is no policy, a `waitlint/ready` or `waitlint/failed` that does not parse, \
        and a key that is a near miss of one of them.",
    why: "The object would be waited for as if the annotation were not there.",
    example: Example {
        waiter: Waiter::Helm4,
        manifest: "\
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, annotations: {waitlint/wait: never}}
",
    },
    remedy: "Use `ready`, `observed` or `skip` for a policy, and CEL as Flux writes it for a test.",
    source: "https://github.com/fluxcd/pkg/blob/runtime/v0.110.1/runtime/cel/expression.go",
};

const KEYS: [&str; 4] = [WAIT_ANNOTATION, READY_ANNOTATION, FAILED_ANNOTATION, "waitlint/ignore"];

pub fn check(release: &Release, _: &Needs) -> Vec<Finding> {
    let mut findings = Vec::new();
    for object in release.objects() {
        for (key, value) in object["metadata"]["annotations"].entries().filter(|(key, _)| key.starts_with("waitlint")) {
            let Some(why) = fault(key, value) else { continue };
            let subject = Label::new(object, field!["metadata", "annotations", key.as_str()], "has no effect");
            let message = format!("waitlint cannot read `{key}` on {object}: {why}");
            findings
                .push(Finding::new(&RULE, Severity::Warning, subject, message).help("Put it right, or take it out."));
        }
    }
    findings
}

fn fault(key: &str, value: &serde_json::Value) -> Option<String> {
    match (key, value.as_str()) {
        (WAIT_ANNOTATION | READY_ANNOTATION | FAILED_ANNOTATION, None) => {
            Some("its value is no string, so quote it".to_owned())
        }
        (WAIT_ANNOTATION, Some(text)) => text.parse::<Policy>().err(),
        (READY_ANNOTATION | FAILED_ANNOTATION, Some(text)) => Expr::from(text.to_owned())
            .check()
            .err()
            .filter(|error| matches!(error, ExprError::Syntax(_)))
            .map(|error| error.to_string()),
        _ if KEYS.contains(&key) => None,
        _ => closest(key, KEYS).map(|near| format!("did you mean `{near}`?")),
    }
}
