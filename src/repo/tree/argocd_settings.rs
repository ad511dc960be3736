//! Finds Argo CD's health checks where no `argocd-cm` can be built: in the values of its chart, which is seldom in the
//! checkout, or in a patch of its remote manifests.

use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::deploy::Context;
use crate::manifest::{Fields, Object, parse_values};
use crate::repo::file_cache::embedded;
use crate::repo::walk::is_yaml;

const KEY: &str = "resource.customizations";

/// An `argocd-cm` with every customization that a YAML file of the checkout sets.
pub fn find(context: &Context) -> Option<Object> {
    let documents = |file: &std::path::PathBuf| {
        parse_values(&context.files.source(file).ok().filter(|source| source.text().contains(KEY))?).ok()
    };
    let files = context.checkout.folders().files.par_iter().filter(|file| is_yaml(file));
    let mut data = Map::new();
    for document in files.filter_map(documents).flatten().collect::<Vec<Object>>() {
        collect(document.value(), true, &mut data);
    }
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": data});
    (!data.is_empty()).then(|| Object::from_value(settings))
}

/// Values and patches are often YAML in a string, so one level of that is read too.
fn collect(value: &Value, reads_strings: bool, data: &mut Map<String, Value>) {
    for (key, field) in value.entries() {
        match field {
            Value::String(_) if key.starts_with(KEY) => drop(data.insert(key.clone(), field.clone())),
            _ => collect(field, reads_strings, data),
        }
    }
    value.items().iter().for_each(|item| collect(item, reads_strings, data));
    if reads_strings && value.text().contains(KEY) {
        embedded(value.text()).iter().flatten().for_each(|document| collect(document, false, data));
    }
}
