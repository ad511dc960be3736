//! Charts, rendered with the real Helm.

use crate::repository::*;
use crate::support;
use crate::support::tools::Helm;

const SERVICE: &str = r#"{{- if .Values.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "name" . }}
spec:
  {{- if eq .Values.type "LoadBalancer" }}
  type: LoadBalancer
  {{- else }}
  type: ClusterIP
  {{- end }}
  ports:
    - port: 80
{{- end }}
"#;
const FOUND: [&str; 1] = ["charts/web/templates/service.yaml:8 optional-status web"];

fn web(service_type: &str) -> Repository {
    let repository = Repository::new();
    repository
        .chart("charts/web", "web", "")
        .write("charts/web/values.yaml", format!("enabled: true\ntype: {service_type}\n"))
        .write("charts/web/templates/_helpers.tpl", r#"{{ define "name" }}{{ .Release.Name }}{{ end }}"#)
        .write("charts/web/templates/settings.yaml", config_map("settings"))
        .write("charts/web/templates/service.yaml", SERVICE);
    repository
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_finding_points_at_the_line_of_the_template() {
    let repository = web("LoadBalancer");
    for helm in Helm::BOTH {
        let ran = support::run(&mut repository.command(helm, &["--waiter", "helm3", "--format", "json", "."]), "");
        assert_eq!(findings(&ran), FOUND, "{helm:?}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_right_document_of_a_template_is_found() {
    let document = |suffix: &str| load_balancer(&format!("{{{{ .Release.Name }}}}-{suffix}"));
    let repository = web("ClusterIP");
    repository.write("charts/web/templates/more.yaml", format!("{}---\n{}", document("public"), document("admin")));
    let wanted = [
        "charts/web/templates/more.yaml:15 optional-status web-admin",
        "charts/web/templates/more.yaml:6 optional-status web-public",
    ];
    assert_eq!(repository.findings(&["."]), wanted);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn what_a_helper_writes_points_at_the_key_above_it() {
    let repository = web("ClusterIP");
    repository.write(
        "charts/web/templates/more.yaml",
        "{{- range list \"a\" \"b\" }}\n---\napiVersion: v1\nkind: Service\nmetadata:\n  name: {{ . }}\nspec:\n  {{- toYaml (dict \"type\" \"LoadBalancer\" \"ports\" (list (dict \"port\" 80))) | nindent 2 }}\n{{- end }}\n",
    );
    let wanted =
        ["charts/web/templates/more.yaml:7 optional-status a", "charts/web/templates/more.yaml:7 optional-status b"];
    assert_eq!(repository.findings(&["."]), wanted);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn values_come_from_flags_and_from_named_files() {
    let repository = web("ClusterIP");
    repository
        .write("prod,eu.yaml", "type: LoadBalancer\n")
        .write("charts/web/values-prod.yaml", "type: LoadBalancer\n");
    assert_eq!(repository.findings(&["."]), NONE);
    assert_eq!(repository.findings(&["--set", "type=LoadBalancer", "."]), FOUND);
    assert_eq!(repository.findings(&["--values", "prod,eu.yaml", "."]), FOUND);
    assert_eq!(repository.findings(&["charts/web/values-prod.yaml"]), FOUND);
    assert_says(&repository.check(&["--values", "missing.yaml", "."]).expect_code(2).stderr, "missing.yaml");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_finding_from_several_values_files_is_reported_once() {
    let repository = web("ClusterIP");
    repository
        .write("charts/web/ci/a-values.yaml", "type: LoadBalancer\n")
        .write("charts/web/ci/b-values.yaml", "type: LoadBalancer\n");
    assert_eq!(repository.findings(&["."]), FOUND);
    let pretty = repository.check(&["--waiter", "helm3", "."]);
    assert_says(&pretty.stdout, "rendered with charts/web/ci/a-values.yaml, charts/web/ci/b-values.yaml");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn any_file_of_a_chart_lints_it_whole_and_once() {
    let repository = web("LoadBalancer");
    repository
        .chart("charts/other", "other", "")
        .write("charts/other/templates/edge.yaml", load_balancer("other"))
        .tool("helm", &format!("echo $1 >> .git/runs\nexec {} \"$@\"", Helm::V4.binary().display()));
    let parts = ["Chart.yaml", "values.yaml", "templates/_helpers.tpl", "templates/settings.yaml"]
        .map(|part| format!("charts/web/{part}"));
    assert_eq!(repository.findings(&parts.each_ref().map(String::as_str)), FOUND);
    assert_eq!(repository.read(".git/runs").matches("template").count(), 1);
    for part in &parts {
        assert_eq!(repository.findings(&[part]), FOUND, "{part}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn subcharts_and_libraries_are_not_rendered_alone() {
    let repository = Repository::new();
    repository
        .chart("shop", "shop", "dependencies:\n  - {name: gate, version: 1.0.0, alias: door}\n")
        .chart("shop/charts/gate-folder", "gate", "")
        .write("shop/charts/gate-folder/templates/edge.yaml", load_balancer("{{ .Release.Name }}"))
        .chart("common", "common", "type: library\n");
    let wanted = ["shop/charts/gate-folder/templates/edge.yaml:6 optional-status shop"];
    assert_eq!(repository.findings(&["."]), wanted);
    assert_eq!(repository.findings(&["shop/charts/gate-folder/templates/edge.yaml"]), wanted);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_packed_subchart_points_at_its_dependency() {
    let repository = Repository::new();
    repository
        .chart("shop", "shop", "dependencies:\n  - name: gate\n    version: 1.0.0\n")
        .chart(".git/gate", "gate", "")
        .write(".git/gate/templates/edge.yaml", load_balancer("edge"));
    let mut package = std::process::Command::new(Helm::V4.binary());
    support::run(package.args(["package", ".git/gate", "-d", "shop/charts"]).current_dir(repository.path("")), "")
        .expect_code(0);
    assert_eq!(repository.findings(&["."]), ["shop/Chart.yaml:5 optional-status edge"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_that_cannot_be_rendered_is_listed_with_its_cure() {
    let repository = web("LoadBalancer");
    repository
        .chart(
            "charts/needy",
            "needy",
            "dependencies:\n  - {name: db, version: 1.0.0, repository: 'https://charts.example.invalid'}\n",
        )
        .chart("charts/strict", "strict", "")
        .write("charts/strict/templates/map.yaml", config_map(r#"{{ required "a name is required" .Values.name }}"#));
    for helm in Helm::BOTH {
        let args = ["--waiter", "helm3", "--format", "concise", "--values", "charts/web/values.yaml", "."];
        let ran = support::run(&mut repository.command(helm, &args), "");
        let said = ran.expect_code(1).stdout;
        for wanted in [
            "helm dependency build charts/needy",
            "a name is required",
            "charts/strict cannot be deployed",
            "service.yaml:8",
        ] {
            assert_says(&said, wanted);
        }
    }
    repository.report(&["--strict", "charts/needy"]).expect_code(2);
    repository.write("charts/strict/ci/named-values.yaml", "name: given\n");
    assert_eq!(repository.findings(&["--strict", "charts/strict"]), NONE);
}

#[test]
fn malformed_values_are_named_with_their_position() {
    let repository = web("LoadBalancer");
    repository.write("charts/web/values.yaml", "enabled: true\ntype: a: b\n");
    let ran = repository.check(&["--format", "concise", "charts/web/templates/service.yaml"]).expect_code(2);
    assert_says(&ran.stdout, "charts/web/values.yaml:2:");
}

#[test]
fn a_missing_or_hanging_helm_fails_the_run() {
    let repository = web("LoadBalancer");
    let without =
        support::run(repository.command(Helm::V4, &["--format", "json", "."]).env("PATH", "/nonexistent"), "");
    assert_eq!(unchecked(&without.expect_code(2)), ["charts/web: `helm` is not on PATH"]);
    repository.tool("helm", "sleep 600");
    assert_eq!(
        unchecked(&repository.report(&["--render-timeout", "200ms", "."])),
        ["charts/web: `helm` did not finish in 200ms"]
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn piped_output_is_traced_where_its_chart_is_in_the_repository() {
    let repository = web("LoadBalancer");
    let mut template = std::process::Command::new(Helm::V4.binary());
    let output =
        support::run(template.args(["template", "web"]).arg(repository.path("charts/web")), "").expect_code(0).stdout;
    let args = ["--waiter", "helm3", "--format", "json", "-"];
    assert_eq!(findings(&repository.pipe(&args, &output)), FOUND);
    let elsewhere = findings(&Repository::new().pipe(&args, &output));
    assert!(matches!(elsewhere.as_slice(), [only] if only.ends_with("optional-status web")), "{elsewhere:?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_target_of_a_link_brings_in_the_chart_that_links_to_it() {
    let repository = Repository::new();
    let name = "{{ .Values.name }}{{ include \"own\" . }}{{ .Files.Get \"files/end\" }}";
    repository
        .chart("web", "web", "")
        .write("shared/edge.yaml", load_balancer(name) + "  ports: [{port: {{ 80 }}}]\n")
        .write("shared/defaults.yaml", "name: e")
        .write("shared/own.tpl", "{{ define \"own\" }}dg{{ end }}")
        .write("shared/files/end", "e")
        .link("web/templates/edge.yaml", "../../shared/edge.yaml")
        .link("web/values.yaml", "../shared/defaults.yaml")
        .link("web/templates/_own.tpl", "../../shared/own.tpl")
        .link("web/files", "../shared/files");
    let whole = repository.findings(&["--waiter=helm3", "web"]);
    assert_eq!(whole.len(), 1);
    for named in [".", "shared", "shared/edge.yaml", "shared/defaults.yaml", "shared/own.tpl", "shared/files/end"] {
        assert_eq!(repository.findings(&["--waiter=helm3", named]), whole, "{named}");
        repository.check(&["--strict", "--waiter=helm3", named]).expect_code(0);
    }
}
