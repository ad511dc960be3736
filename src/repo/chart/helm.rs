//! Renders charts with the user's `helm`, and remembers which chart gave which output.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::bundle::Bundle;
use super::dependencies::{Complete, Missing};
use super::parcel::Parcel;
use super::stand_ins::Repairs;
use super::{CHART_FILE, Origin, capabilities};
use crate::base::disk::Refusal;
use crate::base::memo::Memo;
use crate::manifest::{Object, Source};
use crate::model::unchecked::{Cause, Unchecked};
use crate::repo::chart_request::{ChartRequest, Rendering};
use crate::repo::fetch::RemoteChart;
use crate::repo::file_cache::{Files, shown};
use crate::repo::tool::{CHART, FOLDER, Failure, Job, Tool};
use crate::repo::{Request, paths};

/// What holds for every chart of a run, and what is known of each.
#[derive(Default)]
pub struct ChartCache {
    /// From `gitops.charts`.
    mappings: BTreeMap<String, PathBuf>,
    kube_version: Option<String>,
    /// From the command line, which are passed whether or not a chart seems to ask.
    stated_api_versions: Vec<String>,
    /// Each `GROUP/VERSION` and `GROUP/VERSION/Kind` that the cluster is known to serve.
    pub api_versions: OnceLock<BTreeSet<String>>,
    loaded: Memo<PathBuf, Result<Arc<Loaded>, Unchecked>>,
    /// The paths that each chart was put together from.
    sought: Memo<PathBuf, Arc<[PathBuf]>>,
    renderings: Memo<ChartRequest, Result<Rendering, Unchecked>>,
    /// By the address of the output, which the entry keeps from being used again.
    rendered: Memo<usize, (Arc<Source>, PathBuf)>,
    origins: Memo<(PathBuf, String), Option<Origin>>,
}

struct Loaded {
    chart: Complete,
    parcel: Arc<Parcel>,
    /// Only those that it may ask about, so that a new CRD does not outdate every cached render.
    api_versions: Vec<String>,
    reads_operation: bool,
}

impl ChartCache {
    pub fn new(request: &Request) -> Self {
        let (mappings, kube_version) = (request.gitops.charts.clone(), request.kube_version.clone());
        Self { mappings, kube_version, stated_api_versions: request.api_versions.clone(), ..Self::default() }
    }

    pub fn mapped(&self, chart: &RemoteChart) -> Option<&PathBuf> {
        self.mappings.get(&chart.url()).or(self.mappings.get(&chart.name))
    }
}

impl Files {
    /// The folder or archive that an object was rendered from.
    pub fn chart_of(&self, object: &Object) -> Option<PathBuf> {
        self.charts.rendered.peek(&Arc::as_ptr(object.source()?).addr()).map(|(_, chart)| chart)
    }

    /// Where a person would edit what Helm attributes to a template of `chart`.
    pub fn origin(&self, chart: &Path, template: &str) -> Option<Origin> {
        self.charts.origins.get(&(chart.to_owned(), template.to_owned()), || super::origin(self, chart, template))
    }

    /// What a template gives with these values, as the only one of a chart. Nothing stands in for anything.
    pub fn evaluate(&self, template: &str, values: &Value) -> Result<Vec<Object>, Unchecked> {
        let mut bundle = Bundle::default();
        bundle.put(CHART_FILE, "{apiVersion: v2, name: set, version: 0.0.0}");
        bundle.put("templates/it.yaml", template);
        let request = ChartRequest { release: "set".to_owned(), values: values.clone(), ..ChartRequest::default() };
        let job = self.job(&request, Parcel::new(bundle), &[])?;
        self.tools.objects(Tool::Helm, &job, "a template's output").map_err(|failure| unchecked(&request, failure))
    }

    /// Frees the copy of a chart that is unlikely to be rendered again.
    pub fn unload(&self, chart: &Path) {
        self.charts.loaded.remove(&self.real(chart));
    }

