//! An ApplicationSet's clusters generator: the configured clusters, else those of the Secrets, else a stand-in.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::generator::GeneratorScope;
use super::template::normalized;
use crate::gitops::cluster::REGISTRATION;
use crate::gitops::owner::ObjectName;
use crate::gitops::resolve::{Resolver, data_of};
use crate::manifest::{Fields, Object};
use crate::model::release::selector;
use crate::render::merge_values;
use crate::waiter::SECRET_TYPE;

/// The name of a cluster that is made up, and the value of its labels and annotations. In a path it matches anything.
pub const STAND_IN: &str = "stand-in";
const LOCAL: (&str, &str) = ("in-cluster", "https://kubernetes.default.svc");

/// A label or an annotation that a template reads, in JSON: `metadata.labels.key` or `index .metadata.labels "key"`.
static READ: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"metadata\.(labels|annotations)(?:\.| +\\")([\w./-]*\w)"#).ok());

impl Resolver<'_> {
    pub(super) fn clusters(&mut self, settings: &Value, around: GeneratorScope) -> Vec<Value> {
        let (wanted, configured) = (&settings["selector"], &self.context.options.clusters);
        let mut clusters = if configured.is_empty() { self.registered(wanted) } else { configured.clone() };
        clusters.retain(|cluster| {
            let label = |key: &str| if key == SECRET_TYPE { Some("cluster") } else { cluster["labels"][key].as_str() };
            selector::matches(wanted, label)
        });
        let is_registered = self.cluster.objects.of_kind(REGISTRATION).next().is_some();
        if configured.is_empty() && (clusters.is_empty() || !is_registered) {
            // A Secret may yet be rendered. One that only lies in the checkout may be for another Argo CD.
            self.resolution.missing.push(ObjectName::new("Secret", "", STAND_IN));
            self.resolution.has_stand_in_cluster = true;
            if self.is_waiting() {
                return Vec::new();
            }
            let is_new = |name: &&str| clusters.iter().all(|cluster| cluster["name"] != *name);
            let names = clusters.is_empty().then_some(STAND_IN).into_iter().chain(around.cluster_names.iter().copied());
            let metadata = self.stand_in_metadata(wanted);
            let stand_in = |name: &str| {
                let mut cluster = json!({"name": name, "server": format!("https://{name}.{STAND_IN}")});
                merge_values(&mut cluster, &metadata);
                cluster
            };
            let more: Vec<Value> = names.filter(is_new).map(stand_in).collect();
            clusters.extend(more);
        }
        clusters.iter().map(parameters).collect()
    }

    /// Argo CD's own cluster needs no Secret, but has no labels to select it by.
    fn registered(&mut self, wanted: &Value) -> Vec<Value> {
        let secrets = self.all_of(REGISTRATION, |_| true);
        let mut clusters: Vec<Value> = secrets.iter().filter_map(registration).collect();
        let selects =
            wanted["matchLabels"].entries().next().is_some() || !wanted["matchExpressions"].items().is_empty();
        if !selects && !clusters.is_empty() && clusters.iter().all(|cluster| cluster["server"] != LOCAL.1) {
            clusters.push(json!({"name": LOCAL.0, "server": LOCAL.1}));
        }
        clusters
    }

    /// The labels that the selector wants, and each label and annotation that the set reads.
    fn stand_in_metadata(&self, wanted: &Value) -> Value {
        let mut cluster = json!({"labels": {}, "annotations": {}});
        let text = self.owner.spec().to_string();
        for read in READ.iter().flat_map(|read| read.captures_iter(&text)) {
            cluster[&read[1]][&read[2]] = STAND_IN.into();
        }
        for (key, value) in selector::demands(wanted).filter_map(|choices| choices.first().copied()) {
            cluster["labels"][key] = value.into();
        }
        cluster
    }
}

/// `None` where the Secret is encrypted.
fn registration(secret: &Object) -> Option<Value> {
    let mut cluster: Value = data_of(secret)?.into_iter().collect();
    let metadata = &secret["metadata"];
    merge_values(&mut cluster, &json!({"labels": metadata["labels"], "annotations": metadata["annotations"]}));
    Some(cluster).filter(|cluster| cluster["server"].is_string())
}

fn parameters(cluster: &Value) -> Value {
    let name = cluster["name"].text();
    let server = if name == LOCAL.0 { LOCAL.1.to_owned() } else { format!("https://{name}") };
    let pairs = |part: &str| cluster[part].as_object().cloned().unwrap_or_default();
    json!({
        "name": name,
        "nameNormalized": normalized(name),
        "server": cluster["server"].as_str().unwrap_or(&server),
        "project": cluster["project"].text(),
        "metadata": {"labels": pairs("labels"), "annotations": pairs("annotations")},
    })
}
