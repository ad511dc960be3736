//! Compares our verdicts with those of `helm --wait`, 3 and 4, on a real API server.
//!
//! The objects are created first, with their statuses and with the marks of the release that will adopt them. Helm's
//! install then changes nothing, and its wait meets the states as they were written.

mod states;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rayon::prelude::*;
use serde_json::{Value, json};
use states::State;

use crate::support::cluster::{Cluster, Namespace, eventually};
use crate::support::run;
use crate::support::tools::Helm;
use crate::{merge, rows};

const BATCH: &str = "states";

#[test]
#[ignore = "needs the tools of scripts/test"]
fn helm_agrees_on_every_state() {
    let for_helm4 = Scene::create(|_| true);
    assert!(for_helm4.states.len() >= 300, "{} states", for_helm4.states.len());
    let expected = for_helm4.predict("helm4");
    for_helm4.compare("helm4", &helm4_verdicts(&for_helm4, &expected));

    // Helm 3 names only the first object that holds it up. So all that we expect to pass go in one release, and each
    // of the others in a release of its own.
    let passes: Vec<_> = for_helm4.predict("helm3").iter().map(|verdict| verdict == "pass").collect();
    let for_helm3 = Scene::create(|index| passes[index]);
    let states = || for_helm3.states.iter().zip(&passes);
    let batch: Vec<_> = states().filter(|(_, passes)| **passes).map(|(state, _)| state).collect();
    assert_eq!(helm3_obstacle(&for_helm3.namespace, BATCH, &batch), None);
    let verdict = |(state, is_batched): (&State, &bool)| {
        if *is_batched || helm3_obstacle(&for_helm3.namespace, name(state), &[state]).is_none() {
            "pass"
        } else {
            "wait"
        }
    };
    for_helm3.compare("helm3", &states().collect::<Vec<_>>().into_par_iter().map(verdict).collect::<Vec<_>>());
}

/// Every state, live in one namespace.
struct Scene {
    namespace: Namespace<'static>,
    states: Vec<State>,
    live: Vec<Value>,
}

impl Scene {
    fn create(is_batched: impl Fn(usize) -> bool) -> Self {
        let namespace = Cluster::shared().namespace("states");
        let group = format!("{}.example.com", namespace.name);
        namespace.apply(&states::definition(&group, "widgets", "Widget").to_string());
        let states = states::all(&group);
        let live = create(&namespace, &states, is_batched);
        Self { namespace, states, live }
    }

    fn predict(&self, waiter: &str) -> Vec<String> {
        rows(&self.live, &[]).iter().map(|row| row["waiters"][waiter].as_str().unwrap().to_owned()).collect()
    }

    fn compare(&self, waiter: &str, actual: &[&str]) {
        let mut tally = BTreeMap::<_, usize>::new();
        let mut disagreements = Vec::new();
        for ((object, ours), theirs) in self.live.iter().zip(self.predict(waiter)).zip(actual) {
            *tally.entry(theirs).or_default() += 1;
            disagreements.extend((ours != *theirs).then(|| format!("{waiter} says {theirs}, not {ours}, of {object}")));
        }
        eprintln!("{waiter}: {tally:?}");
        assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
        for (before, after) in self.live.iter().zip(fetch(&self.namespace, &self.states)) {
            let state = |it: &Value| (it["metadata"]["generation"].clone(), it["status"].clone());
            assert_eq!(state(before), state(&after), "Helm changed {before}");
        }
    }
}

fn list(items: impl IntoIterator<Item = Value>) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items.into_iter().collect::<Vec<_>>()}).to_string()
}

/// The live objects, in the order of `states`.
fn create(namespace: &Namespace, states: &[State], is_batched: impl Fn(usize) -> bool) -> Vec<Value> {
    let send = |args: &[&str], items: Vec<Value>| -> Vec<Value> {
        // kubectl paces its requests, so several of them share the work.
        let send = |items: &[Value]| {
            let args = [args, &["--validate=false", "--output=json", "--filename=-"]].concat();
            let printed = namespace.kubectl_with(&args, &list(items.to_vec())).expect_code(0).stdout;
            let documents = serde_json::Deserializer::from_str(&printed).into_iter::<Value>().map(Result::unwrap);
            documents.flat_map(|it| it["items"].as_array().cloned().unwrap_or_else(|| vec![it])).collect::<Vec<_>>()
        };
        items.par_chunks(100).flat_map(send).collect()
    };
    let create_with_statuses = |pairs: Vec<(Value, Value)>| {
        let (manifests, statuses): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let created = send(&["create"], manifests);
        let reported = created.iter().zip(statuses).filter(|(_, status)| !status.is_null()).map(|(object, status)| {
            let mut object = object.clone();
            merge(&mut object["status"], status);
            object
        });
        send(&["replace", "--subresource=status"], reported.collect());
        created
    };

    let marked = states.iter().enumerate().map(|(index, state)| {
        let release = if is_batched(index) { BATCH } else { name(state) };
        let marks = json!({
            "labels": {"app.kubernetes.io/managed-by": "Helm"},
            "annotations": {"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": namespace.name},
        });
        let mut manifest = state.manifest.clone();
        merge(&mut manifest["metadata"], marks);
        (manifest, state.status.clone())
    });
    let parents = create_with_statuses(marked.collect());
    let children = states.iter().zip(&parents).flat_map(|(state, parent)| {
        state.children.iter().cloned().map(move |(mut child, status)| {
            child["metadata"]["ownerReferences"] = json!([{
                "apiVersion": parent["apiVersion"], "kind": parent["kind"], "name": parent["metadata"]["name"],
                "uid": parent["metadata"]["uid"], "controller": true,
            }]);
            (child, status)
        })
    });
    create_with_statuses(children.collect());
    let doomed = states.iter().filter(|state| state.is_deleted).map(|state| state.manifest.clone());
    namespace.kubectl_with(&["delete", "--wait=false", "--filename=-"], &list(doomed)).expect_code(0);

    let is_settled = |object: &Value| {
        let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
        object["kind"] != "CustomResourceDefinition"
            || conditions.any(|it| it["type"] == "Established" && it["reason"] != "Installing")
    };
    eventually("the CRDs", || Some(fetch(namespace, states)).filter(|live| live.iter().all(is_settled)))
}

