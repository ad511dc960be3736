//! The ready checker of Helm 3.21, which Helm 4 keeps as `--wait=legacy`.

use serde_json::Value;

use super::Verdict::{Fail, Pass, Wait};
use super::live::{StatusView, bounded};
use super::{Judgement, wait_for};
use crate::manifest::Fields;

const ENOUGH: &str = "enough of its pods are ready";

pub fn helm_legacy(object: &Value, wait_for_jobs: bool) -> Judgement {
    let live = StatusView::new(object);
    match (live.group, live.kind) {
        ("apps" | "extensions", "Deployment") => deployment(live),
        ("apps" | "extensions", "DaemonSet") | ("apps", "StatefulSet") if live.is_on_delete() => {
            wait_for([live.unobserved()], "its update strategy is OnDelete")
        }
        ("apps" | "extensions", "DaemonSet") => daemon_set(live),
        ("apps", "StatefulSet") => stateful_set(live),
        ("apps" | "extensions", "ReplicaSet") | ("", "ReplicationController") => {
            let unready = live.short("readyReplicas", live.count("replicas"), "ready");
            wait_for([live.unobserved(), unready], "none of its pods is unready")
        }
        ("batch", "Job") if wait_for_jobs => job(live),
        ("batch", "Job") => Pass.because("Jobs are not waited for"),
        ("", "Pod") => wait_for([live.lacks("Ready")], "it is ready"),
        ("", "PersistentVolumeClaim") => {
            if live.phase() == "Bound" { Pass } else { Wait }.because(live.describe_phase())
        }
        ("", "Service") => service(live, live.spec["externalIPs"].items().is_empty()),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            match live.conditions().find(|condition| condition.is("NamesAccepted", "False")) {
                Some(refusal) => Pass.because(refusal.to_string()),
                None => wait_for([live.lacks("Established")], "it is established"),
            }
        }
        _ => Pass.because("Helm's legacy wait does not look at this kind"),
    }
}

fn deployment(live: StatusView<'_>) -> Judgement {
    if live.spec["paused"].is_true() {
        return Pass.because("it is paused");
    }
    let (ready, wanted) = (live.new_pods("readyReplicas"), live.replicas() - max_unavailable(live));
    let short = (ready < wanted).then(|| format!("{ready} of the {wanted} new pods that it needs are ready"));
    wait_for([live.unobserved(), short], ENOUGH)
}

fn max_unavailable(live: StatusView<'_>) -> i64 {
    let (strategy, replicas) = (&live.spec["strategy"], live.replicas());
    if strategy["type"] == "Recreate" {
        return 0;
    }
    let resolve = |field: &str, round_up: bool| {
        scaled(&strategy["rollingUpdate"][field], replicas, round_up).unwrap_or_else(|| percent(25, replicas, round_up))
    };
    match (resolve("maxSurge", true), resolve("maxUnavailable", false)) {
        (0, 0) => 1,
        (_, unavailable) => unavailable,
    }
    .min(replicas)
}

/// A count, or a percentage of `total`.
fn scaled(amount: &Value, total: i64, round_up: bool) -> Option<i64> {
    bounded(amount).or_else(|| Some(percent(amount.as_str()?.strip_suffix('%')?.parse().ok()?, total, round_up)))
}

fn percent(share: i32, total: i64, round_up: bool) -> i64 {
    (i64::from(share) * total + if round_up { 99 } else { 0 }) / 100
}

fn daemon_set(live: StatusView<'_>) -> Judgement {
    let (wanted, updated) = (live.count("desiredNumberScheduled"), live.count("updatedNumberScheduled"));
    let spare = scaled(&live.spec["updateStrategy"]["rollingUpdate"]["maxUnavailable"], wanted, true).unwrap_or(1);
    let outdated = (updated != wanted).then(|| format!("{updated} of {wanted} pods are updated"));
    wait_for([live.unobserved(), outdated, live.short("numberReady", wanted - spare, "ready")], ENOUGH)
}

fn stateful_set(live: StatusView<'_>) -> Judgement {
    let (wanted, ready, partition) = (live.replicas(), live.count("readyReplicas"), live.partition().unwrap_or(0));
    let obstacles = [
        live.unobserved(),
        live.short("updatedReplicas", wanted - partition, "updated"),
        (ready != wanted).then(|| format!("{ready} of {wanted} pods are ready")),
        live.revisions_differ().filter(|_| partition == 0),
    ];
    wait_for(obstacles, ENOUGH)
}

fn job(live: StatusView<'_>) -> Judgement {
    if live.count("failed") > bounded(&live.spec["backoffLimit"]).unwrap_or(6) {
        return Fail.because("it has failed more often than its backoffLimit allows");
    }
    // The API server defaults `completions` only where `parallelism` is unset too.
    match bounded(&live.spec["completions"]).or(live.spec["parallelism"].is_null().then_some(1)) {
        Some(wanted) => wait_for([live.short("succeeded", wanted, "complete")], "it has completed"),
        None => Pass.because("it sets no completions"),
    }
}

/// kapp judges a Service the same way, except that it wants an address even with `externalIPs`.
pub(super) fn service(live: StatusView<'_>, needs_address: bool) -> Judgement {
    match live.spec["type"].text() {
        "ExternalName" => Pass.because("it is an ExternalName"),
        "LoadBalancer" if needs_address => {
            wait_for([live.lacks_cluster_ip(), live.lacks_address()], "it has an address")
        }
        _ => wait_for([live.lacks_cluster_ip()], "it has an address"),
    }
}
