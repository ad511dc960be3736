//! Builds an overlay with the user's `kustomize` or `kubectl`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::overlay::Kustomization;
use super::paths;
use super::tool::{self, Failure};
use crate::manifest::{self, Depth, Edit, Object, Source};
use crate::model::finding::Unchecked;

const ORIGIN_ANNOTATION: &str = "config.kubernetes.io/origin";

#[derive(Debug)]
pub struct Build {
    pub objects: Vec<Object>,
    /// The folder that the objects' origins are relative to.
    pub base: PathBuf,
}

/// `family` is the overlay's kustomization and all below it.
pub fn build(folder: &Path, family: &[&Kustomization], limit: Duration) -> Result<Build, Unchecked> {
    let word = paths::quoted(folder);
    let unchecked = |reason: String, cure: String| {
        Unchecked::new(crate::model::unchecked::Cause::Unsupported, paths::name(folder), reason).cure(cure)
    };
    if let Some(address) = family.iter().flat_map(|member| &member.remote).next() {
        let reason = format!("it takes in {}, and waitlint uses no network", without_credentials(address));
        return Err(unchecked(reason, format!("kustomize build {word} | waitlint check -")));
    }
    let direct = || Ok(Build { objects: run(folder, folder, limit)?, base: folder.to_owned() });
    // The wrapper clutters an error, and an old kubectl cannot build it.
    let built = with_origins(folder, limit)
        .or_else(|failure| if matches!(failure, Failure::Said(_)) { direct() } else { Err(failure) });
    built.or_else(|failure| match failure {
        Failure::NotInstalled => in_process(folder).ok_or_else(|| {
            unchecked("neither `kustomize` nor `kubectl` is on PATH".to_owned(), "install one of them".to_owned())
        }),
        Failure::TimedOut(what) => Err(unchecked(what, tool::MORE_TIME.to_owned())),
        Failure::Said(said) if said.contains("--enable-helm") => Err(unchecked(
            "it renders a Helm chart, which kustomize may download".to_owned(),
            format!("kustomize build --enable-helm {word} | waitlint check -"),
        )),
        Failure::Said(said) => {
            let said = said.replace(&format!("{}/", paths::working_folder().display()), "");
            Err(unchecked(format!("kustomize cannot build it: {said}"), format!("kustomize build {word}")))
        }
    })
}

/// Only a kustomization can ask for origins, and the user's must not be edited, so this builds one around it.
fn with_origins(folder: &Path, limit: Duration) -> Result<Build, Failure> {
    let failed = |error: std::io::Error| Failure::Said(error.to_string());
    let wrapper = tempfile::Builder::new().prefix("waitlint-").tempdir().map_err(failed)?;
    let base = paths::real(wrapper.path());
    let resource = paths::relative(folder, &base);
    let text = json!({"resources": [resource.to_string_lossy()], "buildMetadata": ["originAnnotations"]}).to_string();
    std::fs::write(base.join("kustomization.yaml"), text).map_err(failed)?;
    Ok(Build { objects: run(&base, folder, limit)?, base })
}

/// waitlint's own build, written out as kustomize would, so that tracing and fixing need know only one form.
fn in_process(folder: &Path) -> Option<Build> {
    let document = |object: &Object| {
        let mut value = object.full_value().clone();
        if let Some(file) = object.source().and_then(|source| source.path()) {
            let origin = json!({"path": paths::absolute(file).to_string_lossy()}).to_string();
            Edit::annotate(object, ORIGIN_ANNOTATION, &origin).apply_to(&mut value);
        }
        format!("---\n{value:#}\n")
    };
    let text = super::kustomize::build_overlay(folder)?.iter().map(document).collect();
    let manifest = manifest::parse(&Source::new(paths::name(folder), text), Depth::Skimmed);
    manifest.problems.is_empty().then(|| Build { objects: manifest.objects, base: folder.to_owned() })
}

fn run(target: &Path, folder: &Path, limit: Duration) -> Result<Vec<Object>, Failure> {
    let with = |program: &str, verb: &str| {
        let mut command = Command::new(program);
        // Flux lifts the restriction on files outside the folder, so repositories rely on that.
        command.arg(verb).arg(target).arg("--load-restrictor=LoadRestrictionsNone").env("GIT_ALLOW_PROTOCOL", "none");
        tool::objects_from(&mut command, limit, &paths::name(folder))
    };
    match with("kustomize", "build") {
        Err(Failure::NotInstalled) => with("kubectl", "kustomize"),
        outcome => outcome,
    }
}

fn without_credentials(address: &str) -> String {
    let address = address.split('?').next().unwrap_or(address);
    match address.split_once("://") {
        Some((scheme, rest)) => format!(
            "{scheme}://{}",
            rest.split_once('@').filter(|(user, _)| !user.contains('/')).map_or(rest, |(_, host)| host)
        ),
        None => address.to_owned(),
    }
}

/// The file that holds the object, or the kustomization that generates it.
pub fn origin(object: &Object, base: &Path) -> Option<PathBuf> {
    let origin: Value = serde_saphyr::from_str(object.annotation(ORIGIN_ANNOTATION)?).ok()?;
    let path = origin["path"].as_str().or(origin["configuredIn"].as_str())?;
    Some(paths::absolute(&base.join(path)))
}
