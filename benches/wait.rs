//! How soon after the last status a wait for 2,000 objects returns, and what it asks of the API server.
//!
//! `scripts/bench-wait` runs it. Requests are counted from the server's own audit log.
#![cfg(test)]

#[path = "../tests/support/mod.rs"]
mod support;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use futures::StreamExt;
use serde_json::{Value, json};
use support::cluster::{Cluster, Namespace};
use support::run;
use support::tools::Helm;

const DEPLOYMENTS: usize = 500;
const CONFIG_MAPS: usize = 500;
const WIDGETS: usize = 1000;
const WRITERS: usize = 8;

/// Its default status keeps Helm from passing a Widget that no controller has seen.
const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
                observedGeneration: {type: integer}
                conditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";

struct Measure {
    /// From the last status being accepted to the process's exit.
    latency: Duration,
    /// How many separate collections it watched.
    watches: usize,
    /// Every get, list and watch from its first watch on.
    reads: usize,
}

#[test]
#[ignore = "a benchmark: run scripts/bench-wait"]
fn two_thousand_objects() {
    let folder = tempfile::tempdir().unwrap();
    let (policy, log) = (folder.path().join("policy.yaml"), folder.path().join("audit.log"));
    let rule = json!({"level": "Metadata", "users": ["admin"], "verbs": ["get", "list", "watch"]});
    let stages = ["ResponseStarted", "ResponseComplete"];
    let audit = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": stages, "rules": [rule]});
    fs::write(&policy, audit.to_string()).unwrap();
    let flags = [format!("--audit-policy-file={}", policy.display()), format!("--audit-log-path={}", log.display())];
    let cluster = Cluster::start(&[&flags[0], &flags[1]]);
    let chart = write_chart(folder.path());
    let install = ["install", "app", chart.to_str().unwrap(), "--timeout=30m"];

    let count: usize = std::env::var("ROUNDS").map_or(3, |count| count.parse().unwrap());
    let (mut ours, mut helms) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let ns = cluster.namespace("waitlint");
        ns.apply(CRD);
        run(&mut ns.helm(Helm::V4, &install), "").expect_code(0);
        ours.push(measure(&ns, &mut ns.waitlint(&["wait", "--release=app", "--timeout=30m"]), "waitlint/", &log));
        let ns = cluster.namespace("helm");
        helms.push(measure(&ns, ns.helm(Helm::V4, &install).arg("--wait"), "Helm/", &log));
    }

    let mut out = std::io::stdout();
    writeln!(out, "\n| waiter | after the last status: median (range) of {count} | watches | read requests |").unwrap();
    writeln!(out, "|---|---|---|---|").unwrap();
    for (name, mut rounds) in [("waitlint wait --release", ours), ("helm install --wait", helms)] {
        #[expect(clippy::disallowed_methods, reason = "base::order is private")]
        rounds.sort_by_key(|round| round.latency);
        let [least, median, most] = [0, count / 2, count - 1].map(|round| rounds[round].latency.as_secs_f64());
        let Measure { watches, reads, .. } = rounds[count / 2];
        writeln!(out, "| `{name}` | {median:.3} s ({least:.3} to {most:.3}) | {watches} | {reads} |").unwrap();
    }
}

fn write_chart(folder: &Path) -> PathBuf {
    let object =
        |api_version, kind, n| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": format!("o{n}")}});
    let deployment = |n| {
        let (mut object, labels) = (object("apps/v1", "Deployment", n), json!({"app": format!("o{n}")}));
        let pod = json!({"containers": [{"name": "main", "image": "example.com/app:1"}]});
        object["spec"] =
            json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
        object
    };
    let objects = (0..DEPLOYMENTS)
        .map(deployment)
        .chain((0..CONFIG_MAPS).map(|n| object("v1", "ConfigMap", n)))
        .chain((0..WIDGETS).map(|n| object("example.com/v1", "Widget", n)));
    let chart = folder.join("chart");
    fs::create_dir_all(chart.join("templates")).unwrap();
    fs::write(chart.join("Chart.yaml"), "apiVersion: v2\nname: app\nversion: 1.0.0\n").unwrap();
    fs::write(chart.join("templates/all.yaml"), objects.map(|object| format!("---\n{object:#}\n")).collect::<String>())
        .unwrap();
    chart
}

fn measure(namespace: &Namespace, waiter: &mut Command, agent: &str, log: &Path) -> Measure {
    let start = fs::read_to_string(log).unwrap().len();
    let requests = || {
        let text = fs::read_to_string(log).unwrap();
        let all = text[start..].lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        all.filter(|request| request["userAgent"].as_str().unwrap().starts_with(agent)).collect::<Vec<_>>()
    };
    let is_watch = |request: &Value| request["verb"] == "watch";
    let mut child = waiter.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !requests().iter().any(|request| is_watch(request) && request["objectRef"]["resource"] == "widgets") {
        assert!(child.try_wait().unwrap().is_none(), "{agent} ended before it watched the Widgets");
        std::thread::sleep(Duration::from_secs(2));
    }
    let (status, ended, written) = std::thread::scope(|scope| {
        let exit = scope.spawn(|| (child.wait().unwrap(), Instant::now()));
        let written = play_controllers(namespace);
        let (status, ended) = exit.join().unwrap();
        (status, ended, written)
    });
    assert!(status.success(), "{agent} {status}");
    let latency = ended.saturating_duration_since(written);
    writeln!(std::io::stderr(), "{}: {latency:.3?}", namespace.name).unwrap();
    let requests = requests();
    let watched = requests.iter().filter(|request| is_watch(request)).map(|request| request["objectRef"].to_string());
    Measure {
        latency,
        watches: watched.collect::<std::collections::HashSet<_>>().len(),
        reads: requests.iter().skip_while(|request| !is_watch(request)).count(),
    }
}

/// Writes every status as fast as the server takes them, and returns when it had taken the last.
fn play_controllers(namespace: &Namespace) -> Instant {
    let condition = |kind, reason| json!({"type": kind, "status": "True", "reason": reason});
    let rolled_out = json!({
        "observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
        "conditions": [condition("Available", "MinimumReplicasAvailable"), condition("Progressing", "NewReplicaSetAvailable")],
    });
    let ready = json!({"observedGeneration": 1, "conditions": [condition("Ready", "Done")]});
    let writes = (0..DEPLOYMENTS)
        .map(|n| ("apps", "deployments", n, &rolled_out))
        .chain((0..WIDGETS).map(|n| ("example.com", "widgets", n, &ready)));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let mut config = kube::Config::new(namespace.cluster.server.parse().unwrap());
        config.accept_invalid_certs = true;
        config.auth_info.token = Some(namespace.cluster.admin_token().into());
        let client = &kube::Client::try_from(config).unwrap();
        let write = |(group, plural, n, status)| async move {
            let path = format!("/apis/{group}/v1/namespaces/{}/{plural}/o{n}/status", namespace.name);
            let request = http::Request::patch(path).header("Content-Type", "application/merge-patch+json");
            client.request_text(request.body(json!({"status": status}).to_string().into()).unwrap()).await.unwrap();
        };
        futures::stream::iter(writes).for_each_concurrent(WRITERS, write).await;
        Instant::now()
    })
}
