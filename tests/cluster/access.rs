//! kubectl's conventions for finding a cluster, and users with few rights.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::objects::*;
use crate::proxy::{Proxy, response};
use crate::running::{FOR_EVER, Running, assert_says, assert_stands, look};
use crate::support::cluster::Namespace;
use crate::support::tools::Helm;
use crate::support::{BINARY, Ran, run};

fn rule(group: &str, resources: &[&str], verbs: &[&str]) -> Value {
    json!({"apiGroups": [group], "resources": resources, "verbs": verbs})
}

fn look_as(kubeconfig: &Path, namespace: &Namespace, manifests: &str) -> Ran {
    look(namespace, manifests, &["--kubeconfig", kubeconfig.to_str().unwrap()])
}

/// The namespace's kubeconfig with other credentials.
fn kubeconfig_with(namespace: &Namespace, user: Value) -> PathBuf {
    let mut config: Value = serde_json::from_slice(&fs::read(namespace.kubeconfig()).unwrap()).unwrap();
    config["users"][0]["user"] = user;
    let path = namespace.folder.join("kubeconfig-other");
    fs::write(&path, config.to_string()).unwrap();
    path
}

fn plugin(namespace: &Namespace, script: &str) -> PathBuf {
    let path = namespace.folder.join("plugin.sh");
    fs::write(&path, script).unwrap();
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": [path], "interactiveMode": "Never",
    });
    kubeconfig_with(namespace, json!({"exec": exec}))
}

