//! Walks a repository and finds what is deployed together.
//!
//! The whole repository is read even when one file is named, since a chart's owner or a claim's class may be anywhere
//! in it. Only the units that the named paths are a part of are rendered and judged.

mod chart;
mod chart_request;
mod fetch;
mod file;
mod file_cache;
mod fix_target;
mod folder;
mod follow;
mod helmfile;
mod inventory;
mod kustomize;
mod overlay;
mod paths;
mod progress;
mod render;
mod render_cache;
mod scope;
mod search;
mod tool;
mod trace;
pub mod tree;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use chart::is_in_templates;
pub use file::unreadable;
pub use file_cache::Drafts;
use foldhash::HashMap;
pub use helmfile::is_helmfile;
pub use paths::{
    absolute, checkout, common_folder, file_of, is_catch_all, is_checkout, real, relative, shown, working_folder,
};
pub use scope::{Filter, Scope};
pub use search::{discover, discover_past};
pub use trace::Tracer;
pub use walk::{all_files, manifest_files, yaml_files};

use crate::base::disk::{Bounds, Past};
use crate::base::globs::PathGlobs;
use crate::manifest::{Problem, Source};
use crate::model::facts::Facts;
use crate::model::finding::{Finding, Severity, Unchecked};
use crate::model::release::{Unit, Waiter};

/// What to look at, and how to render it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Files and folders that exist, as absolute paths.
    pub targets: Vec<PathBuf>,
    /// Piped text. Each is a deploy with nothing else in sight.
    pub streams: Vec<Arc<Source>>,
    pub drafts: Drafts,
    /// To look at the checkout as it was.
    pub past: Option<Past>,
    /// The folder of the configuration, which bounds what is in sight.
    pub project: Option<PathBuf>,
    pub filter: Filter,
    pub values: Vec<PathBuf>,
    pub set: Vec<String>,
    /// For charts that nothing owns, as `values` and `set` are.
    pub release: Option<String>,
    pub namespace: Option<String>,
    /// For every chart.
    pub kube_version: Option<String>,
    /// For every chart, besides those of `facts` and of the checkout's CRDs.
    pub api_versions: Vec<String>,
    pub facts: Facts,
    /// From the configuration. The fields above outrank these.
    pub deployments: Vec<ChartDeployment>,
    /// The folder that keeps renders between runs. `None` turns that off.
    pub cache: Option<PathBuf>,
    pub time_limit: Duration,
    /// The waiters of the units that have no owner.
    pub waiters: Vec<Waiter>,
    /// If there are any, only their Flux or Argo CD objects are followed.
    pub demanded: Vec<Waiter>,
    /// The file of the Flux object that deploys all of it.
    pub flux_object: Option<PathBuf>,
    pub gitops: tree::Options,
}

impl Request {
    /// Whether the command line says how its charts are deployed.
    fn says_how(&self) -> bool {
        !self.values.is_empty() || !self.set.is_empty() || self.release.is_some() || self.namespace.is_some()
    }
}

/// One way in which the charts that match are deployed. A chart gives a unit for each that matches it.
#[derive(Clone, Debug)]
pub struct ChartDeployment {
    /// Matched against a chart's folder or archive.
    pub charts: PathGlobs,
    /// Sets the unit apart from the chart's others.
    pub environment: Option<String>,
    /// A relative path counts from the chart, and may be a glob. A chart with none of them is not deployed in this way.
    pub values: Vec<PathBuf>,
    pub set: Vec<String>,
    pub release: Option<String>,
    pub namespace: Option<String>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

/// How a unit came to be.
#[derive(Clone, Debug)]
pub enum Provenance {
    Stream,
    Folder,
    Chart {
        folder: PathBuf,
        /// The one values file that sets it apart from the chart's other units.
        values: Option<PathBuf>,
        /// The chart has values files for testing, and all of them were rendered.
        exhaustive: bool,
    },
    Overlay {
        folder: PathBuf,
    },
    Tree {
        /// Its position among the tree's units.
        index: usize,
        /// Its owner, or an owner above that, was named. Otherwise only some of its files were.
        whole: bool,
    },
}

impl Provenance {
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Chart { folder, .. } | Self::Overlay { folder } => Some(folder),
            _ => None,
        }
    }
}

/// The outermost overlays that take in a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Users {
    pub all: usize,
    /// Those that gave a unit, by themselves or through the tree.
    pub judged: usize,
}

pub struct Discovery {
    pub units: Vec<Unit>,
    /// One for each unit.
    pub provenances: Vec<Provenance>,
    pub tree: tree::Tree,
    reach: tree::Reach,
    /// Every Flux and Argo CD object was followed, so the tree's rules have said all that they could.
    pub is_tree_complete: bool,
    pub unchecked: Vec<Unchecked>,
    pub problems: Vec<Problem>,
    pub remarks: Vec<String>,
    pub scope: Scope,
    pub tracer: Tracer,
    pub users: HashMap<PathBuf, Users>,
    /// The checkout, or else the folder that holds all that was named.
    pub root: PathBuf,
    /// What may be written without being named on the command line.
    pub writable: Bounds,
    /// The units that ask for each edit.
    wishes: fix_target::Wishes<usize>,
    deployers: OnceLock<HashMap<file_cache::Place, Vec<Arc<str>>>>,
}

impl Discovery {
    /// Whether a traced finding of a unit is one that the user asked about.
    pub fn concerns(&self, provenance: &Provenance, finding: &Finding) -> bool {
        let is_excluded = file_of(&finding.subject).is_some_and(|file| self.scope.filter.excludes(&file));
        match provenance {
            // What was taken out of a named file can break an object in another.
            Provenance::Tree { .. } if finding.severity == Severity::Error => !is_excluded,
            Provenance::Folder | Provenance::Tree { whole: false, .. } => !is_excluded && self.touches(finding),
            _ => !is_excluded,
        }
    }

    /// Whether a traced finding on the tree as a whole is one that the user asked about.
    pub fn concerns_tree(&self, finding: &Finding) -> bool {
        let is_excluded = file_of(&finding.subject).is_some_and(|file| self.scope.filter.excludes(&file));
        !is_excluded && (self.touches(finding) || self.reach.holds(&self.tree, finding))
    }

    /// Whether any part of a traced finding lies in what was named.
    fn touches(&self, finding: &Finding) -> bool {
        std::iter::once(&finding.subject).chain(&finding.related).any(|label| {
            let files = file_of(label).into_iter().chain(self.tracer.home(&label.object));
            files.into_iter().any(|file| self.scope.covers(&file)) || self.tracer.is_piped(&label.object)
        })
    }
}

/// `WAITLINT_CACHE`, or else waitlint's folder in the user's cache.
pub fn cache_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    std::path::absolute(variable("WAITLINT_CACHE").or_else(|| Some(shared()?.join("waitlint")))?).ok()
}
