//! `configMapGenerator` and `secretGenerator`.

use std::collections::BTreeMap;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::resource::{KustomizeResource, ResourceNames, add_pairs};
use super::{OverlayBuilder, kustomization_in, refused};
use crate::manifest::{Fields, Object, Source, parse};
use crate::model::gap::{Gap, Loss};
use crate::render::digest;
use crate::source::paths;

/// Sixteen times what the API server stores in one object.
const MAX_FILE_BYTES: u64 = 16 << 20;

impl OverlayBuilder<'_> {
    pub(super) fn generate(&mut self, folder: &Path, kustomization: &Value, built: &mut Vec<KustomizeResource>) {
        let mut names = None;
        for (key, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
            for entry in kustomization[key].items() {
                let data = self.data(folder, entry);
                let file = kustomization_in(self.files, folder).unwrap_or_default();
                let resource = generated(&file, kind, entry, &kustomization["generatorOptions"], data);
                let names = names.get_or_insert_with(|| ResourceNames::of(built));
                let absorbed = absorb(resource, entry["behavior"].text(), built, names);
                self.doubt(if self.is_partial() { Ok(()) } else { absorbed });
            }
        }
    }

    fn data(&mut self, folder: &Path, entry: &Value) -> BTreeMap<String, Vec<u8>> {
        let mut data = BTreeMap::new();
        for name in entry["envs"].texts().chain(entry["env"].as_str()) {
            let text = String::from_utf8_lossy(&self.generator_input(folder, name)).into_owned();
            let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_start);
            for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
                let (key, value) = line.split_once('=').unwrap_or((line, ""));
                data.insert(key.to_owned(), value.into());
            }
        }
        for (key, value) in entry["literals"].texts().filter_map(|literal| literal.split_once('=')) {
            let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
            data.insert(key.to_owned(), unquoted.unwrap_or(value).into());
        }
        for (key, name) in entry["files"].texts().map(key_and_file) {
            data.insert(key.to_owned(), self.generator_input(folder, name));
        }
        data
    }

    /// Files with passwords are often kept out of the checkout, and their absence changes no object's shape.
    fn generator_input(&mut self, folder: &Path, name: &str) -> Vec<u8> {
        self.read(folder, name).unwrap_or_else(|gap| {
            self.note_gap(Gap { may_be_generated: true, ..gap.losing(Loss::Data) });
            Vec::new()
        })
    }

    pub(super) fn read(&mut self, folder: &Path, name: &str) -> Result<Vec<u8>, Gap> {
        let path = self.find(folder, name)?;
        self.files.bytes(&path, MAX_FILE_BYTES).map_err(|refusal| refused(&path, &refusal))
    }
}

/// An entry of a generator's `files`.
pub fn key_and_file(entry: &str) -> (&str, &str) {
    entry.split_once('=').unwrap_or((entry.rsplit('/').next().unwrap_or(entry), entry))
}

fn generated(
    file: &Path,
    kind: &str,
    entry: &Value,
    shared: &Value,
    data: BTreeMap<String, Vec<u8>>,
) -> KustomizeResource {
    let mut value = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": entry["name"]}});
    // It is placed in a text of its own that has the kustomization's name, which a report can show but no fix can edit.
    let source = Source::new(paths::name(file), value.to_string());
    let origin = parse(&source).objects.pop().unwrap_or_else(|| Object::from_value(Value::Null));
    if entry["namespace"].is_string() {
        value["metadata"]["namespace"] = entry["namespace"].clone();
    }
    if kind == "Secret" {
        value["type"] = entry["type"].as_str().unwrap_or("Opaque").into();
        value["data"] = json!({});
    }
    for (key, bytes) in data {
        match std::str::from_utf8(&bytes) {
            _ if kind == "Secret" => value["data"][key] = wrapped_base64(&bytes).into(),
            Ok(text) => value["data"][key] = text.into(),
            Err(_) => value["binaryData"][key] = wrapped_base64(&bytes).into(),
        }
    }
    let options = [shared, &entry["options"]];
    for options in options {
        add_pairs(&mut value, "metadata/labels", true, &options["labels"]);
        add_pairs(&mut value, "metadata/annotations", true, &options["annotations"]);
        if options["immutable"].is_true() {
            value["immutable"] = true.into();
        }
    }
    let mut resource = KustomizeResource::new(origin.with_value(value));
    resource.needs_hash = !options.iter().any(|options| options["disableNameSuffixHash"].is_true());
    resource
}

/// kustomize breaks long values into lines, and the line breaks count in the name's hash.
fn wrapped_base64(bytes: &[u8]) -> String {
    const WIDTH: usize = 70;
    let encoded = STANDARD.encode(bytes);
    if encoded.len() < WIDTH {
        return encoded;
    }
    encoded.as_bytes().chunks(WIDTH).map(|line| String::from_utf8_lossy(line) + "\n").collect()
}

fn absorb(
    mut new: KustomizeResource,
    behavior: &str,
    built: &mut Vec<KustomizeResource>,
    names: &mut ResourceNames,
) -> Result<(), String> {
    let old = names.find(new.name()).find(|&old| built[old].answers_to(new.value()));
    match (old, behavior) {
        (None, "" | "create") => {
            names.add(built.len(), &new);
            built.push(new);
        }
        (Some(old), "merge" | "replace") => {
            let old = &mut built[old];
            let kept: &[&str] = if behavior == "merge" { &["data", "binaryData"] } else { &[] };
            for path in ["metadata/labels", "metadata/annotations"].iter().chain(kept) {
                let [before, added] =
                    [&*old, &new].map(|side| side.value().pointer(&format!("/{path}")).cloned().unwrap_or_default());
                add_pairs(new.value_mut(), path, true, &before);
                add_pairs(new.value_mut(), path, true, &added);
            }
            new.set("metadata/name", old.name());
            if !old.stated_namespace().is_empty() {
                new.set("metadata/namespace", old.stated_namespace());
            }
            *old.value_mut() = new.value().clone();
            old.needs_hash &= new.needs_hash;
        }
        _ => return Err(format!("the generator of {}/{} has a behavior that does not fit", new.kind(), new.name())),
    }
    Ok(())
}

pub fn add_hash(resource: &mut KustomizeResource) {
    if !resource.needs_hash {
        return;
    }
    let value = resource.value();
    // kustomize means to hash the name too, but looks it up in a way that never finds it.
    let mut hashed = json!({"kind": value["kind"], "name": "", "data": value.get("data").unwrap_or(&json!(""))});
    for key in ["binaryData", "stringData", "type"].into_iter().filter(|key| !value[key].is_null()) {
        hashed[key] = value[key].clone();
    }
    hashed.sort_all_objects();
    let mut as_go_writes_it = hashed.to_string();
    for character in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        as_go_writes_it = as_go_writes_it.replace(character, &format!("\\u{:04x}", u32::from(character)));
    }
    let without_words = |digit| match digit {
        '0' => 'g',
        '1' => 'h',
        '3' => 'k',
        'a' => 'm',
        'e' => 't',
        other => other,
    };
    let hash: String = digest(&as_go_writes_it).chars().take(10).map(without_words).collect();
    resource.rename(format!("{}-{hash}", resource.name()));
}