    fn load(&self, path: &Path) -> Result<Arc<Loaded>, Unchecked> {
        self.charts.loaded.get(path, || {
            let chart = Complete::load(self, path)?;
            self.charts.sought.set(path.to_owned(), chart.sought.as_slice().into());
            let family = chart.bundle.family();
            let templates = || family.iter().flat_map(|chart| chart.templates()).map(|(_, text)| text);
            let asks = templates().any(|text| text.contains("APIVersions"));
            // The name may reach the question through a helper or a value, so any mention of its group counts.
            let mentions = |group: &str| {
                let files = family.iter().flat_map(|chart| &chart.files).filter(|(name, _)| !name.starts_with("crds/"));
                files.into_iter().any(|(_, bytes)| memchr::memmem::find(bytes, group.as_bytes()).is_some())
            };
            let known = self.charts.api_versions.get().filter(|_| asks).into_iter().flatten();
            let mut groups: BTreeMap<&str, bool> = BTreeMap::new();
            let api_versions = known.filter(|version| {
                let group = version.split('/').next().unwrap_or_default();
                *groups.entry(group).or_insert_with(|| mentions(group))
            });
            let api_versions = api_versions.chain(&self.charts.stated_api_versions).cloned().collect();
            let reads_operation = templates().any(|text| text.contains(".IsUpgrade") || text.contains(".IsInstall"));
            Ok(Arc::new(Loaded { parcel: Parcel::new(chart.bundle.clone()), api_versions, reads_operation, chart }))
        })
    }

    fn job(&self, request: &ChartRequest, chart: Arc<Parcel>, api_versions: &[String]) -> Result<Job, Unchecked> {
        let mut values = Vec::new();
        for file in &request.value_files {
            let is_remote = self.admit(file).is_err_and(|refusal| matches!(*refusal, Refusal::Outside));
            let cause = if is_remote { Cause::Remote } else { Cause::Values };
            let source = self.source(file).map_err(|reason| Unchecked::new(cause, shown(&request.chart), reason))?;
            values.push(source.text().to_owned());
        }
        values.extend(request.values.as_object().filter(|it| !it.is_empty()).map(|_| request.values.to_string()));
        let mut job = Job { chart: Some(chart), files: Vec::new(), arguments: vec!["template".to_owned()] };
        let mut flag = |name: &str, value: &str| job.arguments.push(format!("--{name}={value}"));
        flag("namespace", if request.namespace.is_empty() { "default" } else { &request.namespace });
        flag("include-crds", &request.include_crds.to_string());
        flag("is-upgrade", &request.is_upgrade.to_string());
        let kube_version = request.kube_version.as_deref().or(self.charts.kube_version.as_deref());
        kube_version.into_iter().for_each(|version| flag("kube-version", version));
        flag("api-versions", &capabilities::built_in(kube_version).join(","));
        api_versions.iter().chain(&request.api_versions).for_each(|version| flag("api-versions", version));
        // Helm reads this flag as a line of CSV.
        (0..values.len()).for_each(|index| flag("values", &format!("\"{FOLDER}/values-{index}.yaml\"")));
        request.set.iter().for_each(|value| flag("set", value));
        request.set_string.iter().for_each(|value| flag("set-string", value));
        job.arguments.extend(["--".to_owned(), request.release.clone(), format!("{FOLDER}/{CHART}")]);
        let named =
            values.iter().enumerate().map(|(index, text)| (format!("values-{index}.yaml"), text.as_bytes().into()));
        job.files.extend(named);
        Ok(job)
    }
}

impl Files {
    pub fn render(&self, request: &ChartRequest) -> Result<Rendering, Unchecked> {
        let path = self.real(&request.chart);
        let render = || self.as_today(request, &path).unwrap_or_else(|| self.render_anew(request, &path));
        let rendering = self.charts.renderings.get(request, render)?;
        if let Some(source) = rendering.objects.first().and_then(Object::source) {
            self.charts.rendered.set(Arc::as_ptr(source).addr(), (source.clone(), path));
        }
        Ok(rendering)
    }

    /// What the same request gave for today's files, if nothing that bears on it has changed.
    fn as_today(&self, request: &ChartRequest, chart: &Path) -> Option<Result<Rendering, Unchecked>> {
        let (theirs, ours) = (&self.today_with_same_settings()?.charts, &self.charts);
        let sought = theirs.sought.peek(chart)?;
        let mut paths = sought.iter().chain(&request.value_files).chain([&request.chart]);
        let is_same = (&theirs.mappings, &theirs.api_versions) == (&ours.mappings, &ours.api_versions)
            && paths.all(|path| self.today_for(path).is_some());
        is_same.then(|| theirs.renderings.peek(request))?
    }

