//! From a path in a source to what is on disk.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::{Resolver, STAND_IN};
use crate::base::disk::Refusal;
use crate::base::secrets::without_credentials;
use crate::gitops::checkout::{SourcePath, within};
use crate::gitops::owner::ObjectName;
use crate::gitops::revision::GitRevision;
use crate::manifest::{Fields, Object};
use crate::model::gap::{AbsentPath, Gap};
use crate::source::paths;

/// What a path of a source holds.
pub enum SourceContent {
    /// A folder or an archive.
    Whole(PathBuf),
    /// Files and folders from several places, which an ArtifactGenerator brings together.
    Pieces(Vec<PathBuf>),
}

/// A source that has paths.
pub struct PathSource<'a> {
    /// What other objects call it.
    pub name: &'a str,
    pub url: &'a str,
    /// `None` for a source that is no Git repository, or that includes others.
    revision: Option<GitRevision<'a>>,
    /// `flux bootstrap` made it, so it is this checkout.
    is_from_bootstrap: bool,
    /// A main branch has no path that the checkout lacks. A tag or a built artifact may hold more.
    is_main_branch: bool,
}

impl<'a> PathSource<'a> {
    /// From an Application's source, or a Git generator.
    pub fn of_application(source: &'a Value) -> Self {
        let url = source["repoURL"].text();
        let (name, is_git) = (source["targetRevision"].stated().unwrap_or("HEAD"), !url.starts_with("oci://"));
        let revision = is_git.then_some(GitRevision::Unclear(name));
        Self { name: url, url, revision, is_from_bootstrap: false, is_main_branch: is_git && is_main(name) }
    }

    /// `object` is the Flux source that `key` names, if it is in sight.
    pub fn of_flux(key: &'a ObjectName, object: Option<&'a Object>) -> Self {
        let (spec, is_git) = (object.map_or(&Value::Null, |object| &object["spec"]), key.kind == "GitRepository");
        Self {
            name: &key.name,
            url: spec["url"].text(),
            revision: (is_git && spec["include"].items().is_empty()).then(|| GitRevision::of_flux(&spec["ref"])),
            is_from_bootstrap: is_git && (object.is_none() || key.name == "flux-system"),
            is_main_branch: is_git && spec["ref"].entries().all(|(_, revision)| is_main(revision.text())),
        }
    }

