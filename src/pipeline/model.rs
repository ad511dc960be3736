//! Loads what a run judges by: the configuration, and the kinds, CRDs and facts that it or a flag names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use miette::miette;

use super::config::{AllowedPaths, Config};
use crate::base::disk::Disk;
use crate::base::text::printable;
use crate::catalog::Catalog;
use crate::deploys::{Filter, Request};
use crate::manifest::{self, Object, Source};
use crate::model::facts::Facts;
use crate::model::policy::{Policies, PolicyRule};
use crate::model::release::{OtherObjects, Settings, Waiter};
use crate::source::{paths, walk};

pub struct Model {
    pub config: Config,
    pub settings: Settings,
    /// Named by flag or else in the configuration. Empty where they are to be detected.
    pub waiters: Vec<Waiter>,
    /// Named by flag.
    pub demanded: Vec<Waiter>,
    pub facts_file: Option<PathBuf>,
    /// The files and folders that the model was loaded from.
    pub files: Vec<PathBuf>,
}

impl Model {
    /// Adds to `flagged` what the configuration says of how to read a repository.
    pub fn request(&self, flagged: Request) -> Request {
        let config = &self.config;
        Request {
            project: config.folder.clone(),
            filter: Filter { include: config.include.clone(), exclude: config.exclude.iter().cloned().collect() },
            deployments: config.charts.clone(),
            facts: self.settings.facts.clone(),
            waiters: self.waiters.clone(),
            demanded: self.demanded.clone(),
            gitops: config.gitops.clone(),
            ..flagged
        }
    }
}

/// What the command line says of the model. It outranks the configuration.
pub struct ModelSources {
    pub demanded: Vec<Waiter>,
    pub policies: Vec<PolicyRule>,
    pub config: Option<PathBuf>,
    pub allowed_paths: Vec<PathBuf>,
    pub facts: Option<PathBuf>,
    pub rules: Vec<PathBuf>,
    pub crds: Vec<PathBuf>,
}

impl ModelSources {
    /// For a command that follows no Flux or Argo CD object, which a mistake under `gitops` therefore does not stop.
    pub fn load(&self) -> miette::Result<Model> {
        let disk = Disk::default();
        let mut config = self.configuration(&disk, None)?.unwrap_or_default();
        if config.admit_gitops_paths(&disk).is_err() {
            config.gitops = Default::default();
        }
        self.load_with(&disk, config)
    }

    /// Looks for the configuration from `folder` first, and then from the working folder.
    pub fn load_near(&self, folder: Option<&Path>) -> miette::Result<Model> {
        let disk = Disk::default();
        let config = self.configuration(&disk, folder)?.unwrap_or_default();
        config.admit_gitops_paths(&disk)?;
        if let Some(root) = config.gitops.roots.iter().find(|root| !disk.exists(root)) {
            miette::bail!("`gitops.roots` names {}, which does not exist", printable(&paths::name(root)));
        }
        self.load_with(&disk, config)
    }

    /// Fails if a checkout's link takes a path of the command line out of that checkout. A pull request can put a link
    /// in place of the folder that CI names.
    pub fn admit_named<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> miette::Result<()> {
        let (disk, allowed) = (Disk::default(), AllowedPaths::of_caller(&self.allowed_paths));
        paths.into_iter().try_for_each(|path| allowed.admit(&disk, "the target of", path))
    }

    /// The model at the base commit. Where its files are broken there, the working copy's are used.
    pub fn load_at(&self, past: &Disk, folder: &Path, today: &Model) -> Model {
        let disks = [past, &Disk::default()];
        let read = |disk: &&Disk| {
            let config = self.configuration(disk, Some(folder)).ok()??;
            config.admit_gitops_paths(past).is_ok().then_some(config)
        };
        let config = || disks.iter().find_map(read).unwrap_or_default();
        self.load_with(past, config()).unwrap_or_else(|_| self.model(config(), today.settings.clone()))
    }

