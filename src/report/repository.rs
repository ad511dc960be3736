//! Turns places into files of the repository, which is all that GitHub can annotate.

use std::path::{Component, Path};

use super::ReportStyle;
use super::entry::{PlacedLabel, SourcePosition, is_stdin};
use crate::source::paths;

/// The files that stand for a folder, where nothing more exact is known.
const FOLDER_FILES: [&str; 4] = ["Chart.yaml", "kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Clone, Debug)]
pub struct RepositoryLocation {
    /// From the repository's root. Absolute for a file that is in no repository.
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

impl RepositoryLocation {
    pub fn of_label(mark: &PlacedLabel, style: &ReportStyle) -> Option<Self> {
        Some(Self::of_place(mark.place.as_ref()?, mark.label.object.template(), style))
    }

    /// The file itself, else the chart's `template`, else `--stdin-path`, else the folder that was rendered.
    pub fn of_place(place: &SourcePosition, template: Option<&str>, style: &ReportStyle) -> Self {
        let (source, stdin_path) = (&place.location.source, style.stdin_path.as_deref());
        let end = source.position(place.location.span.end.max(place.location.span.start));
        let region = Some(Region { start: (place.line, place.column), end });
        if let Some(path) = source.path() {
            return Self { path: relative(path), region };
        }
        let rendered = (!is_stdin(source)).then(|| folder_of(source.name()));
        if let Some(file) = template.and_then(|template| template_file(template, rendered.or(stdin_path))) {
            return Self { path: file, region: None };
        }
        match (rendered, stdin_path, template) {
            (Some(_), _, _) => Self::of_name(source.name()),
            (None, Some(path), None) if !path.is_dir() => Self { path: relative(path), region },
            (None, Some(path), _) => Self::of_name(&path.to_string_lossy()),
            (None, None, Some(template)) => {
                let root = Path::new("/");
                Self { path: from_root(&paths::absolute(&root.join(template)), root), region: None }
            }
            (None, None, None) => Self { path: "stdin".to_owned(), region },
        }
    }

    /// The file that stands for a path or a unit's name.
    pub fn of_name(name: &str) -> Self {
        let path = folder_of(name);
        let file = FOLDER_FILES.iter().map(|file| path.join(file)).find(|file| file.is_file());
        Self { path: relative(file.as_deref().unwrap_or(path)), region: None }
    }
}

/// A path from the Git repository around the working folder, else from the one around it, else from the working folder.
pub fn relative(path: &Path) -> String {
    let (real, here) = (paths::real(path), paths::working_folder());
    let root = git_root(here).filter(|root| real.starts_with(root)).or_else(|| git_root(&real));
    from_root(&real, root.unwrap_or(here))
}

fn from_root(path: &Path, root: &Path) -> String {
    if path == root { ".".to_owned() } else { path.strip_prefix(root).unwrap_or(path).display().to_string() }
}

/// Finds a template that tracing could not place. Helm writes `NAME/templates/x.yaml`, whatever the chart's folder is called.
fn template_file(template: &str, chart: Option<&Path>) -> Option<String> {
    let (name, inside) = template.split_once('/')?;
    if !Path::new(template).components().all(|part| matches!(part, Component::Normal(_))) {
        return None;
    }
    let mut files = chart.into_iter().chain([Path::new(name)]).map(|folder| folder.join(inside));
    files.find(|file| file.is_file()).map(|file| relative(&file))
}

/// A rendered unit is named by its path, perhaps with its values after it in brackets.
fn folder_of(name: &str) -> &Path {
    match name.rsplit_once(" (") {
        Some((folder, _)) if !Path::new(name).exists() => Path::new(folder),
        _ => Path::new(name),
    }
}

fn git_root(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| paths::is_checkout(folder))
}
