//! The Applications of an ApplicationSet.

use serde_json::{Value, json};

use super::STAND_IN;
use super::generator::{GeneratorScope, kind_of, merged};
use super::template::fill;
use crate::gitops::checkout::{GlobTarget, fixed_part, within};
use crate::gitops::context::application_sources;
use crate::gitops::resolve::Resolver;
use crate::gitops::resolve::source::PathSource;
use crate::manifest::Fields;
use crate::model::gap::Gap;
use crate::source::embedded;

impl Resolver<'_> {
    pub(in crate::gitops::resolve) fn application_set(&mut self) -> Result<(), Gap> {
        self.resolution.namespace = Some(self.owner.key.namespace.clone()).filter(|namespace| !namespace.is_empty());
        let set = &self.owner.object;
        let as_object = |filled: &Value| {
            let (metadata, spec) = (&filled["metadata"], &filled["spec"]);
            set.with_value(
                json!({"apiVersion": set.api_version(), "kind": "Application", "metadata": metadata, "spec": spec}),
            )
        };
        for generator in self.owner.spec()["generators"].items() {
            match self.applications(generator) {
                Ok(applications) => self.resolution.generated.extend(applications.iter().map(as_object)),
                Err(gap) => self.resolution.gaps.push(gap),
            }
        }
        if !self.resolution.gaps.is_empty() {
            for source in application_sources(&self.owner.spec()["template"]["spec"]) {
                self.note_unfollowed(&PathSource::of_application(source), source["path"].text());
            }
        }
        Ok(())
    }

    fn applications(&mut self, generator: &Value) -> Result<Vec<Value>, Gap> {
        let spec = self.owner.spec();
        let inputs = self.generate(generator, GeneratorScope::default())?;
        if self.is_waiting() {
            return Ok(Vec::new());
        }
        let template = merged(&spec["template"], &stated(&kind_of(generator).1["template"]));
        let template = Value::from(vec![template, spec["templatePatch"].clone()]);
        let malformed = |cause| Gap::malformed(format!("its `templatePatch` is malformed: {cause}"));
        let mut applications = Vec::new();
        for mut filled in fill(self.context, self.dialect(), &template, &inputs)? {
            let mut application = filled[0].take();
            let patches = filled[1].as_str().map(embedded).transpose().map_err(malformed)?;
            for patch in patches.iter().flatten().filter(|patch| patch.is_object()) {
                json_patch::merge(&mut application, patch);
            }
            applications.push(application);
        }
        if self.resolution.has_stand_in_cluster { self.on_disk(applications) } else { Ok(applications) }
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
