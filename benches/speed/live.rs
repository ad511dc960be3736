//! What the commands that talk to a cluster cost on a real API server: at ten times the objects, and beside Helm.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::measure::median;
use crate::support::cluster::{Cluster, Namespace};
use crate::support::tools::Helm;
use crate::support::{BINARY, corpus, run};
use crate::{inputs, table, write};

const SIZES: [usize; 2] = [100, 1_000];

/// Its status is written with the rest, so no controller is needed.
const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
";

const TEMPLATE: &str = "{{ range until (int .Values.count) }}
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: {{ $.Release.Name }}-{{ . }}
  annotations:
    waitlint/ready: status.conditions[0].status == 'True'
status:
  conditions:
    - {type: Ready, status: {{ eq $.Release.Name \"ready\" | toString | title | quote }}, reason: Seen}
{{ end }}
";

/// Each with what it meets, and its exit status.
const COMMANDS: [(&str, &str, i32); 4] = [
    ("wait --release ready", "all are ready", 0),
    ("why stuck", "none is ready", 1),
    ("helm upgrade ready chart --reuse-values", "all are ready", 0),
    ("check --live --release-name ready --set count=# chart", "an upgrade", 0),
];

fn milliseconds(command: &mut Command, code: i32) -> f64 {
    let mut times = [(); 3].map(|()| {
        let started = Instant::now();
        run(command, "").expect_code(code);
        started.elapsed()
    });
    median(&mut times)
}

#[test]
fn releases_in_a_cluster() {
    let (cluster, scratch) = (Cluster::start(&[]), tempfile::tempdir().unwrap());
    write(scratch.path(), "chart/Chart.yaml", "{apiVersion: v2, name: widgets, version: 1.0.0}");
    write(scratch.path(), "chart/templates/all.yaml", TEMPLATE);
    let namespaces = SIZES.map(|count| {
        let namespace = cluster.namespace("growth");
        namespace.apply(CRD);
        for release in ["ready", "stuck"] {
            let mut install = namespace.helm(Helm::V4, &["install", release, "chart", &format!("--set=count={count}")]);
            run(install.current_dir(&scratch), "").expect_code(0);
        }
        (count, namespace)
    });
    table("Ten times the objects of a release", &["Command", "Input", "100: ms", "1,000: ms", "Time grows"]);
    for (words, input, code) in COMMANDS {
        let time = |(count, namespace): &(usize, Namespace)| {
            let mut command = namespace.with_helm(Helm::V4, BINARY);
            milliseconds(command.args(words.replace('#', &count.to_string()).split(' ')).current_dir(&scratch), code)
        };
        let [small, large] = namespaces.each_ref().map(time);
        println!("| `{}` | {input} | {small:.0} | {large:.0} | {:.1} |", words.replace('#', "N"), large / small);
    }
}

/// No pod runs here, so the chart goes without what would wait for one, and without its Ingresses, which are invalid.
/// That leaves no rollout to hide waitlint's time.
#[test]
fn a_healthy_upgrade() {
    const LEFT_OUT: [&str; 7] =
        ["Deployment", "Ingress", "List", "DaemonSet", "StatefulSet", "WebhookConfiguration", "helm.sh/hook"];
    let rendered = fs::read_to_string(corpus("rendered/kube-prometheus-stack.yaml")).unwrap();
    let documents = || rendered.split_inclusive("\n---\n");
    let is_left_out = |document: &&str| {
        let mut telling = document.lines().filter(|line| line.starts_with("kind: ") || line.contains("helm.sh/hook"));
        telling.any(|line| LEFT_OUT.iter().any(|word| line.contains(word)))
    };
    let is_crd = |document: &&str| document.contains("\nkind: CustomResourceDefinition\n");
    let objects: Vec<&str> = documents().filter(|it| !is_left_out(it) && !is_crd(it)).collect();

    table("A healthy upgrade with `--wait`", &["Helm", "Objects", "Changed", "Helm, s", "`waitlint helm`, s", "Ratio"]);
    for helm in Helm::BOTH {
        let (cluster, scratch) = (Cluster::start(&[]), tempfile::tempdir().unwrap());
        let namespace = cluster.namespace("upgrade");
        namespace.apply(&documents().filter(is_crd).collect::<String>());
        let mut revision = 0;
        let mut upgrade = |program: &Path, words: &[&str], changes_all: bool| {
            revision += 1;
            let label = format!("\n  labels:\n    revision: r{}\n", if changes_all { revision } else { 0 });
            let text = objects
                .concat()
                .replace("namespace: kube-prometheus-stack\n", &format!("namespace: {}\n", namespace.name));
            inputs::chart(scratch.path(), &text.replace("\n  labels:\n", &label));
            let mut command = namespace.with_helm(helm, program);
            command.args(words).args(["upgrade", "--install", "--wait", "bench"]);
            let started = Instant::now();
            run(command.arg(scratch.path()), "").expect_code(0);
            started.elapsed()
        };
        for (changed, changes_all) in [("none", false), ("all", true)] {
            upgrade(&helm.binary(), &[], changes_all);
            let both =
                |_| (upgrade(&helm.binary(), &[], changes_all), upgrade(BINARY.as_ref(), &["helm"], changes_all));
            let (mut alone, mut wrapped): (Vec<_>, Vec<_>) = (0..11).map(both).unzip();
            let (alone, wrapped) = (median(&mut alone) / 1e3, median(&mut wrapped) / 1e3);
            println!(
                "| {helm:?} | {} | {changed} | {alone:.2} | {wrapped:.2} | {:.2} |",
                objects.len(),
                wrapped / alone
            );
        }
    }
}
