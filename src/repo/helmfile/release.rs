//! One entry of a helmfile's `releases`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Fault, PIPE_IT, State, overlay};
use crate::manifest::Fields;
use crate::model::unchecked::{Cause, Unchecked};
use crate::repo::chart::is_chart;
use crate::repo::chart_request::ChartRequest;
use crate::repo::fetch::RemoteChart;
use crate::repo::file_cache::{Files, shown};
use crate::repo::render::{Rendered, Variant};

/// The fields with which helmfile changes what Helm rendered.
const POST_RENDERING: [&str; 4] = ["jsonPatches", "postRenderer", "strategicMergePatches", "transformers"];

pub struct Release {
    pub helmfile: PathBuf,
    /// With no chart yet where that is `remote`.
    pub call: ChartRequest,
    /// The files of its values and its environment.
    pub inputs: Vec<PathBuf>,
    environment: String,
    remote: Option<RemoteChart>,
    /// What only helmfile can work out, as noun phrases.
    lacking: Vec<String>,
    /// `--wait` and `--wait-for-jobs`.
    waits: (bool, bool),
}

struct Entry<'a> {
    state: &'a State<'a>,
    written: &'a Value,
}

impl<'a> Entry<'a> {
    /// Its own, or else that of a template that it inherits from, or else the default.
    fn field(&self, key: &str) -> &'a Value {
        let parents = self.written["inherit"].items().iter().rev().map(|parent| parent["template"].text());
        let templates = parents.flat_map(|name| self.state.all("templates").rev().map(move |all| &all[name]));
        let layers = [self.written].into_iter().chain(templates).chain(self.state.all("helmDefaults").rev());
        layers.map(|layer| &layer[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    /// What its templates know as `.Release`.
    fn scope(&self) -> Value {
        json!({"Name": self.field("name"), "Namespace": self.field("namespace"), "Labels": self.field("labels")})
    }

    /// Before helmfile 1.0, an action had to be quoted to last until this point.
    fn expand(&self, text: &str) -> Result<String, Fault> {
        let rendered = self.state.render(&text.replace("{{`", "").replace("`}}", ""), &self.scope());
        rendered.map_err(|said| (Cause::Unsupported, format!("has a template that only helmfile can render: {said}")))
    }

    fn is_installed(&self) -> Result<bool, Fault> {
        let switch = |path: &str| path.split('.').fold(&self.state.values, |values, key| &values[key]).is_true();
        let stated = self.expand(self.field("installedTemplate").text())?;
        Ok(*self.field("installed") != false
            && stated != "false"
            && self.field("condition").as_str().is_none_or(switch))
    }

    fn remote(&self, chart: &str) -> Result<RemoteChart, Fault> {
        let (alias, name) = chart.rsplit_once('/').unwrap_or(("", chart));
        let named = self.state.all("repositories").flat_map(Fields::items).rfind(|it| it["name"] == alias);
        let url = named.map(|it| format!("{}{}", if it["oci"].is_true() { "oci://" } else { "" }, it["url"].text()));
        Ok(RemoteChart::new(url.as_deref().unwrap_or(alias), name, &self.expand(self.field("version").text())?))
    }
}

impl Release {
    /// `None` if the environment does not install it.
    pub(super) fn new(state: &State, written: &Value) -> Result<Option<Self>, Fault> {
        let entry = Entry { state, written };
        if !entry.is_installed()? {
            return Ok(None);
        }
        let chart = entry.expand(entry.field("chart").text())?;
        if chart.is_empty() {
            return Err((Cause::Malformed, "names no chart".to_owned()));
        }
        let local = state.files.admit(&state.beside(&chart)).ok();
        if local.as_ref().is_some_and(|folder| state.files.disk.is_dir(folder) && !is_chart(&state.files.disk, folder))
        {
            return Err((Cause::Unsupported, "is a folder that helmfile makes a chart of".to_owned()));
        }
        let remote = local.is_none().then(|| entry.remote(&chart)).transpose()?;
        let call = ChartRequest {
            chart: local.unwrap_or_default(),
            release: entry.expand(entry.field("name").text())?,
            namespace: entry.expand(entry.field("namespace").as_str().unwrap_or("default"))?,
            values: json!({}),
            include_crds: true,
            kube_version: entry.field("kubeVersion").as_str().map(str::to_owned),
            api_versions: entry.field("apiVersions").texts().map(str::to_owned).collect(),
            ..ChartRequest::default()
        };
        let is_on = |key| entry.field(key).is_true();
        let mut release = Self {
            helmfile: state.helmfile.to_owned(),
            call,
            inputs: state.inputs.clone(),
            environment: state.environment.to_owned(),
            remote,
            lacking: state.lacking.clone(),
            waits: (is_on("wait") || is_on("atomic"), is_on("waitForJobs")),
        };
        release.add_values(&entry)?;
        release.call.set = release.assignments(&entry, &["set", "setTemplate"])?;
        release.call.set_string = release.assignments(&entry, &["setString"])?;
        let changes = POST_RENDERING.into_iter().filter(|key| !entry.field(key).is_null());
        release.lacking.extend(changes.map(|key| format!("its `{key}`")));
        release.call.lacks_values = !release.lacking.is_empty();
        Ok(Some(release))
    }

    fn add_values(&mut self, entry: &Entry) -> Result<(), Fault> {
        self.lacking.extend(entry.field("secrets").texts().map(|file| format!("the secrets in {file}")));
        let may_lack = entry.field("missingFileHandler").as_str().is_some_and(|handler| handler != "Error");
        for values in entry.field("valuesTemplate").items().iter().chain(entry.field("values").items()) {
            let Some(name) = values.as_str() else {
                overlay(&mut self.call.values, values);
                continue;
            };
            let file = entry.state.beside(&entry.expand(name)?);
            match entry.state.values_in(&file, &entry.scope()) {
                Ok(values) => overlay(&mut self.call.values, &values),
                Err(_) if may_lack && !entry.state.files.disk.exists(&file) => {}
                Err(_) => self.lacking.push(format!("the values in {}", shown(&file))),
            }
            self.inputs.push(file);
        }
        Ok(())
    }

    /// The arguments of `--set` or `--set-string`.
    fn assignments(&mut self, entry: &Entry, keys: &[&str]) -> Result<Vec<String>, Fault> {
        let mut assignments = Vec::new();
        for item in keys.iter().flat_map(|key| entry.field(key).items()) {
            let text = |value: &Value| match value.as_str() {
                Some(text) => entry.expand(text).map(|text| text.replace(',', "\\,")),
                None => Ok(value.to_string()),
            };
            let name = item["name"].text();
            match (item["values"].as_array(), item.get("value")) {
                (Some(items), _) => {
                    let items: Vec<String> = items.iter().map(text).collect::<Result<_, _>>()?;
                    assignments.push(format!("{name}={{{}}}", items.join(",")));
                }
                (None, Some(value)) => assignments.push(format!("{name}={}", text(value)?)),
                (None, None) => self.lacking.push(format!("the value `{name}`")),
            }
        }
        Ok(assignments)
    }

    /// The same for two environments that deploy it alike.
    pub(super) fn identity(&self) -> (ChartRequest, Option<RemoteChart>, (bool, bool)) {
        (self.call.clone(), self.remote.clone(), self.waits)
    }

    pub fn render(&self, files: &Files) -> Rendered {
        let name = match self.environment.as_str() {
            "default" => format!("release {}", self.call.release),
            environment => format!("release {} in {environment}", self.call.release),
        };
        let gap = |cause, what: String| Unchecked::new(cause, shown(&self.helmfile), format!("its {name} {what}"));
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
        let variant = Variant { call, label: Some(name.clone()), values: Some(self.helmfile.clone()) };
        rendered.add(variant, outcome, false, files);
        for found in &mut rendered.found {
            found.helm_waits = Some(self.waits);
            found.unit.stand_ins.extend(self.lacking.iter().cloned());
        }
        let lacking = gap(Cause::Values, format!("is judged without {}", self.lacking.join(", ")));
        rendered.unchecked.extend((!self.lacking.is_empty()).then(|| lacking.cure(PIPE_IT)));
        rendered
    }
}
