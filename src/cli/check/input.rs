//! The options that say what to read, shared by `check` and `plan`.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use miette::miette;

use super::live::LiveOptions;
use super::previous::{self, PreviousOption};
use crate::base::disk::Disk;
use crate::base::globs::PathGlobs;
use crate::base::text::printable;
use crate::cli::model_options::ModelOptions;
use crate::manifest::{self, Source};
use crate::pipeline::change::Base;
use crate::pipeline::revision::Revision;
use crate::pipeline::{Input, Model, STDIN};
use crate::repo::{self, Request};

#[derive(Clone, Debug, clap::Args)]
pub struct InputOptions {
    /// Files, charts, overlays or folders; `-` is stdin [default: stdin if something is piped, else .]
    ///
    /// A folder is searched for *.yaml, *.yml and *.json, less what Git ignores and does not track, what .ignore
    /// names, node_modules and links to folders. YAML that is no manifest is passed over, and so is a stray patch.
    ///
    /// A named file brings in its chart, each outermost overlay that reaches it, and the Flux or Argo CD deploys that
    /// hold it, read it or depend on it. Plain manifests are judged with the rest of their folder, but two files that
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
    /// Charts come through your `helm pull`, with its logins. An exact version is fetched once, and later runs use the
    /// downloads offline. They are kept in WAITLINT_CHART_CACHE, or else `gitops.chartCache`, or else the cache folder.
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

    /// Reads the configuration that is nearest to the paths, and stdin. So it can be called only once.
    pub fn read(&self, options: &ModelOptions, will_write: bool) -> miette::Result<(Model, Input)> {
        // A named file that is a link is listed as unchecked, so only the folders count here.
        let others = self.values.iter().chain(&self.previous.previous).map(PathBuf::as_path);
        options.admit_named(self.paths.iter().map(|path| folder_of(path)).chain(others))?;
        let targets: Vec<PathBuf> = self.paths.iter().filter_map(|path| target(path).ok().flatten()).collect();
        let mut model = options.load_near(common_folder(&targets))?;
        let mut input = self.paths(will_write)?;
        let Request { targets, streams, .. } = std::mem::take(&mut input.request);
        input.request = Request { streams, ..self.request(&model, targets)? };
        if let Some(path) = &self.previous.previous {
            let earlier = previous::read(path, input.request.clone())?;
            let root = common_folder(&input.request.targets).unwrap_or(Path::new("/")).to_owned();
            input.predecessors = Some(Box::new(move |found| {
                earlier.precede(found, &root);
                Ok(())
            }));
        }
        self.live.apply(&mut model, &mut input)?;
        Ok((model, input))
    }

    /// How to check the same paths as the commit `reference` has them.
    pub fn since(&self, reference: &str, options: &ModelOptions, model: &Model, input: &Input) -> miette::Result<Base> {
        let Request { targets, streams, values, flux_object, .. } = &input.request;
        if let Some(problem) = input.problems.first().filter(|_| targets.is_empty()) {
            let (name, help) =
                (printable(problem.location.source.name()), "to check a deletion, name a folder above it");
            return Err(miette!(help = help, "{name}: {}", printable(&problem.message)));
        }
        let Some(folder) = common_folder(targets).filter(|_| streams.is_empty()) else {
            return Err(miette!(help = "for piped input, use --previous", "--base needs files or folders to compare"));
        };
        let mut revision = Revision::export(reference, folder)?;
        revision.lend(options.paths(folder, model).iter().chain(values).chain(flux_object));
        let disk = Disk::at(revision.past.clone());
        let model = options.load_at(&disk, folder, model);
        let mut request = Request { past: Some(revision.past.clone()), ..self.request(&model, targets.clone())? };
        request.targets.retain(|target| disk.exists(target));
        Ok(Base::new(revision, request, model))
    }

    fn paths(&self, will_write: bool) -> miette::Result<Input> {
        let mut input = Input::default();
        for path in &self.paths {
            let added = match target(path) {
                Ok(Some(target)) => {
                    input.request.targets.push(target);
                    Ok(())
                }
                Ok(None) if path == Path::new("-") && input.stdin().is_some() => Ok(()),
                Ok(None) => stream(path).map(|source| input.request.streams.push(source)),
                Err(error) => Err(describe(&error)),
            };
            input.problems.extend(added.err().map(|cause| repo::unreadable(&path.display().to_string(), &cause)));
        }
        if self.paths.is_empty() {
            // CI runners and editors leave an empty pipe on stdin, and calling that clean would check nothing.
            let piped = is_piped().then(|| Source::from_reader(STDIN, io::stdin().lock())).transpose()?;
            match piped {
                Some(source) if !source.text().is_empty() => input.request.streams.push(source),
                // It may as well be a `helm template` that failed, so nothing is edited or given an owner on a guess.
                Some(_) if will_write || self.flux_object.is_some() => {
                    return Err(miette!(help = "name what to check, such as `.`", "stdin is empty"));
                }
                _ => {
                    input.remarks.extend(piped.map(|_| "stdin is empty, so the working folder was checked".to_owned()));
                    input.request.targets.push(repo::working_folder().to_owned());
                }
            }
        }
        input.request.targets.sort();
        input.request.targets.dedup();
        Ok(input)
    }