    /// The revision, unless it is a range of tags.
    pub fn fetchable_revision(&self) -> Option<&'a str> {
        self.revision.filter(|revision| !revision.is_range()).map(GitRevision::name)
    }

    pub fn elsewhere(&self, path: &str) -> Gap {
        let name = without_credentials(self.name);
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

impl Resolver<'_> {
    pub(super) fn content(&mut self, source: &ObjectName, path: &str) -> Result<SourceContent, Gap> {
        if source.name.is_empty() {
            return Err(Gap::malformed("it names no source"));
        }
        self.resolution.requires.push(source.clone());
        if source.kind == "ExternalArtifact" && !self.context.options.sources.contains_key(&source.name) {
            return self.artifact(source, path);
        }
        let object = self.find(source);
        self.resolution.found.extend(object.clone());
        self.folder(&PathSource::of_flux(source, object.as_ref()), path).map(SourceContent::Whole)
    }

    /// The folder of the checkout that stands for the source: one that has `path`, or else one that is known to be it.
    pub(super) fn base(&self, repository: &PathSource, path: &str) -> Option<PathBuf> {
        let (checkout, demand) = (&self.context.checkout, SourcePath::new(repository.name, path, self.anchor));
        let mapped =
            [repository.name, repository.url].into_iter().find_map(|key| self.context.options.sources.get(key));
        let mapped = mapped.map(|folder| self.context.files.admit(folder).unwrap_or_else(|_| folder.clone()));
        let inherited = self.parent.and_then(|parent| parent.base.as_ref());
        let inherited = inherited.filter(|(source, _)| source == repository.name).map(|(_, base)| base);
        let is_checkout = || demand.is_whole() && repository.is_from_bootstrap || checkout.is_clone_of(repository.url);
        mapped
            .or_else(|| inherited.filter(|base| self.context.files.exists(&base.join(&demand.path))).cloned())
            .or_else(|| checkout.base(&demand))
            .or_else(|| inherited.cloned())
            .or_else(|| is_checkout().then(|| checkout.root.clone()))
    }

    /// Notes that something in the folder before the first variable of `path` is deployed, though not known what.
    pub(super) fn note_unfollowed(&mut self, repository: &PathSource, path: &str) {
        let known: Vec<&str> = path.split('/').take_while(|step| unresolved(step).is_none()).collect();
        let known = known.join("/");
        // A repository whose address is a variable too may well be this one.
        let checkout = || unresolved(repository.url).map(|_| self.context.checkout.root.clone());
        let base = self.base(repository, &known).or_else(checkout);
        self.resolution.unfollowed.extend(base.map(|base| base.join(within(&known))));
    }

    /// The real path of a folder in a source.
    pub(super) fn folder(&mut self, repository: &PathSource, path: &str) -> Result<PathBuf, Gap> {
        if unresolved(path).is_some() {
            self.note_unfollowed(repository, path);
        }
        let known = self.base(repository, path);
        let usual = || self.context.checkout.usual_base(&SourcePath::new(repository.name, path, self.anchor));
        let is_certain = known.is_some();
        let Some(base) = known.or_else(usual) else {
            if repository.is_main_branch && unresolved(path).is_none() && !self.may_lack_a_value(path) {
                self.resolution.unplaced = Some((repository.name.to_owned(), path.to_owned()));
            }
            return Err(unresolved(path).unwrap_or(repository.elsewhere(path)));
        };
        let place = base.join(within(path));
        self.resolution.base = Some((repository.name.to_owned(), base));
        let folder = self.admit(repository, AbsentPath { written: path.to_owned(), place, is_certain })?;
        let is_mapped =
            [repository.name, repository.url].iter().any(|&key| self.context.options.sources.contains_key(key));
        let pinned = repository.revision.filter(|&revision| !is_mapped && self.context.revisions.is_pinned(revision));
        self.resolution.pinned_revisions.extend(pinned.map(|revision| revision.name().to_owned()));
        Ok(folder)
    }

    /// The real path of what an owner names in a repository.
    pub(super) fn admit(&self, repository: &PathSource, path: AbsentPath) -> Result<PathBuf, Gap> {
        self.context.files.admit(&path.place).map_err(|refusal| match (&refusal, unresolved(&path.written)) {
            (Refusal::Missing, Some(gap)) => gap,
            (Refusal::Missing, None) if self.may_lack_a_value(&path.written) => {
                Gap::values(format!("its path {} comes from a chart that lacks some of its values", path.written))
            }
            (Refusal::Missing, None) => {
                let is_absent = repository.is_main_branch && !self.context.checkout.may_hide(&path.place);
                let gap = repository.elsewhere(&path.written);
                Gap { absent: is_absent.then(|| Arc::new(path)), ..gap }
            }
            (refusal, _) => Gap::remote(format!("{} {refusal}", paths::name(&path.place))),
        })
    }

    /// Whether a chart gave the owner without all its values, as a blank in a path such as `values-.yaml` shows.
    fn may_lack_a_value(&self, path: &str) -> bool {
        let has_blank = ["-.", "-/", "//", "/.yaml", "/-", "<nil>"]
            .iter()
            .any(|mark| format!("{}/", path.trim_end_matches('/')).contains(mark));
        self.may_lack_values || has_blank && self.owner.object.template().is_some()
    }
}

/// The gap for a path that still holds a variable or a stand-in.
pub fn unresolved(path: &str) -> Option<Gap> {
    let setting = if path.contains('$') { "gitops.variables" } else { "gitops.clusters" };
    let gap = Gap::values(format!("its path {path} holds a variable whose value is not known"));
    ["$", "{{", STAND_IN]
        .iter()
        .any(|mark| path.contains(mark))
        .then(|| gap.cure(format!("set `{setting}` in .waitlint.yaml")))
}
