//! Sends each fix to a file in which it takes effect and changes no other deploy, or withholds it.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;

use super::{DeployFinding, owner_fixes};
use crate::deploys::{DeployId, Repository};
use crate::manifest::{Edit, FieldChange, FieldPath, Object, Source, Step};
use crate::model::finding::Finding;
use crate::model::release::WaitSetup;
use crate::render::chart;
use crate::source::{Snapshot, WrittenAt, is_encrypted, paths, written_at};

/// Who asks for each edit, by where its object is written.
pub(super) struct EditRequests<T>(HashMap<WrittenAt, HashMap<(FieldPath, FieldChange), IndexSet<T>>>);

impl<T: Copy + Eq + Hash> EditRequests<T> {
    pub fn new() -> Self {
        Self(HashMap::default())
    }

    pub fn add(&mut self, edit: &Edit, asker: T) {
        if let Some(place) = written_at(&edit.object) {
            self.0
                .entry(place)
                .or_default()
                .entry((edit.field.clone(), edit.change.clone()))
                .or_default()
                .insert(asker);
        }
    }

    /// Who asks for the edit, and a key that it shares with the edits that are the same. `None` if nobody asks.
    pub fn askers(&self, edit: &Edit) -> Option<(EditKey, &IndexSet<T>)> {
        let (place, change) = (written_at(&edit.object)?, (edit.field.clone(), edit.change.clone()));
        let askers = self.0.get(&place)?.get(&change)?;
        Some(((place, change), askers))
    }
}

pub(super) type EditKey = (WrittenAt, (FieldPath, FieldChange));

/// Moves each edit from the object as it was built to the object as it is written. A fix is withheld where that would
/// not take effect, or where its file also serves a deploy that does not ask for it.
pub fn place_fixes(repository: &Repository, findings: &mut [DeployFinding]) {
    let mut requests = EditRequests::new();
    for DeployFinding { finding, deploy, .. } in findings.iter_mut() {
        let Some(deploy) = deploy.filter(|it| it.node.is_some() || matches!(it.id, DeployId::Overlay(_))) else {
            continue;
        };
        let owner = deploy.node.map(|id| &repository.tree[id].owner.object);
        withhold(finding, |edits| {
            let mut own: Vec<&mut Edit> =
                edits.iter_mut().filter(|edit| owner.is_none_or(|owner| !edit.object.same_origin(owner))).collect();
            for edit in &mut own {
                edit.object = unpatched(&repository.files, edit)?;
            }
            for edit in own {
                requests.add(edit, &deploy.id);
            }
            Ok(())
        });
    }
    if !requests.0.is_empty() {
        withhold_shared(repository, &requests, findings);
    }
    owner_fixes::place(&repository.tree, findings);
}

fn withhold_shared(repository: &Repository, requests: &EditRequests<&DeployId>, findings: &mut [DeployFinding]) {
    let mut deployers: HashMap<WrittenAt, Vec<(&DeployId, String)>> = HashMap::default();
    for (id, name, objects) in repository.builds() {
        for place in objects.iter().filter_map(written_at).filter(|place| requests.0.contains_key(place)) {
            deployers.entry(place).or_default().push((id, name.clone()));
        }
    }
    let unchecked = repository.inputs_of_unnamed_overlays();
    // Each deploy that shares a file may ask for the same edit.
    let mut bystanders: HashMap<EditKey, Option<&str>> = HashMap::default();
    let mut conflicting_deploy = |edit: &Edit| {
        let (key, askers) = requests.askers(edit)?;
        let (file, deployers) = (repository.files.path_of(&edit.object)?, deployers.get(&key.0)?);
        let bystander = || deployers.iter().find(|(id, _)| !askers.contains(id)).map(|(_, name)| name.as_str());
        let other = *bystanders.entry(key).or_insert_with(bystander);
        other.or(unchecked.contains(&file).then_some("an overlay that was not checked"))
    };
    for DeployFinding { finding, .. } in findings {
        withhold(finding, |edits| {
            edits.iter().try_for_each(|edit| conflicting_deploy(edit).map_or(Ok(()), |other| Err(shared(edit, other))))
        });
    }
}

/// Why `--fix` must leave an object alone, if it must. `stdin` is the stream that goes back out on stdout.
pub fn editable(repository: &Repository, object: &Object, stdin: Option<&Arc<Source>>) -> Result<(), String> {
    let source = object.source().ok_or_else(|| format!("{object} is in no file"))?;
    let name = source.name();
    let encrypted = || format!("{name} is encrypted with SOPS, and an edit would break its MAC");
    let Some(path) = source.path() else {
        return Err(match stdin.filter(|stdin| Arc::ptr_eq(stdin, source)) {
            Some(_) if is_encrypted(object) => encrypted(),
            Some(_) => return Ok(()),
            None if repository.is_piped(object) => format!("{object} was piped in"),
            None if object.template().is_some() => format!("{object} comes from a template, which is never edited"),
            None => format!("{object} is generated or fetched by {name}"),
        });
    };
    let file = repository.files.file(&paths::absolute(path));
    let real = repository.files.real(path);
    let is_plain_owner = || WaitSetup::owned_by(object).is_some() && !source.text().contains("{{");
    Err(match () {
        () if repository.writable.admit(&real).is_err() => format!("{name} is outside the checkout"),
        () if !Arc::ptr_eq(source, &file.source) => format!("{name} has changed since it was read"),
        () if file.is_encrypted => encrypted(),
        () if chart::is_in_templates(&repository.files, &real) && !is_plain_owner() => {
            format!("{name} is a template, which is never edited")
        }
        () if repository.scope.filter.excludes(&real) => format!("{name} is excluded"),
        () if !file.problems.is_empty() => format!("{name} holds malformed YAML"),
        () => return Ok(()),
    })
}

/// Takes out each fix that `test` refuses, with the reason. True if there was one.
pub(super) fn withhold(finding: &mut Finding, mut test: impl FnMut(&mut [Edit]) -> Result<(), String>) -> bool {
    let before = finding.fixes.len();
    finding.fixes.retain_mut(|fix| {
        let refusal = test(&mut fix.edits).err();
        finding.details.extend(refusal.iter().map(|reason| format!("The fix ({}) is withheld: {reason}.", fix.title)));
        refusal.is_none()
    });
    finding.fixes.len() < before
}

pub(super) fn shared(edit: &Edit, other: &str) -> String {
    let file = edit.object.source().map(|source| source.name()).unwrap_or_default();
    format!("{file} also serves {other}, which does not call for the same change")
}

/// The edit's object, provided that nothing has changed the field on the way from its file.
fn unpatched(files: &Snapshot, edit: &Edit) -> Result<Object, String> {
    match files.as_written(&edit.object) {
        Some(written) if is_as_written(edit, &written) => Ok(written),
        Some(_) => Err(format!("a patch sets the same field of {}, so it belongs there", edit.object)),
        None => Ok(edit.object.clone()),
    }
}

pub(super) fn is_as_written(edit: &Edit, written: &Object) -> bool {
    // A patch may have moved a list's items, so an index holds only if the whole list is the same.
    let field = FieldPath(edit.field.0.iter().take_while(|step| matches!(step, Step::Key(_))).cloned().collect());
    field.find(written.value()) == field.find(edit.object.value())
}
