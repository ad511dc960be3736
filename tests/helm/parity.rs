//! `waitlint helm` leaves a release as Helm's own wait would, unless a policy asks for something else.

use serde_json::json;

use crate::site::{GATEWAY, Said, Site, annotation};
use crate::support::cluster::eventually;
use crate::support::project;
use crate::support::tools::Helm;

crate::under_both_helms!(
    a_failed_rollout_is_recorded_and_runs_no_post_hook,
    a_policy_that_is_not_met_fails_the_revision_before_its_post_hooks,
    a_skipped_workload_holds_up_neither_a_deploy_nor_its_undoing,
    an_autoscaler_fails_a_release_only_on_request,
    a_policy_that_cannot_be_checked_undoes_nothing_and_is_no_success,
    a_hook_deadlock_is_stopped_before_anything_is_applied,
    a_change_that_the_cluster_refuses_is_stopped_before_half_is_applied,
    a_chart_with_its_own_crds_is_judged_and_held,
    helmfile_runs_the_wrapper,
    without_a_wait_the_post_hooks_run_first_and_nothing_is_undone,
);

const FOLDED: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: run}\ndata:\n  run: >\n    serve \\\n      --port 80\n";
const FRAGILE: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: folded}
data:
  text: >
    serve \
      --port 80
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hooked, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
data:
  text: |
    prepare
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: aliased
  labels: &all {team: shop}
  annotations: *all
data:
  text: |+
    port 80
---
apiVersion: v1
kind: ConfigMap
metadata: {name: last}
data:
  text: "plain"
  random: |
    {{ randAlpha 8 }}"#;
const DEADLOCK: &str = "
{apiVersion: v1, kind: Secret, metadata: {name: db}}
---
apiVersion: v1
kind: Pod
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
spec: {restartPolicy: Never, containers: [{name: main, image: app, envFrom: [{secretRef: {name: db}}]}]}";

fn a_failed_rollout_is_recorded_and_runs_no_post_hook(helm: Helm) {
    let site = Site::new(helm);
    site.sh("helm install shop ./shop").expect_code(0);
    let broken = "$WAITLINT helm upgrade shop ./shop --set web=1,migration=true --wait --timeout 2s";
    site.sh(&format!("{broken} --set greeting=two")).expect_code(1).says("- Deployment/web");
    site.sh(&format!("{broken} --set greeting=three --atomic")).expect_code(1);
    assert_eq!(site.history("shop"), ["superseded", "failed", "failed", "deployed"]);
    assert_eq!(site.live("configmap/settings")["data"]["greeting"], "hello");
    assert!(site.namespace.get("job/migrate").is_none());
}

fn a_policy_that_is_not_met_fails_the_revision_before_its_post_hooks(helm: Helm) {
    let site = Site::new(helm);
    let deploy = "$WAITLINT helm upgrade -i shop ./shop --set migration=true,gateway=example.com --wait --policy TenantGateway=ready";
    site.sh(&format!("{deploy} --timeout 2s --atomic"))
        .expect_code(1)
        .says("- TenantGateway/tenant")
        .says("uninstalled");
    site.sh("helm install shop ./shop").expect_code(0);
    site.sh(&format!("{deploy} --timeout 2s")).expect_code(1).says("its controller has not reported");
    assert_eq!(site.history("shop"), ["deployed", "failed"]);
    assert!(site.namespace.get("job/migrate").is_none());

    let mut upgrade = site.start(deploy);
    upgrade.wait_to_say("waiting for TenantGateway/tenant");
    assert!(site.namespace.get("job/migrate").is_none());
    site.namespace.set_condition(GATEWAY, "Ready", "True", "Ready");
    site.complete("job/migrate");
    upgrade.finish().expect_code(0);
    assert_eq!(site.history("shop"), ["superseded", "failed", "deployed"]);
}

