use serde_json::{Value, json};

use crate::manifest::{field, invariants, shortcut};

/// `schema` is indented to go under the key, unless a line starts with `<`.
fn crd(schema: &str) -> String {
    let indent =
        |line: &str| line.strip_prefix('<').map_or_else(|| format!("        {line}\n"), |line| format!("{line}\n"));
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec:\n  versions:\n  - name: v1\n    \
         schema:\n      openAPIV3Schema:\n{}    served: true\n",
        schema.lines().map(indent).collect::<String>()
    )
}

#[test]
fn ordinary_schemas_are_not_built() {
    for schema in [
        "type: object\n\n<# a comment\nrequired:\n- a\n- b: {}\n  c: []",
        "description: |-\n  \"an open quote\n  [\ntype: object",
        "description: it's\n  'open too\npattern: ^[a-z]#{",
        "description: 'one ''two\n\n  three'\n\"key\": \"a \\\" \\\\\"",
        "enum: [a, \"b]\", 'c']\ndefault: {a: [1]}",
    ] {
        let text = crd(schema);
        assert!(invariants::takes_shortcut(&text), "{schema}");
        assert_eq!(shortcut::read_without_schemas(&text).unwrap().nodes.len(), 18, "{schema}");
    }
}

#[test]
fn fields_in_and_after_a_schema_are_located() {
    let text = crd("type: object") + "  - schema:\n      openAPIV3Schema:\n        type: string\nstatus: none\n";
    let object = &super::read(&text).objects[0];
    let written = |field| &text[object.locate(&field).unwrap().span];
    assert_eq!(written(field!["spec", "versions", 0, "served"]), "served: true");
    assert_eq!(written(field!["spec", "versions", 1, "schema", "openAPIV3Schema", "type"]), "type: string");
    assert_eq!(written(field!["status"]), "status: none");
}

#[test]
fn an_unusual_schema_or_a_lookalike_is_read_all_the_same() {
    let in_annotation = "metadata:\n  annotations:\n    a: |\n      openAPIV3Schema:\n        b\n";
    for text in [
        crd("type: &t object") + "other: *t\n",
        crd("type: object").replace('\n', "\r\n"),
        crd("type: object") + in_annotation,
        crd("type: object") + "status:\n  openAPIV3Schema:\n    a: b\n",
        crd("type: object").replace("CustomResourceDefinition", "Other"),
        crd("type: object"),
    ] {
        let whole: Value = serde_yaml::from_str(&text).unwrap();
        assert_eq!(*super::read(&text).objects[0].full_value(), whole, "{text}");
        invariants::reading(text.as_bytes());
    }
}

#[test]
fn a_fault_in_a_schema_is_found() {
    let deep = "- ".repeat(300) + "a";
    for schema in ["a: b\n c: d", "a:\n    b: 1\n  c: 2", "~: a", "a: .inf", "<<: a", "a: \"\\/\"", "a: 'b", &deep] {
        assert_eq!(
            super::read(&crd(&format!("type: object\nnot:\n  {}", schema.replace('\n', "\n  ")))).problems.len(),
            1,
            "{schema}"
        );
    }
}

#[test]
fn the_schema_is_read_on_demand_even_after_a_patch() {
    let schema = |value: &Value| value["spec"]["versions"][0]["schema"]["openAPIV3Schema"].clone();
    let object = super::read(&crd("type: object")).objects.remove(0);
    assert_eq!(schema(object.value()), Value::Null);
    assert_eq!(schema(object.full_value()), json!({"type": "object"}));
    assert_eq!(object.with_value(object.value().clone()).full_value(), object.full_value());
}
