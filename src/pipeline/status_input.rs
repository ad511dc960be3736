//! Reads the objects that `waitlint status` judges.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::STDIN;
use crate::deploys::{Filter, manifest_files};
use crate::manifest::{self, Location, Object, Source};

/// Whatever could be read. One bad file or document does not hide the rest.
#[derive(Default)]
pub struct StatusInput {
    pub objects: Vec<Object>,
    pub errors: Vec<String>,
    pub notes: Vec<String>,
}

impl StatusInput {
    pub fn read(paths: &[PathBuf], filter: &Filter) -> Self {
        let stdin = [PathBuf::from("-")];
        let mut input = Self::default();
        for path in if paths.is_empty() { &stdin } else { paths } {
            if path.is_dir() {
                input.add_folder(path, filter);
            } else if path == Path::new("-") {
                input.add(Source::from_reader(STDIN, io::stdin().lock()));
            } else {
                input.add(Source::from_file(path));
            }
        }
        if input.objects.is_empty() {
            input.errors.append(&mut input.notes);
        }
        input
    }

    fn add_folder(&mut self, folder: &Path, filter: &Filter) {
        let (files, problems) = manifest_files(folder, filter);
        self.errors.extend(problems.iter().map(|it| format!("{}: {}", it.location.source.name(), it.message)));
        let sources = files.iter().map(|file| Source::from_file(file));
        let mut manifests =
            sources.filter(|read| read.as_ref().map_or(true, |it| it.text().contains("apiVersion"))).peekable();
        if manifests.peek().is_none() {
            self.notes.push(format!("{} holds no manifest", folder.display()));
        }
        manifests.for_each(|read| self.add(read));
    }

    fn add(&mut self, read: Result<Arc<Source>, impl ToString>) {
        let source = &match read {
            Ok(source) => source,
            Err(error) => return self.errors.push(error.to_string()),
        };
        let place = |location: &Location| {
            let (line, column) = source.position(location.span.start);
            format!("{}:{line}:{column}", source.name())
        };
        let manifest = manifest::parse(source);
        self.objects.extend(manifest.objects);
        self.errors.extend(manifest.problems.iter().map(|it| format!("{}: {}", place(&it.location), it.message)));
        self.notes.extend(manifest.foreign.first().map(|first| {
            format!("{}: not an object with `apiVersion` and `kind`, as `kubectl get -o yaml` prints", place(first))
        }));
    }
}
