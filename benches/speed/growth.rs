//! What ten times the input costs, for each command and each shape that a repository can grow in.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::measure::{Job, medians};
use crate::support::tools::Helm;
use crate::support::{BINARY, run};
use crate::{inputs, table, write};

const SIZES: [usize; 2] = [1_000, 10_000];

fn repeated(count: usize, text: &str) -> String {
    (0..count).map(|index| text.replace('#', &index.to_string())).collect()
}

const INGRESS: &str = "---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: site-#
  namespace: web
spec:
  ingressClassName: edge
  defaultBackend: {service: {name: site-#, port: {number: 80}}}
";

const KUSTOMIZATION: &str = "---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app-#, namespace: flux-system}
spec: {interval: 1h, wait: true, prune: true, path: ./apps/#, sourceRef: {kind: GitRepository, name: flux-system}}
";

const GATEWAY: &str = "apiVersion: gateway.cozystack.io/v1alpha1
kind: TenantGateway
metadata: {name: gateway-#, namespace: web}
spec: {apex: example.com}
";

const APPLICATION: &str = "---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: app-#, namespace: argocd}
spec: {project: default, source: {repoURL: 'https://example.com/fleet', path: apps/#}, destination: {name: in-cluster}}
";

fn platform(folder: &Path, count: usize) {
    write(folder, "all.yaml", &inputs::platform(count));
}

fn one_file(folder: &Path, count: usize) {
    write(folder, "all.yaml", &repeated(count, INGRESS));
}

fn many_files(folder: &Path, count: usize) {
    (0..count)
        .for_each(|index| drop(write(folder, &format!("{index}.yaml"), &INGRESS.replace('#', &index.to_string()))));
}

fn one_template(folder: &Path, count: usize) {
    write(folder, "Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    one_file(&folder.join("templates"), count);
}

fn patched_overlay(folder: &Path, count: usize) {
    one_file(&folder.join("base"), count);
    write(folder, "base/kustomization.yaml", "resources: [all.yaml]\n");
    write(folder, "live/patch.yaml", &repeated(count, &INGRESS.replace("edge", "inner")));
    write(
        folder,
        "live/kustomization.yaml",
        "resources: [../base]\nnamePrefix: live-\npatches: [{path: patch.yaml}]\n",
    );
}

fn owners(folder: &Path, count: usize, owner: &str, object: &str) {
    write(folder, "clusters/live/all.yaml", &repeated(count, owner));
    for index in (0..count).map(|index| index.to_string()) {
        write(folder, &format!("apps/{index}/it.yaml"), &object.replace('#', &index));
    }
}

fn flux_tree(folder: &Path, count: usize) {
    owners(folder, count / 2, KUSTOMIZATION, GATEWAY);
}

fn argocd_tree(folder: &Path, count: usize) {
    owners(folder, count / 2, APPLICATION, INGRESS);
}

fn baseline(folder: &Path, count: usize) {
    one_file(folder, count);
    Job::new(BINARY, &["check", "--waiter=argocd", "--write-baseline", "."]).within(folder).run();
}

fn branch(folder: &Path, count: usize) {
    one_file(folder, count);
    for words in ["init", "add .", "-c user.name=bench -c user.email=bench@example.com commit -m base"] {
        run(Command::new("git").args(words.split(' ')).current_dir(folder), "").expect_code(0);
    }
    one_file(folder, 2 * count);
}

type Shape = (&'static str, fn(&Path, usize));

const PLATFORM: Shape = ("references, webhooks and waves", platform);
const ONE_FILE: Shape = ("one file of findings", one_file);
const FLUX: Shape = ("Kustomizations in one file", flux_tree);
const OVERLAY: Shape = ("an overlay that patches each", patched_overlay);

const CASES: [(&str, Shape); 18] = [
    ("render --waiter helm4", PLATFORM),
    ("render --waiter argocd", PLATFORM),
    ("render --waiter all", PLATFORM),
    ("plan --waiter argocd .", PLATFORM),
    ("status .", PLATFORM),
    ("facts --from all.yaml", ONE_FILE),
    ("check --waiter all .", PLATFORM),
    ("check --waiter argocd --diff .", ONE_FILE),
    ("check --waiter argocd --format sarif .", ONE_FILE),
    ("check --waiter argocd .", ("a file each", many_files)),
    ("check --waiter argocd .", ("one template", one_template)),
    ("check --waiter argocd .", OVERLAY),
    ("check --waiter argocd --diff .", OVERLAY),
    ("check --waiter argocd .", ("all in a baseline", baseline)),
    ("check --waiter argocd --base HEAD .", ("a change that doubles a file", branch)),
    ("check .", FLUX),
    ("check --diff .", FLUX),
    ("check .", ("Applications in one file", argocd_tree)),
];

#[test]
fn ten_times_the_objects() {
    table("Ten times the objects", &["Command", "Input", "1,000: ms", "10,000: ms", "Time grows", "Memory grows"]);
    for (command, (input, make)) in CASES {
        let scratch = tempfile::tempdir().unwrap();
        let jobs = SIZES.map(|count| {
            let folder = scratch.path().join(count.to_string());
            fs::create_dir_all(folder.join(".git")).unwrap();
            make(&folder, count);
            let job = Job::new(BINARY, &command.split(' ').collect::<Vec<_>>()).env("PATH", Helm::V4.path());
            let job = job.env("WAITLINT_CACHE", "/dev/null").within(&folder).may_find();
            if command.starts_with("render") { job.stdin(&folder.join("all.yaml")) } else { job }
        });
        let (times, [small, large]) = (medians(&jobs, 3), jobs.each_ref().map(Job::megabytes));
        let (slower, larger) = (times[1] / times[0], large / small);
        println!("| `{command}` | {input} | {:.0} | {:.0} | {slower:.1} | {larger:.1} |", times[0], times[1]);
    }
}
