//! Invariants that hold for any input. The property tests and the fuzz targets both check them.

use serde_json::{Value, json};

use super::split::{self, BYTE_ORDER_MARK, Syntax};
use super::tree::{ROOT, YamlTree};
use super::{Edit, FieldChange, FieldPath, Location, Object, Source, Step};
use super::{field, parse, parse_values, reader, schema, shortcut, splice};

/// Whether the shortcut reads this document. If so, asserts that its tree equals the full parser's.
pub fn takes_shortcut(document: &str) -> bool {
    let parsed = reader::read_with_parser(document, Syntax::Yaml).ok();
    let (whole, cut) = (shortcut::read(document), shortcut::read_without_schemas(document));
    // A key may be `.nan`, which is not equal to itself.
    let is_parsed = |tree: &Option<YamlTree>| *tree == parsed || format!("{tree:?}") == format!("{parsed:?}");
    assert!(whole.is_none() || is_parsed(&whole), "in\n{document}");
    let outline = |tree: &YamlTree| tree.value_without(ROOT, &schema::nodes(tree, ROOT), &mut false).to_string();
    let has_schemas = |tree: &YamlTree| !schema::nodes(tree, ROOT).is_empty();
    match &cut {
        Some(cut) if has_schemas(cut) => assert_eq!(Some(outline(cut)), parsed.as_ref().map(outline), "in\n{document}"),
        Some(_) => assert!(is_parsed(&cut), "in\n{document}"),
        None => {}
    }
    cut.is_some()
}

/// Asserts that splitting loses nothing, that every position is valid, and that the shortcut agrees with the parser.
pub fn reading(bytes: &[u8]) {
    let Ok(source) = Source::from_reader("input", bytes) else { return };
    let text = source.text();
    assert_eq!(source.encode(text), bytes);

    let mut between = String::new();
    let mut end = 0;
    for piece in split::split(text) {
        between.push_str(&text[end..piece.span.start]);
        end = piece.span.end;
        takes_shortcut(&text[piece.span]);
    }
    between.push_str(&text[end..]);
    assert_eq!(between.replace(BYTE_ORDER_MARK, "").replace("---", "").trim_ascii(), "");

    let manifest = parse(&source);
    let fields = [field![], field!["metadata", "name"], field!["spec", "versions", 0, "schema"]];
    let located = manifest.objects.iter().flat_map(|object| fields.iter().filter_map(|field| object.locate(field)));
    let problems = manifest.problems.into_iter().map(|problem| problem.location);
    for Location { span, .. } in located.chain(problems).chain(manifest.foreign) {
        assert!(text.get(span.clone()).is_some());
        assert_eq!(source.position(span.start).0, 1 + text[..span.start].matches('\n').count());
    }
}

#[cfg_attr(fuzzing, expect(dead_code, reason = "only the property tests read it again"))]
pub struct Edited {
    pub text: String,
    /// The expected value of each non-empty document.
    pub values: Vec<Value>,
}

/// Asserts that valid edits are accepted, give the expected value, change no other document and are idempotent.
/// `choices` picks the edits.
pub fn editing(text: &str, choices: &[u8]) -> Option<Edited> {
    let source = Source::new("input", text.to_owned());
    let documents = parse_values(&source).ok()?;
    let mut values: Vec<Value> = documents.iter().map(|document| document.value().clone()).collect();
    let mut edits: Vec<Edit> = Vec::new();
    for choices in choices.chunks(8).take(4) {
        let mut choices = choices.iter().map(|&choice| usize::from(choice));
        let index = choices.next()?.checked_rem(documents.len())?;
        let edit = choose(documents.get(index).filter(|document| document.value().is_object())?, choices);
        let is_repeat = |other: &Edit| other.object.same_origin(&edit.object) && other.field == edit.field;
        if !edits.iter().any(is_repeat) && edit.apply_to(&mut values[index]) {
            edits.push(edit);
        }
    }

    let spliced = splice(&source, &edits);
    assert_eq!(spliced.as_ref().err().map(ToString::to_string), None, "making {:?}", describe(&edits));
    let edited = source.with_text(spliced.ok()?);
    let again = parse_values(&edited).unwrap_or_default();
    assert_eq!(again.iter().map(Object::value).collect::<Vec<_>>(), values.iter().collect::<Vec<_>>());

    let repeat = |edit: &Edit| {
        let object = again[documents.iter().position(|document| document.same_origin(&edit.object))?].clone();
        let change = FieldChange::Set(edit.field.find(object.value())?.clone());
        Some(Edit { object, field: edit.field.clone(), change })
    };
    let repeats: Vec<_> = edits.iter().filter_map(repeat).collect();
    assert_eq!(splice(&edited, &repeats).ok().as_deref(), Some(edited.text()));
    Some(Edited { text: edited.text().to_owned(), values })
}

/// Picks an edit by following `choices` down from the root for as long as they lead to an existing field.
fn choose(object: &Object, mut choices: impl Iterator<Item = usize>) -> Edit {
    let news = [json!("v"), json!("on: \"a\"\n#"), json!(7), json!({"a": {"b": "c"}, "d": [{"e": 1}]}), json!({})];
    let new = news[choices.next().unwrap_or_default() % news.len()].clone();
    let (mut steps, mut here) = (Vec::new(), object.value());
    let mut change = FieldChange::Set(new.clone());
    for choice in choices {
        let next = match here {
            Value::Object(fields) => {
                fields.iter().nth(choice % (fields.len() + 1)).map(|(k, v)| (k.as_str().into(), v))
            }
            Value::Array(items) => items.iter().enumerate().nth(choice % (items.len() + 1)).map(|(i, v)| (i.into(), v)),
            _ => None,
        };
        match next {
            Some(_) if choice % 16 == 15 && !steps.is_empty() => {}
            Some((step, value)) => {
                steps.push(step);
                here = value;
                continue;
            }
            None if here.is_array() || here.is_null() && choice % 2 == 0 => change = FieldChange::Append(new),
            None if here.is_object() || here.is_null() => steps.extend([Step::from("annotations"), Step::from("new")]),
            None => {}
        }
        break;
    }
    if steps.is_empty() {
        steps.push("new".into());
    }
    Edit { object: object.clone(), field: FieldPath(steps), change }
}

fn describe(edits: &[Edit]) -> Vec<String> {
    edits.iter().map(|edit| format!("{} {:?}", edit.field, edit.change)).collect()
}
