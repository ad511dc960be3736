//! `check` on each checkout in `WAITLINT_CHECKOUTS`, beside Helm and kustomize on what it renders.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::measure::Job;
use crate::support::tools::{Helm, tool};
use crate::support::{BINARY, run};
use crate::{table, write};

/// Keeps the arguments and the files of each render that succeeds.
const RECORDER: &str = r#"#!/bin/sh
"$REAL_HELM" "$@" || exit
[ "$1" = template ] || exit 0
for chart; do :; done
job=$(mktemp -d "$RECORDS/XXXXXXXX")
cp -r "${chart%/*}/." "$job"
printf '%s\n' "$@" | sed "s|${chart%/*}|.|g" >"$job/arguments"
"#;

/// The runs of `helm template` that gave waitlint its units. Those that Helm refused are left out.
fn helm_runs(check: &Job, scratch: &Path) -> Vec<Job> {
    let (recorder, records) = (write(scratch, "helm", RECORDER), scratch.join("records"));
    fs::set_permissions(&recorder, fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(&records).unwrap();
    check.clone().env("HELM_BIN", recorder).env("REAL_HELM", Helm::V4.binary()).env("RECORDS", &records).arg(".").run();
    let replay = |job: PathBuf| {
        let arguments = fs::read_to_string(job.join("arguments")).unwrap();
        Job::new(Helm::V4.binary(), &arguments.lines().collect::<Vec<_>>()).within(&job)
    };
    fs::read_dir(records).unwrap().map(|entry| replay(entry.unwrap().path())).collect()
}

type Kustomizations = BTreeMap<PathBuf, Value>;

/// The paths that a kustomization takes in. `None` stands for one that is not on disk.
fn parts(folder: &Path, kustomization: &Value) -> Vec<Option<PathBuf>> {
    let lists = ["resources", "bases", "components"].iter().filter_map(|key| kustomization[key].as_array());
    lists.flatten().map(|name| folder.join(name.as_str()?).canonicalize().ok()).collect()
}

fn builds_offline(folder: &Path, all: &Kustomizations) -> bool {
    all.get(folder).is_none_or(|own| {
        let is_local = |part: &Option<PathBuf>| part.as_ref().is_some_and(|part| builds_offline(part, all));
        let has_address = |key: &&str| own[key].to_string().contains("\"http");
        own["helmCharts"].is_null()
            && !["patches", "patchesStrategicMerge", "generators", "transformers", "crds"].iter().any(has_address)
            && parts(folder, own).iter().all(is_local)
    })
}

/// The outermost overlays that need no network. waitlint also builds the rest, as far as it can.
fn kustomize_runs(files: &[PathBuf]) -> Vec<Job> {
    let read =
        |file: &PathBuf| Some((file.parent()?.to_owned(), serde_yaml::from_str(&fs::read_to_string(file).ok()?).ok()?));
    let all: Kustomizations =
        files.iter().filter(|file| file.file_stem().unwrap() == "kustomization").filter_map(read).collect();
    let included: HashSet<PathBuf> = all.iter().flat_map(|(folder, own)| parts(folder, own)).flatten().collect();
    let outermost = all.iter().filter(|(folder, own)| !included.contains(*folder) && own["kind"] != "Component");
    let build = |folder: &Path| Job::new(tool("kustomize"), &["build"]).arg(folder).may_find();
    outermost.filter(|(folder, _)| builds_offline(folder, &all)).map(|(folder, _)| build(folder)).collect()
}

fn git(folder: &Path, args: &[&str]) -> String {
    run(Command::new("git").args(args).current_dir(folder), "").expect_code(0).stdout
}

/// A file of one application: from the middle of those that hold a Deployment, the first that few deploys are made of.
/// `deploys` counts those that a path reaches.
fn application(files: &[PathBuf], deploys: impl Fn(&Path) -> u64) -> &Path {
    let has_deployment =
        |file: &&PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains("\nkind: Deployment\n"));
    let candidates: Vec<&PathBuf> = files.iter().filter(has_deployment).collect();
    let few = 1..=deploys(Path::new(".")) / 10;
    candidates[candidates.len() / 2..].iter().find(|file| few.contains(&deploys(file))).unwrap()
}

fn median_of_three(mut measure: impl FnMut() -> f64) -> f64 {
    let mut times = [measure(), measure(), measure()];
    #[expect(clippy::disallowed_methods, reason = "base::order is private")]
    times.sort_by(f64::total_cmp);
    times[1]
}

fn row(original: &Path) {
    let scratch = tempfile::tempdir().unwrap();
    let name = original.file_name().unwrap().to_str().unwrap();
    git(scratch.path(), &["clone", "--shared", original.to_str().unwrap(), name]);
    let checkout = scratch.path().join(name).canonicalize().unwrap();
    git(&checkout, &["remote", "set-url", "origin", git(original, &["remote", "get-url", "origin"]).trim()]);
    let files: Vec<PathBuf> =
        git(&checkout, &["ls-files", "*.yaml", "*.yml"]).lines().map(|it| checkout.join(it)).collect();

    let check = |cache: &str| {
        let job = Job::new(BINARY, &["check"]).env("PATH", Helm::V4.path()).may_find();
        job.env("WAITLINT_CACHE", scratch.path().join(cache)).within(&checkout)
    };
    let (charts, overlays) = (helm_runs(&check("recorded"), scratch.path()), kustomize_runs(&files));
    let [helm, kustomize] =
        [&charts, &overlays].map(|jobs| jobs.iter().fold(0.0, |sum, job| sum + job.processor_seconds()));
    let first = check("kept").arg(".").processor_seconds();
    let again = median_of_three(|| check("kept").arg(".").processor_seconds());
    let since_head = |cache: &str| check(cache).arg("--base=HEAD").arg(".");
    let unchanged = median_of_three(|| since_head("kept").processor_seconds());

    let deploys = |path: &Path| {
        let mut command = Command::new(BINARY);
        command.args(["check", "--format=json"]).arg(path).current_dir(&checkout).env("PATH", Helm::V4.path());
        let report = run(command.env("WAITLINT_CACHE", scratch.path().join("kept")), "").stdout;
        serde_json::from_str::<Value>(&report).unwrap()["coverage"]["total"].as_u64().unwrap()
    };
    let (file, mut edits) = (application(&files, deploys), 0);
    let mut after_edit = |job: Job| {
        median_of_three(|| {
            edits += 1;
            let text = fs::read_to_string(file).unwrap();
            let added = format!("\n---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: edit-{edits}\n");
            fs::write(file, text + &added).unwrap();
            job.processor_seconds()
        })
    };
    let hook = after_edit(check("kept").arg(file));
    let (base, cold) = (after_edit(since_head("kept")), after_edit(since_head("kept").arg("--no-cache")));
    let times = [first, again, hook, base, cold, unchanged].map(|time| format!("{time:.2}"));
    println!("| {name} | {} + {} | {helm:.1} + {kustomize:.1} | {} |", charts.len(), overlays.len(), times.join(" | "));
}

#[test]
fn checkouts() {
    let folder = std::env::var_os("WAITLINT_CHECKOUTS").expect("WAITLINT_CHECKOUTS is not set");
    let mut checkouts: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    checkouts.sort();
    table(
        "Whole repositories, in seconds of processor time",
        &[
            "Repository",
            "Renders + builds",
            "Helm + kustomize",
            "First",
            "Again",
            "The edited file",
            "`--base`",
            "With no cache",
            "With no change",
        ],
    );
    checkouts.iter().for_each(|checkout| row(checkout));
}
