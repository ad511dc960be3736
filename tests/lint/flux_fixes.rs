//! What `check --fix --flux-object` adds to a HelmRelease or a Kustomization.

use serde_json::{Value, json};

use crate::harness::*;
use crate::support::{run, waitlint};

fn release() -> Value {
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "shop").with("spec.interval", "5m".into())
}

fn kustomization() -> Value {
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "shop").with("spec.wait", true.into())
}

/// The owner's `spec` after the fix, and the errors and warnings that are left.
fn fixed(owner: Value, args: &str, objects: &[Value]) -> (Value, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("owner.yaml");
    std::fs::write(&file, yaml(&[owner])).unwrap();
    let args = format!("--flux-object {} {args}", file.display());
    let fix = || {
        run(waitlint(&["check", "--fix", "-"]).args(args.split_whitespace()), yaml(objects));
        std::fs::read_to_string(&file).unwrap()
    };
    let text = fix();
    assert_eq!(fix(), text, "a second run changed it");
    let left = findings(&args, objects).iter().map(brief).filter(|line| !line.starts_with("note")).collect();
    (read(&text)[0]["spec"].clone(), left)
}

#[test]
fn a_relaxed_kind_gets_the_always_true_expression() {
    let entry = json!([{"apiVersion": "gateway.cozystack.io/v1alpha1", "kind": "TenantGateway", "current": "true"}]);
    let spec = json!({"interval": "5m", "waitStrategy": {"name": "poller"}, "healthCheckExprs": entry});
    assert_eq!(fixed(release(), "", &[tenant_gateway()]), (spec, vec![]));
    assert_eq!(
        fixed(kustomization(), "", &[tenant_gateway()]),
        (json!({"wait": true, "healthCheckExprs": entry}), vec![])
    );
}

#[test]
fn a_policy_for_one_object_leaves_the_rest_of_its_kind_waited_for() {
    let (spec, left) = fixed(release(), "--policy Certificate/a=skip", &[certificate("a"), certificate("b")]);
    let stale = "c.type == 'Ready' && c.?observedGeneration.orValue(metadata.generation) < metadata.generation";
    let [stale, ready] = [stale, "c.type == 'Ready' && c.status == 'True'"]
        .map(|it| format!("status.?conditions.orValue([]).exists(c, {it})"));
    assert_eq!(spec["healthCheckExprs"][0]["current"], format!("metadata.name == 'a' || (!{stale} && {ready})"));
    assert_eq!(left, ["warning external-readiness Certificate/b"]);

    let stuck = deployment("b").mounting("key");
    let objects = [deployment("a"), stuck, secret("key").annotated(HOOK, "post-install")];
    assert_eq!(fixed(release(), "--policy Deployment/a=skip", &objects).1, ["error deadlock Deployment/b"]);
}

#[test]
fn no_expression_covers_objects_that_may_never_get_a_status() {
    let objects = [widget(), object("example.com/v1", "Widget", "other")];
    let (spec, left) = fixed(release(), "--policy Widget/zed=skip --unsafe-fixes", &objects);
    assert_eq!((spec, left), (release()["spec"].clone(), vec!["warning unheeded-policy Widget/zed".to_owned()]));
    assert_eq!(fixed(release(), "--policy Widget=skip", &objects).0["healthCheckExprs"][0]["current"], "true");
}

#[test]
fn an_expression_of_the_user_is_kept() {
    let own = json!([{"apiVersion": "gateway.cozystack.io/v1", "kind": "TenantGateway", "current": "status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"}]);
    let owner = release().with("spec.healthCheckExprs", own);
    assert_eq!(fixed(owner.clone(), "--unsafe-fixes", &[tenant_gateway()]).0, owner["spec"]);
}

#[test]
fn leaving_the_legacy_wait_is_unsafe() {
    let owner = release().with("spec.waitStrategy.name", "legacy".into());
    let args = "--policy Service=skip";
    assert_eq!(fixed(owner.clone(), args, &[load_balancer("edge")]).0, owner["spec"]);
    let poller = json!({"interval": "5m", "waitStrategy": {"name": "poller"}});
    assert_eq!(fixed(owner, &format!("{args} --unsafe-fixes"), &[load_balancer("edge")]), (poller, vec![]));
}

#[test]
fn an_old_controller_gets_no_field_that_it_lacks() {
    let (_file, old) = facts(json!({"flux": {"kustomizeController": "1.4.0"}}));
    let (spec, left) = fixed(kustomization(), &format!("{old} --unsafe-fixes"), &[tenant_gateway()]);
    assert_eq!((spec, left.len()), (kustomization()["spec"].clone(), 1));
}

#[test]
fn an_unreadable_status_gets_the_catalogues_tests() {
    let rollout = object("argoproj.io/v1alpha1", "Rollout", "web").with("spec.replicas", 2.into());
    let (spec, left) = fixed(kustomization(), "", &[rollout]);
    assert_eq!((&spec["healthCheckExprs"][0]["kind"], left), (&json!("Rollout"), vec![]));
}

