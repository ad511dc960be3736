//! Finds the version of the Flux controller that reconciles an object, and the behaviour that depends on it.

use semver::Version;
use serde_json::Value;

use crate::manifest::{Fields, Object};
use crate::model::facts::Facts;
use crate::model::release::pods::Pods;
use crate::model::release::{Release, Waiter};

const HELM3_DEFAULTS: &str = "UseHelm3Defaults=true";

/// The minor version at which both controllers gained `healthCheckExprs`, and helm-controller moved to Helm 4.
pub const EXPRESSIONS_SINCE: u64 = 5;

/// helm-controller or kustomize-controller. An unknown version is treated as the newest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Controller {
    /// The known version, or else the last one that serves the owner's API version.
    pub version: Option<Version>,
    helm3_defaults: bool,
}

impl Controller {
    /// Takes the version from `facts` (which include configured versions), else the controller's Deployment, else the
    /// FluxInstance, else the API version of `owner`. `installed` finds an object by group, kind and name.
    pub fn find(
        waiter: Waiter,
        owner: Option<&Object>,
        facts: &Facts,
        installed: impl Fn(&str, &str, &str) -> Option<Object>,
    ) -> Self {
        // Flux 2.8 has kustomize-controller 1.8 and helm-controller 1.5, and the three have moved in step since 2.3.
        let (stated, name, lag) = match waiter {
            Waiter::FluxHelm => (facts.helm_controller(), "helm-controller", 3),
            Waiter::FluxKustomize => (facts.kustomize_controller(), "kustomize-controller", 0),
            _ => return Self::default(),
        };
        let deployment = installed("apps", "Deployment", name);
        let containers = deployment.as_ref().and_then(Pods::of).into_iter().flat_map(Pods::containers);
        let container = containers.map(|(_, _, it)| it).find(|it| it["image"].text().contains(name));
        let instance = installed("fluxcd.controlplane.io", "FluxInstance", "flux");
        let instance = instance.as_ref().map_or(&Value::Null, |instance| &instance["spec"]);

        let deployed = || {
            let (_, tag) = container?["image"].text().split('@').next()?.rsplit_once(':')?;
            tag.trim_start_matches('v').parse().ok()
        };
        let distributed = || {
            let release = instance["distribution"]["version"].text().trim_start_matches('v').strip_prefix("2.")?;
            Some(Version::new(1, release.split('.').next()?.parse::<u64>().ok()?.saturating_sub(lag), 0))
        };
        let arguments = container.into_iter().flat_map(|container| container["args"].texts());
        let patches = instance["kustomize"]["patches"].items().iter().map(|patch| patch["patch"].text());
        Self {
            version: stated.or_else(deployed).or_else(distributed).or_else(|| last_to_serve(owner?)),
            helm3_defaults: facts.helm3_defaults() || arguments.chain(patches).any(|it| it.contains(HELM3_DEFAULTS)),
        }
    }

    /// [`Controller::find`] among the objects of a release and the rest of its repository.
    pub fn near(release: &Release, waiter: Waiter, owner: Option<&Object>) -> Self {
        Self::find(waiter, owner, &release.settings.facts, |group, kind, name| {
            release.look_up(group, kind, name, None).cloned()
        })
    }

    /// Whether the controller is known to be older than 1.`minor`.
    pub fn is_before(&self, minor: u64) -> bool {
        self.version.as_ref().is_some_and(|version| (version.major, version.minor) < (1, minor))
    }

    /// If a HelmRelease with this `spec` uses Helm 3's wait, the reason as a clause.
    pub fn legacy_cause(&self, spec: &Value) -> Option<&'static str> {
        match spec["waitStrategy"]["name"].as_str() {
            _ if self.is_before(EXPRESSIONS_SINCE) => Some("helm-controller is older than 1.5"),
            Some("legacy") => Some("its `waitStrategy` is `legacy`"),
            None if self.helm3_defaults => Some("helm-controller runs with `UseHelm3Defaults`"),
            _ => None,
        }
    }

    /// Whether the `postRenderers` of a HelmRelease with this `spec` see its hooks.
    pub fn patches_hooks(&self, spec: &Value) -> bool {
        let by_default = !self.helm3_defaults
            && self.version.as_ref().is_none_or(|it| (it.major, it.minor) != (1, 5) || it.patch < 4);
        let strategy = spec["postRenderStrategy"].as_str();
        !self.is_before(EXPRESSIONS_SINCE) && strategy.map_or(by_default, |strategy| strategy != "nohooks")
    }
}

/// The last controller version that serves the owner's beta API version. `None` for a stable API version.
pub(super) fn last_to_serve(owner: &Object) -> Option<Version> {
    let minor = match owner.version() {
        "v2beta1" => 3,
        "v2beta2" => 4,
        "v1beta1" => 6,
        "v1beta2" => 7,
        _ => return None,
    };
    Some(Version::new(1, minor, 0))
}

/// Whether a HelmRelease or a Kustomization waits for anything that it deploys.
pub fn waits(owner: &Object) -> bool {
    let spec = &owner["spec"];
    match owner.kind() {
        "HelmRelease" => !["install", "upgrade"].iter().all(|action| spec[action]["disableWait"].is_true()),
        _ => spec["wait"].is_true() || !spec["healthChecks"].items().is_empty(),
    }
}
