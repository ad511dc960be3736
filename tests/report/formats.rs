use std::fs;

use serde_json::json;

use crate::support::tools::Helm;
use crate::support::{project, run, waitlint};
use crate::{FORMATS, INGRESS, check, check_stdin, ingress, repository};

const MALFORMED: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: [broken\n";

fn plugins(names: &[&str]) -> String {
    let plugin =
        |name| format!("apiVersion: configuration.konghq.com/v1\nkind: KongPlugin\nmetadata: {{name: {name}}}\n");
    names.iter().map(plugin).collect::<Vec<_>>().join("---\n")
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn pretty_shows_the_lines_the_evidence_in_other_files_and_the_fix() {
    let ran = check(&project("fixtures/reports"), "pretty", &["plain", "webhook"], "");
    insta::assert_snapshot!(ran.stdout);
}

#[test]
fn pretty_gives_flux_fields_that_can_be_pasted() {
    let report = |format| {
        let input = "# Source: elsewhere/templates/gateway.yaml\n\
            apiVersion: gateway.cozystack.io/v1alpha1\nkind: TenantGateway\nmetadata: {name: shop}\n";
        run(&mut waitlint(&["check", "--waiter", "flux-helm", "--format", format, "-"]), input)
    };
    let (pretty, json) = (report("pretty").stdout, report("json").json());
    let snippet = json["findings"][0]["snippet"].as_str().unwrap();
    assert!(serde_yaml::from_str::<serde_yaml::Mapping>(snippet).is_ok(), "{snippet}");
    assert!(pretty.contains(&format!("\n\n{}\n\n", snippet.trim_end())), "{pretty}");
    assert!(pretty.contains("  template: elsewhere/templates/gateway.yaml\n"), "{pretty}");
}

#[test]
fn json_keeps_the_contract() {
    let folder = repository(&[("ingress.yaml", INGRESS), ("broken.yaml", MALFORMED)]);
    let report = check(folder.path(), "json", &["ingress.yaml", "broken.yaml"], "").expect_code(2).json();
    assert_eq!((&report["version"], &report["unchecked"]), (&json!(1), &json!([])));
    assert_eq!(report["errors"][0]["location"]["path"], "broken.yaml");

    let finding = &report["findings"][0];
    assert_eq!((&finding["rule"], &finding["waiters"]), (&json!("optional-status"), &json!(["argocd"])));
    let object = json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "namespace": "web", "name": "shop"});
    assert_eq!((&finding["object"], &finding["when"]), (&object, &json!(["install", "upgrade"])));
    assert_eq!(finding["location"]["path"], "ingress.yaml");
    assert!(finding["location"]["line"].is_u64() && finding["location"]["column"].is_u64());
    assert!(["severity", "message", "help"].iter().all(|field| finding[field].is_string()), "{finding}");
    assert_eq!((&finding["fixes"][0]["safety"], &finding["fixes"][0]["applied"]), (&json!("safe"), &json!(false)));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn concise_and_github_give_a_line_each() {
    let folder = repository(&[("a,b/ingress.yaml", INGRESS), ("a,b/broken.yaml", MALFORMED)]);
    let report = |format| check(&folder.path().join("a,b"), format, &["."], "").expect_code(2).stdout;
    insta::assert_snapshot!(format!("{}\n{}", report("concise"), report("github")));
}

#[test]
fn notes_of_one_rule_fold_until_asked_for() {
    let report = |args: &[&str]| run(waitlint(&["check", "--waiter=helm3", "-"]).args(args), plugins(&["a", "b", "c"]));
    for format in ["--format=pretty", "--format=concise"] {
        let folded = report(&[format]).expect_code(0).stdout;
        assert_eq!(folded.matches("note[classless-status]").count(), 1, "{folded}");
        assert!(folded.contains("(and 2 more notes of this rule)") && folded.contains("3 notes"), "{folded}");
        assert_eq!(report(&[format, "--verbose"]).stdout.matches("note[classless-status]").count(), 3);
    }
    assert_eq!(report(&["--format=json"]).json()["findings"].as_array().unwrap().len(), 3);
}

#[test]
fn a_fix_is_offered_with_its_flag_and_then_reported_as_made() {
    let folder = repository(&[("ingress.yaml", INGRESS)]);
    let offered = check(folder.path(), "pretty", &["."], "").stdout;
    assert!(offered.contains("`waitlint check --fix`") && offered.contains("`--fix` cures 1."), "{offered}");
    assert!(check_stdin("pretty", &[], INGRESS).stdout.contains("`waitlint render`"));

    let made = check(folder.path(), "pretty", &["--fix", "."], "").expect_code(0).stdout;
    assert!(
        made.starts_with("fixed[optional-status]") && made.contains("1 fixed") && !made.contains("--fix"),
        "{made}"
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn what_was_not_checked_is_listed_with_its_cure_in_every_format() {
    let chart = "apiVersion: v2\nname: shop\nversion: 1.0.0\n\
        dependencies: [{name: db, version: 1.0.0, repository: 'file://../db'}]\n";
    let folder = repository(&[("shop/Chart.yaml", chart), ("shop/templates/ingress.yaml", INGRESS)]);
    for format in FORMATS {
        let mut command = waitlint(&["check", "--format", format, "."]);
        let ran = run(command.current_dir(&folder).env("PATH", Helm::V4.path()), "");
        assert!(ran.stdout.contains("unchecked") && ran.stdout.contains("helm dependency"), "{format}: {ran:?}");
    }
}

#[test]
fn many_unchecked_items_with_one_cure_fold_until_asked_for() {
    let release = |index| {
        json!({
            "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": format!("r{index}")},
            "spec": {"chart": {"spec": {"chart": "shop", "sourceRef": {"kind": "HelmRepository", "name": "remote"}}}},
        })
    };
    let folder =
        repository(&[("all.yaml", &(0..5).map(|index| format!("---\n{}\n", release(index))).collect::<String>())]);
    let report = |args: &[&str]| run(waitlint(&["check", "."]).args(args).current_dir(&folder), "").stdout;
    let folded = report(&[]);
    assert!(folded.contains("(and 4 more") && folded.contains("5 unchecked"), "{folded}");
    assert_eq!((folded.matches("cure:").count(), report(&["--verbose"]).matches("cure:").count()), (1, 5));
}

#[test]
fn the_order_depends_on_neither_arguments_nor_threads() {
    let many: String = (0..100).map(|index| format!("---\n{}\n", ingress(&format!("shop-{index}")))).collect();
    let folder = repository(&[("a/many.yaml", &many), ("b/ingress.yaml", INGRESS)]);
    for format in FORMATS {
        let report = |paths: [&str; 2], threads| {
            let mut command = waitlint(&["check", "--waiter=argocd", "--format", format]);
            run(command.args(paths).current_dir(&folder).env("RAYON_NUM_THREADS", threads), "").stdout
        };
        assert!(report(["a", "b"], "1") == report(["b", "a"], "4"), "{format}");
    }
}

#[test]
fn a_long_line_is_cut_down_to_its_object() {
    let mut padded = ingress("shop");
    padded["metadata"]["annotations"] = json!({"note": "é".repeat(500_000)});
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [ingress("first"), padded]});
    let report = check_stdin("pretty", &["--verbose"], &list.to_string()).stdout;
    assert_eq!(report.matches("[optional-status]").count(), 2);
    assert!(report.len() < 5000 && report.contains('…'), "{} bytes", report.len());
}

#[test]
fn a_windows_file_reads_like_any_other() {
    let windows = format!("\u{feff}{}", INGRESS.replace('\n', "\r\n"));
    assert_eq!(check_stdin("pretty", &[], &windows).stdout, check_stdin("pretty", &[], INGRESS).stdout);
}

#[test]
fn colour_follows_the_flag_and_then_the_environment() {
    let folder = repository(&[("ingress.yaml", INGRESS)]);
    let coloured = |args: &[&str], variables: &[(&str, &str)]| {
        let mut command = waitlint(&["check", "--waiter=argocd", "--report=saved.txt", "ingress.yaml"]);
        command.args(args).current_dir(&folder).env_remove("NO_COLOR");
        run(command.env_remove("CLICOLOR_FORCE").envs(variables.iter().copied()), "").stdout.contains('\x1b')
    };
    assert!(!coloured(&[], &[]));
    assert!(coloured(&[], &[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&[], &[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
    assert!(!coloured(&["--color=never"], &[("CLICOLOR_FORCE", "1")]));
    assert!(coloured(&["--color=always"], &[("NO_COLOR", "1")]));
    assert!(!fs::read_to_string(folder.path().join("saved.txt")).unwrap().contains('\x1b'));
}
