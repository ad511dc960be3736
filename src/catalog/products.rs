//! Products that rules recognise by name. `products` in `rules/schema.json` describes each field.

use serde::Deserialize;

use super::expr::Expr;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ProductLists {
    pub crd_charts: Vec<CrdChart>,
    pub sidecar_images: Vec<String>,
    pub sidecar_stoppers: Vec<String>,
    pub injectors: Vec<Injector>,
    pub migration_words: Vec<String>,
    pub database_clients: Vec<String>,
    pub uncontended_storage: Vec<String>,
    pub immediate_storage: Vec<String>,
    pub network_disks: Vec<String>,
    pub address_pools: Vec<GroupKind>,
    pub ingress_controllers: Vec<IngressController>,
    pub pod_mutators: Vec<GroupKind>,
    pub network_policies: Vec<GroupKind>,
    pub data_kinds: Vec<DataKind>,
    pub preinstalled: Vec<PreinstalledObjects>,
}

#[derive(Debug, Deserialize)]
pub struct DataKind {
    pub group: String,
    pub kind: String,
    pub holds: String,
    pub unless: Option<Expr>,
}

#[derive(Debug, Deserialize)]
pub struct PreinstalledObjects {
    pub kind: String,
    pub names: Vec<String>,
}

impl PreinstalledObjects {
    pub fn matches(&self, kind: &str, name: &str) -> bool {
        let fits = |known: &String| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start));
        self.kind == kind && self.names.iter().any(fits)
    }
}

#[derive(Debug, Deserialize)]
pub struct CrdChart {
    pub chart: String,
    pub group: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Injector {
    pub name: String,
    pub key: String,
    pub enabled: Option<String>,
    pub disabled: Option<String>,
    pub key_is_label: bool,
    pub native_key: Option<String>,
    pub namespace_keys: Vec<String>,
    pub namespace_overrides_pod: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IngressController {
    pub controller: String,
    pub classes: Vec<String>,
    pub annotation_prefix: Option<String>,
    pub charts: Vec<String>,
    pub program: Option<String>,
    pub enabled_by: Option<String>,
    pub silenced_by: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct GroupKind {
    pub group: String,
    pub kind: String,
}
