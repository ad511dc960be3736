//! Our JSON Schema against the jsonschema crate.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Map, Value, json};

use crate::manifest::Fields;
use crate::manifest::json_schema::unmet_keywords;

const KEYS: &[&str] = &["a", "b", "c"];

fn scalar() -> impl Strategy<Value = Value> {
    select(json!([null, true, false, 0, 1, 2, -3, 0.3, 2.5, "", "a", "é=", "Abc"]).items().to_vec())
}

fn value() -> impl Strategy<Value = Value> {
    scalar().prop_recursive(2, 8, 3, |inner| {
        let mapping = btree_map(select(KEYS), inner.clone(), 0..4).prop_map(|fields| json!(fields));
        prop_oneof![vec(inner, 0..3).prop_map(Value::from), mapping]
    })
}

fn schema() -> impl Strategy<Value = Value> {
    let types = ["null", "boolean", "number", "integer", "string", "array", "object"];
    let sizes = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
    let leaf = prop_oneof![
        select(types.to_vec()).prop_map(|name| json!({"type": name})),
        subsequence(types.to_vec(), 1..3).prop_map(|names| json!({"type": names})),
        scalar().prop_map(|allowed| json!({"enum": [allowed, "other"]})),
        subsequence(KEYS, 1..3).prop_map(|keys| json!({"required": keys})),
        (select(sizes.to_vec()), 0..3).prop_map(|(keyword, size)| json!({keyword: size})),
        (0..3, any::<bool>()).prop_map(|(bound, open)| json!({"minimum": bound, "exclusiveMinimum": open})),
        (0..3, any::<bool>()).prop_map(|(bound, open)| json!({"maximum": bound, "exclusiveMaximum": open})),
        select(vec![0.1, 0.5, 2.0]).prop_map(|factor| json!({"multipleOf": factor})),
        select(vec!["=", "^[^A-Z]*$"]).prop_map(|pattern| json!({"pattern": pattern})),
        Just(json!({"additionalProperties": false})),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let merged = |parts: Vec<Value>| -> Map<_, _> {
            parts.iter().flat_map(Fields::entries).map(|(key, value)| (key.clone(), value.clone())).collect()
        };
        prop_oneof![
            (select(vec!["allOf", "anyOf", "oneOf"]), vec(inner.clone(), 1..4))
                .prop_map(|(key, all)| json!({key: all})),
            (select(vec!["not", "items", "additionalProperties"]), inner.clone())
                .prop_map(|(key, it)| json!({key: it})),
            btree_map(select(KEYS), inner.clone(), 1..3).prop_map(|fields| json!({"properties": fields})),
            vec(inner, 2..4).prop_map(move |parts| merged(parts).into()),
        ]
    })
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn the_verdict_is_that_of_the_jsonschema_crate(schema in schema(), values in vec(value(), 30)) {
        let theirs = jsonschema::draft4::new(&schema).unwrap();
        for value in values {
            prop_assert_eq!(unmet_keywords(&schema, &value).is_empty(), theirs.is_valid(&value), "{}", value);
        }
    }
}

#[test]
fn the_keywords_of_later_drafts_hold_too() {
    let schema = json!({
        "dependentRequired": {"a": ["b"]},
        "properties": {"c": {"items": {"$ref": "#/$defs/one"}}},
        "$defs": {"one": {"const": 1}},
    });
    let value = json!({"a": 0, "c": [1.0, 2]});
    let unmet = unmet_keywords(&schema, &value);
    let unmet: Vec<_> = unmet.iter().map(|it| (it.field.to_string(), it.keyword, it.key)).collect();
    assert_eq!(unmet, [(String::new(), "dependentRequired", Some("b")), ("c[1]".to_owned(), "const", None)]);
}

/// A keyword outside this list would be passed over in silence.
#[test]
fn our_own_schemas_use_only_known_keywords() {
    const KNOWN: &str = "$schema $ref $defs definitions title description default type enum const required \
        dependentRequired properties additionalProperties items minItems minLength pattern";
    let texts =
        [include_str!("../../../rules/schema.json"), include_str!("../../../schemas/configuration.schema.json")];
    let schemas = texts.map(|text| serde_json::from_str::<Value>(text).unwrap());
    let mut nodes = Vec::from_iter(&schemas);
    while let Some(node) = nodes.pop() {
        for (keyword, inner) in node.entries() {
            assert!(KNOWN.split_whitespace().any(|known| known == keyword), "{keyword}");
            match keyword.as_str() {
                "properties" | "$defs" | "definitions" => nodes.extend(inner.entries().map(|(_, node)| node)),
                "items" | "additionalProperties" => nodes.push(inner),
                _ => {}
            }
        }
    }
}
