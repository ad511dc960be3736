//! The objects that deploy others.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use crate::base::secrets::without_credentials;
use crate::manifest::{Fields, Object};
use crate::model::release::Waiter;
use crate::render::chart::ChartContents;
use crate::render::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnerKind {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
    ResourceSet,
    FluxInstance,
}

/// Each kind of owner, with its API group and its name there.
const KINDS: [(OwnerKind, &str, &str); 6] = [
    (OwnerKind::Kustomization, "kustomize.toolkit.fluxcd.io", "Kustomization"),
    (OwnerKind::HelmRelease, "helm.toolkit.fluxcd.io", "HelmRelease"),
    (OwnerKind::Application, "argoproj.io", "Application"),
    (OwnerKind::ApplicationSet, "argoproj.io", "ApplicationSet"),
    (OwnerKind::ResourceSet, "fluxcd.controlplane.io", "ResourceSet"),
    (OwnerKind::FluxInstance, "fluxcd.controlplane.io", "FluxInstance"),
];

impl OwnerKind {
    pub fn of(object: &Object) -> Option<Self> {
        let (kind, ..) = KINDS.into_iter().find(|(_, group, name)| object.is(group, name))?;
        (kind != Self::FluxInstance || object["spec"]["sync"].is_object()).then_some(kind)
    }

    pub fn waiter(self) -> Waiter {
        match self {
            Self::Kustomization | Self::ResourceSet | Self::FluxInstance => Waiter::FluxKustomize,
            Self::HelmRelease => Waiter::FluxHelm,
            Self::Application | Self::ApplicationSet => Waiter::Argocd,
        }
    }

    /// Whether `--waiter`, if it is given, names this kind's tool. Either waiter of Flux stands for both.
    pub fn is_followed(self, demanded: &[Waiter]) -> bool {
        let is_flux = |waiter: Waiter| matches!(waiter, Waiter::FluxHelm | Waiter::FluxKustomize);
        demanded.is_empty()
            || demanded.iter().any(|&named| named == self.waiter() || is_flux(named) && is_flux(self.waiter()))
    }

    /// Whether it makes its objects from its own fields.
    pub fn is_set(self) -> bool {
        matches!(self, Self::ApplicationSet | Self::ResourceSet | Self::FluxInstance)
    }

    /// Whether one of Flux's own controllers applies it.
    pub fn is_flux(self) -> bool {
        matches!(self, Self::Kustomization | Self::HelmRelease)
    }
}

/// An object's name within one cluster. The namespace is empty where it is not known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectName {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl ObjectName {
    pub fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self { kind: kind.to_owned(), namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub fn of(object: &Object, default_namespace: Option<&str>) -> Self {
        Self::new(object.kind(), object.namespace().or(default_namespace).unwrap_or_default(), object.name())
    }

    /// The target of a reference in this object. A kind or a namespace that it leaves out is this object's.
    pub fn refer(&self, reference: &Value) -> Self {
        let kind = reference["kind"].stated().unwrap_or(&self.kind);
        Self::new(kind, reference["namespace"].stated().unwrap_or(&self.namespace), reference["name"].text())
    }

    /// Whether both may name one object.
    pub fn may_be(&self, other: &Self) -> bool {
        let unknown = self.namespace.is_empty() || other.namespace.is_empty();
        self.kind == other.kind && self.name == other.name && (unknown || self.namespace == other.namespace)
    }

    /// Whether the name holds a variable whose value is not known.
    pub fn is_unresolved(&self) -> bool {
        self.name.contains("${") || self.namespace.contains("${")
    }
}

/// `Kind/namespace/name`, as Flux writes it.
impl fmt::Display for ObjectName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(formatter, "{}/{}", self.kind, self.name),
            namespace => write!(formatter, "{}/{namespace}/{}", self.kind, self.name),
        }
    }
}

/// The kinds of owner that a chart's text shows it may write.
pub fn may_write_owners(chart: &ChartContents) -> Vec<OwnerKind> {
    let written =
        KINDS.into_iter().filter(|(_, group, name)| chart.may_write(name) && chart.mentions(&format!("{group}/v")));
    written.map(|(kind, ..)| kind).collect()
}

#[derive(Clone, Debug)]
pub struct Owner {
    pub object: Object,
    pub kind: OwnerKind,
    pub key: ObjectName,
}

/// How long an owner waits, and the field that says so unless that is the default.
pub struct OwnerTimeout {
    pub duration: Duration,
    pub field: Option<&'static [&'static str]>,
}

