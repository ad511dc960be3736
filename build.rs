//! Does at build time what would otherwise be the greater part of a small render.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::{Map, Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    embed_catalogue(&out)?;
    embed_schemas(&out)
}

/// Embeds `rules/*.yaml` as JSON, in a table sorted by group and kind, so that adding a group is adding a file.
fn embed_catalogue(out: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut paths = fs::read_dir("rules")?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "yaml") && !path.to_string_lossy().contains("/."));
    paths.sort();

    let (mut kinds, mut webhooks) = (Vec::new(), Vec::new());
    for path in paths {
        let file: Value = serde_saphyr::from_str(&fs::read_to_string(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let listed = |key: &str| file[key].as_array().into_iter().flatten();
        kinds.extend(listed("kinds").map(|entry| (text(&file["group"]), text(&entry["kind"]), entry.to_string())));
        webhooks.extend(listed("webhooks").cloned());
    }
    kinds.sort();

    let products: Value = serde_saphyr::from_str(&fs::read_to_string("rules/products/built-in.yaml")?)?;
    fs::write(out.join("products.json"), products["products"].to_string())?;
    fs::write(out.join("kinds.rs"), format!("&{kinds:?}"))?;
    Ok(fs::write(out.join("webhooks.json"), Value::Array(webhooks).to_string())?)
}

/// Embeds `schemas/kinds` as a table of definitions, in which a `$ref` is a position, and a sorted table of kinds.
fn embed_schemas(out: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=schemas/kinds");
    let read = |name: &str| fs::read_to_string(Path::new("schemas/kinds").join(name));
    let files: [Value; 2] =
        [serde_json::from_str(&read("kubernetes.json")?)?, serde_json::from_str(&read("gitops.json")?)?];
    let section = |key: &str| -> Map<String, Value> {
        files.iter().filter_map(|file| file[key].as_object().cloned()).flatten().collect()
    };
    let mut definitions = section("definitions");
    for (name, rules) in serde_saphyr::from_str::<Map<String, Value>>(&read("rules.yaml")?)? {
        let definition = definitions.get_mut(&name).ok_or(format!("rules.yaml: there is no definition `{name}`"))?;
        lay_over(definition, &rules).map_err(|error| format!("rules.yaml: {name}: {error}"))?;
    }

    let names: Vec<String> = definitions.keys().cloned().collect();
    let position = |name: &str| names.iter().position(|other| other == name);
    let mut texts = Vec::new();
    for definition in definitions.values_mut() {
        number_references(definition, &position);
        texts.push(definition.to_string());
    }
    let mut kinds = Vec::new();
    for (key, kind) in section("kinds") {
        let (api_version, name) = key.split_once(' ').ok_or("a kind lacks its API version")?;
        let fields = format!(
            "api_version: {api_version:?}, kind: {name:?}, definition: {:?}, is_namespaced: {:?}, introduced: {:?}, removed: {:?}",
            kind["schema"].as_str().and_then(position),
            kind["namespaced"].as_bool(),
            kind["introduced"].as_u64(),
            kind["removed"].as_u64(),
        );
        kinds.push(((api_version.to_owned(), name.to_owned()), format!("ServedKind {{ {fields} }}")));
    }
    kinds.sort();
    let kinds: Vec<String> = kinds.into_iter().map(|(_, literal)| literal).collect();
    let tables = format!(
        "pub const NEWEST_MINOR: u64 = {};\nconst OBJECT_META: usize = {};\nconst DEFINITIONS: &[&str] = &{texts:?};\npub const SERVED_KINDS: &[ServedKind] = &[{}];\n",
        files[0]["newest"],
        position("meta.v1.ObjectMeta").ok_or("ObjectMeta is missing")?,
        kinds.join(",\n"),
    );
    Ok(fs::write(out.join("schemas.rs"), tables)?)
}

/// Adds an entry of `rules.yaml`, or a part of one, to the schema that it is about.
fn lay_over(schema: &mut Value, rules: &Value) -> Result<(), String> {
    let Value::Object(rules) = rules else {
        schema["format"] = rules.clone();
        return Ok(());
    };
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let has_every_field = schema["type"] == "object" && schema["properties"].is_object();
    for (keyword, rule) in rules {
        match keyword.as_str() {
            "properties" => {
                for (name, rules) in rule.as_object().into_iter().flatten() {
                    if has_every_field && schema["properties"].get(name).is_none() {
                        return Err(format!("it has no field `{name}`"));
                    }
                    lay_over(&mut schema["properties"][name], rules)?;
                }
            }
            "items" | "additionalProperties" => lay_over(&mut schema[keyword], rule)?,
            "required" => schema["required"] = [list(&schema["required"]), list(rule)].concat().into(),
            "optional" => {
                let required = list(&schema["required"]).into_iter().filter(|name| !list(rule).contains(name));
                schema["required"] = required.collect();
            }
            "cases" => {
                let mut cases = vec![json!({}); list(rule).len()];
                cases.iter_mut().zip(list(rule)).try_for_each(|(case, rules)| lay_over(case, &rules))?;
                schema["rules"]["cases"] = cases.into();
            }
            "enum" | "format" | "minimum" | "maximum" | "minLength" | "maxLength" | "maxItems" | "maxProperties" => {
                schema[keyword] = rule.clone();
            }
            _ => schema["rules"][keyword] = rule.clone(),
        }
    }
    Ok(())
}

fn number_references(schema: &mut Value, position: &impl Fn(&str) -> Option<usize>) {
    for (key, inner) in schema.as_object_mut().into_iter().flatten() {
        match inner.as_str() {
            Some(name) if key == "$ref" => *inner = position(name).into(),
            _ => number_references(inner, position),
        }
    }
}