    fn render_anew(&self, request: &ChartRequest, path: &Path) -> Result<Rendering, Unchecked> {
        let loaded = self.load(path)?;
        let name = match request.value_files.last() {
            Some(file) => format!("{} ({})", shown(path), shown(&paths::absolute(file))),
            None => shown(path),
        };
        let mut job = self.job(request, loaded.parcel.clone(), &loaded.api_versions)?;
        let mut repairs = Repairs::new(loaded.chart.bundle.clone());
        let mut objects = loop {
            match self.tools.objects(Tool::Helm, &job, &name) {
                Ok(objects) => break objects,
                Err(Failure::Refused(said)) if !request.as_it_is && repairs.answer(&said, request) => {
                    job.chart = Some(Parcel::new(repairs.bundle.clone()));
                }
                Err(failure) => return Err(unchecked(request, failure)),
            }
        };
        let missing = loaded.chart.take_missing(&mut objects);
        let has_made_up_values = !repairs.stand_ins.is_empty();
        let mut stand_ins = repairs.stand_ins;
        let replaced = missing.iter().map(|missing| &missing.name).chain(&loaded.chart.namesakes);
        stand_ins.extend(replaced.map(|name| format!("its dependency {name}")));
        stand_ins.extend(loaded.chart.gaps.iter().map(|gap| gap.path.clone()));
        let mut gaps = loaded.chart.gaps.clone();
        let refusal = repairs.refusal.clone().filter(|_| missing.is_empty());
        match (repairs.loss, repairs.refusal) {
            // What a missing library would have defined is no further news.
            (None | Some((Cause::Values, _)), _) if !missing.is_empty() => {}
            (Some((cause, said)), _) => gaps.push(refused(request, cause, "Helm cannot render all of it", &said)),
            (None, Some(said)) if !request.lacks_values => {
                gaps.push(refused(request, Cause::Values, "it is judged with stand-ins, as Helm refuses it", &said));
            }
            (None, _) => {}
        }
        gaps.extend(without(path, &missing));
        Ok(Rendering { objects, stand_ins, has_made_up_values, refusal, gaps, reads_operation: loaded.reads_operation })
    }

    /// The template behind an object that [`Files::render`] gave, if it is a file on disk.
    pub fn template_of(&self, object: &Object) -> Option<PathBuf> {
        match self.origin(&self.chart_of(object)?, object.template()?)? {
            Origin::Template(file) => Some(paths::shown(&file)),
            Origin::Packed(_) => None,
        }
    }
}

fn without(chart: &Path, missing: &[&Missing]) -> Option<Unchecked> {
    let named = |missing: &&Missing| match &missing.failure {
        Some(failure) => format!("{} ({failure})", missing.name),
        None => missing.name.clone(),
    };
    let names: Vec<String> = missing.iter().map(named).collect();
    let reason = format!("it is judged without its dependencies: {}", names.join(", "));
    let cure = format!("run with --fetch-charts, or helm dependency build {}", paths::quoted(chart));
    (!missing.is_empty()).then(|| Unchecked::new(Cause::Remote, shown(chart), reason).cure(cure))
}

fn unchecked(request: &ChartRequest, failure: Failure) -> Unchecked {
    let unsupported = |reason: &str| Unchecked::new(Cause::Unsupported, shown(&request.chart), reason);
    match failure {
        Failure::NotInstalled => unsupported("`helm` is not on PATH").cure("install Helm 3 or Helm 4"),
        Failure::Interrupted { reason, cure } => Unchecked { cure: cure.map(str::to_owned), ..unsupported(&reason) },
        Failure::Refused(said) => refused(request, Cause::Malformed, "Helm cannot render it", &said),
    }
}

fn refused(request: &ChartRequest, cause: Cause, what: &str, said: &str) -> Unchecked {
    const LONGEST: usize = 600;
    let word = paths::quoted(&request.chart);
    let files = || request.value_files.iter().map(|file| paths::absolute(file));
    let cure = if cause == Cause::Values {
        format!("give the values with `waitlint check {word} --values FILE`, or under `charts` in .waitlint.yaml")
    } else {
        let values: String = files().map(|file| format!(" --values {}", paths::quoted(&file))).collect();
        format!("helm template {word}{values} --debug")
    };
    let with = files().next_back().map(|file| format!(" with {}", shown(&file))).unwrap_or_default();
    let said =
        said.char_indices().nth(LONGEST).map_or_else(|| said.to_owned(), |(end, _)| format!("{}…", &said[..end]));
    Unchecked::new(cause, shown(&request.chart), format!("{what}{with}: {said}")).cure(cure)
}
