//! The checkout, and all that is worth working out just once for its trees.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::{Gap, demands};
use crate::base::disk::Disk;
use crate::base::memo::Memo;
use crate::manifest::Object;
use crate::repo::file_cache::Files;
use crate::repo::tree::Options;
use crate::repo::tree::checkout::Checkout;
use crate::repo::tree::cluster::Readable;
use crate::repo::tree::owner::Key;

pub struct Context {
    pub options: Options,
    pub files: Arc<Files>,
    pub checkout: Checkout,
    /// The checkout's manifests.
    pub written: Vec<(PathBuf, Arc<[Object]>)>,
    /// Those of `written` that an owner may read.
    pub readable: Readable,
    evaluations: Memo<(String, Value), Result<Object, Gap>>,
}

impl Context {
    pub fn new(options: Options, files: Arc<Files>) -> Self {
        Self {
            checkout: Checkout::new(files.clone(), &options.root, options.sources.values()),
            files,
            options,
            written: Vec::new(),
            readable: Readable::default(),
            evaluations: Memo::default(),
        }
    }

    pub fn disk(&self) -> &Disk {
        &self.files.disk
    }

    /// What an owner, written in the folder `from`, seems to ask of the checkout.
    pub fn folders_wanted_by(&self, owner: &Object, from: &Path) -> Vec<PathBuf> {
        demands(owner, from)
            .into_iter()
            .filter_map(|demand| Some(self.checkout.base(&demand)?.join(demand.path)))
            .collect()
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
