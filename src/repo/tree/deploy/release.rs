//! What helm-controller applies.

use std::path::PathBuf;

use serde_json::Value;

use super::source::Content;
use super::{Deployed, Gap, PATCH_FIELDS, Site, kustomization_of};
use crate::manifest::{Fields, Object};
use crate::repo::fetch::RemoteChart;
use crate::repo::file_cache::shown;
use crate::repo::kustomize;
use crate::repo::tree::ChartRequest;
use crate::repo::tree::checkout::within;
use crate::repo::tree::owner::{Key, release_name, target_namespace};

enum Origin {
    Local { chart: PathBuf, value_files: Vec<PathBuf> },
    Remote { chart: RemoteChart, value_files: Vec<String> },
}

impl Site<'_> {
    pub(super) fn release(&self, deployed: &mut Deployed) -> Result<(), Gap> {
        let spec = self.owner.spec();
        let own = Some(self.owner.key.namespace.as_str()).filter(|name| !name.is_empty());
        deployed.namespace = target_namespace(&self.owner.object).or(own).map(str::to_owned);
        let origin = self.origin(deployed)?;
        let values = self.values(deployed);
        if self.is_waiting(deployed) {
            return Ok(());
        }
        // That values are lacking too is beside the point while there is no chart.
        let (chart, value_files) = self.chart(origin, &values, deployed).inspect_err(|_| deployed.gaps.clear())?;
        let request = ChartRequest {
            chart,
            release: release_name(&self.owner.object),
            namespace: deployed.namespace.as_deref().unwrap_or("default").to_owned(),
            value_files,
            values,
            lacks_values: deployed.lacks_values,
            include_crds: spec["install"]["crds"] != "Skip" && !spec["install"]["skipCRDs"].is_true(),
            ..ChartRequest::default()
        };
        deployed.release = Some(request.release.clone());
        let install = self.render(&request, deployed)?;
        self.finish(deployed);
        if let Some(rendering) = self.context.files.render_upgrade(&request, &install) {
            let mut upgrade = Deployed::default();
            self.take(&rendering, &mut upgrade);
            self.finish(&mut upgrade);
            deployed.on_upgrade = Some(upgrade.objects);
        }
        Ok(())
    }

    /// What helm-controller does with Helm's output.
    fn finish(&self, deployed: &mut Deployed) {
        for renderer in self.owner.spec()["postRenderers"].items() {
            self.post_render(&renderer["kustomize"], deployed);
        }
        deployed.add_common_metadata(&self.owner.spec()["commonMetadata"]);
    }

    fn origin(&self, deployed: &mut Deployed) -> Result<Origin, Gap> {
        let (spec, key) = (self.owner.spec(), &self.owner.key);
        if !spec["chartRef"].is_object() {
            return self.origin_by_template(&spec["chart"]["spec"], key, deployed);
        }
        let source = key.refer(&spec["chartRef"]);
        deployed.requires.push(source.clone());
        let chart = match source.kind.as_str() {
            "ExternalArtifact" if !self.context.options.charts.contains_key(&source.name) => {
                return Ok(Origin::Local { chart: self.local_chart(&source, "", deployed)?, value_files: Vec::new() });
            }
            "HelmChart" => match self.look_up(&source, deployed) {
                Some(chart) => return self.origin_by_template(&chart["spec"], &source, deployed),
                None => None,
            },
            "OCIRepository" => self.look_up(&source, deployed).and_then(|source| in_registry(&source["spec"])),
            _ => None,
        };
        let chart = chart.unwrap_or(RemoteChart { name: source.name, ..RemoteChart::default() });
        Ok(Origin::Remote { chart, value_files: Vec::new() })
    }

    /// `template` is the spec of a HelmChart, in the object `holder`.
    fn origin_by_template(&self, template: &Value, holder: &Key, deployed: &mut Deployed) -> Result<Origin, Gap> {
        let Some(name) = template["chart"].as_str() else { return Err(Gap::malformed("it names no chart")) };
        let source = holder.refer(&template["sourceRef"]);
        let listed = template["valuesFile"].as_str().into_iter().chain(template["valuesFiles"].texts());
        let is_mapped = self.context.options.charts.contains_key(name);
        if source.kind == "HelmRepository" || is_mapped {
            deployed.requires.push(source.clone());
            let repository = self.look_up(&source, deployed).filter(|_| !is_mapped);
            let repository = repository.as_ref().map_or(&Value::Null, |repository| &repository["spec"]);
            let chart = RemoteChart {
                repository: repository["url"].text().to_owned(),
                name: name.to_owned(),
                version: template["version"].text().to_owned(),
                plain_http: repository["insecure"].is_true(),
            };
            return Ok(Origin::Remote { chart, value_files: listed.map(str::to_owned).collect() });
        }
        let chart = self.local_chart(&source, name, deployed)?;
        let base = deployed.base.as_ref().map_or(&chart, |(_, base)| base);
        let mut value_files: Vec<PathBuf> = listed.map(|file| base.join(within(file))).collect();
        value_files.retain(|file| self.context.disk().is_file(file) || !template["ignoreMissingValuesFiles"].is_true());
        Ok(Origin::Local { chart, value_files })
    }

    fn local_chart(&self, source: &Key, path: &str, deployed: &mut Deployed) -> Result<PathBuf, Gap> {
        let chart = match self.content(source, path, deployed)? {
            Content::Whole(chart) => chart,
            Content::Pieces(mut pieces) => pieces.pop().filter(|_| pieces.is_empty()).ok_or_else(|| {
                let cure = format!("map {} to a chart under `gitops.charts` in .waitlint.yaml", source.name);
                Gap::unsupported(format!("{source} puts its chart together from several places")).cure(cure)
            })?,
        };
        let is_chart = self.context.disk().is_file(&chart) || crate::repo::chart::is_chart(self.context.disk(), &chart);
        if is_chart { Ok(chart) } else { Err(Gap::malformed(format!("{} has no Chart.yaml", shown(&chart)))) }
    }

    fn chart(&self, origin: Origin, values: &Value, deployed: &mut Deployed) -> Result<(PathBuf, Vec<PathBuf>), Gap> {
        match origin {
            Origin::Local { chart, value_files } => Ok((chart, value_files)),
            Origin::Remote { chart, value_files } => {
                let found = super::remote_chart::find(self.context, &chart);
                let chart = found.inspect_err(|_| deployed.unseen_charts.push((chart.name, values.clone())))?;
                let named =
                    value_files.iter().map(|file| within(file)).filter(|file| file.as_os_str() != "values.yaml");
                let value_files = self.packaged_values(&chart, named, deployed);
                Ok((chart, value_files))
            }
        }
    }

    /// Those of a chart's own values files that are on disk.
    pub(super) fn packaged_values(
        &self,
        chart: &std::path::Path,
        names: impl Iterator<Item = PathBuf>,
        deployed: &mut Deployed,
    ) -> Vec<PathBuf> {
        let (present, absent): (Vec<_>, Vec<_>) =
            names.partition(|name| self.context.disk().is_file(&chart.join(name)));
        for name in absent {
            deployed.lacks_values = true;
            let reason = format!("it is judged without {}, which is not on disk", name.display());
            deployed
                .gaps
                .push(Gap::unsupported(reason).cure("map the unpacked chart under `gitops.charts` in .waitlint.yaml"));
        }
        present.into_iter().map(|name| chart.join(name)).collect()
    }

    fn post_render(&self, settings: &Value, deployed: &mut Deployed) {
        let skips_hooks =
            !self.cluster.controller(self.owner, &self.context.options.facts).patches_hooks(self.owner.spec());
        let is_passed_over = |object: &Object| skips_hooks && object.annotation("helm.sh/hook").is_some();
        let (hooks, objects): (Vec<_>, Vec<_>) = deployed.objects.drain(..).partition(is_passed_over);
        deployed.absorb(&kustomize::transform(
            &self.context.files,
            &objects,
            &kustomization_of(settings, &PATCH_FIELDS),
        ));
        deployed.objects.extend(hooks);
    }
}

fn in_registry(source: &Value) -> Option<RemoteChart> {
    let (repository, name) = source["url"].text().trim_end_matches('/').rsplit_once('/')?;
    // Flux lets a digest outrank a range, and that a tag. A tag beside a digest names the same chart, and Helm 3 needs it.
    let order = if source["ref"]["digest"].is_string() { ["tag", "digest"] } else { ["semver", "tag"] };
    let version = order.into_iter().find_map(|field| source["ref"][field].as_str()).unwrap_or_default();
    Some(RemoteChart {
        repository: repository.to_owned(),
        name: name.to_owned(),
        version: version.to_owned(),
        plain_http: source["insecure"].is_true(),
    })
}
