//! kstatus, as in fluxcd/cli-utils v1.2.1: the wait of Helm 4 and of both Flux controllers.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::Verdict::{Fail, Pass, Unknown, Wait};
use super::live::{DELETING, ROLLED_OUT, StatusView, not_observed};
use super::{Judgement, wait_for};
use crate::manifest::Fields;

/// How long a Pod may be unschedulable before it has failed.
const SCHEDULE_WINDOW: Duration = Duration::from_secs(15);

/// Whose status reader judges Jobs. Helm and Flux replace kstatus's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobReader {
    /// A Job passes once it has started.
    Kstatus,
    Helm,
    Flux,
}

pub fn kstatus(object: &Value, jobs: JobReader) -> Judgement {
    let live = StatusView::new(object);
    if (live.group, live.kind) == ("batch", "Job") && jobs != JobReader::Kstatus {
        return unreadable_conditions(live).unwrap_or_else(|| job(live, jobs));
    }
    if let Some(judgement) = any_kind(live) {
        return judgement;
    }
    match (live.group, live.kind) {
        ("apps" | "extensions", "Deployment") => deployment(live),
        ("apps" | "extensions", "DaemonSet") => daemon_set(live),
        ("apps" | "extensions", "ReplicaSet") => replica_set(live),
        ("apps", "StatefulSet") => stateful_set(live),
        ("batch", "Job") => job(live, jobs),
        ("", "Pod") => pod(live),
        ("", "PersistentVolumeClaim") => {
            if live.phase() == "Bound" { Pass } else { Wait }.because(live.describe_phase())
        }
        ("", "Service") if live.spec["type"] == "LoadBalancer" => {
            wait_for([live.lacks_cluster_ip()], "kstatus does not look at its address")
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition") => definition(live),
        ("", "Service" | "ConfigMap" | "Secret") | ("batch", "CronJob") | ("policy", "PodDisruptionBudget") => {
            Pass.because("kstatus passes this kind once it exists")
        }
        _ => ready_condition(live),
    }
}

fn any_kind(live: StatusView<'_>) -> Option<Judgement> {
    if live.is_deleting() {
        return Some(Wait.because(DELETING));
    }
    if let Some(generation) = live.metadata.get("generation") {
        let Some(generation) = generation.as_i64() else {
            return Some(Unknown.because("its metadata.generation is not an integer"));
        };
        match live.status.get("observedGeneration").map(Value::as_i64) {
            Some(None) => return Some(Unknown.because("its status.observedGeneration is not an integer")),
            Some(Some(observed)) if observed != generation => return Some(Wait.because(not_observed(generation))),
            _ => {}
        }
    }
    unreadable_conditions(live).or_else(|| {
        live.conditions().find_map(|condition| match (condition.kind(), condition.status()) {
            ("Reconciling", "True") => Some(Wait.because(condition.to_string())),
            ("Stalled", "True") => Some(Fail.because(condition.to_string())),
            _ => None,
        })
    })
}

fn unreadable_conditions(live: StatusView<'_>) -> Option<Judgement> {
    let is = |value: &Value, shape: fn(&Value) -> bool| value.is_null() || shape(value);
    let is_condition = |item: &Value| {
        is(item, Value::is_object)
            && ["type", "status", "reason", "message"].iter().all(|key| is(&item[key], Value::is_string))
    };
    let conditions = &live.status["conditions"];
    if !is(live.status, Value::is_object) {
        Some(Unknown.because("its status is not a mapping"))
    } else if !is(conditions, Value::is_array) || !conditions.items().iter().all(is_condition) {
        Some(Unknown.because("its status.conditions is not a list of conditions with string fields"))
    } else {
        None
    }
}

fn ready_condition(live: StatusView<'_>) -> Judgement {
    let verdict = live.conditions().find_map(|condition| match (condition.kind(), condition.status()) {
        ("Ready", "True") => Some(Pass.because(condition.to_string())),
        ("Ready", "False" | "Unknown") => Some(Wait.because(condition.to_string())),
        _ => None,
    });
    verdict.unwrap_or_else(|| {
        Pass.because(if live.status.is_null() { "it has no status" } else { "it has no Ready condition" })
    })
}

fn deployment(live: StatusView<'_>) -> Judgement {
    let progress = || live.conditions().filter(|condition| condition.kind() == "Progressing");
    if let Some(expired) = progress().find(|condition| condition.reason() == "ProgressDeadlineExceeded") {
        return Fail.because(expired.to_string());
    }
    let has_deadline = live.spec["progressDeadlineSeconds"].as_i64().is_some_and(|limit| limit != i64::from(i32::MAX));
    let is_done = progress().any(|it| it.status() == "True" && it.reason() == "NewReplicaSetAvailable");
    let wanted = live.replicas();
    let obstacles = [
        live.short("replicas", wanted, "created"),
        live.short("updatedReplicas", wanted, "updated"),
        live.surplus(wanted),
        live.short("availableReplicas", live.count("updatedReplicas"), "available"),
        live.short("readyReplicas", wanted, "ready"),
        (has_deadline && !is_done).then(|| "its new ReplicaSet is not reported available".to_owned()),
        live.lacks("Available"),
    ];
    wait_for(obstacles, ROLLED_OUT)
}

fn stateful_set(live: StatusView<'_>) -> Judgement {
    if live.is_on_delete() {
        return Pass.because("its update strategy is OnDelete");
    }
    let wanted = live.replicas();
    let rollout = match live.partition() {
        Some(partition) => live.short("updatedReplicas", wanted - partition, "updated"),
        None => live.short("currentReplicas", wanted, "current").or_else(|| live.revisions_differ()),
    };
    let created = live.short("replicas", wanted, "created");
    wait_for([created, live.short("readyReplicas", wanted, "ready"), live.surplus(wanted), rollout], ROLLED_OUT)
}

fn daemon_set(live: StatusView<'_>) -> Judgement {
    let reported =
        [&live.metadata["generation"], &live.status["observedGeneration"], &live.status["desiredNumberScheduled"]];
    if !reported.into_iter().all(Value::is_i64) {
        return Wait.because(not_observed(live.generation().unwrap_or(1)));
    }
    let wanted = live.count("desiredNumberScheduled");
    let obstacles = [
        live.short("currentNumberScheduled", wanted, "scheduled"),
        live.short("updatedNumberScheduled", wanted, "updated"),
        live.short("numberAvailable", wanted, "available"),
        live.short("numberReady", wanted, "ready"),
    ];
    wait_for(obstacles, ROLLED_OUT)
}

fn replica_set(live: StatusView<'_>) -> Judgement {
    let wanted = live.replicas();
    let obstacles = [
        live.holds("ReplicaFailure").map(|failure| failure.to_string()),
        live.short("fullyLabeledReplicas", wanted, "labelled"),
        live.short("availableReplicas", wanted, "available"),
        live.short("readyReplicas", wanted, "ready"),
        live.surplus(wanted),
    ];
    wait_for(obstacles, ROLLED_OUT)
}

fn job(live: StatusView<'_>, reader: JobReader) -> Judgement {
    if reader == JobReader::Flux && live.spec["suspend"].is_true() {
        return Pass.because("it is suspended");
    }
    job_outcome(live).unwrap_or_else(|| match (live.status["startTime"].text(), reader) {
        ("", _) => Wait.because("it has not started"),
        (_, JobReader::Kstatus) => Pass.because("it has started, which is all that kstatus asks"),
        _ => Wait.because("it has not completed"),
    })
}

pub(super) fn job_outcome(live: StatusView<'_>) -> Option<Judgement> {
    live.conditions().find_map(|condition| match (condition.kind(), condition.status()) {
        ("Complete", "True") => Some(Pass.because("it has completed")),
        ("Failed", "True") => Some(Fail.because(condition.to_string())),
        _ => None,
    })
}

fn pod(live: StatusView<'_>) -> Judgement {
    let unschedulable = live.conditions().find(|it| it.is("PodScheduled", "False") && it.reason() == "Unschedulable");
    match (live.phase(), unschedulable) {
        ("Succeeded" | "Failed", _) => Pass.because(live.describe_phase()),
        ("Running", _) => match live.lacks("Ready") {
            None => Pass.because("it is running and ready"),
            Some(_) if live.waiting_containers().any(|reason| reason == "CrashLoopBackOff") => {
                Fail.because("a container is in CrashLoopBackOff")
            }
            Some(reason) => Wait.because(reason),
        },
        ("Pending", Some(condition)) => if is_young(live) { Wait } else { Fail }.because(condition.to_string()),
        ("Pending" | "", _) => Wait.because(live.describe_phase()),
        _ => Unknown.because(live.describe_phase()),
    }
}

fn is_young(live: StatusView<'_>) -> bool {
    humantime::parse_rfc3339(live.metadata["creationTimestamp"].text())
        .is_ok_and(|created| SystemTime::now().duration_since(created).unwrap_or_default() < SCHEDULE_WINDOW)
}

fn definition(live: StatusView<'_>) -> Judgement {
    let verdict = live.conditions().find_map(|condition| match (condition.kind(), condition.status()) {
        ("NamesAccepted", "False") => Some(Fail.because(condition.to_string())),
        ("Established", "False") if condition.reason() != "Installing" => Some(Fail.because(condition.to_string())),
        ("Established", "True") => Some(Pass.because("it is established")),
        _ => None,
    });
    verdict.unwrap_or_else(|| Wait.because("it is not established"))
}
