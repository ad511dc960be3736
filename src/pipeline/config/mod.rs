//! `.waitlint.yaml`.
//!
//! `schemas/configuration.schema.json` decides the file's shape. What a schema cannot say, such as whether a glob
//! compiles or a rule exists, is checked while the values are read.

mod read;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::disk::{Bounds, Disk, Refusal};
use crate::base::globs::PathGlobs;
use crate::base::text::printable;
use crate::manifest::Source;
use crate::manifest::own_format::OwnFile;
use crate::model::finding::Severity;
use crate::model::policy::{ObjectPattern, PolicyRule};
use crate::model::release::Waiter;
use crate::repo::{self, ChartDeployment, tree};

const SCHEMA: &str = include_str!("../../../schemas/configuration.schema.json");
const FILE_NAMES: [&str; 2] = [".waitlint.yaml", ".waitlint.yml"];

/// Every path in it is absolute.
#[derive(Debug, Default)]
pub struct Config {
    /// The folder of the file, if there is one.
    pub folder: Option<PathBuf>,
    pub waiters: Vec<Waiter>,
    pub policies: Vec<PolicyRule>,
    pub severities: Vec<(Selector, Severity)>,
    pub ignores: Vec<Selector>,
    pub include: Option<PathGlobs>,
    pub exclude: Option<PathGlobs>,
    pub facts: Option<PathBuf>,
    pub rules: Vec<PathBuf>,
    pub crds: Vec<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub charts: Vec<ChartDeployment>,
    pub gitops: tree::Options,
    pub helm_controller: Option<semver::Version>,
    pub kustomize_controller: Option<semver::Version>,
}

/// Picks findings. A part that is left out picks all.
#[derive(Debug)]
pub struct Selector {
    pub rules: Vec<&'static str>,
    pub paths: Option<PathGlobs>,
    pub objects: Vec<ObjectPattern>,
}

impl Config {
    /// The nearest file at or above `folder`, within its git checkout.
    pub fn find(disk: &Disk, folder: &Path) -> Option<PathBuf> {
        for folder in folder.ancestors() {
            let found = FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| disk.kind_of(path).is_ok());
            if found.is_some() || repo::is_checkout(folder) {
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
        Ok(read::config(&document, &repo::real(folder))?)
    }

    /// The files and folders that it has a run read.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let tree::Options { charts, sources, chart_cache, .. } = &self.gitops;
        let model = self.facts.iter().chain(&self.rules).chain(&self.crds);
        model.chain(charts.values()).chain(sources.values()).chain(chart_cache)
    }
}

/// The waiters that a list of names, which may include `all`, stands for.
pub fn waiters_named<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Vec<Waiter> {
    Waiter::ALL.into_iter().filter(|waiter| names.clone().any(|name| name == "all" || name == waiter.id())).collect()
}

/// Gives `outcome` as it is, unless it is an error that may quote one of `files` from outside the checkout of `folder`.
///
/// A pull request can point the configuration at any file, and the log of its check is public.
pub fn without_outside_text<'a, T>(
    folder: &Path,
    files: impl IntoIterator<Item = &'a Path>,
    flag: &str,
    outcome: miette::Result<T>,
) -> miette::Result<T> {
    outcome.map_err(|error| {
        let Some(top) = folder.ancestors().find(|folder| repo::is_checkout(folder)) else { return error };
        let bounds = Bounds::new([top]);
        let Some(file) = files.into_iter().find(|file| matches!(bounds.admit(file), Err(Refusal::Outside))) else {
            return error;
        };
        let help = format!("it is outside the checkout, so the cause is shown only where {flag} names it");
        miette::miette!(help = help, "cannot use {}", printable(&file.to_string_lossy()))
    })
}
