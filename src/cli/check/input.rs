//! The options that say what to read, shared by `check` and `plan`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::live::LiveOptions;
use crate::cli::model_options::ModelOptions;
use crate::deploys::Request;
use crate::manifest::Object;
use crate::pipeline::previous::PreviousRevision;
use crate::pipeline::{Input, InputSources, Model};

#[derive(Clone, Debug, clap::Args)]
pub struct InputOptions {
    /// Files, charts, overlays or folders; `-` is stdin [default: stdin if something is piped, else .]
    ///
    /// A folder is searched for *.yaml, *.yml and *.json, less what Git ignores and does not track, what .ignore
    /// names, node_modules and links to folders. YAML that is no manifest is passed over, and so is a stray patch.
    ///
    /// A named file brings in its chart, each outermost overlay that reaches it, the Flux or Argo CD deploys that
    /// hold or read it, and those that may use a CRD, class or the like in it. Plain manifests are judged with the rest of their folder, but two files that
    /// define the same object are never judged together. Flux and Argo CD objects on stdin are not followed.
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A values file to render charts with, in place of their ci/*-values.yaml
    #[arg(long, short = 'f', value_name = "FILE", help_heading = "Input")]
    values: Vec<PathBuf>,
    /// A value to render charts with, as for Helm
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment, help_heading = "Input")]
    set: Vec<String>,
    /// The release name to render charts with [default: the chart's name]
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    release_name: Option<String>,
    /// The namespace that charts are deployed to
    #[arg(long, short, value_name = "NAME", help_heading = "Input")]
    namespace: Option<String>,
    /// The Kubernetes version to render charts for
    #[arg(long, value_name = "VERSION", value_parser = version, help_heading = "Input")]
    kube_version: Option<String>,
    /// An API version that the cluster serves, for charts that ask
    ///
    /// Built-in kinds, and the CRDs of the checkout and of the cluster facts, count without it.
    #[arg(long, value_name = "GROUP/VERSION[/KIND]", value_delimiter = ',', help_heading = "Input")]
    api_versions: Vec<String>,
    /// A file with the HelmRelease or Kustomization that deploys the input; Flux's fixes go there
    ///
    /// Its wait settings, values, release name and namespace then apply. Without the flag, a Flux object in the input
    /// counts as a sibling of the rest, unless it is a lone HelmRelease beside a chart's output under `--waiter
    /// flux-helm`, or a lone Kustomization whose healthChecks name the input.
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    flux_object: Option<PathBuf>,
    /// Check only the files that match this glob, written as in .gitignore
    #[arg(long, value_name = "GLOB", help_heading = "Input")]
    include: Vec<String>,
    /// Skip the files that match this glob, written as in .gitignore
    #[arg(long, value_name = "GLOB", help_heading = "Input")]
    exclude: Vec<String>,
    /// Download the charts, dependencies and remote bases that the checkout names
    ///
    /// Charts come through your `helm` or `git`, with their logins. An exact version is fetched once, and later runs use
    /// the downloads offline. They are kept in WAITLINT_CHART_CACHE, or else `gitops.chartCache`, or else the cache folder.
    #[arg(long, help_heading = "Input")]
    fetch_charts: bool,
    /// Render every chart again, and keep no result for later runs
    #[arg(long, help_heading = "Input")]
    no_cache: bool,
    /// How long one run of helm or kustomize may take [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration, help_heading = "Input")]
    render_timeout: Option<Duration>,
    #[command(flatten)]
    previous: PreviousOption,
    #[command(flatten)]
    live: LiveOptions,
}

impl InputOptions {
    pub fn names_stdin(&self) -> bool {
        self.paths.iter().any(|path| path == Path::new("-"))
    }

    pub fn sources(&self) -> InputSources {
        let flagged = Request {
            values: self.values.clone(),
            set: self.set.clone(),
            release: self.release_name.clone(),
            namespace: self.namespace.clone(),
            kube_version: self.kube_version.clone(),
            api_versions: self.api_versions.clone(),
            flux_object: self.flux_object.clone(),
            fetch_charts: self.fetch_charts,
            skips_cache: self.no_cache,
            time_limit: self.render_timeout,
            ..Request::default()
        };
        let Self { paths, include, exclude, previous: PreviousOption { previous }, .. } = self.clone();
        InputSources { paths, include, exclude, previous, flagged }
    }

    /// Reads stdin, so it can be called only once.
    pub fn read(&self, options: &ModelOptions, will_write: bool) -> miette::Result<(Model, Input)> {
        let (mut model, mut input) = self.sources().read(&options.sources(), will_write)?;
        self.live.apply(&mut model, &mut input)?;
        Ok((model, input))
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct PreviousOption {
    /// The manifests, folder or chart that this deploy replaces
    ///
    /// An empty file means a first install.
    #[arg(long, value_name = "PATH", help_heading = "Change")]
    pub previous: Option<PathBuf>,
}

impl PreviousOption {
    /// What a lone deploy replaces.
    pub fn objects(&self, model: &Model) -> miette::Result<Option<Arc<[Object]>>> {
        let read = |path| Ok(PreviousRevision::read(path, &model.request(Request::default()))?.objects());
        self.previous.as_deref().map(read).transpose()
    }
}

fn assignment(text: &str) -> Result<String, &'static str> {
    text.contains('=').then(|| text.to_owned()).ok_or("write KEY=VALUE, such as service.type=LoadBalancer")
}

/// Helm would refuse every chart, and the run would pass. An empty one, as from an unset variable, it takes for none.
fn version(text: &str) -> Result<String, &'static str> {
    let is_version = text.is_empty() || text.trim().trim_start_matches('v').starts_with(|it: char| it.is_ascii_digit());
    is_version.then(|| text.to_owned()).ok_or("write a version such as 1.31")
}
