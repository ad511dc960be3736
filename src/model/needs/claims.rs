//! A `WaitForFirstConsumer` claim needs a pod to mount it.

use foldhash::HashSet;
use serde_json::Value;

use super::{MAX_PROVIDERS, Need, NeedCause, NeedFinder};
use crate::manifest::{Fields, field};
use crate::model::release::pods::Pods;
use crate::model::release::{ClassChoice, Id, Release, Scoped, WaitSetup, is_built_in};

#[derive(Default)]
pub(super) struct Consumers<'a> {
    /// The objects that mount each claim, by the claim's name.
    users: Scoped<'a, &'a str>,
    /// The release contains a HelmRelease, Kustomization or Application, whose pods are unknown.
    has_nested_deploys: bool,
    /// The storage classes of the release's own PersistentVolumes.
    volume_classes: HashSet<&'a str>,
}

impl<'a> Consumers<'a> {
    pub(super) fn of(release: &Release<'a>) -> Self {
        let mut consumers = Self::default();
        let claims: HashSet<&str> =
            release.of_kind("", "PersistentVolumeClaim").map(|(_, claim)| claim.name()).collect();
        if claims.is_empty() {
            return consumers;
        }
        let volumes = release.of_kind("", "PersistentVolume");
        consumers.volume_classes = volumes.filter_map(|(_, it)| it["spec"]["storageClassName"].as_str()).collect();
        for (id, object) in release.each() {
            consumers.has_nested_deploys |= WaitSetup::owned_by(object).is_some();
            let mut used = Vec::new();
            match Pods::of(object) {
                Some(pods) if pods.start_at_once() => {
                    used.extend(pods.claims().map(|(_, name)| name));
                    // A StatefulSet takes over a claim that is named TEMPLATE-SET-ORDINAL.
                    for template in object["spec"]["volumeClaimTemplates"].items() {
                        let stem = format!("{}-{}", template["metadata"]["name"].text(), object.name());
                        let named = |ordinal: usize| claims.get(format!("{stem}-{ordinal}").as_str()).copied();
                        used.extend((0..).map_while(named));
                    }
                }
                Some(_) => {}
                // An operator may well mount a claim that its resource mentions.
                None if !is_built_in(object.group()) => mentions(&object["spec"], &claims, &mut used),
                None => {}
            }
            for name in used {
                consumers.users.insert(name, release.namespace(id), id);
            }
        }
        consumers
    }
}

fn mentions<'a>(value: &'a Value, names: &HashSet<&str>, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if names.contains(text.as_str()) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| mentions(item, names, found)),
        Value::Object(fields) => fields.values().for_each(|field| mentions(field, names, found)),
        _ => {}
    }
}

impl NeedFinder<'_, '_> {
    pub(super) fn first_consumer(&self, id: Id) -> Option<Need> {
        let claim = self.release.object(id);
        if !claim.is("", "PersistentVolumeClaim") {
            return None;
        }
        let has_no_class = self.release.class(id) == ClassChoice::NoDefault { certain: true };
        let is_placed = has_no_class
            || claim["spec"]["storageClassName"] == ""
            || !claim["spec"]["volumeName"].text().is_empty()
            || claim.annotation("volume.kubernetes.io/selected-node").is_some()
            // With this annotation, KubeVirt's importer mounts the claim at once.
            || claim.annotation("cdi.kubevirt.io/storage.bind.immediate.requested").is_some();
        let class = claim["spec"]["storageClassName"].as_str();
        // A class name that only pairs a claim with a static volume seldom has a StorageClass, so binding is immediate.
        let is_static = || class.is_some_and(|class| self.consumers.volume_classes.contains(class));
        let catalog = &self.release.settings.catalog;
        let is_immediate = || class.is_some_and(|class| catalog.mentions(class, |lists| &lists.immediate_storage));
        let on_first_use =
            self.release.binds_on_first_use(id).or_else(|| (is_static() || is_immediate()).then_some(false));
        let users = self.consumers.users.get(&claim.name(), self.release.namespace(id));
        let users_unseen = users.is_empty() && (self.consumers.has_nested_deploys || self.release.unit.is_partial);
        if is_placed || on_first_use == Some(false) || users_unseen || users.len() > MAX_PROVIDERS {
            return None;
        }
        let need = Need::applied(field!["spec", "storageClassName"], "binds only once it is mounted by", users);
        let condition = "its storage class binds on first use, as most cloud and local ones do";
        Some(if on_first_use.is_none() { need.only_if(condition) } else { need }.caused_by(NeedCause::FirstConsumer))
    }
}
