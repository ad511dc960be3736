//! Plain files, stdin and the walk.

use std::process::Stdio;

use crate::repository::*;
use crate::support::tools::Helm;

/// Under Helm, the Deployment waits for a Secret that is made only after the wait.
fn mounts_secret() -> String {
    deployment("web")
        + "          volumeMounts: [{name: key, mountPath: /key}]\n"
        + "      volumes:\n        - name: key\n          secret: {secretName: key}\n"
}

const LATE_SECRET: &str =
    "apiVersion: v1\nkind: Secret\nmetadata:\n  name: key\n  annotations:\n    helm.sh/hook: post-install\n";

#[test]
fn the_exit_status_follows_fail_on() {
    let repository = Repository::new();
    repository.write("edge.yaml", load_balancer("edge"));
    assert_eq!(findings(&repository.report(&["."]).expect_code(0)), ["edge.yaml:6 optional-status edge"]);
    repository.report(&["--fail-on", "warning", "."]).expect_code(1);
}

#[test]
fn no_path_means_stdin_only_when_something_is_piped() {
    let repository = Repository::new();
    repository.write("edge.yaml", load_balancer("on-disk"));
    let args = ["--waiter", "helm3", "--format", "json"];
    assert_eq!(findings(&repository.pipe(&args, &load_balancer("piped"))), ["<stdin>:6 optional-status piped"]);
    assert_eq!(findings(&repository.pipe(&args, "")), ["edge.yaml:6 optional-status on-disk"]);
    let output = repository.command(Helm::V4, &args).stdin(Stdio::null()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("on-disk"));
    assert_says(&repository.pipe(&["-"], "").expect_code(0).stdout, "found no Kubernetes objects");
}

#[test]
fn a_path_may_be_a_pipe() {
    let ran = Repository::new().pipe(&["--waiter", "helm3", "--format", "json", "/dev/stdin"], &load_balancer("edge"));
    assert_eq!(findings(&ran), ["/dev/stdin:6 optional-status edge"]);
}

#[test]
fn other_yaml_is_skipped_quietly() {
    let repository = Repository::new();
    repository
        .write(".github/workflows/ci.yml", "on: push\njobs:\n  test:\n    if: ${{ always() }}\n")
        .write("mkdocs.yml", "emoji: !!python/name:material.extensions.emoji.twemoji\n")
        .write("playbook.yaml", "- hosts: all\n  vars:\n    port: {{ port }}\n  {% if tls %}\n")
        .write("tsconfig.json", "{ // a comment\n}")
        .write("empty.yaml", "")
        .write("README.md", "# Notes: [");
    assert_eq!(repository.findings(&["."]), NONE);
    repository.check(&["--strict", "empty.yaml"]).expect_code(2);
    let named = repository.check(&["--strict", "mkdocs.yml", "playbook.yaml", "tsconfig.json", "README.md"]);
    assert_eq!(named.expect_code(0).stdout, "waitlint checked nothing.\n");
}

#[test]
fn braces_in_a_config_map_make_no_template() {
    let alerts = config_map("alerts") + "  rule: |\n    {{ $labels.instance }} is down\n  title: '{{ .Name }}'\n";
    let repository = Repository::new();
    repository.write("app.yaml", format!("{alerts}---\n{}", load_balancer("edge")));
    assert_eq!(repository.findings(&["."]), ["app.yaml:16 optional-status edge"]);
    repository.write("app.yaml", format!("{alerts}---\nkind: [\n"));
    repository.report(&["."]).expect_code(2);
}

#[test]
fn a_template_outside_a_chart_is_unchecked() {
    let repository = Repository::new();
    repository.write("edge.yaml", format!("{{{{- if .Enabled }}}}\n{}{{{{- end }}}}\n", load_balancer("edge")));
    let ran = repository.report(&["."]).expect_code(0);
    assert_eq!(unchecked(&ran), ["edge.yaml: it is a template that belongs to no chart"]);
    repository.report(&["--strict", "."]).expect_code(2);
}

#[test]
fn a_manifest_that_lacks_its_version_is_not_called_clean() {
    let repository = Repository::new();
    repository.write("edge.yaml", load_balancer("edge").replace("apiVersion", "apiversion"));
    let ran = repository.report(&["."]);
    assert_eq!(unchecked(&ran), ["edge.yaml: the document at line 1 lacks `apiVersion` or `kind`"]);
}

#[test]
fn a_misspelt_kind_is_not_called_clean() {
    for kind in ["service", "SERVICE", "Service."] {
        let ran = Repository::new().write("edge.yaml", load_balancer("edge").replace("Service", kind)).report(&["."]);
        assert_eq!(unchecked(&ran), [format!("edge.yaml: no cluster serves a kind spelt `{kind}`")]);
    }
}

#[test]
fn bad_files_are_named_and_the_rest_go_on() {
    let repository = Repository::new();
    repository
        .write("apps/broken.yaml", "apiVersion: v1\nkind: Service\nmetadata:\n  name: a: b\n")
        .write("apps/latin.yaml", b"name: caf\xe9\n")
        .link("apps/dangling.yaml", "nowhere.yaml")
        .write("apps/edge.yaml", load_balancer("edge"));
    let ran = repository.check(&["--waiter", "helm3", "--format", "concise", "apps", "missing.yaml"]).expect_code(2);
    for wanted in ["apps/broken.yaml:4:", "apps/latin.yaml", "apps/dangling.yaml", "missing.yaml", "apps/edge.yaml:6:"]
    {
        assert_says(&ran.stdout, wanted);
    }
    assert_eq!(repository.findings(&["apps/edge.yaml"]), ["apps/edge.yaml:6 optional-status edge"]);
}

