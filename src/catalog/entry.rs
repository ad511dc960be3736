//! One kind in the catalogue. `rules/schema.json` describes the format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Policy;
use crate::catalog::expr::Expr;
use crate::manifest::FieldPath;

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Entry {
    #[serde(skip)]
    pub group: String,
    pub kind: String,
    /// The API version that the samples are written in.
    pub version: String,
    pub plural: String,
    #[serde(default)]
    pub scope: Scope,
    /// The upstream file that the entry was read from.
    #[serde(default)]
    pub source: String,
    /// Absent for data, which has no status worth waiting for.
    pub ready: Option<Expr>,
    /// True only for a failure that will not clear by itself.
    pub failed: Option<Expr>,
    #[serde(default)]
    pub policy: Policy,
    /// The status that the API server gives a new object, as from its CRD's defaults.
    pub initial_status: Option<Value>,
    /// Its controller gives it no finalizer, even where it has the right to.
    #[serde(default)]
    pub never_finalized: bool,
    /// The class object that decides which controller serves it.
    pub class: Option<Link>,
    /// Objects that a trait's `when` may look at, as `refs.NAME`. One that is not in sight is absent.
    #[serde(default)]
    pub references: BTreeMap<String, Link>,
    #[serde(default)]
    pub traits: Vec<Trait>,
    /// What must be there and ready before it can become ready.
    #[serde(default)]
    pub needs: Vec<Link>,
    /// What its controller creates.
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
    /// Made from a CRD, not read from the kind's source.
    #[serde(skip)]
    pub inferred: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Scope {
    #[default]
    Namespaced,
    Cluster,
}

/// Points at other objects. It points at none where `name` fails to evaluate or gives an empty string or list.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    #[serde(default)]
    pub group: String,
    /// Any of these will do.
    pub kinds: Vec<String>,
    /// Gives a name, a map with `name` and perhaps `namespace` and `kind`, or a list of either or of such lists.
    pub name: Expr,
    /// Matches in any namespace, not just the object's own.
    #[serde(default, rename = "anyNamespace")]
    pub any_namespace: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Immutable {
    /// Keys joined by dots.
    pub field: String,
    /// Absent if every change is refused. It sees the new object's fields, and the live object as `old`.
    pub when: Option<Expr>,
    /// The names of fields below it that may change.
    #[serde(default)]
    pub except: Vec<String>,
    /// It is a quantity, and only a smaller one is refused.
    #[serde(default)]
    pub may_grow: bool,
}

impl Immutable {
    pub fn path(&self) -> FieldPath {
        FieldPath(self.field.split('.').map(Into::into).collect())
    }
}

/// A way in which the status is unreliable. A sample that `shows` the fault gives the status that it leads to.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trait {
    pub fault: Fault,
    /// A clause that follows "because", in lower case with no full stop.
    pub because: String,
    /// Absent if every object of the kind has the trait. An error counts as false.
    pub when: Option<Expr>,
    /// The policy of an object that has the trait, in place of the entry's.
    pub policy: Option<Policy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    OptionalStatus,
    ClasslessStatus,
    ExternalReadiness,
    TransientFailure,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    /// What is going on, as a short clause in lower case.
    pub means: String,
    pub state: State,
    pub shows: Option<Fault>,
    /// What Argo CD's bundled script makes of it, if the kind has one.
    pub argocd: Option<ArgoHealth>,
    /// The fields of `spec` that the tests read.
    pub spec: Option<Value>,
    /// Written as for `metadata.generation: 1`.
    pub status: Option<Value>,
}

/// What is true of an object, whatever a waiter makes of it.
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
