//! The settings that change what a waiter applies first, and what it then waits on.

use serde_json::{Value, json};

use crate::harness::*;
use crate::support::{run, waitlint};

const ARGO_HOOK: &str = "argocd.argoproj.io/hook";
const IGNORE: &str = "argocd.argoproj.io/ignore-healthcheck";
const GROUP: &str = "kapp.k14s.io/change-group";
const RULE: &str = "kapp.k14s.io/change-rule";

fn config_map(name: &str) -> Value {
    object("v1", "ConfigMap", name)
}

fn kapp_config(fields: Value) -> Value {
    let mut config = json!({"apiVersion": "kapp.k14s.io/v1alpha1", "kind": "Config"});
    config.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    config
}

fn matching(api_version: &str, kind: &str) -> Value {
    json!([{"apiVersionKindMatcher": {"apiVersion": api_version, "kind": kind}}])
}

fn awaiting_db(name: &str) -> Value {
    let command = ["kubectl", "rollout", "status", "deployment/db"];
    job(name).pod("containers", json!([{"name": "main", "image": "example.com/kubectl", "command": command}]))
}

#[test]
fn a_sync_fail_hook_makes_the_only_wave_wait() {
    let one_step = vec![ingress("web"), job("migrate").annotated(ARGO_HOOK, "Sync")];
    assert_eq!(rendered("argocd", &one_step)[0], ingress("web").annotated(IGNORE, "true"));
    let two_steps = and(one_step, job("alert").annotated(ARGO_HOOK, "SyncFail"));
    assert_eq!(rendered("argocd", &two_steps), two_steps);

    let with_no_other_hook = [ingress("web").annotated(IGNORE, "true"), job("alert").annotated(ARGO_HOOK, "SyncFail")];
    assert_eq!(faults("argocd", &with_no_other_hook), NONE);
}

#[test]
fn prune_last_makes_the_last_wave_of_an_upgrade_wait() {
    let pruned_last = config_map("settings").annotated("argocd.argoproj.io/sync-options", "PruneLast=true");
    let after = rendered("argocd", &[ingress("web"), pruned_last.clone()]);
    assert_eq!(after[0], ingress("web").annotated(IGNORE, "true"));
    let found = findings("--waiter argocd", &after);
    assert_eq!(found.iter().map(brief).collect::<Vec<_>>(), ["warning optional-status Ingress/web"]);
    assert!(found[0]["message"].as_str().unwrap().starts_with("On an upgrade"), "{found:?}");

    let paused = deployment("web").with("spec.paused", true.into());
    assert_eq!(faults("argocd", &[paused.clone(), config_map("settings")]), NONE);
    assert_eq!(faults("argocd", &[paused, pruned_last]), ["warning paused-object Deployment/web"]);
}

#[test]
fn the_previous_revision_shows_whether_a_sync_prunes_after_its_last_wave() {
    let paused = deployment("web").with("spec.paused", true.into());
    let after_dropping = |dropped: Value| {
        let previous = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(previous.path(), yaml(&[paused.clone(), dropped])).unwrap();
        faults(&format!("argocd --previous {}", previous.path().display()), std::slice::from_ref(&paused))
    };
    let last = config_map("old").annotated("argocd.argoproj.io/sync-options", "PruneLast=true");
    assert_eq!(after_dropping(config_map("old")), NONE);
    assert_eq!(after_dropping(last), ["error paused-object Deployment/web"]);
    assert_eq!(after_dropping(config_map("old").annotated(WAVE, "1")), ["error paused-object Deployment/web"]);
}

#[test]
fn a_script_gives_an_objects_own_test_to_that_object_alone() {
    let special = certificate("special").annotated("waitlint/ready", "status.?revision.orValue(0) > 4");
    let found = findings("--waiter argocd", &[special, certificate("plain")]);
    let script = found.iter().find(|it| it["rule"] == "unheeded-policy").unwrap()["snippet"].as_str().unwrap();
    for part in [r#""name") == "special""#, r#""namespace") == "shop""#, r#""revision""#, r#"== "Ready""#] {
        assert!(script.contains(part), "{part} in {script}");
    }
}