fn a_skipped_workload_holds_up_neither_a_deploy_nor_its_undoing(helm: Helm) {
    let site = Site::new(helm);
    let pod = "{metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: app}]}}";
    let workload = |kind| {
        let spec = format!("{{selector: {{matchLabels: {{a: b}}}}, template: {pod}}}");
        format!("---\napiVersion: apps/v1\nkind: {kind}\nmetadata: {{name: other}}\nspec: {spec}\n")
    };
    let bare = "---\napiVersion: v1\nkind: Pod\nmetadata: {name: bare}\nspec: {containers: [{name: main, image: app}]}";
    let more = site.more(&(["StatefulSet", "DaemonSet", "ReplicaSet"].map(workload).concat() + bare));
    let values = "web=1,loadBalancer=true,claimFor=web,suspendedJob=true,gateway=example.com";
    let deploy = format!(
        "$WAITLINT helm upgrade -i shop ./shop {more} --set {values} --wait-for-jobs --atomic --policy '*=skip'"
    );
    site.sh(&deploy).expect_code(0);
    site.hold_gateway(1);
    let upgrade = site.start(&format!("{deploy} --set web=2,migration=true"));
    site.fail("job/migrate");
    upgrade.finish().expect_code(1).says("has been rolled back");
    site.sh("$WAITLINT helm rollback shop 1").expect_code(0);

    assert_eq!(site.history("shop"), ["superseded", "failed", "superseded", "deployed"]);
    let (web, edge) = (site.live("deployment/web"), site.live("service/edge"));
    assert_eq!([&web["spec"]["replicas"], &web["spec"]["paused"]], [&json!(2), &json!(null)]);
    assert_eq!((site.web_image().as_str(), &edge["spec"]["type"]), ("web:1", &json!("LoadBalancer")));
}

fn an_autoscaler_fails_a_release_only_on_request(helm: Helm) {
    let site = Site::new(helm);
    let more = site.more(
        "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\n\
         spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}",
    );
    site.sh(&format!("$WAITLINT helm install shop ./shop {more} --atomic")).expect_code(0);
    let asked =
        format!("$WAITLINT helm upgrade shop ./shop {more} --wait --timeout 2s --policy HorizontalPodAutoscaler=ready");
    site.sh(&asked).expect_code(1).says("- HorizontalPodAutoscaler/web");
    assert_eq!(site.history("shop"), ["deployed", "failed"]);
}

fn a_policy_that_cannot_be_checked_undoes_nothing_and_is_no_success(helm: Helm) {
    let site = Site::new(helm);
    let core = json!({"apiGroups": [""], "resources": ["*"], "verbs": ["*"]});
    site.namespace
        .user("blind", json!([core, {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "create", "patch"]}]));
    // Helm 4's own wait would need the same right.
    let wait = if helm == Helm::V4 { "--wait=legacy" } else { "" };
    let install =
        format!("install shop ./shop --set gateway=example.com --atomic {wait} --kubeconfig $DIR/kubeconfig-blind");
    site.sh(&format!("$WAITLINT helm {install} --policy TenantGateway=ready"))
        .expect_code(2)
        .says("went unchecked")
        .says("no right to list");
    assert_eq!(site.history("shop"), ["deployed"]);
}

fn a_hook_deadlock_is_stopped_before_anything_is_applied(helm: Helm) {
    let site = Site::new(helm);
    let deploy = format!("$WAITLINT helm upgrade --install shop ./shop {}", site.more(DEADLOCK));
    site.sh(&deploy).expect_code(1).says("[deadlock]").says("before anything was applied");
    assert!(site.history("shop").is_empty());
    // An upgrade does not run that hook.
    site.sh("helm install shop ./shop").expect_code(0);
    site.sh(&deploy).expect_code(0);
}

