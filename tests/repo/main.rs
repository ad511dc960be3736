//! Reading a repository: what is rendered, with what help, and what a checkout cannot make waitlint do.
#![cfg(test)]

#[path = "../check/repository.rs"]
#[allow(dead_code)]
mod repository;
#[path = "../support/mod.rs"]
mod support;

mod cache;
mod dependencies;
mod deployments;
mod endings;
mod overlays;
mod shelf;
mod stand_ins;
mod unvetted;
mod upgrades;

use repository::Repository;
use support::Ran;
use support::tools::Helm;

/// An error under Helm: the hook reads a Secret that comes only after it.
const DEADLOCK: &str = "apiVersion: v1
kind: Secret
metadata: {name: db}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.test/app, envFrom: [{secretRef: {name: db}}]}]
";

/// A field that waitlint's own builder leaves to kustomize.
const NEEDS_KUSTOMIZE: &str = "replacements: [{source: {kind: Service}, targets: [{select: {kind: None}}]}]\n";

/// An Application that deploys a folder of the checkout.
fn application(path: &str, more: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: app}}\nspec:\n  project: default\n  destination: {{namespace: shop}}\n  \
         source: {{repoURL: 'https://example.test/fleet.git', path: {path}, {more}}}\n"
    )
}

/// The JSON report under Helm 3's wait, with caches of the repository's own.
fn report_with(repository: &Repository, helm: Helm, args: &[&str]) -> Ran {
    let mut command = repository.command(helm, &[&["--waiter", "helm3", "--format", "json"], args].concat());
    command.env("WAITLINT_CACHE", repository.path(".git/cache")).env("NO_PROXY", "127.0.0.1");
    support::run(command.env_remove("WAITLINT_CHART_CACHE").env("HELM_CACHE_HOME", repository.path(".git/helm")), "")
}

/// A field of each item of one of the report's lists, in order.
#[track_caller]
fn column(ran: &Ran, list: &str, pointer: &str) -> Vec<String> {
    let report = ran.json();
    let items = report[list].as_array().unwrap().iter().filter(|item| item["severity"] != "note");
    let mut column: Vec<String> =
        items.map(|item| item.pointer(pointer).unwrap().as_str().unwrap().to_owned()).collect();
    column.sort();
    column
}

/// The names of the objects with a warning or an error. Tests show what was rendered in names, which need not be valid.
#[track_caller]
fn reported(ran: &Ran) -> Vec<String> {
    let report = ran.json();
    let is_about_name = |finding: &serde_json::Value| finding["message"].to_string().contains("`metadata.name` is");
    let findings = report["findings"].as_array().unwrap().iter();
    let findings = findings.filter(|finding| finding["severity"] != "note" && !is_about_name(finding));
    let mut names: Vec<String> =
        findings.map(|finding| finding["object"]["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}
