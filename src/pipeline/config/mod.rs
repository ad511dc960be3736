//! `.waitlint.yaml`.
//!
//! `schemas/configuration.schema.json` decides the file's shape. What a schema cannot say, such as whether a glob
//! compiles or a rule exists, is checked while the values are read.

mod confine;
mod read;
mod selectors;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::confine::{AllowedPaths, LinkRoute};
use self::selectors::SelectorList;
use crate::base::disk::Disk;
use crate::base::globs::PathGlobs;
use crate::deploys::ChartDeployment;
use crate::gitops::GitopsOptions;
use crate::manifest::Source;
use crate::manifest::own_format::OwnFile;
use crate::model::finding::Severity;
use crate::model::policy::PolicyRule;
use crate::model::release::Waiter;
use crate::source::paths;

const SCHEMA: &str = include_str!("../../../schemas/configuration.schema.json");
const FILE_NAMES: [&str; 2] = [".waitlint.yaml", ".waitlint.yml"];

/// Every path in a configuration is absolute.
#[derive(Debug, Default)]
pub struct Config {
    /// Both are absent where there is no configuration.
    pub file: Option<PathBuf>,
    pub folder: Option<PathBuf>,
    /// The places that the file may name.
    pub allowed: AllowedPaths,
    pub waiters: Vec<Waiter>,
    pub policies: Vec<PolicyRule>,
    pub severities: SelectorList<Severity>,
    pub ignores: SelectorList<()>,
    pub include: Option<PathGlobs>,
    pub exclude: Option<PathGlobs>,
    pub facts: Option<PathBuf>,
    pub rules: Vec<PathBuf>,
    pub crds: Vec<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub charts: Vec<ChartDeployment>,
    pub gitops: GitopsOptions,
    pub helm_controller: Option<semver::Version>,
    pub kustomize_controller: Option<semver::Version>,
}

impl Config {
    /// The nearest file at or above `folder`, within its git checkout.
    pub fn find(disk: &Disk, folder: &Path) -> Option<PathBuf> {
        for folder in folder.ancestors() {
            let found = FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| disk.kind_of(path).is_ok());
            if found.is_some() || paths::is_checkout(folder) {
                return found;
            }
        }
        None
    }

    /// Opens none of the files that the text names.
    pub fn parse(source: &Arc<Source>) -> miette::Result<Self> {
        let folder = source.path().and_then(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        let document = OwnFile::parse(source, "the configuration")?;
        document.check(SCHEMA)?;
        Ok(read::config(&document, &paths::real(folder))?)
    }

    /// Fails if `gitops` names a place that is not allowed. A run may read all that is below each such place.
    pub fn admit_gitops_paths(&self, disk: &Disk) -> miette::Result<()> {
        let GitopsOptions { roots, charts, sources, chart_cache, .. } = &self.gitops;
        roots.iter().try_for_each(|path| self.allowed.admit(disk, "the `gitops.roots` entry", path))?;
        charts.values().try_for_each(|path| self.allowed.admit(disk, "the `gitops.charts` entry", path))?;
        sources.values().try_for_each(|path| self.allowed.admit(disk, "the `gitops.sources` entry", path))?;
        chart_cache.iter().try_for_each(|path| self.allowed.admit(disk, "the `gitops.chartCache` folder", path))
    }
}

/// The waiters that a list of names, which may include `all`, stands for.
pub fn waiters_named<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Vec<Waiter> {
    Waiter::ALL.into_iter().filter(|waiter| names.clone().any(|name| name == "all" || name == waiter.id())).collect()
}
