//! Gathers the facts of a cluster. What may not be read, or does not show, stays unknown and is told as a gap.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value;

use super::api::{Api, Detail};
use super::error::one_line;
use super::resource::{Resource, Scope};
use super::{Cluster, Error};
use crate::catalog::{Catalog, Fault};
use crate::manifest::Fields;
use crate::model::facts::{Address, Class, FactsFile, Flux, Outline, kind_key};

const GATEWAY_API: &str = "gateway.networking.k8s.io";
const FLUX_NAMESPACE: &str = "flux-system";

pub struct Survey {
    pub facts: FactsFile,
    /// What stays unknown and why, a printable line each.
    pub gaps: Vec<String>,
}

struct Surveyor<'a> {
    api: &'a Api,
    namespace: &'a str,
    survey: Survey,
    /// The kind of each IngressClass and GatewayClass, and the controller that it names.
    class_controllers: Vec<(String, String)>,
}

/// The objects that could be listed, and whether those are all in the cluster.
struct Listing<T> {
    objects: Vec<T>,
    is_whole: bool,
}

impl Cluster {
    /// An object that has gone without an address for `settled` is taken as proof that its class publishes none.
    pub fn survey(&self, catalog: &Catalog, settled: Duration) -> Result<Survey, Error> {
        let mut surveyor = Surveyor {
            api: &self.api,
            namespace: &self.namespace,
            survey: Survey { facts: FactsFile::default(), gaps: Vec::new() },
            class_controllers: Vec::new(),
        };
        self.runtime.block_on(async {
            self.api.greet().await?;
            surveyor.classes().await?;
            surveyor.addresses(settled).await?;
            surveyor.crds(catalog).await?;
            surveyor.flux().await
        })?;
        Ok(surveyor.survey)
    }
}

