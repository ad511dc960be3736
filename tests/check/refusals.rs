//! The refusals that rest on how a repository's deploys are built, or on its previous revision.

use crate::base::{commit, committed, kustomization};
use crate::repository::{Repository, config_map, deployment};

const CHART: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";
const WIDGET: &str =
    "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: first, namespace: shop}\nspec: {size: 1}\n";
const CRD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}
";
const NONE: [&str; 0] = [];

/// Each finding of `refused-object` as `SEVERITY KIND FILE`.
fn refusals(repository: &Repository, args: &[&str]) -> Vec<String> {
    let report = repository.check(&[&["--format=json"], args].concat()).json();
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "refused-object");
    let words = |it: &serde_json::Value| {
        [&it["severity"], &it["object"]["kind"], &it["location"]["path"]].map(|word| word.as_str().unwrap()).join(" ")
    };
    findings.map(words).collect()
}

fn chart_with(files: &[(&str, &str)]) -> Repository {
    committed(&[&[("shop/Chart.yaml", CHART), ("shop/templates/map.yaml", &config_map("map"))], files].concat())
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_template_that_fails_on_an_upgrade_is_reported_unless_it_asks_the_cluster() {
    let repository = chart_with(&[]);
    let guard = |condition: &str| format!("{{{{ if {condition} }}}}{{{{ fail \"migrate first\" }}}}{{{{ end }}}}\n");
    repository.write("shop/templates/guard.yaml", guard(".Release.IsUpgrade"));
    assert_eq!(
        refusals(&repository, &["--waiter=helm4", "--base=HEAD", "."]),
        ["error Chart shop/templates/guard.yaml"]
    );
    assert_eq!(refusals(&repository, &["--waiter=argocd", "--base=HEAD", "."]), NONE);
    assert_eq!(refusals(&repository, &["--waiter=helm4", "."]), NONE);
    repository
        .write("shop/templates/guard.yaml", guard(r#"and .Release.IsUpgrade (not (lookup "v1" "Secret" "a" "b"))"#));
    assert_eq!(refusals(&repository, &["--waiter=helm4", "--base=HEAD", "."]), NONE);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_base_shows_what_lay_in_the_crds_folder() {
    let since_head = |repository: &Repository| refusals(repository, &["--waiter=helm3", "--base=HEAD", "."]);
    let moved = chart_with(&[("shop/crds/widget.yaml", CRD)]);
    std::fs::rename(moved.path("shop/crds/widget.yaml"), moved.path("shop/templates/widget.yaml")).unwrap();
    assert_eq!(since_head(&moved), ["error CustomResourceDefinition shop/templates/widget.yaml"]);
    commit(&moved);
    moved.write("shop/templates/map.yaml", config_map("other"));
    assert_eq!(since_head(&moved), NONE);

    let added = chart_with(&[]);
    added.write("shop/crds/widget.yaml", CRD).write("shop/templates/first.yaml", WIDGET);
    assert_eq!(since_head(&added), ["error Widget shop/templates/first.yaml"]);
}

#[test]
fn a_changed_crd_judges_the_untouched_resources_of_another_deploy_again() {
    let repository = committed(&[
        ("clusters/prod/crds.yaml", &kustomization("crds", "")),
        ("clusters/prod/web.yaml", &kustomization("web", "dependsOn: [{name: crds}]")),
        ("apps/crds/widget.yaml", CRD),
        ("apps/web/first.yaml", WIDGET),
    ]);
    assert_eq!(refusals(&repository, &["."]), NONE);
    repository.write("apps/crds/widget.yaml", CRD.replace("size", "count"));
    assert_eq!(refusals(&repository, &["--base=HEAD", "."]), ["error Widget apps/web/first.yaml"]);
}

#[test]
fn an_object_is_judged_after_its_variables() {
    let judge = |settings: &str, size: &str| {
        let repository = Repository::new();
        repository.write("clusters/prod/web.yaml", kustomization("web", &format!("postBuild: {{{settings}}}")));
        repository.write(
            "apps/web/all.yaml",
            format!("{CRD}---\n{}", WIDGET.replace("{size: 1}", &format!("\n  size: {size}"))),
        );
        refusals(&repository, &["."]).concat()
    };
    let (known, unseen) = ("substitute: {SIZE: '3'}", "substituteFrom: [{kind: Secret, name: unseen}]");
    assert_eq!(judge(known, "${SIZE}"), "");
    assert_eq!(judge(known, "${SISE}"), "error Widget apps/web/all.yaml");
    assert_eq!(judge(unseen, "${SIZE}"), "");
    assert_eq!(judge(unseen, "${SIZE:=large}"), "warning Widget apps/web/all.yaml");
}

#[test]
fn an_overlay_is_read_as_kustomize_reads_it() {
    let judge = |data: &str, patch: &str| {
        let repository = Repository::new();
        let patch =
            format!("patches: [{{patch: '{{apiVersion: v1, kind: ConfigMap, metadata: {{name: map}}, {patch}}}'}}]");
        repository.write("app/kustomization.yaml", format!("resources: [map.yaml]\n{patch}\n"));
        repository.write("app/map.yaml", config_map("map") + data);
        refusals(&repository, &["--waiter=argocd", "app"]).concat()
    };
    assert_eq!(judge("  cache: on\n", "immutable: false"), "");
    assert_eq!(judge("  size: 1\n", "immutable: false"), "error ConfigMap app/map.yaml");
    assert_eq!(judge("  size: \"1\"\n", "data: {size: 2}"), "warning ConfigMap app/map.yaml");
    assert_eq!(judge("  mode: again\n", "immutable: false"), "error ConfigMap app/map.yaml");
    assert_eq!(judge("  mode: again\n", "data: null"), "");
}

#[test]
fn kustomize_takes_annotations_twice() {
    let judge = |metadata: &str| {
        let repository = Repository::new();
        repository.write("app/kustomization.yaml", "resources: [map.yaml]\n");
        repository
            .write("app/map.yaml", format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a, {metadata}}}\n"));
        refusals(&repository, &["--waiter=argocd", "app"]).concat()
    };
    assert_eq!(judge("annotations: {a: b}, annotations: {c: d}"), "");
    assert_eq!(judge("annotations: {a: b, a: c}"), "");
    assert_eq!(judge("labels: {a: b}, labels: {c: d}"), "error ConfigMap app/map.yaml");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_field_that_unseen_values_may_fill_in_is_no_error() {
    let template = deployment("web").replace("example.com/main:1", "{{ .Values.image }}");
    let release = |more: &str| {
        format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web, namespace: shop}}\nspec:\n  \
             interval: 1h\n  chart: {{spec: {{chart: ./shop, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}\n{more}"
        )
    };
    let repository = chart_with(&[("shop/templates/web.yaml", &template)]);
    assert_eq!(refusals(&repository, &["."]), ["warning Deployment shop/templates/web.yaml"]);
    repository.write("flux/web.yaml", release(""));
    assert_eq!(refusals(&repository, &["."]), ["error Deployment shop/templates/web.yaml"]);
    repository.write("flux/web.yaml", release("  valuesFrom: [{kind: Secret, name: unseen}]\n"));
    assert_eq!(refusals(&repository, &["."]), NONE);
}
