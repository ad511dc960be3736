//! What Helm 4 changes under any post-renderer is restored, or else the deploy is stopped.

use std::fs;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde::Deserialize;
use serde_json::Value;

use crate::site::{Said, Site};
use crate::support::tools::Helm;

const SCALARS: usize = 3000;

/// Where a scalar can stand: what leads up to its header, and the column of its parent.
const PLACES: [(&str, usize); 6] = [
    ("value:", 0),
    ("value: &named", 0),
    ("list:\n-", 0),
    ("list:\n  - - !!str", 4),
    ("list:\n- 'a: > #': x\n  empty:\n  # b: >\n  key:", 2),
    ("deep:\n     other: |\n       c: >\n     key:", 5),
];

fn block_scalar() -> impl Strategy<Value = String> {
    let line = prop_oneof![
        8 => "( {1,3}|\t)?(run|é x|# no|k: >|- z|---|\\\\|\"q')",
        6 => "(word|two words|(long ){30}end)",
        4 => "",
        1 => "(end |  )",
    ];
    let header = ("[>>>|]", "[-+]?", "( # why > not)?");
    (0..PLACES.len(), header, 1..4usize, prop::collection::vec(line, 1..7), "(# after\n)?").prop_map(
        |(place, (style, chomping, comment), step, lines, after)| {
            let (lead, parent) = PLACES[place];
            let margin = " ".repeat(parent + step);
            let lines: String = lines
                .iter()
                .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("{margin}{line}\n") })
                .collect();
            // go-yaml cannot read what it writes for a value that begins with a tab, whatever the post-renderer does.
            let lines = if lines.trim_start_matches([' ', '\n']).starts_with('\t') {
                lines.replacen('\t', "x", 1)
            } else {
                lines
            };
            format!("{lead} {style}{step}{chomping}{comment}\n{lines}{after}")
        },
    )
}

fn write_chart(site: &Site, template: &str) {
    let chart = site.namespace.folder.join("chart");
    fs::create_dir_all(chart.join("templates")).unwrap();
    fs::write(chart.join("Chart.yaml"), "apiVersion: v2\nname: chart\nversion: 1.0.0\n").unwrap();
    fs::write(chart.join("templates/all.yaml"), template).unwrap();
}

fn rendered(site: &Site, flags: &str) -> Vec<Value> {
    let text = site.sh(&format!("helm template all $DIR/chart {flags}")).expect_code(0).stdout;
    serde_yaml::Deserializer::from_str(&text).map(|document| Value::deserialize(document).unwrap()).collect()
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn each_block_scalar_has_the_value_that_helm_alone_gives_it() {
    let site = Site::new(Helm::V4);
    let mut runner = TestRunner::deterministic();
    let strategy = block_scalar();
    let scalars: Vec<String> = (0..SCALARS).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect();
    let document =
        |(index, scalar)| format!("---\napiVersion: a.test/v1\nkind: Text\n{scalar}metadata: {{name: t{index}}}\n");
    write_chart(&site, &scalars.iter().enumerate().map(document).collect::<String>());

    let alone = rendered(&site, "");
    let differing = |flags: &str| {
        let objects = rendered(&site, flags);
        assert_eq!(objects.len(), SCALARS);
        let pairs = scalars.iter().zip(alone.iter().zip(objects));
        pairs.filter(|(_, (alone, other))| *alone != other).map(|case| format!("{case:?}")).collect::<Vec<_>>()
    };
    let changed = differing(&format!("--post-renderer {}", site.renderer("copy", "exec cat"))).len();
    println!("Helm 4 changes {changed} of {SCALARS} under a post-renderer that only copies");
    assert!(changed > SCALARS / 10, "{changed}");
    let left = differing("--post-renderer waitlint");
    assert!(left.is_empty(), "{} differ:\n{}", left.len(), left[..left.len().min(12)].join("\n"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn dropped_annotations_stop_the_deploy_with_an_edit_that_works() {
    let site = Site::new(Helm::V4);
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: run\n  labels: &all {team: shop}\n";
    let deploy = "helm upgrade --install all $DIR/chart --post-renderer waitlint";
    write_chart(&site, &format!("{head}  annotations: *all\n"));
    site.sh(deploy).expect_code(1).says("parse error below is waitlint's").says("`annotations: {<<: *all}`");
    site.sh(&format!("{deploy} >$DIR/log 2>&1; cat $DIR/log >&2"))
        .says("This parse error is waitlint's")
        .says("{<<: *all}");
    assert!(site.history("all").is_empty());
    site.sh(&format!("{deploy} --post-renderer-args=--fail-on=never")).expect_code(0).says("&all");

    write_chart(&site, &format!("{head}  annotations: {{<<: *all}}\n"));
    site.sh(deploy).expect_code(0);
    assert_eq!(site.live("configmap/run")["metadata"]["annotations"]["team"], "shop");

    // The template shows that this anchor is only spare.
    write_chart(&site, head);
    site.sh(deploy).expect_code(0).never_says("&all");
}
