use serde_json::{Value, json};

use super::read;
use crate::manifest::edit::EditError;
use crate::manifest::{Edit, FieldChange, FieldPath, Object, Source, field, parse_values, splice};

const HEAD: &str = "apiVersion: v1\nkind: Pod\n";

fn edit(object: &Object, field: FieldPath, change: FieldChange) -> Edit {
    Edit { object: object.clone(), field, change }
}

fn changed(text: &str, changes: impl IntoIterator<Item = (FieldPath, FieldChange)>) -> Result<String, EditError> {
    let source = Source::new("test.yaml", text.to_owned());
    let object = &parse_values(&source).unwrap()[0];
    splice(&source, &changes.into_iter().map(|(field, change)| edit(object, field, change)).collect::<Vec<_>>())
}

#[track_caller]
fn check(field: FieldPath, change: FieldChange, cases: &[(&str, &str)]) {
    for (before, after) in cases {
        for line_break in ["\n", "\r\n"] {
            let result = changed(&before.replace('\n', line_break), [(field.clone(), change.clone())]);
            // Text with no line break cannot show which kind it uses.
            let expected = if before.contains('\n') { after.replace('\n', line_break) } else { after.to_string() };
            assert_eq!(result.map_err(|error| error.to_string()), Ok(expected), "in {before:?}");
        }
    }
}

#[track_caller]
fn check_annotating(cases: &[(&str, &str)]) {
    check(field!["metadata", "annotations", "k"], FieldChange::Set("v".into()), cases);
}

#[test]
fn missing_null_and_empty_parents_become_blocks() {
    check_annotating(&[
        ("a: 1", "a: 1\nmetadata:\n  annotations:\n    k: \"v\""),
        ("metadata:\na: 1\n", "metadata:\n  annotations:\n    k: \"v\"\na: 1\n"),
        ("metadata: null # why\n", "metadata: # why\n  annotations:\n    k: \"v\"\n"),
        ("metadata: {}\n", "metadata:\n  annotations:\n    k: \"v\"\n"),
        ("metadata: {}# why\n", "metadata: # why\n  annotations:\n    k: \"v\"\n"),
        ("metadata: !!null\na: 1\n", "metadata:\n  annotations:\n    k: \"v\"\na: 1\n"),
        ("metadata: &m\n  !!null\n&k a: 1\n", "metadata:\n  annotations:\n    k: \"v\"\n&k a: 1\n"),
        ("? metadata\n:a: 1\n", "? metadata\n:\n  annotations:\n    k: \"v\"\n:a: 1\n"),
        ("? metadata\na: 1\n", "? metadata\n:\n  annotations:\n    k: \"v\"\na: 1\n"),
        ("metadata:\n  annotations:\n    {}\n  a: 1\n", "metadata:\n  annotations:\n    k: \"v\"\n  a: 1\n"),
        ("metadata:\n  annotations: ~\n    # old\n", "metadata:\n  annotations:\n    k: \"v\"\n    # old\n"),
        ("metadata:\n  annotations: # why\n    {}\n", "metadata:\n  annotations: # why\n    k: \"v\"\n"),
    ]);
}

#[test]
fn a_flow_key_of_several_lines_can_be_given_a_value() {
    let cases = [("a: {b\n  c}\n", "a: {? b\n  c: 1}\n"), ("a: {? b\n  c}\n", "a: {? b\n  c: 1}\n")];
    check(field!["a", "b c"], FieldChange::Set(1.into()), &cases);
    check(field!["a", "b c"], FieldChange::Set(1.into()), &[("a: {!t &k b\n  c}\n", "a: {? !t &k b\n  c: 1}\n")]);
}

#[test]
fn a_flow_key_that_is_an_alias_or_a_tag_can_be_given_a_value() {
    check(field!["a", "b"], FieldChange::Set(1.into()), &[("k: &k b\na: {*k}\n", "k: &k b\na: {*k : 1}\n")]);
    check(field!["a", ""], FieldChange::Set(1.into()), &[("a: {!t }\n", "a: {!t : 1 }\n")]);
}

#[test]
fn a_byte_order_mark_is_no_indentation() {
    check(field!["b"], FieldChange::Set(1.into()), &[("\n\u{feff}a: 1\n", "\n\u{feff}a: 1\nb: 1\n")]);
}

#[test]
fn a_new_key_follows_the_last_in_the_documents_indentation() {
    check_annotating(&[
        (
            "metadata:\n    name: a # why\n\n# next\nb: 1\n",
            "metadata:\n    name: a # why\n    annotations:\n        k: \"v\"\n\n# next\nb: 1\n",
        ),
        ("metadata:\n  labels:\nb: 1\n", "metadata:\n  labels:\n  annotations:\n    k: \"v\"\nb: 1\n"),
        ("metadata:\n  f:\n  -\n  -\nb: 1\n", "metadata:\n  f:\n  -\n  -\n  annotations:\n    k: \"v\"\nb: 1\n"),
        ("metadata:\n  a: b\n    c\n", "metadata:\n  a: b\n    c\n  annotations:\n    k: \"v\"\n"),
    ]);
}

