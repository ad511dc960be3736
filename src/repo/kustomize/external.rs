//! Hands a build to the user's `kustomize` or `kubectl kustomize`.
//!
//! The checkout is never written to: a kustomization in a temporary folder includes the real one. By the time a job
//! runs, every path that the overlay names has been found on disk, so there is nothing for the tool to download.

use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use serde_json::{Value, json};

use super::Failure;
use crate::base::process::{RunError, capture};
use crate::manifest::{Depth, Fields, Object, Source, parse};
use crate::repo::file_cache::Files;

const LIMIT: Duration = Duration::from_secs(120);
const ORIGIN: &str = "config.kubernetes.io/origin";

pub struct Job {
    kustomization: Value,
    resources: Vec<PathBuf>,
    components: Vec<PathBuf>,
    objects: Vec<Object>,
}

impl Job {
    pub fn on_disk(folder: &Path, resources: Option<&[PathBuf]>, extra: &Value) -> Self {
        Self {
            kustomization: extra.clone(),
            resources: resources.map_or_else(|| vec![folder.to_owned()], <[_]>::to_vec),
            components: extra["components"].texts().map(|name| folder.join(name)).collect(),
            objects: Vec::new(),
        }
    }

    pub fn in_memory(objects: &[Object], kustomization: &Value) -> Self {
        let objects = objects.to_vec();
        Self { kustomization: kustomization.clone(), resources: Vec::new(), components: Vec::new(), objects }
    }

    /// `doubt` is why the job is needed.
    pub fn run(&self, files: &Files, doubt: &str) -> Result<Vec<Object>, Failure> {
        let failure = |reason: String| Failure {
            cause: crate::model::unchecked::Cause::Malformed,
            reason,
            cure: None,
            objects_known: false,
        };
        let unwritable = |error: std::io::Error| failure(format!("cannot write a temporary file: {error}"));
        let temporary = tempfile::tempdir().map_err(unwritable)?;
        let folder = temporary.path().canonicalize().map_err(unwritable)?;
        self.write(&folder).map_err(unwritable)?;
        let output = kustomize(&folder).map_err(|error| match error {
            RunError::NotFound(_) => {
                Failure { cure: Some("install kustomize or kubectl".to_owned()), ..failure(doubt.to_owned()) }
            }
            other => failure(other.to_string()),
        })?;
        if !output.status.success() {
            // kustomize's own message may quote whole objects, Secrets among them.
            let cure = Some("run `kustomize build` on it for the details".to_owned());
            return Err(Failure { cure, ..failure(format!("{doubt}, and kustomize fails on it")) });
        }
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        let manifest = parse(&Source::new("kustomize's output", text), Depth::Checked);
        match manifest.problems.first() {
            Some(problem) => Err(failure(format!("kustomize's output is malformed: {}", problem.message))),
            None => Ok(manifest.objects.iter().map(|object| self.traced(object, files, &folder)).collect()),
        }
    }

    fn write(&self, folder: &Path) -> std::io::Result<()> {
        // kustomize refuses an absolute path to a folder.
        let up: PathBuf = folder.components().skip(1).map(|_| Component::ParentDir).collect();
        let relative = |path: &PathBuf| up.join(path.components().skip(1).collect::<PathBuf>()).display().to_string();
        let mut resources: Vec<String> = self.resources.iter().map(relative).collect();
        for (index, object) in self.objects.iter().enumerate() {
            std::fs::write(folder.join(index.to_string()), object.full_value().to_string())?;
            resources.push(index.to_string());
        }
        let mut kustomization = self.kustomization.as_object().cloned().unwrap_or_default();
        kustomization.insert("resources".to_owned(), resources.into());
        kustomization.insert("components".to_owned(), self.components.iter().map(relative).collect());
        kustomization.insert("buildMetadata".to_owned(), json!(["originAnnotations"]));
        std::fs::write(folder.join("kustomization.yaml"), Value::Object(kustomization).to_string())
    }

    /// The built object, placed where it was written if kustomize's note of its origin leads to just one.
    fn traced(&self, built: &Object, files: &Files, folder: &Path) -> Object {
        let mut value = built.full_value().clone();
        if let Some(Value::Object(metadata)) = value.get_mut("metadata")
            && let Some(Value::Object(annotations)) = metadata.get_mut("annotations")
            && annotations.shift_remove(ORIGIN).is_some()
            && annotations.is_empty()
        {
            metadata.shift_remove("annotations");
        }
        let origin =
            crate::repo::file_cache::embedded(built.annotation(ORIGIN).unwrap_or_default()).unwrap_or_default();
        let path = origin.first().and_then(|origin| origin["path"].as_str());
        let written = path.and_then(|path| match path.parse::<usize>() {
            Ok(index) => self.objects.get(index).cloned(),
            Err(_) => counterpart(built, &files.manifest(&folder.join(path).canonicalize().ok()?).ok()?),
        });
        written.as_ref().unwrap_or(built).with_value(value)
    }
}

fn counterpart(built: &Object, written: &[Object]) -> Option<Object> {
    let tests: [&dyn Fn(&Object) -> bool; 4] = [
        &|_| true,
        &|object| built.name().contains(object.name()),
        &|object| built.name() == object.name(),
        &|object| built.name() == object.name() && built.namespace() == object.namespace(),
    ];
    tests.iter().find_map(|test| {
        let mut matches = written.iter().filter(|object| object.is(built.group(), built.kind()) && test(object));
        matches.next().filter(|_| matches.next().is_none()).cloned()
    })
}

fn kustomize(folder: &Path) -> Result<Output, RunError> {
    let run = |program: &str, subcommand: &str| {
        let mut command = Command::new(program);
        command.args([subcommand, "--load-restrictor=LoadRestrictionsNone"]).arg(folder);
        capture(command.env("GIT_ALLOW_PROTOCOL", "none"), LIMIT)
    };
    match run("kustomize", "build") {
        Err(RunError::NotFound(_)) => run("kubectl", "kustomize"),
        outcome => outcome,
    }
}
