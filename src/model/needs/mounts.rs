//! What a pod names, and cannot start without.

use serde_json::Value;

use super::{Finder, Need};
use crate::manifest::{FieldPath, Fields, field};
use crate::model::release::Id;
use crate::model::release::pods::Pods;

impl Finder<'_, '_> {
    pub(super) fn mounts(&self, id: Id, pods: Pods) -> Vec<Need> {
        let namespace = self.release.namespace(id);
        let spec = pods.spec();
        let mut needs = Vec::new();
        let mut core = |path: FieldPath, verb: &str, kind: &str, name: &str| {
            needs.push(self.named(pods.path(path), verb, "", kind, name, namespace));
        };

        if pods.service_account() != "default" {
            core(field!["serviceAccountName"], "runs as", "ServiceAccount", pods.service_account());
        }
        for (index, volume) in spec["volumes"].items().iter().enumerate() {
            let projected = volume["projected"]["sources"].items().iter();
            let sources = [
                ("Secret", &volume["secret"], "secretName"),
                ("ConfigMap", &volume["configMap"], "name"),
                ("PersistentVolumeClaim", &volume["persistentVolumeClaim"], "claimName"),
            ]
            .into_iter()
            .chain(projected.flat_map(|source| {
                [("Secret", &source["secret"], "name"), ("ConfigMap", &source["configMap"], "name")]
            }));
            for (kind, source, key) in sources {
                if let Some(name) = required(source, key) {
                    core(field!["volumes", index], "mounts", kind, name);
                }
            }
        }
        for (list, position, container) in pods.containers() {
            for (section, secret, config_map) in
                [("env", "secretKeyRef", "configMapKeyRef"), ("envFrom", "secretRef", "configMapRef")]
            {
                for (index, item) in container[section].items().iter().enumerate() {
                    let source = item.get("valueFrom").unwrap_or(item);
                    for (kind, key) in [("Secret", secret), ("ConfigMap", config_map)] {
                        if let Some(name) = required(&source[key], "name") {
                            core(field![list, position, section, index], "reads its environment from", kind, name);
                        }
                    }
                }
            }
        }

        for (key, group, kind) in [
            ("priorityClassName", "scheduling.k8s.io", "PriorityClass"),
            ("runtimeClassName", "node.k8s.io", "RuntimeClass"),
        ] {
            if let Some(name) = spec[key].as_str() {
                needs.push(self.named(pods.path(field![key]), "runs under", group, kind, name, None));
            }
        }
        for (index, secret) in spec["imagePullSecrets"].items().iter().enumerate() {
            let path = pods.path(field!["imagePullSecrets", index]);
            let need = self.named(path, "pulls its images with", "", "Secret", secret["name"].text(), namespace);
            needs.push(need.only_if("its images are private"));
        }
        needs
    }
}

fn required<'v>(source: &'v Value, key: &str) -> Option<&'v str> {
    source[key].as_str().filter(|_| !source["optional"].is_true())
}
