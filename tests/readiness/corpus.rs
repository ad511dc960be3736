//! Our verdicts on the objects that Argo CD's health checks are tested with, beside Argo CD's own.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::support::corpus;
use crate::{rows, yaml};

fn folders(parent: &Path) -> Vec<PathBuf> {
    fs::read_dir(parent).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
}

fn first_document(path: &Path) -> Value {
    let text = fs::read_to_string(path).unwrap();
    let mut documents = serde_yaml::Deserializer::from_str(&text).map(|it| Value::deserialize(it).unwrap());
    documents.find(|document| !document.is_null()).unwrap()
}

/// Each object, and Argo CD's health of it.
fn cases() -> (Vec<Value>, Vec<String>) {
    let mut cases = Vec::new();
    for kind in folders(&corpus("argo-health")).iter().flat_map(|group| folders(group)) {
        let Ok(tests) = fs::read_to_string(kind.join("health_test.yaml")) else { continue };
        for case in yaml(&tests)["tests"].as_array().unwrap() {
            let input = case["inputPath"].as_str().or(case["inputpath"].as_str()).unwrap();
            cases.push((first_document(&kind.join(input)), case["healthStatus"]["status"].as_str().unwrap().into()));
        }
    }
    cases.into_iter().unzip()
}

fn check_truth(label: &str, objects: &[Value], healths: &[String]) {
    let rows = rows(objects, &[]);
    let tally = |healthy: bool| {
        let these: Vec<_> = rows.iter().zip(healths).filter(|(_, health)| (*health == "Healthy") == healthy).collect();
        (these.iter().filter(|(row, _)| row["state"] == "ready").count(), these.len())
    };
    let ((right, healthy), (wrong, others)) = (tally(true), tally(false));
    let figures = format!("{label}: ready for {right} of {healthy} Healthy and {wrong} of {others} others");
    eprintln!("{figures}");
    assert!(right * 10 >= healthy * 9 && wrong * 10 <= others, "{figures}");
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn state_is_ready_for_the_healthy_and_for_few_others() {
    let (objects, healths) = cases();
    check_truth("with the catalogue", &objects, &healths);
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn conventions_alone_do_as_well() {
    let (mut objects, healths) = cases();
    for object in &mut objects {
        object["apiVersion"] = "unseen.example/v1".into();
    }
    check_truth("by conventions alone", &objects, &healths);
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn argo_cd_s_scripts_are_mostly_predicted() {
    let (objects, healths) = cases();
    let verdict = |health: &str| match health {
        "Healthy" => "pass",
        "Degraded" => "fail",
        "Unknown" => "unknown",
        _ => "wait",
    };
    let rows = rows(&objects, &["--waiter=argocd"]);
    let pairs = || rows.iter().zip(&healths).map(|(row, health)| (&row["waiters"]["argocd"], verdict(health)));
    let exact = pairs().filter(|(ours, theirs)| *ours == theirs).count();
    let as_to_passing = pairs().filter(|(ours, theirs)| (*ours == "pass") == (*theirs == "pass")).count();
    eprintln!("of {} verdicts of Argo CD, {exact} exact and {as_to_passing} right about passing", rows.len());
    assert!(exact * 10 >= rows.len() * 7 && as_to_passing * 100 >= rows.len() * 88);
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn argo_cd_s_own_rules_agree_on_their_objects() {
    let folder = corpus("argo-health/gitops-engine");
    for (verdict, names) in [
        (
            "pass",
            "statefulset statefulset-ondelete daemonset-ondelete pvc-bound svc-clusterip svc-loadbalancer ingress \
             svc-loadbalancer-nonemptylist job-succeeded hpa-v2-healthy hpa-v1-healthy hpa-v1-healthy-toofew \
             pod-running-restart-always pod-succeeded apiservice-v1-true apiservice-v1beta1-true \
             pod-running-restart-never-with-ignore-annotation",
        ),
        (
            "wait",
            "deployment-progressing deployment-suspended pvc-pending svc-loadbalancer-unassigned ingress-unassigned \
             job-running job-suspended hpa-v2-progressing hpa-v1-progressing hpa-v1-progressing-with-no-annotations \
             pod-pending pod-running-not-ready pod-running-restart-never pod-running-restart-onfailure pod-deletion \
             pod-running-restart-never-hook-with-ignore-annotation apiservice-v1-false apiservice-v1beta1-false",
        ),
        (
            "fail",
            "deployment-degraded job-failed hpa-v2-degraded hpa-v1-degraded hpa-v1-degraded-failedgetobjectmetric \
             pod-crashloop pod-imagepullbackoff pod-error pod-failed",
        ),
    ] {
        let names: Vec<_> = names.split_whitespace().collect();
        let objects: Vec<_> = names.iter().map(|name| first_document(&folder.join(format!("{name}.yaml")))).collect();
        for (name, row) in names.iter().zip(rows(&objects, &[])) {
            assert_eq!(row["waiters"]["argocd"], verdict, "{name}");
        }
    }
}
