//! The files of `schemas/kinds`, as the build embeds them. Each definition is parsed on first use.

use std::sync::OnceLock;

use super::FieldSchema;

/// One API version of a kind of Kubernetes, Flux or Argo CD.
#[derive(Debug)]
pub struct ServedKind {
    pub api_version: &'static str,
    pub kind: &'static str,
    definition: Option<usize>,
    pub is_namespaced: Option<bool>,
    /// The first minor release of Kubernetes that serves it, and the first that no longer does.
    pub introduced: Option<u64>,
    pub removed: Option<u64>,
}

include!(concat!(env!("OUT_DIR"), "/schemas.rs"));

impl ServedKind {
    pub fn find(api_version: &str, kind: &str) -> Option<&'static Self> {
        let position = SERVED_KINDS.binary_search_by_key(&(api_version, kind), |it| (it.api_version, it.kind));
        SERVED_KINDS.get(position.ok()?)
    }

    /// Empty for the core group.
    pub fn group(&self) -> &'static str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// Kubernetes' alpha and beta versions have none.
    pub fn schema(&self) -> Option<&'static FieldSchema> {
        definition(self.definition?)
    }
}

pub fn object_meta() -> Option<&'static FieldSchema> {
    definition(OBJECT_META)
}

pub(super) fn definition(position: usize) -> Option<&'static FieldSchema> {
    static PARSED: [OnceLock<Option<Box<FieldSchema>>>; DEFINITIONS.len()] =
        [const { OnceLock::new() }; DEFINITIONS.len()];
    PARSED.get(position)?.get_or_init(|| serde_json::from_str(DEFINITIONS[position]).ok()).as_deref()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::schema::ValueFormat;

    fn assert_formats_are_known(schema: &FieldSchema, text: &str) {
        let rules = schema.rules.as_deref();
        assert!(![schema.format, rules.and_then(|it| it.keys)].contains(&Some(ValueFormat::Other)), "{text}");
        let properties = schema.properties.iter().flat_map(|properties| properties.values());
        let inner = [&schema.items, &schema.additional_properties].into_iter().filter_map(Option::as_deref);
        for child in properties.chain(inner).chain(rules.into_iter().flat_map(|it| &it.cases)) {
            assert_formats_are_known(child, text);
        }
    }

    #[test]
    fn every_definition_parses_and_names_only_known_formats() {
        for text in DEFINITIONS {
            let schema = serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"));
            assert_formats_are_known(&schema, text);
            assert!(!text.contains(r#""$ref":null"#), "{text}");
        }
    }
}
