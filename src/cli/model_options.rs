//! The options that shape the model, shared by every command that judges objects.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::{PossibleValue, PossibleValuesParser};
use miette::miette;

use crate::base::text::printable;
use crate::catalog::Catalog;
use crate::manifest::{self, Object, Source};
use crate::model::facts::Facts;
use crate::model::policy::{Policies, PolicyRule};
use crate::model::release::{OtherObjects, Settings, Waiter};
use crate::pipeline::Model;
use crate::pipeline::config::{self, Config, without_outside_text};
use crate::pipeline::revision::Revision;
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
    pub fn load(&self) -> miette::Result<Model> {
        self.load_near(None)
    }

    /// Looks for the configuration from `folder` first, and then from the working folder.
    pub fn load_near(&self, folder: Option<&Path>) -> miette::Result<Model> {
        let load = |file: PathBuf| {
            let found = self.config.is_none().then_some(file.as_path());
            without_outside_text(&repo::absolute(&file), found, "--config", Config::load(&file))
        };
        self.load_with(self.config_file(folder).map(load).transpose()?.unwrap_or_default())
    }

    /// The model as the base commit has it. Today's files stand in for those that it lacks, or has broken.
    pub fn load_at(&self, revision: &Revision, folder: &Path, today: &Model) -> miette::Result<Model> {
        let file = self.config_file(Some(folder)).map(|file| repo::absolute(&file));
        let old =
            file.as_ref().map_or_else(|| Config::find(&revision.copy_of(folder)), |file| Some(revision.nearest(file)));
        let home =
            file.as_ref().or(old.as_ref()).and_then(|file| file.parent()).map(|it| revision.copy_of(&repo::real(it)));
        let config = || {
            let read = |file: &PathBuf| Config::parse_in(&Source::from_file(file).ok()?, home.as_ref()?).ok();
            let mut config = old.iter().chain(&file).find_map(read).unwrap_or_default();
            config.paths_mut().for_each(|path| *path = revision.nearest(path));
            config
        };
        let mut options = self.clone();
        let named = options.facts.iter_mut().chain(&mut options.rules).chain(&mut options.crds);
        named.for_each(|path| *path = revision.nearest(path));
        options.load_with(config()).or_else(|_| Ok(self.model(config(), today.settings.clone())))
    }

    fn config_file(&self, folder: Option<&Path>) -> Option<PathBuf> {
        let nearest = || folder.and_then(Config::find).or_else(|| Config::find(repo::working_folder()));
        self.config.clone().or_else(|| Some(repo::shown(&nearest()?)))
    }

    fn load_with(&self, config: Config) -> miette::Result<Model> {
        let folder = config.folder.clone().unwrap_or_default();
        let catalog = read_all(&config.rules, &self.rules, (&folder, "--rules"), Catalog::with_files)?;
        let crds = read_all(&config.crds, &self.crds, (&folder, "--crds"), definitions)?;
        let facts = match (&self.facts, config.facts.as_deref().map(repo::shown)) {
            (Some(path), _) => Facts::read(&Source::from_file(path)?)?,
            (None, Some(path)) => {
                without_outside_text(&folder, [path.as_path()], "--facts", Facts::read(&Source::from_file(&path)?))?
            }
            (None, None) => Facts::default(),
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

/// Parses the files that the configuration in `folder` and then `flag` name, with the YAML in each folder among them.
fn read_all<T>(
    configured: &[PathBuf],
    flagged: &[PathBuf],
    (folder, flag): (&Path, &str),
    parse: impl FnOnce(&[Arc<Source>]) -> miette::Result<T>,
) -> miette::Result<T> {
    let mut sources = Vec::new();
    for path in configured.iter().map(|path| repo::shown(path)).chain(flagged.iter().cloned()) {
        let files = if path.is_dir() { repo::yaml_files(&path)? } else { vec![path] };
        for file in files {
            sources.push(Source::from_file(&file)?);
        }
    }
    let files = sources.iter().filter_map(|source| source.path());
    let unnamed = files.filter(|file| !flagged.iter().any(|named| file.starts_with(named)));
    without_outside_text(folder, unnamed, flag, parse(&sources))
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
