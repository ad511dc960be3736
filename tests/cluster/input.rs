//! Where the objects come from: files, folders, stdin and Helm's records.

use std::fs;

use serde_json::json;

use crate::objects::*;
use crate::running::{assert_says, assert_stands, look};
use crate::support::tools::Helm;
use crate::support::{run, waitlint};

#[test]
#[ignore = "needs the tools of scripts/test"]
fn files_folders_and_stdin_add_up() {
    let ns = namespace("paths");
    applied(&ns, &["a", "b", "c", "d"].map(config_map));
    let folder = ns.folder.join("manifests");
    fs::create_dir_all(folder.join("deeper")).unwrap();
    fs::write(folder.join("a.yaml"), stream(&[config_map("a")])).unwrap();
    fs::write(folder.join("deeper/b.json"), config_map("b").to_string()).unwrap();
    fs::write(folder.join("values.yaml"), "replicas: 2\n").unwrap();
    fs::write(folder.join("README.md"), "{{ not yaml").unwrap();
    let file = ns.folder.join("list");
    fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": [config_map("c")]}).to_string()).unwrap();
    let generated = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": "x-"}});
    let piped = stream(&[config_map("d"), generated, json!({"apiVersion": "kapp.k14s.io/v1alpha1", "kind": "Config"})]);

    let ran = look(&ns, &piped, &[folder.to_str().unwrap(), file.to_str().unwrap(), "-"]).expect_code(0);
    assert!(ran.stderr.contains("Ready: 4 objects passed") && ran.stderr.contains("2 skipped"), "{ran:#?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_release_is_read_from_either_helm_and_either_driver() {
    let ns = namespace("release");
    let test = annotated(pod("probe"), "helm.sh/hook", "test");
    let chart = chart(&ns, &[widget("{{ .Release.Name }}-{{ .Release.Revision }}"), test]);

    for (helm, driver) in [(Helm::V3, "configmap"), (Helm::V4, "secret")] {
        for _ in 0..2 {
            let mut upgrade = ns.helm(helm, &["upgrade", "--install", driver, chart.to_str().unwrap()]);
            run(upgrade.env("HELM_DRIVER", driver), "").expect_code(0);
        }
        let mut wait = ns.waitlint(&["wait", "--release", driver, "--timeout=0", "--format=json"]);
        let ran = run(wait.env("HELM_DRIVER", driver), "").expect_code(1);
        assert_stands(&ran, &format!("{driver}-2"), "waiting", "has not reported");
        assert_stands(&ran, "probe", "skipped", "hook");
        ns.set_condition(&format!("widget/{driver}-2"), "Ready", "True", "Done");
        run(&mut wait, "").expect_code(0);
    }

    let release = |name| run(&mut ns.waitlint(&["wait", "--release", name]), "").expect_code(2);
    assert_says(&release("configmap"), "there is no Helm release named configmap");
    run(&mut ns.helm(Helm::V4, &["uninstall", "secret", "--keep-history"]), "").expect_code(0);
    assert_says(&release("secret"), "is uninstalled");
    assert_says(&run(ns.waitlint(&["wait", "--release=a"]).env("HELM_DRIVER", "sql"), "").expect_code(2), "`sql`");

    let metadata =
        json!({"name": "sh.helm.release.v1.torn.v1", "labels": {"owner": "helm", "name": "torn", "version": "1"}});
    applied(
        &ns,
        &[json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"release": "H4sIAAAA"}})],
    );
    assert_says(&release("torn"), "cannot read the Helm release torn");
}

#[test]
fn input_that_was_not_understood_is_never_ready() {
    let refused = |args: &[&str], input: &str, text: &str| {
        let ran = run(waitlint(&["wait"]).args(args), input).expect_code(2);
        assert_says(&ran, text);
        assert!(ran.stdout.is_empty() && !ran.stderr.contains("hunter2"), "{ran:#?}");
    };
    refused(&[], "", "stdin holds no Kubernetes object");
    refused(&[], "# nothing\n---\n", "stdin holds no Kubernetes object");
    refused(&[], "apiVersion: v1\nmetadata: {name: a}\n", "stdin:1:1: this document lacks `apiVersion` or `kind`");
    refused(&[], "apiVersion: v1\nkind: Secret\nstringData: {word: hunter2\n", "stdin:");
    refused(&["absent.yaml"], "", "absent.yaml");
    refused(&["--timeout=5"], "", "a number and a unit");
    refused(&["--release=a", "b.yaml"], "", "cannot be used with");
    refused(&[], &stream(&[config_map("c")]), "no cluster is configured");

    for (marker, cure) in [("Chart.yaml", "--release"), ("kustomization.yaml", "kubectl kustomize")] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(marker), "").unwrap();
        refused(&[folder.path().to_str().unwrap()], "", cure);
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_slip_in_an_annotation_is_an_error_and_not_a_timeout() {
    let ns = namespace("slips");
    for (key, value) in [("waitlint/wait", "skipp"), ("waitlint/ready", "status.ready =="), ("waitlint/failed", "(")] {
        let manifests = stream(&[annotated(config_map("c"), key, value)]);
        assert_says(&look(&ns, &manifests, &[]).expect_code(2), &format!("ConfigMap/c has a bad `{key}` annotation"));
        look(&ns, &manifests, &["--policy=ConfigMap=skip"]).expect_code(0);
    }
}
