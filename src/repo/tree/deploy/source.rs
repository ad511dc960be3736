//! From a path in a source to what is on disk.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::application::sources;
use super::{AbsentPath, Deployed, Gap, STAND_IN, Site};
use crate::base::disk::Refusal;
use crate::manifest::{Fields, Object};
use crate::repo::file_cache::shown;
use crate::repo::kustomize::redacted;
use crate::repo::tree::checkout::{Demand, within};
use crate::repo::tree::owner::{Key, Kind};

/// What an object, written in the folder `from`, asks of its sources.
pub fn demands(object: &Object, from: &Path) -> Vec<Demand> {
    let spec = &object["spec"];
    let of_flux = |settings: &Value, field: &str| {
        let source = &settings["sourceRef"];
        let has_paths = !matches!(source["kind"].text(), "HelmRepository" | "ExternalArtifact" | "");
        has_paths.then(|| Demand::new(source["name"].text(), settings[field].text(), from))
    };
    let of_argocd = |source: &Value| Some(Demand::new(source["repoURL"].text(), source["path"].as_str()?, from));
    match Kind::of(object) {
        Some(Kind::Kustomization) => of_flux(spec, "path").into_iter().collect(),
        Some(Kind::HelmRelease) => of_flux(&spec["chart"]["spec"], "chart").into_iter().collect(),
        Some(Kind::Application) => sources(spec).iter().filter_map(of_argocd).collect(),
        Some(Kind::FluxInstance) => {
            vec![Demand::new(spec["sync"]["name"].as_str().unwrap_or("flux-system"), spec["sync"]["path"].text(), from)]
        }
        _ => Vec::new(),
    }
}

/// What a path of a source holds.
pub enum Content {
    /// A folder or an archive.
    Whole(PathBuf),
    /// Files and folders from several places, which an ArtifactGenerator brings together.
    Pieces(Vec<PathBuf>),
}

/// A source that has paths.
pub struct Repository<'a> {
    /// What other objects call it.
    pub name: &'a str,
    url: &'a str,
    /// The bootstrap made it, for the checkout itself.
    is_bootstraps: bool,
    /// It is Git's main branch, so what the checkout lacks it lacks too. A tag or a built artifact may hold more.
    is_main_branch: bool,
}

impl<'a> Repository<'a> {
    /// From an Application's source, or a Git generator.
    pub fn of_application(source: &'a Value) -> Self {
        let url = source["repoURL"].text();
        let is_main_branch = is_main(source["targetRevision"].text()) && !url.starts_with("oci://");
        Self { name: url, url, is_bootstraps: false, is_main_branch }
    }

    pub fn elsewhere(&self, path: &str) -> Gap {
        let name = redacted(self.name);
        let reason = match within(path).as_os_str().is_empty() {
            true => format!("nothing shows that its source {name} is this checkout"),
            false => format!("its path {path} is not in this checkout"),
        };
        Gap::remote(reason).cure(format!("map {name} to a folder under `gitops.sources` in .waitlint.yaml"))
    }
}

fn is_main(revision: &str) -> bool {
    matches!(revision.trim_start_matches("refs/heads/"), "" | "HEAD" | "main" | "master")
}

