//! Applications and their sources.

use crate::repository::{Report, Repository, indented};

/// Argo CD waits for its address, so a finding on it shows that a source was followed.
const INGRESS: &str = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: NAME}\nspec: {ingressClassName: nginx, rules: [{}]}\n";
pub const URL: &str = "repoURL: 'https://git.invalid/team/fleet.git'";

pub fn ingress(name: &str) -> String {
    INGRESS.replace("NAME", name)
}

pub fn application(name: &str, sources: &str) -> String {
    format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\n\
         spec:\n  project: default\n  destination: {{server: 'https://kubernetes.default.svc', namespace: shop}}\n{}",
        indented(sources)
    )
}

/// The Ingresses that are judged as part of an Application.
fn followed(report: &Report) -> Vec<&str> {
    let deployed = report
        .findings
        .iter()
        .filter(|it| it["object"]["kind"] == "Ingress" && it.to_string().contains("Deployed by Application"));
    let mut names: Vec<&str> = deployed.map(|it| it["object"]["name"].as_str().unwrap()).collect();
    names.sort();
    names.dedup();
    names
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn each_kind_of_source_is_followed() {
    let helm = "helm: {releaseName: rel, valueFiles: [$all/values/prod.yaml], values: 'b: inline', parameters: [{name: c, value: set}]}";
    let applications = [
        application("flat", &format!("source: {{{URL}, path: flat}}")),
        application(
            "deep",
            &format!("source: {{{URL}, path: deep, directory: {{recurse: true, exclude: '*skipped*'}}}}"),
        ),
        application("overlay", &format!("source: {{{URL}, path: overlay, kustomize: {{namePrefix: a-}}}}")),
        application("chart", &format!("sources:\n  - {{{URL}, path: chart, {helm}}}\n  - {{{URL}, ref: all}}")),
        application("plugin", &format!("source: {{{URL}, path: flat, plugin: {{name: own}}}}")),
        application("remote", "source: {repoURL: charts.invalid/shelf, chart: theirs, targetRevision: 1.0.0}"),
    ];
    let repository = Repository::new(&[
        ("argocd/all.yaml", &applications.concat()),
        ("flat/it.yaml", &ingress("flat")),
        ("flat/below/it.yaml", &ingress("below")),
        ("deep/below/it.yaml", &ingress("deep")),
        ("deep/below/skipped.yaml", &ingress("skipped")),
        ("overlay/kustomization.yaml", "resources: [it.yaml]\n"),
        ("overlay/it.yaml", &ingress("overlay")),
        ("values/prod.yaml", "a: file\nb: file\n"),
    ]);
    let template = ingress("'{{ .Release.Name }}.{{ .Values.a }}.{{ .Values.b }}.{{ .Values.c }}'");
    let report = repository.with_chart("chart", &template).check();
    assert_eq!(followed(&report), ["a-overlay", "deep", "flat", "rel.file.inline.set"]);
    assert_eq!(report.unchecked.len(), 2, "{report:#?}");
    report.assert_says("a plugin renders it").assert_says("--fetch-charts");
}

#[test]
fn an_app_of_apps_that_manages_itself_ends() {
    let repository = Repository::new(&[
        ("apps/root.yaml", &application("root", &format!("source: {{{URL}, path: apps}}"))),
        ("apps/web.yaml", &application("web", &format!("source: {{{URL}, path: web}}"))),
        ("web/it.yaml", &ingress("web")),
    ]);
    repository.check().assert_says("Deployed by Application/argocd/root → Application/argocd/web");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_source_has_the_type_and_the_overrides_that_argo_cd_gives_it() {
    let applications = [
        application("both", &format!("source: {{{URL}, path: both}}")),
        application("zero", &format!("source: {{{URL}, path: zero, directory: {{recurse: false, jsonnet: {{}}}}}}")),
        application("own", &format!("source: {{{URL}, path: own}}")),
        application(
            "globs",
            &format!("source: {{{URL}, path: globs, helm: {{valueFiles: ['env/*.yaml', env/a.yaml]}}}}"),
        ),
        application("wrapped", &format!("source: {{{URL}, path: wrapped, plugin: {{name: vault}}}}")),
        application("plain", &format!("source: {{{URL}, path: plain}}")),
    ];
    let mut repository = Repository::new(&[
        ("argocd/all.yaml", &applications.concat()),
        ("both/kustomization.yaml", "resources: [it.yaml]\n"),
        ("both/it.yaml", &ingress("by-kustomize")),
        ("own/.argocd-source.yaml", "helm: {releaseName: shared, parameters: [{name: a, value: $ARGOCD_APP_NAME}]}\n"),
        ("own/.argocd-source-own.yaml", "\u{feff}helm:\r\n  releaseName: renamed\r\n"),
        ("globs/env/a.yaml", "a: named\n"),
        ("globs/env/b.yaml", "a: fitted\nb: fitted\n"),
        ("plain/it.yaml", &format!("# +argocd:skip-file-rendering\n{}", ingress("skipped"))),
    ]);
    for chart in ["both", "zero", "own", "globs", "wrapped"] {
        repository = repository.with_chart(chart, &ingress("'{{ .Release.Name }}{{ .Values.a }}{{ .Values.b }}'"));
    }
    assert_eq!(followed(&repository.check()), ["by-kustomize", "globsnamedfitted", "renamedown", "wrapped", "zero"]);
}

#[test]
fn health_checks_in_the_values_of_argo_cds_chart_count() {
    let child = |name: &str, wave: u8| {
        application(name, &format!("source: {{{URL}, path: plain}}"))
            .replace("namespace: argocd", &format!("annotations: {{argocd.argoproj.io/sync-wave: '{wave}'}}"))
    };
    let repository = Repository::new(&[
        ("root.yaml", &application("root", &format!("source: {{{URL}, path: apps}}"))),
        ("apps/all.yaml", &(child("first", 0) + &child("second", 1))),
        ("plain/it.yaml", crate::repository::CONFIG_MAP),
    ]);
    assert!(repository.check().outline().contains(&"warning wave-without-health first".to_owned()));
    repository.write("install/values.yaml", "argo-cd:\n  configs:\n    cm:\n      resource.customizations.health.argoproj.io_Application: return obj.status.health\n");
    assert!(!repository.check().outline().concat().contains("wave-without-health"));
    repository.write(
        "install/values.yaml",
        "spec:\n  resourceHealthChecks: [{group: argoproj.io, kind: Application, check: return obj.status.health}]\n",
    );
    assert!(!repository.check().outline().concat().contains("wave-without-health"));
}

#[test]
fn argocd_cm_counts_and_its_entry_is_printed_where_an_annotation_cannot_help() {
    let later =
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: later, annotations: {argocd.argoproj.io/hook: PostSync}}\n";
    let repository = Repository::new(&[
        ("argocd/web.yaml", &application("web", &format!("source: {{{URL}, path: web}}"))),
        ("web/it.yaml", &format!("{}---\n{later}", ingress("web"))),
    ]);
    let key = "resource.customizations.health.networking.k8s.io_Ingress";
    repository.check().assert_says(key);
    let settings = format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: argocd-cm}}\ndata:\n  {key}: 'return {{status = \"Healthy\"}}'\n"
    );
    repository.write("bootstrap/settings.yaml", &settings);
    assert_eq!(followed(&repository.check()), [""; 0]);

    // It holds as well where an Application deploys it, and for an Application that deploys to another cluster.
    repository.write("argocd/self.yaml", &application("self", &format!("source: {{{URL}, path: bootstrap}}")));
    repository.write(
        "argocd/web.yaml",
        &repository.read("argocd/web.yaml").replace("kubernetes.default.svc", "spoke.invalid"),
    );
    assert_eq!(followed(&repository.check()), [""; 0]);
}
