//! Lists the files that may hold manifests.
//!
//! A link to a folder is not entered. One that stays in the tree would show its files twice or for ever, and one that
//! leaves it, as build tools make, can lead anywhere.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::FileType;
use std::path::{Path, PathBuf};

use super::file::unreadable;
use super::file_cache::Files;
use super::scope::Filter;
use super::{chart, helmfile, kustomize, paths};
use crate::base::disk::{Disk, Walk};
use crate::manifest::Problem;

const YAML: [&str; 2] = ["yaml", "yml"];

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
    let (mut listing, disk) = (Listing::default(), &files.disk);
    // Whether to enter each one's subfolders.
    let mut areas: BTreeMap<PathBuf, bool> = BTreeMap::new();
    for target in targets {
        let checkout = paths::checkout(target);
        let configured = project.filter(|folder| target.starts_with(folder));
        let around =
            configured.into_iter().chain(checkout).max().map(Path::to_owned).or_else(|| enclosing(disk, target));
        areas.extend(around.map(|folder| (folder, true)));
        // What is named is checked even if git ignores it, so the walk from above may not reach it.
        if disk.is_dir(target) {
            areas.insert(target.clone(), true);
        } else if !filter.excludes(target) {
            listing.files.insert(target.clone());
            if let Some(folder) = target.parent().filter(|folder| has_company(target, folder, files)) {
                areas.entry(folder.to_owned()).or_insert(false);
            }
        }
    }
    for (folder, deep) in &areas {
        listing.add(disk, folder, (!deep).then_some(1), filter);
    }
    let folders = areas
        .keys()
        .map(PathBuf::as_path)
        .chain(targets.iter().filter(|target| !disk.is_dir(target)).filter_map(|file| file.parent()));
    let common = paths::common_folder(folders).unwrap_or(paths::working_folder());
    listing.root = paths::checkout(common).unwrap_or(common).to_owned();
    listing
}

/// Outside a repository, the chart or the overlay that a path is a part of.
fn enclosing(disk: &Disk, target: &Path) -> Option<PathBuf> {
    const OVERLAY_REACH: usize = 3;
    let overlay = || {
        let above = target.ancestors().skip(1).take(OVERLAY_REACH).take_while(|folder| !paths::is_catch_all(folder));
        above.filter(|folder| kustomize::kustomization_in(disk, folder).is_some()).last().map(Path::to_owned)
    };
    chart::around(disk, target).or_else(overlay)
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

/// A walk of `folder` that leaves out what Git ignores.
pub fn unignored(folder: &Path) -> Walk<'_> {
    Walk { heeds_git: true, heeds_user: true, top: paths::checkout(folder), ..Walk::EVERYTHING }
}

/// Every file that a commit of `folder` would hold, in order.
pub fn files_under(disk: &Disk, folder: &Path) -> Vec<PathBuf> {
    files_among(disk, unignored(folder).run(disk, folder).entries)
}

fn files_among(disk: &Disk, entries: Vec<(PathBuf, FileType)>) -> Vec<PathBuf> {
    let files = entries.into_iter().filter(|(path, kind)| kind.is_file() || kind.is_symlink() && disk.is_file(path));
    let mut files: Vec<PathBuf> = files.map(|(path, _)| path).collect();
    files.sort();
    files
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
        self.files.extend(
            aliases.iter().filter(|alias| is_candidate(alias) || chart::around(&files.disk, alias).is_some()).cloned(),
        );
        aliases
    }

    pub fn add(&mut self, disk: &Disk, folder: &Path, depth: Option<usize>, filter: &Filter) {
        let admits = |path: &Path, kind: FileType| {
            let is_pruned = || path.ends_with("node_modules") || filter.prunes(path);
            if kind.is_dir() { !is_pruned() } else { kind.is_symlink() || is_candidate(path) }
        };
        let (own_list, depth) = (Some(".ignore"), depth.unwrap_or(usize::MAX));
        let walked = Walk { own_list, depth, admits: &admits, ..unignored(folder) }.run(disk, folder);
        self.links.extend(walked.entries.iter().filter(|(_, kind)| kind.is_symlink()).map(|(path, _)| path.clone()));
        // Opening a pipe would block. A link that leads nowhere stays, to be reported.
        let is_read = |(path, kind): &(PathBuf, FileType)| {
            let is_link = || kind.is_symlink() && is_candidate(path) && (disk.is_file(path) || !disk.exists(path));
            (kind.is_file() || is_link()) && !filter.excludes(path)
        };
        self.files.extend(walked.entries.into_iter().filter(is_read).map(|(path, _)| path));
        let problems = walked.unreadable.iter();
        self.problems.extend(problems.map(|(path, cause)| unreadable(&paths::name(path), &cause.kind().to_string())));
    }
}

/// The files under `folder` that may hold manifests, as `check` finds them, and the folders that could not be read.
pub fn manifest_files(folder: &Path) -> (Vec<PathBuf>, Vec<Problem>) {
    let mut listing = Listing::default();
    listing.add(&Disk::default(), &paths::real(folder), None, &Filter::default());
    (listing.files.iter().map(|file| paths::shown(file)).collect(), listing.problems)
}

/// Every file under `folder` that is not hidden, in order of name, whatever git ignores.
pub fn all_files(disk: &Disk, folder: &Path) -> miette::Result<Vec<PathBuf>> {
    let admits = |path: &Path, _| !paths::file_name(path).starts_with('.');
    let walked = Walk { admits: &admits, ..Walk::EVERYTHING }.run(disk, folder);
    match walked.unreadable.first() {
        Some((folder, cause)) => Err(miette::miette!("cannot read {}: {cause}", folder.display())),
        None => Ok(files_among(disk, walked.entries)),
    }
}

pub fn yaml_files(disk: &Disk, folder: &Path) -> miette::Result<Vec<PathBuf>> {
    let files: Vec<PathBuf> = all_files(disk, folder)?.into_iter().filter(|file| is_yaml(file)).collect();
    if files.is_empty() {
        return Err(miette::miette!("{} holds no YAML file", folder.display()));
    }
    Ok(files)
}
