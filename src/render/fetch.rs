//! Charts and bases that are not in the checkout: from the download cache or, with `--fetch-charts` alone, over the
//! network.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::json;

use super::tool::{self, Tool};
use super::{cache_folder, digest};
use crate::base::memo::Memo;
use crate::base::process::{RunError, capture};
use crate::base::scratch::ScratchFolder;
use crate::base::secrets::without_credentials;
use crate::model::gap::Gap;

const MAX_TIME: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RemoteChart {
    /// The URL that holds the chart, without the chart's name. Empty where that is not known.
    pub repository: String,
    pub name: String,
    /// A version, a range, a digest, or empty for the latest.
    pub version: String,
    pub plain_http: bool,
    /// The folder of the checkout's one chart of this name, whose version is another.
    pub namesake: Option<PathBuf>,
}

/// A file in the cache. The error is why a download failed, or `None` if none was allowed.
pub type Fetched = Result<PathBuf, Option<String>>;

type Download = Arc<OnceLock<Result<(), String>>>;

#[derive(Default)]
pub struct Downloads {
    pub folder: Option<PathBuf>,
    pub is_allowed: bool,
    /// By file name, so that all who want one file wait for a single download.
    running: Memo<String, Download>,
    /// Hosts that did not answer in time, which are not asked again.
    silent: Memo<String, String>,
}

impl RemoteChart {
    pub fn new(repository: &str, name: &str, version: &str) -> Self {
        // Helm has no field for it, and a registry on this machine is as a rule run without TLS.
        let host = repository.strip_prefix("oci://").and_then(|rest| rest.split([':', '/']).next());
        let plain_http = matches!(host, Some("localhost" | "127.0.0.1"));
        let [repository, name, version] = [repository, name, version].map(str::to_owned);
        Self { repository, name, version, plain_http, namesake: None }
    }

    pub fn url(&self) -> String {
        format!("{}/{}", self.repository.trim_end_matches('/'), self.name)
    }

    /// Its name in the cache, which is safe whatever the manifest says.
    fn file_name(&self) -> String {
        let readable: String = self.name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(60).collect();
        format!("{readable}-{}.tgz", &digest(format!("{}\n{}", self.url(), self.version))[..20])
    }

    /// The version, if it stands for the same chart for ever.
    pub fn pinned(&self) -> Option<&str> {
        let version = self.version.trim_start_matches('v');
        (semver::Version::parse(version).is_ok() || version.starts_with("sha256:")).then_some(version)
    }

    /// Why the chart cannot be had. `failure` is why its download failed, if one was tried.
    pub fn gap(&self, failure: Option<String>) -> Gap {
        let mapping = match &self.namesake {
            Some(folder) => {
                format!("add `{}: {}` under `gitops.charts` in .waitlint.yaml", self.name, folder.display())
            }
            None => "map it under `gitops.charts` in .waitlint.yaml".to_owned(),
        };
        match failure {
            _ if self.repository.is_empty() => {
                Gap::remote(format!("the source of its chart {} is not in this checkout", self.name)).cure(mapping)
            }
            None => Gap::remote("its chart is not in the checkout or the cache")
                .cure(format!("run with --fetch-charts, or {mapping}")),
            Some(cause) => Gap::remote(format!("cannot fetch its chart {}: {cause}", without_credentials(&self.url())))
                .cure(format!("see that `helm pull` can reach it, or {mapping}")),
        }
    }

    fn pull(&self, destination: &Path) -> Result<Command, String> {
        let mut command = Tool::Helm.command().map_err(|gap| gap.reason)?;
        command.arg("pull").arg("--destination").arg(destination).args(self.plain_http.then_some("--plain-http"));
        let is_digest = self.version.starts_with("sha256:");
        if !self.version.is_empty() && !is_digest {
            command.arg(format!("--version={}", self.version));
        }
        match self.repository.split_once("://").map(|(scheme, _)| scheme) {
            Some("oci") if is_digest => command.arg(format!("{}@{}", self.url(), self.version)),
            Some("oci") => command.arg(self.url()),
            Some("http" | "https") => command.arg(format!("--repo={}", self.repository)).args(["--", &self.name]),
            _ => return Err("its address does not begin with https://, http:// or oci://".to_owned()),
        };
        Ok(command)
    }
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

    /// The chart's archive, if some run has downloaded it.
    pub fn cached_chart(&self, chart: &RemoteChart) -> Option<PathBuf> {
        self.folder.as_ref()?.join(chart.file_name()).canonicalize().ok()
    }

    /// The chart's archive.
    pub fn chart(&self, chart: &RemoteChart) -> Fetched {
        self.get(chart.file_name(), chart.pinned().is_some(), |scratch| {
            self.run(&chart.repository, chart.pull(scratch)?)?;
            let archive = scratch.read_dir().into_iter().flatten().flatten().next();
            Ok(archive.ok_or("helm gave no chart")?.path())
        })
    }

    /// A file with the objects of a kustomization's remote resource. kustomize knows the many forms of an address.
    pub fn base(&self, address: &str) -> Fetched {
        let is_commit = |text: &str| text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_pinned = address.split(['=', '&', '/']).any(is_commit);
        self.get(format!("base-{}.yaml", &digest(address)[..20]), is_pinned, |scratch| {
            // kustomize would take it for a folder once it fails as an address.
            if address.split('/').any(|step| step == "..") {
                return Err("its address holds `..`".to_owned());
            }
            let kustomization = json!({"resources": [address]}).to_string();
            std::fs::write(scratch.join("kustomization.yaml"), kustomization).map_err(|error| error.to_string())?;
            let mut command = Tool::Kustomize.command().map_err(|gap| gap.reason)?;
            command.arg(scratch).env("GIT_ALLOW_PROTOCOL", "http:https:ssh").env("GIT_TERMINAL_PROMPT", "0");
            let built = scratch.join("built.yaml");
            std::fs::write(&built, self.run(address, command)?.stdout).map_err(|error| error.to_string())?;
            Ok(built)
        })
    }

    /// `download` makes the file in a scratch folder. It is renamed into place, so another run never sees half of it.
    fn get(&self, name: String, is_pinned: bool, download: impl FnOnce(&Path) -> Result<PathBuf, String>) -> Fetched {
        let no_folder = || self.is_allowed.then(|| "there is no folder to cache it in".to_owned());
        let folder = self.folder.as_ref().ok_or_else(no_folder)?;
        let place = folder.join(&name);
        let mut failure = None;
        if self.is_allowed && !(is_pinned && place.is_file()) {
            let unwritable = |error: std::io::Error| format!("cannot write to {}: {error}", folder.display());
            let once = self.running.get(&name, Arc::default);
            let outcome = once.get_or_init(|| {
                let scratch = ScratchFolder::new_in(folder).map_err(unwritable)?;
                std::fs::rename(download(scratch.path())?, &place).map_err(unwritable)
            });
            failure = outcome.clone().err();
        }
        place.canonicalize().map_err(|_| failure)
    }

    fn run(&self, address: &str, mut command: Command) -> Result<Output, String> {
        let host = address.rsplit("://").next().and_then(|rest| rest.split('/').next()).unwrap_or_default().to_owned();
        if let Some(cause) = self.silent.peek(&host) {
            return Err(cause);
        }
        let output = capture(&mut command, MAX_TIME).map_err(|error| {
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
