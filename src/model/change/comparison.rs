//! Whether two revisions of a field differ once the API server has stored them.

use serde_json::Value;

use super::is_unresolved;
use super::resources::{exceeds, quantity};
use crate::manifest::{FieldPath, Step};

/// What the API server fills in for a field that is left out, by the field's name. `*` stands for several values.
const DEFAULTS: &[(&str, &str)] = &[
    ("apiVersion", "*"),
    ("completionMode", "NonIndexed"),
    ("defaultMode", "420"),
    ("dnsPolicy", "ClusterFirst"),
    ("enableServiceLinks", "true"),
    ("hostIPC", "false"),
    ("hostNetwork", "false"),
    ("hostPID", "false"),
    ("imagePullPolicy", "*"),
    ("kind", "PersistentVolumeClaim"),
    ("podManagementPolicy", "OrderedReady"),
    ("protocol", "TCP"),
    ("readOnly", "false"),
    ("reclaimPolicy", "Delete"),
    ("schedulerName", "default-scheduler"),
    ("scheme", "HTTP"),
    ("status", "*"),
    ("terminationGracePeriodSeconds", "30"),
    ("terminationMessagePath", "/dev/termination-log"),
    ("terminationMessagePolicy", "File"),
    ("type", "Opaque"),
    ("volumeBindingMode", "Immediate"),
    ("volumeMode", "Filesystem"),
    ("apiGroup", "rbac.authorization.k8s.io"),
];

/// The first place below `path` at which `old` and `new` differ. Fields named in `except` are not compared.
pub fn difference(path: &FieldPath, old: &Value, new: &Value, except: &[String]) -> Option<FieldPath> {
    let below = |step: Step, old: &Value, new: &Value| difference(&path.join(FieldPath(vec![step])), old, new, except);
    match (old, new) {
        _ if old == new => None,
        (Value::Null, other) | (other, Value::Null) if is_default(path, other) => None,
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            let keys = [new, old].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
            keys.filter(|key| !except.contains(key)).find_map(|key| below(key.as_str().into(), &old[key], &new[key]))
        }
        (Value::Array(olds), Value::Array(news)) if olds.len() == news.len() => {
            olds.iter().zip(news).enumerate().find_map(|(index, (old, new))| below(index.into(), old, new))
        }
        _ if [old, new].iter().any(|it| it.as_str().is_some_and(|text| text.contains("${") && is_unresolved(text))) => {
            None
        }
        _ if is_amount(path)
            && quantity(old).zip(quantity(new)).is_some_and(|(old, new)| !exceeds(old, new) && !exceeds(new, old)) =>
        {
            None
        }
        _ => Some(path.clone()),
    }
}

fn is_default(path: &FieldPath, value: &Value) -> bool {
    let is_label =
        matches!(key(path, 1), "labels" | "matchLabels" | "annotations" | "data" | "stringData" | "parameters");
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let filled = DEFAULTS.iter().any(|(name, default)| *name == key(path, 0) && (*default == "*" || *default == text));
    !is_label && (filled || matches!(text.as_str(), "" | "[]"))
}

fn is_amount(path: &FieldPath) -> bool {
    matches!(key(path, 1), "requests" | "limits") || key(path, 0) == "sizeLimit"
}

/// The key that is `back` steps from the end of the path.
fn key(path: &FieldPath, back: usize) -> &str {
    match path.0.iter().rev().nth(back) {
        Some(Step::Key(key)) => key,
        _ => "",
    }
}
