//! Reads a chart with its dependencies and values, and says what can be told from their text without running Helm.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use memchr::memmem;

use super::dependencies::{MissingDependency, load_chart};
use super::helpers::ChartHelpers;
use super::packed::PackedChart;
use crate::base::disk::Refusal;
use crate::base::memo::Memo;
use crate::model::gap::{Cause, Gap, Loss};
use crate::render::{ChartRecipe, RemoteChart, Renderer, ValuesFile};
use crate::source::{Read, paths};

/// The outcome of reading a chart, and what that read.
pub type ReadChart = (Result<Arc<LoadedChart>, Gap>, Arc<[Read]>);

/// A chart in memory that Helm can load. Many releases may share one.
pub struct LoadedChart {
    pub packed: Arc<PackedChart>,
    /// For the files that were left out.
    pub gaps: Vec<Gap>,
    pub missing: Vec<MissingDependency>,
    /// Dependencies that a chart of the checkout stands in for, though its version is another.
    pub namesakes: Vec<String>,
    pub(super) helpers: OnceLock<ChartHelpers>,
    pub(super) kinds: OnceLock<HashSet<String>>,
    pub(super) mentioned: Memo<String, bool>,
}

impl LoadedChart {
    fn files(&self) -> impl Iterator<Item = (&String, &Arc<[u8]>)> {
        self.packed.bundle.family().into_iter().flat_map(|chart| &chart.files)
    }

    /// The chart as this release hands it to Helm.
    pub fn packed_for(&self, recipe: &ChartRecipe) -> Arc<PackedChart> {
        if !recipe.drops_defaults {
            return self.packed.clone();
        }
        let mut bundle = self.packed.bundle.clone();
        bundle.files.remove("values.yaml");
        PackedChart::new(bundle)
    }

    /// The text at a path from Helm's output.
    pub fn template(&self, path: &str) -> Option<&str> {
        let (subcharts, name) = self.packed.bundle.route(path)?;
        let holder = subcharts.into_iter().fold(&self.packed.bundle, |chart, position| &chart.subcharts[position].1);
        str::from_utf8(holder.files.get(name)?).ok()
    }

    /// See [`ChartHelpers::reached_from`].
    pub fn reached_from<'a>(&'a self, template: &'a str) -> Vec<&'a str> {
        self.helpers.get_or_init(|| ChartHelpers::of(&self.packed.bundle)).reached_from(template)
    }

    pub fn templates_mention(&self, text: &str) -> bool {
        let family = self.packed.bundle.family();
        family.iter().flat_map(|chart| chart.templates()).any(|(_, template)| template.contains(text))
    }

    /// Whether any file that Helm may render or read has this text. Documentation and CRDs are not searched.
    fn mentions(&self, text: &str) -> bool {
        self.mentioned.get(text, || {
            let finder = memmem::Finder::new(text);
            let mut files = self.files().filter(|(name, _)| !name.starts_with("crds/") && !name.ends_with(".md"));
            files.any(|(_, bytes)| finder.find(bytes).is_some())
        })
    }

    /// The value of each `kind` that starts a line or stands near an `apiVersion`. It is empty where a template gives it.
    fn kinds(&self) -> &HashSet<String> {
        const NEAR: usize = 100;
        self.kinds.get_or_init(|| {
            let mut kinds = HashSet::default();
            for (_, bytes) in self.files().filter(|(name, _)| !name.ends_with(".md")) {
                for start in memmem::find_iter(bytes, "kind:").chain(memmem::find_iter(bytes, "kind\":")) {
                    let around = &bytes[start.saturating_sub(NEAR)..bytes.len().min(start + NEAR)];
                    let mut value =
                        bytes[start + "kind".len()..].iter().skip_while(|byte| b": \"'".contains(byte)).peekable();
                    let is_of_object =
                        start == 0 || bytes[start - 1] == b'\n' || memmem::find(around, b"apiVersion").is_some();
                    if is_of_object && value.peek().is_some_and(|byte| !byte.is_ascii_whitespace()) {
                        kinds.insert(
                            value.map(|&byte| char::from(byte)).take_while(char::is_ascii_alphanumeric).collect(),
                        );
                    }
                }
            }
            kinds
        })
    }

    /// The served API versions that its templates may ask about. Helm is given no others, so that a new CRD does not
    /// outdate every cached render. A helper or a value may hold the name, so any mention of its group counts.
    pub fn api_versions<'a>(&self, served: impl Iterator<Item = &'a String>) -> Vec<String> {
        if !self.templates_mention("APIVersions") {
            return Vec::new();
        }
        served.filter(|version| self.mentions(version.split('/').next().unwrap_or_default())).cloned().collect()
    }
}

/// What a recipe gives Helm, as far as it is on disk.
pub struct ChartContents {
    pub(super) chart: Result<(PathBuf, Arc<LoadedChart>), Gap>,
    /// The text of each values file, and then of the inline values.
    pub(super) values: Vec<String>,
    /// For values files that are missing.
    pub(super) gaps: Vec<Gap>,
    /// The name, namespace and `--set` values of the release.
    arguments: String,
    /// Set while the chart has yet to be downloaded.
    unfetched: Option<RemoteChart>,
    pub reads: Vec<Read>,
}

