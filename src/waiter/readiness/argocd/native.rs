//! Argo CD's health checks that are written in Go, and its Lua scripts for built-in kinds.

use serde_json::Value;

use crate::manifest::Fields;
use crate::waiter::readiness::Verdict::{Fail, Pass, Unknown, Wait};
use crate::waiter::readiness::live::{Condition, ROLLED_OUT, StatusView, not_observed};
use crate::waiter::readiness::{Judgement, wait_for};

const IGNORE_RESTART_POLICY: &str = "argocd.argoproj.io/ignore-restart-policy";
const AUTOSCALER_V1_CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";

pub fn judge(live: StatusView<'_>) -> Option<Judgement> {
    Some(match (live.group, live.kind) {
        ("apps", "Deployment") => deployment(live),
        ("apps", "StatefulSet") => stateful_set(live),
        ("apps", "DaemonSet") => daemon_set(live),
        ("apps", "ReplicaSet") => match live.holds("ReplicaFailure").filter(|_| behind(live).is_none()) {
            Some(failure) => Fail.because(failure.to_string()),
            None => wait_for([behind(live), live.short("availableReplicas", live.replicas(), "available")], ROLLED_OUT),
        },
        ("batch", "Job") => job(live),
        ("batch", "CronJob") => cron_job(live),
        ("", "Pod") => pod(live),
        ("", "Service") if live.spec["type"] != "LoadBalancer" => Pass.because("it is not a LoadBalancer"),
        ("", "Service") | ("networking.k8s.io" | "extensions", "Ingress") => {
            wait_for([live.lacks_address()], "it has an address")
        }
        ("", "PersistentVolumeClaim") => match live.phase() {
            "Bound" => Pass,
            "Pending" => Wait,
            "Lost" => Fail,
            _ => Unknown,
        }
        .because(live.describe_phase()),
        ("autoscaling", "HorizontalPodAutoscaler") => autoscaler(live),
        ("policy", "PodDisruptionBudget") => disruption_budget(live),
        ("apiregistration.k8s.io", "APIService") => wait_for([live.lacks("Available")], "it is available"),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => definition(live),
        ("argoproj.io", "Workflow") => match live.phase() {
            "Succeeded" => Pass,
            "" | "Pending" | "Running" => Wait,
            "Failed" | "Error" => Fail,
            _ => Unknown,
        }
        .because(live.describe_phase()),
        _ => return None,
    })
}

fn behind(live: StatusView<'_>) -> Option<String> {
    live.generation().filter(|generation| *generation > live.count("observedGeneration")).map(not_observed)
}

fn deployment(live: StatusView<'_>) -> Judgement {
    if live.spec["paused"].is_true() {
        return Wait.because("it is paused, which Argo CD calls Suspended");
    }
    let expired = live.condition("Progressing").filter(|progress| progress.reason() == "ProgressDeadlineExceeded");
    if let Some(expired) = expired.filter(|_| behind(live).is_none()) {
        return Fail.because(expired.to_string());
    }
    let updated = live.count("updatedReplicas");
    let outdated = live.short("updatedReplicas", live.replicas(), "updated");
    let unavailable = live.short("availableReplicas", updated, "available");
    wait_for([behind(live), outdated, live.surplus(updated), unavailable], ROLLED_OUT)
}

fn stateful_set(live: StatusView<'_>) -> Judgement {
    let unseen = (live.count("observedGeneration") == 0).then(|| not_observed(live.generation().unwrap_or(1)));
    let rollout = if live.is_on_delete() {
        None
    } else if live.spec["updateStrategy"]["rollingUpdate"].is_object() {
        live.partition().and_then(|partition| live.short("updatedReplicas", live.replicas() - partition, "updated"))
    } else {
        live.revisions_differ()
    };
    wait_for([unseen, behind(live), live.short("readyReplicas", live.replicas(), "ready"), rollout], ROLLED_OUT)
}

fn daemon_set(live: StatusView<'_>) -> Judgement {
    if live.is_on_delete() {
        return wait_for([behind(live)], "its update strategy is OnDelete");
    }
    let wanted = live.count("desiredNumberScheduled");
    let outdated = live.short("updatedNumberScheduled", wanted, "updated");
    wait_for([behind(live), outdated, live.short("numberAvailable", wanted, "available")], ROLLED_OUT)
}

