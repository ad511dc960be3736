//! The files of `scripts/release`, each taken from a server on loopback as users take it from a release's page.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::shelf::Shelf;
use crate::support::cluster::isolated;
use crate::support::tools::Helm;
use crate::support::{Ran, project, run};
use crate::{INGRESS, assert_does_the_main_job, build, clone, command, commit_all, git, python_tool};

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const PAGE: &str = concat!("/acme/waitlint/releases/download/v", env!("CARGO_PKG_VERSION"));

/// Each file's name and content. The checkout that they were built from is gone.
static FILES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let (source, out) = (clone(), TempDir::new().unwrap());
    let mut script = command(source.path().join("scripts/release"), source.path());
    let path = format!("{}:{}", python_tool("").display(), std::env::var("PATH").unwrap());
    script.arg(out.path()).env("PROFILE", "dev").env("PATH", path);
    if !has_musl() {
        eprintln!(
            "musl-gcc or Rust's musl target is missing, so the static binary is skipped for one that needs glibc"
        );
        script.arg(output("rustc", &["--print", "host-tuple"]).trim());
    }
    build(&mut script).expect_code(0);
    let files = fs::read_dir(out.path()).unwrap().map(Result::unwrap);
    files.map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())).collect()
});

fn output(program: &str, args: &[&str]) -> String {
    let ran = Command::new(program).args(args).output();
    ran.map(|ran| String::from_utf8(ran.stdout).unwrap()).unwrap_or_default()
}

fn has_musl() -> bool {
    !output("musl-gcc", &["--version"]).is_empty()
        && output("rustup", &["target", "list", "--installed"]).contains("linux-musl")
}

fn serve(files: &[(String, Vec<u8>)]) -> Shelf {
    Shelf::serve(files.iter().map(|(name, bytes)| (format!("{PAGE}/{name}"), bytes.clone())).collect())
}

