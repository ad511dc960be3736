//! `--base`, on real Git repositories.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::coverage::remote_release;
use crate::repository::*;
use crate::support::{self, Ran};

pub fn git(repository: &Repository, arguments: &str) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments.split(' '));
    command.current_dir(repository.path("")).env("GIT_CONFIG_GLOBAL", "/dev/null");
    support::run(&mut command, "").expect_code(0).stdout
}

pub fn commit(repository: &Repository) {
    git(repository, "add --all");
    git(repository, "commit --quiet --allow-empty --message change");
}

pub fn committed(files: &[(&str, &str)]) -> Repository {
    let repository = Repository::without_git();
    git(&repository, "init --quiet --initial-branch main");
    for (path, text) in files {
        repository.write(path, text);
    }
    commit(&repository);
    repository
}

pub fn kustomization(name: &str, more: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  interval: 10m
  prune: true
  path: ./apps/{name}
  sourceRef: {{kind: GitRepository, name: flux-system}}
  {more}
"
    )
}

/// A ConfigMap with a namespace, which Flux gives to none.
pub fn placed(name: &str) -> String {
    config_map(name).replace("metadata:\n", "metadata:\n  namespace: shop\n")
}

fn fleet() -> Repository {
    committed(&[
        ("clusters/prod/db.yaml", &kustomization("db", "")),
        ("clusters/prod/web.yaml", &kustomization("web", "dependsOn: [{name: db}]")),
        ("apps/db/map.yaml", &placed("db")),
        ("apps/web/map.yaml", &placed("web")),
    ])
}

fn since_head(repository: &Repository) -> Ran {
    repository.check(&["--format=json", "--base=HEAD", "."])
}

#[test]
fn only_what_is_new_is_reported_and_nothing_is_touched() {
    let repository = committed(&[("a/edge.yaml", &load_balancer("old")), ("b/map.yaml", &config_map("map"))]);
    assert_says(
        &repository.check(&["--base=HEAD", "--min-coverage=100", "."]).expect_code(0).stdout,
        "reaches no deploy",
    );
    repository.write("a/edge.yaml", format!("{}---\n{}", load_balancer("new"), load_balancer("old")));
    repository.write("c/edge.yaml", load_balancer("old"));
    let index = fs::read(repository.path(".git/index")).unwrap();
    let ran = repository.report(&["--base=HEAD", "."]);
    assert_eq!(findings(&ran), ["a/edge.yaml:6 optional-status new", "c/edge.yaml:6 optional-status old"]);
    assert_eq!(ran.json()["coverage"], json!({"checked": 2, "partial": 0, "total": 2}));
    assert_eq!(repository.findings(&["--base=HEAD", "c"]), ["c/edge.yaml:6 optional-status old"]);
    assert_eq!(fs::read(repository.path(".git/index")).unwrap(), index);
}

#[test]
fn a_moved_file_brings_nothing_new() {
    let repository = committed(&[("a/edge.yaml", &load_balancer("edge"))]);
    git(&repository, "mv a b");
    assert_eq!(repository.findings(&["--base=HEAD", "."]), NONE);
}

#[test]
fn a_change_never_passes_where_the_whole_check_has_a_new_error() {
    let changes: [&dyn Fn(&Repository); 4] = [
        &|fleet| fs::remove_file(fleet.path("clusters/prod/db.yaml")).unwrap(),
        &|fleet| _ = fleet.write("clusters/prod/db.yaml", kustomization("db", "").replace("name: db", "name: data")),
        &|fleet| _ = fleet.write("clusters/prod/db.yaml", kustomization("db", "dependsOn: [{name: web}]")),
        &|fleet| _ = fleet.write("clusters/prod/web.yaml", kustomization("web", "dependsOn: [{name: bd}]")),
    ];
    for change in changes {
        let fleet = fleet();
        since_head(&fleet).expect_code(0);
        change(&fleet);
        let whole = fleet.check(&["--format=json", "--fail-on=warning", "."]).expect_code(1);
        // The base can make a finding more certain.
        assert_eq!(findings(&since_head(&fleet).expect_code(1)), findings(&whole));
        commit(&fleet);
        assert_eq!(findings(&since_head(&fleet).expect_code(0)), NONE);
    }
}

#[test]
fn each_incident_fails_the_change_that_brings_it() {
    let mut failing = 0;
    for entry in support::project("fixtures/incidents").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let Some(stem) = path.to_str().unwrap().strip_suffix("-ok.yaml") else { continue };
        let repository = committed(&[("app.yaml", &fs::read_to_string(&path).unwrap())]);
        repository.write("app.yaml", fs::read(format!("{stem}.yaml")).unwrap());
        if repository.check(&["--waiter=all", "."]).code == 1 {
            assert_eq!(repository.check(&["--waiter=all", "--base=HEAD", "."]).code, 1, "{stem}");
            failing += 1;
        }
    }
    assert!(failing > 0);
}

#[test]
fn later_work_on_the_base_branch_is_not_held_against_the_change() {
    let repository = committed(&[("edge.yaml", &load_balancer("edge"))]);
    git(&repository, "branch topic");
    commit(repository.write("edge.yaml", config_map("mended")));
    git(&repository, "switch --quiet topic");
    assert_eq!(repository.findings(&["--base=main", "."]), NONE);
}

