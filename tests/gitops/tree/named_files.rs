//! A changed file never passes where the whole repository has a new error.

use crate::repository::{GATEWAY, Repository, kustomization};
use crate::tree_rules::bootstrapped;

const SETTINGS: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: flux-system}\ndata: {PAUSED: 'false'}\n";
const DEPLOYMENT: &str =
    "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: shop}\nspec:\n  paused: ${PAUSED}\n";

fn fleet() -> Repository {
    let reader = |name: &str| {
        format!(
            "wait: true\ndependsOn: [{{name: db}}]\npostBuild: {{substituteFrom: [{{kind: ConfigMap, name: {name}}}]}}"
        )
    };
    let owners = kustomization("web", "./web", &reader("settings"))
        + &kustomization("jobs", "./jobs", &reader("generated"))
        + &kustomization("more", "./more", "");
    let generator = "configMapGenerator: [{name: generated, namespace: flux-system, envs: [it.env], options: {disableNameSuffixHash: true}}]\n";
    bootstrapped(
        &owners,
        &[
            ("clusters/prod/settings.yaml", SETTINGS),
            ("more/kustomization.yaml", &format!("resources: [db.yaml]\npatches: [{{path: patch.yaml}}]\n{generator}")),
            ("more/it.env", "PAUSED=false\n"),
            ("more/db.yaml", &kustomization("db", "./plain", "")),
            ("more/patch.yaml", &kustomization("db", "./plain", "dependsOn: []")),
            ("web/it.yaml", DEPLOYMENT),
            ("jobs/it.yaml", &DEPLOYMENT.replace("web", "jobs")),
        ],
    )
}

#[test]
fn each_change_that_breaks_another_file_fails_when_it_alone_is_named() {
    let errors = |report: crate::repository::Report| -> Vec<String> {
        report.outline().into_iter().filter(|line| line.starts_with("error")).collect()
    };
    assert_eq!(errors(fleet().check()), [""; 0]);
    let changes = [
        ("clusters/prod/settings.yaml", "false", "true"),
        ("more/it.env", "false", "true"),
        ("more/patch.yaml", "dependsOn: []", "dependsOn: [{name: web}]"),
        ("more/kustomization.yaml", "resources:", "namePrefix: old-\nresources:"),
    ];
    for (file, old, new) in changes {
        let repository = fleet();
        repository.write(file, &repository.read(file).replace(old, new));
        let whole = errors(repository.check());
        assert!(!whole.is_empty(), "{file} breaks nothing");
        assert_eq!(errors(repository.check_with(&[file])), whole, "{file}");
    }
}

#[test]
fn a_renamed_dependency_fails_its_file_and_an_unrelated_warning_stays_out() {
    let owners =
        kustomization("web", "./plain", "dependsOn: [{name: db}]") + &kustomization("edge", "./edge", "wait: true");
    let repository = bootstrapped(
        &owners,
        &[("clusters/prod/db.yaml", &kustomization("database", "./plain", "")), ("edge/it.yaml", GATEWAY)],
    );
    assert_eq!(repository.check_with(&["clusters/prod/db.yaml"]).outline(), ["error missing-dependency web"]);
}
