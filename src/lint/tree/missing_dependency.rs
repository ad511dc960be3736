//! `missing-dependency`, and a target of the other kind that only the whole tree shows.

use foldhash::{HashMap, HashSet};

use super::TreeView;
use super::order::applied;
use crate::base::spelling::SpellingIndex;
use crate::gitops::{Fate, NodeId, ObjectName, Owner, OwnerKind};
use crate::lint::depends_on_wrong_kind;
use crate::manifest::{Fields, field};
use crate::model::finding::{Example, Finding, Group, Label, Rule, Severity};
use crate::model::gap::Cause;
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "missing-dependency",
    summary: "A Flux object depends on one that nothing in the repository deploys.",
    severity: Severity::Error,
    finds: "An entry of `dependsOn` whose target is nowhere in the tree of its cluster. It is an error where the \
            repository holds the cluster's bootstrap and all of the tree could be followed, or where `--base` shows \
            that the change deletes the target. It is a warning where the target might come from elsewhere. Nothing is said where an unchecked deploy is likely to bring it.",
    why: "Flux applies nothing of an object until each of its dependencies is ready. One that does not exist is asked \
          for again every 30 seconds, with no timeout.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
# file: clusters/prod/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  dependsOn:
    - name: infrastructure
---
# file: apps/namespace.yaml
apiVersion: v1
kind: Namespace
metadata: {name: shop}
",
    },
    remedy: "Correct the name, or add `namespace`: without one, Flux looks in the namespace of the object itself. If \
             the target was removed, remove the entry.",
    source: "https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/controller/kustomization_controller.go",
};

/// The owners of one kind in one cluster.
struct PeerOwners {
    has_unresolved: bool,
    spelling: SpellingIndex,
}

impl PeerOwners {
    fn of(view: &TreeView, cluster: usize, kind: &str) -> Self {
        let keys =
            || view.tree.clusters[cluster].members().map(|id| &view.tree[id].owner.key).filter(|key| key.kind == kind);
        Self {
            has_unresolved: keys().any(ObjectName::is_unresolved),
            spelling: SpellingIndex::new(keys().map(|key| key.name.as_str())),
        }
    }
}

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let (mut findings, mut peers) = (Vec::new(), HashMap::default());
    for id in view.tree.ids() {
        let owner = &view.tree[id].owner;
        for (index, entry) in owner.spec()["dependsOn"].items().iter().enumerate() {
            let target = owner.key.refer(entry);
            // A ResourceSet may depend on an object of any kind.
            let is_followed = matches!(target.kind.as_str(), "Kustomization" | "HelmRelease" | "ResourceSet");
            let is_made_by_bootstrap = target.name == "flux-system" && target.kind == "Kustomization";
            if is_followed && !is_made_by_bootstrap && !target.name.is_empty() && !may_exist(view, id, &target) {
                let home = view.tree[id].home;
                let peers = peers
                    .entry((home, target.kind.clone()))
                    .or_insert_with(|| PeerOwners::of(view, home, &target.kind));
                // A variable may make the names meet.
                if !peers.has_unresolved {
                    findings.extend(report(view, id, index, &target, peers).map(|finding| (id, finding)));
                }
            }
        }
    }
    findings
}

/// Whether the target is there, holds a variable, or is in a tree that may be part of the same cluster.
fn may_exist(view: &TreeView, id: NodeId, target: &ObjectName) -> bool {
    let (tree, home) = (view.tree, view.tree[id].home);
    let is_left_out = |id: NodeId| tree.roots[tree[id].root].is_left_out;
    let has_it = |cluster: usize| tree.find(cluster, target).any(|other| is_left_out(id) || !is_left_out(other));
    has_it(home)
        || target.is_unresolved()
        || (0..tree.clusters.len()).any(|other| view.may_be_one_cluster(home, other) && has_it(other))
}

/// Whether a deploy that could not be followed is where the target would be expected, not just where it could be.
fn is_likely_home(view: &TreeView, unseen: NodeId, target: &ObjectName) -> bool {
    let (owner, rendered) = (&view.tree[unseen].owner, view.tree[unseen].rendered());
    let is_local = rendered.gaps.iter().any(|gap| gap.cause != Cause::Remote || gap.absent.is_some());
    match owner.kind {
        // Charts seldom hold Flux's own objects.
        OwnerKind::HelmRelease => false,
        OwnerKind::ResourceSet => owner.spec().to_string().contains(&target.kind),
        _ => {
            is_local || target.kind == "HelmRelease" || view.tree.namespace_of(Some(unseen)) == Some(&target.namespace)
        }
    }
}