fn fetch(namespace: &Namespace, states: &[State]) -> Vec<Value> {
    let resource = |state: &State| {
        let group = state.manifest["apiVersion"].as_str().unwrap().split_once('/').map_or("", |(group, _)| group);
        format!("{}.{group}", state.manifest["kind"].as_str().unwrap())
    };
    let mut kinds: Vec<_> = states.iter().map(resource).collect();
    kinds.dedup();
    let all = namespace.kubectl(&["get", &kinds.join(","), "--output=json"]).expect_code(0).json();
    let find = |state: &State| {
        let is_it = |it: &&Value| it["kind"] == state.manifest["kind"] && it["metadata"]["name"] == name(state);
        all["items"].as_array().unwrap().iter().find(is_it).unwrap().clone()
    };
    states.iter().map(find).collect()
}

fn name(state: &State) -> &str {
    state.manifest["metadata"]["name"].as_str().unwrap()
}

fn install(namespace: &Namespace, helm: Helm, release: &str, states: &[&State], seconds: u32) -> Command {
    let chart = namespace.folder.join(release);
    fs::create_dir_all(chart.join("templates")).unwrap();
    fs::write(chart.join("Chart.yaml"), "{apiVersion: v2, name: states, version: 1.0.0}").unwrap();
    let documents: Vec<_> = states.iter().map(|state| serde_yaml::to_string(&state.manifest).unwrap()).collect();
    fs::write(chart.join("templates/states.yaml"), documents.join("---\n")).unwrap();
    let mut command =
        namespace.helm(helm, &["install", release, "--replace", "--wait", "--disable-openapi-validation"]);
    command.arg(chart).arg(format!("--timeout={seconds}s")).args(["--qps=1000", "--burst-limit=1000"]);
    command
}

/// The line of Helm's log that says what it waits for. Helm is stopped there, as no status is going to change.
fn helm3_obstacle(namespace: &Namespace, release: &str, states: &[&State]) -> Option<String> {
    let mut command = install(namespace, Helm::V3, release, states, 180);
    let mut helm = command.arg("--debug").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = String::new();
    let mut lines = BufReader::new(helm.stderr.take().unwrap()).lines().map(Result::unwrap);
    let obstacle = lines.find(|line| {
        log.extend([line, "\n"]);
        line.starts_with("ready.go") && [" is not ", " does not have "].iter().any(|refusal| line.contains(refusal))
    });
    if obstacle.is_some() {
        helm.kill().unwrap();
    }
    assert!(helm.wait().unwrap().success() || obstacle.is_some(), "{log}");
    obstacle
}

/// At its timeout Helm 4 lists every object that is not Current. On a busy machine it may not have read them all by
/// then, so a disagreement counts only if it outlasts the longest wait.
fn helm4_verdicts(Scene { namespace, states, .. }: &Scene, expected: &[String]) -> Vec<&'static str> {
    let (mut verdicts, mut errors) = (Vec::new(), String::new());
    for seconds in [6, 30, 150] {
        let all: Vec<_> = states.iter().collect();
        errors = run(&mut install(namespace, Helm::V4, BATCH, &all, seconds), "").expect_code(1).stderr;
        let verdict = |state: &State| {
            let marker = format!("/{} not ready. status: ", name(state));
            match errors.split_once(&marker).and_then(|(_, rest)| rest.split(',').next()) {
                None => "pass",
                Some("InProgress" | "Terminating") => "wait",
                Some("Failed") => "fail",
                Some(_) => "unknown",
            }
        };
        verdicts = states.iter().map(verdict).collect();
        if verdicts == expected {
            break;
        }
    }
    assert!(errors.contains("not ready"), "{errors}");
    verdicts
}