    /// `folder` is the one that is being checked.
    fn configuration(&self, disk: &Disk, folder: Option<&Path>) -> miette::Result<Option<Config>> {
        let nearest = || folder.into_iter().chain([paths::working_folder()]).find_map(|it| Config::find(disk, it));
        let Some(file) = self.config.clone().or_else(|| Some(paths::shown(&nearest()?))) else { return Ok(None) };
        let absolute = paths::absolute(&file);
        let home = paths::real(absolute.parent().unwrap_or(&absolute));
        // To name a file of the checkout with --config does not vouch for what a pull request wrote in it.
        let checked = folder.unwrap_or(paths::working_folder());
        let is_in_checkout = paths::checkout(&home).is_some_and(|top| checked.starts_with(top));
        let allowed = if self.config.is_none() || is_in_checkout {
            AllowedPaths::of_checkout(&home, &self.allowed_paths)
        } else {
            AllowedPaths::of_caller(&self.allowed_paths)
        };
        allowed.admit(disk, "the configuration", &file)?;
        Ok(Some(Config { file: Some(absolute), allowed, ..Config::parse(&Source::on(disk, &file)?)? }))
    }

    fn load_with(&self, disk: &Disk, mut config: Config) -> miette::Result<Model> {
        let caller = AllowedPaths::of_caller(&self.allowed_paths);
        if config.folder.is_none() {
            config.allowed = caller.clone();
        }
        let read_both = |role: &str, configured: &[PathBuf], flagged: &[PathBuf]| {
            let configured: Vec<PathBuf> = configured.iter().map(|path| paths::shown(path)).collect();
            let mut sources = read_all(disk, &config.allowed, role, &configured)?;
            sources.extend(read_all(disk, &caller, role, flagged)?);
            miette::Result::<_>::Ok(sources)
        };
        let catalog = Catalog::with_files(&read_both("the file of kinds", &config.rules, &self.rules)?)?;
        let crds = definitions(&read_both("the file of CRDs", &config.crds, &self.crds)?)?;
        let flagged = self.facts.clone().map(|path| (path, &caller));
        let facts = match flagged.or_else(|| Some((paths::shown(config.facts.as_ref()?), &config.allowed))) {
            Some((path, allowed)) => {
                allowed.admit(disk, "the facts file", &path)?;
                Facts::read(&Source::on(disk, &path)?)?
            }
            None => Facts::default(),
        };
        let settings = Settings {
            catalog,
            policies: Policies::new(&config.policies, &self.policies),
            facts: facts.with_flux(config.helm_controller.clone(), config.kustomize_controller.clone()),
            crds: Arc::new(OtherObjects::new(crds)),
        };
        Ok(self.model(config, settings))
    }

    fn model(&self, config: Config, settings: Settings) -> Model {
        let facts_file = self.facts.as_deref().map(paths::absolute).or_else(|| config.facts.clone());
        let lists = [&self.rules, &self.crds, &config.rules, &config.crds].into_iter().flatten();
        let files = lists.chain(&facts_file).chain(&config.file).map(|path| paths::absolute(path)).collect();
        let demanded = self.demanded.clone();
        let waiters = if demanded.is_empty() { config.waiters.clone() } else { demanded.clone() };
        Model { config, settings, waiters, demanded, facts_file, files }
    }
}

/// Reads the files among `paths`, and the YAML in each folder among them.
fn read_all(disk: &Disk, allowed: &AllowedPaths, role: &str, paths: &[PathBuf]) -> miette::Result<Vec<Arc<Source>>> {
    let mut sources = Vec::new();
    for path in paths {
        allowed.admit(disk, role, path)?;
        let files = if disk.is_dir(path) { walk::yaml_files(disk, path)? } else { vec![path.clone()] };
        for file in files {
            allowed.admit(disk, role, &file)?;
            sources.push(Source::on(disk, &file)?);
        }
    }
    Ok(sources)
}

fn definitions(sources: &[Arc<Source>]) -> miette::Result<Vec<Object>> {
    let mut definitions = Vec::new();
    for source in sources {
        let manifest = manifest::parse(source);
        if let Some(problem) = manifest.problems.first() {
            let (line, column) = source.position(problem.location.span.start);
            return Err(miette!("{}:{line}:{column}: {}", printable(source.name()), printable(&problem.message)));
        }
        definitions.extend(manifest.objects.into_iter().filter(|object| object.kind() == "CustomResourceDefinition"));
    }
    match sources.first() {
        Some(first) if definitions.is_empty() => Err(miette!(
            help = "`kubectl get crds -o yaml` writes a file that will do",
            "found no CustomResourceDefinition in {}",
            printable(first.name())
        )),
        _ => Ok(definitions),
    }
}
