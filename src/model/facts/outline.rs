//! A compact summary of a CRD: its status schema and immutable fields, in a line or two.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::file::is_default;
use crate::manifest::{Fields, Object};

const OPEN: &str = "x-kubernetes-preserve-unknown-fields";
const VALIDATIONS: &str = "x-kubernetes-validations";
/// Limits the depth of a dotted path read from a facts file.
const MAX_STEPS: usize = 32;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CrdOutline {
    plural: String,
    #[serde(default, skip_serializing_if = "is_default")]
    cluster_scoped: bool,
    #[serde(serialize_with = "a_line_each")]
    versions: Vec<VersionGroup>,
}

/// Served versions that have the same summary.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct VersionGroup {
    names: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    subresource: bool,
    /// Each top-level status field's type or reduced schema. Absent if the CRD has no status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    status: Option<BTreeMap<String, Value>>,
    /// The status may hold fields that the schema does not list.
    #[serde(default, skip_serializing_if = "is_default")]
    open: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    default: Option<Value>,
    /// The printer columns that read the status, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    columns: BTreeMap<String, String>,
    /// The `spec` fields with a `self == oldSelf` rule, as dotted paths.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    immutable: Vec<String>,
}

fn a_line_each<S: Serializer>(versions: &[VersionGroup], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(versions.iter().map(serde_saphyr::FlowMap))
}

impl CrdOutline {
    pub fn of(crd: &Value) -> Self {
        let spec = &crd["spec"];
        let mut versions: Vec<VersionGroup> = Vec::new();
        for version in spec["versions"].items().iter().filter(|version| version["served"].is_true()) {
            let version = VersionGroup::of(version);
            let is_alike =
                |other: &VersionGroup| *other == VersionGroup { names: other.names.clone(), ..version.clone() };
            match versions.iter_mut().find(|other| is_alike(other)) {
                Some(other) => other.names.extend(version.names),
                None => versions.push(version),
            }
        }
        Self { plural: spec["names"]["plural"].text().to_owned(), cluster_scoped: spec["scope"] == "Cluster", versions }
    }

    pub fn versions(&self) -> impl Iterator<Item = &String> {
        self.versions.iter().flat_map(|each| &each.names)
    }

    /// Rebuilds a CRD. Omitted parts preserve unknown fields, so that no rule reports them as missing.
    pub(super) fn to_crd(&self, group: &str, kind: &str) -> Object {
        let versions = self.versions.iter().flat_map(|each| each.names.iter().map(|name| each.to_version(name)));
        Object::from_value(json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{}.{group}", self.plural)},
            "spec": {
                "group": group,
                "names": {"kind": kind, "plural": self.plural},
                "scope": if self.cluster_scoped { "Cluster" } else { "Namespaced" },
                "versions": versions.collect::<Vec<_>>(),
            },
        }))
    }
}

impl VersionGroup {
    fn of(version: &Value) -> Self {
        let root = &version["schema"]["openAPIV3Schema"];
        let status = root["properties"].get("status");
        let fields = |status: &Value| {
            status["properties"].entries().map(|(name, schema)| (name.clone(), reduce_schema(name, schema))).collect()
        };
        let columns = version["additionalPrinterColumns"].items().iter();
        Self {
            names: vec![version["name"].text().to_owned()],
            subresource: version["subresources"]["status"].is_object(),
            status: status.map(fields),
            open: status.unwrap_or(root)[OPEN].is_true(),
            default: status.and_then(|status| status.get("default")).cloned(),
            columns: columns
                .filter(|column| column["jsonPath"].text().starts_with(".status"))
                .map(|column| (column["name"].text().to_owned(), column["jsonPath"].text().to_owned()))
                .collect(),
            immutable: fixed_fields(&root["properties"]["spec"]),
        }
    }

    fn to_version(&self, name: &str) -> Value {
        let mut properties = json!({"spec": {"type": "object", OPEN: true}});
        for path in &self.immutable {
            let field = path
                .split('.')
                .take(MAX_STEPS)
                .fold(&mut properties["spec"], |parent, key| &mut parent["properties"][key]);
            field[VALIDATIONS] = json!([{"rule": "self == oldSelf"}]);
        }
        if let Some(fields) = &self.status {
            let fields: Map<_, _> = fields.iter().map(|(name, field)| (name.clone(), restore_schema(field))).collect();
            properties["status"] = json!({"type": "object", "properties": fields, OPEN: self.open});
            if let Some(default) = &self.default {
                properties["status"]["default"] = default.clone();
            }
        }
        let root = json!({"type": "object", "properties": properties, OPEN: self.open && self.status.is_none()});
        let columns = self.columns.iter().map(|(name, path)| json!({"name": name, "type": "string", "jsonPath": path}));
        json!({
            "name": name,
            "served": true,
            "subresources": if self.subresource { json!({"status": {}}) } else { json!({}) },
            "additionalPrinterColumns": columns.collect::<Vec<_>>(),
            "schema": {"openAPIV3Schema": root},
        })
    }
}

/// The scalar fields with a `self == oldSelf` rule. Comparing a map would need its defaults, which are not stored.
fn fixed_fields(schema: &Value) -> Vec<String> {
    let is_fixed =
        |rule: &Value| matches!(rule["rule"].text().replace(' ', "").as_str(), "self==oldSelf" | "oldSelf==self");
    let mut paths = Vec::new();
    for (name, field) in schema["properties"].entries().filter(|(name, _)| !name.contains('.')) {
        if !matches!(field["type"].text(), "object" | "array") && field[VALIDATIONS].items().iter().any(is_fixed) {
            paths.push(name.clone());
        }
        paths.extend(fixed_fields(field).iter().map(|inner| format!("{name}.{inner}")));
    }
    paths
}