fn credential(token: &str) -> Value {
    json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": token}})
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn list_and_watch_on_the_objects_kinds_in_one_namespace_are_enough() {
    let ns = namespace("rights");
    let note = object("example.com/v1", "Note", "data", json!({}));
    // Neither of these kinds may be read, and neither is.
    let skipped = [ingress("site", "nginx"), annotated(config_map("c"), "waitlint/wait", "skip")];
    let manifests = applied(&ns, &[widget("w"), note, deployment("web")]) + &stream(&skipped);
    let verbs = ["list", "watch"];
    let user = ns.user("narrow", json!([rule("example.com", &["*"], &verbs), rule("apps", &["deployments"], &verbs)]));
    let mut wait = Running::start(ns.waitlint(&["wait", FOR_EVER]).env("KUBECONFIG", user), &manifests);
    // The CRD is out of reach, but discovery shows a status subresource.
    wait.logs("waiting Widget/w: its controller has not reported");
    ns.roll_out("web");
    ns.set_condition("widget/w", "Ready", "False", "Provisioning");
    wait.logs("Provisioning");
    ns.set_condition("widget/w", "Ready", "True", "Done");
    let log = wait.ends_with(0).stderr;
    assert!(!log.contains("right") && !log.contains("forbidden"), "{log}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_missing_right_is_an_error_that_names_the_verb_and_the_resource() {
    let ns = namespace("denied");
    let manifests = applied(&ns, &[deployment("web")]);
    for (allowed, missing) in [("get", "list"), ("list", "watch")] {
        let user = ns.user(allowed, json!([rule("apps", &["deployments"], &[allowed])]));
        let ran = run(ns.waitlint(&["wait", FOR_EVER]).env("KUBECONFIG", &user), &manifests).expect_code(2);
        assert_says(&ran, &format!("no right to {missing} deployments.apps in the namespace {}", ns.name));
        let ran = run(ns.waitlint(&["wait", "--release=app"]).env("KUBECONFIG", &user), "").expect_code(2);
        assert_says(&ran, "no right to list secrets");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn without_rights_to_classes_a_first_consumer_claim_is_known_by_its_event_or_the_facts() {
    let ns = namespace("classless");
    applied(&ns, &[storage_class("hidden", "WaitForFirstConsumer")]);
    let manifests = applied(&ns, &[claim("spare", "hidden")]);
    let user = ns.user("narrow", json!([rule("", &["persistentvolumeclaims", "events"], &["list", "watch"])]));
    assert_stands(&look_as(&user, &ns, &manifests).expect_code(1), "spare", "waiting", "Pending");

    let facts = ns.folder.join("facts.yaml");
    fs::write(&facts, "{version: 1, classes: {StorageClass: [{name: hidden, waitsForConsumer: true}]}}").unwrap();
    look(&ns, &manifests, &["--kubeconfig", user.to_str().unwrap(), "--facts", facts.to_str().unwrap()]).expect_code(0);

    applied(
        &ns,
        &[event(&ns, "PersistentVolumeClaim/spare", "Normal", "WaitForFirstConsumer", "waiting for first consumer")],
    );
    look_as(&user, &ns, &manifests).expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_kubeconfig_is_merged_and_chosen_from_as_kubectl_does() {
    let ns = namespace("contexts");
    let manifests = applied(&ns, &[config_map("c")]);
    let first = ns.folder.join("first");
    let contexts =
        json!([{"name": "elsewhere", "context": {"cluster": "local", "user": "local", "namespace": "default"}}]);
    fs::write(&first, json!({"current-context": "elsewhere", "contexts": contexts}).to_string()).unwrap();
    let list = std::env::join_paths([ns.folder.join("absent"), first, ns.kubeconfig()]).unwrap();
    let wait = |args: &[&str]| {
        let mut command = ns.waitlint(&["wait", "--timeout=0"]);
        // As with kubectl, a proxy is not for a cluster on this machine.
        run(command.args(args).env("KUBECONFIG", &list).env("HTTPS_PROXY", &ns.cluster.etcd_url), &manifests)
    };
    wait(&[]).expect_code(1);
    wait(&["--context=local"]).expect_code(0);
    wait(&["--namespace", &ns.name]).expect_code(0);
    assert_says(&wait(&["--context=typo"]).expect_code(2), "no context named `typo`");
    assert_says(&wait(&["--kubeconfig=absent"]).expect_code(2), "absent: No such file");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_credential_plugin_is_run_and_run_again_when_its_token_is_refused() {
    let ns = namespace("exec");
    let manifests = applied(&ns, &[config_map("c")]);
    let file = ns.folder.join("credential");
    let kubeconfig = plugin(&ns, &format!("cat '{}'", file.display()));
    fs::write(&file, credential(ns.cluster.admin_token()).to_string()).unwrap();
    look_as(&kubeconfig, &ns, &manifests).expect_code(0);

    let proxy = Proxy::start(&ns);
    let mut config: Value = serde_json::from_slice(&fs::read(&kubeconfig).unwrap()).unwrap();
    config["clusters"][0]["cluster"] = json!({"server": proxy.server});
    fs::write(&kubeconfig, config.to_string()).unwrap();
    fs::write(&file, credential("expiring").to_string()).unwrap();
    proxy.answer(move |head| {
        let is_refused = head.contains("/configmaps") && head.contains("Bearer expiring");
        if is_refused {
            fs::write(&file, credential("renewed").to_string()).unwrap();
        }
        is_refused.then(|| response("401 Unauthorized", "", "{}"))
    });
    Running::start(ns.waitlint(&["wait", FOR_EVER]).env("KUBECONFIG", kubeconfig), &manifests).ends_with(0);
    assert!(!proxy.requests(&["/configmaps", "Bearer renewed"]).is_empty());
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn helms_own_flags_can_stand_in_for_a_kubeconfig() {
    let ns = namespace("overrides");
    let chart = chart(&ns, &[config_map("c")]);
    let deploy = |flags: &[&str]| {
        let mut command = ns.with_helm(Helm::V4, BINARY);
        command.args(["helm", "upgrade", "--install", "app"]).arg(&chart).args(["-n", &ns.name]).args(flags);
        command.args(["--kube-apiserver", &ns.cluster.server, "--kube-token", ns.cluster.admin_token()]);
        run(command.env("KUBECONFIG", "/dev/null"), "")
    };
    assert_says(&deploy(&[]).expect_code(2), "certificate");
    let authority = ns.cluster.folder().join("certs/apiserver.crt");
    deploy(&["--kube-ca-file", authority.to_str().unwrap()]).expect_code(0);
    let visitor = ["--kube-insecure-skip-tls-verify", "--kube-as-user=visitor"];
    assert_says(&deploy(&visitor).expect_code(2), "no right to list secrets");
    deploy(&[&visitor[..], &["--kube-as-group=system:masters"]].concat()).expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn credentials_never_show_in_an_error() {
    let ns = namespace("quiet");
    let manifests = stream(&[config_map("c")]);
    let refused = |kubeconfig: &Path, text: &str| {
        let ran = look_as(kubeconfig, &ns, &manifests).expect_code(2);
        assert_says(&ran, text);
        assert!(!format!("{ran:?}").contains("hunter2"), "{ran:#?}");
    };
    refused(&plugin(&ns, "echo hunter2; echo 'session expired' >&2; exit 3"), "exit status: 3. session expired");
    refused(&plugin(&ns, "echo 'status: hunter2'"), "did not print an ExecCredential");
    refused(&kubeconfig_with(&ns, json!({"token": "hunter2"})), "does not accept the credentials");
    let broken = ns.folder.join("broken");
    fs::write(&broken, "users:\n- name: a\n  user: {token: hunter2\ncontexts: [\n").unwrap();
    refused(&broken, "is malformed at line");
}
