//! One entry of a helmfile's `releases`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{HelmfileState, PIPE_IT};
use crate::manifest::Fields;
use crate::model::gap::{Gap, Loss};
use crate::render::chart::is_chart;
use crate::render::{ChartRecipe, RemoteChart, Rendered, Renderer, merge_values};
use crate::source::paths;

/// The fields with which helmfile changes what Helm rendered.
const POST_RENDERING: [&str; 4] = ["jsonPatches", "postRenderer", "strategicMergePatches", "transformers"];

/// Templates may inherit from each other in a cycle.
const MAX_TEMPLATES: usize = 64;

#[derive(Clone, PartialEq)]
pub struct HelmfileRelease {
    pub helmfile: PathBuf,
    pub recipe: ChartRecipe,
    /// The files of its values and its environment.
    pub inputs: Vec<PathBuf>,
    environment: String,
    /// What only helmfile can work out, as noun phrases.
    lacking: Vec<String>,
    /// `--wait` and `--wait-for-jobs`.
    pub waits: (bool, bool),
}

struct ReleaseEntry<'a> {
    state: &'a HelmfileState<'a>,
    written: &'a Value,
}

impl<'a> ReleaseEntry<'a> {
    /// A field of the templates that `heir` inherits from, in their order, and then of `heir` itself.
    fn inherited(&self, heir: &'a Value, key: &str, visits: &mut usize) -> Vec<&'a Value> {
        let mut fields = Vec::new();
        for parent in heir["inherit"].items().iter().filter(|parent| !parent["except"].texts().any(|it| it == key)) {
            let mut named = self.state.all("templates").map(|all| &all[parent["template"].text()]);
            *visits += 1;
            if let Some(template) = named.rfind(|template| !template.is_null()).filter(|_| *visits <= MAX_TEMPLATES) {
                fields.extend(self.inherited(template, key, visits));
            }
        }
        fields.push(&heir[key]);
        fields
    }

    /// A field of the release, or else of a template that it inherits from, or else of `helmDefaults`.
    fn field(&self, key: &str) -> &'a Value {
        let defaults = self.state.all("helmDefaults").map(|defaults| &defaults[key]);
        defaults
            .chain(self.inherited(self.written, key, &mut 0))
            .rfind(|value| !value.is_null())
            .unwrap_or(&Value::Null)
    }

    /// A list of the release, which helmfile appends to those of its templates.
    fn list(&self, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.inherited(self.written, key, &mut 0).into_iter().flat_map(Fields::items)
    }

    /// What its templates know as `.Release`.
    fn scope(&self) -> Value {
        json!({"Name": self.field("name"), "Namespace": self.field("namespace"), "Labels": self.field("labels")})
    }

    /// Before helmfile 1.0, an action had to be quoted to last until this point.
    fn expand(&self, text: &str) -> Result<String, Gap> {
        let rendered = self.state.render(&text.replace("{{`", "").replace("`}}", ""), &self.scope());
        rendered.map_err(|said| Gap::unsupported(format!("has a template that only helmfile can render: {said}")))
    }

    fn is_installed(&self) -> Result<bool, Gap> {
        let switch = |path: &str| path.split('.').fold(&self.state.values, |values, key| &values[key]).is_true();
        let stated = self.expand(self.field("installedTemplate").text())?;
        Ok(*self.field("installed") != false
            && stated != "false"
            && self.field("condition").as_str().is_none_or(switch))
    }

    fn remote(&self, chart: &str) -> Result<RemoteChart, Gap> {
        let (alias, name) = chart.rsplit_once('/').unwrap_or(("", chart));
        let named = self.state.all("repositories").flat_map(Fields::items).rfind(|it| it["name"] == alias);
        let url = named.map(|it| format!("{}{}", if it["oci"].is_true() { "oci://" } else { "" }, it["url"].text()));
        Ok(RemoteChart::new(url.as_deref().unwrap_or(alias), name, &self.expand(self.field("version").text())?))
    }
}

