//! What the rest of a cluster's repository shows of that cluster, and so which warnings it refutes.

use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use serde_json::Value;

use super::pods::{Pods, script};
use super::{Id, OtherObjects, Release};
use crate::base::memo::Memo;
use crate::catalog::{Catalog, IngressController};
use crate::manifest::{Fields, Object};

const DEFAULT_CLASS: &str = "ingressclass.kubernetes.io/is-default-class";

/// All units of one cluster share it, so that each question is answered once.
#[derive(Default)]
pub struct ClusterRepository {
    /// What the cluster's owners deploy, and what is applied without an owner.
    objects: Vec<Arc<OtherObjects>>,
    /// The names of the charts that are deployed there, and whose objects are not in sight.
    unseen_charts: HashSet<String>,
    /// By the arguments of [`ClusterRepository::class_publishes`].
    publishes_by_class: Memo<(Option<String>, Option<usize>), bool>,
    /// The settings of the workloads that run each program.
    installs: Memo<String, Arc<[String]>>,
    has_untainted_node: OnceLock<bool>,
}

impl std::fmt::Debug for ClusterRepository {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("ClusterRepository").finish_non_exhaustive()
    }
}

impl Release<'_> {
    /// Whether the cluster's repository shows a controller that gives this Ingress or Service an address.
    pub(super) fn has_address_publisher(&self, id: Id) -> bool {
        let Some(cluster) = &self.unit.cluster else { return false };
        let (object, catalog) = (self.object(id), &self.settings.catalog);
        match (object.group(), object.kind()) {
            ("", "Service") => catalog
                .products(|lists| &lists.address_pools)
                .any(|pool| cluster.of_kind(&pool.group, &pool.kind).next().is_some()),
            ("networking.k8s.io" | "extensions", "Ingress") => {
                let annotations = object["metadata"]["annotations"].entries().map(|(key, _)| key).collect::<Vec<_>>();
                let is_addressed = |product: &IngressController| {
                    let prefix = product.annotation_prefix.as_ref();
                    prefix.is_some_and(|prefix| annotations.iter().any(|key| key.starts_with(prefix)))
                };
                let addressed = catalog.products(|lists| &lists.ingress_controllers).position(is_addressed);
                let key = (self.class(id).name().map(str::to_owned), addressed);
                cluster.publishes_by_class.get(&key, || cluster.class_publishes(key.0.as_deref(), addressed, catalog))
            }
            _ => false,
        }
    }
}

impl ClusterRepository {
    pub fn new(objects: Vec<Arc<OtherObjects>>, unseen_charts: HashSet<String>) -> Self {
        Self { objects, unseen_charts, ..Self::default() }
    }

    /// Whether some workload runs with no toleration for a taint of the cluster's own.
    pub fn has_untainted_node(&self) -> bool {
        let needs_untainted_node = |workload: &Object| {
            let is_built_in = |toleration: &Value| toleration["key"].text().starts_with("node.kubernetes.io/");
            let runs = |pods: &Pods| workload.kind() != "DaemonSet" && pods.replicas() > 0;
            Pods::of(workload)
                .filter(runs)
                .is_some_and(|pods| pods.spec()["tolerations"].items().iter().all(is_built_in))
        };
        *self.has_untainted_node.get_or_init(|| !self.workloads(needs_untainted_node).is_empty())
    }

    fn of_kind<'a>(&'a self, group: &'a str, kind: &'a str) -> impl Iterator<Item = &'a Object> {
        self.objects.iter().flat_map(move |objects| objects.of_kind(group, kind))
    }

    fn workloads(&self, test: impl Fn(&Object) -> bool) -> Vec<&Object> {
        let kinds = ["Deployment", "StatefulSet", "DaemonSet"];
        let rendered = self.objects.iter().flat_map(|objects| kinds.map(|kind| objects.rendered_so_far("apps", kind)));
        let found: Vec<&Object> = rendered.flatten().filter(|workload| test(workload)).collect();
        if !found.is_empty() {
            return found;
        }
        // This look-up has nearly every chart rendered, so it comes last.
        kinds.into_iter().flat_map(|kind| self.of_kind("apps", kind)).filter(|workload| test(workload)).collect()
    }

    /// With no `name`, the class is the default one. `addressed` is the position of the product that the Ingress's
    /// annotations are for.
    fn class_publishes(&self, name: Option<&str>, addressed: Option<usize>, catalog: &Catalog) -> bool {
        let (group, kind) = ("networking.k8s.io", "IngressClass");
        let class = match name {
            Some(name) => self.objects.iter().find_map(|objects| objects.named(group, kind, name).next()),
            None => self.of_kind(group, kind).find(|class| class.annotation(DEFAULT_CLASS) == Some("true")),
        };
        let mut products = catalog.products(|lists| &lists.ingress_controllers);
        if let Some(class) = class {
            let controller = class["spec"]["controller"].text();
            let product = products.find(|product| controller.contains(&product.controller));
            return product.is_some_and(|product| self.publishes(product, controller));
        }
        products.enumerate().any(|(position, product)| {
            if addressed == Some(position) || product.classes.iter().any(|usual| Some(usual.as_str()) == name) {
                return self.publishes(product, name.unwrap_or(&product.controller));
            }
            // A chart that was not rendered may give its class any name.
            self.has_unseen_chart_of(product)
        })
    }

    fn has_unseen_chart_of(&self, product: &IngressController) -> bool {
        product.charts.iter().any(|chart| self.unseen_charts.contains(chart))
    }

    /// Where a product is installed more than once, an argument that ends in `=class` tells which one is meant.
    fn publishes(&self, product: &IngressController, class: &str) -> bool {
        let Some(program) = &product.program else { return true };
        if self.has_unseen_chart_of(product) {
            return true;
        }
        let installs = self.installs.get(program, || {
            let workloads = self.workloads(|workload| settings_of(workload).contains(program));
            workloads.into_iter().map(settings_of).collect()
        });
        let mut installs = Vec::from_iter(installs.iter());
        let argument = format!("={} ", class.to_lowercase());
        if installs.iter().any(|settings| settings.contains(&argument)) {
            installs.retain(|settings| settings.contains(&argument));
        }
        installs.iter().any(|settings| {
            product.enabled_by.as_ref().is_none_or(|word| settings.contains(word))
                && product.silenced_by.as_ref().is_none_or(|word| !settings.contains(word))
        })
    }
}

/// The images, commands and variables of a workload, in lower case and each followed by a space.
fn settings_of(workload: &Object) -> String {
    let mut text = String::new();
    for (_, _, container) in Pods::of(workload).into_iter().flat_map(Pods::containers) {
        text += &format!("{} {} ", container["image"].text(), script(container));
        for variable in container["env"].items() {
            text += &format!("{}={} ", variable["name"].text(), variable["value"].text());
        }
    }
    text.to_lowercase()
}
