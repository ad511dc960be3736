//! The input of the model.

use std::sync::Arc;

use super::{ClusterRepository, LiveState, OtherObjects, WaitSetup};
use crate::catalog::Catalog;
use crate::manifest::{Object, Source};
use crate::model::facts::Facts;
use crate::model::policy::Policies;

/// Objects that one deploy applies together.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// What a report calls it: a path, or the Flux or Argo CD object that deploys it.
    pub name: String,
    pub objects: Vec<Object>,
    /// The namespace of objects that name none, where it is known.
    pub namespace: Option<String>,
    /// The name of the Helm release, for a chart.
    pub release: Option<String>,
    /// It is judged once for each.
    pub setups: Vec<WaitSetup>,
    /// The rest of the repository. It may include this unit's own objects.
    pub other_objects: Arc<OtherObjects>,
    /// Set if the unit lies in a repository that describes a cluster, and is no stream or lone chart.
    pub cluster: Option<Arc<ClusterRepository>>,
    /// The revision that it replaces, where that is known. An empty one means a first install.
    pub previous: Option<Arc<[Object]>>,
    /// The tree's rules judge what it drops from `previous`, since they can see what the other deploys take over.
    pub is_compared_in_tree: bool,
    /// What the cluster says of its objects and their writes, where the cluster was asked.
    pub live: Option<Arc<LiveState>>,
    /// What was made up to render it, each as a noun phrase such as "the value `global.host`". A finding in it may
    /// rest on those.
    pub stand_ins: Vec<String>,
    /// The deploy has more objects than these, such as those of a remote base, so nothing follows from one being absent.
    pub is_partial: bool,
    /// Its chart gives other objects for the operation that its setups do not name, and those are a unit of their own.
    pub is_for_one_operation: bool,
    pub build: BuildTraits,
    /// The values file of its chart's own tests, if it was rendered with one.
    pub test_values: Option<Arc<Source>>,
    /// The cluster's version of Kubernetes, where the user has stated it.
    pub kube_version: Option<String>,
    pub upgrade_failure: Option<UpgradeFailure>,
}

/// What went into a unit's objects, besides the text that they were read from.
#[derive(Clone, Copy, Debug, Default)]
pub struct BuildTraits {
    pub is_kustomized: bool,
    /// A kustomization or a post-renderer has a patch.
    pub is_patched: bool,
    /// The build stopped part of the way, so its objects may lack their patches.
    pub has_failed: bool,
    /// Its chart gets more values than those in sight.
    pub lacks_values: bool,
    /// Its chart calls `lookup`, which finds nothing offline.
    pub looks_up: bool,
}

/// A template that fails on an upgrade, and not on an install.
#[derive(Clone, Debug)]
pub struct UpgradeFailure {
    /// An object of the kind `Chart` that stands for the template.
    pub chart: Object,
    /// Helm's own words.
    pub message: String,
}

impl Unit {
    /// Whether a Flux or Argo CD object in sight deploys it.
    pub fn has_owner(&self) -> bool {
        self.setups.iter().any(|setup| setup.owner.is_some())
    }

    /// Whether the test values of its chart give this name. The tests then set that up, or rename the release to fit.
    pub fn is_named_by_tests(&self, name: &str) -> bool {
        self.test_values.as_ref().is_some_and(|values| values.text().contains(name))
    }

    /// A difference from an object that was made up is no surer than that object, so a unit takes its predecessor's
    /// stand-ins too.
    pub fn add_stand_ins(&mut self, stand_ins: &[String]) {
        let further: Vec<String> = stand_ins.iter().filter(|it| !self.stand_ins.contains(it)).cloned().collect();
        self.stand_ins.extend(further);
    }
}

/// What holds for every unit of a run.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub catalog: Catalog,
    pub policies: Policies,
    pub facts: Facts,
    /// From `--crds`.
    pub crds: Arc<OtherObjects>,
}
