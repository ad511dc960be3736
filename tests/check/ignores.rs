//! Ignore annotations and comments.

use crate::repository::*;
use crate::support;

fn annotated(manifest: &str, ignore: &str) -> String {
    manifest.replacen("metadata:\n", &format!("metadata:\n  annotations: {{waitlint/ignore: '{ignore}'}}\n"), 1)
}

fn findings_on(manifest: &str) -> Vec<String> {
    Repository::new().write("app.yaml", manifest).findings(&["."])
}

#[test]
fn an_annotation_hides_its_rule_on_its_object() {
    let ignored = annotated(&load_balancer("edge"), "optional-status: MetalLB assigns it");
    assert_eq!(
        findings_on(&format!("{ignored}---\n{}", load_balancer("other"))),
        ["app.yaml:16 optional-status other"]
    );
}

#[test]
fn a_comment_covers_the_object_that_it_stands_in_or_above() {
    let (edge, other) = (load_balancer("edge"), load_balancer("other"));
    for ignored in [
        edge.replace("LoadBalancer", "LoadBalancer # waitlint: ignore optional-status: MetalLB assigns it"),
        edge.replace("spec:", "# waitlint: ignore[optional-status]\nspec:"),
        format!("# waitlint: ignore\n{edge}"),
        format!("# waitlint: ignore optional-status\n---\n{edge}"),
        format!("{edge}# waitlint: ignore\n"),
        format!("# waitlint: ignore optional-status\n{edge}").replace('\n', "\r\n"),
    ] {
        for stream in [format!("{ignored}---\n{other}"), format!("{other}---\n{ignored}")] {
            let found = findings_on(&stream);
            assert!(
                matches!(found.as_slice(), [only] if only.ends_with("optional-status other")),
                "{found:?} in\n{stream}"
            );
        }
    }
}

#[test]
fn a_comment_in_a_list_covers_one_item() {
    let item = |name: &str| format!("- {}\n", load_balancer(name).trim_end().replace('\n', "\n  "));
    let list =
        format!("apiVersion: v1\nkind: List\nitems:\n{}# waitlint: ignore\n{}{}", item("a"), item("b"), item("c"));
    assert_eq!(findings_on(&list), ["app.yaml:26 optional-status c", "app.yaml:9 optional-status a"]);
}

#[test]
fn text_that_looks_like_a_comment_is_data() {
    let noted = load_balancer("edge").replace("spec:", "  annotations:\n    note: |\n      # waitlint: ignore\nspec:");
    assert_eq!(findings_on(&noted), ["app.yaml:9 optional-status edge"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn comments_work_in_templates_and_bases() {
    let commented = load_balancer("edge").replace("LoadBalancer", "LoadBalancer # waitlint: ignore optional-status");
    let repository = Repository::new();
    repository
        .chart("web", "web", "")
        .write("web/templates/edge.yaml", &commented)
        .write("base/kustomization.yaml", "resources: [edge.yaml]\n")
        .write("base/edge.yaml", &commented);
    assert_eq!(repository.findings(&["."]), NONE);
    let cured = commented.replace("LoadBalancer", "ClusterIP");
    repository.write("web/templates/edge.yaml", &cured).write("base/edge.yaml", &cured);
    assert_eq!(
        repository.findings(&["."]),
        ["base/edge.yaml:6 unused-ignore edge", "web/templates/edge.yaml:6 unused-ignore edge"]
    );
}

#[test]
fn an_unused_ignore_is_reported_unless_it_asks_to_stay() {
    assert_eq!(findings_on(&annotated(&config_map("map"), "optional-status: old")), ["app.yaml:4 unused-ignore map"]);
    assert_eq!(findings_on(&format!("# waitlint: ignore\n{}", config_map("map"))), ["app.yaml:1 unused-ignore map"]);
    assert_eq!(findings_on(&annotated(&config_map("map"), "optional-status, unused-ignore: for later")), NONE);
}

#[test]
fn an_ignore_for_another_waiter_is_in_use() {
    let repository = Repository::new();
    repository.write("app.yaml", annotated(&load_balancer("edge"), "optional-status: for Helm 3"));
    assert_eq!(findings(&repository.check(&["--waiter", "flux-kustomize", "--format", "json", "."])), NONE);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_ignore_for_other_values_is_in_use() {
    let template =
        annotated(&load_balancer("edge"), "optional-status: if public").replace("LoadBalancer", "{{ .Values.type }}");
    let repository = Repository::new();
    repository
        .chart("web", "web", "")
        .write("web/values.yaml", "type: ClusterIP\n")
        .write("web/templates/edge.yaml", template);
    assert_eq!(repository.findings(&["."]), NONE);
    repository.write("web/ci/a-values.yaml", "type: NodePort\n");
    assert_eq!(repository.findings(&["."]), ["web/templates/edge.yaml:4 unused-ignore edge"]);
    repository.write("web/ci/b-values.yaml", "type: LoadBalancer\n");
    assert_eq!(repository.findings(&["."]), NONE);
    assert_eq!(repository.findings(&["--values", "web/ci/a-values.yaml", "."]), NONE);
}

#[test]
fn an_ignore_for_another_overlay_is_in_use() {
    let repository = Repository::new();
    repository
        .write("base/kustomization.yaml", "resources: [edge.yaml]\n")
        .write(
            "base/edge.yaml",
            annotated(&load_balancer("edge"), "optional-status: in prod").replace("LoadBalancer", "ClusterIP"),
        )
        .write("dev/kustomization.yaml", "resources: [../base]\n")
        .write("prod/kustomization.yaml", "resources: [../base]\npatches: [{path: public.yaml}]\n")
        .write("prod/public.yaml", load_balancer("edge"));
    for path in [".", "dev", "base"] {
        assert_eq!(repository.findings(&[path]), NONE, "{path}");
    }
}

#[test]
fn a_malformed_ignore_is_reported_by_check_and_by_render() {
    let mistyped = annotated(&load_balancer("edge"), "optional-stats: MetalLB");
    assert_eq!(findings_on(&mistyped), ["app.yaml:4 malformed-ignore edge", "app.yaml:7 optional-status edge"]);
    let rendered = support::run(&mut support::waitlint(&["render", "--waiter", "helm3"]), &mistyped);
    assert_says(&rendered.stderr, "did you mean `optional-status`?");
    assert_eq!(
        findings_on(&annotated(&load_balancer("edge"), "optional-status")),
        ["app.yaml:4 malformed-ignore edge"]
    );
    assert_eq!(findings_on(&annotated(&config_map("map"), "")), ["app.yaml:4 malformed-ignore map"]);
}

#[test]
fn render_honours_an_ignore() {
    let render =
        |manifest: &str| support::run(&mut support::waitlint(&["--waiter", "helm3", "--fail-on", "note"]), manifest);
    render(&load_balancer("edge")).expect_code(1);
    render(&annotated(&load_balancer("edge"), "optional-status: MetalLB")).expect_code(0);
}
