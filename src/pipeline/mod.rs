//! Configuration, and the steps of a run: read, lint, try each fix, ignore and write back.
//!
//! `check` and `plan` start from an [`Input`], and the post-renderer from a [`render::Stream`]. All meet in `judge`.

pub mod check;
pub mod config;
pub mod fix;
mod judge;
mod merge;
pub mod plan;
pub mod render;
pub mod status;
pub mod suppress;

use self::config::Config;
use crate::manifest::Problem;
use crate::model::finding::{Finding, Safety, Unchecked};
use crate::model::release::{Settings, Waiter};
use crate::repo::{self, Discovery, Request};

pub const STDIN: &str = "<stdin>";

/// What a run judges by.
pub struct Model {
    pub config: Config,
    pub settings: Settings,
    /// Named by flag or else in the configuration. Empty where they are to be detected.
    pub waiters: Vec<Waiter>,
    /// Named by flag.
    pub demanded: Vec<Waiter>,
}

/// A [`Request`], and what went wrong in making it.
#[derive(Default)]
pub struct Input {
    pub request: Request,
    /// Paths that cannot be read. The rest are checked all the same.
    pub problems: Vec<Problem>,
    pub remarks: Vec<String>,
}

impl Input {
    fn discover(&self) -> miette::Result<Discovery> {
        let mut found = repo::discover(&self.request)?;
        found.problems.extend(self.problems.iter().cloned());
        found.remarks.extend(self.remarks.iter().cloned());
        Ok(found)
    }

    /// The position of stdin among the streams.
    pub fn stdin(&self) -> Option<usize> {
        self.request.streams.iter().position(|stream| stream.name() == STDIN)
    }
}

/// What a run has to say.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    /// Documents that could not be read.
    pub problems: Vec<Problem>,
    /// Lines about the run itself, such as what was rewritten.
    pub remarks: Vec<String>,
    /// How far this run was asked to apply fixes, so that the report offers no flag that was given already.
    pub fixing: Option<Safety>,
    pub units: usize,
    pub objects: usize,
}
