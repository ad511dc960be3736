//! The shape of the source, which `docs/architecture.md` describes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::project;

const LAYERS: [&str; 16] = [
    "base", "manifest", "catalog", "model", "waiter", "source", "render", "gitops", "deploys", "lint", "locate",
    "pipeline", "report", "cluster", "helm", "cli",
];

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

/// `--base` looks at the same paths as they were, which only a `Disk` can show.
#[test]
fn a_checkout_is_seen_only_through_its_view() {
    const NOT_OF_A_REVISION: [&str; 6] =
        ["commit.rs", "disk_cache.rs", "fetch", "flux_parity.rs", "paths.rs", "tool.rs"];
    let direct =
        r"[\w()]*\.(canonicalize|exists|is_dir|is_file|metadata|read_dir|symlink_metadata)\(\)|fs::read|from_file\(";
    let direct = regex::Regex::new(direct).unwrap();
    for (path, text) in
        ["source", "render", "gitops", "deploys", "locate"].iter().flat_map(|it| sources(&project("src").join(it)))
    {
        let calls = direct.find_iter(&text).map(|call| call.as_str());
        let calls: Vec<_> =
            calls.filter(|call| !["kind.", "entry_type()."].iter().any(|known| call.contains(known))).collect();
        let is_exempt = NOT_OF_A_REVISION.iter().any(|name| path.iter().any(|step| step == *name));
        assert!(is_exempt || calls.is_empty(), "{}: {calls:?}", path.display());
    }
}
