//! The Helm source of an Application.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::source::PathSource;
use super::values::set;
use super::{Resolver, STAND_IN};
use crate::base::secrets::without_credentials;
use crate::gitops::checkout::{GlobTarget, fixed_part, within};
use crate::gitops::context::application_sources;
use crate::manifest::Fields;
use crate::model::gap::{AbsentPath, Gap, Loss};
use crate::render::{ChartRecipe, Recipe, RemoteChart, ValuesFile};
use crate::source::walk::is_glob;
use crate::source::{embedded, paths};

impl Resolver<'_> {
    /// `chart` is a recipe with only its chart.
    pub(super) fn helm(&mut self, chart: ChartRecipe, source: &Value) -> Result<Recipe, Gap> {
        let settings = &source["helm"];
        let value_files = self.listed_value_files(&chart.chart, source);
        let mut values = inline_values(settings)?;
        for parameter in settings["fileParameters"].items() {
            for file in self.value_files(&chart.chart, source, parameter["path"].text())? {
                let text = self.context.files.source(&file).map_err(Gap::malformed)?;
                set(&mut values, parameter["name"].text(), text.text().into());
                self.resolution.files.push(file);
            }
        }
        if self.resolution.lacks_values() || settings["valueFiles"].texts().any(|name| name.contains(STAND_IN)) {
            self.resolution.loosely_held.push(chart.chart.clone());
        }
        let parameters = |as_string: bool| {
            let chosen =
                settings["parameters"].items().iter().filter(|item| item["forceString"].is_true() == as_string);
            chosen
                .map(|item| format!("{}={}", item["name"].text(), self.with_environment(&escaped(&item["value"]))))
                .collect()
        };
        Ok(Recipe::from(ChartRecipe {
            release: settings["releaseName"].stated().unwrap_or(&self.owner.key.name).to_owned(),
            lacks_values: self.resolution.lacks_values(),
            namespace: settings["namespace"]
                .stated()
                .or(self.resolution.namespace.as_deref())
                .unwrap_or("default")
                .to_owned(),
            value_files,
            values,
            set: parameters(false),
            set_string: parameters(true),
            skips_schema: settings["skipSchemaValidation"].is_true(),
            include_crds: !settings["skipCrds"].is_true(),
            kube_version: settings["kubeVersion"].stated().map(str::to_owned),
            api_versions: settings["apiVersions"].texts().map(str::to_owned).collect(),
            ..chart
        }))
    }

    /// The files of `valueFiles`.
    fn listed_value_files(&mut self, chart: &Path, source: &Value) -> Vec<ValuesFile> {
        let mut listed: Vec<ValuesFile> = Vec::new();
        for name in source["helm"]["valueFiles"].texts() {
            let is_optional = source["helm"]["ignoreMissingValueFiles"].is_true() || name.contains(STAND_IN);
            let is_packaged = chart.as_os_str().is_empty() || self.context.files.is_file(chart);
            if is_packaged && !name.starts_with('$') && !name.contains("://") {
                let name = Some(within(name)).filter(|name| name.as_os_str() != "values.yaml");
                listed.extend(name.map(|name| ValuesFile::InChart { name, is_optional }));
                continue;
            }
            match self.value_files(chart, source, name) {
                Ok(files) => {
                    let mut files: Vec<ValuesFile> = files.into_iter().map(ValuesFile::InCheckout).collect();
                    // A file that is named keeps its own place, whichever glob fits it too.
                    match is_glob(name) {
                        true => files.retain(|file| !listed.contains(file)),
                        false => listed.retain(|file| !files.contains(file)),
                    }
                    listed.extend(files);
                }
                Err(_) if is_optional => {}
                Err(gap) => {
                    let reason =
                        format!("it is judged without {}, which is not in this checkout", without_credentials(name));
                    self.resolution.gaps.push(Gap { reason, ..gap }.losing(Loss::Values));
                }
            }
        }
        listed
    }

    /// A name is relative to the chart. With a leading slash it is relative to the repository, and with `$name/` to
    /// another source.
    fn value_files(&self, chart: &Path, source: &Value, written: &str) -> Result<Vec<PathBuf>, Gap> {
        let name = self.with_environment(written).replace(STAND_IN, "*");
        let referred = name.strip_prefix('$').and_then(|rest| rest.split_once('/')).and_then(|(alias, path)| {
            Some((application_sources(self.owner.spec()).iter().find(|source| source["ref"] == alias)?, path))
        });
        let repository = PathSource::of_application(referred.map_or(source, |(source, _)| source));
        let own = self.resolution.base.as_ref().map(|(_, base)| base.clone()).filter(|base| chart.starts_with(base));
        let (base, path) = match referred {
            Some((_, path)) => {
                let is_stand_in = repository.name.contains(STAND_IN).then(|| self.context.checkout.root.clone());
                (self.base(&repository, &fixed_part(path).to_string_lossy()).or(is_stand_in), within(path))
            }
            None if name.contains("://") => (None, PathBuf::new()),
            None if name.starts_with('/') => (own, within(&name)),
            None => {
                let base = own.unwrap_or_else(|| chart.to_owned());
                let path = paths::absolute(&chart.join(&name)).strip_prefix(&base).map(Path::to_owned).ok();
                (path.is_some().then_some(base), path.unwrap_or_default())
            }
        };
        let base = base.ok_or_else(|| repository.elsewhere(written))?;
        let matching = || self.context.checkout.matching(&base, &path.to_string_lossy(), GlobTarget::Files);
        let mut places: Vec<PathBuf> = is_glob(&name).then(matching).into_iter().flatten().collect();
        // Each file that fits a stand-in belongs to a different cluster, so one will do.
        places.truncate(if written.contains(STAND_IN) { 1 } else { usize::MAX });
        if places.is_empty() {
            places.push(base.join(path));
        }
        let admit =
            |place| self.admit(&repository, AbsentPath { written: written.to_owned(), place, is_certain: true });
        places.into_iter().map(admit).collect()
    }

    /// Fills in the variables of Argo CD's build environment that the Application decides.
    fn with_environment(&self, text: &str) -> String {
        let namespace = self.owner.spec()["destination"]["namespace"].text();
        let variables = [("ARGOCD_APP_NAMESPACE", namespace), ("ARGOCD_APP_NAME", &self.owner.key.name)];
        variables.iter().fold(text.to_owned(), |text, (name, value)| {
            text.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
        })
    }
}

