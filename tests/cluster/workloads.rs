//! Built-in kinds, above all in the states that are unready by design, and objects that come and go.

use serde_json::json;

use crate::objects::*;
use crate::running::{Running, assert_stands, look};

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_deployment_passes_when_it_has_rolled_out_and_fails_at_its_deadline() {
    let ns = namespace("rollout");
    let manifests = applied(&ns, &[deployment("web")]);
    let mut wait = Running::wait(&ns, &manifests);
    wait.logs("waiting Deployment/web");
    ns.roll_out("web");
    wait.ends_with(0);

    let manifests = applied(&ns, &[with(deployment("web"), "spec/replicas", 2)]);
    let mut wait = Running::wait(&ns, &manifests);
    wait.logs("generation 2");
    let stuck = json!([{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]);
    ns.set_status("deployment/web", json!({"observedGeneration": 2, "conditions": stuck}));
    assert!(wait.ends_with(1).stdout.contains("1 of 1 object failed"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn what_is_idle_by_design_passes_unless_the_user_insists() {
    let ns = namespace("idle");
    let manifests =
        applied(&ns, &[with(deployment("paused"), "spec/paused", true), with(job("held"), "spec/suspend", true)]);
    let ran = look(&ns, &manifests, &[]).expect_code(0);
    assert_stands(&ran, "paused", "passed", "paused");
    assert_stands(&ran, "held", "passed", "suspended");

    let ran = look(&ns, &manifests, &["--policy=Deployment=ready"]).expect_code(1);
    assert_stands(&ran, "paused", "waiting", "");
    // The manifest means it to run, so something else holds it back.
    assert_stands(&look(&ns, &stream(&[job("held")]), &[]).expect_code(1), "held", "waiting", "");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn on_delete_workloads_need_ready_pods_but_not_new_ones() {
    let ns = namespace("on-delete");
    let on_delete = |kind, name| with(workload(kind, name), "spec/updateStrategy/type", "OnDelete");
    let manifests = applied(&ns, &[on_delete("DaemonSet", "agent"), on_delete("StatefulSet", "db")]);
    let ran = look(&ns, &manifests, &[]).expect_code(1);
    assert_stands(&ran, "agent", "waiting", "");
    assert_stands(&ran, "db", "waiting", "");
    let agent = json!({"observedGeneration": 1, "desiredNumberScheduled": 2, "numberReady": 2, "numberAvailable": 2});
    ns.set_status("daemonset/agent", agent);
    ns.set_status("statefulset/db", json!({"observedGeneration": 1, "replicas": 1, "readyReplicas": 1}));
    look(&ns, &manifests, &[]).expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_pod_that_runs_once_passes_or_fails_by_its_end() {
    let ns = namespace("once");
    let once = |name| with(pod(name), "spec/restartPolicy", "Never");
    let manifests = applied(&ns, &[once("good"), once("bad")]);
    ns.set_status("pod/good", json!({"phase": "Succeeded"}));
    ns.set_status("pod/bad", json!({"phase": "Failed"}));
    let ran = look(&ns, &manifests, &[]).expect_code(1);
    assert_eq!(ran.json()["result"], "failed");
    assert_stands(&ran, "good", "passed", "");
    assert_stands(&ran, "bad", "failed", "");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_job_must_complete_and_stays_passed_once_it_is_collected() {
    let ns = namespace("job");
    let manifests = applied(&ns, &[with(job("migrate"), "spec/ttlSecondsAfterFinished", 0), widget("hold")]);
    ns.set_status("job/migrate", json!({"startTime": "2020-01-01T00:00:00Z"}));
    let mut wait = Running::wait(&ns, &manifests);
    wait.logs("waiting Job/migrate");
    finish_job(&ns, "migrate", true);
    wait.logs("passed  Job/migrate");
    // With no garbage collector, this leaves it terminating as the TTL controller does at first.
    ns.kubectl(&["delete", "job/migrate", "--cascade=foreground", "--wait=false"]).expect_code(0);
    ns.kubectl(&["patch", "job/migrate", "--type=merge", r#"--patch={"metadata":{"finalizers":null}}"#]).expect_code(0);
    assert!(ns.get("job/migrate").is_none());
    ns.set_condition("widget/hold", "Ready", "True", "Done");
    assert!(!wait.ends_with(0).stderr.contains("deleted"));

    let manifests = applied(&ns, &[job("broken")]);
    finish_job(&ns, "broken", false);
    assert_stands(&look(&ns, &manifests, &[]).expect_code(1), "broken", "failed", "");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_job_that_was_collected_before_the_wait_is_judged_by_its_events() {
    let ns = namespace("collected");
    let collected = |name| stream(&[with(job(name), "spec/ttlSecondsAfterFinished", 0)]);
    applied(
        &ns,
        &[
            event(&ns, "Job/good", "Normal", "Completed", "Job completed"),
            event(&ns, "Job/bad", "Warning", "BackoffLimitExceeded", "Job has reached the specified backoff limit"),
        ],
    );
    assert_stands(&look(&ns, &collected("good"), &[]).expect_code(0), "good", "passed", "completed");
    assert_stands(&look(&ns, &collected("bad"), &[]).expect_code(1), "bad", "failed", "BackoffLimitExceeded");
    assert_stands(&look(&ns, &collected("silent"), &[]).expect_code(0), "silent", "passed", "not on record");
    assert_stands(&look(&ns, &stream(&[job("good")]), &[]).expect_code(1), "good", "waiting", "does not exist");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_first_consumer_claim_is_waited_for_only_if_something_mounts_it() {
    let ns = namespace("claims");
    applied(&ns, &[storage_class("lazy", "WaitForFirstConsumer"), storage_class("eager", "Immediate")]);
    let mounting = |name: &str| {
        let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": name}}]);
        with(deployment(&format!("{name}-user")), "spec/template/spec/volumes", volumes)
    };
    let manifests = applied(
        &ns,
        &[
            claim("spare", "lazy"),
            claim("eager", "eager"),
            claim("mounted", "lazy"),
            mounting("mounted"),
            claim("dormant", "lazy"),
            with(mounting("dormant"), "spec/replicas", 0),
            annotated(claim("scheduled", "lazy"), "volume.kubernetes.io/selected-node", "node-1"),
        ],
    );
    let ran = look(&ns, &manifests, &[]).expect_code(1);
    for name in ["spare", "dormant"] {
        assert_stands(&ran, name, "passed", "only once a pod mounts it");
    }
    for name in ["eager", "mounted", "scheduled"] {
        assert_stands(&ran, name, "waiting", "Pending");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_object_is_waited_for_until_it_exists_and_again_if_it_is_recreated() {
    let ns = namespace("recreated");
    let manifests = stream(&[widget("w"), widget("hold")]);
    applied(&ns, &[widget("hold")]);
    let mut wait = Running::wait(&ns, &manifests);
    wait.logs("Widget/w: it does not exist");
    applied(&ns, &[with(widget("w"), "metadata/finalizers", json!(["example.com/cleanup"]))]);
    ns.set_condition("widget/w", "Ready", "True", "Done");
    wait.logs("passed  Widget/w");

    ns.kubectl(&["delete", "widget/w", "--wait=false"]).expect_code(0);
    wait.logs("Widget/w: it is being deleted, and is held by example.com/cleanup");
    ns.set_condition("widget/hold", "Ready", "True", "Done");
    ns.kubectl(&["patch", "widget/w", "--type=merge", r#"--patch={"metadata":{"finalizers":null}}"#]).expect_code(0);
    wait.logs("Widget/w: it was deleted");
    applied(&ns, &[widget("w")]);
    wait.logs("Widget/w: its controller has not reported");
    ns.set_condition("widget/w", "Ready", "True", "Done");
    wait.ends_with(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_kind_is_waited_for_until_its_crd_arrives() {
    let ns = namespace("late");
    let late = object("late.example.com/v1", "Gadget", "g", json!({}));
    let definition = crd("late.example.com", "Gadget", Some(conditions_schema()));
    let mut wait = Running::wait(&ns, &stream(&[definition.clone(), late.clone()]));
    wait.logs("Gadget/g: the cluster serves no such kind");
    applied(&ns, &[definition]);
    applied(&ns, &[late]);
    wait.logs("Gadget/g: its controller has not reported");
    ns.set_condition("gadget/g", "Ready", "True", "Done");
    wait.ends_with(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn objects_are_found_in_their_own_namespace_and_under_a_version_that_is_served() {
    let (ns, other) = (namespace("home"), namespace("away"));
    applied(&other, &[config_map("there")]);
    let role =
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "a:b=c,d"}});
    applied(&ns, std::slice::from_ref(&role));
    let old_role = with(with(role, "apiVersion", "rbac.authorization.k8s.io/v1beta1"), "metadata/namespace", "ignored");
    let there = with(config_map("there"), "metadata/namespace", other.name.as_str());
    let ran = look(&ns, &stream(&[there.clone(), there, old_role]), &[]).expect_code(0);
    let objects = &ran.json()["objects"];
    assert_eq!(objects.as_array().unwrap().len(), 2);
    assert_eq!(
        (&objects[0]["object"]["namespace"], &objects[1]["object"]["namespace"]),
        (&json!(other.name), &json!(null))
    );

    let unplaced = stream(&[config_map("there")]);
    look(&ns, &unplaced, &[]).expect_code(1);
    look(&ns, &unplaced, &["-n", &other.name]).expect_code(0);
}
