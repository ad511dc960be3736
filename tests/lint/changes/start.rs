//! Does the pod start, and get ready or end?

use serde_json::Value;

use super::{after, flow, hook, running};
use crate::harness::{Build, NONE, deployment, faults, job, object, secret, service};

fn reading(key: &str) -> Value {
    running(deployment("web"), &format!("env: [{{name: A, valueFrom: {{secretKeyRef: {{name: db, {key}}}}}}}]"))
}

#[test]
fn a_key_is_missed_only_where_nothing_may_add_it() {
    let db = secret("db").with("stringData.user", "shop".into());
    assert_eq!(faults("helm4", &[db.clone(), reading("key: password")]), ["error pod-never-starts Deployment/web"]);
    assert_eq!(faults("helm4", &[db.clone(), reading("key: password, optional: true")]), NONE);
    assert_eq!(faults("helm4", &[secret("db"), reading("key: password")]), NONE);
    let filler = running(job("fill"), "command: [sh, -c, 'kubectl -n shop patch secret db -p \"$P\"']");
    assert_eq!(faults("helm4", &[db, reading("key: password"), filler]), NONE);
}

#[test]
fn a_name_that_is_like_an_unused_one_is_doubted() {
    let doubted = ["warning pod-never-starts Deployment/web"];
    assert_eq!(faults("helm4", &[secret("shop-keys"), deployment("web").mounting("keys")]), doubted);
    assert_eq!(faults("helm4", &[secret("shop-tls"), deployment("web").mounting("keys")]), NONE);
    assert_eq!(
        faults(
            "helm4",
            &[secret("shop-keys"), deployment("web").mounting("keys"), deployment("api").mounting("shop-keys")]
        ),
        NONE
    );
    let account = object("v1", "ServiceAccount", "shop");
    assert_eq!(faults("helm4", &[account, deployment("web").pod("serviceAccountName", "runner".into())]), doubted);
}

#[test]
fn a_secret_that_this_revision_drops_is_missed() {
    let before = [secret("keys"), deployment("web").mounting("keys")];
    let web = deployment("web").mounting("keys").with("spec.replicas", 2.into());
    assert_eq!(after(&before).faults("helm4", &[web]), ["warning pod-never-starts Deployment/web"]);
}

#[test]
fn a_liveness_probe_on_an_unknown_port_does_no_harm() {
    assert_eq!(faults("helm4", &[running(deployment("web"), "livenessProbe: {httpGet: {port: http}}")]), NONE);
}

#[test]
fn an_obstacle_counts_only_where_something_waits() {
    let broken = running(job("seed"), "securityContext: {runAsNonRoot: true, runAsUser: 0}");
    assert_eq!(faults("helm3", std::slice::from_ref(&broken)), NONE);
    assert_eq!(faults("flux-helm", std::slice::from_ref(&broken)), ["error pod-never-starts Job/seed"]);
    let web =
        deployment("web").pod("initContainers", flow("[{name: w, image: k, command: [kubectl, wait, job/seed]}]"));
    assert_eq!(faults("helm3", &[broken, web]), ["error pod-never-starts Deployment/web"]);
}

#[test]
fn a_sidecar_is_harmless_once_something_stops_it() {
    let with = |command: &str| {
        let containers = format!(
            "[{{name: main, image: app, command: [sh, -c, '{command}']}}, {{name: p, image: envoyproxy/envoy:v1}}]"
        );
        [hook("seed", "pre-install").pod("containers", flow(&containers))]
    };
    assert_eq!(faults("helm3", &with("seed")), ["warning endless-job Job/seed"]);
    assert_eq!(faults("helm3", &with("seed; curl -X POST localhost:9901/quitquitquit")), NONE);
    let vault = |only: &str| {
        let marks = format!(
            "{{vault.hashicorp.com/agent-inject: 'true', vault.hashicorp.com/agent-pre-populate-only: '{only}'}}"
        );
        [hook("seed", "pre-install").with("spec.template.metadata.annotations", flow(&marks))]
    };
    assert_eq!(faults("helm3", &vault("false")), ["warning endless-job Job/seed"]);
    assert_eq!(faults("helm3", &vault("true")), NONE);
}

