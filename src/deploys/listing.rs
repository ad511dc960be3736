//! Lists the files that may hold manifests, in what was named and around it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::FileType;
use std::path::{Path, PathBuf};

use super::scope::Filter;
use crate::base::disk::Walk;
use crate::manifest::Problem;
use crate::render::{chart, helmfile, kustomize};
use crate::source::walk::{is_yaml, unignored};
use crate::source::{Snapshot, paths, unreadable};

#[derive(Debug, Default)]
pub struct Listing {
    /// The checkout, or else the folder that holds all that was named.
    pub root: PathBuf,
    pub files: BTreeSet<PathBuf>,
    /// The links that the walk met, to files and folders of any kind.
    links: Vec<PathBuf>,
    /// Folders that could not be read.
    pub problems: Vec<Problem>,
}

/// Lists `targets` and what is in sight of them. `project` is the folder of the configuration.
pub fn list(targets: &[PathBuf], project: Option<&Path>, filter: &Filter, files: &Snapshot) -> Listing {
    let project = project.filter(|folder| !paths::is_catch_all(folder));
    let mut listing = Listing::default();
    // The folders to walk, each with whether to enter its subfolders.
    let mut areas: BTreeMap<PathBuf, bool> = BTreeMap::new();
    for target in targets {
        let checkout = paths::checkout(target);
        let configured = project.filter(|folder| target.starts_with(folder));
        let around =
            configured.into_iter().chain(checkout).max().map(Path::to_owned).or_else(|| enclosing(files, target));
        areas.extend(around.map(|folder| (folder, true)));
        // What is named is checked even if git ignores it, so the walk from above may not reach it.
        if files.is_dir(target) {
            areas.insert(target.clone(), true);
        } else if !filter.excludes(target) {
            listing.files.insert(target.clone());
            if let Some(folder) = target.parent().filter(|folder| has_company(target, folder, files)) {
                areas.entry(folder.to_owned()).or_insert(false);
            }
        }
    }
    for (folder, deep) in &areas {
        listing.add(files, folder, (!deep).then_some(1), filter);
    }
    let folders = areas
        .keys()
        .map(PathBuf::as_path)
        .chain(targets.iter().filter(|target| !files.is_dir(target)).filter_map(|file| file.parent()));
    let common = paths::common_folder(folders).unwrap_or(paths::working_folder());
    listing.root = paths::checkout(common).unwrap_or(common).to_owned();
    listing
}

/// Outside a repository, the chart or the overlay that a path is a part of.
fn enclosing(files: &Snapshot, target: &Path) -> Option<PathBuf> {
    const OVERLAY_REACH: usize = 3;
    let overlay = || {
        let above = target.ancestors().skip(1).take(OVERLAY_REACH).take_while(|folder| !paths::is_catch_all(folder));
        above.filter(|folder| kustomize::kustomization_in(files, folder).is_some()).last().map(Path::to_owned)
    };
    chart::around(files, target).or_else(overlay)
}

/// Whether the other files of its folder may be deployed with it. A saved `helm template` is a whole deploy.
fn has_company(file: &Path, folder: &Path, files: &Snapshot) -> bool {
    let is_whole_release = || {
        let read = files.file(file);
        let mut templates = read.objects.iter().filter_map(|object| object.template());
        templates.next().is_some_and(|first| templates.any(|other| other != first))
    };
    !paths::is_catch_all(folder) && !is_whole_release()
}

pub fn is_candidate(path: &Path) -> bool {
    is_yaml(path)
        || paths::has_extension(path, &["json"])
        || kustomize::is_kustomization_name(path)
        || helmfile::is_helmfile(path)
}

impl Listing {
    /// Adds and returns the links that lead to a named file. pre-commit names only the file that changed, and not the
    /// links by which other folders deploy it.
    pub fn add_aliases(&mut self, targets: &[PathBuf], files: &Snapshot) -> Vec<PathBuf> {
        let is_named = |path: &Path| targets.iter().any(|target| path.starts_with(target));
        let mut aliases = Vec::new();
        for link in self.links.iter().filter(|link| !is_named(link)) {
            let Ok(real) = files.admit(link) else { continue };
            if files.is_file(&real) {
                aliases.extend(is_named(&real).then(|| link.clone()));
            } else {
                let inside = targets.iter().filter_map(|target| target.strip_prefix(&real).ok());
                aliases.extend(inside.map(|rest| link.join(rest)).filter(|alias| files.is_file(alias)));
            }
        }
        self.files.extend(
            aliases.iter().filter(|alias| is_candidate(alias) || chart::around(files, alias).is_some()).cloned(),
        );
        aliases
    }

    pub fn add(&mut self, files: &Snapshot, folder: &Path, depth: Option<usize>, filter: &Filter) {
        let admits = |path: &Path, kind: FileType| {
            let is_pruned = || path.ends_with("node_modules") || filter.prunes(path);
            if kind.is_dir() { !is_pruned() } else { kind.is_symlink() || is_candidate(path) }
        };
        let (own_list, depth) = (Some(".ignore"), depth.unwrap_or(usize::MAX));
        let walked =
            Walk { own_list, depth, admits: &admits, ..unignored(folder) }.run(files.disk_below(folder), folder);
        self.links.extend(walked.entries.iter().filter(|(_, kind)| kind.is_symlink()).map(|(path, _)| path.clone()));
        // Opening a pipe would block. A link that leads nowhere stays, to be reported.
        let is_read = |(path, kind): &(PathBuf, FileType)| {
            let is_link = || kind.is_symlink() && is_candidate(path) && (files.is_file(path) || !files.exists(path));
            (kind.is_file() || is_link()) && !filter.excludes(path)
        };
        self.files.extend(walked.entries.into_iter().filter(is_read).map(|(path, _)| path));
        let problems = walked.unreadable.iter();
        self.problems.extend(problems.map(|(path, cause)| unreadable(&paths::name(path), &cause.kind().to_string())));
    }
}

/// The files under `folder` that may hold manifests, as `check` finds them, and the folders that could not be read.
pub fn manifest_files(folder: &Path, filter: &Filter) -> (Vec<PathBuf>, Vec<Problem>) {
    let (mut listing, files) = (Listing::default(), Snapshot::default());
    listing.add(&files, &paths::real(folder), None, &Filter::default());
    let manifests = listing.files.iter().filter(|file| filter.admits(file) && !chart::is_in_templates(&files, file));
    (manifests.map(|file| paths::shown(file)).collect(), listing.problems)
}
