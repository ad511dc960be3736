//! What each kind's status means, from `rules/`, the user's files of kinds, or inference from a CRD.

mod built_in;
mod defaults;
mod entry;
pub mod expr;
mod file;
mod infer;
mod policy;
mod products;
mod sample;
pub mod schema;
#[cfg(test)]
mod tests;
mod validate;
pub mod vocabulary;

use std::collections::BTreeMap;
use std::sync::Arc;

use defaults::as_stored;
pub use defaults::{fill, with_defaults};
pub use entry::{ArgoHealth, Entry, Immutable, Link, ResourceScope, Sample, State, StatusFault, Trait};
use file::KindsFile;
pub use infer::infer;
pub use policy::Policy;
pub use products::{GroupKind, IngressController, Injector, ProductLists};
use serde_json::Value;

use crate::manifest::{Fields, Source};

/// Cheap to clone, and shared between threads.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// The user's files, by API group. A later file overrides an earlier one.
    own: Arc<BTreeMap<String, Vec<KindsFile>>>,
    pub custom_schemas: Arc<schema::CustomSchemas>,
}

impl Catalog {
    /// The built-in catalogue, extended and overridden by the user's `files`.
    pub fn with_files(files: &[Arc<Source>]) -> miette::Result<Self> {
        let mut own: BTreeMap<String, Vec<KindsFile>> = BTreeMap::new();
        for source in files {
            let group = file::load(source)?;
            own.entry(group.name.clone()).or_default().push(group);
        }
        Ok(Self { own: Arc::new(own), ..Self::default() })
    }

    pub fn entry(&self, group: &str, kind: &str) -> Option<Arc<Entry>> {
        let mut own = self.own.get(group).into_iter().flatten().rev().flat_map(|file| &file.kinds);
        own.find(|entry| entry.kind == kind).or_else(|| built_in::entry(group, kind)).cloned()
    }

    /// Every kind, by group. This parses the whole catalogue.
    pub fn entries(&self) -> Vec<Arc<Entry>> {
        let own = self.own.values().flatten().flat_map(|file| &file.kinds).cloned();
        let named = |entry: Arc<Entry>| ((entry.group.clone(), entry.kind.clone()), entry);
        built_in::entries().cloned().chain(own).map(named).collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// The admission rules that a controller fills in at run time for the webhook of this name.
    pub fn webhook_rules(&self, webhook: &str) -> Option<Value> {
        let own = self.own.values().flat_map(|files| files.iter().rev()).flat_map(|file| &file.webhooks);
        let found = own.chain(built_in::WEBHOOKS.iter()).find(|known| known.name == webhook)?;
        Some(Value::Array(found.rules.clone()))
    }

    /// The items of one list of products: the user's first, then the built-in ones.
    pub fn products<T: 'static>(&self, list: fn(&ProductLists) -> &Vec<T>) -> impl Iterator<Item = &T> {
        let own = self.own.values().flat_map(|files| files.iter().rev()).map(|file| &file.products);
        own.chain([&*built_in::PRODUCTS]).flat_map(list)
    }

    /// Whether `text` contains any word of one list of products.
    pub fn mentions(&self, text: &str, list: fn(&ProductLists) -> &Vec<String>) -> bool {
        self.products(list).any(|word| text.contains(word))
    }

    /// The names of the charts that install a group's CRDs: the listed ones, then guesses such as `keda` for `keda.sh`.
    pub fn charts_for(&self, group: &str) -> impl Iterator<Item = String> {
        let listed = self.products(|lists| &lists.crd_charts).filter(|listed| group.ends_with(&listed.group));
        let word = group.split_once('.').filter(|(_, domain)| !domain.contains('.')).map(|(word, _)| word);
        let guessed = word.into_iter().flat_map(|word| [word.to_owned(), format!("{word}-operator")]);
        listed.map(|listed| listed.chart.clone()).chain(guessed)
    }
}

/// The API group of an object. Empty for the core group.
pub fn group_of(object: &Value) -> &str {
    object["apiVersion"].text().split_once('/').map_or("", |(group, _)| group)
}
