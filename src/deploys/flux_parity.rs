//! Compares each Kustomization's objects, field by field, with those of `flux build kustomization --dry-run`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::{Repository, Request};
use crate::gitops::{NodeId, OwnerKind, Tree};
use crate::manifest::{Object, Source, parse};

#[test]
#[ignore = "needs the tools of scripts/test"]
fn every_feature_builds_as_flux_builds_it() {
    assert_eq!(compare(&project("fixtures/kustomize-features")), (4, 0));
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn the_corpus_builds_as_flux_builds_it() {
    let corpus = std::env::var_os("WAITLINT_CORPUS").unwrap();
    let repositories = std::fs::read_dir(Path::new(&corpus).join("gitops")).unwrap();
    let counts = repositories.map(|repository| compare(&repository.unwrap().path()));
    let (same, unbuildable) = counts.fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1));
    println!("{same} Kustomizations are the same, and Flux cannot build {unbuildable}");
    assert!(same >= 80 && unbuildable <= 3, "{same} are the same, and Flux cannot build {unbuildable}");
}

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// How many Kustomizations both build alike, and how many neither can build.
fn compare(repository: &Path) -> (usize, usize) {
    // Flux writes a kustomization.yaml into the folder that it builds.
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join("repository");
    assert!(Command::new("cp").arg("-R").arg(repository).arg(&root).status().unwrap().success());
    assert!(Command::new("chmod").args(["-R", "u+w"]).arg(&root).status().unwrap().success());
    let request = Request { targets: vec![root.canonicalize().unwrap()], skips_cache: true, ..Request::default() };
    let tree = Repository::of_work_tree(&request).unwrap().tree;
    let nodes = tree.ids().filter(|&id| tree[id].owner.kind == OwnerKind::Kustomization);
    let mut counts = (0, 0);
    for id in nodes {
        let (name, ours) = (&tree[id].owner.key, tree[id].rendered());
        assert!(!ours.is_external, "{name} was not built in this process");
        match flux_build(&tree, id, scratch.path()) {
            Ok(theirs) => {
                assert!(ours.is_complete(), "{name}: {:?}", ours.gaps);
                let (ours, theirs) = (comparable(&ours.objects), comparable(&theirs));
                assert_eq!(ours.keys().collect::<Vec<_>>(), theirs.keys().collect::<Vec<_>>(), "in {name}");
                ours.values()
                    .zip(theirs.values())
                    .for_each(|(ours, theirs)| assert!(ours == theirs, "in {name}:\n{ours}\n{theirs}"));
                counts.0 += 1;
            }
            Err(why) => {
                assert!(!ours.gaps.is_empty(), "Flux cannot build {name}: {why}");
                counts.1 += 1;
            }
        }
    }
    counts
}

fn flux_build(tree: &Tree, id: NodeId, scratch: &Path) -> Result<Vec<Object>, String> {
    let owner = &tree[id].owner;
    let folder =
        tree[id].resolution.recipes.first().and_then(|recipe| recipe.folder()).ok_or("its source is not in sight")?;

    let (file, flux) = (scratch.join("owner.yaml"), project(".tools/extra/bin/flux"));
    assert!(flux.exists(), "{} is missing: run scripts/test, which installs it", flux.display());
    std::fs::write(&file, serde_yaml::to_string(owner.object.value()).unwrap()).unwrap();
    let mut command = Command::new(flux);
    command.args(["build", "kustomization", &owner.key.name, "--dry-run", "--namespace", &owner.key.namespace]);
    let output = command
        .arg("--path")
        .arg(folder)
        .arg("--kustomization-file")
        .arg(file)
        .env("KUBECONFIG", "/dev/null")
        .output()
        .unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    Ok(parse(&Source::new("flux", String::from_utf8(output.stdout).unwrap())).objects)
}

/// By identity, without the two labels that mark an object as Flux's.
fn comparable(objects: &[Object]) -> BTreeMap<String, Value> {
    let entry = |object: &Object| {
        let mut value = object.full_value().clone();
        if let Some(Value::Object(labels)) = value["metadata"].get_mut("labels") {
            labels.retain(|key, _| {
                !matches!(key.strip_prefix("kustomize.toolkit.fluxcd.io/"), Some("name" | "namespace"))
            });
        }
        value["metadata"].as_object_mut().unwrap().retain(|_, field| field.as_object().is_none_or(|it| !it.is_empty()));
        value.sort_all_objects();
        // Flux's YAML writer puts a blank line before each indented line of a folded string, which the file does not have.
        let value = serde_json::from_str(&value.to_string().replace(r"\n\n ", r"\n ")).unwrap();
        (format!("{object} in {:?}", object.namespace()), value)
    };
    objects.iter().map(entry).collect()
}
