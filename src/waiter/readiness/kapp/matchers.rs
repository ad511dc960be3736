//! The `resourceMatchers` of a kapp `Config`.

use serde_json::Value;

use crate::catalog::group_of;
use crate::manifest::Fields;

/// The API groups that `customResourceMatcher` treats as built-in, without any `.k8s.io` suffix.
const BUILT_IN: &str = "admissionregistration apiextensions apiregistration apps authentication authorization \
    autoscaling batch certificates coordination discovery events extensions flowcontrol.apiserver internal.apiserver \
    metrics migration networking node policy rbac.authorization scheduling storage";

pub fn any(matchers: &Value, object: &Value) -> bool {
    matchers.items().iter().any(|matcher| matches(matcher, object))
}

fn matches(matcher: &Value, object: &Value) -> bool {
    let Some((name, given)) = matcher.entries().find(|(_, given)| !given.is_null()) else { return false };
    let (metadata, group) = (&object["metadata"], group_of(object));
    let same = |key: &str, actual: &Value| given[key].text() == actual.text();
    // Go matches JSON keys to fields without regard to case.
    match name.to_ascii_lowercase().as_str() {
        "allmatcher" => true,
        "anymatcher" => any(&given["matchers"], object),
        "andmatcher" => given["matchers"].items().iter().all(|matcher| matches(matcher, object)),
        "notmatcher" => !matches(&given["matcher"], object),
        "apigroupkindmatcher" => given["apiGroup"].text() == group && same("kind", &object["kind"]),
        "apiversionkindmatcher" => same("apiVersion", &object["apiVersion"]) && same("kind", &object["kind"]),
        "kindnamespacenamematcher" => {
            same("kind", &object["kind"])
                && same("namespace", &metadata["namespace"])
                && same("name", &metadata["name"])
        }
        "hasannotationmatcher" => given["keys"].texts().all(|key| metadata["annotations"].get(key).is_some()),
        "hasnamespacematcher" => {
            let (names, namespace) = (given["names"].items(), &metadata["namespace"]);
            !namespace.text().is_empty() && (names.is_empty() || names.contains(namespace))
        }
        "customresourcematcher" => {
            !group.is_empty() && !BUILT_IN.split(' ').any(|own| own == group.trim_end_matches(".k8s.io"))
        }
        "emptyfieldmatcher" => is_empty(object, given["path"].items()),
        _ => false,
    }
}

fn is_empty(value: &Value, path: &[Value]) -> bool {
    match path.split_first() {
        _ if value.is_null() => true,
        None => value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|map| map.is_empty()),
        Some((Value::String(key), rest)) => value.is_object() && is_empty(&value[key], rest),
        Some((step, rest)) => match step["index"].as_u64().and_then(|index| usize::try_from(index).ok()) {
            Some(index) => value.is_array() && is_empty(&value[index], rest),
            None => value.is_array() && value.items().iter().all(|item| is_empty(item, rest)),
        },
    }
}
