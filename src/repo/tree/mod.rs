//! Follows Flux and Argo CD objects to what they deploy.
//!
//! `roots` picks the objects that nothing else deploys, `forest` grows a tree from them for each cluster, and `deploy`
//! works out what one object applies.

mod checkout;
mod cluster;
pub(super) mod deploy;
pub mod forest;
mod outside;
pub mod owner;
mod reach;
mod roots;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

pub use super::chart_request::{ChartRequest, Rendering};
use super::fix_target::FixTargets;
use deploy::Context;
pub use deploy::{AbsentPath, STAND_IN};
use forest::{Forest, NodeId};
use owner::{Key, Kind};
pub use reach::Reach;
use roots::Roots;
use sha2::{Digest, Sha256};

use crate::base::parallel;
use crate::manifest::{Object, Problem};
use crate::model::facts::Facts;
use crate::model::finding::{Finding, Unchecked};
use crate::model::release::{Operation, OtherObjects, Unit, WaitSetup};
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
    /// `postBuild` variables that only the cluster holds.
    pub variables: BTreeMap<String, String>,
    /// Argo CD's clusters, each with its `name` and perhaps `server`, `labels` and `annotations`.
    pub clusters: Vec<serde_json::Value>,
    pub facts: Facts,
}

/// What the Flux and Argo CD objects of a checkout deploy, in every cluster.
pub struct Tree {
    context: Context,
    roots: Option<Roots>,
    forest: Forest,
    /// The node behind each unit, and its operation where a chart renders each differently.
    units: Vec<(NodeId, Option<Operation>)>,
    written_settings: OnceLock<Option<Object>>,
    bootstrap_words: OnceLock<HashSet<String>>,
    fix_targets: FixTargets,
}

