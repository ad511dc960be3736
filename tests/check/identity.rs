//! A deploy is known by its cluster and owner, whatever else the repository holds and however that is named.

use std::collections::BTreeSet;
use std::fs;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use crate::base::{commit, committed, placed};
use crate::repository::*;
use crate::support::Ran;
use crate::support::tools::tool;

const GATEWAY: &str = "{apiVersion: gateway.cozystack.io/v1alpha1, kind: TenantGateway, metadata: {name: edge}}\n";
const WIDGET: &str = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}}\n";
const CRD: &str =
    "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}\n";
/// A hook that mounts what Helm applies only after it.
const DEADLOCK: &str = "{apiVersion: v1, kind: Secret, metadata: {name: login}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/main, envFrom: [{secretRef: {name: login}}]}]
";

fn kustomization(name: &str, path: &str, more: &str) -> String {
    format!(
        "---\n{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: {name}, namespace: flux-system}},
  spec: {{interval: 1h, prune: true, wait: true, path: ./{path}, sourceRef: {{kind: GitRepository, name: flux-system}}, {more}}}}}\n"
    )
}

fn release(name: &str, chart: &str, more: &str) -> String {
    format!(
        "---\n{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: {name}, namespace: flux-system}},
  spec: {{interval: 1h, chart: {{spec: {{chart: ./charts/{chart}, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}, {more}}}}}\n"
    )
}

fn bootstrap(cluster: &str) -> String {
    kustomization("flux-system", &format!("clusters/{cluster}"), "").replace("wait: true, ", "")
}

fn check(repository: &Repository, more: &[&str]) -> Ran {
    repository.check(&[&["--format=json"], more].concat())
}

fn listed(ran: &Ran, key: &str) -> Vec<Value> {
    ran.json()[key].as_array().unwrap().clone()
}

/// Each as `rule name`.
fn errors(ran: &Ran) -> BTreeSet<String> {
    let errors = listed(ran, "findings").into_iter().filter(|finding| finding["severity"] == "error");
    errors.map(|it| format!("{} {}", it["rule"].as_str().unwrap(), it["object"]["name"].as_str().unwrap())).collect()
}

fn shuffle<T>(items: &mut [T], random: &mut TestRng) {
    for at in 1..items.len() {
        items.swap(at, random.random_range(0..=at));
    }
}

/// Writes the same three clusters each time, with new names and in a new order.
fn write_fleet(repository: &Repository, random: &mut TestRng) {
    for folder in ["clusters", "apps"] {
        fs::remove_dir_all(repository.path(folder)).ok();
    }
    let mut name = || format!("{}{}", char::from(random.random_range(b'a'..=b'z')), random.random_range(0..100_000));
    let (clusters, owners, folders) = ([(); 3].map(|()| name()), [(); 6].map(|()| name()), [(); 6].map(|()| name()));
    let contents =
        [GATEWAY, WIDGET, CRD, &config_map("a"), &config_map("b"), "resources: [https://example.com/base]\n"];
    for (at, (folder, text)) in folders.iter().zip(contents).enumerate() {
        repository.write(&format!("apps/{folder}/{}.yaml", if at == 5 { "kustomization" } else { "all" }), text);
    }
    // For each cluster, its owners and what each depends on.
    let layouts: [&[(usize, Option<usize>)]; 3] = [
        &[(0, None), (1, None), (2, Some(1)), (5, None)],
        &[(0, None), (3, Some(4)), (4, Some(3))],
        &[(1, Some(2)), (2, None), (3, None), (5, None)],
    ];
    for (cluster, layout) in clusters.iter().zip(layouts) {
        let mut documents = vec![bootstrap(cluster)];
        for &(at, dependency) in layout {
            let more = dependency.map(|other| format!("dependsOn: [{{name: {}}}]", owners[other])).unwrap_or_default();
            documents.push(kustomization(&owners[at], &format!("apps/{}", folders[at]), &more));
        }
        shuffle(&mut documents, random);
        repository.write(&format!("clusters/{cluster}/all.yaml"), documents.concat());
    }
}

#[test]
fn renaming_and_reordering_clusters_folders_and_owners_changes_no_finding_and_no_count() {
    let (repository, mut random) = (committed(&[]), TestRng::from_seed(RngAlgorithm::ChaCha, &[5; 32]));
    let mut outlines = BTreeSet::new();
    for round in 0..8 {
        write_fleet(&repository, &mut random);
        let whole = check(&repository, &["."]);
        let outline = |it: &Value| format!("{} {} {}", it["severity"], it["rule"], it["object"]["kind"]);
        let mut findings: Vec<String> = listed(&whole, "findings").iter().map(outline).collect();
        findings.sort();
        assert!(findings.len() >= 3, "{whole:#?}");
        outlines.insert((findings, listed(&whole, "unchecked").len(), whole.json()["coverage"].to_string()));
        if round > 0 {
            // Flux does prune the CRD of a Kustomization that is renamed.
            let mut new = listed(&check(&repository, &["--base=HEAD", "."]), "findings");
            new.retain(|finding| finding["rule"] != "deleted-data");
            assert_eq!(new, Vec::<Value>::new());
        }
        commit(&repository);
    }
    assert_eq!(outlines.len(), 1, "{outlines:#?}");
}

/// One cluster with three releases. `states` says which of its faults are present.
fn write_releases(repository: &Repository, states: [bool; 6]) {
    let when = |at: usize, text: &str| if states[at] { text.to_owned() } else { String::new() };
    let guarded =
        format!("{{{{ if .Values.on }}}}\n{}{{{{ end }}}}\n", DEADLOCK.replace("migrate", "{{ .Release.Name }}"));
    for chart in ["operator", "user", "shop"] {
        repository.chart(&format!("charts/{chart}"), chart, "");
        repository.write(&format!("charts/{chart}/templates/map.yaml"), config_map(chart));
    }
    let releases = [
        release("operator", "operator", &when(0, "dependsOn: [{name: user}]")),
        release("user", "user", ""),
        release("shop", "shop", &when(1, "values: {'on': true}")),
    ];
    repository
        .write("clusters/prod/all.yaml", bootstrap("prod") + &releases.concat())
        .write("charts/operator/templates/crd.yaml", when(2, CRD))
        .write("charts/user/templates/widget.yaml", when(3, WIDGET))
        .write("charts/shop/templates/job.yaml", guarded)
        .write("charts/shop/values.yaml", when(4, "'on': true"))
        .write("charts/operator/templates/job.yaml", when(5, DEADLOCK));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_change_to_releases_has_just_the_errors_that_two_whole_checks_differ_by() {
    let (repository, mut random) = (committed(&[]), TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]));
    let (mut states, mut before, mut gained) = ([false; 6], BTreeSet::new(), BTreeSet::new());
    // Each of the three parts of the wrong order is the last to arrive once.
    let alone = [0, 2, 3, 2, 2, 0, 0, 1, 1, 4, 5].map(|at| vec![at]);
    let together = (0..8).map(|_| vec![random.random_range(0..6), random.random_range(0..6)]);
    write_releases(&repository, states);
    for flipped in alone.into_iter().chain(together) {
        commit(&repository);
        flipped.iter().for_each(|&at| states[at] = !states[at]);
        write_releases(&repository, states);
        let (after, new) = (errors(&check(&repository, &["."])), errors(&check(&repository, &["--base=HEAD", "."])));
        assert_eq!(new, &after - &before, "{flipped:?} gave {states:?}");
        gained.extend(new);
        before = after;
    }
    assert_eq!(gained.len(), 3, "{gained:?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_untouched_release_is_not_rendered() {
    let repository = committed(&[]);
    write_releases(&repository, [false; 6]);
    commit(&repository);
    repository.tool("helm", &format!("echo >> .git/runs\nexec {} \"$@\"", tool("helm").display()));
    repository.write(".git/runs", "").check(&["--base=HEAD", "--no-cache", "."]).expect_code(0);
    assert_eq!(repository.read(".git/runs"), "");
    repository.write("charts/shop/templates/map.yaml", config_map("other"));
    repository.check(&["--base=HEAD", "--no-cache", "."]).expect_code(0);
    assert_eq!(repository.read(".git/runs").len(), 2);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_fault_is_new_to_a_cluster_that_did_not_have_it() {
    let cluster = |name: &str, more: &str| bootstrap(name) + &release("shop", "shop", more);
    let repository = committed(&[]);
    write_releases(&repository, [false; 6]);
    repository.write("clusters/prod/all.yaml", cluster("prod", ""));
    commit(repository.write("clusters/dev/all.yaml", cluster("dev", "values: {'on': true}")));
    repository.write("clusters/prod/all.yaml", cluster("prod", "values: {'on': true}"));
    assert_eq!(errors(&check(&repository, &["--base=HEAD", "."])).len(), 1);
}

#[test]
fn a_new_cluster_replaces_nothing_and_the_old_one_keeps_its_past() {
    let cluster =
        |name: &str| bootstrap(name) + &kustomization("apps", &format!("apps/{name}"), "targetNamespace: shop");
    let repository =
        committed(&[("clusters/prod/all.yaml", &cluster("prod")), ("apps/prod/web.yaml", &deployment("web"))]);
    let relabelled = deployment("web").replace("app: web", "app: other");
    repository.write("clusters/dev/all.yaml", cluster("dev")).write("apps/dev/web.yaml", &relabelled);
    check(&repository, &["--base=HEAD", "."]).expect_code(0);
    let ran = check(repository.write("apps/prod/web.yaml", &relabelled), &["--base=HEAD", "."]).expect_code(1);
    assert_eq!(
        Vec::from_iter(listed(&ran, "findings").iter().map(|it| it["location"]["path"].clone())),
        ["apps/prod/web.yaml"]
    );
}

#[test]
fn a_second_fault_of_one_object_is_new_even_in_place_of_the_first() {
    let cluster = |needs: &str| bootstrap("prod") + &kustomization("web", "apps", &format!("dependsOn: [{needs}]"));
    let repository =
        committed(&[("clusters/prod/all.yaml", &cluster("{name: db}")), ("apps/map.yaml", &config_map("map"))]);
    for needs in ["{name: cache}, {name: db}", "{name: cache}"] {
        let found = listed(
            &check(repository.write("clusters/prod/all.yaml", cluster(needs)), &["--base=HEAD", "."]),
            "findings",
        );
        assert!(found.len() == 1 && found[0]["message"].as_str().unwrap().contains("cache"), "{found:#?}");
    }
}

#[test]
fn a_change_that_mends_the_base_inherits_nothing() {
    let repository = committed(&[
        ("clusters/prod/all.yaml", &(bootstrap("prod") + &kustomization("apps", "apps", ""))),
        ("apps/kustomization.yaml", "resources: [gateway.yaml, gone.yaml]"),
        ("apps/gateway.yaml", GATEWAY),
    ]);
    repository.write("apps/kustomization.yaml", "resources: [gateway.yaml]");
    assert_eq!(listed(&check(&repository, &["."]), "findings").len(), 1);
    assert_eq!(findings(&check(&repository, &["--base=HEAD", "."]).expect_code(0)), NONE);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_change_that_mends_the_base_answers_for_what_else_it_does() {
    let repository = committed(&[]);
    write_releases(&repository, [false; 6]);
    repository
        .write("clusters/prod/all.yaml", bootstrap("prod") + &kustomization("apps", "apps", ""))
        .write("apps/shop.yaml", release("shop", "shop", ""))
        .write("apps/other.yaml", release("other", "shop", "values: {'on': true}"));
    let new_errors = |resources: &str| {
        repository.write("apps/kustomization.yaml", format!("resources: [{resources}]"));
        errors(&check(&repository, &["--base=HEAD", "."]))
    };
    commit(repository.write("apps/kustomization.yaml", "resources: [shop.yaml, gone.yaml]"));
    assert_eq!(Vec::from_iter(new_errors("shop.yaml, other.yaml")), ["deadlock other"]);
    commit(repository.write("apps/kustomization.yaml", "resources: [shop.yaml"));
    repository.write("apps/shop.yaml", release("shop", "shop", "values: {'on': true}"));
    assert_eq!(Vec::from_iter(new_errors("shop.yaml")), ["deadlock shop"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn what_nothing_deploys_is_judged_only_when_it_is_asked_for() {
    let repository = committed(&[
        ("clusters/prod/all.yaml", &(bootstrap("prod") + &kustomization("apps", "apps", ""))),
        ("apps/map.yaml", &placed("map")),
        ("archive/old/kustomization.yaml", "resources: [../gone]"),
        ("tests/edge.yaml", GATEWAY),
        ("tests/broken.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [\n"),
    ]);
    let whole = repository.check(&["--fail-on=note", "."]).expect_code(0);
    assert_says(&whole.stdout, "nothing deploys them: archive/old");
    assert_eq!(findings(&check(&repository, &["tests/edge.yaml"])), ["tests/edge.yaml:1 external-readiness edge"]);
    assert_eq!(
        findings(&check(&repository, &["--waiter=helm4", "--exclude=broken.yaml", "--exclude=archive", "."])).len(),
        1
    );
    repository.chart("tests/chart", "chart", "").write("tests/chart/templates/edge.yaml", load_balancer("charted"));
    assert_eq!(findings(&check(&repository, &["."])), ["tests/chart/templates/edge.yaml:6 optional-status charted"]);
}

#[test]
fn what_an_owner_that_cannot_be_followed_may_deploy_is_judged() {
    let set = "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: addons, namespace: argocd},
  spec: {generators: [{clusters: {}}], template: {metadata: {name: addons}, spec: {project: default,
    source: {repoURL: '{{metadata.annotations.url}}', path: '{{metadata.annotations.top}}{{metadata.annotations.path}}'},
    destination: {name: '{{name}}'}}}}}";
    let repository = committed(&[
        ("clusters/prod/all.yaml", &(bootstrap("prod") + &kustomization("apps", "apps", ""))),
        ("apps/map.yaml", &config_map("map")),
        ("addons/web/web.yaml", &deployment("web")),
    ]);
    let relabelled = deployment("web").replace("app: web", "app: other");
    check(repository.write("addons/web/web.yaml", &relabelled), &["--base=HEAD", "."]).expect_code(0);
    commit(repository.write("addons/web/web.yaml", deployment("web")).write("terraform/set.yaml", set));
    let ran = check(repository.write("addons/web/web.yaml", &relabelled), &["--base=HEAD", "."]);
    assert_eq!(Vec::from_iter(errors(&ran)), ["immutable-field web"]);
}

#[test]
fn a_release_is_not_taken_to_provide_the_values_that_it_waits_for() {
    let repository = committed(&[]);
    write_releases(&repository, [false; 6]);
    commit(repository.write("clusters/prod/all.yaml", bootstrap("prod") + &release("shop", "shop", "")));
    let more = "valuesFrom: [{kind: ConfigMap, name: nope}]";
    repository.write("clusters/prod/all.yaml", bootstrap("prod") + &release("shop", "shop", more));
    assert_eq!(Vec::from_iter(errors(&check(&repository, &["--base=HEAD", "."]))), ["unresolved-reference shop"]);
}

#[test]
fn stated_roots_leave_the_other_clusters_out() {
    let cluster = |name: &str| bootstrap(name) + &kustomization("apps", &format!("apps/{name}"), "");
    let repository = committed(&[
        ("clusters/prod/all.yaml", &cluster("prod")),
        ("clusters/retired/all.yaml", &cluster("retired")),
        ("apps/prod/map.yaml", &placed("map")),
        ("apps/retired/gateway.yaml", GATEWAY),
    ]);
    assert_eq!(findings(&check(&repository, &["."])).len(), 1);
    repository.write(".waitlint.yaml", "version: 1\ngitops: {roots: [clusters/prod]}\n");
    assert_eq!(findings(&check(&repository, &["."])), NONE);
    repository.write(".waitlint.yaml", "version: 1\ngitops: {roots: [clusters/prd]}\n");
    assert_says(&repository.check(&["."]).expect_code(2).stderr, "names clusters/prd, which does not exist");
}
