//! The hook fix gets Helm 4's own wait past an object, and no sequence of ordinary commands loses that object.

use serde_json::Value;

use crate::site::{CLAIM, GATEWAY, Said, Site, annotation};
use crate::support::Ran;
use crate::support::tools::Helm;
use crate::webhook;

const FIX: &str = "--post-renderer $RENDERER --post-renderer-args=--unsafe-fixes";
const SHOP: &str = "shop ./shop --set gateway=example.com";
const REFUSED: &str = "It was not made a hook";

/// A live object that must survive.
struct Watched<'a> {
    site: &'a Site,
    name: &'a str,
    uid: Value,
}

impl<'a> Watched<'a> {
    fn new(site: &'a Site, name: &'a str) -> Self {
        Self { site, name, uid: site.live(name)["metadata"]["uid"].clone() }
    }

    /// Runs a command, and checks that the object is the same one afterwards.
    #[track_caller]
    fn through(&self, command: &str) -> Ran {
        let ran = self.site.sh(command);
        self.check();
        ran
    }

    #[track_caller]
    fn check(&self) {
        let metadata = &self.site.live(self.name)["metadata"];
        assert_eq!((&metadata["uid"], &metadata["deletionTimestamp"]), (&self.uid, &Value::Null));
    }
}

/// Runs the pin command that a report gave.
#[track_caller]
fn pin(site: &Site, report: &Ran) {
    let command = report.stderr.split('`').find(|part| part.contains("--field-manager=pin"));
    site.sh(command.unwrap_or_else(|| panic!("no pin command in:\n{}", report.stderr))).expect_code(0);
}

fn is_hook(site: &Site, kind: &str) -> bool {
    site.sh("helm get hooks shop").expect_code(0).stdout.contains(&format!("kind: {kind}\n"))
}

/// A release whose gateway is an ordinary object, stuck at `Ready=False`.
fn stuck(values: &str) -> Site {
    let site = Site::new(Helm::V4);
    site.sh(&format!("helm install {SHOP} {values}")).expect_code(0);
    site.hold_gateway(1);
    site
}

