//! `waitlint plugin install`.

use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use crate::site::Said;
use crate::support::cluster::isolated;
use crate::support::tools::Helm;
use crate::support::{BINARY, Ran, project, run};

/// A user's home, with spaces in its name and in the binary's path.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = tempfile::Builder::new().prefix("my home ").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::hard_link(BINARY, home.path().join("wait lint")).unwrap();
        Self(home)
    }

    fn sh(&self, helm: Helm, script: &str) -> Ran {
        let mut command = isolated("sh", self.0.path());
        command.args(["-c", script]).current_dir(self.0.path()).env("PATH", helm.path());
        run(command.env("CHART", project("fixtures/helm-charts/shop")), "")
    }
}

const INSTALL: &str = "'./wait lint' plugin install";

#[test]
#[ignore = "needs the tools of scripts/test"]
fn helm4_gets_a_post_renderer_and_a_command() {
    let home = Home::new();
    for _ in 0..2 {
        home.sh(Helm::V4, INSTALL).expect_code(0).never_says("warning");
    }
    let rendered = home.sh(Helm::V4, r#"helm template "$CHART" --set gateway=example.com --post-renderer waitlint"#);
    assert!(rendered.expect_code(0).stdout.contains("waitlint/wait"));
    assert!(home.sh(Helm::V4, "helm waitlint --help").expect_code(0).stdout.contains("--policy"));
    home.sh(Helm::V4, "helm plugin uninstall waitlint waitlint-cli && test -x 'wait lint'").expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn helm3_gets_a_command() {
    let home = Home::new();
    home.sh(Helm::V3, INSTALL).expect_code(0).never_says("warning");
    assert!(home.sh(Helm::V3, "helm waitlint --help").expect_code(0).stdout.contains("--policy"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_helm3_that_shares_the_folder_is_warned_of() {
    let home = Home::new();
    symlink(Helm::V3.binary(), home.0.path().join("helm3")).unwrap();
    home.sh(Helm::V4, &format!(r#"PATH="$PATH:$PWD" {INSTALL}"#)).expect_code(0).says("warning: the Helm 3 at");
    home.sh(Helm::V3, "helm plugin list").says("failed to load plugin");
    home.sh(Helm::V3, INSTALL).expect_code(2).says("HELM_PLUGINS");
    home.sh(Helm::V3, &format!(r#"export HELM_PLUGINS="$PWD/own"; {INSTALL} && helm waitlint --help"#)).expect_code(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn another_plugin_of_that_name_is_left_alone() {
    let home = Home::new();
    let theirs = home.0.path().join("helm/data/plugins/waitlint-cli/plugin.yaml");
    fs::create_dir_all(theirs.parent().unwrap()).unwrap();
    fs::write(&theirs, "name: theirs\n").unwrap();
    home.sh(Helm::V3, INSTALL).expect_code(2).says("did not write");
    assert_eq!(fs::read_to_string(theirs).unwrap(), "name: theirs\n");
}

#[test]
fn a_missing_helm_is_named() {
    Home::new().sh(Helm::V4, &format!("PATH=/nowhere {INSTALL}")).expect_code(2).says("`helm` is not installed");
}
