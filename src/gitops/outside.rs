//! What a checkout says of the parts of a cluster that its trees do not show.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use memchr::memmem::Finder;
use serde_json::{Map, Value, json};

use super::checkout::GlobTarget;
use super::context::TreeContext;
use super::owner::{ObjectName, OwnerKind};
use super::tree::Tree;
use crate::base::parallel;
use crate::manifest::{Fields, Object, Source, parse_values};
use crate::source::embedded;
use crate::source::walk::is_yaml;

const KEY: &str = "resource.customizations";
/// The field of the Argo CD operator's own resource.
const OPERATORS_KEY: &str = "resourceHealthChecks";

impl Tree {
    /// The `argocd-cm` of a cluster, or else one with the health checks that the checkout's values and patches give.
    pub fn argocd_settings(&self, cluster: Option<usize>) -> Option<Object> {
        let key = ObjectName::new("ConfigMap", "", "argocd-cm");
        let deployed = cluster.and_then(|cluster| self.clusters[cluster].objects.get(&key));
        let uses_argocd = || self.nodes.iter().any(|node| node.owner.kind == OwnerKind::Application);
        let written = || uses_argocd().then(|| argocd_settings(&self.context)).flatten();
        deployed.or_else(|| self.written_argocd_settings.get_or_init(written).clone())
    }

    /// Whether the scripts that set a cluster up, before the deploy tool runs, mention this name.
    pub fn is_named_by_bootstrap(&self, name: &str) -> bool {
        self.bootstrap_words.get_or_init(|| bootstrap_words(self)).contains(name)
    }

    /// For a path that does not exist, its first component that is missing and the names that its folder has instead.
    pub fn neighbours(&self, path: &Path) -> Option<(String, Vec<String>)> {
        let lacking = path.ancestors().take_while(|above| !self.context.files.exists(above)).last()?;
        let (folder, name) = (lacking.parent()?, |path: &Path| Some(path.file_name()?.to_str()?.to_owned()));
        let targets = [GlobTarget::Folders, GlobTarget::Files].into_iter();
        let entries = targets.flat_map(|target| self.context.checkout.matching(folder, "*", target));
        Some((name(lacking)?, entries.filter_map(|entry| name(&entry)).collect()))
    }

    /// Whether the template of an object may leave it out where the cluster does not serve its kind.
    pub fn asks_for_capabilities(&self, object: &Object) -> bool {
        let template = || self.context.files.source(&self.context.written_in(object)?).ok();
        object.template().is_some() && template().is_none_or(|template| template.text().contains("Capabilities"))
    }
}

/// An `argocd-cm` with every customization that a YAML file of the checkout sets. They are mostly in the values of
/// Argo CD's chart or in a patch of its remote manifests, from which no ConfigMap can be built.
fn argocd_settings(context: &TreeContext) -> Option<Object> {
    let keys = [KEY, OPERATORS_KEY].map(Finder::new);
    let has_key = |source: &Arc<Source>| keys.iter().any(|key| key.find(source.text().as_bytes()).is_some());
    let documents = |file: &PathBuf| parse_values(&context.files.source(file).ok().filter(has_key)?).ok();
    let files = Vec::from_iter(context.checkout.folders().files.iter().filter(|file| is_yaml(file)));
    let mut data = Map::new();
    for document in parallel::map(&files, |file| documents(file)).into_iter().flatten().flatten() {
        collect(document.value(), true, &mut data);
    }
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": data});
    (!data.is_empty()).then(|| Object::from_value(settings))
}

/// Values and patches are often YAML in a string, so one level of that is read too.
fn collect(value: &Value, reads_strings: bool, data: &mut Map<String, Value>) {
    for (key, field) in value.entries() {
        match field {
            Value::String(_) if key.starts_with(KEY) => _ = data.insert(key.clone(), field.clone()),
            _ => collect(field, reads_strings, data),
        }
    }
    for check in value[OPERATORS_KEY].items() {
        let kind = format!("{}_{}", check["group"].text(), check["kind"].text());
        data.insert(format!("{KEY}.health.{}", kind.trim_start_matches('_')), check["check"].clone());
    }
    value.items().iter().for_each(|item| collect(item, reads_strings, data));
    if reads_strings && value.text().contains(KEY) {
        embedded(value.text()).iter().flatten().for_each(|document| collect(document, false, data));
    }
}

/// The names in the files that set a cluster up before the deploy tool runs, such as those of operators whose CRDs a
/// helmfile installs. Comments install nothing, and are left out.
fn bootstrap_words(tree: &Tree) -> HashSet<String> {
    let context = &tree.context;
    let sets_up = |file: &Path| {
        let path = file.strip_prefix(&context.checkout.root).unwrap_or(file).to_string_lossy();
        let is_code = is_yaml(file) || path.ends_with(".sh") || path.ends_with(".gotmpl");
        path.ends_with(".tf") || is_code && (path.contains("bootstrap") || path.contains("helmfile"))
    };
    let files = context.checkout.folders().files.iter().filter(|file| sets_up(file) && !tree.claims(file));
    let mut words = HashSet::default();
    for source in files.filter_map(|file| context.files.source(file).ok()) {
        let code = source.text().lines().filter(|line| !line.trim_start().starts_with("//"));
        let code = code.map(|line| line.split('#').next().unwrap_or_default());
        words.extend(code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '-')).map(str::to_owned));
    }
    words
}
