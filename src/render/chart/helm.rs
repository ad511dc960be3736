//! Runs `helm template`, and tries again with stand-ins where Helm refuses.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::bundle::Bundle;
use super::capabilities;
use super::contents::{ChartContents, LoadedChart};
use super::dependencies::{MARKER, MissingDependency};
use super::layout::{CHART_FILE, ChartMetadata};
use super::packed::PackedChart;
use super::stand_ins::Repairs;
use crate::manifest::{Fields, Object};
use crate::model::gap::{Cause, Gap, Loss};
use crate::render::tool::{CHART, FOLDER, Tool, ToolJob};
use crate::render::{ChartRecipe, Rendered, Renderer, merge_values};
use crate::source::{embedded, paths};

pub fn render(renderer: &Renderer, recipe: &ChartRecipe) -> Rendered {
    let contents = ChartContents::of(renderer, recipe, true);
    let rendered = match &contents.chart {
        Ok((path, chart)) => {
            HelmTemplate { renderer, recipe, path, chart, values: &contents.values }.render(&contents.gaps)
        }
        Err(gap) => {
            let mut values = json!({});
            for document in contents.values.iter().flat_map(|text| embedded(text).unwrap_or_default()) {
                merge_values(&mut values, &document);
            }
            let unseen_charts = recipe.remote.iter().map(|chart| (chart.name.clone(), values.clone())).collect();
            Rendered { unseen_charts, ..gap.clone().into() }
        }
    };
    Rendered { inputs: recipe.local_inputs().map(Path::to_owned).collect(), ..rendered }
}

/// What a template gives with these values, as the only one of a chart. No stand-in is used.
pub fn evaluate(renderer: &Renderer, template: &str, values: &Value) -> Result<Vec<Object>, Gap> {
    let mut bundle = Bundle::default();
    bundle.put(CHART_FILE, "{apiVersion: v2, name: set, version: 0.0.0}");
    bundle.put("templates/it.yaml", template);
    let recipe = ChartRecipe { release: "set".to_owned(), ..ChartRecipe::default() };
    let job = job(renderer, &recipe, PackedChart::new(bundle), &[values.to_string()], &[]);
    renderer.cache.tools.objects(Tool::Helm, &job, "a template's output", None)
}

fn job(
    renderer: &Renderer,
    recipe: &ChartRecipe,
    chart: Arc<PackedChart>,
    values: &[String],
    apis: &[String],
) -> ToolJob {
    let kube_version = recipe.kube_version.as_deref().or(renderer.settings.kube_version.as_deref());
    let namespace = if recipe.namespace.is_empty() { "default" } else { &recipe.namespace };
    let mut arguments = vec![
        "template".to_owned(),
        format!("--namespace={namespace}"),
        format!("--include-crds={}", recipe.include_crds),
        format!("--api-versions={}", capabilities::built_in(kube_version).join(",")),
    ];
    arguments.extend(kube_version.map(|version| format!("--kube-version={version}")));
    let api_versions = apis.iter().chain(&renderer.settings.stated_api_versions).chain(&recipe.api_versions);
    arguments.extend(api_versions.map(|version| format!("--api-versions={version}")));
    // Helm reads this flag as a line of CSV.
    arguments.extend((0..values.len()).map(|index| format!("--values=\"{FOLDER}/values-{index}.yaml\"")));
    arguments.extend(recipe.set.iter().map(|value| format!("--set={value}")));
    arguments.extend(recipe.set_string.iter().map(|value| format!("--set-string={value}")));
    arguments.extend(["--".to_owned(), recipe.release.clone(), format!("{FOLDER}/{CHART}")]);
    let files = values.iter().enumerate().map(|(index, text)| (format!("values-{index}.yaml"), text.as_bytes().into()));
    ToolJob { chart: Some(chart), files: files.collect(), arguments }
}

/// One release of a chart that has been read.
struct HelmTemplate<'a> {
    renderer: &'a Renderer,
    recipe: &'a ChartRecipe,
    path: &'a Path,
    chart: &'a LoadedChart,
    values: &'a [String],
}

