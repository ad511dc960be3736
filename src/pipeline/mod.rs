//! Configuration, and the steps of a run: read, lint, try each fix, ignore and write back.
//!
//! `check` and `plan` start from an [`Input`], and the post-renderer from a [`render::Stream`]. All meet in `judge`.

pub mod change;
pub mod check;
pub mod config;
pub mod coverage;
pub mod fix;
mod judge;
mod merge;
pub mod plan;
pub mod previous;
pub mod render;
pub mod revision;
pub mod status;
pub mod suppress;

use std::path::PathBuf;
use std::time::Duration;

use self::config::Config;
use self::coverage::Coverage;
use crate::manifest::Problem;
use crate::model::finding::{Finding, Safety, Gap};
use crate::model::release::{Settings, Waiter};
use crate::repo::{self, Discovery, Filter, Request, tree};

pub const STDIN: &str = "<stdin>";
const RENDER_TIME_LIMIT: Duration = Duration::from_secs(60);

/// What a run judges by.
pub struct Model {
    pub config: Config,
    pub settings: Settings,
    /// Named by flag or else in the configuration. Empty where they are to be detected.
    pub waiters: Vec<Waiter>,
    /// Named by flag.
    pub demanded: Vec<Waiter>,
    pub facts_file: Option<PathBuf>,
}

impl Model {
    /// A request with no paths yet, and the configuration's way to read them.
    pub fn request(&self) -> Request {
        let (config, facts) = (&self.config, &self.settings.facts);
        Request {
            project: config.folder.clone(),
            filter: Filter { include: config.include.clone(), exclude: config.exclude.iter().cloned().collect() },
            deployments: config.charts.clone(),
            facts: facts.clone(),
            cache: repo::cache_folder(),
            time_limit: RENDER_TIME_LIMIT,
            waiters: self.waiters.clone(),
            demanded: self.demanded.clone(),
            gitops: tree::Options { facts: facts.clone(), ..config.gitops.clone() },
            ..Request::default()
        }
    }
}

/// Tells each unit what it replaces.
pub type Predecessors = Box<dyn Fn(&mut Discovery) -> miette::Result<()>>;

/// A [`Request`], and what went wrong in making it.
#[derive(Default)]
pub struct Input {
    pub request: Request,
    /// Paths that cannot be read. The rest are checked all the same.
    pub problems: Vec<Problem>,
    pub remarks: Vec<String>,
    pub predecessors: Option<Predecessors>,
}

impl Input {
    fn discover(&self) -> miette::Result<Discovery> {
        let mut found = repo::discover(&self.request)?;
        found.problems.extend(self.problems.iter().cloned());
        found.remarks.extend(self.remarks.iter().cloned());
        self.predecessors.as_ref().map_or(Ok(()), |precede| precede(&mut found))?;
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
    pub unchecked: Vec<Gap>,
    /// Documents that could not be read.
    pub problems: Vec<Problem>,
    /// Lines about the run itself, such as what was rewritten.
    pub remarks: Vec<String>,
    /// How far this run was asked to apply fixes, so that the report offers no flag that was given already.
    pub fixing: Option<Safety>,
    /// Only `check` has it.
    pub coverage: Option<Coverage>,
    /// It holds only what a change reaches.
    pub is_of_change: bool,
    /// That change leaves a deploy that its tool cannot build.
    pub breaks_a_build: bool,
    pub objects: usize,
}
