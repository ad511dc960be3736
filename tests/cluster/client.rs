//! The cluster is reached as kubectl and Helm reach it.

use std::fs;

use serde_json::{Value, json};

use crate::objects::*;
use crate::proxy::{Proxy, response};
use crate::running::assert_says;
use crate::support::tools::Helm;
use crate::support::{BINARY, run};

#[test]
#[ignore = "needs the tools of scripts/test"]
fn proxy_url_outranks_no_proxy_and_a_sloppy_no_proxy_is_no_error() {
    let ns = namespace("proxied");
    let (manifests, proxy) = (applied(&ns, &[config_map("c")]), Proxy::start(&ns));
    proxy.answer(|_| Some(response("403 Forbidden", "", "")));
    let wait = || {
        let variables = [("HTTPS_PROXY", proxy.server.as_str()), ("NO_PROXY", "localhost, 127.0.0.1,")];
        run(ns.waitlint(&["wait", "--timeout=0"]).envs(variables), &manifests)
    };
    wait().expect_code(0);
    assert_eq!(proxy.requests(&[]), [""; 0]);

    let mut config: Value = serde_json::from_slice(&fs::read(ns.kubeconfig()).unwrap()).unwrap();
    config["clusters"][0]["cluster"]["proxy-url"] = proxy.server.as_str().into();
    fs::write(ns.kubeconfig(), config.to_string()).unwrap();
    wait().expect_code(2);
    assert!(!proxy.requests(&["CONNECT"]).is_empty());
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_credential_plugin_runs_once_and_is_told_that_nobody_can_answer() {
    let ns = namespace("once");
    let calls = ns.folder.join("calls");
    let credential =
        json!({"status": {"token": ns.cluster.admin_token(), "expirationTimestamp": "2999-01-01T02:00:00+02:00"}});
    let script = format!("echo \"$KUBERNETES_EXEC_INFO\" >>{calls:?}; echo '{credential}'");
    let mut config: Value = serde_json::from_slice(&fs::read(ns.kubeconfig()).unwrap()).unwrap();
    let manifests = applied(&ns, &[config_map("c")]);
    config["users"][0]["user"] = json!({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script], "interactiveMode": "IfAvailable",
    }});
    fs::write(ns.kubeconfig(), config.to_string()).unwrap();
    run(&mut ns.waitlint(&["wait", "--timeout=0"]), manifests).expect_code(0);
    let told: Value = serde_json::from_slice(&fs::read(calls).unwrap()).unwrap();
    assert_eq!(told["spec"], json!({"interactive": false}));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn any_way_to_name_a_release_and_any_store_will_do() {
    let ns = namespace("naming");
    let chart = chart(&ns, &[config_map("c")]);
    let install = |driver: &str, flags: &[&str]| {
        let mut command = ns.with_helm(Helm::V3, BINARY);
        command.env("HELM_MEMORY_DRIVER_DATA", "/dev/null");
        run(command.args(["helm", "install"]).arg(&chart).args(flags).env("HELM_DRIVER", driver), "").expect_code(0)
    };
    let named =
        install("secret", &["--name-template={{ randAlpha 6 | lower }}", "--description", "--verbose", "-o=json"]);
    assert_says(&named, &format!("the release {} is deployed", named.json()["name"].as_str().unwrap()));
    assert_eq!(named.json()["info"]["description"], "--verbose");
    assert_says(&install("memory", &["-g", "--take-ownership", "--timeout=.5m"]), "not watched");
}

/// A pod's account is at a fixed path, so the test mounts its own there, where no other process sees it.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the tools of scripts/test"]
fn in_a_pod_a_context_with_no_namespace_means_the_pods() {
    let ns = namespace("in-pod");
    let mut config: Value = serde_json::from_slice(&fs::read(ns.kubeconfig()).unwrap()).unwrap();
    config["contexts"][0]["context"]["namespace"].take();
    fs::write(ns.kubeconfig(), config.to_string()).unwrap();
    let script = r#"mount -t tmpfs none /run && a=/var/run/secrets/kubernetes.io/serviceaccount && mkdir -p $a &&
        echo made-up >$a/token && echo runner >$a/namespace && exec "$0" wait --release shop"#;
    let mut pod = ns.command("unshare");
    pod.args(["-rm", "sh", "-c", script, BINARY]).env_remove("POD_NAMESPACE");
    pod.envs([
        ("KUBERNETES_SERVICE_HOST", "127.0.0.1"),
        ("KUBERNETES_SERVICE_PORT", ns.cluster.server.rsplit(':').next().unwrap()),
    ]);
    assert_says(&run(&mut pod, "").expect_code(2), "in the namespace runner");
}
