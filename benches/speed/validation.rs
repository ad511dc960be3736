//! The rendered charts with their validation, beside kubeconform.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::measure::Job;
use crate::streams::race;
use crate::support::cluster::Cluster;
use crate::support::tools::tool;
use crate::support::{BINARY, corpus, project, run};
use crate::{inputs, write};

/// A schema with each `$ref` written out and no description, as kubeconform loads fastest.
fn standalone(schema: &Value, definitions: &Value) -> Value {
    if let Some(name) = schema["$ref"].as_str().and_then(|reference| reference.rsplit('/').next()) {
        return match name.rsplit('.').next() {
            Some("IntOrString" | "Quantity") => json!({"type": ["string", "number"]}),
            Some("JSONSchemaProps") => json!({}),
            _ => standalone(&definitions[name], definitions),
        };
    }
    let Some(fields) = schema.as_object() else { return schema.clone() };
    let kept = fields.iter().filter(|(key, value)| *key != "description" || !value.is_string());
    kept.map(|(key, value)| (key.clone(), standalone(value, definitions))).collect()
}

/// Writes a file for each kind of a real API server, and for each CRD among the charts.
fn write_schemas(folder: &Path, charts: &str) {
    let put = |kind: &Value, version: &Value, schema: Value| {
        let name = format!("{}-{}.json", kind.as_str().unwrap(), version.as_str().unwrap());
        write(folder, &name.to_lowercase(), &schema.to_string());
    };
    let cluster = Cluster::start(&[]);
    let openapi = run(cluster.command(tool("kubectl")).args(["get", "--raw=/openapi/v2"]), "").json();
    for schema in openapi["definitions"].as_object().unwrap().values() {
        let kind = &schema["x-kubernetes-group-version-kind"][0];
        if kind.is_object() {
            put(&kind["kind"], &kind["version"], standalone(schema, &openapi["definitions"]));
        }
    }
    let query = ["--output-format=json", "--indent=0", r#"select(.kind == "CustomResourceDefinition") | .spec"#];
    for line in run(Command::new(tool("yq")).args(query), charts).expect_code(0).stdout.lines() {
        let spec: Value = serde_json::from_str(line).unwrap();
        for version in spec["versions"].as_array().unwrap() {
            put(
                &spec["names"]["kind"],
                &version["name"],
                standalone(&version["schema"]["openAPIV3Schema"], &Value::Null),
            );
        }
    }
}

#[test]
fn charts_as_files() {
    let (folder, schemas) = (corpus("rendered"), tempfile::tempdir().unwrap());
    write_schemas(schemas.path(), &inputs::joined(&folder));
    assert!(fs::exists(schemas.path().join("deployment-v1.json")).unwrap());
    let location = schemas.path().join("{{.ResourceKind}}-{{.ResourceAPIVersion}}.json");
    let peer = Job::new(project(".tools/bench/kubeconform"), &["-ignore-missing-schemas", "-schema-location"]);
    let entrants = [("kubeconform .", peer.arg(location).arg(".")), ("check .", Job::new(BINARY, &["check", "."]))];
    let entrants = entrants.map(|(name, job)| (name.to_owned(), job.may_find().within(&folder)));
    race("The rendered charts as files, validated", entrants.into(), 5);
}
