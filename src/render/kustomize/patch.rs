//! The entries of `patches`: which objects each selects, and what it does to them.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;
use json_patch::{AddOperation, PatchOperation};
use serde_json::Value;

use super::OverlayBuilder;
use super::merge::merged;
use super::regexes;
use super::resource::{KustomizeResource, ResourceNames, visit};
use crate::manifest::{Fields, Object};
use crate::source::{embedded, written_at};

/// The parts of a patch's `target` that select by a mapping of the metadata.
const SELECTORS: [(&str, &str); 2] = [("labelSelector", "labels"), ("annotationSelector", "annotations")];

/// The objects by what a patch may select them by. An object stays listed under what it had before a patch.
struct PatchTargets {
    names: ResourceNames,
    /// By a part of `target`, such as `kind` or `labelSelector`, and a text such as `Service` or `app=web`.
    by_part: HashMap<(&'static str, String), BTreeSet<usize>>,
    /// Most kustomizations select by name alone, and need no `by_part`.
    needs_parts: bool,
}

impl PatchTargets {
    fn of(built: &[KustomizeResource], entries: &[Value]) -> Self {
        let needs_parts =
            entries.iter().any(|entry| entry["target"].is_object() && !is_one_name(entry["target"]["name"].text()));
        let mut targets = Self { names: ResourceNames::of(&[]), by_part: HashMap::default(), needs_parts };
        built.iter().enumerate().for_each(|(index, resource)| targets.add(index, resource));
        targets
    }

    fn add(&mut self, index: usize, resource: &KustomizeResource) {
        self.names.add(index, resource);
        if !self.needs_parts {
            return;
        }
        let mut list =
            |part: &'static str, text: String| _ = self.by_part.entry((part, text)).or_default().insert(index);
        list("kind", resource.kind().to_owned());
        list("namespace", resource.namespace().to_owned());
        list("namespace", resource.original().0.to_owned());
        for (part, mapping) in SELECTORS {
            for (key, value) in resource.value()["metadata"][mapping].entries() {
                list(part, format!("{key}={}", value.text()));
            }
        }
    }

    /// The objects that meet the most selective of a target's plain demands. `None` if it has no such demand.
    fn narrowed(&self, target: &Value) -> Option<Vec<usize>> {
        let names = ["kind", "namespace"].map(|part| (part, target[part].text()));
        let mut demands: Vec<(&'static str, &str)> = names.into_iter().filter(|(_, text)| is_one_name(text)).collect();
        for (part, _) in SELECTORS {
            let is_equality = |text: &&str| {
                text.matches('=').count() == 1
                    && !text.contains(|letter: char| letter.is_whitespace() || "!(".contains(letter))
            };
            demands.extend(requirements(target[part].text()).filter(is_equality).map(|text| (part, text)));
        }
        let lists = demands.into_iter().map(|(part, text)| self.by_part.get(&(part, text.to_owned())));
        Some(lists.min_by_key(|list| list.map_or(0, BTreeSet::len))?.into_iter().flatten().copied().collect())
    }
}

impl OverlayBuilder<'_> {
    pub(super) fn patch(&mut self, folder: &Path, entries: &[Value], built: &mut Vec<KustomizeResource>) {
        if entries.is_empty() {
            return;
        }
        self.build.is_patched = true;
        let mut targets = PatchTargets::of(built, entries);
        for entry in entries {
            let outcome = self.patches_in(folder, entry).and_then(|patches| {
                patches.iter().try_for_each(|patch| self.apply_patch(patch, entry, built, &mut targets))?;
                let several = patches.len() > 1 && entry["target"].is_object();
                if several { Err("a patch with a target has several documents".to_owned()) } else { Ok(()) }
            });
            self.doubt(outcome);
        }
        built.retain(|resource| !resource.value().is_null());
    }

    fn patches_in(&mut self, folder: &Path, entry: &Value) -> Result<Vec<Object>, String> {
        let Some(name) = entry["path"].as_str() else {
            let inline = embedded(entry["patch"].text()).map_err(|cause| format!("a patch is malformed: {cause}"))?;
            return Ok(inline.into_iter().map(Object::from_value).collect());
        };
        Ok(self.documents(folder, name))
    }

