//! A cluster with the real workload, quota and garbage controllers, and a stand-in for what needs a machine: the kubelet,
//! a volume provisioner and a load balancer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures::{AsyncBufReadExt, StreamExt};
use kube::config::Kubeconfig;
use kube::{Client, Config};
use serde_json::{Value, json};
use tokio::runtime::Handle;

use crate::support::cluster::{Cluster, eventually};

const CONTROLLERS: [&str; 8] = [
    "deployment-controller",
    "replicaset-controller",
    "statefulset-controller",
    "daemonset-controller",
    "job-controller",
    "resourcequota-controller",
    "garbage-collector-controller",
    "persistentvolumeclaim-protection-controller",
];

#[derive(Clone)]
pub struct Site {
    pub cluster: Arc<Cluster>,
    runtime: Handle,
    client: Client,
    namespaces: Arc<Mutex<HashMap<String, Activity>>>,
}

/// What has happened in one namespace.
#[derive(Default)]
pub struct Activity {
    /// Each Job that was created, as `NAME@VERSION`, in order.
    pub jobs: Vec<String>,
    pub hanging: Vec<Value>,
    pub crashing: Vec<Value>,
    /// The version being deployed. A pod of another version, as after a rollback, neither hangs nor crashes.
    pub version: String,
}

impl Site {
    pub fn start() -> Self {
        // With its watch cache on and this etcd, each of Helm 4's waits would begin with a stall of seconds.
        let cluster = Arc::new(Cluster::start(&["--watch-cache=false"]));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let config = Config::try_from(Kubeconfig::read_from(cluster.kubeconfig()).unwrap()).unwrap();
        let client = runtime.block_on(async { Client::try_from(Config::clone(&config)).unwrap() });
        let site = Self { cluster, runtime: runtime.handle().clone(), client, namespaces: Arc::default() };
        let own = site.clone();
        let kinds = ["apis/batch/v1/jobs", "api/v1/pods", "api/v1/persistentvolumeclaims", "api/v1/services"];
        std::thread::spawn(move || runtime.block_on(futures::future::join_all(kinds.map(|kind| own.watch(kind)))));
        site.grant("narrow", &["*"]);
        site.grant("forbidden", &["get", "list", "watch", "delete"]);
        site.define_certificates();
        site.cluster.start_controllers(&CONTROLLERS);
        site
    }

    /// A user with no right to pods, events or anything else that the chart `staged` does not hold.
    fn grant(&self, user: &str, on_jobs: &[&str]) {
        const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
        let others =
            "secrets configmaps services deployments replicasets horizontalpodautoscalers ingresses certificates";
        let rules = json!([
            {"apiGroups": ["*"], "resources": others.split(' ').collect::<Vec<_>>(), "verbs": ["*"]},
            {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": on_jobs},
        ]);
        self.call("POST", &format!("{RBAC}/clusterroles"), json!({"metadata": {"name": user}, "rules": rules}));
        let binding = json!({
            "metadata": {"name": user},
            "roleRef": {"kind": "ClusterRole", "name": user},
            "subjects": [{"kind": "User", "name": user}],
        });
        self.call("POST", &format!("{RBAC}/clusterrolebindings"), binding);
    }

    fn define_certificates(&self) {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let crd = json!({
            "metadata": {"name": "certificates.cert-manager.io"},
            "spec": {
                "group": "cert-manager.io", "scope": "Namespaced", "names": {"kind": "Certificate", "plural": "certificates"},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        });
        self.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd);
        eventually("the CRD", || self.try_call("GET", "/apis/cert-manager.io/v1/certificates", Value::Null));
    }

    pub fn activity<T>(&self, namespace: &str, read: impl FnOnce(&mut Activity) -> T) -> T {
        read(self.namespaces.lock().unwrap().entry(namespace.to_owned()).or_default())
    }

    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: Value) -> Value {
        self.runtime.block_on(self.send(method, path, body)).unwrap()
    }

    pub fn try_call(&self, method: &str, path: &str, body: Value) -> Option<Value> {
        self.runtime.block_on(self.send(method, path, body)).ok()
    }

