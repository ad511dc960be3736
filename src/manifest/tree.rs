//! A document's YAML nodes in source order, each with its byte range.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::{Map, Value};

use super::scalar;

/// A node's position in its [`Tree`].
pub type NodeId = usize;

pub const ROOT: NodeId = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// A range of [`Tree::strings`].
    Text(u32, u32),
    /// `<<`, which merges as a key and is plain text elsewhere.
    Merge,
    Alias(NodeId),
    Mapping,
    Sequence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// A `|` or `>` scalar, or a collection laid out by indentation.
    Block,
    Flow,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub kind: Kind,
    pub style: Style,
    pub anchored: bool,
    /// The byte range in the document, without anchor, tag or block scalar header. Empty for an omitted value.
    pub start: u32,
    pub end: u32,
    /// The id of the first node after this one's descendants.
    pub after: u32,
}

impl Node {
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.kind, Kind::Mapping | Kind::Sequence)
    }
}

/// Has at least one node, converts to JSON, and is within the limit on nesting.
#[derive(Debug, PartialEq)]
pub struct Tree {
    pub nodes: Vec<Node>,
    pub strings: String,
    /// The number of nodes that expanding the aliases would add.
    pub aliased: usize,
}

impl std::ops::Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Tree {
    pub fn store(&mut self, text: &str) -> Kind {
        let start = self.strings.len();
        self.strings.push_str(text);
        Kind::Text(start as u32, self.strings.len() as u32)
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        let inside = move |child: NodeId| (child < self[id].after as usize).then_some(child);
        std::iter::successors(inside(id + 1), move |&child| inside(self[child].after as usize))
    }

    /// A mapping's keys and values as written, with repeats and `<<`.
    pub fn entries(&self, id: NodeId) -> impl Iterator<Item = (NodeId, NodeId)> + Clone {
        self.children(id).step_by(2).map(|key| (key, key + 1))
    }

    /// An alias's target, or the node itself.
    pub fn follow(&self, id: NodeId) -> NodeId {
        match self[id].kind {
            Kind::Alias(target) => target,
            _ => id,
        }
    }

    pub fn text(&self, id: NodeId) -> Option<&str> {
        match self[self.follow(id)].kind {
            Kind::Text(start, end) => Some(&self.strings[start as usize..end as usize]),
            Kind::Merge => Some("<<"),
            _ => None,
        }
    }

    /// The name that a key has in JSON.
    pub fn key(&self, id: NodeId) -> Cow<'_, str> {
        match self[self.follow(id)].kind {
            Kind::Bool(flag) => flag.to_string().into(),
            Kind::Int(integer) => integer.to_string().into(),
            Kind::Float(float) => scalar::float_key(float).into(),
            _ => self.text(id).unwrap_or_default().into(),
        }
    }

    /// Visits each key and value that a mapping has once merges are made. A later one overrides an earlier one,
    /// whether it is written out or merged in: go-yaml v2 does so, against the specification.
    pub fn each_field(&self, id: NodeId, visit: &mut impl FnMut(NodeId, NodeId)) {
        for (key, value) in self.entries(id) {
            match (self[key].kind, self[value].kind) {
                (Kind::Merge, Kind::Sequence) => {
                    for merged in self.children(value).collect::<Vec<_>>().into_iter().rev() {
                        self.each_field(self.follow(merged), visit);
                    }
                }
                (Kind::Merge, _) => self.each_field(self.follow(value), visit),
                _ => visit(key, value),
            }
        }
    }

    /// The key and value nodes for `name`, after merges and overrides.
    pub fn field(&self, id: NodeId, name: &str) -> Option<(NodeId, NodeId)> {
        let (id, mut found) = (self.follow(id), None);
        if self[id].kind == Kind::Mapping {
            self.each_field(id, &mut |key, value| {
                if self.key(key) == name {
                    found = Some((key, value));
                }
            });
        }
        found
    }

    pub fn get(&self, id: NodeId, name: &str) -> Option<NodeId> {
        self.field(id, name).map(|(_, value)| value)
    }

    /// A list's items, and nothing for any other node.
    pub fn items(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let id = self.follow(id);
        self.children(id).take_while(move |_| self[id].kind == Kind::Sequence)
    }

    pub fn value(&self, id: NodeId) -> Value {
        self.value_without(id, &[])
    }

    /// The value with null in place of the nodes in `omitted`.
    pub fn value_without(&self, id: NodeId, omitted: &[NodeId]) -> Value {
        match self[id].kind {
            _ if omitted.binary_search(&id).is_ok() => Value::Null,
            Kind::Null => Value::Null,
            Kind::Bool(flag) => flag.into(),
            Kind::Int(integer) => integer.into(),
            Kind::Float(float) => scalar::float_value(float),
            Kind::Text(..) | Kind::Merge => self.text(id).into(),
            Kind::Alias(target) => self.value(target),
            Kind::Sequence => {
                let mut items = Vec::with_capacity(self.children(id).count());
                items.extend(self.children(id).map(|item| self.value_without(item, omitted)));
                Value::Array(items)
            }
            Kind::Mapping => {
                let mut fields = Map::with_capacity(self.entries(id).count());
                self.each_field(id, &mut |key, value| {
                    fields.insert(self.key(key).into_owned(), self.value_without(value, omitted));
                });
                Value::Object(fields)
            }
        }
    }
}
