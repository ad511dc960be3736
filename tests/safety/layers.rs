//! The shape of the source, which `docs/architecture.md` describes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::project;

const LAYERS: [&str; 11] =
    ["base", "manifest", "catalog", "model", "waiter", "repo", "lint", "pipeline", "report", "live", "cli"];

fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let files = ignore::Walk::new(folder).map(|entry| entry.unwrap().into_path());
    let rust = files.filter(|path| path.extension().is_some_and(|it| it == "rs"));
    rust.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn each_module_imports_only_those_above_it() {
    let mut folders: Vec<_> = fs::read_dir(project("src")).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.retain(|path| path.is_dir());
    assert_eq!(folders.len(), LAYERS.len(), "{folders:?}");
    for (position, layer) in LAYERS.iter().enumerate() {
        for (path, text) in sources(&project("src").join(layer)) {
            for imported in text.split("crate::").skip(1) {
                let is_above = LAYERS[..=position].iter().any(|above| imported.starts_with(above));
                assert!(is_above, "{} imports crate::{}", path.display(), imported.lines().next().unwrap());
            }
        }
    }
}
