//! Finds the written object in which an edit to a HelmRelease, a Kustomization or an Application takes effect.
//!
//! An owner reaches the cluster through overlays, patches and post-renderers, any of which may undo an edit of its
//! file. So the edit is tried: whatever deploys the owner is built again with it, and must give just the wanted change.
//! The edits to the owners of one build are tried together, since a build for each takes quadratic time.

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::fixes::is_as_written;
use crate::gitops::{NodeId, Tree};
use crate::manifest::{Edit, Object};
use crate::render::{Recipe, Rendered, Renderer};
use crate::source::paths;

/// A node, and a text that is the same for the same edits to its owner.
pub(super) type OwnerEditKey = (NodeId, String);

/// The object to edit, or why there is none.
pub(super) type EditTarget = Result<Object, String>;

/// Some edits to one node's owner, made in the object `written`.
#[derive(Clone)]
struct OwnerTrial<'a> {
    key: &'a OwnerEditKey,
    edits: &'a [Edit],
    owner: &'a Object,
    /// What `written` takes the place of in the build: the owner itself, or a patch of it.
    origin: &'a Object,
    written: Object,
}

/// For each set of edits, the written object in which it takes effect: the owner's own, or else a patch of it.
pub(super) fn targets<'a>(
    tree: &'a Tree,
    asked: &'a IndexMap<OwnerEditKey, Vec<Edit>>,
) -> HashMap<&'a OwnerEditKey, EditTarget> {
    let mut targets = HashMap::default();
    let mut batches: IndexMap<_, Vec<OwnerTrial>> = IndexMap::new();
    let mut edits_by_origin: HashMap<_, IndexSet<&String>> = HashMap::default();
    for (key @ (id, text), edits) in asked {
        let (node, owner) = (&tree[*id], &tree[*id].owner.object);
        let Some(written) = tree.context.as_written(owner) else {
            let reason = match &node.written {
                Some(template) => {
                    format!("{owner} comes from the template {}, which is never edited", paths::name(template))
                }
                None => format!("{owner} is written in no file of this checkout"),
            };
            targets.insert(key, Err(reason));
            continue;
        };
        if needs_trial(tree, *id, edits) {
            // One build takes one version of an object, so further edits to it go into further builds.
            let (round, _) = edits_by_origin.entry(owner.origin_key()).or_default().insert_full(text);
            let trial = OwnerTrial { key, edits, owner, origin: owner, written };
            batches.entry((node.root, node.parent, round)).or_default().push(trial);
        } else {
            let takes_effect = edits.iter().all(|edit| is_as_written(edit, &written));
            targets.insert(key, if takes_effect { Ok(written) } else { Err(overridden(owner)) });
        }
    }
    for batch in batches.into_values() {
        for (trial, works) in batch.iter().zip(which_work(tree, &batch)) {
            targets.insert(trial.key, if works { Ok(trial.written.clone()) } else { in_patch(tree, trial) });
        }
    }
    targets
}

/// Only a patch or a variable can change an edit on its way, and with neither the costly trial is spared.
fn needs_trial(tree: &Tree, id: NodeId, edits: &[Edit]) -> bool {
    let (node, source) = (&tree[id], source_of(tree, id));
    let has_variable = edited(&serde_json::json!({}), edits).to_string().contains('$');
    let is_built = node.parent.is_some() || tree.roots[node.root].is_overlay;
    is_built && !source.is_external && (source.is_patched || has_variable)
}

fn overridden(owner: &Object) -> String {
    format!("a patch or a post-renderer sets the same fields of {owner}, so they belong there")
}

fn in_patch(tree: &Tree, trial: &OwnerTrial) -> EditTarget {
    let works = |patch: &&Object| {
        which_work(tree, &[OwnerTrial { origin: patch, written: (*patch).clone(), ..trial.clone() }]) == [true]
    };
    let mut patches =
        source_of(tree, trial.key.0).patches_of(trial.owner).filter(|patch| patch.kind() == trial.owner.kind());
    patches.find(works).cloned().ok_or_else(|| overridden(trial.owner))
}

/// For each of the trials of one build, whether it gives the wanted change and no other.
fn which_work(tree: &Tree, trials: &[OwnerTrial]) -> Vec<bool> {
    let Some(mut works) = outcomes(tree, trials) else {
        // One of them changes an object that none is about.
        if trials.len() == 1 {
            return vec![false];
        }
        let (first, second) = trials.split_at(trials.len() / 2);
        return [which_work(tree, first), which_work(tree, second)].concat();
    };
    if works.contains(&false) && works.contains(&true) {
        // One that seems to work may be what has changed another's owner, which only shows once that is not edited.
        let passed: Vec<OwnerTrial> =
            trials.iter().zip(&works).filter(|(_, works)| **works).map(|(trial, _)| trial.clone()).collect();
        works
            .iter_mut()
            .filter(|works| **works)
            .zip(which_work(tree, &passed))
            .for_each(|(works, again)| *works = again);
    }
    works
}

/// Builds once with all the edits, and says of each trial whether its owner comes out as wanted. `None` if any other
/// object changes.
fn outcomes(tree: &Tree, trials: &[OwnerTrial]) -> Option<Vec<bool>> {
    let node = &tree[trials.first()?.key.0];
    let build = |renderer: &Renderer| match node.parent {
        Some(parent) => tree.render_with(renderer, parent, &tree[parent].resolution).objects,
        None => renderer.render(&Recipe::overlay(&tree.roots[node.root].path)).objects.clone(),
    };
    let texts = trials.iter().map(|trial| trial.origin.with_value(edited(trial.written.value(), trial.edits)));
    let (before, after) = (build(&tree.context.renderer), build(&tree.context.renderer.with_edited(texts)));
    if before.len() != after.len() {
        return None;
    }
    let origins: HashSet<_> = trials.iter().map(|trial| trial.owner.origin_key()).collect();
    let mut revisions: HashMap<_, Vec<(&Value, &Value)>> = HashMap::default();
    for (old, new) in before.iter().zip(&after) {
        if origins.contains(&old.origin_key()) {
            revisions.entry((old.origin_key(), old.reference())).or_default().push((old.value(), new.value()));
        } else if old.value() != new.value() {
            return None;
        }
    }
    let is_as_wanted = |OwnerTrial { owner, edits, .. }: &OwnerTrial| {
        let wanted = edited(owner.value(), edits);
        revisions.get(&(owner.origin_key(), owner.reference())).is_some_and(|own| {
            own.iter().any(|(_, new)| **new == wanted)
                && own.iter().all(|(old, new)| *old != owner.value() || **new == wanted)
        })
    };
    Some(trials.iter().map(is_as_wanted).collect())
}

/// The output that a node's owner is a part of.
pub(super) fn source_of(tree: &Tree, id: NodeId) -> &Rendered {
    tree[id].parent.map_or(&tree.roots[tree[id].root].rendered, |parent| tree[parent].rendered())
}

fn edited(value: &Value, edits: &[Edit]) -> Value {
    let mut value = value.clone();
    for edit in edits {
        edit.apply_to(&mut value);
    }
    value
}
