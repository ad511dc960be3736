//! What a change breaks or deletes in other deploys of its cluster.

use std::fs;

use crate::base::{commit, committed};
use crate::repository::*;

const RULES: [&str; 5] =
    ["unresolved-reference", "deleted-data", "contested-object", "missing-dependency", "missing-path"];
const URL: &str = "https://example.com/fleet";
const SOURCE: &str = "sourceRef: {kind: GitRepository, name: flux-system}";
const READS_KEY: &str = ", envFrom: [{secretRef: {name: key}}]";

fn object(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n{rest}\n")
}

fn flux(name: &str, more: &str) -> String {
    let spec = format!("spec: {{interval: 1h, prune: true, path: ./{name}, {SOURCE}{more}}}");
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", &format!("name: {name}, namespace: flux-system"), &spec)
}

fn release(name: &str, chart: &str) -> String {
    let source = SOURCE.replace("}", ", namespace: flux-system}");
    let spec = format!("spec: {{interval: 1h, chart: {{spec: {{chart: ./charts/{chart}, {source}}}}}}}");
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", &format!("name: {name}, namespace: web"), &spec)
}

fn remote_release(name: &str, values: &str) -> String {
    let metadata = format!("name: {name}, namespace: web");
    let spec = format!("spec: {{interval: 1h, chartRef: {{kind: OCIRepository, name: {name}}}, values: {values}}}");
    object("source.toolkit.fluxcd.io/v1", "OCIRepository", &metadata, "spec: {url: \"oci://example.com/charts/app\"}")
        + &object("helm.toolkit.fluxcd.io/v2", "HelmRelease", &metadata, &spec)
}

fn namespace(name: &str) -> String {
    object("v1", "Namespace", &format!("name: {name}"), "")
}

fn secret(name: &str, more: &str) -> String {
    object("v1", "Secret", &format!("name: {name}, namespace: web{more}"), "")
}

fn filler(name: &str) -> String {
    object("v1", "ConfigMap", &format!("name: {name}, namespace: web"), "")
}

fn claim(name: &str, metadata: &str, spec: &str) -> String {
    let spec = format!("spec: {{accessModes: [ReadWriteMany], resources: {{requests: {{storage: 1Gi}}}}{spec}}}");
    object("v1", "PersistentVolumeClaim", &format!("name: {name}, namespace: web{metadata}"), &spec)
}

fn workload(container: &str) -> String {
    let pod = format!(
        "{{metadata: {{labels: {{app: shop}}}}, spec: {{containers: [{{name: main, image: app{container}}}]}}}}"
    );
    let spec = format!("spec: {{selector: {{matchLabels: {{app: shop}}}}, template: {pod}}}");
    object("apps/v1", "Deployment", "name: shop, namespace: web", &spec)
}

fn external_secret(target: &str) -> String {
    let spec = format!("spec: {{secretStoreRef: {{kind: ClusterSecretStore, name: vault}}, target: {target}}}");
    object("external-secrets.io/v1", "ExternalSecret", "name: key, namespace: web", &spec)
}

fn application(name: &str, metadata: &str, automated: &str) -> String {
    let spec = format!(
        "spec:\n  project: team\n  source: {{repoURL: \"{URL}\", path: \"{name}\"}}\n  \
         destination: {{name: in-cluster, namespace: web}}\n  syncPolicy: {{automated: {{{automated}}}}}"
    );
    object("argoproj.io/v1alpha1", "Application", &format!("name: \"{name}\", namespace: argocd{metadata}"), &spec)
}

/// A bootstrapped cluster with the namespace `web`, whose Kustomizations `shop` and `keys` apply these manifests.
fn cluster(shop: &str, keys: &str) -> Repository {
    let source = format!("spec: {{url: \"{URL}\", ref: {{branch: main}}}}");
    let sync =
        object("source.toolkit.fluxcd.io/v1", "GitRepository", "name: flux-system, namespace: flux-system", &source)
            + &flux("flux-system", "").replace("./flux-system", "./clusters/one")
            + &namespace("web");
    committed(&[
        ("clusters/one/sync.yaml", &sync),
        ("clusters/one/shop.yaml", &flux("shop", "")),
        ("clusters/one/keys.yaml", &flux("keys", "")),
        ("shop/all.yaml", shop),
        ("shop/filler.yaml", &filler("shop")),
        ("keys/all.yaml", keys),
        ("keys/filler.yaml", &filler("keys")),
    ])
}

