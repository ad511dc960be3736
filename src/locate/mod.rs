//! The place of a finding, and of its fix: the template, base or patch that a person would edit.

mod fixes;
mod owner_fixes;
mod owner_trials;
mod release;
mod template;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use fixes::{editable, place_fixes};
use foldhash::HashMap;

use self::release::ChartRelease;
use self::template::Template;
use crate::base::disk::Walk;
use crate::base::memo::Memo;
use crate::deploys::{Deploy, DeployId, Repository};
use crate::manifest::{FieldPath, Location, Object, Step};
use crate::model::finding::{Finding, Label};
use crate::model::release::Operation;
use crate::render::chart::{self, ChartMetadata, TemplateOrigin};
use crate::render::kustomize;
use crate::source::{Snapshot, paths, walk};

/// A finding, with the deploy that has it.
pub struct DeployFinding<'a> {
    pub finding: Finding,
    /// `None` for a finding on an ignore, which may serve many deploys.
    pub id: Option<&'a DeployId>,
    /// `None` unless it was found among the deploy's objects.
    pub deploy: Option<&'a Deploy>,
    /// Present where the deploy was judged only as an install, or only as an upgrade.
    pub rendered_for: Option<Operation>,
}

pub struct Locator<'a> {
    pub repository: &'a Repository,
    files: &'a Snapshot,
    /// By the address of each patched object, the patch files that were applied to it, the last one first.
    patches: HashMap<usize, Vec<Object>>,
    /// The charts that piped text may have come from, with their names.
    nearby: OnceLock<Vec<(String, PathBuf)>>,
    deploys: Vec<&'a Deploy>,
    /// By the address of each output of a downloaded or packed chart.
    releases: OnceLock<HashMap<usize, ChartRelease>>,
    origins: Memo<(PathBuf, String), Option<TemplateOrigin>>,
    templates: Memo<PathBuf, Option<Arc<Template>>>,
}

/// The file that a label points into, as an absolute path.
pub fn file_of(label: &Label) -> Option<PathBuf> {
    let source = label.traced.as_ref().map(|location| &location.source).or(label.object.source())?;
    source.path().map(paths::absolute)
}

