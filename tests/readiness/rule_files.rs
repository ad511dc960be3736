//! The user's own rule files.

use crate::support::{Ran, run, waitlint};
use crate::{object, rows};

const WIDGETS: &str = "\
version: 1
group: example.com
kinds:
  - kind: Widget
    version: v1
    plural: widgets
    ready: status.colour == 'mauve'
    samples:
      - {means: it is painted, state: ready, status: {colour: mauve}}
";

fn load(text: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("own.yaml"), text).unwrap();
    run(waitlint(&["status", "--rules=own.yaml"]).current_dir(folder.path()), "")
}

#[test]
fn a_rule_file_adds_kinds_and_replaces_built_in_ones() {
    let folder = tempfile::tempdir().unwrap();
    let jobs = "{version: 1, group: batch, kinds: [{kind: Job, version: v1, plural: jobs}]}";
    std::fs::write(folder.path().join("widgets.yaml"), format!("\u{feff}{}", WIDGETS.replace('\n', "\r\n"))).unwrap();
    std::fs::write(folder.path().join("jobs.yaml"), jobs).unwrap();
    let objects = [
        object("example.com/v2/Widget", "status: {colour: mauve}"),
        object("example.com/v1/Widget", "status: {phase: Ready}"),
        object("batch/v1/Job", ""),
        object("batch/v1/CronJob", ""),
    ];
    let rows = rows(&objects, &["--rules", folder.path().to_str().unwrap()]);
    let states: Vec<_> = rows.iter().map(|row| row["state"].as_str().unwrap()).collect();
    assert_eq!(states, ["ready", "pending", "ready", "ready"]);
    assert!(rows.iter().all(|row| row["inferred"] == false));
}

#[test]
fn a_slip_is_reported_at_its_place() {
    let with_trait = "    traits: [{fault: optional-status, because: it is shy}]\n    samples:";
    let untested = "    samples:\n      - {means: it is wet, state: pending, status: {}}\n";
    for (from, to, expected) in [
        ("ready: status", "raedy: status", &["own.yaml:7:5", "`raedy` is not a key", "did you mean `ready`?"][..]),
        ("state: ready", "state: redy", &["own.yaml:9:", "did you mean `ready`?"]),
        ("    plural: widgets\n", "", &["own.yaml:", "needs `plural`"]),
        ("    samples:", "    needs: [{kinds: [], name: a}]\n    samples:", &["own.yaml:8:14", "kinds` is empty"]),
        ("== 'mauve'", "= 'mauve'", &["own.yaml:7:5", "Widget: bad expression"]),
        ("status.colour", "status.color", &["own.yaml:9:", "no such key: color"]),
        ("{colour: mauve}", "{colour: red}", &["own.yaml:9:", "it is painted", "`ready` is false"]),
        ("    ready: status.colour == 'mauve'\n    samples:\n", untested, &["own.yaml:8:", "no `ready` test"]),
        ("    samples:", with_trait, &["own.yaml:8:", "no sample `shows`"]),
        ("version: 1\n", "version: 2\nnovelty: true\n", &["own.yaml:1:1", "version 1, not 2", "upgrade"]),
        ("kinds:\n", "kinds:\n  - {kind: Widget, version: v1, plural: widgets}\n", &["own.yaml:5:5", "twice"]),
        ("kinds:\n", "---\nkinds:\n", &["one document"]),
        ("kind: Widget", "kind: Widget.", &["own.yaml:4:5", "ASCII letters"]),
        ("example.com", "example.com/v1", &["own.yaml:2:1", "not an API group"]),
        ("kinds:\n", "kinds: [\n", &["own.yaml:"]),
        (WIDGETS, "", &["own.yaml"]),
        ("group: example.com\n", "", &["own.yaml:", "needs `group`"]),
        ("kinds:\n", "products: {sidecarImage: [a]}\nkinds:\n", &["own.yaml:3:", "did you mean `sidecarImages`?"]),
        ("kinds:\n", "products: {migrationWords: ['']}\nkinds:\n", &["own.yaml:3:", "is empty"]),
        ("kinds:\n", "products: {injectors: [{name: Acme}]}\nkinds:\n", &["own.yaml:3:", "needs `key`"]),
    ] {
        let errors = load(&WIDGETS.replace(from, to)).expect_code(2).stderr;
        let flat = errors.replace('│', " ").split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(expected.iter().all(|part| flat.contains(part)), "{expected:?} in {errors}");
    }
}

#[test]
fn an_empty_key_and_an_unquoted_true_are_fine() {
    load(&WIDGETS.replace("status.colour == 'mauve'", "true\n    failed:")).expect_code(0);
}

#[test]
fn the_example_in_the_docs_loads() {
    let page = include_str!("../../docs/kinds.md");
    load(page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap()).expect_code(0);
}
