//! What an ArtifactGenerator puts into an artifact.

use std::path::{Path, PathBuf};

use super::Resolver;
use super::source::SourceContent;
use crate::gitops::checkout::within;
use crate::gitops::owner::ObjectName;
use crate::manifest::Fields;
use crate::model::gap::Gap;
use crate::render::kustomize::kustomization_in;
use crate::source::walk::is_glob;

impl Resolver<'_> {
    pub(super) fn artifact(&mut self, artifact: &ObjectName, path: &str) -> Result<SourceContent, Gap> {
        let cure = format!("map {} to a folder under `gitops.sources` in .waitlint.yaml", artifact.name);
        let unclear = |reason: String| Gap::unsupported(reason).cure(&cure);
        let Some(generator) = self.look_up(artifact) else {
            return Err(Gap::remote(format!("nothing in this checkout generates its source {artifact}")).cure(&cure));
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
            let SourceContent::Whole(real) = self.content(&source, from)? else { continue };
            match wanted.strip_prefix(&to) {
                Ok(rest) if self.context.files.is_dir(&real) => {
                    folders.extend(self.context.files.admit(&real.join(rest)))
                }
                _ => pieces.push(real),
            }
        }
        let has_kustomization = |path: &PathBuf| kustomization_in(&self.context.files, path).is_some();
        match (folders.as_slice(), pieces.is_empty()) {
            ([], true) => Err(unclear(format!("its path {path} is not in {artifact}"))),
            ([only], true) => Ok(SourceContent::Whole(only.clone())),
            _ if folders.iter().any(has_kustomization)
                || pieces.iter().any(|piece| piece.ends_with("kustomization.yaml")) =>
            {
                Err(unclear(format!("{artifact} adds files to a kustomization's folder")))
            }
            _ => Ok(SourceContent::Pieces(folders.into_iter().chain(pieces).collect())),
        }
    }
}

/// One `copy` of an ArtifactGenerator as the source's alias, the path in it, and where that lands in the artifact.
fn mount<'a>(from: &'a str, to: &str) -> Option<(&'a str, &'a str, PathBuf)> {
    let (alias, from) = from.strip_prefix('@')?.split_once('/')?;
    let to = to.strip_prefix("@artifact")?;
    let mut target = within(to);
    // As with `cp`, what is copied into a folder keeps its name.
    if !from.ends_with("**") && (to.ends_with('/') || from.ends_with('/')) {
        target.extend(Path::new(from).file_name());
    }
    let from = from.strip_suffix("**").unwrap_or(from);
    (!is_glob(from)).then_some((alias, from, target))
}
