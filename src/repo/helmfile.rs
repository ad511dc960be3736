//! The releases of a helmfile. helmfile itself is never run, since its templates and hooks can run any program.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::chart::is_chart;
use super::chart_request::ChartRequest;
use super::fetch::RemoteChart;
use super::file_cache::{Files, embedded, shown};
use super::paths;
use super::render::{Rendered, Variant};
use crate::manifest::Fields;
use crate::model::unchecked::{Cause, Unchecked};

const PIPE_IT: &str = "helmfile template | waitlint check -";

pub struct Release {
    pub helmfile: PathBuf,
    /// With no chart yet where that is `remote`.
    pub call: ChartRequest,
    remote: Option<RemoteChart>,
    /// Values that only helmfile can work out.
    lacking: Vec<String>,
    waits: (bool, bool),
}

pub fn is_helmfile(path: &Path) -> bool {
    let name = paths::file_name(path);
    let is_named = name.starts_with("helmfile.") || path.parent().is_some_and(|folder| folder.ends_with("helmfile.d"));
    is_named && [".yaml", ".yml"].iter().any(|ending| name.trim_end_matches(".gotmpl").ends_with(ending))
}

/// The releases of the default environment, and what could not be read.
pub fn read(files: &Files, helmfile: &Path) -> (Vec<Release>, Vec<Unchecked>) {
    let unread = |cause, reason: String| Unchecked::new(cause, shown(helmfile), reason).cure(PIPE_IT);
    let documents = files.source(helmfile).map_err(|reason| unread(Cause::Remote, reason)).and_then(|source| {
        embedded(source.text()).map_err(|problem| match source.text().contains("{{") {
            true => unread(Cause::Unsupported, "it is a template, which only helmfile can render".to_owned()),
            false => unread(Cause::Malformed, format!("it is malformed: {problem}")),
        })
    });
    let mut documents = match documents {
        Ok(documents) => documents,
        Err(unchecked) => return (Vec::new(), vec![unchecked]),
    };
    let mut unchecked = Vec::new();
    let bases: Vec<String> = documents.iter().flat_map(|it| it["bases"].texts()).map(str::to_owned).collect();
    for base in bases.iter().rev() {
        let text = files.source(&helmfile.with_file_name(base));
        match text.and_then(|source| embedded(source.text())) {
            Ok(layers) => drop(documents.splice(..0, layers)),
            Err(_) => unchecked.push(unread(Cause::Unsupported, format!("it is judged without its base {base}"))),
        }
    }
    let mut releases = Vec::new();
    for entry in documents.iter().flat_map(|document| document["releases"].items()) {
        match Release::new(files, helmfile, &documents, entry) {
            _ if entry["installed"] == false => {}
            Ok(release) => releases.push(release),
            Err((cause, what)) => unchecked.push(unread(cause, format!("its release {} {what}", entry["name"].text()))),
        }
    }
    (releases, unchecked)
}

/// The other helmfiles that one takes in.
pub fn nested(files: &Files, helmfile: &Path) -> Vec<PathBuf> {
    let documents = files.source(helmfile).and_then(|source| embedded(source.text())).unwrap_or_default();
    let entries = documents.iter().flat_map(|document| document["helmfiles"].items());
    let names = entries.filter_map(|entry| entry.as_str().or(entry["path"].as_str()));
    names.flat_map(|name| super::render::matches(files, &helmfile.with_file_name(name))).collect()
}

