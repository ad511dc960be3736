//! A recipe and a snapshot give objects, through Helm or kustomize.

pub mod chart;
mod disk_cache;
mod fetch;
pub mod helmfile;
pub mod kustomize;
mod recipe;
mod tool;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use disk_cache::cache_folder;
pub use fetch::{ChartSelector, DownloadSession, Downloads, RemoteChart};
use foldhash::HashSet;
pub use recipe::{ChartRecipe, Recipe, Rendered, UnsetVariable, ValuesFile};
use serde_json::Value;
use sha2::{Digest, Sha256};
pub use tool::Tools;

use crate::base::memo::{Memo, locked};
use crate::manifest::{Fields, Object};
use crate::source::Snapshot;

/// What holds for every recipe of one revision.
#[derive(Default, PartialEq)]
pub struct RenderSettings {
    /// From `gitops.charts`.
    pub mapped_charts: BTreeMap<String, PathBuf>,
    pub kube_version: Option<String>,
    /// From the command line. Helm is given these whether or not a chart seems to ask.
    pub stated_api_versions: Vec<String>,
    /// Each `GROUP/VERSION` and `GROUP/VERSION/Kind` that the cluster is known to serve.
    pub served_api_versions: BTreeSet<String>,
    pub downloads: Downloads,
}

impl RenderSettings {
    pub fn mapped(&self, chart: &RemoteChart) -> Option<&PathBuf> {
        self.mapped_charts.get(&chart.url()).or(self.mapped_charts.get(&chart.name))
    }
}

/// What all revisions of a run share: the tools, the downloads, and each recipe's result.
#[derive(Default)]
pub struct RenderCache {
    pub tools: Arc<Tools>,
    pub downloads: Arc<DownloadSession>,
    results: Memo<Recipe, Arc<Mutex<Vec<CachedRender>>>>,
}

#[derive(Clone)]
struct CachedRender {
    files: Snapshot,
    settings: Arc<RenderSettings>,
    rendered: Arc<Rendered>,
}

impl RenderCache {
    pub fn new(tools: Tools) -> Arc<Self> {
        Arc::new(Self { tools: Arc::new(tools), ..Self::default() })
    }
}

/// Renders recipes for one revision. Cheap to clone.
#[derive(Clone, Default)]
pub struct Renderer {
    pub files: Snapshot,
    pub settings: Arc<RenderSettings>,
    pub cache: Arc<RenderCache>,
    charts: Arc<Memo<PathBuf, chart::ReadChart>>,
    /// See [`Renderer::with_edited`].
    edited: Option<Arc<HashSet<ByOrigin>>>,
}

/// An object as a key that equals any other object of the same origin.
struct ByOrigin(Object);

impl PartialEq for ByOrigin {
    fn eq(&self, other: &Self) -> bool {
        self.0.same_origin(&other.0)
    }
}

impl Eq for ByOrigin {}

impl Hash for ByOrigin {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.origin_key().hash(hasher);
    }
}

impl Renderer {
    pub fn new(files: Snapshot, settings: RenderSettings, cache: Arc<RenderCache>) -> Self {
        Self { files, settings: Arc::new(settings), cache, ..Self::default() }
    }

    /// A renderer that takes each of `edited` in place of the object with the same origin, to see what the edits lead to.
    pub fn with_edited(&self, edited: impl IntoIterator<Item = Object>) -> Self {
        Self { edited: Some(Arc::new(edited.into_iter().map(ByOrigin).collect())), ..self.clone() }
    }

    fn as_edited(&self, object: &Object) -> Object {
        let edited = self.edited.as_ref().and_then(|edited| edited.get(&ByOrigin(object.clone())));
        edited.map_or(object, |edited| &edited.0).clone()
    }

    fn recording(&self) -> Self {
        Self { files: self.files.recording(), ..self.clone() }
    }

    pub fn render(&self, recipe: &Recipe) -> Arc<Rendered> {
        let rendered = match (&self.edited, recipe) {
            (None, _) => self.cached(recipe),
            (Some(_), Recipe::Helm(_)) => {
                let plain = Self { edited: None, ..self.clone() }.cached(recipe);
                let objects = plain.objects.iter().map(|object| self.as_edited(object)).collect();
                Arc::new(Rendered { objects, ..Rendered::clone(&plain) })
            }
            (Some(_), _) => Arc::new(self.render_anew(recipe)),
        };
        self.files.record(rendered.reads.iter().cloned());
        rendered
    }

    fn cached(&self, recipe: &Recipe) -> Arc<Rendered> {
        let results = self.cache.results.get(recipe, Arc::default);
        let find = |results: &[CachedRender]| {
            let holds = |known: &&CachedRender| {
                (Arc::ptr_eq(&known.settings, &self.settings) || known.settings == self.settings)
                    && known.files.agrees_with(&self.files, &known.rendered.reads)
            };
            results.iter().find(holds).map(|known| known.rendered.clone())
        };
        if let Some(known) = find(&locked(&results)) {
            return known;
        }
        // As in `Memo`, no lock is held meanwhile, and of two threads with one recipe the first result counts.
        let rendered = Arc::new(self.render_anew(recipe));
        let mut results = locked(&results);
        results.push(CachedRender {
            files: self.files.clone(),
            settings: self.settings.clone(),
            rendered: rendered.clone(),
        });
        find(&results).unwrap_or(rendered)
    }

    fn render_anew(&self, recipe: &Recipe) -> Rendered {
        let renderer = self.recording();
        let rendered = match recipe {
            Recipe::Helm(chart) => chart::render(&renderer, chart),
            Recipe::Kustomize { folder, resources, extra, is_rewritten } => {
                let built = kustomize::build(&renderer, folder, resources.as_deref(), extra, *is_rewritten);
                Rendered { is_kustomized: true, ..built }
            }
            Recipe::Files(paths) => plain_files(&renderer, paths),
        };
        Rendered { reads: renderer.files.reads(), ..rendered }
    }
}

fn plain_files(renderer: &Renderer, paths: &[PathBuf]) -> Rendered {
    let mut rendered = Rendered::default();
    for path in paths {
        let file = renderer.files.file(path);
        rendered.objects.extend(file.objects.iter().map(|object| renderer.as_edited(object)));
        rendered.gaps.extend(file.all_gaps());
        rendered.inputs.push(renderer.files.real(path));
    }
    // Files that belong together often each repeat their Namespace.
    let mut namespaces = HashSet::default();
    rendered.objects.retain(|object| !object.is("", "Namespace") || namespaces.insert(object.name().to_owned()));
    rendered
}

/// As Helm merges one values file over another: mappings are merged, and anything else is replaced. A null stays,
/// since it takes a default away.
pub fn merge_values(values: &mut Value, over: &Value) {
    let Value::Object(fields) = values else { return };
    for (key, new) in over.entries() {
        match fields.get_mut(key) {
            Some(old) if old.is_object() && new.is_object() => merge_values(old, new),
            _ => _ = fields.insert(key.clone(), new.clone()),
        }
    }
}

/// SHA-256, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A digest that also depends on where each part ends.
fn digest_of_parts<'a>(parts: impl Iterator<Item = &'a [u8]>) -> String {
    digest(parts.flat_map(Sha256::digest).collect::<Vec<u8>>())
}
