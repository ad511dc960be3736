//! Fixes that edit a HelmRelease, a Kustomization or an Application.
//!
//! An owner reaches the cluster through overlays, patches and post-renderers, any of which may undo an edit of its
//! file. So the edit is tried: whatever deploys the owner is built again with it, and must give just the wanted change.

use foldhash::HashMap;
use serde_json::Value;

use super::DeployFinding;
use super::fixes::{EditKey, EditRequests, is_as_written, shared, withhold};
use crate::gitops::{NodeId, Tree};
use crate::manifest::{Edit, FieldChange, Fields, Object, field};
use crate::model::finding::Label;
use crate::render::{Recipe, Rendered, Renderer};
use crate::source::{WrittenAt, paths, written_at};

/// Moves the edits of each owner to the file or the patch in which they take effect. An edit is withheld if that
/// file also gives another owner, which does not ask for it and would be changed by it.
pub fn place(tree: &Tree, findings: &mut [DeployFinding]) {
    let mut requests = EditRequests::new();
    // Every object of a kind asks for the same edits.
    let mut targets: HashMap<(NodeId, String), Result<Object, String>> = HashMap::default();
    for DeployFinding { finding, deploy, .. } in findings.iter_mut() {
        let Some(id) = deploy.and_then(|deploy| deploy.node) else { continue };
        let owner = &tree[id].owner;
        // What a set makes is written nowhere but in its template.
        if owner.kind.is_set() {
            finding.fixes.clear();
        }
        let withheld = withhold(finding, |edits| {
            let on_owner: Vec<&Edit> = edits.iter().filter(|edit| edit.object.same_origin(&owner.object)).collect();
            if on_owner.is_empty() {
                return Ok(());
            }
            let key = on_owner.iter().map(|edit| format!("{:?}{:?}", edit.field, edit.change)).collect();
            let target = targets.entry((id, key)).or_insert_with(|| target(tree, id, &on_owner)).clone()?;
            for edit in edits.iter_mut().filter(|edit| edit.object.same_origin(&owner.object)) {
                edit.object = target.clone();
                requests.add(edit, id);
            }
            Ok(())
        });
        if withheld && finding.snippet.is_some() {
            finding.related.push(Label::new(&owner.object, field!["spec"], "the fields belong in this object"));
        }
    }

    let sharers = if targets.is_empty() { HashMap::default() } else { sharers(tree) };
    let mut bystanders: HashMap<EditKey, Option<NodeId>> = HashMap::default();
    let mut respect_sharers = |edit: &Edit| {
        let Some((key, asking)) = requests.askers(edit) else { return Ok(()) };
        let mut others = sharers.get(&key.0).into_iter().flatten().copied().filter(|other| !asking.contains(other));
        let bystander =
            bystanders.entry(key).or_insert_with(|| others.find(|&other| !is_inert(tree, edit, asking[0], other)));
        bystander.map_or(Ok(()), |other| Err(shared(edit, &tree.title(other))))
    };
    for DeployFinding { finding, .. } in findings {
        withhold(finding, |edits| edits.iter().try_for_each(&mut respect_sharers));
    }
}

/// The written object in which the edits to a node's owner take effect: its own, or else a patch of it.
fn target(tree: &Tree, id: NodeId, edits: &[&Edit]) -> Result<Object, String> {
    let (node, owner) = (&tree[id], &tree[id].owner.object);
    let Some(written) = tree.context.as_written(owner) else {
        return Err(match &node.written {
            Some(template) => {
                format!("{owner} comes from the template {}, which is never edited", paths::name(template))
            }
            None => format!("{owner} is written in no file of this checkout"),
        });
    };
    let overridden = || format!("a patch or a post-renderer sets the same fields of {owner}, so they belong there");
    let (root, source) = (&tree.roots[node.root], source_of(tree, id));
    let rebuild = |renderer: &Renderer| match node.parent {
        Some(parent) => tree.render_with(renderer, parent, &tree[parent].resolution).objects,
        None => renderer.render(&Recipe::overlay(&root.path)).objects.clone(),
    };
    // Only a patch or a variable can change an edit on its way, and with neither the costly trial is spared.
    let has_variable = edited(&serde_json::json!({}), edits).to_string().contains('$');
    if source.is_external || !source.is_patched && !has_variable || node.parent.is_none() && !root.is_overlay {
        return edits.iter().all(|edit| is_as_written(edit, &written)).then_some(written).ok_or_else(overridden);
    }
    let (before, wanted) = (rebuild(&tree.context.renderer), edited(owner.value(), edits));
    let works = |origin: &Object, text: &Object| {
        let after = rebuild(&tree.context.renderer.with_edited(origin.with_value(edited(text.value(), edits))));
        let is_right = |(old, new): (&Object, &Object)| match old.same_origin(owner) {
            true => old.value() != owner.value() || *new.value() == wanted,
            false => old.value() == new.value(),
        };
        after.len() == before.len()
            && after.iter().any(|new| *new.value() == wanted)
            && before.iter().zip(&after).all(is_right)
    };
    if works(owner, &written) {
        return Ok(written);
    }
    source
        .patches_of(owner)
        .filter(|patch| patch.kind() == owner.kind())
        .find(|patch| works(patch, patch))
        .cloned()
        .ok_or_else(overridden)
}

/// The output that a node's owner is a part of.
fn source_of(tree: &Tree, id: NodeId) -> &Rendered {
    tree[id].parent.map_or(&tree.roots[tree[id].root].rendered, |parent| tree[parent].rendered())
}

fn edited(value: &Value, edits: &[&Edit]) -> Value {
    let mut value = value.clone();
    for edit in edits {
        edit.apply_to(&mut value);
    }
    value
}

/// The nodes whose owner is written at a place, or patched from there.
fn sharers(tree: &Tree) -> HashMap<WrittenAt, Vec<NodeId>> {
    let mut sharers: HashMap<WrittenAt, Vec<NodeId>> = HashMap::default();
    for id in tree.ids() {
        let owner = &tree[id].owner.object;
        let written = tree.context.as_written(owner);
        for place in written.iter().chain(source_of(tree, id).patches_of(owner)).filter_map(written_at) {
            sharers.entry(place).or_default().push(id);
        }
    }
    sharers
}

/// Whether an edit to an owner changes nothing for `other`, which shares its file.
fn is_inert(tree: &Tree, edit: &Edit, asking: NodeId, other: NodeId) -> bool {
    let node = &tree[other];
    let same_controller = tree.controller(other) == tree.controller(asking);
    let is_harmless = match &edit.change {
        FieldChange::Append(entry) if edit.field == field!["spec", "healthCheckExprs"] => {
            let has_entry =
                node.owner.spec()["healthCheckExprs"].items().iter().any(|own| own["kind"] == entry["kind"]);
            let has_kind = node.rendered().objects.iter().any(|object| entry["kind"] == object.kind());
            !node.is_deferred() && node.rendered().is_complete() && !has_entry && !has_kind
        }
        // The other owner has the poller already, by its own setting or by default.
        FieldChange::Set(_) if edit.field == field!["spec", "waitStrategy", "name"] => {
            node.owner.spec()["waitStrategy"]["name"] != "legacy"
        }
        _ => false,
    };
    same_controller && is_harmless
}
