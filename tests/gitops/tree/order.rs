//! What must come before what, across deploys.

use crate::argocd::{URL, application};
use crate::repository::{CONFIG_MAP, Repository, bare_release, kustomization};
use crate::tree_rules::{bootstrapped, example};

const CERTIFICATE: &str = "apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: web}\n";

fn of_rule(repository: &Repository, rule: &str) -> Vec<String> {
    repository.check().outline().into_iter().filter(|line| line.contains(rule)).collect()
}

#[test]
fn a_custom_resource_must_come_after_its_crd() {
    let repository = example("resource-before-its-crd");
    let outline = |operator: &str, shop: &str| {
        repository.write(
            "clusters/prod/all.yaml",
            &(kustomization("operator", "./operator", operator) + &kustomization("shop", "./shop", shop)),
        );
        of_rule(&repository, "before-its-crd")
    };
    assert_eq!(outline("", "dependsOn: [{name: operator}]"), [""; 0]);
    assert_eq!(outline("dependsOn: [{name: shop}]", ""), ["error resource-before-its-crd orders"]);
    assert_eq!(outline("", "retryInterval: 1m"), ["note resource-before-its-crd orders"]);
    assert_eq!(outline("", ""), ["note resource-before-its-crd orders"]);
    repository.write("bootstrap/crds.sh", "kubectl apply -f operator\n");
    assert_eq!(outline("", ""), [""; 0]);
}

#[test]
fn a_sync_wave_before_the_operators_is_a_deadlock_once_waves_wait() {
    let in_wave = |application: String, wave: u8| {
        application.replace("namespace: argocd", &format!("annotations: {{argocd.argoproj.io/sync-wave: '{wave}'}}"))
    };
    let outline = |wave: u8, settings: &str| {
        let operator = application(
            "operator",
            "source: {repoURL: charts.invalid/shelf, chart: cert-manager, targetRevision: 1.0.0}",
        );
        let user = application("user", &format!("source: {{{URL}, path: user}}"));
        let repository = Repository::new(&[
            ("root.yaml", &application("root", &format!("source: {{{URL}, path: apps}}"))),
            ("apps/all.yaml", &(in_wave(operator, wave) + &in_wave(user, 1))),
            ("user/it.yaml", CERTIFICATE),
            ("install/values.yaml", settings),
        ]);
        of_rule(&repository, "before-its-crd")
    };
    let waiting = "cm: {resource.customizations.health.argoproj.io_Application: return obj.status.health}\n";
    assert_eq!(outline(2, waiting), ["warning resource-before-its-crd web"]);
    assert_eq!(outline(0, waiting), [""; 0]);
    assert_eq!(outline(2, "cm: {}\n"), [""; 0]);
}

#[test]
fn a_chart_that_cannot_be_had_brings_crds_by_its_name() {
    let release = bare_release("certs", "chartRef: {kind: OCIRepository, name: cert-manager}");
    let files = [("infra/it.yaml", &*format!("{CERTIFICATE}{release}"))];
    let beside = |owners: &str| of_rule(&bootstrapped(owners, &files), "beside-its-crd");
    assert_eq!(beside(&kustomization("infra", "./infra", "")), ["warning resource-beside-its-crd web"]);
    let crds =
        kustomization("crds", "./theirs", "").replace("GitRepository, name: flux-system", "OCIRepository, name: crds");
    assert_eq!(beside(&(kustomization("infra", "./infra", "dependsOn: [{name: crds}]") + &crds)), [""; 0]);
}

#[test]
fn a_cycle_may_run_through_a_source_but_not_through_the_bootstraps() {
    let source = |name: &str| {
        format!(
            "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: {name}, namespace: flux-system}}\n"
        )
    };
    let outline = |name: &str| {
        let user = kustomization("user", "./plain", "").replace("name: flux-system}", &format!("name: {name}}}"));
        let owners = user + &kustomization("sources", "./sources", "dependsOn: [{name: user}]");
        bootstrapped(&owners, &[("sources/it.yaml", &source(name))]).check().outline()
    };
    assert_eq!(outline("other"), ["warning depends-on-cycle sources"]);
    assert_eq!(outline("flux-system"), [""; 0]);
}

#[test]
fn a_cycle_may_run_through_a_secret_that_a_releases_values_name() {
    let outline = |reference: &str| {
        let release = bare_release(
            "proxy",
            &format!(
                "chartRef: {{kind: OCIRepository, name: proxy}}\nvalues: {{env: [{{valueFrom: {{secretKeyRef: {reference}}}}}]}}"
            ),
        );
        let owners = kustomization("proxy", "./proxy", "wait: true")
            + &kustomization("settings", "./settings", "dependsOn: [{name: proxy}]");
        let secret = "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\nmetadata: {name: login, namespace: flux-system}\nspec: {target: {name: login}}\n";
        of_rule(&bootstrapped(&owners, &[("proxy/it.yaml", &release), ("settings/it.yaml", secret)]), "cycle")
    };
    assert_eq!(outline("{name: login}"), ["warning depends-on-cycle settings"]);
    assert_eq!(outline("{name: login, optional: true}"), [""; 0]);
    assert_eq!(outline("{name: other}"), [""; 0]);
}

#[test]
fn a_namesake_in_another_namespace_is_no_cycle() {
    let owner = kustomization("shop", "./plain", "dependsOn: [{name: shop, namespace: databases}]")
        .replace(", namespace: flux-system", "");
    assert_eq!(of_rule(&Repository::new(&[("it.yaml", &owner), ("plain/it.yaml", CONFIG_MAP)]), "cycle"), [""; 0]);
}

#[test]
fn a_dependency_counts_only_if_it_waits_for_what_it_deploys() {
    let repository = example("unwaited-dependency");
    assert_eq!(repository.check().outline(), ["warning unwaited-dependency database"]);
    let file = "clusters/prod/releases.yaml";
    repository.write(file, &repository.read(file).replace("disableWait: true", "disableWait: false"));
    assert_eq!(repository.check().outline(), [""; 0]);
}

#[test]
fn a_dependency_whose_file_no_overlay_takes_in_is_missing() {
    let repository = Repository::new(&[
        ("clusters/prod/kustomization.yaml", "resources: [apps.yaml]\n"),
        ("clusters/prod/apps.yaml", &kustomization("apps", "./plain", "dependsOn: [{name: restore}]")),
        ("clusters/prod/restore.yaml", &kustomization("restore", "./plain", "")),
        ("plain/it.yaml", CONFIG_MAP),
    ]);
    assert_eq!(
        repository.check().assert_says("no kustomization.yaml takes this in").outline(),
        ["warning missing-dependency apps"]
    );
}