impl Release {
    fn new(files: &Files, helmfile: &Path, documents: &[Value], entry: &Value) -> Result<Self, (Cause, String)> {
        let last = |key: &'static str| documents.iter().rev().map(move |document| &document[key]);
        let inherited = || entry["inherit"].items().iter().rev().map(|parent| parent["template"].text());
        let field = |key: &'static str| {
            let templates = inherited().flat_map(|name| last("templates").map(move |templates| &templates[name]));
            let layers = [entry].into_iter().chain(templates).chain(last("helmDefaults"));
            layers.map(|layer| &layer[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
        };
        let (name, namespace) = (entry["name"].text(), field("namespace").as_str().unwrap_or("default"));
        let expand = |text: &str| {
            let known = [("Release.Name", name), ("Release.Namespace", namespace), ("Environment.Name", "default")];
            let text = text.replace("{{`", "").replace("`}}", "");
            known.iter().fold(text, |text, (field, value)| text.replace(&format!("{{{{ .{field} }}}}"), value))
        };
        let chart = expand(field("chart").text());
        if [name, namespace, &chart].iter().any(|text| text.is_empty() || text.contains("{{")) {
            return Err((Cause::Unsupported, "has its name, namespace or chart from a template".to_owned()));
        }
        if !field("condition").is_null() || !field("installedTemplate").is_null() || field("installed").is_string() {
            return Err((Cause::Unsupported, "is switched on by an environment's values".to_owned()));
        }
        let local = files.admit(&helmfile.with_file_name(&chart)).ok();
        let remote = local.is_none().then(|| {
            let (alias, name) = chart.rsplit_once('/').unwrap_or(("", &chart));
            let repositories = last("repositories").flat_map(Fields::items);
            let url = repositories.filter(|repository| repository["name"] == alias).map(|repository| {
                format!("{}{}", if repository["oci"].is_true() { "oci://" } else { "" }, repository["url"].text())
            });
            RemoteChart::new(&url.last().unwrap_or_else(|| alias.to_owned()), name, field("version").text())
        });
        if local.as_ref().is_some_and(|folder| folder.is_dir() && !is_chart(folder)) {
            return Err((Cause::Unsupported, "is a folder that helmfile makes a chart of".to_owned()));
        }
        let mut call = ChartRequest {
            chart: local.unwrap_or_default(),
            release: name.to_owned(),
            namespace: namespace.to_owned(),
            include_crds: true,
            kube_version: field("kubeVersion").as_str().map(str::to_owned),
            api_versions: field("apiVersions").texts().map(str::to_owned).collect(),
            ..ChartRequest::default()
        };
        let mut lacking: Vec<String> = field("secrets").texts().map(|file| format!("the secrets in {file}")).collect();
        for values in field("values").items().iter().chain(field("valuesTemplate").items()) {
            let file = values.as_str().map(|file| paths::absolute(&helmfile.with_file_name(expand(file))));
            let text =
                file.as_ref().map_or_else(|| Ok(values.to_string()), |it| Ok(files.source(it)?.text().to_owned()));
            match text.and_then(|text: String| embedded(&text).map(|documents| (text, documents))) {
                Ok((text, _))
                    if text.contains("{{") && file.as_ref().is_none_or(|it| paths::has_extension(it, &["gotmpl"])) =>
                {
                    lacking.push(format!("the values in {}", values.as_str().unwrap_or("the helmfile")));
                }
                // Inline values outrank all files in a call, so a file that follows them joins them.
                Ok(_) if file.is_some() && call.values.is_null() => call.value_files.extend(file),
                Ok((_, documents)) => documents.iter().for_each(|values| overlay(&mut call.values, values)),
                Err(_) if field("missingFileHandler").as_str().is_some_and(|handler| handler != "Error") => {}
                Err(_) => lacking.push(format!("the values in {}", values.text())),
            }
        }
        for (key, flags) in [("set", &mut call.set), ("setString", &mut call.set_string)] {
            for item in field(key).items() {
                let text =
                    |value: &Value| value.as_str().map_or_else(|| value.to_string(), |it| it.replace(',', "\\,"));
                let list = item["values"].as_array().map(|items| items.iter().map(text).collect::<Vec<_>>().join(","));
                match list.map(|list| format!("{{{list}}}")).or(item.get("value").map(text)) {
                    Some(value) if !value.contains("{{") => flags.push(format!("{}={value}", item["name"].text())),
                    _ => lacking.push(format!("the value `{}`", item["name"].text())),
                }
            }
        }
        let patches = ["jsonPatches", "strategicMergePatches", "transformers", "postRenderer"];
        lacking.extend(patches.into_iter().filter(|key| !field(key).is_null()).map(|key| format!("its `{key}`")));
        call.lacks_values = !lacking.is_empty();
        let waits = (field("wait").is_true() || field("atomic").is_true(), field("waitForJobs").is_true());
        Ok(Self { helmfile: helmfile.to_owned(), call, remote, lacking, waits })
    }

    pub fn render(&self, files: &Files) -> Rendered {
        let gap = |cause, what: String| {
            Unchecked::new(cause, shown(&self.helmfile), format!("its release {} {what}", self.call.release))
        };
        let (mut rendered, mut call) = (Rendered::default(), self.call.clone());
        if let Some(remote) = &self.remote {
            match files.charts.mapped(remote).cloned().map_or_else(|| files.downloads.chart(remote), Ok) {
                Ok(chart) => call.chart = chart,
                Err(failure) => {
                    let why = failure.map(|cause| format!(": {cause}")).unwrap_or_default();
                    let absent =
                        gap(Cause::Remote, format!("has a chart that is not in the checkout or the cache{why}"));
                    return Rendered { unchecked: vec![absent.cure("run with --fetch-charts")], ..rendered };
                }
            }
        }
        let outcome = files.render(&call);
        let (label, values) = (Some(format!("release {}", self.call.release)), Some(self.helmfile.clone()));
        rendered.add(Variant { call, label, values }, outcome, false, files);
        for found in &mut rendered.found {
            found.helm_waits = Some(self.waits);
            found.unit.stand_ins.extend(self.lacking.iter().cloned());
        }
        let lacking = gap(Cause::Values, format!("is judged without {}", self.lacking.join(", ")));
        rendered.unchecked.extend((!self.lacking.is_empty()).then(|| lacking.cure(PIPE_IT)));
        rendered
    }
}

/// As Helm merges one values file over another. A null stays, since it takes a default away.
fn overlay(values: &mut Value, more: &Value) {
    match (values, more) {
        (Value::Object(fields), Value::Object(more)) => {
            more.iter().for_each(|(key, more)| overlay(fields.entry(key).or_insert(Value::Null), more));
        }
        (values, more) => *values = more.clone(),
    }
}
