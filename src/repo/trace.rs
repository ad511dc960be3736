//! Leads from a rendered object back to the template, base or patch that a person would edit.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::chart::outline::{self, Template};
use super::chart::{self, Metadata, Origin};
use super::file_cache::{Files, Place, place_of};
use super::scope::Filter;
use super::walk::Listing;
use super::{kustomize, paths};
use crate::base::memo::Memo;
use crate::manifest::{FieldPath, Location, Object, Source};
use crate::model::finding::{Finding, Label};

pub struct Tracer {
    pub files: Arc<Files>,
    /// By the address of each built object, which the entry keeps from being used again: the patch files that
    /// were applied to it, the last one first.
    patches: HashMap<usize, (Object, Vec<Object>)>,
    streams: Vec<Arc<Source>>,
    /// The charts that piped text may have come from, with their names.
    nearby: OnceLock<Vec<(String, PathBuf)>>,
    templates: Memo<PathBuf, Option<Arc<Template>>>,
}

impl Tracer {
    pub fn new(files: Arc<Files>, streams: Vec<Arc<Source>>) -> Self {
        Self { files, patches: HashMap::default(), streams, nearby: OnceLock::new(), templates: Memo::default() }
    }

    /// Notes which of a build's patches were applied to which of its objects.
    pub(super) fn add_build(&mut self, objects: &[Object], patches: &[Object]) {
        let order: HashMap<Place, usize> =
            patches.iter().enumerate().filter_map(|(index, patch)| Some((place_of(patch)?, index))).collect();
        for object in objects.iter().filter(|_| !order.is_empty()) {
            let mut own: Vec<usize> =
                self.files.patches_of(object).iter().filter_map(|it| order.get(it).copied()).collect();
            own.sort_unstable();
            own.dedup();
            let own = own.into_iter().rev().map(|index| patches[index].clone()).collect();
            self.patches.insert(object.address(), (object.clone(), own));
        }
    }

    pub fn trace(&self, finding: &mut Finding) {
        for label in std::iter::once(&mut finding.subject).chain(&mut finding.related) {
            self.trace_label(label);
        }
    }

    pub fn trace_label(&self, label: &mut Label) {
        if label.traced.is_none() {
            label.traced = self.in_patch(label).or_else(|| self.in_chart(label)).or_else(|| self.in_generator(label));
        }
    }

    /// Moves a label on a comment of Helm's output to that comment in the template.
    pub fn trace_comment(&self, label: &mut Label) {
        let Some(Origin::Template(file)) = self.origin(&label.object) else { return };
        let Some((comment, template)) = label.traced.as_ref().zip(self.template(&file)) else { return };
        let Some(text) = comment.source.text().get(comment.span.clone()) else { return };
        let (near, source) =
            (outline::locate(&template, &label.object, &FieldPath::default()), template.source.clone());
        let found =
            source.text().match_indices(text).map(|(start, _)| start).min_by_key(|start| start.abs_diff(near.start));
        label.traced = Some(Location { span: found.map_or(near, |start| start..start + text.len()), source });
    }

    /// The file or, for rendered objects, the chart that an object is deployed from.
    pub fn home(&self, object: &Object) -> Option<PathBuf> {
        let chart = || Some(self.files.chart_of(object)?.join(chart::CHART_FILE));
        object.source()?.path().map(paths::absolute).or_else(chart)
    }

    pub fn is_piped(&self, object: &Object) -> bool {
        object.source().is_some_and(|source| self.streams.iter().any(|stream| Arc::ptr_eq(stream, source)))
    }

    /// Whether values can change what the object's template gives.
    pub fn depends_on_values(&self, object: &Object) -> bool {
        object.template().is_some()
            && match self.origin(object) {
                Some(Origin::Template(file)) => self.template(&file).is_none_or(|it| it.source.text().contains("{{")),
                _ => true,
            }
    }

    /// The object as its base file has it, if an overlay built it.
    pub fn base_of(&self, object: &Object) -> Option<Object> {
        self.files.as_written(object)
    }

    /// The patch files that were applied to it, the last one first. Their comments are the object's too.
    pub fn commented_inputs(&self, object: &Object) -> Vec<Object> {
        self.patches.get(&object.address()).map(|(_, patches)| patches.clone()).unwrap_or_default()
    }

    fn in_patch(&self, Label { object, field, .. }: &Label) -> Option<Location> {
        let (_, patches) = self.patches.get(&object.address()).filter(|_| !field.0.is_empty())?;
        let built = field.find(object.value())?;
        let wrote = |written: &Object| field.find(written.value()) == Some(built);
        let patch = patches.iter().find(|patch| wrote(patch))?;
        patch.locate(field).filter(|_| !self.base_of(object).is_some_and(|base| wrote(&base)))
    }

    fn in_generator(&self, label: &Label) -> Option<Location> {
        let source = label.object.source().filter(|source| source.path().is_none() && !self.is_piped(&label.object))?;
        let file = Some(Path::new(source.name())).filter(|file| kustomize::is_kustomization_name(file))?;
        Some(Location { source: self.files.source(file).ok()?, span: 0..0 })
    }

    fn in_chart(&self, label: &Label) -> Option<Location> {
        match self.origin(&label.object)? {
            Origin::Packed(location) => Some(location),
            Origin::Template(file) => {
                let template = self.template(&file)?;
                let span = outline::locate(&template, &label.object, &label.field);
                Some(Location { source: template.source.clone(), span })
            }
        }
    }

    fn origin(&self, object: &Object) -> Option<Origin> {
        let template = object.template()?;
        if let Some(chart) = self.files.chart_of(object) {
            return self.files.origin(&chart, template);
        }
        let (name, _) = template.split_once('/').filter(|_| self.is_piped(object))?;
        let charts = self.nearby.get_or_init(|| nearby_charts(&self.files)).iter().filter(|(own, _)| own == name);
        let mut origins = charts.filter_map(|(_, chart)| self.files.origin(chart, template));
        // With two charts of one name, a guess would send the reader to the wrong file half the time.
        origins.next().filter(|_| origins.next().is_none())
    }

    fn template(&self, file: &Path) -> Option<Arc<Template>> {
        self.templates.get(file, || Some(Arc::new(Template::new(self.files.source(file).ok()?))))
    }
}

/// The charts of the working folder's checkout. Outside one, those a few folders down.
fn nearby_charts(files: &Files) -> Vec<(String, PathBuf)> {
    const REACH: usize = 4;
    let mut listing = Listing::default();
    match paths::checkout(paths::working_folder()) {
        Some(top) => listing.add(&files.disk, top, None, &Filter::default()),
        None => listing.add(&files.disk, paths::working_folder(), Some(REACH), &Filter::default()),
    }
    let charts = listing.files.iter().filter(|file| file.ends_with(chart::CHART_FILE)).filter_map(|file| file.parent());
    charts.map(|chart| (Metadata::of(files, chart).name().to_owned(), chart.to_owned())).collect()
}
