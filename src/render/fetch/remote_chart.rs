//! A chart that is not in the checkout, and what a report says while it cannot be had.

use std::path::PathBuf;

use super::FetchFailure;
use crate::base::secrets::without_credentials;
use crate::catalog::Catalog;
use crate::model::gap::Gap;
use crate::render::digest;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RemoteChart {
    /// The URL that holds the chart, without the chart's name. Empty where that is not known.
    pub repository: String,
    pub name: String,
    /// A version, a range, a digest, or empty for the latest.
    pub version: String,
    pub selector: Option<ChartSelector>,
    pub plain_http: bool,
    /// Its address or version may come from a made-up value, so a repository that lacks it shows no fault.
    pub is_presumed: bool,
    /// The folder of the checkout's one chart of this name, whose version is another.
    pub namesake: Option<PathBuf>,
}

/// How the version picks a chart, where that is not as in `helm pull --version`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ChartSelector {
    /// The version is a tag of a registry, whatever it looks like.
    Tag,
    /// This digest outranks the version.
    Digest(String),
    /// Only the tags that match this regular expression count: Flux's `semverFilter`.
    Filter(String),
    /// The version is a revision of a Git repository, which has the chart at this path.
    Git(PathBuf),
}

impl RemoteChart {
    pub fn new(repository: &str, name: &str, version: &str) -> Self {
        // Helm has no field for it, and a registry on this machine is as a rule run without TLS.
        let host = repository.strip_prefix("oci://").and_then(|rest| rest.split([':', '/']).next());
        let plain_http = matches!(host, Some("localhost" | "127.0.0.1"));
        let [repository, name, version] = [repository, name, version].map(str::to_owned);
        Self { repository, name, version, plain_http, ..Self::default() }
    }

    pub fn url(&self) -> String {
        format!("{}/{}", self.repository.trim_end_matches('/'), self.name)
    }

    /// Its name in the cache, which is safe whatever the manifest says. The charts of one Git revision share it.
    pub(super) fn file_name(&self) -> String {
        let key = format!("{}\n{}", self.url(), self.version);
        let key = match &self.selector {
            Some(ChartSelector::Git(_)) => {
                return format!("git-{}", &digest(format!("{}\n{}", self.repository, self.version))[..20]);
            }
            Some(ChartSelector::Digest(text) | ChartSelector::Filter(text)) => format!("{key}\n{text}"),
            Some(ChartSelector::Tag) | None => key,
        };
        let readable: String = self.name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(60).collect();
        format!("{readable}-{}.tgz", &digest(key)[..20])
    }

    /// The version, if it stands for the same chart for ever.
    pub fn pinned(&self) -> Option<&str> {
        let version = self.version.trim_start_matches('v');
        (semver::Version::parse(version).is_ok() || version.starts_with("sha256:")).then_some(version)
    }

    /// Whether its name suggests that it holds the CRDs of an API group, which is reason enough to download it.
    pub fn is_named_after(&self, group: &str) -> bool {
        const MIN_LENGTH: usize = 4;
        const COMMON: [&str; 5] = ["kube", "kubernetes", "flux", "cluster", "cloud"];
        let stem = self.name.trim_end_matches("-crds").trim_end_matches("-crd");
        let is_telling = |word: &&str| word.len() >= MIN_LENGTH && !COMMON.contains(word);
        let (letters, label) = (stem.replace('-', ""), group.split('.').next().map(|label| label.replace('-', "")));
        Catalog::default().charts_for(group).any(|chart| chart == stem)
            || stem.split('-').next().filter(is_telling).is_some_and(|word| group.contains(word))
            || label.as_deref().filter(is_telling).is_some_and(|label| letters.contains(label))
    }

    /// Why the chart cannot be had. `failure` is why its download failed, if one was tried.
    pub fn gap(&self, failure: Option<FetchFailure>) -> Gap {
        let address = without_credentials(&self.repository);
        let mapping = match (&self.selector, &self.namesake) {
            (Some(ChartSelector::Git(_)), _) => format!("map {address} to a folder under `gitops.sources`"),
            (_, Some(folder)) => format!("add `{}: {}` under `gitops.charts`", self.name, folder.display()),
            _ => "map it under `gitops.charts`".to_owned(),
        } + " in .waitlint.yaml";
        let tool = if matches!(self.selector, Some(ChartSelector::Git(_))) { "git fetch" } else { "helm pull" };
        match failure {
            _ if self.repository.is_empty() => {
                Gap::remote(format!("the source of its chart {} is not in this checkout", self.name)).cure(mapping)
            }
            None => Gap::remote("its chart is not in the checkout or the cache")
                .cure(format!("run with --fetch-charts, or {mapping}")),
            Some(FetchFailure { reason, is_unpublished: true }) if !self.is_presumed => {
                Gap::malformed(format!("its chart {} cannot be had from {address}: {reason}", self.name))
            }
            Some(FetchFailure { reason, .. }) => {
                Gap::remote(format!("cannot fetch its chart {}: {reason}", without_credentials(&self.url())))
                    .cure(format!("see that `{tool}` can reach it, or {mapping}"))
            }
        }
    }
}
