//! Renders are kept from one run to the next.

use std::process::Stdio;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::repository::*;
use crate::support::run;
use crate::support::tools::{Helm, tool};
use crate::{NEEDS_KUSTOMIZE, report_with, reported};

/// Each file that a render reads, with `$` where it holds a word that ends up in an object's name.
const FILES: [(&str, &str); 9] = [
    (
        "web/Chart.yaml",
        "{apiVersion: v2, name: web, version: 1.0.0, appVersion: $, dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]}",
    ),
    ("web/values.yaml", "default: $\n"),
    ("web/templates/_own.tpl", "{{ define \"own\" }}${{ end }}"),
    ("web/.helmignore", "$.txt\n"),
    ("linked.txt", "$"),
    ("lib/templates/_lent.tpl", "{{ define \"lent\" }}${{ end }}"),
    ("given.yaml", "given: $\n"),
    ("base/kustomization.yaml", "namePrefix: $-\nresources: [edge.yaml]\n"),
    ("prod/patch.yaml", "- {op: replace, path: /metadata/name, value: $}\n"),
];

fn repository() -> Repository {
    let repository = Repository::new();
    let name = "{{ .Chart.AppVersion }}{{ .Values.default }}{{ .Values.given }}{{ .Values.set }}{{ include \"own\" . }}\
                {{ include \"lent\" . }}{{ .Files.Get \"link\" }}{{ .Files.Get \"a.txt\" }}{{ .Capabilities.HelmVersion.Version | trunc 2 }}";
    let overlay =
        format!("resources: [../base]\npatches: [{{path: patch.yaml, target: {{name: patched}}}}]\n{NEEDS_KUSTOMIZE}");
    repository
        .write("web/templates/edge.yaml", load_balancer(name))
        .write("web/a.txt", "kept")
        .link("web/link", "../linked.txt")
        .chart("lib", "lib", "type: library\n")
        .write("base/edge.yaml", format!("{}---\n{}", load_balancer("edge"), load_balancer("patched")))
        .write("prod/kustomization.yaml", overlay.replace("source: {kind: Service}", "source: {name: edge}"));
    for (file, text) in FILES {
        repository.write(file, text.replace('$', "a"));
    }
    repository
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn cached_and_fresh_runs_agree_through_random_edits() {
    let repository = repository();
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut seen = std::collections::BTreeSet::new();
    // Each file comes up at least once, and later edits may bring back a state that is cached.
    for step in 0..FILES.len() + 8 {
        let is_first_round = step < FILES.len();
        let (file, text) = FILES[if is_first_round { step } else { random.random_range(0..FILES.len()) }];
        let mut word = || if is_first_round || random.random() { "b" } else { "a" };
        repository.write(file, text.replace('$', word()));
        let (set, helm) = (format!("set={}", word()), if word() == "b" { Helm::V4 } else { Helm::V3 });
        let args = ["--values", "given.yaml", "--set", &set, "."];
        let cached = report_with(&repository, helm, &args);
        assert_eq!(
            cached.stdout,
            report_with(&repository, helm, &[&args[..], &["--no-cache"]].concat()).stdout,
            "{file}"
        );
        assert!(seen.insert(reported(&cached)) || !is_first_round, "{file} has no say: {cached:#?}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn nothing_is_rendered_twice_unless_the_tool_changes_or_the_cache_is_off() {
    let repository = repository();
    repository.write("web/templates/needy.yaml", "# {{ required \"it\" .Values.absent }}\n").write(".git/version", "1");
    for name in ["helm", "kustomize"] {
        let real = tool(name);
        repository.tool(
            name,
            &format!("[ $1 = version ] && exec cat .git/version\necho >> .git/runs\nexec {} \"$@\"", real.display()),
        );
    }
    let runs = |args: &[&str]| {
        assert_eq!(reported(&report_with(repository.write(".git/runs", ""), Helm::V4, args)).len(), 3);
        repository.read(".git/runs").len()
    };
    assert_eq!([runs(&["--no-cache", "."]), runs(&["."]), runs(&["."]), runs(&["--no-cache", "."])], [3, 3, 0, 3]);
    repository.write(".git/version", "2");
    assert_eq!([runs(&["."]), runs(&["."])], [3, 0]);
}

#[test]
fn runs_that_overlap_or_are_killed_leave_it_sound() {
    let repository = repository();
    let start = |_| {
        let mut command = repository.command(Helm::V4, &["--waiter", "helm3", "--format", "json", "."]);
        command.env("WAITLINT_CACHE", repository.path(".git/cache")).env("TMPDIR", repository.path(".git"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap()
    };
    let mut runs: Vec<_> = (0..4).map(start).collect();
    let first = runs.remove(0).wait_with_output().unwrap().stdout;
    runs[0].kill().unwrap();
    let others: Vec<_> = runs.into_iter().map(|run| run.wait_with_output().unwrap().stdout).collect();
    let fresh = report_with(&repository, Helm::V4, &["--no-cache", "."]).stdout;
    for report in [&first, &others[1], &others[2], report_with(&repository, Helm::V4, &["."]).stdout.as_bytes()] {
        assert_eq!(String::from_utf8_lossy(report), fresh);
    }
}

fn application(name: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: {name}\nspec:\n  project: default\n  \
         destination: {{name: in-cluster, namespace: shop}}\n  source: {{repoURL: 'https://example.com/fleet', path: {name}, \
         helm: {{values: 'given: true'}}}}\n"
    )
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn nothing_far_below_a_root_is_rendered_once_another_is_seen_to_deploy_it() {
    for top in ["a-top", "z-top"] {
        let repository = Repository::new();
        let passing_on = |name: &str| application(name).replace("given: true", "given: {{ .Values.given }}");
        repository
            .chart(top, top, "")
            .write(&format!("{top}/templates/middle.yaml"), application("middle"))
            .chart("middle", "middle", "")
            .write("middle/values.yaml", "given: false\n")
            .write("middle/templates/lower.yaml", passing_on("lower"))
            .chart("lower", "lower", "")
            .write("lower/templates/web.yaml", passing_on("web") + "# {{ required \"it\" .Values.given }}\n")
            .chart("web", "web", "")
            .write("web/templates/edge.yaml", load_balancer("edge-{{ .Values.given }}"));
        repository.tool("helm", &format!("echo \"$@\" >> .git/runs\nexec {} \"$@\"", tool("helm").display()));
        let report = run(
            &mut repository.command(Helm::V4, &["--format", "json", "--no-cache", "--policy=Service=skip", "."]),
            "",
        );
        assert_eq!(reported(&report).len(), 1, "{report:#?}");
        assert!(report.stdout.contains("edge-true"), "{report:#?}");
        assert_eq!(repository.read(".git/runs").matches(" -- web ").count(), 1, "{top}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_that_another_deploys_is_not_rendered_by_itself_as_well() {
    let repository = Repository::new();
    repository
        .chart("top", "top", "")
        .write("top/templates/middle.yaml", application("middle"))
        .chart("middle", "middle", "")
        .write("middle/templates/web.yaml", application("web") + "# {{ required \"it\" .Values.given }}\n")
        .chart("web", "web", "")
        .write("web/templates/edge.yaml", load_balancer("edge"));
    repository.tool("helm", &format!("echo $3 >> .git/runs\nexec {} \"$@\"", tool("helm").display()));
    let report =
        run(&mut repository.command(Helm::V4, &["--format", "json", "--no-cache", "--policy=Service=skip", "."]), "");
    assert_eq!(reported(&report).len(), 1, "{report:#?}");
    // `top`, `middle` without and with a stand-in, and then the two that are deployed.
    let namespaces = repository.read(".git/runs").replace("--namespace=", "");
    assert_eq!(namespaces.lines().collect::<Vec<_>>(), ["default", "default", "default", "shop", "shop"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn two_deploys_that_ask_for_one_render_at_once_share_it() {
    let repository = Repository::new();
    for folder in ["one", "other"] {
        repository.chart(folder, "web", "").write(&format!("{folder}/templates/edge.yaml"), load_balancer("edge"));
    }
    repository.tool("helm", &format!("[ $1 = template ] && echo >> .git/runs\nexec {} \"$@\"", tool("helm").display()));
    for args in [&["."][..], &["--no-cache", "."]] {
        assert_eq!(reported(&report_with(repository.write(".git/runs", ""), Helm::V4, args)).len(), 2);
        assert_eq!(repository.read(".git/runs").len(), 1, "{args:?}");
    }
}
