//! The options that shape the model, shared by every command that judges objects.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::{PossibleValue, PossibleValuesParser};
use miette::miette;

use crate::base::text::printable;
use crate::catalog::Catalog;
use crate::manifest::{self, Depth, Object, Source};
use crate::model::facts::Facts;
use crate::model::policy::{Policies, PolicyRule};
use crate::model::release::{OtherObjects, Settings, Waiter};
use crate::pipeline::Model;
use crate::pipeline::config::{self, Config};
use crate::repo;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ModelOptions {
    /// The deploy tool to judge by; repeat it for several [default: detected]
    #[arg(long, value_name = "WAITER", value_delimiter = ',', value_parser = waiter_names(), help_heading = "Model")]
    pub waiter: Vec<String>,
    /// What to wait for on matching objects: ready, observed or skip
    #[arg(long, value_name = "KIND[/NAME]=POLICY", help_heading = "Model")]
    pub policy: Vec<PolicyRule>,
    /// The configuration file [default: the nearest .waitlint.yaml]
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub config: Option<PathBuf>,
    /// Cluster facts, as written by `waitlint facts`
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub facts: Option<PathBuf>,
    /// A rule file, or a folder of them, to add to the catalogue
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
        let nearest = || {
            let found = folder.and_then(Config::find).or_else(|| Config::find(&std::env::current_dir().ok()?));
            found.map(|path| repo::shown(&path))
        };
        let config = match self.config.clone().or_else(nearest) {
            Some(path) => Config::load(&path)?,
            None => Config::default(),
        };
        let facts = self.facts.clone().or_else(|| config.facts.as_deref().map(repo::shown));
        let settings = Settings {
            catalog: Catalog::with_files(&read_all(&config.rules, &self.rules)?)?,
            policies: Policies { flags: self.policy.clone(), configured: config.policies.clone() },
            facts: match facts {
                Some(path) => Facts::read(&Source::from_file(&path)?)?,
                None => Facts::default(),
            }
            .with_flux(config.helm_controller.clone(), config.kustomize_controller.clone()),
            crds: Arc::new(OtherObjects::new(definitions(&read_all(&config.crds, &self.crds)?)?)),
        };
        let demanded = config::waiters_named(self.waiter.iter().map(String::as_str));
        let waiters = if demanded.is_empty() { config.waiters.clone() } else { demanded.clone() };
        Ok(Model { config, settings, waiters, demanded })
    }
}

/// The files that the configuration and then the flags name, with each folder replaced by the YAML in it.
fn read_all(configured: &[PathBuf], flags: &[PathBuf]) -> miette::Result<Vec<Arc<Source>>> {
    let mut sources = Vec::new();
    for path in configured.iter().map(|path| repo::shown(path)).chain(flags.iter().cloned()) {
        let files = if path.is_dir() { repo::yaml_files(&path)? } else { vec![path] };
        for file in files {
            sources.push(Source::from_file(&file)?);
        }
    }
    Ok(sources)
}

fn definitions(sources: &[Arc<Source>]) -> miette::Result<Vec<Object>> {
    let mut definitions = Vec::new();
    for source in sources {
        let manifest = manifest::parse(source, Depth::Skimmed);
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
