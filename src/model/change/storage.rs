//! Checks that a claim can be provisioned, and that the pods which mount it can share it.

use serde_json::Value;

use super::finalizers::claim_users;
use super::nodes::{HOSTNAME, named_nodes};
use super::{Obstacle, ObstacleFinder, ObstacleKind, Occasion};
use crate::base::spelling::did_you_mean;
use crate::manifest::{FieldPath, Fields, Object, field};
use crate::model::finding::Label;
use crate::model::release::ObjectLookup;
use crate::model::release::pods::Pods;
use crate::model::release::volumes::{CLASSLESS_VOLUMES, VOLUMES_BY_CLASS};
use crate::model::release::{Id, Scoped};

const STORAGE: &str = "storage.k8s.io";

/// The long-running workloads, by the name of each claim that they mount.
pub(super) type Holders<'a> = Scoped<'a, &'a str>;

/// A mounted claim that only one node, or only one pod, can use at a time.
pub(super) struct ExclusiveClaim<'a> {
    pub claim: &'a Object,
    pub field: FieldPath,
    /// `ReadWriteOncePod`. Otherwise pods on one node may share it.
    pub is_per_pod: bool,
}

impl ExclusiveClaim<'_> {
    /// The restriction, as a clause to follow "which".
    pub fn limit(&self) -> &'static str {
        if self.is_per_pod { "only one pod can use" } else { "only one node can attach" }
    }

    pub fn contended(&self, kind: ObstacleKind, cause: String) -> Obstacle {
        Obstacle::new(kind, self.field.clone(), "cannot be shared", cause)
            .perhaps_if((!self.is_per_pod).then_some("the pods land on different nodes"))
            .related(Label::new(self.claim, field!["spec", "accessModes"], self.limit()))
    }
}

