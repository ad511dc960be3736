//! What the fixes of one batch do to one field, so that a fix which conflicts with an earlier one is found.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use crate::manifest::{FieldChange, Fields};
use crate::model::finding::Fix;

/// Two changes conflict if they give the field different values, or append different health expressions for one kind.
pub(super) struct FieldChanges<'a> {
    /// The items that the field has had from the start, and those that have been appended.
    items: HashSet<Value>,
    /// By their `apiVersion` and `kind`.
    appended: HashMap<[&'a Value; 2], Vec<(&'a Value, &'a Fix)>>,
    first_to_append: Option<&'a Fix>,
    others: Vec<(&'a FieldChange, &'a Fix)>,
}

impl<'a> FieldChanges<'a> {
    pub fn new(field: Option<&Value>) -> Self {
        let items = field.into_iter().flat_map(Fields::items).cloned().collect();
        Self { items, appended: HashMap::default(), first_to_append: None, others: Vec::new() }
    }

    /// An earlier fix that conflicts with the change.
    pub fn rival_of(&self, change: &'a FieldChange) -> Option<&'a Fix> {
        let other = self.others.iter().find(|(earlier, _)| *earlier != change).map(|(_, fix)| *fix);
        other.or_else(|| match change {
            FieldChange::Append(item) => {
                self.appended.get(&kind_of(item))?.iter().find(|(earlier, _)| *earlier != item).map(|(_, fix)| *fix)
            }
            _ => self.first_to_append,
        })
    }

    /// Notes the change. False if the field has it already.
    pub fn add(&mut self, change: &'a FieldChange, fix: &'a Fix) -> bool {
        match change {
            FieldChange::Append(item) if self.items.insert(item.clone()) => {
                self.appended.entry(kind_of(item)).or_default().push((item, fix));
                self.first_to_append.get_or_insert(fix);
            }
            FieldChange::Append(_) => return false,
            _ if self.others.iter().any(|(earlier, _)| *earlier == change) => return false,
            _ => self.others.push((change, fix)),
        }
        true
    }
}

fn kind_of(item: &Value) -> [&Value; 2] {
    [&item["apiVersion"], &item["kind"]]
}
