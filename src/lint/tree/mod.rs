//! The rules that need the whole tree, a file each. Their examples are small repositories: a line `# file: PATH`
//! begins each file.

mod consequences;
mod dangling_health_check;
mod definitions;
pub mod graph;
mod missing_dependency;
mod missing_path;
mod order;
mod resource_before_its_crd;
mod resource_beside_its_crd;
mod short_parent_timeout;
mod supplies;
mod unwaited_dependency;
mod wait_cycle;

use graph::Graph;
use order::Order;

use crate::manifest::FieldPath;
use crate::model::finding::{Finding, Label, Rule, Severity};
use crate::model::release::Settings;
use crate::repo::tree::Tree;
use crate::repo::tree::forest::{Forest, NodeId};

type Check = fn(&Scene) -> Vec<Finding>;

pub const CHECKS: &[(&Rule, Check)] = &[
    (&dangling_health_check::RULE, dangling_health_check::check),
    (&missing_dependency::RULE, missing_dependency::check),
    (&missing_path::RULE, missing_path::check),
    (&resource_before_its_crd::RULE, resource_before_its_crd::check),
    (&resource_beside_its_crd::RULE, resource_beside_its_crd::check),
    (&short_parent_timeout::RULE, short_parent_timeout::check),
    (&unwaited_dependency::RULE, unwaited_dependency::check),
];

/// The tree, with who waits for whom in it.
pub struct Scene<'a> {
    tree: &'a Tree,
    pub forest: &'a Forest,
    pub graph: Graph,
    order: Order,
    settings: &'a Settings,
}

impl<'a> Scene<'a> {
    pub fn new(tree: &'a Tree, settings: &'a Settings) -> Self {
        let graph = Graph::new(tree);
        Self { tree, forest: tree.forest(), order: Order::new(tree.forest(), &graph), graph, settings }
    }

    pub fn findings(&self) -> Vec<Finding> {
        CHECKS.iter().flat_map(|(_, check)| check(self)).chain(wait_cycle::check(self)).collect()
    }

    /// The deploys to a cluster that may apply more than is known. `None` stands for a root.
    fn unseen(&self, cluster: usize) -> impl Iterator<Item = Option<NodeId>> {
        let lacking =
            self.forest.applied_to(cluster).filter(|(_, deployed)| !deployed.complete || deployed.lacks_values);
        lacking.map(|(id, _)| id)
    }

    fn is_whole(&self, cluster: usize) -> bool {
        self.unseen(cluster).next().is_none()
    }

    /// Whether the checkout shows that a node is deployed: it descends from one that deploys itself.
    fn is_deployed(&self, id: NodeId) -> bool {
        self.forest.lineage(id).any(|above| self.forest[above].deploys_itself)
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
