//! A deploy is judged, refused, unchecked or not run, and only the first can pass in silence.

use std::process::Command;

use crate::repository::*;
use crate::support::tools::{Helm, tool};
use crate::support::{Ran, run};
use crate::{DEADLOCK, application, column, report_with};

const REQUIRES_HOST: &str = "  host: {{ required \"set a host\" .Values.host | quote }}\n";

pub fn commit(repository: &Repository) -> &Repository {
    for args in ["init --quiet", "add --all", "-c user.name=t -c user.email=t@example.test commit --quiet -m work"] {
        run(Command::new("git").args(args.split(' ')).current_dir(repository.path("")), "").expect_code(0);
    }
    repository
}

/// A chart `web` whose one ConfigMap ends with `lines`.
fn with_chart(lines: &str) -> Repository {
    let repository = Repository::new();
    repository.chart("web", "web", "").write("web/templates/a.yaml", config_map("a") + lines);
    repository
}

fn release(spec: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web, namespace: shop}}\nspec:\n  \
         chart: {{spec: {{chart: ./web, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}\n  {spec}\n"
    )
}

fn json(repository: &Repository, args: &[&str]) -> Ran {
    repository.check(&[&["--format", "json"], args].concat())
}

/// Each refusal as `path:line name`.
fn refusals(ran: &Ran) -> Vec<String> {
    findings(ran)
        .iter()
        .filter(|it| it.contains(" refused-deploy"))
        .map(|it| it.replace(" refused-deploy", ""))
        .collect()
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_that_helm_refuses_with_any_values_is_an_error_at_its_file() {
    let cases = [
        ("web/templates/b.yaml", "a: b\n{{ end }}\n", "web/templates/b.yaml:2 web"),
        ("web/templates/b.yaml", "kind: [x\n", "web/templates/b.yaml:1 web"),
        ("web/templates/b.yaml", "\n# {{ include \"undefined\" . }}\n", "web/templates/b.yaml:2 web"),
        ("web/values.schema.json", "{\"type\": \"object\",}", "web/values.schema.json:1 web"),
        ("web/.helmignore", "**/notes\n", "web/.helmignore:1 web"),
        ("web/charts/README.md", "notes\n", "web/Chart.yaml:1 web"),
    ];
    for (path, text, wanted) in cases {
        let repository = with_chart(REQUIRES_HOST);
        repository.write(path, text);
        for helm in Helm::BOTH {
            run(Command::new(helm.binary()).args(["template", "--set=host=a"]).arg(repository.path("web")), "")
                .expect_code(1);
            let ran = report_with(&repository, helm, &["."]).expect_code(1);
            assert_eq!((refusals(&ran), unchecked(&ran)), (vec![wanted.to_owned()], vec![]), "{path} {helm:?}");
            assert_eq!(column(&ran, "findings", "/object/kind"), ["Chart"]);
        }
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn refused_values_are_an_error_only_where_all_of_them_are_known() {
    let repository = with_chart(REQUIRES_HOST);
    assert_eq!(refusals(&json(&repository, &["."]).expect_code(0)), NONE);
    assert_eq!(refusals(&json(&repository, &["--set=other=1", "."]).expect_code(1)), ["web/templates/a.yaml:7 web"]);
    let with_release = |spec: &str| json(repository.write("release.yaml", release(spec)), &["."]);
    assert_eq!(refusals(&with_release("values: {other: 1}").expect_code(1)), ["release.yaml:6 web"]);
    with_release("values: {host: a}").expect_code(0);
    for unknown in ["valuesFrom: [{kind: Secret, name: hidden}]", "values: {other: '${VARIABLE}'}"] {
        assert_eq!(unchecked(&with_release(unknown).expect_code(0)).len(), 1, "{unknown}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_key_that_the_schema_forbids_is_an_error_whatever_else_is_hidden() {
    let repository = with_chart("");
    repository.write("web/values.schema.json", r#"{"additionalProperties": false}"#);
    let values = "values: {probe: 1}\n  valuesFrom: [{kind: Secret, name: hidden}]";
    assert_says(&json(repository.write("release.yaml", release(values)), &["."]).expect_code(1).stdout, "probe");
    repository.write("release.yaml", release(&format!("{values}\n  install: {{disableSchemaValidation: true}}")));
    json(&repository, &["."]).expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_lookup_finds_nothing_under_argo_cd_and_may_find_something_under_flux() {
    let repository = with_chart("{{ if not (lookup \"v1\" \"Secret\" \"a\" \"b\") }}{{ fail \"no Secret\" }}{{ end }}");
    let ran = json(repository.write("owner.yaml", release("values: {}")), &["."]).expect_code(0);
    assert_eq!(column(&ran, "unchecked", "/cause"), ["values"]);
    let ran = json(repository.write("owner.yaml", application("web", "")), &["."]).expect_code(1);
    assert_eq!(column(&ran, "findings", "/object/kind"), ["Application"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_overlay_is_refused_just_where_kustomize_refuses_it() {
    let kustomizations = [
        "",
        "resources: []",
        "resources: a.yaml",
        "resources: [a.yaml]",
        "resources: [gone.yaml]",
        "resources: [nameless.yaml]",
        "resources: [values.yaml]",
        "resources: [blank.yaml]",
        "resources: [part]",
        "components: [part]",
        "components: [base]",
        "{resources: [a.yaml], patches: [a.yaml]}",
        "{resources: [a.yaml], kind: Kustomisation}",
        "{resources: [a.yaml], apiVersion: kustomize.config.k8s.io/v1}",
    ];
    for text in kustomizations {
        let repository = Repository::new();
        repository
            .write("app/kustomization.yaml", text)
            .write("app/a.yaml", config_map("a"))
            .write("app/nameless.yaml", "{apiVersion: v1, kind: Secret, metadata: {generateName: a}}")
            .write("app/values.yaml", "replicas: 1")
            .write("app/blank.yaml", "{}")
            .write("app/part/kustomization.yaml", "{kind: Component, namespace: a}")
            .write("app/base/kustomization.yaml", "resources: []");
        let theirs = run(Command::new(tool("kustomize")).arg("build").arg(repository.path("app")), "");
        assert_eq!(refusals(&json(&repository, &["."])).len(), usize::from(theirs.code != 0), "{text}");
    }
}

#[test]
fn a_file_that_a_script_may_write_is_missed_only_by_a_tool_that_reads_git() {
    let repository = Repository::new();
    repository
        .write("app/kustomization.yaml", "resources:\n  - all.yaml\n")
        .write("app/render.sh", "cat >all.yaml; kustomize build .");
    assert_eq!(unchecked(&json(&repository, &["."]).expect_code(0)).len(), 1);
    repository.write("owner.yaml", application("app", ""));
    assert_eq!(refusals(&json(&repository, &["."]).expect_code(1)), ["app/kustomization.yaml:2 app"]);
}

#[test]
fn a_refusal_that_the_base_has_too_is_old_and_leaves_the_deploy_unchecked() {
    let repository = Repository::new();
    commit(repository.write("app/kustomization.yaml", "resources: [gone.yaml]\n"));
    let since = |text: &str| json(repository.write("app/kustomization.yaml", text), &["--base=HEAD", "."]);
    assert_eq!(unchecked(&since("# Moved down.\nresources: [gone.yaml]\n").expect_code(0)).len(), 1);
    assert_eq!(refusals(&since("resources: [other.yaml]\n").expect_code(1)), ["app/kustomization.yaml:1 app"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_baseline_that_lists_a_deploy_as_unchecked_accepts_its_refusal() {
    let repository = with_chart(REQUIRES_HOST);
    repository.write("app/kustomization.yaml", "resources: [gone.yaml]\n").write("release.yaml", release("values: {}"));
    let accepted = r#"{"version": 1, "findings": [], "unchecked": [{"path": "app", "cause": "malformed"},
        {"path": "release.yaml", "object": "HelmRelease/web", "cause": "values"}]}"#;
    assert_eq!(refusals(&json(&repository, &["."])).len(), 2);
    json(repository.write(".waitlint-baseline.json", accepted), &["--strict", "."]).expect_code(0);
    json(&repository, &["--write-baseline", "."]).expect_code(0);
    json(&repository, &["--strict", "."]).expect_code(0);
}

#[test]
fn a_helm_that_cannot_work_and_a_wrong_option_fail_the_run() {
    let repository = with_chart("");
    for option in ["--kube-version=1.x", "--release-name=My_App", "--set=a=1,b"] {
        assert_says(&repository.check(&[option, "web"]).expect_code(2).stdout, "could not run");
    }
    for script in ["kill -KILL $$", "echo 'no version is set' >&2; exit 1"] {
        assert_says(&repository.tool("helm", script).check(&["web"]).expect_code(2).stdout, "could not run");
        repository.check(&["--write-baseline", "web"]).expect_code(2);
        assert!(!repository.path(".waitlint-baseline.json").exists());
    }
}

#[test]
fn a_strict_run_with_nothing_to_check_fails() {
    assert_says(&Repository::new().pipe(&["--strict", "-"], "").expect_code(2).stdout, "nothing to check");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn what_names_nothing_is_named() {
    let repository = with_chart("");
    repository.write(".waitlint.yaml", "charts: [{paths: [web], values: [values-prd.yaml]}, {paths: [wbe]}]");
    let said = repository.check(&["--policy=Ingres=ready", "--policy=ConfigMap=skip", "."]).stdout;
    assert_says(&said, "entry 1 of `charts` names values-prd.yaml");
    assert_says(&said, "entry 2 of `charts` in the configuration matches no chart");
    assert!(said.lines().any(|line| line == "--policy matches no object: Ingres"), "{said}");
}

#[test]
fn a_change_names_the_files_that_it_hides_and_those_that_git_lacks() {
    let repository = Repository::new();
    commit(repository.write(".gitignore", "*.local.yaml\n").write("app/kustomization.yaml", "resources: []"));
    repository.write("plain/.ignore", "new.yaml\n").write("plain/new.yaml", DEADLOCK);
    repository.write("app/kustomization.yaml", "resources: [a.local.yaml]").write("app/a.local.yaml", config_map("a"));
    let said = repository.check(&["--base=HEAD", "."]).stdout;
    assert_says(&said, ".ignore names them: plain/new.yaml");
    assert_says(&said, "no commit has them: app/a.local.yaml");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_stand_in_lowers_only_what_it_can_have_changed() {
    let repository = with_chart(REQUIRES_HOST);
    let severities = |first_line: &str| {
        repository
            .write("web/values.yaml", "size: 1")
            .write("web/templates/b.yaml", format!("{first_line}\n{DEADLOCK}"));
        column(&repository.report(&["."]), "findings", "/severity")
    };
    assert_eq!(severities("# {{ .Values.size }}"), ["error"]);
    assert_eq!(severities("# {{ .Values.host }}"), ["warning"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_on_which_helm_and_flux_agree_fails_with_no_waiter_named() {
    let repository = Repository::new();
    let hook = "{name: postgres, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}";
    let in_wrong_order = DEADLOCK.replacen("{name: db}", hook, 1).replace("{name: db}", "{name: postgres}");
    repository.chart("web", "web", "").write("web/templates/a.yaml", in_wrong_order).check(&["."]).expect_code(1);
    repository.write("owner.yaml", application("elsewhere", "")).check(&["web"]).expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_excluded_chart_still_fails_the_owner_that_deploys_it() {
    let repository = Repository::new();
    repository
        .chart("web", "web", "")
        .write("web/templates/a.yaml", DEADLOCK)
        .write(".waitlint.yaml", "exclude: [web/]");
    repository.check(&["."]).expect_code(0);
    repository.write("release.yaml", release("values: {}")).check(&["."]).expect_code(1);
}

#[test]
fn the_objects_of_a_resource_set_are_judged() {
    let set = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: web, namespace: flux-system}
spec:
  resources:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: web}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: other}}, spec: {containers: [{name: main, image: web}]}}";
    let ran = json(Repository::new().write("clusters/one/set.yaml", set), &["."]).expect_code(1);
    assert_eq!(column(&ran, "findings", "/rule"), ["refused-object"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn subcharts_nest_as_deep_as_the_limit_says() {
    let repository = Repository::new();
    let deepest = (0..32).fold("web".to_owned(), |folder, level| {
        repository.chart(&folder, &format!("c{level}"), "");
        format!("{folder}/charts/c")
    });
    repository.chart(&deepest, "last", "").write(&format!("{deepest}/templates/a.yaml"), DEADLOCK);
    assert_eq!(column(&repository.report(&["web"]), "findings", "/rule"), ["deadlock"]);
}

#[test]
fn a_dump_with_a_misspelt_kind_leaves_that_kind_unknown() {
    let class = |kind: &str| {
        format!("---\n{{apiVersion: storage.k8s.io/v1, kind: {kind}, metadata: {{name: a}}, provisioner: b}}\n")
    };
    let dump = class("StorageClass") + &class("Storageclass");
    let ran = run(&mut crate::support::waitlint(&["facts", "--from", "-"]), dump).expect_code(0);
    assert_says(&ran.stderr, "left unknown: every StorageClass, since the dump has a Storageclass/a");
}
