//! Tells what will be replaced before it reaches the API server.

use serde_json::Value;

use crate::manifest::{Fields, Object};

/// The marks of Flux and envsubst, templates, kustomize's `vars`, SOPS, vals and Argo CD's Vault plugin.
const MARKS: [&str; 9] = ["${", "{{", "{%", "#{", "$(", "ENC[", "ref+", "<path:", "vault:"];

pub fn is_placeholder(text: &str) -> bool {
    let is_between = |open: &str, close: &str| {
        let inside = text.split_once(open).and_then(|(_, rest)| rest.split_once(close));
        inside.is_some_and(|(name, _)| name.starts_with(char::is_alphabetic))
    };
    let has_variable = text.split('$').skip(1).any(|rest| rest.starts_with(|it: char| it.is_alphabetic() || it == '_'));
    // Go's templates print these two for a value that is missing.
    let is_printed = text.contains("<no value>") || text.contains("<nil>");
    has_variable
        || MARKS.iter().any(|mark| text.contains(mark))
        || is_between("<", ">") && !is_printed
        || is_between("__", "__")
        || is_between("@", "@")
        || is_between("%", "%")
}

pub fn holds_placeholder(value: &Value) -> bool {
    match value {
        Value::String(text) => is_placeholder(text),
        Value::Array(items) => items.iter().any(holds_placeholder),
        _ => value.entries().any(|(key, field)| is_placeholder(key) || holds_placeholder(field)),
    }
}

/// Whether it is the input of kustomize or ytt, and never sent as it stands.
pub fn is_patch(object: &Object) -> bool {
    let is_local = object.annotation("config.kubernetes.io/local-config").is_some_and(|it| it != "false");
    let is_ytt = object.template().is_none() && object.text().is_some_and(|text| text.contains("#@"));
    is_local || is_ytt || has_directive(object.value())
}

fn has_directive(value: &Value) -> bool {
    let is_directive = |key: &str| matches!(key, "$patch" | "$retainKeys") || key.starts_with("$setElementOrder/");
    value.items().iter().any(has_directive) || value.entries().any(|(key, it)| is_directive(key) || has_directive(it))
}