fn a_change_that_the_cluster_refuses_is_stopped_before_half_is_applied(helm: Helm) {
    let site = Site::new(helm);
    let chart = |version: &str| {
        let more = site.more(&format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: api}}\nspec:\n  selector: {{matchLabels: {{v: {version}}}}}\n  \
             template: {{metadata: {{labels: {{v: {version}}}}}, spec: {{containers: [{{name: main, image: app}}]}}}}"
        ));
        format!("shop ./shop --set greeting={version} {more}")
    };
    site.sh(&format!("helm install {}", chart("one"))).expect_code(0);
    site.sh(&format!("$WAITLINT helm upgrade -i {}", chart("two"))).expect_code(1).says("[immutable-field]");
    assert_eq!(site.history("shop"), ["deployed"]);
    assert_eq!(site.live("configmap/settings")["data"]["greeting"], "one");
}

fn a_chart_with_its_own_crds_is_judged_and_held(helm: Helm) {
    let site = Site::new(helm);
    let group = format!("{}.example.com", site.namespace.name);
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {
        "type": "object", "x-kubernetes-preserve-unknown-fields": true,
    }}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("parts.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": "Part", "plural": "parts"}, "versions": [version]},
    });
    site.sh(&format!("cp -r shop $DIR/own && mkdir $DIR/own/crds && echo '{crd}' >$DIR/own/crds/part.yaml"))
        .expect_code(0);
    let more = site.more(&format!(
        "apiVersion: {group}/v1\nkind: Part\nmetadata: {{name: one, annotations: {{waitlint/ready: has(status.done)}}}}"
    ));
    let mut install = site.start(&format!("$WAITLINT helm install shop $DIR/own {more}"));
    install.wait_to_say("waiting for Part/one");
    let done = ["patch", &format!("parts.{group}/one"), "--type=merge", r#"--patch={"status":{"done":true}}"#];
    site.namespace.kubectl(&done).expect_code(0);
    install.finish().expect_code(0);
}

fn without_a_wait_the_post_hooks_run_first_and_nothing_is_undone(helm: Helm) {
    let site = Site::new(helm);
    let install = site.start("$WAITLINT helm install shop ./shop --set web=1,migration=true");
    site.complete("job/migrate");
    site.roll_out_web(1);
    install.finish().expect_code(0).says("Ready");
    let upgrade = site.start("$WAITLINT helm upgrade shop ./shop --set web=2");
    site.break_web(2);
    upgrade.finish().expect_code(1).says("- Deployment/web").says("nothing was rolled back");
    assert_eq!(site.history("shop"), ["superseded", "deployed"]);
}

