//! What the API server refuses, tool by tool, and what must not be taken for a refusal.

use std::fs;

use serde_json::{Value, json};

use super::{after, claim, flow, on, running};
use crate::harness::*;
use crate::support::project;

const WEB: [&str; 1] = ["error refused-object Deployment/web"];
const REPORT: [&str; 1] = ["error refused-object Report/daily"];

fn web(fields: &str) -> Value {
    running(deployment("web"), fields)
}

fn crd() -> Value {
    read(&fs::read_to_string(project("fixtures/refusals/crd.yaml")).unwrap()).remove(0)
}

fn report(spec: &str) -> Value {
    object("example.com/v1", "Report", "daily").with("spec", flow(spec))
}

fn only(args: &str, objects: &[Value]) -> Value {
    let [finding] = <[Value; 1]>::try_from(findings(&format!("--waiter {args}"), objects)).unwrap();
    finding
}

/// The answers in the file are those of a real API server, under server-side apply.
#[test]
fn each_usual_slip_is_one_error_and_no_sound_object_is_any() {
    let text = fs::read_to_string(project("fixtures/refusals/usual-slips.jsonl")).unwrap();
    let cases: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(cases.len(), 80);
    for case in cases {
        let found = faults("helm4 --kube-version 1.34.3", case["objects"].as_array().unwrap());
        let errors = found.iter().filter(|line| line.starts_with("error refused-object")).count();
        assert_eq!(errors, usize::from(case["refused"] == true), "{}: {found:?}", case["case"]);
    }
}

#[test]
fn a_finding_gives_the_line_the_value_what_is_allowed_and_what_was_meant() {
    let objects = [web("imagePullPolicy: always")];
    let finding = only("helm3", &objects);
    let message = finding["message"].as_str().unwrap();
    assert!(message.ends_with("is the string `always`, and must be `Always`, `IfNotPresent` or `Never`"), "{message}");
    assert_eq!(finding["help"], "Did you mean `Always`?");
    let line = yaml(&objects).lines().position(|line| line.contains("imagePullPolicy")).unwrap() + 1;
    assert_eq!(finding["location"]["line"], line);

    let misplaced = deployment("web").pod("volumeMounts", json!([]));
    assert!(only("helm4", &[misplaced])["help"].as_str().unwrap().starts_with("It belongs under `containers`"));
}

#[test]
fn amounts_are_rounded_up_and_a_volume_that_a_claim_replaces_is_not_judged() {
    let amounts = |request: &str| web(&format!("resources: {{requests: {{cpu: {request}}}, limits: {{cpu: 0.3333}}}}"));
    assert_eq!(faults("helm4", &[amounts("334m")]), [""; 0]);
    assert_eq!(faults("helm4", &[amounts("335m")]), WEB);

    let set = |claim: &str| {
        let mut set =
            deployment("web").pod("volumes", json!([{"name": "data", "emptyDir": {}, "hostPath": {"path": "/a"}}]));
        let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        set["kind"] = json!("StatefulSet");
        set["spec"]["volumeClaimTemplates"] = json!([{"metadata": {"name": claim}, "spec": spec}]);
        faults("helm4", &[set])
    };
    assert_eq!(set("data"), [""; 0]);
    assert_eq!(set("other"), ["error refused-object StatefulSet/web"]);
}

#[test]
fn a_misspelt_required_field_is_one_finding_at_that_line() {
    let objects = [web("ports: [{containerport: 80}]")];
    let line = yaml(&objects).lines().position(|line| line.contains("containerport")).unwrap() + 1;
    for waiter in ["helm3", "helm4", "flux-kustomize"] {
        let finding = only(waiter, &objects);
        assert_eq!(
            (&finding["help"], &finding["location"]["line"]),
            (&json!("Did you mean `containerPort`?"), &json!(line))
        );
        assert_eq!(finding["details"], json!([]));
    }
}