    fn apply_patch(
        &mut self,
        written: &Object,
        entry: &Value,
        built: &mut [KustomizeResource],
        targets: &mut PatchTargets,
    ) -> Result<(), String> {
        if entry["options"].entries().any(|(_, allowed)| allowed.is_true()) {
            return Err("a patch may change a name or a kind".to_owned());
        }
        let patch = written.value();
        let selector = entry.get("target").filter(|target| target.is_object());
        selector.map_or(Ok(()), check_target)?;
        let name =
            selector.map_or(Some(written.name()), |target| target["name"].as_str().filter(|name| is_one_name(name)));
        let mut chosen: Vec<usize> = match name {
            Some(name) => targets.names.find(name).collect(),
            None => targets.narrowed(&entry["target"]).unwrap_or_else(|| (0..built.len()).collect()),
        };
        chosen.retain(|&index| match selector {
            _ if built[index].value().is_null() => false,
            Some(target) => selects(target, &built[index]),
            None => built[index].answers_to(patch),
        });
        if selector.is_none() && chosen.len() != 1 && !(chosen.is_empty() && self.is_partial()) {
            return Err(format!("the patch for {written} does not match exactly one object"));
        }
        for index in chosen {
            let resource = &mut built[index];
            if let Some(place) = written_at(&resource.origin).filter(|_| written.source().is_some()) {
                self.build.patches.entry(place).or_default().push(written.clone());
            }
            resource.load_fully();
            if patch.is_array() { apply_operations(resource, patch) } else { apply_merge(resource, patch) }?;
            targets.add(index, resource);
        }
        Ok(())
    }
}

fn apply_merge(resource: &mut KustomizeResource, patch: &Value) -> Result<(), String> {
    // A merge patch never changes an object's identity, whatever it calls itself.
    let mut patch = patch.clone();
    for path in ["apiVersion", "kind", "metadata/name", "metadata/namespace"] {
        let kept = resource.value().pointer(&format!("/{path}")).cloned().unwrap_or_default();
        visit(&mut patch, path, true, &mut |value| *value = kept.clone());
    }
    let built_in =
        matches!(resource.group_and_version(), ("" | "admissionregistration.k8s.io" | "apps" | "batch", "v1"));
    *resource.value_mut() = merged(resource.value().clone(), &patch, built_in, ["", ""])?.unwrap_or_default();
    Ok(())
}

fn apply_operations(resource: &mut KustomizeResource, patch: &Value) -> Result<(), String> {
    let operations: Vec<PatchOperation> =
        serde_json::from_value(patch.clone()).map_err(|_| "a JSON patch is malformed".to_owned())?;
    resource.remember_name();
    for operation in operations {
        let operation = match operation {
            // Unlike the standard, kustomize lets `replace` add a key.
            PatchOperation::Replace(replace) if has_mapping_parent(resource.value(), replace.path.as_str()) => {
                PatchOperation::Add(AddOperation { path: replace.path, value: replace.value })
            }
            other => other,
        };
        if json_patch::patch(resource.value_mut(), std::slice::from_ref(&operation)).is_err() {
            let (kind, name) = (resource.kind(), resource.name());
            return Err(format!("a JSON patch does not fit {kind}/{name} at {}", operation.path()));
        }
    }
    Ok(())
}

fn has_mapping_parent(value: &Value, pointer: &str) -> bool {
    pointer.rsplit_once('/').and_then(|(parent, _)| value.pointer(parent)).is_some_and(Value::is_object)
}

fn check_target(target: &Value) -> Result<(), String> {
    if ["labelSelector", "annotationSelector"].iter().any(|key| target[key].text().contains(['<', '>'])) {
        return Err("a patch selects by a numeric label".to_owned());
    }
    let mut patterns = ["group", "version", "kind", "namespace", "name"].into_iter().map(|key| target[key].text());
    match patterns.find(|pattern| regexes::matches(pattern, "").is_none()) {
        Some(pattern) => Err(format!("`{pattern}` is no regular expression")),
        None => Ok(()),
    }
}

fn is_one_name(pattern: &str) -> bool {
    !pattern.is_empty() && pattern.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn selects(target: &Value, resource: &KustomizeResource) -> bool {
    let fits = |key: &str, text: &str| {
        let pattern = target[key].text();
        pattern.is_empty() || regexes::matches(pattern, text) == Some(true)
    };
    let (group, version) = resource.group_and_version();
    let (first_namespace, first_name) = resource.original();
    let metadata = &resource.value()["metadata"];
    fits("kind", resource.kind())
        && fits("group", group)
        && fits("version", version)
        && (fits("namespace", resource.namespace()) || fits("namespace", first_namespace))
        && (fits("name", resource.name()) || fits("name", first_name))
        && satisfies(&metadata["labels"], target["labelSelector"].text())
        && satisfies(&metadata["annotations"], target["annotationSelector"].text())
}

/// The parts of a label selector such as `a=b,!c,d in (e,f)`.
fn requirements(selector: &str) -> impl Iterator<Item = &str> {
    let mut in_set = false;
    let requirements = selector.split(move |character| {
        in_set = character == '(' || (in_set && character != ')');
        character == ',' && !in_set
    });
    requirements.map(str::trim).filter(|requirement| !requirement.is_empty())
}

/// Whether a mapping meets a label selector.
fn satisfies(pairs: &Value, selector: &str) -> bool {
    requirements(selector).all(|requirement| {
        let has = |key: &str, value: &str| pairs[key.trim()] == value.trim();
        if let Some((head, set)) = requirement.split_once('(') {
            let (key, operator) = head.trim().split_once(char::is_whitespace).unwrap_or_default();
            set.trim_end_matches(')').split(',').any(|value| has(key, value)) == (operator.trim() == "in")
        } else if let Some((key, value)) = requirement.split_once("!=") {
            !has(key, value)
        } else if let Some((key, value)) = requirement.split_once('=') {
            has(key, value.trim_start_matches('='))
        } else if let Some(key) = requirement.strip_prefix('!') {
            pairs[key.trim()].is_null()
        } else {
            !pairs[requirement].is_null()
        }
    })
}
