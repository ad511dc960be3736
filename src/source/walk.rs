//! Lists the files below a folder. A link to a folder is not entered: one that stays in the tree would show its files
//! twice or for ever, and one that leaves it can lead anywhere.

use std::fs::FileType;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::{Snapshot, paths};
use crate::base::disk::{Disk, Walk};

pub fn is_yaml(path: &Path) -> bool {
    paths::has_extension(path, &["yaml", "yml"])
}

pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

/// A walk of `folder` that leaves out what Git ignores.
pub fn unignored(folder: &Path) -> Walk<'_> {
    Walk { heeds_git: true, heeds_user: true, top: paths::checkout(folder), ..Walk::EVERYTHING }
}

fn files_among(disk: &Disk, entries: Vec<(PathBuf, FileType)>) -> Vec<PathBuf> {
    let files = entries.into_iter().filter(|(path, kind)| kind.is_file() || kind.is_symlink() && disk.is_file(path));
    let mut files: Vec<PathBuf> = files.map(|(path, _)| path).collect();
    files.sort();
    files
}

/// The files that a path or a glob stands for.
pub fn matches(files: &Snapshot, pattern: &Path) -> Vec<PathBuf> {
    let pattern = paths::absolute(pattern);
    if files.is_file(&pattern) {
        return vec![pattern];
    }
    let folder = pattern.ancestors().find(|folder| files.is_dir(folder)).unwrap_or(&pattern);
    let rest = pattern.strip_prefix(folder).ok().and_then(Path::to_str).filter(|rest| is_glob(rest));
    let glob = rest.and_then(|rest| GlobBuilder::new(rest).literal_separator(true).build().ok());
    let (Some(glob), Ok(_)) = (glob.map(|glob| glob.compile_matcher()), files.admit(folder)) else { return Vec::new() };
    let disk = files.disk_below(folder);
    let mut found = files_among(disk, unignored(folder).run(disk, folder).entries);
    found.retain(|file| file.strip_prefix(folder).is_ok_and(|inside| glob.is_match(inside)));
    found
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
