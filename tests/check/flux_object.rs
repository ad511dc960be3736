//! `--flux-object`.

use crate::repository::*;

const GATEWAY: &str =
    "apiVersion: gateway.cozystack.io/v1alpha1\nkind: TenantGateway\nmetadata:\n  name: edge\nspec: {}\n";
const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: gateway # The tenant's own.
  namespace: tenant
spec:
  interval: 5m
  chartRef: {kind: OCIRepository, name: gateway}
  values:
    enabled: true
";
const KUSTOMIZATION: &str =
    "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata:\n  name: apps\nspec:\n  wait: true\n";

#[test]
fn the_fix_for_piped_output_lands_in_the_flux_object() {
    let repository = Repository::new();
    repository.write("release.yaml", RELEASE);
    let args = ["--fix", "--flux-object", "release.yaml", "--format", "json", "-"];
    let first = repository.pipe(&args, GATEWAY).expect_code(0);
    assert_eq!(first.json()["findings"][0]["waiters"], serde_json::json!(["flux-helm"]));
    let fixed = repository.read("release.yaml");
    assert!(fixed.contains("healthCheckExprs") && fixed.contains("# The tenant's own."), "{fixed}");
    assert_eq!(findings(&repository.pipe(&args, GATEWAY)), NONE);
    assert_eq!(repository.read("release.yaml"), fixed);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_is_rendered_with_the_object_s_values() {
    let repository = Repository::new();
    repository
        .write("release.yaml", RELEASE)
        .chart("chart", "chart", "")
        .write("chart/templates/gateway.yaml", format!("{{{{ if .Values.enabled }}}}\n{GATEWAY}{{{{ end }}}}\n"));
    let found = findings(&repository.check(&["--flux-object", "release.yaml", "--format", "json", "chart"]));
    assert!(matches!(found.as_slice(), [only] if only.starts_with("chart/templates/gateway.yaml:")), "{found:?}");
}

#[test]
fn a_file_with_no_flux_object_or_with_two_is_refused() {
    let repository = Repository::new();
    repository.write("none.yaml", config_map("settings")).write("two.yaml", format!("{RELEASE}---\n{KUSTOMIZATION}"));
    let refusal = |args: &[&str]| repository.pipe(args, GATEWAY).expect_code(2).stderr;
    assert_says(&refusal(&["--flux-object", "none.yaml"]), "holds no HelmRelease or Flux Kustomization");
    assert_says(&refusal(&["--flux-object", "two.yaml"]), "HelmRelease/gateway, Kustomization/apps");
    assert_says(&refusal(&["--flux-object", "two.yaml", "--waiter", "kapp"]), "which --waiter leaves out");
    assert_says(&refusal(&["--flux-object", "missing.yaml"]), "missing.yaml");
    let picked =
        repository.pipe(&["--flux-object", "two.yaml", "--waiter", "flux-kustomize", "--format", "json"], GATEWAY);
    assert_eq!(picked.json()["findings"][0]["waiters"], serde_json::json!(["flux-kustomize"]));
}
