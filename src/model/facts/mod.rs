//! What `waitlint facts` recorded about a cluster. Accessors return `None` for anything that it could not read.

mod file;
mod lookup;
mod outline;
mod placement;
mod update;

use std::sync::{Arc, OnceLock};

pub use file::{Address, Class, ClusterWebhook, FactsFile, Flux, kind_key};
pub use lookup::{FactsLookup, HOSTNAME, is_open};
pub use outline::CrdOutline;
pub use placement::{NamespaceFacts, NodeGroup, PER_NODE, Taint};
pub use update::FactsText;

use crate::manifest::{Object, Source};

/// Cheap to clone. In the default, everything is unknown.
#[derive(Clone, Debug, Default)]
pub struct Facts(Arc<FactsFile>, Arc<OnceLock<FactsLookup>>);

impl From<FactsFile> for Facts {
    fn from(file: FactsFile) -> Self {
        Self(Arc::new(file), Arc::default())
    }
}

impl Facts {
    pub fn read(source: &Arc<Source>) -> miette::Result<Self> {
        Ok(FactsFile::read(source)?.into())
    }

    pub fn file(&self) -> &FactsFile {
        &self.0
    }

    pub fn lookup(&self) -> &FactsLookup {
        self.1.get_or_init(|| FactsLookup::of(&self.0))
    }

    /// A Namespace with its quotas, limit ranges and network policies. Empty where it is unknown.
    pub fn namespace(&self, name: &str) -> Vec<Object> {
        self.0.namespaces.get(name).map(|namespace| namespace.objects(name)).unwrap_or_default()
    }

    /// The cluster's classes of one kind, such as StorageClass.
    pub fn classes(&self, kind: &str) -> Option<&[Class]> {
        self.0.classes.get(kind).map(Vec::as_slice)
    }

    /// Whether a Service (of type LoadBalancer), Ingress or Gateway of this class gets an address.
    pub fn publishes_address(&self, kind: &str, class: Option<&str>) -> Option<bool> {
        let recorded = |class: Option<&str>| {
            let matches = |address: &&Address| address.kind == kind && address.class.as_deref() == class;
            self.0.addresses.iter().find(matches).map(|address| address.published)
        };
        // A new Ingress that names no class gets the default class, even if older Ingresses have none.
        match class.or_else(|| self.default_class(&format!("{kind}Class"))) {
            Some(class) => recorded(Some(class)),
            None => recorded(None),
        }
    }

    fn default_class(&self, kind: &str) -> Option<&str> {
        let mut defaults = self.classes(kind)?.iter().filter(|class| class.default);
        defaults.next().filter(|_| defaults.next().is_none()).map(|class| class.name.as_str())
    }

    /// How many separate controllers write the status of this kind.
    pub fn controllers_of(&self, group: &str, kind: &str) -> Option<usize> {
        self.0.controllers.get(&kind_key(group, kind)).copied()
    }

    pub fn has_crd(&self, group: &str, kind: &str) -> Option<bool> {
        Some(self.0.crds.as_ref()?.contains_key(&kind_key(group, kind)))
    }

    /// The outline of the kind's CRD: enough for [`crate::catalog::infer`].
    pub fn crd(&self, group: &str, kind: &str) -> Option<Object> {
        Some(self.0.crds.as_ref()?.get(&kind_key(group, kind))?.to_crd(group, kind))
    }

    /// Overrides the cluster's Flux controller versions with those that the user has configured.
    pub fn with_flux(mut self, helm: Option<semver::Version>, kustomize: Option<semver::Version>) -> Self {
        let flux = &mut Arc::make_mut(&mut self.0).flux;
        flux.helm_controller = helm.or(flux.helm_controller.take());
        flux.kustomize_controller = kustomize.or(flux.kustomize_controller.take());
        self
    }

    /// `GROUP/VERSION` and `GROUP/VERSION/Kind` for each version that a CRD serves, as Helm's capabilities list them.
    pub fn api_versions(&self) -> Vec<String> {
        let mut served = std::collections::BTreeSet::new();
        for (key, outline) in self.0.crds.iter().flatten() {
            let (kind, group) = key.split_once('.').unwrap_or_default();
            served.extend(
                outline.versions().flat_map(|name| [format!("{group}/{name}"), format!("{group}/{name}/{kind}")]),
            );
        }
        served.into_iter().collect()
    }

    pub fn helm_controller(&self) -> Option<semver::Version> {
        self.0.flux.helm_controller.clone()
    }

    pub fn kustomize_controller(&self) -> Option<semver::Version> {
        self.0.flux.kustomize_controller.clone()
    }

    /// helm-controller is known to run with the `UseHelm3Defaults` gate.
    pub fn helm3_defaults(&self) -> bool {
        self.0.flux.use_helm3_defaults == Some(true)
    }
}
