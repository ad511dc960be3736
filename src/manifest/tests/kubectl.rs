//! Our reading of values beside that of the real kubectl.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use serde_json::Value;

use super::read;
use crate::manifest::{Fields, Source, parse};

pub fn corpus() -> PathBuf {
    std::env::var_os("WAITLINT_CORPUS").unwrap().into()
}

/// Writes past the harness's capture, which would hide the line for a test that passes.
pub fn say(line: &str) {
    writeln!(std::io::stderr(), "{line}").unwrap();
}

/// The objects in a file or folder. kubectl goes on to the next file after one that it refuses.
fn kubectl(path: &Path) -> Vec<Value> {
    let binary = Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools/main/bin/kubectl");
    let mut command = Command::new(binary);
    command.args(["label", "--local", "absent-", "--output=json", "--filename"]).arg(path);
    let output = command.env("KUBECONFIG", "/dev/null").output().expect("scripts/test installs kubectl");
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

/// Removing a label leaves `labels: {}` on an object that had none.
fn without_empty_labels(mut object: Value) -> Value {
    if object["metadata"]["labels"].entries().next().is_none()
        && let Some(metadata) = object["metadata"].as_object_mut()
    {
        metadata.remove("labels");
    }
    object
}

fn manifest(name: &str) -> String {
    format!("apiVersion: v1\nkind: Case\nmetadata: {{name: \"{name}\"}}\ndata:")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    SameValue,
    BothRefuse,
    OnlyWeRefuse,
    Differs,
}

/// Each text is what follows `data:` in a manifest of its own.
fn compare(texts: &[String]) -> Vec<Outcome> {
    let folder = tempfile::tempdir().unwrap();
    let files: Vec<_> = texts.iter().enumerate().map(|(index, text)| manifest(&index.to_string()) + text).collect();
    for (index, file) in files.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.yaml")), file).unwrap();
    }
    let objects = kubectl(folder.path());
    let outcome = |(index, file): (usize, &String)| {
        let name = index.to_string();
        let theirs = objects.iter().find(|object| object["metadata"]["name"] == name).map(|object| &object["data"]);
        let ours = read(file).objects.pop().map(|object| object["data"].clone());
        match (ours.as_ref(), theirs) {
            (None, None) => Outcome::BothRefuse,
            (None, Some(_)) => Outcome::OnlyWeRefuse,
            (ours, theirs) if ours == theirs => Outcome::SameValue,
            (ours, theirs) => {
                println!("{:?}\n  we read {ours:?}\n  kubectl {theirs:?}", texts[index]);
                Outcome::Differs
            }
        }
    };
    files.iter().enumerate().map(outcome).collect()
}

