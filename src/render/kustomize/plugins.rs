//! `generators`, `transformers` and `helmCharts`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{OverlayBuilder, is_inline, unfetched};
use crate::manifest::{Fields, Object};
use crate::model::gap::{Gap, Loss};
use crate::render::chart::is_chart;
use crate::render::{ChartRecipe, RemoteChart, ValuesFile};
use crate::source::{Snapshot, embedded};

const INFLATOR: &str = "HelmChartInflationGenerator";

/// Any other plugin is a program of the checkout's choosing, which is never run.
pub fn is_for_kustomize(plugin: &Value) -> bool {
    plugin["apiVersion"] == "builtin" && plugin["kind"] != INFLATOR
}

/// Where kustomize would find a chart without pulling it. `home` is that of `helmGlobals`.
pub fn local_chart(files: &Snapshot, folder: &Path, home: &Value, chart: &Value) -> Option<PathBuf> {
    let home = folder.join(chart["chartHome"].as_str().or(home.as_str()).unwrap_or("charts"));
    let name = chart["name"].text();
    let pulled = home.join(format!("{name}-{}", chart["version"].text())).join(name);
    [pulled, home.join(name)].iter().filter_map(|path| files.admit(path).ok()).find(|path| is_chart(files, path))
}

impl OverlayBuilder<'_> {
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
                    if key == "transformers" {
                        self.build.stand_ins.push(format!("what the plugin {kind} does"));
                    }
                    self.note_gap(Gap::unsupported(format!("it is judged without the plugin {kind}")));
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
        let inflate = |chart: &Value| {
            let objects = self.chart(folder, home, chart, kustomization["namespace"].text());
            if objects.is_empty() && self.is_partial() {
                self.build.unseen_charts.push((chart["name"].text().to_owned(), Value::Null));
            }
            objects
        };
        charts.iter().flat_map(inflate).collect()
    }

    fn chart(&mut self, folder: &Path, home: &Value, chart: &Value, namespace: &str) -> Vec<Object> {
        let wanted = RemoteChart::new(chart["repo"].text(), chart["name"].text(), chart["version"].text());
        let settings = &self.renderer.settings;
        let local = settings.mapped(&wanted).cloned().or_else(|| local_chart(self.files, folder, home, chart));
        let listed = chart["valuesFile"].as_str().into_iter().chain(chart["additionalValuesFiles"].texts());
        let value_files: Vec<Option<PathBuf>> = listed.map(|file| self.locate(folder, file)).collect();
        let path = match local.map_or_else(|| settings.downloads.chart(&wanted), Ok) {
            Ok(path) => path,
            Err(Some(failure)) if failure.is_unpublished => {
                self.note_gap(wanted.gap(Some(failure)));
                return Vec::new();
            }
            Err(failure) => {
                self.note_gap(unfetched(&format!("the chart {}", wanted.name), failure.map(|failure| failure.reason)));
                return Vec::new();
            }
        };
        self.build.inputs.push(path.clone());
        let recipe = ChartRecipe {
            chart: path,
            release: chart["releaseName"].as_str().unwrap_or("release-name").to_owned(),
            namespace: chart["namespace"].as_str().unwrap_or(namespace).to_owned(),
            lacks_values: value_files.contains(&None),
            value_files: value_files.into_iter().flatten().map(ValuesFile::InCheckout).collect(),
            values: chart["valuesInline"].clone(),
            include_crds: chart["includeCRDs"].is_true(),
            kube_version: chart["kubeVersion"].as_str().map(str::to_owned),
            api_versions: chart["apiVersions"].texts().map(str::to_owned).collect(),
            ..ChartRecipe::default()
        };
        let rendered = self.renderer.render(&recipe.into());
        self.build.stand_ins.extend(rendered.stand_ins.iter().cloned());
        for gap in &rendered.gaps {
            let reason = format!("{}: {}", gap.path, gap.reason);
            self.note_gap(Gap { reason, ..gap.clone() }.losing(Loss::Objects));
        }
        let is_kept = |object: &&Object| match object.annotation("helm.sh/hook") {
            Some(hook) => !(chart["skipHooks"].is_true() || chart["skipTests"].is_true() && hook.contains("test")),
            None => true,
        };
        rendered.objects.iter().filter(is_kept).cloned().collect()
    }
}
