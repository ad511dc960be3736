//! Paths that a checkout lacks, and owners that are not what they seem.

use crate::argocd::{URL, application, ingress};
use crate::repository::{CONFIG_MAP, GATEWAY, Repository, kustomization};
use crate::tree_rules::{bootstrapped, example};

#[test]
fn a_path_is_missing_only_where_the_source_is_this_checkouts_main_branch() {
    let report = example("missing-path").check();
    assert_eq!(report.assert_says("Did you mean `shop` for `shpo`?").outline(), ["error missing-path shop"]);
    assert_eq!(report.causes(), [""; 0]);

    let unchecked = |repository: Repository, cause: &str| {
        let report = repository.check();
        assert_eq!((report.outline(), report.causes()), (vec![], vec![cause]));
    };
    let tagged = "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: flux-system, namespace: flux-system}\nspec: {interval: 1h, url: 'https://example.com/fleet', ref: {tag: v1}}\n";
    unchecked(bootstrapped(&(kustomization("old", "./gone", "") + tagged), &[]), "remote");
    unchecked(bootstrapped(&kustomization("each", "./apps/${ENV}", ""), &[]), "values");
    let with_submodule = bootstrapped(&kustomization("theirs", "./vendor/deploy", ""), &[]);
    std::fs::create_dir(with_submodule.path("vendor")).unwrap();
    unchecked(with_submodule, "remote");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_values_file_is_missing_inside_the_checkout_and_unchecked_outside() {
    let check = |file: &str| {
        let owner = application("web", &format!("source: {{{URL}, path: chart, helm: {{valueFiles: [{file}]}}}}"));
        let mut report = Repository::new(&[("argocd/web.yaml", &owner)]).with_chart("chart", CONFIG_MAP).check();
        report.findings.retain(|finding| finding["severity"] != "note");
        (report.outline().concat(), report.causes().concat())
    };
    assert_eq!(check("prod.yaml"), ("warning missing-path web".to_owned(), String::new()));
    assert_eq!(check("../../private.yaml"), (String::new(), "remote".to_owned()));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_application_with_a_blank_in_its_values_file_does_not_speak_for_the_chart() {
    let owner = application(
        "web",
        &format!("source: {{{URL}, path: web, helm: {{valueFiles: ['values-{{{{ .Values.env }}}}.yaml']}}}}"),
    );
    let repository = Repository::new(&[("web/ci/prod-values.yaml", "exposed: true\n")])
        .with_chart("bootstrap", &owner)
        .with_chart("web", &format!("{{{{ if .Values.exposed }}}}\n{}{{{{ end }}}}", ingress("web")));
    let report = repository.check();
    let outline = report.outline().concat();
    assert!(outline.contains("optional-status web") && !outline.contains("missing-path"), "{report:#?}");
    assert_eq!(report.causes(), ["values"]);
}

#[test]
fn a_root_that_deploys_its_own_overlay_gives_the_others_its_variables() {
    let root = kustomization("flux-system", "./clusters/prod", "postBuild: {substitute: {ENV: prod}}");
    let repository = Repository::new(&[
        ("clusters/prod/kustomization.yaml", "resources: [../../apps/all.yaml]\n"),
        ("apps/all.yaml", &(kustomization("web", "./apps/${ENV}", "wait: true") + &root)),
        ("apps/prod/it.yaml", GATEWAY),
    ]);
    let report = repository.check();
    assert_eq!((report.gateways(), report.causes()), (vec!["edge".to_owned()], vec![]));
}

#[test]
fn a_fragment_that_names_no_source_is_a_patch() {
    let fragment = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\nspec: {interval: 1m}\n";
    assert_eq!(Repository::new(&[("local/patch.yaml", fragment)]).check().causes(), [""; 0]);
}

#[test]
fn flux_substitutes_without_any_variable_only_when_told_to() {
    let gateways = |more: &str| {
        let owner = kustomization("apps", "./apps", &format!("wait: true\n{more}"));
        let files = [("apps/it.yaml", &*GATEWAY.replace("edge", "'${NAME:=filled}'")), ("apps/more.yaml", CONFIG_MAP)];
        bootstrapped(&owner, &files).check().gateways()
    };
    assert_eq!(gateways("postBuild: {substituteStrategy: Always}"), ["filled"]);
    assert_eq!(gateways("postBuild: {substitute: {}}"), ["${NAME:=filled}"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_missing_path_is_shown_in_its_own_field_though_another_is_spelt_alike() {
    let source = format!(
        "info: [{{name: folder, value: chart}}]\nsource:\n  {URL}\n  path: chart\n  helm:\n    releaseName: gone\n    valueFiles:\n    - gone"
    );
    let shown = |repository: Repository| {
        let report = repository.check();
        let missing = report.findings.iter().find(|finding| finding["rule"] == "missing-path").unwrap();
        let line = missing["location"]["line"].as_u64().unwrap() as usize;
        repository.read("argocd/web.yaml").lines().nth(line - 1).unwrap().trim().to_owned()
    };
    let others = application("one", &format!("source: {{{URL}, path: kept}}"))
        + &application("two", &format!("source: {{{URL}, path: kept}}"));
    let owners = application("web", &source) + &others;
    let repository = || Repository::new(&[("argocd/web.yaml", &owners), ("kept/it.yaml", CONFIG_MAP)]);
    assert_eq!(shown(repository()), "path: chart");
    assert_eq!(shown(repository().with_chart("chart", CONFIG_MAP)), "- gone");
}

#[test]
fn folders_that_deploy_each_other_are_judged_as_the_other_gives_them_whatever_their_names() {
    for [patching, patched] in [["a", "b"], ["b", "a"]] {
        let patch = "patches: [{target: {name: leaf}, patch: '[{op: remove, path: /spec/dependsOn}]'}]";
        let leaf = kustomization("leaf", "./leaf", "wait: true\ndependsOn: [{name: leaf}]");
        let repository = Repository::new(&[
            (&format!("{patching}/kustomization.yaml"), "resources: [it.yaml]\n"),
            (&format!("{patching}/it.yaml"), &kustomization("there", &format!("./{patched}"), patch)),
            (&format!("{patched}/kustomization.yaml"), "resources: [it.yaml]\n"),
            (&format!("{patched}/it.yaml"), &(kustomization("back", &format!("./{patching}"), "") + &leaf)),
            ("leaf/it.yaml", GATEWAY),
        ]);
        let report = repository.check();
        assert_eq!((report.gateways(), report.findings.len()), (vec!["edge".to_owned()], 1), "{report:#?}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_root_is_followed_after_all_where_values_turn_off_the_application_that_deploys_it() {
    for [lower, middle] in [["a", "b"], ["b", "a"]] {
        let deploying = |path: &str, more: &str| application(path, &format!("source: {{{URL}, path: {path}, {more}}}"));
        let repository = Repository::new(&[("web/it.yaml", &ingress("web"))])
            .with_chart("top", &deploying(middle, "helm: {values: 'isOff: true'}"))
            .with_chart(middle, &format!("{{{{ if not .Values.isOff }}}}\n{}{{{{ end }}}}", deploying(lower, "")))
            .with_chart(lower, &deploying("web", ""));
        let report = repository.check();
        let found = report.findings.iter().find(|finding| finding["rule"] == "optional-status").unwrap();
        assert_eq!(found["waiters"], serde_json::json!(["argocd"]));
        assert!(repository.waitlint(&["plan", "."]).stdout.contains("Application/argocd/web"), "{lower}");
    }
}
