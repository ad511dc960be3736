//! How much a run says that it checked.

use serde_json::json;

use crate::repository::*;

pub fn remote_release(name: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: {name}, namespace: web}}
spec:
  interval: 10m
  chart:
    spec: {{chart: {name}, version: 1.0.0, sourceRef: {{kind: HelmRepository, name: public}}}}
"
    )
}

#[test]
fn it_counts_deploys_and_gates_on_their_share() {
    let repository = Repository::new();
    repository.write("flux/db.yaml", remote_release("db")).write("plain/map.yaml", config_map("map"));
    let report = repository.check(&["--format=json", "."]).expect_code(0).json();
    assert_eq!(report["coverage"], json!({"checked": 2, "partial": 0, "total": 3}));
    assert_eq!(report["unchecked"][0]["cause"], "remote");
    assert_says(&repository.check(&["--min-coverage=66", "."]).expect_code(0).stdout, "in 2 of 3 deploys (66%)");
    assert_says(&repository.check(&["--min-coverage=67%", "."]).expect_code(2).stdout, "below the 67%");
    assert_says(&repository.check(&["--min-coverage=101", "."]).expect_code(2).stderr, "from 0 to 100");
}

#[test]
fn a_deploy_with_a_gap_counts_once_and_not_as_checked() {
    let repository = Repository::new();
    repository.write("map.yaml", format!("{}---\nkind: Secret\nmetadata: {{name: stray}}\n", config_map("map")));
    let report = repository.check(&["--format=json", "."]).json();
    assert_eq!(report["coverage"], json!({"checked": 0, "partial": 1, "total": 1}));
}

#[test]
fn a_run_that_checked_nothing_says_so() {
    let repository = Repository::new();
    assert_says(&repository.check(&["."]).expect_code(0).stdout, "waitlint checked nothing.");
    repository.check(&["--min-coverage=1", "."]).expect_code(2);
    repository.write("stray.yaml", "kind: Secret\nmetadata: {name: stray}\n");
    let said = repository.check(&["."]).expect_code(0).stdout;
    assert!(said.contains("checked nothing, 0 of 1 deploy") && !said.contains("no findings"), "{said}");
}

#[test]
fn each_release_of_a_helmfile_counts() {
    let repository = Repository::new();
    let releases = "releases: [{name: a, chart: oci://example.com/a}, {name: b, chart: oci://example.com/b}]";
    repository.write("helmfile.yaml", releases).write("plain/map.yaml", config_map("web"));
    assert_eq!(repository.check(&["--format=json", "."]).json()["coverage"]["total"], 3);
}
