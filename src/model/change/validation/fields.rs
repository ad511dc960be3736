//! The fields of a mapping: unknown, missing, and those that exclude each other.

use serde_json::Value;
use smol_str::SmolStr;

use super::violation::{UNKNOWN_FIELD, alternatives, named};
use super::{BorrowedStep, Validator, Violation, ViolationKind, is_placeholder, is_stated, is_surely_stated};
use crate::base::spelling::closest;
use crate::catalog::schema::{FieldSchema, JsonType, NEWEST_MINOR, ServerRules, ValueFormat};
use crate::manifest::{Fields, field};
use crate::model::change::RefusedUnder;

/// How many of a schema's fields are searched for the one that an unknown key means.
const MAX_SUGGESTED: usize = 256;

impl<'v> Validator<'v> {
    pub(super) fn mapping(&mut self, value: &'v Value, schema: &FieldSchema, parent: Option<&FieldSchema>) {
        let was_open = self.is_open;
        self.is_open |= schema.keeps_unknown_fields;
        for (key, field) in value.entries() {
            if !self.is_judged_apart(key, schema) {
                self.entry(key, field, schema, parent);
            }
        }
        self.is_open = was_open;

        for name in &schema.required {
            let is_missing = !self.has(value, name, schema) && !self.is_judged_apart(name, schema);
            if is_missing && !value.entries().any(|(key, _)| is_placeholder(key)) {
                self.absent(&[name]);
            }
        }
        if !self.is_custom {
            self.count(value.as_object().map_or(0, serde_json::Map::len), (None, schema.max_properties), "field");
            if let Some(rules) = &schema.rules {
                self.exclusions(value, rules);
                rules.cases.iter().for_each(|case| self.case(value, case));
            }
        }
    }

    /// The server ignores the `status` of what is applied, and SOPS takes its own field away.
    fn is_judged_apart(&self, key: &str, schema: &FieldSchema) -> bool {
        let is_root = self.steps.is_empty();
        match key {
            "status" | "sops" => is_root,
            "apiVersion" | "kind" | "metadata" => self.is_custom && (is_root || schema.is_resource),
            _ => false,
        }
    }

    fn entry(&mut self, key: &'v str, value: &'v Value, schema: &FieldSchema, parent: Option<&FieldSchema>) {
        if let Some(format) = schema.rules.as_ref().and_then(|rules| rules.keys) {
            self.key(key, format);
        }
        if let Some(property) = schema.property(key) {
            self.field(key, value, property, Some(schema));
        } else if let Some(of_each) = schema.additional_properties.as_deref() {
            self.at(BorrowedStep::Key(key), |this| match value {
                Value::Null if this.is_custom => this.null(of_each, RefusedUnder::ServerSideApply),
                _ => this.visit(value, of_each, None),
            });
        } else if schema.json_type == Some(JsonType::Object) && schema.properties.is_some() && !self.is_open {
            self.unknown(key, schema, parent);
        }
    }

    pub(super) fn field(&mut self, key: &'v str, value: &'v Value, schema: &FieldSchema, parent: Option<&FieldSchema>) {
        self.at(BorrowedStep::Key(key), |this| {
            if let Some(minor) = this.kubernetes_minor.filter(|&minor| schema.introduced > Some(minor)) {
                let violation = this.here(ViolationKind::Shape, "too new", &format!("is not in Kubernetes 1.{minor}"));
                let help = "Leave it out until the cluster is upgraded.";
                return this.report(violation.help(help).under(RefusedUnder::UndecodedApply));
            }
            match value {
                Value::Null if this.is_custom => this.null(schema, RefusedUnder::ServerSideApply),
                Value::Null => {}
                Value::String(text) if text.is_empty() && !this.is_custom && takes_empty_as_unset(schema) => {}
                _ => this.visit(value, schema, parent),
            }
        });
    }

    fn has(&self, mapping: &Value, name: &str, schema: &FieldSchema) -> bool {
        if !self.is_custom {
            return is_stated(mapping.at(name));
        }
        let property = schema.property(name);
        property.is_some_and(|it| it.default.is_some())
            || mapping.get(name).is_some_and(|value| !value.is_null() || property.is_none_or(|it| it.shape().nullable))
    }

    fn key(&mut self, key: &str, format: ValueFormat) {
        if !format.allows_text(key) && !is_placeholder(key) {
            let cause = format!("the key `{key}` of `{}` must be {}", self.path(), format.description());
            let violation = Violation::new(ViolationKind::Value, self.path().join(field![key]), "not allowed", cause);
            self.report(violation.help("Correct the key."));
        }
    }

