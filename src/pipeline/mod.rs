//! Configuration, and the steps of a run: read, lint, try each fix, ignore and write back.
//!
//! `check` and `plan` start from an [`Input`], and the post-renderer from a stream of objects. All meet in `judge`.

mod base;
pub mod check;
pub mod config;
pub mod fix;
mod input;
mod judge;
mod merge;
mod model;
mod novelty;
pub mod plan;
pub mod previous;
pub mod render;
mod review;
pub mod status;
mod status_input;
pub mod suppress;
mod unread;

pub use self::base::BaseRevision;
pub use self::input::{Input, InputSources, STDIN};
pub use self::model::{Model, ModelSources};
pub use self::status_input::StatusInput;
use crate::deploys::Coverage;
use crate::manifest::Problem;
use crate::model::finding::{Finding, Safety};
use crate::model::gap::Gap;

/// What a run has to say.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Gap>,
    /// Documents that could not be read.
    pub problems: Vec<Problem>,
    /// Lines about the run itself, such as what was rewritten.
    pub remarks: Vec<String>,
    /// How far this run was asked to apply fixes, so that the report offers no flag that was given already.
    pub fixing: Option<Safety>,
    /// Only `check` has it.
    pub coverage: Option<Coverage>,
    /// The report holds only what a change reaches.
    pub is_of_change: bool,
    /// Helm or kustomize could not do its work, for a cause that the remarks give.
    pub has_tool_failure: bool,
    /// A folder, a pipe or an empty file was named, and there is nothing to check.
    pub is_empty: bool,
    pub objects: usize,
}
