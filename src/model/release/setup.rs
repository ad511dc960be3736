//! A deploy tool, and the settings that it runs with.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::manifest::Object;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Waiter {
    Helm3,
    Helm4,
    FluxHelm,
    FluxKustomize,
    Argocd,
    Kapp,
}

impl Waiter {
    pub const ALL: [Self; 6] =
        [Self::Helm3, Self::Helm4, Self::FluxHelm, Self::FluxKustomize, Self::Argocd, Self::Kapp];

    /// The name in `--waiter` and in JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Helm3 => "helm3",
            Self::Helm4 => "helm4",
            Self::FluxHelm => "flux-helm",
            Self::FluxKustomize => "flux-kustomize",
            Self::Argocd => "argocd",
            Self::Kapp => "kapp",
        }
    }

    pub fn is_plain_helm(self) -> bool {
        matches!(self, Self::Helm3 | Self::Helm4)
    }
}

/// The name in a sentence.
impl fmt::Display for Waiter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Helm3 => "Helm 3",
            Self::Helm4 => "Helm 4",
            Self::FluxHelm | Self::FluxKustomize => "Flux",
            Self::Argocd => "Argo CD",
            Self::Kapp => "kapp",
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operation {
    #[default]
    Install,
    Upgrade,
    Uninstall,
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Install => "install",
            Self::Upgrade => "upgrade",
            Self::Uninstall => "uninstall",
        })
    }
}

#[derive(Clone, Debug)]
pub struct WaitSetup {
    pub waiter: Waiter,
    /// Nobody named this waiter and nothing implies it, so no fix is made for it.
    pub guessed: bool,
    /// A guess, in a repository that uses another tool. It can lower an error to a warning, but is never reported.
    pub unlikely: bool,
    /// A guess whose agreement an error does not need: Argo CD, for a chart that shows no sign of it.
    pub abstains: bool,
    /// The waiter was inferred from the objects alone, and its settings are unknown.
    pub implied: bool,
    /// The one operation under way, where that is known. Otherwise both are simulated.
    pub operation: Option<Operation>,
    /// The HelmRelease, Kustomization or Application behind the deploy. Flux's wait settings are read from it, in
    /// place of the four flags below, and Flux's fixes are written to it.
    pub owner: Option<Object>,
    /// Helm's `--wait`.
    pub waits: bool,
    /// Helm's `--wait-for-jobs`.
    pub waits_for_jobs: bool,
    /// Helm 4's `--wait=legacy`.
    pub legacy: bool,
    /// Helm's `--no-hooks`.
    pub no_hooks: bool,
    /// Whether Helm 4 applies server-side, if its flags or the stored release show that.
    pub server_side: Option<bool>,
    /// Helm's `--force` or `--force-replace`, which replaces objects instead of patching them.
    pub replaces: bool,
    /// Helm itself is at work. Before it changes anything, it checks who owns each live object.
    pub checks_ownership: bool,
    /// The version of the owner's Flux controller, which may run in a different cluster from the target.
    pub controller: Option<semver::Version>,
}

impl WaitSetup {
    /// The waiter as `--waiter` means it: Helm with `--wait`, a default HelmRelease, a Kustomization with `wait: true`.
    pub fn named(waiter: Waiter) -> Self {
        Self {
            waiter,
            guessed: false,
            unlikely: false,
            abstains: false,
            implied: false,
            operation: None,
            owner: None,
            waits: true,
            waits_for_jobs: false,
            legacy: false,
            no_hooks: false,
            server_side: None,
            replaces: false,
            checks_ownership: false,
            controller: None,
        }
    }

    /// The owner's `spec`, or null if no owner is known.
    pub fn owner_spec(&self) -> &Value {
        self.owner.as_ref().map_or(&Value::Null, |owner| &owner["spec"])
    }

    /// The waiter that reconciles a HelmRelease, Flux Kustomization or Argo CD Application.
    pub fn owned_by(owner: &Object) -> Option<Self> {
        let waiter = match (owner.group(), owner.kind()) {
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Waiter::FluxHelm,
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Waiter::FluxKustomize,
            ("argoproj.io", "Application") => Waiter::Argocd,
            _ => return None,
        };
        Some(Self { owner: Some(owner.clone()), ..Self::named(waiter) })
    }
}
