//! Charts that Helm refuses as they stand.

use crate::repository::*;
use crate::support::tools::Helm;
use crate::{DEADLOCK, application, column, report_with, reported};

/// A chart with these lines in the annotations of a load balancer.
fn chart(repository: &Repository, name: &str, lines: &str) {
    let service = load_balancer(name).replace("spec:", &format!("  annotations:\n    {lines}\nspec:"));
    repository.chart(name, name, "").write(&format!("{name}/templates/edge.yaml"), service);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn each_kind_of_refusal_gives_way() {
    let cases = [
        ("action", "a: {{ .Values.password | b64enc }}"),
        ("condition", "{{- if gt .Values.replicas 1 }}{{ end }}"),
        ("index", "a: {{ index .Values._platform \"host\" | default \"b\" }}"),
        ("lookup", "{{- $s := (lookup \"v1\" \"Secret\" \"a\" \"b\").data.key | b64dec }}"),
        ("name", "{{- if not (hasPrefix \"tenant-\" .Release.Name) }}{{ fail \"wrong name\" }}{{ end }}"),
        ("namespace", "{{- if ne .Release.Namespace \"system\" }}{{ \"wrong: namespace\" | fail }}{{ end }}"),
        ("nil", "a: b{{ .Values.global.ingress.host }}"),
        ("required", "a: {{ required (printf \"give %s: now\" \"it\") .Values.host }}"),
    ];
    let repository = Repository::new();
    cases.iter().for_each(|(name, lines)| chart(&repository, name, lines));
    chart(&repository, "version", "a: b");
    repository.chart("version", "version", "kubeVersion: '>= 9'\n");
    let wanted: Vec<&str> = cases.iter().map(|(name, _)| *name).chain(["version"]).collect();
    for helm in Helm::BOTH {
        let ran = report_with(&repository, helm, &["."]);
        assert_eq!(
            (reported(&ran), unchecked(&ran)),
            (wanted.iter().map(|it| it.to_string()).collect(), vec![]),
            "{helm:?}"
        );
        assert!(findings(&ran).contains(&"nil/templates/edge.yaml:8 optional-status nil".to_owned()), "{ran:#?}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_finding_that_rests_on_a_stand_in_says_so_and_is_no_error() {
    let repository = Repository::new();
    repository
        .chart("app", "app", "")
        .write("app/templates/all.yaml", format!("# {{{{ required \"x\" .Values.x }}}}\n{DEADLOCK}"));
    let ran = repository.report(&["."]).expect_code(0);
    assert_eq!(column(&ran, "findings", "/severity"), ["warning"]);
    assert_says(&ran.stdout, "the values that templates/all.yaml needs");
    let given = repository.report(&["--set", "x=1", "."]).expect_code(1);
    assert!(!given.stdout.contains("stand-in"), "{given:#?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_s_own_values_come_before_stand_ins() {
    let repository = Repository::new();
    repository
        .chart("app", "app", "")
        .write("app/templates/edge.yaml", load_balancer("{{ required \"a name\" .Values.name }}"))
        .write("app/values-dev.yaml", "name: dev\n")
        .write("app/values-prod.yaml", "name: production\n");
    assert_eq!(reported(&repository.report(&["."])), ["production"]);
    assert_eq!(reported(&repository.report(&["app/values-dev.yaml"])), ["dev"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_of_applications_is_not_followed_with_blank_defaults() {
    let repository = Repository::new();
    repository
        .chart("all", "all", "")
        .write("all/values.yaml", "environment: ''\n")
        .write("all/values-prod.yaml", "environment: prod\n")
        .write(
            "all/templates/web.yaml",
            application("web", "helm: {valueFiles: ['values-{{ .Values.environment }}.yaml']}"),
        )
        .chart("web", "web", "")
        .write("web/values-prod.yaml", "name: live\n")
        .write("web/templates/edge.yaml", load_balancer("{{ .Values.name }}"));
    assert_eq!(reported(&repository.check(&["--format", "json", "--policy=Service=skip", "."])), ["live"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn values_that_the_user_gave_and_the_chart_refuses_are_an_error() {
    let repository = Repository::new();
    chart(&repository, "app", "a: {{ required \"a host is needed\" .Values.host }}");
    let ran = repository.write("prod.yaml", "other: 1\n").report(&["--values", "prod.yaml", "app"]);
    assert_eq!(findings(&ran), ["app/templates/edge.yaml:8 optional-status app", "prod.yaml:1 refused-deploy app"]);
    assert_says(&ran.expect_code(1).stdout, "a host is needed");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn defaults_that_the_schema_refuses_are_not_how_the_chart_is_deployed() {
    let repository = Repository::new();
    let schema = r##"{"$id": "https://example.test/values.json", "$ref": "#/$defs/all", "$defs": {"all": {"required": ["name"]}}}"##;
    repository
        .chart("app", "app", "")
        .write("app/values.schema.json", schema)
        .write("app/templates/all.yaml", DEADLOCK);
    for helm in Helm::BOTH {
        assert_says(
            &report_with(&repository, helm, &["."]).expect_code(0).stdout,
            "the values that its schema asks for",
        );
        report_with(&repository, helm, &["--set", "name=given", "."]).expect_code(1);
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn helm_sees_the_files_that_it_would_see_on_disk() {
    let repository = Repository::new();
    let listing = "{{ range $name, $_ := .Files }}{{ $name | replace \"/\" \"-\" }}-{{ end }}";
    repository
        .chart("app", "app", "")
        .write("app/templates/edge.yaml", load_balancer(listing))
        .write("app/templates/.swap.yaml", "{{")
        .write("app/.helmignore", "\u{feff}# notes\r\n*.bak\r\n/top\r\nbuild/\r\nd/?.txt\r\n.helmignore\r\n");
    for name in ["a.bak", "top", "build/a", "d/top", "d/build", "d/a.txt", "d/ab.txt", "d/e/a.bak"] {
        repository.write(&format!("app/{name}"), "");
    }
    let mut template = std::process::Command::new(Helm::V4.binary());
    let direct = crate::support::run(template.arg("template").arg(repository.path("app")), "").expect_code(0).stdout;
    let names = reported(&repository.report(&["."]));
    assert_eq!(names, ["d-ab.txt-d-build-d-top-"]);
    assert!(direct.contains(&format!("name: {}\n", names[0])), "{direct}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_hook_that_the_defaults_switch_off_is_judged_too() {
    let hook = "apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: web, envFrom: [{configMapRef: {name: web}}]}]}}}";
    let severities = |condition: &str, args: &[&str]| {
        let repository = Repository::new();
        repository.chart("web", "web", "").write("web/values.yaml", "db: {migrate: false}");
        repository.write("web/templates/map.yaml", config_map("web"));
        repository.write("web/templates/job.yaml", format!("{{{{- if {condition} }}}}\n{hook}\n{{{{- end }}}}"));
        let report = repository.check(&[&["--format=json", "--waiter=helm4", "web"], args].concat()).json();
        report["findings"].as_array().unwrap().iter().map(|it| it["severity"].to_string()).collect::<String>()
    };
    assert_eq!(severities("and .Values.db $.Values.db.migrate", &[]), "\"warning\"");
    assert_eq!(severities("eq .Values.db.migrate true | not | not", &[]), "");
    assert_eq!(severities(".Values.db.migrate", &["--set=db.migrate=false"]), "");
    assert_eq!(severities(".Values.db.migrate", &["--set=db.migrate=true"]), "\"error\"");
}
