//! Objects that never get ready, or that pass without being so, and the near misses.

use serde_json::{Value, json};

use crate::harness::*;

fn found_under(rule: &str, objects: &[Value]) -> Vec<String> {
    let found = findings("--waiter all", objects).into_iter().filter(|finding| finding["rule"] == rule);
    found
        .flat_map(|finding| finding["waiters"].as_array().unwrap().clone())
        .map(|waiter| waiter.as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn each_waiter_excuses_something_else() {
    let later = deployment("later").annotated(WAVE, "1");
    let suspended = job("j").with("spec.suspend", true.into());
    let on_delete = |kind| workload(kind, "w").with("spec.updateStrategy.type", "OnDelete".into());
    assert_eq!(
        found_under("paused-object", &[deployment("web").with("spec.paused", true.into())]),
        ["flux-kustomize", "kapp"]
    );
    assert_eq!(found_under("paused-object", &[suspended, later]), ["helm4", "argocd", "kapp"]);
    assert_eq!(
        found_under("never-replaced", &[on_delete("DaemonSet")]),
        ["helm4", "flux-helm", "flux-kustomize", "kapp"]
    );
    assert_eq!(found_under("never-replaced", &[on_delete("StatefulSet")]), ["kapp"]);
    assert_eq!(
        found_under("hollow-rollout", &[on_delete("StatefulSet")]),
        ["helm3", "helm4", "flux-helm", "flux-kustomize"]
    );
    assert_eq!(found_under("unwaited-job", &[job("j")]), ["helm3", "helm4"]);
    assert_eq!(
        found_under("collected-job", &[job("j").with("spec.ttlSecondsAfterFinished", 0.into()), deployment("web")]),
        ["helm4", "argocd", "kapp"]
    );
}

#[test]
fn a_claim_needs_a_consumer_only_if_its_class_may_wait_for_one() {
    let claim = volume_claim("data-db-0").with("spec.storageClassName", "fast".into());
    let class = |mode: &str| storage_class("fast").with("volumeBindingMode", mode.into());
    let lazy = vec![claim.clone(), class("WaitForFirstConsumer")];
    assert_eq!(
        faults("helm4", std::slice::from_ref(&claim)),
        ["warning unbound-claim PersistentVolumeClaim/data-db-0"]
    );
    assert_eq!(faults("helm4", &lazy), ["error unbound-claim PersistentVolumeClaim/data-db-0"]);
    assert_eq!(faults("helm4", &[claim.clone(), class("Immediate")]), NONE);
    assert_eq!(faults("helm4", &[claim.with("spec.volumeName", "disk".into()), class("WaitForFirstConsumer")]), NONE);

    let set = workload("StatefulSet", "db").with("spec.volumeClaimTemplates", json!([volume_claim("data")]));
    assert_eq!(faults("helm4", &and(lazy.clone(), set)), NONE);
    assert_eq!(faults("helm4", &and(lazy.clone(), widget().with("spec.storage.claim", "data-db-0".into()))), NONE);
    let seed =
        job("seed").pod("volumes", json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data-db-0"}}]));
    assert_eq!(
        faults("helm4", &and(lazy, seed.annotated(HOOK, "post-install"))),
        ["error unbound-claim PersistentVolumeClaim/data-db-0"]
    );
}

#[test]
fn a_hook_pod_must_be_able_to_end() {
    let pod = object("v1", "Pod", "p").with("spec.containers", json!([container("main", json!({}))]));
    assert_eq!(faults("helm4", &[pod.clone().annotated(HOOK, "pre-install")]), ["error run-once-pod Pod/p"]);
    assert_eq!(everything("all", &[pod]), NONE);
}

#[test]
fn a_request_may_come_from_a_limit_or_a_limit_range() {
    let scaler = object("autoscaling/v1", "HorizontalPodAutoscaler", "web")
        .with("spec.maxReplicas", 3.into())
        .with("spec.scaleTargetRef", json!({"kind": "Deployment", "name": "web"}));
    let limited =
        deployment("web").pod("containers", json!([container("main", json!({"resources": {"limits": {"cpu": 1}}}))]));
    let range = object("v1", "LimitRange", "r")
        .with("spec.limits", json!([{"type": "Container", "defaultRequest": {"cpu": "100m"}}]));
    assert_eq!(found_under("unhealthy-autoscaler", &[scaler.clone(), deployment("web")]), ["argocd"]);
    assert_eq!(faults("argocd", &[scaler.clone(), limited]), NONE);
    assert_eq!(faults("argocd", &[scaler, deployment("web"), range]), NONE);
}

#[test]
fn a_budget_is_reported_only_where_it_cannot_be_worked_out() {
    let budget = |key: &str, value: Value| {
        object("policy/v1", "PodDisruptionBudget", "w")
            .with("spec", json!({key: value, "selector": {"matchLabels": {"app": "w"}}}))
    };
    assert_eq!(
        found_under("unhealthy-budget", &[budget("minAvailable", "50%".into()), workload("DaemonSet", "w")]),
        ["argocd"]
    );
    assert_eq!(faults("argocd", &[budget("minAvailable", 1.into()), workload("DaemonSet", "w")]), NONE);
    assert_eq!(faults("argocd", &[budget("maxUnavailable", 0.into()), deployment("w")]), NONE);
}

#[test]
fn nothing_is_said_of_a_kind_that_is_nowhere_described() {
    assert_eq!(everything("all", &[widget()]), NONE);
}

#[test]
fn a_helm_repository_of_type_oci_needs_no_status() {
    let repository = object("source.toolkit.fluxcd.io/v1", "HelmRepository", "charts")
        .with("spec", json!({"type": "oci", "url": "oci://example.com/charts"}));
    assert_eq!(everything("all", &[repository]), NONE);
}

#[test]
fn an_autoscaler_needs_a_target_that_scales() {
    let scaler = |kind: &str| {
        object("autoscaling/v2", "HorizontalPodAutoscaler", "h")
            .with("spec.maxReplicas", 3.into())
            .with("spec.scaleTargetRef", json!({"kind": kind, "name": "w"}))
    };
    assert_eq!(faults("argocd", &[scaler("DaemonSet")]), ["error unhealthy-autoscaler HorizontalPodAutoscaler/h"]);
    assert_eq!(
        faults("argocd", &[scaler("StatefulSet"), deployment("w")]),
        ["warning unhealthy-autoscaler HorizontalPodAutoscaler/h"]
    );
    assert_eq!(faults("argocd", &[scaler("Deployment")]), NONE);
}

#[test]
fn kstatus_cannot_read_conditions_of_another_shape() {
    let with_conditions = |conditions: Value| {
        let version = json!({"name": "v1", "subresources": {"status": {}}})
            .with("schema.openAPIV3Schema.properties.status.properties.conditions", conditions);
        let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com").with(
            "spec",
            json!({"group": "example.com", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version]}),
        );
        found_under("unreadable-status", &[crd, widget()])
    };
    let listing = |status: &str| json!({"type": "array", "items": {"type": "object", "properties": {"status": {"type": status}}}});
    assert_eq!(with_conditions(json!({"type": "object"})), ["helm4", "flux-helm", "flux-kustomize"]);
    assert_eq!(with_conditions(listing("boolean")), ["helm4", "flux-helm", "flux-kustomize"]);
    assert_eq!(with_conditions(listing("string")), NONE);
}
