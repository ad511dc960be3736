//! Flux's `postBuild` substitution.
//!
//! Flux prints each object as YAML, replaces `${…}` in the text and reads it back. Here each string is treated apart,
//! which comes to the same and keeps the object tied to its file.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::Value;

use super::PostBuild;
use super::envsubst::{ExpansionFault, expand};
use crate::manifest::{FieldPath, Object, Step, to_yaml};
use crate::model::gap::{Gap, Loss};
use crate::render::{Rendered, UnsetVariable};
use crate::source::embedded;

const SUBSTITUTE: &str = "kustomize.toolkit.fluxcd.io/substitute";
/// How much of a bad expression a message quotes.
const MAX_QUOTED: usize = 40;

pub fn substitute(rendered: &mut Rendered, post_build: &PostBuild) {
    let is_enabled =
        |object: &&mut Object| ![object.label(SUBSTITUTE), object.annotation(SUBSTITUTE)].contains(&Some("disabled"));
    let (mut unresolved, mut refusal) = (BTreeSet::new(), None);
    for object in rendered.objects.iter_mut().filter(is_enabled) {
        refusal = refusal.or_else(|| post_build.refusal.clone());
        // A description in a CRD's schema is substituted too.
        let has_expression = object.text().is_some_and(|text| text.contains("${"));
        let written = if has_expression { object.full_value() } else { object.value() };
        if !has_dollar(written) {
            continue;
        }
        let (field, unset) = Default::default();
        let mut substitution =
            Substitution { post_build, object, field, unset, unresolved: &mut unresolved, refusal: &mut refusal };
        let (value, unset) = (substitution.in_value(written), substitution.unset);
        *object = object.with_value(value);
        if post_build.has_all_names {
            let unset = unset.into_iter().map(|(name, field)| UnsetVariable { object: object.clone(), field, name });
            rendered.unset_variables.extend(unset);
        }
    }
    if let Some(cause) = refusal.filter(|_| post_build.is_certain && !rendered.has_lost(Loss::Everything)) {
        rendered
            .gaps
            .push(Gap::malformed(format!("Flux cannot substitute its variables: {cause}")).losing(Loss::Everything));
    } else if !unresolved.is_empty() {
        let names = Vec::from_iter(unresolved).join(", ");
        let gap =
            Gap::remote(format!("it is judged without {names}, as {} cannot be read", post_build.hidden.join(" and ")));
        let cure = "give stand-in values under `gitops.variables` in .waitlint.yaml";
        rendered.gaps.push(gap.losing(Loss::Variables).cure(cure));
    }
}

/// The substitution in one object.
struct Substitution<'a> {
    post_build: &'a PostBuild,
    object: &'a Object,
    /// The field that is being read.
    field: FieldPath,
    /// The first field that uses each variable that nothing sets.
    unset: IndexMap<String, FieldPath>,
    unresolved: &'a mut BTreeSet<String>,
    /// The first reason for which Flux fails the build.
    refusal: &'a mut Option<String>,
}

impl Substitution<'_> {
    fn in_value(&mut self, value: &Value) -> Value {
        match value {
            Value::String(text) if text.contains('$') => self.in_string(text),
            Value::Array(items) => items.iter().enumerate().map(|(index, item)| self.at(index.into(), item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, field)| (self.expanded(key), self.at(key.as_str().into(), field))).collect()
            }
            other => other.clone(),
        }
    }

    fn at(&mut self, step: Step, value: &Value) -> Value {
        self.field.0.push(step);
        let value = self.in_value(value);
        self.field.0.pop();
        value
    }

    fn in_string(&mut self, text: &str) -> Value {
        let filled = self.expanded(text);
        let is_item = matches!(self.field.0.last(), Some(Step::Index(_)));
        retyped(text, &filled, is_item).unwrap_or_else(|| {
            // Flux may quote text that is not ASCII, and a stand-in for a variable proves nothing.
            if text.is_ascii() && self.post_build.hidden.is_empty() {
                let (object, field) = (self.object, &self.field);
                let cause = "which Flux prints without quotes, is no longer YAML once its variables are filled in, as when one is unset";
                let shown = if object.is("", "Secret") { String::new() } else { format!(" `{text}`,") };
                self.refusal.get_or_insert(format!("`{field}` of {object},{shown} {cause}"));
            }
            filled.into()
        })
    }

    fn expanded(&mut self, text: &str) -> String {
        match expand(text, self.post_build) {
            Ok(expanded) => {
                for name in expanded.unset {
                    self.unset.entry(name).or_insert_with(|| self.field.clone());
                }
                self.unresolved.extend(expanded.unresolved);
                return expanded.text;
            }
            Err(ExpansionFault::Syntax(start)) if self.refusal.is_none() && self.is_unparsable() => {
                let expression = text[start..].split_inclusive(['}', '\n']).next().unwrap_or_default().trim_end();
                let quoted = if self.object.kind() == "Secret" { "${…" } else { expression };
                let quoted: String = quoted.chars().take(MAX_QUOTED).collect();
                *self.refusal = Some(format!(
                    "it cannot parse `{quoted}` in `{}` of {}; write `$${{` for a `${{` that is not meant for Flux",
                    self.field, self.object
                ));
            }
            Err(_) => {}
        }
        text.to_owned()
    }

    /// Flux reads the whole object as one text, in which a later field may close an expression.
    fn is_unparsable(&self) -> bool {
        let mut value = self.object.full_value().clone();
        value.sort_all_objects();
        matches!(expand(&to_yaml(&value), self.post_build), Err(ExpansionFault::Syntax(_)))
    }
}

fn has_dollar(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('$'),
        Value::Array(items) => items.iter().any(has_dollar),
        Value::Object(fields) => fields.iter().any(|(key, field)| key.contains('$') || has_dollar(field)),
        _ => false,
    }
}

/// What a string becomes when an object is printed as YAML, `text` in it is replaced by `filled`, and it is read again.
/// `None` if that is no YAML. `is_item` says that the string is in a list.
pub fn retyped(text: &str, filled: &str, is_item: bool) -> Option<Value> {
    if filled == text || !is_printed_plain(text) {
        return Some(filled.into());
    }
    let (lead, pointer) = if is_item { ("value:\n-", "/value/0") } else { ("value:", "/value") };
    embedded(&format!("{lead} {filled}\n")).ok()?.pop()?.pointer_mut(pointer).map(Value::take)
}

/// Whether Flux prints the string without quotes, whatever it had in the file. Its type may then change.
fn is_printed_plain(text: &str) -> bool {
    !text.starts_with(|first| " !\"#%&'*,>@[]`{|}".contains(first))
        && !text.ends_with([' ', ':'])
        && !["\n", "\t", ": ", " #"].iter().any(|special| text.contains(special))
        && !["- ", "? "].iter().any(|indicator| text.starts_with(indicator))
}
