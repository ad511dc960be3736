//! Sends each fix to a file in which it takes effect and changes no other deploy, or withholds it.

mod owner;

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
pub use owner::FixTargets;

use super::file_cache::{Files, Place, place_of};
use super::{Discovery, Provenance, chart};
use crate::base::memo::locked;
use crate::manifest::{Edit, FieldChange, FieldPath, Object, Source, Step};
use crate::model::finding::Finding;
use crate::model::release::WaitSetup;

/// Who asks for each edit, by the place of its object.
pub struct Wishes<T>(Mutex<HashMap<Place, Vec<Wish<T>>>>);

type Wish<T> = (FieldPath, FieldChange, T);

impl<T> Default for Wishes<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Wishes<T> {
    fn add(&self, edit: &Edit, asker: T) {
        if let Some(place) = place_of(&edit.object) {
            locked(&self.0).entry(place).or_default().push((edit.field.clone(), edit.change.clone(), asker));
        }
    }

    fn askers(&self, edit: &Edit) -> Vec<T> {
        let wishes = locked(&self.0);
        let on_object = place_of(&edit.object).and_then(|place| wishes.get(&place)).into_iter().flatten();
        let same = on_object.filter(|(field, change, _)| (field, change) == (&edit.field, &edit.change));
        same.map(|(.., asker)| asker.clone()).collect()
    }
}

impl Discovery {
    /// Moves the edits of a unit's finding from the objects as they were built to the objects as they are written.
    pub fn target_fixes(&self, unit: usize, finding: &mut Finding) {
        let owners = || self.units[unit].setups.iter().filter_map(|setup| setup.owner.as_ref());
        if !matches!(self.provenances[unit], Provenance::Overlay { .. } | Provenance::Tree { .. }) {
            return;
        }
        withhold(finding, |edits| {
            let mut own: Vec<&mut Edit> =
                edits.iter_mut().filter(|edit| owners().all(|owner| !edit.object.same_origin(owner))).collect();
            for edit in &mut own {
                edit.object = unpatched(&self.tracer.files, edit)?;
            }
            own.iter().for_each(|edit| self.wishes.add(edit, unit));
            Ok(())
        });
        if let Provenance::Tree { index, .. } = self.provenances[unit] {
            self.tree.target_fixes(index, finding);
        }
    }

    /// Withholds a fix to a file that also serves a deploy which does not ask for it. It must follow
    /// [`Discovery::target_fixes`] for every unit.
    pub fn withhold_shared_fixes(&self, finding: &mut Finding) {
        withhold(finding, |edits| {
            edits.iter().try_for_each(|edit| self.dissenter(edit).map_or(Ok(()), |other| Err(shared(edit, &other))))
        });
        self.tree.withhold_shared_fixes(finding);
    }

    /// A deploy that has the edit's object, and does not ask for the edit.
    fn dissenter(&self, edit: &Edit) -> Option<String> {
        let mut askers = self.wishes.askers(edit);
        askers.dedup();
        let file = self.tracer.files.path_of(&edit.object).filter(|_| !askers.is_empty())?;
        let mut asking: HashMap<&str, usize> = HashMap::default();
        askers.iter().for_each(|unit| *asking.entry(&self.units[*unit].name).or_default() += 1);
        let deployers = self.deployers.get_or_init(|| self.deployers()).get(&place_of(&edit.object)?)?;
        let mut asks =
            |name: &str| asking.get_mut(name).and_then(|left| left.checked_sub(1).map(|n| *left = n)).is_some();
        let has_unjudged = self.users.get(&file).is_some_and(|users| users.judged < users.all);
        let other = deployers.iter().find(|name| !asks(name)).map(|name| name.to_string());
        other.or(has_unjudged.then(|| "an overlay that was not checked".to_owned()))
    }

    /// The names of the overlays and owners that deploy each written object.
    fn deployers(&self) -> HashMap<Place, Vec<Arc<str>>> {
        let forest = self.tree.forest();
        let units = self.units.iter().zip(&self.provenances);
        let overlays = units.filter(|(_, provenance)| matches!(provenance, Provenance::Overlay { .. }));
        let owned = forest.ids().map(|id| (forest.title(id), &forest[id].deployed.objects));
        let mut deployers: HashMap<Place, Vec<Arc<str>>> = HashMap::default();
        for (name, objects) in overlays.map(|(unit, _)| (unit.name.clone(), &unit.objects)).chain(owned) {
            let name: Arc<str> = name.into();
            for place in objects.iter().filter_map(place_of) {
                let names = deployers.entry(place).or_default();
                names.extend(names.last().is_none_or(|last| !Arc::ptr_eq(last, &name)).then(|| name.clone()));
            }
        }
        deployers
    }

    /// Why `--fix` must leave an object alone, if it must. `stdin` is the stream that goes back out on stdout.
    pub fn editable(&self, object: &Object, stdin: Option<&Arc<Source>>) -> Result<(), String> {
        let source = object.source().ok_or_else(|| format!("{object} is in no file"))?;
        let name = source.name();
        let encrypted = || format!("{name} is encrypted with SOPS, and an edit would break its MAC");
        let Some(path) = source.path() else {
            return Err(match stdin.filter(|stdin| Arc::ptr_eq(stdin, source)) {
                Some(_) if super::file::is_encrypted(object) => encrypted(),
                Some(_) => return Ok(()),
                None if self.tracer.is_piped(object) => format!("{object} was piped in"),
                None if object.template().is_some() => format!("{object} comes from a template, which is never edited"),
                None => format!("{object} is generated or fetched by {name}"),
            });
        };
        let file = self.tracer.files.get(path);
        let real = self.tracer.files.real(path);
        let is_plain_owner = || WaitSetup::owned_by(object).is_some() && !source.text().contains("{{");
        Err(match () {
            () if self.writable.admit(&real).is_err() => format!("{name} is outside the checkout"),
            () if !Arc::ptr_eq(source, &file.source) => format!("{name} has changed since it was read"),
            () if file.is_encrypted => encrypted(),
            () if chart::is_in_templates(&self.tracer.files.disk, &real) && !is_plain_owner() => {
                format!("{name} is a template, which is never edited")
            }
            () if self.scope.filter.excludes(&real) => format!("{name} is excluded"),
            () if !file.problems.is_empty() => format!("{name} holds malformed YAML"),
            () => return Ok(()),
        })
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

fn shared(edit: &Edit, other: &str) -> String {
    let file = edit.object.source().map(|source| source.name()).unwrap_or_default();
    format!("{file} also serves {other}, which does not call for the same change")
}

/// The edit's object, provided that nothing has changed the field on the way from its file.
fn unpatched(files: &Files, edit: &Edit) -> Result<Object, String> {
    match files.as_written(&edit.object) {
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
