//! Charts and bases that are not in the checkout: from the download cache or, with `--fetch-charts` alone, over the
//! network. The user's own `helm`, `git` and `kustomize` do the downloading, with their logins.

mod git;
mod index;
mod registry;
mod remote_chart;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use flate2::read::GzDecoder;
use index::RepositoryIndex;
pub use remote_chart::{ChartSelector, RemoteChart};
use serde_json::json;

use super::tool::{self, Tool};
use super::{cache_folder, digest};
use crate::base::memo::Memo;
use crate::base::process::{RunError, capture};
use crate::base::scratch::ScratchFolder;
use crate::base::secrets::without_credentials;

const MAX_TIME: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub struct FetchFailure {
    pub reason: String,
    /// The repository could be read, and does not have what was asked for.
    pub is_unpublished: bool,
}

impl FetchFailure {
    fn unpublished(reason: String) -> Self {
        Self { reason, is_unpublished: true }
    }
}

impl<T: Into<String>> From<T> for FetchFailure {
    fn from(reason: T) -> Self {
        Self { reason: reason.into(), is_unpublished: false }
    }
}

/// A file in the cache. The error is why a download failed, or `None` if none was allowed.
pub type Fetched = Result<PathBuf, Option<FetchFailure>>;

/// Work that all who want its result wait for, so that it is done once.
type SharedAttempt<T> = Arc<OnceLock<Result<T, FetchFailure>>>;

/// What one run has asked of the network, for all its revisions.
#[derive(Default)]
pub struct DownloadSession {
    downloads: Memo<PathBuf, SharedAttempt<()>>,
    /// By the URL of the chart repository.
    indexes: Memo<String, SharedAttempt<Arc<RepositoryIndex>>>,
    /// The archives that have been read to their end.
    intact: Memo<PathBuf, ()>,
    /// Hosts that did not answer in time, which are not asked again.
    silent: Memo<String, String>,
}

#[derive(Default)]
pub struct Downloads {
    pub folder: Option<PathBuf>,
    pub is_allowed: bool,
    pub session: Arc<DownloadSession>,
}

impl PartialEq for Downloads {
    fn eq(&self, other: &Self) -> bool {
        self.folder == other.folder
    }
}

impl Downloads {
    pub fn new(configured: Option<&Path>, is_allowed: bool) -> Self {
        let named = std::env::var_os("WAITLINT_CHART_CACHE").filter(|value| !value.is_empty()).map(PathBuf::from);
        let folder = named.or(configured.map(Path::to_owned)).or_else(|| Some(cache_folder()?.join("charts")));
        if let Some(folder) = folder.as_ref().filter(|_| is_allowed) {
            // Only a folder that exists may be read. If it cannot be made, the first download says why.
            std::fs::create_dir_all(folder).ok();
        }
        Self { folder: folder.and_then(|folder| std::path::absolute(folder).ok()), is_allowed, ..Self::default() }
    }

    /// The chart's archive or folder, if some run has downloaded it.
    pub fn cached_chart(&self, chart: &RemoteChart) -> Option<PathBuf> {
        let place = self.folder.as_ref()?.join(chart.file_name());
        git::chart_in(self.session.usable(&place)?, chart).ok()
    }

    /// The chart's archive or folder.
    pub fn chart(&self, chart: &RemoteChart) -> Fetched {
        let is_pinned = chart.pinned().is_some()
            || is_commit(&chart.version)
            || matches!(chart.selector, Some(ChartSelector::Digest(_)));
        let download = self.get(chart.file_name(), is_pinned, |scratch| self.session.download(chart, scratch))?;
        git::chart_in(download, chart).map_err(Some)
    }

    /// A file with the objects of a kustomization's remote resource. kustomize knows the many forms of an address.
    pub fn base(&self, address: &str) -> Result<PathBuf, Option<String>> {
        let is_pinned = address.split(['=', '&', '/']).any(is_commit);
        let fetched = self.get(format!("base-{}.yaml", &digest(address)[..20]), is_pinned, |scratch| {
            // kustomize would take it for a folder once it fails as an address.
            if address.split('/').any(|step| step == "..") {
                return Err("its address holds `..`".into());
            }
            let kustomization = json!({"resources": [address]}).to_string();
            std::fs::write(scratch.join("kustomization.yaml"), kustomization).map_err(|error| error.to_string())?;
            let mut command = Tool::Kustomize.command().map_err(|gap| gap.reason)?;
            let output = self.session.run(address, command.arg(scratch).envs(git::ENVIRONMENT))?;
            let built = scratch.join("built.yaml");
            std::fs::write(&built, output.stdout).map_err(|error| error.to_string())?;
            Ok(built)
        });
        fetched.map_err(|failure| failure.map(|failure| failure.reason))
    }

