use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::tools::Helm;
use crate::support::{corpus, project, run, waitlint};
use crate::{CHART, INGRESS, check, repository};

const MALFORMED: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [broken\n";
const WEBHOOK: [(&str, &str); 2] = [
    ("web/admission.yaml", include_str!("../../fixtures/reports/webhook/admission.yaml")),
    ("web/basket.yaml", include_str!("../../fixtures/reports/webhook/basket.yaml")),
];

fn sarif_run(folder: &Path, args: &[&str], input: &str) -> Value {
    check(folder, "sarif", args, input).json()["runs"][0].take()
}

fn uri(location: &Value) -> &str {
    location["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap()
}

fn first_uri(run: &Value) -> &str {
    uri(&run["results"][0]["locations"][0])
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn logs_validate_against_the_official_schema_in_the_corpus() {
    let schema = corpus("schemas/sarif-schema-2.1.0.json");
    let schema = serde_json::from_str(&fs::read_to_string(schema).unwrap()).unwrap();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();

    let unrenderable = [("bad/Chart.yaml", CHART[0].1), ("bad/templates/a.yaml", "{{ required \"no a\" .Values.a }}")];
    let plain = [("naïve 100%/ingress.yaml", INGRESS), ("broken.yaml", MALFORMED), ("clean/empty.yaml", "")];
    let folder = repository(&[&CHART[..], &WEBHOOK, &unrenderable, &plain].concat());
    let rendered = corpus("rendered");
    for path in [".", "clean", "-", rendered.join("ingress-nginx.yaml").to_str().unwrap()] {
        let mut command = waitlint(&["check", "--waiter=all", "--format=sarif", path]);
        let log = run(command.current_dir(&folder).env("PATH", Helm::V4.path()), INGRESS).json();
        let errors: Vec<_> =
            validator.iter_errors(&log).map(|error| format!("{}: {error}", error.instance_path())).collect();
        assert!(errors.is_empty(), "{path}: {errors:#?}");
    }
}

#[test]
fn a_clean_run_has_empty_results_and_every_rule_has_what_github_needs() {
    let run = sarif_run(&project("fixtures/reports"), &["-"], "{apiVersion: v1, kind: Namespace, metadata: {name: a}}");
    assert_eq!((&run["results"], &run["invocations"][0]["executionSuccessful"]), (&json!([]), &json!(true)));
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(rules.len() >= 5);
    for rule in rules {
        for text in [&rule["shortDescription"]["text"], &rule["fullDescription"]["text"]] {
            assert!((1..=1000).contains(&text.as_str().unwrap().chars().count()), "{rule}");
        }
        assert!(["text", "markdown"].iter().all(|form| rule["help"][form].as_str().unwrap().contains("What to do")));
    }
}

#[test]
fn paths_start_at_the_repositorys_root_from_anywhere() {
    let (folder, elsewhere) = (repository(&[("apps/my shop/ingress.yaml", INGRESS)]), repository(&[]));
    let absolute = folder.path().join("apps/my shop/ingress.yaml");
    for (from, path) in [
        (folder.path(), "."),
        (&folder.path().join("apps/my shop"), "../my shop/./ingress.yaml"),
        (elsewhere.path(), absolute.to_str().unwrap()),
    ] {
        assert_eq!(first_uri(&sarif_run(from, &[path], "")), "apps/my%20shop/ingress.yaml");
    }
}

#[test]
fn piped_input_is_placed_by_its_source_comment_and_else_by_the_flag() {
    let folder = repository(&[&CHART[..], &[("apps/ingress.yaml", INGRESS)]].concat());
    let apps = folder.path().join("apps");
    let from = |template| format!("---\n# Source: {template}\n{INGRESS}");
    let flag = ["--stdin-path", "ingress.yaml", "-"];
    for (args, input, expected) in [
        (&["-"][..], from("storefront/templates/ingress.yaml"), "charts/shop/templates/ingress.yaml"),
        (&flag, from("storefront/templates/ingress.yaml"), "charts/shop/templates/ingress.yaml"),
        (&["-"], from("storefront/charts/packed/templates/ingress.yaml"), "charts/shop/Chart.yaml"),
        (&["-"], from("remote/templates/ingress.yaml"), "remote/templates/ingress.yaml"),
        (&flag, from("remote/templates/ingress.yaml"), "apps/ingress.yaml"),
        (&flag, INGRESS.to_owned(), "apps/ingress.yaml"),
        (&["-"], INGRESS.to_owned(), "stdin"),
    ] {
        assert_eq!(first_uri(&sarif_run(&apps, args, &input)), expected, "{args:?} on {input}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_charts_finding_is_in_its_template_and_has_no_fix() {
    let folder = repository(&CHART);
    let mut command = waitlint(&["check", "--waiter=argocd", "--format=sarif", "shop"]);
    let log = run(command.current_dir(folder.path().join("charts")).env("PATH", Helm::V4.path()), "").json();
    assert_eq!(first_uri(&log["runs"][0]), "charts/shop/templates/ingress.yaml");
    assert_eq!(log["runs"][0]["results"][0]["fixes"], Value::Null);
}

#[test]
fn fingerprints_survive_moved_lines_and_tell_objects_apart() {
    let fingerprints = |text: &str| {
        let run = sarif_run(repository(&[("all.yaml", text)]).path(), &["."], "");
        let results = run["results"].as_array().unwrap().iter();
        results.map(|result| result["partialFingerprints"]["waitlint/v1"].to_string()).collect::<Vec<_>>()
    };
    let alone = fingerprints(INGRESS);
    let moved = fingerprints(&format!("# a comment\n{}---\n{INGRESS}", INGRESS.replace("web", "staging")));
    assert_eq!((alone.len(), moved.len()), (1, 2));
    assert!(moved[1] == alone[0] && moved[0] != alone[0], "{alone:?} and {moved:?}");
}

#[test]
fn the_message_links_to_each_related_location() {
    let run = sarif_run(repository(&WEBHOOK).path(), &["."], "");
    let result = run["results"].as_array().unwrap().iter().find(|result| result["ruleId"] == "webhook-order").unwrap();
    assert_eq!(run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"], "webhook-order");
    let related = result["relatedLocations"].as_array().unwrap();
    assert!(related.iter().any(|location| uri(location) == "web/admission.yaml"), "{result}");
    for location in related {
        assert!(result["message"]["text"].as_str().unwrap().contains(&format!("]({})", location["id"])), "{result}");
    }
}

/// Applies a fix as a viewer would.
fn apply(fix: &Value, root: &Path) {
    for change in fix["artifactChanges"].as_array().unwrap() {
        let path = root.join(change["artifactLocation"]["uri"].as_str().unwrap());
        let mut text = fs::read_to_string(&path).unwrap();
        for replacement in change["replacements"].as_array().unwrap().iter().rev() {
            let offset = |end: &str| {
                let number = |part| replacement["deletedRegion"][format!("{end}{part}")].as_u64().unwrap() as usize - 1;
                let line: usize = text.split_inclusive('\n').take(number("Line")).map(str::len).sum();
                line + text[line..].chars().take(number("Column")).map(char::len_utf8).sum::<usize>()
            };
            let span = offset("start")..offset("end");
            text.replace_range(span, replacement["insertedContent"]["text"].as_str().unwrap());
        }
        fs::write(path, text).unwrap();
    }
}

#[test]
fn a_fix_makes_the_same_files_as_the_flag() {
    let flow = "{apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{}]}, status: {note: é名}, metadata: {name: a}}\n";
    let windows = INGRESS.replace('\n', "\r\n");
    for files in [&[("a.yaml", INGRESS)][..], &[("a.yaml", flow)], &[("a.yaml", &windows)], &WEBHOOK] {
        let (by_viewer, by_flag) = (repository(files), repository(files));
        apply(&sarif_run(by_viewer.path(), &["."], "")["results"][0]["fixes"][0], by_viewer.path());
        assert_eq!(sarif_run(by_flag.path(), &["--fix", "--unsafe-fixes", "."], "")["results"], json!([]));
        for (path, _) in files {
            let read = |folder: &Path| fs::read_to_string(folder.join(path)).unwrap();
            assert_eq!(read(by_viewer.path()), read(by_flag.path()));
        }
    }
}

#[test]
fn an_encrypted_file_gets_no_fix() {
    let encrypted = format!("{INGRESS}sops: {{mac: 'ENC[AES256_GCM,data:x]', version: 3.9.0}}\n");
    let run = sarif_run(repository(&[("a.yaml", &encrypted)]).path(), &["."], "");
    assert_eq!((first_uri(&run), &run["results"][0]["fixes"]), ("a.yaml", &Value::Null));
}

#[test]
fn malformed_input_is_a_notification_and_the_rest_is_still_reported() {
    let run = sarif_run(repository(&[("a.yaml", INGRESS), ("b.yaml", MALFORMED)]).path(), &["."], "");
    let invocation = &run["invocations"][0];
    let notification = &invocation["toolExecutionNotifications"][0];
    assert_eq!((&invocation["executionSuccessful"], &notification["level"]), (&json!(false), &json!("error")));
    assert_eq!((first_uri(&run), uri(&notification["locations"][0])), ("a.yaml", "b.yaml"));
}
