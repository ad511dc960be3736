//! Downloads from a chart repository, whose index is read once a run.
//!
//! `helm pull --repo` would read the index for each chart, and would use no login. So the repository goes by a name, as
//! after `helm repo add`, with a cache of its own. The user's Helm settings are only read.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde_json::Value;

use super::{DownloadSession, FetchFailure, RemoteChart, helm};
use crate::base::scratch::ScratchFolder;
use crate::manifest::Fields;

/// The name of a repository that the user has not added.
const OWN_NAME: &str = "waitlint";

pub struct RepositoryIndex {
    /// The user's name for the repository, under which Helm has its login and certificates.
    added_as: Option<String>,
    cache: ScratchFolder,
}

impl RepositoryIndex {
    fn helm(&self) -> Result<Command, String> {
        let mut command = helm()?;
        command.env("HELM_REPOSITORY_CACHE", self.cache.path()).env("HELM_CONTENT_CACHE", self.cache.path());
        if self.added_as.is_none() {
            command.env("HELM_REPOSITORY_CONFIG", self.cache.path().join("repositories.yaml"));
        }
        Ok(command)
    }
}

impl DownloadSession {
    pub(super) fn pull_from_repository(&self, chart: &RemoteChart, scratch: &Path) -> Result<PathBuf, FetchFailure> {
        let url = chart.repository.trim_end_matches('/');
        let once = self.indexes.get(url, Arc::default);
        let index = once.get_or_init(|| Ok(Arc::new(self.read_index(url)?))).clone()?;
        let reference = format!("{}/{}", index.added_as.as_deref().unwrap_or(OWN_NAME), chart.name);
        self.pull(index.helm()?, chart, (&reference, &chart.version), scratch).map_err(|said| {
            if said.contains("no chart name found") {
                FetchFailure::unpublished("the index has no chart of that name".to_owned())
            } else if said.contains("no chart version found") || said.contains("improper constraint") {
                FetchFailure::unpublished(format!("the index has no version that matches `{}`", chart.version))
            } else {
                said.into()
            }
        })
    }

    fn read_index(&self, url: &str) -> Result<RepositoryIndex, String> {
        let listing = self.run(url, helm()?.args(["repo", "list", "--output=json"])).ok();
        let added: Value = listing.and_then(|output| serde_json::from_slice(&output.stdout).ok()).unwrap_or_default();
        let same = added.items().iter().find(|entry| entry["url"].text().trim_end_matches('/') == url);
        let cache = ScratchFolder::new().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
        let index = RepositoryIndex { added_as: same.map(|entry| entry["name"].text().to_owned()), cache };
        match &index.added_as {
            Some(name) => self.run(url, index.helm()?.args(["repo", "update", "--", name]))?,
            None => self.run(url, index.helm()?.args(["repo", "add", "--", OWN_NAME, url]))?,
        };
        Ok(index)
    }
}
