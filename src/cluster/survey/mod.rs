//! Gathers the facts of a cluster. What may not be read, or does not show, stays unknown and is told as a gap.

mod addresses;
mod api_server;
mod flux;
mod listing;
mod placement;

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::Value;

use self::listing::SurveySource;
use super::{ClusterClient, Error};
use crate::base::order::Order;
use crate::catalog::{Catalog, StatusFault};
use crate::manifest::{Fields, Object};
use crate::model::facts::{Class, CrdOutline, Facts, FactsFile, kind_key};
use crate::model::release::Settings;

const GATEWAY_API: &str = "gateway.networking.k8s.io";

pub struct Survey {
    pub facts: FactsFile,
    /// What stays unknown and why, a printable line each.
    pub gaps: Vec<String>,
}

struct Surveyor<'a> {
    origin: SurveySource<'a>,
    survey: Survey,
    /// The kind of each IngressClass and GatewayClass, and the controller that it names.
    class_controllers: Vec<(String, String)>,
}

impl ClusterClient {
    /// An object that has gone without an address for `settled` is taken as proof that its class publishes none.
    pub fn survey(&self, catalog: &Catalog, settled: Duration) -> Result<Survey, Error> {
        let fallbacks = [self.namespace.as_str(), flux::FLUX_NAMESPACE].into();
        let surveyor = Surveyor::new(SurveySource::Cluster { api: &self.api, fallbacks }, FactsFile::default());
        self.runtime.block_on(async {
            self.api.greet().await?;
            surveyor.everything(catalog, settled).await
        })
    }

    /// The facts of `settings`, with what the cluster now says of admitting and placing the pods of `objects`.
    ///
    /// This runs before each deploy, so it reads little, and whatever goes wrong only leaves a fact unknown.
    pub fn facts_for(&self, objects: &[Object], settings: &Settings) -> Facts {
        let namespaces = objects.iter().map(|object| object.namespace().unwrap_or(&self.namespace)).collect();
        let mut surveyor =
            Surveyor::new(SurveySource::Deploy { api: &self.api, namespaces }, settings.facts.file().clone());
        let _ = self.runtime.block_on(surveyor.placement());
        let mut facts = surveyor.survey.facts;
        // Without a default class, claims are served by volumes made by hand, which may come at any time.
        if settings.facts.classes("StorageClass").is_none() {
            facts.classes.retain(|kind, classes| kind != "StorageClass" || classes.iter().any(|class| class.default));
        }
        facts.into()
    }
}

impl Survey {
    /// The facts that a dump shows. It is taken to hold every object of a kind, or else none.
    pub fn of_dump(objects: &[Object], catalog: &Catalog, settled: Duration) -> Result<Self, Error> {
        let runtime = tokio::runtime::Builder::new_current_thread().build().map_err(Error::Runtime)?;
        runtime.block_on(Surveyor::new(SurveySource::Dump(objects), FactsFile::default()).everything(catalog, settled))
    }
}

impl<'a> Surveyor<'a> {
    fn new(origin: SurveySource<'a>, facts: FactsFile) -> Self {
        Self { origin, survey: Survey { facts, gaps: Vec::new() }, class_controllers: Vec::new() }
    }

    async fn everything(mut self, catalog: &Catalog, settled: Duration) -> Result<Survey, Error> {
        self.classes(&[(GATEWAY_API, "GatewayClass"), ("networking.k8s.io", "IngressClass")]).await?;
        self.placement().await?;
        self.addresses(settled).await?;
        self.crds(catalog).await?;
        self.flux().await?;
        self.api_server(catalog, settled).await?;
        Ok(self.survey)
    }

    async fn classes(&mut self, kinds: &[(&str, &str)]) -> Result<(), Error> {
        for &(group, kind) in kinds {
            let listing = self.list_kind(group, kind, Some).await?;
            if !listing.is_whole {
                continue;
            }
            for class in &listing.objects {
                let controller = class["spec"]["controller"].as_str().or(class["spec"]["controllerName"].as_str());
                self.class_controllers.extend(controller.map(|name| (kind.to_owned(), name.to_owned())));
            }
            let mut classes: Vec<Class> = listing.objects.iter().map(Class::of).collect();
            // Every cluster has these two.
            classes.retain(|class| kind != "PriorityClass" || !class.name.starts_with("system-"));
            classes.order_by(|one, other| one.name.cmp(&other.name));
            self.survey.facts.classes.insert(kind.to_owned(), classes);
        }
        Ok(())
    }

    async fn crds(&mut self, catalog: &Catalog) -> Result<(), Error> {
        let outline = |crd: Value| {
            let (group, kind) = (crd["spec"]["group"].text(), crd["spec"]["names"]["kind"].text());
            Some((group.to_owned(), kind.to_owned(), CrdOutline::of(&crd)))
        };
        let listing = self.list_kind("apiextensions.k8s.io", "CustomResourceDefinition", outline).await?;
        for (group, kind, _) in &listing.objects {
            let entry = catalog.entry(group, kind);
            if entry.is_some_and(|entry| entry.traits.iter().any(|each| each.fault == StatusFault::ClasslessStatus)) {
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
        let listing = self.list_kind(group, kind, writers).await?;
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
}

/// The domain behind an API group or a controller's name: `konghq.com` of `ingress-controllers.konghq.com/kong`.
fn maker(name: &str) -> Vec<&str> {
    name.split('/').next().unwrap_or_default().rsplit('.').take(2).collect()
}
