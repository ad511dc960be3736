//! Fixes that edit a HelmRelease, a Kustomization or an Application.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::DeployFinding;
use super::fixes::{EditKey, EditRequests, shared, withhold};
use super::owner_trials::{self, OwnerEditKey, source_of};
use crate::gitops::{NodeId, Tree};
use crate::manifest::{Edit, FieldChange, Fields, field};
use crate::model::finding::Label;
use crate::source::{WrittenAt, written_at};

/// Moves the edits of each owner to the file or the patch in which they take effect. An edit is withheld if that
/// file also gives another owner, which does not ask for it and would be changed by it.
pub fn place(tree: &Tree, findings: &mut [DeployFinding]) {
    // Every object of a kind asks for the same edits.
    let mut asked: IndexMap<OwnerEditKey, Vec<Edit>> = IndexMap::new();
    for DeployFinding { finding, deploy, .. } in findings.iter_mut() {
        let Some(id) = deploy.and_then(|deploy| deploy.node) else { continue };
        // What a set makes is written nowhere but in its template.
        if tree[id].owner.kind.is_set() {
            finding.fixes.clear();
        }
        asked.extend(finding.fixes.iter().filter_map(|fix| on_owner(tree, id, &fix.edits)));
    }
    let (targets, mut requests) = (owner_trials::targets(tree, &asked), EditRequests::new());
    for DeployFinding { finding, deploy, .. } in findings.iter_mut() {
        let Some(id) = deploy.and_then(|deploy| deploy.node) else { continue };
        let owner = &tree[id].owner;
        let withheld = withhold(finding, |edits| {
            let Some(target) = on_owner(tree, id, edits).and_then(|(key, _)| targets.get(&key)) else { return Ok(()) };
            let target = target.clone()?;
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

/// Those of a fix's edits that are to the node's owner, if there are any.
fn on_owner(tree: &Tree, id: NodeId, edits: &[Edit]) -> Option<(OwnerEditKey, Vec<Edit>)> {
    let own: Vec<Edit> = edits.iter().filter(|edit| edit.object.same_origin(&tree[id].owner.object)).cloned().collect();
    let text = own.iter().map(|edit| format!("{:?}{:?}", edit.field, edit.change)).collect();
    (!own.is_empty()).then_some(((id, text), own))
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
