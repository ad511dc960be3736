//! Each of the five faults, and a first-consumer claim, through `waitlint helm`.

use serde_json::json;

use crate::site::{CLAIM, GATEWAY, Said, Site, annotation};
use crate::support::tools::Helm;
use crate::webhook;

crate::under_both_helms!(
    optional_status_is_not_waited_for,
    classless_status_is_no_evidence,
    external_readiness_is_waited_for_until_observed,
    a_transient_failure_is_ridden_out_and_a_real_one_fails,
    a_write_is_held_back_until_its_webhook_is_up,
    an_upgrade_that_a_webhook_refused_goes_on_in_the_same_revision,
    a_webhook_that_stays_down_fails_the_install,
    a_claim_is_waited_for_only_if_a_pod_will_mount_it,
    an_unknown_kind_that_helm_passes_is_not_called_ready,
);

fn optional_status_is_not_waited_for(helm: Helm) {
    let site = Site::new(helm);
    let deploy = "$WAITLINT helm upgrade --install shop ./shop --wait --set ingress=true";
    site.sh(deploy).expect_code(0);
    assert_eq!(annotation(&site.live("ingress/storefront"), "waitlint/wait"), None);
    let with_address = format!("{deploy} --set loadBalancer=true --timeout 2s");
    match helm {
        Helm::V3 => site.sh(&with_address).expect_code(1).says("--policy Service/edge="),
        Helm::V4 => {
            site.sh(&format!("{with_address} --timeout 170s")).expect_code(0).says("Not ready yet: Service/edge")
        }
    };
    site.sh(&format!("{with_address} --policy Service/edge=ready")).expect_code(1).says("- Service/edge");
    site.sh("$WAITLINT helm upgrade shop ./shop --set loadBalancer=true")
        .expect_code(0)
        .says("Not ready yet: Service/edge");
    site.sh(&format!("{deploy} --set loadBalancer=true --policy Service/edge=skip")).expect_code(0);
    assert_eq!(annotation(&site.live("service/edge"), "waitlint/wait"), Some("skip"));
}

fn an_unknown_kind_that_helm_passes_is_not_called_ready(helm: Helm) {
    let site = Site::new(helm);
    site.namespace.apply(
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.example.com},
          spec: {group: example.com, scope: Namespaced, names: {kind: Queue, plural: queues}, versions: [
            {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object,
              properties: {status: {type: object, properties: {conditions: {type: array,
                items: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}}}]}}",
    );
    let more = site.more("{apiVersion: example.com/v1, kind: Queue, metadata: {name: mail}}");
    let deploy = || site.sh(&format!("$WAITLINT helm upgrade --install shop ./shop --wait {more}")).expect_code(0);
    deploy().says("Not ready yet: Queue/mail");
    site.namespace.set_condition("queue/mail", "Ready", "True", "Serving");
    deploy().says("Ready: the release shop");
}

fn classless_status_is_no_evidence(helm: Helm) {
    let site = Site::new(helm);
    site.sh("$WAITLINT helm install shop ./shop --set kongPlugin=true").expect_code(0);
    site.namespace.set_condition("kongplugin/rate-limit", "Programmed", "False", "Pending");
    site.sh("$WAITLINT helm upgrade shop ./shop --set kongPlugin=true").expect_code(0).says("classless-status");
}

fn external_readiness_is_waited_for_until_observed(helm: Helm) {
    let site = Site::new(helm);
    site.sh("helm install shop ./shop --set gateway=old.example.com").expect_code(0);
    site.hold_gateway(1);
    let mut upgrade = site.start("$WAITLINT helm upgrade shop ./shop --wait --set gateway=new.example.com");
    // Helm 3 does not look at custom resources, and a kind's default is never stricter than Helm.
    if helm == Helm::V4 {
        upgrade.wait_to_say("waiting for TenantGateway/tenant");
        site.wait_for_generation(GATEWAY, 2);
        assert!(upgrade.is_running());
        site.hold_gateway(2);
    }
    upgrade.finish().expect_code(0).says("Not ready yet: TenantGateway/tenant");
    assert_eq!(annotation(&site.live(GATEWAY), "waitlint/wait"), None);
}

