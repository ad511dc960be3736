//! A document's YAML nodes in source order, each with its byte range.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::{Map, Value};

use super::scalar;

/// A node's position in its [`YamlTree`].
pub type YamlId = usize;

pub const ROOT: YamlId = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum YamlKind {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// A range of [`YamlTree::strings`].
    Text(u32, u32),
    /// `<<`, which merges as a key and is plain text elsewhere.
    Merge,
    Alias(YamlId),
    Mapping,
    Sequence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum YamlStyle {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// A `|` or `>` scalar, or a collection laid out by indentation.
    Block,
    Flow,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct YamlNode {
    pub kind: YamlKind,
    pub style: YamlStyle,
    pub anchored: bool,
    /// The byte range in the document, without anchor, tag or block scalar header. Empty for an omitted value.
    pub start: u32,
    pub end: u32,
    /// The id of the first node after this one's descendants.
    pub after: u32,
}

impl YamlNode {
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.kind, YamlKind::Mapping | YamlKind::Sequence)
    }
}

/// Has at least one node, converts to JSON, and is within the limit on nesting.
#[derive(Debug, PartialEq)]
pub struct YamlTree {
    pub nodes: Vec<YamlNode>,
    pub strings: String,
    /// The number of nodes that expanding the aliases would add.
    pub aliased: usize,
}

impl std::ops::Index<YamlId> for YamlTree {
    type Output = YamlNode;

    fn index(&self, id: YamlId) -> &YamlNode {
        &self.nodes[id]
    }
}

impl YamlTree {
    pub fn store(&mut self, text: &str) -> YamlKind {
        let start = self.strings.len();
        self.strings.push_str(text);
        YamlKind::Text(start as u32, self.strings.len() as u32)
    }

    pub fn children(&self, id: YamlId) -> impl Iterator<Item = YamlId> + Clone {
        let inside = move |child: YamlId| (child < self[id].after as usize).then_some(child);
        std::iter::successors(inside(id + 1), move |&child| inside(self[child].after as usize))
    }

    /// A mapping's keys and values as written, with repeats and `<<`.
    pub fn entries(&self, id: YamlId) -> impl Iterator<Item = (YamlId, YamlId)> + Clone {
        self.children(id).step_by(2).map(|key| (key, key + 1))
    }

    /// An alias's target, or the node itself.
    pub fn follow(&self, id: YamlId) -> YamlId {
        match self[id].kind {
            YamlKind::Alias(target) => target,
            _ => id,
        }
    }

    pub fn text(&self, id: YamlId) -> Option<&str> {
        match self[self.follow(id)].kind {
            YamlKind::Text(start, end) => Some(&self.strings[start as usize..end as usize]),
            YamlKind::Merge => Some("<<"),
            _ => None,
        }
    }

    /// The name that a key has in JSON.
    pub fn key(&self, id: YamlId) -> Cow<'_, str> {
        match self[self.follow(id)].kind {
            YamlKind::Bool(flag) => flag.to_string().into(),
            YamlKind::Int(integer) => integer.to_string().into(),
            YamlKind::Float(float) => scalar::float_key(float).into(),
            _ => self.text(id).unwrap_or_default().into(),
        }
    }

    /// Visits each key and value that a mapping has once merges are made. A later one overrides an earlier one,
    /// whether it is written out or merged in: go-yaml v2 does so, against the specification.
    pub fn each_field(&self, id: YamlId, visit: &mut impl FnMut(YamlId, YamlId)) {
        for (key, value) in self.entries(id) {
            match (self[key].kind, self[value].kind) {
                (YamlKind::Merge, YamlKind::Sequence) => {
                    for merged in self.children(value).collect::<Vec<_>>().into_iter().rev() {
                        self.each_field(self.follow(merged), visit);
                    }
                }
                (YamlKind::Merge, _) => self.each_field(self.follow(value), visit),
                _ => visit(key, value),
            }
        }
    }

    /// The key and value nodes for `name`, after merges and overrides.
    pub fn field(&self, id: YamlId, name: &str) -> Option<(YamlId, YamlId)> {
        let (id, mut found) = (self.follow(id), None);
        if self[id].kind == YamlKind::Mapping {
            self.each_field(id, &mut |key, value| {
                if self.key(key) == name {
                    found = Some((key, value));
                }
            });
        }
        found
    }

    pub fn get(&self, id: YamlId, name: &str) -> Option<YamlId> {
        self.field(id, name).map(|(_, value)| value)
    }

    /// A list's items, and nothing for any other node.
    pub fn items(&self, id: YamlId) -> impl Iterator<Item = YamlId> {
        let id = self.follow(id);
        self.children(id).take_while(move |_| self[id].kind == YamlKind::Sequence)
    }

    pub fn value(&self, id: YamlId) -> Value {
        self.value_without(id, &[], &mut false)
    }

    /// The value with null in place of the nodes in `omitted`. `overrides` is set if one key overrides another.
    pub fn value_without(&self, id: YamlId, omitted: &[YamlId], overrides: &mut bool) -> Value {
        match self[id].kind {
            _ if omitted.binary_search(&id).is_ok() => Value::Null,
            YamlKind::Null => Value::Null,
            YamlKind::Bool(flag) => flag.into(),
            YamlKind::Int(integer) => integer.into(),
            YamlKind::Float(float) => scalar::float_value(float),
            YamlKind::Text(..) | YamlKind::Merge => self.text(id).into(),
            YamlKind::Alias(target) => self.value(target),
            YamlKind::Sequence => {
                let mut items = Vec::with_capacity(self.children(id).count());
                items.extend(self.children(id).map(|item| self.value_without(item, omitted, overrides)));
                Value::Array(items)
            }
            YamlKind::Mapping => {
                let mut fields = Map::with_capacity(self.entries(id).count());
                self.each_field(id, &mut |key, value| {
                    let value = self.value_without(value, omitted, overrides);
                    *overrides |= fields.insert(self.key(key).into_owned(), value).is_some();
                });
                Value::Object(fields)
            }
        }
    }
}