/// Has the fix refused and pins the gateway as it advises, with nothing applied.
fn pin_as_advised(site: &Site) {
    pin(site, &site.sh(&format!("helm upgrade {SHOP} --wait --dry-run=server {FIX}")).says(REFUSED));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_pinned_gateway_keeps_its_uid_through_every_later_step() {
    let site = stuck("");
    let gateway = Watched::new(&site, GATEWAY);
    pin_as_advised(&site);
    let converted = gateway.through(&format!("helm upgrade {SHOP} --wait {FIX}")).expect_code(0);
    converted.says("Helm will no longer remove it").never_says("--field-manager=pin");
    assert!(is_hook(&site, "TenantGateway"));

    gateway.through(&format!("helm upgrade shop ./shop --set gateway=new.example.com --wait {FIX}")).expect_code(0);
    assert_eq!(site.live(GATEWAY)["spec"]["apex"], "new.example.com");
    gateway.through("helm rollback shop 1").expect_code(0);
    gateway.through("helm rollback shop 3").expect_code(0);
    gateway.through(&format!("helm upgrade {SHOP} --no-hooks --wait --timeout 1s {FIX}")).says("--no-hooks");
    gateway.through(&format!("helm upgrade {SHOP} --wait {FIX}")).expect_code(0);
    gateway.through(&format!("helm upgrade {SHOP} --rollback-on-failure --timeout 2s")).expect_code(1);
    gateway.through("helm uninstall shop").expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_broken_deployment_beside_it_still_fails_and_rolls_back() {
    let site = stuck("--set web=1");
    let gateway = Watched::new(&site, GATEWAY);
    pin_as_advised(&site);
    site.roll_out_web(1);
    gateway.through(&format!("helm upgrade {SHOP} --set web=1 --wait {FIX}")).expect_code(0);

    let upgrade = site.start(&format!("helm upgrade {SHOP} --set web=2 --rollback-on-failure {FIX}"));
    site.break_web(2);
    site.roll_out_web(3);
    upgrade.finish().expect_code(1).says("has been rolled back");
    assert_eq!(site.web_image(), "web:1");
    gateway.check();
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_object_in_the_manifest_is_not_converted_unpinned() {
    let site = stuck("");
    let gateway = Watched::new(&site, GATEWAY);
    for flags in ["--set web=1", "--no-hooks", "--rollback-on-failure"] {
        gateway.through(&format!("helm upgrade {SHOP} {flags} --wait --timeout 1s {FIX}")).expect_code(1).says(REFUSED);
    }
    assert!(!is_hook(&site, "TenantGateway"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_pinned_object_outlives_a_first_conversion_whose_wait_fails() {
    let site = stuck("");
    let gateway = Watched::new(&site, GATEWAY);
    pin_as_advised(&site);
    gateway.through(&format!("helm upgrade {SHOP} --set web=1 --wait --timeout 1s {FIX}")).expect_code(1);
    assert!(is_hook(&site, "TenantGateway"));
    assert_eq!(site.live(GATEWAY)["spec"]["apex"], "example.com");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_new_object_once_pinned_outlives_leaving_the_post_renderer_off() {
    let site = Site::new(Helm::V4);
    // The command must also survive Helm's own log, which is the way into a file.
    pin(&site, &site.sh(&format!("helm install {SHOP} --wait {FIX} 2>$DIR/log && cat $DIR/log >&2")).expect_code(0));
    site.hold_gateway(1);
    let upgrade = format!("helm upgrade {SHOP} --rollback-on-failure --timeout 2s");
    Watched::new(&site, GATEWAY).through(&upgrade).expect_code(1).says("has been rolled back");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_unpinned_hook_stays_one_or_the_deploy_stops() {
    let site = Site::new(Helm::V4);
    site.sh(&format!("helm install {SHOP} --wait {FIX}")).expect_code(0);
    site.hold_gateway(1);
    let gateway = Watched::new(&site, GATEWAY);
    for flags in ["", "--wait=legacy", "--wait --no-hooks", "--wait --post-renderer-args=--policy=TenantGateway=ready"]
    {
        gateway.through(&format!("helm upgrade {SHOP} {FIX} {flags}")).expect_code(0).says("--field-manager=pin");
        assert!(is_hook(&site, "TenantGateway"), "{flags}");
    }
    gateway.through(&format!("$WAITLINT helm upgrade {SHOP} --rollback-on-failure")).expect_code(0);
    assert!(is_hook(&site, "TenantGateway"));

    let revisions = site.history("shop");
    let stopped = gateway.through(&format!("helm upgrade {SHOP} --wait --server-side=false {FIX}"));
    stopped.expect_code(1).says("cannot stay one").says("--field-manager=pin");
    let old = Site { helm: Helm::V3, ..site };
    old.sh(&format!("$WAITLINT helm upgrade {SHOP} --atomic")).expect_code(2).says("cannot stay one");
    assert_eq!(old.history("shop"), revisions);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_converted_object_whose_document_cannot_be_read_stops_the_deploy() {
    let site = Site::new(Helm::V4);
    let deploy = |spec: &str| {
        let more = site.more(&format!(
            "apiVersion: gateway.cozystack.io/v1alpha1\nkind: TenantGateway\nmetadata:\n  name: tenant\nspec:\n  apex: a.test\n{spec}"
        ));
        format!("helm upgrade -i shop ./shop {more} --rollback-on-failure {FIX}")
    };
    site.sh(&deploy("")).expect_code(0);
    let pasted = deploy("  banner: |\n    Welcome\u{2028}    to the shop\n");
    Watched::new(&site, GATEWAY).through(&pasted).expect_code(1).says("may be the document that cannot be read");
    assert_eq!(site.history("shop"), ["deployed"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn another_owners_object_is_not_taken_or_deleted() {
    let site = stuck("");
    let gateway = Watched::new(&site, GATEWAY);
    let rival = format!("helm install rival ./shop --set gateway=rival.example.com --rollback-on-failure {FIX}");
    gateway.through(&rival).expect_code(1).says("it belongs to the release shop");
    site.sh(&format!("kubectl annotate {GATEWAY} meta.helm.sh/release-name-")).expect_code(0);
    gateway.through(&rival).expect_code(1).says("belongs to no release");
    assert_eq!(site.live(GATEWAY)["spec"]["apex"], "example.com");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn keep_in_the_chart_is_a_pin_and_is_honoured_on_uninstall() {
    let site = stuck("--set keepGateway=true");
    let gateway = Watched::new(&site, GATEWAY);
    gateway.through(&format!("helm upgrade {SHOP} --set keepGateway=true --wait {FIX}")).expect_code(0);
    gateway.through("helm uninstall shop").expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_claim_is_converted_only_when_pinned_and_then_before_its_pods() {
    let site = Site::new(Helm::V4);
    let chart = "shop ./shop --set claimFor=web,web=1";
    let fix = format!(
        "--wait {FIX} --post-renderer-args=--policy=PersistentVolumeClaim=skip --post-renderer-args=--fail-on=never"
    );
    site.sh(&format!("helm install {chart} --timeout 1s {fix}")).expect_code(1).says("it holds data");
    let claim = Watched::new(&site, CLAIM);
    pin(&site, &claim.through(&format!("helm upgrade {chart} --timeout 1s {fix}")).says(REFUSED));
    site.roll_out_web(1);
    claim.through(&format!("helm upgrade {chart} {fix}")).expect_code(0);
    assert_eq!(annotation(&site.live(CLAIM), "helm.sh/hook"), Some("pre-install,pre-upgrade"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_refuses_where_a_hook_cannot_work() {
    let site = stuck("--set keepGateway=true");
    let rehearse = |flags: &str| {
        let ran = site.sh(&format!("helm upgrade {SHOP} --set keepGateway=true --wait --dry-run=server {flags} {FIX}"));
        assert!(!ran.stdout.contains("waitlint/converted"), "{flags}");
        ran.says(REFUSED)
    };
    rehearse("--server-side=false").says("--server-side=false applies client-side");
    rehearse("--force-replace --server-side=false").says("--force-replace");
    rehearse("--no-hooks").says("--no-hooks would leave it out");

    let rules = serde_json::json!([{"apiGroups": [""], "resources": ["*"], "verbs": ["*"]}]);
    site.namespace.user("limited", rules);
    rehearse("--kubeconfig $DIR/kubeconfig-limited").says("no right to get tenantgateways");

    site.sh(&format!(
        r#"kubectl patch {GATEWAY} --type=merge --field-manager=operator -p '{{"spec":{{"apex":"x"}}}}'"#
    ))
    .expect_code(0);
    rehearse("").says("`operator` manages its .spec.apex");

    site.sh(&format!("helm template {SHOP} {FIX}")).expect_code(0).says("`helm template` says nothing");
    let piped = site.sh(&format!("helm template {SHOP} | $WAITLINT --waiter helm4 --unsafe-fixes")).expect_code(0);
    assert!(!piped.says("the release is unknown").stdout.contains("helm.sh/hook"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_refuses_helm3_and_a_release_that_helm3_made() {
    let old = Site::new(Helm::V3);
    let policy = "--post-renderer-args=--policy=Service=skip --post-renderer-args=--fail-on=never";
    let ran = old.sh(&format!("helm install shop ./shop --set loadBalancer=true --wait --dry-run {FIX} {policy}"));
    assert!(!ran.says("Helm 3 ignores").stdout.contains("helm.sh/hook"));

    old.sh("helm install shop ./shop").expect_code(0);
    let site = Site { helm: Helm::V4, ..old };
    site.sh(&format!("$WAITLINT plugin install && helm upgrade {SHOP} --wait {FIX}")).says("--server-side=true");
    assert!(!is_hook(&site, "TenantGateway"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_reads_the_namespace_that_helm_was_given_and_goes_before_the_charts_hooks() {
    let (site, other) = (stuck(""), Site::new(Helm::V4));
    let rehearsal = format!("helm upgrade -i {SHOP} --set migration=true --wait --dry-run=server {FIX}");
    let namespace = &other.namespace.name;
    for command in [format!("{rehearsal} -n {namespace}"), format!("HELM_NAMESPACE={namespace} {rehearsal}")] {
        let hooks = site.sh(&command).expect_code(0).stdout.replace(['"', '\''], "");
        assert!(
            hooks.contains(&format!("release-namespace: {namespace}")) && hooks.contains("hook-weight: -6"),
            "{hooks}"
        );
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_object_that_a_webhook_checks_is_applied_after_the_wait() {
    let site = Site::new(Helm::V4);
    let chart = webhook::prepare(&site);
    webhook::register(&site, &chart);
    site.sh(&format!("helm install widgets {chart} --dry-run=server {FIX}")).says(REFUSED);
    let install = site.start(&format!("helm install widgets {chart} --wait {FIX}"));
    webhook::come_up(&site);
    install.finish().expect_code(0);

    let upgrade = format!("helm upgrade widgets {chart} --set size=large --wait {FIX}");
    Watched::new(&site, "widget/default").through(&upgrade).expect_code(0);
    assert_eq!(site.live("widget/default")["spec"]["size"], "large");
}
