//! The Applications of an ApplicationSet.

use serde_json::{Value, json};

use super::STAND_IN;
use super::generator::{Generators, kind_of, merged};
use super::template::{TemplateDialect, fill};
use crate::gitops::checkout::{GlobTarget, fixed_part, within};
use crate::gitops::context::application_sources;
use crate::gitops::resolve::source::PathSource;
use crate::gitops::resolve::{Resolution, Resolver};
use crate::manifest::{Fields, Object};
use crate::model::gap::Gap;
use crate::source::embedded;

impl Resolver<'_> {
    pub(in crate::gitops::resolve) fn application_set(&self, resolution: &mut Resolution) -> Result<(), Gap> {
        resolution.namespace = Some(self.owner.key.namespace.clone()).filter(|namespace| !namespace.is_empty());
        for generator in self.owner.spec()["generators"].items() {
            match self.applications(generator, resolution) {
                Ok(applications) => resolution.generated.extend(applications.into_iter().map(|it| self.as_object(it))),
                Err(gap) => resolution.gaps.push(gap),
            }
        }
        if !resolution.gaps.is_empty() {
            for source in application_sources(&self.owner.spec()["template"]["spec"]) {
                self.note_unfollowed(&PathSource::of_application(source), source["path"].text(), resolution);
            }
        }
        Ok(())
    }

    fn as_object(&self, mut filled: Value) -> Object {
        let mut application = json!({"apiVersion": self.owner.object.api_version(), "kind": "Application"});
        for part in ["metadata", "spec"] {
            application[part] = filled.get_mut(part).map(Value::take).unwrap_or_default();
        }
        self.owner.object.with_value(application)
    }

    fn applications(&self, generator: &Value, resolution: &mut Resolution) -> Result<Vec<Value>, Gap> {
        let spec = self.owner.spec();
        let dialect = if spec["goTemplate"].is_true() { TemplateDialect::Argocd } else { TemplateDialect::Names };
        let inputs = Generators { resolver: self, resolution, dialect }.parameters(generator)?;
        if self.is_waiting(resolution) {
            return Ok(Vec::new());
        }
        let template = merged(&spec["template"], &stated(&kind_of(generator).1["template"]));
        let template = Value::from(vec![template, spec["templatePatch"].clone()]);
        let malformed = |cause| Gap::malformed(format!("its `templatePatch` is malformed: {cause}"));
        let mut applications = Vec::new();
        for mut filled in fill(self.context, dialect, &template, &inputs)? {
            let mut application = filled[0].take();
            let patches = filled[1].as_str().map(embedded).transpose().map_err(malformed)?;
            for patch in patches.iter().flatten().filter(|patch| patch.is_object()) {
                json_patch::merge(&mut application, patch);
            }
            applications.push(application);
        }
        if resolution.has_stand_in_cluster { self.on_disk(applications) } else { Ok(applications) }
    }

    /// Of the Applications for a stand-in cluster, those whose paths the checkout has. One with the stand-in in its path
    /// is repeated for each folder that fits, since each such folder belongs to some cluster.
    fn on_disk(&self, applications: Vec<Value>) -> Result<Vec<Value>, Gap> {
        let unknown =
            |reason: String| Gap::values(reason).cure("list the clusters under `gitops.clusters` in .waitlint.yaml");
        let mut found = Vec::new();
        let mut gap = unknown("which Applications it makes depends on the clusters".to_owned());
        for application in applications {
            let several = (0..application["spec"]["sources"].items().len()).map(|at| format!("/spec/sources/{at}"));
            let place = several.chain(["/spec/source".to_owned()]).find_map(|pointer| {
                let source = application.pointer(&pointer).filter(|source| source["chart"].text().is_empty())?;
                Some((format!("{pointer}/path"), source, source["path"].as_str()?))
            });
            let Some((pointer, source, path)) = place else {
                found.push(application);
                continue;
            };
            let (repository, pattern) = (PathSource::of_application(source), path.replace(STAND_IN, "*"));
            let base = self.base(&repository, &fixed_part(&pattern).to_string_lossy()).or_else(|| {
                let is_telling = repository.name.contains(STAND_IN) && pattern.contains(char::is_alphanumeric);
                is_telling.then(|| self.context.checkout.root.clone())
            });
            gap = match pattern == path {
                true if base.as_ref().is_some_and(|base| self.context.files.exists(&base.join(within(path)))) => {
                    found.push(application);
                    continue;
                }
                true => repository.elsewhere(path),
                false => unknown(format!("its path {pattern} depends on the cluster")),
            };
            for base in base.iter().filter(|_| pattern.contains(char::is_alphanumeric)) {
                for folder in self.context.checkout.matching(base, &pattern, GlobTarget::Folders) {
                    let mut application = application.clone();
                    if let (Some(path), Ok(folder)) = (application.pointer_mut(&pointer), folder.strip_prefix(base)) {
                        *path = folder.to_string_lossy().into();
                    }
                    found.push(application);
                }
            }
        }
        if found.is_empty() { Err(gap) } else { Ok(found) }
    }
}

/// A generator's own template without its empty strings, which its schema demands but which override nothing.
fn stated(template: &Value) -> Value {
    match template {
        Value::Object(fields) => {
            fields.iter().filter(|(_, field)| *field != "").map(|(key, field)| (key.clone(), stated(field))).collect()
        }
        other => other.clone(),
    }
}
