//! What must be in place before the API server accepts an object at all.

use super::NeedFinder;
use crate::manifest::{FieldPath, field};
use crate::model::release::{Id, is_built_in};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GateKind {
    Namespace,
    Crd,
    AggregatedApi,
    /// A fail-closed admission webhook of this name. It blocks requests only once its configuration is applied.
    Webhook(String),
}

#[derive(Clone, Debug)]
pub struct Gate {
    pub kind: GateKind,
    /// The Namespace, CRD, APIService or webhook configuration.
    pub prerequisite: Id,
    /// The field of `prerequisite` that matches the gated object.
    pub field: FieldPath,
    /// The Services that the API server calls, and the workloads behind them, one of which must be ready.
    pub services: Vec<Id>,
    pub backends: Vec<Id>,
}

impl Gate {
    fn plain(kind: GateKind, prerequisite: Id, field: FieldPath) -> Self {
        Self { kind, prerequisite, field, services: Vec::new(), backends: Vec::new() }
    }
}

impl NeedFinder<'_, '_> {
    pub(super) fn gates(&self, id: Id) -> Vec<Gate> {
        let release = self.release;
        let object = release.object(id);
        let mut gates = self.webhooks.on_object(release, id);
        if !is_built_in(object.group()) {
            gates.extend(self.definition(id));
        }
        // The deploy's target namespace must exist before it starts, so it is no gate even if the release declares it.
        if let Some(name) = object.namespace().filter(|name| release.unit.namespace.as_deref() != Some(name))
            && let Some(&namespace) = release.find("", "Namespace", name, None).first()
            && !release.is_cluster_scoped(id)
        {
            gates.push(Gate::plain(GateKind::Namespace, namespace, field!["metadata", "name"]));
        }
        gates
    }

    fn definition(&self, id: Id) -> Option<Gate> {
        let release = self.release;
        let object = release.object(id);
        if let Some(crd) = release.own_crd(object.group(), object.kind()) {
            let installed = release.settings.facts.has_crd(object.group(), object.kind()) == Some(true);
            return (!installed).then(|| Gate::plain(GateKind::Crd, crd, field!["spec", "names", "kind"]));
        }
        let name = format!("{}.{}", object.version(), object.group());
        let prerequisite = *release.find("apiregistration.k8s.io", "APIService", &name, None).first()?;
        let (services, backends) = release.serving(&release.object(prerequisite)["spec"]["service"]);
        Some(Gate { kind: GateKind::AggregatedApi, prerequisite, field: field!["spec", "service"], services, backends })
    }
}
