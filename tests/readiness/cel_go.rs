//! The catalogue's tests are copied into Flux's `healthCheckExprs`, so they must mean the same to cel-go as to us. The
//! API server runs them, in an admission policy.

use std::fs;

use serde_json::{Value, json};

use crate::support::cluster::{Cluster, eventually};
use crate::support::project;
use crate::yaml;

const IN_FORCE: &str = "the policy is in force";

const DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: samples.cel.example.com}
spec:
  group: cel.example.com
  scope: Namespaced
  names: {kind: Sample, plural: samples}
  versions:
    - {name: v1, served: true, storage: true,
       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
";

/// The samples that Flux would run `test` on, each with the result that its state calls for.
fn cases(entry: &Value, test: &str) -> Vec<Value> {
    let is_run = |sample: &&Value| {
        let is_current = sample["status"]["observedGeneration"].as_i64().is_none_or(|observed| observed == 1);
        sample["status"].is_object() && is_current && !(test == "ready" && sample["state"] == "failed")
    };
    let case = |sample: &Value| {
        json!({
            "metadata": {"name": "example", "namespace": "default", "generation": 1},
            "spec": sample.get("spec").unwrap_or(&json!({})),
            "status": sample["status"],
            "expected": sample["state"] == test,
        })
    };
    entry["samples"].as_array().into_iter().flatten().filter(is_run).map(case).collect()
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn cel_go_agrees_on_every_sample() {
    let (mut validations, mut all_cases) = (Vec::new(), Vec::new());
    let files = fs::read_dir(project("rules")).unwrap().map(|file| file.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "yaml")) {
        let group = yaml(&fs::read_to_string(file).unwrap());
        for entry in group["kinds"].as_array().into_iter().flatten() {
            for (test, text) in ["ready", "failed"].iter().filter_map(|test| Some((test, entry[test].as_str()?))) {
                let bind = |inner, field| format!("[it.{field}].all({field}, {inner})");
                let bound = ["metadata", "spec", "status"].iter().fold(format!("({text}) == it.expected"), bind);
                validations.push(json!({
                    "expression": format!("object.cases[{}].all(it, {bound})", all_cases.len()),
                    "message": format!("{test} of {} in {}", entry["kind"], group["group"]),
                }));
                all_cases.push(cases(entry, test));
            }
        }
    }
    assert!(validations.len() >= 150);
    validations.insert(0, json!({"expression": "false", "message": IN_FORCE}));

    let namespace = Cluster::shared().namespace("cel");
    namespace.apply(DEFINITION);
    let rule = yaml("{apiGroups: [cel.example.com], apiVersions: [v1], operations: [CREATE], resources: [samples]}");
    for (kind, spec) in [
        ("", json!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations})),
        ("Binding", json!({"policyName": "samples", "validationActions": ["Warn"]})),
    ] {
        let (version, kind) = ("admissionregistration.k8s.io/v1", format!("ValidatingAdmissionPolicy{kind}"));
        namespace.apply(
            &json!({"apiVersion": version, "kind": kind, "metadata": {"name": "samples"}, "spec": spec}).to_string(),
        );
    }
    let samples =
        json!({"apiVersion": "cel.example.com/v1", "kind": "Sample", "metadata": {"name": "all"}, "cases": all_cases});
    let warnings = eventually("the policy", || {
        let create = ["create", "--dry-run=server", "--validate=false", "--filename=-"];
        Some(namespace.kubectl_with(&create, &samples.to_string()).stderr).filter(|it| it.contains("Warning"))
    });
    assert!(warnings.contains(IN_FORCE) && warnings.lines().count() == 1, "{warnings}");
}