fn helmfile_runs_the_wrapper(helm: Helm) {
    let site = Site::new(helm);
    let page = std::fs::read_to_string(project("docs/helm.md")).unwrap();
    let recipe = page.split("```").find_map(|block| block.strip_prefix("sh\n#!/bin/sh\n")).unwrap();
    crate::site::write_script(&site.namespace.folder.join("waitlint-helm"), recipe);
    let (chart, namespace) = (project("fixtures/helm-charts/shop"), &site.namespace.name);
    // The Deployment never gets ready, and helmfile's default is not to wait.
    let release =
        format!("{{name: shop, namespace: {namespace}, chart: {chart:?}, values: [{{web: '1', gateway: a.test}}]}}");
    let helmfile = format!("helmBinary: ./waitlint-helm\nreleases: [{release}]");
    std::fs::write(site.namespace.folder.join("helmfile.yaml"), helmfile).unwrap();
    std::fs::write(site.namespace.folder.join(".waitlint.yaml"), "policies: {TenantGateway: observed}").unwrap();
    let program = project(".tools/extra/bin/helmfile");
    let sync = site.start(&format!("env -C $DIR PATH=$(dirname $WAITLINT):$PATH {program:?} sync --skip-deps"));
    sync.finish().expect_code(0);
    assert_eq!(annotation(&site.live(GATEWAY), "waitlint/wait"), Some("observed"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_document_that_only_helm_can_read_is_deployed_and_kept() {
    let site = Site::new(Helm::V3);
    let more = site.more("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: tabbed}\ndata: {\n\t\"a\": \"b\"\n}\n");
    site.sh(&format!("$WAITLINT helm install shop ./shop {more} --atomic")).expect_code(0);
    site.live("configmap/tabbed");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_deploy_that_another_overtakes_leaves_that_one_alone() {
    let site = Site::new(Helm::V3);
    let slow = site.renderer("slow", "touch $DIR/began; until [ -e $DIR/go ]; do sleep 0.1; done; cat");
    let ours = site
        .start(&format!("$WAITLINT helm upgrade -i shop ./shop --set greeting=slow --atomic --post-renderer {slow}"));
    eventually("the post-renderer", || site.namespace.folder.join("began").exists().then_some(()));
    site.sh("helm install shop ./shop && touch $DIR/go").expect_code(0);
    ours.finish().expect_code(1).says("another deploy");
    assert_eq!(
        (site.history("shop"), &site.live("configmap/settings")["data"]["greeting"]),
        (vec!["deployed".into()], &json!("hello"))
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn helm4_deploys_a_folded_scalar_as_it_is_written() {
    let site = Site::new(Helm::V4);
    let (chart, written) = (format!("shop ./shop {}", site.more(FOLDED)), json!("serve \\\n  --port 80\n"));
    for deploy in [
        format!("$WAITLINT helm install {chart}"),
        format!("$WAITLINT helm upgrade {chart} --set web=1 --policy Deployment=skip"),
        format!("helm upgrade {chart} --post-renderer waitlint"),
    ] {
        site.sh(&deploy).expect_code(0);
        assert_eq!(site.live("configmap/run")["data"]["run"], written, "{deploy}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn helm4_deploys_the_same_values_under_the_post_renderer_that_a_policy_needs() {
    let site = Site::new(Helm::V4);
    site.sh("cp -r shop $DIR/chart").expect_code(0);
    std::fs::write(site.namespace.folder.join("chart/templates/fragile.yaml"), FRAGILE).unwrap();
    let deployed = || {
        ["folded", "aliased", "hooked", "last"].map(|name| {
            let live = site.live(&format!("configmap/{name}"));
            json!([live["data"]["text"], live["metadata"]["labels"], live["metadata"]["annotations"]])
        })
    };
    site.sh("helm install shop $DIR/chart").expect_code(0);
    let by_helm = deployed();
    site.sh("$WAITLINT helm upgrade shop $DIR/chart --policy ConfigMap/settings=skip").expect_code(0);
    assert_eq!(annotation(&site.live("configmap/settings"), "waitlint/wait"), Some("skip"));
    assert_eq!(deployed(), by_helm);
    let random = site.live("configmap/last")["data"]["random"].as_str().unwrap().to_owned();
    assert_eq!((random.len(), random.ends_with('\n')), (9, true));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_post_renderer_that_reads_the_cluster_knows_an_install_from_an_upgrade() {
    let site = Site::new(Helm::V4);
    let deploy = format!(
        "helm upgrade -i shop ./shop {} --post-renderer waitlint --post-renderer-args=--live",
        site.more(DEADLOCK)
    );
    site.sh(&deploy).expect_code(1).says("waitlint stopped this deploy");
    site.sh("helm install shop ./shop").expect_code(0);
    site.sh(&deploy).expect_code(0).never_says("error[");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_proxy_serves_only_its_own_helm() {
    let site = Site::new(Helm::V4);
    site.sh("mkdir $DIR/tmp").expect_code(0);
    let mut install = site.start("env TMPDIR=$DIR/tmp $WAITLINT helm install shop ./shop --set web=1 --fail-fast");
    install.wait_to_say("Deployment/web");
    assert_eq!(site.sh("ls -ld $DIR/tmp/waitlint-* | cut -c-10").stdout, "drwx------\n");
    let ask =
        |edit: &str| site.sh(&format!("kubectl --kubeconfig <(sed '{edit}' $DIR/tmp/*/kubeconfig) get --raw /version"));
    ask("").expect_code(0);
    for edit in ["s/waitlint:[^@]*@//", "s/waitlint:/waitlint:x/"] {
        ask(edit).expect_code(1).says("serves only");
    }
    site.roll_out_web(1);
    install.finish().expect_code(0);
    assert_eq!(site.sh("ls $DIR/tmp").stdout, "");
}
