//! Lists the files that may hold manifests.
//!
//! A link to a folder is not entered. One that stays in the tree would show its files twice or for ever, and one that
//! leaves it, as build tools make, can lead anywhere.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use miette::IntoDiagnostic;

use super::file::unreadable;
use super::file_cache::Files;
use super::scope::Filter;
use super::{chart, helmfile, kustomize, paths};
use crate::manifest::Problem;

const YAML: [&str; 2] = ["yaml", "yml"];
const NEVER_ENTERED: [&str; 2] = [".git", "node_modules"];

#[derive(Debug, Default)]
pub struct Listing {
    /// The checkout, or else the folder that holds all that was named.
    pub root: PathBuf,
    pub files: BTreeSet<PathBuf>,
    /// To files and folders of any kind.
    links: Vec<PathBuf>,
    /// Folders that could not be read.
    pub problems: Vec<Problem>,
}

/// Lists `targets` and what is in sight of them. `project` is the folder of the configuration.
pub fn list(targets: &[PathBuf], project: Option<&Path>, filter: &Filter, files: &Files) -> Listing {
    let project = project.filter(|folder| !paths::is_catch_all(folder));
    let mut listing = Listing::default();
    // Whether to enter each one's subfolders.
    let mut areas: BTreeMap<PathBuf, bool> = BTreeMap::new();
    for target in targets {
        let checkout = paths::checkout(target);
        let configured = project.filter(|folder| target.starts_with(folder));
        let around = configured.into_iter().chain(checkout).max().map(Path::to_owned).or_else(|| enclosing(target));
        areas.extend(around.map(|folder| (folder, true)));
        // What is named is checked even if git ignores it, so the walk from above may not reach it.
        if target.is_dir() {
            areas.insert(target.clone(), true);
        } else if !filter.excludes(target) {
            listing.files.insert(target.clone());
            if let Some(folder) = target.parent().filter(|folder| has_company(target, folder, files)) {
                areas.entry(folder.to_owned()).or_insert(false);
            }
        }
    }
    for (folder, deep) in &areas {
        listing.add(folder, (!deep).then_some(1), filter);
    }
    let folders = areas
        .keys()
        .map(PathBuf::as_path)
        .chain(targets.iter().filter(|target| !target.is_dir()).filter_map(|file| file.parent()));
    let common = paths::common_folder(folders).unwrap_or(paths::working_folder());
    listing.root = paths::checkout(common).unwrap_or(common).to_owned();
    listing
}

/// Outside a repository, the chart or the overlay that a path is a part of.
fn enclosing(target: &Path) -> Option<PathBuf> {
    const OVERLAY_REACH: usize = 3;
    let overlay = || {
        let above = target.ancestors().skip(1).take(OVERLAY_REACH).take_while(|folder| !paths::is_catch_all(folder));
        above.filter(|folder| kustomize::kustomization_in(folder).is_some()).last().map(Path::to_owned)
    };
    chart::around(target).or_else(overlay)
}

/// Whether the other files of its folder may be deployed with it. A saved `helm template` is a whole deploy.
fn has_company(file: &Path, folder: &Path, files: &Files) -> bool {
    let is_whole_release = || {
        let read = files.get(file);
        let mut templates = read.objects.iter().filter_map(|object| object.template());
        templates.next().is_some_and(|first| templates.any(|other| other != first))
    };
    !paths::is_catch_all(folder) && !is_whole_release()
}

fn is_candidate(path: &Path) -> bool {
    is_yaml(path)
        || paths::has_extension(path, &["json"])
        || kustomize::is_kustomization_name(path)
        || helmfile::is_helmfile(path)
}

pub fn is_yaml(path: &Path) -> bool {
    paths::has_extension(path, &YAML)
}

/// A walk in order of name, with hidden files, and without Git's own or those that it ignores.
pub fn walker(folder: &Path) -> WalkBuilder {
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).ignore(false).sort_by_file_name(Ord::cmp).filter_entry(|entry| entry.file_name() != ".git");
    walk
}