impl HelmfileRelease {
    /// `None` if the environment does not install it.
    pub(super) fn new(state: &HelmfileState, written: &Value) -> Result<Option<Self>, Gap> {
        let entry = ReleaseEntry { state, written };
        if !entry.is_installed()? {
            return Ok(None);
        }
        let chart = entry.expand(entry.field("chart").text())?;
        if chart.is_empty() {
            return Err(Gap::malformed("names no chart"));
        }
        let files = &state.renderer.files;
        let local = files.admit(&state.beside(&chart)).ok();
        if local.as_ref().is_some_and(|folder| files.is_dir(folder) && !is_chart(files, folder)) {
            return Err(Gap::unsupported("is a folder that helmfile makes a chart of"));
        }
        let remote = local.is_none().then(|| entry.remote(&chart)).transpose()?;
        let recipe = ChartRecipe {
            chart: local.unwrap_or_default(),
            remote,
            release: entry.expand(entry.field("name").text())?,
            namespace: entry.expand(entry.field("namespace").as_str().unwrap_or("default"))?,
            values: json!({}),
            include_crds: true,
            has_upgrades: true,
            skips_schema: entry.field("skipSchemaValidation").is_true(),
            kube_version: entry.field("kubeVersion").as_str().map(str::to_owned),
            api_versions: entry.field("apiVersions").texts().map(str::to_owned).collect(),
            ..ChartRecipe::default()
        };
        let is_on = |key| entry.field(key).is_true();
        let mut release = Self {
            helmfile: state.helmfile.to_owned(),
            recipe,
            inputs: state.inputs.clone(),
            environment: state.environment.to_owned(),
            lacking: state.lacking.clone(),
            waits: (is_on("wait") || is_on("atomic"), is_on("waitForJobs")),
        };
        release.add_values(&entry)?;
        release.recipe.set = release.assignments(&entry, &["set", "setTemplate"])?;
        release.recipe.set_string = release.assignments(&entry, &["setString"])?;
        let changes = POST_RENDERING.into_iter().filter(|key| !entry.field(key).is_null());
        release.lacking.extend(changes.map(|key| format!("its `{key}`")));
        release.recipe.lacks_values = !release.lacking.is_empty();
        Ok(Some(release))
    }

    fn add_values(&mut self, entry: &ReleaseEntry) -> Result<(), Gap> {
        self.lacking
            .extend(entry.list("secrets").filter_map(Value::as_str).map(|file| format!("the secrets in {file}")));
        if entry.list("valuesTemplate").any(|values| values.is_object() && values.to_string().contains("{{")) {
            self.lacking.push("the templates in its `valuesTemplate`".to_owned());
        }
        let may_lack = entry.field("missingFileHandler").as_str().is_some_and(|handler| handler != "Error");
        for values in entry.list("valuesTemplate").chain(entry.list("values")) {
            let Some(name) = values.as_str() else {
                merge_values(&mut self.recipe.values, values);
                continue;
            };
            let file = entry.state.beside(&entry.expand(name)?);
            match entry.state.values_in(&file, &entry.scope()) {
                Ok(values) => merge_values(&mut self.recipe.values, &values),
                Err(_) if may_lack && !entry.state.renderer.files.exists(&file) => {}
                Err(_) => self.lacking.push(format!("the values in {}", paths::name(&file))),
            }
            self.inputs.push(file);
        }
        Ok(())
    }

    /// The arguments of `--set` or `--set-string`.
    fn assignments(&mut self, entry: &ReleaseEntry, keys: &[&str]) -> Result<Vec<String>, Gap> {
        let mut assignments = Vec::new();
        for item in keys.iter().flat_map(|key| entry.list(key)) {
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

    /// What reports call it.
    pub fn label(&self) -> String {
        match self.environment.as_str() {
            "default" => format!("release {}", self.recipe.release),
            environment => format!("release {} in {environment}", self.recipe.release),
        }
    }

    pub fn render(&self, renderer: &Renderer) -> Rendered {
        let mut rendered = Rendered::clone(&renderer.render(&self.recipe.clone().into()));
        let (helmfile, label) = (paths::name(&self.helmfile), self.label());
        match rendered.gaps.first_mut() {
            // Its chart could not be had.
            Some(gap) if gap.path.is_empty() => (gap.path, gap.reason) = (helmfile, format!("{label}: {}", gap.reason)),
            _ if !self.lacking.is_empty() => {
                let reason = format!("its {label} is judged without {}", self.lacking.join(", "));
                rendered.gaps.push(Gap::values(reason).at(helmfile).cure(PIPE_IT).losing(Loss::Values));
            }
            _ => {}
        }
        rendered.refusal.take_if(|_| !self.lacking.is_empty());
        rendered.stand_ins.extend(self.lacking.iter().cloned());
        rendered
    }
}
