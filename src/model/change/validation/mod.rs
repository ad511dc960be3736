//! Judges an object by a schema, as the API server would.
//!
//! A value that something else will replace is never refused, and counts neither as set nor as missing.

mod custom;
mod fields;
mod placeholders;
mod relations;
mod values;
mod violation;

use std::sync::LazyLock;

pub use placeholders::{is_patch, is_placeholder};
use serde_json::{Value, json};
pub use violation::{UNKNOWN_FIELD, Violation, ViolationKind, WRONG_TYPE};

use super::RefusedUnder;
use crate::catalog::schema::{FieldSchema, JsonType, ListType, ValueFormat, object_meta};
use crate::manifest::{FieldPath, Fields, Object, Step, field};

/// More would only lengthen a finding.
const MAX_VIOLATIONS: usize = 12;

/// What an object is judged by.
#[derive(Clone, Copy)]
pub struct Standard<'s> {
    /// Without one, only its `metadata` is judged.
    pub schema: Option<&'s FieldSchema>,
    /// The schema is a CRD's. Otherwise the server decodes the object into a Go struct, where null and "" mean unset.
    pub is_custom: bool,
    pub is_namespaced: bool,
    pub kubernetes_minor: Option<u64>,
}

pub fn violations(object: &Object, standard: Standard) -> Vec<Violation> {
    let mut validator = Validator {
        object,
        is_custom: false,
        is_open: false,
        kubernetes_minor: standard.kubernetes_minor,
        steps: Vec::with_capacity(16),
        found: Vec::new(),
    };
    let metadata_schema = standard.schema.and_then(|schema| schema.property("metadata"));
    if let Some(schema) = object_meta().filter(|_| standard.is_custom || standard.schema.is_none()) {
        validator.field("metadata", &object["metadata"], schema, None);
    }
    validator.identity(metadata_schema.filter(|_| !standard.is_custom), standard.is_namespaced);
    validator.is_custom = standard.is_custom;
    if let Some(schema) = standard.schema {
        validator.visit(object.value(), schema, None);
    }
    validator.found
}

#[derive(Clone, Copy)]
enum BorrowedStep<'v> {
    Key(&'v str),
    Index(usize),
}

struct Validator<'v> {
    object: &'v Object,
    is_custom: bool,
    /// Inside `x-kubernetes-preserve-unknown-fields`.
    is_open: bool,
    kubernetes_minor: Option<u64>,
    /// The way to the value at hand.
    steps: Vec<BorrowedStep<'v>>,
    found: Vec<Violation>,
}

impl<'v> Validator<'v> {
    fn path(&self) -> FieldPath {
        let owned = |step: &BorrowedStep| match *step {
            BorrowedStep::Key(key) => Step::from(key),
            BorrowedStep::Index(index) => Step::Index(index),
        };
        FieldPath(self.steps.iter().map(owned).collect())
    }

    fn at(&mut self, step: BorrowedStep<'v>, work: impl FnOnce(&mut Self)) {
        self.steps.push(step);
        work(self);
        self.steps.pop();
    }

    /// Leaves out what follows from a violation that has been found already.
    fn report(&mut self, violation: Violation) {
        let covers = |earlier: &Violation| {
            violation.field.0.starts_with(&earlier.field.0)
                && (earlier.kind != ViolationKind::Absence || earlier.field == violation.field)
                && [RefusedUnder::Any, violation.refused_under].contains(&earlier.refused_under)
        };
        let is_skipped = violation.kind != ViolationKind::Shape && self.is_in_replaced_volume(&violation.field);
        if self.found.len() < MAX_VIOLATIONS && !is_skipped && !self.found.iter().any(covers) {
            self.found.push(violation);
        }
    }

    /// The server does not look into a StatefulSet's volume that a claim template of the same name replaces.
    fn is_in_replaced_volume(&self, field: &FieldPath) -> bool {
        let volumes = field!["spec", "template", "spec", "volumes"];
        let volume = field.0.get(..=volumes.0.len()).filter(|steps| steps.starts_with(&volumes.0));
        let volume = volume.and_then(|steps| FieldPath(steps.to_vec()).find(self.object.value()));
        let mut claims = self.object["spec"]["volumeClaimTemplates"].items().iter();
        volume.is_some_and(|volume| claims.any(|claim| claim["metadata"]["name"] == volume["name"]))
    }

