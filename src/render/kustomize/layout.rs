//! Which files a folder stands for.

use std::collections::BTreeSet;
use std::fs::FileType;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::disk::Walk;
use crate::manifest::Fields;
use crate::model::gap::Gap;
use crate::render::chart::is_chart;
use crate::source::{Snapshot, paths};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[rustfmt::skip]
const FIELDS: &[&str] = &[
    "apiVersion", "bases", "buildMetadata", "commonAnnotations", "commonLabels", "components", "configMapGenerator",
    "configurations", "crds", "generatorOptions", "generators", "helmChartInflationGenerator", "helmCharts",
    "helmGlobals", "imageTags", "images", "kind", "labels", "metadata", "namePrefix", "nameSuffix", "namespace",
    "openapi", "patches", "patchesJson6902", "patchesStrategicMerge", "replacements", "replicas", "resources",
    "secretGenerator", "sortOptions", "transformers", "validators", "vars",
];

pub fn kustomization_in(files: &Snapshot, folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.into_iter().map(|name| folder.join(name)).find(|file| files.is_file(file))
}

pub fn is_kustomization_name(file: &Path) -> bool {
    FILE_NAMES.contains(&paths::file_name(file))
}

/// A kustomization's fields, which kustomize takes in any case, and the first one that it would refuse.
pub(super) fn read(files: &Snapshot, file: &Path) -> Result<(Value, Option<String>), Gap> {
    let documents = files.values(file)?;
    let (mut settings, mut unknown) = (serde_json::Map::new(), None);
    for (key, value) in documents.iter().take(1).flat_map(|document| document.value().entries()) {
        match FIELDS
            .iter()
            .find(|field| *field == key)
            .or_else(|| FIELDS.iter().find(|field| field.to_uppercase() == key.to_uppercase()))
        {
            Some(field) => _ = settings.insert((*field).to_owned(), value.clone()),
            None => _ = unknown.get_or_insert(key.clone()),
        }
    }
    Ok((settings.into(), unknown))
}

/// The resources of the kustomization that Flux writes for a folder without one: each YAML file at any depth, and each
/// folder that has a kustomization of its own.
pub fn scan(files: &Snapshot, folder: &Path) -> Vec<PathBuf> {
    let is_overlay = |path: &Path| path != folder && kustomization_in(files, path).is_some();
    let admits = |path: &Path, kind: FileType| {
        // A chart would fail Flux's build, so in a repository that works the source's `ignore` must leave it out.
        let is_left_out = [".github", ".circleci"].iter().any(|name| path.ends_with(name))
            || !kind.is_file() && is_chart(files, path);
        !is_left_out && !path.parent().is_some_and(is_overlay)
    };
    let top = Some(paths::checkout(folder).unwrap_or(Path::new("/")));
    let walk = Walk { heeds_git: true, own_list: Some(".sourceignore"), top, admits: &admits, ..Walk::EVERYTHING };
    let is_resource = |path: &PathBuf| {
        let is_yaml = path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        if files.is_dir(path) { is_overlay(path) } else { is_yaml && files.is_file(path) }
    };
    let paths =
        walk.run(files.disk_below(folder), folder).entries.into_iter().map(|(path, _)| path).filter(is_resource);
    BTreeSet::from_iter(paths).iter().map(|path| files.real(path)).collect()
}

/// What one kustomization names, as far as that is in the checkout.
#[derive(Debug, Default)]
pub struct OverlayInputs {
    pub file: PathBuf,
    /// A component only patches the overlay that includes it, so it is never built alone.
    pub is_component: bool,
    /// The folders of its bases and components.
    pub children: Vec<PathBuf>,
    pub resources: Vec<PathBuf>,
    pub patches: Vec<PathBuf>,
    /// The inputs of generators and plugins, which need not be YAML at all.
    pub data: Vec<PathBuf>,
    /// The folders of its `helmCharts`.
    pub charts: Vec<PathBuf>,
}

impl OverlayInputs {
    /// `None` if the folder's kustomization.yaml is a manifest, such as one of Flux's Kustomizations.
    pub fn of(files: &Snapshot, folder: &Path) -> Option<Self> {
        let mut inputs = Self { file: kustomization_in(files, folder)?, ..Self::default() };
        let Ok((settings, _)) = read(files, &inputs.file) else { return Some(inputs) };
        if settings["apiVersion"].as_str().is_some_and(|it| !it.starts_with("kustomize.config.k8s.io/")) {
            return None;
        }
        inputs.is_component = settings["kind"] == "Component";
        let listed = |keys: &'static [&str]| keys.iter().flat_map(|key| settings[key].items());
        let generated = listed(&["configMapGenerator", "secretGenerator", "helmCharts"]).flat_map(|generator| {
            let files = generator["files"].texts().map(|file| super::generate::key_and_file(file).1);
            let listed = ["envs", "additionalValuesFiles"].into_iter().flat_map(|key| generator[key].texts());
            files.chain(listed).chain(["env", "valuesFile"].into_iter().filter_map(|key| generator[key].as_str()))
        });
        let patches = listed(&["patchesStrategicMerge", "patches", "patchesJson6902", "replacements"]);
        let plugins = listed(&["generators", "transformers", "validators", "configurations", "crds"]);
        let others = plugins.filter_map(Value::as_str).chain(settings["openapi"]["path"].as_str());
        let mut resolve = |names: &mut dyn Iterator<Item = &str>| {
            let paths = names.filter_map(|name| files.admit(&folder.join(name)).ok());
            let (folders, files): (Vec<_>, Vec<_>) = paths.partition(|path| files.is_dir(path));
            inputs.children.extend(folders);
            files
        };
        inputs.resources = resolve(&mut listed(&["resources", "bases", "components"]).filter_map(Value::as_str));
        inputs.patches = resolve(&mut patches.filter_map(|patch| patch.as_str().or(patch["path"].as_str())));
        inputs.data = resolve(&mut generated.chain(others));
        let home = &settings["helmGlobals"]["chartHome"];
        inputs.charts =
            listed(&["helmCharts"]).filter_map(|it| super::plugins::local_chart(files, folder, home, it)).collect();
        Some(inputs)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.resources.iter().chain(&self.patches).chain(&self.data).chain(&self.charts).chain([&self.file])
    }
}

pub(super) fn is_remote(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let has_user = name.split(['/', ':']).next().is_some_and(|first| first.contains('@')) && name.contains([':', '/']);
    name.contains("://")
        || has_user
        || ["git::", "github.com/", "github.com:"].iter().any(|host| name.starts_with(host))
}
