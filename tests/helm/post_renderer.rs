//! Plain Helm sticks where waitlint says that it will, and passes where waitlint says nothing.

use serde_json::json;

use crate::site::{CLAIM, GATEWAY, Said, Site, annotation};
use crate::support::tools::Helm;
use crate::webhook;

crate::under_both_helms!(
    a_tenant_gateway_holds_up_only_helm4,
    a_load_balancer_holds_up_only_helm3,
    a_webhook_refuses_what_comes_with_it,
    a_chart_that_renders_nothing_installs,
    only_a_deploy_that_would_stick_is_stopped,
    what_only_an_install_sticks_on_stops_only_an_install,
);

const STOPPED: &str = "waitlint stopped this deploy";

fn a_tenant_gateway_holds_up_only_helm4(helm: Helm) {
    let site = Site::new(helm);
    let chart = "shop ./shop --set gateway=example.com";
    site.sh(&format!("helm install {chart} --wait")).expect_code(0);
    site.hold_gateway(1);
    let upgrade = format!("helm upgrade {chart} --wait --timeout {}", if helm == Helm::V4 { "2s" } else { "2m" });
    let [plain, ours] = ["", "--post-renderer $RENDERER"].map(|renderer| site.sh(&format!("{upgrade} {renderer}")));
    if helm == Helm::V4 {
        plain.expect_code(1).says("context deadline exceeded");
        ours.expect_code(1).says("warning[external-readiness]").says("waitlint helm").says("--unsafe-fixes");
        site.sh(&format!("helm upgrade {chart} --wait=legacy --post-renderer waitlint"))
            .expect_code(0)
            .never_says("warning[");
    } else {
        plain.expect_code(0);
        ours.expect_code(0).never_says("warning[");
    }
    assert_eq!(annotation(&site.live(GATEWAY), "waitlint/wait"), Some("observed"));
}

fn a_load_balancer_holds_up_only_helm3(helm: Helm) {
    let site = Site::new(helm);
    let chart = "shop ./shop --set loadBalancer=true,ingress=true --wait";
    let timeout = if helm == Helm::V3 { "--timeout 2s" } else { "" };
    let plain = site.sh(&format!("helm install {chart} {timeout}"));
    let ours = site.sh(&format!("helm upgrade {chart} {timeout} --post-renderer $RENDERER"));
    if helm == Helm::V3 {
        plain.expect_code(1).says("context deadline exceeded");
        ours.expect_code(1).says("warning[optional-status]").says("Service/edge");
        site.namespace.set_status("service/edge", json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}));
    } else {
        plain.expect_code(0);
        ours.expect_code(0).never_says("warning[");
    }
    let policy = "--post-renderer-args=--policy=Service/edge=skip --post-renderer-args=--fail-on=never";
    site.sh(&format!("helm upgrade {chart} --post-renderer $RENDERER {policy}")).expect_code(0);
    assert_eq!(annotation(&site.live("service/edge"), "waitlint/wait"), Some("skip"));
}

fn a_webhook_refuses_what_comes_with_it(helm: Helm) {
    let site = Site::new(helm);
    let chart = webhook::prepare(&site);
    let install = format!("helm install widgets {chart} --wait --timeout 2s --post-renderer $RENDERER");
    site.sh(&format!("{install} --dry-run")).expect_code(0).says("[webhook-order]").says("Widget/default");

    webhook::register(&site, &chart);
    site.sh(&format!("helm install widgets {chart} --wait")).expect_code(1).says("failed calling webhook");
    webhook::come_up(&site);
    site.sh(&format!("helm upgrade widgets {chart} --wait --post-renderer $RENDERER"))
        .expect_code(0)
        .never_says("error[");
    site.live("widget/default");
}

fn a_chart_that_renders_nothing_installs(helm: Helm) {
    let site = Site::new(helm);
    site.sh("mkdir $DIR/empty && cp shop/Chart.yaml $DIR/empty").expect_code(0);
    site.sh("helm install empty $DIR/empty --wait --post-renderer $RENDERER").expect_code(0);
    site.sh("$WAITLINT helm upgrade empty $DIR/empty").expect_code(0);
}

fn only_a_deploy_that_would_stick_is_stopped(helm: Helm) {
    let site = Site::new(helm);
    let chart = "shop ./shop --set suspendedJob=true --post-renderer $RENDERER --wait-for-jobs";
    for flags in ["--wait", "--atomic"] {
        site.sh(&format!("helm upgrade -i {chart} {flags} --timeout 1s")).expect_code(1).says(STOPPED);
    }
    site.sh(&format!("helm template {chart} --wait")).expect_code(0).says("error[");
    site.sh(&format!("helm install {chart} --wait --dry-run=server")).expect_code(0).says("error[");
    assert!(site.history("shop").is_empty());

    site.sh(&format!("helm install {chart}")).expect_code(0).never_says("error[");
    let regardless = format!("helm upgrade {chart} --wait --timeout 2s --post-renderer-args=--fail-on=never");
    site.sh(&regardless).expect_code(1).says("error[").says("context deadline exceeded");
}

fn what_only_an_install_sticks_on_stops_only_an_install(helm: Helm) {
    let site = Site::new(helm);
    let chart = "shop ./shop --set claimFor=backup --wait";
    site.sh(&format!("helm install {chart} --timeout 1s --post-renderer $RENDERER")).expect_code(1).says(STOPPED);
    site.sh(&format!("helm install {chart} --timeout 2s")).expect_code(1).says("context deadline exceeded");
    site.namespace.set_status(CLAIM, json!({"phase": "Bound"}));
    site.sh(&format!("helm upgrade --install {chart} --post-renderer $RENDERER"))
        .expect_code(0)
        .says("may install or upgrade");
}
