//! `--previous`, `--base` and `--live`: which revision each deploy is held against.

use crate::base::committed;
use crate::repository::*;
use crate::support::cluster::Cluster;
use crate::support::tools::Helm;
use crate::support::{self, Ran};

/// Its selector, which cannot be changed, holds `label`.
fn selecting(name: &str, label: &str) -> String {
    deployment(name).replace(&format!("{{app: {name}}}"), &format!("{{app: {label} }}"))
}

/// The file of each object that the cluster would refuse to change.
fn refused(ran: &Ran) -> Vec<String> {
    let report = ran.json();
    let mut findings = report["findings"].as_array().unwrap().clone();
    findings.retain(|finding| finding["rule"] == "immutable-field" && finding["severity"] == "error");
    assert!(findings.iter().all(|finding| finding["when"] == serde_json::json!(["upgrade"])), "{report}");
    findings.iter().map(|finding| finding["location"]["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_may_be_a_file_a_folder_a_chart_or_stdin() {
    let repository = Repository::new();
    repository
        .write("new/web.yaml", selecting("web", "new"))
        .write("old/web.yaml", selecting("web", "old"))
        .write("saved.yaml", utf16(&selecting("web", "old").replace('\n', "\r\n")))
        .write("empty.yaml", "")
        .chart("chart", "web", "")
        .write("chart/templates/web.yaml", selecting("web", "old"));
    for previous in ["old/web.yaml", "old", "saved.yaml", "chart", "chart/Chart.yaml"] {
        assert_eq!(refused(&repository.report(&["--previous", previous, "new"]).expect_code(1)), ["new/web.yaml"]);
    }
    repository.pipe(&["--waiter=helm4", "--previous=-", "new"], &selecting("web", "old")).expect_code(1);
    repository.pipe(&["--waiter=helm4", "--previous=old", "-"], &selecting("web", "new")).expect_code(1);
    for previous in ["empty.yaml", "new"] {
        repository.report(&["--previous", previous, "new"]).expect_code(0);
    }
    let mut plan = support::waitlint(&["plan", "--waiter=helm4", "--previous=old", "new"]);
    assert_says(&support::run(plan.current_dir(repository.path("")), "").stdout, "Deployment/web [immutable-field]");
}

#[test]
fn each_deploy_is_held_against_its_own_predecessor() {
    let repository = Repository::new();
    for (path, label) in
        [("old/prod", "a"), ("old/staging", "b"), ("new/prod", "a"), ("new/staging", "a"), ("new/test", "c")]
    {
        repository.write(&format!("{path}/web.yaml"), selecting("web", label));
    }
    assert_eq!(refused(&repository.report(&["--previous=old", "new"])), ["new/staging/web.yaml"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_base_commit_is_the_previous_revision() {
    let repository = committed(&[
        ("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n"),
        ("web/templates/web.yaml", &selecting("web", "{{ .Values.label }}")),
        ("web/values.yaml", "label: old\n"),
        ("plain/db.yaml", &selecting("db", "old")),
        ("idle/kustomization.yaml", "resources: []\n"),
        ("idle/unlisted.yaml", &selecting("idle", "old")),
    ]);
    repository.write("web/values.yaml", "label: new\n").write("other/web.yaml", selecting("web", "other"));
    repository.write("idle/unlisted.yaml", selecting("idle", "new"));
    std::fs::remove_file(repository.path("plain/db.yaml")).unwrap();
    let ran = repository.write("moved/db.yaml", selecting("db", "new")).report(&["--base=HEAD", "."]).expect_code(1);
    assert_eq!(refused(&ran), ["moved/db.yaml", "web/templates/web.yaml"]);
    assert!(!ran.stdout.contains("waitlint-base"), "{}", ran.stdout);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_cluster_gives_a_chart_its_release_and_plain_files_their_objects() {
    let namespace = Cluster::shared().namespace("previous");
    let repository = Repository::new();
    repository
        .chart("web", "web", "")
        .write("web/templates/web.yaml", selecting("web", "{{ .Values.label }}"))
        .write("web/values.yaml", "label: new\n")
        .write("plain/db.yaml", selecting("db", "new"));
    let live = || {
        let arguments = ["--live", "--waiter=helm4", "--format=json", "--release-name=shop", "."];
        refused(&support::run(repository.command(Helm::V4, &arguments).env("KUBECONFIG", namespace.kubeconfig()), ""))
    };
    assert_eq!(live(), NONE);
    let mut install = namespace.helm(Helm::V4, &["install", "shop", "--set=label=old"]);
    support::run(install.arg(repository.path("web")), "").expect_code(0);
    namespace.apply(&selecting("db", "old"));
    assert_eq!(live(), ["plain/db.yaml", "web/templates/web.yaml"]);
}

#[test]
fn the_previous_revision_is_no_part_of_the_new_one() {
    let repository = Repository::new();
    repository.write("app/new.yaml", config_map("map")).write("app/old [1].yaml", load_balancer("old"));
    assert_eq!(repository.findings(&["--previous", "app/old [1].yaml", "app"]), NONE);
}

#[test]
fn one_that_cannot_be_read_whole_stops_the_run() {
    let repository = Repository::new();
    repository.write("app/new.yaml", config_map("map")).write("broken.yaml", "apiVersion: v1\nkind: [\n");
    for (path, wanted) in [("absent.yaml", "no such file"), ("broken.yaml", "broken.yaml:2:")] {
        assert_says(&repository.check(&["--previous", path, "app"]).expect_code(2).stderr, wanted);
    }
}
