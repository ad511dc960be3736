//! Decides how each chart that nothing owns is deployed, and renders it in each of those ways.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use serde_json::Value;

use super::chart::{self, Metadata};
use super::chart_request::{ChartRequest, Rendering};
use super::file_cache::Files;
use super::tree::owner::{Kind, release_name, target_namespace};
use super::{ChartDeployment, Provenance, Request, paths, walk};
use crate::base::parallel;
use crate::manifest::Object;
use crate::model::release::{Operation, Unit};
use crate::model::unchecked::{Cause, Unchecked};

/// A unit that has no owner, and what it takes to give it its waiters.
pub struct Found {
    pub unit: Unit,
    pub provenance: Provenance,
    /// Present where an install and an upgrade are rendered differently.
    pub operation: Option<Operation>,
    /// Helm's `--wait` and `--wait-for-jobs`, where a helmfile says.
    pub helm_waits: Option<(bool, bool)>,
    /// An Application in it may name a path or a file that was made up, so none is followed.
    pub has_made_up_values: bool,
}

impl Found {
    pub fn new(unit: Unit, provenance: Provenance) -> Self {
        Self { unit, provenance, operation: None, helm_waits: None, has_made_up_values: false }
    }
}

#[derive(Default)]
pub struct Rendered {
    pub found: Vec<Found>,
    pub unchecked: Vec<Unchecked>,
}

/// One way to deploy a chart.
pub struct Variant {
    pub call: ChartRequest,
    /// What sets it apart from the chart's others: in its name, and as a file.
    pub label: Option<String>,
    pub values: Option<PathBuf>,
}

