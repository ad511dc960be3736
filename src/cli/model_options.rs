//! The options that shape the model, shared by every command that judges objects.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::{PossibleValue, PossibleValuesParser};
use miette::miette;

use crate::base::disk::Disk;
use crate::base::text::printable;
use crate::catalog::Catalog;
use crate::manifest::{self, Object, Source};
use crate::model::facts::Facts;
use crate::model::policy::{Policies, PolicyRule};
use crate::model::release::{OtherObjects, Settings, Waiter};
use crate::pipeline::Model;
use crate::pipeline::config::{self, AllowedPaths, Config};
use crate::repo;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ModelOptions {
    /// The deploy tool to judge by; repeat it for several [default: detected]
    ///
    /// `helm3` and `helm4` mean --wait without --wait-for-jobs, `flux-helm` a default HelmRelease, `flux-kustomize` a
    /// Kustomization with `wait: true`, `argocd` a sync and then the application's health, and `kapp` a `kapp deploy`.
    /// Helm's command line, or the Flux or Argo CD object that deploys the input, overrides those settings.
    ///
    /// If none is named, the first of these decides: the calling Helm, or the object that deploys the input;
    /// ARGOCD_APP_NAME, or Helm 4's post-renderer annotation; an object of Flux, Argo CD or kapp in the input, or
    /// outside a chart's output one of their annotations. Failing that, Helm, Flux and Argo CD are tried, or in a
    /// GitOps repository its own tool and, for a chart, Helm.
    #[arg(long, value_name = "TOOL", value_delimiter = ',', value_parser = waiter_names(), help_heading = "Model")]
    pub waiter: Vec<String>,
    /// What to wait for on matching objects: ready, observed or skip
    ///
    /// The kind may be `Kind.group` or `*`, and the name a glob. A policy with a name beats one without, and then the
    /// last wins. One without a name does not reach hooks. The flag outranks the configuration.
    #[arg(long, value_name = "KIND[/NAME]=POLICY", help_heading = "Model")]
    pub policy: Vec<PolicyRule>,
    /// The configuration file [default: the nearest .waitlint.yaml]
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub config: Option<PathBuf>,
    /// A file or folder outside the checkout that its configuration or a named link may lead to
    ///
    /// A checkout's own .waitlint.yaml can otherwise name only what is in that checkout. WAITLINT_ALLOW_PATH takes a
    /// list of such paths, separated by colons.
    #[arg(long, value_name = "PATH", help_heading = "Model")]
    pub allow_path: Vec<PathBuf>,
    /// Cluster facts, as written by `waitlint facts`
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub facts: Option<PathBuf>,
    /// A file that describes further kinds, or a folder of such files
    #[arg(long, value_name = "PATH", help_heading = "Model")]
    pub rules: Vec<PathBuf>,
    /// A file or folder of CRDs to infer unknown kinds from
    #[arg(long, value_name = "PATH", help_heading = "Model")]
    pub crds: Vec<PathBuf>,
}

fn waiter_names() -> PossibleValuesParser {
    PossibleValuesParser::new(Waiter::ALL.map(Waiter::id).into_iter().chain(["all"]).map(PossibleValue::new))
}

impl ModelOptions {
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
        self.load_with(&disk, config)
    }

    /// Fails if a checkout's link takes a path of the command line out of that checkout. A pull request can put a link
    /// in place of the folder that CI names.
    pub fn admit_named<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> miette::Result<()> {
        let (disk, allowed) = (Disk::default(), AllowedPaths::of_caller(&self.allow_path));
        paths.into_iter().try_for_each(|path| allowed.admit(&disk, "the target of", path))
    }

    /// The files and folders that `model` was loaded from, or has a run read.
    pub fn paths(&self, folder: &Path, model: &Model) -> Vec<PathBuf> {
        let named = self.facts.iter().chain(&self.rules).chain(&self.crds).chain(model.config.paths());
        named.cloned().chain(self.config_file(&Disk::default(), Some(folder))).collect()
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

    fn config_file(&self, disk: &Disk, folder: Option<&Path>) -> Option<PathBuf> {
        let nearest = || folder.into_iter().chain([repo::working_folder()]).find_map(|start| Config::find(disk, start));
        self.config.clone().or_else(|| Some(repo::shown(&nearest()?)))
    }

    /// `folder` is the one that is being checked.
    fn configuration(&self, disk: &Disk, folder: Option<&Path>) -> miette::Result<Option<Config>> {
        let Some(file) = self.config_file(disk, folder) else { return Ok(None) };
        let absolute = repo::absolute(&file);
        let home = repo::real(absolute.parent().unwrap_or(&absolute));
        // To name a file of the checkout with --config does not vouch for what a pull request wrote in it.
        let checked = folder.unwrap_or(repo::working_folder());
        let is_in_checkout = repo::checkout(&home).is_some_and(|top| checked.starts_with(top));
        let allowed = if self.config.is_none() || is_in_checkout {
            AllowedPaths::of_checkout(&home, &self.allow_path)
        } else {
            AllowedPaths::of_caller(&self.allow_path)
        };
        allowed.admit(disk, "the configuration", &file)?;
        Ok(Some(Config { allowed, ..Config::parse(&Source::on(disk, &file)?)? }))
    }

    fn load_with(&self, disk: &Disk, mut config: Config) -> miette::Result<Model> {
        let caller = AllowedPaths::of_caller(&self.allow_path);
        if config.folder.is_none() {
            config.allowed = caller.clone();
        }
        let read_both = |role: &str, configured: &[PathBuf], flagged: &[PathBuf]| {
            let configured: Vec<PathBuf> = configured.iter().map(|path| repo::shown(path)).collect();
            let mut sources = read_all(disk, &config.allowed, role, &configured)?;
            sources.extend(read_all(disk, &caller, role, flagged)?);
            miette::Result::<_>::Ok(sources)
        };
        let catalog = Catalog::with_files(&read_both("the file of kinds", &config.rules, &self.rules)?)?;
        let crds = definitions(&read_both("the file of CRDs", &config.crds, &self.crds)?)?;
        let flagged = self.facts.clone().map(|path| (path, &caller));
        let facts = match flagged.or_else(|| Some((repo::shown(config.facts.as_ref()?), &config.allowed))) {
            Some((path, allowed)) => {
                allowed.admit(disk, "the facts file", &path)?;
                Facts::read(&Source::on(disk, &path)?)?
            }
            None => Facts::default(),
        };
        let settings = Settings {
            catalog,
            policies: Policies { flags: self.policy.clone(), configured: config.policies.clone() },
            facts: facts.with_flux(config.helm_controller.clone(), config.kustomize_controller.clone()),
            crds: Arc::new(OtherObjects::new(crds)),
        };
        Ok(self.model(config, settings))
    }

    fn model(&self, config: Config, settings: Settings) -> Model {
        let facts_file = self.facts.as_deref().map(repo::absolute).or_else(|| config.facts.clone());
        let demanded = config::waiters_named(self.waiter.iter().map(String::as_str));
        let waiters = if demanded.is_empty() { config.waiters.clone() } else { demanded.clone() };
        Model { config, settings, waiters, demanded, facts_file }
    }
}

/// Reads the files among `paths`, and the YAML in each folder among them.
fn read_all(disk: &Disk, allowed: &AllowedPaths, role: &str, paths: &[PathBuf]) -> miette::Result<Vec<Arc<Source>>> {
    let mut sources = Vec::new();
    for path in paths {
        allowed.admit(disk, role, path)?;
        let files = if disk.is_dir(path) { repo::yaml_files(disk, path)? } else { vec![path.clone()] };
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
