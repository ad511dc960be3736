//! The report, and the reason for stopping a deploy, reach the user once by whatever way Helm's stderr goes.
#![cfg(target_os = "linux")]

use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use crate::site::{Said, Site};
use crate::support::tools::Helm;
use crate::support::{Ran, project};

crate::under_both_helms!(
    a_warning_is_shown_once,
    the_reason_for_stopping_is_shown_once,
    a_wrapper_script_changes_nothing,
    a_wrapper_that_loses_the_exit_status_cannot_empty_the_release,
    trouble_of_our_own_is_explained,
    helmfile_shows_both,
);

/// Helm 3 waits for the address, and Helm 4 for the gateway.
const FAULTS: &str = "--set loadBalancer=true,gateway=example.com";
const STUCK: &str = "--set suspendedJob=true --wait --wait-for-jobs --timeout 1s";
const STOPPED: &str = "waitlint stopped this deploy";

fn warning(helm: Helm) -> &'static str {
    if helm == Helm::V3 { "warning[optional-status]" } else { "warning[external-readiness]" }
}

/// Runs `command` with each kind of stderr, and gives its exit status and what the user reads there.
fn every_way(site: &Site, command: &str) -> Vec<(&'static str, i32, String)> {
    let logged = |redirect| site.sh(&format!("rm -f $DIR/log; {command} {redirect}; s=$?; cat $DIR/log; exit $s"));
    let shown = |ran: Ran| (ran.code, ran.stdout);
    let piped = site.sh(command);
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let mut child = site.command(command).stdout(Stdio::null()).stderr(OwnedFd::from(theirs)).spawn().unwrap();
    let mut journal = String::new();
    ours.read_to_string(&mut journal).unwrap();
    let at_terminal = |command: &str| site.sh(&format!("script -qec {} /dev/null", shell_words::quote(command)));
    let ways = [
        ("a pipe", (piped.code, piped.stderr)),
        ("a socket", (child.wait().unwrap().code().unwrap(), journal)),
        ("2>file", shown(logged(">/dev/null 2>$DIR/log"))),
        ("2>>file", shown(logged(">/dev/null 2>>$DIR/log"))),
        (">file 2>&1", shown(logged(">$DIR/log 2>&1"))),
        ("a terminal", shown(at_terminal(command))),
        ("a pipe at a terminal", shown(at_terminal(&format!("{command} 2>&1 | cat")))),
    ];
    ways.into_iter().map(|(way, (code, text))| (way, code, text)).collect()
}

fn a_warning_is_shown_once(helm: Helm) {
    let site = Site::new(helm);
    for (way, code, text) in
        every_way(&site, &format!("helm template shop ./shop {FAULTS} --post-renderer \"$RENDERER\""))
    {
        let unreachable = helm == Helm::V3 && matches!(way, "a socket" | ">file 2>&1");
        assert_eq!((code, text.matches(warning(helm)).count()), (0, usize::from(!unreachable)), "{way}:\n{text}");
        assert!(!text.contains("waitlint-report"), "{way}:\n{text}");
    }
}

fn the_reason_for_stopping_is_shown_once(helm: Helm) {
    let site = Site::new(helm);
    let install = format!("helm install shop ./shop {STUCK} --post-renderer \"$RENDERER\"");
    for (way, code, text) in every_way(&site, &install) {
        assert_eq!([STOPPED, "error["].map(|part| text.matches(part).count()), [1, 1], "{way}:\n{text}");
        assert!(text.contains("Job/import"), "{way}:\n{text}");
        assert_eq!(code, i32::from(way != "a pipe at a terminal"), "{way}");
    }
    assert!(site.history("shop").is_empty() && site.namespace.get("configmap/settings").is_none());
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_object_that_carries_a_report_to_helm4_is_never_created() {
    let site = Site::new(Helm::V4);
    site.sh("helm install shop ./shop --wait --set gateway=example.com --post-renderer waitlint 2>$DIR/log")
        .expect_code(0);
    site.sh("cat $DIR/log >&2").says("skipping unknown hooks").says("waitlint helm");
    assert!(!site.sh("kubectl get configmaps; helm get all shop").stdout.contains("waitlint-report"));
}

fn a_wrapper_script_changes_nothing(helm: Helm) {
    let site = Site::new(helm);
    let wrapper =
        site.renderer("wrapper", r#""$WAITLINT" --version >&2; sed s/hello/wrapped/ | sh -c '"$WAITLINT"; exit $?'"#);
    let ran = site.sh(&format!("helm template shop ./shop {FAULTS} --post-renderer {wrapper}")).expect_code(0);
    assert!(ran.says(warning(helm)).stdout.contains("wrapped"));
    site.sh(&format!("helm install shop ./shop {STUCK} --post-renderer {wrapper}")).expect_code(1).says(STOPPED);
}

fn a_wrapper_that_loses_the_exit_status_cannot_empty_the_release(helm: Helm) {
    let site = Site::new(helm);
    let wrapper = site.renderer("careless", r#""$WAITLINT" | cat"#);
    site.sh("helm install shop ./shop").expect_code(0);
    let upgrade = site.sh(&format!("helm upgrade shop ./shop {STUCK} --post-renderer {wrapper}"));
    upgrade.expect_code(1).says(STOPPED).says("Job/import");
    assert_eq!(site.history("shop"), ["deployed"]);
    site.live("configmap/settings");
}

fn trouble_of_our_own_is_explained(helm: Helm) {
    let site = Site::new(helm);
    for (argument, reason) in
        [("--polcy=Service=skip", "'--polcy'"), ("--facts=absent.yaml", "cannot read absent.yaml")]
    {
        let ran =
            site.sh(&format!("helm template shop ./shop --post-renderer $RENDERER --post-renderer-args={argument}"));
        assert_eq!(ran.expect_code(1).says("waitlint could not run").says(reason).stdout, "");
    }
}

fn helmfile_shows_both(helm: Helm) {
    let site = Site::new(helm);
    let helmfile = |values: &str, verb: &str| {
        let (chart, namespace) = (project("fixtures/helm-charts/shop"), &site.namespace.name);
        let wait = "wait: true, waitForJobs: true, timeout: 1";
        let release = format!("{{name: shop, namespace: {namespace}, chart: {chart:?}, {wait}, values: [{values}]}}");
        std::fs::write(site.namespace.folder.join("helmfile.yaml"), format!("releases: [{release}]")).unwrap();
        let program = project(".tools/extra/bin/helmfile");
        site.sh(&format!("{program:?} -f $DIR/helmfile.yaml {verb} --skip-deps --post-renderer $RENDERER"))
    };
    let rendered = helmfile("{loadBalancer: true, gateway: example.com}", "template").expect_code(0);
    assert_eq!(rendered.stderr.matches(warning(helm)).count(), 1, "{}", rendered.stderr);
    helmfile("{suspendedJob: true}", "sync").expect_code(1).says(STOPPED).says("Job/import");
    assert!(site.history("shop").is_empty());
}
