//! `postBuild` variables, as each version of Flux treats them.

use serde_json::{Value, json};

use crate::repository::{GATEWAY, Report, Repository, bare_release, kustomization};
use crate::support::{project, run};

const INLINE: &str = "postBuild: {substitute: {REGION: east}}";

fn script(text: &str) -> String {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "script", "namespace": "shop"}, "data": {"run": text}}).to_string()
}

/// A cluster that deploys itself, with `more` beside its Kustomizations.
fn cluster(post_build: &str, more: &str, manifest: &str) -> Repository {
    let owners = kustomization("flux-system", "./cluster", "") + &kustomization("apps", "./apps", post_build);
    Repository::new(&[("cluster/all.yaml", &format!("{owners}---\n{more}")), ("apps/it.yaml", manifest)])
}

fn instance(spec: &str) -> String {
    format!("apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {{name: flux}}\nspec: {spec}\n")
}

fn unset(report: &Report) -> Vec<&str> {
    let found = report.findings.iter().filter(|finding| finding["rule"] == "unset-variable");
    found.map(|finding| finding["severity"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn expressions_are_filled_or_refused_as_flux_does() {
    let post_build = "wait: true\npostBuild: {substitute: {A: hello, P: a/b/c, STAR: '*.example.com', PAIR: 'a: b'}}";
    let expressions = [
        "${A:1:2}${A:=x}${U:-${A}}${A^^}${#A}${P##*/}${P%/*}",
        r"${P//\//-}${A/l/}${A/#h/j}${A/#h/}${A#*}",
        "${A: -2}",
        "x$${A[@]}$A$$$${A}",
        "${U-d}",
        "${A/l}",
        "${A[@]}",
        "${!A}",
        "${{ github.sha }}",
        "${}",
        "${A#}",
        "${A#h${A}}",
        "${A",
        "${STAR}",
        "${PAIR}",
        "x${STAR}",
    ];
    for expression in expressions {
        let gateway = GATEWAY.replace("{name: edge}", &json!({"name": expression}).to_string());
        let repository = Repository::new(&[
            ("owner.yaml", &kustomization("apps", "./apps", post_build)),
            ("apps/it.yaml", &gateway),
        ]);
        let report = repository.check();
        let mut flux = repository.command(project(".tools/extra/bin/flux"));
        let built = run(
            flux.args([
                "build",
                "kustomization",
                "apps",
                "--dry-run",
                "--path=apps",
                "--kustomization-file=owner.yaml",
            ]),
            "",
        );
        assert_eq!(report.is_refused(), built.code != 0, "{expression}: {built:#?} {report:#?}");
        if built.code == 0 {
            let object: Value = serde_yaml::from_str(built.stdout.trim_end().trim_end_matches("---")).unwrap();
            assert_eq!(report.gateways(), [object["metadata"]["name"].as_str().unwrap()], "{expression}");
        }
    }
}

#[test]
fn a_name_that_flux_refuses_fails_the_build() {
    cluster("postBuild: {substitute: {my-region: east}}", "", &script("plain")).check().assert_refuses("`my-region`");
}

#[test]
fn an_unset_variable_is_an_error_only_where_flux_is_known_to_be_strict() {
    let gate = |is_on: bool| {
        format!("kustomize: {{patches: [{{patch: '--feature-gates=StrictPostBuildSubstitutions={is_on}'}}]}}")
    };
    let of_chart = |tag: &str| {
        let artifact = format!("oci://ghcr.io/controlplaneio-fluxcd/flux-operator-manifests:{tag}");
        let chart = "chart: {kind: OCIRepository, spec: {url: 'oci://registry.invalid/flux-instance'}}";
        bare_release("flux", &format!("{chart}\nvalues: {{instance: {{distribution: {{artifact: '{artifact}'}}}}}}"))
    };
    for (flux, severity, words) in [
        (String::new(), "warning", "Flux 2.9 fails the build"),
        (instance("{distribution: {version: 2.8.x}}"), "warning", "replaces it with nothing"),
        (instance("{distribution: {version: 2.9.x}}"), "error", "so Flux fails the build"),
        (instance(&format!("{{distribution: {{version: 2.9.x}}, {}}}", gate(false))), "warning", "with nothing"),
        (instance(&format!("{{distribution: {{version: 2.8.x}}, {}}}", gate(true))), "error", "so Flux fails"),
        (of_chart("v0.52.0"), "warning", "replaces it with nothing"),
        (of_chart("v0.53.0"), "error", "so Flux fails the build"),
    ] {
        let report = cluster(INLINE, &flux, &script("${REGION} ${REGOIN} $${OWN} ${PORT:=80}")).check();
        assert_eq!(unset(report.assert_says(words).assert_says("Did you mean `REGION`?")), [severity], "{flux}");
    }
}

#[test]
fn a_bump_of_flux_brings_the_error() {
    let repository = cluster(INLINE, &instance("{distribution: {version: 2.8.x}}"), &script("${HOST}"));
    repository.commit();
    repository.write("cluster/all.yaml", &repository.read("cluster/all.yaml").replace("2.8.x", "2.8.8"));
    assert!(unset(&repository.check_with(&["--base=HEAD", "."])).is_empty());
    repository.write("cluster/all.yaml", &repository.read("cluster/all.yaml").replace("2.8.8", "2.9.0"));
    assert_eq!(unset(&repository.check_with(&["--base=HEAD", "."])), ["error"]);
}

#[test]
fn a_variable_is_unset_only_if_every_name_is_in_sight() {
    let from_secret = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}";
    let secret = |metadata: &str| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: vars, namespace: flux-system{metadata}}}\n\
             stringData: {{TOKEN: 'ENC[AES256_GCM,data:AA==]'}}\n"
        )
    };
    let count = |more: &str, manifest: &str| unset(&cluster(from_secret, more, manifest).check()).len();
    assert_eq!(count(&secret(""), &script("${TOKEN}")), 0);
    assert_eq!(count(&secret(""), &script("${HOST}")), 1);
    assert_eq!(count("", &script("${HOST}")), 0);
    assert_eq!(count(&secret(", annotations: {kustomize.toolkit.fluxcd.io/ssa: merge}"), &script("${HOST}")), 0);
    let opted_out = script("${HOST}")
        .replace(r#""script""#, r#""script","labels":{"kustomize.toolkit.fluxcd.io/substitute":"disabled"}"#);
    assert_eq!(count(&secret(""), &opted_out), 0);
    // With no variable at all, Flux does not substitute.
    cluster("postBuild: {}", "", &script("${HOST} ${A[@]}")).check().assert_clean();
}

#[test]
fn an_unknown_field_is_an_error_whatever_a_hidden_variable_holds() {
    let crd = std::fs::read_to_string(project("fixtures/refusals/crd.yaml")).unwrap();
    let report = "{apiVersion: example.com/v1, kind: Report, metadata: {name: daily, namespace: shop}, \
                  spec: {nonesuch: 'https://${HOST}'}}";
    let hidden = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}";
    let found = cluster(hidden, "", &format!("{crd}---\n{report}")).check();
    assert!(found.assert_says("nonesuch").outline().contains(&"error refused-object daily".to_owned()), "{found:#?}");
}
