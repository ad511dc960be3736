//! Whether a cluster's kustomize-controller fails the build on a variable that nothing sets.

use serde_json::Value;

use super::cluster::NodeId;
use super::owner::ObjectName;
use super::tree::Tree;
use crate::manifest::Fields;

const GATE: &str = "StrictPostBuildSubstitutions=";
/// The minor version of Flux 2, and of kustomize-controller 1, that turned the gate on.
const STRICT_SINCE: u64 = 9;
/// The first release of the Flux Operator whose manifests hold that Flux.
const OPERATOR_SINCE: (u64, u64) = (0, 53);
const MANIFESTS: &str = "oci://ghcr.io/controlplaneio-fluxcd/flux-operator-manifests";

impl Tree {
    /// For the controller of this Kustomization. `None` where the checkout and the facts do not say.
    pub fn fails_on_unset_variables(&self, id: NodeId) -> Option<bool> {
        let cluster = &self.clusters[self[id].home];
        let installed = |kind: &str, name: &str| cluster.objects.get(&ObjectName::new(kind, "", name));
        let (deployment, instance) =
            (installed("Deployment", "kustomize-controller"), installed("FluxInstance", "flux"));
        // The values of the `flux-instance` chart are its FluxInstance's spec, so the chart need not be in sight.
        let charts = cluster.deployers.iter().flat_map(|&deployer| self[deployer].charts());
        let mut of_charts = charts.filter(|chart| chart.remote.as_ref().is_some_and(|it| it.name == "flux-instance"));
        let of_chart = of_charts.next().map(|chart| &chart.values["instance"]);
        let instance = instance.as_ref().map(|instance| &instance["spec"]).or(of_chart).unwrap_or(&Value::Null);

        let settings = deployment.iter().map(|deployment| &deployment["spec"]).chain([&instance["kustomize"]]);
        let settings: String = settings.map(Value::to_string).collect();
        if let Some((_, value)) = settings.rsplit_once(GATE) {
            return Some(value.starts_with("true"));
        }
        let controller = self.controller(id);
        if controller.version.is_some() {
            return Some(!controller.is_before(STRICT_SINCE));
        }
        distributes_strict_flux(&instance["distribution"], of_chart.is_some())
    }
}

/// `has_charts_defaults` says that the `flux-instance` chart fills in what `distribution` leaves out.
fn distributes_strict_flux(distribution: &Value, has_charts_defaults: bool) -> Option<bool> {
    let major_and_minor = |version: &str| {
        let mut numbers = version.trim_start_matches('v').split('.').map(|number| number.parse::<u64>().ok());
        numbers.next()?.zip(numbers.next()?)
    };
    let version = distribution["version"].stated().unwrap_or("2.x");
    if let Some(release) = major_and_minor(version) {
        return Some(release >= (2, STRICT_SINCE));
    }
    // `2.x` is the latest Flux that the operator's manifests hold.
    let artifact = distribution["artifact"].stated().or(has_charts_defaults.then_some(MANIFESTS))?;
    let tag = artifact.split('@').next()?.strip_prefix(MANIFESTS).filter(|_| matches!(version, "2.x" | "2.x.x"))?;
    let tag = tag.strip_prefix(':').unwrap_or("latest");
    major_and_minor(tag).map(|release| release >= OPERATOR_SINCE).or((tag == "latest").then_some(true))
}
