//! Decides with which values a chart that nothing owns is deployed. Each set of values is a *variant*, and one deploy.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{ChartDeployment, Deploy, DeployId, Request};
use crate::base::parallel;
use crate::gitops::{OwnerKind, release_name, target_namespace};
use crate::manifest::Object;
use crate::render::chart::{self, ChartMetadata};
use crate::render::{ChartRecipe, Rendered, Renderer, ValuesFile};
use crate::source::{Snapshot, paths, walk};

#[derive(Clone, PartialEq)]
pub struct Variant {
    pub recipe: ChartRecipe,
    /// What sets it apart from the chart's others: in its name, and as a file.
    label: Option<String>,
    values: Option<PathBuf>,
}

/// A chart, and the ways to deploy it that are known before it is rendered.
#[derive(Clone, PartialEq)]
pub struct LooseChart {
    pub path: PathBuf,
    /// With only the values of the command line. It is used where no configuration matches the chart.
    defaults: Option<Variant>,
    /// From the configuration, the chart's `ci/` folder, and values files that were named.
    others: Vec<Variant>,
    /// Nobody has said how it is deployed, so its own values files and optional hooks are tried.
    is_unstated: bool,
    has_test_values: bool,
}

type RenderedVariant = (Variant, Arc<Rendered>);

impl LooseChart {
    /// `owner` is the object of `--flux-object`. There is none for a library chart.
    pub fn new(path: &Path, request: &Request, owner: Option<&Object>, files: &Snapshot) -> Option<Self> {
        let metadata = Some(ChartMetadata::of(files, path)).filter(|metadata| !metadata.is_library())?;
        let release = owner.filter(|owner| owner.kind() == "HelmRelease");
        let recipe = |deployment: Option<&ChartDeployment>, values: &[PathBuf]| {
            let stated = |own: &Option<String>, field: fn(&ChartDeployment) -> &Option<String>| {
                own.clone().or_else(|| field(deployment?).clone())
            };
            let name = stated(&request.release, |it| &it.release).or(release.map(release_name));
            let namespace = stated(&request.namespace, |it| &it.namespace);
            ChartRecipe {
                chart: path.to_owned(),
                release: name.unwrap_or_else(|| metadata.release_name().to_owned()),
                namespace: namespace.as_deref().or(owner.and_then(target_namespace)).unwrap_or("default").to_owned(),
                value_files: values.iter().chain(&request.values).cloned().map(ValuesFile::InCheckout).collect(),
                values: release.map(|release| release["spec"]["values"].clone()).unwrap_or_default(),
                set: deployment.iter().flat_map(|it| &it.set).chain(&request.set).cloned().collect(),
                include_crds: true,
                has_upgrades: true,
                kube_version: stated(&request.kube_version, |it| &it.kube_version),
                api_versions: deployment.map(|it| it.api_versions.clone()).unwrap_or_default(),
                lacks_values: request.values.is_empty()
                    && request.set.is_empty()
                    && deployment.is_none_or(|it| it.values.is_empty() && it.set.is_empty()),
                is_from_options: true,
                ..ChartRecipe::default()
            }
        };
        let configured = deployments(path, request, files).map(|(deployment, values)| {
            let file = values.last().map(|file| paths::relative(file, path).display().to_string());
            let label = deployment.environment.clone().or(file);
            Variant { recipe: recipe(Some(deployment), &values), label, values: values.last().cloned() }
        });
        let mut others: Vec<Variant> = configured.collect();
        let plain = Variant { recipe: recipe(None, &[]), label: None, values: None };
        let defaults = others.is_empty().then(|| plain.clone());
        let is_unstated = defaults.is_some() && request.values.is_empty() && release.is_none();
        let tests = if is_unstated { chart::test_values(files, path) } else { Vec::new() };
        let is_used =
            |file: &Path| others.iter().chain([&plain]).any(|it| it.recipe.values_in_checkout().any(|it| it == file));
        let named =
            paths::below(&request.targets, path).filter(|file| chart::is_optional_values(path, file) && !is_used(file));
        let more: Vec<Variant> = tests.iter().map(PathBuf::as_path).chain(named).map(|file| plain.with(file)).collect();
        others.extend(more);
        Some(Self { path: path.to_owned(), defaults, others, is_unstated, has_test_values: !tests.is_empty() })
    }

    pub fn is_configured(&self) -> bool {
        self.defaults.is_none()
    }

    pub fn recipes(&self) -> impl Iterator<Item = &ChartRecipe> {
        self.defaults.iter().chain(&self.others).map(|variant| &variant.recipe)
    }