/// Whether the change has rewritten an entry whose target was in the tree.
fn replaces_met_entry(view: &TreeView, id: NodeId, index: usize) -> bool {
    let Some(change) = view.change() else { return false };
    let Some(old) = change.predecessors[id].map(|old| &change.base[old]) else { return false };
    let entry = &old.owner.spec()["dependsOn"][index];
    !view.tree[id].owner.spec()["dependsOn"].items().contains(entry)
        && change.base.find(old.home, &old.owner.key.refer(entry)).next().is_some()
}

fn report(view: &TreeView, id: NodeId, index: usize, target: &ObjectName, peers: &PeerOwners) -> Option<Finding> {
    let (tree, node) = (view.tree, &view.tree[id]);
    // What is applied only after this node cannot bring what it waits for.
    let later = if view.is_whole(node.home) { HashSet::default() } else { view.order.after([applied(id)]) };
    let unseen: Vec<_> =
        view.unseen(node.home).filter(|by| by.is_none_or(|by| !later.contains(&applied(by)))).collect();
    let namesakes = || tree.named(node.home, &target.name).filter(|&other| other != id).map(|other| &tree[other].owner);
    let mut left_out = tree.left_out.iter().filter(|owner| owner.key.may_be(target));
    let same_kind = namesakes().find(|owner| owner.key.kind == target.kind).or_else(|| left_out.next());
    let other_kind = namesakes().find(|owner| {
        owner.kind.is_flux() && owner.key.may_be(&ObjectName { kind: owner.key.kind.clone(), ..target.clone() })
    });
    let is_explained = same_kind.or(other_kind).is_some();
    // The base shows where the target came from, so only a deploy that the change touches can have taken it over.
    let lost = view.lost(node.home, target).filter(|lost| lost.fate != Fate::Unknown);
    let is_changed = |by: NodeId| view.change().is_some_and(|change| change.is_changed[by]);
    let is_hidden =
        unseen.iter().flatten().any(|&by| (lost.is_none() || is_changed(by)) && is_likely_home(view, by, target));
    if !is_explained && lost.is_none() && is_hidden {
        return None;
    }
    let fate = lost.as_ref().map(|lost| lost.fate);
    let is_broken = fate.map_or_else(|| replaces_met_entry(view, id, index), |fate| fate >= Fate::DeletedWithRoot);
    let (severity, condition) = match unseen.is_empty() {
        _ if fate == Some(Fate::Kept) => {
            (Severity::Warning, " once the target, which is not pruned, is gone from the cluster")
        }
        _ if is_broken && !is_hidden => (Severity::Error, ""),
        true if view.is_deployed(id) => (Severity::Error, ""),
        true => (Severity::Warning, ", unless that comes from outside this repository"),
        false => (Severity::Warning, ", unless that comes from something unchecked or from outside this repository"),
    };
    let subject = view.label(id, field!["spec", "dependsOn", index, "name"], "nothing deploys this");
    let message = format!(
        "{} depends on {target}, which is nowhere in the tree, so Flux never applies it{condition}",
        node.owner.object
    );
    let named = |other: &Owner, text: &str| Label::new(&other.object, field!["metadata", "name"], text);
    let rule = if same_kind.is_none() && other_kind.is_some() { &depends_on_wrong_kind::RULE } else { &RULE };
    let mut finding = view.finding(rule, severity, id, subject, message).group(Group::new(target.to_string()));
    finding.related.extend(lost.filter(|_| !is_explained).map(|lost| lost.label(target)));
    Some(match (same_kind, other_kind) {
        (Some(other), _) if other.key.may_be(target) => finding
            .related(named(other, "no kustomization.yaml takes this in"))
            .help("Add its file to `resources` again, or remove the entry."),
        (Some(other), _) => finding
            .related(named(other, "this has the name, in another namespace"))
            .help(format!("Give the entry `namespace: {}`.", other.key.namespace)),
        (None, Some(other)) => finding
            .related(named(other, "this has the name, but is of the other kind"))
            .help(format!("A {0} can depend only on a {0}. Name the one that goes with it.", target.kind)),
        (None, None) => {
            let is_another = |name: &str| {
                tree.named(node.home, name).any(|other| other != id && tree[other].owner.key.kind == target.kind)
            };
            let guess =
                peers.spelling.closest_where(&target.name, is_another).map(|name| format!("Did you mean `{name}`?"));
            finding.help(guess.unwrap_or_else(|| format!("Deploy that {}, or remove the entry.", target.kind)))
        }
    })
}