impl Surveyor<'_> {
    async fn classes(&mut self) -> Result<(), Error> {
        for (group, kind) in
            [(GATEWAY_API, "GatewayClass"), ("networking.k8s.io", "IngressClass"), ("storage.k8s.io", "StorageClass")]
        {
            let listing = self.list_kind(group, kind, &[], Some).await?;
            if !listing.is_whole {
                continue;
            }
            for class in &listing.objects {
                let controller = class["spec"]["controller"].as_str().or(class["spec"]["controllerName"].as_str());
                self.class_controllers.extend(controller.map(|name| (kind.to_owned(), name.to_owned())));
            }
            let mut classes: Vec<Class> = listing.objects.iter().map(class).collect();
            classes.sort_by(|one, other| one.name.cmp(&other.name));
            self.survey.facts.classes.insert(kind.to_owned(), classes);
        }
        Ok(())
    }

    async fn addresses(&mut self, settled: Duration) -> Result<(), Error> {
        for (group, kind) in [(GATEWAY_API, "Gateway"), ("networking.k8s.io", "Ingress"), ("", "Service")] {
            let listing = self.list_kind(group, kind, &[self.namespace], |object| evidence(&object, settled)).await?;
            let mut strongest: BTreeMap<Option<String>, Evidence> = BTreeMap::new();
            for (class, evidence) in listing.objects {
                let known = strongest.entry(class).or_insert(evidence);
                *known = evidence.max(*known);
            }
            for (class, evidence) in strongest {
                if evidence == Evidence::Published || evidence == Evidence::Withheld && listing.is_whole {
                    let published = evidence == Evidence::Published;
                    self.survey.facts.addresses.push(Address { kind: kind.to_owned(), class, published });
                } else if listing.is_whole {
                    let class = class.map_or("without a class".to_owned(), |class| format!("of the class {class}"));
                    let settled = humantime::format_duration(settled);
                    let gap =
                        format!("no {kind} {class} has an address, but none has waited {settled} for one (--settled)");
                    self.survey.gaps.push(one_line(&gap));
                }
            }
        }
        Ok(())
    }

    async fn crds(&mut self, catalog: &Catalog) -> Result<(), Error> {
        let outline = |crd: Value| {
            let (group, kind) = (crd["spec"]["group"].text(), crd["spec"]["names"]["kind"].text());
            Some((group.to_owned(), kind.to_owned(), Outline::of(&crd)))
        };
        let listing = self.list(&Resource::crds(), &[], outline).await?;
        for (group, kind, _) in &listing.objects {
            let entry = catalog.entry(group, kind);
            if entry.is_some_and(|entry| entry.traits.iter().any(|each| each.fault == Fault::ClasslessStatus)) {
                self.controllers(group, kind).await?;
            }
        }
        let outlines = listing.objects.into_iter().map(|(group, kind, outline)| (kind_key(&group, &kind), outline));
        self.survey.facts.crds = listing.is_whole.then(|| outlines.collect());
        Ok(())
    }

    /// Counts the field managers that have written the kind's status, and the classes that name a controller of the
    /// kind's maker. Copies of one controller share a manager's name, but each needs a class of its own.
    async fn controllers(&mut self, group: &str, kind: &str) -> Result<(), Error> {
        let writers = |object: Value| {
            let managers = object["metadata"]["managedFields"].items().iter();
            let names = managers.filter(|each| each["subresource"] == "status").map(|each| each["manager"].text());
            Some(names.filter(|name| !name.starts_with("kubectl")).map(str::to_owned).collect::<Vec<_>>())
        };
        let listing = self.list_kind(group, kind, &[self.namespace], writers).await?;
        let managers: BTreeSet<String> = listing.objects.into_iter().flatten().collect();
        let of_maker = |class_kind: &'static str| {
            let all = self.class_controllers.iter();
            all.filter(move |(kind, name)| kind == class_kind && maker(name) == maker(group)).map(|(_, name)| name)
        };
        // One Gateway controller serves every class that names it.
        let by_class = of_maker("IngressClass").count().max(of_maker("GatewayClass").collect::<BTreeSet<_>>().len());
        // A single manager's name may stand for several controllers, so only the classes can show that there is one.
        if by_class > 0 || managers.len() > 1 {
            self.survey.facts.controllers.insert(kind_key(group, kind), by_class.max(managers.len()));
        }
        Ok(())
    }

    async fn flux(&mut self) -> Result<(), Error> {
        let deployments = Resource::built_in("apps", "Deployment", "deployments", true);
        let listing =
            self.list(&deployments, &[FLUX_NAMESPACE, self.namespace], |each| Some(flux_controllers(&each))).await?;
        let controllers: Vec<FluxController> = listing.objects.into_iter().flatten().collect();
        let named = |name: &'static str| controllers.iter().filter(move |controller| controller.name == name);
        // Of several shards the oldest sets what can be relied on, and one of unknown version hides that.
        let version = |name| named(name).map(|controller| controller.version.clone()).min().flatten().map(Into::into);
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

    /// A kind that the cluster does not serve has, for certain, no objects.
    async fn list_kind<T>(
        &mut self,
        group: &str,
        kind: &str,
        fallbacks: &[&str],
        keep: impl Fn(Value) -> Option<T>,
    ) -> Result<Listing<T>, Error> {
        match self.api.patiently(|| self.api.resolve(group, "v1", kind)).await? {
            Some(resource) => self.list(&resource, fallbacks, keep).await,
            None => Ok(Listing { objects: Vec::new(), is_whole: true }),
        }
    }

    /// Lists across the cluster, or else in whichever of the `fallbacks` namespaces that is allowed.
    async fn list<T>(
        &mut self,
        resource: &Resource,
        fallbacks: &[&str],
        keep: impl Fn(Value) -> Option<T>,
    ) -> Result<Listing<T>, Error> {
        let api = self.api;
        let list = async |scope: Scope| api.patiently(|| api.list(&scope, Detail::Whole, &keep)).await;
        let refusal = match list(resource.within(None)).await {
            Ok((objects, _)) => return Ok(Listing { objects, is_whole: true }),
            Err(refusal @ Error::Forbidden { .. }) => refusal,
            Err(error) => return Err(error),
        };
        self.survey.gaps.push(format!("{refusal} across the cluster"));
        let mut objects = Vec::new();
        for namespace in fallbacks.iter().filter(|_| resource.namespaced).collect::<BTreeSet<_>>() {
            match list(resource.within(Some(namespace))).await {
                Ok((found, _)) => objects.extend(found),
                Err(Error::Forbidden { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Listing { objects, is_whole: false })
    }
}

fn class(class: &Value) -> Class {
    let mut annotations = class["metadata"]["annotations"].entries();
    Class {
        name: class["metadata"]["name"].text().to_owned(),
        default: annotations.any(|(key, value)| key.ends_with(".kubernetes.io/is-default-class") && value == "true"),
        waits_for_consumer: class["volumeBindingMode"] == "WaitForFirstConsumer",
    }
}

/// What one object shows of its class, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    TooSoon,
    Withheld,
    Published,
}

fn evidence(object: &Value, settled: Duration) -> Option<(Option<String>, Evidence)> {
    let (metadata, spec, status) = (&object["metadata"], &object["spec"], &object["status"]);
    let (class, addresses) = match object["kind"].text() {
        "Gateway" => (&spec["gatewayClassName"], &status["addresses"]),
        "Ingress" => {
            let class = spec.get("ingressClassName").unwrap_or(&metadata["annotations"]["kubernetes.io/ingress.class"]);
            (class, &status["loadBalancer"]["ingress"])
        }
        _ if spec["type"] == "LoadBalancer" => (&spec["loadBalancerClass"], &status["loadBalancer"]["ingress"]),
        _ => return None,
    };
    let created = humantime::parse_rfc3339(metadata["creationTimestamp"].text()).ok()?;
    let is_rejection = |condition: &Value| condition["type"] == "Accepted" && condition["status"] == "False";
    let evidence = match addresses.items() {
        [_, ..] => Evidence::Published,
        // Such an object lacks an address for a reason of its own.
        [] if metadata["deletionTimestamp"].is_string() || status["conditions"].items().iter().any(is_rejection) => {
            return None;
        }
        [] if created.elapsed().unwrap_or_default() >= settled => Evidence::Withheld,
        [] => Evidence::TooSoon,
    };
    Some((class.as_str().map(str::to_owned), evidence))
}

/// The domain behind an API group or a controller's name: `konghq.com` of `ingress-controllers.konghq.com/kong`.
fn maker(name: &str) -> Vec<&str> {
    name.split('/').next().unwrap_or_default().rsplit('.').take(2).collect()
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
