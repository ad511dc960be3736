//! What kustomize-controller applies.

use std::path::PathBuf;

use foldhash::HashMap;
use serde_json::Value;

use super::source::SourceContent;
use super::{PATCH_FIELDS, PostBuild, Resolution, Resolver, data_of, kustomization_of};
use crate::gitops::owner::{ObjectName, target_namespace};
use crate::manifest::Fields;
use crate::model::gap::Gap;
use crate::render::Recipe;
use crate::render::chart::is_chart;
use crate::render::kustomize::{kustomization_in, scan};
use crate::source::paths;

impl Resolver<'_> {
    pub(super) fn kustomization(&self, resolution: &mut Resolution) -> Result<(), Gap> {
        let (spec, files) = (self.owner.spec(), &self.context.files);
        resolution.namespace = target_namespace(&self.owner.object).map(str::to_owned);
        let (folder, resources) =
            match self.content(&self.owner.key.refer(&spec["sourceRef"]), spec["path"].text(), resolution)? {
                SourceContent::Whole(path) if !files.is_dir(&path) => {
                    return Err(Gap::malformed(format!("{} is no folder", paths::name(&path))));
                }
                SourceContent::Whole(folder)
                    if is_chart(files, &folder) && kustomization_in(files, &folder).is_none() =>
                {
                    return Err(Gap::malformed(format!(
                        "{} is a chart, which a Kustomization cannot build",
                        paths::name(&folder)
                    )));
                }
                SourceContent::Whole(folder) => {
                    let resources = kustomization_in(files, &folder).is_none().then(|| scan(files, &folder));
                    (folder, resources)
                }
                SourceContent::Pieces(pieces) => {
                    let expand = |piece: PathBuf| {
                        if files.is_dir(&piece) && kustomization_in(files, &piece).is_none() {
                            scan(files, &piece)
                        } else {
                            vec![piece]
                        }
                    };
                    (self.anchor.to_owned(), Some(pieces.into_iter().flat_map(expand).collect()))
                }
            };
        let own = [("targetNamespace", "namespace"), ("namePrefix", "namePrefix"), ("nameSuffix", "nameSuffix")];
        let mut extra = kustomization_of(spec, &[&own[..], &PATCH_FIELDS].concat());
        let may_lack = spec["ignoreMissingComponents"].is_true();
        extra["components"] =
            spec["components"].texts().filter(|name| !may_lack || files.exists(&folder.join(name))).collect();
        let recipe = Recipe::Kustomize { folder, resources, extra };
        resolution.post_build = self.post_build(&recipe, resolution);
        resolution.recipes.push(recipe);
        Ok(())
    }

    fn post_build(&self, recipe: &Recipe, resolution: &mut Resolution) -> Option<PostBuild> {
        let post_build = &self.owner.spec()["postBuild"];
        let mut variables = HashMap::default();
        let mut hidden = Vec::new();
        for reference in post_build["substituteFrom"].items() {
            let key = self.owner.key.refer(reference);
            let built = self.context.renderer.render(recipe);
            let own = built.objects.iter().find(|own| own.name() == key.name && ObjectName::of(own, None).may_be(&key));
            if own.is_none() && !reference["optional"].is_true() {
                resolution.requires.push(key.clone());
            }
            match own.cloned().or_else(|| self.look_up(&key, resolution)).as_ref().and_then(data_of) {
                Some(data) => variables.extend(data),
                None => hidden.push(key.to_string()),
            }
        }
        if !hidden.is_empty() {
            variables.extend(self.context.options.variables.clone());
        }
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        variables.extend(post_build["substitute"].entries().map(|(name, value)| (name.clone(), text(value))));
        let substitutes = !variables.is_empty() || !hidden.is_empty() || post_build["substituteStrategy"] == "Always";
        substitutes.then_some(PostBuild { variables, hidden })
    }
}