impl HelmTemplate<'_> {
    /// `missing_values` are the gaps of its values files.
    fn render(&self, missing_values: &[Gap]) -> Rendered {
        let at_chart = |gap: &Gap| gap.clone().at(paths::name(self.path));
        if let Some(unreadable) = missing_values.iter().find(|gap| gap.loss > Loss::Values) {
            return at_chart(unreadable).into();
        }
        let mut install = match self.run(false, self.recipe.lacks_values || !missing_values.is_empty()) {
            Ok(install) => install,
            Err(gap) => return gap.into(),
        };
        let reads_operation = || [".IsUpgrade", ".IsInstall"].iter().any(|text| self.chart.templates_mention(text));
        if self.recipe.has_upgrades && reads_operation() {
            let is_same = |upgrade: &Rendered| {
                upgrade.objects.len() == install.objects.len()
                    && upgrade.objects.iter().zip(&install.objects).all(|(new, old)| is_alike(new.value(), old.value()))
            };
            // Charts refuse an upgrade whose passwords they cannot look up, which is no fault of the values.
            install.on_upgrade = self.run(true, true).ok().filter(|upgrade| !is_same(upgrade)).map(Box::new);
        }
        if !install.gaps.is_empty() {
            let metadata = ChartMetadata::of(&self.renderer.files, self.path);
            let names = metadata.dependencies().iter().map(|dependency| dependency["name"].text().to_owned());
            install.unseen_charts = names.map(|name| (name, Value::Null)).collect();
        }
        install.gaps.extend(missing_values.iter().map(at_chart));
        install
    }

    fn run(&self, is_upgrade: bool, lacks_values: bool) -> Result<Rendered, Gap> {
        let Self { renderer, recipe, path, chart, values } = *self;
        let name = match recipe.values_in_checkout().next_back() {
            Some(file) => format!("{} ({})", paths::name(path), paths::name(file)),
            None => paths::name(path),
        };
        let api_versions = chart.api_versions(renderer.settings.served_api_versions.iter());
        let packed = chart.packed_for(recipe);
        let mut job = job(renderer, recipe, packed.clone(), values, &api_versions);
        job.arguments.insert(1, format!("--is-upgrade={is_upgrade}"));
        let mut repairs = Repairs { bundle: packed.bundle.clone(), ..Repairs::default() };
        let mut objects = loop {
            match renderer.cache.tools.objects(Tool::Helm, &job, &name, Some(path)) {
                Ok(objects) => break objects,
                Err(gap) if gap.cause != Cause::Malformed => return Err(gap.at(paths::name(path))),
                Err(gap) if repairs.answer(&gap.reason, recipe) => {
                    job.chart = Some(PackedChart::new(repairs.bundle.clone()));
                }
                // Helm's complaint is then most likely about a helper that a missing library would have defined.
                Err(_) if repairs.refusal.is_some() && !chart.missing.is_empty() => {
                    return Err(without(path, &Vec::from_iter(&chart.missing)));
                }
                Err(gap) if repairs.refusal.is_some() => {
                    return Err(self.refused(Cause::Values, "Helm cannot render it", &gap.reason));
                }
                Err(gap) => return Err(self.refused(Cause::Malformed, "Helm cannot render it", &gap.reason)),
            }
        };
        let markers: Vec<Object> = objects.extract_if(.., |object| object.kind() == MARKER).collect();
        let is_wanted = |missing: &&MissingDependency| markers.iter().any(|marker| marker.name() == missing.name);
        let missing: Vec<&MissingDependency> = chart.missing.iter().filter(is_wanted).collect();
        let has_made_up_values = !repairs.stand_ins.is_empty();
        let mut stand_ins = repairs.stand_ins;
        let replaced = missing.iter().map(|missing| &missing.name).chain(&chart.namesakes);
        stand_ins.extend(replaced.map(|name| format!("its dependency {name}")));
        stand_ins.extend(chart.gaps.iter().map(|gap| gap.path.clone()));
        let mut gaps = chart.gaps.clone();
        let refusal = repairs.refusal.filter(|_| missing.is_empty());
        if !missing.is_empty() {
            gaps.push(without(path, &missing));
        } else if let Some(said) = refusal.as_ref().filter(|_| !lacks_values) {
            gaps.push(self.refused(Cause::Values, "it is judged with stand-ins, as Helm refuses it", said));
        }
        Ok(Rendered { objects, stand_ins, has_made_up_values, refusal, gaps, ..Rendered::default() })
    }

    fn refused(&self, cause: Cause, what: &str, said: &str) -> Gap {
        const MAX_LENGTH: usize = 600;
        let word = paths::quoted(self.path);
        let cure = if cause == Cause::Values {
            format!("give the values with `waitlint check {word} --values FILE`, or under `charts` in .waitlint.yaml")
        } else {
            let values = self.recipe.values_in_checkout().map(|file| format!(" --values {}", paths::quoted(file)));
            format!("helm template {word}{} --debug", values.collect::<String>())
        };
        let with = self.recipe.values_in_checkout().next_back().map(|file| format!(" with {}", paths::name(file)));
        let said = match said.char_indices().nth(MAX_LENGTH) {
            Some((end, _)) => format!("{}…", &said[..end]),
            None => said.to_owned(),
        };
        Gap::new(cause, format!("{what}{}: {said}", with.unwrap_or_default())).at(paths::name(self.path)).cure(cure)
    }
}

fn without(chart: &Path, missing: &[&MissingDependency]) -> Gap {
    let named = |missing: &&MissingDependency| match &missing.failure {
        Some(failure) => format!("{} ({failure})", missing.name),
        None => missing.name.clone(),
    };
    let names: Vec<String> = missing.iter().map(named).collect();
    let reason = format!("it is judged without its dependencies: {}", names.join(", "));
    let cure = format!("run with --fetch-charts, or helm dependency build {}", paths::quoted(chart));
    Gap::remote(reason).at(paths::name(chart)).cure(cure)
}

/// Equal but for random passwords, keys and their checksums, which no two renders share.
fn is_alike(one: &Value, other: &Value) -> bool {
    const SHORTEST_RANDOM: usize = 12;
    let may_be_random = |text: &str| {
        text.len() >= SHORTEST_RANDOM && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
    };
    match (one, other) {
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len() && one.iter().all(|(key, one)| other.get(key).is_some_and(|it| is_alike(one, it)))
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_alike(one, other))
        }
        (Value::String(one), Value::String(other)) => one == other || may_be_random(one) && may_be_random(other),
        _ => one == other,
    }
}
