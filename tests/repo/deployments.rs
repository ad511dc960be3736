//! The ways in which a chart is deployed: flags, configuration, helmfiles, archives and upgrades.

use crate::repository::*;
use crate::support::tools::Helm;
use crate::{DEADLOCK, column, reported, support};

/// The load balancer's name shows how the chart was rendered.
fn showing(name: &str) -> Repository {
    let repository = Repository::new();
    repository.chart("charts/web", "web", "").write("charts/web/templates/edge.yaml", load_balancer(name));
    repository
}

const RELEASE: &str = "{{ .Release.Name }}.{{ .Release.Namespace }}.{{ .Values.a }}.{{ .Values.b }}";

#[test]
#[ignore = "needs the tools of scripts/test"]
fn flags_name_the_release_and_the_cluster() {
    let repository = showing(
        "{{ .Release.Name }}.{{ .Release.Namespace }}.{{ .Capabilities.KubeVersion.Minor }}.{{ .Capabilities.APIVersions.Has \"a.test/v1\" }}",
    );
    let flags = [
        "--release-name",
        "shop",
        "--namespace",
        "prod",
        "--kube-version",
        "1.29.0",
        "--api-versions",
        "a.test/v1",
        ".",
    ];
    assert_eq!(reported(&repository.report(&flags)), ["shop.prod.29.true"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_built_in_kind_is_a_capability_of_the_versions_that_serve_it() {
    let repository = showing("has-{{ .Capabilities.APIVersions.Has \"batch/v1/CronJob\" }}");
    assert_eq!(reported(&repository.report(&["."])), ["has-true"]);
    assert_eq!(reported(&repository.report(&["--kube-version", "v1.20.3", "."])), ["has-false"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_crd_of_the_checkout_is_a_capability() {
    let repository = showing("has-{{ .Capabilities.APIVersions.Has \"a.test/v1/Thing\" }}");
    assert_eq!(reported(&repository.report(&["charts"])), ["has-false"]);
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: things.a.test}\n\
               spec: {group: a.test, names: {kind: Thing, plural: things}, versions: [{name: v1, served: true}]}\n";
    assert_eq!(reported(&repository.write("crds/thing.yaml", crd).report(&["charts"])), ["has-true"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn each_configured_environment_is_a_deploy() {
    let repository = showing(RELEASE);
    repository
        .write("charts/web/templates/stuck.yaml", format!("{{{{ if .Values.stuck }}}}\n{DEADLOCK}{{{{ end }}}}\n"))
        .write("charts/web/env/prod-1.yaml", "a: one\nb: one\n")
        .write("charts/web/env/prod-2.yaml", "b: two\n")
        .write("shared/test.yaml", "stuck: true\n")
        .write(
            ".waitlint.yaml",
            "charts:
  - {paths: [charts/*], environment: prod, values: [env/prod-*.yaml], releaseName: shop, namespace: live}
  - {paths: [charts/*], environment: absent, values: [env/absent.yaml], set: [stuck=true]}
",
        );
    assert_eq!(reported(&repository.report(&["."])), ["shop.live.one.two"]);
    repository.write(".waitlint.yaml", "charts: [{paths: [charts/*], values: [../../shared/test.yaml]}]\n");
    assert!(reported(&repository.report(&["shared/test.yaml"])).contains(&"migrate".to_owned()));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_archive_is_a_chart() {
    let repository = showing("packed");
    let mut package = std::process::Command::new(Helm::V4.binary());
    support::run(package.args(["package", "charts/web", "-d", "out"]).current_dir(repository.path("")), "")
        .expect_code(0);
    assert_eq!(reported(&repository.report(&["out/web-1.0.0.tgz"])), ["packed"]);
    let ran = repository.write("out/cut.tgz", "no archive").report(&["out/cut.tgz"]);
    assert_eq!(column(&ran, "unchecked", "/cause"), ["unsupported"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_helmfile_s_releases_are_rendered_as_it_says() {
    let helmfile = "helmDefaults: {wait: true}
repositories: [{name: far, url: 'https://charts.example.test'}]
templates:
  common: {chart: ./charts/web, values: ['values/{{`{{ .Release.Name }}`}}.yaml', {b: inline}]}
releases:
  - {name: shop, namespace: live, inherit: [{template: common}]}
  - {name: gone, chart: ./charts/web, installed: false}
  - {name: cache, chart: far/redis, version: 1.0.0}
";
    for text in [helmfile.to_owned(), format!("\u{feff}{}", helmfile.replace('\n', "\r\n"))] {
        let repository = showing(RELEASE);
        repository.write("helmfile.yaml", text).write("values/shop.yaml", "a: file\nb: file\n");
        let ran = repository.report(&["."]);
        assert_eq!(
            (reported(&ran), column(&ran, "unchecked", "/cause")),
            (vec!["shop.live.file.inline".into()], vec!["remote".into()])
        );
        assert_eq!(reported(&repository.report(&["values/shop.yaml"])), ["shop.live.file.inline"]);
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_helmfile_that_does_not_wait_sticks_only_on_hooks() {
    let repository = showing("edge");
    repository
        .write("charts/web/templates/stuck.yaml", DEADLOCK)
        .write("helmfile.yaml", "helmfiles: [parts/*.yaml]\n")
        .write("parts/web.yaml", "releases: [{name: web, chart: ../charts/web}]\n");
    assert_eq!(reported(&repository.report(&["."])), ["migrate"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn each_environment_of_a_templated_helmfile_is_rendered() {
    let helmfile = "environments:
  test: {values: [{apps: [shop], extra: {enabled: false}}]}
  prod: {values: [prod.yaml]}
---
helmDefaults: {wait: true}
releases:
{{- range .Values.apps }}
  - {name: {{ . }}, namespace: {{ $.Environment.Name }}, chart: ./charts/web, values: [web.yaml.gotmpl]}
{{- end }}
  - {name: extra, chart: ./charts/web, condition: extra.enabled, set: [{name: a, value: 1}, {name: b, value: 2}]}
";
    let repository = showing(RELEASE);
    repository
        .write("helmfile.yaml.gotmpl", helmfile)
        .write("prod.yaml", "apps: [shop, blog]\nextra: {enabled: true}\n")
        .write("web.yaml.gotmpl", "a: {{ .Release.Name }}\nb: {{ len .Values.apps }}\n");
    let wanted = ["blog.prod.blog.2", "extra.default.1.2", "shop.prod.shop.2", "shop.test.shop.1"];
    let ran = repository.report(&["."]);
    assert_eq!((reported(&ran), unchecked(&ran)), (wanted.map(String::from).into(), vec![]));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_helmfile_s_template_cannot_run_a_program() {
    let repository = Repository::new();
    let ran =
        repository.write("helmfile.yaml.gotmpl", "releases: {{ exec \"touch\" (list \"ran\") }}\n").report(&["."]);
    assert_eq!(column(&ran, "unchecked", "/cause"), ["unsupported"]);
    assert_says(&unchecked(&ran).concat(), "function \"exec\" not defined");
    assert!(!repository.path("ran").exists());
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_that_differs_on_an_upgrade_is_rendered_as_one() {
    let repository = Repository::new();
    let late = DEADLOCK.replace("{name: db}\n", "{name: db, annotations: {helm.sh/hook: post-upgrade}}\n");
    let late = late.replace("pre-install,", "");
    repository
        .chart("app", "app", "")
        .write("app/templates/all.yaml", format!("{{{{ if .Release.IsUpgrade }}}}\n{late}{{{{ end }}}}\n"));
    let ran = repository.report(&["."]).expect_code(1);
    assert!(column(&ran, "findings", "/message").concat().starts_with("On an upgrade"), "{ran:#?}");
    assert_eq!(reported(&repository.check(&["--waiter", "argocd", "--format", "json", "."])), NONE);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn helm_bin_names_the_helm_that_renders() {
    let repository = showing("{{ .Capabilities.HelmVersion.Version | trunc 2 }}");
    let mut command = repository.command(Helm::V4, &["--waiter", "helm3", "--format", "json", "."]);
    assert_eq!(reported(&support::run(command.env("HELM_BIN", Helm::V3.binary()), "")), ["v3"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_named_template_is_judged_as_a_chart_of_applications_deploys_it() {
    let repository = Repository::new();
    let application = "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  source: {repoURL: 'https://example.com/fleet', path: web, helm: {valuesObject: {late: 1}}}
  destination: {namespace: shop}";
    repository.chart("top", "top", "").write("top/templates/shop.yaml", application);
    let late = "{{- if .Values.late }}
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: web, envFrom: [{configMapRef: {name: web}}]}]}}}
{{- end }}";
    repository.chart("web", "web", "").write("web/templates/job.yaml", late);
    repository.write("web/templates/map.yaml", config_map("web")).write("other/map.yaml", config_map("other"));
    for path in [".", "web/templates/job.yaml", "web/templates/map.yaml"] {
        assert_says(&repository.check(&[path]).expect_code(1).stdout, "error[deadlock]");
    }
    repository.check(&["other/map.yaml"]).expect_code(0);
}
