//! One Service, written in each way that kubectl accepts.

use std::fs::{self, File};

use crate::support::{run, waitlint};
use crate::{kubectl_reads, render};

const SKIP: [&str; 2] = ["--waiter=helm3", "--policy=Service=skip"];
const HEAD: &str = "apiVersion: v1\nkind: Service\n";
const SPEC: &str = "spec: {type: LoadBalancer}\n";

fn service(metadata: &str) -> String {
    format!("{HEAD}{metadata}\n{SPEC}")
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn every_layout_gains_the_annotation_and_nothing_else() {
    let block = service("metadata:\n  name: a # why");
    let json = r#"{"apiVersion":"v1","kind":"Service","metadata":{"name":"a"},"spec":{"type":"LoadBalancer"}}"#;
    for input in [
        block.clone(),
        block.replace('\n', "\r\n"),
        format!("\u{feff}{block}"),
        format!("---\n---\n# nothing\n---\n{block}---\n"),
        service("metadata: {name: a, annotations: {}}"),
        service("metadata:\n  annotations:\n  name: a"),
        service("metadata: {name: old}\nmetadata:\n  name: a\n  annotations: {a: b}\n  annotations: {c: d}"),
        service("metadata:\n  name: a\n  labels: &same {a: b}\n  annotations: *same"),
        service("metadata:\n  name: a\n  annotations: &same\n    a: b\n  labels: *same"),
        format!("{json}\n{}", json.replace("\"a\"", "\"b\"")),
        format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{json}]}}"#),
        "apiVersion: v1\nkind: List\nitems:\n- &first\n  apiVersion: v1\n  kind: Service\n  metadata: {name: a}\n  \
         spec: {type: LoadBalancer}\n- <<: *first\n  kind: Endpoints\n"
            .to_owned(),
    ] {
        let mut expected = kubectl_reads(&input);
        for service in expected.iter_mut().filter(|object| object["kind"] == "Service") {
            service["metadata"]["annotations"]["waitlint/wait"] = "skip".into();
        }
        let output = render(&SKIP, &input).stdout;
        assert_eq!(kubectl_reads(&output), expected, "from\n{input}\nto\n{output}");
        assert_eq!(render(&SKIP, &output).stdout, output);
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn utf_16_comes_out_as_utf_16() {
    let text = format!("\u{feff}{}", service("metadata:\n  name: a # é😀")).replace('\n', "\r\n");
    let expected = render(&SKIP, &text).stdout;
    assert_ne!(expected, text);
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let encode = |text: &str| text.encode_utf16().flat_map(order).collect::<Vec<u8>>();
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, encode(&text)).unwrap();
        let output = waitlint(&["render"]).args(SKIP).stdin(File::open(&file).unwrap()).output().unwrap().stdout;
        assert_eq!(output, encode(&expected));
        assert_eq!(kubectl_reads(output), kubectl_reads(&expected));
    }
}

#[test]
fn a_malformed_document_is_passed_on_by_render_and_placed_by_check() {
    let (bad, good) = ("kind: ConfigMap\ndata: a\n  b: c\n---\n", service("metadata:\n  name: a"));
    let rendered = render(&SKIP, format!("{bad}{good}"));
    assert_eq!(rendered.stdout, format!("{bad}{}", render(&SKIP, &good).stdout));
    assert!(rendered.stderr.contains("<stdin>:3:4"), "{}", rendered.stderr);

    let checked = run(&mut waitlint(&["check", "-"]), format!("{bad}{good}")).expect_code(2);
    assert!((checked.stdout + &checked.stderr).contains(":3:4"));
}

#[test]
fn text_in_another_encoding_is_placed() {
    let checked = run(&mut waitlint(&["check", "-"]), b"kind: ConfigMap\ndata: {a: caf\xe9}\n").expect_code(2);
    assert!((checked.stdout + &checked.stderr).contains("line 2, column 14 is not valid UTF-8"));
}
