//! Makes `docs/configuration.md` from the schemas that waitlint checks its files against.

use std::fs;

use serde_json::Value;

use crate::page::{assert_generated, row};
use crate::support::project;

const INTRODUCTION: &str = "# Configuration

<!-- Generated: edit the schemas, then run `WAITLINT_UPDATE_DOCS=1 cargo test --test docs`. -->

Every key of [`.waitlint.yaml`](#waitlintyaml) and of a [file of kinds](#a-file-of-kinds). For examples, see
[Check a chart](check.md#save-your-settings) and [Teach it a kind](kinds.md).
";

struct Schema(Value);

impl Schema {
    /// The definition that `node` refers to, or else itself.
    fn resolved<'a>(&'a self, node: &'a Value) -> &'a Value {
        node["$ref"].as_str().map_or(node, |pointer| self.0.pointer(&pointer[1..]).unwrap())
    }

    fn values(&self, node: &Value) -> String {
        let target = self.resolved(node);
        if let Some(name) = node["$ref"].as_str().filter(|_| target["properties"].is_object()) {
            return format!("[{0}](#{0})", name.rsplit('/').next().unwrap());
        }
        let code = |value: &Value| format!("`{}`", value.to_string().trim_matches('"'));
        if let Some(choices) = target["enum"].as_array() {
            return choices.iter().map(code).collect::<Vec<_>>().join(", ");
        }
        match target["type"].as_str().or(target["type"][0].as_str()) {
            None => code(&target["const"]),
            Some("array") => format!("list of {}", self.values(&target["items"])),
            Some("object") if target["additionalProperties"].is_object() => {
                format!("map to {}", self.values(&target["additionalProperties"]))
            }
            Some(name) => name.to_owned(),
        }
    }

    /// A row for each key of `object`, and for the keys below those that have no table of their own.
    fn rows(&self, object: &Value, prefix: &str) -> String {
        let mut rows = String::new();
        for (key, node) in object["properties"].as_object().into_iter().flatten() {
            let description = node["description"].as_str().or(self.resolved(node)["description"].as_str());
            let mut text = description.unwrap_or_else(|| panic!("{prefix}{key} has no description")).to_owned();
            if object["required"].as_array().is_some_and(|keys| keys.iter().any(|it| it == key)) {
                text += " Required.";
            }
            if let Some(default) = node.get("default") {
                text += &format!(" The default is `{default}`.");
            }
            rows += &row(&[&format!("`{prefix}{key}`"), &self.values(node), &text]);
            rows += &self.rows(node, &format!("{prefix}{key}."));
            rows += &self.rows(&node["items"], &format!("{prefix}{key}[]."));
        }
        rows
    }

    fn table(&self, object: &Value) -> String {
        let description = object["description"].as_str().unwrap();
        format!("{description}\n\n| Key | Value | Meaning |\n|---|---|---|\n{}", self.rows(object, ""))
    }
}

fn section(title: &str, path: &str) -> String {
    let schema = Schema(serde_json::from_str(&fs::read_to_string(project(path)).unwrap()).unwrap());
    let mut text = format!("\n## {title}\n\nEditors can use [its JSON Schema](../{path}).\n\n");
    text += &schema.table(&schema.0);
    let definitions = ["definitions", "$defs"].into_iter().filter_map(|key| schema.0[key].as_object()).flatten();
    for (name, object) in definitions.filter(|(_, it)| it["properties"].is_object()) {
        text += &format!("\n### {name}\n\n{}", schema.table(object));
    }
    text
}

#[test]
fn the_reference_of_keys_is_current() {
    let configuration = section("`.waitlint.yaml`", "schemas/configuration.schema.json");
    let kinds = section("A file of kinds", "rules/schema.json");
    assert_generated("docs/configuration.md", &format!("{INTRODUCTION}{configuration}{kinds}"));
}
