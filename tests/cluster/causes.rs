//! What the wait says of a blocker, where it says it, and what it never says.

use serde_json::json;

use crate::objects::*;
use crate::proxy::Proxy;
use crate::running::{FOR_EVER, Running, account, look};
use crate::support::BINARY;
use crate::support::cluster::eventually;

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_log_gives_the_cause_from_pods_and_events() {
    let ns = namespace("cause");
    let manifests = applied(&ns, &[deployment("web")]);
    let labelled = |name, app| with(pod(name), "metadata/labels/app", app);
    applied(&ns, &[labelled("web-1", "web"), labelled("other-1", "other")]);
    let container = |state, last| {
        json!({"containerStatuses": [{
            "name": "main", "image": "example.com/app:1", "imageID": "", "ready": false, "restartCount": 1,
            "state": {"waiting": state}, "lastState": last,
        }]})
    };
    ns.set_status("pod/other-1", container(json!({"reason": "ErrImagePull"}), json!({})));
    let mut wait = Running::wait(&ns, &manifests);
    wait.logs("waiting Deployment/web");

    applied(&ns, &[event(&ns, "Pod/web-1", "Warning", "FailedMount", "secret \"tls\" not found")]);
    wait.logs("Pod/web-1: FailedMount: secret \"tls\" not found");
    ns.set_status(
        "pod/web-1",
        container(json!({"reason": "ImagePullBackOff", "message": "Back-off pulling"}), json!({})),
    );
    wait.logs("Pod/web-1: container main: ImagePullBackOff: Back-off pulling");
    let crashed = json!({"terminated": {"exitCode": 137, "reason": "OOMKilled", "message": "password=hunter2"}});
    ns.set_status("pod/web-1", container(json!({"reason": "CrashLoopBackOff"}), crashed));
    wait.logs("CrashLoopBackOff: it last exited with 137 (OOMKilled)");

    ns.roll_out("web");
    let log = wait.ends_with(0).stderr;
    assert!(!log.contains("other-1") && !log.contains("hunter2"), "{log}");
    assert_eq!(log.matches("FailedMount").count(), 1, "{log}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_crash_gets_its_own_help_and_ends_a_wait_that_fails_fast() {
    let ns = namespace("crash");
    let manifests = applied(&ns, &[pod("web")]);
    let crash = |restarts: u8| {
        let container = json!({
            "name": "main", "image": "example.com/app:1", "imageID": "", "ready": false, "restartCount": restarts,
            "state": {"waiting": {"reason": "CrashLoopBackOff"}},
            "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}},
        });
        ns.set_status("pod/web", json!({"phase": "Running", "containerStatuses": [container]}));
    };
    crash(1);
    let first = look(&ns, &manifests, &["--fail-fast"]).expect_code(1);
    assert_eq!(first.json()["result"], "timed-out");
    assert!(account(&first, "web")["help"].as_str().unwrap().contains("memory limit"), "{first:#?}");
    crash(3);
    Running::start(&mut ns.waitlint(&["wait", FOR_EVER, "--fail-fast"]), &manifests).ends_with(1);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_result_gives_the_cause_from_conditions_and_from_this_objects_events() {
    let ns = namespace("conditions");
    let manifests = applied(&ns, &[deployment("web"), claim("data", "absent"), claim("reborn", "absent")]);
    let quota =
        json!([{"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": "exceeded quota"}]);
    ns.set_status("deployment/web", json!({"observedGeneration": 1, "conditions": quota}));
    let unprovisioned =
        |name| event(&ns, &format!("PersistentVolumeClaim/{name}"), "Warning", "ProvisioningFailed", "no class");
    applied(&ns, &[unprovisioned("data"), with(unprovisioned("reborn"), "involvedObject/uid", "an-earlier-one")]);
    let ran = look(&ns, &manifests, &[]).expect_code(1);
    assert!(account(&ran, "web").to_string().contains("exceeded quota"), "{ran:#?}");
    assert_eq!(account(&ran, "data")["cause"], "ProvisioningFailed: no class");
    assert_eq!(account(&ran, "reborn")["cause"], json!(null));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn text_from_the_cluster_cannot_drive_a_terminal_or_a_ci_log() {
    let ns = namespace("text");
    let manifests = applied(&ns, &[widget("w")]);
    let message = format!("\u{1b}[2J\n::error::forged {}", "x".repeat(5000));
    ns.set_status("widget/w", json!({"conditions": [{"type": "Ready", "status": "False", "message": message}]}));
    let log = look(&ns, &manifests, &[]).expect_code(1).stderr;
    assert!(log.contains("forged") && !log.contains('\u{1b}'), "{log}");
    assert!(log.lines().all(|line| !line.trim_start().starts_with("::") && line.len() < 1000), "{log}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_secrets_values_are_neither_fetched_nor_printed() {
    let ns = namespace("secret");
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "data": {"word": "aHVudGVyMg=="}});
    let manifests = applied(&ns, &[secret.clone(), widget("hold")]);
    let proxy = Proxy::start(&ns);
    let mut wait = proxy.wait(&ns, &manifests);
    eventually("a watch on Secrets", || proxy.requests(&["/secrets", "watch=true"]).pop());
    wait.logs("waiting Widget/hold");
    assert_eq!(proxy.requests(&["/secrets"]), proxy.requests(&["/secrets", "as=PartialObjectMetadata"]));

    // A test needs the values, and its error would quote them.
    for test in ["int(data.word) > 0", "data[data.word] == ''", "data.word + 1"] {
        let ran = look(&ns, &stream(&[annotated(secret.clone(), "waitlint/ready", test)]), &[]).expect_code(1);
        assert!(!format!("{ran:?}").contains("aHVudGVy"), "{ran:#?}");
    }
    look(&ns, &stream(&[annotated(secret, "waitlint/ready", "has(data.word)")]), &[]).expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_interrupt_says_what_was_still_blocking() {
    let ns = namespace("interrupt");
    let manifests = applied(&ns, &[widget("w")]);
    let mut wait = Running::start(&mut ns.waitlint(&["wait", FOR_EVER, "--format=json"]), &manifests);
    wait.logs("waiting Widget/w").signal(rustix::process::Signal::TERM);
    let ran = wait.ends_with(2);
    assert_eq!((&ran.json()["result"], &account(&ran, "w")["state"]), (&json!("interrupted"), &json!("waiting")));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_terminal_is_redrawn_in_place() {
    let ns = namespace("terminal");
    let file = ns.folder.join("app.yaml");
    std::fs::write(&file, applied(&ns, &[widget("w"), config_map("c")])).unwrap();
    let mut script = ns.command("script");
    let command = shell_words::join([BINARY, "wait", FOR_EVER, file.to_str().unwrap()]);
    if cfg!(target_os = "linux") {
        script.args(["-qec", &command, "/dev/null"]);
    } else {
        script.args(["-q", "/dev/null", "sh", "-c", &command]);
    }
    let wait = Running::start(script.env("TERM", "xterm").env_remove("NO_COLOR"), "");
    eventually("the progress", || wait.output("stdout").contains("Widget/w: its controller has not").then_some(()));
    ns.set_condition("widget/w", "Ready", "True", "Done");
    let screen = wait.ends_with(0).stdout;
    assert!(screen.contains("\u{1b}[2K") && screen.contains(" of 2 objects passed"), "{screen:?}");
    assert!(screen.contains("Ready: 2 objects passed") && !screen.contains("waiting Widget/w"), "{screen:?}");
}
