//! `waitlint helm` as a stand-in for Helm.

use serde_json::json;

use crate::site::{GATEWAY, Said, Site, annotation};
use crate::support::tools::Helm;

crate::under_both_helms!(
    a_broken_deployment_is_rolled_back_past_a_failed_revision,
    a_failed_install_is_uninstalled,
    a_failure_before_any_revision_undoes_nothing,
    a_rollback_is_waited_for,
    a_users_own_collector_setting_stays,
    upgrade_with_install_does_whichever_is_due,
    their_post_renderer_is_kept,
    a_post_renderer_that_fails_stops_the_deploy,
    an_interrupt_leaves_the_release_usable,
    it_works_as_a_plugin_with_rights_to_one_namespace,
    other_uses_of_helm_pass_through,
);

fn undo_flag(helm: Helm) -> &'static str {
    if helm == Helm::V3 { "--atomic" } else { "--rollback-on-failure" }
}

fn a_broken_deployment_is_rolled_back_past_a_failed_revision(helm: Helm) {
    let site = Site::new(helm);
    let chart = "shop ./shop --set gateway=example.com";
    site.sh(&format!("helm install {chart} --set web=1")).expect_code(0);
    site.hold_gateway(1);
    let uid = site.live(GATEWAY)["metadata"]["uid"].clone();
    site.sh(&format!("helm upgrade {chart} --set web=1,greeting=failed --wait --timeout 1s")).expect_code(1);

    let upgrade = site.start(&format!("$WAITLINT helm upgrade {chart} --set web=2 --fail-fast {}", undo_flag(helm)));
    site.break_web(2);
    site.roll_out_web(3);
    let ran = upgrade.finish().expect_code(1).says("ProgressDeadlineExceeded");
    ran.says("has been rolled back");
    assert_eq!((site.web_image().as_str(), &site.live(GATEWAY)["metadata"]["uid"]), ("web:1", &uid));
    assert_eq!(site.history("shop"), ["superseded", "failed", "failed", "deployed"]);
}

fn a_failed_install_is_uninstalled(helm: Helm) {
    let site = Site::new(helm);
    let install = site
        .start(&format!("$WAITLINT helm upgrade --install shop ./shop --set web=1 --fail-fast {}", undo_flag(helm)));
    site.break_web(1);
    install.finish().expect_code(1).says("has been uninstalled");
    assert!(site.history("shop").is_empty() && site.namespace.get("deployment/web").is_none());
}

fn upgrade_with_install_does_whichever_is_due(helm: Helm) {
    let site = Site::new(helm);
    let deploy = || site.sh("$WAITLINT helm upgrade -i shop ./shop --create-namespace --wait").expect_code(0).stdout;
    assert!(deploy().contains("Installing it now"));
    assert!(deploy().contains("has been upgraded"));
    site.sh("helm uninstall shop --keep-history").expect_code(0);
    assert!(deploy().contains("Installing it now"));
    assert_eq!(site.history("shop").last().unwrap(), "deployed");
}

