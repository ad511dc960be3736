//! Real charts, which install every day.

use crate::harness::{brief, findings_in};
use crate::support::corpus;

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn working_charts_get_only_the_findings_that_were_reviewed() {
    let mut paths: Vec<_> = std::fs::read_dir(corpus("rendered")).unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    let mut listing = String::new();
    for path in paths {
        let found = findings_in("--waiter all", &std::fs::read_to_string(&path).unwrap());
        // A few were rendered with values that leave a field empty. The slip test has the API server confirm those.
        let is_expected =
            |finding: &serde_json::Value| finding["severity"] != "error" || finding["rule"] == "refused-object";
        assert!(found.iter().all(is_expected), "{}: {found:#?}", path.display());
        let mut lines: Vec<String> = found
            .iter()
            .map(|finding| {
                let waiters: Vec<_> =
                    finding["waiters"].as_array().unwrap().iter().flat_map(|it| it.as_str()).collect();
                format!("{}: {} [{}]\n", path.file_stem().unwrap().display(), brief(finding), waiters.join(" "))
            })
            .collect();
        lines.sort();
        listing.extend(lines);
    }
    insta::assert_snapshot!("findings", listing);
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
