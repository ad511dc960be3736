//! One entry for each cause, and what GitHub is given.

use std::collections::HashSet;
use std::fs;

use serde_json::json;

use crate::support::tools::Helm;
use crate::support::{run, waitlint};
use crate::{CHART, check, ingress, repository};

/// Its findings have no cause but their place.
const MISTAKEN: &str = "\
{{- range until 12 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-{{ . }}
  annotations:
    waitlint/wait: sometimes
{{- end }}
";

/// As plain manifests, each with a place of its own.
fn mistaken(copies: usize) -> String {
    let one: String = MISTAKEN.split_inclusive('\n').filter(|line| !line.starts_with("{{")).collect();
    (0..copies).map(|index| one.replace("{{ . }}", &index.to_string())).collect()
}

#[test]
fn a_loud_rule_leaves_room_for_the_others() {
    let folder = repository(&[("a.yaml", &mistaken(40)), ("z.json", &ingress("shop").to_string())]);
    let text = check(folder.path(), "concise", &["."], "").stdout;
    assert_eq!(text.matches("warning[").count(), 25, "{text}");
    assert!(
        text.contains("(and 16 more of this rule") && text.contains("Ingress/shop") && text.contains("41 warnings")
    );
}

#[test]
fn a_long_report_shows_one_warning_of_each_rule_in_full_and_the_others_as_lines() {
    let whole = |copies: usize| {
        let folder = repository(&[("a.yaml", &mistaken(copies)), ("z.json", &ingress("shop").to_string())]);
        let text = check(folder.path(), "pretty", &["."], "").stdout;
        assert_eq!(text.matches("warning[").count(), copies + 1, "{text}");
        text.lines().filter(|line| line.starts_with("warning[")).count()
    };
    assert_eq!((whole(5), whole(6)), (6, 2));
}

#[test]
fn the_cause_that_a_rule_names_comes_with_the_configuration_that_settles_it() {
    let secret = |name: &str| {
        let spec = json!({"secretStoreRef": {"kind": "ClusterSecretStore", "name": "vault"}});
        json!({"apiVersion": "external-secrets.io/v1", "kind": "ExternalSecret", "metadata": {"name": name}, "spec": spec})
    };
    let folder = repository(&[("a/db.json", &secret("db").to_string()), ("b/web.json", &secret("web").to_string())]);
    let text = check(folder.path(), "pretty", &["."], "").stdout;
    assert!(text.matches("warning[").count() == 1 && text.contains("1 more finding with this cause"), "{text}");
    let lines = text.split_once("say so in .waitlint.yaml\n\n").unwrap().1.split("\n\n").next().unwrap();
    fs::write(folder.path().join(".waitlint.yaml"), lines).unwrap();
    let settled = check(folder.path(), "pretty", &["."], "").expect_code(0).stdout;
    assert!(!settled.contains("[external-readiness]"), "{settled}");

    fs::write(folder.path().join("a/new.json"), secret("new").to_string()).unwrap();
    assert!(check(folder.path(), "concise", &["."], "").stdout.contains("ExternalSecret/new"));
}

#[test]
fn all_that_wait_for_one_late_object_are_one_entry() {
    let secret = |name: &str| {
        let metadata = json!({"name": name, "annotations": {"argocd.argoproj.io/sync-wave": "1"}});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})
    };
    let pod = |name: &str, secret: &str| {
        let container = json!({"name": "main", "image": "web", "envFrom": [{"secretRef": {"name": secret}}]});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"containers": [container]}})
    };
    let objects = [secret("db"), secret("api"), pod("a", "db"), pod("b", "db"), pod("c", "api")];
    let folder = repository(&[("all.yaml", &objects.map(|object| format!("---\n{object}\n")).concat())]);
    let text = check(folder.path(), "pretty", &["."], "").stdout;
    assert_eq!(text.matches("error[deadlock]").count(), 2, "{text}");
    assert!(text.contains("1 more finding with this cause (Secret/db in all.yaml), on Pod/b"), "{text}");
}

