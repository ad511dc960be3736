//! A pull request's checkout cannot make `check` show or edit a file outside it, or use the network.

use std::sync::atomic::Ordering::SeqCst;

use crate::repository::*;
use crate::shelf::Shelf;
use crate::support::tools::Helm;
use crate::{NEEDS_KUSTOMIZE, application, column, report_with, reported};

const CANARY: &str = "canary123";

/// A checkout in `checkout`, beside files that are no part of it.
fn beside_private_files() -> Repository {
    let around = Repository::without_git();
    around
        .write("checkout/.git/config", format!("token: {CANARY}\n"))
        .write("private/values.yaml", format!("token: {CANARY}\n"))
        .write("private/edge.yaml", load_balancer(CANARY))
        .write("private/kustomization.yaml", "resources: [edge.yaml]\n")
        .chart("private/chart", "lent", "")
        .write("private/chart/templates/edge.yaml", load_balancer(CANARY));
    around
}

#[test]
fn what_leads_out_is_listed_and_never_shown() {
    let shows = |expression: &str| load_balancer(&format!("'{{{{ {expression} }}}}'"));
    let chart = |around: &Repository, more: &str, template: &str| {
        around.chart("checkout/c", "c", more).write("checkout/c/templates/a.yaml", template);
    };
    let overlay = |around: &Repository, settings: &str| {
        around.write("checkout/k/kustomization.yaml", settings).write("checkout/k/own.yaml", load_balancer("own"));
    };
    type Spoil<'a> = &'a dyn Fn(&Repository);
    let cases: [(&str, Spoil); 9] = [
        ("a manifest", &|around| _ = around.link("checkout/edge.yaml", "../private/edge.yaml")),
        ("a chart's file", &|around| {
            chart(
                around.link("checkout/c/x.txt", "../../private/values.yaml"),
                "",
                &shows(".Files.Get \"x.txt\" | trim"),
            );
        }),
        ("Git's own file", &|around| {
            chart(around.link("checkout/c/x.txt", "../.git/config"), "", &shows(".Files.Get \"x.txt\" | trim"));
        }),
        ("a subchart", &|around| chart(around.link("checkout/c/charts/lent", "../../../private/chart"), "", "")),
        ("a dependency", &|around| {
            chart(
                around,
                "dependencies: [{name: lent, version: 1.0.0, repository: 'file://../../private/chart'}]\n",
                "",
            );
        }),
        ("a values file", &|around| {
            around.write("checkout/app.yaml", application("c", "helm: {valueFiles: [prod.yaml]}"));
            around.link("checkout/c/prod.yaml", "../../private/values.yaml");
            chart(around, "", &shows(".Values.token"));
        }),
        ("a base", &|around| overlay(around, "resources: [own.yaml, ../../private]\n")),
        ("a base for kustomize", &|around| {
            overlay(around, &format!("Resources: [own.yaml, ../../private]\n{NEEDS_KUSTOMIZE}"))
        }),
        ("a patch for kustomize", &|around| {
            let patch = format!("patches: [{{Path: {}}}]\n", around.path("private/edge.yaml").display());
            overlay(around, &format!("resources: [own.yaml]\n{patch}{NEEDS_KUSTOMIZE}"));
        }),
    ];
    for (name, lay_out) in cases {
        let around = beside_private_files();
        lay_out(&around);
        let ran = around.check(&["--waiter", "argocd", "--format", "json", "checkout"]);
        assert!(!format!("{ran:?}").contains(CANARY), "{name}: {ran:#?}");
        assert!(!unchecked(&ran).is_empty(), "{name}: {ran:#?}");
    }
}