    fn unknown(&mut self, key: &str, schema: &FieldSchema, parent: Option<&FieldSchema>) {
        if is_placeholder(key) || !self.is_custom && self.kubernetes_minor > Some(NEWEST_MINOR) {
            return;
        }
        let properties = || schema.properties.iter().flat_map(|properties| properties.iter()).take(MAX_SUGGESTED);
        let meant = closest(key, properties().map(|(name, _)| name.as_str()));
        let has_key = |inner: &FieldSchema| inner.items.as_deref().unwrap_or(inner).shape().property(key).is_some();
        let homes: Vec<&SmolStr> = properties().filter(|(_, inner)| has_key(inner)).map(|(name, _)| name).collect();
        let help = match meant {
            _ if parent.is_some_and(|parent| parent.property(key).is_some()) => {
                "It is a field of the level above: indent it less.".to_owned()
            }
            Some(meant) => format!("Did you mean `{meant}`?"),
            None if !homes.is_empty() => format!("It belongs under {}.", alternatives(&homes)),
            None => {
                let names: Vec<&SmolStr> = properties().map(|(name, _)| name).collect();
                format!("Remove it, or use {}.", alternatives(&names))
            }
        };
        let cause = format!(
            "{} has no field `{key}`",
            if self.steps.is_empty() { self.object.kind().to_owned() } else { named(&self.path()) }
        );
        let violation = Violation::new(ViolationKind::Shape, self.path().join(field![key]), UNKNOWN_FIELD, cause);
        let violation = Violation { meant: meant.map(str::to_owned), ..violation };
        self.report(violation.help(help).under(RefusedUnder::UndecodedApply));
    }

    /// The mapping at hand needs one of `names`. Where one is there but misspelt, that is the line to edit.
    pub(super) fn absent(&mut self, names: &[impl AsRef<str>]) {
        let here = self.path();
        let is_misspelling = |earlier: &&Violation| {
            earlier.field.0.split_last().is_some_and(|(_, around)| around == here.0)
                && names.iter().any(|name| earlier.meant.as_deref() == Some(name.as_ref()))
        };
        let (place, label, help) = match (self.found.iter().find(is_misspelling), names) {
            (Some(misspelt), _) => (misspelt.field.clone(), "misspelt", misspelt.help.clone()),
            (None, [name]) => (here.join(field![name.as_ref()]), "incomplete", format!("Set `{}`.", name.as_ref())),
            (None, _) => (here.clone(), "incomplete", "Set one of them.".to_owned()),
        };
        let cause = format!("{} lacks {}", named(&here), alternatives(names));
        self.report(Violation::new(ViolationKind::Absence, place, label, cause).help(help));
    }

    fn exclusions(&mut self, value: &'v Value, rules: &ServerRules) {
        for name in &rules.forbidden {
            let field = value.at(name);
            if is_surely_stated(field) && *field != 0 && *field != false {
                self.forbid(name, "may not be set", format!("Remove `{name}`."));
            }
        }
        for names in [&rules.exactly_one, &rules.at_most_one] {
            let mut stated = names.iter().filter(|name| is_surely_stated(value.at(name)));
            if let (Some(first), Some(second)) = (stated.next(), stated.next()) {
                self.forbid(second, &format!("may not stand beside `{first}`"), "Remove one of the two.".to_owned());
            }
        }
        for names in [&rules.exactly_one, &rules.at_least_one] {
            // An unknown field that is like no known one may be a newer alternative.
            if !names.is_empty() && !names.iter().any(|name| is_stated(value.at(name))) && !self.may_be_newer(value) {
                self.absent(names);
            }
        }
        if let Some([lower, upper]) = &rules.ascending
            && let (Some(least), Some(most)) = (value.at(lower).as_i64(), value.at(upper).as_i64())
            && least > most
        {
            let predicate = format!("is {most}, and must be at least `{lower}`, which is {least}");
            self.forbid(upper, &predicate, "Correct one of the two.".to_owned());
        }
    }

    fn may_be_newer(&self, value: &Value) -> bool {
        self.kubernetes_minor > Some(NEWEST_MINOR) && value.entries().next().is_some()
    }

    pub(super) fn forbid(&mut self, name: &str, predicate: &str, help: String) {
        let place = self.path().join(field![name]);
        let cause = format!("`{place}` {predicate}");
        self.report(Violation::new(ViolationKind::Value, place, "not allowed", cause).help(help));
    }

    fn case(&mut self, value: &'v Value, case: &FieldSchema) {
        let conditions = case.rules.iter().flat_map(|rules| &rules.when);
        let actual = |path: &str| path.split('.').fold(value, |value, key| value.at(key));
        let holds = |(path, wanted): (&SmolStr, &Value)| match (wanted, actual(path)) {
            (Value::Array(wanted), actual) => wanted.contains(if is_stated(actual) { actual } else { &Value::Null }),
            (_, actual) => is_surely_stated(actual),
        };
        if !conditions.clone().all(holds) {
            return;
        }
        let earlier = self.found.len();
        self.apply(value, case, None);
        for violation in self.found.iter_mut().skip(earlier) {
            let clause = |(path, wanted): (&SmolStr, &Value)| match actual(path) {
                actual if !is_stated(actual) => format!("`{path}` is not set"),
                actual if wanted.is_array() => format!("`{path}` is `{}`", actual.printed()),
                _ => format!("`{path}` is set"),
            };
            let clauses: Vec<String> = conditions.clone().map(clause).collect();
            violation.cause += &format!(", since {}", clauses.join(" and "));
        }
    }
}

fn takes_empty_as_unset(schema: &FieldSchema) -> bool {
    let is_text = match schema.shape().json_type {
        None => !schema.is_int_or_string && !schema.format.is_some_and(ValueFormat::is_quantity),
        Some(json_type) => json_type == JsonType::String,
    };
    is_text && schema.min_length.is_none() || schema.format == Some(ValueFormat::TargetPort)
}
