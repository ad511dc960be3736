//! Is the pod admitted?

use serde_json::json;

use super::{Change, after, claim, flow, hook, namespace, on, quota, running};
use crate::harness::{Build, NONE, deployment, faults, load_balancer, object};

const REFUSED: [&str; 1] = ["error refused-pod Deployment/web"];

#[test]
fn each_pod_security_level_refuses_what_it_forbids() {
    let level = |name: &str| on(&[namespace(&format!("{{pod-security.kubernetes.io/enforce: {name}}}"))]);
    for forbidden in [
        deployment("web").pod("hostPID", true.into()),
        deployment("web").pod("volumes", flow("[{name: logs, hostPath: {path: /var/log}}]")),
        running(deployment("web"), "securityContext: {privileged: true}"),
        running(deployment("web"), "securityContext: {capabilities: {add: [NET_ADMIN]}}"),
    ] {
        assert_eq!(level("baseline").faults("helm4", std::slice::from_ref(&forbidden)), REFUSED, "{forbidden}");
        assert_eq!(level("privileged").faults("helm4", &[forbidden]), NONE);
    }
    assert_eq!(level("baseline").faults("helm4", &[deployment("web")]), NONE);
    assert_eq!(level("restricted").faults("helm4", &[deployment("web")]), REFUSED);
    let hardened =
        running(deployment("web"), "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}")
            .pod("securityContext", flow("{runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}"));
    assert_eq!(level("restricted").faults("helm4", &[hardened]), NONE);
}

#[test]
fn a_webhook_that_changes_pods_makes_it_a_warning() {
    let mutator = object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "defaults")
        .with("webhooks", flow("[{rules: [{resources: [pods]}]}]"));
    let cluster = on(&[namespace("{pod-security.kubernetes.io/enforce: restricted}"), mutator]);
    assert_eq!(cluster.faults("helm4", &[deployment("web")]), ["warning refused-pod Deployment/web"]);
}

#[test]
fn a_quota_of_the_release_holds_only_once_it_is_applied() {
    let release = |event: &str| [quota("{limits.memory: 1Gi}"), hook("seed", event)];
    assert_eq!(faults("helm3", &release("pre-install")), NONE);
    assert_eq!(faults("helm3", &release("post-install")), ["error refused-pod Job/seed"]);
}

#[test]
fn a_hook_after_the_wait_gets_only_what_the_workloads_leave() {
    let web = deployment("web").with("spec.strategy.type", "Recreate".into());
    let release = |event: &str| [web.clone(), hook("seed", event)];
    assert_eq!(on(&[quota("{pods: 1}")]).faults("helm4", &release("pre-install")), NONE);
    assert_eq!(on(&[quota("{pods: 1}")]).faults("helm4", &release("post-install")), ["error refused-pod Job/seed"]);
    assert_eq!(on(&[quota("{pods: 2}")]).faults("helm4", &release("post-install")), NONE);
}

#[test]
fn a_limit_range_gives_the_defaults_that_a_quota_wants_and_has_bounds_of_its_own() {
    let range = object("v1", "LimitRange", "defaults")
        .with("spec.limits", flow("[{type: Container, default: {cpu: 500m}, max: {cpu: 2}}]"));
    let cluster = on(&[quota("{requests.cpu: 4}"), range]);
    assert_eq!(cluster.faults("helm4", &[deployment("web")]), NONE);
    for resources in ["{limits: {cpu: 3}}", "{requests: {cpu: 1}}"] {
        assert_eq!(cluster.faults("helm4", &[running(deployment("web"), &format!("resources: {resources}"))]), REFUSED);
    }
}

#[test]
fn replicas_must_fit_in_what_others_leave_of_the_quota() {
    let web = |replicas: u64| {
        deployment("web").with("spec.replicas", replicas.into()).with("spec.strategy.type", "Recreate".into())
    };
    let cluster = on(&[quota("{pods: 5}").with("status.used.pods", "4".into())]);
    let upgrade = Change { before: Some(vec![web(2)]), ..cluster.clone() };
    assert_eq!(upgrade.faults("helm4", &[web(3)]), NONE);
    assert_eq!(upgrade.faults("helm4", &[web(4)]), REFUSED);
    assert_eq!(cluster.faults("helm4", &[web(2)]), ["warning refused-pod Deployment/web"]);
    assert_eq!(cluster.faults("helm4", &[web(6)]), REFUSED);
}

#[test]
fn an_upgrade_that_makes_no_pod_meets_no_obstacle() {
    let change = Change { cluster: vec![quota("{requests.cpu: 4}")], ..after(&[deployment("web")]) };
    assert_eq!(change.findings("helm4", &[deployment("web")])[0]["when"], json!(["install"]));
}

#[test]
fn a_quota_on_objects_refuses_the_write() {
    let cluster = on(&[quota("{services.loadbalancers: 0, requests.storage: 500Mi}")]);
    assert_eq!(
        cluster.faults("helm4", &[load_balancer("edge"), claim("data", "ReadWriteMany")])[..2],
        ["error refused-object Service/edge", "error refused-object PersistentVolumeClaim/data"]
    );
}

#[test]
fn a_priority_class_must_exist() {
    let cluster = on(&[object("scheduling.k8s.io/v1", "PriorityClass", "high")]);
    let web = |class: &str| [deployment("web").pod("priorityClassName", class.into())];
    assert_eq!(cluster.faults("helm4", &web("urgent")), REFUSED);
    assert_eq!(cluster.faults("helm4", &web("high")), NONE);
}