/// Reduces a field's schema to its type, or to a map that adds its `enum`, `default` and known condition types.
fn reduce_schema(name: &str, schema: &Value) -> Value {
    let kind = Value::from(schema["type"].as_str().unwrap_or("any"));
    let mut kept = Map::from_iter([("type".to_owned(), kind.clone())]);
    kept.extend(["enum", "default"].into_iter().filter_map(|key| Some((key.to_owned(), schema.get(key)?.clone()))));
    if name == "conditions" {
        kept.extend(schema["items"]["properties"]["type"].get("enum").map(|types| ("types".to_owned(), types.clone())));
        let quoted = schema["description"].text().split(['"', '\'', '`']);
        let is_name = |word: &&str| word.starts_with(char::is_uppercase) && word.chars().all(char::is_alphabetic);
        let mentions: Vec<&str> = quoted.filter(is_name).collect();
        if !mentions.is_empty() {
            kept.insert("mentions".to_owned(), mentions.into());
        }
    }
    if schema["items"]["properties"]["conditions"].is_object() {
        kept.insert("itemConditions".to_owned(), true.into());
    }
    if kept.len() == 1 { kind } else { Value::Object(kept) }
}

fn restore_schema(field: &Value) -> Value {
    let mut schema = match field.as_str().unwrap_or(field["type"].text()) {
        "array" => json!({"type": "array", "items": {OPEN: true}}),
        "object" => json!({"type": "object", OPEN: true}),
        "any" | "" => json!({OPEN: true}),
        scalar => json!({"type": scalar}),
    };
    for key in ["enum", "default"] {
        if let Some(value) = field.get(key) {
            schema[key] = value.clone();
        }
    }
    if let Some(types) = field.get("types") {
        schema["items"]["properties"] = json!({"type": {"type": "string", "enum": types}});
    }
    if field["itemConditions"].is_true() {
        schema["items"]["properties"]["conditions"] = restore_schema(&"array".into());
    }
    if let Some(mentions) = field.get("mentions") {
        schema["description"] = mentions.to_string().into();
    }
    schema
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::infer;
    use crate::manifest::{Source, parse};
    use crate::model::facts::{Facts, FactsFile, kind_key};

    /// Writes the outline out and reads it back, and compares what is inferred from it with what is from the CRD.
    fn assert_nothing_is_lost(crd: &Object) {
        let spec = &crd.full_value()["spec"];
        let (group, kind) = (spec["group"].text(), spec["names"]["kind"].text());
        let mut file = FactsFile::default();
        file.crds = Some([(kind_key(group, kind), CrdOutline::of(crd.full_value()))].into());
        let facts =
            Facts::read(&Source::new("facts", crate::model::facts::FactsText::of(&file, false, None).unwrap().text))
                .unwrap();
        for version in spec["versions"].items().iter().filter(|version| version["served"].is_true()) {
            let inferred = |crd: &Object| {
                let entry = infer(crd, version["name"].text()).unwrap();
                let tests = [entry.ready, entry.failed].map(|test| test.map(|test| test.text().to_owned()));
                let samples: Vec<_> = entry.samples.into_iter().map(|sample| sample.status).collect();
                (tests, entry.scope, entry.plural, entry.initial_status, samples)
            };
            assert_eq!(inferred(&facts.crd(group, kind).unwrap()), inferred(crd), "{crd}");
        }
    }

    #[test]
    fn an_outline_keeps_each_sign_of_readiness() {
        let typed = json!({"type": "array", "items": {"properties": {"type": {"enum": ["Available"]}}}});
        for status in [
            json!({"properties": {"conditions": {"type": "array", "description": "Known: \"Programmed\"."}}}),
            json!({"properties": {"conditions": typed}}),
            json!({"properties": {"phase": {"type": "string", "enum": ["Running", "Completed", "Failed", "on", "1"]}}}),
            json!({"default": {}, "properties": {"ready": {"type": "boolean", "default": false}}}),
            json!({"properties": {"parents": {"type": "array", "items": {"properties": {"conditions": typed}}}}}),
            json!({OPEN: true}),
        ] {
            let schema = json!({"openAPIV3Schema": {"properties": {"status": status}}});
            let column = json!({"name": "Up: really", "jsonPath": ".status.conditions[?(@.type==\"Healthy\")].status"});
            let versions = json!([
                {"name": "v1", "served": true, "schema": schema},
                {"name": "v2", "served": true, "schema": schema, "additionalPrinterColumns": [column]},
            ]);
            let names = json!({"kind": "Widget", "plural": "widgets"});
            let spec = json!({"group": "example.com", "names": names, "scope": "Cluster", "versions": versions});
            assert_nothing_is_lost(&Object::from_value(json!({"spec": spec})));
        }
    }

    #[test]
    #[ignore = "needs WAITLINT_CORPUS"]
    fn outlines_of_the_crds_of_the_corpus_lose_nothing() {
        let corpus = std::env::var_os("WAITLINT_CORPUS").unwrap();
        let mut count = 0;
        for folder in ["crds", "rendered"] {
            for file in std::fs::read_dir(std::path::Path::new(&corpus).join(folder)).unwrap() {
                let objects = parse(&Source::from_file(&file.unwrap().path()).unwrap()).objects;
                let crds = objects.iter().filter(|object| object.kind() == "CustomResourceDefinition");
                count += crds.filter(|crd| crd.version() == "v1").map(assert_nothing_is_lost).count();
            }
        }
        assert!(count > 0);
    }
}