#[test]
fn each_tool_meets_an_unknown_field_in_its_own_way() {
    let objects = [web("imagePullpolicy: Always")];
    for waiter in ["helm3", "argocd", "kapp"] {
        assert_eq!(everything(waiter, &objects), ["note dropped-field Deployment/web"]);
    }
    assert_eq!(everything("helm4", &objects), WEB);
    assert_eq!(everything("flux-kustomize", &objects), ["warning dropped-field Deployment/web"]);
    assert_eq!(findings("", &objects).iter().map(brief).collect::<Vec<_>>(), ["warning refused-object Deployment/web"]);
}

#[test]
fn the_version_of_the_cluster_says_which_fields_and_kinds_there_are() {
    let newer = [web("readinessProbe: {httpGet: {port: 80, protocol: HTTP2}}")];
    assert_eq!(faults("helm4", &newer), NONE);
    assert_eq!(faults("helm4 --kube-version 1.34.0", &newer), WEB);
    assert_eq!(faults("helm4 --kube-version 1.99.0", &[web("invented: true")]), NONE);

    let budget = |version: &str| [object(version, "PodDisruptionBudget", "web")];
    let refused = |severity: &str| [format!("{severity} refused-object PodDisruptionBudget/web")];
    assert_eq!(faults("helm3", &budget("policy/v1beta1")), refused("warning"));
    assert_eq!(faults("helm3 --kube-version v1.25.0-eks", &budget("policy/v1beta1")), refused("error"));
    assert_eq!(faults("helm3 --kube-version 1.24", &budget("policy/v1beta1")), NONE);
    assert_eq!(faults("helm3 --kube-version 1.20", &budget("policy/v1")), refused("error"));
    for version in ["policy/v2", "polcy/v1", "policy"] {
        assert_eq!(faults("helm3", &budget(version)), refused("error"), "{version}");
    }
}

#[test]
fn a_value_that_is_not_in_sight_is_never_refused() {
    for unseen in ["${COUNT}", "$COUNT", "{{ count }}", "$(COUNT)", "ENC[AES256_GCM,data:a]", "<path:a#b>", "__COUNT__"]
    {
        let workload = web("imagePullPolicy: Always")
            .with("spec.replicas", unseen.into())
            .with("metadata.labels.team", unseen.into())
            .with("spec.strategy.type", unseen.into());
        let custom =
            report("{title: A, maxCopies: 5}").with("spec.copies", unseen.into()).with("spec.format", unseen.into());
        assert_eq!(faults("helm4", &[workload, crd(), custom]), NONE, "{unseen}");
    }
    assert_eq!(faults("helm4", &[deployment("web").with("metadata.labels.team", "<no value>".into())]), WEB);
}

#[test]
fn a_part_of_an_object_lacks_nothing() {
    let part = object("apps/v1", "Deployment", "web").with("spec.replicas", 3.into());
    let merged = object("v1", "Service", "web").annotated("kustomize.toolkit.fluxcd.io/ssa", "merge");
    let patch = web("$patch: delete");
    for object in [part.clone(), merged, patch] {
        assert_eq!(faults("flux-kustomize", &[object]), NONE);
    }
    assert_eq!(faults("flux-kustomize", &[part.with("spec.replicas", "three".into())]), WEB);
}

#[test]
fn a_mutating_webhook_may_supply_a_missing_field_and_cannot_mend_a_type() {
    let mut mutator = webhook("example.com", "reports", json!({"failurePolicy": "Ignore"})).remove(2);
    mutator["kind"] = "MutatingWebhookConfiguration".into();
    assert_eq!(faults("helm4", &[crd(), report("{copies: 1}")]), REPORT);
    assert_eq!(
        faults("helm4", &[crd(), mutator.clone(), report("{copies: 1}")]),
        ["warning refused-object Report/daily"]
    );
    assert_eq!(faults("helm4", &[crd(), mutator, report("{title: A, copies: one}")]), REPORT);
}

