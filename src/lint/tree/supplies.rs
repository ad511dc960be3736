//! The objects that a node needs and that another one deploys: its source, its values and variables, and the Secrets
//! and ConfigMaps of its pods.

use super::TreeView;
use super::order::{OrderEvent, Precedence, applied, ready};
use super::references::{ClusterReference, ReferenceRole};
use crate::gitops::{NodeId, ObjectName, OwnerKind};
use crate::manifest::Fields;
use crate::model::release::pods::Pods;
use crate::waiter::flux;

pub fn steps(view: &TreeView) -> Vec<(OrderEvent, OrderEvent, Precedence)> {
    let tree = view.tree;
    let mut steps = Vec::new();
    for id in tree.ids() {
        let node = &tree[id];
        let step = |event, what, provider| (event, applied(provider), Precedence::Needs { id, what, provider });
        for key in &node.resolution.requires {
            // If the provider needs the object too, then the bootstrap must have created it.
            let is_bootstraps =
                |provider| tree.lineage(provider).any(|above| tree[above].resolution.requires.contains(key));
            let provider = only(tree.clusters[node.home].objects.deployers(key)).filter(|&by| !is_bootstraps(by));
            steps.extend(provider.map(|provider| step(applied(id), format!("reads {key}"), provider)));
        }
        for key in mounted(view, id) {
            let provider = only(view.providers(node.target).of_key(&key).map(|provider| provider.by));
            steps.extend(provider.map(|provider| step(ready(id), format!("has pods that need {key}"), provider)));
        }
    }
    steps
}

fn only(mut providers: impl Iterator<Item = Option<NodeId>>) -> Option<NodeId> {
    let first = providers.next()?;
    first.filter(|_| providers.all(|other| other == first))
}

/// The Secrets and ConfigMaps of a node's pods, if the node waits for its pods and something waits for the node.
fn mounted(view: &TreeView, id: NodeId) -> Vec<ObjectName> {
    let owner = &view.tree[id].owner;
    let waits = match owner.kind {
        OwnerKind::HelmRelease => flux::waits(&owner.object),
        kind => kind == OwnerKind::Application || kind == OwnerKind::Kustomization && owner.spec()["wait"].is_true(),
    };
    let is_mounted = |reference: &ClusterReference| {
        let starts = Pods::of(reference.holder).is_some_and(Pods::start_at_once);
        (reference.role == ReferenceRole::Pod && starts || reference.role == ReferenceRole::Values)
            && matches!(reference.target.kind.as_str(), "Secret" | "ConfigMap")
    };
    let references = if waits && view.order.is_awaited(id) { view.references(id) } else { Vec::new() };
    references.into_iter().filter(is_mounted).map(|reference| reference.target).collect()
}
