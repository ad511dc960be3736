//! `render` on real charts, for every waiter, with and without policies that force edits.

use std::collections::HashMap;
use std::fs;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::corpus;
use crate::{kubectl_reads, render};

const WAITERS: [&str; 6] = ["helm3", "helm4", "flux-helm", "flux-kustomize", "argocd", "kapp"];
const FORCING: [&str; 4] =
    ["--policy=Deployment=skip", "--policy=Service=skip", "--policy=Job=skip", "--policy=StatefulSet=observed"];
/// The prefixes of the annotations that waitlint writes.
const LEVERS: [&str; 3] = ["waitlint/", "argocd.argoproj.io/", "kapp.k14s.io/"];

/// Takes out all that a fix may write, and gives the annotations among it.
fn take_levers(object: &mut Value) -> Vec<(String, Value)> {
    if object["apiVersion"].as_str().unwrap().contains(".toolkit.fluxcd.io/") {
        let spec = object["spec"].as_object_mut().unwrap();
        spec.retain(|key, _| key != "healthCheckExprs" && key != "waitStrategy");
    }
    let Some(Value::Object(annotations)) = object["metadata"].as_object_mut().unwrap().remove("annotations") else {
        return Vec::new();
    };
    let (levers, others): (Vec<_>, Vec<_>) =
        annotations.into_iter().partition(|(key, _)| LEVERS.iter().any(|prefix| key.starts_with(prefix)));
    if !others.is_empty() {
        object["metadata"]["annotations"] = others.into_iter().collect();
    }
    levers
}

/// Checks one file under every setting. Gives each document that was changed, before and after.
fn changed_documents(name: &str, input: &str) -> Vec<(String, String)> {
    let mut changed = Vec::new();
    for (waiter, policies) in WAITERS.iter().flat_map(|waiter| [(waiter, &[][..]), (waiter, &FORCING[..])]) {
        let options = [&["--format=json", "--waiter", waiter], policies].concat();
        let ran = render(&options, input);
        assert!(
            !ran.stderr.contains("passed on unchanged") && !ran.stderr.contains("cannot edit"),
            "{name}: {}",
            ran.stderr
        );
        if ran.stdout == input {
            continue;
        }
        assert!(render(&options, &ran.stdout).stdout == ran.stdout, "a second pass changes {name} with {options:?}");
        let (before, after): (Vec<_>, Vec<_>) = (input.split("\n---").collect(), ran.stdout.split("\n---").collect());
        assert_eq!(before.len(), after.len(), "{name} with {options:?}");
        let differing = before.into_iter().zip(after).filter(|(before, after)| before != after);
        changed.extend(differing.map(|(before, after)| (before.to_owned(), after.to_owned())));
    }
    changed
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn render_changes_only_what_it_means_to() {
    let root = corpus("");
    let walk = |set| ignore::WalkBuilder::new(root.join(set)).standard_filters(false).build();
    let entries = ["rendered", "knative"].into_iter().flat_map(walk);
    let files: Vec<_> = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect();
    let changed: HashMap<String, String> = files
        .par_iter()
        .flat_map(|file| changed_documents(&file.to_string_lossy(), &fs::read_to_string(file).unwrap()))
        .map(|(before, after)| (after, before))
        .collect();
    assert!(changed.len() > files.len(), "the policies forced only {} edits", changed.len());

    // Documents with the same bytes need no second opinion, so kubectl is shown only the others.
    let stream = |documents: Vec<&String>| {
        kubectl_reads(documents.iter().map(|text| format!("{text}\n---\n")).collect::<String>())
    };
    let (before, after) = (stream(changed.values().collect()), stream(changed.keys().collect()));
    assert_eq!(before.len(), after.len());
    for (mut before, mut after) in before.into_iter().zip(after) {
        assert_ne!(before, after, "bytes changed with no fix");
        let (had, has) = (take_levers(&mut before), take_levers(&mut after));
        assert_eq!(before, after);
        assert!(had.iter().all(|lever| has.contains(lever)), "{had:?} became {has:?}");
        assert!(has.iter().all(|(_, value)| value.is_string()), "{has:?}");
    }
}