    fn identity(&mut self, metadata_schema: Option<&FieldSchema>, is_namespaced: bool) {
        let metadata = &self.object["metadata"];
        let has_own_format = metadata_schema.and_then(|it| it.property("name")).is_some_and(|it| it.format.is_some());
        let formats =
            [("name", ValueFormat::DnsSubdomain, !has_own_format), ("namespace", ValueFormat::DnsLabel, is_namespaced)];
        self.at(BorrowedStep::Key("metadata"), |this| {
            for (key, format, applies) in formats {
                if applies && !metadata.at(key).text().is_empty() {
                    this.at(BorrowedStep::Key(key), |this| this.format(metadata.at(key), format));
                }
            }
            // The server makes up a name for a LimitRange.
            let is_named = is_stated(metadata.at("name")) || is_stated(metadata.at("generateName"));
            if !is_named && !this.object.is("", "LimitRange") {
                this.absent(&["name"]);
            }
        });
    }

    /// `parent` is the schema of the mapping around the value, which may have a field that was put here by mistake.
    fn visit(&mut self, value: &'v Value, schema: &FieldSchema, parent: Option<&FieldSchema>) {
        if let Some(expected) = values::other_type(value, schema.shape()) {
            return self.wrong_type(value, expected, schema.shape());
        }
        for node in schema.referred().into_iter().chain([schema]) {
            self.apply(value, node, parent);
        }
    }

    fn apply(&mut self, value: &'v Value, schema: &FieldSchema, parent: Option<&FieldSchema>) {
        let earlier = self.found.len();
        match value {
            Value::Object(_) => self.mapping(value, schema, parent),
            Value::Array(items) => self.list(items, schema, parent),
            _ => self.scalar(value, schema),
        }
        let is_sound = self.found.iter().skip(earlier).all(|it| it.refused_under != RefusedUnder::Any);
        if self.is_custom {
            if is_sound {
                self.as_stored(value, schema);
            }
        } else if let Some(rules) = &schema.rules {
            if let Some(relation) = rules.relation.filter(|_| is_sound) {
                self.relation(value, relation);
            }
            if rules.shape_only && !self.found.is_empty() {
                let here = self.path();
                self.found.retain(|it| it.kind == ViolationKind::Shape || !it.field.0.starts_with(&here.0));
            }
        }
    }

    fn list(&mut self, items: &'v [Value], schema: &FieldSchema, parent: Option<&FieldSchema>) {
        self.count(items.len(), (schema.min_items, schema.max_items), "item");
        let Some(item_schema) = schema.items.as_deref() else { return };
        let is_keyed = !schema.list_keys.is_empty() || schema.list_type == Some(ListType::Set);
        for (index, item) in items.iter().enumerate() {
            self.at(BorrowedStep::Index(index), |this| match item {
                Value::Null if this.is_custom => this.null(item_schema, RefusedUnder::Any),
                Value::Null => {
                    this.visit(zero(item_schema.shape()), item_schema, parent);
                    if is_keyed {
                        this.null(item_schema, RefusedUnder::UndecodedApply);
                    }
                }
                _ => this.visit(item, item_schema, parent),
            });
        }
        if let Some(rules) = schema.rules.as_deref().filter(|rules| !rules.unique.is_empty()) {
            self.repeats(items, &rules.unique, item_schema, RefusedUnder::Any);
        }
        if is_keyed {
            let under = if self.is_custom { RefusedUnder::Any } else { RefusedUnder::ServerSideApply };
            self.repeats(items, &schema.list_keys, item_schema, under);
        }
    }
}

/// What Go decodes a null item into.
fn zero(schema: &FieldSchema) -> &'static Value {
    static ZEROS: LazyLock<[Value; 3]> = LazyLock::new(|| [json!({}), json!(""), Value::Null]);
    match schema.json_type {
        Some(JsonType::Object) => &ZEROS[0],
        Some(JsonType::String) => &ZEROS[1],
        _ => &ZEROS[2],
    }
}

/// Whether a field of a built-in kind is more than null, "" or [].
fn is_stated(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        _ => true,
    }
}

/// Whether it is stated, and by no placeholder, which may come out empty.
fn is_surely_stated(value: &Value) -> bool {
    is_stated(value) && !is_placeholder(value.text())
}
