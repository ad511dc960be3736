//! The releases of a helmfile, in each of its environments.
//!
//! helmfile itself is never run, since its templates and hooks can run any program. Helm renders its templates, which
//! works for all that keep to Go's and Sprig's functions.

mod release;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use indexmap::IndexMap;
pub use release::HelmfileRelease;
use serde_json::{Value, json};

use super::{Renderer, chart, merge_values};
use crate::base::order::Order;
use crate::manifest::Fields;
use crate::model::gap::Gap;
use crate::source::{embedded, paths, walk};

const PIPE_IT: &str = "helmfile template | waitlint check -";
const MAX_LAYERS: usize = 256;
/// Helmfiles that take each other in with ever new values would never end.
const MAX_NESTED: usize = 10_000;
const ENGINE: &str =
    "apiVersion: v1\nkind: Text\ntext: {{ tpl .Values.text (set .Values.scope \"Template\" .Template) | toJson }}";

#[derive(Default)]
pub struct Helmfile {
    pub releases: Vec<HelmfileRelease>,
    /// The other helmfiles that it takes in.
    nested: Vec<HelmfileUse>,
    pub gaps: Vec<Gap>,
}

/// A helmfile, with what the one above it passes down.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct HelmfileUse {
    path: PathBuf,
    /// Set where values are passed down in an environment of the outer helmfile's own.
    environment: Option<String>,
    /// Outranks the helmfile's own values.
    values: Value,
    lacking: Vec<String>,
    inputs: Vec<PathBuf>,
}

/// A helmfile as one environment sees it.
struct HelmfileState<'a> {
    renderer: &'a Renderer,
    helmfile: &'a Path,
    environment: &'a str,
    /// Its documents and those of its bases. Later ones outrank earlier ones.
    layers: Vec<Value>,
    values: Value,
    /// Outranks what the helmfile says of its values.
    overrides: &'a Value,
    /// What is missing from `values`, as noun phrases.
    lacking: Vec<String>,
    /// Every file that it was read from.
    inputs: Vec<PathBuf>,
}

pub fn is_helmfile(path: &Path) -> bool {
    let name = paths::file_name(path);
    let is_named = name.starts_with("helmfile.") || path.parent().is_some_and(|folder| folder.ends_with("helmfile.d"));
    is_named && [".yaml", ".yml"].iter().any(|ending| name.trim_end_matches(".gotmpl").ends_with(ending))
}

/// Reads these helmfiles and those that they take in. One that another takes in is read only as that one passes it.
pub fn read_all(renderer: &Renderer, paths: &[PathBuf]) -> Vec<(PathBuf, Helmfile)> {
    let alone = |path: &PathBuf| HelmfileUse { path: path.clone(), ..HelmfileUse::default() };
    let mut all: IndexMap<HelmfileUse, Helmfile> = IndexMap::new();
    let mut pending: Vec<HelmfileUse> = paths.iter().rev().map(alone).collect();
    let mut nested = HashSet::default();
    while let Some(used) = pending.pop() {
        let key = HelmfileUse { path: renderer.files.real(&used.path), ..used.clone() };
        if !all.contains_key(&key) && all.len() < paths.len() + MAX_NESTED {
            let helmfile = read(renderer, &used);
            nested.extend(
                helmfile.nested.iter().map(|it| HelmfileUse { path: renderer.files.real(&it.path), ..it.clone() }),
            );
            pending.extend(helmfile.nested.iter().cloned());
            all.insert(key, helmfile);
        }
    }
    let taken_in: HashSet<&PathBuf> = nested.iter().map(|used| &used.path).collect();
    all.retain(|used, _| nested.contains(used) || !taken_in.contains(&used.path));
    all.into_iter().map(|(used, helmfile)| (used.path, helmfile)).collect()
}

fn read(renderer: &Renderer, used: &HelmfileUse) -> Helmfile {
    let (mut helmfile, mut seen, path) = (Helmfile::default(), HashSet::default(), used.path.as_path());
    let load = |environment| {
        let mut state = HelmfileState {
            renderer,
            helmfile: path,
            environment,
            layers: Vec::new(),
            values: json!({}),
            overrides: &used.values,
            lacking: used.lacking.clone(),
            inputs: used.inputs.clone(),
        };
        merge_values(&mut state.values, &used.values);
        (state.add_file(path), state)
    };
    // The environments come first in a file, so they are known even if the rest cannot do without one.
    let declared: BTreeSet<String> = match &used.environment {
        Some(environment) => [environment.clone()].into(),
        None => load("default").1.all("environments").flat_map(Fields::entries).map(|(name, _)| name.clone()).collect(),
    };
    let mut gaps = Vec::new();
    for environment in declared.iter().map(String::as_str).chain(declared.is_empty().then_some("default")) {
        let (outcome, state) = load(environment);
        gaps.extend(outcome.err());
        helmfile.nested.extend(state.all("helmfiles").flat_map(Fields::items).flat_map(|entry| state.nested(entry)));
        for entry in state.all("releases").flat_map(Fields::items) {
            match HelmfileRelease::new(&state, entry) {
                // Two environments may deploy a release alike.
                Ok(release) => {
                    helmfile.releases.extend(release.filter(|it| seen.insert((it.recipe.clone(), it.waits))))
                }
                Err(gap) => {
                    gaps.push(Gap { reason: format!("its release {} {}", entry["name"].text(), gap.reason), ..gap })
                }
            }
        }
    }
    gaps.order_by(|one, other| (one.cause, &one.reason).cmp(&(other.cause, &other.reason)));
    gaps.dedup_by(|one, other| one.reason == other.reason);
    Helmfile { gaps: gaps.into_iter().map(|gap| gap.at(paths::name(path)).cure(PIPE_IT)).collect(), ..helmfile }
}

