//! HelmReleases: where their charts come from, and the values that they get.

use std::sync::atomic::Ordering::SeqCst;

use crate::repository::{GATEWAY, Report, Repository, bare_release, kustomization, release};
use crate::shelf::Shelf;
use crate::support::cluster::free_port;
use crate::support::tools::Helm;
use crate::support::{BINARY, run};

/// The gateway's name shows the values.
const SHOWS_VALUES: &str = "apiVersion: gateway.cozystack.io/v1alpha1\nkind: TenantGateway\n\
    metadata:\n  name: {{ .Release.Name }}.{{ .Release.Namespace }}.{{ .Values.a }}.{{ .Values.b }}.{{ (.Values.c).d }}\n";

pub fn from_repository(url: &str, version: &str) -> String {
    let source = format!(
        "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\n\
         metadata: {{name: shelf, namespace: flux-system}}\nspec: {{url: '{url}'}}\n"
    );
    let chart = format!(
        "chart: {{spec: {{chart: edge, version: '{version}', sourceRef: {{kind: HelmRepository, name: shelf}}}}}}"
    );
    bare_release("web", &chart) + &source
}

/// A chart repository and an OCI registry on loopback, which hold `edge` 1.0.0.
#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_is_fetched_from_a_registry() {
    let url = Shelf::start(GATEWAY).url.replace("http", "oci");
    for (helm, reference) in [(Helm::V3, "tag: 1.0.0"), (Helm::V4, "semver: 1.x")] {
        let source = format!(
            "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {{name: it, namespace: flux-system}}\n\
             spec: {{url: '{url}/charts/edge', insecure: true, ref: {{{reference}}}}}\n"
        );
        let web = bare_release("web", "chartRef: {kind: OCIRepository, name: it}") + &source;
        let repository = Repository::new(&[("apps/web.yaml", &web)]);
        let mut command = repository.command(BINARY);
        let report = Report::of(&run(
            command.env("PATH", helm.path()).args(["check", "--format=json", "--fetch-charts", "."]),
            "",
        ));
        assert_eq!(report.gateways(), ["edge"], "{helm:?}: {report:#?}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn fetching_fills_a_cache_that_later_runs_use_offline() {
    let shelf = Shelf::start(GATEWAY);
    for helm in Helm::BOTH {
        let repository = Repository::new(&[("apps/web.yaml", &from_repository(&shelf.url, "1.0.0"))]);
        let check = |args: &[&str]| {
            let mut command = repository.command(BINARY);
            Report::of(&run(command.env("PATH", helm.path()).args(["check", "--format=json", "."]).args(args), ""))
        };
        shelf.requests.store(0, SeqCst);
        check(&[]).assert_says("--fetch-charts");
        assert_eq!(shelf.requests.load(SeqCst), 0);

        assert_eq!(check(&["--fetch-charts"]).gateways(), ["edge"], "{helm:?}");
        assert_eq!(shelf.requests.swap(0, SeqCst), 2);
        assert_eq!(check(&[]).gateways(), ["edge"]);
        assert_eq!(check(&["--fetch-charts"]).gateways(), ["edge"]);
        assert_eq!(shelf.requests.load(SeqCst), 0);
        assert_eq!(repository.fix(), ["apps/web.yaml"]);
        repository.check().assert_clean();
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_range_is_fetched_afresh_and_outlives_an_outage() {
    let shelf = Shelf::start(GATEWAY);
    let repository = Repository::new(&[("apps/web.yaml", &from_repository(&shelf.url, "1.x"))]);
    assert_eq!(repository.check_with(&["--fetch-charts", "."]).gateways(), ["edge"]);
    shelf.is_down.store(true, SeqCst);
    shelf.requests.store(0, SeqCst);
    assert_eq!(repository.check_with(&["--fetch-charts", "."]).gateways(), ["edge"]);
    assert!(shelf.requests.load(SeqCst) > 0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_repository_that_is_down_leaves_the_rest_checked() {
    let shelf = Shelf::start(GATEWAY);
    let down = format!("http://user:hunter2@127.0.0.1:{}", free_port());
    let repository = Repository::new(&[
        ("apps/up.yaml", &from_repository(&shelf.url, "1.0.0")),
        ("apps/down.yaml", &from_repository(&down, "1.0.0").replace("shelf", "gone").replace("web", "lost")),
    ]);
    let report = repository.check_with(&["--fetch-charts", "--fail-on=never", "."]);
    assert_eq!((report.gateways().len(), report.unchecked.len()), (1, 1), "{report:#?}");
    report.assert_says("cannot fetch its chart http://127.0.0.1:").assert_says("connection refused");
    assert!(!format!("{report:?}").contains("hunter2"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_comes_from_a_mapping_or_from_the_checkout_at_that_version() {
    let repository = Repository::new(&[]).with_chart("charts/edge", SHOWS_VALUES);
    let followed = || repository.check().gateways().contains(&"web.flux-system...".to_owned());
    repository.write("apps/web.yaml", &from_repository("https://charts.invalid", "1.0.0"));
    assert!(followed());
    repository.write("apps/web.yaml", &from_repository("https://charts.invalid", "2.0.0"));
    repository.check().assert_says("add `edge: charts/edge` under `gitops.charts`");
    assert!(!followed());
    for key in ["edge", "https://charts.invalid/edge"] {
        repository.write(".waitlint.yaml", &format!("version: 1\ngitops: {{charts: {{'{key}': charts/edge}}}}\n"));
        assert!(followed(), "{key}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn values_are_merged_in_the_controllers_order() {
    let more = "targetNamespace: shop
values: {b: inline, c: {d: inline}}
valuesFrom:
  - {kind: ConfigMap, name: first}
  - {kind: Secret, name: second, valuesKey: one, targetPath: c.d}
  - {kind: Secret, name: absent, optional: true}";
    let holders = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: first, namespace: flux-system}\n\
                   data: {values.yaml: '{a: mapped, b: mapped}'}\n---\n\
                   apiVersion: v1\nkind: Secret\nmetadata: {name: second, namespace: flux-system}\ndata: {one: c2V0}\n";
    let repository = Repository::new(&[
        ("cluster/all.yaml", &(kustomization("apps", "./apps", "") + &kustomization("values", "./values", ""))),
        ("apps/web.yaml", &release("web", "./charts/edge", more)),
        ("values/holders.yaml", holders),
    ]);
    let report = repository.with_chart("charts/edge", SHOWS_VALUES).check();
    assert_eq!(report.gateways(), ["shop-web.shop.mapped.inline.set"]);
    assert!(report.unchecked.is_empty(), "{report:#?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_target_path_is_set_in_its_turn() {
    let holder = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: it, namespace: flux-system}\n\
                  data: {one: set, values.yaml: '{a: mapped, c: {d: mapped}}'}\n";
    let target = |path: &str| format!("{{kind: ConfigMap, name: it, valuesKey: one, targetPath: {path}}}");
    let whole = "{kind: ConfigMap, name: it}".to_owned();
    for (references, inline, expected) in [
        ([target("a"), whole.clone()], "{}", "mapped..mapped"),
        ([whole.clone(), target("a")], "{}", "set..mapped"),
        ([whole.clone(), target("b")], "{b: inline}", "mapped.inline.mapped"),
        ([whole.clone(), target("c.d")], "{c: {d: inline}}", "mapped..inline"),
    ] {
        let more = format!("values: {inline}\nvaluesFrom: [{}]", references.join(", "));
        let repository = Repository::new(&[("apps/web.yaml", &(release("web", "./charts/edge", &more) + holder))]);
        let gateways = repository.with_chart("charts/edge", SHOWS_VALUES).check().gateways();
        assert_eq!(gateways, [format!("web.flux-system.{expected}")], "{more}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn values_that_a_deployed_config_map_lacks_or_garbles_are_refused() {
    let check = |data: &str, reference: &str| {
        let holder = format!(
            "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: it, namespace: flux-system}}\ndata: {data}\n"
        );
        let web = release("web", "./charts/edge", &format!("valuesFrom: [{{kind: ConfigMap, name: it{reference}}}]"));
        Repository::new(&[("apps/web.yaml", &(web + &holder))]).with_chart("charts/edge", GATEWAY).check()
    };
    check("{values.yml: 'a: 1'}", "").assert_refuses("reads the key `values.yaml`");
    check("{values.yaml: 'a: ['}", "").assert_refuses("is malformed");
    assert_eq!(check("{values.yml: 'a: 1'}", ", optional: true").gateways(), ["edge"]);
    // Something else fills an empty one.
    assert_eq!(check("{}", "").causes(), ["remote"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn values_files_replace_the_defaults_unless_they_list_them() {
    let (defaults, prod) = ("./charts/edge/values.yaml", "./charts/edge/prod.yaml");
    for (files, expected) in
        [(vec![prod], "prod."), (vec![defaults, prod], "prod.default"), (vec![prod, defaults], "default.default")]
    {
        let repository = Repository::new(&[
            ("apps/web.yaml", &release("web", "./charts/edge", &format!("    valuesFiles: {files:?}"))),
            ("charts/edge/values.yaml", "a: default\nb: default\n"),
            ("charts/edge/prod.yaml", "a: prod\n"),
        ]);
        let gateways = repository.with_chart("charts/edge", SHOWS_VALUES).check().gateways();
        assert_eq!(gateways, [format!("web.flux-system.{expected}.")], "{files:?}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_values_file_that_the_checkout_lacks_is_a_missing_path() {
    let check = |more: &str| {
        let web = release("web", "./charts/edge", &format!("    valuesFiles: [charts/edge/prod.yaml]\n{more}"));
        let owners = kustomization("flux-system", "./cluster", "") + &web;
        Repository::new(&[("cluster/all.yaml", &owners)]).with_chart("charts/edge", GATEWAY).check().outline()
    };
    assert!(check("").contains(&"error missing-path web".to_owned()));
    assert!(!check("    ignoreMissingValuesFiles: true").concat().contains("missing-path"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn values_that_cannot_be_read_are_listed_and_allow_no_error() {
    let paused = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {paused: true}\n";
    let web = release("web", "./charts/edge", "valuesFrom: [{kind: Secret, name: sealed}]");
    let sealed = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: sealed, namespace: flux-system}\n\
                  stringData: {values.yaml: 'ENC[AES256_GCM,data:AA==]'}\n";
    let repository = Repository::new(&[("apps/web.yaml", &(web + sealed))]);
    let report = repository.with_chart("charts/edge", &format!("{GATEWAY}---\n{paused}")).check();
    report.assert_says("judged without the values in Secret/flux-system/sealed");
    assert_eq!(report.gateways(), ["edge"]);
    assert!(report.findings.iter().all(|finding| finding["severity"] != "error"), "{report:#?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn post_renderers_and_values_files_apply() {
    let more = "    valuesFiles: [charts/edge/prod.yaml]
postRenderers:
  - kustomize:
      patches:
        - target: {name: edge}
          patch: '{$patch: delete, apiVersion: any/v1, kind: Any, metadata: {name: any}}'";
    let repository = Repository::new(&[
        ("apps/web.yaml", &release("web", "./charts/edge", more)),
        ("charts/edge/prod.yaml", "a: prod\n"),
    ]);
    let report = repository.with_chart("charts/edge", &format!("{GATEWAY}---\n{SHOWS_VALUES}")).check();
    assert_eq!(report.gateways(), ["web.flux-system.prod.."]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_release_is_judged_by_its_own_settings_and_its_controllers_version() {
    let instance = "---\napiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {name: flux}\nspec: {distribution: {version: 2.7.x}}\n";
    let off = "install: {disableWait: true}\nupgrade: {disableWait: true}";
    for (more, beside, configuration) in [
        (off, "", ""),
        ("waitStrategy: {name: legacy}", "", ""),
        ("", instance, ""),
        ("", "", "gitops: {helmController: 1.4.5}"),
    ] {
        let web = release("web", "./charts/edge", more) + beside;
        let repository =
            Repository::new(&[("apps/web.yaml", &web), (".waitlint.yaml", &format!("version: 1\n{configuration}\n"))]);
        assert_eq!(repository.with_chart("charts/edge", GATEWAY).check().gateways(), [""; 0], "{web}{configuration}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_that_releases_itself_without_end_is_given_up() {
    let template = release("'{{ .Release.Name }}x'", "./charts/again", "");
    let repository = Repository::new(&[("apps/web.yaml", &release("web", "./charts/again", ""))]);
    repository.with_chart("charts/again", &template).check().assert_says("without end");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_that_nothing_releases_may_be_the_top_of_a_tree() {
    let repository =
        Repository::new(&[]).with_chart("charts/top", &release("web", "./charts/edge", "values: {a: given}"));
    assert_eq!(repository.with_chart("charts/edge", SHOWS_VALUES).check().gateways(), ["web.flux-system.given.."]);
}
