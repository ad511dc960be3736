use std::fs;

use crate::support::tools::Helm;
use crate::support::{project, run, waitlint};
use crate::{code_blocks, repository};

fn explain(args: &[&str]) -> String {
    run(waitlint(&["explain"]).args(args), "").expect_code(0).stdout
}

fn rules() -> Vec<String> {
    explain(&[]).lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn the_rule_reference_is_current() {
    let stored = fs::read_to_string(project("docs/rules.md")).unwrap();
    assert!(stored == explain(&["--markdown"]), "run: cargo run -q -- explain --markdown > docs/rules.md");
}

#[test]
fn the_list_has_the_five_faults_and_no_rule_twice() {
    let rules = rules();
    for fault in ["optional-status", "classless-status", "external-readiness", "transient-failure", "webhook-order"] {
        assert!(rules.iter().any(|rule| rule == fault), "{fault} is not in {rules:?}");
    }
    assert!(rules.windows(2).all(|pair| pair[0] < pair[1]), "{rules:?}");
}

#[test]
fn each_rule_is_explained_under_the_same_headings() {
    for rule in rules() {
        let page = explain(&[&rule]);
        for heading in ["What it finds", "Why it matters", "Example", "What to do"] {
            assert!(page.lines().any(|line| line == heading), "{rule} lacks {heading}:\n{page}");
        }
    }
}

/// An example is one manifest, or several files that each begin with `# file: PATH`.
fn files(example: &str) -> Vec<(&str, &str)> {
    match example.strip_prefix("# file: ") {
        Some(files) => files.split("# file: ").map(|file| file.split_once('\n').unwrap()).collect(),
        None => vec![("example.yaml", example)],
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn each_rule_is_reported_on_its_example() {
    let reference = explain(&["--markdown"]);
    let pages: Vec<_> = reference.split("\n## ").skip(1).collect();
    assert_eq!(pages.len(), rules().len());
    let mut silent = Vec::new();
    for page in pages {
        let rule = page.lines().next().unwrap();
        let example = page.split_once("### Example").unwrap().1;
        let command: Vec<_> = example.split('`').nth(1).unwrap().split(' ').skip(1).collect();
        let folder = repository(&files(code_blocks(example, "yaml")[0]));
        let mut check = waitlint(&command);
        let ran = run(check.args(["--format", "json", "."]).current_dir(&folder).env("PATH", Helm::V4.path()), "");
        if !ran.json()["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == rule) {
            silent.push(format!("{rule}: {}", ran.stdout));
        }
    }
    assert!(silent.is_empty(), "{}", silent.join("\n"));
}

#[test]
fn a_kind_is_explained_with_each_waiters_verdict() {
    let page = explain(&["TenantGateway"]);
    assert!(page.contains("cozystack.io") && page.contains("HELM4") && page.contains("ARGOCD"), "{page}");
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    for (name, meant) in
        [("webhok-order", "`webhook-order`"), ("optional", "`optional-status`"), ("Ingres", "`Ingress")]
    {
        let ran = run(&mut waitlint(&["explain", name]), "").expect_code(2);
        assert!(ran.stdout.is_empty() && ran.stderr.contains("did you mean") && ran.stderr.contains(meant), "{ran:?}");
    }
}

#[test]
fn bash_completes_commands_and_values() {
    let script = run(&mut waitlint(&["completions", "bash"]), "").expect_code(0).stdout;
    let complete = |words: &str, position: usize, previous: &str, word: &str| {
        let call = format!("COMP_WORDS=({words}); COMP_CWORD={position}; _waitlint waitlint {word} {previous}");
        run(&mut std::process::Command::new("bash"), format!("{script}\n{call}\necho \"${{COMPREPLY[@]}}\"")).stdout
    };
    assert_eq!(complete("waitlint ch", 1, "waitlint", "ch"), "check\n");
    assert_eq!(complete("waitlint check --format sa", 3, "--format", "sa"), "sarif\n");
}

#[test]
fn the_other_shells_get_a_script() {
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        assert!(run(&mut waitlint(&["completions", shell]), "").expect_code(0).stdout.contains("unsafe-fixes"));
    }
}
