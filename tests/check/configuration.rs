//! `.waitlint.yaml`.

use crate::repository::*;
use crate::support;
use crate::support::tools::Helm;

fn configured(text: impl AsRef<[u8]>) -> Repository {
    let repository = Repository::new();
    repository
        .write(".waitlint.yaml", text)
        .write("prod/edge.yaml", load_balancer("edge"))
        .write("staging/edge.yaml", load_balancer("test"));
    repository
}

fn values_of(ran: &support::Ran, key: &str) -> Vec<String> {
    ran.json()["findings"].as_array().unwrap().iter().map(|finding| finding[key].to_string()).collect()
}

#[test]
fn waiters_come_from_the_file_unless_a_flag_names_them() {
    let repository = configured(utf16("version: 1\r\nwaiters: [argocd]\r\n"));
    assert_eq!(values_of(&repository.check(&["--format", "json", "prod"]), "waiters"), [r#"["argocd"]"#]);
    assert_eq!(values_of(&repository.report(&["prod"]), "waiters"), [r#"["helm3"]"#]);
}

#[test]
fn it_is_found_from_below_and_from_outside() {
    let repository = configured("waiters: [helm3]\nexclude: [/staging]\n");
    let run_in = |folder: &std::path::Path, path: &str| {
        findings(&support::run(repository.command(Helm::V4, &["--format", "json", path]).current_dir(folder), "")).len()
    };
    assert_eq!(run_in(&repository.path("staging"), "."), 0);
    assert_eq!(run_in(&Repository::new().path(""), repository.path("").to_str().unwrap()), 1);
}

#[test]
fn a_flag_s_policy_outranks_the_file_s_in_render() {
    let repository = configured("policies:\n  Service/ed*: skip\n");
    let render = |args: &[&str]| {
        let mut command = support::waitlint(&[&["render", "--waiter", "helm3"], args].concat());
        support::run(command.current_dir(repository.path("prod")), load_balancer("edge")).stdout
    };
    assert!(render(&[]).contains("waitlint/wait"));
    assert_eq!(render(&["--policy", "Service=ready"]), load_balancer("edge"));
}

#[test]
fn severities_and_ignores_go_by_rule_path_and_object() {
    let graded = configured(
        "severities:\n  - {rules: [optional-status], severity: error}\n  - {paths: [staging/], severity: note}\n",
    );
    assert_eq!(values_of(&graded.report(&["."]).expect_code(1), "severity"), [r#""error""#, r#""note""#]);
    for entry in
        ["{paths: ['staging/**']}", "{objects: [Service/t*]}", "{rules: [optional-status], paths: [./staging]}"]
    {
        assert_eq!(
            configured(format!("ignore: [{entry}]\n")).findings(&["."]),
            ["prod/edge.yaml:6 optional-status edge"],
            "{entry}"
        );
    }
    assert_eq!(configured("ignore: [{rules: [webhook-order], paths: [staging]}]\n").findings(&["."]).len(), 2);
}

#[test]
fn a_path_may_name_the_overlay() {
    let repository = Repository::new();
    repository
        .write(".waitlint.yaml", "ignore: [{paths: [dev]}]\n")
        .write("base/kustomization.yaml", "resources: [edge.yaml]\n")
        .write("base/edge.yaml", load_balancer("edge"))
        .write("dev/kustomization.yaml", "resources: [../base]\n");
    assert_eq!(repository.findings(&["."]), NONE);
}

#[test]
fn an_empty_file_and_empty_keys_are_fine() {
    for text in ["", "# Nothing yet.\n", "---\nversion: 1\nignore:\ngitops:\n"] {
        assert_eq!(configured(text).findings(&["."]).len(), 2, "{text}");
    }
}

#[test]
fn a_mistake_is_named_with_its_position_and_a_suggestion() {
    for (text, wanted) in [
        (
            "version: 1\nwaiter: [helm4]\n",
            ".waitlint.yaml:2:1: `waiter` is not a key of the configuration help: did you mean `waiters`?",
        ),
        ("waiters: [argo]\n", ":1:11: `waiters[0]` cannot be `argo` help: did you mean `argocd`?"),
        ("policies:\n  Service: wait\n", "use one of: ready, observed, skip"),
        ("policies:\n  Service/: skip\n", ":2:3: `Service/` names no object"),
        ("ignore:\n  - rule: [a]\n", ":2:5: `rule` is not a key of `ignore[0]` help: did you mean `rules`?"),
        (
            "ignore:\n  - rules: [optional-stats]\n",
            ":2:13: `optional-stats` is not a rule help: did you mean `optional-status`?",
        ),
        ("ignore:\n  - reason: noisy\n", "would match every finding"),
        ("ignore:\n  - {rules: [], paths: [a]}\n", "`ignore[0].rules` is empty"),
        ("severities:\n  - paths: [a]\n", "`severities[0]` needs `severity`"),
        ("exclude: vendor\n", "`exclude` must be a list help: put it in square brackets"),
        ("exclude:\n  - a\n  - 'b['\n", ".waitlint.yaml:3:5:"),
        ("exclude: [../other]\n", "can match nothing"),
        ("gitops: {helmController: 1.10}\n", "put it in quotes"),
        ("gitops: {helmController: latest}\n", "`latest` is not a version"),
        ("ignore:\n  - paths: vendor\n", ":2:5: `ignore[0].paths` must be a list"),
        ("exclude: [*.yaml]\n", "begins with `*` needs quotes"),
        ("charts:\n  - {path: ., set: [replicas]}\n", "Write KEY=VALUE"),
        ("waiter: []\nexclude: a\n", "did you mean `waiters`? error: .waitlint.yaml:2:1:"),
        ("gitops: []\n", "`gitops` must be a mapping"),
        ("waiters: [helm3]\nwaiters: [helm4]\n", ":2:1: duplicate mapping key `waiters`"),
        ("waiters: [helm3]\n---\nexclude: [a]\n", "more than one YAML document"),
        ("version: 2\nnovelty: true\n", "upgrade waitlint"),
        ("- helm3\n", "the configuration must be a mapping"),
        ("facts: missing.yaml\n", "cannot read missing.yaml"),
        ("crds: [prod]\n", "found no CustomResourceDefinition"),
    ] {
        assert_says(&configured(text).check(&["."]).expect_code(2).stderr, wanted);
    }
}

#[test]
fn the_schema_knows_every_waiter() {
    let schema = std::fs::read_to_string(support::project("schemas/configuration.schema.json")).unwrap();
    let schema: serde_json::Value = serde_json::from_str(&schema).unwrap();
    assert!(jsonschema::meta::is_valid(&schema));
    let names = schema["properties"]["waiters"]["items"]["enum"].as_array().unwrap();
    let names: Vec<&str> = names.iter().map(|name| name.as_str().unwrap()).collect();
    assert_says(&Repository::new().check(&["--help"]).stdout, &format!("[possible values: {}]", names.join(", ")));
}

#[test]
fn the_example_in_the_docs_loads() {
    let page = std::fs::read_to_string(support::project("docs/check.md")).unwrap();
    let example = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    configured(example).check(&["."]).expect_code(0);
}

/// Users have stored files like these, so the fixture is never edited: a new format gets a folder of its own.
#[test]
fn version_1_of_each_stored_format_opens_whole() {
    let mut command = support::waitlint(&["check", "--format", "json", "."]);
    let ran = support::run(command.current_dir(support::project("fixtures/stored-v1")), "");
    let found: Vec<String> =
        findings(&ran).iter().map(|finding| finding.split_once(' ').unwrap().1.to_owned()).collect();
    assert_eq!(found, ["optional-status reported"], "{ran:#?}");
}

#[test]
fn status_reads_the_files_of_a_folder_that_check_reads() {
    let repository = configured("exclude: [staging/]\n");
    repository
        .write("prod/map.json", r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "map"}}"#)
        .write("package.json", "{ // no manifest\n}")
        .write(".gitignore", "built/\n")
        .write("built/edge.yaml", load_balancer("built"));
    let mut command = support::waitlint(&["status", "--format", "json", "."]);
    let ran = support::run(command.current_dir(repository.path("")), "").expect_code(0).json();
    let names: Vec<_> = ran["objects"].as_array().unwrap().iter().map(|row| &row["object"]["name"]).collect();
    assert_eq!(names, ["edge", "map"]);
    assert_says(&repository.check(&["."]).stdout, "checked 2 objects");
}

#[test]
fn flux_s_configured_version_holds_for_piped_input() {
    let gateway = "apiVersion: gateway.cozystack.io/v1alpha1\nkind: TenantGateway\nmetadata: {name: shop}\n";
    let snippet = |version: &str| {
        let repository = configured(format!("gitops: {{helmController: {version}}}\n"));
        values_of(&repository.pipe(&["--waiter", "flux-helm", "--format", "json", "-"], gateway), "snippet").concat()
    };
    assert!(snippet("1.5.0").contains("healthCheckExprs") && !snippet("1.4.0").contains("healthCheckExprs"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_is_checked_as_each_entry_or_the_flags_deploy_it() {
    let repository = Repository::new();
    let name = "{{ .Release.Name }}-{{ .Release.Namespace }}-{{ .Values.tier }}-{{ .Capabilities.KubeVersion.Minor }}";
    repository
        .chart("charts/web", "web", "")
        .write("charts/web/templates/edge.yaml", load_balancer(name))
        .write("charts/web/values-prod.yaml", "tier: gold\n");
    let flags = ["--release-name=a", "--namespace=b", "--set=tier=c", "--kube-version=1.31.0", "--no-cache", "."];
    assert_eq!(repository.findings(&flags), ["charts/web/templates/edge.yaml:6 optional-status a-b-c-31"]);
    assert_says(&repository.check(&["--kube-version=latest", "."]).expect_code(2).stderr, "a version such as 1.31");
    repository.write(
        ".waitlint.yaml",
        "charts:
  - {paths: [charts/*], environment: prod, values: [values-prod.yaml], releaseName: shop, namespace: live, kubeVersion: 1.32.0}
  - {paths: [charts/*], environment: dev, values: [values-dev.yaml]}
",
    );
    assert_eq!(repository.findings(&["."]), ["charts/web/templates/edge.yaml:6 optional-status shop-live-gold-32"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_finding_that_rests_on_a_stand_in_says_so_and_is_no_error() {
    let repository = Repository::new();
    let ring = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, labels: {host: '{{ required \"a host\" .Values.host }}'}}
spec: {dependsOn: [{name: web}], chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: public}}}}
";
    repository.chart("web", "web", "").write("web/templates/release.yaml", ring);
    repository.check(&["--set=host=example.com", "."]).expect_code(1);
    let said = repository.check(&["."]).expect_code(0).stdout;
    assert!(said.contains("warning[depends-on-cycle]") && said.contains("as rendered with stand-ins"), "{said}");
}

#[test]
fn an_error_quotes_nothing_from_outside_the_checkout() {
    let outside = Repository::without_git();
    let file = outside.write("private.yaml", r#"{"version": 1, "hunter2": true}"#).path("private.yaml");
    let file = file.to_str().unwrap();
    let (linked_file, linked_rule) = (Repository::new(), configured("rules: [kinds]\n"));
    linked_file.link(".waitlint.yaml", file);
    linked_rule.link("kinds/own.yaml", file);
    let naming = [format!("facts: {file}"), format!("rules: [{file}]"), format!("baseline: {file}")].map(configured);
    for repository in naming.iter().chain([&linked_file, &linked_rule]) {
        let said = repository.check(&["."]).expect_code(2).stderr;
        assert!(said.contains("outside the checkout") && !said.contains("hunter2"), "{said}");
    }
    assert_says(&configured("").check(&["--rules", file, "."]).expect_code(2).stderr, "hunter2");
}

#[test]
fn only_the_caller_opens_a_folder_outside_the_checkout() {
    let outside = Repository::without_git();
    let folder = outside.write("lent/note.txt", "").path("lent");
    let folder = folder.to_str().unwrap();
    for key in ["sources: {other: PLACE}", "charts: {other: PLACE}", "chartCache: PLACE"] {
        for place in [folder, "link", "link/new", "absent/../link", "..", ".git", "git/hooks"] {
            let repository = configured(format!("gitops: {{{}}}\n", key.replace("PLACE", place)));
            repository.link("link", folder).link("git", ".git");
            for flags in [&["."][..], &["--config=.waitlint.yaml", "."]] {
                let expected = if place.contains("git") { "leads into .git" } else { "outside the checkout" };
                assert_says(&repository.check(flags).expect_code(2).stderr, expected);
            }
            // A post-renderer follows no source, and so must not stop a deploy for one.
            support::run(support::waitlint(&["render"]).current_dir(repository.path("")), "").expect_code(0);
        }
        let text = format!("gitops: {{{}}}\n", key.replace("PLACE", folder));
        let repository = configured(&text);
        repository.check(&["--allow-path", folder, "."]).expect_code(0);
        support::run(repository.command(Helm::V4, &["."]).env("WAITLINT_ALLOW_PATH", folder), "").expect_code(0);
        let own = outside.write("own.yaml", text).path("own.yaml");
        repository.check(&["--config", own.to_str().unwrap(), "."]).expect_code(0);
    }
}
