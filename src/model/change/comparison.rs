//! Whether two revisions of a field differ once the API server has stored them.

use serde_json::Value;

use super::resources::{exceeds, quantity};
use crate::manifest::{FieldPath, Fields, Step};

/// What the API server fills in for a field that is left out, by the field's name. `*` stands for several values.
const DEFAULTS: &[(&str, &str)] = &[
    ("apiGroup", "rbac.authorization.k8s.io"),
    ("apiVersion", "*"),
    ("completionMode", "NonIndexed"),
    ("defaultMode", "420"),
    ("divisor", "0"),
    ("dnsPolicy", "ClusterFirst"),
    ("enableServiceLinks", "true"),
    ("expirationSeconds", "3600"),
    ("failureThreshold", "3"),
    ("hostIPC", "false"),
    ("hostNetwork", "false"),
    ("hostPID", "false"),
    ("hostPort", "0"),
    ("imagePullPolicy", "*"),
    ("initialDelaySeconds", "0"),
    ("kind", "PersistentVolumeClaim"),
    ("path", "/"),
    ("periodSeconds", "10"),
    ("podManagementPolicy", "OrderedReady"),
    ("protocol", "TCP"),
    ("readOnly", "false"),
    ("reclaimPolicy", "Delete"),
    ("restartPolicy", "Always"),
    ("schedulerName", "default-scheduler"),
    ("scheme", "HTTP"),
    ("status", "*"),
    ("stdin", "false"),
    ("stdinOnce", "false"),
    ("successThreshold", "1"),
    ("terminationGracePeriodSeconds", "30"),
    ("terminationMessagePath", "/dev/termination-log"),
    ("terminationMessagePolicy", "File"),
    ("timeoutSeconds", "1"),
    ("tty", "false"),
    ("type", "Opaque"),
    ("value", "0"),
    ("volumeBindingMode", "Immediate"),
    ("volumeMode", "Filesystem"),
];

/// A field that the two revisions store differently.
pub struct FieldDifference<'v> {
    pub path: FieldPath,
    pub old: &'v Value,
    pub new: &'v Value,
}

impl FieldDifference<'_> {
    /// Whether SOPS has encrypted either side, so that the plain texts may be the same.
    pub fn is_encrypted(&self) -> bool {
        [self.old, self.new].iter().any(|value| value.text().starts_with("ENC["))
    }
}

/// Each place below `path` at which `old` and `new` differ. A field that `may_change` is not compared.
pub fn differences<'v>(
    path: &FieldPath,
    old: &'v Value,
    new: &'v Value,
    may_change: &dyn Fn(&FieldPath) -> bool,
) -> Vec<FieldDifference<'v>> {
    let below = |step: Step, old, new| {
        let path = path.join(FieldPath(vec![step]));
        if may_change(&path) { Vec::new() } else { differences(&path, old, new, may_change) }
    };
    match (old, new) {
        _ if old == new || is_same_once_stored(path, old, new) => Vec::new(),
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            let dropped = old.entries().filter(|(key, _)| new.get(key).is_none());
            let keys = new.entries().chain(dropped).map(|(key, _)| key);
            keys.flat_map(|key| below(key.as_str().into(), stored_field(old, key), stored_field(new, key))).collect()
        }
        (Value::Array(olds), Value::Array(news)) if olds.len() == news.len() => {
            olds.iter().zip(news).enumerate().flat_map(|(index, (old, new))| below(index.into(), old, new)).collect()
        }
        _ => vec![FieldDifference { path: path.clone(), old, new }],
    }
}

/// Whether two pod templates are stored alike, so that a change from one to the other replaces no pod.
pub fn is_same_template(old: &Value, new: &Value) -> bool {
    differences(&FieldPath(vec!["template".into()]), old, new, &|_| false).is_empty()
}

/// The API server keeps a pod's `serviceAccount` equal to its `serviceAccountName`.
fn stored_field<'v>(parent: &'v Value, key: &str) -> &'v Value {
    if !matches!(key, "serviceAccount" | "serviceAccountName") || !parent["containers"].is_array() {
        return &parent[key];
    }
    let name = &parent["serviceAccountName"];
    if name.text().is_empty() { &parent["serviceAccount"] } else { name }
}

fn is_same_once_stored(path: &FieldPath, old: &Value, new: &Value) -> bool {
    let is_placeholder = |value: &Value| value.text().contains("${") || value.text().starts_with("<path:");
    let is_same_amount = |(old, new)| !exceeds(old, new) && !exceeds(new, old);
    is_left_out(path, old) && is_default(path, new)
        || is_left_out(path, new) && is_default(path, old)
        || is_placeholder(old)
        || is_placeholder(new)
        || is_amount(path) && quantity(old).zip(quantity(new)).is_some_and(is_same_amount)
}

/// Whether the field is an entry of a map of the user's own, which has no defaults and keeps an empty string.
fn is_map_entry(path: &FieldPath) -> bool {
    matches!(key(path, 1), "labels" | "matchLabels" | "annotations" | "data" | "stringData" | "parameters")
}

/// Go cannot tell an empty string or list from a field that is absent.
fn is_left_out(path: &FieldPath, value: &Value) -> bool {
    value.is_null() || !is_map_entry(path) && (value == "" || value.as_array().is_some_and(Vec::is_empty))
}

fn is_default(path: &FieldPath, value: &Value) -> bool {
    let is_filled_in =
        |&(name, default): &(&str, &str)| name == key(path, 0) && (default == "*" || default == value.printed());
    // Admission gives a Pod the default account, but leaves a template as it is.
    let is_default_account = path.0.len() == 2 && key(path, 0).starts_with("serviceAccount") && value == "default";
    is_left_out(path, value) || is_default_account || !is_map_entry(path) && DEFAULTS.iter().any(is_filled_in)
}

fn is_amount(path: &FieldPath) -> bool {
    matches!(key(path, 1), "requests" | "limits" | "overhead") || matches!(key(path, 0), "sizeLimit" | "divisor")
}

/// The key that is `back` steps from the end of the path.
fn key(path: &FieldPath, back: usize) -> &str {
    match path.0.iter().rev().nth(back) {
        Some(Step::Key(key)) => key,
        _ => "",
    }
}