    async fn send(&self, method: &str, path: &str, body: Value) -> kube::Result<Value> {
        let form = if method == "PATCH" { "application/strategic-merge-patch+json" } else { "application/json" };
        let request = http::Request::builder().method(method).uri(path).header("Content-Type", form);
        let body = if body.is_null() { Vec::new() } else { body.to_string().into() };
        self.client.request(request.body(body).unwrap()).await
    }

    /// Ends the pods that hang in a namespace.
    pub fn end_hanging(&self, namespace: &str, phase: &str) {
        for pod in self.activity(namespace, |activity| std::mem::take(&mut activity.hanging)) {
            self.runtime.block_on(self.set_status("pods", &pod, json!({"phase": phase})));
        }
    }

    pub fn heal_crashing(&self, namespace: &str) {
        for pod in self.activity(namespace, |activity| std::mem::take(&mut activity.crashing)) {
            self.runtime.block_on(self.set_status("pods", &pod, running()));
        }
    }

    async fn watch(&self, kind: &str) {
        let request = http::Request::get(format!("/{kind}?watch=true&resourceVersion=0&timeoutSeconds=86400"));
        let events = self.client.request_stream(request.body(Vec::new()).unwrap()).await.unwrap();
        let mut lines = std::pin::pin!(events.lines());
        while let Some(Ok(line)) = lines.next().await {
            let event: Value = serde_json::from_str(&line).unwrap();
            let object = &event["object"];
            match text(&object["kind"]) {
                _ if event["type"] != "ADDED" => {}
                "Job" => self
                    .activity(text(&object["metadata"]["namespace"]), |activity| activity.jobs.push(job_label(object))),
                "Pod" => self.run(object).await,
                "PersistentVolumeClaim" => {
                    self.set_status("persistentvolumeclaims", object, json!({"phase": "Bound"})).await
                }
                _ if object["spec"]["type"] == "LoadBalancer" && mark(object, "outcome") != "hang" => {
                    let address = json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}});
                    self.set_status("services", object, address).await;
                }
                _ => {}
            }
        }
        panic!("the watch on {kind} ended");
    }

    /// Plays the kubelet, as the pod's annotation `example.com/outcome` says.
    async fn run(&self, pod: &Value) {
        let namespace = text(&pod["metadata"]["namespace"]);
        let secret = format!("/api/v1/namespaces/{namespace}/secrets/login");
        let outcome = match mark(pod, "outcome") {
            "needs-secret" if self.send("GET", &secret, Value::Null).await.is_err() => "hang",
            outcome => outcome,
        };
        let status = self.activity(namespace, |activity| match (outcome, activity.version == mark(pod, "version")) {
            ("hang", true) => {
                activity.hanging.push(pod.clone());
                json!({"phase": "Pending"})
            }
            ("crash", true) => {
                activity.crashing.push(pod.clone());
                let state = json!({"waiting": {"reason": "CrashLoopBackOff"}});
                json!({"phase": "Running", "containerStatuses": [{"name": "web", "image": "web", "state": state}]})
            }
            ("hang" | "fail", _) => json!({"phase": "Failed"}),
            _ if pod["spec"]["restartPolicy"] == "Always" => running(),
            _ => json!({"phase": "Succeeded"}),
        });
        self.set_status("pods", pod, status).await;
    }

    async fn set_status(&self, plural: &str, object: &Value, status: Value) {
        let (namespace, name) = (text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]));
        let path = format!("/api/v1/namespaces/{namespace}/{plural}/{name}/status");
        // Helm may have deleted it meanwhile.
        let _ = self.send("PATCH", &path, json!({"status": status})).await;
    }
}

fn running() -> Value {
    let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"});
    json!({"phase": "Running", "conditions": [ready], "containerStatuses": null})
}

fn mark<'a>(object: &'a Value, key: &str) -> &'a str {
    text(&object["metadata"]["annotations"][format!("example.com/{key}")])
}

pub fn job_label(job: &Value) -> String {
    format!("{}@{}", text(&job["metadata"]["name"]), mark(job, "version"))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
