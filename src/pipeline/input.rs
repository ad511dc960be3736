//! From the paths of a command line to a request: files and folders, or text that can be read only once.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use miette::miette;

use super::previous::{Predecessors, PreviousRevision};
use super::{Model, ModelSources};
use crate::base::globs::PathGlobs;
use crate::base::text::printable;
use crate::deploys::Request;
use crate::manifest::{self, Problem, Source};
use crate::source::{paths, unreadable};

pub const STDIN: &str = "<stdin>";

/// A [`Request`], and what went wrong in making it.
#[derive(Default)]
pub struct Input {
    pub request: Request,
    /// Paths that cannot be read. The rest are checked all the same.
    pub problems: Vec<Problem>,
    pub remarks: Vec<String>,
    pub predecessors: Option<Box<dyn Predecessors>>,
}

impl Input {
    /// The position of stdin among the streams.
    pub fn stdin(&self) -> Option<usize> {
        self.request.streams.iter().position(|stream| stream.name() == STDIN)
    }
}

/// What the command line says to read.
pub struct InputSources {
    pub paths: Vec<PathBuf>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub previous: Option<PathBuf>,
    /// The flags that say how to render.
    pub flagged: Request,
}

impl InputSources {
    /// Reads the configuration that is nearest to the paths, and stdin. So it can be called only once.
    pub fn read(&self, options: &ModelSources, will_write: bool) -> miette::Result<(Model, Input)> {
        // A named file that is a link is listed as unchecked, so only the folders count here.
        let others = self.flagged.values.iter().chain(&self.previous).map(PathBuf::as_path);
        options.admit_named(self.paths.iter().map(|path| folder_of(path)).chain(others))?;
        let targets: Vec<PathBuf> = self.paths.iter().filter_map(|path| target(path).ok().flatten()).collect();
        let model = options.load_near(common_folder(&targets))?;
        let mut input = self.open_paths(will_write)?;
        let Request { targets, streams, .. } = std::mem::take(&mut input.request);
        input.request = Request { streams, ..self.request(&model, targets)? };
        if let Some(path) = &self.previous {
            input.predecessors = Some(Box::new(PreviousRevision::read(path, &input.request)?));
        }
        Ok((model, input))
    }

    fn open_paths(&self, will_write: bool) -> miette::Result<Input> {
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
            input.problems.extend(added.err().map(|cause| unreadable(&path.display().to_string(), &cause)));
        }
        if self.paths.is_empty() {
            // CI runners and editors leave an empty pipe on stdin, and calling that clean would check nothing.
            let piped = is_piped().then(|| Source::from_reader(STDIN, io::stdin().lock())).transpose()?;
            match piped {
                Some(source) if !source.text().is_empty() => input.request.streams.push(source),
                // It may as well be a `helm template` that failed, so nothing is edited or given an owner on a guess.
                Some(_) if will_write || self.flagged.flux_object.is_some() => {
                    return Err(miette!(help = "name what to check, such as `.`", "stdin is empty"));
                }
                _ => {
                    input.remarks.extend(piped.map(|_| "stdin is empty, so the working folder was checked".to_owned()));
                    input.request.targets.push(paths::working_folder().to_owned());
                }
            }
        }
        input.request.targets.sort();
        input.request.targets.dedup();
        Ok(input)
    }

    pub(super) fn request(&self, model: &Model, targets: Vec<PathBuf>) -> miette::Result<Request> {
        let values = self.flagged.values.iter().map(|file| values_file(file)).collect::<Result<_, _>>()?;
        let mut request = model.request(Request { values, targets: targets.clone(), ..self.flagged.clone() });
        // The flags' globs are relative to the working folder or, for paths outside it, to the folder that holds those.
        let working = paths::working_folder();
        let base = common_folder(&targets).filter(|common| !common.starts_with(working)).unwrap_or(working);
        let globs = |flag: &str, globs: &[String]| {
            PathGlobs::new(base, globs.iter().map(String::as_str)).map_err(|error| miette!("{flag}: {}", error.message))
        };
        request.filter.include = globs("--include", &self.include)?.or(request.filter.include);
        request.filter.exclude.extend(globs("--exclude", &self.exclude)?);
        // The old revision and a dump of the cluster may lie among the new files, and are no part of them.
        let apart = self.previous.iter().chain(&model.facts_file).filter_map(|path| target(path).ok()?);
        let apart = apart.filter(|path| !targets.iter().any(|target| target.starts_with(path)));
        request.filter.exclude.extend(apart.filter_map(|path| PathGlobs::only(&path)));
        Ok(request)
    }
}

pub fn common_folder(targets: &[PathBuf]) -> Option<&Path> {
    paths::common_folder(targets.iter().map(|target| folder_of(target)))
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
