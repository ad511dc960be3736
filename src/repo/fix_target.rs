//! Aims each fix at a file in which it takes effect, or withholds it.
//!
//! An owner reaches the cluster through overlays, patches and post-renderers, any of which may undo an edit of its
//! file. So the edit is tried: whatever deploys the owner is built again with it, and must give just the wanted change.

use std::sync::Mutex;

use serde_json::Value;

use crate::manifest::{Change, Edit, FieldPath, Fields, Object, Step, field};
use crate::model::finding::{Finding, Label};
use crate::repo::file_cache::{Memo, locked, shown};
use crate::repo::kustomize::{self, Swap};
use crate::repo::tree::deploy::{Context, Deployed};
use crate::repo::tree::forest::{Forest, NodeId};

/// An edit that a unit asks for, as it was aimed.
#[derive(Clone)]
struct Wish {
    node: NodeId,
    edit: Edit,
    on_owner: bool,
}

#[derive(Default)]
pub struct FixTargets {
    wishes: Mutex<Vec<Wish>>,
    /// Every object of a kind asks for the same edits.
    places: Memo<(NodeId, String), Result<Object, String>>,
}

impl FixTargets {
    pub fn aim(&self, context: &Context, forest: &Forest, id: NodeId, finding: &mut Finding) {
        let owner = &forest[id].owner.object;
        let mut wishes = Vec::new();
        let withheld = withhold(finding, |edits| {
            let on_owner: Vec<&Edit> = edits.iter().filter(|edit| edit.object.same_origin(owner)).collect();
            let key = on_owner.iter().map(|edit| format!("{:?}{:?}", edit.field, edit.change)).collect();
            let place =
                (!on_owner.is_empty()).then(|| self.places.get((id, key), || place(context, forest, id, &on_owner)));
            let place = place.transpose()?;
            let mut aimed = Vec::new();
            for edit in edits.iter_mut() {
                let on_owner = place.as_ref().filter(|_| edit.object.same_origin(owner));
                edit.object = on_owner.cloned().map_or_else(|| unpatched(context, edit), Ok)?;
                aimed.push(Wish { node: id, edit: edit.clone(), on_owner: on_owner.is_some() });
            }
            wishes.append(&mut aimed);
            Ok(())
        });
        if withheld && finding.snippet.is_some() {
            finding.related.push(Label::new(owner, field!["spec"], "the fields belong in this object"));
        }
        locked(&self.wishes).append(&mut wishes);
    }

    /// Withholds a fix to a file that also serves a deploy which does not ask for it, and on which it could tell.
    pub fn respect_sharers(&self, context: &Context, forest: &Forest, finding: &mut Finding) {
        let wishes = locked(&self.wishes);
        withhold(finding, |edits| {
            for edit in edits.iter() {
                let asking: Vec<&Wish> = wishes.iter().filter(|wish| is_same(&wish.edit, edit)).collect();
                let Some(first) = asking.first() else { continue };
                let mut others =
                    sharers(context, forest, first).filter(|&other| asking.iter().all(|wish| wish.node != other));
                if let Some(other) = others.find(|&other| !is_inert(context, forest, first, other)) {
                    let file = edit.object.source().map(|source| source.name()).unwrap_or_default();
                    return Err(format!(
                        "{file} also serves {}, which does not call for the same change",
                        forest.title(other)
                    ));
                }
            }
            Ok(())
        });
    }
}

/// Takes out each fix that `test` refuses, with the reason. True if there was one.
fn withhold(finding: &mut Finding, mut test: impl FnMut(&mut [Edit]) -> Result<(), String>) -> bool {
    let before = finding.fixes.len();
    finding.fixes.retain_mut(|fix| {
        let refusal = test(&mut fix.edits).err();
        finding.details.extend(refusal.iter().map(|reason| format!("The fix ({}) is withheld: {reason}.", fix.title)));
        refusal.is_none()
    });
    finding.fixes.len() < before
}

pub fn is_same(one: &Edit, other: &Edit) -> bool {
    one.object.same_origin(&other.object) && one.field == other.field && one.change == other.change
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
    let source = node.parent.map_or(&seed.deployed, |parent| &forest[parent].deployed);
    let rebuild = |swap: &[Object]| match node.parent {
        Some(parent) => forest.deploy(context, parent, false, Swap(swap)).objects,
        None => kustomize::build(&context.files, &seed.folder, None, &Value::Null, Swap(swap)).objects,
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

/// The edit's object, provided that nothing has changed the field on the way from its file.
fn unpatched(context: &Context, edit: &Edit) -> Result<Object, String> {
    let written = context.files.path_of(&edit.object).and_then(|_| context.as_written(&edit.object));
    match written {
        Some(written) if is_as_written(edit, &written) => Ok(written),
        Some(_) => Err(format!("a patch sets the same field of {}, so it belongs there", edit.object)),
        None => Ok(edit.object.clone()),
    }
}

fn is_as_written(edit: &Edit, written: &Object) -> bool {
    // A patch may have moved a list's items, so an index holds only if the whole list is the same.
    let field = FieldPath(edit.field.0.iter().take_while(|step| matches!(step, Step::Key(_))).cloned().collect());
    field.find(written.value()) == field.find(edit.object.value())
}

/// The nodes on which an edit may tell: those whose owner it changes, or else those that deploy its object.
fn sharers<'a>(context: &'a Context, forest: &'a Forest, wish: &'a Wish) -> impl Iterator<Item = NodeId> + 'a {
    let (asking, place) = (&forest[wish.node], &wish.edit.object);
    forest.ids().filter(move |&id| {
        let node = &forest[id];
        if !wish.on_owner {
            return node.deployed.objects.iter().any(|object| object.same_origin(place));
        }
        let source = node.parent.map_or(&forest.seeds[node.seed].deployed, |parent| &forest[parent].deployed);
        let is_patched = (node.parent, node.seed) != (asking.parent, asking.seed)
            && patches_of(source, &node.owner.object).any(|patch| patch.same_origin(place));
        let is_written = || context.as_written(&node.owner.object).is_some_and(|written| written.same_origin(place));
        is_patched || node.written == asking.written && is_written()
    })
}

/// Whether an edit to an owner changes nothing for `other`, which shares its file.
fn is_inert(context: &Context, forest: &Forest, wish: &Wish, other: NodeId) -> bool {
    let (node, options) = (&forest[other], &context.options);
    let same_controller = forest.controller(other, options) == forest.controller(wish.node, options);
    let is_harmless = match &wish.edit.change {
        Change::Append(entry) if wish.edit.field == field!["spec", "healthCheckExprs"] => {
            let has_entry =
                node.owner.spec()["healthCheckExprs"].items().iter().any(|own| own["kind"] == entry["kind"]);
            let has_kind = node.deployed.objects.iter().any(|object| entry["kind"] == object.kind());
            node.deployed.complete && !has_entry && !has_kind
        }
        // The poller is then what it has already, by the same setting or the same default.
        Change::Set(_) if wish.edit.field == field!["spec", "waitStrategy", "name"] => {
            node.owner.spec()["waitStrategy"]["name"] != "legacy"
        }
        _ => false,
    };
    wish.on_owner && same_controller && is_harmless
}
