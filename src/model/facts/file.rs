//! The stored form of the facts. `docs/formats.md` describes it, and a file of version 1 must always open.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use semver::Version;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{CrdOutline, NamespaceFacts, NodeGroup};
use crate::base::text::printable;
use crate::manifest::{Fields, Source};

/// Each version adds sections to the one before, and changes none.
pub(super) const VERSION: u64 = 3;
const CLASS_KINDS: &[&str] = &["GatewayClass", "IngressClass", "PriorityClass", "RuntimeClass", "StorageClass"];
const DEFAULT_MARKS: [&str; 3] = [
    "ingressclass.kubernetes.io/is-default-class",
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
];
const ADDRESS_KINDS: &[&str] = &["Gateway", "Ingress", "Service"];
const WRITE_AGAIN: &str =
    "correct it, or delete it and write it with `waitlint facts --output FILE`, adding `--from` for a dump of objects";

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FactsFile {
    version: FactsVersion,
    /// The API server's version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient_version", serialize_with = "version_text")]
    pub kubernetes: Option<Version>,
    /// By the kind of class. An empty list says that the cluster has none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub classes: BTreeMap<String, Vec<Class>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub addresses: Vec<Address>,
    /// By [`kind_key`].
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub controllers: BTreeMap<String, usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub flux: Flux,
    /// The storage classes that PersistentVolumes name. Such a volume can serve a claim whose class does not exist.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub volume_classes: Option<BTreeSet<String>>,
    /// Empty if the nodes are unknown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<NodeGroup>,
    /// A node autoscaler may add nodes on demand.
    #[serde(default, skip_serializing_if = "is_default")]
    pub autoscaled: bool,
    /// A mutating webhook or policy changes pods at admission.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mutates_pods: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub namespaces: BTreeMap<String, NamespaceFacts>,
    /// The name of every namespace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub all_namespaces: Option<BTreeSet<String>>,
    /// The admission webhooks that fail closed, and are not known to have a backend.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub webhooks: Vec<ClusterWebhook>,
    /// The API groups that an APIService serves. Where present, it is complete.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aggregated_groups: Option<BTreeSet<String>>,
    /// By [`kind_key`], the kinds of which the cluster has objects, and none with a status.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub without_status: BTreeSet<String>,
    /// By [`kind_key`]. If present, this lists every CRD of the cluster.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crds: Option<BTreeMap<String, CrdOutline>>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(transparent)]
struct FactsVersion(u64);

impl Default for FactsVersion {
    fn default() -> Self {
        Self(VERSION)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Class {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: bool,
    /// A StorageClass whose claims stay Pending until a pod mounts them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub waits_for_consumer: bool,
}

impl Class {
    pub fn of(class: &Value) -> Self {
        let mut annotations = class["metadata"]["annotations"].entries();
        Self {
            name: class["metadata"]["name"].text().to_owned(),
            default: annotations.any(|(key, value)| DEFAULT_MARKS.contains(&key.as_str()) && value == "true"),
            waits_for_consumer: class["volumeBindingMode"] == "WaitForFirstConsumer",
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Address {
    pub kind: String,
    /// Absent for objects that name no class.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    pub published: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterWebhook {
    /// `KIND/NAME` of the object that registers it.
    pub configuration: String,
    /// Its Service is known to have no ready pod. Otherwise nothing showed either way.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unserved: bool,
    /// Its `name`, `rules`, selectors, `matchConditions` and `clientConfig.service`.
    pub webhook: serde_json::Value,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Flux {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient_version", serialize_with = "version_text")]
    pub helm_controller: Option<Version>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "lenient_version", serialize_with = "version_text")]
    pub kustomize_controller: Option<Version>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub use_helm3_defaults: Option<bool>,
}

/// Accepts a leading `v`, as in an image's tag.
fn lenient_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Version>, D::Error> {
    let Some(text) = Option::<String>::deserialize(deserializer)? else { return Ok(None) };
    let version = text.trim().trim_start_matches('v').parse();
    version.map(Some).map_err(|_| D::Error::custom(format!("`{text}` is not a version such as 1.5.0")))
}

fn version_text<S: Serializer>(version: &Option<Version>, serializer: S) -> Result<S::Ok, S::Error> {
    version.as_ref().map(Version::to_string).serialize(serializer)
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("cannot read the cluster facts in {file}: {cause}")]
pub struct FactsError {
    file: String,
    cause: String,
    #[help]
    help: &'static str,
}

/// `Kind.group`, as in `--policy`.
pub fn kind_key(group: &str, kind: &str) -> String {
    if group.is_empty() { kind.to_owned() } else { format!("{kind}.{group}") }
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl FactsFile {
    pub(super) fn read(source: &Source) -> Result<Self, FactsError> {
        let refuse = |cause: String, help| FactsError {
            file: printable(source.name()).into_owned(),
            cause: printable(&cause).into_owned(),
            help,
        };
        let parsed = parse::<Self>(source.text());
        // On a parse error, check the version first: a newer format has unknown fields.
        let version = match &parsed {
            Ok(file) => Ok(Some(file.version.0)),
            Err(_) => {
                parse::<Value>(source.text()).map(|file| file.get("version").map(|it| it.as_u64().unwrap_or(VERSION)))
            }
        };
        match version {
            Ok(None) => {
                return Err(refuse(
                    "it has no `version`".into(),
                    "write one with `waitlint facts --output FILE`, and add `--from` for a dump of objects",
                ));
            }
            Ok(Some(version)) if !(1..=VERSION).contains(&version) => {
                let cause = format!("it is of version {version}, and this waitlint reads versions 1 to {VERSION}");
                return Err(refuse(cause, "upgrade waitlint, or delete the file and write it again with this one"));
            }
            Ok(Some(_)) | Err(_) => {}
        }
        let file = parsed
            .map_err(|error| refuse(error.render_with_formatter(&serde_saphyr::UserMessageFormatter), WRITE_AGAIN))?;
        file.validate().map_err(|cause| refuse(cause, WRITE_AGAIN))?;
        Ok(file)
    }

    /// Whether a kind of this group can only come from a CRD. Files before version 3 say nothing of aggregated APIs.
    pub fn rules_out_aggregation(&self, group: &str) -> bool {
        const OFTEN_AGGREGATED: [&str; 4] = ["openshift.io", "projectcalico.org", "metrics.k8s.io", "cozystack.io"];
        match &self.aggregated_groups {
            Some(groups) => !groups.contains(group),
            None => self.version.0 >= 3 && !OFTEN_AGGREGATED.iter().any(|domain| group.ends_with(domain)),
        }
    }

    /// Rejects mistakes, such as a misspelt kind, that would otherwise silently mean "unknown".
    fn validate(&self) -> Result<(), String> {
        let one_of = |section: &str, kind: &str, known: &[&str]| {
            let complaint = || format!("`{kind}` under `{section}` is not one of {}", known.join(", "));
            known.contains(&kind).then_some(()).ok_or_else(complaint)
        };
        self.classes.keys().try_for_each(|kind| one_of("classes", kind, CLASS_KINDS))?;
        let mut seen = HashSet::default();
        for Address { kind, class, .. } in &self.addresses {
            one_of("addresses", kind, ADDRESS_KINDS)?;
            if !seen.insert((kind, class)) {
                let class = class.as_ref().map_or("no class".to_owned(), |class| format!("the class `{class}`"));
                return Err(format!("`addresses` lists {kind} with {class} twice"));
            }
        }
        let mut kinds = self.controllers.keys().chain(self.crds.iter().flat_map(BTreeMap::keys));
        match kinds.find(|key| !key.contains('.')) {
            Some(key) => Err(format!("`{key}` lacks its group: write KIND.GROUP")),
            None => Ok(()),
        }
    }
}

pub(super) fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, serde_saphyr::Error> {
    // The default budget is too small for a cluster with thousands of CRDs.
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: 5_000_000, max_events: 10_000_000 },
    };
    serde_saphyr::from_str_with_options(text, options)
}