#[test]
fn a_named_link_does_not_open_what_it_leads_to() {
    let around = beside_private_files();
    around.link("checkout/edge.yaml", "../private/edge.yaml");
    assert_eq!(
        unchecked(&around.report(&["checkout/edge.yaml"])),
        ["checkout/edge.yaml: it leads out of the checkout"]
    );
    assert_eq!(reported(&around.report(&["private/edge.yaml"])), [CANARY]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_link_in_place_of_a_named_folder_or_values_file_is_refused() {
    let around = beside_private_files();
    around.link("checkout/deploy", "../private/chart").link("checkout/prod.yaml", ".git/config").chart(
        "checkout/c",
        "c",
        "",
    );
    for args in [
        &["checkout/deploy"][..],
        &["checkout/deploy/templates/edge.yaml"],
        &["--values=checkout/prod.yaml", "checkout/c"],
        &["--previous=checkout/deploy", "checkout/c"],
    ] {
        assert_says(&around.check(args).expect_code(2).stderr, "the target of checkout/");
    }
    assert_eq!(reported(&around.report(&["--allow-path=private", "checkout/deploy"])), [CANARY]);
}

#[test]
fn a_mapped_folder_is_read_and_never_written() {
    let around = Repository::without_git();
    let ingress =
        "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: shop\nspec:\n  ingressClassName: edge\n";
    around
        .write("other/ingress.yaml", ingress)
        .write("checkout/.git/HEAD", "")
        .write("checkout/.waitlint.yaml", "gitops: {sources: {'https://example.test/fleet.git': ../other}}\n")
        .write("checkout/app.yaml", application(".", ""));
    assert_says(&around.check(&["--fix", "checkout"]).expect_code(2).stderr, "--allow-path");
    assert_says(&around.check(&["--fix", "--allow-path=other", "checkout"]).stdout, "is outside the checkout");
    assert_eq!(around.read("other/ingress.yaml"), ingress);
    around.check(&["--fix", "--waiter", "argocd", "checkout", "other"]);
    assert_ne!(around.read("other/ingress.yaml"), ingress);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn no_schema_or_kustomization_reaches_the_network() {
    let shelf = Shelf::start(&config_map("remote"));
    let (repository, url) = (Repository::new(), &shelf.url);
    let schemas = [
        format!(r#"{{"properties": {{"a": {{"$ref": "{url}/a.json"}}}}}}"#),
        format!(r#"{{"$id": "{url}/values.json", "properties": {{"a": {{"$ref": "other.json"}}}}}}"#),
        format!(r#"{{"$schema": "{url}/meta.json"}}"#),
    ];
    for (index, schema) in schemas.iter().enumerate() {
        repository
            .chart(&format!("c{index}"), "c", "")
            .write(&format!("c{index}/values.schema.json"), schema)
            .write(&format!("c{index}/templates/a.yaml"), load_balancer(&format!("c{index}")));
    }
    let plugin = |kind: &str, settings: &str| {
        format!("'{{apiVersion: builtin, kind: {kind}, metadata: {{name: t}}, {settings}}}'")
    };
    let settings = [
        format!("bases: ['{url}/my file.yaml']"),
        format!("Bases: ['{}/edge.yaml']", url.to_uppercase()),
        format!("baſes: ['{url}/edge.yaml']"),
        format!("patches: [{{PATH: '{url}/edge.yaml'}}]"),
        format!("openapi: {{path: '{url}/edge.yaml'}}"),
        format!("configMapGenerator: [{{name: a, Files: ['k={url}/edge.yaml']}}]"),
        format!("transformers: [{}]", plugin("PatchTransformer", &format!("Path: \"{url}/edge.yaml\""))),
        format!("generators: [{}]", plugin("ConfigMapGenerator", &format!("files: [\"k={url}/edge.yaml\"]"))),
        format!("helmCharts: [{{name: edge, version: 1.0.0, repo: '{url}'}}]"),
    ];
    for (index, settings) in settings.iter().enumerate() {
        repository
            .write(
                &format!("k{index}/kustomization.yaml"),
                format!("resources: [a.yaml]\n{NEEDS_KUSTOMIZE}{settings}\n"),
            )
            .write(&format!("k{index}/a.yaml"), load_balancer("k").replace("LoadBalancer", "ClusterIP"));
    }
    for helm in Helm::BOTH {
        let ran = report_with(&repository, helm, &["."]);
        assert_eq!(shelf.requests.load(SeqCst), 0, "{helm:?}");
        assert_eq!(reported(&ran), ["c0", "c1", "c2"]);
        assert_eq!(
            column(&ran, "unchecked", "/path"),
            (0..settings.len()).map(|it| format!("k{it}")).collect::<Vec<_>>()
        );
    }
}

#[test]
fn links_that_multiply_a_chart_are_refused() {
    let repository = Repository::new();
    repository.chart("c", "c", "").link("c/files/a", "..").link("c/files/b", "..");
    assert_says(&unchecked(&repository.report(&["."])).concat(), "c: cannot read the chart: its links form a loop");
}