/// Argo CD checks that conditions are present, not that they are True, so a resumed Job is Healthy while it runs.
fn job(live: StatusView<'_>) -> Judgement {
    if let Some(failure) = live.condition("Failed") {
        Fail.because(failure.to_string())
    } else if live.holds("Suspended").is_some() {
        Wait.because("it is suspended")
    } else if let Some(end) = live.condition("Complete").or(live.condition("Suspended")) {
        Pass.because(end.to_string())
    } else {
        Wait.because("it has not completed")
    }
}

fn cron_job(live: StatusView<'_>) -> Judgement {
    let last_run = live.status["lastScheduleTime"].text();
    let has_failed = live.status["lastSuccessfulTime"].as_str().is_some_and(|success| success < last_run);
    if live.spec["suspend"].is_true() {
        Pass.because("a suspended CronJob counts as Healthy")
    } else if live.status.is_null() {
        Wait.because("it has no status")
    } else if has_failed && live.status["active"].items().is_empty() {
        Fail.because("its last run did not succeed")
    } else {
        Pass.because("no run has failed since its last success")
    }
}

fn pod(live: StatusView<'_>) -> Judgement {
    let is_hook = ["argocd.argoproj.io/hook", "helm.sh/hook"].iter().any(|key| live.annotation(key).is_some());
    let runs_for_ever = matches!(live.spec["restartPolicy"].text(), "" | "Always")
        || (live.annotation(IGNORE_RESTART_POLICY) == Some("true") && !is_hook);
    let is_error =
        |reason: &&str| reason.starts_with("Err") || reason.ends_with("Error") || reason.ends_with("BackOff");
    if let Some(reason) = live.waiting_containers().find(is_error).filter(|_| runs_for_ever) {
        return Fail.because(format!("a container is in {reason}"));
    }
    let has_died = live.status["containerStatuses"].items().iter().any(|it| it["lastState"]["terminated"].is_object());
    match (live.phase(), live.lacks("Ready")) {
        ("Running", _) if !runs_for_ever => Wait.because("it has not completed"),
        ("Running", None) => Pass.because("it is running and ready"),
        ("Running", Some(reason)) => if has_died { Fail } else { Wait }.because(reason),
        ("Pending", _) => Wait.because(live.describe_phase()),
        ("Succeeded", _) => Pass.because(live.describe_phase()),
        ("Failed", _) => Fail.because(live.describe_phase()),
        _ => Unknown.because(live.describe_phase()),
    }
}

fn autoscaler(live: StatusView<'_>) -> Judgement {
    let annotated: Option<Value> =
        live.annotation(AUTOSCALER_V1_CONDITIONS).and_then(|it| serde_json::from_str(it).ok());
    let conditions = || annotated.as_ref().unwrap_or(&live.status["conditions"]).items().iter().map(Condition);
    let is_degraded = |condition: &Condition<'_>| match (condition.kind(), condition.reason()) {
        ("AbleToScale", reason) => matches!(reason, "FailedGetScale" | "FailedUpdateScale"),
        ("ScalingActive", "FailedComputeMetricsReplicas" | "InvalidSelector") => true,
        ("ScalingActive", reason) => {
            let metric = reason.strip_prefix("FailedGet").and_then(|rest| rest.strip_suffix("Metric"));
            matches!(metric, Some("Resource" | "Object" | "Pods" | "External"))
        }
        _ => false,
    };
    if let Some(failure) = conditions().find(is_degraded) {
        return Fail.because(failure.to_string());
    }
    match conditions().find(|it| it.is("AbleToScale", "True") || it.is("ScalingLimited", "True")) {
        Some(condition) => Pass.because(condition.to_string()),
        None => Wait.because("it has not reported that it can scale"),
    }
}

fn disruption_budget(live: StatusView<'_>) -> Judgement {
    match live.conditions().find(|it| it.status() == "False" && it.reason() != "InsufficientPods") {
        Some(failure) => Fail.because(failure.to_string()),
        None if live.conditions().next().is_none() => Wait.because("it has no conditions"),
        None => Pass.because("its controller has reported"),
    }
}

fn definition(live: StatusView<'_>) -> Judgement {
    let early = live.conditions().find_map(|condition| match (condition.kind(), condition.status()) {
        ("Terminating", "True") => Some(Wait.because(condition.to_string())),
        ("NamesAccepted", "False") | ("NonStructuralSchema", "True") => Some(Fail.because(condition.to_string())),
        ("Established", "False" | "Unknown") if condition.reason() == "Installing" => {
            Some(Wait.because(condition.to_string()))
        }
        _ => None,
    });
    early.unwrap_or_else(|| match live.lacks("Established") {
        None => Pass.because("it is established"),
        Some(reason) => if live.conditions().next().is_none() { Wait } else { Fail }.because(reason),
    })
}
