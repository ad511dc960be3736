//! Reads one file of kinds.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::{Entry, ProductLists, validate};
use crate::manifest::own_format::{FormatError, OwnFile};
use crate::manifest::{Source, field};

const SCHEMA: &str = include_str!("../../rules/schema.json");

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KindsFile {
    #[serde(rename = "version")]
    _version: u64,
    #[serde(default, rename = "group")]
    pub name: String,
    #[serde(default)]
    pub kinds: Vec<Arc<Entry>>,
    #[serde(default)]
    pub webhooks: Vec<RuntimeWebhook>,
    #[serde(default)]
    pub products: ProductLists,
}

/// A webhook whose manifest has no `rules`, because its controller writes them at run time.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuntimeWebhook {
    pub name: String,
    pub rules: Vec<Value>,
}

/// Parses a user's file, and refuses it if it breaks the schema or an entry contradicts itself.
pub fn load(source: &Arc<Source>) -> Result<KindsFile, FormatError> {
    let mut file = OwnFile::parse(source, "a rule file")?;
    drop_empty_keys(&mut file.value);
    file.check(SCHEMA)?;
    // As JSON text, for which the built-in catalogue has the code already.
    let mut group: KindsFile =
        serde_json::from_str(&file.value.to_string()).map_err(|error| file.error(&field![], error.to_string()))?;
    for entry in &mut group.kinds {
        Arc::make_mut(entry).group.clone_from(&group.name);
    }
    validate::group(&group).map_err(|(field, message)| file.error(&field, message))?;
    Ok(group)
}

/// Treats a key with a null value as absent.
fn drop_empty_keys(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty_keys),
        Value::Object(entries) => entries.retain(|_, entry| {
            drop_empty_keys(entry);
            !entry.is_null()
        }),
        _ => {}
    }
}
