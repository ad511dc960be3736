//! The versions and feature gates of Flux's controllers.

use serde_json::Value;

use super::Surveyor;
use crate::cluster::Error;
use crate::manifest::Fields;
use crate::model::facts::Flux;

pub const FLUX_NAMESPACE: &str = "flux-system";

impl Surveyor<'_> {
    pub(super) async fn flux(&mut self) -> Result<(), Error> {
        let listing = self.list_kind("apps", "Deployment", |each| Some(flux_controllers(&each))).await?;
        let controllers: Vec<FluxController> = listing.objects.into_iter().flatten().collect();
        let named = |name: &'static str| controllers.iter().filter(move |controller| controller.name == name);
        // Of several shards the oldest sets what can be relied on, and one of unknown version hides that.
        let version = |name| named(name).map(|controller| controller.version.clone()).min().flatten();
        self.survey.facts.flux = Flux {
            helm_controller: version("helm-controller"),
            kustomize_controller: version("kustomize-controller"),
            use_helm3_defaults: named("helm-controller").map(|controller| controller.helm3_defaults).max(),
        };
        let untagged = controllers.iter().filter(|controller| controller.version.is_none());
        self.survey
            .gaps
            .extend(untagged.map(|controller| format!("the image of Flux's {} names no version", controller.name)));
        Ok(())
    }
}

struct FluxController {
    name: &'static str,
    version: Option<semver::Version>,
    helm3_defaults: bool,
}

fn flux_controllers(deployment: &Value) -> Vec<FluxController> {
    let metadata = &deployment["metadata"];
    let is_labelled =
        metadata["labels"]["app.kubernetes.io/part-of"] == "flux" || metadata["namespace"] == FLUX_NAMESPACE;
    let controller = |container: &Value| {
        let image = container["image"].text().split('@').next()?;
        let last = image.rsplit('/').next()?;
        let (repository, tag) = last.split_once(':').unwrap_or((last, ""));
        let name = ["helm-controller", "kustomize-controller"].into_iter().find(|name| repository.ends_with(name))?;
        // Rancher has a helm-controller too.
        if !is_labelled && !image.contains("flux") {
            return None;
        }
        // A vendor's suffix would sort the build before the release that it is made from.
        let release = tag.trim_start_matches('v').split(['-', '+', '_']).next()?;
        let words = container["command"].texts().chain(container["args"].texts());
        let gate = words
            .flat_map(|word| word.trim_start_matches("--feature-gates=").split(','))
            .filter_map(|gate| gate.trim().strip_prefix("UseHelm3Defaults="));
        let helm3_defaults =
            gate.last().is_some_and(|value| matches!(value, "1" | "t" | "T" | "true" | "True" | "TRUE"));
        Some(FluxController { name, version: release.parse().ok(), helm3_defaults })
    };
    deployment["spec"]["template"]["spec"]["containers"].items().iter().filter_map(controller).collect()
}
