//! Does a second run work, and does the uninstall end?

use serde_json::json;

use super::{after, flow, hook, running};
use crate::harness::{Build, HOOK, NONE, deployment, faults, findings, object, rendered, secret};

const POLICY: &str = "helm.sh/hook-delete-policy";

#[test]
fn a_hook_that_is_never_deleted_can_be_created_only_once() {
    let key = [secret("key").annotated(HOOK, "pre-install,pre-upgrade").annotated(POLICY, "hook-failed")];
    assert_eq!(faults("helm3", &key), ["warning leftover-hook Secret/key"]);
    assert_eq!(after(&key).faults("helm3", &key), ["error leftover-hook Secret/key"]);
    assert_eq!(after(&key).faults("helm4", &key), NONE);
}

#[test]
fn a_failed_job_is_in_the_way_unless_something_removes_it() {
    let with = |name: &str, policy: &str| hook(name, "pre-upgrade").annotated(POLICY, policy);
    assert_eq!(faults("helm4", &[with("seed", "hook-succeeded,hook-failed")]), NONE);
    assert_eq!(faults("helm4", &[with("seed-12", "hook-succeeded")]), NONE);
    assert_eq!(
        faults("helm4", &[with("seed", "hook-succeeded").with("spec.ttlSecondsAfterFinished", 60.into())]),
        NONE
    );
    let fixed = rendered("argocd --unsafe-fixes", &[with("seed", "hook-succeeded")]);
    assert_eq!(fixed[0]["metadata"]["annotations"][POLICY], "hook-succeeded,before-hook-creation");
}

#[test]
fn a_finalizer_or_a_namespaces_content_holds_a_hook() {
    let held = secret("key")
        .annotated(HOOK, "pre-install,pre-upgrade")
        .with("metadata.finalizers", json!(["example.com/keep"]));
    assert_eq!(faults("helm3", &[held]), ["warning held-hook Secret/key"]);
    let namespace = object("v1", "Namespace", "shop").annotated(HOOK, "pre-install");
    assert_eq!(faults("helm3", &[namespace.clone(), deployment("web")]), NONE);
    assert_eq!(faults("argocd", &[namespace, deployment("web")]), ["warning held-hook Namespace/shop"]);
}

#[test]
fn an_upgrade_hook_cannot_have_the_key_that_its_upgrade_brings() {
    let old = secret("db").with("stringData.user", "shop".into());
    let new = old.clone().with("stringData.token", "abc".into());
    let seed =
        running(hook("seed", "pre-upgrade"), "env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: token}}}]");
    let release = [new.clone(), seed];
    assert_eq!(after(&[old]).faults("helm3", &release), ["error deadlock Job/seed"]);
    assert_eq!(after(&[new]).faults("helm3", &release), NONE);
}

#[test]
fn a_post_delete_hook_has_only_what_is_kept() {
    let tidy = hook("tidy", "post-delete").mounting("key");
    for waiter in ["helm3", "flux-helm", "argocd"] {
        let found = findings(&format!("--waiter {waiter}"), &[secret("key"), tidy.clone()]);
        assert_eq!((&found[0]["rule"], &found[0]["when"]), (&json!("deadlock"), &json!(["uninstall"])), "{waiter}");
    }
    assert_eq!(faults("helm3", &[secret("key").annotated("helm.sh/resource-policy", "keep"), tidy.clone()]), NONE);
    assert_eq!(faults("helm3", &[secret("key").annotated(HOOK, "post-delete"), tidy.clone()]), NONE);
    let gone = secret("key")
        .with("metadata.annotations", flow("{helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}"));
    assert_eq!(faults("helm3", &[gone, tidy]), ["error deadlock Job/tidy"]);
}

#[test]
fn an_object_that_becomes_a_hook_is_pruned() {
    let release = [secret("key").annotated(HOOK, "pre-install,pre-upgrade"), deployment("web").mounting("key")];
    assert_eq!(after(&[secret("key"), deployment("web")]).faults("helm3", &release), ["error deadlock Deployment/web"]);
    assert_eq!(after(&release).faults("helm3", &release), NONE);
}

#[test]
fn a_finished_pod_holds_a_claim_too() {
    let data = super::claim("data", "ReadWriteMany").annotated(HOOK, "pre-install,pre-upgrade");
    let seed = super::mounting(hook("seed", "pre-install,pre-upgrade"), "data");
    assert_eq!(faults("helm3", &[data.clone(), seed.clone()]), ["error held-hook PersistentVolumeClaim/data"]);
    assert_eq!(faults("helm3", &[data, seed.annotated(POLICY, "before-hook-creation,hook-succeeded")]), NONE);
}

#[test]
fn an_upgrade_hook_cannot_have_the_right_that_its_upgrade_brings() {
    let rbac = |kind: &str| object("rbac.authorization.k8s.io/v1", kind, "r");
    let role = |resources: &str| {
        rbac("Role").with("rules", flow(&format!("[{{apiGroups: [''], verbs: [get], resources: [{resources}]}}]")))
    };
    let binding = rbac("RoleBinding")
        .with("roleRef", flow("{kind: Role, name: r}"))
        .with("subjects", flow("[{kind: ServiceAccount, name: default}]"));
    let release = [role("pods, leases"), binding.clone(), running(hook("seed", "pre-upgrade"), "args: [get, lease]")];
    assert_eq!(after(&[role("pods"), binding]).faults("helm3", &release), ["warning deadlock Job/seed"]);
    assert_eq!(after(&release).faults("helm3", &release), NONE);
}

#[test]
fn a_hook_may_delete_what_cannot_be_changed() {
    let web = deployment("web")
        .with("spec.selector.matchLabels.tier", "a".into())
        .with("spec.template.metadata.labels.tier", "a".into());
    let clear = running(hook("clear", "pre-upgrade"), "command: [kubectl, delete, deploy/web]");
    assert_eq!(after(&[deployment("web")]).faults("helm3", &[web, clear]), NONE);
}
