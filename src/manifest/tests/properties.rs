//! Seeded properties over generated layouts, with serde_yaml as the independent reader.

use proptest::collection::vec;
use proptest::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::layouts;
use crate::manifest::{Edit, FieldChange, FieldPath, Source, Step, invariants, parse_values, replacements};

/// Parses the stream whole, with no splitting.
fn read_independently(text: &str) -> Vec<Value> {
    let documents = serde_yaml::Deserializer::from_str(text).map(|document| Value::deserialize(document).unwrap());
    documents.filter(|value| !value.is_null()).map(merged).collect()
}

fn merged(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(merged).collect(),
        Value::Object(fields) => {
            let entries = fields.into_iter().flat_map(|(key, value)| match merged(value) {
                Value::Object(inherited) if key == "<<" => inherited,
                value => Map::from_iter([(key, value)]),
            });
            Value::Object(entries.collect())
        }
        scalar => scalar,
    }
}

/// The paths of the mappings and lists that are not empty.
fn collections(value: &Value, path: FieldPath, found: &mut Vec<FieldPath>) {
    let children: Vec<(Step, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.as_str().into(), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.into(), item)).collect(),
        _ => Vec::new(),
    };
    found.extend(children.first().map(|_| path.clone()));
    for (step, child) in children {
        collections(child, path.join(FieldPath(vec![step])), found);
    }
}

fn comments(text: &str) -> Vec<&str> {
    text.split("# note ").skip(1).filter_map(|rest| rest.split(';').next()).collect()
}

fn choices(count: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..count)
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn splitting_gives_the_documents_of_the_whole_stream(layout in choices(600)) {
        let text = layouts::stream(&layout, true);
        invariants::reading(text.as_bytes());
        let ours = parse_values(&Source::new("test.yaml", text.clone())).unwrap();
        let ours: Vec<_> = ours.iter().map(|document| document.value().clone()).collect();
        prop_assert_eq!(ours, read_independently(&text), "in\n{}", text);
    }

    #[test]
    fn edits_mean_the_same_to_another_reader_and_are_idempotent(layout in choices(600), edits in vec(any::<u8>(), 32)) {
        let text = layouts::stream(&layout, true);
        println!("{text}");
        let edited = invariants::editing(&text, &edits).unwrap();
        prop_assert_eq!(read_independently(&edited.text), edited.values, "in\n{}", edited.text);
        if text.contains('\r') {
            prop_assert!(!edited.text.replace("\r\n", "").contains('\n'), "in\n{}", edited.text);
        }
    }

    #[test]
    fn an_addition_removes_no_byte_and_stays_in_its_document(layout in choices(300)) {
        let source = Source::new("test.yaml", layouts::stream(&layout, false));
        for object in parse_values(&source).unwrap() {
            let mut paths = Vec::new();
            collections(object.value(), FieldPath::default(), &mut paths);
            for path in paths {
                let (field, change) = match path.find(object.value()).unwrap() {
                    Value::Array(_) => (path, FieldChange::Append("new".into())),
                    _ => (path.join(FieldPath(vec!["new".into()])), FieldChange::Set(1.into())),
                };
                let made = replacements(&source, &[Edit { object: object.clone(), field, change }]);
                prop_assert!(made.is_ok(), "{:?} in\n{}", made, source.text());
                let extent = object.extent().unwrap();
                for (range, new) in made.unwrap() {
                    prop_assert!(range.is_empty() && (extent.start..=extent.end).contains(&range.start));
                    prop_assert!(matches!(new.replace('"', "").trim_matches([' ', ',', '-', '\r', '\n']), "" | "new" | "new: 1" | "new:1"), "{}", new);
                }
            }
        }
    }

    #[test]
    fn annotating_keeps_every_comment(layout in choices(600)) {
        let source = Source::new("test.yaml", layouts::stream(&layout, true));
        println!("{}", source.text());
        let objects = parse_values(&source).unwrap();
        let fits = |edit: &Edit| edit.apply_to(&mut edit.object.value().clone());
        let edits: Vec<_> = objects.iter().map(|object| Edit::annotate(object, "k", "v")).filter(fits).collect();
        let edited = crate::manifest::splice(&source, &edits).unwrap();
        prop_assert_eq!(comments(&edited), comments(source.text()), "in\n{}\nfrom\n{}", edited, source.text());
    }
}

#[test]
fn an_entry_may_follow_a_key_that_ends_like_a_tag() {
    let edited = invariants::editing("{a :!b # c\n}\n", &[0, 0]).unwrap();
    assert_eq!(edited.values[0]["new"], "v");
}
