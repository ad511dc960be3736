//! What kustomize-controller applies.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::source::SourceContent;
use super::{PATCH_FIELDS, Resolver, kustomization_of};
use crate::gitops::owner::target_namespace;
use crate::manifest::Fields;
use crate::model::gap::Gap;
use crate::render::Recipe;
use crate::render::chart::is_chart;
use crate::render::kustomize::{kustomization_in, scan};
use crate::source::paths;

impl Resolver<'_> {
    pub(super) fn kustomization(&mut self) -> Result<(), Gap> {
        let (spec, files) = (self.owner.spec(), &self.context.files);
        self.resolution.namespace = target_namespace(&self.owner.object).map(str::to_owned);
        let source = self.owner.key.refer(&spec["sourceRef"]);
        let needs_scan = |path: &Path| files.is_dir(path) && kustomization_in(files, path).is_none();
        let (folder, resources) = match self.content(&source, spec["path"].text())? {
            SourceContent::Whole(path) => {
                let name = paths::name(&path);
                if !files.is_dir(&path) {
                    return Err(Gap::malformed(format!("{name} is no folder")));
                }
                if needs_scan(&path) && is_chart(files, &path) {
                    return Err(Gap::malformed(format!("{name} is a chart, which a Kustomization cannot build")));
                }
                (path.clone(), needs_scan(&path).then(|| scan(files, &path)))
            }
            SourceContent::Pieces(pieces) => {
                let expand = |piece: PathBuf| if needs_scan(&piece) { scan(files, &piece) } else { vec![piece] };
                (self.anchor.to_owned(), Some(pieces.into_iter().flat_map(expand).collect()))
            }
        };
        let mut extra = kustomization_of(spec, &[&["namePrefix", "nameSuffix"], &PATCH_FIELDS[..]].concat());
        if let Some(namespace) = spec["targetNamespace"].stated() {
            extra["namespace"] = namespace.into();
        }
        extra["components"] = self.components(spec, &folder);
        let recipe = Recipe::Kustomize { folder, resources, extra, is_rewritten: true };
        self.resolution.post_build = self.post_build(&recipe);
        self.resolution.recipes.push(recipe);
        Ok(())
    }

    /// The `components` of a Flux Kustomization, or of an Application's `kustomize`.
    pub(super) fn components(&self, settings: &Value, folder: &Path) -> Value {
        let is_required = !settings["ignoreMissingComponents"].is_true();
        settings["components"]
            .texts()
            .filter(|name| is_required || self.context.files.exists(&folder.join(name)))
            .collect()
    }
}
