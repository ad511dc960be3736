//! Is the write accepted?

use serde_json::{Value, json};

use super::{Change, after, claim, flow, running};
use crate::harness::{
    Build, NONE, deployment, faults, job, object, rendered, secret, service, widget, widget_crd, workload,
};

fn with_claims(size: &str, extra: &str) -> Value {
    let template = format!(
        "[{{metadata: {{name: data}}, spec: {{{extra} accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}}}]"
    );
    workload("StatefulSet", "db").with("spec.volumeClaimTemplates", flow(&template))
}

#[test]
fn a_fixed_field_may_not_change() {
    let binding = |role: &str| {
        object("rbac.authorization.k8s.io/v1", "RoleBinding", "b")
            .with("roleRef", json!({"kind": "Role", "name": role}))
    };
    let frozen =
        |value: &str| object("v1", "ConfigMap", "c").with("immutable", true.into()).with("data.a", value.into());
    let data = |size: &str| claim("data", "ReadWriteMany").with("spec.resources.requests.storage", size.into());
    for (old, new) in [
        (with_claims("1Gi", ""), with_claims("2Gi", "")),
        (binding("one"), binding("two")),
        (frozen("one"), frozen("two")),
        (data("2Gi"), data("1Gi")),
        (service("web"), service("web").with("spec.clusterIP", "None".into())),
        (secret("key"), secret("key").with("type", "example.com/key".into())),
    ] {
        let found = after(&[old]).faults("kapp", std::slice::from_ref(&new));
        assert!(matches!(&found[..], [only] if only.starts_with("error immutable-field")), "{new}: {found:?}");
    }
}

#[test]
fn what_is_stored_alike_is_no_change() {
    let data = |size: &str| claim("data", "ReadWriteMany").with("spec.resources.requests.storage", size.into());
    let plain = |value: &str| object("v1", "ConfigMap", "c").with("data.a", value.into());
    for (old, new) in [
        (with_claims("1Gi", ""), with_claims("1024Mi", "volumeMode: Filesystem, selector: {},")),
        (data("1Gi"), data("2Gi")),
        (plain("one"), plain("two")),
        (secret("key"), secret("key").with("type", "Opaque".into())),
        (service("web").with("spec.clusterIP", "10.0.0.9".into()), service("web")),
    ] {
        assert_eq!(after(&[old]).faults("kapp", std::slice::from_ref(&new)), NONE, "{new}");
    }
}

#[test]
fn a_secrets_values_are_never_shown() {
    let frozen = |value: &str| secret("key").with("immutable", true.into()).with("stringData.a", value.into());
    let found = Value::from(after(&[frozen("hunter1")]).findings("helm4", &[frozen("hunter2")])).to_string();
    assert!(found.contains("immutable-field") && !found.contains("hunter"), "{found}");
}

#[test]
fn a_crd_holds_fields_fixed_in_the_input_and_in_the_facts() {
    let spec = "{type: object, properties: {size: {type: integer}, region: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}}";
    let crd = widget_crd(json!({"properties": {"spec": flow(spec)}}));
    let widget = |region: &str, size: u64| widget().with("spec", json!({"region": region, "size": size}));
    let change = after(&[crd.clone(), widget("north", 1)]);
    assert_eq!(change.faults("argocd", &[crd.clone(), widget("south", 1)]), ["error immutable-field Widget/zed"]);
    assert_eq!(change.faults("argocd", &[crd.clone(), widget("north", 2)]), NONE);
    let by_facts = Change { cluster: vec![crd], ..after(&[widget("north", 1)]) };
    assert_eq!(by_facts.faults("argocd", &[widget("south", 1)]), ["error immutable-field Widget/zed"]);
}

#[test]
fn one_revision_shows_a_version_in_a_fixed_field() {
    let labelled = |name: &str| job(name).with("spec.template.metadata.labels", flow("{helm.sh/chart: shop-1.2.0}"));
    assert_eq!(faults("helm3", &[labelled("seed")]), ["warning immutable-field Job/seed"]);
    assert_eq!(faults("helm3", &[labelled("seed-7")]), NONE);
    assert_eq!(faults("helm3", &[labelled("seed").annotated("helm.sh/hook", "pre-upgrade")]), NONE);
    let forced = rendered("flux-kustomize --unsafe-fixes", &[labelled("seed")]);
    assert_eq!(forced[0]["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/force"], "enabled");
}

#[test]
fn recreate_is_refused_only_over_a_defaulted_rolling_update_and_server_side() {
    let recreate = [deployment("web").with("spec.strategy.type", "Recreate".into())];
    assert_eq!(after(&[deployment("web")]).faults("helm4", &recreate), ["error immutable-field Deployment/web"]);
    assert_eq!(after(&[deployment("web")]).faults("helm3", &recreate), NONE);
    assert_eq!(
        after(&[deployment("web").with("spec.strategy.rollingUpdate.maxSurge", 1.into())]).faults("helm4", &recreate),
        NONE
    );
}

