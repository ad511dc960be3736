//! Turns places into files of the repository, which is all that GitHub can annotate.

use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;

use super::ReportStyle;
use super::entry::{PlacedLabel, SourcePosition, is_stdin};
use crate::source::paths::is_checkout;

/// The files that stand for a folder, where nothing more exact is known.
const FOLDER_FILES: [&str; 4] = ["Chart.yaml", "kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Clone, Debug)]
pub struct RepositoryLocation {
    /// From the repository's root, with `/` between its parts. Absolute for a file that is in no repository.
    pub path: String,
    /// Absent where the text that was read is not this file's, as with a template.
    pub region: Option<Region>,
}

/// Lines and columns in characters, from 1. The end is exclusive.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub start: (usize, usize),
    pub end: (usize, usize),
}

#[derive(Debug)]
pub struct RepositoryFiles {
    here: PathBuf,
    root: PathBuf,
    stdin_path: Option<PathBuf>,
    relative_paths: HashMap<PathBuf, String>,
}

impl RepositoryFiles {
    /// The Git repository around the working folder, or else that folder.
    pub fn find(style: &ReportStyle) -> Self {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let root = git_root(&here).unwrap_or(&here).to_owned();
        Self { here, root, stdin_path: style.stdin_path.clone(), relative_paths: HashMap::default() }
    }

    pub fn site_of_mark(&mut self, mark: &PlacedLabel) -> Option<RepositoryLocation> {
        Some(self.site(mark.place.as_ref()?, mark.label.object.template()))
    }

    /// The file itself, else the chart's `template`, else `--stdin-path`, else the folder that was rendered.
    pub fn site(&mut self, place: &SourcePosition, template: Option<&str>) -> RepositoryLocation {
        let source = &place.location.source;
        let end = source.position(place.location.span.end.max(place.location.span.start));
        let region = Some(Region { start: (place.line, place.column), end });
        if let Some(path) = source.path() {
            return RepositoryLocation { path: self.relative(path), region };
        }
        let rendered = (!is_stdin(source)).then(|| folder_of(source.name()));
        if let Some(file) = template.and_then(|template| self.template_file(template, rendered)) {
            return RepositoryLocation { path: self.relative(&file), region: None };
        }
        match (rendered, self.stdin_path.clone(), template) {
            (Some(_), _, _) => RepositoryLocation { path: self.file_for(source.name()), region: None },
            (None, Some(path), None) if !path.is_dir() => RepositoryLocation { path: self.relative(&path), region },
            (None, Some(path), _) => RepositoryLocation { path: self.file_for(&path.to_string_lossy()), region: None },
            (None, None, Some(template)) => {
                RepositoryLocation { path: slashed(Path::new(template.trim_matches('/'))), region: None }
            }
            (None, None, None) => RepositoryLocation { path: "stdin".to_owned(), region },
        }
    }

    /// The file that stands for a path or a unit's name.
    pub fn file_for(&mut self, name: &str) -> String {
        let path = folder_of(name);
        let file = FOLDER_FILES.iter().map(|file| path.join(file)).find(|file| file.is_file());
        self.relative(file.as_deref().unwrap_or(path))
    }

    pub fn relative(&mut self, path: &Path) -> String {
        if let Some(known) = self.relative_paths.get(path) {
            return known.clone();
        }
        let absolute = path.canonicalize().unwrap_or_else(|_| without_dots(&self.here.join(path)));
        let root = if absolute.starts_with(&self.root) && is_checkout(&self.root) {
            &self.root
        } else {
            git_root(&absolute).unwrap_or(&self.root)
        };
        let relative = slashed(absolute.strip_prefix(root).unwrap_or(&absolute));
        self.relative_paths.insert(path.to_owned(), relative.clone());
        relative
    }

    /// Finds a template that tracing could not place. Helm writes `NAME/templates/x.yaml`, whatever the chart's folder is called.
    fn template_file(&self, template: &str, rendered: Option<&Path>) -> Option<PathBuf> {
        let (name, inside) = template.split_once('/')?;
        if !Path::new(template).components().all(|part| matches!(part, Component::Normal(_))) {
            return None;
        }
        let folders = rendered.or(self.stdin_path.as_deref()).into_iter().chain([Path::new(name)]);
        folders.map(|folder| folder.join(inside)).find(|file| file.is_file())
    }
}

/// A rendered unit is named by its path, perhaps with its values after it in brackets.
fn folder_of(name: &str) -> &Path {
    match name.rsplit_once(" (") {
        Some((folder, _)) if !Path::new(name).exists() => Path::new(folder),
        _ => Path::new(name),
    }
}

fn git_root(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| is_checkout(folder))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

fn slashed(path: &Path) -> String {
    match without_dots(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/") {
        empty if empty.is_empty() => ".".to_owned(),
        path => path,
    }
}
