//! From a path in a source to what is on disk.

use std::path::{Path, PathBuf};

use super::{Deployed, Gap, Site};
use crate::manifest::{Fields, Object};
use crate::repo::file_cache::shown;
use crate::repo::kustomize::redacted;
use crate::repo::tree::checkout::{Demand, within};
use crate::repo::tree::owner::{Key, Kind};

/// What an object, written in the folder `from`, asks of its sources.
pub fn demands(object: &Object, from: &Path) -> Vec<Demand> {
    let spec = &object["spec"];
    let of_flux = |settings: &serde_json::Value, field: &str| {
        let source = &settings["sourceRef"];
        let has_paths = !matches!(source["kind"].text(), "HelmRepository" | "ExternalArtifact" | "");
        has_paths.then(|| Demand::new(source["name"].text(), settings[field].text(), from))
    };
    match Kind::of(object) {
        Some(Kind::Kustomization) => of_flux(spec, "path").into_iter().collect(),
        Some(Kind::HelmRelease) => of_flux(&spec["chart"]["spec"], "chart").into_iter().collect(),
        Some(Kind::Application) => {
            let sources = spec["sources"].items().iter().chain([&spec["source"]]);
            sources
                .filter_map(|source| Some(Demand::new(source["repoURL"].text(), source["path"].as_str()?, from)))
                .collect()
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

impl Site<'_> {
    pub(super) fn content(&self, source: &Key, path: &str, deployed: &mut Deployed) -> Result<Content, Gap> {
        if source.kind == "ExternalArtifact" && !self.context.options.sources.contains_key(&source.name) {
            return self.artifact(source, path, deployed);
        }
        let object = (self.sight)(source);
        let url = object.as_ref().map(|object| object["spec"]["url"].text());
        // A Git source that the checkout does not define was made by the bootstrap, for the checkout itself.
        let is_own = source.kind == "GitRepository" && (url.is_none() || source.name == "flux-system");
        self.resolve(&source.name, url.unwrap_or_default(), is_own, path, deployed).map(Content::Whole)
    }

    /// `name` is what other objects call the source. With `is_own`, the whole source is taken to be the whole checkout.
    pub(super) fn resolve(
        &self,
        name: &str,
        url: &str,
        is_own: bool,
        path: &str,
        deployed: &mut Deployed,
    ) -> Result<PathBuf, Gap> {
        let (checkout, demand) = (&self.context.checkout, Demand::new(name, path, self.anchor));
        let mapped = [name, url].into_iter().find_map(|key| self.context.options.sources.get(key));
        let inherited = self.inherited.filter(|(source, base)| source == name && base.join(&demand.path).exists());
        let base = (mapped.or(inherited.map(|(_, base)| base)).cloned())
            .or_else(|| checkout.base(&demand))
            .or_else(|| (demand.is_whole() && (is_own || checkout.is_clone_of(url))).then(|| checkout.root.clone()));
        let name = redacted(name);
        let Some(base) = base else {
            let reason = match demand.is_whole() {
                true => format!("nothing shows that its source {name} is this checkout"),
                false => format!("its path {path} is not in this checkout"),
            };
            return Err(
                Gap::new(reason).cure(format!("map {name} to a folder under `gitops.sources` in .waitlint.yaml"))
            );
        };
        let place = base.join(&demand.path);
        deployed.base = Some((demand.source, base));
        place.canonicalize().map_err(|_| Gap::new(format!("{} does not exist", shown(&place))))
    }

    fn artifact(&self, artifact: &Key, path: &str, deployed: &mut Deployed) -> Result<Content, Gap> {
        let cure = format!("map {} to a folder under `gitops.sources` in .waitlint.yaml", artifact.name);
        let unclear = |reason: String| Gap::new(reason).cure(&cure);
        let Some(generator) = self.look_up(artifact, deployed) else {
            return Err(unclear(format!("nothing in sight generates its source {artifact}")));
        };
        let spec = &generator["spec"];
        let described =
            spec["artifacts"].items().iter().filter(|described| described["name"] == artifact.name.as_str());
        let wanted = within(path);
        let (mut folders, mut pieces) = (Vec::new(), Vec::new());
        for copy in described.flat_map(|described| described["copy"].items()) {
            let Some((alias, from, to)) = mount(copy["from"].text(), copy["to"].text()) else {
                return Err(unclear(format!("{artifact} is put together with patterns or from archives")));
            };
            if !wanted.starts_with(&to) && !to.starts_with(&wanted) {
                continue;
            }
            let source = spec["sources"].items().iter().find(|source| source["alias"] == alias);
            let source = source.map(|source| artifact.refer(source)).filter(|source| source.kind != "ExternalArtifact");
            let (Some(source), true) = (source, copy["exclude"].is_null() && copy["strategy"].is_null()) else {
                return Err(unclear(format!(
                    "{artifact} is put together with `exclude`, a `strategy` or another artifact"
                )));
            };
            let Content::Whole(real) = self.content(&source, from, deployed)? else { continue };
            match wanted.strip_prefix(&to) {
                Ok(rest) if real.is_dir() => folders.extend(real.join(rest).canonicalize()),
                _ => pieces.push(real),
            }
        }
        let has_kustomization = |path: &PathBuf| crate::repo::kustomize::kustomization_in(path).is_some();
        match (folders.as_slice(), pieces.is_empty()) {
            ([], true) => Err(unclear(format!("its path {path} is not in {artifact}"))),
            ([only], true) => Ok(Content::Whole(only.clone())),
            _ if folders.iter().any(has_kustomization)
                || pieces.iter().any(|piece| piece.ends_with("kustomization.yaml")) =>
            {
                Err(unclear(format!("{artifact} adds files to a kustomization's folder")))
            }
            _ => Ok(Content::Pieces(folders.into_iter().chain(pieces).collect())),
        }
    }
}

/// One `copy` of an ArtifactGenerator as the source's alias, the path in it, and where that lands in the artifact.
fn mount<'a>(from: &'a str, to: &str) -> Option<(&'a str, &'a str, PathBuf)> {
    let (alias, from) = from.strip_prefix('@')?.split_once('/')?;
    let to = to.strip_prefix("@artifact")?;
    let (from, mut target, is_contents) = match from.strip_suffix("**") {
        Some(folder) => (folder, within(to), true),
        None => (from, within(to), false),
    };
    // As with `cp`, what is copied into a folder keeps its name.
    if !is_contents && (to.ends_with('/') || from.ends_with('/')) {
        target.extend(Path::new(from).file_name());
    }
    (!from.contains(['*', '?', '[', '{'])).then_some((alias, from, target))
}
