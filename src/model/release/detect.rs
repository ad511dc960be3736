//! Works out the waiter where nobody named one.

use serde_json::Value;

use super::{OtherObjects, WaitSetup, Waiter};
use crate::manifest::{Fields, Object};

impl WaitSetup {
    /// The `named` waiters, or else those that the environment and `objects` imply, or else a guess.
    pub fn choose(named: &[Waiter], objects: &[Object]) -> Vec<Self> {
        let from_chart = objects.iter().any(|object| object.template().is_some());
        let known = if named.is_empty() { implied(objects, from_chart) } else { named.to_vec() };
        if !known.is_empty() {
            return known
                .into_iter()
                .map(|waiter| Self { owner: owner(waiter, objects), implied: named.is_empty(), ..Self::named(waiter) })
                .collect();
        }
        let flux = if from_chart { Waiter::FluxHelm } else { Waiter::FluxKustomize };
        [Waiter::Helm3, Waiter::Helm4, flux, Waiter::Argocd]
            .into_iter()
            .map(|waiter| Self { guessed: true, ..Self::named(waiter) })
            .collect()
    }

    /// Marks each guess that nothing points to, where `repository` has the objects of Flux or Argo CD.
    pub fn mark_unlikely(setups: &mut [Self], is_chart: bool, repository: &OtherObjects) {
        let has = |group: &str, kind: &str| repository.of_kind(group, kind).next().is_some();
        let uses_argocd = has("argoproj.io", "Application") || has("argoproj.io", "ApplicationSet");
        let uses_flux = has("kustomize.toolkit.fluxcd.io", "Kustomization")
            || has("helm.toolkit.fluxcd.io", "HelmRelease")
            || has("fluxcd.controlplane.io", "ResourceSet");
        if is_chart && !uses_argocd && setups.iter().any(|setup| setup.waiter == Waiter::FluxHelm) {
            for setup in setups.iter_mut() {
                setup.abstains = setup.guessed && setup.waiter == Waiter::Argocd;
            }
        }
        for setup in setups.iter_mut().filter(|setup| setup.guessed && (uses_argocd || uses_flux)) {
            setup.unlikely = !match setup.waiter {
                Waiter::Helm3 | Waiter::Helm4 => is_chart,
                Waiter::FluxHelm | Waiter::FluxKustomize => uses_flux,
                Waiter::Argocd => uses_argocd,
                Waiter::Kapp => false,
            };
        }
    }
}

/// The Flux object that deploys the rest of the input, where the input itself shows that.
///
/// A Flux object among manifests is as a rule their sibling. But Helm marks all that it renders, so a lone HelmRelease
/// with no mark was put beside a chart's output by hand. And a Kustomization may name its objects in `healthChecks`.
fn owner(waiter: Waiter, objects: &[Object]) -> Option<Object> {
    let is_of_waiter = |object: &&Object| WaitSetup::owned_by(object).is_some_and(|setup| setup.waiter == waiter);
    let mut candidates = objects.iter().filter(|object| object.template().is_none()).filter(is_of_waiter);
    let only = candidates.next().filter(|_| candidates.next().is_none())?;
    let is_here =
        |check: &Value| objects.iter().any(|object| check["kind"] == object.kind() && check["name"] == object.name());
    let owns = match waiter {
        Waiter::FluxHelm => objects.len() > 1,
        Waiter::FluxKustomize => only["spec"]["healthChecks"].items().iter().any(is_here),
        _ => false,
    };
    owns.then(|| only.clone())
}

fn implied(objects: &[Object], from_chart: bool) -> Vec<Waiter> {
    // Argo CD sets this for its config management plugins.
    if std::env::var_os("ARGOCD_APP_NAME").is_some() {
        return vec![Waiter::Argocd];
    }
    if objects.iter().any(|object| object.annotation("postrenderer.helm.sh/postrender-filename").is_some()) {
        return vec![Waiter::Helm4];
    }
    let mut waiters: Vec<Waiter> = objects.iter().filter_map(|object| implied_by(object, from_chart)).collect();
    waiters.sort();
    waiters.dedup();
    waiters
}

fn implied_by(object: &Object, from_chart: bool) -> Option<Waiter> {
    match (object.group(), object.kind()) {
        ("kapp.k14s.io", "Config") => return Some(Waiter::Kapp),
        ("argoproj.io", "Application" | "ApplicationSet") => return Some(Waiter::Argocd),
        ("helm.toolkit.fluxcd.io", "HelmRelease") | ("kustomize.toolkit.fluxcd.io", "Kustomization") => {
            return Some(if from_chart { Waiter::FluxHelm } else { Waiter::FluxKustomize });
        }
        _ => {}
    }
    // Public charts carry these annotations for whoever may need them, so there they prove nothing.
    if object.template().is_some() {
        return None;
    }
    if object.label("kapp.k14s.io/config").is_some() {
        return Some(Waiter::Kapp);
    }
    object["metadata"]["annotations"].entries().find_map(|(key, _)| match key.split_once('/')?.0 {
        "argocd.argoproj.io" => Some(Waiter::Argocd),
        "kapp.k14s.io" => Some(Waiter::Kapp),
        _ => None,
    })
}
