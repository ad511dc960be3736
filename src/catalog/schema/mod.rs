//! What the API server asks of an object of each kind: the files of `schemas/kinds`, and the schemas of CRDs.

mod built_in;
mod custom;
mod format;
mod pattern;
mod schedule;

use std::sync::OnceLock;

pub use built_in::{NEWEST_MINOR, SERVED_KINDS, ServedKind, object_meta};
pub use custom::CustomSchemas;
pub use format::ValueFormat;
use indexmap::IndexMap;
pub use pattern::GoPattern;
use serde::Deserialize;
use serde_json::{Value, json};
use smol_str::SmolStr;

use super::expr::Expr;

pub type Properties = IndexMap<SmolStr, FieldSchema, foldhash::fast::RandomState>;

/// One node of an OpenAPI v3 schema. A node with no `type` only adds to what another says of the same value.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FieldSchema {
    #[serde(rename = "$ref")]
    reference: Option<usize>,
    #[serde(rename = "type")]
    pub json_type: Option<JsonType>,
    pub properties: Option<Box<Properties>>,
    #[serde(deserialize_with = "schema_or_flag")]
    pub additional_properties: Option<Box<Self>>,
    pub items: Option<Box<Self>>,
    pub required: Vec<SmolStr>,
    pub nullable: bool,
    pub default: Option<Box<Value>>,
    #[serde(rename = "enum")]
    pub allowed: Vec<Value>,
    pub format: Option<ValueFormat>,
    pub pattern: Option<Box<GoPattern>>,
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub exclusive_minimum: bool,
    pub exclusive_maximum: bool,
    pub min_length: Option<u32>,
    pub max_length: Option<u32>,
    pub min_items: Option<u32>,
    pub max_items: Option<u32>,
    pub min_properties: Option<u32>,
    pub max_properties: Option<u32>,
    all_of: Option<Box<Value>>,
    any_of: Option<Box<Value>>,
    one_of: Option<Box<Value>>,
    not: Option<Box<Value>>,
    multiple_of: Option<Box<Value>>,
    #[serde(rename = "x-kubernetes-int-or-string")]
    pub is_int_or_string: bool,
    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    pub keeps_unknown_fields: bool,
    #[serde(rename = "x-kubernetes-embedded-resource")]
    pub is_resource: bool,
    #[serde(rename = "x-kubernetes-list-type")]
    pub list_type: Option<ListType>,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    pub list_keys: Vec<SmolStr>,
    #[serde(rename = "x-kubernetes-validations")]
    pub validations: Vec<ValidationRule>,
    /// No minor release of Kubernetes before this one has the field.
    pub introduced: Option<u64>,
    pub rules: Option<Box<ServerRules>>,
    #[serde(skip)]
    combinators: OnceLock<Option<Box<Value>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JsonType {
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ListType {
    Atomic,
    Set,
    Map,
}

/// An item of `x-kubernetes-validations`.
#[derive(Debug, Deserialize)]
pub struct ValidationRule {
    pub rule: Expr,
    pub message: Option<String>,
}

/// The keywords of `schemas/kinds/rules.yaml` that OpenAPI lacks.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ServerRules {
    pub forbidden: Vec<SmolStr>,
    pub exactly_one: Vec<SmolStr>,
    pub at_most_one: Vec<SmolStr>,
    pub at_least_one: Vec<SmolStr>,
    /// Two fields, of which the first may not be the greater.
    pub ascending: Option<[SmolStr; 2]>,
    /// The fields that together tell a list's items apart.
    pub unique: Vec<SmolStr>,
    pub keys: Option<ValueFormat>,
    pub relation: Option<Relation>,
    /// The server decodes the value, and checks nothing in it.
    pub shape_only: bool,
    /// Schemas that hold too, where their `when` does.
    pub cases: Vec<FieldSchema>,
    /// By a dotted path: a list of values, in which null stands for "not set", or else `any`.
    pub when: IndexMap<SmolStr, Value>,
}

/// A rule between fields that is written as code.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    AnnotationSize,
    DaemonRollout,
    Definition,
    DeploymentRollout,
    IngressClass,
    IpBlock,
    LimitRange,
    LoneWildcard,
    Pod,
    Priority,
    Resources,
    Secret,
    Service,
    Workload,
}

impl FieldSchema {
    /// The definition that it refers to. What this node says holds as well.
    pub fn referred(&self) -> Option<&'static Self> {
        built_in::definition(self.reference?)
    }

    /// The node that gives its type and its fields.
    pub fn shape(&self) -> &Self {
        self.referred().unwrap_or(self)
    }

    pub fn property(&self, name: &str) -> Option<&Self> {
        self.properties.as_ref()?.get(name)
    }

    /// A JSON Schema of its `allOf`, `anyOf`, `oneOf`, `not` and `multipleOf`, where it has any that can be judged.
    pub fn combinators(&self) -> Option<&Value> {
        let keywords = [
            ("allOf", &self.all_of),
            ("anyOf", &self.any_of),
            ("oneOf", &self.one_of),
            ("not", &self.not),
            ("multipleOf", &self.multiple_of),
        ];
        // Those of an int-or-string only repeat that it is one.
        if self.is_int_or_string || keywords.iter().all(|(_, value)| value.is_none()) {
            return None;
        }
        let build = || {
            let stated = keywords.iter().filter_map(|(keyword, value)| Some((*keyword, json!(value.as_ref()?))));
            let schema: Value = stated.collect();
            // JSON Schema reads these otherwise than the API server does.
            let text = schema.to_string();
            let differs =
                ["\"pattern\":", "\"format\":", "\"nullable\":", "\"$ref\":"].iter().any(|it| text.contains(it));
            (!differs).then(|| Box::new(schema))
        };
        self.combinators.get_or_init(build).as_deref()
    }
}

/// `additionalProperties: true` allows anything. `false` says no more than `properties` does.
fn schema_or_flag<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Box<FieldSchema>>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null | Value::Bool(false) => Ok(None),
        Value::Bool(true) => Ok(Some(Box::default())),
        schema => Deserialize::deserialize(&schema).map_err(serde::de::Error::custom),
    }
}