#[track_caller]
fn assert_all(outcome: Outcome, values: &[&str]) {
    let texts: Vec<_> = values.iter().map(|value| format!(" {value}")).collect();
    let others: Vec<_> = values.iter().zip(compare(&texts)).filter(|(_, found)| *found != outcome).collect();
    assert!(others.is_empty(), "{others:?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn scalars_keys_and_merges_are_read_alike() {
    assert_all(
        Outcome::SameValue,
        &[
            "[y, Yes, ON, n, NO, off, yEs, ~, Null, nULL, '', 'true', =, <<]",
            "[0644, 0o644, 0O17, 08, 0x1F, +0X1f, -0b11, 0b-1, 1_000, 1__0, -0, 0x, 0x_1, +, --1, 0_8]",
            "[1.0, 1., .5, .5_0, ._5, 1e3, 1_0.5, -0.0, 1e21, 1e999, 1e, 1.2.3, -inf, +nan, .e1, 1e-7, 0.1]",
            "[9223372036854775807, -9223372036854775808, 9007199254740993.0, 123456789012345678901234567890]",
            "[12:30, 2020-01-01, 2001-12-14t21:59:43.10-05:00]",
            "[!!str 1, !!int '1', !!float 1, !!bool 'yes', !!null '', ! 1, !own 1, !!binary aGk=, !!binary /w==]",
            "{1: a, 0x10: b, on: c, 1.5: d, 1e7: e, 123456.0: f, .inf: g, 2020-01-01: h, 0.00001: i}",
            "{a: 1, b: {c: 1}, a: 2, b: {d: 2}}",
            "[&a {x: 1, z: 1}, &b {x: 3, w: 3}, {x: 2, <<: *a}, {<<: *a, x: 2}, {<<: [*a, *b]}, {<<: *a, <<: *b}]",
            "[{'<<': {a: 1}}, {<<: {<<: {a: 1}}}, {<<: []}, &k 1, {*k : 2}, &k 3, *k]",
            "\n  a: &k b\n  *k: 1\n  c:\n    *k:\n      - {*k: 2}\n      - *k: '*k: 3'",
            "\"x\"# tight",
            "[a,\nb]",
            "'a\nb'",
            "\ta\t# tabs",
            "|\n  no final line break",
            "|+\r\n  a\r\n\r\n",
            "\"\\x41\\u00e9\\U0001F600\\e\\_\\N\\L\\0\"",
            "a\r  b",
            "\n  a: b\n   \t\n  c: |2\n    \td\n  e: [f,\tg]\n  h: |\n    i\n    \tj\n",
            "a\n...\n",
        ],
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn what_kubectl_refuses_is_refused() {
    assert_all(
        Outcome::BothRefuse,
        &[
            ".inf",
            ".NaN",
            "{~: a}",
            "{[a]: b}",
            "{{ .Values.a }}",
            "{<<: a}",
            "[&a [{b: 1}], {<<: *a}]",
            "&a [*a]",
            "{*a: 1}",
            "*missing",
            "&a.b 1",
            "!!int a",
            "!!binary '*'",
            "[a?b]",
            "[:a]",
            "{a\n  : b}",
            "{a: !!str, b: c}",
            "|\n  \ta",
            "\"\\/\"",
            "\"\\ud83d\\ude00\"",
            "a\u{7f}",
            "a # \u{1b}",
            "\n\ta: b",
            "\n  -\ta",
            "\n  a: 'b'\n  \t\n  c: d",
        ],
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn what_kubectl_reads_against_the_specification_is_refused() {
    assert_all(Outcome::OnlyWeRefuse, &["{a:}", "[a:, b]", "[?a]", "a\u{85} b", "'a\u{2028} b'", "a\n...\nlost: b"]);
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn the_corpus_is_read_alike() {
    let corpus = corpus();
    let walk = |set| ignore::WalkBuilder::new(corpus.join(set)).standard_filters(false).build();
    let entries = ["rendered", "knative", "crds"].into_iter().flat_map(walk);
    let files: Vec<_> = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect();
    let compare_file = |file: &PathBuf| {
        let (ours, theirs) = (parse(&Source::from_file(file).unwrap()), kubectl(file));
        assert_eq!((ours.problems.len(), ours.objects.len()), (0, theirs.len()), "in {}", file.display());
        for (object, theirs) in ours.objects.iter().zip(theirs) {
            let is_same = without_empty_labels(object.full_value().clone()) == without_empty_labels(theirs);
            assert!(is_same, "{object} in {}", file.display());
        }
        ours.objects.len()
    };
    let count: usize = files.par_iter().map(compare_file).sum();
    assert!(count > files.len());
    say(&format!("corpus: {count} objects read as kubectl reads them"));
}

/// A case's documents, each indented to follow `data:`. Directives and end markers cannot be nested and are left out.
fn nested(yaml: &str) -> Vec<String> {
    let mut documents: Vec<String> = Vec::new();
    let mut is_open = false;
    for line in yaml.split_inclusive('\n') {
        let after =
            |marker| line.strip_prefix(marker).filter(|rest| rest.chars().next().is_none_or(char::is_whitespace));
        if let Some(rest) = after("---") {
            documents.push(rest.to_owned());
            is_open = true;
        } else if after("...").is_some() {
            is_open = false;
        } else if is_open {
            *documents.last_mut().unwrap() += &format!("  {line}");
        } else if !line.starts_with(['%', '#']) && !line.trim().is_empty() {
            documents.push(format!("\n  {line}"));
            is_open = true;
        }
    }
    if documents.is_empty() { vec![String::new()] } else { documents }
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn no_case_of_the_yaml_test_suite_in_the_corpus_is_read_as_another_value() {
    let corpus = corpus();
    let cases: Value =
        serde_json::from_slice(&std::fs::read(corpus.join("yaml-test-suite/cases.json")).unwrap()).unwrap();
    let documents: Vec<_> = cases.items().iter().map(|case| nested(case["yaml"].text())).collect();
    let mut outcomes = compare(&documents.concat()).into_iter();
    let worst: Vec<_> = documents.iter().map(|case| outcomes.by_ref().take(case.len()).max().unwrap()).collect();
    let ids = |outcome| -> Vec<_> {
        cases
            .items()
            .iter()
            .zip(&worst)
            .filter(|(_, found)| **found == outcome)
            .map(|(case, _)| case["id"].text())
            .collect()
    };
    say(&format!(
        "yaml-test-suite: of {} cases, {} have the same value, {} are refused by both, {} only by waitlint",
        worst.len(),
        ids(Outcome::SameValue).len(),
        ids(Outcome::BothRefuse).len(),
        ids(Outcome::OnlyWeRefuse).len(),
    ));
    println!("refused only by waitlint: {:?}", ids(Outcome::OnlyWeRefuse));
    assert_eq!(ids(Outcome::Differs), [""; 0]);
    assert!(ids(Outcome::SameValue).len() > worst.len() / 2);
}
