//! What a checkout says of the parts of a cluster that its trees do not show.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use memchr::memmem::Finder;
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::deploy::Context;
use crate::base::path_set::PathSet;
use crate::manifest::{Fields, Object, Source, parse_values};
use crate::repo::file_cache::embedded;
use crate::repo::walk::is_yaml;

const KEY: &str = "resource.customizations";
/// The field of the Argo CD operator's own resource.
const OPERATORS_KEY: &str = "resourceHealthChecks";

/// An `argocd-cm` with every customization that a YAML file of the checkout sets. They are mostly in the values of
/// Argo CD's chart or in a patch of its remote manifests, from which no ConfigMap can be built.
pub fn argocd_settings(context: &Context) -> Option<Object> {
    let keys = [KEY, OPERATORS_KEY].map(Finder::new);
    let has_key = |source: &Arc<Source>| keys.iter().any(|key| key.find(source.text().as_bytes()).is_some());
    let documents = |file: &PathBuf| parse_values(&context.files.source(file).ok().filter(has_key)?).ok();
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
    for check in value[OPERATORS_KEY].items() {
        let kind = format!("{}_{}", check["group"].text(), check["kind"].text());
        data.insert(format!("{KEY}.health.{}", kind.trim_start_matches('_')), check["check"].clone());
    }
    value.items().iter().for_each(|item| collect(item, reads_strings, data));
    if reads_strings && value.text().contains(KEY) {
        embedded(value.text()).iter().flatten().for_each(|document| collect(document, false, data));
    }
}

/// The names in the files that set a cluster up before the deploy tool runs, such as those of operators whose CRDs a
/// helmfile installs. `claimed` are the files that the trees deploy.
pub fn bootstrap_words(context: &Context, claimed: &PathSet) -> HashSet<String> {
    let sets_up = |file: &Path| {
        let path = file.strip_prefix(&context.checkout.root).unwrap_or(file).to_string_lossy();
        let is_code = is_yaml(file) || path.ends_with(".sh") || path.ends_with(".gotmpl");
        path.ends_with(".tf") || is_code && (path.contains("bootstrap") || path.contains("helmfile"))
    };
    let files = context.checkout.folders().files.iter().filter(|file| sets_up(file) && !claimed.contains(file));
    let mut words = HashSet::default();
    for source in files.filter_map(|file| context.files.source(file).ok()) {
        words.extend(source.text().split(|c: char| !c.is_alphanumeric() && c != '-').map(str::to_owned));
    }
    words
}
