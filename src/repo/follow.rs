//! The owners of deploys: the one that `--flux-object` names, and the part of the GitOps tree that a run is about.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use miette::miette;

use super::file_cache::Files;
use super::scope::Scope;
use super::trace::Tracer;
use super::tree::owner::Kind;
use super::{Provenance, paths};
use crate::base::text::printable;
use crate::manifest::{Depth, Object, ObjectRef};
use crate::model::finding::Unchecked;
use crate::model::release::{Unit, WaitSetup, Waiter};

fn is_flux(waiter: Waiter) -> bool {
    matches!(waiter, Waiter::FluxHelm | Waiter::FluxKustomize)
}

/// Whether to show an object to the tree: not if it is the owner of a deploy by a tool that `--waiter` left out.
pub fn is_followed(object: &Object, demanded: &[Waiter]) -> bool {
    let same_tool = |own: Waiter| demanded.iter().any(|named| *named == own || (is_flux(*named) && is_flux(own)));
    demanded.is_empty() || Kind::of(object).is_none_or(|kind| same_tool(kind.waiter()))
}

/// The deployer that the file of `--flux-object` stands for.
pub fn flux_object(path: &Path, demanded: &[Waiter], files: &Files) -> miette::Result<WaitSetup> {
    let file = files.get(path, Depth::Checked);
    let name = printable(file.source.name());
    if let Some(problem) = file.problems.first() {
        let (line, column) = file.source.position(problem.location.span.start);
        return Err(miette!("{name}:{line}:{column}: {}", printable(&problem.message)));
    }
    let mut owners: Vec<WaitSetup> =
        file.objects.iter().filter_map(WaitSetup::owned_by).filter(|owner| is_flux(owner.waiter)).collect();
    let list = |owners: &[WaitSetup]| {
        let names: Vec<String> = owners.iter().filter_map(|setup| Some(setup.owner.as_ref()?.to_string())).collect();
        printable(&names.join(", ")).into_owned()
    };
    let Some(first) = owners.first() else {
        let help = "--flux-object takes the plain YAML file of the Flux object that deploys the input";
        return Err(miette!(help = help, "{name} holds no HelmRelease or Flux Kustomization"));
    };
    if !demanded.is_empty() && !owners.iter().any(|owner| demanded.contains(&owner.waiter)) {
        let help = format!("drop --waiter, or add --waiter {}", first.waiter.id());
        return Err(miette!(help = help, "{name} holds {}, which --waiter leaves out", list(&owners)));
    }
    owners.retain(|owner| demanded.is_empty() || demanded.contains(&owner.waiter));
    match owners.as_slice() {
        [only] => Ok(only.clone()),
        _ => Err(miette!(
            help = "pick by kind with --waiter flux-helm or --waiter flux-kustomize, or run `waitlint check` on the \
                    repository, which follows each of them",
            "{name} holds more than one Flux object: {}",
            list(&owners)
        )),
    }
}

fn place(object: &Object) -> Option<(usize, usize)> {
    Some((Arc::as_ptr(object.source()?).addr(), object.extent()?.start))
}

/// The tree's units that a named owner leads to, however far down, and those that hold a named file.
pub fn select(units: Vec<Unit>, scope: &Scope, tracer: &Tracer) -> Vec<(Unit, Provenance)> {
    let is_named = |object: &Object| tracer.home(object).is_some_and(|file| scope.covers(&file));
    let mut owned: HashMap<_, Vec<usize>> = HashMap::new();
    let mut pending = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        for owner in unit.setups.iter().filter_map(|setup| setup.owner.as_ref()) {
            pending.extend(is_named(owner).then_some(index));
            owned.entry(place(owner)).or_default().push(index);
        }
    }
    let mut whole = vec![false; units.len()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut whole[index], true) {
            let children = units[index].objects.iter().filter_map(|object| owned.get(&Some(place(object)?)));
            pending.extend(children.flatten());
        }
    }
    let chosen =
        units.into_iter().enumerate().filter(|(index, unit)| whole[*index] || unit.objects.iter().any(is_named));
    chosen.map(|(index, unit)| (unit, Provenance::Tree { index, whole: whole[index] })).collect()
}

/// Whether something that the tree could not follow belongs to the run.
pub fn is_missed(unchecked: &Unchecked, scope: &Scope, units: &[(Unit, Provenance)]) -> bool {
    let file = paths::absolute(Path::new(&unchecked.path));
    let is_deployed = |wanted: &ObjectRef| {
        let whole = units.iter().filter(|(_, provenance)| matches!(provenance, Provenance::Tree { whole: true, .. }));
        whole
            .flat_map(|(unit, _)| &unit.objects)
            .any(|object| object.kind() == wanted.kind && object.reference() == *wanted)
    };
    scope.covers(&file) || (!scope.filter.excludes(&file) && unchecked.object.as_ref().is_some_and(is_deployed))
}