/// Every file that a commit of `folder` would hold.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    walker(folder).build().flatten().map(ignore::DirEntry::into_path).filter(|path| path.is_file()).collect()
}

impl Listing {
    /// Adds, and gives, the other paths that links give to the files that were named. Git stages only a link's target.
    pub fn add_aliases(&mut self, targets: &[PathBuf], files: &Files) -> Vec<PathBuf> {
        let is_named = |path: &Path| targets.iter().any(|target| path.starts_with(target));
        let mut aliases = Vec::new();
        for link in self.links.iter().filter(|link| !is_named(link)) {
            let Ok(real) = files.admit(link) else { continue };
            if files.disk.is_file(&real) {
                aliases.extend(is_named(&real).then(|| link.clone()));
            } else {
                let inside = targets.iter().filter_map(|target| target.strip_prefix(&real).ok());
                aliases.extend(inside.map(|rest| link.join(rest)).filter(|alias| files.disk.is_file(alias)));
            }
        }
        self.files
            .extend(aliases.iter().filter(|alias| is_candidate(alias) || chart::around(alias).is_some()).cloned());
        aliases
    }

    pub fn add(&mut self, folder: &Path, depth: Option<usize>, filter: &Filter) {
        let in_checkout = paths::checkout(folder).is_some();
        let pruning = filter.clone();
        let walk = walker(folder)
            .ignore(true)
            .parents(in_checkout)
            .require_git(in_checkout)
            .git_global(in_checkout)
            .max_depth(depth)
            .filter_entry(move |entry| {
                let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
                !is_folder || !(NEVER_ENTERED.contains(&paths::file_name(entry.path())) || pruning.prunes(entry.path()))
            })
            .build();
        for entry in walk {
            self.links.extend(entry.iter().filter(|it| it.path_is_symlink()).map(|it| it.path().to_owned()));
            match entry {
                Ok(entry) if is_candidate(entry.path()) && !filter.excludes(entry.path()) => {
                    // Opening a pipe would block. A link that leads nowhere stays, to be reported.
                    if entry.path().metadata().map_or(true, |metadata| metadata.is_file()) {
                        self.files.insert(entry.into_path());
                    }
                }
                Ok(_) => {}
                Err(error) => self.problems.extend(problem(&error, folder)),
            }
        }
    }
}

/// A bad line of an ignore file is no problem, since git skips it too.
fn problem(error: &ignore::Error, path: &Path) -> Option<Problem> {
    match error {
        ignore::Error::WithPath { path, err } => problem(err, path),
        ignore::Error::WithDepth { err, .. } => problem(err, path),
        ignore::Error::Io(cause) => Some(unreadable(&paths::name(path), &cause.kind().to_string())),
        _ => None,
    }
}

/// The files under `folder` that may hold manifests, as `check` finds them, and the folders that could not be read.
pub fn manifest_files(folder: &Path) -> (Vec<PathBuf>, Vec<Problem>) {
    let mut listing = Listing::default();
    listing.add(&paths::real(folder), None, &Filter::default());
    (listing.files.iter().map(|file| paths::shown(file)).collect(), listing.problems)
}

/// Every file under `folder` that is not hidden, in order of name, whatever git ignores.
pub fn all_files(folder: &Path) -> miette::Result<Vec<PathBuf>> {
    let entries: Result<Vec<_>, _> = walker(folder).standard_filters(false).hidden(true).build().collect();
    Ok(entries.into_diagnostic()?.into_iter().map(ignore::DirEntry::into_path).filter(|path| path.is_file()).collect())
}

pub fn yaml_files(folder: &Path) -> miette::Result<Vec<PathBuf>> {
    let files: Vec<PathBuf> = all_files(folder)?.into_iter().filter(|file| is_yaml(file)).collect();
    if files.is_empty() {
        return Err(miette::miette!("{} holds no YAML file", folder.display()));
    }
    Ok(files)
}
