//! Downloads from an OCI registry. Helm has the logins, but no command that lists or resolves tags, so each question
//! is put as a `helm pull`.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::{ChartSelector, DownloadSession, FetchFailure, RemoteChart, helm};
use crate::source::paths;

/// How many of the latest tags may fail a `semverFilter`. Each costs a download.
const MAX_FILTERED: usize = 20;
/// A range that holds no version, for which Helm only reads the list of tags.
const NO_VERSION: &str = "<0.0.0-0";
/// Helm 3 begins this complaint with a capital, and Helm 4 does not.
const NO_MATCH: &str = "not locate a version matching";
/// Helm's complaint about a list with no tag that it takes for a version, as it does not take `v1.0.0`.
const NO_VERSIONS: &str = "nable to locate any tags";

impl DownloadSession {
    pub(super) fn pull_from_registry(&self, chart: &RemoteChart, scratch: &Path) -> Result<PathBuf, FetchFailure> {
        let (pull, version) = (RegistryPull { session: self, chart, scratch }, chart.version.as_str());
        let (pulled, wanted) = match &chart.selector {
            Some(ChartSelector::Digest(digest)) => (pull.digest(digest), digest.as_str()),
            Some(ChartSelector::Filter(pattern)) => (pull.filtered(pattern), version),
            _ if version.starts_with("sha256:") => (pull.digest(version), version),
            _ if chart.pinned().is_some() => (pull.version(version), version),
            Some(_) => (pull.tag(version), version),
            None => match pull.version(&as_range(version)) {
                Err(said) if said.contains("improper constraint") => (pull.tag(version), version),
                pulled => (pulled, version),
            },
        };
        pulled.map_err(|said| {
            // A registry may also answer "not found" to those who may not see the chart, and then lists no tags either.
            if said.contains(NO_MATCH) || said.ends_with(": not found") && pull.lists_tags() {
                FetchFailure::unpublished(format!("the registry has no version that matches `{wanted}`"))
            } else {
                said.into()
            }
        })
    }
}

struct RegistryPull<'a> {
    session: &'a DownloadSession,
    chart: &'a RemoteChart,
    scratch: &'a Path,
}

impl RegistryPull<'_> {
    fn run(&self, suffix: &str, version: &str) -> Result<PathBuf, String> {
        self.session.pull(helm()?, self.chart, (&(self.chart.url() + suffix), version), self.scratch)
    }

    fn version(&self, version: &str) -> Result<PathBuf, String> {
        self.run("", version)
    }

    fn digest(&self, digest: &str) -> Result<PathBuf, String> {
        self.run(&format!("@{digest}"), "")
    }

    /// Helm pulls no tag but a version. Given another tag with a wrong digest, it names the right one.
    fn tag(&self, tag: &str) -> Result<PathBuf, String> {
        self.run(&format!(":{tag}@sha256:{:064}", 0), "").or_else(|said| {
            match said.split_once("digest mismatch: ").and_then(|(_, rest)| rest.split(' ').next()) {
                Some(digest) => self.digest(digest),
                None => Err(said),
            }
        })
    }

    /// Takes the latest version of the range, and leaves that out of the range until one matches `pattern`.
    fn filtered(&self, pattern: &str) -> Result<PathBuf, String> {
        let filter = Regex::new(pattern).map_err(|_| format!("cannot read its `semverFilter`, `{pattern}`"))?;
        let mut alternatives: Vec<String> = self.chart.version.split("||").map(as_range).collect();
        for _ in 0..MAX_FILTERED {
            let archive = self.version(&alternatives.join(" || "))?;
            let name = paths::file_name(&archive).trim_end_matches(".tgz");
            let version = name.strip_prefix(&format!("{}-", self.chart.name)).ok_or("helm named no version")?;
            // A tag cannot hold the `+` of a version.
            if filter.is_match(&version.replace('+', "_")) {
                return Ok(archive);
            }
            alternatives.iter_mut().for_each(|range| *range += &format!(", !={version}"));
        }
        Err(format!("none of the latest {MAX_FILTERED} versions matches its `semverFilter`"))
    }

    fn lists_tags(&self) -> bool {
        self.version(NO_VERSION).is_err_and(|said| said.contains(NO_MATCH) || said.contains(NO_VERSIONS))
    }
}

/// `1.2` is a range to Flux and Argo CD, while Helm would look for that very tag.
fn as_range(version: &str) -> String {
    let numbers: Vec<&str> = version.trim().trim_start_matches('v').split('.').collect();
    let is_partial = numbers.len() < 3 && numbers.iter().all(|number| number.parse::<u64>().is_ok());
    if is_partial { numbers.join(".") + ".x" } else { version.trim().to_owned() }
}
