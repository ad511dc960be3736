//! What helm-controller applies.

use std::path::PathBuf;

use serde_json::Value;

use super::Resolver;
use super::source::{PathSource, SourceContent};
use crate::gitops::checkout::within;
use crate::gitops::owner::{ObjectName, release_name, target_namespace};
use crate::manifest::Fields;
use crate::model::gap::{AbsentPath, Gap, Loss};
use crate::render::chart::is_chart;
use crate::render::{ChartRecipe, ChartSelector, RemoteChart, ValuesFile};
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
            values: self.values()?,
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
        if spec["chart"]["kind"] == "OCIRepository" {
            let chart = in_registry(&spec["chart"]["spec"]).ok_or_else(|| Gap::malformed("it names no chart"))?;
            return self.remote_chart(chart);
        }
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
        self.remote_chart(chart.unwrap_or(RemoteChart { name: source.name, ..RemoteChart::default() }))
    }

    /// `template` is the spec of a HelmChart, in the object `holder`.
    fn chart_of_template(&mut self, template: &Value, holder: &ObjectName) -> Result<ChartRecipe, Gap> {
        let Some(name) = template["chart"].as_str() else { return Err(Gap::malformed("it names no chart")) };
        let source = holder.refer(&template["sourceRef"]);
        let listed = template["valuesFile"].stated().into_iter().chain(template["valuesFiles"].texts());
        let listed: Vec<PathBuf> = listed.map(within).collect();
        let is_optional = template["ignoreMissingValuesFiles"].is_true();
        let is_mapped = self.context.options.charts.contains_key(name);
        // The paths of values files count from the top of the source, which for a chart repository is the chart.
        let top = if source.kind == "HelmRepository" { PathBuf::new() } else { within(name) };
        let drops_defaults = listed.first().is_some_and(|first| *first != top.join("values.yaml"));
        let listed = &listed[usize::from(!listed.is_empty() && !drops_defaults)..];
        let packed = |chart: ChartRecipe| {
            let names = listed.iter().map(|file| file.strip_prefix(&top).unwrap_or(file).to_owned());
            let value_files = names.map(|name| ValuesFile::InChart { name, is_optional }).collect();
            ChartRecipe { value_files, drops_defaults, ..chart }
        };
        if source.kind == "HelmRepository" || is_mapped {
            self.resolution.requires.push(source.clone());
            let repository = self.look_up(&source).filter(|_| !is_mapped);
            let repository = repository.as_ref().map_or(&Value::Null, |repository| &repository["spec"]);
            let chart = RemoteChart::new(repository["url"].text(), name, template["version"].text());
            return self
                .remote_chart(RemoteChart { plain_http: repository["insecure"].is_true(), ..chart })
                .map(packed);
        }
        let object = self.find(&source);
        let repository = PathSource::of_flux(&source, object.as_ref());
        let chart = match self.local_chart(&source, name) {
            Ok(chart) => chart,
            Err(gap) if listed.iter().any(|file| !file.starts_with(&top)) => return Err(gap),
            Err(gap) => return self.in_other_repository(&repository, name).map(packed).ok_or(gap),
        };
        let mut value_files = Vec::new();
        for file in listed {
            let place = self.resolution.base.as_ref().map_or(&chart, |(_, base)| base).join(file);
            match self.admit(&repository, AbsentPath { written: file.display().to_string(), place, is_certain: true }) {
                Ok(file) => value_files.push(ValuesFile::InCheckout(file)),
                Err(_) if is_optional => {}
                Err(gap) => self.resolution.gaps.push(gap.losing(Loss::Values)),
            }
        }
        Ok(ChartRecipe { value_files, drops_defaults, ..ChartRecipe::of(chart) })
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
    let reference = &source["ref"];
    // A tag may have a digest after it. Flux lets a digest outrank a range, and that a tag.
    let tag = reference["tag"].stated().unwrap_or("latest");
    let (tag, digest) = tag.split_once('@').map_or((tag, None), |(tag, digest)| (tag, Some(digest)));
    let (version, selector) = match (reference["digest"].stated(), reference["semver"].stated()) {
        (None, Some(range)) => {
            (range, reference["semverFilter"].stated().map(|it| ChartSelector::Filter(it.to_owned())))
        }
        (stated, _) => {
            (tag, Some(stated.or(digest).map_or(ChartSelector::Tag, |it| ChartSelector::Digest(it.to_owned()))))
        }
    };
    Some(RemoteChart {
        plain_http: source["insecure"].is_true(),
        selector,
        ..RemoteChart::new(repository, name, version)
    })
}
