//! Which files a folder stands for.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::manifest::Fields;
use crate::repo::file_cache::Files;

pub fn kustomization_in(folder: &Path) -> Option<PathBuf> {
    let names = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
    names.into_iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// The resources of the kustomization that Flux writes for a folder without one: each YAML file at any depth, and each
/// folder that has a kustomization of its own.
pub fn scan(folder: &Path) -> Vec<PathBuf> {
    let top = folder.to_owned();
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).ignore(false).git_global(false).add_custom_ignore_filename(".sourceignore");
    walk.sort_by_file_name(Ord::cmp).filter_entry(move |entry| {
        let in_overlay =
            entry.path().parent().is_some_and(|parent| parent != top && kustomization_in(parent).is_some());
        // A chart would fail Flux's build, so in a repository that works the source's `ignore` must leave it out.
        let left_out = [".git", ".github", ".circleci"].iter().any(|name| entry.file_name() == *name)
            || entry.path().join("Chart.yaml").is_file();
        !in_overlay && !left_out
    });
    let is_resource = |path: &PathBuf| {
        let is_yaml = path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        if path.is_dir() { path != folder && kustomization_in(path).is_some() } else { is_yaml && path.is_file() }
    };
    let paths = walk.build().flatten().map(ignore::DirEntry::into_path);
    paths.filter(is_resource).filter_map(|path| path.canonicalize().ok()).collect()
}

/// The files and folders that the kustomization in `folder` names as resources, components or patches.
pub fn inclusions(files: &Files, folder: &Path) -> Vec<PathBuf> {
    let documents = kustomization_in(folder).and_then(|file| files.values(&file).ok());
    let Some(kustomization) = documents.as_deref().and_then(<[_]>::first) else { return Vec::new() };
    let lists = ["resources", "bases", "components", "patchesStrategicMerge"];
    let patches = kustomization["patches"].items().iter().filter_map(|patch| patch["path"].as_str());
    let names = lists.into_iter().flat_map(|key| kustomization[key].texts()).chain(patches);
    names.filter_map(|name| folder.join(name).canonicalize().ok()).collect()
}

pub fn is_remote(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let has_user = name.split(['/', ':']).next().is_some_and(|first| first.contains('@')) && name.contains([':', '/']);
    name.contains("://")
        || has_user
        || ["git::", "github.com/", "github.com:"].iter().any(|host| name.starts_with(host))
}

/// An address without the credentials that it may carry.
pub fn redacted(address: &str) -> String {
    let address = address.split('?').next().unwrap_or_default();
    let Some((scheme, rest)) = address.split_once("://") else { return address.to_owned() };
    let host = rest.split('/').next().unwrap_or_default().rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host..])
}