#[test]
fn an_invalid_object_is_refused() {
    for invalid in [
        object("apps/v1", "Deploymnet", "web"),
        object("v1", "Ingress", "web"),
        object("batch/v1", "Workflow", "web"),
        object("policy/v1", "PodSecurityPolicy", "web"),
        job(&"a".repeat(64)),
        deployment("web").with("spec.selector.matchLabels.tier", "front".into()),
        running(deployment("web"), "volumeMounts: [{name: data, mountPath: /data}]"),
        running(deployment("web"), "resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}"),
        object("v1", "ConfigMap", "big").with("data.a", "a".repeat(1_100_000).into()),
    ] {
        let found = faults("helm3", &[invalid]);
        assert!(matches!(&found[..], [only] if only.starts_with("error refused-object")), "{found:?}");
    }
    assert_eq!(faults("helm3", &[object("batch/v1beta1", "CronJob", "old")]), ["warning refused-object CronJob/old"]);
    assert_eq!(faults("helm3", &[object("v1", "Config", "kube"), object("skaffold/v2", "Config", "build")]), NONE);
}

#[test]
fn client_side_apply_has_a_limit_of_its_own() {
    let field = |index: usize| (format!("option{index}"), json!({"type": "string", "description": "word ".repeat(80)}));
    let crd = |fields: usize| widget_crd(json!({"properties": (0..fields).map(field).collect::<Value>()}));
    for (fields, expected) in [(100, 0), (570, 0), (600, 1), (900, 1)] {
        assert_eq!(crd(fields).to_string().len() > 262_144, expected == 1);
        assert_eq!(faults("argocd", &[crd(fields)]).len(), expected, "{fields}");
    }
    assert_eq!(faults("flux-kustomize", &[crd(900)]), NONE);
    assert_eq!(faults("argocd", &rendered("argocd --unsafe-fixes", &[crd(900)])), NONE);
}

#[test]
fn a_project_limits_kinds_and_namespaces() {
    let check = |project: &str, objects: &[Value]| {
        let folder = tempfile::tempdir().unwrap();
        let application = "{project: retail, source: {repoURL: 'https://git.example.com/shop', path: shop}, destination: {namespace: shop}}";
        let owners = [
            object("argoproj.io/v1alpha1", "AppProject", "retail").with("spec", flow(project)),
            object("argoproj.io/v1alpha1", "Application", "shop").with("spec", flow(application)),
        ];
        for (name, objects) in [("apps", &owners[..]), ("shop", objects), (".git", &[])] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
            std::fs::write(folder.path().join(name).join("all.yaml"), crate::harness::yaml(objects)).unwrap();
        }
        let ran = crate::support::run(
            crate::support::waitlint(&["check", "--format", "json", "shop"]).current_dir(folder.path()),
            "",
        );
        ran.json()["findings"].as_array().unwrap().iter().map(crate::harness::brief).collect::<Vec<String>>()
    };
    let role = [object("rbac.authorization.k8s.io/v1", "ClusterRole", "reader"), secret("key")];
    assert_eq!(check("{destinations: [{namespace: 'sh*'}]}", &role), ["error refused-object ClusterRole/reader"]);
    let open = "clusterResourceWhitelist: [{group: '*', kind: '*'}]";
    assert_eq!(check(&format!("{{{open}, destinations: [{{namespace: '*'}}]}}"), &role), NONE);
    assert_eq!(
        check(&format!("{{{open}, destinations: [{{namespace: depot}}]}}"), &role),
        ["error refused-object Secret/key"]
    );
}

#[test]
fn a_project_limits_the_destination_and_the_sources_of_an_application() {
    let check = |namespace: &str, repository: &str| {
        let project =
            format!("{{sourceRepos: ['{repository}'], destinations: [{{server: '*', namespace: {namespace}}}]}}");
        let application = "{project: retail, source: {repoURL: 'https://Git.example.com/shop.git', chart: shop}, \
            destination: {server: 'https://kubernetes.default.svc', namespace: shop}}";
        let project = object("argoproj.io/v1alpha1", "AppProject", "retail").with("spec", flow(&project));
        faults(
            "argocd",
            &[project, object("argoproj.io/v1alpha1", "Application", "shop").with("spec", flow(application))],
        )
    };
    for repository in ["*", "https://git.example.com/*", "https://git.example.com/shop", "!https://example.org/*"] {
        assert_eq!(check("shop", repository), NONE, "{repository}");
    }
    assert_eq!(check("depot", "*"), ["error refused-object Application/shop"]);
    assert_eq!(check("shop", "https://git.example.com/depot"), ["warning refused-object Application/shop"]);
}
