//! Turns a document that meets the schema into a [`Config`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::selectors::{FindingSelector, SelectorList};
use super::{AllowedPaths, Config, PathGlobs, waiters_named};
use crate::base::spelling::did_you_mean;
use crate::deploys::ChartDeployment;
use crate::gitops::GitopsOptions;
use crate::lint::registry;
use crate::manifest::own_format::{FormatError, OwnFile};
use crate::manifest::{FieldPath, Fields, field};
use crate::model::finding::Severity;
use crate::model::policy::PolicyRule;
use crate::source::paths;

type Result<T> = std::result::Result<T, FormatError>;

struct ConfigReader<'a> {
    document: &'a OwnFile,
    folder: &'a Path,
}

pub fn config(document: &OwnFile, folder: &Path) -> Result<Config> {
    let reader = ConfigReader { document, folder };
    let value = &document.value;
    let paths = |list: &Value| list.texts().map(|path| folder.join(path)).collect();
    let waiters: Vec<&str> = value["waiters"].texts().collect();
    Ok(Config {
        file: None,
        folder: Some(folder.to_owned()),
        allowed: AllowedPaths::default(),
        waiters: waiters_named(waiters.into_iter()),
        policies: value["policies"].entries().map(|(key, policy)| reader.policy(key, policy)).collect::<Result<_>>()?,
        severities: reader.selector_list(&field!["severities"], |at| reader.severity(at))?,
        ignores: reader.selector_list(&field!["ignore"], |_| Ok(()))?,
        include: reader.globs(&field!["include"])?,
        exclude: reader.globs(&field!["exclude"])?,
        facts: reader.path(&value["facts"]),
        rules: paths(&value["rules"]),
        crds: paths(&value["crds"]),
        baseline: reader.path(&value["baseline"]),
        charts: reader.each(&field!["charts"], |at| reader.chart(at))?,
        gitops: reader.gitops(&value["gitops"]),
        helm_controller: reader.version(&field!["gitops", "helmController"])?,
        kustomize_controller: reader.version(&field!["gitops", "kustomizeController"])?,
    })
}

impl ConfigReader<'_> {
    fn get(&self, at: &FieldPath) -> &Value {
        at.find(&self.document.value).unwrap_or(&Value::Null)
    }

    fn each<T>(&self, list: &FieldPath, read: impl Fn(&FieldPath) -> Result<T>) -> Result<Vec<T>> {
        (0..self.get(list).items().len()).map(|index| read(&list.join(field![index]))).collect()
    }

    fn path(&self, value: &Value) -> Option<PathBuf> {
        value.as_str().map(|path| self.folder.join(path))
    }

    fn globs(&self, list: &FieldPath) -> Result<Option<PathGlobs>> {
        PathGlobs::new(self.folder, self.get(list).texts())
            .map_err(|error| self.document.error(&list.join(field![error.index]), error.message))
    }

    fn policy(&self, pattern: &str, policy: &Value) -> Result<PolicyRule> {
        let invalid = |message: String| self.document.error(&field!["policies", pattern], message);
        Ok(PolicyRule { pattern: pattern.parse().map_err(invalid)?, policy: policy.text().parse().map_err(invalid)? })
    }

    fn severity(&self, entry: &FieldPath) -> Result<Severity> {
        Severity::deserialize(&self.get(entry)["severity"])
            .map_err(|error| self.document.error(entry, error.to_string()))
    }

    fn selector_list<T: Copy>(
        &self,
        list: &FieldPath,
        value: impl Fn(&FieldPath) -> Result<T>,
    ) -> Result<SelectorList<T>> {
        let mut entries = Vec::new();
        for (selectors, value) in self.each(list, |at| Ok((self.selectors(at)?, value(at)?)))? {
            entries.extend(selectors.into_iter().map(|selector| (selector, value)));
        }
        Ok(SelectorList::new(entries))
    }

    fn selectors(&self, entry: &FieldPath) -> Result<Vec<FindingSelector>> {
        let rules = self.each(&entry.join(field!["rules"]), |at| self.rule(at))?;
        let paths = self.globs(&entry.join(field!["paths"]))?.map(Arc::new);
        let on_any = FindingSelector { rules, paths, object: None };
        let on_objects = self.each(&entry.join(field!["objects"]), |at| {
            let text = self.get(at).text();
            let object = text.parse().map_err(|why: String| self.document.error(at, why))?;
            Ok(FindingSelector { object: Some(object), ..on_any.clone() })
        })?;
        if !on_objects.is_empty() {
            return Ok(on_objects);
        }
        if on_any.rules.is_empty() && on_any.paths.is_none() {
            let error = self.document.error(entry, "this entry would match every finding");
            return Err(error.help("give it `rules`, `paths` or `objects`"));
        }
        Ok(vec![on_any])
    }

    fn rule(&self, at: &FieldPath) -> Result<&'static str> {
        let id = self.get(at).text();
        registry::rule(id).map(|rule| rule.id).ok_or_else(|| {
            let help = did_you_mean(id, registry::rules().map(|rule| rule.id));
            self.document
                .error(at, format!("`{id}` is not a rule"))
                .help(help.unwrap_or_else(|| "`waitlint explain` lists the rules".to_owned()))
        })
    }

    fn chart(&self, at: &FieldPath) -> Result<ChartDeployment> {
        let entry = self.get(at);
        let text = |key: &str| entry[key].as_str().map(str::to_owned);
        let texts = |key: &str| entry[key].texts().map(str::to_owned).collect();
        let charts = self.globs(&at.join(field!["paths"]))?;
        Ok(ChartDeployment {
            charts: charts.ok_or_else(|| self.document.error(at, "this entry names no chart"))?,
            environment: text("environment"),
            values: entry["values"].texts().map(PathBuf::from).collect(),
            set: texts("set"),
            release: text("releaseName"),
            namespace: text("namespace"),
            kube_version: text("kubeVersion"),
            api_versions: texts("apiVersions"),
        })
    }

    fn gitops(&self, value: &Value) -> GitopsOptions {
        let places =
            |map: &Value| map.entries().map(|(name, path)| (name.clone(), self.folder.join(path.text()))).collect();
        GitopsOptions {
            charts: places(&value["charts"]),
            sources: places(&value["sources"]),
            chart_cache: self.path(&value["chartCache"]),
            clusters: value["clusters"].items().to_vec(),
            variables: value["variables"]
                .entries()
                .map(|(name, text)| (name.clone(), text.text().to_owned()))
                .collect(),
            roots: value["roots"].texts().map(|root| paths::real(&self.folder.join(root))).collect(),
        }
    }

    /// Takes an image's tag too: `v1.5.0` and `v1.5`.
    fn version(&self, at: &FieldPath) -> Result<Option<semver::Version>> {
        let Some(text) = self.get(at).as_str() else { return Ok(None) };
        let number = text.trim_start_matches('v');
        let version = number.parse().or_else(|_| format!("{number}.0").parse());
        version.map(Some).map_err(|_: semver::Error| {
            self.document.error(at, format!("`{text}` is not a version")).help("write it as in 1.5.0")
        })
    }
}
