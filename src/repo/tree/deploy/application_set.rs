//! The Applications of an ApplicationSet, where they follow from the checkout alone: a list, or the folders of a Git
//! source, filled into a template that only names parameters.

use std::collections::HashMap;
use std::path::Path;

use globset::GlobBuilder;
use serde_json::{Value, json};

use super::{Deployed, Gap, Site};
use crate::manifest::Fields;

type Parameters = HashMap<String, String>;

impl Site<'_> {
    pub(super) fn application_set(&self, deployed: &mut Deployed) -> Result<(), Gap> {
        let spec = self.owner.spec();
        deployed.namespace = Some(self.owner.key.namespace.clone()).filter(|namespace| !namespace.is_empty());
        let beyond = |what: &str| {
            let cure = "pipe `argocd appset generate -o yaml` into a file in the checkout, and check that";
            Gap::new(format!("waitlint cannot expand {what}")).cure(cure)
        };
        for generator in spec["generators"].items() {
            let is_plain = generator.entries().count() == 1 && spec["templatePatch"].is_null();
            let sets =
                match generator.entries().next().filter(|(_, settings)| is_plain && settings["template"].is_null()) {
                    Some((kind, settings)) if kind == "list" && settings["elementsYaml"].is_null() => {
                        settings["elements"].items().iter().map(|element| flattened(element, "")).collect()
                    }
                    Some((kind, settings)) if kind == "git" && settings["directories"].is_array() => {
                        self.directories(settings, deployed)?
                    }
                    _ => return Err(beyond("generators other than a plain list or Git directories")),
                };
            for parameters in sets {
                let template = filled(&spec["template"], &parameters).ok_or_else(|| beyond("its template"))?;
                deployed.objects.push(self.owner.object.with_value(json!({
                    "apiVersion": self.owner.object.api_version(),
                    "kind": "Application",
                    "metadata": template["metadata"],
                    "spec": template["spec"],
                })));
            }
        }
        Ok(())
    }

    fn directories(&self, settings: &Value, deployed: &mut Deployed) -> Result<Vec<Parameters>, Gap> {
        let (url, entries) = (settings["repoURL"].text(), settings["directories"].items());
        let first = entries.iter().find(|entry| !entry["exclude"].is_true()).map_or("", |entry| entry["path"].text());
        let fixed: Vec<&str> = first.split('/').take_while(|step| !step.contains(['*', '?', '[', '{'])).collect();
        self.resolve(url, url, false, &fixed.join("/"), deployed)?;
        let Some((_, base)) = &deployed.base else { return Ok(Vec::new()) };
        let compile = |entry: &Value| {
            let glob = GlobBuilder::new(entry["path"].text()).literal_separator(true).build().ok()?;
            Some((glob.compile_matcher(), entry["exclude"].is_true()))
        };
        let globs: Vec<_> = entries.iter().filter_map(compile).collect();
        let is_chosen = |path: &&Path| {
            let any =
                |excluding: bool| globs.iter().any(|(glob, excludes)| *excludes == excluding && glob.is_match(path));
            any(false) && !any(true) && !path.iter().any(|step| step.as_encoded_bytes().starts_with(b"."))
        };
        let inside = self.context.checkout.folders().all.iter().filter_map(|folder| folder.strip_prefix(base).ok());
        let chosen = inside.filter(|path| !path.as_os_str().is_empty()).filter(is_chosen);
        Ok(chosen.map(|path| of_directory(&path.to_string_lossy(), &settings["values"])).collect())
    }
}

fn of_directory(path: &str, values: &Value) -> Parameters {
    let name = path.rsplit('/').next().unwrap_or(path);
    let normalized = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    let fixed =
        [("path", path), ("path.path", path), ("path.basename", name), ("path.basenameNormalized", &normalized)];
    let mut parameters = flattened(values, "values.");
    parameters.extend(fixed.map(|(key, value)| (key.to_owned(), value.to_owned())));
    for (index, step) in path.split('/').enumerate() {
        parameters.extend(
            [format!("path[{index}]"), format!("index .path.segments {index}")].map(|key| (key, step.to_owned())),
        );
    }
    parameters
}

fn flattened(element: &Value, prefix: &str) -> Parameters {
    let mut parameters = Parameters::new();
    for (key, value) in element.entries() {
        match value {
            Value::Object(_) => parameters.extend(flattened(value, &format!("{prefix}{key}."))),
            Value::String(text) => drop(parameters.insert(format!("{prefix}{key}"), text.clone())),
            other => drop(parameters.insert(format!("{prefix}{key}"), other.to_string())),
        }
    }
    parameters
}

/// `None` where the template does more than name a parameter.
fn filled(template: &Value, parameters: &Parameters) -> Option<Value> {
    match template {
        Value::String(text) => {
            let mut parts = text.split("{{");
            let mut result = parts.next()?.to_owned();
            for part in parts {
                let (action, rest) = part.split_once("}}")?;
                result.push_str(parameters.get(action.trim().trim_start_matches('.'))?);
                result.push_str(rest);
            }
            Some(result.into())
        }
        Value::Array(items) => items.iter().map(|item| filled(item, parameters)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| Some((key.clone(), filled(field, parameters)?))).collect()
        }
        other => Some(other.clone()),
    }
}
