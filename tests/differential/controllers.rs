//! Plays the Deployment and Job controllers for the chart `staged`, and keeps a list of the Jobs that were created.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use futures::{AsyncBufReadExt, StreamExt};
use kube::config::Kubeconfig;
use kube::{Client, Config};
use serde_json::{Value, json};
use tokio::runtime::Handle;

use crate::support::cluster::Cluster;

/// With its watch cache on and this etcd, each of Helm 4's waits would begin with a stall of seconds.
pub fn cluster() -> &'static Cluster {
    static CLUSTER: OnceLock<Cluster> = OnceLock::new();
    CLUSTER.get_or_init(|| Cluster::start(&["--watch-cache=false"]))
}

#[derive(Clone)]
pub struct Controllers {
    runtime: Handle,
    client: Client,
    namespaces: Arc<Mutex<HashMap<String, Jobs>>>,
}

#[derive(Default)]
pub struct Jobs {
    /// Each as `NAME@VERSION`, in order.
    pub created: Vec<String>,
    pub hanging: Vec<Value>,
    /// The version being deployed. A Job of another one, which a rollback brings back, fails where it once hung.
    pub version: String,
}

impl Controllers {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let config = Config::try_from(Kubeconfig::read_from(cluster().kubeconfig()).unwrap()).unwrap();
        let client = runtime.block_on(async { Client::try_from(Config::clone(&config)).unwrap() });
        let controllers = Self { runtime: runtime.handle().clone(), client, namespaces: Arc::default() };
        let own = controllers.clone();
        let watches = async move { futures::join!(own.watch("batch/v1/jobs"), own.watch("apps/v1/deployments")) };
        std::thread::spawn(move || runtime.block_on(watches));
        controllers.grant("narrow", &["*"]);
        controllers.grant("forbidden", &["get", "list", "watch", "delete", "patch"]);
        controllers
    }

    /// A user with no right to pods, events or anything else that the chart does not hold.
    fn grant(&self, user: &str, on_jobs: &[&str]) {
        const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
        let others = ["secrets", "configmaps", "deployments", "replicasets", "horizontalpodautoscalers"];
        let rules = json!([
            {"apiGroups": ["*"], "resources": others, "verbs": ["*"]},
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

    pub fn jobs<T>(&self, namespace: &str, read: impl FnOnce(&mut Jobs) -> T) -> T {
        read(self.namespaces.lock().unwrap().entry(namespace.to_owned()).or_default())
    }

    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: Value) -> Value {
        self.runtime.block_on(self.send(method, path, body)).unwrap()
    }

    async fn send(&self, method: &str, path: &str, body: Value) -> kube::Result<Value> {
        let form = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = http::Request::builder().method(method).uri(path).header("Content-Type", form);
        self.client
            .request(request.body(if body.is_null() { Vec::new() } else { body.to_string().into() }).unwrap())
            .await
    }

    /// Ends the Jobs that hang in a namespace.
    pub fn release(&self, namespace: &str, passes: bool) {
        for job in self.jobs(namespace, |jobs| std::mem::take(&mut jobs.hanging)) {
            self.runtime.block_on(self.end(&job, passes));
        }
    }

    async fn watch(&self, kind: &str) {
        let request = http::Request::get(format!("/apis/{kind}?watch=true&resourceVersion=0&timeoutSeconds=86400"))
            .body(Vec::new());
        let mut lines = std::pin::pin!(self.client.request_stream(request.unwrap()).await.unwrap().lines());
        while let Some(Ok(line)) = lines.next().await {
            let event: Value = serde_json::from_str(&line).unwrap();
            let object = &event["object"];
            match (object["kind"].as_str(), event["type"].as_str()) {
                (Some("Job"), Some("ADDED")) => self.run(object).await,
                (Some("Deployment"), Some("ADDED" | "MODIFIED")) => self.roll_out(object).await,
                _ => {}
            }
        }
        panic!("the watch on {kind} ended");
    }

    async fn run(&self, job: &Value) {
        let metadata = &job["metadata"];
        let [outcome, version] =
            ["outcome", "version"].map(|key| text(&metadata["annotations"][format!("example.com/{key}")]));
        let hangs = self.jobs(text(&metadata["namespace"]), |jobs| {
            jobs.created.push(format!("{}@{version}", text(&metadata["name"])));
            let hangs = outcome == "hang" && jobs.version == version;
            jobs.hanging.extend(hangs.then(|| job.clone()));
            hangs
        });
        if !hangs {
            self.end(job, outcome == "pass").await;
        }
    }

    async fn end(&self, job: &Value, passes: bool) {
        let (time, met) = ("2020-01-01T00:00:00Z", |condition| json!({"type": condition, "status": "True"}));
        let status = match passes {
            true => {
                json!({"startTime": time, "completionTime": time, "succeeded": 1, "conditions": [met("SuccessCriteriaMet"), met("Complete")]})
            }
            false => json!({"startTime": time, "failed": 1, "conditions": [met("FailureTarget"), met("Failed")]}),
        };
        self.set_status("batch", "jobs", &job["metadata"], status).await;
    }

    /// With the ReplicaSet that Helm 3 reads.
    async fn roll_out(&self, deployment: &Value) {
        let (metadata, spec) = (&deployment["metadata"], &deployment["spec"]);
        if deployment["status"]["observedGeneration"] == metadata["generation"] {
            return;
        }
        let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": metadata["uid"], "controller": true});
        let set = json!({
            "metadata": {"generateName": "web-", "labels": {"app": "web"}, "ownerReferences": [owner]},
            "spec": {"selector": spec["selector"], "template": spec["template"]},
        });
        let path = format!("/apis/apps/v1/namespaces/{}/replicasets", text(&metadata["namespace"]));
        let set = self.send("POST", &path, set).await.unwrap();
        let mut status = json!({"observedGeneration": 1, "replicas": 1, "readyReplicas": 1, "availableReplicas": 1});
        self.set_status("apps", "replicasets", &set["metadata"], status.clone()).await;
        status["observedGeneration"] = metadata["generation"].clone();
        status["updatedReplicas"] = 1.into();
        status["conditions"] = json!([
            {"type": "Available", "status": "True"},
            {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
        ]);
        self.set_status("apps", "deployments", metadata, status).await;
    }

    async fn set_status(&self, group: &str, plural: &str, metadata: &Value, status: Value) {
        let (namespace, name) = (text(&metadata["namespace"]), text(&metadata["name"]));
        let path = format!("/apis/{group}/v1/namespaces/{namespace}/{plural}/{name}/status");
        // Helm may have deleted it meanwhile.
        let _ = self.send("PATCH", &path, json!({"status": status})).await;
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