fn a_transient_failure_is_ridden_out_and_a_real_one_fails(helm: Helm) {
    const SERVICE: &str = "services.serving.knative.dev/checkout";
    let site = Site::new(helm);
    let revision_missing = |generation: u64, configuration: &str| {
        site.wait_for_generation(SERVICE, generation);
        let conditions = json!([
            {"type": "ConfigurationsReady", "status": configuration},
            {"type": "Ready", "status": "False", "reason": "RevisionMissing"},
        ]);
        site.namespace.set_status(SERVICE, json!({"observedGeneration": generation, "conditions": conditions}));
    };
    let mut install = site.start("$WAITLINT helm install shop ./shop --set revision=checkout-1 --verbose");
    revision_missing(1, "Unknown");
    install.wait_to_say("RevisionMissing");
    site.namespace.set_condition(SERVICE, "Ready", "True", "Ready");
    install.finish().expect_code(0);

    let upgrade = site.start("$WAITLINT helm upgrade shop ./shop --set revision=checkout-2");
    revision_missing(2, "False");
    upgrade.finish().expect_code(1).says("Failed after");
}

fn a_write_is_held_back_until_its_webhook_is_up(helm: Helm) {
    let site = Site::new(helm);
    let chart = webhook::prepare(&site);
    webhook::register(&site, &chart);
    let mut deploy = site.start(&format!(
        "$WAITLINT helm upgrade -i widgets {chart} --atomic --cleanup-on-fail --history-max 5 -f - <<<'size: large'"
    ));
    deploy.wait_to_say("holding Helm back for Deployment/admission");
    let generated = site.live("secret/admission")["data"].clone();
    webhook::come_up(&site);
    deploy.finish().expect_code(0).never_says("webhook-order");

    assert_eq!(site.history("widgets"), ["deployed"]);
    assert_eq!(site.live("widget/default")["spec"]["size"], "large");
    assert_eq!(site.live("secret/admission")["data"], generated);
    assert!(site.sh("helm get values widgets").stdout.contains("size: large"));
    site.live("configmap/welcome");
}

fn an_upgrade_that_a_webhook_refused_goes_on_in_the_same_revision(helm: Helm) {
    let site = Site::new(helm);
    site.sh("helm install widgets ./shop").expect_code(0);
    let chart = webhook::prepare(&site);
    webhook::register(&site, &chart);
    let mut deploy = site.start(&format!("$WAITLINT helm upgrade widgets {chart} --atomic -f <(echo 'size: large')"));
    deploy.wait_to_say("holding Helm back");
    webhook::come_up(&site);
    deploy.finish().expect_code(0);
    assert_eq!(site.history("widgets"), ["superseded", "deployed"]);
    assert!(site.sh("helm get values widgets").stdout.contains("size: large"));
}

fn a_webhook_that_stays_down_fails_the_install(helm: Helm) {
    let site = Site::new(helm);
    let chart = webhook::prepare(&site);
    webhook::register(&site, &chart);
    let mut deploy = site.start(&format!("$WAITLINT helm install widgets {chart} --atomic"));
    deploy.wait_to_say("holding Helm back");
    site.namespace.set_condition("deployment/admission", "Progressing", "False", "ProgressDeadlineExceeded");
    deploy.finish().expect_code(1).says("has been uninstalled");
    assert!(site.history("widgets").is_empty() && site.namespace.get("deployment/admission").is_none());
}

fn a_claim_is_waited_for_only_if_a_pod_will_mount_it(helm: Helm) {
    let site = Site::new(helm);
    site.sh("$WAITLINT helm install shop ./shop --wait --set claimFor=backup").expect_code(0);
    assert_eq!(site.live(CLAIM)["status"]["phase"], "Pending");

    let mut upgrade = site.start("$WAITLINT helm upgrade shop ./shop --wait --set claimFor=web,web=1");
    site.wait_for_generation("deployment/web", 1);
    site.roll_out_web(1);
    assert!(upgrade.is_running());
    site.namespace.set_status(CLAIM, json!({"phase": "Bound"}));
    upgrade.finish().expect_code(0);
}
