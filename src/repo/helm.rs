//! Renders charts with the user's `helm`, and remembers which chart gave which output.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::chart::{self, Origin};
use super::chart_request::{ChartRequest, Charts, Rendering};
use super::paths;
use super::tool::{self, Failure};
use crate::manifest::{Object, Source};
use crate::model::finding::Unchecked;
use crate::model::unchecked::Cause;

pub struct Helm {
    limit: Duration,
    /// By the address of the output, which the entry keeps from being used again.
    rendered: Mutex<HashMap<usize, (Arc<Source>, PathBuf)>>,
}

impl Helm {
    pub fn new(limit: Duration) -> Self {
        Self { limit, rendered: Mutex::default() }
    }

    /// The folder or archive that an object was rendered from.
    pub fn chart_of(&self, object: &Object) -> Option<PathBuf> {
        let address = Arc::as_ptr(object.source()?).addr();
        self.rendered.lock().unwrap_or_else(PoisonError::into_inner).get(&address).map(|(_, chart)| chart.clone())
    }

    fn run(&self, chart: &Path, request: &ChartRequest) -> Result<Vec<Object>, Failure> {
        let mut command = Command::new(crate::base::process::helm_program());
        command.arg("template");
        command
            .arg(format!("--namespace={}", if request.namespace.is_empty() { "default" } else { &request.namespace }));
        command.args(request.include_crds.then_some("--include-crds"));
        command.args(has_remote_schema(chart).then_some("--skip-schema-validation"));
        let inline =
            inline_values(request).map_err(|error| Failure::Said(format!("cannot pass the values: {error}")))?;
        let files = request.value_files.iter().map(|file| paths::absolute(file));
        command.args(files.chain(inline.as_ref().map(|file| file.path().to_owned())).map(|file| values_flag(&file)));
        command.args(request.set.iter().map(|value| format!("--set={value}")));
        command.args(request.set_string.iter().map(|value| format!("--set-string={value}")));
        command.args(["--", &request.release]).arg(chart);
        let name = match request.value_files.last() {
            Some(file) => format!("{} ({})", paths::name(chart), paths::name(&paths::absolute(file))),
            None => paths::name(chart),
        };
        tool::objects_from(&mut command, self.limit, &name)
    }
}

impl Charts for Helm {
    fn render(&self, request: &ChartRequest) -> Result<Rendering, Unchecked> {
        // Helm would take a relative path that is missing for `REPOSITORY/CHART`, and download it.
        let chart = paths::real(&request.chart);
        let objects = self.run(&chart, request).map_err(|failure| unchecked(&chart, request, failure))?;
        if let Some(source) = objects.first().and_then(Object::source) {
            let mut rendered = self.rendered.lock().unwrap_or_else(PoisonError::into_inner);
            rendered.insert(Arc::as_ptr(source).addr(), (source.clone(), chart));
        }
        Ok(Rendering { objects, ..Rendering::default() })
    }

    fn template_of(&self, object: &Object) -> Option<PathBuf> {
        match chart::origin(&self.chart_of(object)?, object.template()?)? {
            Origin::Template(file) => Some(paths::shown(&file)),
            Origin::Packed(_) => None,
        }
    }
}

/// A file that only the user can read, since values may hold passwords.
fn inline_values(request: &ChartRequest) -> std::io::Result<Option<tempfile::NamedTempFile>> {
    if request.values.as_object().is_none_or(serde_json::Map::is_empty) {
        return Ok(None);
    }
    let mut file = tempfile::Builder::new().prefix("waitlint-values-").suffix(".json").tempfile()?;
    file.write_all(request.values.to_string().as_bytes())?;
    Ok(Some(file))
}

/// Helm reads the flag as a line of CSV.
fn values_flag(file: &Path) -> OsString {
    let mut flag = OsString::from("--values=");
    match file.to_str().filter(|path| path.contains([',', '"'])) {
        Some(path) => flag.push(format!("\"{}\"", path.replace('"', "\"\""))),
        None => flag.push(file),
    }
    flag
}

/// Helm would download what such a schema refers to.
fn has_remote_schema(chart: &Path) -> bool {
    let schema = std::fs::read_to_string(chart.join("values.schema.json")).unwrap_or_default();
    let is_remote = |after: &str| after.trim_start_matches([':', ' ', '\n', '\t', '\r']).starts_with("\"http");
    schema.split("\"$ref\"").skip(1).any(is_remote)
        || chart::entries(&chart.join("charts"))
            .iter()
            .any(|sub| !sub.is_symlink() && sub.is_dir() && has_remote_schema(sub))
}

fn unchecked(chart: &Path, request: &ChartRequest, failure: Failure) -> Unchecked {
    const VALUE_COMPLAINTS: [&str; 3] =
        ["execution error at", "don't meet the specifications", "nil pointer evaluating"];
    let word = paths::quoted(chart);
    let values: String =
        request.value_files.iter().map(|file| format!(" --values {}", paths::quoted(&paths::absolute(file)))).collect();
    let (reason, cure) = match failure {
        Failure::NotInstalled => ("`helm` is not on PATH".to_owned(), "install Helm 3 or Helm 4".to_owned()),
        Failure::TimedOut(what) => (what, tool::MORE_TIME.to_owned()),
        Failure::Said(said) => match said.split_once("missing in charts/ directory: ") {
            Some((_, missing)) => {
                (format!("its dependencies are missing: {missing}"), format!("helm dependency build {word}"))
            }
            None => {
                let with =
                    request.value_files.last().map(|file| format!(" with {}", paths::name(&paths::absolute(file))));
                let cure = if VALUE_COMPLAINTS.iter().any(|complaint| said.contains(complaint)) {
                    format!(
                        "give the values with `waitlint check {word} --values FILE` or `--set KEY=VALUE`, or keep them in the chart's ci/default-values.yaml"
                    )
                } else {
                    format!("helm template {word}{values} --debug")
                };
                (format!("Helm cannot render it{}: {said}", with.unwrap_or_default()), cure)
            }
        },
    };
    Unchecked::new(Cause::Values, paths::name(chart), reason).cure(cure)
}
