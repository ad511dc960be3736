//! `--base` sees the commit through today's files. These hold it to what a whole check of that commit finds.

use std::collections::BTreeSet;
use std::fs;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::base::{commit, committed, git, kustomization};
use crate::repository::*;
use crate::support::tools::tool;

#[derive(Clone, Copy)]
enum Content {
    Absent,
    Text(&'static str),
    Link(&'static str),
    /// A Service that is reported.
    Edge,
    /// A folder with such a Service in it.
    Folder,
}

use Content::*;

const WITH_LIBRARY: &str = "dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}, {name: extra, repository: 'file://../extra'}]\n";

/// Each path has two states, which give different findings.
const SWITCHES: [(&str, [Content; 2]); 21] = [
    ("plain/edge.yaml", [Absent, Edge]),
    ("new/deep/edge.yaml", [Absent, Edge]),
    ("swapped.yaml", [Edge, Folder]),
    (".gitignore", [Absent, Text("hidden/\n")]),
    ("passed/.ignore", [Text("edge.yaml\n"), Text("")]),
    (".waitlint.yaml", [Absent, Text("version: 1\nexclude: [excluded]\n")]),
    ("prod/base", [Link("../bases/one"), Link("../bases/other")]),
    (
        "prod/patch.yaml",
        [Text("[{op: add, path: /spec/type, value: ClusterIP}]"), Text("[{op: add, path: /spec/a, value: b}]")],
    ),
    ("shared.yaml", [Edge, Text("")]),
    (
        "live.txt",
        [
            Text("resources: [../shared.yaml, ../wanted]"),
            Text("{resources: [../shared.yaml, ../wanted], nameSuffix: -b}"),
        ],
    ),
    ("wanted", [Link("bases/third"), Absent]),
    ("web/values.yaml", [Text("default: a"), Text("default: b")]),
    ("given.yaml", [Text("given: a"), Text("given: b")]),
    ("web/templates/added.yaml", [Absent, Edge]),
    ("web/.helmignore", [Absent, Text("kept.txt")]),
    ("ignoring/.helmignore", [Absent, Link("../list.txt")]),
    ("linked.txt", [Text("a"), Text("b")]),
    ("hop", [Link("a.txt"), Link("b.txt")]),
    ("lib/templates/_lent.tpl", [Text("{{ define \"lent\" }}a{{ end }}"), Text("{{ define \"lent\" }}b{{ end }}")]),
    ("extra", [Absent, Link("spare")]),
    ("crds/widget.yaml", [Absent, Text(CRD)]),
];

const CRD: &str =
    "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true}]}}";

fn set(repository: &Repository, (path, states): (&str, [Content; 2]), state: bool) {
    let place = repository.path(path);
    fs::remove_file(&place).or_else(|_| fs::remove_dir_all(&place)).ok();
    // As Git leaves no empty folder.
    place.ancestors().skip(1).try_for_each(fs::remove_dir).ok();
    let edge = load_balancer(&format!("{}-{state}", path.replace(['/', '.'], "-")));
    match states[usize::from(state)] {
        Absent => repository,
        Text(text) => repository.write(path, text),
        Link(target) => repository.link(path, target),
        Edge => repository.write(path, edge),
        Folder => repository.write(&format!("{path}/edge.yaml"), edge),
    };
}

fn repository() -> Repository {
    let repository = committed(&[("a.txt", "a"), ("b.txt", "b"), ("list.txt", "kept.txt")]);
    let conditions = [
        ("default", "eq .Values.default \"a\""),
        ("given", "eq .Values.given \"a\""),
        ("kept", ".Files.Get \"kept.txt\""),
        ("linked", "eq (.Files.Get \"linked\") \"a\""),
        ("hopped", "eq (.Files.Get \"hopped\") \"a\""),
        ("lent", "eq (include \"lent\" .) \"a\""),
        ("served", ".Capabilities.APIVersions.Has \"example.com/v1\""),
    ];
    let guarded =
        |name: &str, condition: &str| format!("{{{{ if {condition} }}}}\n{}{{{{ end }}}}\n", load_balancer(name));
    for (name, condition) in conditions {
        repository.write(&format!("web/templates/{name}.yaml"), guarded(name, condition));
    }
    for name in ["hidden", "passed", "excluded", "bases/one", "bases/other", "bases/third", "prod"] {
        repository.write(&format!("{name}/edge.yaml"), load_balancer(&name.replace('/', "-")));
    }
    let overlay =
        "namePrefix: live-\nresources: [base, edge.yaml]\npatches: [{path: patch.yaml, target: {name: prod}}]\n";
    repository
        .chart("web", "web", WITH_LIBRARY)
        .write("web/kept.txt", "a")
        .link("web/linked", "../linked.txt")
        .link("web/hopped", "../hop")
        .chart("lib", "lib", "type: library\n")
        .chart("spare", "extra", "")
        .write("spare/templates/edge.yaml", load_balancer("{{ .Release.Name }}"))
        .chart("ignoring", "ignoring", "")
        .write("ignoring/kept.txt", "a")
        .write("ignoring/templates/edge.yaml", guarded("ignoring", ".Files.Get \"kept.txt\""))
        .write("bases/one/kustomization.yaml", "resources: [edge.yaml]\n")
        .write("bases/other/kustomization.yaml", "resources: [edge.yaml]\n")
        .link("live/kustomization.yaml", "../live.txt")
        .write("bases/third/kustomization.yaml", "resources: [edge.yaml]\n")
        .write("prod/kustomization.yaml", overlay);
    SWITCHES.into_iter().for_each(|switch| set(&repository, switch, false));
    commit(&repository);
    repository
}

fn found(repository: &Repository, more: &[&str]) -> BTreeSet<String> {
    findings(&repository.report(&[more, &["--values", "given.yaml", "."]].concat())).into_iter().collect()
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_reports_just_what_a_whole_check_has_gained_through_random_edits() {
    let repository = repository();
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[3; 32]);
    let (mut states, mut before) = ([false; SWITCHES.len()], found(&repository, &[]));
    let alone = (0..SWITCHES.len()).flat_map(|at| [vec![at], vec![at]]);
    let together = (0..12).map(|_| (0..4).map(|_| random.random_range(0..SWITCHES.len())).collect());
    for (step, flipped) in alone.chain(together).enumerate() {
        let paths: Vec<&str> = flipped.iter().map(|at| SWITCHES[*at].0).collect();
        for at in flipped {
            states[at] = !states[at];
            set(&repository, SWITCHES[at], states[at]);
        }
        if repository.path(".gitignore").exists() {
            git(&repository, "rm --quiet --cached --ignore-unmatch hidden/edge.yaml");
        }
        if step % 3 == 0 {
            git(&repository, "add --all");
        }
        let after = found(&repository, &[]);
        assert!(paths.len() > 1 || after != before, "{paths:?} has no say");
        let (new, gained) = (found(&repository, &["--base=HEAD"]), &after - &before);
        // An overlay that did not build at the base inherits nothing.
        let mends = paths.contains(&"wanted") && repository.path("wanted").exists();
        assert!(new == gained || mends && new.is_subset(&gained), "{paths:?}: {new:?} {gained:?}");
        commit(&repository);
        before = after;
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn only_what_has_changed_is_rendered_for_both_revisions() {
    let repository = committed(&[]);
    for name in ["kept", "edited"] {
        repository.chart(name, name, "").write(&format!("{name}/templates/map.yaml"), config_map(name));
    }
    commit(&repository);
    repository.write("edited/templates/edge.yaml", load_balancer("edge"));
    repository.tool("helm", &format!("echo >> .git/runs\nexec {} \"$@\"", tool("helm").display()));
    let reported = repository.findings(&["--base=HEAD", "--no-cache", "."]);
    assert_eq!(reported, ["edited/templates/edge.yaml:6 optional-status edge"]);
    assert_eq!(repository.read(".git/runs").len(), 2);
}

#[test]
fn a_submodule_is_compared_with_its_old_commit() {
    let (inner, repository) = (committed(&[("old.yaml", &load_balancer("old"))]), committed(&[]));
    git(&repository, &format!("-c protocol.file.allow=always submodule add {} vendor/sub", inner.path("").display()));
    commit(&repository);
    repository.write("vendor/sub/new.yaml", load_balancer("new"));
    let new = ["vendor/sub/new.yaml:6 optional-status new"];
    assert_eq!(repository.findings(&["--base=HEAD", "."]), new);
    git(&repository, "-C vendor/sub add --all");
    git(&repository, "-C vendor/sub commit --message new");
    commit(&repository);
    assert_eq!(repository.findings(&["--base=HEAD~1", "."]), new);

    git(&repository, "submodule deinit --force vendor/sub");
    assert_says(
        &repository.check(&["--base=HEAD~1", "."]).stdout,
        "the submodule vendor/sub is taken to have been empty",
    );
}

#[test]
fn a_worktree_within_the_checkout_is_no_change() {
    let repository = committed(&[("a/edge.yaml", &load_balancer("edge"))]);
    git(&repository, "worktree add --quiet trees/other");
    assert_eq!(repository.findings(&["--base=HEAD", "."]), NONE);
}

#[test]
fn it_says_why_it_cannot_compare_as_asked() {
    let repository = committed(&[("a/map.yaml", &config_map("map"))]);
    git(&repository, "checkout --quiet --orphan apart");
    commit(repository.write("b/map.yaml", config_map("map")));
    assert_says(&repository.check(&["--base=main", "."]).stdout, "no commit that main shares with HEAD");
    let gone = repository.check(&["--base=main", "gone.yaml"]).expect_code(2);
    assert_says(&gone.stderr, "gone.yaml: cannot read it: there is no such file");
}

#[test]
fn a_link_that_led_nowhere_is_not_read_for_the_base_once_it_leads_out() {
    let (outside, repository) = (Repository::without_git(), committed(&[("a/map.yaml", &config_map("map"))]));
    outside.write("web.yaml", deployment("web").replace("app: web", "app: private"));
    commit(repository.link("a/link.yaml", "nowhere"));
    fs::remove_file(repository.path("a/link.yaml")).unwrap();
    repository.link("a/link.yaml", outside.path("web.yaml").to_str().unwrap()).write("a/web.yaml", deployment("web"));
    assert_eq!(findings(&repository.report(&["--base=HEAD", "."])), NONE);
}

#[test]
fn a_tracked_file_counts_in_both_revisions_though_git_is_told_to_ignore_it() {
    let repository = committed(&[(".gitignore", "secret*\nbuilt/\n"), (".ignore", "secret-passed.yaml\n")]);
    let tracked = ["a/secret.yaml", "a/secret-passed.yaml", "built/deep/edge.yaml", "built/gone/edge.yaml"];
    let untracked = ["a/secret-local.yaml", "built/deep/local.yaml", "built/local/edge.yaml"];
    for (number, path) in tracked.iter().chain(&untracked).enumerate() {
        repository.write(path, load_balancer(&format!("edge-{number}")));
    }
    git(&repository, &format!("add --force {}", tracked.join(" ")));
    commit(&repository);
    let reported = |path: &str, name: &str| format!("{path}:6 optional-status {name}");
    assert_eq!(repository.findings(&["."]), [0, 2, 3].map(|at| reported(tracked[at], &format!("edge-{at}"))));

    git(&repository, "rm --quiet built/gone/edge.yaml");
    repository.write("a/secret.yaml", load_balancer("renamed"));
    assert_eq!(repository.findings(&["--base=HEAD", "."]), [reported("a/secret.yaml", "renamed")]);
}

#[test]
fn an_ignored_file_that_flux_deploys_is_missed_once_it_is_deleted() {
    let repository = committed(&[
        (".gitignore", "local*\n"),
        ("clusters/prod/root.yaml", &kustomization("flux-system", "").replace("apps/flux-system", "clusters/prod")),
        ("clusters/prod/web.yaml", &kustomization("web", "dependsOn: [{name: db}]")),
        ("clusters/prod/local-db.yaml", &kustomization("db", "")),
        ("apps/db/map.yaml", &crate::base::placed("db")),
        ("apps/web/map.yaml", &crate::base::placed("web")),
    ]);
    git(&repository, "add --force clusters/prod/local-db.yaml");
    commit(&repository);
    repository.check(&["--fail-on=warning", "."]).expect_code(0);
    git(&repository, "rm --quiet clusters/prod/local-db.yaml");
    assert_says(&repository.check(&["--base=HEAD", "."]).expect_code(1).stdout, "Kustomization/flux-system/db");
}
