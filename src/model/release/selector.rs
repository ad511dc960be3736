//! Kubernetes label selectors.

use serde_json::Value;

use crate::manifest::Fields;

/// Whether a `LabelSelector` matches the labels that `label` looks up. An absent or empty selector matches all.
pub fn matches<'a>(selector: &Value, label: impl Fn(&str) -> Option<&'a str>) -> bool {
    selector["matchLabels"].entries().all(|(key, value)| label(key) == Some(value.text()))
        && selector["matchExpressions"].items().iter().all(|term| meets(term, label(term["key"].text())))
}

/// Whether a label's value, or its absence, meets one of `matchExpressions`.
pub fn meets(term: &Value, value: Option<&str>) -> bool {
    let listed = value.is_some_and(|value| term["values"].texts().any(|listed| listed == value));
    match term["operator"].text() {
        "In" => listed,
        "NotIn" => !listed,
        "Exists" => value.is_some(),
        "DoesNotExist" => value.is_none(),
        _ => false,
    }
}

/// For each `matchLabels` entry and `In` expression, the key-value pairs of which an object must have one.
pub fn demands(selector: &Value) -> impl Iterator<Item = Vec<(&str, &str)>> {
    let exact = selector["matchLabels"].entries().map(|(key, value)| vec![(key.as_str(), value.text())]);
    let listed = selector["matchExpressions"]
        .items()
        .iter()
        .filter(|term| term["operator"] == "In")
        .map(|term| term["values"].texts().map(|value| (term["key"].text(), value)).collect());
    exact.chain(listed)
}
