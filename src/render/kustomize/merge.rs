//! The strategic merge patch, as kustomize applies it.

use foldhash::{HashMap, HashSet};
use serde_json::{Map, Value};

use crate::manifest::Fields;

/// `target` with `patch` merged in, or `None` where the patch deletes it. Only the lists of a `built_in` kind have merge
/// keys: any other list is replaced. `place` is the name of the field's parent and its own.
pub fn merged(target: Value, patch: &Value, built_in: bool, place: [&str; 2]) -> Result<Option<Value>, String> {
    match patch {
        Value::Null => Ok(None),
        Value::Object(changes) => {
            let mut fields = match (changes.get("$patch").map(Fields::text), target) {
                (Some("delete"), _) => return Ok(None),
                (None | Some("merge"), Value::Object(fields)) => fields,
                (Some("replace"), _) | (None | Some("merge"), Value::Null) => Map::new(),
                _ => return Err(format!("a patch does not fit `{}`", place[1])),
            };
            for (key, change) in changes.iter().filter(|(key, _)| *key != "$patch") {
                let old = fields.get_mut(key).map(Value::take).unwrap_or_default();
                match merged(old, change, built_in, [place[1], key])? {
                    Some(new) => fields.insert(key.clone(), new),
                    None => fields.shift_remove(key),
                };
            }
            Ok(Some(Value::Object(fields)))
        }
        Value::Array(_) if built_in && place == ["metadata", "finalizers"] && !target.is_null() => {
            Err("a patch merges finalizers".to_owned())
        }
        Value::Array(changes) => match merge_key(place).filter(|_| built_in) {
            Some(key) => merged_list(target.items(), changes, key, place).map(|items| Some(Value::Array(items))),
            None => Ok(Some(patch.clone())),
        },
        _ => Ok(Some(patch.clone())),
    }
}

fn merge_key(place: [&str; 2]) -> Option<&'static str> {
    match place {
        ["spec", "containers" | "ephemeralContainers" | "imagePullSecrets" | "initContainers" | "volumes"]
        | ["", "secrets" | "webhooks"]
        | [_, "env"] => Some("name"),
        ["spec", "ports"] => Some("port"),
        ["containers" | "initContainers", "ports"] => Some("containerPort"),
        [_, "volumeMounts"] => Some("mountPath"),
        [_, "volumeDevices"] => Some("devicePath"),
        ["spec", "hostAliases"] => Some("ip"),
        ["spec", "topologySpreadConstraints"] => Some("topologyKey"),
        ["metadata", "ownerReferences"] => Some("uid"),
        _ => None,
    }
}

/// The patch's items come first, in its order, and then those that it does not mention.
fn merged_list(items: &[Value], changes: &[Value], key: &str, place: [&str; 2]) -> Result<Vec<Value>, String> {
    let is_replace = |change: &Value| change["$patch"] == "replace" && change.entries().count() == 1;
    let items = if changes.iter().any(is_replace) { &[] } else { items };
    let changes: Vec<&Value> = changes.iter().filter(|change| !is_replace(change)).collect();
    let unclear = || Err(format!("a patch merges `{}` in an unusual way", place[1]));
    let changed: HashSet<&Value> = changes.iter().map(|change| &change[key]).collect();
    let by_key: HashMap<&Value, &Value> = items.iter().map(|item| (&item[key], item)).collect();
    if changed.len() < changes.len() || by_key.len() < items.len() {
        return unclear();
    }
    let mut result = Vec::new();
    for change in &changes {
        let old = by_key.get(&change[key]).copied();
        // Ports and spread constraints have a second key, which kustomize weighs by rules of its own.
        let differs = |second: &&str| old.is_some_and(|old| old[*second] != change[*second]);
        if change[key].is_null()
            || change["$patch"] == "replace"
            || ["protocol", "whenUnsatisfiable"].iter().any(differs)
        {
            return unclear();
        }
        result.extend(merged(old.cloned().unwrap_or_default(), change, true, place)?);
    }
    result.extend(items.iter().filter(|item| !changed.contains(&item[key])).cloned());
    Ok(result)
}
