//! The stored facts: what opens, what is refused, and what `check` makes of them.

use std::path::Path;

use serde_json::{Value, json};

use crate::objects::*;
use crate::running::assert_says;
use crate::support::{Ran, project, run, waitlint};

fn check(facts: Option<&Path>, waiter: &str, objects: &[Value]) -> Ran {
    let mut command = waitlint(&["check", "--format=json", "--waiter", waiter, "-"]);
    command.args(facts.map(|path| format!("--facts={}", path.display())));
    run(&mut command, stream(objects))
}

/// `SEVERITY RULE` of each finding.
pub fn findings(facts: Option<&Path>, waiter: &str, objects: &[Value]) -> Vec<String> {
    let report = check(facts, waiter, objects).json();
    let describe =
        |finding: &Value| format!("{} {}", finding["severity"].as_str().unwrap(), finding["rule"].as_str().unwrap());
    report["findings"].as_array().unwrap().iter().map(describe).collect()
}

/// The fixture stands for what users have committed: never change it.
#[test]
fn a_file_of_version_1_opens_and_settles_what_was_in_doubt() {
    let facts = project("fixtures/facts/version-1.yaml");
    let severities = |waiter, object: Value| {
        [None, Some(facts.as_path())].map(|facts| {
            let found = findings(facts, waiter, std::slice::from_ref(&object));
            let has = |severity: &&str| found.iter().any(|finding| finding.starts_with(severity));
            ["error", "warning", "note"].into_iter().find(has).unwrap_or("silence")
        })
    };
    assert_eq!(severities("helm3", load_balancer("front")), ["warning", "error"]);
    assert_eq!(severities("argocd", ingress("site", "kong")), ["warning", "silence"]);
    assert_eq!(severities("argocd", ingress("site", "kong-internal")), ["warning", "error"]);
    assert_eq!(severities("argocd", ingress("site", "unused")), ["warning", "warning"]);
    assert_eq!(severities("helm4", claim("spare", "standard"))[1], "error");
    assert_eq!(severities("helm4", claim("spare", "nfs"))[1], "silence");
    let [unknown, outlined] = severities("helm4", object("example.com/v1", "Backup", "b", json!({})));
    assert!(unknown == "silence" && outlined != "silence", "{unknown}, {outlined}");
}

/// The findings under facts of these sections.
fn findings_with(sections: &str, waiter: &str, objects: &[Value]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("version: 1\n{sections}\n")).unwrap();
    findings(Some(file.path()), waiter, objects)
}

#[test]
fn a_kind_with_one_controller_has_no_rival_for_its_status() {
    let plugin = [object("configuration.konghq.com/v1", "KongPlugin", "p", json!({}))];
    let under = |count| {
        findings_with(&format!("controllers: {{KongPlugin.configuration.konghq.com: {count}}}"), "helm4", &plugin)
    };
    assert_eq!(under(1), [""; 0]);
    assert_eq!(under(2), ["note classless-status"]);
}

#[test]
fn fluxs_version_and_gate_decide_which_wait_it_runs() {
    let spec = json!({"listeners": 1});
    let gateway = [object("gateway.cozystack.io/v1", "TenantGateway", "edge", spec)];
    let sticks =
        |flux| findings_with(flux, "flux-helm", &gateway).iter().any(|found| found == "warning external-readiness");
    assert!(sticks("flux: {helmController: v1.5.0, useHelm3Defaults: false}"));
    assert!(!sticks("flux: {helmController: v1.4.2}"));
    assert!(!sticks("flux: {helmController: v1.5.0, useHelm3Defaults: true}"));
}

#[test]
fn a_file_that_knows_nothing_changes_nothing() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let objects = [load_balancer("front"), ingress("site", "kong"), claim("spare", "standard"), widget("w")];
    for version in 1..=3 {
        std::fs::write(&file, format!("\u{feff}version: {version}\r\n")).unwrap();
        assert_eq!(findings(Some(file.path()), "all", &objects), findings(None, "all", &objects));
    }
}

