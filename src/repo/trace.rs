//! Leads from a rendered object back to the template, base or patch that a person would edit.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde_json::Value;

use super::chart::{self, Metadata, Origin};
use super::file::File;
use super::file_cache::Files;
use super::helm::Helm;
use super::overlay::Kustomization;
use super::overlay_build::{self, Build};
use super::scope::Filter;
use super::walk::Listing;
use super::{outline, paths};
use crate::manifest::{Depth, FieldPath, Fields, Location, Object, Source};
use crate::model::finding::{Finding, Label};

pub struct Tracer {
    pub files: Arc<Files>,
    helm: &'static Helm,
    overlays: Vec<Overlay>,
    streams: Vec<Arc<Source>>,
    /// The charts that piped text may have come from, with their names.
    nearby: OnceLock<Vec<(String, PathBuf)>>,
    texts: Mutex<HashMap<PathBuf, Option<Arc<Source>>>>,
}

struct Overlay {
    output: Arc<Source>,
    base: PathBuf,
    /// Those that are applied later come first.
    patches: Vec<PathBuf>,
    has_comments: bool,
}

impl Tracer {
    pub fn new(files: Arc<Files>, helm: &'static Helm, streams: Vec<Arc<Source>>) -> Self {
        Self { files, helm, overlays: Vec::new(), streams, nearby: OnceLock::new(), texts: Mutex::default() }
    }

    pub(super) fn add_overlay(&mut self, build: &Build, family: &[&Kustomization]) {
        let output = build.objects.first().and_then(Object::source);
        let mut inputs = family.iter().flat_map(|member| member.resources.iter().chain(&member.patches));
        let has_comments = inputs.any(|file| self.files.get(file, Depth::Skimmed).source.text().contains("waitlint:"));
        self.overlays.extend(output.map(|output| Overlay {
            output: output.clone(),
            base: build.base.clone(),
            has_comments,
            patches: family.iter().flat_map(|member| member.patches.iter().rev()).cloned().collect(),
        }));
    }

    pub fn trace(&self, finding: &mut Finding) {
        for label in std::iter::once(&mut finding.subject).chain(&mut finding.related) {
            self.trace_label(label);
        }
    }

    pub fn trace_label(&self, label: &mut Label) {
        if label.traced.is_none() {
            label.traced = self.in_chart(label).or_else(|| self.in_overlay(label));
        }
    }

    /// Moves a label on a comment of Helm's output to that comment in the template.
    pub fn trace_comment(&self, label: &mut Label) {
        let Some(Origin::Template(file)) = self.origin(&label.object) else { return };
        let Some((comment, template)) = label.traced.as_ref().zip(self.text(&file)) else { return };
        let Some(text) = comment.source.text().get(comment.span.clone()) else { return };
        let near = outline::locate(template.text(), &label.object, &FieldPath::default());
        let found =
            template.text().match_indices(text).map(|(start, _)| start).min_by_key(|start| start.abs_diff(near.start));
        label.traced = Some(Location { span: found.map_or(near, |start| start..start + text.len()), source: template });
    }

    /// The file or, for rendered objects, the chart that an object is deployed from.
    pub fn home(&self, object: &Object) -> Option<PathBuf> {
        let chart = || Some(self.helm.chart_of(object)?.join(chart::CHART_FILE));
        object.source()?.path().map(paths::absolute).or_else(chart)
    }

    pub fn is_piped(&self, object: &Object) -> bool {
        object.source().is_some_and(|source| self.streams.iter().any(|stream| Arc::ptr_eq(stream, source)))
    }

    /// Whether values can change what the object's template gives.
    pub fn depends_on_values(&self, object: &Object) -> bool {
        object.template().is_some()
            && match self.origin(object) {
                Some(Origin::Template(file)) => self.text(&file).is_none_or(|text| text.text().contains("{{")),
                _ => true,
            }
    }

    /// The object as its base file has it, if an overlay built it.
    pub fn base_of(&self, object: &Object) -> Option<Object> {
        let file = self.base_file(object)?;
        let same_kind = file.objects.iter().filter(|base| base.kind() == object.kind());
        // An overlay adds a prefix and a suffix to a name. Only a patch can change it altogether.
        let (namesakes, others): (Vec<&Object>, Vec<&Object>) =
            same_kind.partition(|base| object.name().contains(base.name()));
        let candidates = if namesakes.is_empty() { others } else { namesakes };
        candidates
            .into_iter()
            .rev()
            .max_by_key(|base| (shared_leaves(base.value(), object.value()), base.name().len()))
            .cloned()
    }

