//! What helm-controller applies.

use std::path::PathBuf;

use serde_json::Value;

use super::source::SourceContent;
use super::{Resolver, remote_chart};
use crate::gitops::checkout::within;
use crate::gitops::owner::{ObjectName, release_name, target_namespace};
use crate::manifest::Fields;
use crate::model::gap::Gap;
use crate::render::chart::is_chart;
use crate::render::{ChartRecipe, RemoteChart, ValuesFile};
use crate::source::paths;

impl Resolver<'_> {
    pub(super) fn release(&mut self) -> Result<(), Gap> {
        let spec = self.owner.spec();
        let own = Some(self.owner.key.namespace.as_str()).filter(|name| !name.is_empty());
        self.resolution.namespace = target_namespace(&self.owner.object).or(own).map(str::to_owned);
        let chart = self.chart()?;
        let recipe = ChartRecipe {
            release: release_name(&self.owner.object),
            namespace: self.resolution.namespace.as_deref().unwrap_or("default").to_owned(),
            values: self.values(),
            lacks_values: self.resolution.lacks_values(),
            include_crds: spec["install"]["crds"] != "Skip" && !spec["install"]["skipCRDs"].is_true(),
            has_upgrades: true,
            skips_schema: ["install", "upgrade"].iter().any(|step| spec[step]["disableSchemaValidation"].is_true()),
            ..chart
        };
        self.resolution.recipes.push(recipe.into());
        Ok(())
    }

    /// A recipe with only the chart and its values files.
    fn chart(&mut self) -> Result<ChartRecipe, Gap> {
        let (spec, key) = (self.owner.spec(), &self.owner.key);
        if !spec["chartRef"].is_object() {
            return self.chart_of_template(&spec["chart"]["spec"], key);
        }
        let source = key.refer(&spec["chartRef"]);
        self.resolution.requires.push(source.clone());
        let chart = match source.kind.as_str() {
            "ExternalArtifact" if !self.context.options.charts.contains_key(&source.name) => {
                return self.local_chart(&source, "").map(ChartRecipe::of);
            }
            "HelmChart" => match self.look_up(&source) {
                Some(chart) => return self.chart_of_template(&chart["spec"], &source),
                None => None,
            },
            "OCIRepository" => self.look_up(&source).and_then(|source| in_registry(&source["spec"])),
            _ => None,
        };
        remote_chart::recipe(self.context, chart.unwrap_or(RemoteChart { name: source.name, ..RemoteChart::default() }))
    }

    /// `template` is the spec of a HelmChart, in the object `holder`.
    fn chart_of_template(&mut self, template: &Value, holder: &ObjectName) -> Result<ChartRecipe, Gap> {
        let Some(name) = template["chart"].as_str() else { return Err(Gap::malformed("it names no chart")) };
        let source = holder.refer(&template["sourceRef"]);
        let listed = template["valuesFile"].as_str().into_iter().chain(template["valuesFiles"].texts()).map(within);
        let is_optional = template["ignoreMissingValuesFiles"].is_true();
        let is_mapped = self.context.options.charts.contains_key(name);
        if source.kind == "HelmRepository" || is_mapped {
            self.resolution.requires.push(source.clone());
            let repository = self.look_up(&source).filter(|_| !is_mapped);
            let repository = repository.as_ref().map_or(&Value::Null, |repository| &repository["spec"]);
            let chart = RemoteChart::new(repository["url"].text(), name, template["version"].text());
            let chart = RemoteChart { plain_http: repository["insecure"].is_true(), ..chart };
            let named = listed.filter(|name| name.as_os_str() != "values.yaml");
            let value_files = named.map(|name| ValuesFile::InChart { name, is_optional }).collect();
            return Ok(ChartRecipe { value_files, ..remote_chart::recipe(self.context, chart)? });
        }
        let chart = self.local_chart(&source, name)?;
        let base = self.resolution.base.as_ref().map_or(&chart, |(_, base)| base);
        let files = listed.map(|file| base.join(file)).filter(|file| !is_optional || self.context.files.is_file(file));
        Ok(ChartRecipe { value_files: files.map(ValuesFile::InCheckout).collect(), chart, ..ChartRecipe::default() })
    }

    fn local_chart(&mut self, source: &ObjectName, path: &str) -> Result<PathBuf, Gap> {
        let chart = match self.content(source, path)? {
            SourceContent::Whole(chart) => chart,
            SourceContent::Pieces(mut pieces) => pieces.pop().filter(|_| pieces.is_empty()).ok_or_else(|| {
                let cure = format!("map {} to a chart under `gitops.charts` in .waitlint.yaml", source.name);
                Gap::unsupported(format!("{source} puts its chart together from several places")).cure(cure)
            })?,
        };
        let is_chart = self.context.files.is_file(&chart) || is_chart(&self.context.files, &chart);
        if is_chart { Ok(chart) } else { Err(Gap::malformed(format!("{} has no Chart.yaml", paths::name(&chart)))) }
    }
}

fn in_registry(source: &Value) -> Option<RemoteChart> {
    let (repository, name) = source["url"].text().trim_end_matches('/').rsplit_once('/')?;
    // Flux lets a digest outrank a range, and that a tag. A tag beside a digest names the same chart, and Helm 3 needs it.
    let order = if source["ref"]["digest"].is_string() { ["tag", "digest"] } else { ["semver", "tag"] };
    let version = order.into_iter().find_map(|field| source["ref"][field].as_str()).unwrap_or_default();
    Some(RemoteChart { plain_http: source["insecure"].is_true(), ..RemoteChart::new(repository, name, version) })
}
