//! What Argo CD applies.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};
use ignore::WalkBuilder;
use serde_json::{Map, Value, json};

use super::{Deployed, Gap, Site, kustomization_of};
use crate::manifest::Fields;
use crate::repo::chart_store::RemoteChart;
use crate::repo::file_cache::embedded;
use crate::repo::file_cache::shown;
use crate::repo::kustomize::kustomization_in;
use crate::repo::tree::ChartRequest;
use crate::repo::tree::checkout::within;
use crate::repo::tree::owner::Key;

const PIPE_IT: &str = "pipe its output to `waitlint check --waiter argocd -`";

impl Site<'_> {
    pub(super) fn application(&self, deployed: &mut Deployed) -> Result<(), Gap> {
        let spec = self.owner.spec();
        deployed.namespace =
            spec["destination"]["namespace"].as_str().filter(|name| !name.is_empty()).map(str::to_owned);
        let sources = match spec["sources"].items() {
            [] if spec["source"].is_object() => std::slice::from_ref(&spec["source"]),
            [] => return Err(Gap::new("it names no source")),
            several => several,
        };
        for source in sources {
            if let Err(gap) = self.application_source(source, deployed) {
                deployed.fall_short(gap);
            }
        }
        // Where two sources give the same object, the last one counts.
        let mut seen = HashSet::new();
        deployed.objects.reverse();
        deployed.objects.retain(|object| {
            object.name().is_empty()
                || seen.insert((object.group().to_owned(), Key::of(object, deployed.namespace.as_deref())))
        });
        deployed.objects.reverse();
        Ok(())
    }

    fn application_source(&self, source: &Value, deployed: &mut Deployed) -> Result<(), Gap> {
        let url = source["repoURL"].text();
        if source["plugin"].is_object() {
            return Err(Gap::new("a plugin renders it").cure(PIPE_IT));
        }
        if let Some(chart) = remote_chart(source) {
            let chart = self.context.store.find(self.context, &chart)?;
            return self.helm(chart, &source["helm"], deployed);
        }
        if source["ref"].is_string() && source["path"].text().is_empty() {
            return Ok(());
        }
        let folder = self.resolve(url, url, false, source["path"].text(), deployed)?;
        let chosen = |tool: &str| source[tool].is_object();
        if !chosen("directory") && !chosen("kustomize") && folder.join("Chart.yaml").is_file() {
            self.helm(folder, &source["helm"], deployed)
        } else if !chosen("directory") && kustomization_in(&folder).is_some() {
            self.build(&folder, None, overrides(&source["kustomize"]), deployed);
            Ok(())
        } else {
            let files = directory(&folder, &source["directory"])?;
            self.build(&folder, Some(files), Value::Null, deployed);
            Ok(())
        }
    }

    fn helm(&self, chart: PathBuf, settings: &Value, deployed: &mut Deployed) -> Result<(), Gap> {
        let mut value_files = Vec::new();
        for name in settings["valueFiles"].texts() {
            match self.value_file(&chart, name, deployed) {
                Some(file) => value_files.push(file),
                None if settings["ignoreMissingValueFiles"].is_true() => {}
                None if chart.is_file() && !name.starts_with('$') => {
                    let packaged = Some(within(name)).filter(|name| name.as_os_str() != "values.yaml");
                    value_files.extend(self.packaged_values(&chart, packaged.into_iter(), deployed));
                }
                None => {
                    let name = crate::repo::kustomize::redacted(name);
                    return Err(Gap::new(format!("its values file {name} is not in this checkout")));
                }
            }
        }
        let values = match &settings["valuesObject"] {
            Value::Null => embedded(settings["values"].text())
                .map_err(|cause| Gap::new(format!("its `helm.values` are malformed: {cause}")))?
                .pop(),
            stated => Some(stated.clone()),
        };
        let parameters = |as_string: bool| {
            let chosen =
                settings["parameters"].items().iter().filter(|item| item["forceString"].is_true() == as_string);
            chosen.map(|item| format!("{}={}", item["name"].text(), escaped(&item["value"]))).collect()
        };
        let named = |field: &str| settings[field].as_str().filter(|name| !name.is_empty());
        let request = ChartRequest {
            chart,
            release: named("releaseName").unwrap_or(&self.owner.key.name).to_owned(),
            namespace: named("namespace").or(deployed.namespace.as_deref()).unwrap_or("default").to_owned(),
            value_files,
            values: values.filter(Value::is_object).unwrap_or(Value::Object(Map::new())),
            set: parameters(false),
            set_string: parameters(true),
            include_crds: !settings["skipCrds"].is_true(),
            ..ChartRequest::default()
        };
        let objects = self.render(request, deployed)?;
        deployed.objects.extend(objects);
        Ok(())
    }

    /// A name counts from the chart, or with a slash from its repository, or with `$name/` from another source.
    fn value_file(&self, chart: &Path, name: &str, deployed: &Deployed) -> Option<PathBuf> {
        let file = if let Some((alias, path)) = name.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
            let source = self.owner.spec()["sources"].items().iter().find(|source| source["ref"] == alias)?;
            let url = source["repoURL"].text();
            self.resolve(url, url, false, path, &mut Deployed::default()).ok()?
        } else if name.starts_with('/') {
            deployed.base.as_ref()?.1.join(within(name))
        } else {
            chart.join(name)
        };
        file.canonicalize().ok().filter(|file| file.is_file())
    }
}

