//! What the user reads: the five formats, `explain`, completions and the recipes.
#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod explain;
mod formats;
mod groups;
mod help;
mod masking;
mod recipes;
mod sarif;
mod streams;
mod untrusted;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use support::{Ran, run, waitlint};
use tempfile::TempDir;

const FORMATS: [&str; 5] = ["pretty", "concise", "json", "sarif", "github"];
const INGRESS: &str = include_str!("../../fixtures/reports/plain/ingress.yaml");

/// `check` under Argo CD, which waits for every Ingress's address.
fn check(folder: &Path, format: &str, args: &[&str], input: &str) -> Ran {
    run(waitlint(&["check", "--waiter", "argocd", "--format", format]).args(args).current_dir(folder), input)
}

fn check_stdin(format: &str, args: &[&str], input: &str) -> Ran {
    check(TempDir::new().unwrap().path(), format, &[args, &["-"]].concat(), input)
}

fn ingress(name: &str) -> Value {
    json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": name},
        "spec": {"ingressClassName": "edge", "defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}},
    })
}

fn repository(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    fs::create_dir(root.path().join(".git")).unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

/// The files of the fixture chart, as they would lie in `charts/shop`.
const CHART: [(&str, &str); 3] = [
    ("charts/shop/Chart.yaml", include_str!("../../fixtures/reports/shop/Chart.yaml")),
    ("charts/shop/values.yaml", include_str!("../../fixtures/reports/shop/values.yaml")),
    ("charts/shop/templates/ingress.yaml", include_str!("../../fixtures/reports/shop/templates/ingress.yaml")),
];

/// The content of each fenced block of this language.
fn code_blocks<'a>(markdown: &'a str, language: &str) -> Vec<&'a str> {
    let fence = format!("```{language}\n");
    markdown.split(&fence).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}