impl Site<'_> {
    pub(super) fn content(&self, source: &Key, path: &str, deployed: &mut Deployed) -> Result<Content, Gap> {
        if source.name.is_empty() {
            return Err(Gap::malformed("it names no source"));
        }
        deployed.requires.push(source.clone());
        if source.kind == "ExternalArtifact" && !self.context.options.sources.contains_key(&source.name) {
            return self.artifact(source, path, deployed);
        }
        let object = self.find(source);
        deployed.reads.extend(object.clone());
        let spec = object.as_ref().map_or(&Value::Null, |object| &object["spec"]);
        let is_git = source.kind == "GitRepository";
        let repository = Repository {
            name: &source.name,
            url: spec["url"].text(),
            is_bootstraps: is_git && (object.is_none() || source.name == "flux-system"),
            is_main_branch: is_git && spec["ref"].entries().all(|(_, revision)| is_main(revision.text())),
        };
        self.resolve(&repository, path, deployed).map(Content::Whole)
    }

    /// The folder that stands for the repository, where it has `path`, or else where the repository is known.
    pub(super) fn base(&self, repository: &Repository, path: &str) -> Option<PathBuf> {
        let (checkout, demand) = (&self.context.checkout, Demand::new(repository.name, path, self.anchor));
        let mapped =
            [repository.name, repository.url].into_iter().find_map(|key| self.context.options.sources.get(key));
        let mapped = mapped.map(|folder| self.context.files.admit(folder).unwrap_or_else(|_| folder.clone()));
        let inherited = self.parent.and_then(|parent| parent.base.as_ref());
        let inherited = inherited.filter(|(source, _)| source == repository.name).map(|(_, base)| base);
        let is_checkout = || demand.is_whole() && repository.is_bootstraps || checkout.is_clone_of(repository.url);
        mapped
            .or_else(|| inherited.filter(|base| self.context.disk().exists(&base.join(&demand.path))).cloned())
            .or_else(|| checkout.base(&demand))
            .or_else(|| inherited.cloned())
            .or_else(|| is_checkout().then(|| checkout.root.clone()))
    }

    pub(super) fn resolve(&self, repository: &Repository, path: &str, deployed: &mut Deployed) -> Result<PathBuf, Gap> {
        let known = self.base(repository, path);
        let usual = || self.context.checkout.usual_base(&Demand::new(repository.name, path, self.anchor));
        let is_certain = known.is_some();
        let Some(base) = known.or_else(usual) else {
            return Err(unresolved(path).unwrap_or(repository.elsewhere(path)));
        };
        let place = base.join(within(path));
        deployed.base = Some((repository.name.to_owned(), base));
        self.admit(repository, AbsentPath { written: path.to_owned(), place, is_certain })
    }

    /// The real path of what an owner names in a repository.
    pub(super) fn admit(&self, repository: &Repository, path: AbsentPath) -> Result<PathBuf, Gap> {
        self.context.files.admit(&path.place).map_err(|refusal| match (&*refusal, unresolved(&path.written)) {
            (Refusal::Missing, Some(gap)) => gap,
            (Refusal::Missing, None) if self.may_lack_a_value(&path.written) => {
                Gap::values(format!("its path {} comes from a chart that lacks some of its values", path.written))
            }
            (Refusal::Missing, None) => {
                let is_absent = repository.is_main_branch && !self.context.checkout.may_hide(&path.place);
                let gap = repository.elsewhere(&path.written);
                Gap { absent: is_absent.then_some(path), ..gap }
            }
            (refusal, _) => Gap::remote(format!("{} {refusal}", shown(&path.place))),
        })
    }

    /// Whether a chart gave the owner without all its values, as a blank in a path such as `values-.yaml` shows.
    fn may_lack_a_value(&self, path: &str) -> bool {
        let has_blank = ["-.", "-/", "//", "/.yaml", "/-", "<nil>"]
            .iter()
            .any(|mark| format!("{}/", path.trim_end_matches('/')).contains(mark));
        self.parent.is_some_and(|parent| parent.lacks_values) || has_blank && self.owner.object.template().is_some()
    }
}

/// Why a path that is not there may be another one in the cluster.
fn unresolved(path: &str) -> Option<Gap> {
    let setting = if path.contains('$') { "gitops.variables" } else { "gitops.clusters" };
    let gap = Gap::values(format!("its path {path} holds a variable whose value is not known"));
    ["$", "{{", STAND_IN]
        .iter()
        .any(|mark| path.contains(mark))
        .then(|| gap.cure(format!("set `{setting}` in .waitlint.yaml")))
}
