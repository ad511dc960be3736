//! Pairs each unit with the one that it replaces.

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::manifest::Object;
use crate::model::release::Unit;
use crate::repo::{self, Discovery, Provenance};

/// The units of an earlier revision.
pub struct Earlier {
    units: Vec<Unit>,
    by_name: HashMap<String, Vec<usize>>,
    /// All their objects, where they are one deploy, or plain files that may be applied together.
    whole: Option<Arc<[Object]>>,
}

type Identity<'a> = (&'a str, &'a str, Option<&'a str>, &'a str);

fn identity(object: &Object) -> Identity<'_> {
    (object.group(), object.kind(), object.namespace(), object.name())
}

/// What a unit is called wherever its revision lies: its path from `root`, or its owner.
fn name_within(root: &Path, unit: &Unit, provenance: &Provenance) -> String {
    let from_root = |path: &Path| repo::relative(&repo::absolute(path), root).display().to_string();
    match (provenance, provenance.folder()) {
        (_, Some(folder)) => {
            let variant = unit.name.strip_prefix(&*repo::shown(folder).to_string_lossy());
            from_root(folder) + variant.unwrap_or_default()
        }
        (Provenance::Folder, _) => from_root(Path::new(&unit.name)),
        _ => unit.name.clone(),
    }
}

impl Earlier {
    pub fn new(found: &Discovery, root: &Path) -> Self {
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::default();
        for (index, (unit, provenance)) in found.units.iter().zip(&found.provenances).enumerate() {
            by_name.entry(name_within(root, unit, provenance)).or_default().push(index);
        }
        let is_plain = |provenance: &Provenance| matches!(provenance, Provenance::Folder | Provenance::Stream);
        let is_whole = found.units.len() == 1 || found.provenances.iter().all(is_plain);
        let whole = is_whole.then(|| found.units.iter().flat_map(|unit| unit.objects.iter().cloned()).collect());
        Self { units: found.units.clone(), by_name, whole }
    }

    /// What a lone deploy replaces. Of several, such as a chart with each of its test values, it is the first.
    pub fn objects(&self) -> Arc<[Object]> {
        let first = || self.units.first().map(|unit| unit.objects.as_slice()).unwrap_or_default().into();
        self.whole.clone().unwrap_or_else(first)
    }

    /// Gives each unit that has a predecessor its objects. `root` stands for the root of the earlier revision.
    pub fn precede(&self, found: &mut Discovery, root: &Path) {
        let predecessors = self.predecessors(found, root);
        let is_one_deploy = found.units.len() == 1 || self.units.len() <= 1;
        let is_alone = found.units.len() == 1 || self.units.is_empty();
        for (unit, predecessor) in found.units.iter_mut().zip(predecessors) {
            let overlaps = |objects: &&Arc<[Object]>| is_alone || shares_an_object(objects, &unit.objects);
            let whole = self.whole.as_ref().filter(|_| is_one_deploy).filter(overlaps).cloned();
            unit.previous = whole.or_else(|| Some(predecessor?.objects.as_slice().into()));
            if let Some(predecessor) = predecessor {
                inherit_stand_ins(unit, predecessor);
            }
        }
    }

    /// For each unit, the one of its name or else, among those left over, the one with most of its objects.
    pub fn predecessors(&self, found: &Discovery, root: &Path) -> Vec<Option<&Unit>> {
        let mut is_taken = vec![false; self.units.len()];
        let mut paired: Vec<Option<usize>> = Vec::new();
        for (unit, provenance) in found.units.iter().zip(&found.provenances) {
            let namesakes = self.by_name.get(&name_within(root, unit, provenance)).map_or(&[][..], Vec::as_slice);
            // A folder of plain files may hold several deploys, which their objects tell apart.
            let is_it = |old: &usize| {
                !is_taken[*old] && (namesakes.len() == 1 || shares_an_object(&self.units[*old].objects, &unit.objects))
            };
            let old = namesakes.iter().copied().find(is_it);
            old.inspect(|old| is_taken[*old] = true);
            paired.push(old);
        }

        let mut holders: HashMap<Identity, Vec<usize>> = HashMap::default();
        for (index, old) in self.units.iter().enumerate().filter(|(index, _)| !is_taken[*index]) {
            old.objects.iter().for_each(|object| holders.entry(identity(object)).or_default().push(index));
        }
        for (unit, paired) in found.units.iter().zip(&mut paired).filter(|(_, paired)| paired.is_none()) {
            let mut shared: IndexMap<usize, usize> = IndexMap::new();
            let holders = unit.objects.iter().filter_map(|object| holders.get(&identity(object))).flatten();
            holders.filter(|old| !is_taken[**old]).for_each(|old| *shared.entry(*old).or_default() += 1);
            *paired = shared.into_iter().rev().max_by_key(|(_, count)| *count).map(|(old, _)| old);
            paired.inspect(|old| is_taken[*old] = true);
        }
        paired.into_iter().map(|old| self.units.get(old?)).collect()
    }
}

/// A difference from an object that was made up is no surer than that object.
pub fn inherit_stand_ins(unit: &mut Unit, predecessor: &Unit) {
    let further: Vec<String> =
        predecessor.stand_ins.iter().filter(|stand_in| !unit.stand_ins.contains(stand_in)).cloned().collect();
    unit.stand_ins.extend(further);
}

/// Helm leaves the namespace out where a chart does, so it is not compared.
fn shares_an_object(old: &[Object], new: &[Object]) -> bool {
    let old: HashSet<_> = old.iter().map(|object| (object.kind(), object.name())).collect();
    new.iter().any(|object| old.contains(&(object.kind(), object.name())))
}
