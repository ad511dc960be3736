//! Runs `helm template`, and tries again with stand-ins where Helm refuses.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use serde_json::{Value, json};

use super::bundle::Bundle;
use super::capabilities;
use super::complaint::{Complaint, ComplaintRemedy};
use super::contents::{ChartContents, LoadedChart};
use super::dependencies::{MARKER, MissingDependency};
use super::layout::{CHART_FILE, ChartMetadata, TemplateOrigin, origin};
use super::packed::PackedChart;
use super::revisions;
use super::schema::SCHEMA_FILE;
use super::stand_ins::{Repairs, unaffected_templates};
use crate::manifest::{self, Fields, Location, Object, ObjectRef, Source};
use crate::model::gap::{Cause, Gap, Loss};
use crate::model::release::UpgradeFailure;
use crate::render::tool::{CHART, FOLDER, Tool, ToolJob};
use crate::render::{ChartRecipe, Rendered, Renderer, merge_values};
use crate::source::{embedded, paths};

pub fn render(renderer: &Renderer, recipe: &ChartRecipe) -> Rendered {
    let contents = ChartContents::of(renderer, recipe, true);
    let rendered = match &contents.chart {
        Ok((path, chart)) => {
            let lacks_values = recipe.lacks_values || !contents.gaps.is_empty();
            HelmTemplate { renderer, recipe, path, chart, values: &contents.values, lacks_values }
                .render(&contents.gaps)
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
    let recipe = ChartRecipe { release: "set".to_owned(), ..ChartRecipe::default() };
    render_alone(renderer, &recipe, template, &[values.to_string()])
}

fn render_alone(
    renderer: &Renderer,
    recipe: &ChartRecipe,
    template: &str,
    values: &[String],
) -> Result<Vec<Object>, Gap> {
    let mut bundle = Bundle::default();
    bundle.put(CHART_FILE, "{apiVersion: v2, name: set, version: 0.0.0}");
    bundle.put("templates/it.yaml", template);
    let job = job(renderer, recipe, PackedChart::new(bundle), values, &[]);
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
    lacks_values: bool,
}

impl HelmTemplate<'_> {
    /// `missing_values` are the gaps of its values files.
    fn render(&self, missing_values: &[Gap]) -> Rendered {
        let at_chart = |gap: &Gap| gap.clone().at(paths::name(self.path));
        if let Some(unreadable) = missing_values.iter().find(|gap| gap.loss > Loss::Values) {
            return at_chart(unreadable).into();
        }
        let mut install = match self.run(false) {
            Ok(install) => install,
            Err(gap) => return gap.into(),
        };
        install.looks_up = self.chart.templates_mention("lookup ");
        let reads_operation = || [".IsUpgrade", ".IsInstall"].iter().any(|text| self.chart.templates_mention(text));
        if self.recipe.has_upgrades && !install.has_failed() && reads_operation() {
            let is_same = |upgrade: &Rendered| {
                upgrade.objects.len() == install.objects.len()
                    && upgrade.objects.iter().zip(&install.objects).all(|(new, old)| is_alike(new.value(), old.value()))
            };
            // Charts refuse an upgrade whose passwords they cannot look up, which is no fault of the values.
            let upgrade = self.run(true).ok();
            let has_its_values = missing_values.is_empty() && (self.recipe.is_from_options || !self.lacks_values);
            let is_certain = has_its_values && !install.looks_up && install.stand_ins.is_empty();
            let refusal = upgrade.as_ref().and_then(|upgrade| upgrade.refusal.as_ref()).filter(|_| is_certain);
            install.upgrade_failure = refusal.and_then(|refusal| self.upgrade_failure(refusal));
            let differs = |upgrade: &Rendered| !upgrade.has_failed() && !is_same(upgrade);
            install.on_upgrade = upgrade.filter(|it| install.upgrade_failure.is_none() && differs(it)).map(Box::new);
        }
        if install.gaps.iter().any(|gap| gap.cause == Cause::Remote) {
            let metadata = ChartMetadata::of(&self.renderer.files, self.path);
            let names = metadata.dependencies().iter().map(|dependency| dependency["name"].text().to_owned());
            install.unseen_charts = names.map(|name| (name, Value::Null)).collect();
        }
        install.gaps.extend(missing_values.iter().map(at_chart));
        install
    }

    fn objects(&self, packed: Arc<PackedChart>, is_upgrade: bool) -> Result<Vec<Object>, Gap> {
        let Self { renderer, recipe, path, chart, values, .. } = *self;
        let name = match recipe.values_in_checkout().next_back() {
            Some(file) => format!("{} ({})", paths::name(path), paths::name(file)),
            None => paths::name(path),
        };
        let api_versions = chart.api_versions(renderer.settings.served_api_versions.iter());
        let mut job = job(renderer, recipe, packed, values, &api_versions);
        job.arguments.insert(1, format!("--is-upgrade={is_upgrade}"));
        renderer.cache.tools.objects(Tool::Helm, &job, &name, Some(path)).map_err(|gap| gap.at(paths::name(path)))
    }

    fn run(&self, is_upgrade: bool) -> Result<Rendered, Gap> {
        let Self { recipe, path, chart, .. } = *self;
        let mut packed = chart.packed_for(recipe);
        let (mut repairs, mut complaints) = (Repairs::new(packed.bundle.clone()), Vec::new());
        if recipe.skips_schema && repairs.bundle.drop_schemas() {
            packed = PackedChart::new(repairs.bundle.clone());
        }
        let mut objects = loop {
            let complaint = match self.objects(packed.clone(), is_upgrade) {
                Ok(objects) => break objects,
                Err(gap) if gap.cause == Cause::Malformed => Complaint::new(gap.reason),
                Err(gap) => return Err(gap),
            };
            if complaint.places.is_empty() && !complaint.is_about_schema() {
                self.check_options()?;
            }
            let is_repaired = self.remedy(&complaint) != ComplaintRemedy::None && repairs.answer(&complaint);
            complaints.push(complaint);
            if !is_repaired {
                let missing = Vec::from_iter(&chart.missing);
                let unsaved = |last: &Complaint| self.gap(Cause::Values, "Helm cannot render it", last);
                let gap = self.certain_refusal(&complaints, missing.is_empty());
                // Helm's complaint is most likely about a helper that a missing library would have defined.
                let gap = gap.or_else(|| (!missing.is_empty()).then(|| without(path, &missing)));
                let gaps = gap.or_else(|| complaints.first().map(unsaved)).into_iter().collect();
                let refusal = self.likely_refusal(&complaints).filter(|_| missing.is_empty());
                return Ok(Rendered { gaps, refusal, ..Rendered::default() });
            }
            packed = PackedChart::new(repairs.bundle.clone());
        };
        let markers: Vec<Object> = objects.extract_if(.., |object| object.kind() == MARKER).collect();
        let is_wanted = |missing: &&MissingDependency| markers.iter().any(|marker| marker.name() == missing.name);
        let missing: Vec<&MissingDependency> = chart.missing.iter().filter(is_wanted).collect();
        let mut rendered = Rendered {
            has_made_up_values: !repairs.stand_ins.is_empty(),
            stand_ins: repairs.stand_ins,
            gaps: chart.gaps.clone(),
            refusal: self.likely_refusal(&complaints).filter(|_| missing.is_empty()),
            unaffected_templates: unaffected_templates(chart, &objects, &complaints),
            ..Rendered::default()
        };
        let replaced = missing.iter().map(|missing| &missing.name).chain(&chart.namesakes);
        rendered.stand_ins.extend(replaced.map(|name| format!("its dependency {name}")));
        rendered.stand_ins.extend(chart.gaps.iter().map(|gap| gap.path.clone()));
        let is_unexpected = |complaint: &&Complaint| match self.remedy(complaint) {
            // A chart that wants a newer Kubernetes than Helm assumes is likely to get one.
            ComplaintRemedy::KubeVersion => complaint.said.contains('<'),
            _ => !self.lacks_values && missing.is_empty(),
        };
        let doubtful =
            |complaint| self.gap(Cause::Values, "it is judged with stand-ins, as Helm refuses it", complaint);
        let refusal = self.certain_refusal(&complaints, missing.is_empty());
        rendered.gaps.extend(refusal.or_else(|| complaints.iter().find(is_unexpected).map(doubtful)));
        if !missing.is_empty() {
            rendered.gaps.push(without(path, &missing));
        }
        if recipe.has_upgrades && !is_upgrade {
            rendered.upgrade_quirks.looked_up = revisions::looked_up(chart, &objects);
            rendered.upgrade_quirks.renamed = self.named_by_revision(&packed, &objects);
        }
        Ok(Rendered { objects, ..rendered })
    }

    /// Makes an object that seems to come from the template which Helm names, so that a finding is traced there.
    fn upgrade_failure(&self, refusal: &Gap) -> Option<UpgradeFailure> {
        let complaint = Complaint::new(refusal.reason.split_once(": ")?.1.to_owned());
        let template = &complaint.places.first()?.template;
        let chart = json!({"apiVersion": "v2", "kind": "Chart", "metadata": {"name": template.split('/').next()}});
        let source =
            Source::rendered(paths::name(self.path), Some(self.path), format!("# Source: {template}\n{chart}\n"));
        Some(UpgradeFailure { chart: manifest::parse(&source).objects.pop()?, message: complaint.said })
    }

    fn named_by_revision(&self, packed: &PackedChart, objects: &[Object]) -> Vec<ObjectRef> {
        if !self.chart.templates_mention(".Release.Revision") {
            return Vec::new();
        }
        let second = self.objects(PackedChart::new(revisions::in_second_revision(&packed.bundle)), false);
        let Ok(second) = second else { return Vec::new() };
        let kept: HashSet<ObjectRef> = second.iter().map(Object::reference).collect();
        objects.iter().map(Object::reference).filter(|object| !kept.contains(object)).collect()
    }

    /// Fails the run if Helm refuses even an empty chart with the options that waitlint was given.
    fn check_options(&self) -> Result<(), Gap> {
        let bare = ChartRecipe { release: "release".to_owned(), ..ChartRecipe::default() };
        let recipe = if self.recipe.is_from_options { self.recipe } else { &bare };
        render_alone(self.renderer, recipe, "", &[]).map(drop).map_err(|gap| {
            let gap = Gap::unsupported(format!("Helm refuses any chart with these options: {}", gap.reason));
            self.renderer.cache.tools.note_failure(&gap);
            gap.at(paths::name(self.path))
        })
    }

    fn remedy(&self, complaint: &Complaint) -> ComplaintRemedy {
        let is_version_stated = self.recipe.kube_version.is_some() || self.renderer.settings.kube_version.is_some();
        match complaint.remedy(self.chart, self.recipe.has_upgrades) {
            ComplaintRemedy::KubeVersion if is_version_stated => ComplaintRemedy::None,
            remedy => remedy,
        }
    }

    /// Whether a value still names what Flux, Argo CD or helmfile would put in its place.
    fn has_placeholders(&self) -> bool {
        let ChartRecipe { release, set, set_string, .. } = self.recipe;
        let mut texts = self.values.iter().chain(set).chain(set_string).chain([release]);
        texts.any(|text| ["${", "$ARGOCD_", "ref+", "ENC[", "stand-in"].iter().any(|mark| text.contains(mark)))
    }

    /// The first complaint that the real deploy is sure to meet too.
    fn certain_refusal(&self, complaints: &[Complaint], has_dependencies: bool) -> Option<Gap> {
        let is_whole = has_dependencies && self.chart.namesakes.is_empty() && self.chart.gaps.is_empty();
        let is_certain = |(position, complaint): &(usize, &Complaint)| match self.remedy(complaint) {
            ComplaintRemedy::None if !complaint.places.is_empty() || complaint.is_about_schema() => true,
            // Helm may miss a `Chart.yaml` behind a link that was not followed, or refuse a variable in the release's name.
            ComplaintRemedy::None => self.chart.gaps.is_empty() && !self.has_placeholders(),
            ComplaintRemedy::FewerValues => !self.has_only_defaults(),
            ComplaintRemedy::Dependency => is_whole,
            // A later complaint may be the work of a stand-in.
            ComplaintRemedy::Values => *position == 0 && is_whole && !self.lacks_values && !self.has_placeholders(),
            ComplaintRemedy::ValuesOrCluster | ComplaintRemedy::Cluster | ComplaintRemedy::KubeVersion => false,
        };
        let (_, complaint) = complaints.iter().enumerate().find(is_certain)?;
        Some(self.gap(Cause::Malformed, "Helm refuses it", complaint))
    }

    fn has_only_defaults(&self) -> bool {
        self.values.is_empty() && self.recipe.set.is_empty() && self.recipe.set_string.is_empty()
    }

    /// See [`Rendered::refusal`].
    fn likely_refusal(&self, complaints: &[Complaint]) -> Option<Gap> {
        let first = complaints
            .first()
            .filter(|first| !matches!(self.remedy(first), ComplaintRemedy::Cluster | ComplaintRemedy::KubeVersion))?;
        // A schema says only which type it wanted, and a variable may yet have that type.
        let blames_variable = self.has_placeholders() && (first.said.contains('$') || first.said.contains("string"));
        (!blames_variable).then(|| self.gap(Cause::Malformed, "Helm refuses it", first))
    }

    fn gap(&self, cause: Cause, what: &str, complaint: &Complaint) -> Gap {
        const MAX_LENGTH: usize = 1000;
        let (word, remedy) = (paths::quoted(self.path), self.remedy(complaint));
        let cure = match (cause, remedy) {
            (Cause::Values, ComplaintRemedy::KubeVersion) => {
                Some("name the cluster's version with --kube-version".to_owned())
            }
            (Cause::Values, _) => Some(format!(
                "give the values with `waitlint check {word} --values FILE`, or under `charts` in .waitlint.yaml"
            )),
            _ if self.recipe.remote.is_some() || self.recipe.values.entries().next().is_some() => None,
            _ => {
                let values = self.recipe.values_in_checkout().map(|file| format!(" --values {}", paths::quoted(file)));
                let set = if self.recipe.set.is_empty() { "" } else { ", with the same --set" };
                Some(format!("run `helm template {word}{} --debug`{set}", values.collect::<String>()))
            }
        };
        let with = self.recipe.values_in_checkout().next_back().map(|file| format!(" with {}", paths::name(file)));
        let said = match complaint.said.char_indices().nth(MAX_LENGTH) {
            _ if complaint.is_about_schema() && remedy == ComplaintRemedy::None => {
                format!("a {SCHEMA_FILE} in it is not JSON")
            }
            Some((end, _)) => format!("{}…", &complaint.said[..end]),
            None => complaint.said.clone(),
        };
        let gap = Gap::new(cause, format!("{what}{}: {said}", with.unwrap_or_default()));
        Gap { cure, place: self.place_of(complaint, remedy), ..gap.at(paths::name(self.path)) }
    }

    /// The template at fault, or else the values that it refuses. `None` if those are in no file of their own.
    fn place_of(&self, complaint: &Complaint, remedy: ComplaintRemedy) -> Option<Box<Location>> {
        let files = &self.renderer.files;
        let is_in_chart = matches!(remedy, ComplaintRemedy::None | ComplaintRemedy::Dependency);
        if !is_in_chart && let Some(values) = self.recipe.values_in_checkout().next_back() {
            return files.line(values, 1);
        }
        if !is_in_chart && !self.recipe.is_from_options {
            return None;
        }
        let Some(place) = complaint.places.first() else {
            return complaint.is_about_schema().then(|| files.line(&self.path.join(SCHEMA_FILE), 1)).flatten();
        };
        match origin(files, self.path, &place.template)? {
            TemplateOrigin::Template(file) => files.line(&file, place.line.unwrap_or(1)),
            TemplateOrigin::Packed(entry) => Some(Box::new(entry)),
        }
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
