//! The parameters that an ApplicationSet's generators give.

use foldhash::HashMap;
use serde_json::{Map, Value, json};

use super::template::{TemplateDialect, fill};
use super::within_limit;
use crate::gitops::resolve::Resolver;
use crate::manifest::Fields;
use crate::model::gap::Gap;
use crate::model::release::selector;
use crate::render::merge_values;
use crate::source::embedded;

/// Argo CD lets a matrix or a merge hold one more of either.
const MAX_NESTING: usize = 2;

/// What a generator has from those around it.
#[derive(Clone, Copy, Default)]
pub struct GeneratorScope<'a> {
    depth: usize,
    /// The parameters of the first generator of its matrix.
    earlier: &'a Value,
    /// The names of clusters that the other generators of its merge speak of.
    pub cluster_names: &'a [&'a str],
}

/// A generator's kind and settings.
pub fn kind_of(generator: &Value) -> (&str, &Value) {
    let own = generator.entries().find(|(key, settings)| *key != "selector" && !settings.is_null());
    own.map_or(("", &Value::Null), |(kind, settings)| (kind, settings))
}

impl Resolver<'_> {
    pub(super) fn dialect(&self) -> TemplateDialect {
        if self.owner.spec()["goTemplate"].is_true() { TemplateDialect::Argocd } else { TemplateDialect::Names }
    }

    /// One mapping for each Application: nested for a Go template, and else with dotted keys.
    pub(super) fn generate(&mut self, generator: &Value, around: GeneratorScope) -> Result<Vec<Value>, Gap> {
        if self.is_waiting() {
            return Ok(Vec::new());
        }
        let (kind, settings) = kind_of(generator);
        let inner = GeneratorScope { depth: around.depth + 1, ..around };
        let mut sets = match kind {
            // Something else, such as a cluster template, fills it in.
            "" => Vec::new(),
            "list" => elements(settings)?,
            "git" => self.git(settings)?,
            "clusters" => self.clusters(settings, around),
            "matrix" | "merge" if around.depth >= MAX_NESTING => {
                return Err(Gap::malformed("its generators nest deeper than Argo CD allows"));
            }
            "matrix" => self.matrix(settings["generators"].items(), inner)?,
            "merge" => self.merge(settings, inner)?,
            "pullRequest" | "scmProvider" | "clusterDecisionResource" | "plugin" => {
                let cure = "put the output of `argocd appset generate -o yaml` in the checkout";
                return Err(Gap::remote(format!("its `{kind}` generator asks a service")).cure(cure));
            }
            _ => return Err(Gap::malformed(format!("Argo CD has no generator `{kind}`"))),
        };
        within_limit(sets.len())?;
        if self.dialect() == TemplateDialect::Names {
            let is_flat = |set: &Value| set.as_object().is_some_and(|fields| fields.values().all(Value::is_string));
            sets.iter_mut().filter(|set| !is_flat(set)).for_each(|set| *set = flattened(set));
        }
        self.add_values(&settings["values"], around.earlier, &mut sets)?;
        if settings["flatList"].is_true() {
            sets = vec![json!({"clusters": sets})];
        }
        if generator["selector"].is_object() {
            sets.retain(|set| {
                let labels = flattened(set);
                selector::matches(&generator["selector"], |key| labels[key].as_str())
            });
        }
        Ok(sets)
    }

    fn add_values(&self, values: &Value, earlier: &Value, sets: &mut [Value]) -> Result<(), Gap> {
        if values.is_object() {
            let inputs = earlier.is_object().then(|| Vec::from_iter(sets.iter().map(|set| merged(set, earlier))));
            let inputs = inputs.as_deref().unwrap_or(sets);
            let values = fill(self.context, self.dialect(), &json!({"values": values}), inputs)?;
            for (set, values) in sets.iter_mut().zip(values) {
                merge_values(set, &if self.dialect() == TemplateDialect::Names { flattened(&values) } else { values });
            }
        }
        Ok(())
    }

    fn matrix(&mut self, generators: &[Value], around: GeneratorScope) -> Result<Vec<Value>, Gap> {
        let [first, second] = generators else { return Err(Gap::malformed("a matrix takes exactly two generators")) };
        let firsts = self.generate(first, around)?;
        // `values` may name the second generator's own parameters, so they are filled with those.
        let (kind, mut template) = (kind_of(second).0, second.clone());
        let values = template.get_mut(kind).and_then(|settings| settings.get_mut("values")).map(Value::take);
        let mut sets = Vec::new();
        for (earlier, mut second) in firsts.iter().zip(fill(self.context, self.dialect(), &template, &firsts)?) {
            merge_values(&mut second, &json!({kind: {"values": values}}));
            sets.extend(
                self.generate(&second, GeneratorScope { earlier, ..around })?.iter().map(|set| merged(set, earlier)),
            );
            within_limit(sets.len())?;
        }
        Ok(sets)
    }

    fn merge(&mut self, settings: &Value, around: GeneratorScope) -> Result<Vec<Value>, Gap> {
        let Some((base, others)) = settings["generators"].items().split_first() else { return Ok(Vec::new()) };
        let keys = || settings["mergeKeys"].texts();
        let listed = others.iter().flat_map(|other| other["list"]["elements"].items());
        let naming = || keys().filter(|key| matches!(*key, "name" | "nameNormalized"));
        let names: Vec<&str> = listed.filter_map(|element| naming().find_map(|key| element[key].as_str())).collect();
        let mut sets = self.generate(base, GeneratorScope { cluster_names: &names, ..around })?;
        let key_of = |set: &Value| keys().map(|key| set[key].clone()).collect::<Vec<Value>>();
        for other in others {
            let overrides: HashMap<_, _> =
                self.generate(other, around)?.into_iter().map(|set| (key_of(&set), set)).collect();
            for set in &mut sets {
                merge_values(set, overrides.get(&key_of(set)).unwrap_or(&Value::Null));
            }
        }
        Ok(sets)
    }
}

fn elements(list: &Value) -> Result<Vec<Value>, Gap> {
    let malformed = |cause| Gap::malformed(format!("its `elementsYaml` is malformed: {cause}"));
    let more = embedded(list["elementsYaml"].text()).map_err(malformed)?;
    Ok(list["elements"].items().iter().chain(more.iter().flat_map(Fields::items)).cloned().collect())
}

pub fn merged(base: &Value, over: &Value) -> Value {
    let mut merged = base.clone();
    merge_values(&mut merged, over);
    merged
}

/// Each scalar as a string, under its dotted path.
pub fn flattened(set: &Value) -> Value {
    fn add(path: String, value: &Value, flat: &mut Map<String, Value>) {
        match value {
            Value::Object(fields) => fields.iter().for_each(|(key, field)| add(format!("{path}.{key}"), field, flat)),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, item)| add(format!("{path}.{at}"), item, flat))
            }
            scalar => _ = flat.insert(path, scalar.printed().into()),
        }
    }
    let mut flat = Map::new();
    set.entries().for_each(|(key, value)| add(key.clone(), value, &mut flat));
    Value::Object(flat)
}