#[test]
fn block_scalars_keep_their_last_lines() {
    check(
        field!["a", "k"],
        FieldChange::Set(1.into()),
        &[
            ("a:\n  b: |\n    # c\n\nd: 1\n", "a:\n  b: |\n    # c\n  k: 1\n\nd: 1\n"),
            ("a:\n  b: |+\n    c\n\n\nd: 1\n", "a:\n  b: |+\n    c\n\n\n  k: 1\nd: 1\n"),
            ("a:\n  b: |\n    c", "a:\n  b: |\n    c\n  k: 1"),
            ("a:\n  b: |+\n    c\n\n ", "a:\n  b: |+\n    c\n\n  k: 1\n "),
            ("a:\n  b: |+\n\n ", "a:\n  b: |+\n\n  k: 1\n "),
            ("a:\n  b: >-\nd: 1\n", "a:\n  b: >-\n  k: 1\nd: 1\n"),
            ("a:\n  k: |\n    c\n\nd: 1\n", "a:\n  k: 1\n\nd: 1\n"),
        ],
    );
}

#[test]
fn flow_stays_flow() {
    check_annotating(&[
        ("metadata: {name: 'a',  x: \"b\" }\n", "metadata: {name: 'a',  x: \"b\", annotations: {k: \"v\"} }\n"),
        ("metadata: {annotations: }\n", "metadata: {annotations: {k: \"v\"} }\n"),
        ("metadata: {annotations}\n", "metadata: {annotations: {k: \"v\"}}\n"),
        ("metadata: {a: }\n", "metadata: {a: , annotations: {k: \"v\"} }\n"),
        ("metadata: {a: b,}\n", "metadata: {a: b, annotations: {k: \"v\"},}\n"),
        ("metadata: {\n  a: b # why\n}\n", "metadata: {\n  a: b, # why\n  annotations: {k: \"v\"}\n}\n"),
        ("metadata: {\n  a: b,\n}\n", "metadata: {\n  a: b,\n  annotations: {k: \"v\"},\n}\n"),
        ("metadata: { # why\n  }\n", "metadata: {annotations: {k: \"v\"} # why\n  }\n"),
    ]);
}

