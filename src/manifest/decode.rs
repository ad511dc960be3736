//! Reads a typed value straight from a [`YamlTree`], so that what the type ignores is never built.

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use smallvec::SmallVec;

use super::tree::{YamlId, YamlKind, YamlTree};

#[derive(Clone, Copy)]
pub struct TreeNode<'t> {
    tree: &'t YamlTree,
    id: YamlId,
}

impl<'t> TreeNode<'t> {
    pub fn new(tree: &'t YamlTree, id: YamlId) -> Self {
        Self { tree, id: tree.follow(id) }
    }
}

impl<'de> IntoDeserializer<'de> for TreeNode<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for TreeNode<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Self { tree, id } = self;
        match tree[id].kind {
            YamlKind::Null | YamlKind::Alias(_) => visitor.visit_unit(),
            YamlKind::Bool(flag) => visitor.visit_bool(flag),
            YamlKind::Int(integer) => visitor.visit_i64(integer),
            YamlKind::Float(_) => match tree.value(id).as_number() {
                Some(number) => number.deserialize_any(visitor).map_err(serde::de::Error::custom),
                None => visitor.visit_unit(),
            },
            YamlKind::Text(..) | YamlKind::Merge => visitor.visit_str(tree.text(id).unwrap_or_default()),
            YamlKind::Sequence => {
                visitor.visit_seq(SeqDeserializer::new(tree.items(id).map(|item| Self::new(tree, item))))
            }
            YamlKind::Mapping => {
                let mut fields: SmallVec<[_; 8]> = SmallVec::new();
                tree.each_field(id, &mut |key, value| fields.push((tree.key(key), Self::new(tree, value))));
                visitor.visit_map(MapDeserializer::new(fields.into_iter()))
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.tree[self.id].kind == YamlKind::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_enum(self.tree.text(self.id).unwrap_or_default().into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map struct identifier
    }
}
