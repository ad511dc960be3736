//! `missing-dependency`, and a target of the other kind that only the whole tree shows.

use super::{Coverage, Scene};
use crate::base::spelling::closest;
use crate::lint::depends_on_wrong_kind;
use crate::manifest::{Fields, field};
use crate::model::finding::{Example, Finding, Rule, Severity};
use crate::model::release::Waiter;
use crate::repo::tree::forest::NodeId;
use crate::repo::tree::owner::{Key, Kind};

pub static RULE: Rule = Rule {
    id: "missing-dependency",
    summary: "A Flux object depends on one that nothing in the repository deploys.",
    severity: Severity::Error,
    finds: "An entry of `dependsOn` whose target is nowhere in the tree of its cluster. It is an error where the \
            repository holds the cluster's bootstrap and all of the tree could be followed, and a warning where the \
            target might come from elsewhere. Nothing is said while a Kustomization of the cluster is unchecked.",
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

pub fn check(scene: &Scene) -> Vec<Finding> {
    let coverages = scene.coverages();
    let mut findings = Vec::new();
    for id in scene.forest.ids().filter(|&id| scene.forest[id].owner.kind.is_flux()) {
        let node = &scene.forest[id];
        for (index, entry) in node.owner.spec()["dependsOn"].items().iter().enumerate() {
            let target = node.owner.key.refer(entry);
            let is_made_by_bootstrap = target.name == "flux-system" && node.owner.kind == Kind::Kustomization;
            let is_excused =
                coverages[node.home] == Coverage::Partial || is_made_by_bootstrap || target.name.is_empty();
            if !is_excused && scene.forest.find(node.home, &target).next().is_none() && !may_exist(scene, id, &target) {
                findings.push(report(scene, id, index, &target, coverages[node.home]));
            }
        }
    }
    findings
}

/// Whether a variable may make the names meet, or the target is in a tree that may be part of the same cluster.
fn may_exist(scene: &Scene, id: NodeId, target: &Key) -> bool {
    let (forest, home) = (scene.forest, scene.forest[id].home);
    let members =
        |cluster: usize| forest.nodes.iter().filter(move |node| node.home == cluster).map(|node| &node.owner.key);
    let may_be_one = |other: usize| {
        let (ours, theirs) = (&forest.clusters[home], &forest.clusters[other]);
        let are_apart = ours.is_bootstrapped || ours.is_named && theirs.is_named;
        !are_apart && forest.find(other, target).next().is_some()
    };
    target.is_unresolved()
        || members(home).any(|key| key.kind == target.kind && key.is_unresolved())
        || (0..forest.clusters.len()).any(may_be_one)
}

fn report(scene: &Scene, id: NodeId, index: usize, target: &Key, coverage: Coverage) -> Finding {
    let (forest, node) = (scene.forest, &scene.forest[id]);
    let namesakes = || forest.named(node.home, &target.name).filter(|&other| other != id);
    let elsewhere = namesakes().find(|&other| forest[other].owner.kind == node.owner.kind);
    let other_kind = namesakes().find(|&other| {
        let owner = &forest[other].owner;
        owner.kind.is_flux() && owner.key.may_be(&Key { kind: owner.key.kind.clone(), ..target.clone() })
    });
    let is_certain = forest.clusters[node.home].is_bootstrapped && coverage == Coverage::Whole;
    let (severity, condition) = match is_certain {
        true => (Severity::Error, ""),
        false if coverage == Coverage::Whole => (Severity::Warning, ", unless that comes from outside this repository"),
        false => (Severity::Warning, ", unless that comes from an unchecked chart or from outside this repository"),
    };
    let subject = scene.label(id, field!["spec", "dependsOn", index, "name"], "nothing deploys this");
    let message = format!(
        "{} depends on {target}, which is nowhere in the tree, so Flux never applies it{condition}",
        node.owner.object
    );
    let named = |other: NodeId, text: &str| scene.label(other, field!["metadata", "name"], text);
    match (elsewhere, other_kind) {
        (Some(other), _) => scene
            .finding(&RULE, severity, id, subject, message)
            .related(named(other, "this has the name, in another namespace"))
            .help(format!("Give the entry `namespace: {}`.", forest[other].owner.key.namespace)),
        (None, Some(other)) => scene
            .finding(&depends_on_wrong_kind::RULE, severity, id, subject, message)
            .related(named(other, "this has the name, but is of the other kind"))
            .help(format!("A {0} can depend only on a {0}. Name the one that goes with it.", target.kind)),
        (None, None) => {
            let peers =
                forest.nodes.iter().filter(|other| other.home == node.home && other.owner.kind == node.owner.kind);
            let names = peers.map(|other| other.owner.key.name.as_str()).filter(|name| *name != node.owner.key.name);
            scene.finding(&RULE, severity, id, subject, message).help(match closest(&target.name, names) {
                Some(name) => format!("Did you mean `{name}`?"),
                None => format!("Deploy that {}, or remove the entry.", target.kind),
            })
        }
    }
}