#[test]
fn a_null_in_a_custom_resource_is_pruned_unless_it_is_applied_server_side() {
    let objects = [crd(), report("{title: A, copies: 1, format: null, note: null, settings: {a: b, c: null}}")];
    assert_eq!(faults("helm3", &objects), NONE);
    assert_eq!(faults("flux-kustomize", &objects), REPORT);
}

#[test]
fn an_upgrade_may_keep_a_value_that_a_first_install_may_not_have() {
    let objects = [crd(), report("{title: A, copies: 500}")];
    assert_eq!(after(&objects).findings("argocd", &objects)[0]["when"], json!(["install"]));
}

#[test]
fn the_value_of_a_secret_is_not_given() {
    let message = only("helm3", &[secret("login").with("stringData.pin", 48_151_623.into())])["message"].to_string();
    assert!(message.contains("`stringData.pin` is a number, and must be a string"), "{message}");
}

#[test]
fn text_is_read_as_each_tool_reads_it() {
    let judge = |waiter: &str, text: &str| -> Vec<String> {
        findings_in(&format!("--waiter {waiter}"), text).iter().map(brief).collect()
    };
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web, namespace: shop}\n";
    let refused = ["error refused-object ConfigMap/web"];
    let (repeated, word) = (format!("{head}data: {{a: b, a: c}}\n"), format!("{head}data: {{cache: on}}\n"));
    for waiter in ["flux-kustomize", "flux-helm"] {
        assert_eq!(judge(waiter, &repeated), refused);
        assert_eq!(judge(waiter, &word), NONE);
        assert_eq!(judge(waiter, &format!("{head}data: {{<<: {{a: b}}, a: c}}\n")), NONE);
    }
    assert_eq!(judge("helm3", &repeated), NONE);
    assert_eq!(judge("helm3", &word), refused);
    assert_eq!(judge("helm3", &format!("# Source: shop/templates/web.yaml\n# Terms.{head}")), refused);
}

#[test]
fn an_upgrade_meets_the_crd_that_the_first_install_left() {
    let chart = |crd: Option<Value>, others: &[Value]| {
        let definitions = crd.map(|crd| format!("---\n# Source: shop/crds/a.yaml\n{crd}\n")).unwrap_or_default();
        let templates = others.iter().map(|it| format!("---\n# Source: shop/templates/a.yaml\n{it}\n"));
        definitions + &templates.collect::<String>()
    };
    let new = chart(Some(crd()), &[report("{title: A, copies: 1, note: new}")]);
    let upgrade = |waiter: &str, old: String| -> Vec<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(file.path(), old).unwrap();
        findings_in(&format!("--waiter {waiter} --previous {}", file.path().display()), &new)
            .iter()
            .map(brief)
            .collect()
    };
    let mut older = crd();
    older["spec"]["versions"][1]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
        .as_object_mut()
        .unwrap()
        .remove("note");
    assert_eq!(upgrade("helm3", chart(None, &[secret("a")])), REPORT);
    assert_eq!(upgrade("argocd", chart(None, &[secret("a")])), NONE);
    assert_eq!(upgrade("helm4", chart(Some(older.clone()), &[])), ["warning refused-object Report/daily"]);
    assert_eq!(upgrade("helm3", chart(Some(older), &[])), NONE);
    assert_eq!(upgrade("helm4", chart(Some(crd()), &[])), NONE);
}

#[test]
fn a_job_or_a_bound_claim_cannot_be_replaced_whole() {
    let replaced = |object: Value, options: &str| [object.annotated("argocd.argoproj.io/sync-options", options)];
    assert_eq!(faults("argocd", &replaced(job("seed"), "Replace=true")), ["error refused-object Job/seed"]);
    assert_eq!(faults("argocd", &replaced(job("seed"), "Force=true,Replace=true")), NONE);
    let found = faults("argocd", &replaced(claim("data", "ReadWriteOnce"), "Replace=true"));
    assert!(found.contains(&"warning refused-object PersistentVolumeClaim/data".to_owned()), "{found:?}");
}

