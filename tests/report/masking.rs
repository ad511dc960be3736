//! A Secret's value stays out of every output, wherever it ends up, and what is no secret stays in.

use std::fs;
use std::path::Path;

use crate::support::tools::Helm;
use crate::support::{run, waitlint};
use crate::{FORMATS, INGRESS, repository};

const VALUE: &str = "canary-value";
const CHART: (&str, &str) = ("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
const SOURCE: &str = "sourceRef: {kind: GitRepository, name: flux-system}";

fn secret(data: &str) -> String {
    format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: private, namespace: flux-system}}\nstringData: {data}\n")
}

/// `more` is on the line below `kind`, which an excerpt shows.
fn ingress(name: &str, more: &str) -> String {
    format!(
        "apiVersion: networking.k8s.io/v1\nkind: Ingress\nspec: {{ingressClassName: edge{more}}}\nmetadata:\n  name: {name}\n"
    )
}

fn output(folder: &Path, args: &[&str]) -> String {
    let ran = run(waitlint(args).arg(".").current_dir(folder).env("PATH", Helm::V4.path()), "");
    ran.stdout + &ran.stderr
}

/// All that `check` and `plan` can print or write.
fn every_output(folder: &Path, flags: &[&str]) -> String {
    let outside = tempfile::tempdir().unwrap();
    let [summary, baseline] =
        ["summary.md", "baseline.json"].map(|name| outside.path().join(name).display().to_string());
    let formats = FORMATS.map(|format| vec!["check", "--verbose", "--format", format, "--summary", &summary]);
    let others = [
        vec!["check", "--diff", "--unsafe-fixes"],
        vec!["check", "--write-baseline", "--baseline", &baseline],
        vec!["plan"],
        vec!["plan", "--format=mermaid"],
    ];
    let printed = formats.iter().chain(&others).map(|args| output(folder, &[args, flags].concat())).collect::<String>();
    printed + &fs::read_to_string(summary).unwrap() + &fs::read_to_string(baseline).unwrap()
}

#[track_caller]
fn assert_masked(files: &[(&str, &str)], flags: &[&str], expected: &str) {
    let printed = every_output(repository(files).path(), flags);
    let leaks: Vec<_> = printed.lines().filter(|line| line.to_lowercase().contains("canary")).collect();
    assert_eq!(leaks, [""; 0]);
    assert!(printed.contains(expected), "{}", &printed[..printed.find("$schema").unwrap()]);
}

fn substituting() -> [(&'static str, String); 3] {
    let kustomization = format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: app, namespace: flux-system}}\n\
         spec: {{wait: true, path: ./app, {SOURCE}, postBuild: {{substituteFrom: [{{kind: Secret, name: private}}]}}}}\n"
    );
    let certificate = "apiVersion: cert-manager.io/v1\nkind: Certificate\n\
        metadata: {name: 'www-${DOMAIN}', namespace: '${DOMAIN^^}'}\nspec: {secretName: tls, issuerRef: {name: public}}\n";
    [
        ("clusters/one/app.yaml", kustomization),
        ("clusters/one/private.yaml", secret(&format!("{{DOMAIN: {VALUE}}}"))),
        ("app/certificate.yaml", certificate.to_owned()),
    ]
}

#[test]
fn a_variable_from_a_secret_is_masked_in_a_name() {
    let files = substituting();
    assert_masked(&files.each_ref().map(|(path, text)| (*path, text.as_str())), &[], "Certificate/www-***");
}