    /// `download` makes the file in a scratch folder. It is renamed into place, so another run never sees half of it.
    fn get(
        &self,
        name: String,
        is_pinned: bool,
        download: impl FnOnce(&Path) -> Result<PathBuf, FetchFailure>,
    ) -> Fetched {
        let no_folder = || self.is_allowed.then(|| "there is no folder to cache it in".into());
        let folder = self.folder.as_ref().ok_or_else(no_folder)?;
        let place = folder.join(name);
        let mut failure = None;
        if self.is_allowed && !(is_pinned && self.session.usable(&place).is_some()) {
            let unwritable = |error: std::io::Error| format!("cannot write to {}: {error}", folder.display());
            let once = self.session.downloads.get(&place, Arc::default);
            let outcome = once.get_or_init(|| {
                let scratch = ScratchFolder::new_in(folder).map_err(unwritable)?;
                Ok(std::fs::rename(download(scratch.path())?, &place).map_err(unwritable)?)
            });
            failure = outcome.clone().err();
        }
        // An earlier download serves through an outage, but not once the repository has withdrawn it.
        let is_withdrawn = failure.as_ref().is_some_and(|failure| failure.is_unpublished);
        self.session.usable(&place).filter(|_| !is_withdrawn).ok_or(failure)
    }
}

impl DownloadSession {
    /// The real path of a download, unless it is missing or is an archive that fails its checksum.
    fn usable(&self, place: &Path) -> Option<PathBuf> {
        let real = place.canonicalize().ok()?;
        if real.extension().is_some_and(|extension| extension == "tgz") && self.intact.peek(&real).is_none() {
            std::io::copy(&mut GzDecoder::new(File::open(&real).ok()?), &mut std::io::sink()).ok()?;
            self.intact.set(real.clone(), ());
        }
        Some(real)
    }

    fn download(&self, chart: &RemoteChart, scratch: &Path) -> Result<PathBuf, FetchFailure> {
        if ["${", "{{"].iter().any(|mark| chart.url().contains(mark) || chart.version.contains(mark)) {
            return Err("its address or version holds a variable whose value is not known".into());
        }
        match (&chart.selector, chart.repository.split_once("://").map(|(scheme, _)| scheme)) {
            (Some(ChartSelector::Git(_)), _) => self.clone_revision(chart, scratch),
            (_, Some("oci")) => self.pull_from_registry(chart, scratch),
            (_, Some("http" | "https")) => self.pull_from_repository(chart, scratch),
            _ => Err("its address does not begin with https://, http:// or oci://".into()),
        }
    }

    /// Runs `helm` as `helm pull`, and gives the archive. `reference` names the chart.
    fn pull(
        &self,
        mut helm: Command,
        chart: &RemoteChart,
        (reference, version): (&str, &str),
        scratch: &Path,
    ) -> Result<PathBuf, String> {
        let folder = tempfile::tempdir_in(scratch).map_err(|error| error.to_string())?.keep();
        helm.arg("pull").arg("--destination").arg(&folder).args(chart.plain_http.then_some("--plain-http"));
        self.run(&chart.repository, helm.arg(format!("--version={version}")).args(["--", reference]))?;
        Ok(folder.read_dir().into_iter().flatten().flatten().next().ok_or("helm gave no chart")?.path())
    }

    fn run(&self, address: &str, command: &mut Command) -> Result<Output, String> {
        let host = address.rsplit("://").next().and_then(|rest| rest.split('/').next()).unwrap_or_default().to_owned();
        if let Some(cause) = self.silent.peek(&host) {
            return Err(cause);
        }
        let output = capture(command, MAX_TIME).map_err(|error| {
            if matches!(error, RunError::TimedOut(..)) {
                self.silent.set(host, error.to_string());
            }
            error.to_string()
        })?;
        if output.status.success() {
            return Ok(output);
        }
        let said = tool::complaint(&String::from_utf8_lossy(&output.stderr));
        let words =
            said.split(' ').map(|word| if word.contains("://") { without_credentials(word) } else { word.to_owned() });
        Err(words.collect::<Vec<_>>().join(" "))
    }
}

fn helm() -> Result<Command, String> {
    Tool::Helm.command().map_err(|gap| gap.reason)
}

fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