    pub fn deploys(&self, renderer: &Renderer) -> Vec<Deploy> {
        let render = |variant: &Variant| (variant.clone(), renderer.render(&variant.recipe.clone().into()));
        let mut variants: Vec<RenderedVariant> = parallel::map(&self.others, render);
        let has_set = self.recipes().any(|recipe| !recipe.set.is_empty());
        let has_all_variants = self.has_test_values && !has_set && variants.iter().all(has_real_values);
        if let Some(defaults) = &self.defaults {
            let mut first = render(defaults);
            let has_owners = first.1.objects.iter().any(|object| OwnerKind::of(object).is_some());
            // The Applications of such a chart would name files such as `values-.yaml`.
            if self.is_unstated && has_owners && chart::leaves_blanks(&renderer.files, &self.path) {
                first.1 = Arc::new(Rendered { has_made_up_values: true, ..Rendered::clone(&first.1) });
            }
            // A chart may require values. Its own files of values are then a truer way to render it than stand-ins.
            if has_real_values(&first) || !variants.iter().any(has_real_values) {
                let fullest = || Some(render(&defaults.with(&chart::fullest_values(&renderer.files, &self.path)?)));
                let example = (self.is_unstated && first.1.has_made_up_values).then(fullest).flatten();
                variants.insert(0, example.filter(has_real_values).unwrap_or(first));
            }
        }
        if self.is_unstated && !has_set {
            variants.extend(with_optional_hooks(&variants, renderer));
        }
        let deploy = |(Variant { recipe, label, values }, rendered): RenderedVariant| {
            let name = paths::name(&self.path) + &label.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
            Deploy {
                folder: Some(self.path.clone()),
                namespace: Some(recipe.namespace),
                release: Some(recipe.release),
                values,
                has_all_variants,
                ..Deploy::new(DeployId::Chart { path: self.path.clone(), variant: label }, name, rendered)
            }
        };
        variants.into_iter().map(deploy).collect()
    }
}

impl Variant {
    /// With one more of the chart's own values files.
    fn with(&self, file: &Path) -> Self {
        let mut recipe = self.recipe.clone();
        recipe.value_files.push(ValuesFile::InCheckout(file.to_owned()));
        let label = paths::relative(file, &recipe.chart).display().to_string();
        Self { recipe, label: Some(label), values: Some(file.to_owned()) }
    }
}

fn has_real_values((_, rendered): &RenderedVariant) -> bool {
    !rendered.has_made_up_values && !rendered.has_failed()
}

/// The first of `variants` again, with the hooks on that none of them has. Nothing, if those need further values.
fn with_optional_hooks(variants: &[RenderedVariant], renderer: &Renderer) -> Option<RenderedVariant> {
    let (first, plain) = variants.first().filter(|(_, rendered)| !rendered.has_failed())?;
    let objects = variants.iter().flat_map(|(_, rendered)| &rendered.objects);
    let switches = chart::switches::of_idle_hooks(&renderer.files, &first.recipe.chart, objects);
    let set: Vec<String> = switches.iter().map(|path| format!("{path}=true")).collect();
    let stand_in = (!set.is_empty()).then(|| format!("the values `{}`", set.join(",")))?;
    let recipe = ChartRecipe { set, ..first.recipe.clone() };
    let mut rendered = Rendered::clone(&renderer.render(&recipe.clone().into()));
    if rendered.has_failed() || rendered.stand_ins.len() > plain.stand_ins.len() {
        return None;
    }
    rendered.stand_ins.push(stand_in);
    let rendered = Rendered {
        has_made_up_values: true,
        refusal: None,
        unaffected_templates: Vec::new(),
        gaps: plain.gaps.clone(),
        ..rendered
    };
    let label = Some("optional hooks on".to_owned());
    Some((Variant { recipe, label, values: first.values.clone() }, Arc::new(rendered)))
}

/// The configured ways to deploy a chart, each with its values files.
fn deployments<'a>(
    chart: &'a Path,
    request: &'a Request,
    files: &'a Snapshot,
) -> impl Iterator<Item = (&'a ChartDeployment, Vec<PathBuf>)> {
    let matching =
        request.deployments.iter().filter(|deployment| deployment.charts.matches(chart, files.is_dir(chart)));
    matching.filter_map(|deployment| {
        let values: Vec<PathBuf> =
            deployment.values.iter().flat_map(|pattern| walk::matches(files, &chart.join(pattern))).collect();
        (deployment.values.is_empty() || !values.is_empty()).then_some((deployment, values))
    })
}

/// A line for each entry of `charts` that matches no chart, and for each of their values files that no chart has.
pub fn idle_deployments(charts: &BTreeSet<PathBuf>, request: &Request, files: &Snapshot) -> Vec<String> {
    let mut remarks = Vec::new();
    for (number, deployment) in (1..).zip(&request.deployments) {
        let matching =
            Vec::from_iter(charts.iter().filter(|chart| deployment.charts.matches(chart, files.is_dir(chart))));
        if matching.is_empty() {
            remarks.push(format!("entry {number} of `charts` in the configuration matches no chart"));
            continue;
        }
        let is_absent =
            |pattern: &&PathBuf| matching.iter().all(|chart| walk::matches(files, &chart.join(pattern)).is_empty());
        for pattern in deployment.values.iter().filter(is_absent) {
            remarks
                .push(format!("entry {number} of `charts` names {}, which none of its charts has", pattern.display()));
        }
    }
    remarks
}
