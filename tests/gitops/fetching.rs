//! `--fetch-charts` takes the chart that Flux or Argo CD would take. Every server is on loopback.

use std::fs;
use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;

use crate::charts::from_repository;
use crate::repository::{CONFIG_MAP, GATEWAY, Report, Repository, bare_release, kustomization};
use crate::shelf::{Shelf, digest, published};
use crate::support::tools::Helm;
use crate::support::{BINARY, run};

/// Each version's gateway is named after it.
fn versions(numbers: &[&str]) -> Vec<(String, Vec<u8>)> {
    let manifest = GATEWAY.replace("{name: edge}", "{name: 'v{{ .Chart.Version }}'}");
    published(&Vec::from_iter(numbers.iter().map(|&version| (version, manifest.as_str()))))
}

fn fetch(repository: &Repository, helm: Helm) -> Report {
    let mut command = repository.command(BINARY);
    Report::of(&run(command.env("PATH", helm.path()).args(["check", "--format=json", "--fetch-charts", "."]), ""))
}

fn from_registry(shelf: &Shelf, reference: &str) -> Repository {
    let url = shelf.url.replace("http", "oci");
    let source = format!("{{url: '{url}/charts/edge', insecure: true, ref: {{{reference}}}}}");
    Repository::new(&[(
        "apps/web.yaml",
        &bare_release("web", &format!("chart: {{kind: OCIRepository, spec: {source}}}")),
    )])
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_oci_source_picks_its_version_as_flux_does() {
    let served = versions(&["1.0.0", "1.1.0", "2.0.0", "1.2.0-rc.1"]);
    let first = digest(&served.iter().find(|(path, _)| path.ends_with("manifests/1.0.0")).unwrap().1);
    let shelf = Shelf::serve(served);
    for helm in Helm::BOTH {
        for (reference, expected) in [
            ("", "v1.2.0-rc.1"),
            ("semver: '1'", "v1.1.0"),
            ("semver: '>=1.0.0-0', semverFilter: -rc", "v1.2.0-rc.1"),
            (r"semver: '1.x || 2.x', semverFilter: '^1\.0'", "v1.0.0"),
            (&format!("tag: 2.0.0, digest: '{first}'"), "v1.0.0"),
        ] {
            let report = fetch(&from_registry(&shelf, reference), helm);
            assert_eq!(report.gateways(), [expected], "{helm:?} {reference}: {report:#?}");
            assert_eq!(report.findings[0]["location"]["path"], "apps/web.yaml");
        }
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_version_that_a_readable_list_lacks_is_refused() {
    let shelf = Shelf::start(GATEWAY);
    let release = |text: &str| Repository::new(&[("apps/web.yaml", text)]);
    for helm in Helm::BOTH {
        for reference in ["tag: 1.0.1", "tag: stable", "semver: 2.x"] {
            fetch(&from_registry(&shelf, reference), helm).assert_refuses("the registry has no version");
        }
        fetch(&release(&from_repository(&shelf.url, "1.0.1")), helm).assert_refuses("no version that matches `1.0.1`");
    }
    let misspelt = from_repository(&shelf.url, "1.0.0").replace("chart: edge", "chart: egde");
    fetch(&release(&misspelt), Helm::V4).assert_refuses("no chart of that name");
    assert_eq!(fetch(&release(&from_repository(&shelf.url, "${VERSION}")), Helm::V4).causes(), ["remote"]);

    // The server then answers "not found" to everything.
    shelf.is_down.store(true, SeqCst);
    assert_eq!(fetch(&from_registry(&shelf, "tag: 1.0.1"), Helm::V4).causes(), ["remote"]);
    assert_eq!(fetch(&release(&from_repository(&shelf.url, "1.0.1")), Helm::V4).causes(), ["remote"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_login_goes_to_its_own_host_alone() {
    let served = versions(&["1.0.0"]);
    let index = String::from_utf8(served.last().unwrap().1.clone()).unwrap();
    let archives = Shelf::serve(served);
    let index = index.replace("- edge-1.0.0.tgz", &format!("- {}/edge-1.0.0.tgz", archives.url));
    let url = Shelf::serve(vec![("/private/index.yaml".to_owned(), index.into())]).url + "/private";
    for helm in Helm::BOTH {
        let repository = Repository::new(&[("apps/web.yaml", &from_repository(&format!("{url}/"), "1.0.0"))]);
        assert_eq!(fetch(&repository, helm).causes(), ["remote"]);
        let add = ["repo", "add", "ours", &url, "--username=reader", "--password=example"];
        run(repository.command(helm.binary()).args(add), "").expect_code(0);
        assert_eq!(fetch(&repository, helm).gateways(), ["v1.0.0"], "{helm:?}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_change_fetches_only_its_own_charts_and_each_index_once() {
    let (shelf, other) = (Shelf::serve(versions(&["1.0.0", "2.0.0"])), Shelf::start(GATEWAY));
    let repository = Repository::new(&[
        ("apps/web.yaml", &from_repository(&shelf.url, "1.0.0")),
        ("apps/idle.yaml", &from_repository(&other.url, "1.0.0").replace("shelf", "other").replace("web", "idle")),
    ]);
    repository.commit();
    repository.write("apps/web.yaml", &from_repository(&shelf.url, "2.0.0"));
    let offline = repository.waitlint(&["check", "--base=HEAD", "."]).expect_code(0).stdout;
    assert!(offline.trim_end().ends_with("Not seen whole: HelmRelease/web; run with `--fetch-charts`."), "{offline}");
    assert!(repository.check_with(&["--base=HEAD", "--fetch-charts", "."]).unchecked.is_empty());
    assert_eq!((shelf.requests.load(SeqCst), other.requests.load(SeqCst)), (3, 0));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_change_to_a_custom_resource_fetches_the_chart_that_is_named_after_its_group() {
    let shelf = Shelf::start(CONFIG_MAP);
    let repository = Repository::new(&[
        ("cluster/all.yaml", &(kustomization("operators", "./operators", "") + &kustomization("apps", "./apps", ""))),
        ("operators/web.yaml", &from_repository(&shelf.url, "1.0.0")),
        ("apps/plain.yaml", CONFIG_MAP),
    ]);
    repository.commit();
    for (group, requests) in [("routes.example.com", 0), ("edge.example.com", 2)] {
        repository.write("apps/it.yaml", &format!("apiVersion: {group}/v1\nkind: Route\nmetadata: {{name: it}}\n"));
        repository.check_with(&["--base=HEAD", "--fetch-charts", "."]);
        assert_eq!(shelf.requests.load(SeqCst), requests, "{group}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_damaged_download_counts_as_none() {
    let shelf = Shelf::start(GATEWAY);
    let repository = Repository::new(&[("apps/web.yaml", &from_repository(&shelf.url, "1.0.0"))]);
    fetch(&repository, Helm::V4);
    let archive = fs::read_dir(repository.path("../chart-cache")).unwrap().next().unwrap().unwrap().path();
    fs::write(&archive, &fs::read(&archive).unwrap()[..100]).unwrap();
    assert_eq!(repository.check().causes(), ["remote"]);
    assert_eq!(fetch(&repository, Helm::V4).gateways(), ["edge"]);
}

/// The files of a Git repository, as a plain web server would give them.
fn files_below(folder: &Path, path: &str) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    let each = entries.flat_map(|entry| {
        let path = format!("{path}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            files_below(&entry.path(), &path)
        } else {
            vec![(path, fs::read(entry.path()).unwrap())]
        }
    });
    each.collect()
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_is_fetched_from_another_git_repository() {
    let template = GATEWAY.replace("{name: edge}", "{name: '{{ .Values.name }}'}");
    let theirs =
        Repository::new(&[("deploy/edge/values.yaml", "name: tagged"), ("deploy/edge/prod.yaml", "name: prod")]);
    let theirs = theirs.with_chart("deploy/edge", &template);
    theirs.commit();
    theirs.git(&["tag", "v1.0.0"]);
    theirs.write("deploy/edge/values.yaml", "name: newest");
    theirs.commit();
    theirs.git(&["update-server-info"]);
    let url = Shelf::serve(files_below(&theirs.path(".git"), "/theirs.git")).url + "/theirs.git";
    let with_flux = |reference: &str, chart: &str| {
        let source = format!(
            "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
             metadata: {{name: theirs, namespace: flux-system}}\nspec: {{url: '{url}', ref: {{{reference}}}}}\n"
        );
        let spec = format!("chart: {{spec: {{chart: {chart}, sourceRef: {{kind: GitRepository, name: theirs}}}}}}");
        Repository::new(&[("apps/web.yaml", &(bare_release("web", &spec) + &source))])
    };
    let repository = with_flux("tag: v1.0.0", "./deploy/edge");
    repository.check().assert_says("run with --fetch-charts, or map http://127.0.0.1");
    assert_eq!(fetch(&repository, Helm::V4).findings[0]["location"]["path"], "apps/web.yaml");
    assert_eq!(repository.check().gateways(), ["tagged"]);
    assert_eq!(fetch(&with_flux("branch: main", "deploy/edge"), Helm::V4).gateways(), ["newest"]);
    let with_values = with_flux("branch: main", "deploy/edge, valuesFiles: [deploy/edge/prod.yaml]");
    assert_eq!(fetch(&with_values, Helm::V4).gateways(), ["prod"]);
    fetch(&with_flux("tag: v2.0.0", "deploy/edge"), Helm::V4).assert_refuses("no branch or tag `v2.0.0`");
    fetch(&with_flux("branch: main", "deploy/egde"), Helm::V4).assert_refuses("has no deploy/egde");

    let application = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: web}}\nspec:\n  destination: {{name: in-cluster}}\n  \
         source: {{repoURL: '{url}', path: deploy/edge, helm: {{valueFiles: [prod.yaml]}}}}\n"
    );
    let report = fetch(&Repository::new(&[("apps/web.yaml", &application)]), Helm::V4);
    assert!(report.unchecked.is_empty(), "{report:#?}");
}