fn remote_chart(source: &Value) -> Option<RemoteChart> {
    let url = source["repoURL"].text();
    let (repository, name) = match source["chart"].as_str().filter(|name| !name.is_empty()) {
        Some(name) if url.contains("://") => (url.to_owned(), name),
        Some(name) => (format!("oci://{url}"), name),
        None if url.starts_with("oci://") && source["helm"].is_object() => {
            url.rsplit_once('/').map(|(repository, name)| (repository.to_owned(), name))?
        }
        None => return None,
    };
    let version = source["targetRevision"].text().to_owned();
    Some(RemoteChart { repository, name: name.to_owned(), version, plain_http: false })
}

/// Argo CD keeps Helm from splitting a parameter at its commas, unless it is a list in braces.
fn escaped(value: &Value) -> String {
    match value.as_str() {
        Some(list) if list.starts_with('{') && list.ends_with('}') => list.to_owned(),
        Some(text) => text.replace("\\,", ",").replace(',', "\\,"),
        None => value.to_string(),
    }
}

fn overrides(settings: &Value) -> Value {
    let same = ["commonAnnotations", "components", "namePrefix", "nameSuffix", "namespace", "patches"];
    let mut extra = kustomization_of(settings, &same.map(|field| (field, field)));
    if settings["commonLabels"].is_object() {
        extra["labels"] = json!([{
            "pairs": settings["commonLabels"],
            "includeSelectors": !settings["labelWithoutSelector"].is_true(),
            "includeTemplates": settings["labelIncludeTemplates"].is_true(),
        }]);
    }
    let replicas = settings["replicas"].items().iter().map(|entry| {
        let count = entry["count"].as_i64().or_else(|| entry["count"].text().parse().ok());
        json!({"name": entry["name"], "count": count})
    });
    extra["replicas"] = replicas.collect();
    extra["images"] = settings["images"].texts().map(image).collect();
    extra
}

/// An argument of `kustomize edit set image`: `[old=]name[:tag][@digest]`.
fn image(argument: &str) -> Value {
    let (old, new) = argument.split_once('=').map_or((None, argument), |(old, new)| (Some(old), new));
    let (rest, digest) = new.split_once('@').unwrap_or((new, ""));
    let (name, tag) = rest.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((rest, ""));
    let fields =
        [("name", old.unwrap_or(name)), ("newName", old.map_or("", |_| name)), ("newTag", tag), ("digest", digest)];
    fields.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

/// The manifests of a plain directory.
fn directory(folder: &Path, settings: &Value) -> Result<Vec<PathBuf>, Gap> {
    let glob = |field: &str| -> Result<Option<GlobMatcher>, Gap> {
        let pattern = settings[field].as_str().filter(|pattern| !pattern.is_empty());
        let compiled = pattern.map(Glob::new).transpose();
        Ok(compiled
            .map_err(|error| Gap::new(format!("`directory.{field}`: {error}")))?
            .map(|glob| glob.compile_matcher()))
    };
    let (include, exclude) = (glob("include")?, glob("exclude")?);
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).ignore(false).sort_by_file_name(Ord::cmp).filter_entry(|entry| entry.file_name() != ".git");
    let mut files = Vec::new();
    for entry in walk.max_depth((!settings["recurse"].is_true()).then_some(1)).build().flatten() {
        let relative = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        let is_chosen = include.as_ref().is_none_or(|glob| glob.is_match(relative))
            && exclude.as_ref().is_none_or(|glob| !glob.is_match(relative));
        match relative
            .extension()
            .and_then(|extension| extension.to_str())
            .filter(|_| is_chosen && entry.path().is_file())
        {
            Some("yaml" | "yml" | "json") => files.extend(entry.path().canonicalize()),
            Some("jsonnet") => return Err(Gap::new(format!("{} is Jsonnet", shown(entry.path()))).cure(PIPE_IT)),
            _ => {}
        }
    }
    Ok(files)
}
