//! Who waits for whom.

use std::collections::VecDeque;

use serde_json::Value;

use crate::gitops::{NodeId, ObjectName, OwnerKind, Tree};
use crate::manifest::{FieldPath, Fields, field};
use crate::waiter::flux;
use crate::waiter::readiness::{HealthExprs, health_script};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bond {
    /// By this entry of `dependsOn`, `from` is not applied before `to` is ready.
    DependsOn(usize),
    /// `from` waits for all that it deploys, which includes `to`.
    Waits,
    /// This entry of `healthChecks` names `to`.
    Checks(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct WaitEdge {
    pub from: NodeId,
    pub to: NodeId,
    pub bond: Bond,
}

pub struct WaitGraph {
    pub edges: Vec<WaitEdge>,
    /// The edges that lead to each node.
    incoming: Vec<Vec<WaitEdge>>,
}

impl WaitGraph {
    pub fn new(tree: &Tree) -> Self {
        let mut edges = Vec::new();
        for from in tree.ids() {
            let (node, spec) = (&tree[from], tree[from].owner.spec());
            let mut link = |cluster: usize, key: ObjectName, entry: &Value, bond: Bond| {
                let targets: Vec<NodeId> = tree.find(cluster, &key).collect();
                let exact = targets.iter().copied().find(|&to| tree[to].owner.key == key);
                // Where a namespace is unknown, a name may fit another object, and a guess could close a cycle that is
                // not there.
                let is_safe = |to: &NodeId| targets.len() == 1 && (*to != from || entry["namespace"].is_null());
                edges.extend(exact.or(targets.first().copied().filter(is_safe)).map(|to| WaitEdge { from, to, bond }));
            };
            for (index, entry) in spec["dependsOn"].items().iter().enumerate() {
                // A `readyExpr` may accept a target that is not ready.
                if entry["readyExpr"].is_null() && (node.owner.kind.is_flux() || entry["ready"].is_true()) {
                    link(node.home, node.owner.key.refer(entry), entry, Bond::DependsOn(index));
                }
            }
            let checks = spec["healthChecks"].items().iter().enumerate().filter(|_| !spec["wait"].is_true());
            for (index, check) in checks.filter(|(_, check)| check["apiVersion"].text().contains(".fluxcd.io/")) {
                let key = ObjectName::new(check["kind"].text(), check["namespace"].text(), check["name"].text());
                link(node.target, key, check, Bond::Checks(index));
            }
            let waited = node.children.iter().filter(|&&child| waits_for_child(tree, from, child));
            edges.extend(waited.map(|&to| WaitEdge { from, to, bond: Bond::Waits }));
        }
        edges.retain(|edge| match edge.bond {
            Bond::DependsOn(_) => true,
            // Flux leaves a Kustomization out of its own health checks.
            Bond::Waits | Bond::Checks(_) => edge.from != edge.to && !is_waived(tree, edge),
        });
        let mut incoming = vec![Vec::new(); tree.nodes.len()];
        edges.iter().for_each(|edge| incoming[edge.to].push(*edge));
        Self { edges, incoming }
    }

    /// For each node that is held up while the `stuck` ones are not ready, the edge by which it is, nearest first.
    pub fn held_up_by(&self, stuck: &[NodeId]) -> Vec<WaitEdge> {
        let mut is_seen = vec![false; self.incoming.len()];
        stuck.iter().for_each(|&id| is_seen[id] = true);
        let mut pending: VecDeque<NodeId> = stuck.iter().copied().collect();
        let mut held = Vec::new();
        while let Some(id) = pending.pop_front() {
            for edge in self.incoming[id].iter().filter(|edge| !std::mem::replace(&mut is_seen[edge.from], true)) {
                held.push(*edge);
                pending.push_back(edge.from);
            }
        }
        held
    }
}

impl WaitEdge {
    /// The field of the waiting object that makes it wait.
    pub fn field(&self, tree: &Tree) -> FieldPath {
        match (self.bond, tree[self.from].owner.kind) {
            (Bond::DependsOn(index), _) => field!["spec", "dependsOn", index, "name"],
            (Bond::Checks(index), _) => field!["spec", "healthChecks", index, "name"],
            (Bond::Waits, OwnerKind::Kustomization | OwnerKind::ResourceSet) => field!["spec", "wait"],
            (Bond::Waits, _) => field!["metadata", "name"],
        }
    }

    pub fn verb(&self) -> &'static str {
        match self.bond {
            Bond::DependsOn(_) => "depends on",
            Bond::Waits => "waits for",
            Bond::Checks(_) => "has a health check on",
        }
    }
}

fn waits_for_child(tree: &Tree, parent: NodeId, child: NodeId) -> bool {
    let (node, child) = (&tree[parent], &tree[child].owner);
    match node.owner.kind {
        OwnerKind::Kustomization | OwnerKind::ResourceSet => {
            (child.kind.is_flux() || child.kind == OwnerKind::ResourceSet) && node.owner.spec()["wait"].is_true()
        }
        OwnerKind::HelmRelease => {
            let legacy = tree.controller(parent).legacy_cause(node.owner.spec());
            let is_hook = child.object.annotation("helm.sh/hook").is_some();
            child.kind.is_flux() && legacy.is_none() && flux::waits(&node.owner.object) && !is_hook
        }
        // Argo CD has no health check for an Application unless it is given one.
        OwnerKind::Application => {
            let has_script = |settings| health_script(&settings, "argoproj.io", "Application").is_some();
            child.kind == OwnerKind::Application && tree.argocd_settings(Some(node.home)).is_some_and(has_script)
        }
        OwnerKind::ApplicationSet | OwnerKind::FluxInstance => false,
    }
}

/// Whether a health expression of `from` may pass `to` although that is not ready.
fn is_waived(tree: &Tree, edge: &WaitEdge) -> bool {
    let (entries, other) = (&tree[edge.from].owner.spec()["healthCheckExprs"], &tree[edge.to].owner.object);
    let position = HealthExprs::new(entries).position(other.group(), other.kind());
    position.is_some_and(|position| {
        let current = entries[position]["current"].text();
        !current.contains("Ready") || current.contains(&format!("'{}'", other.name()))
    })
}
