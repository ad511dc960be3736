//! A Secret's values stay out of every output, and names stay text.

use serde_json::json;

use crate::support::tools::Helm;
use crate::support::{run, waitlint};
use crate::{CHART, FORMATS, INGRESS, check, check_stdin, ingress, repository};

const VALUE: &str = "hunter2";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: hunter2}\n";
const FLOW_INGRESS: &str = "{kind: Ingress, apiVersion: networking.k8s.io/v1, metadata: {name: shop}}";

#[track_caller]
fn assert_no_leak(files: &[(&str, &str)], expected: &str) {
    let folder = repository(files);
    let formats = FORMATS.map(|format| vec!["--verbose", "--format", format]);
    for args in formats.into_iter().chain([vec!["--diff"]]) {
        let mut command = waitlint(&["check", "--waiter=argocd", "."]);
        let ran = run(command.args(&args).current_dir(&folder).env("PATH", Helm::V4.path()), "");
        let output = ran.stdout + &ran.stderr;
        assert!(!output.contains(VALUE), "{args:?} on {files:?}:\n{output}");
        assert!(args == ["--diff"] || output.contains(expected), "{args:?} on {files:?}:\n{output}");
    }
}

#[test]
fn a_secret_next_to_a_finding_is_not_quoted() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"a": VALUE}});
    let flow_secret = "{stringData: {password: hunter2}, apiVersion: v1, kind: Secret, metadata: {name: login}}";
    for text in [
        format!("{SECRET}---\n{FLOW_INGRESS}\n---\n{flow_secret}\n"),
        format!("apiVersion: v1\nkind: List\nitems:\n- {flow_secret}\n- {FLOW_INGRESS}\n- {flow_secret}\n"),
        json!({"apiVersion": "v1", "kind": "List", "items": [secret, ingress("shop"), secret]}).to_string(),
        format!("{secret}\n{}\n{secret}\n", ingress("shop")),
    ] {
        assert_no_leak(&[("all.yaml", &text)], "Ingress/shop");
    }
}

#[test]
fn a_secret_inside_another_object_is_not_quoted() {
    let applied = json!({"kind": "Secret", "data": {"a": VALUE}}).to_string();
    let mut object = ingress("shop");
    object["metadata"]["annotations"] = json!({"kubectl.kubernetes.io/last-applied-configuration": applied});
    assert_no_leak(&[("ingress.json", &object.to_string())], "Ingress/shop");
}

#[test]
fn a_secret_that_is_evidence_is_named_but_not_quoted() {
    let text = "apiVersion: v1\nkind: Secret\nstringData: {password: hunter2}\n\
        metadata: {name: login, annotations: {argocd.argoproj.io/sync-wave: '1'}}\n---\n\
        apiVersion: v1\nkind: Pod\nmetadata: {name: shop}\n\
        spec: {containers: [{name: shop, image: shop, envFrom: [{secretRef: {name: login}}]}]}\n";
    assert_no_leak(&[("all.yaml", text)], "Secret/login");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_secret_in_the_template_of_a_finding_is_not_quoted() {
    let template = format!("{SECRET}---\n{FLOW_INGRESS}\n---\n{SECRET}").replacen("login", "{{ .Release.Name }}", 1);
    assert_no_leak(&[CHART[0], ("charts/shop/templates/all.yaml", &template)], "Ingress/shop");
}

#[test]
fn a_syntax_error_in_a_secret_is_placed_but_not_quoted() {
    let head = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\n";
    for text in [
        format!("{head}stringData:\n  password: \"hunter2\n"),
        format!("{head}stringData:\n  password: hunter2: x\n"),
        format!("{head}stringData:\n  password: *hunter2\n"),
        format!("{head}stringData:\n  password: !!int hunter2\n"),
        format!("{head}stringData:\n  password: !hunter2!x y\n"),
        format!("{head}stringData\n  password: hunter2\n"),
        format!("{head}stringData:\n  config: |\n---\n    password: hunter2\n  other: x\n"),
        "apiVersion: v1\nkind Secret\ndata: {password: hunter2}\n".to_owned(),
    ] {
        assert_no_leak(&[("secret.yaml", &text)], "secret.yaml");
    }
}

#[test]
fn a_name_cannot_drive_a_terminal_or_a_runner() {
    let name = "a\x1b[2J\u{9b}\u{202e}\r\n::error::owned ##[error]owned ##vso[task.complete] %0A";
    // YAML takes a C1 control only as an escape.
    let object = ingress(name).to_string().replace('\u{9b}', r"\u009b");
    let input = format!("{object} # \u{202e} ##[error]owned\n");
    for format in FORMATS {
        let report = check_stdin(format, &["--stdin-path", "::warning::\x1b.yaml"], &input).stdout;
        assert!(report.contains("owned"), "{format}: {report}");
        assert!(!report.contains(['\x1b', '\u{9b}', '\u{202e}', '\r']), "{format}: {report:?}");
        assert!(!report.contains("##[") && !report.contains("##vso["), "{format}: {report}");
        let commands = report.lines().filter(|line| line.trim_start().starts_with("::")).count();
        // One finding is on the wait, and one on the name.
        assert_eq!(commands, 2 * usize::from(format == "github"), "{format}: {report}");
    }
    assert!(check_stdin("github", &[], &input).stdout.contains("%250A"));
    assert_eq!(check_stdin("json", &[], &input).json()["findings"][0]["object"]["name"], name);
}

#[test]
fn a_name_cannot_make_a_link_or_a_placeholder_in_sarif() {
    let input = ingress("[click](https://example.com) <img src=x> {0} `").to_string();
    let log = check_stdin("sarif", &[], &input).json();
    let message = &log["runs"][0]["results"][0]["message"];
    let (text, markdown) = (message["text"].as_str().unwrap(), message["markdown"].as_str().unwrap());
    assert!(text.contains(r"\[click\](https://example.com) <img src=x> {{0}}"), "{text}");
    assert!(markdown.contains(r"\[click\](https\://example.com) \<img src=x\> {{0}} \`"), "{markdown}");
}

#[test]
fn an_error_that_ends_the_run_is_text_too() {
    let folder = repository(&[("ingress.yaml", INGRESS)]);
    let ran = check(folder.path(), "pretty", &["--report", "\x1b[2J##[error]\n::error::x/y", "."], "").expect_code(2);
    assert!(!ran.stderr.contains('\x1b') && !ran.stderr.contains("##[") && !ran.stderr.contains("\n::"), "{ran:?}");
}
