//! Stages against needs: hooks, waves, webhooks and APIs.

use serde_json::{Value, json};

use crate::harness::*;

const DEADLOCK: [&str; 1] = ["error deadlock Deployment/web"];

fn pre(object: Value) -> Value {
    object.annotated(HOOK, "pre-install,pre-upgrade")
}

fn post(object: Value) -> Value {
    object.annotated(HOOK, "post-install")
}

#[test]
fn each_way_of_naming_a_secret_is_a_need_unless_optional() {
    let containers = |key: &str, list: Value| json!([container("reader", json!({key: list}))]);
    for optional in [false, true] {
        let named = json!({"name": "key", "optional": optional});
        let one_key = named.clone().with("key", "k".into());
        for (key, value) in [
            ("volumes", json!([{"name": "v", "projected": {"sources": [{"secret": named}]}}])),
            ("containers", containers("env", json!([{"name": "K", "valueFrom": {"secretKeyRef": one_key}}]))),
            ("initContainers", containers("envFrom", json!([{"secretRef": named}]))),
        ] {
            let found = faults("helm4", &[deployment("web").mounting("other").pod(key, value), post(secret("key"))]);
            assert_eq!(found, if optional { &NONE[..] } else { &DEADLOCK }, "{key}");
        }
    }
}

#[test]
fn a_namesake_elsewhere_or_a_workload_with_no_pods_is_no_need() {
    let elsewhere = post(secret("key")).with("metadata.namespace", "other".into());
    assert_eq!(
        faults("helm4", &[deployment("web").mounting("key"), elsewhere]),
        ["warning pod-never-starts Deployment/web"]
    );
    assert_eq!(
        faults("helm4", &[deployment("web").mounting("key").with("spec.replicas", 0.into()), post(secret("key"))]),
        NONE
    );
}

#[test]
fn helm_hooks_mean_nothing_to_kapp_or_a_kustomization() {
    let objects = [deployment("web").mounting("key"), post(secret("key"))];
    for waiter in ["helm3", "helm4", "flux-helm", "argocd"] {
        assert_eq!(faults(waiter, &objects), DEADLOCK, "{waiter}");
    }
    for waiter in ["kapp", "flux-kustomize"] {
        assert_eq!(faults(waiter, &objects), NONE, "{waiter}");
    }
}

#[test]
fn a_chain_runs_through_what_a_controller_creates() {
    let issuer = post(object("cert-manager.io/v1", "Issuer", "issuer").with("spec.selfSigned", json!({})));
    let found = findings("--waiter helm3", &[deployment("web").mounting("tls"), certificate("tls"), issuer]);
    assert_eq!(brief(&found[0]), DEADLOCK[0]);
    let steps = found[0]["details"].to_string();
    assert!(
        steps.contains("mounts Secret/tls, which comes from Certificate/tls")
            && steps.contains("Certificate/tls needs Issuer/issuer"),
        "{steps}"
    );
}

#[test]
fn hooks_of_equal_weight_go_by_name_and_then_by_kind() {
    let under = |name: &str| faults("helm3", &[pre(job("m").mounting(name)), pre(secret(name))]);
    assert_eq!(under("z"), ["error deadlock Job/m"]);
    assert_eq!(under("a"), NONE);
    assert_eq!(under("m"), NONE);
}

#[test]
fn a_hook_that_is_deleted_or_never_runs_meets_no_need() {
    let deleted = pre(secret("key")).annotated("helm.sh/hook-delete-policy", "hook-succeeded");
    assert_eq!(faults("helm4", &[deployment("web").mounting("key"), deleted.clone()]), DEADLOCK);
    assert_eq!(faults("helm4", &[pre(job("migrate").mounting("key")), deleted]), NONE);
    assert_eq!(
        faults("helm4", &[deployment("web").mounting("key"), secret("key").annotated(HOOK, "pre-upgrade")]),
        DEADLOCK
    );
}

