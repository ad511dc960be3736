//! Rendered charts, beside yq and kube-linter.

use std::fs;

use crate::measure::{Job, medians};
use crate::support::tools::tool;
use crate::support::{BINARY, corpus, project};
use crate::{inputs, table, write};

const WAITERS: [&str; 6] = ["helm3", "helm4", "flux-helm", "flux-kustomize", "argocd", "kapp"];

/// The first job is the peer.
pub fn race(title: &str, entrants: Vec<(String, Job)>, rounds: usize) {
    let scratch = tempfile::tempdir().unwrap();
    let (names, jobs): (Vec<_>, Vec<_>) =
        entrants.into_iter().map(|(name, job)| (name, job.installed_in(scratch.path()))).unzip();
    table(title, &["Command", "ms", "Times as fast", "Peak MB"]);
    let times = medians(&jobs, rounds);
    for ((name, job), time) in names.iter().zip(&jobs).zip(&times) {
        println!("| `{name}` | {time:.1} | {:.1} | {:.0} |", times[0] / time, job.megabytes());
    }
}

fn beside_yq(title: &str, text: &str, rounds: usize) {
    let scratch = tempfile::tempdir().unwrap();
    let input = write(scratch.path(), "input.yaml", text);
    let piped = |name: String, job: Job| (name, job.stdin(&input).within(scratch.path()));
    let render = |waiter| {
        piped(format!("render --waiter {waiter}"), Job::new(BINARY, &["render", "--fail-on=never", "--waiter", waiter]))
    };
    let mut entrants = vec![piped("yq .".to_owned(), Job::new(tool("yq"), &["."]))];
    entrants.extend(WAITERS.map(render));
    entrants.push(piped("check -".to_owned(), Job::new(BINARY, &["check", "--fail-on=never", "-"])));
    race(&format!("{title} ({:.2} MB)", text.len() as f64 / 1e6), entrants, rounds);
}

#[test]
fn all_charts_as_one() {
    beside_yq("Every rendered chart as one stream", &inputs::joined(&corpus("rendered")), 11);
}

#[test]
fn one_chart() {
    beside_yq("ingress-nginx", &fs::read_to_string(corpus("rendered/ingress-nginx.yaml")).unwrap(), 51);
}

#[test]
fn charts_as_files() {
    let folder = corpus("rendered");
    let peer = Job::new(project(".tools/bench/kube-linter"), &["lint", "."]).may_find();
    let ours = Job::new(BINARY, &["check", "."]).may_find();
    let entrants = [("kube-linter lint .", peer), ("check .", ours)];
    race("The rendered charts as files", entrants.map(|(name, job)| (name.to_owned(), job.within(&folder))).into(), 5);
}