#[test]
fn facts_show_a_kind_or_a_namespace_that_nothing_provides() {
    let cluster = on(&[crd()]);
    assert_eq!(cluster.faults("helm3", &[widget()]), ["error refused-object Widget/zed"]);
    assert_eq!(cluster.faults("helm3", &[report("{anything: 1}")]), NONE);
    assert_eq!(cluster.faults("helm3", &[report("{}").with("apiVersion", "example.com/v2".into())]), REPORT);
    let later = widget().annotated("argocd.argoproj.io/sync-options", "SkipDryRunOnMissingResource=true");
    assert_eq!(cluster.faults("argocd", &[later]), NONE);
    let aggregated = object("apiregistration.k8s.io/v1", "APIService", "v1.example.com")
        .with("spec", flow("{group: example.com, service: {name: api}}"));
    assert_eq!(on(&[crd(), aggregated]).faults("helm3", &[widget()]), NONE);

    let namespace = |name: &str| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    let cluster = on(&[namespace("kube-system")]);
    assert_eq!(cluster.faults("flux-kustomize", &[secret("a")]), ["error refused-object Secret/a"]);
    assert_eq!(cluster.faults("flux-kustomize", &[namespace("shop"), secret("a")]), NONE);
    assert_eq!(on(&[namespace("other")]).faults("flux-kustomize", &[secret("a")]), NONE);
}

#[test]
fn facts_show_a_webhook_that_fails_closed_and_has_no_backend() {
    let [backend, its_service, configuration] = <[Value; 3]>::try_from(webhook("", "secrets", json!({}))).unwrap();
    let judge = |cluster: &[Value]| on(cluster).faults("helm3", &[secret("a")]);
    assert_eq!(judge(&[configuration.clone(), service("other")]), ["error refused-object Secret/a"]);
    assert_eq!(judge(std::slice::from_ref(&configuration)), ["warning refused-object Secret/a"]);
    assert_eq!(judge(&[configuration.clone(), its_service.clone(), backend.clone()]), NONE);
    assert_eq!(
        judge(&[configuration, its_service, backend.with("spec.replicas", 0.into())]),
        ["error refused-object Secret/a"]
    );
    assert_eq!(judge(&webhook("", "secrets", json!({"failurePolicy": "Ignore"}))[2..]), NONE);

    let on_pods = webhook("", "pods", json!({}));
    assert_eq!(on(&on_pods[2..]).faults("helm3", &on_pods[..2]), ["error refused-pod Deployment/checker"]);
    assert_eq!(on(&on_pods[2..]).faults("helm3", &[deployment("web")]), NONE);
}

#[test]
fn facts_show_a_kind_whose_status_is_never_written() {
    let definition = |status: &str| {
        let version = format!(
            "{{name: v1alpha1, served: true, schema: {{openAPIV3Schema: {{properties: {{status: {{properties: {status}}}}}}}}}}}"
        );
        let spec = format!(
            "{{group: bitnami.com, names: {{kind: SealedSecret, plural: sealedsecrets}}, versions: [{version}]}}"
        );
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "sealedsecrets.bitnami.com")
            .with("spec", flow(&spec))
    };
    let sealed = object("bitnami.com/v1alpha1", "SealedSecret", "api");
    let judge = |cluster: &[Value]| on(cluster).faults("argocd", std::slice::from_ref(&sealed));
    let modern = definition("{conditions: {type: array}}");
    assert_eq!(judge(&[definition("{phase: {type: string}}")]), ["error optional-status SealedSecret/api"]);
    assert_eq!(judge(&[modern.clone(), sealed.clone()]), ["warning optional-status SealedSecret/api"]);
    assert_eq!(judge(&[modern, sealed.clone().with("status.observedGeneration", 1.into())]), NONE);
}
