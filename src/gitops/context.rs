//! What every owner of a checkout is resolved against.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::checkout::{Checkout, SourcePath};
use super::cluster::ClusterObjects;
use super::owner::{ObjectName, OwnerKind};
use super::resolve::SourcedVariables;
use super::revision::CheckoutRevisions;
use crate::base::memo::Memo;
use crate::manifest::{Fields, Object};
use crate::model::facts::Facts;
use crate::model::gap::Gap;
use crate::model::release::Waiter;
use crate::render::{Renderer, chart};
use crate::source::{Snapshot, paths};

/// The `gitops` section of the configuration.
#[derive(Clone, Debug, Default)]
pub struct GitopsOptions {
    /// The files and folders that are applied by hand. Empty where they are to be found.
    pub roots: Vec<PathBuf>,
    /// The folder that the Git or OCI source of this name or URL holds.
    pub sources: BTreeMap<String, PathBuf>,
    /// Where the chart of this name or URL is on disk.
    pub charts: BTreeMap<String, PathBuf>,
    pub chart_cache: Option<PathBuf>,
    /// `postBuild` variables that only the cluster holds.
    pub variables: BTreeMap<String, String>,
    /// Argo CD's clusters, each with its `name` and perhaps `server`, `labels` and `annotations`.
    pub clusters: Vec<Value>,
}

pub struct TreeContext {
    pub options: GitopsOptions,
    pub facts: Facts,
    /// From `--waiter`. If there are any, only the roots' owners of those tools are followed.
    pub demanded: Vec<Waiter>,
    pub renderer: Renderer,
    pub files: Snapshot,
    pub checkout: Checkout,
    pub(super) revisions: CheckoutRevisions,
    /// The checkout's sources, ConfigMaps and Secrets as they are written, whoever deploys them.
    pub written: ClusterObjects,
    /// By the addresses of the ConfigMaps and Secrets of a `substituteFrom`.
    pub(super) variables: Memo<Vec<usize>, Arc<SourcedVariables>>,
    evaluations: Memo<(String, Value), Result<Object, Gap>>,
}

impl TreeContext {
    /// `objects` are those of the checkout's files, and `root` is its top.
    pub fn new(
        options: GitopsOptions,
        facts: Facts,
        demanded: Vec<Waiter>,
        renderer: Renderer,
        root: &Path,
        objects: &[Object],
    ) -> Self {
        let files = renderer.files.clone();
        let mut checkout = Checkout::new(files.clone(), root, options.sources.values());
        for owner in objects.iter().filter(|object| OwnerKind::of(object).is_some()) {
            let file = files.path_of(owner).unwrap_or_default();
            for asked in source_paths(owner, file.parent().unwrap_or(&file)) {
                checkout.note(asked);
            }
        }
        let mut written = ClusterObjects::default();
        written.add(objects, None, None);
        let revisions = CheckoutRevisions::new(&checkout.root);
        Self {
            options,
            facts,
            demanded,
            renderer,
            files,
            checkout,
            revisions,
            written,
            variables: Memo::default(),
            evaluations: Memo::default(),
        }
    }

    /// The folders that an owner, written in the folder `from`, names in this checkout.
    pub fn folders_named_by(&self, owner: &Object, from: &Path) -> Vec<PathBuf> {
        let folder = |asked: SourcePath| Some(self.checkout.base(&asked)?.join(asked.path));
        source_paths(owner, from).into_iter().filter_map(folder).collect()
    }

    /// A path from the top of the checkout.
    pub fn inside(&self, path: &Path) -> String {
        match paths::relative(path, &self.checkout.root).display().to_string() {
            inside if inside.is_empty() => ".".to_owned(),
            inside => inside,
        }
    }

    /// The file or the template that an object comes from.
    pub fn written_in(&self, object: &Object) -> Option<PathBuf> {
        self.files.path_of(object).or_else(|| self.files.admit(&chart::template_of(&self.files, object)?).ok())
    }

    /// The object as its file has it. For a chart's object, that file must be a template with no action. An object that
    /// a set makes has the set's origin, but is written nowhere.
    pub fn as_written(&self, object: &Object) -> Option<Object> {
        if self.files.path_of(object).is_some() {
            return self.files.as_written(object).filter(|written| written.kind() == object.kind());
        }
        let template = self.written_in(object)?;
        self.files.source(&template).ok().filter(|source| !source.text().contains("{{"))?;
        let written = self.files.manifest(&template).ok()?;
        let mut same = written.iter().filter(|written| ObjectName::of(written, None) == ObjectName::of(object, None));
        same.next().filter(|_| same.next().is_none()).cloned()
    }

    /// The one object that Helm makes of a template.
    pub(super) fn evaluate(&self, template: String, values: Value) -> Result<Object, Gap> {
        self.evaluations.get(&(template.clone(), values.clone()), || {
            let objects = chart::evaluate(&self.renderer, &template, &values)
                .map_err(|gap| Gap::unsupported(format!("its template cannot be filled: {}", gap.reason)))?;
            objects.into_iter().next().ok_or_else(|| Gap::malformed("its template gives nothing"))
        })
    }
}

/// The paths that an owner, written in the folder `from`, asks of its sources.
fn source_paths(object: &Object, from: &Path) -> Vec<SourcePath> {
    let spec = &object["spec"];
    let of_flux = |settings: &Value, field: &str| {
        let source = &settings["sourceRef"];
        let has_paths = !matches!(source["kind"].text(), "HelmRepository" | "ExternalArtifact" | "");
        has_paths.then(|| SourcePath::new(source["name"].text(), settings[field].text(), from))
    };
    let of_argocd = |source: &Value| Some(SourcePath::new(source["repoURL"].text(), source["path"].as_str()?, from));
    match OwnerKind::of(object) {
        Some(OwnerKind::Kustomization) => of_flux(spec, "path").into_iter().collect(),
        Some(OwnerKind::HelmRelease) => of_flux(&spec["chart"]["spec"], "chart").into_iter().collect(),
        Some(OwnerKind::Application) => application_sources(spec).iter().filter_map(of_argocd).collect(),
        Some(OwnerKind::FluxInstance) => {
            let name = spec["sync"]["name"].as_str().unwrap_or("flux-system");
            vec![SourcePath::new(name, spec["sync"]["path"].text(), from)]
        }
        _ => Vec::new(),
    }
}

pub fn application_sources(spec: &Value) -> &[Value] {
    let single = [&spec["source"], &spec["sourceHydrator"]["drySource"]].into_iter().find(|source| source.is_object());
    match spec["sources"].items() {
        [] => single.map_or(&[], std::slice::from_ref),
        several => several,
    }
}
