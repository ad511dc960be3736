//! The commands that the pages give without their output: each is one that the binary takes.

use regex::Regex;

use crate::page::Page;
use crate::support::cluster::isolated;
use crate::support::tools::Helm;
use crate::support::{BINARY, run};

#[test]
#[ignore = "needs the tools of scripts/test"]
fn each_command_in_a_shell_block_parses() {
    let home = tempfile::tempdir().unwrap();
    let call = Regex::new(r"(?m)(?:^|\| |&& )waitlint( [^|#<>\n]*)").unwrap();
    let mut parsed = 0;
    for page in Page::all() {
        for found in page.blocks("sh").iter().flat_map(|block| call.captures_iter(block)) {
            // Arguments are read in order, so a bad one is refused before `--help` is reached, and nothing runs.
            let mut command = isolated(BINARY, home.path());
            command.env("PATH", Helm::V4.path()).args(shell_words::split(&found[1]).unwrap()).arg("--help");
            let ran = run(&mut command, "");
            assert_eq!(ran.code, 0, "{}: waitlint{}\n{}", page.path, &found[1], ran.stderr);
            parsed += 1;
        }
    }
    assert!(parsed > 10, "only {parsed} commands were found");
}