impl ChartContents {
    /// A remote chart that is not in the cache is downloaded only if `may_fetch`, and if the run allows that.
    pub fn of(renderer: &Renderer, recipe: &ChartRecipe, may_fetch: bool) -> Self {
        let own = renderer.recording();
        let chart = locate(&own, recipe, may_fetch).and_then(|path| Ok((path.clone(), load(&own, &path)?)));
        let (mut values, mut gaps) = (Vec::new(), Vec::new());
        for file in &recipe.value_files {
            match values_in(&own, file, chart.as_ref().ok().map(|(_, chart)| &**chart)) {
                Ok(text) => values.extend(text),
                Err(gap) => gaps.push(gap),
            }
        }
        if recipe.values.as_object().is_some_and(|values| !values.is_empty()) {
            values.push(recipe.values.to_string());
        }
        let words = [&recipe.release, &recipe.namespace].into_iter().chain(&recipe.set).chain(&recipe.set_string);
        let arguments = words.map(String::as_str).collect::<Vec<_>>().join(" ");
        let reads = own.files.reads();
        renderer.files.record(reads.iter().cloned());
        let unfetched = recipe.remote.clone().filter(|_| chart.is_err());
        Self { chart, values, gaps, arguments, unfetched, reads }
    }

    fn loaded(&self) -> Option<&LoadedChart> {
        self.chart.as_ref().ok().map(|(_, chart)| &**chart)
    }

    /// Whether the chart has yet to be downloaded, or cannot be read, so that only its values are known.
    pub fn is_unseen(&self) -> bool {
        self.chart.is_err()
    }

    fn values_mention(&self, text: &str) -> bool {
        self.values.iter().chain([&self.arguments]).any(|values| values.contains(text))
    }

    /// Whether the chart's output may hold this text. A name that a template puts together is not found.
    pub fn mentions(&self, text: &str) -> bool {
        self.values_mention(text) || self.loaded().is_some_and(|chart| chart.mentions(text))
    }

    /// Whether the chart's output may hold an object of this kind.
    pub fn may_write(&self, kind: &str) -> bool {
        let is_templated = |chart: &LoadedChart| chart.kinds().contains("") && chart.mentions(&format!(": {kind}\n"));
        self.loaded().is_some_and(|chart| chart.kinds().contains(kind) || is_templated(chart))
            || [format!("kind: {kind}"), format!("\"kind\":\"{kind}\"")].iter().any(|text| self.values_mention(text))
    }

    /// Whether the chart's output may hold a CRD of this group.
    pub fn may_define(&self, group: &str) -> bool {
        if self.unfetched.as_ref().is_some_and(|chart| chart.is_named_after(group)) {
            return true;
        }
        let finder = memmem::Finder::new(group);
        let has_group = |chart: &LoadedChart| chart.files().any(|(_, bytes)| finder.find(bytes).is_some());
        self.may_write("CustomResourceDefinition") && (self.loaded().is_some_and(has_group) || self.mentions(group))
    }
}

fn locate(renderer: &Renderer, recipe: &ChartRecipe, may_fetch: bool) -> Result<PathBuf, Gap> {
    let (settings, files) = (&renderer.settings, &renderer.files);
    let Some(remote) = &recipe.remote else { return Ok(files.real(&recipe.chart)) };
    match settings.mapped(remote) {
        Some(mapped) => Ok(files.real(mapped)),
        None if may_fetch && !remote.repository.is_empty() => {
            settings.downloads.chart(remote).map_err(|failure| remote.gap(failure))
        }
        None => settings.downloads.cached_chart(remote).ok_or_else(|| remote.gap(None)),
    }
}

fn load(renderer: &Renderer, path: &Path) -> Result<Arc<LoadedChart>, Gap> {
    let (chart, reads) = renderer.charts.get(path, || {
        let files = renderer.files.recording();
        let chart = load_chart(&files, &renderer.settings, path).map(Arc::new);
        let unrecorded = renderer.files.recording();
        // A read of a folder stands for those of the files in it, but not for where a link there leads.
        let is_implied = |read: &Read| {
            read.path() != path && read.path().starts_with(path) && unrecorded.real(read.path()) == read.path()
        };
        (chart, files.reads().into_iter().filter(|read| !is_implied(read)).collect())
    });
    renderer.files.record(reads.iter().cloned());
    chart
}

fn values_in(renderer: &Renderer, file: &ValuesFile, chart: Option<&LoadedChart>) -> Result<Option<String>, Gap> {
    match (file, chart) {
        (ValuesFile::InCheckout(file), _) => {
            let is_remote = matches!(renderer.files.admit(file), Err(Refusal::Outside));
            let cause = if is_remote { Cause::Remote } else { Cause::Values };
            let source = renderer.files.source(file).map_err(|reason| Gap::new(cause, reason))?;
            Ok(Some(source.text().to_owned()))
        }
        (ValuesFile::InChart { .. }, None) => Ok(None),
        (ValuesFile::InChart { name, is_optional }, Some(chart)) => {
            let bytes = name.to_str().and_then(|name| chart.packed.bundle.files.get(name));
            if bytes.is_none() && !is_optional {
                let reason = format!("it is judged without {}, which its chart lacks", paths::name(name));
                return Err(Gap::values(reason).losing(Loss::Values));
            }
            Ok(bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
        }
    }
}
