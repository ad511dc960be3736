//! The objects that deploy others.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use super::digest;
use crate::manifest::{Fields, Object};
use crate::model::release::Waiter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
    ResourceSet,
    FluxInstance,
}

impl Kind {
    pub fn of(object: &Object) -> Option<Self> {
        let (kind, group) = match object.kind() {
            "Kustomization" => (Self::Kustomization, "kustomize.toolkit.fluxcd.io"),
            "HelmRelease" => (Self::HelmRelease, "helm.toolkit.fluxcd.io"),
            "Application" => (Self::Application, "argoproj.io"),
            "ApplicationSet" => (Self::ApplicationSet, "argoproj.io"),
            "ResourceSet" => (Self::ResourceSet, "fluxcd.controlplane.io"),
            "FluxInstance" if object["spec"]["sync"].is_object() => (Self::FluxInstance, "fluxcd.controlplane.io"),
            _ => return None,
        };
        (object.group() == group).then_some(kind)
    }

    pub fn waiter(self) -> Waiter {
        match self {
            Self::Kustomization | Self::ResourceSet | Self::FluxInstance => Waiter::FluxKustomize,
            Self::HelmRelease => Waiter::FluxHelm,
            Self::Application | Self::ApplicationSet => Waiter::Argocd,
        }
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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self { kind: kind.to_owned(), namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub fn of(object: &Object, default_namespace: Option<&str>) -> Self {
        Self::new(object.kind(), object.namespace().or(default_namespace).unwrap_or_default(), object.name())
    }

    /// What a reference with a name, and perhaps a kind and a namespace, means in the object of this key.
    pub fn refer(&self, reference: &Value) -> Self {
        let own = |field: &str| reference[field].as_str().filter(|text| !text.is_empty());
        Self::new(
            own("kind").unwrap_or(&self.kind),
            own("namespace").unwrap_or(&self.namespace),
            reference["name"].text(),
        )
    }

    /// Whether both may name one object.
    pub fn may_be(&self, other: &Self) -> bool {
        let unknown = self.namespace.is_empty() || other.namespace.is_empty();
        self.kind == other.kind && self.name == other.name && (unknown || self.namespace == other.namespace)
    }

    /// It holds a variable whose value is not known.
    pub fn is_unresolved(&self) -> bool {
        self.name.contains("${") || self.namespace.contains("${")
    }
}

/// `Kind/namespace/name`, as Flux writes it.
impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(formatter, "{}/{}", self.kind, self.name),
            namespace => write!(formatter, "{}/{namespace}/{}", self.kind, self.name),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Owner {
    pub object: Object,
    pub kind: Kind,
    pub key: Key,
}

/// How long an owner waits, and the field that says so unless that is the default.
pub struct Timeout {
    pub duration: Duration,
    pub field: Option<&'static [&'static str]>,
}

impl Owner {
    pub fn new(object: &Object, default_namespace: Option<&str>) -> Option<Self> {
        Some(Self { kind: Kind::of(object)?, key: Key::of(object, default_namespace), object: object.clone() })
    }

    pub fn spec(&self) -> &Value {
        &self.object["spec"]
    }

    /// One that names none is a patch, and deploys nothing until an overlay merges it with the rest.
    pub fn names_source(&self) -> bool {
        let spec = self.spec();
        let sources = ["sourceRef", "chartRef", "sourceHydrator"].map(|field| &spec[field]);
        let nested = [&spec["chart"]["spec"]["sourceRef"], &spec["source"]["repoURL"], &spec["sources"][0]];
        self.kind.is_set() || sources.into_iter().chain(nested).any(|source| !source.is_null())
    }

    /// What tells the cluster that it deploys to from others, unless that is the one that it lives in.
    pub fn remote_cluster(&self) -> Option<String> {
        let spec = self.spec();
        let names = [
            &spec["kubeConfig"]["secretRef"]["name"],
            &spec["kubeConfig"]["configMapRef"]["name"],
            &spec["destination"]["name"],
            &spec["destination"]["server"],
        ];
        let name = names.into_iter().map(Fields::text).find(|name| !name.is_empty())?;
        let is_local = name == "in-cluster" || name.starts_with("https://kubernetes.default.svc");
        (!is_local).then(|| crate::repo::kustomize::redacted(name))
    }

    /// The longer of the install's and the upgrade's.
    pub fn timeout(&self) -> Option<Timeout> {
        let stated = |field: &'static [&'static str]| {
            let text = field.iter().fold(self.object.value(), |value, key| &value[*key]).as_str()?;
            Some(Timeout { duration: humantime::parse_duration(text).ok()?, field: Some(field) })
        };
        match self.kind {
            Kind::HelmRelease => {
                let default = || Timeout { duration: Duration::from_secs(300), field: None };
                [&["spec", "install", "timeout"][..], &["spec", "upgrade", "timeout"]]
                    .map(|field| stated(field).or_else(|| stated(&["spec", "timeout"])).unwrap_or_else(default))
                    .into_iter()
                    .max_by_key(|timeout| timeout.duration)
            }
            Kind::Kustomization => {
                const MARGIN: Duration = Duration::from_secs(30);
                let from_interval = || {
                    let interval = stated(&["spec", "interval"])?.duration;
                    Some(Timeout { duration: interval.saturating_sub(MARGIN), field: None })
                };
                let timeout = stated(&["spec", "timeout"]).or_else(from_interval)?;
                Some(Timeout { duration: timeout.duration.max(MARGIN), ..timeout })
            }
            _ => None,
        }
    }

    /// The setting under which a HelmRelease that fails is tried again without end.
    pub fn endless_retry(&self) -> Option<String> {
        ["upgrade", "install"].into_iter().filter(|_| self.kind == Kind::HelmRelease).find_map(|action| {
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
    const HELMS_LIMIT: usize = 53;
    let name = match (release["spec"]["releaseName"].text(), release["spec"]["targetNamespace"].text()) {
        ("", "") => release.name().to_owned(),
        ("", namespace) => format!("{namespace}-{}", release.name()),
        (stated, _) => stated.to_owned(),
    };
    match name.get(..HELMS_LIMIT - 13).filter(|_| name.len() > HELMS_LIMIT) {
        Some(start) => format!("{start}-{}", &digest(&name)[..12]),
        None => name,
    }
}

/// Where a Flux object puts what names no namespace. A Kustomization's own namespace has no say in that.
pub fn target_namespace(owner: &Object) -> Option<&str> {
    let stated = owner["spec"]["targetNamespace"].as_str().filter(|name| !name.is_empty());
    stated.or(owner.namespace().filter(|_| owner.kind() == "HelmRelease"))
}
