//! Needs that an object states in its own fields, as defined by the catalogue or the Kubernetes API.

use foldhash::HashMap;

use super::{Milestone, Need, NeedCause, NeedFinder};
use crate::catalog::Link;
use crate::manifest::{Fields, field};
use crate::model::release::{Id, Release};

/// Objects that are created at run time: kind → name → namespace → the objects of the release that cause it.
#[derive(Default)]
pub struct CreatedObjects(HashMap<String, HashMap<String, Makers>>);

type Makers = HashMap<Option<String>, Vec<Id>>;

impl CreatedObjects {
    pub(super) fn of(release: &Release) -> Self {
        let mut products = Self::default();
        for (id, _) in release.each() {
            let links = release.entry(id).into_iter().flat_map(|entry| &entry.provides);
            for target in links.flat_map(|link| release.targets(id, link)) {
                target
                    .kinds
                    .iter()
                    .for_each(|kind| products.add(kind, target.name.clone(), target.namespace.clone(), id));
            }
        }
        products
    }

    pub(super) fn add(&mut self, kind: &str, name: String, namespace: Option<String>, maker: Id) {
        self.0.entry(kind.to_owned()).or_default().entry(name).or_default().entry(namespace).or_default().push(maker);
    }

    /// The name of each created object of a kind, with the resource that causes it.
    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = (&str, Id)> {
        let named = self.0.get(kind).into_iter().flatten();
        named.flat_map(|(name, makers)| makers.values().flatten().map(|&maker| (name.as_str(), maker)))
    }

    pub(super) fn makers(&self, kind: &str, name: &str, namespace: Option<&str>) -> Vec<Id> {
        let Some(by_namespace) = self.0.get(kind).and_then(|named| named.get(name)) else { return Vec::new() };
        let mut makers = match by_namespace.get(&namespace.map(str::to_owned)).or_else(|| by_namespace.get(&None)) {
            Some(makers) => makers.clone(),
            None if namespace.is_none() => by_namespace.values().flatten().copied().collect(),
            None => Vec::new(),
        };
        makers.sort_unstable();
        makers
    }
}

impl NeedFinder<'_, '_> {
    pub(super) fn declared(&self, id: Id) -> Vec<Need> {
        let release = self.release;
        let object = release.object(id);
        let spec = &object["spec"];
        let mut needs = self.catalogued(id);
        match (object.group(), object.kind()) {
            ("helm.toolkit.fluxcd.io", "HelmRelease") | ("kustomize.toolkit.fluxcd.io", "Kustomization") => {
                for (index, target) in spec["dependsOn"].items().iter().enumerate() {
                    // With `readyExpr` the target need not be ready.
                    let until = if target["readyExpr"].is_null() { Milestone::Ready } else { Milestone::Applied };
                    let namespace = target["namespace"].as_str().or(release.namespace(id));
                    let providers = release.find(object.group(), object.kind(), target["name"].text(), namespace);
                    let need = Need::ready(field!["spec", "dependsOn", index], "depends on", providers);
                    needs.push(Need { cause: NeedCause::DependsOn, until, ..need });
                }
            }
            ("autoscaling", "HorizontalPodAutoscaler") => {
                let metrics = spec["metrics"].items();
                if metrics.is_empty() || metrics.iter().any(|metric| metric["type"].text().ends_with("Resource")) {
                    let api = release.find("apiregistration.k8s.io", "APIService", "v1beta1.metrics.k8s.io", None);
                    needs.push(Need::ready(field!["spec", "metrics"], "reads its metrics from", api));
                }
                needs.push(Need::applied(field!["spec", "scaleTargetRef"], "scales", release.scale_target(id)));
            }
            ("apps", "StatefulSet") => {
                for (index, claim) in spec["volumeClaimTemplates"].items().iter().enumerate() {
                    let classes =
                        release.find("storage.k8s.io", "StorageClass", claim["spec"]["storageClassName"].text(), None);
                    needs.push(Need::applied(
                        field!["spec", "volumeClaimTemplates", index],
                        "makes claims of",
                        classes,
                    ));
                }
            }
            ("apiregistration.k8s.io", "APIService") => {
                let (services, backends) = release.serving(&spec["service"]);
                needs.push(Need::ready(field!["spec", "service"], "is served by", backends));
                needs.push(Need::applied(field!["spec", "service"], "is reached through", services));
            }
            _ => {}
        }
        needs
    }

    fn catalogued(&self, id: Id) -> Vec<Need> {
        let release = self.release;
        let Some(entry) = release.entry(id) else { return Vec::new() };
        let mut needs = Vec::new();
        let is_held = |link: &Link, kind: &str| release.of_kind(&link.group, kind).next().is_some();
        let can_be_met =
            |link: &&Link| link.kinds.iter().any(|kind| is_held(link, kind) || self.products.0.contains_key(kind));
        for target in entry.needs.iter().filter(can_be_met).flat_map(|link| release.targets(id, link)) {
            let direct = release.resolve(&target);
            needs.push(match target.kinds[..] {
                [kind] if direct.is_empty() => {
                    self.named(field!["spec"], "needs", target.group, kind, &target.name, target.namespace.as_deref())
                }
                _ => Need::ready(field!["spec"], "needs", direct),
            });
        }
        if let Some(link) = entry.class.as_ref().filter(|link| link.kinds.iter().any(|kind| is_held(link, kind))) {
            let class = release.class(id);
            let classes = link
                .kinds
                .iter()
                .flat_map(|kind| release.find(&link.group, kind, class.name().unwrap_or_default(), None));
            needs.push(Need::ready(field!["spec"], "belongs to", classes.collect()));
        }
        needs
    }
}