fn edit(repository: &Repository, path: &str, from: &str, to: &str) {
    let text = repository.read(path);
    assert!(text.contains(from), "no `{from}` in {text}");
    repository.write(path, text.replace(from, to));
}

fn remove(repository: &Repository, path: &str) {
    fs::remove_file(repository.path(path)).unwrap();
}

/// The findings of this file's rules, each as `severity rule name`.
#[track_caller]
fn outline(repository: &Repository, args: &[&str]) -> Vec<String> {
    let report = repository.check(&[&["--format=json"], args].concat()).json();
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|it| RULES.contains(&it["rule"].as_str().unwrap()));
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let mut lines: Vec<String> =
        findings.map(|it| [&it["severity"], &it["rule"], &it["object"]["name"]].map(text).join(" ")).collect();
    lines.sort();
    lines
}

#[track_caller]
fn gate(repository: &Repository) -> Vec<String> {
    outline(repository, &["--base=HEAD", "."])
}

#[test]
fn a_deleted_secret_breaks_an_untouched_deploy() {
    let repository = cluster(&workload(READS_KEY), &secret("key", ""));
    remove(&repository, "keys/all.yaml");
    assert_eq!(gate(&repository), ["error unresolved-reference shop"]);
    assert_eq!(outline(&repository, &["--base=HEAD", "keys"]), ["error unresolved-reference shop"]);
    assert_eq!(outline(&repository, &["."]), NONE);

    repository.write("by-hand/key.yaml", external_secret("{}"));
    assert_eq!(gate(&repository), ["warning unresolved-reference shop"]);
    repository.write("shop/key.yaml", secret("key", ""));
    assert_eq!(gate(&repository), NONE);
}

#[test]
fn the_files_of_a_removed_owner_provide_nothing() {
    let repository = cluster(&workload(READS_KEY), &secret("key", ""));
    remove(&repository, "clusters/one/keys.yaml");
    assert_eq!(gate(&repository), ["error unresolved-reference shop"]);
}

#[test]
fn an_optional_reference_and_an_unpruned_object_break_nothing() {
    let optional = cluster(&workload(&READS_KEY.replace("key}", "key, optional: true}")), &secret("key", ""));
    let marked =
        cluster(&workload(READS_KEY), &secret("key", ", labels: {kustomize.toolkit.fluxcd.io/prune: disabled}"));
    let unpruned = cluster(&workload(READS_KEY), &secret("key", ""));
    edit(&unpruned, "clusters/one/keys.yaml", "prune: true", "prune: false");
    let orphaned = cluster(&workload(READS_KEY), &external_secret("{creationPolicy: Orphan}"));
    for repository in [optional, marked, unpruned, orphaned] {
        remove(&repository, "keys/all.yaml");
        assert_eq!(gate(&repository), NONE);
    }
}

#[test]
fn a_deploy_that_no_longer_builds_deletes_nothing() {
    let repository = cluster(&workload(READS_KEY), &(secret("key", "") + &claim("data", "", "")));
    repository.write("keys/kustomization.yaml", "resources: [absent.yaml]\n");
    assert_eq!(gate(&repository), NONE);
}

#[test]
fn mending_a_parent_makes_no_finding_of_its_children_new() {
    let listing = "resources: [shop.yaml, keys.yaml";
    let repository = cluster(&secret("both", ""), &secret("both", ""));
    for name in ["shop", "keys"] {
        fs::create_dir_all(repository.path("apps")).unwrap();
        fs::rename(
            repository.path(&format!("clusters/one/{name}.yaml")),
            repository.path(&format!("apps/{name}.yaml")),
        )
        .unwrap();
    }
    repository.write("clusters/one/apps.yaml", flux("apps", ""));
    commit(repository.write("apps/kustomization.yaml", format!("{listing}, gone.yaml]\n")));
    repository.write("apps/kustomization.yaml", format!("{listing}]\n"));
    assert_eq!(outline(&repository, &["."]), ["warning contested-object both"]);
    assert_eq!(gate(&repository), [""; 0]);
}

#[test]
fn a_secret_that_an_external_secret_no_longer_makes_is_lost() {
    let repository = cluster(&workload(READS_KEY), &external_secret("{name: key}"));
    repository.write("keys/all.yaml", external_secret("{name: other}"));
    assert_eq!(gate(&repository), ["error unresolved-reference shop"]);
}

