//! What to ask of Helm.

use std::path::PathBuf;

use serde_json::Value;

use crate::manifest::Object;
use crate::model::finding::Unchecked;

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
}

/// Renders charts with the user's `helm`.
pub trait Charts: Sync {
    fn render(&self, request: &ChartRequest) -> Result<Vec<Object>, Unchecked>;

    /// The template behind an object that [`Charts::render`] gave, if it is a file on disk.
    fn template_of(&self, object: &Object) -> Option<PathBuf>;
}
