//! The checkout, and all that is worth working out just once for its trees.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::Gap;
use crate::base::memo::Memo;
use crate::manifest::Object;
use crate::model::unchecked::Unchecked;
use crate::repo::file_cache::Files;
use crate::repo::kustomize::Build;
use crate::repo::tree::checkout::Checkout;
use crate::repo::tree::cluster::Readable;
use crate::repo::tree::owner::Key;
use crate::repo::tree::{ChartRequest, Options, Rendering};

/// The arguments of [`crate::repo::kustomize::build`].
type BuildRequest = (PathBuf, Option<Vec<PathBuf>>, Value);

pub struct Context {
    pub options: Options,
    pub files: Arc<Files>,
    pub checkout: Checkout,
    /// The checkout's manifests.
    pub written: Vec<(PathBuf, Arc<[Object]>)>,
    /// Those of `written` that an owner may read.
    pub readable: Readable,
    pub(super) builds: Memo<BuildRequest, Arc<Build>>,
    renders: Memo<ChartRequest, Result<Arc<Rendering>, Unchecked>>,
    evaluations: Memo<(String, Value), Result<Object, Gap>>,
}

impl Context {
    pub fn new(options: Options, files: Arc<Files>) -> Self {
        Self {
            checkout: Checkout::new(&options.root, options.sources.values()),
            files,
            options,
            written: Vec::new(),
            readable: Readable::default(),
            builds: Memo::default(),
            renders: Memo::default(),
            evaluations: Memo::default(),
        }
    }

    /// The file or the template that an object comes from.
    pub fn written_in(&self, object: &Object) -> Option<PathBuf> {
        self.files.path_of(object).or_else(|| self.files.admit(&self.files.template_of(object)?).ok())
    }

    /// The object as it stands in its file, which for a rendered one must be a template with no action. What a set
    /// makes stands nowhere, though it has the set's origin.
    pub fn as_written(&self, object: &Object) -> Option<Object> {
        if self.files.path_of(object).is_some() {
            return self.files.as_written(object).filter(|written| written.kind() == object.kind());
        }
        let template = self.written_in(object)?;
        self.files.source(&template).ok().filter(|source| !source.text().contains("{{"))?;
        let written = self.files.manifest(&template).ok()?;
        let mut same = written.iter().filter(|written| Key::of(written, None) == Key::of(object, None));
        same.next().filter(|_| same.next().is_none()).cloned()
    }

    pub(super) fn render(&self, request: &ChartRequest) -> Result<Arc<Rendering>, Gap> {
        Ok(self.renders.get(request, || self.files.render(request).map(Arc::new))?)
    }

    /// The one object that Helm makes of a template.
    pub(super) fn evaluate(&self, template: String, values: Value) -> Result<Object, Gap> {
        self.evaluations.get(&(template.clone(), values.clone()), || {
            let objects = self.files.evaluate(&template, &values).map_err(|unchecked| {
                Gap::unsupported(format!("its template cannot be filled: {}", unchecked.reason))
            })?;
            objects.into_iter().next().ok_or_else(|| Gap::malformed("its template gives nothing"))
        })
    }
}
