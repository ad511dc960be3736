use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::support::tools::Helm;
use crate::support::{BINARY, project, run};
use crate::{INGRESS, build, clone, command, commit_all, copy_tree, git, python_tool};

/// A user's repository with a chart and a plain manifest, all committed.
fn users_repository(extra: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    copy_tree(&project("fixtures/reports"), folder.path());
    extra.iter().for_each(|(path, text)| fs::write(folder.path().join(path), text).unwrap());
    commit_all(folder.path());
    folder
}

fn stage_a_change(folder: &Path, paths: &[&str]) {
    for path in paths {
        let text = fs::read_to_string(folder.join(path)).unwrap_or_default();
        fs::write(folder.join(path), text + "\n").unwrap();
    }
    git(folder, &["add", "--all"]);
}

pub fn pre_commit(folder: &Path) -> Command {
    let mut command = command(python_tool("pre-commit"), folder);
    command.env("PRE_COMMIT_HOME", folder.join(".git/pre-commit")).env("PATH", Helm::V4.path());
    command
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn try_repo_builds_the_hooks_and_they_report_and_fix() {
    let (hooks, user) = (clone(), users_repository(&[(".waitlint.yaml", "version: 1\nwaiters: [argocd]\n")]));
    stage_a_change(user.path(), &["plain/ingress.yaml"]);
    let ran = build(pre_commit(user.path()).arg("try-repo").arg(hooks.path())).expect_code(1);

    let (checked, fixed) = ran.stdout.split_once("- hook id: waitlint-fix").unwrap_or_else(|| panic!("{ran:?}"));
    assert!(checked.contains("[optional-status]") && checked.contains("plain/ingress.yaml"), "{ran:?}");
    assert!(fixed.contains("files were modified by this hook"), "{ran:?}");
    let manifest = fs::read_to_string(user.path().join("plain/ingress.yaml")).unwrap();
    assert!(manifest.contains("argocd.argoproj.io/ignore-healthcheck"), "{manifest}");
}

/// With `language: system` the hooks' own definitions run the binary under test, and nothing is built.
#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_changed_chart_is_linted_once_and_its_warning_shows_though_the_hook_passes() {
    let hooks = TempDir::new().unwrap();
    fs::copy(project(".pre-commit-hooks.yaml"), hooks.path().join(".pre-commit-hooks.yaml")).unwrap();
    commit_all(hooks.path());
    let config = serde_json::json!({"repos": [{
        "repo": hooks.path(),
        "rev": git(hooks.path(), &["rev-parse", "HEAD"]).trim(),
        "hooks": [{"id": "waitlint", "language": "system", "args": ["--waiter=argocd"]}],
    }]});
    let tools = Helm::V4.path();
    let path = [Path::new(BINARY).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&tools));
    let path = std::env::join_paths(path).unwrap();

    // pre-commit would share this many files out among several runs, were the hook not serial.
    let helpers: Vec<_> = (0..12).map(|index| format!("shop/templates/_{index}.tpl")).collect();
    let mut many: Vec<_> = helpers.iter().map(String::as_str).collect();
    many.extend(["shop/templates/ingress.yaml", "shop/values.yaml"]);
    let no_manifests = [".pre-commit-config.yaml", "package.json"];
    for (changed, findings) in [(&many[..], 1), (&["shop/values.yaml"], 1), (&many[..1], 1), (&no_manifests, 0)] {
        let user = users_repository(&[(".pre-commit-config.yaml", &config.to_string()), ("package.json", "{}")]);
        stage_a_change(user.path(), changed);
        let ran = run(pre_commit(user.path()).arg("run").env("PATH", &path), "").expect_code(0);
        assert!(ran.stdout.contains("Passed"), "{ran:?}");
        assert_eq!(ran.stdout.matches("warning[optional-status]").count(), findings, "{changed:?}: {ran:?}");
        assert_eq!(fs::read_to_string(user.path().join("plain/ingress.yaml")).unwrap(), INGRESS);
    }
}
