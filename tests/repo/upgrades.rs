//! Renders that must come out as the real deploy's do.

use crate::endings::commit;
use crate::repository::*;
use crate::{column, reported};

fn job(name: &str, image: &str) -> String {
    format!(
        "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: {name}\nspec:\n  template:\n    spec:\n      \
         restartPolicy: Never\n      containers: [{{name: main, image: '{image}'}}]\n"
    )
}

/// The errors of a change of `.Values.tag` in a chart with this template.
fn errors_of_upgrade(template: &str) -> usize {
    let repository = Repository::new();
    commit(
        repository.chart("web", "web", "").write("web/templates/a.yaml", template).write("web/values.yaml", "tag: 1"),
    );
    let ran = repository.write("web/values.yaml", "tag: 2").report(&["--base=HEAD", "."]);
    column(&ran, "findings", "/severity").iter().filter(|severity| *severity == "error").count()
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_job_named_by_the_revision_is_new_in_each() {
    assert_eq!(errors_of_upgrade(&job("seed-{{ $.Release.Revision }}", "web:{{ .Values.tag }}")), 0);
    assert_eq!(errors_of_upgrade(&job("seed", "web:{{ .Values.tag }}-{{ .Release.Revision }}")), 1);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_immutable_secret_keeps_a_random_value_only_through_lookup() {
    let secret = |value: &str| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: login}}\nimmutable: true\ndata:\n  token: {{{{ {value} }}}}\n"
        )
    };
    let kept = r#"dig "data" "token" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" "a" "login")"#;
    assert_eq!(errors_of_upgrade(&secret(kept)), 0);
    assert_eq!(errors_of_upgrade(&secret("randAlphaNum 16 | b64enc")), 1);
}

#[test]
fn image_tags_count_as_images() {
    let repository = Repository::new();
    let overlay = |tag: &str| format!("{{resources: [job.yaml], imageTags: [{{name: web, newTag: {tag}}}]}}");
    commit(repository.write("app/job.yaml", job("seed", "web")).write("app/kustomization.yaml", overlay("v1")));
    let ran = repository.write("app/kustomization.yaml", overlay("v2")).report(&["--base=HEAD", "."]);
    assert_eq!(column(&ran, "findings", "/rule"), ["immutable-field"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn each_alias_of_a_dependency_gets_its_own_version() {
    let repository = Repository::new();
    for version in ["1", "2"] {
        repository
            .write(&format!("v{version}/Chart.yaml"), format!("{{apiVersion: v2, name: part, version: {version}.0.0}}"))
            .write(&format!("v{version}/templates/a.yaml"), load_balancer(&format!("{{{{ .Chart.Name }}}}-{version}")));
    }
    let dependencies = "dependencies:
  - {name: part, alias: old, version: 1.0.0, repository: 'file://../v1'}
  - {name: part, alias: new, version: 2.0.0, repository: 'file://../v2'}";
    assert_eq!(reported(&repository.chart("web", "web", dependencies).report(&["web"])), ["new-2", "old-1"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_helmfile_joins_inherited_values_and_passes_values_down() {
    let repository = Repository::new();
    let nested = "values: [{c: inner}]
---
templates:
  first: {values: [{a: first, b: first}]}
  second: {inherit: [{template: first}], values: [{b: second}]}
  third: {values: [{a: third}]}
releases:
  - name: web
    chart: ../web
    wait: true
    inherit: [{template: second}, {template: third, except: [values]}]
    values: [{c: {{ .Values.c }} }]";
    repository
        .chart("web", "web", "")
        .write("web/templates/a.yaml", load_balancer("{{ .Values.a }}-{{ .Values.b }}-{{ .Values.c }}"))
        .write("helmfile.yaml", "helmfiles: [{path: part/helmfile.yaml.gotmpl, values: [{c: outer}]}]")
        .write("part/helmfile.yaml.gotmpl", nested);
    assert_eq!(reported(&repository.report(&["."])), ["first-second-outer"]);
}

#[test]
fn a_comment_that_credits_a_source_names_no_template() {
    for (source, template) in [
        ("the network team", None),
        ("https://example.test/a", None),
        ("web/templates/a.yaml", Some("web/templates/a.yaml")),
    ] {
        let repository = Repository::new();
        let report =
            repository.write("a.yaml", format!("# Source: {source}\n{}", load_balancer("a"))).report(&["."]).json();
        assert_eq!(report["findings"][0]["template"].as_str(), template);
    }
}