#[test]
fn each_revision_is_judged_by_its_own_configuration() {
    let ignoring = "ignore: [{paths: [a]}]\n";
    let repository = committed(&[
        (".waitlint.yaml", ignoring),
        ("a/edge.yaml", &load_balancer("a")),
        ("b/edge.yaml", &load_balancer("b")),
    ]);
    assert_eq!(repository.findings(&["--base=HEAD", "."]), NONE);
    fs::remove_file(repository.path(".waitlint.yaml")).unwrap();
    assert_eq!(repository.findings(&["--base=HEAD", "."]), ["a/edge.yaml:6 optional-status a"]);

    commit(repository.write(".waitlint.yaml", "ignore: broken\n"));
    assert_eq!(repository.write(".waitlint.yaml", ignoring).findings(&["--base=HEAD", "."]), NONE);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_downloaded_dependency_is_in_both_revisions() {
    let repository = committed(&[(".gitignore", "/web/charts/\n")]);
    repository.chart("web", "web", "dependencies: [{name: db, version: 1.0.0}]\n").chart("web/charts/db", "db", "");
    commit(repository.write("web/charts/db/templates/edge.yaml", load_balancer("db")));
    repository.write("web/templates/map.yaml", config_map("map"));
    assert_eq!(repository.findings(&["."]).len(), 1);
    assert_eq!(repository.findings(&["--base=HEAD", "."]), NONE);
}

#[test]
fn what_is_unchecked_or_malformed_counts_once_it_is_touched() {
    let broken = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: [broken\n";
    let repository = committed(&[("old/broken.yaml", broken), ("flux/db.yaml", &remote_release("db"))]);
    repository.check(&["--base=HEAD", "--strict", "."]).expect_code(0);
    repository.write("flux/db.yaml", remote_release("db").replace("1.0.0", "2.0.0"));
    assert_eq!(unchecked(&since_head(&repository).expect_code(0)).len(), 1);
    since_head(repository.write("old/broken.yaml", format!("# Touched.\n{broken}"))).expect_code(2);
}

#[test]
fn a_patch_reaches_the_unchecked_release_that_it_changes() {
    let overlay = |patch: &str| format!("resources: [db.yaml, web.yaml]\n{patch}");
    let repository = committed(&[
        ("clusters/prod/apps.yaml", &kustomization("all", "")),
        ("apps/all/kustomization.yaml", &overlay("")),
        ("apps/all/db.yaml", &remote_release("db")),
        ("apps/all/web.yaml", &remote_release("web")),
    ]);
    let patch = "patches: [{target: {name: db}, patch: '[{op: add, path: /spec/values, value: {size: 2}}]'}]\n";
    let ran = since_head(repository.write("apps/all/kustomization.yaml", overlay(patch)));
    assert!(matches!(&unchecked(&ran)[..], [only] if only.starts_with("apps/all/db.yaml")), "{}", ran.stdout);
}

#[test]
fn a_base_that_cannot_be_read_stops_the_run() {
    let repository = committed(&[]);
    for base in ["--base=nowhere", "--base=--output=x"] {
        assert_says(&repository.check(&[base, "."]).expect_code(2).stderr, "this checkout has no commit");
    }
    assert_says(&repository.pipe(&["--base=HEAD", "-"], &config_map("a")).expect_code(2).stderr, "use --previous");
    assert_says(&Repository::without_git().check(&["--base=HEAD", "."]).expect_code(2).stderr, "not a git repository");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_change_that_breaks_a_build_fails() {
    let repository = committed(&[
        ("web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}"),
        ("web/values.yaml", "image: {name: web}"),
        ("web/templates/map.yaml", &config_map("{{ .Values.image.name }}")),
        ("live/kustomization.yaml", "resources: [map.yaml]"),
        ("live/map.yaml", &config_map("live")),
        ("old/kustomization.yaml", "resources: [gone.yaml]"),
    ]);
    since_head(repository.write("old/kustomization.yaml", "resources: [gone.yaml] # Touched.")).expect_code(0);

    repository.write("web/templates/map.yaml", config_map("{{ .Values.imgae.name }}"));
    let ran = repository.check(&["--base=HEAD", "."]).expect_code(1);
    assert_says(&ran.stdout, "web cannot be deployed: Helm refuses it");
    assert_says(&repository.check(&["web"]).expect_code(0).stdout, "Helm refuses the defaults: web");

    git(&repository, "checkout web");
    git(&repository, "rm --quiet live/map.yaml");
    assert_says(&repository.check(&["--base=HEAD", "."]).expect_code(1).stdout, "live cannot be deployed");
}

#[test]
fn a_hidden_folder_meets_no_dependency() {
    let repository = fleet();
    repository
        .write(".attic/db.yaml", kustomization("db", ""))
        .write("flux/web.yaml", repository.read("clusters/prod/web.yaml"));
    fs::remove_dir_all(repository.path("clusters")).unwrap();
    assert_says(&repository.check(&["."]).stdout, "missing-dependency");
}