fn inline_values(settings: &Value) -> Result<Value, Gap> {
    let malformed = |cause| Gap::malformed(format!("its `helm.values` are malformed: {cause}"));
    let values = match &settings["valuesObject"] {
        Value::Null => embedded(settings["values"].text()).map_err(malformed)?.pop(),
        stated => Some(stated.clone()),
    };
    Ok(values.filter(Value::is_object).unwrap_or_else(|| json!({})))
}

pub fn remote_chart_of(source: &Value) -> Option<RemoteChart> {
    let url = source["repoURL"].text();
    let (repository, name) = match source["chart"].stated() {
        Some(name) if url.contains("://") => (url.to_owned(), name),
        Some(name) => (format!("oci://{url}"), name),
        None if url.starts_with("oci://") && source["helm"].is_object() => {
            url.rsplit_once('/').map(|(repository, name)| (repository.to_owned(), name))?
        }
        None => return None,
    };
    Some(RemoteChart { plain_http: false, ..RemoteChart::new(&repository, name, source["targetRevision"].text()) })
}

/// Argo CD keeps Helm from splitting a parameter at its commas, unless it is a list in braces.
fn escaped(value: &Value) -> String {
    match value.as_str() {
        Some(list) if list.starts_with('{') && list.ends_with('}') => list.to_owned(),
        Some(text) => text.replace("\\,", ",").replace(',', "\\,"),
        None => value.to_string(),
    }
}
