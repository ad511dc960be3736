//! Runs the blocks of `docs/recipes.md`, and the scripts of `action.yml`, as they are written.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::tools::{Helm, tool};
use crate::support::{BINARY, Ran, project, run};
use crate::{CHART, INGRESS, code_blocks, repository};

fn recipe(heading: &str, language: &str) -> String {
    let page = fs::read_to_string(project("docs/recipes.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.lines().next() == Some(heading)).unwrap();
    code_blocks(section, language)[0].to_owned()
}

fn yaml(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap()
}

/// `program` in `folder`, for a user who has waitlint and this Helm on `PATH`, and no Helm plugins yet.
fn as_user(program: impl AsRef<std::ffi::OsStr>, helm: Helm, folder: &Path) -> Command {
    let tools = helm.path();
    let path = [Path::new(BINARY).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&tools));
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().env("PATH", std::env::join_paths(path).unwrap());
    command.env("HOME", folder.join(".home")).env("KUBECONFIG", folder.join(".home/none"));
    command
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn helm_passes_the_chart_through_waitlint() {
    for (helm, heading) in [(Helm::V3, "Helm 3"), (Helm::V4, "Helm 4")] {
        let folder = repository(&CHART);
        // The tests of the post-renderer deploy to a cluster. Here the words of the recipe are what is in doubt.
        let script = recipe(heading, "sh").replace("upgrade --install", "template");
        let ran = run(as_user("bash", helm, folder.path()).args(["-ec", &script]), "").expect_code(0);
        assert!(ran.stdout.contains("waitlint/wait"), "{ran:?}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn helmfile_passes_the_chart_through_waitlint_and_keeps_the_report() {
    for helm in Helm::BOTH {
        let folder = repository(&[&CHART[..], &[("helmfile.yaml", &recipe("helmfile", "yaml"))]].concat());
        if helm == Helm::V4 {
            run(as_user(BINARY, helm, folder.path()).args(["plugin", "install"]), "").expect_code(0);
        }
        let mut helmfile = as_user(project(".tools/extra/bin/helmfile"), helm, folder.path());
        let ran = run(helmfile.args(["template", "--skip-deps"]), "").expect_code(0);
        assert!(ran.stdout.contains("waitlint/wait"), "{ran:?}");
        assert!(folder.path().join("waitlint.txt").is_file(), "{ran:?}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_argo_cd_plugin_generates_annotated_manifests_and_fails_with_its_chart() {
    let plugin = yaml(&recipe("Argo CD", "yaml"));
    for helm in Helm::BOTH {
        let folder = repository(&[&CHART[..], &[("charts/shop/other.yaml", "ingressClass: inner\n")]].concat());
        let step = |name: &str, variables: &[(&str, &str)]| {
            let words = ["command", "args"].iter().filter_map(|key| plugin["spec"][name][key].as_array()).flatten();
            let words: Vec<_> = words.map(|word| word.as_str().unwrap()).collect();
            let mut command = as_user(words[0], helm, folder.path());
            command.args(&words[1..]).current_dir(folder.path().join("charts/shop")).envs(variables.iter().copied());
            command.envs([("ARGOCD_APP_NAME", "shop"), ("ARGOCD_APP_NAMESPACE", "web")]);
            run(command.envs([("KUBE_VERSION", "1.34"), ("KUBE_API_VERSIONS", "v1,apps/v1")]), "")
        };
        step("init", &[]).expect_code(0);
        let ingress = yaml(&step("generate", &[]).expect_code(0).stdout);
        assert_eq!(ingress["metadata"]["annotations"]["argocd.argoproj.io/ignore-healthcheck"], "true", "{ingress}");
        let ingress = yaml(&step("generate", &[("ARGOCD_ENV_VALUES", "other.yaml")]).expect_code(0).stdout);
        assert_eq!(ingress["spec"]["ingressClassName"], "inner");
        assert_ne!(step("generate", &[("ARGOCD_ENV_VALUES", "missing.yaml")]).code, 0);
    }
}

#[test]
fn the_gitlab_job_leaves_its_artifact_even_when_it_fails() {
    let job = &yaml(&recipe("GitLab", "yaml"))["waitlint"];
    let script: Vec<_> = job["script"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect();
    let folder = repository(&[("ingress.yaml", INGRESS), ("broken.yaml", "apiVersion: v1\nkind: [\n")]);
    let ran = run(as_user("sh", Helm::V4, folder.path()).args(["-ec", &script.join("\n")]), "").expect_code(2);
    assert!(ran.stdout.contains("optional-status"), "{ran:?}");
    let artifact = fs::read_to_string(folder.path().join(job["artifacts"]["paths"][0].as_str().unwrap())).unwrap();
    assert!(artifact.contains("\"ruleId\": \"optional-status\""));
}

fn action() -> Value {
    yaml(&fs::read_to_string(project("action.yml")).unwrap())
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_github_recipe_and_the_actions_steps_pass_actionlint() {
    // actionlint reads only workflows, so the action's steps are lent to one that has the same inputs.
    let action = action();
    let inputs = action["inputs"].as_object().unwrap().keys().map(|name| (name.clone(), json!({"type": "string"})));
    let steps = json!({
        "on": {"workflow_call": {"inputs": inputs.collect::<serde_json::Map<_, _>>()}},
        "jobs": {"action": {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}},
    });
    let folder = repository(&[
        ("action.yml", &fs::read_to_string(project("action.yml")).unwrap()),
        (".github/workflows/steps.yml", &serde_yaml::to_string(&steps).unwrap()),
        (".github/workflows/recipe.yml", &recipe("GitHub", "yaml").replace("OWNER/waitlint@REF", "./")),
    ]);
    run(&mut as_user(tool("actionlint"), Helm::V4, folder.path()), "").expect_code(0);

    let mut scripts = action["runs"]["steps"].as_array().unwrap().iter().filter_map(|step| step["run"].as_str());
    assert!(scripts.all(|script| !script.contains("${{")), "an expression in a script lets an input become code");
}

/// Runs the action's `check` step as a runner would, and gives its outputs.
fn check_step(folder: &Path, inputs: &[(&str, &str)]) -> (Ran, Vec<String>) {
    let action = action();
    let step = action["runs"]["steps"].as_array().unwrap().iter().find(|step| step["id"] == "check").unwrap();
    let mut command = as_user("bash", Helm::V4, folder);
    command.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"].as_str().unwrap()]);
    for (variable, expression) in step["env"].as_object().unwrap() {
        let name = expression.as_str().unwrap().trim_start_matches("${{ inputs.").trim_end_matches(" }}");
        let given = inputs
            .iter()
            .chain(&[("binary", BINARY), ("base", "")])
            .find(|(input, _)| *input == name)
            .map(|input| input.1);
        command.env(variable, given.unwrap_or(action["inputs"][name]["default"].as_str().unwrap()));
    }
    let outputs = folder.join(".git/outputs");
    fs::write(&outputs, "").unwrap();
    command.env("GITHUB_STEP_SUMMARY", folder.join(".git/summary"));
    let ran = run(command.env("RUNNER_TEMP", folder.join(".git")).env("GITHUB_OUTPUT", &outputs), "").expect_code(0);
    (ran, fs::read_to_string(outputs).unwrap().lines().map(str::to_owned).collect())
}

#[test]
fn the_action_has_sarif_to_upload_whatever_the_exit_status() {
    let folder = repository(&[("my app/ingress.yaml", INGRESS), ("broken/a.yaml", "apiVersion: v1\nkind: [\n")]);
    for (paths, args, code) in [
        ("my app\n", "--waiter argocd\n--fail-on never", 0),
        ("my app", "--waiter argocd --fail-on note", 1),
        ("my app\nbroken\n", "--waiter argocd", 2),
    ] {
        let (ran, outputs) = check_step(folder.path(), &[("paths", paths), ("args", args)]);
        assert!(ran.stdout.contains("[optional-status]"), "{ran:?}");
        assert_eq!(outputs[0], format!("exit-code={code}"));
        let sarif = fs::read_to_string(outputs[1].strip_prefix("sarif-file=").unwrap()).unwrap();
        assert!(sarif.contains("my%20app/ingress.yaml"));
    }
    let (ran, _) = check_step(folder.path(), &[("upload", "false"), ("args", "--waiter=argocd")]);
    assert!(ran.stdout.contains("file=my app/ingress.yaml"), "{ran:?}");
    assert_eq!(check_step(folder.path(), &[("args", "--no-such-option")]).1, ["exit-code=2"]);
}

#[test]
fn the_action_fetches_the_base_of_a_shallow_checkout_and_sums_up_what_is_new() {
    let folder = repository(&[("origin/old/ingress.yaml", INGRESS)]);
    let script = "cd origin; git init -q; git add -A; git commit -qm old; git rev-parse HEAD
        cp -R old new; git add -A; git commit -qm new; git clone -q --depth 1 \"file://$PWD\" ../clone";
    let mut shell = as_user("sh", Helm::V4, folder.path());
    shell.envs(
        ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"].map(|it| (format!("GIT_{it}"), "test")),
    );
    let base = run(shell.args(["-ec", script]), "").expect_code(0).stdout;
    let clone = folder.path().join("clone");
    let summary = |base: &str| {
        fs::write(clone.join(".git/summary"), "").unwrap();
        let (ran, _) = check_step(&clone, &[("base", base), ("args", "--waiter=argocd --verbose")]);
        (ran.stdout, fs::read_to_string(clone.join(".git/summary")).unwrap())
    };
    let (_, new) = summary(base.trim());
    assert!(new.contains("new/ingress.yaml") && !new.contains("old/ingress.yaml"), "{new}");
    let (log, all) = summary("unknown");
    assert!(log.contains("could not be fetched") && all.contains("old/ingress.yaml"), "{log}{all}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_action_fetches_charts_unless_it_is_told_not_to() {
    // No tool knows this scheme, so the attempt shows without a request.
    let chart = "apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies: [{name: db, version: 1.0.0, repository: 'none://db'}]";
    let folder = repository(&[("shop/Chart.yaml", chart)]);
    for (inputs, is_tried) in
        [(&[][..], true), (&[("args", "--fetch-charts")], true), (&[("fetch-charts", "false")], false)]
    {
        let (ran, _) = check_step(folder.path(), inputs);
        assert_eq!(ran.stdout.contains("cannot fetch"), is_tried, "{ran:?}");
    }
}

#[test]
fn the_actions_inputs_are_never_shell_code() {
    let folder = repository(&[("ingress.yaml", INGRESS)]);
    for input in ["paths", "args", "base"] {
        let (_, outputs) = check_step(folder.path(), &[(input, "$(touch ran); touch ran; `touch ran`")]);
        assert_eq!(outputs[0], if input == "base" { "exit-code=0" } else { "exit-code=2" });
        assert!(!folder.path().join("ran").exists());
    }
}
