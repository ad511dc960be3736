//! What Argo CD applies.

use std::path::Path;

use globset::Glob;
use serde_json::{Value, json};

use super::application_chart::remote_chart_of;
use super::source::PathSource;
use super::{Resolver, STAND_IN, kustomization_of};
use crate::gitops::context::application_sources;
use crate::manifest::Fields;
use crate::model::gap::Gap;
use crate::render::chart::is_chart;
use crate::render::kustomize::kustomization_in;
use crate::render::{ChartRecipe, Recipe};
use crate::source::paths::{self, below};
use crate::source::walk::is_glob;

const PIPE_IT: &str = "pipe its output to `waitlint check --waiter argocd -`";

impl Resolver<'_> {
    pub(super) fn application(&mut self) -> Result<(), Gap> {
        let spec = self.owner.spec();
        self.resolution.namespace = spec["destination"]["namespace"].stated().map(str::to_owned);
        let sources = application_sources(spec);
        if sources.is_empty() {
            return Err(Gap::malformed("it names no source"));
        }
        if self.parent.is_some_and(|set| set.has_stand_in_cluster) && json!(sources).to_string().contains(STAND_IN) {
            self.resolution.stand_ins.push("a cluster's name, labels or annotations".to_owned());
        }
        for source in sources {
            match self.application_source(source) {
                Ok(recipe) => self.resolution.recipes.extend(recipe),
                Err(gap) => self.resolution.gaps.push(gap),
            }
        }
        Ok(())
    }

    /// `None` for a source that only lends its files to the others.
    fn application_source(&mut self, source: &Value) -> Result<Option<Recipe>, Gap> {
        if let Some(chart) = remote_chart_of(source) {
            return self.helm(self.remote_chart(chart)?, source).map(Some);
        }
        if source["ref"].is_string() && source["path"].text().is_empty() {
            return Ok(None);
        }
        let (repository, path) = (PathSource::of_application(source), source["path"].text());
        let folder = match self.folder(&repository, path) {
            Ok(folder) => folder,
            Err(gap) => {
                let chart = self.in_other_repository(&repository, path).filter(|_| needs_only_its_chart(source));
                return self.helm(chart.ok_or(gap)?, source).map(Some);
            }
        };
        let source = self.overridden(source, &folder)?;
        let stated = ["kustomize", "helm", "directory"].into_iter().find(|tool| source[tool].is_object());
        let files = &self.context.files;
        let found = || {
            kustomization_in(files, &folder).map(|_| "kustomize").or_else(|| is_chart(files, &folder).then_some("helm"))
        };
        let tool = stated.or_else(found);
        let recipe = match tool {
            // Most plugins run the folder's own tool, with a flag or a filter of their own.
            None if source["plugin"].is_object() => Err(Gap::unsupported("a plugin renders it").cure(PIPE_IT)),
            Some("helm") => self.helm(ChartRecipe::of(folder.clone()), &source),
            Some("kustomize") => {
                let mut extra = overrides(&source["kustomize"]);
                extra["components"] = self.components(&source["kustomize"], &folder);
                Ok(Recipe::Kustomize { folder: folder.clone(), resources: None, extra, is_rewritten: false })
            }
            _ => self.directory(&folder, &source["directory"]),
        };
        if let Some(tool) = tool.filter(|_| source["plugin"].is_object()) {
            self.resolution.stand_ins.push(format!("its plugin, in whose place {tool} ran"));
        }
        recipe.map(Some).inspect_err(|_| self.resolution.unfollowed.push(folder))
    }

    /// The source without the settings of a tool that are all defaults, and with the folder's override files merged in.
    fn overridden(&mut self, source: &Value, folder: &Path) -> Result<Value, Gap> {
        let is_kept = |(key, settings): &(&String, &Value)| *key == "plugin" || !is_default(settings);
        let mut source: Value =
            source.entries().filter(is_kept).map(|(key, field)| (key.clone(), field.clone())).collect();
        for name in [".argocd-source.yaml".to_owned(), format!(".argocd-source-{}.yaml", self.owner.key.name)] {
            let Ok(file) = self.context.files.admit(&folder.join(name)) else { continue };
            let patches = self.context.files.values(&file)?;
            for patch in patches.iter().filter(|patch| patch.value().is_object()) {
                json_patch::merge(&mut source, patch.value());
            }
            self.resolution.files.push(file);
        }
        Ok(source)
    }

    /// The manifests of a plain directory.
    fn directory(&mut self, folder: &Path, settings: &Value) -> Result<Recipe, Gap> {
        let glob = |field: &str| match settings[field].stated().map(Glob::new).transpose() {
            Ok(glob) => Ok(glob.map(|glob| glob.compile_matcher())),
            Err(error) => Err(Gap::malformed(format!("`directory.{field}`: {error}"))),
        };
        let (include, exclude, files) = (glob("include")?, glob("exclude")?, &self.context.files);
        let is_skipped =
            |file: &Path| files.source(file).is_ok_and(|it| it.text().contains("+argocd:skip-file-rendering"));
        let mut manifests = Vec::new();
        for file in below(&self.context.checkout.folders().files, folder) {
            let relative = file.strip_prefix(folder).unwrap_or(file);
            let is_in_reach = settings["recurse"].is_true() || file.parent() == Some(folder);
            let is_chosen = is_in_reach
                && include.as_ref().is_none_or(|glob| glob.is_match(relative))
                && exclude.as_ref().is_none_or(|glob| !glob.is_match(relative));
            self.resolution.filtered_out.extend((is_in_reach && !is_chosen).then(|| file.to_owned()));
            match relative.extension().and_then(|extension| extension.to_str()).filter(|_| is_chosen) {
                Some("yaml" | "yml" | "json") if !is_skipped(file) => manifests.extend(files.admit(file)),
                Some("jsonnet") => {
                    return Err(Gap::unsupported(format!("{} is Jsonnet", paths::name(file))).cure(PIPE_IT));
                }
                _ => {}
            }
        }
        Ok(Recipe::Kustomize {
            folder: folder.to_owned(),
            resources: Some(manifests),
            extra: Value::Null,
            is_rewritten: false,
        })
    }
}

/// Whether a source says that its path is a chart, and reads no other file of that repository.
fn needs_only_its_chart(source: &Value) -> bool {
    let settings = &source["helm"];
    let leads_out =
        |name: &str| name.starts_with('/') || name.contains("..") || is_glob(name) && !name.starts_with('$');
    settings.is_object()
        && settings["fileParameters"].items().is_empty()
        && !settings["valueFiles"].texts().any(leads_out)
}

fn is_default(settings: &Value) -> bool {
    match settings {
        Value::Object(fields) => fields.values().all(is_default),
        Value::Array(items) => items.is_empty(),
        other => other.is_null() || *other == false || *other == "",
    }
}

fn overrides(settings: &Value) -> Value {
    let mut extra =
        kustomization_of(settings, &["commonAnnotations", "namePrefix", "nameSuffix", "namespace", "patches"]);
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
