//! The objects that a pod refers to and cannot start without.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use foldhash::HashSet;
use serde_json::Value;

use super::pods::Pods;
use crate::manifest::{FieldPath, Fields, Object, field};

/// An object of the core group, in the pod's own namespace.
#[derive(Clone, Debug)]
pub struct PodReference<'a> {
    pub field: FieldPath,
    /// The verb for messages, as in "Pod/web *mounts* Secret/key".
    pub verb: &'static str,
    pub kind: &'static str,
    pub name: &'a str,
    /// The keys that the Secret or ConfigMap must have.
    pub keys: Vec<&'a str>,
}

/// The fields of a pod's `spec` that name a class, each with the class's group and kind.
pub const POD_CLASSES: [(&str, &str, &str); 2] =
    [("priorityClassName", "scheduling.k8s.io", "PriorityClass"), ("runtimeClassName", "node.k8s.io", "RuntimeClass")];

impl<'a> Pods<'a> {
    pub fn references(self) -> Vec<PodReference<'a>> {
        let mut found = Vec::new();
        if self.service_account() != "default" {
            let (field, name) = (self.path(field!["serviceAccountName"]), self.service_account());
            found.push(PodReference { field, verb: "runs as", kind: "ServiceAccount", name, keys: Vec::new() });
        }
        let mut add = |place: &dyn Fn() -> FieldPath, verb, kind, source: &'a Value, name_key: &str| {
            let name = source.at(name_key).text();
            if !name.is_empty() && !source.at("optional").is_true() {
                let keys =
                    source.at("items").items().iter().chain([source]).filter_map(|it| it.at("key").as_str()).collect();
                found.push(PodReference { field: self.path(place()), verb, kind, name, keys });
            }
        };
        let mounts = self.containers().flat_map(|(_, _, container)| container.at("volumeMounts").items());
        let mounted: HashSet<&str> = mounts.map(|mount| mount.at("name").text()).collect();
        for (index, volume) in self.spec().at("volumes").items().iter().enumerate() {
            let place = || field!["volumes", index];
            add(&place, "mounts", "PersistentVolumeClaim", volume.at("persistentVolumeClaim"), "claimName");
            // The scheduler requires every claim, but the kubelet skips other volumes that no container mounts.
            if !mounted.contains(volume.at("name").text()) {
                continue;
            }
            add(&place, "mounts", "Secret", volume.at("secret"), "secretName");
            add(&place, "mounts", "ConfigMap", volume.at("configMap"), "name");
            for source in volume.at("projected").at("sources").items() {
                add(&place, "mounts", "Secret", source.at("secret"), "name");
                add(&place, "mounts", "ConfigMap", source.at("configMap"), "name");
            }
        }
        for (list, position, container) in self.containers() {
            for (section, secret, config_map) in
                [("env", "secretKeyRef", "configMapKeyRef"), ("envFrom", "secretRef", "configMapRef")]
            {
                for (index, item) in container.at(section).items().iter().enumerate() {
                    let (source, place) =
                        (item.get("valueFrom").unwrap_or(item), || field![list, position, section, index]);
                    add(&place, "reads its environment from", "Secret", source.at(secret), "name");
                    add(&place, "reads its environment from", "ConfigMap", source.at(config_map), "name");
                }
            }
        }
        found
    }
}

const SECTIONS: [&str; 3] = ["data", "stringData", "binaryData"];

/// The keys of a Secret or a ConfigMap.
pub fn keys(source: &Object) -> impl Iterator<Item = &str> {
    SECTIONS.into_iter().flat_map(|section| source[section].entries()).map(|(key, _)| key.as_str())
}

pub fn has_key(source: &Object, key: &str) -> bool {
    SECTIONS.iter().any(|section| source[section].get(key).is_some())
}

/// The text under a key of a ConfigMap or a Secret.
pub fn entry<'v>(source: &'v Object, key: &str) -> Option<Cow<'v, str>> {
    match (source["stringData"][key].as_str(), source["data"][key].as_str()) {
        (None, Some(encoded)) if source.kind() == "Secret" => {
            String::from_utf8(STANDARD.decode(encoded).ok()?).ok().map(Cow::from)
        }
        (plain, stored) => plain.or(stored).map(Cow::from),
    }
}