#[test]
fn utf16_and_json_are_read() {
    let json = r#"{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "json"}, "spec": {"type": "LoadBalancer", "ports": [{"port": 80}]}}"#;
    let repository = Repository::new();
    repository.write("a.yaml", utf16(&load_balancer("wide").replace('\n', "\r\n"))).write("b.json", json);
    assert_eq!(repository.findings(&["."]), ["a.yaml:6 optional-status wide", "b.json:1 optional-status json"]);
}

#[test]
fn the_walk_honours_ignore_files_and_globs() {
    for repository in [Repository::new(), Repository::without_git()] {
        repository.write(".gitignore", "build/\n");
        for folder in ["build", "node_modules", ".deploy", "apps/web", "apps/vendor"] {
            repository.write(&format!("{folder}/edge.yaml"), load_balancer("edge"));
        }
        let folders = |args: &[&str]| -> Vec<String> {
            repository.findings(args).iter().map(|finding| finding.split("/edge").next().unwrap().to_owned()).collect()
        };
        assert_eq!(folders(&["."]), [".deploy", "apps/vendor", "apps/web"]);
        assert_eq!(folders(&["build"]), ["build"]);
        assert_eq!(folders(&["--exclude", "vendor", "."]), [".deploy", "apps/web"]);
        assert_eq!(folders(&["--exclude", "./apps", "--exclude", "!apps/web", "."]), [".deploy", "apps/web"]);
        assert_eq!(folders(&["--include", "apps/**", "."]), ["apps/vendor", "apps/web"]);
        assert_eq!(folders(&["--exclude", "vendor", "apps/vendor/edge.yaml"]), NONE);
    }
    assert_says(&Repository::new().check(&["--exclude", "a{b", "."]).expect_code(2).stderr, "--exclude");
}

#[test]
fn links_neither_loop_nor_repeat_a_finding() {
    let repository = Repository::new();
    repository
        .write("shared/edge.yaml", load_balancer("edge"))
        .link("shared/again", "..")
        .link("prod/edge.yaml", "../shared/edge.yaml");
    assert_eq!(repository.findings(&["."]), ["shared/edge.yaml:6 optional-status edge"]);
    assert_eq!(repository.findings(&["prod"]), ["shared/edge.yaml:6 optional-status edge"]);
}

#[test]
fn a_file_named_alone_is_judged_with_its_folder() {
    for repository in [Repository::new(), Repository::without_git()] {
        repository
            .write("app/web.yaml", mounts_secret())
            .write("app/key.yaml", LATE_SECRET)
            .write("app/edge.yaml", load_balancer("edge"));
        for file in ["app/web.yaml", "app/key.yaml"] {
            let found = findings(&repository.report(&[file]).expect_code(1));
            assert!(matches!(found.as_slice(), [only] if only.starts_with("app/web.yaml:")), "{found:?}");
        }
        assert_eq!(repository.findings(&["app/edge.yaml"]), ["app/edge.yaml:6 optional-status edge"]);
    }
}

#[test]
fn alternatives_are_never_judged_together() {
    let repository = Repository::new();
    repository
        .write("app/web-keyed.yaml", mounts_secret() + "---\n" + &LATE_SECRET.replace("post-install", "pre-install"))
        .write("app/web-plain.yaml", deployment("web") + "---\n" + LATE_SECRET)
        .write("app/edge.yaml", load_balancer("edge"));
    assert_eq!(repository.findings(&["."]), ["app/edge.yaml:6 optional-status edge"]);
}

#[test]
fn each_of_many_alternatives_is_judged() {
    let repository = Repository::new();
    repository.write("app/web.yaml", deployment("web"));
    for number in 0..40 {
        repository.write(&format!("app/edge-{number}.yaml"), load_balancer("edge"));
    }
    assert_eq!(repository.findings(&["."]).len(), 40);
}

#[test]
fn the_rest_of_the_repository_is_in_sight() {
    let class = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata:\n  name: zonal\nprovisioner: example.com/disk\nvolumeBindingMode: WaitForFirstConsumer\n";
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: archive\nspec:\n  storageClassName: zonal\n  accessModes: [ReadWriteOnce]\n  resources: {requests: {storage: 1Gi}}\n";
    let repository = Repository::new();
    repository.write("apps/claim.yaml", claim);
    repository.report(&["apps/claim.yaml"]).expect_code(0);
    repository.write("infrastructure/class.yaml", class);
    repository.report(&["apps/claim.yaml"]).expect_code(1);
    // Piped text stands alone.
    repository.pipe(&["--waiter", "helm3", "-"], claim).expect_code(0);
}

#[test]
fn an_unknown_waiter_is_refused_with_the_choices() {
    let ran = Repository::new().check(&["--waiter", "argo", "."]).expect_code(2);
    assert_says(&ran.stderr, "helm3, helm4, flux-helm, flux-kustomize, argocd, kapp, all");
}