impl Tree {
    pub fn new(options: Options, files: Arc<Files>) -> Self {
        Self {
            context: Context::new(options, files),
            roots: None,
            forest: Forest::default(),
            units: Vec::new(),
            written_settings: OnceLock::new(),
            bootstrap_words: OnceLock::new(),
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
        let operations = |id: NodeId| match self.forest[id].deployed.on_upgrade {
            Some(_) => vec![(id, Some(Operation::Install)), (id, Some(Operation::Upgrade))],
            None => vec![(id, None)],
        };
        self.units =
            self.forest.ids().filter(|&id| self.forest[id].judged().next().is_some()).flat_map(operations).collect();
    }

    /// Whether a file, an overlay's folder or a chart's is judged as part of one of the tree's units.
    pub fn claims(&self, path: &Path) -> bool {
        let claimed = &self.forest.claimed;
        !claimed.is_empty()
            && (claimed.contains(path) || self.context.files.admit(path).is_ok_and(|real| claimed.contains(&real)))
    }

    /// Those of the nodes that are `wanted`, each with its position among all.
    pub fn units(&self, wanted: impl Fn(NodeId) -> bool) -> Vec<(usize, Unit)> {
        let units: Vec<_> = self.units.iter().enumerate().filter(|(_, (id, _))| wanted(*id)).collect();
        let loose =
            self.roots.as_ref().map(|roots| roots.shared_by_all(&self.context, &self.forest)).unwrap_or_default();
        let with_settings = |cluster: usize| {
            let mut deployers = self.forest.clusters[cluster].deployers.iter().map(|&id| &self.forest[id]);
            // Argo CD's settings hold for every cluster that it deploys to.
            let hub = deployers.find(|node| node.owner.kind == Kind::Application).map(|node| node.home);
            (cluster, hub.and_then(|hub| self.argocd_settings(Some(hub))))
        };
        let targets: BTreeSet<usize> = units.iter().map(|(_, (id, _))| self.forest[*id].target).collect();
        let others = |(cluster, settings): &(usize, Option<Object>)| {
            let own = self.forest.objects_in(*cluster).map(|(_, object)| object).chain(&loose);
            (*cluster, Arc::new(OtherObjects::new(settings.iter().chain(own).cloned())))
        };
        let other_objects =
            BTreeMap::from_iter(parallel::map(&Vec::from_iter(targets.into_iter().map(with_settings)), others));
        let unit = |&(id, operation): &(NodeId, Option<Operation>)| {
            let node = &self.forest[id];
            let controller = self.forest.controller(id, &self.context.options).version;
            let setup =
                WaitSetup::owned_by(&node.owner.object).map(|setup| WaitSetup { controller, operation, ..setup });
            let upgrade = node.deployed.on_upgrade.as_ref().filter(|_| operation == Some(Operation::Upgrade));
            Unit {
                name: self.forest.title(id),
                objects: upgrade.cloned().unwrap_or_else(|| node.judged().cloned().collect()),
                namespace: node.deployed.namespace.clone(),
                setups: setup.into_iter().collect(),
                other_objects: other_objects[&node.target].clone(),
                stand_ins: node.deployed.stand_ins.clone(),
                refusal: node.deployed.refusal.clone(),
                release: node.deployed.release.clone(),
                is_for_one_operation: operation.is_some(),
                is_partial: !node.deployed.complete,
                ..Unit::default()
            }
        };
        units.into_iter().map(|(at, own)| (at, unit(own))).collect()
    }

    /// The `argocd-cm` of a cluster, or else one with the health checks that the checkout's values and patches give.
    pub fn argocd_settings(&self, cluster: Option<usize>) -> Option<Object> {
        let key = Key::new("ConfigMap", "", "argocd-cm");
        let deployed = cluster.and_then(|cluster| self.forest.clusters[cluster].readable.get(&key));
        if deployed.is_some() || !self.forest.nodes.iter().any(|node| node.owner.kind == Kind::Application) {
            return deployed;
        }
        self.written_settings.get_or_init(|| outside::argocd_settings(&self.context)).clone()
    }

    /// Whether what sets a cluster up before the deploy tool runs speaks of this name.
    pub fn is_named_by_bootstrap(&self, name: &str) -> bool {
        self.bootstrap_words
            .get_or_init(|| outside::bootstrap_words(&self.context, &self.forest.claimed))
            .contains(name)
    }

    pub fn unchecked(&self) -> Vec<Unchecked> {
        self.unchecked_in(self.forest.ids())
    }

    fn unchecked_in(&self, ids: impl Iterator<Item = NodeId>) -> Vec<Unchecked> {
        let mut seen = HashSet::default();
        let mut unchecked = Vec::new();
        for node in ids.map(|id| &self.forest[id]) {
            for gap in node.deployed.gaps.iter().filter(|gap| gap.absent.is_none()) {
                let (path, object) =
                    (shown(node.written.as_ref().unwrap_or(&node.anchor)), node.owner.object.reference());
                if seen.insert((path.clone(), object.clone(), &gap.reason)) {
                    let cure = gap.cure.clone();
                    unchecked.push(Unchecked { cure, ..Unchecked::new(gap.cause, path, &gap.reason).about(object) });
                }
            }
        }
        unchecked
    }

    /// The entries of the folder in which a path that does not exist would begin, and its step that is none of them.
    pub fn neighbours(&self, path: &Path) -> Option<(String, Vec<String>)> {
        let lacking = path.ancestors().take_while(|above| !self.context.disk().exists(above)).last()?;
        let listed = [checkout::Wanted::Folders, checkout::Wanted::Files];
        let (folder, name) = (lacking.parent()?, |path: &Path| Some(path.file_name()?.to_str()?.to_owned()));
        let entries = listed.into_iter().flat_map(|wanted| self.context.checkout.matching(folder, "*", wanted));
        Some((name(lacking)?, entries.filter_map(|entry| name(&entry)).collect()))
    }

    /// Whether the template of an object may leave it out where the cluster does not serve its kind.
    pub fn asks_for_capabilities(&self, object: &Object) -> bool {
        let template = object.template().map(|_| self.context.written_in(object));
        template.is_some_and(|file| {
            file.and_then(|file| self.context.files.source(&file).ok())
                .is_none_or(|it| it.text().contains("Capabilities"))
        })
    }

    /// Malformed files among those that the tree read for itself.
    pub fn problems(&self) -> Vec<Problem> {
        self.context.files.problems()
    }

    /// The patch files behind one of [`Tree::units`].
    pub fn patches(&self, unit: usize) -> &[Object] {
        self.units.get(unit).map_or(&[], |&(id, _)| &self.forest[id].deployed.patches)
    }

    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    pub fn options(&self) -> &Options {
        &self.context.options
    }

    /// The node behind one of [`Tree::units`].
    pub fn node_of(&self, unit: usize) -> NodeId {
        self.units[unit].0
    }

    /// Sends each fix of a unit's finding to a file in which it takes effect, or withholds it.
    pub fn target_fixes(&self, unit: usize, finding: &mut Finding) {
        // What a set makes is written nowhere but in its template.
        if self.forest[self.node_of(unit)].owner.kind.is_set() {
            finding.fixes.clear();
        }
        self.fix_targets.place(&self.context, &self.forest, self.node_of(unit), finding);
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
