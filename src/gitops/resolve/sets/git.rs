//! An ApplicationSet's Git generator.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::STAND_IN;
use super::generator::merged;
use super::template::{TemplateDialect, normalized};
use crate::gitops::checkout::{GlobTarget, fixed_part};
use crate::gitops::resolve::Resolver;
use crate::gitops::resolve::source::PathSource;
use crate::manifest::Fields;
use crate::model::gap::{Gap, Loss};

impl Resolver<'_> {
    pub(super) fn git(&mut self, settings: &Value) -> Result<Vec<Value>, Gap> {
        let (entries, wanted) = match settings["directories"].items() {
            [] => (settings["files"].items(), GlobTarget::FilesAtAnyDepth),
            directories => (directories, GlobTarget::Folders),
        };
        let patterns = |excluding: bool| -> Vec<String> {
            let chosen = entries.iter().filter(|entry| entry["exclude"].is_true() == excluding);
            let written = chosen.map(|entry| entry["path"].text().replace(STAND_IN, "*"));
            // Folders are matched by Go's `path.Match`, in which `**` stays within one folder as `*` does.
            written.map(|path| if wanted == GlobTarget::Folders { path.replace("**", "*") } else { path }).collect()
        };
        let (included, context) = (patterns(false), self.context);
        let repository = PathSource::of_application(settings);
        let base = included.iter().find_map(|pattern| self.base(&repository, &fixed_part(pattern).to_string_lossy()));
        let base = base.ok_or_else(|| repository.elsewhere(included.first().map_or("", String::as_str)))?;
        self.resolution.base = Some((repository.name.to_owned(), base.clone()));
        let matching = |patterns: &[String]| -> BTreeSet<PathBuf> {
            patterns.iter().flat_map(|pattern| context.checkout.matching(&base, pattern, wanted)).collect()
        };
        let mut sets = Vec::new();
        for found in matching(&included).difference(&matching(&patterns(true))) {
            let path = found.strip_prefix(&base).unwrap_or(found);
            let prefix = settings["pathParamPrefix"].text();
            if wanted != GlobTarget::Folders {
                let documents = context.files.values(found).map_err(|gap| gap.losing(Loss::Objects))?;
                self.resolution.files.push(found.to_path_buf());
                let content = documents.first().map_or_else(|| json!({}), |document| document.value().clone());
                let place =
                    self.place(prefix, path.parent().unwrap_or(path), path.file_name().and_then(|it| it.to_str()));
                let each = content.as_array().map_or(std::slice::from_ref(&content), Vec::as_slice);
                sets.extend(each.iter().map(|content| merged(content, &place)));
            } else if !path.iter().any(|step| step.as_encoded_bytes().starts_with(b".")) {
                sets.push(self.place(prefix, path, None));
            }
        }
        Ok(sets)
    }

    /// The parameters that tell where a folder or a file is.
    fn place(&self, prefix: &str, folder: &Path, file: Option<&str>) -> Value {
        let folder = folder.to_str().filter(|folder| !folder.is_empty()).unwrap_or(".");
        let mut parts = Map::new();
        for (key, name) in [("basename", folder.rsplit('/').next()), ("filename", file)] {
            parts.extend(name.map(|name| (key.to_owned(), name.into())));
            parts.extend(name.map(|name| (format!("{key}Normalized"), normalized(name).into())));
        }
        let place: Value = if self.dialect() == TemplateDialect::Names {
            let segments = folder.split('/').enumerate().map(|(at, step)| (format!("path[{at}]"), step.into()));
            let parts = parts.into_iter().map(|(key, name)| (format!("path.{key}"), name));
            parts.chain(segments).chain([("path".to_owned(), folder.into())]).collect()
        } else {
            parts.extend([("path".to_owned(), folder.into()), ("segments".to_owned(), folder.split('/').collect())]);
            json!({"path": parts})
        };
        if prefix.is_empty() { place } else { json!({prefix: place}) }
    }
}
