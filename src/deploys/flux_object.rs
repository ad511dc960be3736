//! `--flux-object`: the HelmRelease or Kustomization that deploys all of the input.

use std::path::Path;

use miette::miette;

use crate::base::text::printable;
use crate::model::release::{WaitSetup, Waiter};
use crate::source::{Snapshot, paths};

pub fn read(path: &Path, demanded: &[Waiter], files: &Snapshot) -> miette::Result<WaitSetup> {
    let file = files.file(&paths::absolute(path));
    let name = printable(file.source.name());
    if let Some(problem) = file.problems.first() {
        let (line, column) = file.source.position(problem.location.span.start);
        return Err(miette!("{name}:{line}:{column}: {}", printable(&problem.message)));
    }
    let mut owners: Vec<WaitSetup> =
        file.objects.iter().filter_map(WaitSetup::owned_by).filter(|owner| owner.waiter != Waiter::Argocd).collect();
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