#[test]
fn json_stays_json() {
    check_annotating(&[
        (r#"{"metadata":{"name":"a"}}"#, r#"{"metadata":{"name":"a","annotations":{"k":"v"}}}"#),
        ("{}", r#"{"metadata": {"annotations": {"k": "v"}}}"#),
        (r#"{"metadata":null}"#, r#"{"metadata":{"annotations":{"k":"v"}}}"#),
        (
            "{\n\t\"metadata\": {\n\t\t\"name\": \"a\"\n\t}\n}\n",
            "{\n\t\"metadata\": {\n\t\t\"name\": \"a\",\n\t\t\"annotations\": {\n\t\t\t\"k\": \"v\"\n\t\t}\n\t}\n}\n",
        ),
        (
            "---\n{\n  \"metadata\": {}\n}\n",
            "---\n{\n  \"metadata\": {\n    \"annotations\": {\n      \"k\": \"v\"\n    }\n  }\n}\n",
        ),
    ]);
}

#[test]
fn the_last_of_repeated_keys_is_the_one_edited() {
    check_annotating(&[(
        "metadata:\n  annotations: {k: a}\n  annotations:\n    k: b\n    k: c # why\n",
        "metadata:\n  annotations: {k: a}\n  annotations:\n    k: b\n    k: \"v\" # why\n",
    )]);
}

#[test]
fn an_edit_does_not_leak_through_an_anchor() {
    check_annotating(&[
        (
            "metadata:\n  annotations: &a\n    x: z\npod:\n  annotations: *a # why\n",
            "metadata:\n  annotations: &a\n    x: z\n    k: \"v\"\npod:\n  annotations: # why\n    x: z\n",
        ),
        (
            "metadata: &m {name: a}\npod: {<<: [*m], b: *m}\n",
            "metadata: &m {name: a, annotations: {k: \"v\"}}\npod: {<<: [{name: a}], b: {name: a}}\n",
        ),
        (
            "metadata:\n  annotations:\n    k: &old a\nb: [*old]\n*old : c\n",
            "metadata:\n  annotations:\n    k: \"v\"\nb: [a]\na : c\n",
        ),
        (
            "pod: &a {x: z}\nmetadata:\n  annotations: *a\n",
            "pod: &a {x: z}\nmetadata:\n  annotations:\n    <<: *a\n    k: \"v\"\n",
        ),
        (
            "pod: &m {annotations: {x: z}}\nmetadata:\n  <<: *m\n",
            "pod: &m {annotations: {x: z}}\nmetadata:\n  <<: *m\n  annotations:\n    x: \"z\"\n    k: \"v\"\n",
        ),
    ]);
}

#[test]
fn items_of_a_list_are_edited_apart() {
    let text = "apiVersion: v1\nkind: PodList\nitems:\n- metadata: &m\n    name: a\n- metadata: *m\n";
    let objects = read(text).objects;
    let source = objects[0].source().unwrap();
    let edits: Vec<_> = objects.iter().map(|object| Edit::annotate(object, "k", "v")).collect();
    let annotated = "  annotations:\n      k: \"v\"\n";
    assert_eq!(splice(source, &edits).unwrap(), text.replace("name: a\n", &format!("name: a\n  {annotated}")));
    assert_eq!(splice(source, &edits[1..]).unwrap(), text.replace(" *m\n", &format!("\n    <<: *m\n  {annotated}")));
}

#[test]
fn appended_mappings_are_readable_blocks() {
    check(
        field!["spec", "exprs"],
        FieldChange::Append(json!({"kind": "A", "current": "true", "failed": "a == \"b\""})),
        &[
            (
                "spec:\n  exprs: []\n",
                "spec:\n  exprs:\n    - kind: A\n      current: \"true\"\n      failed: 'a == \"b\"'\n",
            ),
            (
                "spec:\n  exprs:\n  - a: b\n  c: d\n",
                "spec:\n  exprs:\n  - a: b\n  - kind: A\n    current: \"true\"\n    failed: 'a == \"b\"'\n  c: d\n",
            ),
            (
                "spec:\n  x:\n  - z\n",
                "spec:\n  x:\n  - z\n  exprs:\n  - kind: A\n    current: \"true\"\n    failed: 'a == \"b\"'\n",
            ),
            ("spec: {exprs: [a]}\n", "spec: {exprs: [a, {kind: A, current: \"true\", failed: 'a == \"b\"'}]}\n"),
        ],
    );
}

#[test]
fn several_edits_share_a_new_parent_and_repeats_count_once() {
    let append = (field!["spec", "list"], FieldChange::Append(json!(1)));
    let set = (field!["spec", "waitStrategy", "name"], FieldChange::Set("poller".into()));
    assert_eq!(
        changed("a: 1\n", [append.clone(), set, append]).unwrap(),
        "a: 1\nspec:\n  list:\n    - 1\n  waitStrategy:\n    name: poller\n"
    );
}

#[test]
fn a_refusal_names_the_edit_and_the_field() {
    let set = |field| (field, FieldChange::Set(Value::Bool(true)));
    let error = changed("a: [1]\n", [set(field!["b"]), set(field!["a", "c"])]).unwrap_err();
    assert_eq!(error.index, 1);
    assert!(error.reason.starts_with("a.c cannot be written"), "{error}");
}

#[test]
fn a_patched_object_is_edited_in_its_own_text() {
    let object = read(HEAD).objects.remove(0);
    let patched = object.with_value(json!({"kind": "Other", "metadata": {"annotations": {"a": "b"}}}));
    let spliced = splice(object.source().unwrap(), &[Edit::annotate(&patched, "k", "v")]).unwrap();
    assert_eq!(spliced, format!("{HEAD}metadata:\n  annotations:\n    k: \"v\"\n"));
}

#[test]
fn an_object_from_elsewhere_is_refused() {
    let stranger = Edit::annotate(&read(HEAD).objects[0], "k", "v");
    let error = splice(&Source::new("other.yaml", HEAD.to_owned()), &[stranger]).unwrap_err();
    assert_eq!(error.to_string(), "cannot edit Pod: it is not written in other.yaml");
}

#[test]
fn tabs_that_only_a_plain_scalar_allows_below_it_are_dropped() {
    for (below, left) in [("\n \t\t", "\n "), ("\n \t\n\n \t# note\n", "\n \n\n # note\n")] {
        let text = format!("a: b{below}");
        let edited = |choices: &[u8]| crate::manifest::invariants::editing(&text, choices).unwrap().text;
        assert_eq!(edited(&[0, 4]), format!("a: b\nnew: {{}}{left}"));
        assert_eq!(edited(&[0, 4, 0]), format!("a: {{}}{left}"));
    }
}

#[test]
fn blank_lines_that_end_in_lone_carriage_returns_stay_in_a_block_scalar() {
    for text in ["a: |+\n  b\r\r\r", "a: |+\n  b\n\r\r", "a: |+\r  b\r\r\r"] {
        let edited = changed(text, [(field!["c"], FieldChange::Set(1.into()))]).unwrap();
        let objects = parse_values(&Source::new("test.yaml", edited)).unwrap();
        assert_eq!(*objects[0].value(), json!({"a": "b\n\n\n", "c": 1}), "in {text:?}");
    }
}
