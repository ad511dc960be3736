//! Which part of a GitOps tree a run judges. `tests/gitops` covers how the tree is followed.

use crate::repository::*;

fn kustomization(name: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: {name}
  namespace: flux-system
spec:
  interval: 5m
  prune: true
  wait: true
  path: ./apps/{name}
  sourceRef: {{kind: GitRepository, name: fleet}}
"
    )
}

/// Two Kustomizations, each of which waits on a TenantGateway.
fn fleet() -> Repository {
    let repository = Repository::new();
    for name in ["a", "b"] {
        let gateway =
            format!("apiVersion: gateway.cozystack.io/v1alpha1\nkind: TenantGateway\nmetadata:\n  name: {name}\n");
        repository
            .write(&format!("cluster/{name}.yaml"), kustomization(name))
            .write(&format!("apps/{name}/kustomization.yaml"), format!("resources: [../../bases/{name}]\n"))
            .write(&format!("bases/{name}/kustomization.yaml"), "resources: [gateway.yaml, settings.yaml]\n")
            .write(&format!("bases/{name}/settings.yaml"), crate::base::placed(name))
            .write(&format!("bases/{name}/gateway.yaml"), gateway);
    }
    repository
}

/// The object and the waiters of each `external-readiness` finding.
fn judged(repository: &Repository, args: &[&str]) -> Vec<String> {
    let report = repository.check(&[&["--format", "json"], args].concat()).json();
    let found = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "external-readiness");
    found.map(|finding| format!("{} {}", finding["object"]["name"], finding["waiters"]).replace('"', "")).collect()
}

#[test]
fn what_an_owner_deploys_is_judged_once_by_that_owner() {
    let repository = fleet();
    let wanted = ["a [flux-kustomize]", "b [flux-kustomize]"];
    assert_eq!(judged(&repository, &["."]), wanted);
    repository.write(".waitlint.yaml", "waiters: [helm4]\n");
    assert_eq!(judged(&repository, &["."]), wanted);
    assert_eq!(judged(&repository, &["--waiter", "helm4", "."]), ["a [helm4]", "b [helm4]"]);
}

#[test]
fn a_named_part_brings_its_deploy_and_no_other() {
    let repository = fleet();
    for path in ["cluster/a.yaml", "apps/a", "apps/a/kustomization.yaml", "bases/a/settings.yaml", "bases/a"] {
        assert_eq!(judged(&repository, &[path]), ["a [flux-kustomize]"], "{path}");
    }
}

#[test]
fn a_fix_lands_in_the_owner_of_the_named_file() {
    let repository = fleet();
    let diff = repository.check(&["--diff", "bases/a/gateway.yaml"]).stdout;
    assert!(diff.starts_with("--- a/cluster/a.yaml\n") && diff.matches("healthCheckExprs").count() == 1, "{diff}");
    repository.check(&["--fix", "bases/a/gateway.yaml"]).expect_code(0);
    assert!(repository.read("cluster/a.yaml").contains("healthCheckExprs"));
    assert_eq!(repository.read("cluster/b.yaml"), kustomization("b"));
    assert_eq!(judged(&repository, &["."]), ["b [flux-kustomize]"]);
}

#[test]
fn an_ignore_for_the_tree_is_not_unused_where_the_tree_was_not_followed() {
    let repository = fleet();
    repository.write("cluster/a.yaml", format!("# waitlint: ignore dangling-health-check\n{}", kustomization("a")));
    let unused = |args: &[&str]| repository.check(args).stdout.contains("unused-ignore");
    assert!(unused(&["."]));
    assert!(!unused(&["--waiter", "helm4", "."]));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_named_template_that_breaks_its_deploy_is_an_error_of_that_deploy() {
    let repository = Repository::new();
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec:\n  \
                       project: default\n  source: {repoURL: 'https://example.com/fleet', path: web}\n";
    repository.write("apps/web.yaml", application).chart("web", "web", "");
    repository.write("web/templates/edge.yaml", config_map("edge")).write("web/templates/_own.tpl", "");
    repository.check(&["--strict", "web/templates/_own.tpl"]).expect_code(0);
    repository.write("web/templates/_own.tpl", "{{ broken");
    assert_says(&repository.check(&["--strict", "web/templates/_own.tpl"]).expect_code(1).stdout, "Application/web");
}