#[test]
fn an_unchecked_chart_lowers_a_loss_only_if_the_change_touches_it() {
    let repository = cluster(&(workload(READS_KEY) + &remote_release("app", "{}")), &secret("key", ""));
    remove(&repository, "keys/all.yaml");
    assert_eq!(gate(&repository), ["error unresolved-reference shop"]);
    repository.write("keys/all.yaml", remote_release("keys", "{}"));
    assert_eq!(gate(&repository), ["warning unresolved-reference shop"]);
}

#[test]
fn the_values_of_an_unchecked_chart_give_a_warning() {
    let repository = cluster(&remote_release("app", "{auth: {existingSecret: key}}"), &secret("key", ""));
    remove(&repository, "keys/all.yaml");
    assert_eq!(gate(&repository), ["warning unresolved-reference app"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn only_the_untouched_charts_that_name_a_lost_object_are_rendered() {
    let repository = cluster(&(release("shop", "shop") + &release("blog", "blog")), &secret("key", ""));
    repository.chart("charts/shop", "shop", "").write("charts/shop/templates/all.yaml", workload(READS_KEY));
    repository.chart("charts/blog", "blog", "").write("charts/blog/templates/all.yaml", filler("blog"));
    commit(&repository);
    remove(&repository, "keys/all.yaml");
    let (helm, log) = (crate::support::tools::Helm::V4.path(), repository.path(".git/helm.log"));
    repository.tool("helm", &format!("echo \"$@\" >>'{}'\nPATH='{}' exec helm \"$@\"", log.display(), helm.display()));
    assert_eq!(outline(&repository, &["--no-cache", "--base=HEAD", "."]), ["error unresolved-reference shop"]);
    let calls = repository.read(".git/helm.log");
    assert!(calls.contains("shop") && !calls.contains("blog"), "{calls}");
}

#[test]
fn a_misspelt_source_namespace_or_secret_is_an_error() {
    let edits = [
        ("clusters/one/shop.yaml", "name: flux-system}", "name: flux-sytem}"),
        ("clusters/one/shop.yaml", "prune: true", "prune: true, targetNamespace: wbe"),
        ("shop/all.yaml", "name: key}", "name: kye}"),
        ("shop/all.yaml", "secretRef: {name: key}", "configMapRef: {name: settings}"),
    ];
    for (path, from, to) in edits {
        let repository = cluster(&workload(READS_KEY), &secret("key", ""));
        edit(&repository, path, from, to);
        assert!(gate(&repository).contains(&"error unresolved-reference shop".to_owned()), "{to}");
    }
}

#[test]
fn a_new_secret_may_be_made_by_hand_by_an_operator_or_by_an_unchecked_chart() {
    let repository = cluster(&workload(""), "");
    repository.write("shop/all.yaml", workload(READS_KEY));
    assert_eq!(gate(&repository), ["warning unresolved-reference shop"]);
    let vault = object("example.com/v1", "Vault", "name: vault, namespace: web", "spec: {writeTo: key}");
    for provider in [vault, remote_release("app", "{}"), external_secret("{}")] {
        repository.write("keys/all.yaml", provider);
        assert_eq!(gate(&repository), NONE);
    }
}

#[test]
fn a_secret_that_the_base_did_without_is_made_elsewhere() {
    let repository = cluster(&workload(READS_KEY), "");
    repository.write("keys/all.yaml", workload(READS_KEY).replace("shop", "blog"));
    assert_eq!(gate(&repository), NONE);
}

#[test]
fn a_new_file_that_its_kustomization_does_not_list_provides_nothing() {
    let repository = cluster(&workload(""), "");
    repository.write("shop/kustomization.yaml", "resources: [all.yaml]\n");
    commit(&repository);
    for provider in [secret("key", ""), external_secret("{}")] {
        repository.write("shop/all.yaml", workload(READS_KEY)).write("shop/key.yaml", provider);
        assert_eq!(gate(&repository), ["error unresolved-reference shop"]);
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_namespace_that_the_owner_creates_is_there() {
    let repository = cluster(&release("shop", "shop"), "");
    repository.chart("charts/shop", "shop", "").write("charts/shop/templates/all.yaml", config_map("settings"));
    commit(&repository);
    edit(&repository, "shop/all.yaml", "interval: 1h", "interval: 1h, targetNamespace: store");
    assert_eq!(gate(&repository), ["error unresolved-reference shop"]);
    edit(&repository, "shop/all.yaml", "interval: 1h", "interval: 1h, install: {createNamespace: true}");
    assert_eq!(gate(&repository), NONE);
}

#[test]
fn the_base_shows_that_a_dependency_or_a_path_came_from_this_repository() {
    let root = flux("shop", ", dependsOn: [{name: keys}]");
    let files =
        [("shop/all.yaml", &*filler("shop")), ("keys/all.yaml", &filler("keys")), ("clusters/one/shop.yaml", &root)];
    let repository = committed(&files);
    repository.write("clusters/one/keys.yaml", flux("keys", ""));
    commit(&repository);
    remove(&repository, "clusters/one/keys.yaml");
    assert_eq!(gate(&repository), ["error missing-dependency shop"]);
    commit(&repository);
    fs::remove_dir_all(repository.path("shop")).unwrap();
    assert_eq!(gate(&repository), ["error missing-path shop"]);
}

#[test]
fn a_deleted_or_misspelt_project_breaks_its_application() {
    let project = object("argoproj.io/v1alpha1", "AppProject", "name: team, namespace: argocd", "");
    let files = [
        ("argocd/project.yaml", &*project),
        ("argocd/shop.yaml", &application("shop", "", "")),
        ("shop/all.yaml", &filler("shop")),
    ];
    let (deleted, misspelt) = (committed(&files), committed(&files));
    remove(&deleted, "argocd/project.yaml");
    edit(&misspelt, "argocd/shop.yaml", "project: team", "project: taem");
    assert_eq!([gate(&deleted), gate(&misspelt)], [["error unresolved-reference shop"]; 2]);
}

#[test]
fn a_claim_is_deleted_when_it_is_dropped_renamed_or_moved_or_its_owner_is_removed() {
    let changes: [fn(&Repository); 4] = [
        |it| remove(it, "shop/all.yaml"),
        |it| edit(it, "shop/all.yaml", "name: data", "name: files"),
        |it| fs::rename(it.path("shop/all.yaml"), it.path("keys/all.yaml")).unwrap(),
        |it| remove(it, "clusters/one/shop.yaml"),
    ];
    for change in changes {
        let repository = cluster(&claim("data", "", ""), "");
        change(&repository);
        assert_eq!(gate(&repository), ["warning deleted-data data"]);
    }
}

#[test]
fn flux_keeps_what_it_is_told_to_keep() {
    let class = object("storage.k8s.io/v1", "StorageClass", "name: safe", "provisioner: disk\nreclaimPolicy: Retain");
    let marked = cluster(&claim("data", ", annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}", ""), "");
    let retained = cluster(&claim("data", "", ", storageClassName: safe"), &class);
    let orphaned = cluster(&claim("data", "", ""), "");
    edit(&orphaned, "clusters/one/shop.yaml", "prune: true", "prune: true, deletionPolicy: Orphan");
    commit(&orphaned);
    for repository in [marked, retained, orphaned] {
        remove(&repository, "clusters/one/shop.yaml");
        assert_eq!(gate(&repository), NONE);
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_renamed_helm_release_takes_its_claim_with_it() {
    for (metadata, expected) in
        [("", &["warning deleted-data data"][..]), (", annotations: {helm.sh/resource-policy: keep}", &[])]
    {
        let repository = cluster(&release("shop", "shop"), "");
        repository
            .chart("charts/shop", "shop", "")
            .write("charts/shop/templates/all.yaml", claim("data", metadata, ""));
        commit(&repository);
        edit(&repository, "shop/all.yaml", "interval: 1h", "interval: 1h, releaseName: store");
        assert_eq!(gate(&repository), expected);
    }
}

#[test]
fn argo_cd_deletes_only_with_pruning_or_a_finalizer() {
    let finalizer = ", finalizers: [resources-finalizer.argocd.argoproj.io]";
    let cases = [
        ("", "prune: true", "shop/claim.yaml", 1),
        ("", "", "shop/claim.yaml", 0),
        (finalizer, "", "apps/shop.yaml", 1),
        ("", "prune: true", "apps/shop.yaml", 0),
    ];
    for (metadata, automated, removed, warnings) in cases {
        let repository = committed(&[
            ("root.yaml", &application("apps", "", "prune: true")),
            ("apps/shop.yaml", &application("shop", metadata, automated)),
            ("apps/filler.yaml", &filler("apps")),
            ("shop/claim.yaml", &claim("data", "", "")),
            ("shop/filler.yaml", &filler("shop")),
        ]);
        remove(&repository, removed);
        assert_eq!(gate(&repository), ["warning deleted-data data"][..warnings], "{metadata} {automated} {removed}");
    }
}

#[test]
fn an_application_that_its_generator_drops_is_named() {
    for (policy, expected) in [("", &["warning deleted-data shop"][..]), ("preserveResourcesOnDeletion: true", &[])] {
        let template: String =
            application("{{name}}", "", "").lines().skip(3).map(|line| format!("    {line}\n")).collect();
        let spec = format!(
            "spec:\n  syncPolicy: {{{policy}}}\n  generators: [{{list: {{elements: [{{name: blog}}, {{name: shop}}]}}}}]\n  template:\n{template}"
        );
        let set = object("argoproj.io/v1alpha1", "ApplicationSet", "name: apps, namespace: argocd", &spec);
        let repository =
            committed(&[("set.yaml", &set), ("shop/all.yaml", &filler("shop")), ("blog/all.yaml", &filler("blog"))]);
        edit(&repository, "set.yaml", ", {name: shop}", "");
        assert_eq!(gate(&repository), expected);
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_upgrade_of_a_lone_chart_deletes_its_renamed_claim() {
    let repository = committed(&[]);
    for folder in ["old", "new"] {
        repository.chart(folder, "shop", "").write(&format!("{folder}/templates/all.yaml"), claim("data", "", ""));
    }
    commit(&repository);
    edit(&repository, "new/templates/all.yaml", "name: data", "name: files");
    assert_eq!(gate(&repository), ["warning deleted-data data"]);
    assert_eq!(outline(&repository, &["--waiter=helm4", "--previous=old", "new"]), ["warning deleted-data data"]);
}

#[test]
fn two_deploys_may_share_only_an_identical_namespace_or_crd() {
    let repository = cluster(&namespace("store"), "");
    repository.write("keys/all.yaml", namespace("store"));
    assert_eq!(gate(&repository), NONE);
    repository.write("keys/all.yaml", namespace("store, labels: {team: keys}") + &filler("shop"));
    assert_eq!(gate(&repository), ["warning contested-object shop", "warning contested-object store"]);
    commit(&repository);
    repository.write("keys/more.yaml", filler("more"));
    assert_eq!(gate(&repository), NONE);
}

#[test]
fn the_summary_lists_what_each_deploy_adds_changes_and_deletes() {
    let kept = secret("kept", ", annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}");
    let repository = cluster(&(workload("") + &secret("old", "") + &kept), "");
    repository.write("shop/all.yaml", workload(", args: [serve]") + &secret("new", ""));
    remove(&repository, "clusters/one/keys.yaml");
    let folder = tempfile::tempdir().unwrap();
    let summary = folder.path().join("summary.md");
    repository.check(&["--base=HEAD", "--summary", summary.to_str().unwrap(), "."]).expect_code(0);
    let summary = fs::read_to_string(summary).unwrap();
    for row in [
        "| Kustomization/flux-system/shop | Secret/new | Deployment/shop | Secret/old | Secret/kept |",
        "| Kustomization/flux-system/keys (removed) |  |  | ConfigMap/keys |  |",
    ] {
        assert!(summary.contains(row), "{summary}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_deleted_chart_or_values_file_is_an_error() {
    let helm = "path: chart, helm: {valueFiles: [prod.yaml]}";
    for removed in ["chart/prod.yaml", "chart"] {
        let repository =
            committed(&[("argocd/chart.yaml", &application("chart", "", "").replace("path: \"chart\"", helm))]);
        repository
            .chart("chart", "chart", "")
            .write("chart/templates/all.yaml", filler("shop"))
            .write("chart/prod.yaml", "a: b\n");
        commit(&repository);
        crate::base::git(&repository, &format!("rm -rq {removed}"));
        assert_eq!(gate(&repository), ["error missing-path chart"], "{removed}");
    }
}

#[test]
fn a_deploy_that_is_pinned_to_a_tag_loses_nothing_for_certain() {
    let repository = cluster(&workload(READS_KEY), &secret("key", ""));
    let spec = format!("spec: {{url: \"{URL}\", ref: {{tag: v1}}}}");
    let source = object("source.toolkit.fluxcd.io/v1", "GitRepository", "name: pinned, namespace: flux-system", &spec);
    let owner = flux("keys", "").replace("GitRepository, name: flux-system", "GitRepository, name: pinned");
    commit(repository.write("clusters/one/keys.yaml", source + &owner));
    remove(&repository, "keys/all.yaml");
    assert_eq!(gate(&repository), ["warning unresolved-reference shop"]);
}