impl Owner {
    pub fn new(object: &Object, default_namespace: Option<&str>) -> Option<Self> {
        Some(Self {
            kind: OwnerKind::of(object)?,
            key: ObjectName::of(object, default_namespace),
            object: object.clone(),
        })
    }

    pub fn spec(&self) -> &Value {
        &self.object["spec"]
    }

    /// An owner that names no source is a patch, and deploys nothing until an overlay merges it with the rest.
    pub fn names_source(&self) -> bool {
        let spec = self.spec();
        let sources = ["sourceRef", "chartRef", "sourceHydrator"].map(|field| &spec[field]);
        let chart = &spec["chart"]["spec"];
        let nested = [&chart["sourceRef"], &chart["url"], &spec["source"]["repoURL"], &spec["sources"][0]];
        self.kind.is_set() || sources.into_iter().chain(nested).any(|source| !source.is_null())
    }

    /// The name or address of the cluster that it deploys to, unless that is the cluster it lives in.
    pub fn remote_cluster(&self) -> Option<String> {
        let spec = self.spec();
        let names = [
            &spec["kubeConfig"]["secretRef"]["name"],
            &spec["kubeConfig"]["configMapRef"]["name"],
            &spec["destination"]["name"],
            &spec["destination"]["server"],
        ];
        let name = names.into_iter().find_map(Fields::stated)?;
        let is_local = name == "in-cluster" || name.starts_with("https://kubernetes.default.svc");
        (!is_local).then(|| without_credentials(name))
    }

    /// For a HelmRelease, the longer of its install and upgrade timeouts.
    pub fn timeout(&self) -> Option<OwnerTimeout> {
        let stated = |field: &'static [&'static str]| {
            let text = field.iter().fold(self.object.value(), |value, key| &value[*key]).as_str()?;
            Some(OwnerTimeout { duration: humantime::parse_duration(text).ok()?, field: Some(field) })
        };
        match self.kind {
            OwnerKind::HelmRelease => {
                let default = || OwnerTimeout { duration: Duration::from_secs(300), field: None };
                [&["spec", "install", "timeout"][..], &["spec", "upgrade", "timeout"]]
                    .map(|field| stated(field).or_else(|| stated(&["spec", "timeout"])).unwrap_or_else(default))
                    .into_iter()
                    .max_by_key(|timeout| timeout.duration)
            }
            OwnerKind::Kustomization => {
                const MARGIN: Duration = Duration::from_secs(30);
                let from_interval = || {
                    let interval = stated(&["spec", "interval"])?.duration;
                    Some(OwnerTimeout { duration: interval.saturating_sub(MARGIN), field: None })
                };
                let timeout = stated(&["spec", "timeout"]).or_else(from_interval)?;
                Some(OwnerTimeout { duration: timeout.duration.max(MARGIN), ..timeout })
            }
            _ => None,
        }
    }

    /// The settings that decide when it is applied, and what it waits for.
    pub fn ordering(&self) -> [&Value; 4] {
        let wave = &self.object["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"];
        [&self.spec()["dependsOn"], &self.spec()["wait"], &self.spec()["healthChecks"], wave]
    }

    /// The setting under which a HelmRelease that fails is tried again without end.
    pub fn endless_retry(&self) -> Option<String> {
        ["upgrade", "install"].into_iter().filter(|_| self.kind == OwnerKind::HelmRelease).find_map(|action| {
            let settings = &self.spec()[action];
            if settings["strategy"]["name"] == "RetryOnFailure" {
                return Some(format!("{action}.strategy.name: RetryOnFailure"));
            }
            let retries = settings["remediation"]["retries"].as_i64().filter(|retries| *retries < 0)?;
            Some(format!("{action}.remediation.retries: {retries}"))
        })
    }
}

/// The name that helm-controller gives the Helm release of a HelmRelease.
pub fn release_name(release: &Object) -> String {
    const MAX_LENGTH: usize = 53;
    let name = match (release["spec"]["releaseName"].text(), release["spec"]["targetNamespace"].text()) {
        ("", "") => release.name().to_owned(),
        ("", namespace) => format!("{namespace}-{}", release.name()),
        (stated, _) => stated.to_owned(),
    };
    match name.get(..MAX_LENGTH - 13).filter(|_| name.len() > MAX_LENGTH) {
        Some(start) => format!("{start}-{}", &digest(&name)[..12]),
        None => name,
    }
}

/// The default namespace of what a Flux object applies. Unlike a HelmRelease's, a Kustomization's own is not used.
pub fn target_namespace(owner: &Object) -> Option<&str> {
    let stated = owner["spec"]["targetNamespace"].stated();
    stated.or(owner.namespace().filter(|_| owner.kind() == "HelmRelease"))
}