#[test]
fn the_script_for_an_ingress_cures_it() {
    let objects = vec![ingress("web").annotated(IGNORE, "true"), job("smoke").annotated(ARGO_HOOK, "PostSync")];
    let snippet = read(findings("--waiter argocd", &objects)[0]["snippet"].as_str().unwrap());
    let settings = config_map("argocd-cm").with("data", snippet[0]["data"].clone());
    assert_eq!(faults("argocd", &and(objects, settings)), NONE);
}

#[test]
fn flux_waits_only_once_on_an_object_that_it_never_updates() {
    let kept = certificate("c").annotated("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent");
    let start = |args: &str| {
        let found = findings(&format!("--waiter flux-kustomize {args}"), std::slice::from_ref(&kept));
        found[0]["message"].as_str().unwrap().split(',').next().unwrap().to_owned()
    };
    assert_eq!(start(""), "On a first install");
    let (_file, old) = facts(json!({"flux": {"kustomizeController": "1.6.0"}}));
    assert_eq!(start(&old), "On an upgrade");
}

#[test]
fn a_suspended_object_is_only_noted_where_nothing_shows_a_wait() {
    let suspended = [flux_kustomization("k").with("spec.suspend", true.into())];
    assert_eq!(findings("", &suspended).iter().map(brief).collect::<Vec<_>>(), ["note paused-object Kustomization/k"]);
    assert_eq!(faults("flux-kustomize", &suspended), ["warning paused-object Kustomization/k"]);
}

#[test]
fn kapps_default_order_holds_beside_a_rule() {
    let after_job = |object: Value| object.annotated(RULE, "upsert after upserting example.com/migrate");
    let objects = vec![deployment("db"), awaiting_db("migrate").annotated(GROUP, "example.com/migrate")];
    assert_eq!(faults("kapp", &and(objects.clone(), after_job(config_map("done")))), ["error deadlock Job/migrate"]);
    assert_eq!(faults("kapp", &and(objects, after_job(service("done")))), NONE);
}

#[test]
fn kapps_default_order_holds_among_many_groups() {
    let mut objects = vec![deployment("db"), awaiting_db("migrate").annotated(GROUP, "migrate")];
    for group in (0..40).map(|number| format!("part-{number}")) {
        objects.push(config_map(&group).annotated(GROUP, &group));
        objects.push(deployment(&group).mounting("key").annotated(RULE, &format!("upsert after upserting {group}")));
    }
    assert_eq!(faults("kapp", &and(objects.clone(), secret("key"))), NONE);
    let late = secret("done").annotated(RULE, "upsert after upserting migrate");
    assert_eq!(faults("kapp", &and(objects, late)), ["error deadlock Job/migrate"]);
}

#[test]
fn a_binding_orders_as_an_annotation_does() {
    let config = |optional: bool| {
        kapp_config(json!({
            "changeGroupBindings": [{"name": "example.com/{kind}", "resourceMatchers": matching("batch/v1", "Job")}],
            "changeRuleBindings": [{
                "rules": ["upsert after upserting example.com/Job"],
                "resourceMatchers": matching("apps/v1", "Deployment"),
                "ignoreIfCyclical": optional,
            }],
        }))
    };
    assert_eq!(faults("kapp", &[deployment("db"), awaiting_db("j"), config(false)]), ["error deadlock Job/j"]);

    let first = deployment("db").annotated(GROUP, "example.com/db");
    let then = awaiting_db("j").annotated(RULE, "upsert after upserting example.com/db");
    assert_eq!(faults("kapp", &[first.clone(), then.clone(), config(true)]), NONE);
    let found = findings("--waiter kapp", &[first, then, config(false)]);
    assert_eq!(found.iter().map(brief).collect::<Vec<_>>(), ["error deadlock Deployment/db"]);
    assert_eq!(found[0]["details"][1], "2. Job/j comes before Deployment/db.");
}

