//! One kind in the catalogue. `rules/schema.json` describes the format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Policy;
use crate::catalog::expr::Expr;
use crate::manifest::{FieldPath, field};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Entry {
    #[serde(skip)]
    pub group: String,
    pub kind: String,
    /// The API version that the samples are written in.
    pub version: String,
    pub plural: String,
    #[serde(default)]
    pub scope: ResourceScope,
    /// The upstream file that the entry was read from.
    #[serde(default)]
    pub source: String,
    /// The readiness test. Absent for kinds with no status to wait for, such as ConfigMap.
    pub ready: Option<Expr>,
    /// True only for a failure that will not clear by itself.
    pub failed: Option<Expr>,
    #[serde(default)]
    pub policy: Policy,
    /// The status that the API server gives a new object, as from its CRD's defaults.
    pub initial_status: Option<Value>,
    /// The kind's controller never adds a finalizer, even if RBAC allows it to.
    #[serde(default)]
    pub never_finalized: bool,
    /// The class object, such as an IngressClass, that selects the controller.
    pub class: Option<Link>,
    /// Objects that a trait's `when` may read as `refs.NAME`. An object that is not in the input is left out.
    #[serde(default)]
    pub references: BTreeMap<String, Link>,
    #[serde(default)]
    pub traits: Vec<Trait>,
    /// The objects that must be ready before an object of this kind can be.
    #[serde(default)]
    pub needs: Vec<Link>,
    /// The objects that the kind's controller creates.
    #[serde(default)]
    pub provides: Vec<Link>,
    /// The fields that the API server will not change on a live object.
    #[serde(default)]
    pub immutable: Vec<Immutable>,
    /// Each API version that is no longer served, and the first Kubernetes release without it.
    #[serde(default)]
    pub retired: BTreeMap<String, String>,
    #[serde(default)]
    pub samples: Vec<Sample>,
    /// The entry was inferred from a CRD, and is not from a file of kinds.
    #[serde(skip)]
    pub inferred: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum ResourceScope {
    #[default]
    Namespaced,
    Cluster,
}

/// A reference to other objects. It matches nothing if `name` fails to evaluate or is empty.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    #[serde(default)]
    pub group: String,
    /// The target may be of any of these kinds.
    pub kinds: Vec<String>,
    /// Evaluates to a name, a map with `name` and optional `namespace` and `kind`, or a (nested) list of those.
    pub name: Expr,
    /// Matches in any namespace, not just the object's own.
    #[serde(default, rename = "anyNamespace")]
    pub any_namespace: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Immutable {
    /// A dotted path, such as `spec.selector`.
    pub field: String,
    /// When a change is refused; absent means always. CEL over the new object, with the live object as `old`.
    pub when: Option<Expr>,
    /// The subfields that may change.
    #[serde(default)]
    pub except: Vec<String>,
    /// The field is a quantity that may increase but not decrease.
    #[serde(default)]
    pub may_grow: bool,
}

impl Immutable {
    pub fn path(&self) -> FieldPath {
        written_path(&self.field)
    }

    /// Whether `except` has the name of the field at `path`, or the end of that path.
    pub fn lets_change(&self, path: &FieldPath) -> bool {
        let ends_with = |tail: FieldPath| path.0.ends_with(&tail.0);
        self.except.iter().any(|name| ends_with(field![name.as_str()]) || ends_with(written_path(name)))
    }
}

/// Reads `spec.a`, JSONPath's `.spec.a` and `$.spec.a`, and the JSON pointer `/spec/a`.
fn written_path(text: &str) -> FieldPath {
    FieldPath(match text.strip_prefix('/') {
        Some(pointer) => pointer.split('/').map(Into::into).collect(),
        None => text.trim_start_matches(['$', '.']).split('.').map(Into::into).collect(),
    })
}

/// A way in which a kind's status is unreliable. The samples that `show` the fault hold the resulting statuses.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trait {
    pub fault: StatusFault,
    /// A clause that follows "because", in lower case with no full stop.
    pub because: String,
    /// Absent if every object of the kind has the trait. An error counts as false.
    pub when: Option<Expr>,
    /// The risk comes with using the kind at all, so in a cluster's repository it is only a note.
    #[serde(default)]
    pub routine: bool,
    /// The policy of an object that has the trait, in place of the entry's.
    pub policy: Option<Policy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StatusFault {
    OptionalStatus,
    ClasslessStatus,
    ExternalReadiness,
    TransientFailure,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    /// The situation that the sample shows, as a short clause in lower case.
    pub means: String,
    pub state: State,
    pub shows: Option<StatusFault>,
    /// The health that Argo CD's bundled script reports for this sample, if the kind has a script.
    pub argocd: Option<ArgoHealth>,
    /// The fields of `spec` that the tests read.
    pub spec: Option<Value>,
    /// Written as for `metadata.generation: 1`.
    pub status: Option<Value>,
}

/// An object's actual state, independent of any waiter's verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Ready,
    Pending,
    Failed,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum ArgoHealth {
    Healthy,
    Suspended,
    Progressing,
    Degraded,
    Unknown,
}
