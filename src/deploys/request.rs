//! What the command line and the configuration ask a run to look at.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::Filter;
use crate::base::disk::Bounds;
use crate::base::globs::PathGlobs;
use crate::gitops::GitopsOptions;
use crate::manifest::Source;
use crate::model::facts::Facts;
use crate::model::release::Waiter;
use crate::render::{Downloads, RenderCache, Tools, cache_folder};
use crate::source::{Drafts, Snapshot, paths};

const RENDER_TIME_LIMIT: Duration = Duration::from_secs(60);

/// What to look at, and how to render it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Files and folders that exist, as absolute paths.
    pub targets: Vec<PathBuf>,
    /// Piped text. Each is a deploy with nothing else in sight.
    pub streams: Vec<Arc<Source>>,
    pub drafts: Drafts,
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
    /// No render is taken from an earlier run, or kept for a later one.
    pub skips_cache: bool,
    /// For one run of Helm or kustomize.
    pub time_limit: Option<Duration>,
    /// The waiters of the deploys that have no owner.
    pub waiters: Vec<Waiter>,
    /// If there are any, only their Flux or Argo CD objects are followed.
    pub demanded: Vec<Waiter>,
    /// The file of the Flux object that deploys all of it.
    pub flux_object: Option<PathBuf>,
    pub gitops: GitopsOptions,
    pub fetch_charts: bool,
}

impl Request {
    /// Whether the command line says how its charts are deployed.
    pub(super) fn states_values(&self) -> bool {
        !self.values.is_empty() || !self.set.is_empty() || self.release.is_some() || self.namespace.is_some()
    }

    pub(super) fn downloads(&self) -> Downloads {
        Downloads::new(self.gitops.chart_cache.as_deref(), self.fetch_charts)
    }

    pub fn render_cache(&self) -> Arc<RenderCache> {
        let folder = cache_folder().filter(|_| !self.skips_cache);
        RenderCache::new(Tools::new(self.time_limit.unwrap_or(RENDER_TIME_LIMIT), folder.as_deref()))
    }

    pub fn work_tree(&self) -> Snapshot {
        Snapshot::of_work_tree(Bounds::new(self.readable()), self.drafts.clone())
    }

    /// The files and folders that the run may read. A link in a checkout does not open what it leads to, even if it is
    /// named, since pre-commit names every file that changed.
    pub fn readable(&self) -> Vec<PathBuf> {
        // With no Git to say where the checkout ends, a base may be anywhere in the outermost folder around the path.
        let around = |path: PathBuf| {
            let outermost = || path.ancestors().take_while(|it| *it == path || !paths::is_catch_all(it)).last();
            paths::checkout(&path).or_else(outermost).unwrap_or(&path).to_owned()
        };
        let mapped = self.gitops.sources.values().chain(self.gitops.charts.values());
        let mut readable: Vec<PathBuf> = self.named().map(around).collect();
        readable.extend(mapped.chain(&self.values).cloned().chain(self.downloads().folder));
        readable.sort();
        readable.dedup();
        readable
    }

    /// What a fix may write without its being named on the command line.
    pub fn writable(&self) -> Bounds {
        let vouched_for = self.project.as_deref().into_iter().chain([paths::working_folder()]);
        let vouched_for: Vec<&Path> = vouched_for.filter(|folder| !paths::is_catch_all(folder)).collect();
        Bounds::new(self.named().map(|path| {
            let around = || vouched_for.iter().copied().filter(|folder| path.starts_with(folder)).min();
            paths::checkout(&path).or_else(around).unwrap_or(&path).to_owned()
        }))
    }

    /// The paths on the command line. Piped text stands for the working folder.
    fn named(&self) -> impl Iterator<Item = PathBuf> {
        let working = Some(paths::working_folder()).filter(|it| !self.streams.is_empty() && !paths::is_catch_all(it));
        let others = self.flux_object.as_deref().into_iter().chain(working);
        self.targets.iter().cloned().chain(others.map(paths::absolute))
    }
}

/// One way in which the charts that match are deployed. A chart is one deploy for each that matches it.
#[derive(Clone, Debug)]
pub struct ChartDeployment {
    /// Matched against a chart's folder or archive.
    pub charts: PathGlobs,
    /// Sets the deploy apart from the chart's others.
    pub environment: Option<String>,
    /// A relative path counts from the chart, and may be a glob. A chart with none of them is not deployed in this way.
    pub values: Vec<PathBuf>,
    pub set: Vec<String>,
    pub release: Option<String>,
    pub namespace: Option<String>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}