#[test]
fn an_upgrade_hook_finds_what_the_install_left() {
    assert_eq!(
        faults("helm4", &[job("migrate").mounting("key").annotated(HOOK, "post-install,pre-upgrade"), secret("key")]),
        NONE
    );
}

#[test]
fn an_early_hook_may_need_its_rights_or_its_database() {
    let binding = object("rbac.authorization.k8s.io/v1", "RoleBinding", "b")
        .with("roleRef", json!({"kind": "Role", "name": "r"}))
        .with("subjects", json!([{"kind": "ServiceAccount", "name": "a"}]));
    let account = pre(object("v1", "ServiceAccount", "a"));
    assert_eq!(
        faults("helm4", &[pre(job("m").pod("serviceAccountName", "a".into())), account, binding]),
        ["warning deadlock Job/m"]
    );

    let with = |fields: Value| {
        faults(
            "helm4",
            &[pre(job("m").pod("containers", json!([container("main", fields)]))), service("db"), deployment("db")],
        )
    };
    assert_eq!(
        with(json!({"env": [{"name": "DATABASE_URL", "value": "postgres://app@db.shop.svc:5432/app"}]})),
        ["warning deadlock Job/m"]
    );
    assert_eq!(
        with(json!({"command": ["sh", "-c", "until nc -z db 5432; do sleep 1; done"]})),
        ["warning deadlock Job/m"]
    );
    assert_eq!(with(json!({"args": ["create-certificate", "--host=db,db.shop.svc"]})), NONE);
    assert_eq!(with(json!({"env": [{"name": "DB_HOST", "value": "db.example.com"}]})), NONE);
}

#[test]
fn init_containers_that_wait_for_each_other_are_one_finding() {
    let waiting = |name: &str, other: &str| {
        deployment(name).pod(
            "initContainers",
            json!([container("wait", json!({"command": ["kubectl", "rollout", "status", format!("deploy/{other}")]}))]),
        )
    };
    assert_eq!(faults("kapp", &[waiting("web", "api"), waiting("api", "web")]), DEADLOCK);
}

#[test]
fn kapp_waits_only_along_its_change_rules() {
    let after =
        |group: &str| secret("key").annotated("kapp.k14s.io/change-rule", &format!("upsert after upserting {group}"));
    let member = |name: &str| deployment(name).annotated("kapp.k14s.io/change-group", name);
    assert_eq!(faults("kapp", &[member("web").mounting("key"), member("db"), after("web")]), DEADLOCK);
    assert_eq!(faults("kapp", &[member("web").mounting("key"), member("db"), after("db")]), NONE);
}

