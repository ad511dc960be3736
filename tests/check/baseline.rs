//! The baseline.

use crate::repository::*;
use crate::support;
use crate::support::tools::Helm;

const FILE: &str = ".waitlint-baseline.json";

#[test]
fn it_survives_moved_lines_and_shows_what_is_new() {
    let repository = Repository::new();
    repository.write("apps/edge.yaml", load_balancer("old"));
    repository.report(&["--write-baseline", "--fail-on", "note", "."]).expect_code(0);
    repository.write("apps/edge.yaml", format!("{}---\n# Moved.\n{}", load_balancer("new"), load_balancer("old")));
    assert_eq!(repository.findings(&["."]), ["apps/edge.yaml:6 optional-status new"]);
    let mut from_inside = repository.command(Helm::V4, &["--waiter", "helm3", "--format", "json", "edge.yaml"]);
    assert_eq!(
        findings(&support::run(from_inside.current_dir(repository.path("apps")), "")),
        ["edge.yaml:6 optional-status new"]
    );
}

#[test]
fn it_is_found_above_a_named_file_outside_a_checkout() {
    let repository = Repository::without_git();
    repository.write("apps/edge.yaml", load_balancer("edge")).report(&["--write-baseline", "."]);
    assert_eq!(repository.findings(&["apps/edge.yaml"]), NONE);
}

#[test]
fn a_finding_that_grows_worse_is_new() {
    let repository = Repository::new();
    repository.write("edge.yaml", load_balancer("edge")).report(&["--write-baseline", "."]);
    repository.write(".waitlint.yaml", "severities: [{rules: [optional-status], severity: note}]\n");
    assert_eq!(repository.findings(&["."]), NONE);
    repository.write(".waitlint.yaml", "severities: [{rules: [optional-status], severity: error}]\n");
    repository.report(&["."]).expect_code(1);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_template_may_rename_its_object() {
    let repository = Repository::new();
    repository
        .chart("web", "web", "")
        .write("web/templates/edge.yaml", load_balancer("edge-{{ randAlpha 8 | lower }}"));
    repository.report(&["--write-baseline", "."]);
    assert_eq!(repository.findings(&["."]), NONE);
}

#[test]
fn writing_a_part_keeps_the_rest() {
    let repository = Repository::new();
    repository.write("a/edge.yaml", load_balancer("a")).write("b/edge.yaml", load_balancer("b"));
    repository.report(&["--write-baseline", "."]);
    repository.write("a/edge.yaml", config_map("a"));
    assert_says(&repository.check(&["--waiter", "helm3", "."]).stdout, "1 entry that matched nothing");
    repository.report(&["--write-baseline", "a"]);
    let stored = repository.read(FILE);
    assert!(!stored.contains("a/edge.yaml") && stored.contains("b/edge.yaml"), "{stored}");
}

#[test]
fn a_bad_baseline_stops_the_run() {
    let repository = Repository::new();
    let refusal = |args: &[&str]| repository.check(args).expect_code(2).stderr;
    assert_says(&refusal(&["--baseline", "missing.json", "."]), "missing.json does not exist");
    repository.write(FILE, r#"{"version": 2, "accepted": []}"#);
    assert_says(&refusal(&["--write-baseline", "."]), "upgrade waitlint");
    repository.write(FILE, "{\"version\": 1,\n<<<<<<< HEAD\n");
    assert_says(&refusal(&["."]), "line 2");
}

#[test]
fn only_the_command_line_has_it_written_outside_the_checkout() {
    let (repository, outside) = (Repository::new(), Repository::without_git());
    let file = outside.path("accepted.json");
    repository.write("edge.yaml", load_balancer("edge")).link(FILE, file.to_str().unwrap());
    assert_says(&repository.check(&["--write-baseline", "."]).expect_code(2).stderr, "no folder of the checkout");
    std::fs::remove_file(repository.path(FILE)).unwrap();
    repository.write(".waitlint.yaml", format!("baseline: {}\n", file.display()));
    repository.check(&["--write-baseline", "."]).expect_code(2);
    assert!(!file.exists());
    repository.report(&["--write-baseline", "--baseline", file.to_str().unwrap(), "."]).expect_code(0);
    assert_says(&outside.read("accepted.json"), "edge.yaml");
}

/// The released binary wrote the fixture's baseline. It placed a patch's finding in the base, once for both overlays.
#[test]
#[ignore = "needs the tools of scripts/test"]
fn one_from_the_first_release_still_matches() {
    let repository = Repository::new();
    let fixture = support::project("fixtures/stored-v1/baseline/.");
    support::run(std::process::Command::new("cp").arg("-R").arg(fixture).arg(repository.path("")), "").expect_code(0);
    for path in [".", "prod", "staging/expose.yaml", "chart", "plain"] {
        let ran = repository.check(&["--waiter", "argocd", "--fail-on", "note", path]).expect_code(0);
        assert!(ran.stdout.contains("accepts") && !ran.stdout.contains("matched nothing"), "{path}: {}", ran.stdout);
    }
}

#[test]
fn it_follows_a_renamed_file_but_not_a_copy() {
    let repository = Repository::new();
    repository.write("a/edge.yaml", load_balancer("edge")).report(&["--write-baseline", "."]);
    repository.write("b/edge.yaml", load_balancer("edge"));
    assert_eq!(repository.findings(&["b"]), ["b/edge.yaml:6 optional-status edge"]);
    std::fs::remove_file(repository.path("a/edge.yaml")).unwrap();
    assert_eq!(repository.findings(&["."]), NONE);
}

#[test]
fn it_accepts_what_is_unchecked_or_malformed_today_and_no_more() {
    const BROKEN: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: [broken\n";
    let repository = Repository::new();
    repository.write("old/broken.yaml", BROKEN).write("flux/db.yaml", crate::coverage::remote_release("db"));
    repository.check(&["--strict", "."]).expect_code(2);
    repository.check(&["--strict", "--write-baseline", "."]).expect_code(0);
    let ran = repository.check(&["--strict", "."]).expect_code(0);
    assert_says(&ran.stdout, "accepts 1 unchecked item, 1 malformed document");
    repository.check(&["--min-coverage", "100", "."]).expect_code(2);

    repository.write("flux/web.yaml", crate::coverage::remote_release("web"));
    assert_eq!(unchecked(&repository.check(&["--strict", "--format=json", "."]).expect_code(2)).len(), 1);
    repository.write("old/broken.yaml", format!("{BROKEN}---\n{BROKEN}")).check(&["."]).expect_code(2);
    repository.write("old/broken.yaml", config_map("mended"));
    assert_says(&repository.check(&["."]).expect_code(0).stdout, "1 entry that matched nothing");
    repository.check(&["--write-baseline", "absent.yaml"]).expect_code(2);
}
