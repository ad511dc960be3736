//! What the cluster does with a change: each mechanism, with a twin that deploys.

mod admission;
mod incidents;
mod needs;
mod placement;
mod refusals;
mod runs;
mod sound;
mod start;
mod writes;

use serde_json::{Value, json};

use crate::harness::{Build, HOOK, brief, findings, job, object, yaml};
use crate::support::{run, waitlint};

/// A deploy, with the revision that it replaces and a dump of its cluster.
#[derive(Default, Clone)]
struct Change {
    before: Option<Vec<Value>>,
    cluster: Vec<Value>,
}

fn after(before: &[Value]) -> Change {
    Change { before: Some(before.to_vec()), ..Change::default() }
}

fn on(cluster: &[Value]) -> Change {
    Change { cluster: cluster.to_vec(), ..Change::default() }
}

impl Change {
    fn findings(&self, waiter: &str, objects: &[Value]) -> Vec<Value> {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).display().to_string();
        let mut args = format!("--waiter {waiter}");
        if let Some(before) = &self.before {
            std::fs::write(path("before.yaml"), yaml(before)).unwrap();
            args += &format!(" --previous {}", path("before.yaml"));
        }
        if !self.cluster.is_empty() {
            run(&mut waitlint(&["facts", "--from", "-", "--output", &path("facts")]), yaml(&self.cluster))
                .expect_code(0);
            args += &format!(" --facts {}", path("facts"));
        }
        findings(&args, objects).into_iter().filter(|finding| finding["severity"] != "note").collect()
    }

    fn faults(&self, waiter: &str, objects: &[Value]) -> Vec<String> {
        self.findings(waiter, objects).iter().map(brief).collect()
    }
}

fn flow(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap()
}

/// Gives the one container of a workload these fields.
fn running(workload: Value, fields: &str) -> Value {
    workload.pod("containers", json!([flow(&format!("{{name: main, image: example.com/app, {fields}}}"))]))
}

fn hook(name: &str, events: &str) -> Value {
    job(name).annotated(HOOK, events)
}

fn claim(name: &str, mode: &str) -> Value {
    let spec =
        json!({"storageClassName": "disk", "accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}});
    object("v1", "PersistentVolumeClaim", name).with("spec", spec)
}

fn mounting(workload: Value, claim: &str) -> Value {
    workload.pod("volumes", json!([{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]))
}

fn node(name: &str) -> Value {
    let metadata = json!({"name": name, "labels": {"kubernetes.io/hostname": name, "zone": "a"}});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"allocatable": {"cpu": "4", "memory": "8Gi"}}})
}

fn namespace(labels: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": flow(labels)}})
}

fn quota(hard: &str) -> Value {
    object("v1", "ResourceQuota", "budget").with("spec.hard", flow(hard))
}
