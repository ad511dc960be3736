//! The four faults of a status, under each waiter, and what facts and policies make of them.

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn findings_with_one_cause_share_a_group_and_the_configuration_of_each_reaches_no_further() {
    let synced = |name: &str, store: &str| {
        object("external-secrets.io/v1", "ExternalSecret", name)
            .with("spec.secretStoreRef", json!({"kind": "ClusterSecretStore", "name": store}))
    };
    let objects =
        [synced("a", "vault"), synced("b", "vault"), synced("c", "aws"), certificate("d"), ingress("e"), ingress("f")];
    let found = findings("--waiter argocd", &objects);
    let groups: Vec<&str> = found.iter().map(|finding| finding["group"].as_str().unwrap()).collect();
    let vault = "external-readiness: ExternalSecret of ClusterSecretStore/vault";
    let aws = "external-readiness: ExternalSecret of ClusterSecretStore/aws";
    let edge = "optional-status: Ingress of class edge";
    assert_eq!(groups, [vault, vault, aws, "external-readiness: Certificate of Issuer/issuer", edge, edge]);

    let configuration = tempfile::NamedTempFile::new().unwrap();
    for finding in &found {
        std::fs::write(configuration.path(), format!("version: 1\n{}\n", finding["configuration"].as_str().unwrap()))
            .unwrap();
        let left = findings(&format!("--waiter argocd --config {}", configuration.path().display()), &objects);
        assert!(left.len() == found.len() - 1 && !left.contains(finding), "{finding}");
    }
}

/// The waiters under which `objects` get an error or a warning.
fn stuck_under(objects: &[Value]) -> Vec<&'static str> {
    let waiters = ["helm3", "helm4", "flux-helm", "flux-kustomize", "argocd", "kapp"];
    waiters.into_iter().filter(|waiter| !faults(waiter, objects).is_empty()).collect()
}

#[test]
fn an_address_holds_only_the_waiters_that_read_it() {
    assert_eq!(stuck_under(&[load_balancer("edge")]), ["helm3", "argocd", "kapp"]);
    assert_eq!(stuck_under(&[ingress("web")]), ["argocd"]);
    assert_eq!(
        stuck_under(&[load_balancer("edge").with("spec.externalIPs", json!(["192.0.2.1"]))]),
        ["argocd", "kapp"]
    );
    assert_eq!(stuck_under(&[service("web")]), NONE);
}

#[test]
fn facts_make_a_missing_address_an_error_or_nothing() {
    let published = |published: bool| facts(json!({"addresses": [{"kind": "Service", "published": published}]}));
    let ((_never, never), (_always, always)) = (published(false), published(true));
    assert_eq!(faults("helm3", &[load_balancer("edge")]), ["warning optional-status Service/edge"]);
    assert_eq!(faults(&format!("helm3 {never}"), &[load_balancer("edge")]), ["error optional-status Service/edge"]);
    assert_eq!(faults(&format!("helm3 {always}"), &[load_balancer("edge")]), NONE);
}

#[test]
fn an_ingress_whose_class_publishes_is_waited_for() {
    let (_file, argument) = facts(json!({"addresses": [{"kind": "Ingress", "class": "edge", "published": true}]}));
    assert_eq!(rendered(&format!("argocd {argument}"), &[ingress("web")]), [ingress("web")]);
}

#[test]
fn saying_ready_outright_ends_the_warning() {
    assert_eq!(faults("helm3", &[load_balancer("edge").annotated("waitlint/wait", "ready")]), NONE);
    assert_eq!(faults("helm4 --policy Certificate=ready", &[certificate("web")]), NONE);
}

#[test]
fn a_status_with_no_class_is_noted_under_every_waiter() {
    let found = findings("--waiter all", &[object("configuration.konghq.com/v1", "KongPlugin", "limit")]);
    assert_eq!(found.iter().map(brief).collect::<Vec<_>>(), ["note classless-status KongPlugin/limit"]);
    assert_eq!(found[0]["waiters"].as_array().unwrap().len(), 6);
}

#[test]
fn a_claim_with_no_class_is_reported_only_on_evidence() {
    let claim = volume_claim("data");
    let user = deployment("web").pod("volumes", json!([{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]));
    let default = |name| storage_class(name).annotated("storageclass.kubernetes.io/is-default-class", "true");
    let objects = vec![claim, user.with("spec.strategy.type", "Recreate".into())];
    assert_eq!(everything("helm4", &objects), NONE);
    assert_eq!(everything("helm4", &and(objects.clone(), default("a"))), NONE);
    assert_eq!(
        faults("helm4", &and(and(objects.clone(), default("a")), default("b"))),
        ["warning classless-status PersistentVolumeClaim/data"]
    );
    let (_file, none) = facts(json!({"classes": {"StorageClass": []}}));
    assert_eq!(faults(&format!("helm4 {none}"), &objects), ["error classless-status PersistentVolumeClaim/data"]);
}

#[test]
fn outside_readiness_holds_kstatus_on_an_upgrade() {
    assert_eq!(stuck_under(&[tenant_gateway()]), ["helm4", "flux-helm", "flux-kustomize"]);
    assert!(
        findings("--waiter helm4", &[tenant_gateway()])[0]["message"]
            .as_str()
            .unwrap()
            .starts_with("On an upgrade, Helm 4")
    );
}

#[test]
fn a_certificate_is_external_unless_its_issuer_signs_alone() {
    let issuer = |spec| object("cert-manager.io/v1", "Issuer", "issuer").with("spec", spec);
    assert_eq!(faults("argocd", &[certificate("web")]), ["warning external-readiness Certificate/web"]);
    assert_eq!(faults("argocd", &[certificate("web"), issuer(json!({"selfSigned": {}}))]), NONE);
    assert!(
        faults("argocd", &[certificate("web"), issuer(json!({"acme": {}}))])
            .contains(&"warning external-readiness Certificate/web".to_owned())
    );
}

#[test]
fn a_moment_of_failure_matters_only_where_the_waiter_gives_up() {
    let unnamed =
        object("serving.knative.dev/v1", "Service", "hello").pod("containers", json!([{"image": "example.com/app"}]));
    let named = unnamed.clone().with("spec.template.metadata.name", "hello-v2".into());
    assert_eq!(stuck_under(&[unnamed]), NONE);
    assert_eq!(stuck_under(std::slice::from_ref(&named)), ["argocd"]);

    let snippet = findings("--waiter argocd", std::slice::from_ref(&named))[0]["snippet"].as_str().unwrap().to_owned();
    let settings = object("v1", "ConfigMap", "argocd-cm").with("data", read(&snippet)[0]["data"].clone());
    assert_eq!(everything("argocd", &[named, settings]), NONE);
}

#[test]
fn a_mistyped_annotation_is_reported() {
    for (key, value) in [("waitlint/wait", "never"), ("waitlint/wiat", "skip"), ("waitlint/ready", "status.(")] {
        assert_eq!(
            faults("helm4", &[secret("key").annotated(key, value)]),
            ["warning invalid-annotation Secret/key"],
            "{key}"
        );
    }
}
