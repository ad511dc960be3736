//! Dependencies that are not in a chart's `charts/`, and remote bases.

use std::sync::atomic::Ordering::SeqCst;

use crate::repository::*;
use crate::shelf::Shelf;
use crate::support::tools::Helm;
use crate::{DEADLOCK, NEEDS_KUSTOMIZE, column, report_with, reported};

fn depending_on(dependencies: &str) -> Repository {
    let repository = Repository::new();
    repository
        .chart("app", "app", &format!("dependencies: [{dependencies}]\n"))
        .write("app/templates/all.yaml", DEADLOCK);
    repository
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_local_dependency_is_taken_from_its_folder_and_nothing_is_written() {
    let repository = depending_on("{name: gate, version: '^0.1', repository: 'file://../parts/gate', alias: door}");
    repository
        .write("app/values.yaml", "door: {name: front}\n")
        .chart("parts/gate", "gate", "dependencies: [{name: common, version: 1.0.0, repository: 'file://../common'}]\n")
        .write("parts/gate/templates/edge.yaml", load_balancer("{{ include \"common.name\" . }}"))
        .chart("parts/common", "common", "type: library\n")
        .write(
            "parts/common/templates/_name.tpl",
            "{{ define \"common.name\" }}{{ .Values.name | default \"back\" }}{{ end }}",
        );
    for helm in Helm::BOTH {
        let ran = report_with(&repository, helm, &["app"]).expect_code(1);
        assert!(
            findings(&ran).contains(&"parts/gate/templates/edge.yaml:6 optional-status front".to_owned()),
            "{ran:#?}"
        );
        assert_eq!(unchecked(&ran), NONE);
    }
    assert_eq!(repository.path("app").read_dir().unwrap().count(), 3);
    // Each chart that is built from a named file is checked, however far up.
    assert!(reported(&repository.report(&["parts/common/templates/_name.tpl"])).contains(&"migrate".to_owned()));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_missing_dependency_counts_only_while_it_is_switched_on() {
    let remote = "name: redis, version: 1.2.0, repository: 'https://charts.example.test'";
    let repository =
        depending_on(&format!("{{{remote}, condition: redis.on}}, {{{remote}, alias: spare, condition: spare.use}}"));
    repository.write("app/values.yaml", "redis: {'on': false}\nspare: {use: false}\n");
    for helm in Helm::BOTH {
        assert_eq!(unchecked(&report_with(&repository, helm, &["."]).expect_code(1)), NONE);
        let ran = report_with(&repository, helm, &["--set", "spare.use=true", "."]).expect_code(0);
        assert_eq!(
            (reported(&ran), column(&ran, "unchecked", "/cause")),
            (vec!["migrate".into()], vec!["remote".into()])
        );
        assert_says(&ran.stdout, "its dependency redis");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_library_of_the_checkout_stands_in_for_a_missing_one() {
    let repository = depending_on("{name: common, version: 2.x, repository: 'oci://registry.example.test/charts'}");
    let labels = "{{ include \"common.fullname\" . }}\n  labels: {{- include \"common.labels\" . | nindent 4 }}";
    repository.write("app/templates/all.yaml", load_balancer(labels));
    assert_says(&unchecked(&repository.report(&["."])).concat(), "without its dependencies: common");
    repository.chart("common", "common", "type: library\n").write(
        "common/templates/_all.tpl",
        "{{ define \"common.fullname\" }}true-name{{ end }}{{ define \"common.labels\" }}a: b{{ end }}",
    );
    let ran = repository.report(&["."]);
    assert_eq!((reported(&ran), unchecked(&ran)), (vec!["true-name".into()], vec![]));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn charts_that_depend_on_each_other_end() {
    let repository = depending_on("{name: other, version: 1.0.0, repository: 'file://../other'}");
    repository.chart("other", "other", "dependencies: [{name: app, version: 1.0.0, repository: 'file://../app'}]\n");
    assert_says(&unchecked(&repository.report(&["app"])).concat(), "app (it depends on itself)");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_dependency_is_fetched_once_from_a_repository_or_a_registry() {
    let shelf = Shelf::start(&load_balancer("edge"));
    let addresses = [shelf.url.clone(), shelf.url.replace("http", "oci") + "/charts"];
    for (helm, address) in Helm::BOTH.into_iter().flat_map(|helm| addresses.iter().map(move |it| (helm, it))) {
        let repository = depending_on(&format!("{{name: edge, version: '*', repository: '{address}'}}"));
        repository.write("app/Chart.lock", "dependencies: [{name: edge, version: 1.0.0}]\n");
        let fetched = report_with(&repository, helm, &["--fetch-charts", "."]);
        assert_eq!(
            (reported(&fetched), unchecked(&fetched)),
            (vec!["edge".into(), "migrate".into()], vec![]),
            "{address}"
        );
        assert!(shelf.requests.swap(0, SeqCst) > 0 && !repository.path("app/charts").exists());
        for args in [&["."][..], &["--fetch-charts", "."]] {
            assert_eq!(findings(&report_with(&repository, helm, args)), findings(&fetched));
        }
        assert_eq!(shelf.requests.load(SeqCst), 0);
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_overlay_s_remote_parts_are_fetched_on_request_and_patched() {
    let shelf = Shelf::start(&load_balancer("edge"));
    let (repository, url) = (Repository::new(), &shelf.url);
    let patch = "patches: [{path: patch.yaml}]\n";
    repository
        .write(
            "base/kustomization.yaml",
            format!("namePrefix: base-\nresources: [own.yaml, '{url}/edge.yaml']\n{patch}"),
        )
        .write("base/patch.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: edge, labels: {a: b}}\n")
        .write("base/own.yaml", load_balancer("own"))
        .write(
            "chart/kustomization.yaml",
            format!("namePrefix: chart-\nhelmCharts: [{{name: edge, version: 1.0.0, repo: '{url}'}}]\n"),
        );
    let offline = report_with(&repository, Helm::V4, &["."]);
    assert_eq!(
        (reported(&offline), column(&offline, "unchecked", "/cause")),
        (vec!["base-own".into()], vec!["remote".into(); 2])
    );
    assert_eq!(shelf.requests.load(SeqCst), 0);
    for args in [&["--fetch-charts", "."][..], &["."]] {
        let ran = report_with(&repository, Helm::V4, args);
        assert_eq!((reported(&ran).join(" "), unchecked(&ran)), ("base-edge base-own chart-edge".into(), vec![]));
    }
    let fetched = findings(&report_with(&repository, Helm::V4, &["base"]));
    assert_eq!(fetched[0], "base/kustomization.yaml:1 optional-status base-edge");
    shelf.is_down.store(true, SeqCst);
    repository.write("base/kustomization.yaml", format!("resources: [own.yaml, '{url}/gone.yaml']\n{NEEDS_KUSTOMIZE}"));
    let down = report_with(&repository, Helm::V4, &["--fetch-charts", "base"]);
    assert_eq!(reported(&down), ["own"]);
    assert_says(&unchecked(&down).concat(), "cannot be fetched");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_dependency_that_was_deleted_from_a_vendored_chart_is_not_missed() {
    let repository = depending_on("");
    let unwanted = "dependencies: [{name: etcd, version: 1.0.0, repository: 'https://charts.example.test'}]\n";
    assert_eq!(
        unchecked(&repository.chart("app/charts/vendored", "vendored", unwanted).report(&["."]).expect_code(1)),
        NONE
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_file_is_read_as_windows_saves_it() {
    let repository = depending_on("{name: gate, version: 1.0.0, repository: 'file://../gate'}");
    repository.chart("gate", "gate", "").write("gate/templates/edge.yaml", load_balancer("edge"));
    let text = repository.read("app/Chart.yaml").replace('\n', "\r\n");
    for saved in [format!("\u{feff}{text}").into_bytes(), utf16(&text)] {
        assert_eq!(reported(&repository.write("app/Chart.yaml", saved).report(&["app"])), ["edge", "migrate"]);
    }
}