#[test]
fn no_change_rule_is_written_that_closes_a_ring() {
    let mut by_annotation = and(webhook("example.com", "widgets", json!({})), widget().annotated(GROUP, "a.io/first"));
    by_annotation[0] = deployment("checker").annotated(RULE, "upsert after upserting a.io/first");
    let config = kapp_config(json!({
        "changeGroupBindings": [{"name": "a.io/first", "resourceMatchers": matching("example.com/v1", "Widget")}],
        "changeRuleBindings": [{
            "rules": ["upsert after upserting a.io/first"],
            "resourceMatchers": matching("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
        }],
    }));
    let by_binding = and(and(webhook("example.com", "widgets", json!({})), widget()), config);
    let own_namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    let by_default = and(webhook("", "namespaces", json!({})), own_namespace);
    for objects in [by_annotation, by_binding, by_default] {
        assert_eq!(rendered("kapp --unsafe-fixes", &objects), objects);
    }
}

#[test]
fn kapp_reads_a_config_from_a_labelled_config_map() {
    let ready = json!([{"type": "Ready", "status": "True", "success": true}]);
    let rule = json!({"resourceMatchers": matching("cert-manager.io/v1", "Certificate"), "conditionMatchers": ready});
    let holder =
        config_map("kapp").with("data", json!({"config.yml": yaml(&[kapp_config(json!({"waitRules": [rule]}))])}));
    assert_eq!(everything("kapp", &[holder.clone(), certificate("c")]), ["note unread-status Certificate/c"]);
    let labelled = holder.with("metadata.labels", json!({"kapp.k14s.io/config": ""}));
    assert_eq!(everything("kapp", &[labelled, certificate("c")]), ["warning external-readiness Certificate/c"]);
}

#[test]
fn the_wait_rule_for_a_kind_takes_no_status_of_an_earlier_generation() {
    let config = read(findings("--waiter kapp", &[certificate("c")])[0]["snippet"].as_str().unwrap()).remove(0);
    let verdict = |observed: u64| {
        let ready = json!([{"type": "Ready", "status": "True", "observedGeneration": observed}]);
        let live = certificate("c").with("metadata.generation", 2.into()).with("status.conditions", ready);
        let judged = run(&mut waitlint(&["status", "--format=json", "-"]), yaml(&[live, config.clone()])).json();
        judged["objects"][0]["waiters"]["kapp"].clone()
    };
    assert_eq!([verdict(1), verdict(2)], ["wait", "pass"]);
}

#[test]
fn a_later_wave_of_mere_data_counts_only_on_an_application() {
    let policy = object("kyverno.io/v1", "ClusterPolicy", "labels");
    let application = application("base");
    let before = |first: &Value, later: Value| faults("argocd", &[first.clone(), later.annotated(WAVE, "1")]);
    assert_eq!(before(&policy, config_map("settings")), NONE);
    assert_eq!(before(&policy, deployment("web")), ["warning wave-without-health ClusterPolicy/labels"]);
    assert_eq!(before(&application, config_map("settings")), ["warning wave-without-health Application/base"]);
}

#[test]
fn a_namespace_that_is_not_in_the_input_may_be_exempt_from_a_webhook() {
    let exempting = json!({"matchExpressions": [{"key": "example.com/system", "operator": "DoesNotExist"}]});
    let mut objects = webhook("", "pods", json!({"namespaceSelector": exempting}));
    assert_eq!(faults("helm4", &objects), NONE);
    objects[2] = objects[2].clone().annotated(WAVE, "-1");
    assert_eq!(faults("argocd", &objects), ["warning webhook-blocks-pods Deployment/checker"]);
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}).annotated(WAVE, "-2");
    assert_eq!(faults("argocd", &and(objects, namespace)), ["error webhook-blocks-pods Deployment/checker"]);
}