#[test]
fn an_egress_policy_must_allow_the_service_and_its_name() {
    let release = |rules: &str| {
        let spec = format!("{{podSelector: {{}}, policyTypes: [Egress], egress: [{rules}]}}");
        let policy = object("networking.k8s.io/v1", "NetworkPolicy", "egress").with("spec", flow(&spec));
        [policy, service("db"), deployment("db"), running(hook("seed", "post-install"), "args: [--url=http://db:443]")]
    };
    let (to_db, to_dns) = ("{to: [{podSelector: {matchLabels: {app: db}}}]}", "{ports: [{port: 53}]}");
    for rules in ["", to_db, to_dns] {
        assert_eq!(faults("helm3", &release(rules)), ["warning blocked-connection Job/seed"], "{rules}");
    }
    assert_eq!(faults("helm3", &release(&format!("{to_db}, {to_dns}"))), NONE);
}

#[test]
fn a_subcharts_secret_is_known_by_its_keys() {
    let db = secret("shop-db").with("stringData.password", "x".into());
    let web = |key: &str| {
        running(
            deployment("web"),
            &format!("env: [{{name: A, valueFrom: {{secretKeyRef: {{name: shop-web-db, key: {key}}}}}}}]"),
        )
    };
    let release = |key: &str| [db.clone(), deployment("db").mounting("shop-db"), web(key)];
    assert_eq!(faults("helm4", &release("password")), ["warning pod-never-starts Deployment/web"]);
    assert_eq!(faults("helm4", &release("token")), NONE);
}

#[test]
fn a_hook_lacks_what_its_workload_has() {
    let seed = running(hook("seed", "pre-install"), "args: [seed]");
    for (key, value, rule) in
        [("imagePullSecrets", "[{name: pull}]", "pod-never-starts"), ("tolerations", "[{key: pool}]", "unplaced-pod")]
    {
        let web = deployment("web").pod(key, flow(value));
        assert_eq!(faults("helm3", &[web.clone(), seed.clone()]), [format!("warning {rule} Job/seed")]);
        assert_eq!(faults("helm3", &[web, seed.clone().pod(key, flow(value))]), NONE);
    }
}

#[test]
fn a_pod_that_serves_never_ends_for_argo_cd() {
    let spec =
        "{restartPolicy: OnFailure, containers: [{name: main, image: db, readinessProbe: {tcpSocket: {port: 1}}}]}";
    let server = [object("v1", "Pod", "db").with("spec", flow(spec))];
    assert_eq!(faults("argocd", &server), ["warning run-once-pod Pod/db"]);
    assert_eq!(faults("helm3", &server), NONE);
}

#[test]
fn a_secret_is_doubted_where_a_controller_makes_another_or_it_lies_elsewhere() {
    let doubted = ["warning pod-never-starts Deployment/web"];
    let certificate = crate::harness::certificate("shop-tls");
    assert_eq!(faults("helm3", &[certificate, deployment("web").mounting("tls")]), doubted);
    assert_eq!(
        faults("helm3", &[secret("tls").with("metadata.namespace", "depot".into()), deployment("web").mounting("tls")]),
        doubted
    );
}

#[test]
fn a_volume_that_the_containers_pass_over_is_not_needed() {
    let volumes = flow("[{name: tmp, emptyDir: {}}, {name: key, secret: {secretName: key}}]");
    let seed = |mount: &str| {
        running(hook("seed", "pre-install"), &format!("volumeMounts: [{{name: {mount}, mountPath: /data}}]"))
            .pod("volumes", volumes.clone())
    };
    assert_eq!(faults("helm3", &[secret("key"), seed("tmp")]), NONE);
    assert_eq!(faults("helm3", &[secret("key"), seed("key")]), ["error deadlock Job/seed"]);
}

#[test]
fn a_file_of_kinds_adds_sidecars_and_injectors_to_the_built_in_ones() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("products.yaml");
    let products = "{sidecarImages: [shipper], injectors: [{name: Acme, key: acme.io/inject, enabled: always}]}";
    std::fs::write(&file, format!("version: 1\nproducts: {products}\n")).unwrap();
    let extended = format!("helm3 --rules {}", file.display());
    let beside = |image: &str| {
        let containers = format!("[{{name: main, image: app}}, {{name: side, image: {image}}}]");
        [hook("seed", "pre-install").pod("containers", flow(&containers))]
    };
    let injected =
        [hook("seed", "pre-install").with("spec.template.metadata.labels", flow("{acme.io/inject: always}"))];
    for release in [beside("acme/shipper"), injected] {
        assert_eq!(faults("helm3", &release), NONE);
        assert_eq!(faults(&extended, &release), ["warning endless-job Job/seed"]);
    }
    assert_eq!(faults(&extended, &beside("envoy")), ["warning endless-job Job/seed"]);
}
