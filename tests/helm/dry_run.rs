//! `waitlint helm` stops for a write that the API server refuses, and for none that the deploy itself would cure.

use serde_json::{Value, json};

use crate::site::{Said, Site};
use crate::support::Ran;
use crate::support::cluster::eventually;
use crate::support::tools::Helm;

crate::under_both_helms!(
    an_upgrade_is_stopped_just_where_helm_fails,
    the_cluster_counts_and_not_helms_record,
    a_hook_that_may_delete_the_object_excuses_its_refusal,
    an_admission_policy_stops_the_deploy,
    a_new_namespace_or_schema_is_no_refusal,
    check_finds_an_object_of_another_release,
);

const STOPPED: &str = "stopped this deploy";

fn deployment(name: &str) -> Value {
    let labels = json!({"app": name});
    let container = json!({
        "name": "main", "image": "app:1", "env": [{"name": "A", "value": "1"}],
        "readinessProbe": {"httpGet": {"port": 80}}, "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    });
    let pod = json!({"containers": [container], "volumes": [{"name": "data", "emptyDir": {}}]});
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

fn with(mut object: Value, pointer: &str, value: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    object.pointer_mut(parent).unwrap()[key] = value;
    object
}

fn relabelled(name: &str) -> Value {
    let web = with(deployment(name), "/spec/selector/matchLabels/tier", json!("front"));
    with(web, "/spec/template/metadata/labels/tier", json!("front"))
}

fn chart(site: &Site, objects: &[Value]) -> String {
    let documents: Vec<String> = objects.iter().map(|object| format!("---\n{object}\n")).collect();
    format!("shop ./shop {}", site.more(&documents.concat()))
}

fn deploy(site: &Site, objects: &[Value], flags: &str) -> Ran {
    site.sh(&format!("$WAITLINT helm upgrade -i {} --wait=false {flags}", chart(site, objects)))
}

fn an_upgrade_is_stopped_just_where_helm_fails(helm: Helm) {
    let site = Site::new(helm);
    let container =
        |name, key: &str, value| with(deployment(name), &format!("/spec/template/spec/containers/0/{key}"), value);
    let volumes = json!([{"name": "data", "configMap": {"name": "settings"}}]);
    let from_secret = json!([{"name": "A", "valueFrom": {"secretKeyRef": {"name": "db", "key": "a"}}}]);
    let changes = [
        relabelled("selector"),
        with(deployment("recreate"), "/spec/strategy", json!({"type": "Recreate"})),
        with(deployment("volume"), "/spec/template/spec/volumes", volumes),
        with(deployment("unmounted"), "/spec/template/spec/volumes", json!([])),
        container("probe", "readinessProbe", json!({"tcpSocket": {"port": 80}})),
        container("variable", "env", from_secret),
        container("misspelt", "imagePolicy", json!("Always")),
        container("quantity", "resources", json!({"limits": {"memory": "1GB"}})),
        container("edited", "image", json!("app:2")),
    ];
    let name = |object: &Value| object["metadata"]["name"].as_str().unwrap().to_owned();
    let before: Vec<Value> = changes.iter().map(|new| deployment(&name(new))).collect();
    site.sh(&format!("helm install {}", chart(&site, &before))).expect_code(0);
    site.namespace.kubectl(&["set", "image", "deployment/edited", "main=app:patched"]).expect_code(0);

    let ours = deploy(&site, &changes, "--format json --report $DIR/report.json").expect_code(1).says(STOPPED);
    assert_eq!(site.history("shop"), ["deployed"], "{}", ours.stderr);
    let report = site.sh("cat $DIR/report.json").json();
    let errors = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
    let mut foreseen: Vec<&str> = errors.map(|finding| finding["object"]["name"].as_str().unwrap()).collect();
    site.sh(&format!("helm upgrade {}", chart(&site, &changes))).expect_code(1);
    let is_refused = |name: &String| {
        let generation = &site.live(&format!("deployment/{name}"))["metadata"]["generation"];
        // Client-side apply drops a field that the server does not know, which changes nothing.
        *generation == if name == "edited" { 2 } else { 1 } && !(helm == Helm::V3 && name == "misspelt")
    };
    let mut refused: Vec<String> = changes.iter().map(name).filter(is_refused).collect();
    refused.sort();
    foreseen.sort();
    assert_eq!(foreseen, refused);
    assert_eq!(refused.len(), if helm == Helm::V3 { 3 } else { 6 });
}

fn the_cluster_counts_and_not_helms_record(helm: Helm) {
    let site = Site::new(helm);
    let invalid = with(deployment("api"), "/spec/selector/matchLabels/app", json!("pai"));
    site.sh(&format!("helm install {}", chart(&site, &[invalid]))).expect_code(1);
    deploy(&site, &[deployment("api")], "").expect_code(0).never_says("immutable");
    deploy(&site, &[relabelled("api")], "").expect_code(1).says("error[immutable-field]");
    site.namespace.kubectl(&["delete", "deployment/api"]).expect_code(0);
    deploy(&site, &[relabelled("api")], "").expect_code(0).never_says("immutable");

    let rollback = "$WAITLINT helm rollback shop 2 --wait=false";
    site.sh(rollback).expect_code(1).says("error[immutable-field]").says(STOPPED);
    site.namespace.kubectl(&["delete", "deployment/api"]).expect_code(0);
    site.sh(rollback).expect_code(0);
}

fn a_hook_that_may_delete_the_object_excuses_its_refusal(helm: Helm) {
    let site = Site::new(helm);
    site.sh(&format!("helm install {}", chart(&site, &[deployment("api")]))).expect_code(0);
    let pod = json!({"serviceAccountName": "migrator", "restartPolicy": "Never", "containers": [{"name": "main", "image": "tool"}]});
    let metadata = json!({"name": "migrate", "annotations": {"helm.sh/hook": "pre-upgrade"}});
    let hook =
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": {"spec": pod}}});
    let objects = [relabelled("api"), hook];
    deploy(&site, &objects, "").expect_code(1).says(STOPPED);

    site.namespace
        .user("migrator", json!([{"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["delete"]}]));
    let upgrade = site.start(&format!("$WAITLINT helm upgrade {} --wait=false", chart(&site, &objects)));
    site.namespace.wait_for("job/migrate");
    site.namespace.kubectl(&["delete", "deployment/api"]).expect_code(0);
    site.complete("job/migrate");
    upgrade.finish().expect_code(0).says("warning[immutable-field]");
}

fn an_admission_policy_stops_the_deploy(helm: Helm) {
    let site = Site::new(helm);
    let name = &site.namespace.name;
    site.namespace.apply(&format!(
        "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: {name}}}
spec:
  matchConstraints:
    namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {name}}}}}
    resourceRules: [{{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}}]
  validations: [{{expression: 'false', message: no new workloads today}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: {name}}}
spec: {{policyName: {name}, validationActions: [Deny]}}"
    ));
    let probe =
        || site.namespace.kubectl_with(&["create", "--dry-run=server", "-f-"], &deployment("probe").to_string());
    eventually("the policy", || (probe().code != 0).then_some(()));
    deploy(&site, &[deployment("api")], "--format concise").expect_code(1).says("no new workloads today").says(STOPPED);
    assert!(site.history("shop").is_empty());
}

fn a_new_namespace_or_schema_is_no_refusal(helm: Helm) {
    let site = Site::new(helm);
    let (other, group) = (format!("{}-other", site.namespace.name), format!("{}.example.com", site.namespace.name));
    let elsewhere = with(deployment("api"), "/metadata/namespace", json!(other));
    deploy(&site, std::slice::from_ref(&elsewhere), "").expect_code(1).says(STOPPED);

    let crd = |most: u8| {
        let schema = json!({"type": "object", "properties": {"size": {"type": "integer", "maximum": most}}});
        let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
        json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("parts.{group}")},
            "spec": {"group": group, "scope": "Namespaced", "names": {"kind": "Part", "plural": "parts"}, "versions": [version]},
        })
    };
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": other}});
    deploy(&site, &[namespace, elsewhere, crd(1)], "").expect_code(0);
    eventually("the CRD", || (site.namespace.kubectl(&["get", &format!("parts.{group}")]).code == 0).then_some(()));
    let part = json!({"apiVersion": format!("{group}/v1"), "kind": "Part", "metadata": {"name": "one"}, "size": 2});
    deploy(&site, &[crd(1), part.clone()], "--format concise")
        .expect_code(1)
        .says("less than or equal to 1")
        .says(STOPPED);
    // Whether the server knows the new schema in time is a race of Helm's own, so nothing is deployed here.
    deploy(&site, &[crd(2), part], "--dry-run=server --fail-on error").expect_code(0);
}

fn check_finds_an_object_of_another_release(helm: Helm) {
    let site = Site::new(helm);
    site.sh("helm install shop ./shop").expect_code(0);
    let waiter = if helm == Helm::V3 { "helm3" } else { "helm4" };
    let check = |name| {
        site.sh(&format!("$WAITLINT check --live --waiter {waiter} --format concise --release-name {name} shop >&2"))
    };
    check("shop").expect_code(0);
    check("other").expect_code(1).says("ConfigMap/settings: it belongs to the release shop");
    site.sh("helm install other ./shop").expect_code(1);
    site.sh("$WAITLINT helm install other ./shop --take-ownership").expect_code(0);
}