fn a_users_own_collector_setting_stays(helm: Helm) {
    let site = Site::new(helm);
    site.sh(r#"printf '%s\n' '#!/bin/sh' 'echo "$GOGC" >$DIR/gogc; exec helm "$@"' >$DIR/shim; chmod +x $DIR/shim"#)
        .expect_code(0);
    let deploy = "HELM_BIN=$DIR/shim $WAITLINT helm upgrade --install shop ./shop >/dev/null && cat $DIR/gogc";
    for (setting, seen) in [("", "200\n"), ("GOGC=50", "50\n"), ("GOMEMLIMIT=1GiB", "\n")] {
        assert_eq!(site.sh(&format!("{setting} {deploy}")).expect_code(0).stdout, seen);
    }
}

fn a_failure_before_any_revision_undoes_nothing(helm: Helm) {
    let site = Site::new(helm);
    site.sh("helm install shop ./shop").expect_code(0);
    site.sh("$WAITLINT helm install shop ./shop --atomic").expect_code(1).says("still in use");
    site.sh("$WAITLINT helm upgrade shop ./absent --atomic").expect_code(1).says("not found");
    site.sh("$WAITLINT helm upgrade shop ./shop --atomic --timeout soon").expect_code(2).says("not a duration");
    let strict = site.sh("$WAITLINT helm --fail-on note upgrade shop ./shop --atomic --set kongPlugin=true");
    strict.expect_code(1).says("classless-status").says("stopped this deploy");
    assert_eq!(site.history("shop"), ["deployed"]);
}

fn a_rollback_is_waited_for(helm: Helm) {
    let site = Site::new(helm);
    site.sh("helm install shop ./shop --set web=1").expect_code(0);
    let upgrade = site.start("$WAITLINT helm upgrade shop ./shop --set web=2 --wait --fail-fast");
    site.break_web(2);
    upgrade.finish().expect_code(1);
    assert_eq!(site.history("shop"), ["deployed", "failed"]);

    let mut rollback = site.start("$WAITLINT helm rollback shop 1 --wait");
    rollback.wait_to_say("Deployment/web");
    site.roll_out_web(3);
    rollback.finish().expect_code(0);
    assert_eq!(site.web_image(), "web:1");
}

fn their_post_renderer_is_kept(helm: Helm) {
    let site = Site::new(helm);
    let theirs = site.renderer("theirs", r#"sed "s/hello/$1/" | "$WAITLINT" --policy Service/edge=skip"#);
    let chart = "shop ./shop --set loadBalancer=true,kongPlugin=true";
    let ran =
        site.sh(&format!("$WAITLINT helm install {chart} --post-renderer {theirs} --post-renderer-args 'good day'"));
    assert_eq!(ran.expect_code(0).stderr.matches("[classless-status]").count(), 1);
    assert_eq!(site.live("configmap/settings")["data"]["greeting"], "good day");
    assert_eq!(annotation(&site.live("service/edge"), "waitlint/wait"), Some("skip"));
}

fn a_post_renderer_that_fails_stops_the_deploy(helm: Helm) {
    let site = Site::new(helm);
    site.sh("helm install shop ./shop").expect_code(0);
    for (script, reason) in [("echo no overlay >&2; exit 3", "no overlay"), ("true", "printed nothing")] {
        let theirs = site.renderer("theirs", script);
        site.sh(&format!("$WAITLINT helm upgrade shop ./shop --post-renderer {theirs}")).expect_code(2).says(reason);
    }
    assert_eq!(site.history("shop"), ["deployed"]);
}

fn an_interrupt_leaves_the_release_usable(helm: Helm) {
    let site = Site::new(helm);
    let mut waiting = site.start("$WAITLINT helm install shop ./shop --set web=1 --wait");
    waiting.wait_to_say("Deployment/web");
    waiting.interrupt();
    waiting.finish().expect_code(1).says("- Deployment/web");
    site.sh("$WAITLINT helm upgrade shop ./shop --set greeting=again").expect_code(0);

    // The signal reaches only waitlint.
    let applying = site.start("$WAITLINT helm upgrade shop ./shop --set greeting=new,migration=true --atomic");
    site.namespace.wait_for("job/migrate");
    applying.terminate();
    applying.finish().expect_code(1).says("has been rolled back");
    assert_eq!(site.history("shop"), ["superseded", "superseded", "failed", "deployed"]);
}

fn it_works_as_a_plugin_with_rights_to_one_namespace(helm: Helm) {
    let site = Site::new(helm);
    site.namespace.user("deployer", json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]));
    site.sh("$WAITLINT plugin install && kubectl --kubeconfig $DIR/kubeconfig-deployer config set-context local --namespace=other")
        .expect_code(0);
    let elsewhere = "--kubeconfig $DIR/kubeconfig-deployer --kube-context local -n $NS";
    let mut install =
        site.start(&format!("env KUBECONFIG=/dev/null helm waitlint install shop ./shop --set web=1 {elsewhere}"));
    install.wait_to_say("Deployment/web");
    site.roll_out_web(1);
    install.finish().expect_code(0).says("Ready");
}

fn other_uses_of_helm_pass_through(helm: Helm) {
    let site = Site::new(helm);
    let rehearsal = site.sh("$WAITLINT helm install shop ./shop --dry-run=server --atomic --policy ConfigMap=skip");
    assert!(rehearsal.expect_code(0).stdout.contains("waitlint/wait"));
    assert!(site.history("shop").is_empty());

    let name =
        site.sh("$WAITLINT helm install -g ./shop --set web=1 --wait=false -o json").expect_code(0).json()["name"]
            .clone();
    assert!(name.as_str().unwrap().starts_with("shop-"), "{name}");
    assert_eq!(site.sh("$WAITLINT helm -n $NS list -o json").expect_code(0).json()[0]["name"], name);
}