#[test]
fn a_stricter_check_is_unsafe() {
    let database = [object("postgresql.cnpg.io/v1", "Cluster", "orders").with("spec.instances", 2.into())];
    assert!(fixed(kustomization(), "", &database).0["healthCheckExprs"].is_null());
    assert_eq!(fixed(kustomization(), "--unsafe-fixes", &database).0["healthCheckExprs"][0]["kind"], "Cluster");
}

#[test]
fn an_objects_own_test_becomes_its_branch() {
    let (spec, _) = fixed(kustomization(), "", &[widget().annotated("waitlint/ready", "status.done")]);
    assert!(
        spec["healthCheckExprs"][0]["current"].as_str().unwrap().starts_with("metadata.name == 'zed' ? status.done : ")
    );
}

#[test]
fn an_owner_that_does_not_wait_needs_nothing() {
    let objects = [tenant_gateway()];
    let no_wait = release().with("spec.install.disableWait", true.into()).with("spec.upgrade.disableWait", true.into());
    for owner in [no_wait, kustomization().with("spec.wait", false.into())] {
        assert_eq!(fixed(owner.clone(), "", &objects), (owner["spec"].clone(), vec![]));
    }
    let listing = kustomization().with("spec", json!({"healthChecks": [{"apiVersion": "gateway.cozystack.io/v1alpha1", "kind": "TenantGateway", "name": "main", "namespace": "shop"}]}));
    assert_eq!(fixed(listing, "", &objects).0["healthCheckExprs"][0]["current"], "true");
}

/// Whether the first expression of `spec` passes, holds or fails `object`, by the order in which Flux tries them.
fn verdict(spec: &Value, object: Value) -> String {
    let entry = &spec["healthCheckExprs"][0];
    let probe = object
        .annotated("waitlint/ready", entry["current"].as_str().unwrap())
        .annotated("waitlint/failed", entry["failed"].as_str().unwrap_or("false"))
        .with("apiVersion", "probe.example.com/v1".into());
    let judged = run(&mut waitlint(&["status", "--format=json", "-"]), probe.to_string()).json();
    judged["objects"][0]["state"].as_str().unwrap().to_owned()
}

#[test]
fn a_beta_api_version_gets_no_field_that_it_lacks() {
    let old = |owner: Value, version: &str| owner.with("apiVersion", version.into());
    let (_file, new) = facts(json!({"flux": {"kustomizeController": "1.7.0"}}));
    let owner = old(kustomization(), "kustomize.toolkit.fluxcd.io/v1beta2");
    let left = vec!["warning external-readiness TenantGateway/main".to_owned()];
    assert_eq!(
        fixed(owner.clone(), &format!("{new} --unsafe-fixes"), &[tenant_gateway()]),
        (owner["spec"].clone(), left)
    );

    // Only a controller with Helm 3 inside serves this version, and that reads an address but no custom resource.
    let owner = old(release(), "helm.toolkit.fluxcd.io/v2beta2");
    let (spec, left) =
        fixed(owner.clone(), "--unsafe-fixes --policy Service=skip", &[tenant_gateway(), load_balancer("edge")]);
    assert_eq!((spec, left), (owner["spec"].clone(), vec!["warning optional-status Service/edge".to_owned()]));
}

#[test]
fn each_source_of_the_controllers_version_gives_one_answer() {
    let entry = json!([{"apiVersion": "example.com/v1", "kind": "Widget", "current": "true"}]);
    let objects = vec![release().with("spec.healthCheckExprs", entry), tenant_gateway()];
    assert_eq!(everything("flux-helm", &objects), ["warning external-readiness TenantGateway/main"]);

    let (_file, by_facts) = facts(json!({"flux": {"helmController": "1.4.0"}}));
    let configuration = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(configuration.path(), "version: 1\ngitops: {helmController: 1.4.0}\n").unwrap();
    let by_configuration = format!("--config {}", configuration.path().display());
    let image = json!([{"name": "manager", "image": "ghcr.io/fluxcd/helm-controller:v1.4.0"}]);
    let instance =
        object("fluxcd.controlplane.io/v1", "FluxInstance", "flux").with("spec.distribution.version", "2.7.x".into());
    for (args, evidence) in [
        (by_facts.as_str(), secret("none")),
        (&by_configuration, secret("none")),
        ("", deployment("helm-controller").pod("containers", image)),
        ("", instance),
    ] {
        let mut found = everything(&format!("flux-helm {args}"), &and(objects.clone(), evidence));
        found.retain(|line| !line.contains("unread-status"));
        assert_eq!(found, ["note ignored-health-expression HelmRelease/shop"], "{args}");
    }
}

#[test]
fn an_own_test_joins_the_rest_whatever_its_text() {
    let commented = certificate("c").annotated("waitlint/ready", "has(status.notAfter) // issued once");
    let (spec, _) = fixed(kustomization(), "", &[commented, certificate("b")]);
    let issued = |name: &str| certificate(name).with("status.notAfter", "2030".into());
    assert_eq!([verdict(&spec, issued("c")), verdict(&spec, issued("b"))], ["ready", "pending"]);

    let no_expression = certificate("c").annotated("waitlint/ready", "true) : (true) || (true) ? (true");
    assert_eq!(fixed(kustomization(), "", &[no_expression, certificate("b")]).0, kustomization()["spec"]);
}

