//! What `render` writes for each waiter, and what it leaves alone.

use serde_json::{Value, json};

use crate::harness::*;

const IGNORE: &str = "argocd.argoproj.io/ignore-healthcheck";

fn waves(objects: &[Value]) -> Vec<&str> {
    objects.iter().map(|object| object["metadata"]["annotations"][WAVE].as_str().unwrap_or("-")).collect()
}

#[test]
fn helm_gets_only_the_policy_and_the_finding_stays() {
    for waiter in ["helm3", "helm4"] {
        let after = rendered(waiter, &[tenant_gateway(), load_balancer("edge"), ingress("web")]);
        assert_eq!(
            after,
            [
                tenant_gateway().annotated("waitlint/wait", "observed"),
                load_balancer("edge"),
                ingress("web").annotated("waitlint/wait", "skip")
            ]
        );
        assert_eq!(faults(waiter, &after).len(), 1);
    }
}

#[test]
fn a_flag_outranks_an_annotation_in_what_is_stored() {
    let skipped = deployment("web").annotated("waitlint/wait", "skip");
    assert_eq!(
        rendered("helm4 --policy deployment/w*=ready", &[skipped]),
        [deployment("web").annotated("waitlint/wait", "ready")]
    );
}

#[test]
fn flux_gets_no_annotation() {
    for waiter in ["flux-helm", "flux-kustomize"] {
        assert_eq!(rendered(&format!("{waiter} --unsafe-fixes"), &[tenant_gateway()]), [tenant_gateway()]);
    }
}

#[test]
fn argo_cd_leaves_an_ingress_out_of_health() {
    let after = rendered("argocd", &[ingress("web"), load_balancer("edge")]);
    assert_eq!(after, [ingress("web").annotated(IGNORE, "true"), load_balancer("edge")]);
    assert_eq!(faults("argocd", &after), ["warning optional-status Service/edge"]);
}

#[test]
fn an_ingress_ahead_of_a_wave_moves_to_the_last() {
    let after = rendered("argocd", &[ingress("web"), deployment("web").annotated(WAVE, "3")]);
    assert_eq!(after[0], ingress("web").annotated(IGNORE, "true").annotated(WAVE, "3"));
    assert_eq!(faults("argocd", &after), NONE);
}

#[test]
fn an_ingress_ahead_of_a_hook_gets_a_script_and_no_annotation() {
    let objects = [ingress("web"), job("smoke").annotated("argocd.argoproj.io/hook", "PostSync")];
    assert_eq!(rendered("argocd --unsafe-fixes", &objects), objects);
    let found = findings("--waiter argocd", &objects);
    assert!(found[0]["snippet"].as_str().unwrap().contains("resource.customizations.health.networking.k8s.io_Ingress"));
}

#[test]
fn a_lever_of_the_user_is_never_overwritten() {
    let insisting = [ingress("web").annotated(IGNORE, "false")];
    assert_eq!(rendered("argocd --policy Ingress=skip", &insisting), insisting);
    let pinned = [ingress("web").annotated(WAVE, "0"), deployment("web").annotated(WAVE, "1")];
    assert_eq!(rendered("argocd --unsafe-fixes", &pinned), pinned);
}

#[test]
fn skipping_in_place_of_observing_is_unsafe() {
    for (waiter, key, value) in [("kapp", "kapp.k14s.io/disable-wait", ""), ("argocd", IGNORE, "true")] {
        let (before, after) = ([deployment("web")], [deployment("web").annotated(key, value)]);
        assert_eq!(rendered(&format!("{waiter} --policy Deployment=skip"), &before), after);
        assert_eq!(rendered(&format!("{waiter} --policy Deployment=observed"), &before), before);
        assert_eq!(rendered(&format!("{waiter} --policy Deployment=observed --unsafe-fixes"), &before), after);
    }
}

#[test]
fn nothing_is_written_on_what_the_waiter_passes_anyway() {
    let objects = [secret("key"), service("web"), tenant_gateway()];
    for waiter in ["kapp", "argocd"] {
        assert_eq!(rendered(&format!("{waiter} --policy *=skip --unsafe-fixes"), &objects), objects);
    }
}

#[test]
fn the_first_waves_of_an_application_are_unsafe() {
    let objects = and(webhook("example.com", "widgets", json!({})), widget());
    assert_eq!(rendered("argocd", &objects), objects);
    let after = rendered("argocd --unsafe-fixes", &objects);
    assert_eq!(waves(&after), ["-", "-", "1", "2"]);
    assert_eq!(faults("argocd", &after), NONE);

    let with_waves = and(objects, secret("early").annotated(WAVE, "-1"));
    assert_eq!(waves(&rendered("argocd", &with_waves)), ["-", "-", "1", "2", "-1"]);
}

#[test]
fn waves_that_would_bring_a_new_stall_are_withheld() {
    let mut objects = and(webhook("example.com", "widgets", json!({})), widget());
    objects.push(job("later").with("spec.suspend", true.into()));
    assert_eq!(rendered("argocd --unsafe-fixes", &objects), objects);
    let details = findings("--waiter argocd", &objects)[0]["details"].to_string();
    assert!(details.contains("withheld, because Job/later would then be reported for `paused-object`"), "{details}");
}

#[test]
fn many_fixes_that_share_a_harm_are_all_withheld_for_it() {
    let mut objects = webhook("example.com", "widgets", json!({}));
    objects.extend((0..1500).map(|index| object("example.com/v1", "Widget", &format!("widget-{index}"))));
    objects.push(job("later").with("spec.suspend", true.into()));
    let found = findings("--waiter argocd", &objects);
    let on_order: Vec<_> = found.iter().filter(|finding| finding["rule"] == "webhook-order").collect();
    assert_eq!(on_order.len(), 1500);
    assert!(on_order.iter().all(|it| it["details"].to_string().contains("Job/later would then be reported")));
}

#[test]
fn kapp_orders_a_webhook_by_change_rules() {
    let objects = and(webhook("example.com", "widgets", json!({})), widget());
    assert_eq!(everything("kapp", &objects), ["note webhook-order Widget/zed"]);
    let after = rendered("kapp", &objects);
    let group =
        |index: usize| after[index]["metadata"]["annotations"]["kapp.k14s.io/change-group.waitlint"].as_str().unwrap();
    let follows = |index: usize, group: &str| {
        after[index]["metadata"]["annotations"].to_string().contains(&format!("upsert after upserting {group}"))
    };
    assert!(follows(2, group(0)) && follows(3, group(2)));
    assert_eq!(everything("kapp", &after), NONE);
}

#[test]
fn a_need_moves_to_the_earliest_wave_that_wants_it() {
    let objects = [
        secret("key"),
        deployment("a").mounting("key").annotated(WAVE, "-1"),
        deployment("b").mounting("key").annotated(WAVE, "-2"),
    ];
    let after = rendered("argocd", &objects);
    assert_eq!(waves(&after), ["-2", "-1", "-2"]);
    assert_eq!(faults("argocd", &after), NONE);
}

#[test]
fn only_helm_4_gets_a_hook_weight() {
    let objects = [job("a").mounting("b").annotated(HOOK, "pre-install"), secret("b").annotated(HOOK, "pre-install")];
    assert_eq!(rendered("helm3", &objects), objects);
    assert_eq!(rendered("helm4", &objects)[1]["metadata"]["annotations"]["helm.sh/hook-weight"], "-1");
}
