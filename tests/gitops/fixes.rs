//! A fix must land where it takes effect, and on no deploy that does not want it.

use crate::repository::{CONFIG_MAP, GATEWAY, Repository, indented, kustomization, release};

const OWN_ENTRY: &str =
    "healthCheckExprs:\n  # Ours.\n  - {apiVersion: example.com/v1, kind: Queue, current: status.open}";
const OPTIONAL_GATEWAY: &str = "{{ if not .Values.off }}\napiVersion: gateway.cozystack.io/v1alpha1\nkind: TenantGateway\n\
                                metadata: {name: {{ .Values.name | default \"edge\" }} }\n{{ end }}\n";

fn patch(spec: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web, namespace: flux-system}}\nspec:\n{}",
        indented(spec)
    )
}

/// One base release, and for each cluster an overlay with a patch of it.
fn clusters(patches: &[(&str, &str)]) -> Repository {
    let repository = Repository::new(&[
        ("base/kustomization.yaml", "resources: [web.yaml]\n"),
        ("base/web.yaml", &release("web", "./charts/edge", "")),
    ]);
    for (cluster, spec) in patches {
        repository
            .write(&format!("clusters/{cluster}/apps.yaml"), &kustomization("apps", &format!("./{cluster}-apps"), ""));
        repository.write(
            &format!("{cluster}-apps/kustomization.yaml"),
            "resources: [../base]\npatches: [{path: patch.yaml}]\n",
        );
        repository.write(&format!("{cluster}-apps/patch.yaml"), &patch(spec));
    }
    repository.with_chart("charts/edge", &format!("{CONFIG_MAP}---\n{OPTIONAL_GATEWAY}"))
}

#[test]
fn it_is_merged_with_what_is_there() {
    let repository = Repository::new(&[
        ("cluster/apps.yaml", &kustomization("apps", "./apps", &format!("wait: true # for all\n{OWN_ENTRY}"))),
        ("apps/it.yaml", GATEWAY),
    ]);
    let before = repository.read("cluster/apps.yaml");
    assert_eq!(repository.fix(), ["cluster/apps.yaml"]);
    let after = repository.read("cluster/apps.yaml");
    assert!(after.starts_with(&before) && after.contains("TenantGateway") && !after.contains("poller"), "{after}");
    repository.check().assert_clean();
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_goes_to_the_base_once_when_all_clusters_want_it() {
    let repository = clusters(&[("prod", "timeout: 9m"), ("test", "timeout: 1m")]);
    let report = repository.check();
    assert_eq!(report.gateways(), ["edge"]);
    report.assert_says("Deployed in clusters/prod by").assert_says("Deployed in clusters/test by");
    assert_eq!(repository.fix(), ["base/web.yaml"]);
    assert_eq!(repository.read("base/web.yaml").matches("TenantGateway").count(), 1);
    repository.check().assert_clean();
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_goes_to_the_patch_that_would_replace_the_list() {
    let repository = clusters(&[("prod", OWN_ENTRY)]);
    assert_eq!(repository.fix(), ["prod-apps/patch.yaml"]);
    assert!(repository.read("prod-apps/patch.yaml").contains("# Ours."));
    repository.check().assert_clean();
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_is_withheld_where_the_parent_would_undo_it() {
    let patches = format!("patches:\n  - patch: |\n{}", indented(&indented(&indented(&patch(OWN_ENTRY)))));
    let repository = Repository::new(&[
        ("cluster/apps.yaml", &kustomization("apps", "./apps", &patches)),
        ("apps/web.yaml", &release("web", "./charts/edge", "")),
    ])
    .with_chart("charts/edge", GATEWAY);
    assert!(repository.fix().is_empty());
    repository.check().assert_says("a patch or a post-renderer sets the same fields").assert_says("healthCheckExprs:");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_is_made_where_it_changes_nothing_for_the_other_cluster() {
    let repository = clusters(&[("prod", "timeout: 9m"), ("test", "values: {'off': true}")]);
    assert_eq!(repository.fix(), ["base/web.yaml"]);
    repository.check().assert_clean();
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_cluster_that_does_not_want_it_keeps_its_base_as_it_is() {
    let repository = clusters(&[("prod", "timeout: 9m"), ("test", "waitStrategy: {name: legacy}")]);
    assert!(repository.fix().is_empty());
    repository.check().assert_says("base/web.yaml also serves HelmRelease/flux-system/web in clusters/test");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn two_clusters_never_add_two_entries_for_one_kind() {
    let repository = clusters(&[("prod", "values: {name: one}"), ("test", "values: {name: two}")]);
    let certificate = "apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: {{ .Values.name }} }\n\
                       spec: {secretName: tls, issuerRef: {name: outside}}\n";
    repository.write("charts/edge/templates/all.yaml", certificate);
    let before = repository.contents();
    let report =
        repository.check_with(&["--fix", "--policy=Certificate/one=skip", "--policy=Certificate/two=skip", "."]);
    report.assert_says("also serves");
    assert_eq!(repository.contents(), before);
}
