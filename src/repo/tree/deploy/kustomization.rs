//! What kustomize-controller applies.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashMap;
use serde_json::Value;

use super::source::Content;
use super::substitute::Variables;
use super::{Deployed, Gap, PATCH_FIELDS, Site, data_of, kustomization_of};
use crate::manifest::{Fields, Object};
use crate::repo::chart::is_chart;
use crate::repo::file_cache::shown;
use crate::repo::kustomize::{kustomization_in, scan};
use crate::repo::tree::owner::{Key, target_namespace};

const SUBSTITUTE: &str = "kustomize.toolkit.fluxcd.io/substitute";

impl Site<'_> {
    pub(super) fn kustomization(&self, deployed: &mut Deployed) -> Result<(), Gap> {
        let (spec, disk) = (self.owner.spec(), self.context.disk());
        deployed.namespace = target_namespace(&self.owner.object).map(str::to_owned);
        let (folder, resources) =
            match self.content(&self.owner.key.refer(&spec["sourceRef"]), spec["path"].text(), deployed)? {
                Content::Whole(path) if !disk.is_dir(&path) => {
                    return Err(Gap::malformed(format!("{} is no folder", shown(&path))));
                }
                Content::Whole(folder) if is_chart(disk, &folder) && kustomization_in(disk, &folder).is_none() => {
                    return Err(Gap::malformed(format!(
                        "{} is a chart, which a Kustomization cannot build",
                        shown(&folder)
                    )));
                }
                Content::Whole(folder) => {
                    let resources = kustomization_in(disk, &folder).is_none().then(|| scan(disk, &folder));
                    (folder, resources)
                }
                Content::Pieces(pieces) => {
                    let expand = |piece: PathBuf| {
                        if disk.is_dir(&piece) && kustomization_in(disk, &piece).is_none() {
                            scan(disk, &piece)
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
            spec["components"].texts().filter(|name| !may_lack || disk.exists(&folder.join(name))).collect();
        self.build(&folder, resources, extra, deployed);
        self.substitute(&spec["postBuild"], deployed);
        deployed.add_common_metadata(&spec["commonMetadata"]);
        Ok(())
    }

    fn substitute(&self, post_build: &Value, deployed: &mut Deployed) {
        let mut known = HashMap::default();
        let mut hidden = Vec::new();
        for reference in post_build["substituteFrom"].items() {
            let key = self.owner.key.refer(reference);
            let own = deployed.objects.iter().find(|object| Key::of(object, None).may_be(&key)).cloned();
            deployed.requires.extend((own.is_none() && !reference["optional"].is_true()).then(|| key.clone()));
            match own
                .or_else(|| self.look_up(&key, deployed))
                .inspect(Object::note_as_render_input)
                .as_ref()
                .and_then(data_of)
            {
                Some(data) => known.extend(data),
                None => hidden.push(key.to_string()),
            }
        }
        if !hidden.is_empty() {
            known.extend(self.context.options.variables.clone());
        }
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        known.extend(post_build["substitute"].entries().map(|(name, value)| (name.clone(), text(value))));
        if known.is_empty() && hidden.is_empty() && post_build["substituteStrategy"] != "Always" {
            return;
        }
        let mut variables = Variables { known, partial: !hidden.is_empty(), unresolved: BTreeSet::new() };
        let opted_out =
            |object: &Object| [object.label(SUBSTITUTE), object.annotation(SUBSTITUTE)].contains(&Some("disabled"));
        for object in deployed.objects.iter_mut().filter(|object| !opted_out(object)) {
            if let Some(value) = variables.substituted(object.value()) {
                *object = object.with_value(value);
            }
        }
        if !variables.unresolved.is_empty() {
            deployed.lacks_variables = true;
            let names: Vec<String> = variables.unresolved.into_iter().collect();
            let reason =
                format!("it is judged without {}, as {} cannot be read", names.join(", "), hidden.join(" and "));
            deployed
                .gaps
                .push(Gap::remote(reason).cure("give stand-in values under `gitops.variables` in .waitlint.yaml"));
        }
    }
}
