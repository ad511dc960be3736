//! Installs waitlint in each documented way, and has each copy do the main job far from the checkout.
//!
//! All the builds share one target folder and skip optimisation, so only the first pays for the dependencies.
#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod pre_commit;
mod release;
#[allow(dead_code)]
#[path = "../repo/shelf.rs"]
mod shelf;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{Ran, project, run};
use tempfile::TempDir;

const INGRESS: &str = include_str!("../../fixtures/reports/plain/ingress.yaml");

fn build_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("install")
}

/// Runs a command that builds waitlint. They take turns, since each leaves its binary in the same place.
fn build(command: &mut Command) -> Ran {
    fs::create_dir_all(build_folder()).unwrap();
    let turn = File::create(build_folder().join("turn")).unwrap();
    turn.lock().unwrap();
    // Cargo goes by file times, and would take another copy's build for this one's.
    let entries = ignore::WalkBuilder::new(build_folder()).standard_filters(false).max_depth(Some(4)).build();
    for path in entries.flatten().map(ignore::DirEntry::into_path).collect::<Vec<_>>() {
        if path.parent().unwrap().ends_with(".fingerprint") && path.to_string_lossy().contains("fingerprint/waitlint-")
        {
            fs::remove_dir_all(path).unwrap();
        }
    }
    command.env("CARGO_TARGET_DIR", build_folder());
    for (setting, value) in [("OPT_LEVEL", "0"), ("LTO", "off"), ("CODEGEN_UNITS", "16")] {
        command.env(format!("CARGO_PROFILE_RELEASE_{setting}"), value);
    }
    run(command, "")
}

/// `program` in `folder`, apart from the user's Git settings and from any Git hook that runs these tests.
fn command(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
        if name != "GIT_SSL_CAINFO" {
            command.env_remove(name);
        }
    }
    command.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").env("KUBECONFIG", "/dev/null");
    command
}

fn git(folder: &Path, args: &[&str]) -> String {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    run(command("git", folder).args(identity).args(args), "").expect_code(0).stdout
}

fn commit_all(folder: &Path) {
    for args in [&["init", "--quiet"][..], &["add", "--all"], &["commit", "--quiet", "--message", "test"]] {
        git(folder, args);
    }
}

fn copy_tree(from: &Path, to: &Path) {
    let mut walk = ignore::WalkBuilder::new(from);
    walk.hidden(false).parents(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
    for entry in walk.build().map(Result::unwrap).filter(|entry| entry.file_type().unwrap().is_file()) {
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(entry.path(), target).unwrap();
    }
}

/// A Git repository of the project as it now stands, committed or not.
fn clone() -> TempDir {
    let folder = TempDir::new().unwrap();
    copy_tree(&project(""), folder.path());
    commit_all(folder.path());
    folder
}

fn python_tool(name: &str) -> PathBuf {
    project(".tools/python/bin").join(name)
}

/// That Argo CD waits for an Ingress's address is known only from the catalogue.
fn assert_does_the_main_job(binary: &Path) {
    let elsewhere = TempDir::new().unwrap();
    let ran = run(Command::new(binary).args(["--waiter", "argocd"]).current_dir(&elsewhere).env_clear(), INGRESS);
    let ran = ran.expect_code(0);
    assert!(ran.stdout.contains("argocd.argoproj.io/ignore-healthcheck"), "{ran:?}");
    assert!(ran.stderr.contains("optional-status"), "{ran:?}");
}

#[test]
#[ignore = "compiles waitlint again, for minutes"]
fn cargo_installs_the_packaged_crate() {
    let (source, home) = (clone(), TempDir::new().unwrap());
    build(command("cargo", source.path()).args(["package", "--locked", "--no-verify"])).expect_code(0);
    drop(source);
    let name = concat!("waitlint-", env!("CARGO_PKG_VERSION"));
    let archive = build_folder().join(format!("package/{name}.crate"));
    run(command("tar", home.path()).arg("-xzf").arg(archive), "").expect_code(0);

    build(command("cargo", home.path()).args(["install", "--locked", "--root", ".", "--path", name])).expect_code(0);
    fs::remove_dir_all(home.path().join(name)).unwrap();
    assert_does_the_main_job(&home.path().join("bin/waitlint"));
}

#[test]
#[ignore = "compiles waitlint again, for minutes"]
fn cargo_installs_from_a_git_url() {
    let (source, home) = (clone(), TempDir::new().unwrap());
    let url = format!("file://{}", source.path().display());
    let ran =
        build(command("cargo", home.path()).args(["install", "--locked", "--root", ".", "--git", &url, "waitlint"]));
    forget_checkouts_of(source.path());
    drop(source);
    ran.expect_code(0);
    assert_does_the_main_job(&home.path().join("bin/waitlint"));
}

/// Cargo keeps a copy of each Git source in its home, named after the source's folder.
fn forget_checkouts_of(source: &Path) {
    let home =
        std::env::var_os("CARGO_HOME").map_or_else(|| std::env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let prefix = format!("{}-", source.file_name().unwrap().display());
    let copies = ["git/db", "git/checkouts"].into_iter().flat_map(|cache| fs::read_dir(home.join(cache))).flatten();
    for copy in copies.flatten().filter(|copy| copy.file_name().to_string_lossy().starts_with(&prefix)) {
        fs::remove_dir_all(copy.path()).unwrap();
    }
}
