//! An overlay gets the same findings, places and ignores, whoever builds it and whether or not something owns it.

use crate::repository::*;
use crate::{NEEDS_KUSTOMIZE, application, column, reported};

/// `prod` makes a Service of the base a load balancer, in each way that it can be built.
fn each_way(patch: &str, test: impl Fn(&Repository)) {
    for (is_owned, more) in [(false, ""), (true, ""), (false, NEEDS_KUSTOMIZE), (true, NEEDS_KUSTOMIZE)] {
        let repository = Repository::new();
        repository
            .write("base/kustomization.yaml", "resources: [edge.yaml]\n")
            .write("base/edge.yaml", load_balancer("edge").replace("LoadBalancer", "ClusterIP"))
            .write(
                "prod/kustomization.yaml",
                format!("namePrefix: prod-\nresources: [../base]\npatches: [{{path: public.yaml}}]\n{more}"),
            )
            .write("prod/public.yaml", patch)
            .write("app.yaml", if is_owned { application("prod", "") } else { String::new() });
        println!("owned: {is_owned}, with: {more}");
        test(&repository);
    }
}

fn under_argo(repository: &Repository, args: &[&str]) -> crate::support::Ran {
    repository.write(".waitlint.yaml", "ignore: [{rules: [unread-status], reason: it is about the owner}]\n");
    repository.check(&[&["--waiter", "argocd", "--format", "json"], args].concat())
}

#[test]
fn a_finding_points_at_the_patch() {
    each_way(&load_balancer("edge"), |repository| {
        assert_eq!(findings(&under_argo(repository, &["."])), ["prod/public.yaml:6 optional-status prod-edge"]);
    });
}

#[test]
fn a_comment_in_a_patch_ignores_for_that_overlay_alone() {
    each_way(&format!("# waitlint: ignore optional-status\n{}", load_balancer("edge")), |repository| {
        assert_eq!(findings(&under_argo(repository, &["."])), NONE);
        repository
            .write("test/kustomization.yaml", "resources: [../base]\npatches: [{path: public.yaml}]\n")
            .write("test/public.yaml", load_balancer("edge"));
        assert_eq!(findings(&under_argo(repository, &["."])), ["test/public.yaml:6 optional-status edge"]);
    });
}

#[test]
fn the_render_timeout_holds() {
    each_way(&load_balancer("edge"), |repository| {
        let needs_it = repository.read("prod/kustomization.yaml").contains(NEEDS_KUSTOMIZE);
        let ran = under_argo(repository.tool("kustomize", "sleep 600"), &["--render-timeout", "200ms", "."]);
        assert_eq!(unchecked(&ran).concat().contains("`kustomize` did not finish in 200ms"), needs_it, "{ran:#?}");
    });
}

#[test]
fn kustomize_gets_every_file_that_its_features_name() {
    let repository = Repository::new();
    let settings = "resources: [../base]
components: [../labelled]
configMapGenerator: [{name: settings, envs: [../settings.env], files: [notes.txt], literals: ['home=https://example.test']}]
transformers: [prefix.yaml, '{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: ports.yaml}']
replacements: [{path: type.yaml}]
";
    repository
        .write("base/kustomization.yaml", "resources: [edge.yaml]\n")
        .write("base/edge.yaml", load_balancer("edge").replace("LoadBalancer", "ClusterIP"))
        .write("labelled/kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnameSuffix: -x\n")
        .write("settings.env", "type=LoadBalancer\n")
        .write("prod/kustomization.yaml", settings)
        .write("prod/notes.txt", "")
        .write("prod/ports.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: edge}\nspec: {ports: [{port: 80, name: http}]}\n")
        .write("prod/prefix.yaml", "{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: p}, prefix: my-, fieldSpecs: [{path: metadata/name}]}")
        .write("prod/type.yaml", "source: {kind: ConfigMap, fieldPath: data.type}\ntargets: [{select: {kind: Service}, fieldPaths: [spec.type]}]\n");
    assert_eq!(repository.findings(&["."]), ["base/edge.yaml:6 optional-status my-edge-x"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_local_chart_is_inflated_and_a_plugin_is_never_run() {
    let repository = Repository::new();
    let settings = "namePrefix: prod-\nhelmCharts: [{name: web, releaseName: shop, valuesInline: {a: b}}]\ngenerators: [secrets.yaml]\n";
    repository
        .write("prod/kustomization.yaml", settings)
        .write("prod/secrets.yaml", "apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {name: secrets}\n")
        .chart("prod/charts/web", "web", "")
        .write("prod/charts/web/templates/edge.yaml", load_balancer("{{ .Release.Name }}-{{ .Values.a }}"));
    let ran = repository.report(&["prod/kustomization.yaml"]);
    assert_eq!(findings(&ran), ["prod/charts/web/templates/edge.yaml:6 optional-status prod-shop-b"]);
    assert_eq!(column(&ran, "unchecked", "/reason"), ["it is judged without the plugin ksops"]);
    assert_eq!(reported(&repository.report(&["."])), ["prod-shop-b"]);
    assert_eq!(reported(&repository.report(&["prod/charts/web/templates/edge.yaml"])), ["prod-shop-b"]);
}

#[test]
fn a_patch_that_nothing_names_is_no_object() {
    let repository = Repository::new();
    let fragment =
        "apiVersion: v1\nkind: Service\nmetadata: {name: edge}\n$patch: delete\nspec: {type: LoadBalancer}\n";
    let partial = "apiVersion: v1\nkind: Service\nmetadata: {name: other}\nspec: {type: LoadBalancer}\n";
    repository
        .write("spare/gone.yaml", fragment)
        .write("patches/type.yaml", partial)
        .write("spare/edge.yaml", load_balancer("whole"));
    assert_eq!(reported(&repository.report(&["."])), ["whole"]);
}
