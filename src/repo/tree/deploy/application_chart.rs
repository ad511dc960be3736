//! The Helm source of an Application.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::application::sources;
use super::source::Repository;
use super::values::{merge, set};
use super::{AbsentPath, Deployed, Gap, STAND_IN, Site};
use crate::manifest::Fields;
use crate::repo::fetch::RemoteChart;
use crate::repo::file_cache::embedded;
use crate::repo::kustomize::redacted;
use crate::repo::tree::ChartRequest;
use crate::repo::tree::checkout::{Wanted, fixed_part, is_glob, leads_out, within};

impl Site<'_> {
    pub(super) fn remote_helm(&self, chart: &RemoteChart, source: &Value, deployed: &mut Deployed) -> Result<(), Gap> {
        let gap = match super::remote_chart::find(self.context, chart) {
            Ok(chart) => return self.helm(chart, source, deployed),
            Err(gap) => gap,
        };
        let mut values = json!({});
        let referred = source["helm"]["valueFiles"].texts().filter(|name| name.starts_with('$'));
        for file in referred
            .flat_map(|name| self.value_files(Path::new(""), source, name, deployed))
            .flatten()
            .collect::<Vec<_>>()
        {
            self.context.files.values(&file).unwrap_or_default().iter().for_each(|it| merge(&mut values, it.value()));
            deployed.settings_files.push(file);
        }
        merge(&mut values, &inline_values(&source["helm"]).unwrap_or_default());
        deployed.unseen_charts.push((chart.name.clone(), values));
        Err(gap)
    }

    pub(super) fn helm(&self, chart: PathBuf, source: &Value, deployed: &mut Deployed) -> Result<(), Gap> {
        let settings = &source["helm"];
        let mut value_files: Vec<PathBuf> = Vec::new();
        for name in settings["valueFiles"].texts() {
            match self.value_files(&chart, source, name, deployed) {
                // A file that is named keeps its own place, whichever glob fits it too.
                Ok(files) if is_glob(name) => {
                    value_files
                        .extend(files.into_iter().filter(|file| !value_files.contains(file)).collect::<Vec<_>>());
                }
                Ok(files) => {
                    value_files.retain(|file| !files.contains(file));
                    value_files.extend(files);
                }
                Err(_) if settings["ignoreMissingValueFiles"].is_true() || name.contains(STAND_IN) => {}
                Err(_) if self.context.disk().is_file(&chart) && !name.starts_with('$') => {
                    let packaged = Some(within(name)).filter(|name| name.as_os_str() != "values.yaml");
                    value_files.extend(self.packaged_values(&chart, packaged.into_iter(), deployed));
                }
                Err(gap) => {
                    deployed.lacks_values = true;
                    deployed.gaps.push(Gap {
                        reason: format!("it is judged without {}, which is not in this checkout", redacted(name)),
                        ..gap
                    });
                }
            }
        }
        let mut values = inline_values(settings)?;
        for parameter in settings["fileParameters"].items() {
            for file in self.value_files(&chart, source, parameter["path"].text(), deployed)? {
                set(
                    &mut values,
                    parameter["name"].text(),
                    self.context.files.source(&file).map_err(Gap::malformed)?.text().into(),
                );
                deployed.settings_files.push(file);
            }
        }
        let parameters = |as_string: bool| {
            let chosen =
                settings["parameters"].items().iter().filter(|item| item["forceString"].is_true() == as_string);
            chosen
                .map(|item| format!("{}={}", item["name"].text(), self.with_environment(&escaped(&item["value"]))))
                .collect()
        };
        let named = |field: &str| settings[field].as_str().filter(|name| !name.is_empty());
        let request = ChartRequest {
            chart,
            release: named("releaseName").unwrap_or(&self.owner.key.name).to_owned(),
            lacks_values: deployed.lacks_values,
            namespace: named("namespace").or(deployed.namespace.as_deref()).unwrap_or("default").to_owned(),
            value_files,
            values,
            set: parameters(false),
            set_string: parameters(true),
            include_crds: !settings["skipCrds"].is_true(),
            kube_version: named("kubeVersion").map(str::to_owned),
            api_versions: settings["apiVersions"].texts().map(str::to_owned).collect(),
            ..ChartRequest::default()
        };
        let outcome = self.render(&request, deployed).map(drop);
        // This is then not how the chart is deployed, or not the only way, so it is left to be judged by itself too.
        if request.lacks_values || settings["valueFiles"].texts().any(|name| name.contains(STAND_IN)) {
            deployed.inputs.retain(|input| *input != request.chart);
            deployed.settings_files.push(request.chart);
        }
        outcome
    }

    /// A name counts from the chart, or with a slash from its repository, or with `$name/` from another source.
    fn value_files(
        &self,
        chart: &Path,
        source: &Value,
        written: &str,
        deployed: &Deployed,
    ) -> Result<Vec<PathBuf>, Gap> {
        let name = self.with_environment(written).replace(STAND_IN, "*");
        let referred = name.strip_prefix('$').and_then(|rest| rest.split_once('/')).and_then(|(alias, path)| {
            Some((sources(self.owner.spec()).iter().find(|source| source["ref"] == alias)?, path))
        });
        let repository = Repository::of_application(referred.map_or(source, |(source, _)| source));
        let own = deployed.base.as_ref().map(|(_, base)| base.clone()).filter(|base| chart.starts_with(base));
        let (base, path) = match referred {
            Some((_, path)) => {
                let is_stand_in = repository.name.contains(STAND_IN).then(|| self.context.checkout.root.clone());
                (self.base(&repository, &fixed_part(path).to_string_lossy()).or(is_stand_in), within(path))
            }
            None if name.contains("://") => (None, PathBuf::new()),
            None if name.starts_with('/') => (own, within(&name)),
            None => {
                let base = own.unwrap_or_else(|| chart.to_owned());
                let path = chart.strip_prefix(&base).unwrap_or(chart).join(&name);
                (Some(base).filter(|_| !leads_out(&path)), within(&path.to_string_lossy()))
            }
        };
        let base = base.ok_or_else(|| repository.elsewhere(written))?;
        let matching = || self.context.checkout.matching(&base, &path.to_string_lossy(), Wanted::Files);
        let mut places: Vec<PathBuf> = is_glob(&name).then(matching).into_iter().flatten().collect();
        // Each file that fits a stand-in is another cluster's.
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

pub fn remote_chart(source: &Value) -> Option<RemoteChart> {
    let url = source["repoURL"].text();
    let (repository, name) = match source["chart"].as_str().filter(|name| !name.is_empty()) {
        Some(name) if url.contains("://") => (url.to_owned(), name),
        Some(name) => (format!("oci://{url}"), name),
        None if url.starts_with("oci://") && source["helm"].is_object() => {
            url.rsplit_once('/').map(|(repository, name)| (repository.to_owned(), name))?
        }
        None => return None,
    };
    let version = source["targetRevision"].text().to_owned();
    Some(RemoteChart { repository, name: name.to_owned(), version, plain_http: false })
}

/// Argo CD keeps Helm from splitting a parameter at its commas, unless it is a list in braces.
fn escaped(value: &Value) -> String {
    match value.as_str() {
        Some(list) if list.starts_with('{') && list.ends_with('}') => list.to_owned(),
        Some(text) => text.replace("\\,", ",").replace(',', "\\,"),
        None => value.to_string(),
    }
}