    fn request(&self, model: &Model, targets: Vec<PathBuf>) -> miette::Result<Request> {
        let mut request = model.request();
        // The flags' globs are relative to the working folder or, for paths outside it, to the folder that holds those.
        let working = repo::working_folder();
        let base = common_folder(&targets).filter(|common| !common.starts_with(working)).unwrap_or(working);
        let globs = |flag: &str, globs: &[String]| {
            PathGlobs::new(base, globs.iter().map(String::as_str)).map_err(|error| miette!("{flag}: {}", error.message))
        };
        request.filter.include = globs("--include", &self.include)?.or(request.filter.include);
        request.filter.exclude.extend(globs("--exclude", &self.exclude)?);
        // The old revision and a dump of the cluster may lie among the new files, and are no part of them.
        let apart = self.previous.previous.iter().chain(&model.facts_file).filter_map(|path| target(path).ok()?);
        let apart = apart.filter(|path| !targets.iter().any(|target| target.starts_with(path)));
        request.filter.exclude.extend(apart.filter_map(|path| PathGlobs::only(&path)));
        request.gitops.fetch_charts = self.fetch_charts;
        Ok(Request {
            targets,
            values: self.values.iter().map(|file| values_file(file)).collect::<Result<_, _>>()?,
            set: self.set.clone(),
            release: self.release_name.clone(),
            namespace: self.namespace.clone(),
            kube_version: self.kube_version.clone(),
            api_versions: self.api_versions.clone(),
            flux_object: self.flux_object.clone(),
            cache: request.cache.filter(|_| !self.no_cache),
            time_limit: self.render_timeout.unwrap_or(request.time_limit),
            ..request
        })
    }
}

fn common_folder(targets: &[PathBuf]) -> Option<&Path> {
    repo::common_folder(targets.iter().map(|target| folder_of(target)))
}

/// The absolute path of a file or a folder. `None` for what can be read only once, such as stdin or `<(command)`.
pub fn target(path: &Path) -> io::Result<Option<PathBuf>> {
    if path == Path::new("-") || path.starts_with("/dev/fd") || path == Path::new("/dev/stdin") {
        return Ok(None);
    }
    let metadata = path.metadata()?;
    match (path.parent(), path.file_name()) {
        _ if metadata.is_dir() => path.canonicalize().map(Some),
        // A link to a file is deployed with the folder that the link is in.
        (Some(folder), Some(name)) if metadata.is_file() => {
            Ok(Some(Path::new(".").join(folder).canonicalize()?.join(name)))
        }
        _ => Ok(None),
    }
}

pub fn folder_of(target: &Path) -> &Path {
    target.parent().filter(|_| !target.is_dir()).unwrap_or(target)
}

pub fn stream(path: &Path) -> Result<Arc<Source>, String> {
    let source = if path == Path::new("-") {
        Source::from_reader(STDIN, io::stdin().lock())
    } else {
        Source::from_reader(&path.display().to_string(), std::fs::File::open(path).map_err(|error| describe(&error))?)
    };
    source.map_err(|error| error.cause)
}

pub fn describe(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder".to_owned(),
        _ => error.to_string(),
    }
}

/// Neither a terminal nor `/dev/null`.
fn is_piped() -> bool {
    let metadata = io::stdin().as_fd().try_clone_to_owned().and_then(|stdin| std::fs::File::from(stdin).metadata());
    metadata.is_ok_and(|metadata| !metadata.file_type().is_char_device())
}

fn assignment(text: &str) -> Result<String, &'static str> {
    text.contains('=').then(|| text.to_owned()).ok_or("write KEY=VALUE, such as service.type=LoadBalancer")
}

/// Helm would refuse every chart, and the run would pass. An empty one, as from an unset variable, it takes for none.
fn version(text: &str) -> Result<String, &'static str> {
    let is_version = text.is_empty() || text.trim().trim_start_matches('v').starts_with(|it: char| it.is_ascii_digit());
    is_version.then(|| text.to_owned()).ok_or("write a version such as 1.31")
}

/// A mistake here would leave every chart unchecked, and the run would pass.
fn values_file(path: &Path) -> miette::Result<PathBuf> {
    let name = printable(&path.to_string_lossy()).into_owned();
    let Some(file) = target(path).map_err(|error| miette!("cannot read {name}: {}", describe(&error)))? else {
        return Err(miette!(
            help = "save the values in a file",
            "--values needs a file that each chart can read, not {name}"
        ));
    };
    let source = Source::from_file(path)?;
    manifest::parse_values(&source).map(|_| file).map_err(|problem| {
        let (line, column) = source.position(problem.location.span.start);
        miette!("{name}:{line}:{column}: {}", printable(&problem.message))
    })
}