/// A unit for each way that the chart is deployed. `owner` is the object of `--flux-object`.
///
/// With `as_it_is`, there is nothing if Helm refuses one of them.
pub fn chart(
    path: &Path,
    request: &Request,
    owner: Option<&Object>,
    files: &Files,
    as_it_is: bool,
) -> Option<Rendered> {
    let metadata = Metadata::of(files, path);
    if metadata.is_library() {
        return Some(Rendered::default());
    }
    let release = owner.filter(|owner| owner.kind() == "HelmRelease");
    let call = |deployment: Option<&ChartDeployment>, values: &[PathBuf]| {
        let stated = |own: &Option<String>, field: fn(&ChartDeployment) -> &Option<String>| {
            own.clone().or_else(|| field(deployment?).clone())
        };
        let namespace = stated(&request.namespace, |it| &it.namespace);
        ChartRequest {
            chart: path.to_owned(),
            release: (stated(&request.release, |it| &it.release).or(release.map(release_name)))
                .unwrap_or_else(|| metadata.release_name().to_owned()),
            namespace: namespace.as_deref().or(owner.and_then(target_namespace)).unwrap_or("default").to_owned(),
            value_files: match deployment {
                Some(_) => [values, &request.values].concat(),
                None => [&request.values, values].concat(),
            },
            values: release.map(|release| release["spec"]["values"].clone()).unwrap_or_default(),
            set: deployment.iter().flat_map(|it| &it.set).chain(&request.set).cloned().collect(),
            include_crds: true,
            kube_version: stated(&request.kube_version, |it| &it.kube_version),
            api_versions: deployment.map(|it| it.api_versions.clone()).unwrap_or_default(),
            lacks_values: deployment.is_none() && request.values.is_empty(),
            as_it_is,
            ..ChartRequest::default()
        }
    };
    let with = |file: &PathBuf| Variant {
        call: call(None, std::slice::from_ref(file)),
        label: Some(paths::relative(file, path).display().to_string()),
        values: Some(file.clone()),
    };
    let configured = deployments(path, request, files).map(|(deployment, values)| {
        let file = values.last().map(|file| paths::relative(file, path).display().to_string());
        let label = deployment.environment.clone().or(file);
        Variant { call: call(Some(deployment), &values), label, values: values.last().cloned() }
    });
    let mut variants: Vec<Variant> = configured.collect();
    let defaults = variants.is_empty().then(|| Variant { call: call(None, &[]), label: None, values: None });
    let is_unstated = defaults.is_some() && request.values.is_empty() && release.is_none();
    let tests = if is_unstated { chart::test_values(&files.disk, path) } else { Vec::new() };
    let is_used =
        |file: &PathBuf| request.values.contains(file) || variants.iter().any(|it| it.call.value_files.contains(file));
    let named: Vec<&PathBuf> =
        request.targets.iter().filter(|file| chart::is_optional_values(path, file) && !is_used(file)).collect();
    variants.extend(tests.iter().chain(named).map(with));

    let render = |variant: Variant| {
        let outcome = files.render(&variant.call);
        (variant, outcome)
    };
    let is_true = |(_, outcome): &Outcome| outcome.as_ref().is_ok_and(|it| !it.has_made_up_values);
    let renderings = parallel::map(&variants, |variant| files.render(&variant.call));
    let mut outcomes: Vec<Outcome> = variants.into_iter().zip(renderings).collect();
    let exhaustive = !tests.is_empty() && request.set.is_empty() && outcomes.iter().all(is_true);
    // A chart may require values. Its own files of values are then a truer way to render it than stand-ins.
    let defaults = defaults.map(render).map(|(variant, mut outcome)| {
        let has_owner = |it: &&mut Rendering| it.objects.iter().any(|object| Kind::of(object).is_some());
        // The Applications of such a chart would name files such as `values-.yaml`.
        if let Some(rendering) = outcome.as_mut().ok().filter(has_owner).filter(|_| is_unstated) {
            rendering.has_made_up_values |= chart::leaves_blanks(files, path);
        }
        (variant, outcome)
    });
    let is_refused = |(_, outcome): &Outcome| outcome.as_ref().is_err_and(|it| it.cause == Cause::Malformed);
    if as_it_is && outcomes.iter().chain(&defaults).any(is_refused) {
        return None;
    }
    match defaults {
        Some(defaults) if !is_true(&defaults) && outcomes.iter().any(is_true) => {}
        Some(defaults) if !is_true(&defaults) && defaults.1.is_ok() && is_unstated => {
            let example = chart::fullest_values(&files.disk, path).map(|file| render(with(&file))).filter(is_true);
            outcomes.insert(0, example.unwrap_or(defaults));
        }
        defaults => drop(outcomes.splice(..0, defaults)),
    }
    if is_unstated && request.set.is_empty() {
        outcomes.extend(with_idle_hooks(&outcomes, files));
    }
    let mut rendered = Rendered::default();
    outcomes.into_iter().for_each(|(variant, outcome)| rendered.add(variant, outcome, exhaustive, files));
    files.unload(path);
    Some(rendered)
}

type Outcome = (Variant, Result<Rendering, Unchecked>);

/// The first of `outcomes` again, with the hooks on that none of them has. Nothing, if those need further values.
fn with_idle_hooks(outcomes: &[Outcome], files: &Files) -> Option<Outcome> {
    let (first, Ok(plain)) = outcomes.first()? else { return None };
    let objects = outcomes.iter().flat_map(|(_, outcome)| outcome).flat_map(|rendering| &rendering.objects);
    let switches = chart::switches::of_idle_hooks(files, &first.call.chart, objects);
    let set: Vec<String> = switches.iter().map(|path| format!("{path}=true")).collect();
    let stand_in = (!set.is_empty()).then(|| format!("the values `{}`", set.join(",")))?;
    let call = ChartRequest { set, as_it_is: false, ..first.call.clone() };
    let mut rendering = files.render(&call).ok().filter(|it| it.stand_ins.len() <= plain.stand_ins.len())?;
    rendering.stand_ins.push(stand_in);
    let rendering = Rendering { has_made_up_values: true, refusal: None, gaps: plain.gaps.clone(), ..rendering };
    Some((Variant { call, label: Some("optional hooks on".to_owned()), values: first.values.clone() }, Ok(rendering)))
}

