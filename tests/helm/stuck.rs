//! What `waitlint helm` and `waitlint why` say of a deploy that is stuck, at each of its stages.

use serde_json::{Value, json};

use crate::site::{Said, Site};
use crate::support::tools::Helm;
use crate::webhook;

crate::under_both_helms!(
    a_crashing_hook_comes_with_its_masked_log,
    a_log_is_shown_only_with_the_secrets_of_its_pod_masked,
    failing_fast_ends_a_hook_that_cannot_start,
    failing_fast_takes_helms_own_way_out_of_a_rollout,
    a_locked_release_is_explained,
    why_names_what_a_wait_would_fail_on,
    a_hanging_uninstall_names_the_finalizer,
    the_way_out_skips_a_revision_that_a_failed_rollback_superseded,
    a_hook_may_read_a_secret_that_the_upgrade_adopts,
);

fn hook_pod(site: &Site) -> &'static str {
    site.more(&format!(
        "apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\nstringData: {{password: hunter2}}\n---\n\
         apiVersion: v1\nkind: Pod\nmetadata:\n  name: migrate\n  annotations: {{helm.sh/hook: 'pre-install,pre-upgrade'}}\n\
         spec: {{nodeName: {}, restartPolicy: Never, containers: [{{name: main, image: app}}]}}",
        site.namespace.name
    ))
}

fn container(state: Value) -> Value {
    json!({"containerStatuses": [{"name": "main", "image": "app", "imageID": "", "ready": false, "restartCount": 0, "state": state}]})
}

fn cannot_pull(site: &Site, pod: &str) {
    site.namespace.wait_for(pod);
    site.namespace.set_status(pod, container(json!({"waiting": {"reason": "ImagePullBackOff"}})));
}

fn a_crashing_hook_comes_with_its_masked_log(helm: Helm) {
    let site = Site::new(helm);
    webhook::serve_logs(&site, "connecting as app:hunter2\n\u{1b}[31mno such table\n");
    let install = site.start(&format!("$WAITLINT helm install shop ./shop {}", hook_pod(&site)));
    site.namespace.wait_for("pod/migrate");
    let mut failed = container(json!({"terminated": {"exitCode": 3}}));
    failed["phase"] = "Failed".into();
    site.namespace.set_status("pod/migrate", failed);
    let ran = install.finish().expect_code(1).says("- Pod/migrate: this hook failed").says("exited with 3");
    ran.says("| connecting as app:***")
        .says("no such table")
        .never_says("hunter2")
        .never_says("\u{1b}")
        .never_says("let it pass");

    let why = |flags| site.sh(&format!("$WAITLINT why shop {flags} >&2")).expect_code(1);
    why("").says("Revision 1 of shop is failed").says("- Pod/migrate").says("app:***").says("helm uninstall shop");
    why("--no-logs").says("exited with 3").never_says("no such table");
    site.sh("$WAITLINT wait --release shop >&2").expect_code(1).says("is failed").never_says("Ready");
}

fn a_log_is_shown_only_with_the_secrets_of_its_pod_masked(helm: Helm) {
    let site = Site::new(helm);
    webhook::serve_logs(&site, "refused: by%2Fenv-1 Ynktdm9sdW1lLTI= on port 5432\n");
    site.sh("kubectl -n $NS create secret generic env --from-literal=a=by/env-1 --from-literal=port=5432")
        .expect_code(0);
    site.sh("kubectl -n $NS create secret generic file --from-literal=b=by-volume-2").expect_code(0);
    let sources = json!([{"secretRef": {"name": "env"}}, {"secretRef": {"name": "absent", "optional": true}}]);
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app"}, "spec": {
        "nodeName": site.namespace.name, "restartPolicy": "Never",
        "containers": [{"name": "main", "image": "app", "envFrom": sources}],
        "volumes": [{"name": "all", "projected": {"sources": [{"secret": {"name": "file"}}]}}],
    }});
    site.sh(&format!("helm install shop ./shop {}", site.more(&pod.to_string()))).expect_code(0);
    let mut failed = container(json!({"terminated": {"exitCode": 3}}));
    failed["phase"] = "Failed".into();
    site.namespace.set_status("pod/app", failed);

    let wait = || site.sh("$WAITLINT wait --release shop --timeout 20s --fail-fast >&2").expect_code(1);
    wait().says("| refused: *** *** on port 5432");
    site.sh("kubectl -n $NS delete secret file").expect_code(0);
    wait().says("Secret/file is gone").says("kubectl logs app -c main").never_says("refused:");
}

fn failing_fast_ends_a_hook_that_cannot_start(helm: Helm) {
    let site = Site::new(helm);
    let install =
        site.start(&format!("$WAITLINT helm install shop ./shop {} --fail-fast --timeout 1h", hook_pod(&site)));
    cannot_pull(&site, "pod/migrate");
    install.finish().expect_code(1).says("ImagePullBackOff").says("check the image's name");
    assert_eq!(site.history("shop"), ["failed"]);
}

