//! A chart's `values.schema.json`, without anything that Helm would download or read from another file.

use serde_json::Value;

use crate::manifest::Fields;

pub const SCHEMA_FILE: &str = "values.schema.json";

/// The dialects that Helm has built in.
const DIALECTS: [&str; 5] = [
    "http://json-schema.org/draft-04/schema",
    "http://json-schema.org/draft-06/schema",
    "http://json-schema.org/draft-07/schema",
    "https://json-schema.org/draft/2019-09/schema",
    "https://json-schema.org/draft/2020-12/schema",
];

/// A schema that is no JSON gives way to a short one that is none either, for Helm to refuse. `None` if it is empty, or
/// may be JSON that only Helm can read.
pub fn self_contained(schema: &[u8]) -> Option<String> {
    let text = str::from_utf8(schema).ok()?.trim_start_matches('\u{feff}');
    let mut schema: Value = match serde_json::from_str(text) {
        Ok(schema) => schema,
        Err(error) => {
            let limits = ["recursion limit", "out of range", "surrogate", "hex escape", "trailing characters"];
            let may_be_json = limits.iter().any(|limit| error.to_string().contains(limit));
            return (!may_be_json && !text.trim().is_empty()).then(|| "{".to_owned());
        }
    };
    confine(&mut schema);
    Some(schema.to_string())
}

/// A keyword that can name another document begins with `$`, or is draft 4's `id`, and holds a string.
fn confine(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, value| match key.as_str() {
                _ if !value.is_string() => true,
                "$ref" => value.text().starts_with('#'),
                "$schema" => DIALECTS.contains(&value.text().trim_end_matches('#')),
                other => !other.starts_with('$') && other != "id",
            });
            fields.values_mut().for_each(confine);
        }
        Value::Array(items) => items.iter_mut().for_each(confine),
        _ => {}
    }
}