impl HelmfileState<'_> {
    /// A field of each layer.
    fn all(&self, key: &'static str) -> impl DoubleEndedIterator<Item = &Value> {
        self.layers.iter().map(move |layer| &layer[key])
    }

    fn beside(&self, name: &str) -> PathBuf {
        paths::absolute(&self.helmfile.with_file_name(name))
    }

    /// Each part of a file is rendered with the values of the parts before it.
    fn add_file(&mut self, file: &Path) -> Result<(), Gap> {
        let source = self.renderer.files.source(file).map_err(Gap::remote)?;
        self.inputs.push(file.to_owned());
        if self.inputs.len() > MAX_LAYERS {
            return Err(Gap::unsupported(format!("it is read from over {MAX_LAYERS} files")));
        }
        for part in source.text().replace("\r\n", "\n").split("\n---\n") {
            let mut layer = self.layer(file, part)?;
            for base in layer["bases"].texts() {
                self.add_file(&self.beside(base))?;
            }
            // Before helmfile 1.0, a part could use the values that it declares itself.
            if self.add_values(&layer) {
                layer = self.layer(file, part)?;
            }
            self.layers.push(layer);
        }
        Ok(())
    }

    fn layer(&self, file: &Path, part: &str) -> Result<Value, Gap> {
        let documents = match embedded(part) {
            Ok(documents) if !is_template(file) => Ok(documents),
            _ => embedded(&self.render(part, &Value::Null).map_err(|said| {
                Gap::unsupported(format!("{} is a template that only helmfile can render: {said}", paths::name(file)))
            })?),
        };
        let malformed = |problem| Gap::malformed(format!("{} is malformed: {problem}", paths::name(file)));
        Ok(documents.map_err(malformed)?.pop().unwrap_or_default())
    }

    /// Whether the layer has any values.
    fn add_values(&mut self, layer: &Value) -> bool {
        let own = &layer["environments"][self.environment];
        self.lacking.extend(own["secrets"].texts().map(|file| format!("the secrets in {file}")));
        let entries: Vec<&Value> = layer["values"].items().iter().chain(own["values"].items()).collect();
        for entry in &entries {
            let file = entry.as_str().map(|name| self.beside(name));
            match file.as_ref().map_or_else(|| Ok((*entry).clone()), |file| self.values_in(file, &Value::Null)) {
                Ok(values) => merge_values(&mut self.values, &values),
                Err(_) => self.lacking.push(format!("the values in {}", entry.text())),
            }
            self.inputs.extend(file);
        }
        merge_values(&mut self.values, self.overrides);
        !entries.is_empty()
    }

    /// The helmfiles of one entry of `helmfiles`.
    fn nested(&self, entry: &Value) -> Vec<HelmfileUse> {
        let mut used = HelmfileUse::default();
        if !entry["values"].items().is_empty() {
            used.environment = Some(self.environment.to_owned()).filter(|name| name != "default");
            (used.values, used.inputs) = (json!({}), vec![self.helmfile.to_owned()]);
        }
        for values in entry["values"].items() {
            let file = values.as_str().map(|name| self.beside(name));
            match file.as_ref().map_or_else(|| Ok(values.clone()), |file| self.values_in(file, &Value::Null)) {
                Ok(values) => merge_values(&mut used.values, &values),
                Err(_) => used.lacking.push(format!("the values in {}", values.text())),
            }
            used.inputs.extend(file);
        }
        let pattern = entry.as_str().or(entry["path"].as_str());
        let paths = pattern.into_iter().flat_map(|pattern| walk::matches(&self.renderer.files, &self.beside(pattern)));
        paths.map(|path| HelmfileUse { path, ..used.clone() }).collect()
    }

    fn values_in(&self, file: &Path, release: &Value) -> Result<Value, String> {
        let source = self.renderer.files.source(file)?;
        let text = if is_template(file) { self.render(source.text(), release)? } else { source.text().to_owned() };
        let mut values = json!({});
        embedded(&text)?.iter().for_each(|document| merge_values(&mut values, document));
        Ok(values)
    }

    fn render(&self, text: &str, release: &Value) -> Result<String, String> {
        if !text.contains("{{") {
            return Ok(text.to_owned());
        }
        let environment = json!({"Name": self.environment, "Values": self.values});
        let scope =
            json!({"Environment": environment, "Release": release, "StateValues": self.values, "Values": self.values});
        let objects = chart::evaluate(self.renderer, ENGINE, &json!({"text": text, "scope": scope}));
        // Helm's message quotes the whole template, and ends with the cause.
        let objects = objects.map_err(|failure| failure.reason.rsplit(": ").next().unwrap_or_default().to_owned())?;
        Ok(objects.first().map(|object| object["text"].text().to_owned()).unwrap_or_default())
    }
}

fn is_template(file: &Path) -> bool {
    paths::has_extension(file, &["gotmpl"])
}