    fn base_file(&self, object: &Object) -> Option<Arc<File>> {
        Some(self.files.get(&overlay_build::origin(object, &self.overlay_of(object)?.base)?, Depth::Skimmed))
    }

    /// The base and the patches that an overlay built it from, unless none of its files has a comment for waitlint.
    pub fn commented_inputs(&self, object: &Object) -> Vec<Object> {
        match self.overlay_of(object) {
            Some(overlay) if overlay.has_comments => {
                self.base_of(object).into_iter().chain(self.patches_of(object)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The patch documents that an overlay merged into it, the last one first.
    fn patches_of(&self, object: &Object) -> Vec<Object> {
        let Some((overlay, base)) = self.overlay_of(object).zip(self.base_of(object)) else { return Vec::new() };
        let names =
            |patch: &Object| patch.kind() == object.kind() && [base.name(), object.name()].contains(&patch.name());
        let documents = overlay.patches.iter().flat_map(|file| self.files.get(file, Depth::Skimmed).objects.clone());
        documents.filter(names).collect()
    }

    fn overlay_of(&self, object: &Object) -> Option<&Overlay> {
        let source = object.source()?;
        self.overlays.iter().find(|overlay| Arc::ptr_eq(&overlay.output, source))
    }

    fn in_overlay(&self, label: &Label) -> Option<Location> {
        let Label { object, field, .. } = label;
        let Some(base) = self.base_of(object) else {
            let generator = overlay_build::origin(object, &self.overlay_of(object)?.base)?;
            return Some(Location { source: self.text(&generator)?, span: 0..0 });
        };
        let built = field.find(object.value());
        let wrote = |patch: &Object| field.find(patch.value()).is_some_and(|value| built == Some(value));
        let patch = (!field.0.is_empty() && !wrote(&base)).then(|| self.patches_of(object).into_iter().find(wrote));
        patch.flatten().unwrap_or(base).locate(field)
    }

    fn in_chart(&self, label: &Label) -> Option<Location> {
        match self.origin(&label.object)? {
            Origin::Packed(location) => Some(location),
            Origin::Template(file) => {
                let source = self.text(&file)?;
                Some(Location { span: outline::locate(source.text(), &label.object, &label.field), source })
            }
        }
    }

    fn origin(&self, object: &Object) -> Option<Origin> {
        let template = object.template()?;
        if let Some(chart) = self.helm.chart_of(object) {
            return chart::origin(&chart, template);
        }
        let (name, _) = template.split_once('/').filter(|_| self.is_piped(object))?;
        let charts = self.nearby.get_or_init(nearby_charts).iter().filter(|(own, _)| own == name);
        let mut origins = charts.filter_map(|(_, chart)| chart::origin(chart, template));
        // With two charts of one name, a guess would send the reader to the wrong file half the time.
        origins.next().filter(|_| origins.next().is_none())
    }

    fn text(&self, file: &Path) -> Option<Arc<Source>> {
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        texts.entry(file.to_owned()).or_insert_with(|| Source::from_file(&paths::shown(file)).ok()).clone()
    }
}

/// The charts of the working folder's checkout. Outside one, those a few folders down.
fn nearby_charts() -> Vec<(String, PathBuf)> {
    const REACH: usize = 4;
    let mut listing = Listing::default();
    match paths::checkout(paths::working_folder()) {
        Some(top) => listing.add(top, None, &Filter::default()),
        None => listing.add(paths::working_folder(), Some(REACH), &Filter::default()),
    }
    let charts = listing.files.iter().filter(|file| file.ends_with(chart::CHART_FILE)).filter_map(|file| file.parent());
    charts.map(|chart| (Metadata::of(chart).name().to_owned(), chart.to_owned())).collect()
}

/// How many values two objects have in the same places.
fn shared_leaves(left: &Value, right: &Value) -> usize {
    match left {
        Value::Object(_) => left.entries().map(|(key, value)| shared_leaves(value, &right[key])).sum(),
        Value::Array(items) => items.iter().zip(right.items()).map(|(left, right)| shared_leaves(left, right)).sum(),
        _ => usize::from(left == right),
    }
}