#[test]
fn each_form_of_an_ignore_entry_finds_its_finding_among_many() {
    let names = ["by-name", "by-glob", "by-file", "by-folder", "by-set", "taken-back", "kept"];
    let files = names.map(|name| (format!("apps/{name}/all.json"), ingress(name).to_string()));
    let folder = repository(&files.each_ref().map(|(path, text)| (path.as_str(), text.as_str())));
    let configuration = "\
ignore:
  - {objects: [Service/kept, Ingress/by-name, 'Ingress/*-glob']}
  - {paths: [apps/by-file/all.json, '**/by-folder/']}
  - {paths: ['{apps/by-set,other}/all.json']}
  - {paths: ['apps/taken-*/*', '!all.json']}
  - {paths: [apps/kept], objects: [Ingress/other]}
severities:
  - {objects: [Ingress/kept], severity: error}
  - {paths: [apps], severity: note}
";
    fs::write(folder.path().join(".waitlint.yaml"), configuration).unwrap();
    let json = check(folder.path(), "json", &["."], "").json();
    let outline = |finding: &serde_json::Value| json!([finding["object"]["name"], finding["severity"]]);
    let left: Vec<_> = json["findings"].as_array().unwrap().iter().map(outline).collect();
    assert_eq!(left, [json!(["kept", "note"]), json!(["taken-back", "note"])]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn one_line_of_a_template_is_one_entry_for_people_and_many_for_programs() {
    let folder = repository(&[CHART[0], ("charts/shop/templates/web.yaml", MISTAKEN)]);
    let report = |args: &[&str]| {
        let mut command = waitlint(&["check", "--waiter=helm3", "."]);
        run(command.args(args).current_dir(&folder).env("PATH", Helm::V4.path()), "")
    };
    for format in ["--format=pretty", "--format=concise", "--format=github"] {
        let text = report(&[format]).stdout;
        assert!(text.matches("invalid-annotation").count() == 1 && text.contains("11 more"), "{text}");
    }
    assert_eq!(report(&["--verbose"]).stdout.matches("[invalid-annotation]").count(), 12);
    assert_eq!(report(&["--format=sarif"]).json()["runs"][0]["results"].as_array().unwrap().len(), 12);
    let json = report(&["--format=json"]).json();
    let findings = json["findings"].as_array().unwrap();
    let groups: HashSet<&str> = findings.iter().map(|finding| finding["group"].as_str().unwrap()).collect();
    assert_eq!((findings.len(), groups.len()), (12, 1));
    assert!(findings[0]["when"].as_array().unwrap().contains(&json!("install")));
}

#[test]
fn github_gets_ten_annotations_of_a_level_and_the_log_the_rest() {
    let folder = repository(&[("many.yaml", &mistaken(12))]);
    let log = run(waitlint(&["check", "--waiter=helm3", "--format=github", "."]).current_dir(&folder), "").stdout;
    assert_eq!(log.lines().filter(|line| line.starts_with("::")).count(), 10, "{log}");
    assert!(log.contains("ConfigMap/web-11") && log.contains("this log alone has 2 more lines"), "{log}");
}

#[test]
fn the_summary_is_added_to_its_file_and_names_stay_text() {
    let name = "![x](https://example.com/x)<img>";
    let folder = repository(&[("ingress.json", &ingress(name).to_string()), ("summary.md", "Earlier.\n")]);
    check(folder.path(), "pretty", &["--summary=summary.md", "."], "").expect_code(0);
    let summary = fs::read_to_string(folder.path().join("summary.md")).unwrap();
    assert!(summary.starts_with("Earlier.\n## waitlint\n") && summary.contains("### warning: optional-status"));
    assert!(summary.contains(r"\!\[x\](https\://example.com/x)\<img\>") && !summary.contains("<img>"), "{summary}");
}
