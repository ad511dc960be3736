//! Runs each `console` block, and compares what it prints with what the page shows.
//!
//! A page's commands run in order, in a copy of `fixtures/`, with Helm 4 and a namespace of the tests' API server.
//! Pages wrap long lines, so white space is not compared, and `…` stands for any text.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::json;

use crate::page::Page;
use crate::support::cluster::{Cluster, Namespace};
use crate::support::tools::Helm;
use crate::support::{BINARY, Ran, project, run};

/// Every page with a `console` block.
const PAGES: [&str; 7] = [
    "README.md",
    "docs/check.md",
    "docs/helm.md",
    "docs/gitops.md",
    "docs/stuck.md",
    "docs/kinds.md",
    "docs/refusals.md",
];

struct Shell {
    namespace: Namespace<'static>,
    clone: PathBuf,
}

impl Shell {
    fn new() -> Self {
        let namespace = Cluster::shared().namespace("docs");
        let shell = Self { clone: namespace.folder.join("clone"), namespace };
        fs::create_dir_all(shell.clone.join(".git")).unwrap();
        shell.run(&format!("cp -R {:?} .", project("fixtures"))).expect_code(0);
        shell
    }

    /// Both streams come back on stdout, in the order in which a terminal would show them.
    fn run(&self, line: &str) -> Ran {
        let tools = Helm::V4.path();
        let path = [Path::new(BINARY).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&tools));
        let mut bash = self.namespace.with_helm(Helm::V4, "bash");
        bash.current_dir(&self.clone).env("PATH", std::env::join_paths(path).unwrap());
        bash.env("WAITLINT_CACHE", self.namespace.folder.join("cache")).env_remove("COLUMNS");
        run(bash.args(["-c", &format!("exec 2>&1 </dev/null; {}", line.replace("cargo run -q --", "waitlint"))]), "")
    }

    fn play(&self, path: &str) {
        let page = Page::read(path);
        let text: String = page.blocks("console").iter().map(|block| format!("\n{block}")).collect();
        let exchanges: Vec<_> = text.split("\n$ ").skip(1).map(|it| it.split_once('\n').unwrap_or((it, ""))).collect();
        assert!(!exchanges.is_empty(), "{path} has no transcript");
        for (line, shown) in exchanges {
            let ran = self.run(line);
            assert!(ran.code < 2 && matches(shown, &ran.stdout), "{path}: $ {line}\n{}[{}]", ran.stdout, ran.code);
        }
    }
}

fn matches(shown: &str, printed: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let pattern = regex::escape(&squeezed(shown)).replace('…', ".*");
    Regex::new(&format!("^{pattern}$")).unwrap().is_match(&squeezed(printed))
}

#[test]
fn only_an_ellipsis_lets_the_output_differ() {
    assert!(matches("one\n  two …\nfive", "one two three\nfour five\n"));
    assert!(!matches("one two", "one two three"));
    assert!(!matches("one … three", "one two four"));
}

#[test]
fn every_page_with_a_transcript_is_played() {
    for page in Page::all().iter().filter(|page| !page.blocks("console").is_empty()) {
        assert!(PAGES.contains(&page.path.as_str()), "{}", page.path);
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn each_transcript_shows_what_is_printed() {
    for path in PAGES {
        let shell = Shell::new();
        match path {
            "docs/stuck.md" => strand_a_release(&shell),
            "docs/kinds.md" => fs::write(shell.clone.join("kinds.yaml"), Page::read(path).blocks("yaml")[0]).unwrap(),
            _ => {}
        }
        shell.play(path);
    }
}

/// No pod runs on this API server, so the test plays the kubelet that misses the Secret of the hook.
fn strand_a_release(shell: &Shell) {
    shell.run("helm install blog fixtures/quickstart/blog --timeout 1s").expect_code(1);
    let job = shell.namespace.wait_for("job/migrate");
    let template = &job["spec"]["template"];
    let owner = json!({
        "apiVersion": "batch/v1", "kind": "Job", "name": "migrate", "uid": job["metadata"]["uid"], "controller": true,
    });
    let metadata =
        json!({"name": "migrate-x7k2p", "labels": template["metadata"]["labels"], "ownerReferences": [owner]});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]});
    shell.namespace.apply(&pod.to_string());
    let waiting = json!({"reason": "CreateContainerConfigError", "message": "secret \"postgres\" not found"});
    let container = json!({
        "name": "migrate", "image": "blog", "imageID": "", "ready": false, "restartCount": 0, "state": {"waiting": waiting},
    });
    shell.namespace.set_status("pod/migrate-x7k2p", json!({"phase": "Pending", "containerStatuses": [container]}));
}
