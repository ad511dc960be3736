//! Whether a chart that has not been rendered may use or provide an object of another deploy, judged by its text.

use crate::manifest::{Fields, Object};
use crate::model::release::SoughtObject;
use crate::render::chart::ChartContents;

/// Whether adding or altering an object of this kind can give another deploy a finding. Other kinds can only take one away.
pub fn is_shared_kind(kind: &str) -> bool {
    const KINDS: [&str; 7] = [
        "AppProject",
        "CustomResourceDefinition",
        "LimitRange",
        "Namespace",
        "PersistentVolume",
        "PersistentVolumeClaim",
        "ResourceQuota",
    ];
    KINDS.contains(&kind) || ["Class", "Issuer", "Store"].iter().any(|ending| kind.ends_with(ending))
}

/// `namespace` is the one that the object goes to.
pub fn may_use(chart: &ChartContents, object: &Object, namespace: Option<&str>) -> bool {
    match object.kind() {
        "CustomResourceDefinition" => chart.mentions(object["spec"]["group"].text()),
        "LimitRange" | "ResourceQuota" => namespace.is_none_or(|namespace| chart.mentions(namespace)),
        // These apply without being named: a default class, a volume that fits, Argo CD's settings.
        kind if kind.ends_with("Class") || matches!(kind, "AppProject" | "PersistentVolume") => true,
        _ => object.name() == "argocd-cm" || chart.mentions(object.name()),
    }
}

pub fn may_provide(chart: &ChartContents, sought: &SoughtObject) -> bool {
    chart.may_write(&sought.kind) && sought.namespace.as_ref().is_none_or(|namespace| chart.mentions(namespace))
}