impl<'a> Locator<'a> {
    pub fn new(repository: &'a Repository, deploys: &[&'a Deploy]) -> Self {
        let mut patches = HashMap::default();
        for rendered in deploys.iter().map(|deploy| &deploy.rendered).filter(|it| !it.patches.is_empty()) {
            patches
                .extend(rendered.objects.iter().map(|it| (it.address(), rendered.patches_of(it).cloned().collect())));
        }
        let (nearby, releases, origins, templates) = Default::default();
        Self {
            repository,
            files: &repository.files,
            patches,
            nearby,
            deploys: deploys.to_vec(),
            releases,
            origins,
            templates,
        }
    }

    /// The files that the labels of a traced finding lie in or are deployed from.
    pub fn files_of(&self, finding: &Finding) -> Vec<PathBuf> {
        let labels = finding.labels();
        labels.flat_map(|label| file_of(label).into_iter().chain(self.home(&label.object))).collect()
    }

    pub fn trace(&self, finding: &mut Finding) {
        for label in std::iter::once(&mut finding.subject).chain(&mut finding.related) {
            self.trace_label(label);
        }
    }

    pub fn trace_label(&self, label: &mut Label) {
        if label.traced.is_none() {
            label.traced = self.in_patch(label);
        }
        if label.traced.is_none() && !self.trace_to_release(label) {
            label.traced = self.in_chart(label).or_else(|| self.in_generator(label));
        }
    }

    /// Moves a label on a comment of Helm's output to that comment in the template.
    pub fn trace_comment(&self, label: &mut Label) {
        let Some(TemplateOrigin::Template(file)) = self.origin(&label.object) else { return };
        let Some((comment, template)) = label.traced.as_ref().zip(self.template(&file)) else { return };
        let Some(text) = comment.source.text().get(comment.span.clone()) else { return };
        let (near, source) =
            (template::locate(&template, &label.object, &FieldPath::default()), template.source.clone());
        let found =
            source.text().match_indices(text).map(|(start, _)| start).min_by_key(|start| start.abs_diff(near.start));
        label.traced = Some(Location { span: found.map_or(near, |start| start..start + text.len()), source });
    }

    /// The file or, for rendered objects, the chart that an object is deployed from.
    pub fn home(&self, object: &Object) -> Option<PathBuf> {
        let chart = || Some(object.source()?.chart()?.join(chart::CHART_FILE));
        object.source()?.path().map(paths::absolute).or_else(chart)
    }

    /// Whether values can change what the object's template gives.
    pub fn depends_on_values(&self, object: &Object) -> bool {
        object.template().is_some()
            && match self.origin(object) {
                Some(TemplateOrigin::Template(file)) => {
                    self.template(&file).is_none_or(|it| it.source.text().contains("{{"))
                }
                _ => true,
            }
    }

    /// The patch files that were applied to an object, the last one first. Their comments are the object's too.
    pub fn patches_of(&self, object: &Object) -> &[Object] {
        self.patches.get(&object.address()).map_or(&[], Vec::as_slice)
    }

    fn in_patch(&self, Label { object, field, .. }: &Label) -> Option<Location> {
        let patches = self.patches.get(&object.address()).filter(|_| !field.0.is_empty())?;
        let built = field.find(object.value())?;
        let wrote = |written: &Object| field.find(written.value()) == Some(built);
        let patch = patches.iter().find(|patch| wrote(patch))?;
        patch.locate(field).filter(|_| !self.files.as_written(object).is_some_and(|base| wrote(&base)))
    }

    fn in_generator(&self, label: &Label) -> Option<Location> {
        let source = label
            .object
            .source()
            .filter(|source| source.path().is_none() && !self.repository.is_piped(&label.object))?;
        let file = Some(Path::new(source.name())).filter(|file| kustomize::is_kustomization_name(file))?;
        let source = self.files.source(&paths::absolute(file)).ok()?;
        // A key of generated data is named after its file, or is written in a literal.
        let span = match &label.field.0[..] {
            [Step::Key(section), Step::Key(key), ..] if section == "data" => {
                source.text().find(key.as_str()).map(|start| start..start + key.len())
            }
            _ => None,
        };
        Some(Location { span: span.unwrap_or(0..0), source })
    }

    fn in_chart(&self, label: &Label) -> Option<Location> {
        match self.origin(&label.object)? {
            TemplateOrigin::Packed(location) => Some(location),
            TemplateOrigin::Template(file) => {
                let template = self.template(&file)?;
                let span = template::locate(&template, &label.object, &label.field);
                Some(Location { source: template.source.clone(), span })
            }
        }
    }

    fn origin(&self, object: &Object) -> Option<TemplateOrigin> {
        let template = object.template()?;
        let origin = |chart: &Path| {
            self.origins.get(&(chart.to_owned(), template.to_owned()), || chart::origin(self.files, chart, template))
        };
        if let Some(chart) = object.source()?.chart() {
            return origin(chart);
        }
        let (name, _) = template.split_once('/').filter(|_| self.repository.is_piped(object))?;
        let charts = self.nearby.get_or_init(|| nearby_charts(self.files)).iter().filter(|(own, _)| own == name);
        let mut origins = charts.filter_map(|(_, chart)| origin(chart));
        // With two charts of one name, a guess would send the reader to the wrong file half the time.
        origins.next().filter(|_| origins.next().is_none())
    }

    fn template(&self, file: &Path) -> Option<Arc<Template>> {
        self.templates.get(file, || Some(Arc::new(Template::new(self.files.source(file).ok()?))))
    }
}

/// The charts of the working folder's checkout. Outside one, those a few folders down.
fn nearby_charts(files: &Snapshot) -> Vec<(String, PathBuf)> {
    const MAX_DEPTH: usize = 4;
    let working = paths::working_folder();
    let (top, depth) = paths::checkout(working).map_or((working, MAX_DEPTH), |top| (top, usize::MAX));
    let admits = |path: &Path, _| !path.ends_with("node_modules");
    let entries = Walk { depth, admits: &admits, ..walk::unignored(top) }.run(files.disk_below(top), top).entries;
    let charts =
        entries.iter().filter(|(file, _)| file.ends_with(chart::CHART_FILE)).filter_map(|(file, _)| file.parent());
    charts.map(|chart| (ChartMetadata::of(files, chart).name().to_owned(), chart.to_owned())).collect()
}
