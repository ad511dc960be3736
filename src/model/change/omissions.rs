//! Finds pod settings that the release's workloads have and a run-once pod lacks, as is common in a chart's hooks.

use foldhash::HashMap;
use serde_json::Value;

use super::{Obstacle, ObstacleFinder, ObstacleKind};
use crate::manifest::{Fields, field};
use crate::model::finding::Label;
use crate::model::release::Id;
use crate::model::release::pods::Pods;

const OS: &str = "kubernetes.io/os";

/// Pod settings found on the release's Deployments and StatefulSets.
#[derive(Default)]
pub(super) struct WorkloadSettings<'a> {
    /// A workload that pulls an image with a secret, by the image's repository.
    private_images: HashMap<&'a str, Id>,
    /// A custom taint that every workload tolerates, and the first workload.
    tolerated: Option<(&'a str, Id)>,
    /// A workload whose `nodeSelector` asks for Linux.
    on_linux: Option<Id>,
    /// The cluster has a Windows node with no taint.
    has_open_windows: bool,
}

impl<'a> ObstacleFinder<'_, 'a> {
    pub(super) fn omissions(&self, id: Id, pods: Pods) -> Vec<Obstacle> {
        if !pods.run_once() {
            return Vec::new();
        }
        let usual = self.workload_settings.get_or_init(|| self.find_workload_settings());
        [self.pull_secret(id, pods, usual), self.toleration(pods, usual), self.linux(pods, usual)]
            .into_iter()
            .flatten()
            .collect()
    }

    fn find_workload_settings(&self) -> WorkloadSettings<'a> {
        let workloads = ["Deployment", "StatefulSet"].into_iter().flat_map(|kind| self.release.of_kind("apps", kind));
        let workloads: Vec<(Id, Pods)> = workloads.filter_map(|(id, object)| Some((id, Pods::of(object)?))).collect();
        let mut nodes = self.release.settings.facts.file().nodes.iter();
        let has_open_windows =
            nodes.any(|node| node.taints.is_empty() && node.labels.get(OS).is_some_and(|os| os == "windows"));
        let mut usual = WorkloadSettings { has_open_windows, ..WorkloadSettings::default() };
        for &(id, pods) in &workloads {
            if self.has_pull_secret(id, pods) == Some(true) {
                usual.private_images.extend(pods.containers().map(|(_, _, container)| (repository(container), id)));
            }
            usual.on_linux = usual.on_linux.or((pods.spec()["nodeSelector"][OS] == "linux").then_some(id));
        }
        usual.tolerated = workloads.first().and_then(|&(id, first)| {
            let is_own =
                |key: &&str| !key.is_empty() && !key.contains("kubernetes.io/") && *key != "CriticalAddonsOnly";
            let key = taint_keys(first)
                .filter(is_own)
                .find(|key| workloads.iter().all(|(_, pods)| taint_keys(*pods).any(|it| it == *key)))?;
            Some((key, id))
        });
        usual
    }

    /// `None` if the pod's ServiceAccount is not in the input, since that may have a pull secret.
    fn has_pull_secret(&self, id: Id, pods: Pods) -> Option<bool> {
        let names_one =
            |holder: &Value| holder["imagePullSecrets"].items().iter().any(|it| !it["name"].text().is_empty());
        match self.release.look_up("", "ServiceAccount", pods.service_account(), self.release.namespace(id)) {
            _ if names_one(pods.spec()) => Some(true),
            Some(account) => Some(names_one(account.value())),
            None => (pods.service_account() == "default").then_some(false),
        }
    }

    fn pull_secret(&self, id: Id, pods: Pods, usual: &WorkloadSettings) -> Option<Obstacle> {
        let mut containers = pods.containers();
        let (list, position, &workload) =
            containers.find_map(|(list, at, it)| Some((list, at, usual.private_images.get(repository(it))?)))?;
        self.has_pull_secret(id, pods).filter(|has| !has)?;
        let workload = self.release.object(workload);
        let cause = format!("it has no pull secret for an image that {workload} pulls with one");
        let obstacle =
            Obstacle::new(ObstacleKind::Start, pods.path(field![list, position, "image"]), "no pull secret", cause)
                .only_if("that image is private")
                .related(Label::new(workload, field!["spec", "template"], "has one"));
        Some(obstacle.help("Give its pod the same `imagePullSecrets`."))
    }

    /// Applies only if the facts list no nodes. Otherwise `placement` checks the real taints.
    fn toleration(&self, pods: Pods, usual: &WorkloadSettings) -> Option<Obstacle> {
        let is_open = !self.nodes.are_known() && taint_keys(pods).next().is_none();
        let (key, workload) = usual.tolerated.filter(|_| is_open)?;
        if self.release.unit.cluster.as_ref().is_some_and(|cluster| cluster.has_untainted_node()) {
            return None;
        }
        let cause = format!("each workload of the release tolerates `{key}`, and it does not");
        let obstacle =
            Obstacle::new(ObstacleKind::Placement, pods.path(field!["tolerations"]), "no tolerations", cause)
                .only_if("every node has a taint")
                .related(Label::new(
                    self.release.object(workload),
                    field!["spec", "template", "spec", "tolerations"],
                    "has them",
                ));
        Some(obstacle.help("Give its pod the same `tolerations`."))
    }

    fn linux(&self, pods: Pods, usual: &WorkloadSettings) -> Option<Obstacle> {
        let is_free =
            pods.spec()["nodeSelector"].entries().next().is_none() && pods.spec()["affinity"]["nodeAffinity"].is_null();
        let workload = self.release.object(usual.on_linux.filter(|_| usual.has_open_windows && is_free)?);
        let cause =
            format!("{workload} asks for Linux and it does not, while the cluster has Windows nodes with no taint");
        let obstacle = Obstacle::new(ObstacleKind::Placement, pods.path(field!["nodeSelector"]), "any node", cause);
        Some(obstacle.only_if("it lands on Windows").help(format!("Give its pod the `nodeSelector` `{OS}: linux`.")))
    }
}

fn taint_keys(pods: Pods<'_>) -> impl Iterator<Item = &str> {
    pods.spec()["tolerations"].items().iter().map(|toleration| toleration["key"].text())
}

/// An image without its tag or digest.
fn repository(container: &Value) -> &str {
    let image = container["image"].text().split('@').next().unwrap_or_default();
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(repository, _)| repository)
}
