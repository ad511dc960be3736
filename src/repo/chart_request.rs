//! What to ask of Helm.

use std::path::PathBuf;

use serde_json::Value;

use crate::manifest::Object;
use crate::model::unchecked::Unchecked;

/// The arguments of one `helm template`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ChartRequest {
    /// A folder or an archive.
    pub chart: PathBuf,
    pub release: String,
    pub namespace: String,
    pub value_files: Vec<PathBuf>,
    /// Outranks `value_files`.
    pub values: Value,
    pub set: Vec<String>,
    pub set_string: Vec<String>,
    pub include_crds: bool,
    /// In place of the one that holds for the whole run.
    pub kube_version: Option<String>,
    /// Besides those that hold for the whole run.
    pub api_versions: Vec<String>,
    pub is_upgrade: bool,
    /// These are known not to be all the values that it is deployed with, so a refusal by its templates is no news.
    pub lacks_values: bool,
    /// Helm's refusal is final. Getting past one takes several more runs.
    pub as_it_is: bool,
}

/// What a chart gave.
#[derive(Clone, Debug, Default)]
pub struct Rendering {
    pub objects: Vec<Object>,
    /// For [`crate::model::release::Unit::stand_ins`].
    pub stand_ins: Vec<String>,
    /// Some of the stand-ins are for values, and not only for dependencies.
    pub has_made_up_values: bool,
    /// Why Helm refused it as it is, unless a dependency is missing.
    pub refusal: Option<String>,
    /// The parts of the chart that gave nothing, such as a dependency that is not on disk.
    pub gaps: Vec<Unchecked>,
    /// Its templates ask whether this is an install or an upgrade.
    pub reads_operation: bool,
}
