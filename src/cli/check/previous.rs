//! `--previous`, shared by `check`, `plan` and `render`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use miette::miette;

use super::input::{describe, folder_of, stream, target};
use crate::base::text::printable;
use crate::manifest::Object;
use crate::pipeline::Model;
use crate::pipeline::previous::Earlier;
use crate::repo::{self, Filter, Request};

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
        let Some(path) = &self.previous else { return Ok(None) };
        Ok(Some(read(path, model.request())?.objects()))
    }
}

/// Reads `path` with the settings of `request`. Half a revision would be judged as if it were whole, so it is refused.
pub fn read(path: &Path, request: Request) -> miette::Result<Earlier> {
    let name = path.to_string_lossy();
    let refuse = |why: &str| miette!("--previous {}: {}", printable(&name), printable(why));
    let target = target(path).map_err(|error| refuse(&describe(&error)))?.filter(|target| !is_plain_file(target));
    // A file of manifests is read alone, since the new revision may lie beside it.
    let streams = if target.is_some() { Vec::new() } else { vec![stream(path).map_err(|why| refuse(&why))?] };
    let targets = target.iter().cloned().collect();
    let found = repo::discover(&Request { targets, streams, filter: Filter::default(), ..request })?;
    if let Some(problem) = found.problems.first() {
        let source = &problem.location.source;
        let (line, column) = source.position(problem.location.span.start);
        return Err(refuse(&format!("{}:{line}:{column}: {}", source.name(), problem.message)));
    }
    match found.unchecked.first() {
        Some(unchecked) if found.units.is_empty() => Err(refuse(&unchecked.reason)),
        _ => Ok(Earlier::new(&found, target.as_deref().map_or(Path::new("/"), folder_of))),
    }
}

fn is_plain_file(path: &Path) -> bool {
    let stands_for_more =
        ["Chart.yaml", "kustomization.yaml", "kustomization.yml"].iter().any(|name| path.ends_with(name));
    path.is_file() && !stands_for_more && path.extension().is_none_or(|extension| extension != "tgz")
}