#[test]
fn a_later_version_or_a_slip_is_refused_with_its_cause() {
    for (text, cause) in [
        ("version: 4\nregions: []\n", "it is of version 4, and this waitlint reads versions 1 to 3"),
        ("", "it has no `version`"),
        ("apiVersion: v1\nkind: ConfigMap\n", "it has no `version`"),
        ("version: 1\nadresses: []\n", "`adresses`"),
        ("version: 1\nclasses:\n  StorageClass:\n  - {name: a, defualt: true}\n", "line 4"),
        ("version: 1\nclasses: {Storageclass: []}\n", "`Storageclass` under `classes` is not one of"),
        ("version: 1\naddresses: [{kind: service, published: true}]\n", "`service` under `addresses` is not one of"),
        ("version: 1\naddresses: [{kind: Service}]\n", "`published`"),
        ("version: 1\naddresses: [{kind: Service, published: true}, {kind: Service, published: false}]", "twice"),
        ("version: 1\ncontrollers: {KongPlugin: 2}\n", "`KongPlugin` lacks its group"),
        ("version: 1\nflux: {helmController: latest}\n", "`latest` is not a version"),
        ("version: 1\nclasses: [\n", "line"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let ran = check(Some(file.path()), "helm4", &[config_map("c")]).expect_code(2);
        assert_says(&ran, "cannot read the cluster facts in");
        assert_says(&ran, cause);
    }
}

#[test]
fn a_dump_gives_nodes_in_groups_and_without_their_names() {
    let node = |name: &str, pool: &str| {
        let labels = json!({"kubernetes.io/hostname": name, "example.com/node": name, "pool": pool});
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}})
    };
    let items = [node("ash", "web"), node("birch", "web"), node("cedar", "batch")];
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    let printed = run(&mut waitlint(&["facts", "--from=-"]), list).expect_code(0).stdout;
    let group = |count: u64, pool: &str| json!({"count": count, "labels": {"example.com/node": "*", "kubernetes.io/hostname": "*", "pool": pool}});
    let expected = json!({"version": 3, "nodes": [group(1, "batch"), group(2, "web")]});
    assert_eq!(serde_yaml::from_str::<Value>(&printed).unwrap(), expected);
}

#[test]
fn a_dump_with_a_hole_in_it_is_refused() {
    for (text, cause) in [
        ("", "found no Kubernetes object"),
        ("kind: List\nitems: []\nkind: List\nitems: []\n", "several Lists"),
        ("apiVersion: v1\nkind: Node\nmetadata: [\n", "<stdin>:"),
    ] {
        assert_says(&run(&mut waitlint(&["facts", "--from=-"]), text).expect_code(2), cause);
    }
}

#[test]
fn writing_facts_again_renews_them_and_keeps_corrections_and_what_was_not_seen() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("facts.yaml");
    let write = |objects: &[Value]| run(waitlint(&["facts", "--from=-", "--output"]).arg(&file), stream(objects));
    let text = || std::fs::read_to_string(&file).unwrap();
    let storage =
        |name: &str| json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name}});
    let priority =
        json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "urgent"}});

    write(&[storage("slow"), priority]).expect_code(0);
    assert_says(&write(&[storage("fast")]).expect_code(0), "could not see");
    assert!(text().contains("fast") && text().contains("urgent") && !text().contains("slow"), "{}", text());

    let corrected = text().replace("name: fast", "name: faster # by hand") + "# Ask us.\nautoscaled: true\n";
    std::fs::write(&file, corrected).unwrap();
    for _ in 0..2 {
        assert_says(&write(&[storage("slow")]).expect_code(0), "kept `classes` as it was written by hand");
        assert!(text().contains("faster # by hand") && text().contains("# Ask us.\nautoscaled: true"), "{}", text());
    }

    // With no digests, a correction cannot be told from an old fact.
    for other in ["version: 1\nclasses: {StorageClass: [{name: fast}]}\n".to_owned(), stream(&[storage("slow")])] {
        std::fs::write(&file, &other).unwrap();
        write(&[storage("slow")]).expect_code(2);
        assert_eq!(text(), other);
    }
    std::fs::write(&file, "{version: 1, classes: {RuntimeClass: [{name: kata}]}}").unwrap();
    write(&[storage("slow")]).expect_code(0);
    assert!(text().contains("kata") && text().contains("slow"), "{}", text());
}