#[test]
fn a_webhook_is_matched_as_the_api_server_would_but_for_its_version() {
    let refused = |extra: Value| !faults("helm4", &and(webhook("example.com", "widgets", extra), widget())).is_empty();
    assert!(refused(json!({})));
    assert!(refused(json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "shop"}}})));
    assert!(refused(json!({"matchConditions": [{"name": "c", "expression": "object.metadata.name == 'zed'"}]})));
    assert!(!refused(json!({"failurePolicy": "Ignore"})));
    assert!(!refused(json!({"objectSelector": {"matchLabels": {"checked": "always"}}})));
    assert!(!refused(json!({"namespaceSelector": {"matchExpressions": [{"key": "opted-in", "operator": "Exists"}]}})));
    assert!(!refused(json!({"matchConditions": [{"name": "c", "expression": "object.metadata.name != 'zed'"}]})));
    assert!(!refused(json!({"clientConfig": {"url": "https://example.com/"}})));
    assert!(!refused(
        json!({"rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["UPDATE"]}]})
    ));
}

#[test]
fn each_waiter_has_its_own_place_for_webhook_configurations() {
    let objects = and(webhook("example.com", "gadgets", json!({})), object("example.com/v1", "Gadget", "zed"));
    assert_eq!(faults("helm4", &objects), ["warning webhook-order Gadget/zed"]);
    assert_eq!(faults("helm3", &objects), NONE);
    assert_eq!(faults("flux-kustomize", &objects), NONE);
    assert_eq!(
        faults("helm3", &and(webhook("example.com", "widgets", json!({})), widget())),
        ["warning webhook-order Widget/zed"]
    );
}

#[test]
fn a_backend_in_a_later_wave_is_an_error() {
    let mut objects = and(webhook("example.com", "widgets", json!({})), widget().annotated(WAVE, "1"));
    assert_eq!(faults("argocd", &objects), NONE);
    objects[0] = deployment("checker").annotated(WAVE, "2");
    assert_eq!(faults("argocd", &objects), ["error webhook-order Widget/zed"]);
}

#[test]
fn a_webhook_beside_its_own_pods_is_a_race() {
    assert_eq!(faults("helm4", &webhook("", "pods", json!({}))), ["warning webhook-blocks-pods Deployment/checker"]);
}

#[test]
fn an_aggregated_api_needs_its_backend() {
    let api = object("apiregistration.k8s.io/v1", "APIService", "v1.example.com")
        .with(
            "spec",
            json!({"group": "example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1}),
        )
        .with("spec.service", json!({"name": "api", "namespace": "shop"}));
    let late = [api.clone().annotated(WAVE, "-1"), service("api"), deployment("api")];
    assert_eq!(faults("argocd", &late), ["error deadlock APIService/v1.example.com"]);
    assert_eq!(
        faults("helm4", &[api.clone(), service("api"), deployment("api"), widget()]),
        ["error applied-too-early Widget/zed"]
    );
    assert_eq!(faults("helm4", &[api, service("api"), deployment("api"), post(widget())]), NONE);
}

#[test]
fn a_crd_is_a_template_only_where_its_source_says_so() {
    let crd = widget_crd(json!({"type": "object"}));
    let from = |source: &str, resource: Value| {
        let text = yaml(&[crd.clone(), resource]).replacen("---\n", &format!("---\n{source}\n"), 1);
        findings_in("--waiter helm3,argocd", &text).iter().map(brief).collect::<Vec<_>>()
    };
    assert_eq!(from("# Source: shop/templates/crds/widget.yaml", widget()), ["error applied-too-early Widget/zed"]);
    assert_eq!(from("# Source: shop/templates/crd.yaml", post(widget())), NONE);
    assert_eq!(from("# Source: shop/charts/crds/crds/widget.yaml", widget()), NONE);
    assert_eq!(from("", widget()), NONE);
}

#[test]
fn only_helm_trips_on_a_namespace_that_comes_later() {
    let objects = [json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}), pre(secret("key"))];
    assert_eq!(faults("helm4", &objects), ["warning applied-too-early Secret/key"]);
    assert_eq!(faults("argocd", &objects), NONE);
}

#[test]
fn a_wave_over_an_object_with_no_health_check_waits_for_nothing() {
    let objects = vec![application("first"), application("second").annotated(WAVE, "1")];
    assert_eq!(faults("argocd", &objects), ["warning wave-without-health Application/first"]);
    let snippet = findings("--waiter argocd", &objects)[0]["snippet"].as_str().unwrap().to_owned();
    let settings = object("v1", "ConfigMap", "argocd-cm").with("data", read(&snippet)[0]["data"].clone());
    assert_eq!(everything("argocd", &and(objects, settings)), NONE);
}

#[test]
fn depends_on_is_checked_within_one_kind() {
    let release = |name: &str, other: &str| {
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name)
            .with("spec", json!({"interval": "1h", "dependsOn": [{"name": other}]}))
    };
    assert_eq!(faults("helm3", &[release("a", "b"), release("b", "a")]), ["error depends-on-cycle HelmRelease/a"]);
    assert_eq!(faults("flux-kustomize", &[release("a", "a")]), ["error depends-on-cycle HelmRelease/a"]);
    let other_kind = flux_kustomization("b");
    assert_eq!(
        faults("flux-kustomize", &[release("a", "b"), other_kind]),
        ["warning depends-on-wrong-kind HelmRelease/a"]
    );
}
