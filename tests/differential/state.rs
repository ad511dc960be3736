//! What a step has left in a namespace, in a form that is equal wherever the same was deployed.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};

use crate::chart::{Chart, documents, label};
use crate::site::{Site, job_label, text};
use crate::support::cluster::eventually;

const KINDS: [(&str, &str, &str); 9] = [
    ("api/v1", "secrets", "Secret"),
    ("api/v1", "configmaps", "ConfigMap"),
    ("api/v1", "services", "Service"),
    ("apis/apps/v1", "deployments", "Deployment"),
    ("apis/apps/v1", "statefulsets", "StatefulSet"),
    ("apis/apps/v1", "daemonsets", "DaemonSet"),
    ("apis/batch/v1", "jobs", "Job"),
    ("apis/networking.k8s.io/v1", "ingresses", "Ingress"),
    ("apis/cert-manager.io/v1", "certificates", "Certificate"),
];
/// What the cluster chooses.
const ASSIGNED: [&str; 3] = ["/spec/clusterIP", "/spec/clusterIPs", "/spec/healthCheckNodePort"];

/// Reads one namespace, whose release has the same name.
pub struct StateReader<'a> {
    pub site: &'a Site,
    pub chart: &'a Chart,
    pub namespace: String,
    /// A stated policy is stored as an annotation, so Helm's records are then compared by their values alone.
    pub has_stated_policy: bool,
    /// The step in which each UID first stood.
    pub born: HashMap<String, usize>,
}

impl StateReader<'_> {
    pub fn list(&self, root: &str, plural: &str) -> Vec<Value> {
        let path = format!("/{root}/namespaces/{}/{plural}", self.namespace);
        self.site.call("GET", &path, Value::Null)["items"].as_array().cloned().unwrap_or_default()
    }

    pub fn read(&mut self, step: usize) -> Value {
        let (mut objects, mut history) = (BTreeMap::new(), BTreeMap::new());
        for (root, plural, kind) in KINDS {
            for mut object in self.list(root, plural) {
                object["kind"] = kind.into();
                let key = label(&object, &self.namespace);
                if object["type"] == "helm.sh/release.v1" {
                    history.insert(key, self.revision(&object));
                    continue;
                }
                if kind == "Job" {
                    let is_noted =
                        || self.site.activity(&self.namespace, |activity| activity.jobs.contains(&job_label(&object)));
                    eventually("the watch on Jobs", || is_noted().then_some(()));
                }
                let uid = text(&object["metadata"]["uid"]).to_owned();
                let born = *self.born.entry(uid.clone()).or_insert(step);
                let content: Value =
                    serde_json::from_str(&self.content(object).to_string().replace(&uid, "UID")).unwrap();
                objects.insert(key, json!({"born": born, "content": content}));
            }
        }
        let mut hooks = self.site.activity(&self.namespace, |activity| activity.jobs.clone());
        hooks.retain(|job| !job.starts_with("work"));
        json!({"history": history, "hooks": hooks, "objects": objects})
    }

    fn content(&self, mut object: Value) -> Value {
        self.chart.blank_random(&mut object, &self.namespace);
        for pointer in ASSIGNED {
            object.pointer_mut(pointer).map(Value::take);
        }
        for port in object.pointer_mut("/spec/ports").and_then(Value::as_array_mut).into_iter().flatten() {
            port["nodePort"].take();
        }
        let mut annotations = object["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
        annotations.remove("deployment.kubernetes.io/revision");
        annotations.remove("deprecated.daemonset.template.generation");
        if self.has_stated_policy {
            annotations.remove("waitlint/wait");
        }
        let fields =
            object.as_object().unwrap().iter().filter(|(key, _)| !["metadata", "status"].contains(&key.as_str()));
        let mut content: Value = fields.map(|(key, value)| (key.clone(), value.clone())).collect();
        content["labels"] = object["metadata"]["labels"].clone();
        content["annotations"] = annotations.into();
        content
    }

    fn revision(&self, secret: &Value) -> Value {
        let packed = BASE64.decode(BASE64.decode(text(&secret["data"]["release"])).unwrap()).unwrap();
        let mut record = String::new();
        flate2::read::GzDecoder::new(packed.as_slice()).read_to_string(&mut record).unwrap();
        let record: Value = serde_json::from_str(&record).unwrap();
        let hooks = record["hooks"].as_array().into_iter().flatten().map(|hook| text(&hook["manifest"]));
        let texts: Vec<&str> = hooks.chain([text(&record["manifest"])]).collect();
        let manifests: Value = if self.has_stated_policy || self.chart.is_random() {
            // Helm's reader ends each line with a break, the last one too.
            let objects =
                texts.into_iter().flat_map(|text| documents(&format!("{}\n", text.strip_suffix('\n').unwrap_or(text))));
            objects.map(|object| (label(&object, &self.namespace), self.content(object))).collect()
        } else {
            texts.into()
        };
        json!({"status": secret["metadata"]["labels"]["status"], "method": record["apply_method"], "manifests": manifests})
    }
}