impl Rendered {
    pub fn add(&mut self, variant: Variant, outcome: Result<Rendering, Unchecked>, exhaustive: bool, files: &Files) {
        let Variant { call, label, values } = variant;
        let mut install =
            outcome.unwrap_or_else(|unchecked| Rendering { gaps: vec![unchecked], ..Rendering::default() });
        let is_partial = !install.gaps.is_empty();
        for gap in std::mem::take(&mut install.gaps) {
            self.unchecked.extend(self.unchecked.iter().all(|told| told.reason != gap.reason).then_some(gap));
        }
        let upgrade = files.render_upgrade(&call, &install);
        let found = |rendering: Rendering, operation: Option<Operation>| {
            let upgrade = (operation == Some(Operation::Upgrade)).then(|| "upgrade".to_owned());
            let labels: Vec<String> = label.iter().cloned().chain(upgrade).collect();
            let labels = if labels.is_empty() { String::new() } else { format!(" ({})", labels.join(", ")) };
            let Rendering { objects, stand_ins, has_made_up_values, refusal, .. } = rendering;
            let (name, namespace) = (paths::name(&call.chart) + &labels, Some(call.namespace.clone()));
            let provenance = Provenance::Chart { folder: call.chart.clone(), values: values.clone(), exhaustive };
            let release = Some(call.release.clone());
            let is_for_one_operation = operation.is_some();
            let unit = Unit {
                name,
                objects,
                namespace,
                release,
                stand_ins,
                refusal: refusal.filter(|_| operation != Some(Operation::Upgrade)),
                is_for_one_operation,
                is_partial,
                ..Unit::default()
            };
            Found { operation, has_made_up_values, ..Found::new(unit, provenance) }
        };
        self.found.push(found(install, upgrade.as_ref().map(|_| Operation::Install)));
        self.found.extend(upgrade.map(|upgrade| found(upgrade, Some(Operation::Upgrade))));
    }
}

impl Files {
    /// The chart as an upgrade renders it, where that is not what the `install` gave.
    pub fn render_upgrade(&self, call: &ChartRequest, install: &Rendering) -> Option<Rendering> {
        // Charts refuse an upgrade whose passwords they cannot look up, which is no fault of the values.
        let upgrade = || {
            self.render(&ChartRequest { is_upgrade: true, lacks_values: true, as_it_is: false, ..call.clone() }).ok()
        };
        install.reads_operation.then(upgrade).flatten().filter(|upgrade| {
            upgrade.objects.len() != install.objects.len()
                || upgrade.objects.iter().zip(&install.objects).any(|(new, old)| !is_alike(new.value(), old.value()))
        })
    }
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

/// The configured ways to deploy a chart, each with its values files.
pub fn deployments<'a>(
    chart: &'a Path,
    request: &'a Request,
    files: &'a Files,
) -> impl Iterator<Item = (&'a ChartDeployment, Vec<PathBuf>)> {
    let matching =
        request.deployments.iter().filter(|deployment| deployment.charts.matches(chart, files.disk.is_dir(chart)));
    matching.filter_map(|deployment| {
        let values: Vec<PathBuf> =
            deployment.values.iter().flat_map(|pattern| matches(files, &chart.join(pattern))).collect();
        (deployment.values.is_empty() || !values.is_empty()).then_some((deployment, values))
    })
}

/// The files that a path or a glob stands for.
pub fn matches(files: &Files, pattern: &Path) -> Vec<PathBuf> {
    let pattern = paths::absolute(pattern);
    if files.disk.is_file(&pattern) {
        return vec![pattern];
    }
    let folder = pattern.ancestors().find(|folder| files.disk.is_dir(folder)).unwrap_or(&pattern);
    let rest =
        pattern.strip_prefix(folder).ok().and_then(Path::to_str).filter(|rest| rest.contains(['*', '?', '[', '{']));
    let glob = rest.and_then(|rest| GlobBuilder::new(rest).literal_separator(true).build().ok());
    let Some(glob) = glob.map(|glob| glob.compile_matcher()) else { return Vec::new() };
    let mut found = files.admit(folder).map(|_| walk::files_under(&files.disk, folder)).unwrap_or_default();
    found.retain(|file| file.strip_prefix(folder).is_ok_and(|inside| glob.is_match(inside)));
    found
}
