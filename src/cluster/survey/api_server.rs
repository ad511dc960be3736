//! What decides whether the API server takes an object: its version, its namespaces, aggregated APIs and webhooks.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::{SurveySource, Surveyor};
use crate::catalog::Catalog;
use crate::cluster::Error;
use crate::manifest::Fields;
use crate::model::facts::ClusterWebhook;
use crate::model::release::selector;

const ADMISSION: &str = "admissionregistration.k8s.io";

impl Surveyor<'_> {
    pub(super) async fn api_server(&mut self, catalog: &Catalog, settled: Duration) -> Result<(), Error> {
        if let SurveySource::Cluster { api, .. } = &self.origin
            && let Ok(Some(version)) = api.discover("/version").await
        {
            let version = semver::Version::parse(version["gitVersion"].text().trim_start_matches('v')).ok();
            self.survey.facts.kubernetes = version.map(|it| semver::Version::new(it.major, it.minor, it.patch));
        }

        let name = |object: Value| Some(object["metadata"]["name"].text().to_owned());
        let names: BTreeSet<String> = {
            let listing = self.list_kind("", "Namespace", name).await?;
            listing.objects.into_iter().filter(|_| listing.is_whole).collect()
        };
        // A dump without this one holds only the namespaces that its maker cared about.
        self.survey.facts.all_namespaces = names.contains("kube-system").then_some(names);

        let group = |it: Value| it["spec"]["service"].is_object().then(|| it["spec"]["group"].text().to_owned());
        let groups = self.list_kind("apiregistration.k8s.io", "APIService", group).await?;
        self.survey.facts.aggregated_groups = groups.is_whole.then(|| groups.objects.into_iter().collect());

        self.webhooks().await?;
        self.kinds_without_status(catalog, settled).await
    }

    async fn webhooks(&mut self) -> Result<(), Error> {
        let mut closed = Vec::new();
        for kind in ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"] {
            for configuration in self.list_kind(ADMISSION, kind, Some).await?.objects {
                let is_closed =
                    |it: &&Value| it["failurePolicy"] != "Ignore" && it["clientConfig"]["service"].is_object();
                closed.extend(configuration["webhooks"].items().iter().filter(is_closed).map(|webhook| {
                    ClusterWebhook {
                        configuration: format!("{kind}/{}", configuration["metadata"]["name"].text()),
                        unserved: false,
                        webhook: outline(webhook),
                    }
                }));
            }
        }
        if closed.is_empty() {
            return Ok(());
        }

        let services = self.list_kind("", "Service", Some).await?;
        let slices = self.list_kind("discovery.k8s.io", "EndpointSlice", Some).await?;
        let (endpoints, deployments) = match self.origin {
            SurveySource::Dump(_) => (
                self.list_kind("", "Endpoints", Some).await?.objects,
                self.list_kind("apps", "Deployment", Some).await?.objects,
            ),
            _ => Default::default(),
        };
        let has_backend = |reference: &Value| {
            let is_beside = |it: &&Value| it["metadata"]["namespace"] == reference["namespace"];
            let is_named = |it: &&Value| is_beside(it) && it["metadata"]["name"] == reference["name"];
            let service = services.objects.iter().find(is_named);
            if service.is_some_and(|it| it["spec"]["type"] == "ExternalName") {
                Some(true)
            } else if slices.is_whole {
                let is_own = |it: &&Value| it["metadata"]["labels"]["kubernetes.io/service-name"] == reference["name"];
                let mut own =
                    slices.objects.iter().filter(is_beside).filter(is_own).flat_map(|it| it["endpoints"].items());
                Some(own.any(|endpoint| endpoint["conditions"]["ready"] != false))
            } else if !endpoints.is_empty() {
                let mut subsets = endpoints.iter().filter(is_named).flat_map(|it| it["subsets"].items());
                Some(subsets.any(|subset| !subset["addresses"].items().is_empty()))
            } else if let Some(service) = service {
                Some(!is_scaled_to_nothing(service, deployments.iter().filter(is_beside)))
            } else {
                services.is_whole.then_some(false)
            }
        };
        closed.retain_mut(|known| {
            let has_backend = has_backend(&known.webhook["clientConfig"]["service"]);
            known.unserved = has_backend == Some(false);
            has_backend != Some(true)
        });
        self.survey.facts.webhooks = closed;
        Ok(())
    }

    async fn kinds_without_status(&mut self, catalog: &Catalog, settled: Duration) -> Result<(), Error> {
        let keys: Vec<String> = self.survey.facts.crds.iter().flat_map(|crds| crds.keys().cloned()).collect();
        for key in keys {
            let (kind, group) = key.split_once('.').unwrap_or_default();
            if catalog.entry(group, kind).is_none_or(|entry| entry.ready.is_none()) {
                continue;
            }
            let has_status = |object: Value| {
                let has_status = object["status"].entries().next().is_some();
                let created = humantime::parse_rfc3339(object["metadata"]["creationTimestamp"].text()).ok();
                let is_settled = created.is_none_or(|time| time.elapsed().unwrap_or_default() >= settled);
                (has_status || is_settled).then_some(has_status)
            };
            let listing = self.list_kind(group, kind, has_status).await?;
            if listing.is_whole && !listing.objects.is_empty() && !listing.objects.contains(&true) {
                self.survey.facts.without_status.insert(key);
            }
        }
        Ok(())
    }
}

/// The part of a webhook that says what it is called for, and where.
fn outline(webhook: &Value) -> Value {
    let service = &webhook["clientConfig"]["service"];
    let kept = ["name", "rules", "namespaceSelector", "objectSelector", "matchConditions"].into_iter();
    let mut outline: Value = kept.filter_map(|key| Some((key, webhook.get(key)?.clone()))).collect();
    outline["clientConfig"] = json!({"service": {"name": service["name"], "namespace": service["namespace"]}});
    outline
}

/// Whether Deployments are behind the Service, and none of them has a ready pod.
fn is_scaled_to_nothing<'v>(service: &Value, deployments: impl Iterator<Item = &'v Value>) -> bool {
    let selector = json!({"matchLabels": service["spec"]["selector"]});
    let is_behind =
        |it: &&Value| selector::matches(&selector, |key| it["spec"]["template"]["metadata"]["labels"][key].as_str());
    let is_down = |it: &Value| {
        let status = &it["status"];
        it["spec"]["replicas"] == 0 || status.is_object() && status["readyReplicas"].as_u64().unwrap_or(0) == 0
    };
    let mut behind = deployments.filter(is_behind).peekable();
    behind.peek().is_some() && behind.all(is_down)
}
