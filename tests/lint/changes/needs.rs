//! The needs that scripts, connection strings and routes show, and how a deadlock is told.

use serde_json::Value;

use super::{flow, hook, running};
use crate::harness::{Build, NONE, WAVE, deployment, faults, findings, job, object, secret, service};

const WEB_WAITS: [&str; 1] = ["warning deadlock Deployment/web"];

fn polling(container: &str) -> Value {
    deployment("web").pod("initContainers", flow(&format!("[{{name: first, image: app, {container}}}]")))
}

#[test]
fn a_host_is_found_in_each_form_of_connection_string() {
    for text in ["host=db port=5432", "User=shop;Server=tcp:db,1433;", "jdbc:postgresql://db:5432/shop"] {
        let inline = running(hook("seed", "pre-install"), &format!("env: [{{name: DB_DSN, value: '{text}'}}]"));
        assert_eq!(
            faults("helm3", &[service("db"), deployment("db"), inline]),
            ["warning deadlock Job/seed"],
            "{text}"
        );
    }
    let dsn = secret("dsn").with("data.url", "aG9zdD1kYg==".into()).annotated("helm.sh/hook", "pre-install");
    let seed =
        running(hook("seed", "pre-install"), "env: [{name: DB_URL, valueFrom: {secretKeyRef: {name: dsn, key: url}}}]");
    assert_eq!(faults("helm3", &[service("db"), deployment("db"), dsn, seed]), ["warning deadlock Job/seed"]);
}

#[test]
fn an_init_container_waits_for_the_work_of_a_late_job() {
    let web = polling("args: [wait-for-db, --migrations]");
    assert_eq!(faults("helm4", &[web.clone(), hook("migrate", "post-install,post-upgrade")]), WEB_WAITS);
    assert_eq!(faults("helm4", &[web.clone(), job("migrate")]), NONE);
    assert_eq!(
        faults(
            "helm4",
            &[web, hook("migrate", "pre-install").annotated("helm.sh/hook-delete-policy", "hook-succeeded")]
        ),
        NONE
    );
    assert_eq!(faults("helm4", &[polling("args: [wait-for-db]"), hook("migrate", "post-install")]), NONE);
}

#[test]
fn a_secret_that_a_job_writes_is_needed_from_that_job() {
    let maker = |event: &str| {
        running(hook("keys", event), "command: [sh, -c, \"NAME=tls\\nkubectl create secret generic ${NAME}\"]")
    };
    assert_eq!(faults("helm4", &[deployment("web").mounting("tls"), maker("post-install")]), WEB_WAITS);
    assert_eq!(faults("helm4", &[deployment("web").mounting("tls"), maker("pre-install")]), NONE);
    let web =
        polling("command: [sh, -c, 'until test -s /v/ca; do sleep 1; done'], volumeMounts: [{name: v, mountPath: /v}]");
    assert_eq!(faults("helm4", &[web.mounting("tls"), secret("tls"), maker("post-install")]), WEB_WAITS);
}

#[test]
fn a_route_needs_the_service_that_an_operator_makes() {
    let route = object("gateway.networking.k8s.io/v1", "HTTPRoute", "traces")
        .with("spec.rules", flow("[{backendRefs: [{name: traces-collector}]}]"));
    let collector = object("opentelemetry.io/v1beta1", "OpenTelemetryCollector", "traces").annotated(WAVE, "1");
    assert_eq!(faults("argocd", &[route, collector]), ["error deadlock HTTPRoute/traces"]);
}

#[test]
fn a_deadlock_names_all_that_is_lacking_and_all_that_must_move() {
    let account = object("v1", "ServiceAccount", "runner");
    let seed = |event: &str| hook("seed", event).mounting("key").pod("serviceAccountName", "runner".into());
    let message =
        findings("--waiter helm3", &[account.clone(), secret("key"), seed("pre-install")])[0]["message"].to_string();
    assert!(message.contains("ServiceAccount/runner") && message.contains("Secret/key"), "{message}");

    let web = polling("command: [kubectl, wait, job/seed]");
    let help =
        findings("--waiter helm3", &[web.clone(), account.clone(), secret("key"), seed("post-install")])[0]["help"]
            .to_string();
    assert!(help.contains("ServiceAccount/runner, Secret/key must be there as early"), "{help}");
    let help = findings("--waiter helm3", &[web, account, secret("key"), seed("pre-install")])[0]["help"].to_string();
    assert!(!help.contains("post-install"), "{help}");
}

#[test]
fn a_server_is_never_advised_to_become_a_hook() {
    let seed = running(
        hook("seed", "pre-install,pre-upgrade"),
        "args: [curl, $(MASTER)], env: [{name: MASTER, value: 'db:443'}]",
    );
    let help = findings("--waiter helm3", &[service("db"), deployment("db"), seed])[0]["help"].clone();
    assert_eq!(
        help,
        "Make Job/seed a `post-install,pre-upgrade` hook, or an ordinary object if the workloads need its work."
    );
}
