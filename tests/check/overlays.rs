//! Overlays, built with the real kustomize and kubectl.

use crate::repository::*;
use crate::support;
use crate::support::tools::{Helm, tool};

/// A field that waitlint's own builder leaves to kustomize.
const NEEDS_KUSTOMIZE: &str = "replacements: [{source: {kind: Service}, targets: [{select: {kind: None}}]}]\n";

fn two_overlays(base: &str) -> Repository {
    let repository = Repository::new();
    repository.write("base/kustomization.yaml", "resources: [edge.yaml]\n").write("base/edge.yaml", base);
    for name in ["dev", "prod"] {
        repository.write(
            &format!("overlays/{name}/kustomization.yaml"),
            format!("namePrefix: {name}-\nresources: [../../base]\n"),
        );
    }
    repository
}

#[test]
fn a_finding_in_a_shared_base_is_reported_once() {
    let repository = two_overlays(&load_balancer("edge"));
    assert_eq!(repository.findings(&["."]), ["base/edge.yaml:6 optional-status dev-edge"]);
    assert_says(&repository.check(&["--waiter", "helm3", "."]).stdout, "built in overlays/dev, overlays/prod");
}

#[test]
fn a_named_part_lints_the_overlays_that_it_reaches() {
    let repository = two_overlays(&load_balancer("edge"));
    assert_eq!(repository.findings(&["base/edge.yaml"]), ["base/edge.yaml:6 optional-status dev-edge"]);
    assert_eq!(
        repository.findings(&["overlays/prod/kustomization.yaml"]),
        ["base/edge.yaml:6 optional-status prod-edge"]
    );
    assert_eq!(repository.findings(&["overlays/prod"]), ["base/edge.yaml:6 optional-status prod-edge"]);
    assert_eq!(repository.findings(&["base"]), ["base/edge.yaml:6 optional-status edge"]);
}

#[test]
fn a_base_that_every_overlay_cures_is_not_judged_alone() {
    let repository = two_overlays(&load_balancer("edge"));
    repository
        .write(
            "internal/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: type.yaml}]\n",
        )
        .write("internal/type.yaml", load_balancer("edge").replace("LoadBalancer", "ClusterIP"));
    for name in ["dev", "prod"] {
        repository.write(
            &format!("overlays/{name}/kustomization.yaml"),
            "resources: [../../base]\ncomponents: [../../internal]\n",
        );
    }
    assert_eq!(repository.findings(&["."]), NONE);
}

#[test]
fn a_field_that_a_patch_sets_points_at_the_patch() {
    let repository = two_overlays(&load_balancer("edge").replace("LoadBalancer", "ClusterIP"));
    repository
        .write("overlays/prod/kustomization.yaml", "resources: [../../base]\npatches: [{path: public.yaml}]\n")
        .write("overlays/prod/public.yaml", load_balancer("edge"));
    assert_eq!(repository.findings(&["."]), ["overlays/prod/public.yaml:6 optional-status edge"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn kubectl_serves_where_kustomize_is_missing() {
    let repository = two_overlays(&load_balancer("edge"));
    repository.write(
        "overlays/dev/kustomization.yaml",
        format!("namePrefix: dev-\nresources: [../../base]\n{NEEDS_KUSTOMIZE}"),
    );
    repository.tool("kubectl", &format!("echo \"$1\" > .git/verb\nexec {} \"$@\"", tool("kubectl").display()));
    let mut command = repository.command(Helm::V4, &["--waiter", "helm3", "--format", "json", "overlays/dev"]);
    let ran = support::run(command.env("PATH", repository.path(".git/bin")), "");
    assert_eq!(findings(&ran), ["base/edge.yaml:6 optional-status dev-edge"]);
    assert_eq!(repository.read(".git/verb"), "kustomize\n");
}

#[test]
fn a_plain_overlay_needs_neither_tool() {
    let repository = two_overlays(&load_balancer("edge"));
    let mut command = repository.command(Helm::V4, &["--waiter", "helm3", "--format", "json", "."]);
    let ran = support::run(command.env("PATH", "/nonexistent"), "");
    assert_eq!(findings(&ran), ["base/edge.yaml:6 optional-status dev-edge"]);
}

#[test]
fn a_remote_resource_is_never_fetched() {
    let repository = two_overlays(&load_balancer("edge"));
    repository
        .write("base/kustomization.yaml", "resources: [edge.yaml, 'https://user:token@example.invalid/app.yaml']\n")
        .tool("kustomize", "touch .git/ran");
    let ran = repository.report(&["overlays/dev"]).expect_code(0);
    assert_says(&unchecked(&ran).concat(), "overlays/dev: it includes https://example.invalid/app.yaml, and waitlint");
    assert_eq!(findings(&ran), ["base/edge.yaml:6 optional-status dev-edge"]);
    assert!(!repository.path(".git/ran").exists());
}

#[test]
fn overlays_that_take_each_other_in_are_refused() {
    let repository = Repository::new();
    repository
        .write("a/kustomization.yaml", "resources: [../b]\n")
        .write("b/kustomization.yaml", "resources: [../a]\n");
    let ran = repository.report(&["."]);
    assert_eq!(findings(&ran), ["a/kustomization.yaml:1 refused-deploy a"]);
    assert_says(&ran.stdout, "cycle");
}

#[test]
fn a_generator_s_input_need_not_be_yaml() {
    let repository = Repository::new();
    repository
        .write("app/kustomization.yaml", "configMapGenerator:\n  - {name: settings, files: [main=settings.yaml]}\n")
        .write("app/settings.yaml", "port: [%PORT%\n");
    assert_eq!(repository.findings(&["."]), NONE);
}

#[test]
fn a_base_is_fixed_only_if_every_overlay_asks() {
    let repository = two_overlays(&deployment("edge"));
    let one = repository.check(&["--fix", "--waiter", "kapp", "--policy", "Deployment/prod-*=skip", "."]);
    assert_says(&one.stdout, "base/edge.yaml also serves overlays/dev, which does not call for the same change");
    repository.check(&[&FIXING[..], &["--fix", "overlays/prod"]].concat());
    assert_eq!(repository.read("base/edge.yaml"), deployment("edge"));
    repository.check(&[&FIXING[..], &["--fix", "."]].concat()).expect_code(0);
    assert_eq!(repository.read("base/edge.yaml").matches(LEVER).count(), 1);
}
