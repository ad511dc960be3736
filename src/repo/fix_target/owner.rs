//! Fixes that edit a HelmRelease, a Kustomization or an Application.
//!
//! An owner reaches the cluster through overlays, patches and post-renderers, any of which may undo an edit of its
//! file. So the edit is tried: whatever deploys the owner is built again with it, and must give just the wanted change.

use std::sync::OnceLock;

use foldhash::HashMap;
use serde_json::Value;

use super::{Wishes, is_as_written, shared, withhold};
use crate::base::memo::Memo;
use crate::manifest::{Edit, FieldChange, Fields, Object, field};
use crate::model::finding::{Finding, Label};
use crate::repo::file_cache::{Place, place_of, shown};
use crate::repo::kustomize::{self, Swap};
use crate::repo::tree::deploy::{Context, Deployed};
use crate::repo::tree::forest::{Forest, NodeId};

#[derive(Default)]
pub struct FixTargets {
    wishes: Wishes<NodeId>,
    /// Every object of a kind asks for the same edits.
    places: Memo<(NodeId, String), Result<Object, String>>,
    /// The nodes whose owner is written at a place, or patched from there.
    sharers: OnceLock<HashMap<Place, Vec<NodeId>>>,
}

impl FixTargets {
    /// Moves the edits of a node's owner to the file or the patch in which they take effect.
    pub fn place(&self, context: &Context, forest: &Forest, id: NodeId, finding: &mut Finding) {
        let owner = &forest[id].owner.object;
        let withheld = withhold(finding, |edits| {
            let on_owner: Vec<&Edit> = edits.iter().filter(|edit| edit.object.same_origin(owner)).collect();
            if on_owner.is_empty() {
                return Ok(());
            }
            let key = on_owner.iter().map(|edit| format!("{:?}{:?}", edit.field, edit.change)).collect();
            let place = self.places.get(&(id, key), || place(context, forest, id, &on_owner))?;
            for edit in edits.iter_mut().filter(|edit| edit.object.same_origin(owner)) {
                edit.object = place.clone();
                self.wishes.add(edit, id);
            }
            Ok(())
        });
        if withheld && finding.snippet.is_some() {
            finding.related.push(Label::new(owner, field!["spec"], "the fields belong in this object"));
        }
    }

    /// Withholds an edit that would also change an owner which does not ask for it, and on which it could tell.
    pub fn respect_sharers(&self, context: &Context, forest: &Forest, finding: &mut Finding) {
        withhold(finding, |edits| {
            for edit in edits.iter() {
                let asking = self.wishes.askers(edit);
                let Some((&first, place)) = asking.first().zip(place_of(&edit.object)) else { continue };
                let sharers = self.sharers.get_or_init(|| sharers(context, forest)).get(&place).into_iter().flatten();
                let mut others = sharers.filter(|other| !asking.contains(other));
                if let Some(&other) = others.find(|&&other| !is_inert(context, forest, edit, first, other)) {
                    return Err(shared(edit, &forest.title(other)));
                }
            }
            Ok(())
        });
    }
}

/// The written object in which the edits to a node's owner take effect: its own, or else a patch of it.
fn place(context: &Context, forest: &Forest, id: NodeId, edits: &[&Edit]) -> Result<Object, String> {
    let (node, owner) = (&forest[id], &forest[id].owner.object);
    let Some(written) = context.as_written(owner) else {
        return Err(match &node.written {
            Some(template) => format!("{owner} comes from the template {}, which is never edited", shown(template)),
            None => format!("{owner} is written in no file of this checkout"),
        });
    };
    let overridden = || format!("a patch or a post-renderer sets the same fields of {owner}, so they belong there");
    let seed = &forest.seeds[node.seed];
    let source = source_of(forest, id);
    let rebuild = |swap: &[Object]| match node.parent {
        Some(parent) => forest.deploy(context, parent, false, Swap(swap)).objects,
        None => kustomize::build(&context.files, &seed.folder, None, &Value::Null, Swap(swap)).objects.clone(),
    };
    // Only a patch or a variable can change an edit on its way, and with neither the costly trial is spared.
    let has_variable = edited(&serde_json::json!({}), edits).to_string().contains('$');
    if source.opaque || !source.is_patched && !has_variable || node.parent.is_none() && !seed.is_overlay {
        return edits.iter().all(|edit| is_as_written(edit, &written)).then_some(written).ok_or_else(overridden);
    }
    let (before, wanted) = (rebuild(&[]), edited(owner.value(), edits));
    let works = |origin: &Object, text: &Object| {
        let after = rebuild(&[origin.with_value(edited(text.value(), edits))]);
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
    patches_of(source, owner).find(|patch| works(patch, patch)).cloned().ok_or_else(overridden)
}

/// What a node's owner is a part of.
fn source_of(forest: &Forest, id: NodeId) -> &Deployed {
    let node = &forest[id];
    node.parent.map_or(&forest.seeds[node.seed].deployed, |parent| &forest[parent].deployed)
}

/// The patch files that may apply to an object, the last first.
fn patches_of<'a>(source: &'a Deployed, object: &'a Object) -> impl Iterator<Item = &'a Object> {
    source.patches.iter().rev().filter(|patch| patch.kind() == object.kind())
}

fn edited(value: &Value, edits: &[&Edit]) -> Value {
    let mut value = value.clone();
    for edit in edits {
        edit.apply_to(&mut value);
    }
    value
}

fn sharers(context: &Context, forest: &Forest) -> HashMap<Place, Vec<NodeId>> {
    let mut sharers: HashMap<Place, Vec<NodeId>> = HashMap::default();
    for id in forest.ids() {
        let owner = &forest[id].owner.object;
        let written = context.as_written(owner).as_ref().and_then(place_of);
        let mut patches = context.files.patches_of(owner);
        patches.retain(|place| source_of(forest, id).patches.iter().any(|patch| place_of(patch) == Some(*place)));
        for place in written.into_iter().chain(patches) {
            sharers.entry(place).or_default().push(id);
        }
    }
    sharers
}

/// Whether an edit to an owner changes nothing for `other`, which shares its file.
fn is_inert(context: &Context, forest: &Forest, edit: &Edit, asking: NodeId, other: NodeId) -> bool {
    let (node, options) = (&forest[other], &context.options);
    let same_controller = forest.controller(other, options) == forest.controller(asking, options);
    let is_harmless = match &edit.change {
        FieldChange::Append(entry) if edit.field == field!["spec", "healthCheckExprs"] => {
            let has_entry =
                node.owner.spec()["healthCheckExprs"].items().iter().any(|own| own["kind"] == entry["kind"]);
            let has_kind = node.deployed.objects.iter().any(|object| entry["kind"] == object.kind());
            node.deployed.complete && !has_entry && !has_kind
        }
        // The poller is then what it has already, by the same setting or the same default.
        FieldChange::Set(_) if edit.field == field!["spec", "waitStrategy", "name"] => {
            node.owner.spec()["waitStrategy"]["name"] != "legacy"
        }
        _ => false,
    };
    same_controller && is_harmless
}
