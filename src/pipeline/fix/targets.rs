//! Points the edits of fixes at the user's own files, and says which objects may not be edited.

use std::sync::Arc;

use crate::manifest::{self, Depth, Edit, FieldPath, Object, Step};
use crate::model::finding::Finding;
use crate::model::release::WaitSetup;
use crate::repo::{self, Discovery};

fn edits(finding: &mut Finding) -> impl Iterator<Item = &mut Edit> {
    finding.fixes.iter_mut().flat_map(|fix| &mut fix.edits)
}

/// Moves edits from an overlay's output to its base files, given how many overlays are `asking` for them.
pub fn move_to_bases(finding: &mut Finding, asking: usize, found: &Discovery) {
    for edit in edits(finding) {
        let Some(base) = found.tracer.base_of(&edit.object) else { continue };
        let file = found.tracer.home(&base).unwrap_or_default();
        let is_unanimous = found.users.get(&file).is_none_or(|users| asking >= users.all);
        // A patch may have moved a list's items, so an index holds only if the whole list is as the base has it.
        let fixed_part =
            FieldPath(edit.field.0.iter().take_while(|step| matches!(step, Step::Key(_))).cloned().collect());
        if is_unanimous && fixed_part.find(base.value()) == fixed_part.find(edit.object.value()) {
            edit.object = base;
        }
    }
}

/// Edits of one file merge only if they share one source, and the tree may have read that file for itself.
pub fn move_to_cached_sources(finding: &mut Finding, found: &Discovery) {
    for edit in edits(finding) {
        let Some((own, path)) = edit.object.source().and_then(|source| Some((source, source.path()?))) else {
            continue;
        };
        let file = found.tracer.files.get(path, Depth::Skimmed);
        if !Arc::ptr_eq(own, &file.source) && own.text() == file.source.text() {
            let same = file.objects.iter().find(|object| object.extent() == edit.object.extent());
            edit.object = same.unwrap_or(&edit.object).clone();
        }
    }
}

/// Why `--fix` must leave an object alone, if it must. `stdin` is the stream that goes back out on stdout.
pub fn editable(object: &Object, found: &Discovery, stdin: Option<&Arc<manifest::Source>>) -> Result<(), String> {
    let refuse = |why: String| Err(why);
    let Some(source) = object.source() else { return refuse(format!("{object} is in no file")) };
    let name = source.name();
    let is_encrypted = |object: &Object| object["sops"].get("mac").is_some();
    let encrypted = || refuse(format!("{name} is encrypted with SOPS, and an edit would break its MAC"));
    let Some(path) = source.path() else {
        return match stdin.filter(|stdin| Arc::ptr_eq(stdin, source)) {
            Some(_) if is_encrypted(object) => encrypted(),
            Some(_) => Ok(()),
            None if found.tracer.is_piped(object) => refuse(format!("{object} was piped in")),
            None if object.template().is_some() => {
                refuse(format!("{object} comes from a template, which is never edited"))
            }
            None => {
                refuse(format!("{object} is built by {name}, and the edit does not hold for every use of its base"))
            }
        };
    };
    let file = found.tracer.files.get(path, Depth::Skimmed);
    let real = repo::real(path);
    let is_plain_owner = WaitSetup::owned_by(object).is_some() && !source.text().contains("{{");
    if !Arc::ptr_eq(source, &file.source) {
        refuse(format!("{name} has changed since it was read"))
    } else if file.objects.iter().any(is_encrypted) {
        encrypted()
    } else if repo::is_in_templates(&real) && !is_plain_owner {
        refuse(format!("{name} is a template, which is never edited"))
    } else if found.scope.filter.excludes(&real) {
        refuse(format!("{name} is excluded"))
    } else if !file.problems.is_empty() {
        refuse(format!("{name} holds malformed YAML"))
    } else {
        Ok(())
    }
}
