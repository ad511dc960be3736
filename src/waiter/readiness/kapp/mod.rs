//! kapp's wait, as in v0.60.

mod matchers;

pub use matchers::any as kapp_matches;
use serde_json::Value;

use super::Verdict::{Fail, Pass, Wait};
use super::kstatus::job_outcome;
use super::live::{DELETING, ROLLED_OUT, StatusView, not_observed};
use super::{Judgement, truth, wait_for};
use crate::manifest::{Fields, Object};

const MINIMUM_AVAILABLE: &str = "kapp.k14s.io/apps-v1-deployment-wait-minimum-replicas-available";

/// kapp's wait, under the `waitRules` of its `Config` documents, or `None` where it has no rule for the object.
pub fn kapp(object: &Value, configs: &[Object]) -> Option<Judgement> {
    let live = StatusView::new(object);
    if matches!(
        (live.group, live.kind),
        ("kappctrl.k14s.io", "App") | ("packaging.carvel.dev", "PackageInstall" | "PackageRepository")
    ) {
        return Some(carvel(live));
    }
    if live.is_deleting() {
        return Some(Wait.because(DELETING));
    }
    let mut rules = configs.iter().flat_map(|config| config["waitRules"].items());
    if let Some(rule) = rules.find(|rule| kapp_matches(&rule["resourceMatchers"], object)) {
        return Some(wait_rule(rule, object));
    }
    Some(match (live.group, live.kind) {
        ("apps", "Deployment") => deployment(live),
        ("apps", "StatefulSet") => stateful_set(live),
        ("apps", "DaemonSet") => {
            let outdated = live.short("updatedNumberScheduled", live.count("desiredNumberScheduled"), "updated");
            wait_for([live.unobserved(), outdated, unavailable(live, "numberUnavailable")], ROLLED_OUT)
        }
        ("batch", "Job") => job_outcome(live).unwrap_or_else(|| Wait.because("it has not completed")),
        ("batch", "CronJob") => Pass.because("kapp passes a CronJob at once"),
        ("", "Pod") => match live.phase() {
            "Running" => wait_for(["Initialized", "Ready", "PodScheduled"].map(|it| live.lacks(it)), "it is ready"),
            "Succeeded" => Pass.because(live.describe_phase()),
            "Failed" | "Unknown" => Fail.because(live.describe_phase()),
            _ => Wait.because(live.describe_phase()),
        },
        ("", "Service") => super::helm_legacy::service(live, true),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            wait_for([live.lacks("Established"), live.lacks("NamesAccepted")], "it is established")
        }
        ("apiregistration.k8s.io", "APIService") => wait_for([live.lacks("Available")], "it is available"),
        _ => return None,
    })
}

fn unavailable(live: StatusView<'_>, field: &str) -> Option<String> {
    (live.count(field) > 0).then(|| format!("{} of its pods are unavailable", live.count(field)))
}

fn deployment(live: StatusView<'_>) -> Judgement {
    if let Some(reason) = live.unobserved() {
        return Wait.because(reason);
    }
    if let Some(cause) = live.conditions().find(|it| it.is("Progressing", "False") || it.is("ReplicaFailure", "True")) {
        return if cause.kind() == "Progressing" { Fail } else { Wait }.because(cause.to_string());
    }
    let replicas = live.replicas();
    let Some(minimum) = live.annotation(MINIMUM_AVAILABLE) else {
        let unready = live.short("readyReplicas", replicas, "ready");
        return wait_for([unavailable(live, "unavailableReplicas"), unready], ROLLED_OUT);
    };
    let Ok(amount) = minimum.strip_suffix('%').unwrap_or(minimum).parse::<i32>().map(i64::from) else {
        return Fail.because(format!("{MINIMUM_AVAILABLE} is neither a count nor a percentage"));
    };
    let wanted = if minimum.ends_with('%') { replicas * amount / 100 } else { amount }.max(1).min(replicas);
    let available = live.new_pods("availableReplicas");
    let short =
        (available < wanted).then(|| format!("{available} of the {wanted} new pods that it needs are available"));
    wait_for([short], "enough of its pods are available")
}

fn stateful_set(live: StatusView<'_>) -> Judgement {
    let wanted = live.replicas();
    let obstacles = [
        live.unobserved(),
        live.short("updatedReplicas", wanted - live.partition().unwrap_or(0), "updated"),
        live.short("readyReplicas", wanted, "ready"),
        live.surplus(wanted),
    ];
    wait_for(obstacles, ROLLED_OUT)
}

fn carvel(live: StatusView<'_>) -> Judgement {
    let verdict = live.unobserved().map(|reason| Wait.because(reason)).or_else(|| {
        live.conditions().find_map(|condition| match (condition.kind(), condition.status()) {
            ("Reconciling", "True") => Some(Wait.because(condition.to_string())),
            ("ReconcileFailed" | "DeleteFailed", "True") => Some(Fail.because(condition.to_string())),
            _ => None,
        })
    });
    verdict.unwrap_or_else(|| wait_for([live.is_deleting().then(|| DELETING.to_owned())], "it is reconciled"))
}

fn wait_rule(rule: &Value, object: &Value) -> Judgement {
    let live = StatusView::new(object);
    if let Some(reason) = live.unobserved().filter(|_| rule["supportsObservedGeneration"].is_true()) {
        return Wait.because(reason);
    }
    if !rule["ytt"].is_null() {
        return truth::trusted(object, None, "a ytt wait rule");
    }
    let matches = rule["conditionMatchers"].items().iter().flat_map(|matcher| {
        let is_match = move |it: &super::live::Condition<'_>| it.is(matcher["type"].text(), matcher["status"].text());
        live.conditions().filter(is_match).map(move |condition| (matcher, condition))
    });
    let (current, stale): (Vec<_>, Vec<_>) = matches.partition(|(matcher, condition)| {
        !matcher["supportsObservedGeneration"].is_true() || condition.generation() == live.generation()
    });
    for (outcome, verdict) in [("failure", Fail), ("success", Pass)] {
        if let Some((_, condition)) = current.iter().find(|(matcher, _)| matcher[outcome].is_true()) {
            return verdict.because(format!("a wait rule takes {condition} as {outcome}"));
        }
    }
    match live.generation().filter(|_| !stale.is_empty()) {
        Some(generation) => Wait.because(not_observed(generation)),
        None => Wait.because("no condition matches its wait rule"),
    }
}
