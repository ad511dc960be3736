//! The rules that need the whole tree, each with the near misses that must stay silent.

use std::fs;

use crate::repository::{Repository, bare_release, kustomization, release};
use crate::support::project;

const REMOTE: &str = "chartRef: {kind: OCIRepository, name: elsewhere}";
/// Several Kustomizations may apply this one.
const CONFIG_MAP: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: plain, namespace: shop, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}
";
const SERVICE: &str = "apiVersion: v1\nkind: Service\nmetadata: {name: frontend}\nspec: {ports: [{port: 80}]}\n";

/// A cluster with its bootstrap, so that all that is applied to it is known.
pub fn bootstrapped(owners: &str, files: &[(&str, &str)]) -> Repository {
    let repository = Repository::new(files);
    repository.write("clusters/prod/sync.yaml", &kustomization("flux-system", "./clusters/prod", ""));
    repository.write("clusters/prod/owners.yaml", owners);
    repository.write("plain/it.yaml", CONFIG_MAP);
    repository
}

/// The files of a rule's example, which its source holds as one string.
pub fn example(rule: &str) -> Repository {
    let source = fs::read_to_string(project(&format!("src/lint/tree/{}.rs", rule.replace('-', "_")))).unwrap();
    let text = source.split_once("manifest: \"\\\n").unwrap().1.split_once("\",\n").unwrap().0;
    Repository::new(&text.split("# file: ").filter_map(|file| file.split_once('\n')).collect::<Vec<_>>())
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn each_example_shows_its_rule() {
    let rules = [
        "dangling-health-check",
        "missing-dependency",
        "missing-path",
        "resource-before-its-crd",
        "resource-beside-its-crd",
        "short-parent-timeout",
        "unwaited-dependency",
    ];
    for rule in rules {
        let report = example(rule).check();
        assert!(report.findings.iter().any(|finding| finding["rule"] == rule), "{rule}: {report:#?}");
    }
}

#[test]
fn a_dependency_that_is_nowhere_is_an_error_only_where_all_is_followed() {
    let owners = kustomization("apps", "./plain", "dependsOn: [{name: infrastucture}]")
        + &kustomization("infrastructure", "./plain", "");
    let report = bootstrapped(&owners, &[]).check();
    assert_eq!(report.outline(), ["error missing-dependency apps"]);
    report.assert_says("Did you mean `infrastructure`?");

    let unrooted = Repository::new(&[("cluster/owners.yaml", &owners), ("plain/it.yaml", CONFIG_MAP)]);
    assert_eq!(unrooted.check().outline(), ["warning missing-dependency apps"]);
    let chart = bare_release("remote", REMOTE);
    assert_eq!(bootstrapped(&(owners.clone() + &chart), &[]).check().outline(), ["warning missing-dependency apps"]);

    let outline = |more: &str| bootstrapped(&(owners.clone() + more), &[]).check().outline();
    let foreign = |more: &str| {
        kustomization("theirs", "./elsewhere", more)
            .replace("GitRepository, name: flux-system", "OCIRepository, name: theirs")
    };
    assert_eq!(outline(&foreign("")), ["warning missing-dependency apps"]);
    assert_eq!(outline(&foreign("targetNamespace: flux-system")), [""; 0]);
    assert_eq!(
        outline(&foreign("targetNamespace: flux-system\ndependsOn: [{name: apps}]")),
        ["error missing-dependency apps"]
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_dependency_in_another_namespace_or_of_the_other_kind_is_told_apart() {
    let apps = kustomization("apps", "./plain", "dependsOn: [{name: base}]");
    let moved = kustomization("base", "./plain", "").replace("namespace: flux-system", "namespace: other");
    bootstrapped(&(apps.clone() + &moved), &[]).check().assert_says("Give the entry `namespace: other`.");
    let owners = apps + &kustomization("releases", "./releases", "");
    let repository =
        bootstrapped(&owners, &[("releases/it.yaml", &release("base", "./chart", ""))]).with_chart("chart", CONFIG_MAP);
    let outline = repository.check().outline();
    assert!(outline.len() == 1 && outline[0].ends_with("depends-on-wrong-kind apps"), "{outline:?}");
}

#[test]
fn clusters_do_not_share_names() {
    let repository = Repository::new(&[
        (
            "clusters/prod/all.yaml",
            &(kustomization("a", "./plain", "dependsOn: [{name: b}]") + &kustomization("b", "./plain", "")),
        ),
        (
            "clusters/test/all.yaml",
            &(kustomization("b", "./plain", "dependsOn: [{name: a}]") + &kustomization("a", "./plain", "")),
        ),
        ("clusters/edge/all.yaml", &kustomization("c", "./plain", "dependsOn: [{name: a}]")),
        ("plain/it.yaml", CONFIG_MAP),
    ]);
    let report = repository.check();
    assert_eq!(report.outline(), ["warning missing-dependency c"]);
    report.assert_says("clusters/edge");
}

#[test]
fn files_of_one_folder_that_repeat_a_name_are_clusters_of_their_own() {
    let order = |first: &str, second: &str| {
        kustomization(first, "./plain", "")
            + &kustomization(second, "./plain", &format!("dependsOn: [{{name: {first}}}]"))
    };
    let files = [
        ("sites/east.yaml", order("a", "b")),
        ("sites/west.yaml", order("b", "a")),
        ("plain/it.yaml", CONFIG_MAP.into()),
    ];
    let repository = Repository::new(&files.each_ref().map(|(path, text)| (*path, text.as_str())));
    assert_eq!(repository.check().outline(), [""; 0]);
    assert!(repository.waitlint(&["plan", "."]).stdout.contains("From sites/west.yaml:"));
}

#[test]
fn roots_that_share_a_base_are_clusters_of_their_own() {
    let repository = Repository::new(&[
        ("base/kustomization.yaml", "resources: [it.yaml]\n"),
        ("base/it.yaml", &kustomization("root", "./plain", "")),
        ("envs/dev/kustomization.yaml", "namespace: dev\nresources: [../../base]\n"),
        ("envs/prod/kustomization.yaml", "namespace: prod\nresources: [../../base]\n"),
        ("plain/it.yaml", CONFIG_MAP),
    ]);
    let plan = repository.waitlint(&["plan", "."]).stdout;
    assert!(plan.contains("From envs/dev:") && plan.contains("From envs/prod:"), "{plan}");
}

#[test]
fn a_cycle_through_a_parent_needs_the_parent_to_wait() {
    let child = kustomization("child", "./plain", "dependsOn: [{name: parent}]");
    let check = "healthChecks: [{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, name: child, namespace: flux-system}]";
    let outline = |more: &str| {
        bootstrapped(&kustomization("parent", "./children", more), &[("children/it.yaml", &child)]).check().outline()
    };
    assert_eq!(outline("wait: true"), ["error depends-on-cycle child"]);
    assert_eq!(outline(check), ["error depends-on-cycle child"]);
    assert_eq!(outline(""), ["note unwaited-dependency parent"]);
    let waived = "wait: true\nhealthCheckExprs: [{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, current: 'true'}]";
    assert_eq!(outline(waived), [""; 0]);
}

#[test]
fn a_parent_cannot_depend_on_its_own_child() {
    let parent = kustomization("parent", "./children", "dependsOn: [{name: child}]");
    let report = bootstrapped(&parent, &[("children/it.yaml", &kustomization("child", "./plain", ""))]).check();
    assert_eq!(report.outline(), ["error depends-on-cycle parent"]);
    report.assert_says("does not exist until Kustomization/flux-system/parent is applied");
}

#[test]
fn a_cycle_is_reported_once_within_a_unit_or_across_units() {
    let [a, b] = [("a", "b"), ("b", "a")]
        .map(|(own, other)| kustomization(own, "./plain", &format!("dependsOn: [{{name: {other}}}]")));
    let within = bootstrapped(&(a.clone() + &b), &[]);
    let across = bootstrapped(&(a + &kustomization("more", "./more", "")), &[("more/b.yaml", &b)]);
    for repository in [within, across] {
        let outline = repository.check().outline();
        assert!(outline.len() == 1 && outline[0].starts_with("error depends-on-cycle"), "{outline:?}");
    }
}

#[test]
fn a_health_check_must_name_something() {
    let outline = |entry: &str, beside: &str| {
        let owner = kustomization(
            "apps",
            "./apps",
            &format!("targetNamespace: shop\nhealthChecks: [{{apiVersion: v1, kind: Service, {entry}}}]"),
        );
        let mut report = bootstrapped(&owner, &[("apps/it.yaml", &format!("{SERVICE}{beside}"))]).check();
        report.findings.retain(|finding| finding["rule"] == "dangling-health-check");
        report.outline()
    };
    assert_eq!(outline("name: frontend, namespace: shop", ""), [""; 0]);
    assert_eq!(outline("name: frontend", ""), ["error dangling-health-check apps"]);
    assert_eq!(outline("name: backend, namespace: shop", ""), ["warning dangling-health-check apps"]);
    assert_eq!(outline("name: backend, namespace: shop", &bare_release("unchecked", REMOTE)), [""; 0]);
    assert_eq!(
        outline(
            "name: backend, namespace: shop",
            "---\napiVersion: example.com/v1\nkind: Shop\nmetadata: {name: it}\n"
        ),
        [""; 0]
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_crd_that_comes_from_elsewhere_too_is_in_time() {
    let repository = example("resource-beside-its-crd");
    assert!(repository.check().outline().contains(&"error resource-beside-its-crd orders".to_owned()));
    repository.write("crds/queues.yaml", &repository.read("charts/operator/crds/queues.yaml"));
    repository.write("clusters/prod/crds.yaml", &kustomization("crds", "./crds", ""));
    assert!(!repository.check().outline().concat().contains("resource-beside-its-crd"));
}

#[test]
fn a_timeout_counts_only_where_the_parent_waits() {
    let outline = |parent: &str, child: &str| {
        let child = bare_release("slow", &format!("{REMOTE}\n{child}"));
        bootstrapped(&kustomization("apps", "./apps", parent), &[("apps/it.yaml", &child)]).check().outline()
    };
    assert_eq!(outline("wait: true\ntimeout: 5m", "upgrade: {timeout: 1h30m}"), ["note short-parent-timeout apps"]);
    assert_eq!(outline("wait: true\ntimeout: 2m", ""), ["note short-parent-timeout apps"]);
    assert_eq!(outline("wait: true\ntimeout: 5m", ""), [""; 0]);
    assert_eq!(outline("wait: true", "timeout: 30m"), [""; 0]);
    assert_eq!(outline("timeout: 5m", "timeout: 30m"), [""; 0]);
}

#[test]
fn a_flux_object_that_stalls_says_what_it_holds_up() {
    let broken =
        kustomization("base", "./plain", "wait: true\nhealthCheckExprs: [{apiVersion: v1, kind: Pod, current: '('}]");
    let dependants: String =
        (0..12).map(|at| kustomization(&format!("app-{at}"), "./plain", "dependsOn: [{name: base}]")).collect();
    let report = bootstrapped(&(broken + &dependants), &[]).check();
    report.assert_says("holds up Kustomization/flux-system/app-0, which depends on").assert_says("holds up 5 more");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_short_timeout_is_a_warning_only_where_the_parent_stays_failed() {
    let child = bare_release("slow", &format!("{REMOTE}\ntimeout: 20m"));
    for (more, severity) in [("", "warning"), ("upgrade: {remediation: {retries: -1}}", "note")] {
        let parent = release("outer", "./charts/outer", &format!("waitStrategy: {{name: poller}}\n{more}"));
        let report = bootstrapped(&parent, &[]).with_chart("charts/outer", &child).check();
        assert_eq!(report.outline(), [format!("{severity} short-parent-timeout outer")]);
    }
}

#[test]
fn a_patch_that_sets_many_timeouts_is_their_one_cause() {
    let patch = "patches: [{target: {kind: Kustomization}, patch: '[{op: add, path: /spec/timeout, value: 3m}]'}]";
    let children = ["a", "b"].map(|name| kustomization(name, &format!("./{name}"), "wait: true")).concat();
    let [a, b] = ["a", "b"].map(|name| bare_release(name, &format!("{REMOTE}\ntimeout: 10m")));
    let files = [("apps/all.yaml", &*children), ("a/it.yaml", &a), ("b/it.yaml", &b)];
    let report = bootstrapped(&kustomization("apps", "./apps", patch), &files).check();
    assert_eq!(report.outline(), ["note short-parent-timeout a", "note short-parent-timeout b"]);
    let [one, other] = [0, 1].map(|at| (&report.findings[at]["group"], &report.findings[at]["location"]));
    assert_eq!(one, other);
}

#[test]
fn the_bootstrap_may_bring_a_crd_through_another_chart() {
    let chart = "chart: {spec: {chart: prometheus-operator-crds, sourceRef: {kind: HelmRepository, name: charts}}}";
    let monitor = "---\napiVersion: monitoring.coreos.com/v1\nkind: PodMonitor\nmetadata: {name: shop}\n";
    let apps = bare_release("crds", chart) + monitor;
    let repository = bootstrapped(&kustomization("apps", "./apps", ""), &[("apps/all.yaml", &apps)]);
    assert_eq!(repository.check().outline(), ["warning resource-beside-its-crd shop"]);
    repository.write("bootstrap/crds.sh", "helm install kube-prometheus-stack\n");
    assert_eq!(repository.check().outline(), [""; 0]);
}
