//! Real charts, which install every day.

use crate::harness::{brief, findings_in};
use crate::support::corpus;

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn working_charts_get_no_error_and_few_warnings() {
    let folder = corpus("rendered");
    let (mut charts, mut warnings) = (0, 0);
    for file in std::fs::read_dir(folder).unwrap() {
        let path = file.unwrap().path();
        let found = findings_in("--waiter all", &std::fs::read_to_string(&path).unwrap());
        let errors: Vec<String> = found.iter().filter(|finding| finding["severity"] == "error").map(brief).collect();
        assert!(errors.is_empty(), "{}: {errors:?}", path.display());
        warnings += found.iter().filter(|finding| finding["severity"] == "warning").count();
        charts += 1;
    }
    assert!(warnings > 0 && warnings < charts, "{warnings} warnings on {charts} charts");
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn knative_is_refused_by_a_webhook_whose_rules_come_at_run_time() {
    let file = corpus("knative/2-serving-core.yaml");
    let text = std::fs::read_to_string(file).unwrap();
    let refused = |waiter: &str| -> Vec<String> {
        findings_in(&format!("--waiter {waiter}"), &text)
            .iter()
            .filter(|finding| finding["rule"] == "webhook-order")
            .map(brief)
            .collect()
    };
    assert_eq!(refused("helm4"), ["warning webhook-order Certificate/routing-serving-certs"]);
    assert_eq!(refused("argocd"), ["warning webhook-order Certificate/routing-serving-certs"]);
    assert!(refused("flux-kustomize").is_empty());
}
