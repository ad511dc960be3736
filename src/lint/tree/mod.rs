//! The rules that need the whole tree, a file each. Their examples are small repositories: a line `# file: PATH`
//! begins each file.

mod consequences;
mod dangling_health_check;
pub mod draw;
pub mod graph;
mod missing_dependency;
mod resource_beside_its_crd;
mod short_parent_timeout;
mod wait_cycle;

use graph::Graph;

use crate::lint::depends_on_cycle;
use crate::manifest::FieldPath;
use crate::model::finding::{Finding, Label, Rule, Severity};
use crate::model::release::Settings;
use crate::repo::tree::Tree;
use crate::repo::tree::forest::{Forest, NodeId};
use crate::repo::tree::owner::Kind;

pub const OWN: &[&Rule] = &[
    &dangling_health_check::RULE,
    &missing_dependency::RULE,
    &resource_beside_its_crd::RULE,
    &short_parent_timeout::RULE,
];

type Check = fn(&Scene) -> Vec<Finding>;

pub const CHECKS: &[(&Rule, Check)] = &[
    (&dangling_health_check::RULE, dangling_health_check::check),
    (&missing_dependency::RULE, missing_dependency::check),
    (&resource_beside_its_crd::RULE, resource_beside_its_crd::check),
    (&short_parent_timeout::RULE, short_parent_timeout::check),
    (&depends_on_cycle::RULE, wait_cycle::check),
];

/// The tree, with who waits for whom in it.
pub struct Scene<'a> {
    tree: &'a Tree<'a>,
    pub forest: &'a Forest,
    pub graph: Graph,
    settings: &'a Settings,
}

pub fn run(tree: &Tree, settings: &Settings) -> Vec<Finding> {
    Scene::new(tree, settings).findings()
}

impl Tree<'_> {
    pub fn annotate(&self, unit: usize, findings: &mut [Finding]) {
        let settings = Settings::default();
        let scene = Scene::new(self, &settings);
        for finding in findings {
            scene.explain(unit, finding);
            self.target_fixes(unit, finding);
        }
    }

    pub fn reconcile(&self, findings: &mut [Finding]) {
        let settings = Settings::default();
        let scene = Scene::new(self, &settings);
        for finding in findings {
            self.withhold_shared_fixes(finding);
            scene.explain_owner(finding);
        }
    }

    pub fn graph(&self, stuck: &[usize], findings: &[Finding], mermaid: bool) -> String {
        let settings = Settings::default();
        let scene = Scene::new(self, &settings);
        let drawing = draw::Drawing::new(scene.forest, &scene.graph, scene.stuck(stuck, findings));
        if mermaid { drawing.mermaid() } else { drawing.text() }
    }
}

/// How much of what is applied to a cluster is in sight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Coverage {
    /// A folder or an overlay could not be followed, and may hold anything.
    Partial,
    /// Only charts are lacking, which seldom hold Flux's own objects.
    ButCharts,
    Whole,
}

impl<'a> Scene<'a> {
    pub fn new(tree: &'a Tree<'a>, settings: &'a Settings) -> Self {
        let graph = Graph::new(tree.forest(), tree.options());
        Self { tree, forest: tree.forest(), graph, settings }
    }

    pub fn findings(&self) -> Vec<Finding> {
        CHECKS.iter().flat_map(|(_, check)| check(self)).collect()
    }

    fn coverage(&self, cluster: usize) -> Coverage {
        // The Flux Operator makes objects of any kind from these.
        if self.forest.objects_in(cluster).any(|(_, object)| object.is("fluxcd.controlplane.io", "ResourceSet")) {
            return Coverage::Partial;
        }
        let lacking =
            self.forest.applied_to(cluster).filter(|(_, deployed)| !deployed.complete || deployed.lacks_values);
        let is_chart = |id: Option<NodeId>| id.is_some_and(|id| self.forest[id].owner.kind == Kind::HelmRelease);
        lacking
            .map(|(id, _)| if is_chart(id) { Coverage::ButCharts } else { Coverage::Partial })
            .min()
            .unwrap_or(Coverage::Whole)
    }

    fn coverages(&self) -> Vec<Coverage> {
        (0..self.forest.clusters.len()).map(|cluster| self.coverage(cluster)).collect()
    }

    fn label(&self, id: NodeId, field: FieldPath, text: impl Into<String>) -> Label {
        Label::new(&self.forest[id].owner.object, field, text)
    }

    /// A finding on which the node `id` sticks.
    fn finding(&self, rule: &'static Rule, severity: Severity, id: NodeId, subject: Label, message: String) -> Finding {
        let mut finding = Finding::new(rule, severity, subject, message);
        finding.waiters = vec![self.forest[id].owner.kind.waiter()];
        if self.forest.clusters.len() > 1 {
            finding.details.push(format!("Seen{}.", self.forest.in_cluster(id)));
        }
        finding
    }
}
