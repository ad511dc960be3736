//! The Applications of an ApplicationSet.

use serde_json::{Value, json};

use super::STAND_IN;
use super::generator::{Generators, kind_of, merged};
use super::template::{Dialect, fill};
use crate::manifest::{Fields, Object};
use crate::repo::file_cache::embedded;
use crate::repo::tree::checkout::{Wanted, fixed_part, within};
use crate::repo::tree::deploy::source::Repository;
use crate::repo::tree::deploy::{Deployed, Gap, Site};

impl Site<'_> {
    pub(in crate::repo::tree::deploy) fn application_set(&self, deployed: &mut Deployed) -> Result<(), Gap> {
        deployed.namespace = Some(self.owner.key.namespace.clone()).filter(|namespace| !namespace.is_empty());
        for generator in self.owner.spec()["generators"].items() {
            match self.applications(generator, deployed) {
                Ok(applications) => deployed.objects.extend(applications.into_iter().map(|it| self.as_object(it))),
                Err(gap) => deployed.fall_short(gap),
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

    fn applications(&self, generator: &Value, deployed: &mut Deployed) -> Result<Vec<Value>, Gap> {
        let spec = self.owner.spec();
        let dialect = if spec["goTemplate"].is_true() { Dialect::Argocd } else { Dialect::Names };
        let inputs = Generators { site: self, deployed, dialect }.parameters(generator)?;
        if self.is_waiting(deployed) {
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
        if deployed.has_stand_in_cluster { self.on_disk(applications) } else { Ok(applications) }
    }

    /// Those of a stand-in's Applications whose paths the checkout has. One with the stand-in in its path is taken once
    /// for each folder that fits, as each is some cluster's.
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
            let (repository, pattern) = (Repository::of_application(source), path.replace(STAND_IN, "*"));
            let base = self.base(&repository, &fixed_part(&pattern).to_string_lossy()).or_else(|| {
                let is_telling = repository.name.contains(STAND_IN) && pattern.contains(char::is_alphanumeric);
                is_telling.then(|| self.context.checkout.root.clone())
            });
            gap = match pattern == path {
                true if base.as_ref().is_some_and(|base| self.context.disk().exists(&base.join(within(path)))) => {
                    found.push(application);
                    continue;
                }
                true => repository.elsewhere(path),
                false => unknown(format!("its path {pattern} depends on the cluster")),
            };
            for base in base.iter().filter(|_| pattern.contains(char::is_alphanumeric)) {
                for folder in self.context.checkout.matching(base, &pattern, Wanted::Folders) {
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
