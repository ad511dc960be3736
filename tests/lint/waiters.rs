//! Which waiter is meant where none is named.

use serde_json::{Value, json};

use crate::harness::*;
use crate::support::{run, waitlint};

fn waiters_of(objects: &[Value]) -> Value {
    findings("", &and(objects.to_vec(), secret("key").annotated("waitlint/wait", "?")))[0]["waiters"].clone()
}

#[test]
fn the_input_implies_its_waiter() {
    assert_eq!(waiters_of(&[secret("s").annotated(WAVE, "1")]), json!(["argocd"]));
    assert_eq!(waiters_of(&[json!({"apiVersion": "kapp.k14s.io/v1alpha1", "kind": "Config"})]), json!(["kapp"]));
    assert_eq!(waiters_of(&[object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "r")]), json!(["flux-kustomize"]));
    assert_eq!(waiters_of(&[]), json!(["helm3", "helm4", "flux-kustomize", "argocd"]));
}

#[test]
fn a_guess_names_no_tool_that_the_repository_does_not_use() {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, object: Value| {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, yaml(&[object])).unwrap();
    };
    let blamed = || {
        let found = run(waitlint(&["check", "--format=json", "."]).current_dir(folder.path()), "").json();
        let mut found = found["findings"].as_array().unwrap().iter();
        let finding = found.find(|finding| finding["rule"] == "optional-status").unwrap();
        (finding["severity"].clone(), finding["waiters"].clone())
    };
    write("spare/edge.yaml", load_balancer("edge"));
    assert_eq!(blamed(), (json!("warning"), json!(["helm3", "argocd"])));
    let source = json!({"repoURL": "https://git.example/other.git", "path": "shop"});
    write("apps/shop.yaml", object("argoproj.io/v1alpha1", "Application", "shop").with("spec.source", source));
    assert_eq!(blamed(), (json!("warning"), json!(["argocd"])));
}

#[test]
fn no_lever_is_written_on_a_guess() {
    let text = yaml(&[ingress("web"), tenant_gateway()]);
    assert_eq!(run(&mut waitlint(&["--unsafe-fixes"]), &text).expect_code(0).stdout, text);
    let as_plugin = run(waitlint(&[]).env("ARGOCD_APP_NAME", "shop"), &text).expect_code(0).stdout;
    assert!(as_plugin.contains("ignore-healthcheck"));
}

#[test]
fn a_guess_is_an_error_only_where_all_agree() {
    let paused = findings("", &[deployment("web").with("spec.paused", true.into())]);
    assert!(paused.iter().map(brief).any(|line| line == "warning paused-object Deployment/web"));

    let class = storage_class("lazy").with("volumeBindingMode", "WaitForFirstConsumer".into());
    let claim = volume_claim("data").with("spec.storageClassName", "lazy".into());
    assert_eq!(
        findings("", &[class, claim]).iter().map(brief).collect::<Vec<_>>(),
        ["error unbound-claim PersistentVolumeClaim/data"]
    );
}

#[test]
fn fields_of_the_wrong_type_break_nothing() {
    let mut whole = and(webhook("example.com", "widgets", json!({})), widget());
    whole.extend([
        certificate("c"),
        load_balancer("l"),
        ingress("i"),
        job("j").mounting("c").annotated(HOOK, "pre-install"),
    ]);
    for junk in [json!(null), json!(-1), json!("text"), json!([[]]), json!({"a": 1})] {
        for key in ["spec", "metadata", "webhooks", "status"] {
            let broken: Vec<Value> =
                whole.iter().flat_map(|object| [object.clone(), object.clone().with(key, junk.clone())]).collect();
            let ran = run(&mut waitlint(&["--waiter", "all", "--unsafe-fixes", "--policy", "*=skip"]), yaml(&broken))
                .expect_code(0);
            assert_eq!(read(&ran.stdout).len(), broken.len());
        }
    }
}

#[test]
fn a_flux_object_owns_the_input_only_where_the_input_shows_it() {
    let release = object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "r").with("spec.interval", "5m".into());
    let kustomization = object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "k").with("spec.wait", true.into());
    let listing =
        kustomization.clone().with("spec", json!({"healthChecks": [{"kind": "TenantGateway", "name": "main"}]}));
    let is_fixed = |waiter: &str, owner: &Value| {
        rendered(waiter, &[owner.clone(), tenant_gateway()])[0]["spec"]["healthCheckExprs"].is_array()
    };
    assert!(is_fixed("flux-helm", &release) && is_fixed("flux-kustomize", &listing));
    assert!(!is_fixed("flux-kustomize", &release) && !is_fixed("flux-kustomize", &kustomization));

    let child = format!("# Source: parent/templates/all.yaml\n{}", yaml(&[release, tenant_gateway()]));
    assert_eq!(run(&mut waitlint(&["--waiter", "flux-helm"]), &child).stdout, child);
}
