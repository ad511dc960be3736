//! The options that shape the model, shared by every command that judges objects.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};

use crate::model::policy::PolicyRule;
use crate::model::release::Waiter;
use crate::pipeline::{Model, ModelSources, config};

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
    pub fn sources(&self) -> ModelSources {
        let Self { waiter, policy: policies, config, allow_path: allowed_paths, facts, rules, crds } = self.clone();
        let demanded = config::waiters_named(waiter.iter().map(String::as_str));
        ModelSources { demanded, policies, config, allowed_paths, facts, rules, crds }
    }

    pub fn load(&self) -> miette::Result<Model> {
        self.sources().load()
    }
}
