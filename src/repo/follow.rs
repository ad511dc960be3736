//! Which owners of deploys a run is about: those that `--waiter` leaves in, or the one that `--flux-object` names.

use std::path::Path;

use miette::miette;

use super::file_cache::Files;
use super::tree::owner::Kind;
use crate::base::text::printable;
use crate::manifest::Object;
use crate::model::release::{WaitSetup, Waiter};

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
    let file = files.get(path);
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
