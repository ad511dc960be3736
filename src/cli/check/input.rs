//! The options that say what to read, shared by `check` and `plan`.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use miette::miette;

use crate::base::globs::PathGlobs;
use crate::base::text::printable;
use crate::cli::model_options::ModelOptions;
use crate::manifest::{self, Source};
use crate::pipeline::{Input, Model, STDIN};
use crate::repo::tree;
use crate::repo::{self, Filter, Request};

#[derive(Clone, Debug, clap::Args)]
pub struct InputOptions {
    /// Files, charts, overlays or folders; `-` is stdin [default: stdin if something is piped, else .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A values file to render charts with, in place of their ci/*-values.yaml
    #[arg(long, short = 'f', value_name = "FILE", help_heading = "Input")]
    values: Vec<PathBuf>,
    /// A value to render charts with, as for Helm
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment, help_heading = "Input")]
    set: Vec<String>,
    /// A file with the HelmRelease or Kustomization that deploys the input; Flux's fixes go there
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    flux_object: Option<PathBuf>,
    /// Check only the files that match this glob, written as in .gitignore
    #[arg(long, value_name = "GLOB", help_heading = "Input")]
    include: Vec<String>,
    /// Skip the files that match this glob, written as in .gitignore
    #[arg(long, value_name = "GLOB", help_heading = "Input")]
    exclude: Vec<String>,
    /// Download the charts that HelmReleases and Applications name, with helm
    #[arg(long, help_heading = "Input")]
    fetch_charts: bool,
    /// How long one run of helm or kustomize may take
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = humantime::parse_duration, help_heading = "Input")]
    render_timeout: Duration,
}

impl InputOptions {
    /// Loads the model with the configuration that is nearest to the paths.
    pub fn model(&self, options: &ModelOptions) -> miette::Result<Model> {
        let targets: Vec<PathBuf> = self.paths.iter().filter_map(|path| target(path).ok().flatten()).collect();
        options.load_near(repo::common_folder(targets.iter().map(|target| folder_of(target))))
    }

    pub fn names_stdin(&self) -> bool {
        self.paths.iter().any(|path| path == Path::new("-"))
    }

    /// Reads stdin, so it can be called only once.
    pub fn read(&self, model: &Model, will_write: bool) -> miette::Result<Input> {
        let request = Request {
            project: model.config.folder.clone(),
            values: self.values.iter().map(|file| values_file(file)).collect::<Result<_, _>>()?,
            set: self.set.clone(),
            facts: model.settings.facts.clone(),
            time_limit: self.render_timeout,
            waiters: model.waiters.clone(),
            demanded: model.demanded.clone(),
            flux_object: self.flux_object.clone(),
            gitops: tree::Options {
                fetch_charts: self.fetch_charts,
                facts: model.settings.facts.clone(),
                ..model.config.gitops.clone()
            },
            ..Request::default()
        };
        let mut input = Input { request, ..Input::default() };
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
        input.request.filter = self.filter(model, &input.request.targets)?;
        Ok(input)
    }

    /// The flags' globs are relative to the working folder or, for paths outside it, to the folder that holds those.
    fn filter(&self, model: &Model, targets: &[PathBuf]) -> miette::Result<Filter> {
        let working = repo::working_folder();
        let common = repo::common_folder(targets.iter().map(|target| folder_of(target)));
        let base = common.filter(|common| !common.starts_with(working)).unwrap_or(working);
        let globs = |flag: &str, globs: &[String]| {
            PathGlobs::new(base, globs.iter().map(String::as_str)).map_err(|error| miette!("{flag}: {}", error.message))
        };
        Ok(Filter {
            include: globs("--include", &self.include)?.or_else(|| model.config.include.clone()),
            exclude: model.config.exclude.iter().cloned().chain(globs("--exclude", &self.exclude)?).collect(),
        })
    }
}

/// The absolute path of a file or a folder. `None` for what can be read only once, such as stdin or `<(command)`.
fn target(path: &Path) -> io::Result<Option<PathBuf>> {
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

fn folder_of(target: &Path) -> &Path {
    target.parent().filter(|_| !target.is_dir()).unwrap_or(target)
}

fn stream(path: &Path) -> Result<Arc<Source>, String> {
    let source = if path == Path::new("-") {
        Source::from_reader(STDIN, io::stdin().lock())
    } else {
        Source::from_reader(&path.display().to_string(), std::fs::File::open(path).map_err(|error| describe(&error))?)
    };
    source.map_err(|error| error.cause)
}

fn describe(error: &io::Error) -> String {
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
