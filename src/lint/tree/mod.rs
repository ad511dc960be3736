//! The rules that need the whole tree, a file each. Their examples are small repositories: a line `# file: PATH`
//! begins each file.

mod consequences;
pub mod contested_object;
pub mod dangling_health_check;
mod definitions;
mod deletions;
pub mod graph;
mod hints;
mod losses;
pub mod missing_dependency;
pub mod missing_path;
mod order;
mod providers;
mod references;
pub mod resource_before_its_crd;
pub mod resource_beside_its_crd;
pub mod short_parent_timeout;
mod supplies;
pub mod unresolved_reference;
mod unseen_providers;
pub mod unset_variable;
pub mod unwaited_dependency;
mod wait_cycle;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use foldhash::HashMap;
use graph::WaitGraph;
use hints::ProviderHints;
use losses::{BaseView, NamedUndeployed};
use order::EventOrder;
use providers::Providers;
use references::ReferenceRole;

use super::registry::{RULES, RuleCheck};
use crate::base::memo::Memo;
use crate::base::namesakes::Namesakes;
use crate::gitops::{NodeId, ObjectName, Tree, TreeChange, UndeployedObject};
use crate::manifest::FieldPath;
use crate::model::finding::{Finding, Label, Rule, Severity};
use crate::model::release::Settings;

/// The tree, with who waits for whom in it.
pub struct TreeView<'a> {
    pub tree: &'a Tree,
    pub graph: WaitGraph,
    order: EventOrder,
    settings: &'a Settings,
    /// For each cluster.
    providers: Vec<OnceLock<Providers<'a>>>,
    targets: Vec<OnceLock<HashMap<ObjectName, ReferenceRole>>>,
    hints: Vec<OnceLock<ProviderHints<'a>>>,
    unseen: Vec<OnceLock<Vec<Option<NodeId>>>>,
    /// For each node, what is said of it while it is stuck.
    consequences: Memo<NodeId, Vec<String>>,
    held_up: Memo<NodeId, Vec<String>>,
    /// In either revision of a change, the objects in the files that no owner deploys.
    undeployed: &'a [UndeployedObject<'a>],
    /// By their own kind and name, and by those of what they make.
    undeployed_by_name: OnceLock<HashMap<(String, String), Namesakes<NamedUndeployed<'a>>>>,
    base: Option<Box<BaseView<'a>>>,
}

impl<'a> TreeView<'a> {
    pub fn new(tree: &'a Tree, settings: &'a Settings) -> Self {
        let graph = WaitGraph::new(tree);
        Self {
            tree,
            order: EventOrder::new(tree, &graph),
            graph,
            settings,
            providers: for_each_cluster(tree),
            targets: for_each_cluster(tree),
            hints: for_each_cluster(tree),
            unseen: for_each_cluster(tree),
            consequences: Memo::default(),
            held_up: Memo::default(),
            undeployed: &[],
            undeployed_by_name: OnceLock::new(),
            base: None,
        }
    }

    /// With a change, the rules also report what it breaks or deletes.
    pub fn after(self, change: Option<&'a TreeChange<'a>>) -> Self {
        let base = change.map(|change| {
            Box::new(BaseView {
                change,
                view: Self::new(change.base, self.settings).with_undeployed(&change.undeployed_at_base),
            })
        });
        Self { base, ..self }.with_undeployed(change.map_or(&[], |change| &change.undeployed))
    }

    fn with_undeployed(self, undeployed: &'a [UndeployedObject<'a>]) -> Self {
        Self { undeployed, ..self }
    }

    fn change(&self) -> Option<&'a TreeChange<'a>> {
        Some(self.base.as_ref()?.change)
    }

    /// The objects of a cluster that anything refers to.
    fn targets(&self, cluster: usize) -> &HashMap<ObjectName, ReferenceRole> {
        self.targets[cluster].get_or_init(|| {
            let own = &self.tree.clusters[cluster];
            let nodes: BTreeSet<NodeId> = own.members().chain(own.deployers.iter().copied()).collect();
            let references = nodes.into_iter().flat_map(|id| self.references(id)).filter(|it| it.cluster == cluster);
            references.map(|reference| (reference.target, reference.role)).collect()
        })
    }

    fn providers(&self, cluster: usize) -> &Providers<'a> {
        self.providers[cluster].get_or_init(|| Providers::of(self, cluster))
    }

    fn hints(&self, cluster: usize) -> &ProviderHints<'a> {
        self.hints[cluster].get_or_init(|| ProviderHints::of(self, cluster))
    }

    /// The findings of the tree's rules, each with the node that sticks on it.
    pub fn findings(&self) -> Vec<(NodeId, Finding)> {
        let found = RULES.iter().flat_map(|(_, check)| match check {
            RuleCheck::Tree(check) => check(self),
            _ => Vec::new(),
        });
        found.chain(wait_cycle::check(self)).chain(deletions::check(self)).collect()
    }

    /// The deploys to a cluster that may apply more than is known. `None` stands for a root.
    fn unseen(&self, cluster: usize) -> impl Iterator<Item = Option<NodeId>> {
        let unseen = self.unseen[cluster].get_or_init(|| {
            let applied = self.tree.applied_to(cluster);
            applied
                .filter(|(_, rendered)| !rendered.is_complete() || rendered.lacks_values())
                .map(|(id, _)| id)
                .collect()
        });
        unseen.iter().copied()
    }

    fn is_whole(&self, cluster: usize) -> bool {
        self.unseen(cluster).next().is_none()
    }

    /// Whether the checkout shows that a node is deployed: it descends from one that deploys itself.
    fn is_deployed(&self, id: NodeId) -> bool {
        self.tree.lineage(id).any(|above| self.tree[above].deploys_itself)
    }

    fn label(&self, id: NodeId, field: FieldPath, text: impl Into<String>) -> Label {
        Label::new(&self.tree[id].owner.object, field, text)
    }

    /// A finding on which the node `id` sticks.
    fn finding(&self, rule: &'static Rule, severity: Severity, id: NodeId, subject: Label, message: String) -> Finding {
        let mut finding = Finding::new(rule, severity, subject, message);
        finding.waiters = vec![self.tree[id].owner.kind.waiter()];
        if self.tree.clusters.len() > 1 {
            finding.details.push(format!("Seen{}.", self.tree.in_cluster(id)));
        }
        finding
    }
}

fn for_each_cluster<T>(tree: &Tree) -> Vec<OnceLock<T>> {
    tree.clusters.iter().map(|_| OnceLock::new()).collect()
}
