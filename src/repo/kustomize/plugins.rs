//! `generators`, `transformers` and `helmCharts`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Builder, Failure, Lack, is_inline};
use crate::manifest::{Fields, Object};
use crate::model::unchecked::Cause;
use crate::repo::chart::is_chart;
use crate::repo::chart_request::ChartRequest;
use crate::repo::fetch::RemoteChart;
use crate::repo::file_cache::{Files, embedded};

const INFLATOR: &str = "HelmChartInflationGenerator";

/// Any other plugin is a program of the checkout's choosing, which is never run.
pub fn is_for_kustomize(plugin: &Value) -> bool {
    plugin["apiVersion"] == "builtin" && plugin["kind"] != INFLATOR
}

/// Where kustomize would find a chart without pulling it. `home` is that of `helmGlobals`.
pub fn local_chart(files: &Files, folder: &Path, home: &Value, chart: &Value) -> Option<PathBuf> {
    let home = folder.join(chart["chartHome"].as_str().or(home.as_str()).unwrap_or("charts"));
    let name = chart["name"].text();
    let pulled = home.join(format!("{name}-{}", chart["version"].text())).join(name);
    [pulled, home.join(name)].iter().filter_map(|path| files.admit(path).ok()).find(|path| is_chart(&files.disk, path))
}

impl Builder<'_> {
    /// The plugins that one entry configures: inline, in a file, or built by a kustomization.
    pub(super) fn plugins(&mut self, folder: &Path, entry: &str) -> Vec<Value> {
        if is_inline(entry) {
            return embedded(entry).unwrap_or_default();
        }
        let mut built = Vec::new();
        if let Some(path) = self.locate(folder, entry) {
            self.include(&path, &mut built);
        }
        built.iter().map(|plugin| plugin.value().clone()).collect()
    }

    pub(super) fn note_plugins(&mut self, folder: &Path, kustomization: &Value) {
        for key in ["generators", "transformers"] {
            let plugins: Vec<Value> =
                kustomization[key].texts().flat_map(|entry| self.plugins(folder, entry)).collect();
            for plugin in plugins {
                let kind = plugin["kind"].text();
                if is_for_kustomize(&plugin) {
                    self.doubt(Err(format!("it uses `{key}`")));
                } else if kind != INFLATOR {
                    self.build
                        .stand_ins
                        .extend((key == "transformers").then(|| format!("what the plugin {kind} does")));
                    self.fall_short(Failure::new(
                        Cause::Unsupported,
                        Lack::Objects,
                        format!("it is judged without the plugin {kind}"),
                    ));
                }
            }
        }
    }

    /// The objects of the kustomization's charts.
    pub(super) fn inflate(&mut self, folder: &Path, kustomization: &Value) -> Vec<Object> {
        let home = &kustomization["helmGlobals"]["chartHome"];
        let mut charts = kustomization["helmCharts"].items().to_vec();
        charts.extend(kustomization["helmChartInflationGenerator"].items().iter().map(|old| {
            json!({"name": old["chartName"], "repo": old["chartRepoUrl"], "version": old["chartVersion"],
                "chartHome": old["chartHome"], "releaseName": old["releaseName"], "namespace": old["releaseNamespace"],
                "valuesFile": old["values"], "valuesInline": old["valuesLocal"]})
        }));
        for entry in kustomization["generators"].texts() {
            charts.extend(self.plugins(folder, entry).into_iter().filter(|plugin| plugin["kind"] == INFLATOR));
        }
        self.build.has_charts |= !charts.is_empty();
        let inflate = |chart: &Value| {
            self.chart(folder, home, chart, kustomization["namespace"].text()).unwrap_or_else(|failure| {
                self.build.unrendered_charts.push(chart["name"].text().to_owned());
                self.fall_short(failure);
                Vec::new()
            })
        };
        charts.iter().flat_map(inflate).collect()
    }

    fn chart(&mut self, folder: &Path, home: &Value, chart: &Value, namespace: &str) -> Result<Vec<Object>, Failure> {
        let wanted = RemoteChart::new(chart["repo"].text(), chart["name"].text(), chart["version"].text());
        let name = &wanted.name;
        let local = self.files.charts.mapped(&wanted).cloned().or_else(|| local_chart(self.files, folder, home, chart));
        let listed = chart["valuesFile"].as_str().into_iter().chain(chart["additionalValuesFiles"].texts());
        let value_files = listed.filter_map(|file| self.locate(folder, file)).collect();
        let path = local.map_or_else(|| self.files.downloads.chart(&wanted), Ok);
        let path = path.map_err(|failure| Failure::unfetched(&format!("the chart {name}"), failure))?;
        self.build.inputs.push(path.clone());
        let request = ChartRequest {
            chart: path,
            release: chart["releaseName"].as_str().unwrap_or("release-name").to_owned(),
            namespace: chart["namespace"].as_str().unwrap_or(namespace).to_owned(),
            value_files,
            values: chart["valuesInline"].clone(),
            include_crds: chart["includeCRDs"].is_true(),
            kube_version: chart["kubeVersion"].as_str().map(str::to_owned),
            api_versions: chart["apiVersions"].texts().map(str::to_owned).collect(),
            ..ChartRequest::default()
        };
        let mut rendering = self.files.render(&request).map_err(Failure::of_chart)?;
        self.build.stand_ins.append(&mut rendering.stand_ins);
        rendering.gaps.into_iter().for_each(|gap| self.fall_short(Failure::of_chart(gap)));
        rendering.objects.retain(|object| match object.annotation("helm.sh/hook") {
            Some(hook) => !(chart["skipHooks"].is_true() || chart["skipTests"].is_true() && hook.contains("test")),
            None => true,
        });
        Ok(rendering.objects)
    }
}
