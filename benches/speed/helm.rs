//! What the post-renderer adds to a run of Helm.

use std::fs;

use crate::measure::{Job, medians};
use crate::support::tools::Helm;
use crate::support::{BINARY, corpus};
use crate::{inputs, table, write};

const CAT_PLUGIN: &str = "apiVersion: v1
type: postrenderer/v1
name: cat
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
  - command: cat
";

#[test]
fn added_time() {
    let rendered = corpus("rendered");
    let scratch = tempfile::tempdir().unwrap();
    let plugins = scratch.path().join("plugins");
    write(&plugins, "cat/plugin.yaml", CAT_PLUGIN);
    Job::new(BINARY, &["plugin", "install"]).env("HELM_PLUGINS", &plugins).env("PATH", Helm::V4.path()).run();

    table("`helm template` with a post-renderer", &["chart", "Helm", "`cat`, ms", "waitlint, ms", "added"]);
    for name in ["ingress-nginx", "kube-prometheus-stack"] {
        let chart = scratch.path().join(name);
        inputs::chart(&chart, &fs::read_to_string(rendered.join(format!("{name}.yaml"))).unwrap());
        for (helm, major, ours, plugins) in [(Helm::V3, 3, BINARY, &chart), (Helm::V4, 4, "waitlint", &plugins)] {
            let template = |renderer| {
                let job = Job::new(helm.binary(), &["template", "bench", "--post-renderer", renderer]);
                job.arg(&chart).env("HELM_PLUGINS", plugins)
            };
            let times = medians(&[template("cat"), template(ours)], 31);
            let added = (times[1] / times[0] - 1.0) * 100.0;
            println!("| {name} | {major} | {:.1} | {:.1} | {added:.1}% |", times[0], times[1]);
        }
    }
}
