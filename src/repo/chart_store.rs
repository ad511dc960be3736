//! Finds a chart that lives in a chart repository or a registry: by the user's mapping, in the checkout, in the cache,
//! or, with `--fetch-charts` alone, over the network.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use crate::base::process::{RunError, capture};
use crate::manifest::{Fields, Object};
use crate::repo::file_cache::shown;
use crate::repo::file_cache::{Memo, locked};
use crate::repo::kustomize::redacted;
use crate::repo::tree::deploy::{Context, Gap};
use crate::repo::tree::digest;

const FETCH_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RemoteChart {
    /// The URL that holds the chart, without the chart's name. Empty where the source is not in sight.
    pub repository: String,
    pub name: String,
    /// A version, a range, a digest, or empty for the latest.
    pub version: String,
    pub plain_http: bool,
}

type Fetched = Result<PathBuf, String>;

#[derive(Default)]
pub struct ChartStore {
    /// Releases of one chart wait for a single download.
    fetches: Mutex<HashMap<RemoteChart, Arc<OnceLock<Fetched>>>>,
    /// Repositories that did not answer in time, which are not asked again.
    silent: Memo<String, String>,
}

impl RemoteChart {
    pub fn url(&self) -> String {
        format!("{}/{}", self.repository.trim_end_matches('/'), self.name)
    }

    /// The version, if it stands for the same chart for ever.
    fn pinned(&self) -> Option<&str> {
        let version = self.version.trim_start_matches('v');
        (semver::Version::parse(version).is_ok() || version.starts_with("sha256:")).then_some(version)
    }

    /// The folder's name is safe whatever the manifest says.
    fn place_in(&self, cache: &Path) -> PathBuf {
        let readable: String = self.name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(60).collect();
        let hash = digest(&format!("{}\n{}", self.url(), self.version));
        cache.join(format!("{readable}-{}.tgz", &hash[..20]))
    }
}

impl ChartStore {
    pub fn find(&self, context: &Context, chart: &RemoteChart) -> Result<PathBuf, Gap> {
        let options = &context.options;
        if let Some(mapped) = [chart.url(), chart.name.clone()].iter().find_map(|key| options.charts.get(key)) {
            let gone =
                |_| Gap::new(format!("`gitops.charts` maps its chart to {}, which does not exist", shown(mapped)));
            return mapped.canonicalize().map_err(gone);
        }
        let namesakes = namesakes(context, &chart.name);
        let mut same = namesakes.iter().filter(|(_, version)| chart.pinned() == Some(version.trim_start_matches('v')));
        if let (Some((folder, _)), None) = (same.next(), same.next()) {
            return Ok(folder.clone());
        }
        let mapping = match namesakes.as_slice() {
            [(folder, _)] => {
                let folder = folder.strip_prefix(&context.checkout.root).unwrap_or(folder).display();
                format!("add `{}: {folder}` under `gitops.charts` in .waitlint.yaml", chart.name)
            }
            _ => "map it under `gitops.charts` in .waitlint.yaml".to_owned(),
        };
        if chart.repository.is_empty() {
            return Err(Gap::new(format!("the source of its chart {} is not in sight", chart.name)).cure(mapping));
        }
        let place = cache(options.chart_cache.as_deref()).map(|cache| chart.place_in(&cache));
        let cached = place.clone().filter(|place| place.is_file());
        if !options.fetch_charts || cached.is_some() && chart.pinned().is_some() {
            let absent = Gap::new("its chart is not in the checkout or the cache");
            return cached.ok_or_else(|| absent.cure(format!("run with --fetch-charts, or {mapping}")));
        }
        let Some(place) = place else {
            return Err(
                Gap::new("there is no folder to cache charts in").cure("set `gitops.chartCache` in .waitlint.yaml")
            );
        };
        let fetch = locked(&self.fetches).entry(chart.clone()).or_default().clone();
        fetch.get_or_init(|| self.fetch(chart, &place)).clone().or_else(|cause| {
            let failed = Gap::new(format!("cannot fetch its chart {}: {cause}", redacted(&chart.url())));
            cached.ok_or_else(|| failed.cure(format!("see that `helm pull` can reach it, or {mapping}")))
        })
    }

    fn fetch(&self, chart: &RemoteChart, place: &Path) -> Fetched {
        if let Some(cause) = self.silent.peek(&chart.repository) {
            return Err(cause);
        }
        let cache = place.parent().unwrap_or(place);
        let unwritable = |error: std::io::Error| format!("cannot write to {}: {error}", cache.display());
        std::fs::create_dir_all(cache).map_err(unwritable)?;
        // The archive is renamed into place, so that another run never sees half of it.
        let download = tempfile::tempdir_in(cache).map_err(unwritable)?;
        let output = capture(&mut pull(chart, download.path())?, FETCH_LIMIT).map_err(|error| {
            if matches!(error, RunError::TimedOut(..)) {
                self.silent.set(chart.repository.clone(), error.to_string());
            }
            error.to_string()
        })?;
        let archive = std::fs::read_dir(download.path()).map_err(unwritable)?.flatten().next();
        match archive.filter(|_| output.status.success()) {
            Some(archive) => std::fs::rename(archive.path(), place).map(|()| place.to_owned()).map_err(unwritable),
            None => {
                let said = String::from_utf8_lossy(&output.stderr);
                let last = said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("helm gave no chart");
                let words = last.trim_start_matches("Error: ").split(' ');
                Err(words
                    .map(|word| if word.contains("://") { redacted(word) } else { word.to_owned() })
                    .collect::<Vec<_>>()
                    .join(" "))
            }
        }
    }
}

fn pull(chart: &RemoteChart, destination: &Path) -> Result<Command, String> {
    let mut command = Command::new(crate::base::process::helm_program());
    command.arg("pull").arg("--destination").arg(destination);
    let is_digest = chart.version.starts_with("sha256:");
    if !chart.version.is_empty() && !is_digest {
        command.arg(format!("--version={}", chart.version));
    }
    if chart.plain_http {
        command.arg("--plain-http");
    }
    match chart.repository.split_once("://").map(|(scheme, _)| scheme) {
        Some("oci") if is_digest => command.arg(format!("{}@{}", chart.url(), chart.version)),
        Some("oci") => command.arg(chart.url()),
        Some("http" | "https") => command.arg(format!("--repo={}", chart.repository)).args(["--", &chart.name]),
        _ => return Err("its address does not begin with https://, http:// or oci://".to_owned()),
    };
    Ok(command)
}

fn cache(configured: Option<&Path>) -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let own = variable("WAITLINT_CHART_CACHE").or_else(|| configured.map(Path::to_owned));
    std::path::absolute(own.or_else(|| Some(shared()?.join("waitlint/charts")))?).ok()
}

/// The checkout's charts of this name, with their versions. One that only wraps the chart of that name is none of them.
fn namesakes(context: &Context, name: &str) -> Vec<(PathBuf, String)> {
    let describe = |folder: &PathBuf| {
        let documents = context.files.values(&folder.join("Chart.yaml")).ok()?;
        let chart: &Object = documents.first().filter(|chart| chart["name"] == name)?;
        let wraps = chart["dependencies"].items().iter().any(|dependency| dependency["name"] == name);
        (!wraps).then(|| (folder.clone(), chart["version"].text().to_owned()))
    };
    context.checkout.folders().charts.iter().filter(|folder| folder.ends_with(name)).filter_map(describe).collect()
}
