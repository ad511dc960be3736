//! Changes to objects, spliced into the text that they were read from.

mod emit;
mod patch;
mod reconcile;

pub use emit::to_yaml;
use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashSet;
use serde_json::Value;

use super::document::Document;
use super::object::ObjectOrigin;
use super::split::{self, Syntax};
use super::tree::ROOT;
use super::{FieldPath, Object, Source, Step, field, reader};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FieldChange {
    /// Adds the field or replaces its value. Missing and null parents are created.
    Set(Value),
    /// Adds an item at the end of a list, which is created if it is missing or null.
    Append(Value),
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub object: Object,
    pub field: FieldPath,
    pub change: FieldChange,
}

#[derive(Clone, Debug, thiserror::Error, miette::Diagnostic)]
#[error("cannot edit {object}: {reason}")]
pub struct EditError {
    /// The position of the refused edit among those given.
    pub index: usize,
    pub object: String,
    pub reason: String,
}

impl Edit {
    pub fn annotate(object: &Object, key: &str, value: &str) -> Self {
        Self::set(object, field!["metadata", "annotations", key], value.into())
    }

    pub fn set(object: &Object, field: FieldPath, value: Value) -> Self {
        Self { object: object.clone(), field, change: FieldChange::Set(value) }
    }

    /// Applies the change to `value`. Returns false, changing nothing, if a value of the wrong type is on the path.
    pub fn apply_to(&self, value: &mut Value) -> bool {
        // Check the path first, so that a refused change creates no parents.
        let present = self.field.0.iter().try_fold(&*value, |parent, step| match (step, parent) {
            (Step::Key(key), Value::Object(_) | Value::Null) => Some(&parent[key]),
            (Step::Index(index), _) => parent.get(index),
            _ => None,
        });
        let fits =
            |present: &Value| matches!(self.change, FieldChange::Set(_)) || present.is_array() || present.is_null();
        if !present.is_some_and(fits) {
            return false;
        }
        let slot = self.field.0.iter().fold(value, |parent, step| match step {
            Step::Key(key) => &mut parent[key],
            Step::Index(index) => &mut parent[index],
        });
        match (&self.change, slot) {
            (FieldChange::Set(new), slot) => *slot = new.clone(),
            (FieldChange::Append(item), Value::Array(items)) => items.push(item.clone()),
            (FieldChange::Append(item), slot) => *slot = Value::Array(vec![item.clone()]),
        }
        true
    }

    fn refuse(&self, index: usize, reason: String) -> EditError {
        EditError { index, object: self.object.to_string(), reason }
    }
}

/// The text of `source` with `edits` made.
#[cfg(any(test, fuzzing))]
pub fn splice(source: &Source, edits: &[Edit]) -> Result<String, EditError> {
    Ok(replace_all(source.text(), &replacements(source, edits)?))
}

/// The sorted, non-overlapping byte replacements that apply `edits` to `source`. Duplicate edits count once.
///
/// Each changed document is parsed again, and refused unless its value equals the old one with the edits applied.
pub fn replacements(source: &Source, edits: &[Edit]) -> Result<Vec<Replacement>, EditError> {
    let mut all = Vec::new();
    for (document, edits) in by_document(source, edits)?.into_values() {
        let own = edit_document(document, &edits).map_err(|_| blame(document, &edits))?;
        all.extend(own.into_iter().map(|(range, new)| (document.location(range).span, new)));
    }
    Ok(all)
}

pub type Replacement = (Range<usize>, String);

pub fn replace_all(text: &str, replacements: &[Replacement]) -> String {
    pieces(text, replacements).concat()
}

/// The edited text as slices, so that a large text need not be copied.
pub fn pieces<'a>(text: &'a str, replacements: &'a [Replacement]) -> Vec<&'a str> {
    let (mut pieces, mut copied) = (Vec::new(), 0);
    for (range, new) in replacements {
        pieces.extend([&text[copied..range.start], new]);
        copied = range.end;
    }
    pieces.push(&text[copied..]);
    pieces
}

/// An edit with its index in the caller's list and its object's place in the source.
#[derive(Clone, Copy)]
struct LocatedEdit<'a> {
    index: usize,
    edit: &'a Edit,
    origin: &'a ObjectOrigin,
}

type Batches<'a> = BTreeMap<usize, (&'a Document, Vec<LocatedEdit<'a>>)>;

fn by_document<'a>(source: &Source, edits: &'a [Edit]) -> Result<Batches<'a>, EditError> {
    let mut batches = Batches::new();
    let mut seen = HashSet::default();
    let is_ours = |origin: &&ObjectOrigin| std::ptr::eq(&*origin.document.source, source);
    for (index, edit) in edits.iter().enumerate() {
        let Some(origin) = edit.object.origin().filter(is_ours) else {
            return Err(edit.refuse(index, format!("it is not written in {}", source.name())));
        };
        let start = origin.document.span.start;
        if seen.insert((start, &origin.items, &edit.field, &edit.change)) {
            let (_, batch) = batches.entry(start).or_insert_with(|| (&origin.document, Vec::new()));
            batch.push(LocatedEdit { index, edit, origin });
        }
    }
    Ok(batches)
}

/// The error is the reason for the refusal.
fn edit_document(document: &Document, edits: &[LocatedEdit]) -> Result<Vec<Replacement>, String> {
    let tree = document.read().map_err(|fault| format!("it is malformed: {}", fault.message))?;
    let old = tree.value(ROOT);
    let mut new = old.clone();
    for LocatedEdit { edit, origin, .. } in edits {
        let object = origin.items.iter().try_fold(&mut new, |list, &item| list.get_mut("items")?.get_mut(item));
        if !object.is_some_and(|object| edit.apply_to(object)) {
            return Err(format!("{} cannot be written, because a value of another type is in the way", edit.field));
        }
    }
    let replacements = reconcile::rewrite(document, &tree, &old, &new);
    drop((tree, old));
    if !means(&replace_all(document.text(), &replacements), document.syntax, &new) {
        return Err("the way that it is laid out leaves no safe place for the change".into());
    }
    Ok(replacements)
}

fn means(edited: &str, syntax: Syntax, value: &Value) -> bool {
    let is_one_document = match (syntax, split::split(edited).as_slice()) {
        (Syntax::Json, [piece]) => piece.syntax == Syntax::Json,
        (Syntax::Json, _) => false,
        (Syntax::Yaml, _) => !edited.contains("\n---"),
    };
    is_one_document && reader::read(edited, syntax).is_ok_and(|tree| tree.value(ROOT) == *value)
}

/// Bisects a failed batch for the first edit that breaks it, so that the caller can retry without that edit.
fn blame(document: &Document, edits: &[LocatedEdit]) -> EditError {
    let lengths: Vec<usize> = (1..edits.len()).collect();
    let accepted = lengths.partition_point(|&length| edit_document(document, &edits[..length]).is_ok());
    let reason = edit_document(document, &edits[..=accepted]).err().unwrap_or_default();
    edits[accepted].edit.refuse(edits[accepted].index, reason)
}
