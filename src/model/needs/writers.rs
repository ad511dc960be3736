//! The Secrets and ConfigMaps that the release's Jobs write, as far as their scripts show.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::CreatedObjects;
use super::commands::words;
use crate::manifest::Fields;
use crate::model::release::pods::{Pods, script};
use crate::model::release::{Id, Release};

pub(super) fn of(release: &Release) -> CreatedObjects {
    let mut created = CreatedObjects::default();
    for (id, object) in release.each() {
        let Some(pods) = Pods::of(object).filter(|pods| pods.run_once() && pods.start_at_once()) else { continue };
        let files = mounted_files(release, id, pods);
        for (_, _, container) in pods.containers() {
            for (kind, name) in written(&with_scripts(container, &files), container) {
                created.add(kind, name, None, id);
            }
        }
    }
    created
}

/// The `data` of each ConfigMap that the pods mount.
fn mounted_files<'a>(release: &Release<'a>, id: Id, pods: Pods) -> Vec<&'a Value> {
    let names = pods.spec()["volumes"].items().iter().filter_map(|volume| volume["configMap"]["name"].as_str());
    let maps = names.flat_map(|name| release.find("", "ConfigMap", name, release.namespace(id)));
    maps.map(|map| &release.object(map)["data"]).collect()
}

/// The container's command line, plus each of `files` that the command names.
fn with_scripts(container: &Value, files: &[&Value]) -> String {
    let (line, mut seen) = (script(container), HashSet::default());
    let names = line.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter));
    let named =
        names.filter(|name| seen.insert(*name)).flat_map(|name| files.iter().filter_map(move |it| it.get(name)));
    named.fold(line.clone(), |text, content| text + "\n" + content.text())
}

fn written(script: &str, container: &Value) -> Vec<(&'static str, String)> {
    let words = without_namespace_flags(words(script));
    let mut variables: HashMap<&str, &str> =
        container["env"].items().iter().filter_map(|it| Some((it["name"].text(), it["value"].as_str()?))).collect();
    let assignments = script.split([' ', '\t', '\n', ';']).filter_map(|word| word.split_once('='));
    variables.extend(assignments.map(|(name, value)| (name, value.trim_matches(['"', '\'']))));
    let resolved = |word: &str| match word.strip_prefix('$') {
        Some(name) => variables.get(name.trim_matches(['{', '}'])).map(|value| (*value).to_owned()),
        None => Some(word.to_owned()),
    };
    let kind = |word: &str| match word.to_lowercase().as_str() {
        "secret" | "secrets" => Some("Secret"),
        "configmap" | "configmaps" | "cm" => Some("ConfigMap"),
        _ => None,
    };
    let (creates, applies) = (words.contains(&"create"), words.contains(&"apply"));
    let target = |at: usize| match words[at..] {
        ["create", "secret", _, name, ..] => Some(("Secret", name)),
        ["create" | "patch", word, name, ..] => {
            let (word, name) = word.split_once('/').unwrap_or((word, name));
            Some((kind(word)?, name))
        }
        ["kind:", word, "metadata:", "name:", name, ..] if creates || applies => Some((kind(word)?, name)),
        ["--secret-name", name, ..] if creates => Some(("Secret", name)),
        [flag, ..] if creates => Some(("Secret", flag.strip_prefix("--secret-name=")?)),
        _ => None,
    };
    (0..words.len()).filter_map(target).filter_map(|(kind, name)| Some((kind, resolved(name)?))).collect()
}

/// Removes `-n NAME`, which may appear anywhere in a command, and line continuations.
fn without_namespace_flags(words: Vec<&str>) -> Vec<&str> {
    let is_flag = |word: &str| matches!(word, "-n" | "--namespace");
    let is_kept = |at: usize| {
        !is_flag(words[at]) && words[at] != "\\" && at.checked_sub(1).is_none_or(|before| !is_flag(words[before]))
    };
    (0..words.len()).filter(|&at| is_kept(at)).map(|at| words[at]).collect()
}
