//! Lenient accessors for JSON values of unvalidated shape.

use std::sync::LazyLock;

use serde_json::{Map, Value, map};

/// Reads a value of the wrong type, or a missing one, as empty. Indexing a [`Value`] does the same, so
/// `pod["volumes"].items()` is safe on any input.
pub trait Fields {
    /// Like indexing, but faster on a small mapping.
    fn at(&self, key: &str) -> &Value;
    fn text(&self) -> &str;
    /// A string that is not empty. Go's APIs take an empty one for unset.
    fn stated(&self) -> Option<&str>;
    /// A string as it is, and anything else as JSON.
    fn printed(&self) -> String;
    fn items(&self) -> &[Value];
    fn entries(&self) -> map::Iter<'_>;
    fn texts(&self) -> impl Iterator<Item = &str>;
    fn is_true(&self) -> bool;
}

/// Comparing this many keys takes less time than hashing one.
const FEW_KEYS: usize = 12;

impl Fields for Value {
    fn at(&self, key: &str) -> &Value {
        match self {
            Value::Object(fields) if fields.len() <= FEW_KEYS => {
                // Many keys have one length, and the first byte spares a call to `memcmp`, which is slow in musl.
                let is_key = |name: &str| name.as_bytes().first() == key.as_bytes().first() && name == key;
                fields.iter().find(|(name, _)| is_key(name)).map_or(&Value::Null, |(_, value)| value)
            }
            _ => &self[key],
        }
    }

    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn stated(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    fn printed(&self) -> String {
        self.as_str().map_or_else(|| self.to_string(), str::to_owned)
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> map::Iter<'_> {
        static EMPTY: LazyLock<Map<String, Value>> = LazyLock::new(Map::new);
        self.as_object().unwrap_or_else(|| &EMPTY).iter()
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Value::as_str)
    }

    fn is_true(&self) -> bool {
        self.as_bool() == Some(true)
    }
}