fn url_of(ending: &str) -> String {
    let (name, _) = FILES.iter().find(|(name, _)| name.ends_with(ending)).unwrap();
    format!("{}{PAGE}/{name}", serve(&FILES).url)
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_archive_holds_a_static_binary_and_each_file_has_its_sum() {
    let home = TempDir::new().unwrap();
    FILES.iter().for_each(|(name, bytes)| fs::write(home.path().join(name), bytes).unwrap());
    let script = "shasum -a 256 --check SHA256SUMS && tar -xzf waitlint-v*.tar.gz";
    let sums = run(command("sh", home.path()).args(["-c", script]), "").expect_code(0).stdout;
    assert_eq!((sums.lines().count(), FILES.len()), (3, 4), "{sums}");
    let binary = home.path().join("waitlint");
    assert_does_the_main_job(&binary);
    assert_eq!(output("ldd", &[binary.to_str().unwrap()]).contains("libc.so"), !has_musl());
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn pip_installs_the_wheel_without_rust() {
    let home = TempDir::new().unwrap();
    let python = |args: &[&str]| {
        let mut python = Command::new(python_tool("python"));
        run(python.args(args).current_dir(&home).env_clear().env("PATH", "/nowhere"), "").expect_code(0)
    };
    python(&["-m", "venv", "--without-pip", "venv"]);
    python(&["-m", "pip", "--python", "venv", "install", "--no-index", "--no-cache-dir", &url_of(".whl")]);
    assert_does_the_main_job(&home.path().join("venv/bin/waitlint"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_recipe_for_pre_commit_installs_the_wheel() {
    let page = fs::read_to_string(project("docs/recipes.md")).unwrap();
    let recipe = page.split("```yaml\n").find(|block| block.contains("WHEEL_URL]")).unwrap();
    let recipe = recipe.split("```").next().unwrap().replace("WHEEL_URL", &format!("'{}'", url_of(".whl")));
    let user = TempDir::new().unwrap();
    fs::write(user.path().join(".pre-commit-config.yaml"), recipe).unwrap();
    commit_all(user.path());
    fs::write(user.path().join("ingress.yaml"), INGRESS).unwrap();
    git(user.path(), &["add", "--all"]);
    let ran = run(crate::pre_commit::pre_commit(user.path()).arg("run").env("NO_PROXY", "127.0.0.1"), "");
    assert!(ran.expect_code(0).stdout.contains("[optional-status]"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn helm_installs_the_plugin_and_renders_through_it() {
    let home = TempDir::new().unwrap();
    let as_user = |program: &Path| {
        let mut command = isolated(program, home.path());
        command.env("PATH", Helm::V4.path());
        command
    };
    let helm = |args: &[&str]| run(as_user(&Helm::V4.binary()).args(args), "").expect_code(0).stdout;
    helm(&["plugin", "install", "--verify=false", &url_of(".tgz")]);
    let chart = project("fixtures/quickstart/blog");
    let render = || helm(&["template", "blog", chart.to_str().unwrap(), "--post-renderer", "waitlint"]);
    assert!(render().contains("helm.sh/hook-weight: \"-1\""));

    // `waitlint plugin install` writes the same plugin, even when the plugin's own binary runs it.
    let folder = home.path().join("helm/data/plugins/waitlint");
    let released = fs::read_to_string(folder.join("plugin.yaml")).unwrap();
    run(as_user(&folder.join("waitlint")).args(["plugin", "install"]), "").expect_code(0);
    assert_eq!(fs::read_to_string(folder.join("plugin.yaml")).unwrap(), released);
    assert!(render().contains("helm.sh/hook-weight: \"-1\""));
}

/// Runs the action's first step, beside a `cargo` that only says how it was called.
fn install_step(server: &str, version: &str) -> (Ran, TempDir) {
    let action: Value = serde_yaml::from_str(&fs::read_to_string(project("action.yml")).unwrap()).unwrap();
    let (step, temp) = (&action["runs"]["steps"][0], TempDir::new().unwrap());
    let context = json!({"${{ github.action_repository }}": "acme/waitlint", "${{ github.action_ref }}": version});
    fs::write(temp.path().join("cargo"), "#!/bin/sh\necho cargo \"$@\"\n").unwrap();
    fs::set_permissions(temp.path().join("cargo"), fs::Permissions::from_mode(0o755)).unwrap();

    let mut bash = Command::new("bash");
    bash.args(["-eo", "pipefail", "-c", step["run"].as_str().unwrap()]).env_clear();
    for (variable, expression) in step["env"].as_object().unwrap() {
        bash.env(variable, context[expression.as_str().unwrap()].as_str().unwrap());
    }
    bash.env("PATH", format!("{}:/usr/bin:/bin", temp.path().display())).env("GITHUB_SERVER_URL", server);
    (run(bash.env("GITHUB_ACTION_PATH", project("")).env("RUNNER_TEMP", temp.path()), ""), temp)
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_action_takes_the_released_binary_if_its_sum_is_right_and_compiles_only_without_one() {
    // The action asks for the static binary, whichever one this machine could build.
    let named = |text: &str| text.replace("linux-gnu", "linux-musl");
    let renamed = |(name, bytes): &(String, Vec<u8>)| match name.as_str() {
        "SHA256SUMS" => (name.clone(), named(std::str::from_utf8(bytes).unwrap()).into_bytes()),
        _ => (named(name), bytes.clone()),
    };
    let mut files: Vec<_> = FILES.iter().map(renamed).collect();
    let server = serve(&files).url;
    let (ran, temp) = install_step(&server, TAG);
    assert_eq!(ran.expect_code(0).stdout, "");
    assert_does_the_main_job(&temp.path().join("waitlint/bin/waitlint"));

    for version in ["main", "v0.0.1", ""] {
        let ran = install_step(&server, version).0.expect_code(0);
        assert!(ran.stdout.contains("cargo install --locked"), "{ran:?}");
    }

    files.iter_mut().find(|(name, _)| name.ends_with(".tar.gz")).unwrap().1.push(0);
    let (ran, temp) = install_step(&serve(&files).url, TAG);
    assert!(ran.expect_code(2).stdout.contains("does not have the sum"));
    assert!(!temp.path().join("waitlint/bin/waitlint").exists());
}
