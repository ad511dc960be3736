//! Each object is held to its policy, and only by a status that is about its present spec.

use serde_json::json;

use crate::objects::*;
use crate::running::{Running, account, assert_stands, look};
use crate::support::run;

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_kind_that_reports_status_waits_for_its_first() {
    let ns = namespace("first");
    let manifests = applied(&ns, &[widget("w"), object("example.com/v1", "Note", "data", json!({})), config_map("c")]);
    let mut wait = Running::wait(&ns, &manifests);
    wait.logs("waiting Widget/w: its controller has not reported");
    ns.set_condition("widget/w", "Ready", "False", "Provisioning");
    wait.logs("Provisioning");
    ns.set_condition("widget/w", "Ready", "True", "Done");
    let ran = wait.ends_with(0);
    assert!(ran.stdout.starts_with("Ready: 3 objects passed in "), "{ran:#?}");
    assert!(ran.stderr.contains("passed  Widget/w") && !ran.stderr.contains("Note/"), "{ran:#?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_crd_with_room_for_a_status_expects_one_and_an_empty_schema_does_not() {
    let ns = namespace("room");
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let empty = json!({"type": "object"});
    applied(&ns, &[crd("room.example.com", "Open", Some(open)), crd("room.example.com", "Plain", Some(empty))]);
    let manifests = applied(
        &ns,
        &[("Open", "o"), ("Plain", "p")].map(|(kind, name)| object("room.example.com/v1", kind, name, json!({}))),
    );
    let ran = look(&ns, &manifests, &[]).expect_code(1);
    assert_stands(&ran, "o", "waiting", "has not reported");
    assert_stands(&ran, "p", "passed", "");
    ns.set_status("open/o", json!({"phase": "Provisioning"}));
    assert_stands(&look(&ns, &manifests, &[]).expect_code(1), "o", "waiting", "Provisioning");
    ns.set_status("open/o", json!({"phase": null, "endpoint": "db.example.com"}));
    look(&ns, &manifests, &[]).expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_status_about_an_earlier_generation_neither_passes_nor_fails() {
    let ns = namespace("stale");
    let names = ["whole", "condition", "mixed", "stalled"];
    applied(&ns, &names.map(widget));
    let manifests = applied(&ns, &names.map(|name| with(widget(name), "spec/size", 2)));
    let condition = |kind, generation| json!([{"type": kind, "status": "True", "observedGeneration": generation}]);
    ns.set_status("widget/whole", with(ready("True"), "observedGeneration", 1));
    ns.set_status("widget/condition", json!({"conditions": condition("Ready", 1)}));
    ns.set_status("widget/mixed", json!({"observedGeneration": 2, "conditions": condition("Ready", 1)}));
    ns.set_status("widget/stalled", json!({"observedGeneration": 1, "conditions": condition("Stalled", 1)}));

    let ran = look(&ns, &manifests, &[]).expect_code(1);
    assert_eq!(ran.json()["result"], "timed-out");
    for name in names {
        assert_stands(&ran, name, "waiting", "generation");
    }
    let ran = look(&ns, &manifests, &["--policy=Widget=observed"]).expect_code(1);
    assert_stands(&ran, "whole", "waiting", "generation");
    assert_stands(&ran, "condition", "waiting", "generation");
    assert_stands(&ran, "mixed", "passed", "");

    for name in names {
        ns.set_condition(&format!("widget/{name}"), "Ready", "True", "Done");
    }
    look(&ns, &manifests, &[]).expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_status_that_names_no_generation_is_distrusted_for_a_moment_after_the_spec_changes() {
    let ns = namespace("unnumbered");
    let manifests = applied(&ns, &[widget("w"), widget("hold")]);
    ns.set_status("widget/w", ready("True"));
    let mut wait = Running::wait(&ns, &manifests);
    wait.logs("waiting Widget/hold");
    // The server stamps writes to the second.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    applied(&ns, &[with(widget("w"), "spec/size", 2)]);
    wait.logs("waiting Widget/w: its status is older than its spec");
    ns.set_status("widget/hold", ready("True"));
    wait.logs("passed  Widget/w").logs("Ready");
    wait.ends_with(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn observed_needs_a_report_but_not_readiness() {
    let ns = namespace("observed");
    let gateway = object("gateway.cozystack.io/v1", "TenantGateway", "edge", json!({"listeners": 1}));
    let manifests = applied(&ns, &[gateway, annotated(load_balancer("front"), "waitlint/wait", "observed")]);
    let ran = look(&ns, &manifests, &[]).expect_code(1);
    assert_stands(&ran, "edge", "waiting", "has not reported");
    assert_stands(&ran, "front", "passed", "observed");
    assert!(account(&ran, "edge")["help"].as_str().unwrap().contains("--policy TenantGateway/edge=skip"));

    ns.set_condition("tenantgateway/edge", "Ready", "False", "CertificatePending");
    let ran = look(&ns, &manifests, &[]).expect_code(0);
    assert_eq!(account(&ran, "edge")["policy"], "observed");
    assert_stands(&look(&ns, &manifests, &["--policy=TenantGateway=ready"]), "edge", "waiting", "CertificatePending");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_flag_outranks_the_configuration_which_outranks_an_annotation() {
    let ns = namespace("ranks");
    let manifests = applied(&ns, &[annotated(widget("w"), "waitlint/wait", "skip")]);
    assert_stands(&look(&ns, &manifests, &[]).expect_code(0), "w", "skipped", "annotation");
    // The manifest that was rendered before the annotation was added.
    assert_stands(&look(&ns, &stream(&[widget("w")]), &[]).expect_code(0), "w", "passed", "live object");

    let config = ns.folder.join("config.yaml");
    std::fs::write(&config, "version: 1\npolicies:\n  Widget: ready\n").unwrap();
    let config = format!("--config={}", config.display());
    let ran = look(&ns, &manifests, &[&config]).expect_code(1);
    assert!(account(&ran, "w")["help"].as_str().unwrap().contains("configuration"), "{ran:#?}");
    assert_stands(
        &look(&ns, &manifests, &[&config, "--policy=Widget/w=skip"]).expect_code(0),
        "w",
        "skipped",
        "--policy",
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_catalogue_skips_an_ingress_but_not_a_load_balancer() {
    let ns = namespace("address");
    let manifests = applied(&ns, &[ingress("site", "nginx"), load_balancer("front")]);
    let ran = look(&ns, &manifests, &[]).expect_code(1);
    assert_stands(&ran, "site", "skipped", "catalogue");
    assert_stands(&ran, "front", "waiting", "address");
    ns.set_status("service/front", address());
    look(&ns, &manifests, &[]).expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_objects_own_tests_decide() {
    let ns = namespace("own");
    let tested = annotated(config_map("flag"), "waitlint/ready", "data.state == 'done'");
    let tested = annotated(tested, "waitlint/failed", "data.state == 'broken'");
    // Only the manifest has the tests.
    applied(&ns, &[config_map("flag")]);
    let manifests = stream(&[tested]);
    let mut wait = Running::wait(&ns, &manifests);
    wait.logs("waiting ConfigMap/flag");
    applied(&ns, &[with(config_map("flag"), "data/state", "done")]);
    wait.ends_with(0);
    applied(&ns, &[with(config_map("flag"), "data/state", "broken")]);
    assert_stands(&look(&ns, &manifests, &[]).expect_code(1), "flag", "failed", "waitlint/failed");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_transient_failure_is_ridden_out_and_a_terminal_one_stops_the_wait() {
    let ns = namespace("transient");
    let spec = json!({"template": {"metadata": {"name": "app-v2"}}});
    let manifests = applied(&ns, &[object("serving.knative.dev/v1", "Service", "app", spec), widget("slow")]);
    let report = |configuration| {
        let conditions = json!([
            {"type": "ConfigurationsReady", "status": configuration},
            {"type": "Ready", "status": "False", "reason": "RevisionMissing", "message": "Revision \"app-v2\" not found."},
        ]);
        ns.set_status("services.serving.knative.dev/app", json!({"observedGeneration": 1, "conditions": conditions}));
    };
    report("Unknown");
    let mut wait = Running::wait(&ns, &manifests);
    wait.logs("waiting Service/app");
    report("False");
    let ran = wait.ends_with(1);
    assert!(ran.stdout.starts_with("Failed after "), "{ran:#?}");
    assert!(ran.stdout.contains("Service/app") && ran.stdout.contains("1 more still in progress"), "{ran:#?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn hooks_are_left_to_helm_unless_they_ask_to_be_waited_for() {
    let ns = namespace("hooks");
    let hook = |object, events| annotated(object, "helm.sh/hook", events);
    let asked = |object| annotated(object, "waitlint/wait", "ready");
    let converted = annotated(hook(widget("converted"), "post-install,post-upgrade"), "waitlint/converted", "hook");
    let mut manifests =
        applied(&ns, &[hook(widget("plain"), "post-install"), asked(hook(widget("asked"), "post-install")), converted]);
    manifests += &stream(&[asked(hook(pod("test"), "test")), asked(hook(job("removed"), "pre-upgrade"))]);
    let ran = look(&ns, &manifests, &[]).expect_code(1);
    assert_stands(&ran, "plain", "skipped", "hook");
    assert_stands(&ran, "test", "skipped", "no deploy runs");
    assert_stands(&ran, "removed", "passed", "not in the cluster");
    assert_stands(&ran, "asked", "waiting", "");
    assert_stands(&ran, "converted", "waiting", "");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_timeout_lists_each_blocker_with_the_setting_that_releases_it() {
    let ns = namespace("timeout");
    let manifests =
        applied(&ns, &[widget("slow"), load_balancer("front"), config_map("fine")]) + &stream(&[widget("lost")]);
    ns.set_condition("widget/slow", "Ready", "False", "Provisioning");
    let ran = run(&mut ns.waitlint(&["wait", "--timeout=1s"]), &manifests).expect_code(1);
    insta::with_settings!({filters => vec![(r"after [\d.]+s", "after TIME")]}, {
        insta::assert_snapshot!(ran.stdout, @"
        Timed out after TIME, waiting for 3 of 4 objects.

        - Widget/slow: Ready=False (Provisioning: Provisioning)
          help: to let it pass, use `--policy Widget/slow=observed` or annotate it `waitlint/wait: observed`

        - Service/front: it has no load-balancer address
          help: to let it pass, use `--policy Service/front=observed` or annotate it `waitlint/wait: observed`

        - Widget/lost: it does not exist
          help: to let it pass, use `--policy Widget/lost=skip` or annotate it `waitlint/wait: skip`
        ");
    });
    let flags: Vec<&str> = ran.stdout.split('`').filter_map(|quoted| quoted.strip_prefix("--policy ")).collect();
    let flags: Vec<&str> = flags.into_iter().flat_map(|rule| ["--policy", rule]).collect();
    look(&ns, &manifests, &flags).expect_code(0);
}
