//! Follows Flux and Argo CD objects to what they deploy.
//!
//! `roots` picks the objects that nothing else deploys, `forest` grows a tree from them for each cluster, and `deploy`
//! works out what one object applies.

mod checkout;
pub(super) mod deploy;
pub mod forest;
pub mod owner;
mod roots;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use super::chart_request::{ChartRequest, Charts, Rendering};
use super::fix_target::FixTargets;
use deploy::Context;
use forest::{Forest, NodeId};
use owner::Key;
use roots::Roots;
use sha2::{Digest, Sha256};

use crate::manifest::{Object, Problem};
use crate::model::facts::Facts;
use crate::model::finding::{Finding, Unchecked};
use crate::model::release::{OtherObjects, Unit, WaitSetup};
use crate::model::unchecked::Cause;
use crate::repo::file_cache::{Files, shown};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The checkout.
    pub root: PathBuf,
    /// The folder that the Git or OCI source of this name or URL holds.
    pub sources: BTreeMap<String, PathBuf>,
    /// Where the chart of this name or URL is on disk.
    pub charts: BTreeMap<String, PathBuf>,
    pub chart_cache: Option<PathBuf>,
    pub fetch_charts: bool,
    pub helm_controller: Option<semver::Version>,
    pub kustomize_controller: Option<semver::Version>,
    /// `postBuild` variables that only the cluster holds.
    pub variables: BTreeMap<String, String>,
    /// Argo CD's clusters, each with its `name` and perhaps `server`, `labels` and `annotations`.
    pub clusters: Vec<serde_json::Value>,
    pub facts: Facts,
}

/// What the Flux and Argo CD objects of a checkout deploy, in every cluster.
pub struct Tree<'a> {
    context: Context<'a>,
    roots: Option<Roots>,
    forest: Forest,
    /// The node behind each unit.
    units: Vec<NodeId>,
    fix_targets: FixTargets,
}

impl<'a> Tree<'a> {
    pub fn new(options: Options, files: Arc<Files>, charts: &'a dyn Charts) -> Self {
        let facts =
            options.facts.clone().with_flux(options.helm_controller.clone(), options.kustomize_controller.clone());
        let options = Options { facts, ..options };
        Self {
            context: Context::new(options, files, charts),
            roots: None,
            forest: Forest::default(),
            units: Vec::new(),
            fix_targets: FixTargets::default(),
        }
    }

    /// The first call takes the objects of the checkout's plain files. Later ones take the output of charts that
    /// nothing claimed, as such a chart may be the top of a tree.
    pub fn follow(&mut self, objects: &[Object]) {
        let is_first = self.roots.is_none();
        let roots = self.roots.get_or_insert_with(|| Roots::find(&mut self.context, objects));
        if !roots.add_rendered(&self.context, objects) && !is_first {
            return;
        }
        self.forest = roots.grow(&self.context);
        self.units = self.forest.ids().filter(|&id| !self.forest[id].judged().is_empty()).collect();
    }

    /// Whether a file, an overlay's folder or a chart's is judged as part of one of the tree's units.
    pub fn claims(&self, path: &Path) -> bool {
        let claimed = &self.forest.claimed;
        !claimed.is_empty() && (claimed.contains(path) || path.canonicalize().is_ok_and(|real| claimed.contains(&real)))
    }

    pub fn units(&self) -> Vec<Unit> {
        let loose =
            self.roots.as_ref().map(|roots| roots.shared_by_all(&self.context, &self.forest)).unwrap_or_default();
        let in_sight = |cluster| {
            // Argo CD's settings hold for every cluster that it deploys to.
            let hub = self.forest.nodes.iter().find(|node| node.target == cluster && node.home != cluster);
            let settings =
                hub.and_then(|hub| self.forest.clusters[hub.home].read(&Key::new("ConfigMap", "", "argocd-cm")));
            settings.into_iter().chain(self.forest.objects_in(cluster).map(|(_, object)| object).chain(&loose).cloned())
        };
        let other_objects: Vec<_> =
            (0..self.forest.clusters.len()).map(|cluster| Arc::new(OtherObjects::new(in_sight(cluster)))).collect();
        let unit = |&id: &NodeId| {
            let node = &self.forest[id];
            let mut setup = WaitSetup::owned_by(&node.owner.object);
            if let Some(setup) = &mut setup {
                setup.controller = self.forest.controller(id, &self.context.options).version;
            }
            Unit {
                name: self.forest.title(id),
                objects: node.judged(),
                namespace: node.deployed.namespace.clone(),
                setups: setup.into_iter().collect(),
                other_objects: other_objects[node.target].clone(),
                stand_ins: node.deployed.stand_ins.clone(),
                ..Unit::default()
            }
        };
        self.units.iter().map(unit).collect()
    }

    pub fn unchecked(&self) -> Vec<Unchecked> {
        let mut seen = HashSet::new();
        let mut unchecked = Vec::new();
        for node in &self.forest.nodes {
            let owner = &node.owner.object;
            let (path, object) = (shown(node.written.as_ref().unwrap_or(&node.anchor)), owner.reference());
            for gap in &node.deployed.gaps {
                if seen.insert((path.clone(), object.clone(), &gap.reason)) {
                    let (reason, cure) = (gap.reason.clone(), gap.cure.clone());
                    unchecked.push(Unchecked {
                        cure,
                        ..Unchecked::new(Cause::Unsupported, &path, reason).about(object.clone())
                    });
                }
            }
        }
        unchecked
    }

    /// Malformed files among those that the tree read for itself.
    pub fn problems(&self) -> Vec<Problem> {
        self.context.files.problems()
    }

    /// The patch files behind one of [`Tree::units`].
    pub fn patches(&self, unit: usize) -> &[Object] {
        self.units.get(unit).map_or(&[], |&id| &self.forest[id].deployed.patches)
    }

    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    pub fn options(&self) -> &Options {
        &self.context.options
    }

    /// The node behind one of [`Tree::units`].
    pub fn node_of(&self, unit: usize) -> NodeId {
        self.units[unit]
    }

    /// Sends each fix of a unit's finding to a file in which it takes effect, or withholds it.
    pub fn target_fixes(&self, unit: usize, finding: &mut Finding) {
        self.fix_targets.aim(&self.context, &self.forest, self.node_of(unit), finding);
    }

    /// Withholds a fix that would change another deploy too. It must follow [`Tree::target_fixes`] for every unit.
    pub fn withhold_shared_fixes(&self, finding: &mut Finding) {
        self.fix_targets.respect_sharers(&self.context, &self.forest, finding);
    }
}

/// SHA-256, in hexadecimal.
pub fn digest(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