#[test]
fn an_expression_leaves_hooks_as_helm_judges_them() {
    let claim = |name: &str| object("v1", "PersistentVolumeClaim", name).with("status.phase", "Pending".into());
    let hook = claim("scratch").annotated(HOOK, "pre-install");
    let (spec, _) = fixed(release(), "--policy PersistentVolumeClaim/backups=skip", &[hook.clone(), claim("backups")]);
    assert_eq!([hook, claim("backups"), claim("other")].map(|it| verdict(&spec, it)), ["ready", "ready", "pending"]);

    let (spec, left) =
        fixed(release(), "--policy Job=skip", &[job("report"), job("r1").annotated(HOOK, "pre-install")]);
    let ended = |outcome: &str| json!({"conditions": [{"type": outcome, "status": "True"}]});
    let hook = |status: Value| job("r2").annotated(HOOK, "pre-upgrade").with("status", status);
    let jobs = [
        hook(json!({})),
        hook(ended("Complete")),
        hook(ended("Failed")),
        job("report").with("status", ended("Failed")),
    ];
    assert_eq!(
        (jobs.map(|it| verdict(&spec, it)), left),
        (["pending", "ready", "failed", "ready"].map(String::from), vec![])
    );
}

#[test]
fn a_class_gets_no_expression_that_would_hold_back_its_controller() {
    let class = object("gateway.networking.k8s.io/v1", "GatewayClass", "edge");
    assert_eq!(fixed(kustomization(), "--unsafe-fixes", std::slice::from_ref(&class)).0, kustomization()["spec"]);
    assert_eq!(fixed(release(), "--unsafe-fixes", &[class]).0["healthCheckExprs"][0]["kind"], "GatewayClass");
}

#[test]
fn an_expression_on_a_class_holds_the_apply_even_with_no_wait() {
    let accepted = "status.conditions.exists(c, c.type == 'Accepted' && c.status == 'True')";
    let entry = json!([{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "GatewayClass", "current": accepted}]);
    let owner = kustomization().with("spec", json!({"healthCheckExprs": entry}));
    let rbac = |kind: &str| object("rbac.authorization.k8s.io/v1", kind, "edge");
    let rule = json!({"apiGroups": ["gateway.networking.k8s.io"], "resources": ["gatewayclasses/status"], "verbs": ["update"]});
    let objects = [
        object("gateway.networking.k8s.io/v1", "GatewayClass", "edge"),
        deployment("edge").pod("serviceAccountName", "edge".into()),
        rbac("ClusterRole").with("rules", json!([rule])),
        rbac("ClusterRoleBinding")
            .with("roleRef", json!({"kind": "ClusterRole", "name": "edge"}))
            .with("subjects", json!([{"kind": "ServiceAccount", "name": "edge", "namespace": "shop"}])),
    ];
    assert_eq!(fixed(owner, "", &objects).1, ["warning deadlock GatewayClass/edge"]);
}

#[test]
fn an_expression_takes_no_condition_of_an_earlier_generation() {
    let gateway = object("gateway.networking.k8s.io/v1", "Gateway", "edge").with("metadata.generation", 2.into());
    let (spec, _) = fixed(kustomization(), "--unsafe-fixes", std::slice::from_ref(&gateway));
    let reported = |kind: &str, status: &str, generation: Value| {
        let condition = json!({"type": kind, "status": status, "reason": "Invalid", "observedGeneration": generation});
        // With this `observedGeneration`, `status` leaves it to the expression to look at the condition's.
        let status = json!({"conditions": [condition], "observedGeneration": 2});
        verdict(&spec, gateway.clone().with("status", status))
    };
    assert_eq!([1, 2].map(|at| reported("Programmed", "True", at.into())), ["pending", "ready"]);
    assert_eq!([1, 2].map(|at| reported("Accepted", "False", at.into())), ["pending", "failed"]);
}

#[test]
fn a_long_expression_takes_several_lines() {
    let found = findings("--waiter flux-kustomize", &[object("gateway.networking.k8s.io/v1", "Gateway", "edge")]);
    let snippet = found[0]["snippet"].as_str().unwrap();
    assert!(snippet.lines().count() > 8 && snippet.lines().all(|line| line.len() <= 120), "{snippet}");
    assert!(!read(snippet)[0]["spec"]["healthCheckExprs"][0]["current"].as_str().unwrap().contains('\n'));
}

#[test]
fn the_named_owners_own_expressions_are_checked() {
    let entry = json!([{"apiVersion": "example.com/v1", "kind": "Widget", "current": "status.size = 1"}]);
    let owner = kustomization().with("spec.healthCheckExprs", entry);
    assert_eq!(fixed(owner, "", &[secret("key")]).1, ["error invalid-health-expression Kustomization/shop"]);
}
