//! The part of the trees that the named files bear on.

use std::path::{Path, PathBuf};

use super::Tree;
use super::deploy::Deployed;
use super::forest::{Node, NodeId};
use super::roots::bears_on_all;
use crate::base::parallel;
use crate::base::path_set::PathSet;
use crate::manifest::{Fields, Object};
use crate::model::finding::{Finding, Severity};
use crate::model::release::Unit;
use crate::model::unchecked::Unchecked;
use crate::repo::{Provenance, Scope, paths};

/// How far the named files bear on one node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    None,
    /// It holds a named file, or counts on a node that does.
    Part,
    /// A named file gives its settings, its variables or its values, or those of a node above it.
    Whole,
}

pub struct Reach {
    extents: Vec<Extent>,
    /// For each node, whether it is made of a named file, which may then be why a part of it cannot be checked.
    has_named_input: Vec<bool>,
    /// For each cluster, whether a named file goes into it.
    touched: Vec<bool>,
}

impl Reach {
    pub fn new(tree: &Tree, scope: &Scope) -> Self {
        let (forest, context) = (&tree.forest, &tree.context);
        let is_named = |object: &Object| context.written_in(object).is_some_and(|file| scope.covers(&file));
        let manifests: PathSet = context.written.iter().map(|(file, _)| file).collect();
        let has_named_settings = |deployed: &Deployed| {
            let mut settings = deployed.inputs.iter().filter(|input| !manifests.contains(input));
            settings.any(|input| scope.names(input)) || deployed.settings_files.iter().any(|file| scope.names(file))
        };
        let has_named_input = |deployed: &Deployed| {
            deployed.inputs.iter().chain(&deployed.settings_files).any(|input: &PathBuf| scope.covers(input))
        };
        let named_inputs = parallel::map(&forest.nodes, |node| has_named_input(&node.deployed));
        let set_by_named = parallel::map(&forest.nodes, |Node { owner, deployed, .. }| {
            is_named(&owner.object) || has_named_settings(deployed) || deployed.reads.iter().any(is_named)
        });
        let named_seeds = parallel::map(&forest.seeds, |seed| has_named_settings(&seed.deployed));
        let mut extents: Vec<Extent> = Vec::with_capacity(forest.nodes.len());
        for (id, node) in forest.nodes.iter().enumerate() {
            let above = node.parent.map_or(named_seeds[node.seed], |parent| extents[parent] == Extent::Whole);
            extents.push(match named_inputs[id] {
                _ if above || set_by_named[id] => Extent::Whole,
                true => Extent::Part,
                false => Extent::None,
            });
        }
        let mut touched = vec![false; forest.clusters.len()];
        forest.seeds.iter().for_each(|seed| touched[seed.cluster] |= has_named_input(&seed.deployed));
        for (node, _) in forest.nodes.iter().zip(&extents).filter(|(_, extent)| **extent > Extent::None) {
            (touched[node.home], touched[node.target]) = (true, true);
        }
        let mut reach = Self { extents, has_named_input: named_inputs, touched };
        reach.add_users(tree, is_named, &named_seeds);
        reach
    }

    /// Adds those that depend on what is reached, that read what it generates, or that a CRD or a class bears on.
    fn add_users(&mut self, tree: &Tree, is_named: impl Fn(&Object) -> bool, named_seeds: &[bool]) {
        let forest = &tree.forest;
        let is_shared = |object: &Object| {
            bears_on_all(object) || object.kind().ends_with("Class") || object.kind().starts_with("Cluster")
        };
        let mut changed = self.extents.clone();
        for (at, cluster) in forest.clusters.iter().enumerate().filter(|(at, _)| self.touched[*at]) {
            let bears_on_each = forest.objects_in(at).any(|(_, object)| is_shared(object) && is_named(object));
            let is_root_changed = forest
                .seeds
                .iter()
                .zip(named_seeds)
                .any(|(seed, &is_set_by_named)| seed.cluster == at && is_set_by_named);
            for &id in &cluster.deployers {
                let (node, home) = (&forest[id], &forest.clusters[forest[id].home]);
                let is_changed =
                    |by: Option<NodeId>| by.map_or(is_root_changed, |by| self.extents[by] == Extent::Whole);
                let mut settings =
                    node.deployed.requires.iter().filter(|key| matches!(&*key.kind, "ConfigMap" | "Secret"));
                let dependencies =
                    node.owner.spec()["dependsOn"].items().iter().map(|entry| node.owner.key.refer(entry));
                let is_reached = |key| forest.find(node.home, &key).any(|other| self.extents[other] > Extent::None);
                if settings.any(|key| home.readable.deployers(key).any(is_changed)) {
                    changed[id] = Extent::Whole;
                } else if bears_on_each || dependencies.into_iter().any(is_reached) {
                    changed[id] = changed[id].max(Extent::Part);
                }
            }
        }
        for id in forest.ids() {
            if forest[id].parent.is_some_and(|parent| changed[parent] == Extent::Whole) {
                changed[id] = Extent::Whole;
            }
        }
        self.extents = changed;
    }

    pub fn units(&self, tree: &Tree) -> Vec<(Unit, Provenance)> {
        let provenance = |index| Provenance::Tree { index, whole: self.extents[tree.node_of(index)] == Extent::Whole };
        let units = tree.units(|id| self.extents[id] > Extent::None);
        units.into_iter().map(|(index, unit)| (unit, provenance(index))).collect()
    }

    pub fn unchecked(&self, tree: &Tree, scope: &Scope) -> Vec<Unchecked> {
        let is_concerned = |&id: &NodeId| self.extents[id] == Extent::Whole || self.has_named_input[id];
        let mut unchecked = tree.unchecked_in(tree.forest.ids().filter(is_concerned));
        unchecked.retain(|unchecked| !scope.filter.excludes(&paths::absolute(Path::new(&unchecked.path))));
        unchecked
    }

    /// Whether a finding of the tree's rules belongs to the run. A file may break a node by what it no longer holds, so
    /// an error, or a warning with no second party, counts anywhere in the clusters of that file.
    pub fn holds(&self, tree: &Tree, finding: &Finding) -> bool {
        let is_far_reaching =
            finding.severity == Severity::Error || finding.severity == Severity::Warning && finding.related.is_empty();
        let labels = std::iter::once(&finding.subject).chain(&finding.related);
        let mut ids = labels.flat_map(|label| tree.forest.nodes_of(&label.object));
        ids.any(|id| self.extents[id] == Extent::Whole || is_far_reaching && self.touched[tree.forest[id].home])
    }
}