impl<'a> ObstacleFinder<'_, 'a> {
    pub(super) fn absent_storage_class(&self, id: Id) -> Option<Obstacle> {
        let (release, object) = (self.release, self.release.object(id));
        let known = release.settings.facts.classes("StorageClass")?;
        let claims: Vec<(FieldPath, &Value)> = match (object.group(), object.kind()) {
            ("", "PersistentVolumeClaim") => vec![(field!["spec"], &object["spec"])],
            ("apps", "StatefulSet") if object["spec"]["replicas"] != 0 => {
                let templates = object["spec"]["volumeClaimTemplates"].items().iter().enumerate();
                templates.map(|(at, it)| (field!["spec", "volumeClaimTemplates", at, "spec"], &it["spec"])).collect()
            }
            _ => return None,
        };
        let volumes = release.settings.facts.file().volume_classes.as_ref();
        claims.into_iter().find_map(|(field, spec)| {
            let name = spec["storageClassName"].text();
            let has_volume = || {
                !spec["volumeName"].text().is_empty()
                    || volumes.is_some_and(|classes| classes.contains(name))
                    || release.knows_key(&VOLUMES_BY_CLASS, name)
                    || name.is_empty() && release.knows_key(&CLASSLESS_VOLUMES, "")
            };
            // Only claim templates: `classless-status` reports a standalone claim with no default class.
            let lacks_default = || {
                object.kind() == "StatefulSet"
                    && spec["storageClassName"].is_null()
                    && known.iter().all(|class| !class.default)
                    && release.all_known(STORAGE, "StorageClass").next().is_none()
            };
            let wants_no_class = spec["storageClassName"] == "" && volumes.is_some() && !release.unit.is_partial;
            if !self.lacks_class(STORAGE, "StorageClass", name) && !lacks_default() && !wants_no_class || has_volume() {
                return None;
            }
            let meant = did_you_mean(name, known.iter().map(|class| class.name.as_str()));
            let class = match name {
                _ if wants_no_class => "PersistentVolume without a class".to_owned(),
                "" => "default StorageClass".to_owned(),
                _ => format!("StorageClass/{name}"),
            };
            let cause = format!("the cluster has no {class}, so nothing makes a volume for it");
            let label = meant.unwrap_or_else(|| "no such class".to_owned());
            let obstacle = Obstacle::new(ObstacleKind::Placement, field.join(field!["storageClassName"]), label, cause)
                .on(Occasion::Creation)
                .perhaps_if(volumes.is_none().then_some("nobody has made it a volume by hand"))
                .shared(class);
            Some(obstacle.help("Name a class that the cluster has."))
        })
    }

    pub(super) fn exclusive_claims(&self, id: Id, pods: Pods<'a>) -> Vec<ExclusiveClaim<'a>> {
        let exclusive = |(position, name): (usize, &str)| {
            let claim = self.release.look_up("", "PersistentVolumeClaim", name, self.release.namespace(id))?;
            let has = |mode: &str| claim["spec"]["accessModes"].texts().any(|it| it == mode);
            let is_per_pod = has("ReadWriteOncePod");
            let is_per_node = has("ReadWriteOnce") && !has("ReadWriteMany") && !has("ReadOnlyMany");
            (is_per_pod || is_per_node && !self.is_colocated(pods) && !self.is_never_contended(claim))
                .then(|| ExclusiveClaim { claim, field: pods.path(field!["volumes", position]), is_per_pod })
        };
        pods.claims().filter_map(exclusive).collect()
    }

    /// Whether the pod is sure to run on the same node as the other pods that mount its claim.
    fn is_colocated(&self, pods: Pods) -> bool {
        let affinity = &pods.spec()["affinity"]["podAffinity"];
        let mut terms = affinity.entries().flat_map(|(_, terms)| terms.items());
        let nodes = &self.release.settings.facts.file().nodes;
        named_nodes(pods.spec()) == Some(1)
            || terms.any(|term| term.get("podAffinityTerm").unwrap_or(term)["topologyKey"] == HOSTNAME)
            || matches!(&nodes[..], [only] if only.count == 1)
    }

    fn is_never_contended(&self, claim: &Object) -> bool {
        let (release, catalog) = (self.release, &self.release.settings.catalog);
        let is_uncontended = |name: &str| catalog.mentions(name, |lists| &lists.uncontended_storage);
        let default =
            || release.settings.facts.classes("StorageClass")?.iter().find(|it| it.default).map(|it| it.name.as_str());
        let name = claim["spec"]["storageClassName"].as_str().or_else(default).unwrap_or_default();
        let class = release.look_up(STORAGE, "StorageClass", name, None);
        let provisioner = class.map_or("", |it| it["provisioner"].text());
        // A `WaitForFirstConsumer` class may provision a node-local volume, which draws later pods to that node.
        let may_be_local = class.is_some_and(|it| it["volumeBindingMode"] == "WaitForFirstConsumer")
            && !catalog.mentions(provisioner, |lists| &lists.network_disks);
        let is_unattached = |volume: &Object| {
            let spec = &volume["spec"];
            ["local", "hostPath", "nfs", "cephfs", "azureFile"].iter().any(|key| spec[key].is_object())
                || is_uncontended(spec["csi"]["driver"].text())
        };
        let keys = |volume: &Object| {
            let class = volume["spec"]["storageClassName"].text();
            if is_unattached(volume) {
                vec![format!("name {}", volume.name()), format!("class {class}")]
            } else {
                Vec::new()
            }
        };
        let unattached = ObjectLookup { id: "unattached volumes", keys: &keys, ..VOLUMES_BY_CLASS };
        let wanted = match claim["spec"]["volumeName"].as_str() {
            Some(named) => format!("name {named}"),
            None => format!("class {name}"),
        };
        may_be_local || is_uncontended(name) || is_uncontended(provisioner) || release.knows_key(&unattached, &wanted)
    }

    /// Finds an exclusive claim mounted by several replicas, or by a run-once pod while a workload holds it.
    pub(super) fn shared_claims(&self, id: Id, pods: Pods<'a>) -> Option<Obstacle> {
        if !pods.run_once() && pods.replicas() < 2 {
            return None;
        }
        self.exclusive_claims(id, pods).into_iter().find_map(|exclusive| {
            let (claim, limit) = (exclusive.claim, exclusive.limit());
            if !pods.run_once() {
                let cause = format!("its {} pods all mount {claim}, which {limit}", pods.replicas());
                let help =
                    "Run one replica, use a `ReadWriteMany` claim, or give each pod a claim through a StatefulSet.";
                return Some(exclusive.contended(ObstacleKind::Placement, cause).help(help));
            }
            let holders = self.holders.get_or_init(|| claim_users(self.release, |pods| !pods.run_once()));
            let holder = self.release.object(*holders.get(&claim.name(), self.release.namespace(id)).first()?);
            let cause = format!("it mounts {claim}, which {limit}, while {holder} holds that");
            let help = if exclusive.is_per_pod {
                format!("Do its work in an init container of {holder}.")
            } else {
                format!(
                    "Give it a `podAffinity` for the pods of {holder}, or do its work in an init container of theirs."
                )
            };
            Some(exclusive.contended(ObstacleKind::Placement, cause).on(Occasion::UpgradeHook).help(help))
        })
    }
}