fn failing_fast_takes_helms_own_way_out_of_a_rollout(helm: Helm) {
    let site = Site::new(helm);
    let broken_pod = |tag: u8| {
        let spec = json!({"containers": [{"name": "main", "image": format!("registry.example.com/web:{tag}")}]});
        let metadata = json!({"name": format!("web-{tag}"), "labels": {"app": "web"}});
        site.namespace
            .apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}).to_string());
        cannot_pull(&site, &format!("pod/web-{tag}"));
    };
    site.sh("helm install shop ./shop --set web=1").expect_code(0);
    broken_pod(1);
    let mut upgrade =
        site.start("$WAITLINT helm upgrade shop ./shop --set web=2,migration=true --atomic --fail-fast --timeout 1h");
    site.wait_for_generation("deployment/web", 2);
    site.namespace.set_status("deployment/web", json!({"observedGeneration": 2}));
    // A pod of the old rollout is no reason to give up on the new one.
    upgrade.wait_to_say("an old pod cannot pull its image; Pod/web-1");
    broken_pod(2);
    site.roll_out_web(3);
    upgrade
        .finish()
        .expect_code(1)
        .says("- Deployment/web: the new pod cannot pull its image\n  cause: Pod/web-2")
        .says("will not clear")
        .says("has been rolled back");
    assert_eq!(site.history("shop"), ["superseded", "failed", "deployed"]);
    assert!(site.namespace.get("job/migrate").is_none());
}

fn why_names_what_a_wait_would_fail_on(helm: Helm) {
    let site = Site::new(helm);
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: seed}, \
               spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: app}]}}}}";
    site.sh(&format!("helm install shop ./shop --set loadBalancer=true {}", site.more(job))).expect_code(0);
    site.namespace.kubectl(&["delete", "configmap/settings"]).expect_code(0);
    for command in ["wait --timeout 0 --release shop", "why shop"] {
        let ran = site.sh(&format!("$WAITLINT {command} >&2")).expect_code(1);
        ran.says("- Job/seed").says("- Service/edge").says("- ConfigMap/settings");
    }
}

fn a_locked_release_is_explained(helm: Helm) {
    let site = Site::new(helm);
    site.sh("$WAITLINT why shop").expect_code(2).says("no Helm release");
    site.sh("helm install shop ./shop && $WAITLINT why shop >&2").expect_code(0).says("Nothing holds it");
    let killed = site.start(&format!("helm upgrade shop ./shop {}", hook_pod(&site)));
    cannot_pull(&site, "pod/migrate");
    drop(killed);

    let way_out = format!("helm rollback shop 1 -n {}", site.namespace.name);
    let why = site.sh("$WAITLINT why shop >&2").expect_code(1).says("Revision 2 of shop is pending-upgrade, and began");
    why.says(&way_out).says("ImagePullBackOff");
    site.sh("$WAITLINT helm upgrade -i shop ./shop").expect_code(1).says("pending-upgrade").says(&way_out);
    site.sh("$WAITLINT wait --release shop --timeout 0 >&2").expect_code(1).says(&way_out);
    site.sh(&format!("IFS=' '; {way_out} && $WAITLINT why shop")).expect_code(0);
}

fn a_hanging_uninstall_names_the_finalizer(helm: Helm) {
    let site = Site::new(helm);
    site.sh("helm install shop ./shop").expect_code(0);
    let hold = r#"--patch={"metadata":{"finalizers":["example.com/backup"]}}"#;
    site.namespace.kubectl(&["patch", "configmap/settings", "--field-manager=backup-operator", hold]).expect_code(0);
    let held = "- ConfigMap/settings: it is being deleted, and is held by example.com/backup (set by backup-operator)";
    let mut uninstall = site.start("$WAITLINT helm uninstall shop --wait");
    uninstall.wait_to_say(held);
    site.sh("$WAITLINT why shop >&2").expect_code(1).says("is uninstalling").says(held);
    site.namespace
        .kubectl(&["patch", "configmap/settings", r#"--patch={"metadata":{"finalizers":null}}"#])
        .expect_code(0);
    uninstall.finish().expect_code(0);
}

fn the_way_out_skips_a_revision_that_a_failed_rollback_superseded(helm: Helm) {
    let site = Site::new(helm);
    site.sh("helm install shop ./shop && helm upgrade shop ./shop").expect_code(0);
    site.sh(&format!("helm upgrade shop ./shop --timeout 1s {}", hook_pod(&site))).expect_code(1);
    for (revision, status) in [(1, "deployed"), (2, "superseded")] {
        let (record, label) = (format!("secret/sh.helm.release.v1.shop.v{revision}"), format!("status={status}"));
        site.namespace.kubectl(&["label", "--overwrite", &record, &label]).expect_code(0);
    }
    site.sh("$WAITLINT why shop >&2").expect_code(1).says("helm rollback shop 1 ");
}

fn a_hook_may_read_a_secret_that_the_upgrade_adopts(helm: Helm) {
    let site = Site::new(helm);
    site.sh("helm install shop ./shop").expect_code(0);
    let more = site.more(
        "{apiVersion: v1, kind: Secret, metadata: {name: key}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: web, envFrom: [{secretRef: {name: key}}]}]",
    );
    let upgrade = format!("$WAITLINT helm upgrade shop ./shop --take-ownership {more}");
    site.sh(&upgrade).expect_code(1).says("error[deadlock]");
    site.namespace.kubectl(&["create", "secret", "generic", "key"]).expect_code(0);
    let running = site.start(&upgrade);
    site.complete("job/migrate");
    running.finish().expect_code(0).never_says("deadlock");
}