#[test]
fn a_baseline_matches_whether_or_not_its_names_are_masked() {
    let files = substituting();
    let folder = repository(&files.each_ref().map(|(path, text)| (*path, text.as_str())));
    let file = folder.path().join(".waitlint-baseline.json");
    output(folder.path(), &["check", "--write-baseline"]);
    let masked = fs::read_to_string(&file).unwrap();
    assert!(masked.contains("www-***"), "{masked}");
    for text in [masked.clone(), masked.replace("***", VALUE)] {
        fs::write(&file, text).unwrap();
        assert!(output(folder.path(), &["check"]).contains("no findings"));
        output(folder.path(), &["check", "--write-baseline"]);
        assert_eq!(fs::read_to_string(&file).unwrap(), masked);
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn what_helm_quotes_of_its_values_is_masked() {
    let release = |reference: &str| {
        format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web, namespace: flux-system}}\n\
             spec: {{chart: {{spec: {{chart: ./web, {SOURCE}}}}}, valuesFrom: [{{kind: Secret, name: private{reference}}}]}}\n"
        )
    };
    let failing = (
        "web/templates/a.yaml",
        r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}{{ with .Values.db }}{{ fail (printf "bad: %s %s" (toJson .) (b64enc (toJson .))) }}{{ end }}"#,
    );
    for (reference, data) in [
        (", valuesKey: a, targetPath: db.host", "{a: 'canary <\"x\">  y'}"),
        ("", r#"{values.yaml: "db: {host: canary-value}"}"#),
        ("", r#"{values.yaml: "db:\n  password: canary\n  hosts:\n  - canary.test\n"}"#),
    ] {
        let cluster = format!("{}---\n{}", release(reference), secret(data));
        assert_masked(&[CHART, failing, ("clusters/one/web.yaml", &cluster)], &[], "bad: {");
    }
    let failing = ingress("{{ include (print `bad: ` (toJson .Values.db)) . }}", "");
    let files = [CHART, ("web/templates/a.yaml", &failing), ("private.txt", "db: {adminPassword: canary-value}\n")];
    assert_masked(&files, &["--values=private.txt"], "bad: {");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_password_from_the_command_line_is_masked() {
    let web = ingress("web", "").replace("edge", "'{{ .Values.db.password }}'");
    let flags = ["--waiter=argocd", "--set=db.user=app,db.password=canary-value"];
    assert_masked(&[CHART, ("web/templates/a.yaml", &web)], &flags, "of class ***");
}

#[test]
fn an_excerpt_is_masked_before_it_is_cut() {
    let private = secret(&format!("{{a: {VALUE}-{}}}", "long".repeat(40)));
    let note = format!(", note: {VALUE}-{}", "long".repeat(40));
    for more in [
        note.as_str(),
        ", url: 'https://app:canary/1@db.test/shop'",
        ", env: [{name: DB_PASSWORD, value: canary-1}]",
        ", args: [--api-token=canary-1]",
    ] {
        assert_masked(&[("private.yaml", &private), ("web.yaml", &ingress("web", more))], &["--waiter=argocd"], "***");
    }
}

#[test]
fn settings_names_and_the_words_of_a_format_stay() {
    let data = "{port: '5432', debug: 'true', host: shop-database, level: warning, password: value, version: 2.1.0, \
                config: \"kind: Ingress\\ningressClassName: edge\\n\"}";
    let web = ingress("shop-database", ", port: 5432, debug: true, a: value");
    let files = [("web.yaml", web.as_str()), ("other.yaml", INGRESS)];
    let [without, with] = ["{}", data].map(|data| {
        every_output(repository(&[files[0], files[1], ("private.yaml", &secret(data))]).path(), &["--waiter=argocd"])
    });
    assert!(without.contains("Ingress/shop-database") && !with.contains("***"), "{with}");
}

#[test]
fn manifests_are_never_masked() {
    let input = format!("{}---\n{}", secret(&format!("{{a: {VALUE}}}")), ingress("web", &format!(", note: {VALUE}")));
    for args in [&["render", "--waiter=argocd"][..], &["check", "--waiter=argocd", "--fix", "-"]] {
        let ran = run(&mut waitlint(args), &input);
        assert_eq!((ran.stdout.matches(VALUE).count(), ran.stderr.contains(VALUE)), (2, false), "{ran:#?}");
    }
}
