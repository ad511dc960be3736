//! What kustomize refuses in a kustomization itself, before it builds anything.

use serde_json::Value;

use crate::manifest::Fields;

const LISTS_OF_NAMES: [&str; 9] = [
    "bases",
    "components",
    "configurations",
    "crds",
    "generators",
    "patchesStrategicMerge",
    "resources",
    "transformers",
    "validators",
];

const LISTS_OF_MAPPINGS: [&str; 11] = [
    "configMapGenerator",
    "helmCharts",
    "imageTags",
    "images",
    "labels",
    "patches",
    "patchesJson6902",
    "replacements",
    "replicas",
    "secretGenerator",
    "vars",
];

/// How a kustomization comes to be built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KustomizationUse {
    Top,
    /// Flux writes the top one anew, which drops unknown fields and fills an empty one.
    RewrittenTop,
    Resource,
    Component,
}

/// Why kustomize refuses these settings, as words that follow the name of their file.
pub fn of_settings(settings: &Value, unknown_field: Option<String>, used_as: KustomizationUse) -> Option<String> {
    let is_strict = used_as != KustomizationUse::RewrittenTop;
    if let Some(field) = unknown_field.filter(|_| is_strict) {
        return Some(format!("has a field `{field}`, which kustomize lacks"));
    }
    let misfit = |keys: &[&'static str], fits: fn(&Value) -> bool| {
        let is_list = |value: &Value| value.is_null() || value.as_array().is_some_and(|items| items.iter().all(fits));
        keys.iter().copied().find(|key| !is_list(&settings[key]))
    };
    if let Some(key) = misfit(&LISTS_OF_NAMES, Value::is_string) {
        return Some(format!("has a `{key}` that is not a list of names"));
    }
    if let Some(key) = misfit(&LISTS_OF_MAPPINGS, |item| item.is_object() || item.is_null()) {
        return Some(format!("has a `{key}` that is not a list of mappings"));
    }
    let is_set =
        |(key, value): (&String, &Value)| key != "apiVersion" && key != "kind" && !value.is_null() && value != "";
    if is_strict && !settings.entries().any(is_set) {
        return Some("is empty".to_owned());
    }
    let (kind, api_version) = (settings["kind"].text(), settings["apiVersion"].text());
    let wanted_version = match (kind, used_as) {
        ("Component", KustomizationUse::Resource) => {
            return Some("is a Component, yet listed as a resource".to_owned());
        }
        ("Component", _) => "kustomize.config.k8s.io/v1alpha1",
        ("" | "Kustomization", KustomizationUse::Component) => {
            return Some("is listed as a component, yet lacks `kind: Component`".to_owned());
        }
        ("" | "Kustomization", _) => "kustomize.config.k8s.io/v1beta1",
        _ => return Some(format!("has the kind `{kind}`, where kustomize wants Kustomization or Component")),
    };
    (!api_version.is_empty() && api_version != wanted_version)
        .then(|| format!("has the apiVersion `{api_version}`, where kustomize wants {wanted_version}"))
}
