//! Keeps Helm 4 from changing values when waitlint is its post-renderer.
//!
//! Helm 4 parses and rewrites each document before a post-renderer runs, and again afterwards. That adds line breaks to
//! a folded scalar, changes those at the end of a document's last scalar, and drops annotations that are an alias. The
//! rehearsal ran without our post-renderer, so it has the right values. Each document that differs from it, or that the
//! second pass would change, is written anew with quoted strings, which Helm leaves alone.

use std::collections::VecDeque;

use foldhash::HashMap;
use serde_json::{Value, json};

use crate::helm::HOOK_ANNOTATION;
use crate::manifest::{self, FILE_NAME_ANNOTATION, Fields, Object, Source};
use crate::model::release::LiveKey;
use crate::pipeline::STDIN;

/// `input` is what Helm 4 gave its post-renderer, and `rehearsed` what it rendered without one.
pub fn restore(input: Vec<u8>, rehearsed: &[Object]) -> Vec<u8> {
    let Ok(source) = Source::from_bytes(STDIN, input.clone()) else { return input };
    let mut twins: HashMap<LiveKey, VecDeque<&Object>> = HashMap::default();
    for object in rehearsed {
        twins.entry(LiveKey::of(object.value(), "")).or_default().push_back(object);
    }
    let mut replacements = Vec::new();
    for object in manifest::parse(&source).objects {
        let twin = twins.get_mut(&LiveKey::of(object.value(), "")).and_then(|namesakes| {
            let events = object.annotation(HOOK_ANNOTATION);
            let position = namesakes.iter().position(|twin| twin.annotation(HOOK_ANNOTATION) == events);
            namesakes.remove(position.unwrap_or(0))
        });
        let (Some(twin), Some(extent)) = (twin, object.extent()) else { continue };
        let mut restored = restore_value(object.full_value(), twin.full_value());
        let mut annotations = json!({FILE_NAME_ANNOTATION: object.annotation(FILE_NAME_ANNOTATION)});
        if restored["metadata"]["annotations"].entries().next().is_none() && twin["metadata"]["annotations"].is_object()
        {
            json_patch::merge(&mut annotations, &twin["metadata"]["annotations"]);
        }
        json_patch::merge(&mut restored, &json!({"metadata": {"annotations": annotations}}));
        if restored != *object.full_value() || ends_in_fragile_text(&restored) {
            replacements.push((extent, manifest::to_yaml(&restored)));
        }
    }
    manifest::replace_all(source.text(), &replacements).into_bytes()
}

/// `given` with the text of `rehearsed`, and without Helm's own annotation, which an alias may have spread.
fn restore_value(given: &Value, rehearsed: &Value) -> Value {
    match (given, rehearsed) {
        (Value::Object(fields), _) => {
            let own = fields.iter().filter(|(key, _)| *key != FILE_NAME_ANNOTATION);
            own.map(|(key, value)| (key.clone(), restore_value(value, &rehearsed[key]))).collect()
        }
        (Value::Array(items), _) => {
            items.iter().enumerate().map(|(index, item)| restore_value(item, &rehearsed[index])).collect()
        }
        (Value::String(given), Value::String(rehearsed)) if given != rehearsed => restore_text(given, rehearsed).into(),
        _ => given.clone(),
    }
}

/// A chart may render a password or a time anew, so the words come from `given` and only the line breaks from `rehearsed`.
fn restore_text(given: &str, rehearsed: &str) -> String {
    if given.split_whitespace().eq(rehearsed.split_whitespace()) {
        return rehearsed.to_owned();
    }
    let mut lines = given.split('\n').filter(|line| !line.is_empty());
    if lines.clone().count() != rehearsed.split('\n').filter(|line| !line.is_empty()).count() {
        let ending = rehearsed.get(rehearsed.trim_end_matches('\n').len()..).unwrap_or_default();
        return format!("{}{ending}", given.trim_end_matches('\n'));
    }
    let fill = |line: &str| if line.is_empty() { "" } else { lines.next().unwrap_or_default() };
    rehearsed.split('\n').map(fill).collect::<Vec<_>>().join("\n")
}

/// Helm trims the space between two documents of a file. One line break is then added again.
fn ends_in_fragile_text(value: &Value) -> bool {
    match value {
        Value::Object(fields) => {
            // Helm takes its own annotation out again, and with it a map of annotations that holds no other.
            let stays = |(key, value): &(&String, &Value)| {
                *key != FILE_NAME_ANNOTATION
                    && !(value.get(FILE_NAME_ANNOTATION).is_some() && value.entries().count() == 1)
            };
            fields.iter().rfind(stays).is_some_and(|(_, last)| ends_in_fragile_text(last))
        }
        Value::Array(items) => items.last().is_some_and(ends_in_fragile_text),
        Value::String(text) => {
            let ending = text.get(text.trim_end().len()..).unwrap_or_default();
            !ending.is_empty() && ending != "\n"
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_is_rendered_anew_keeps_its_words_and_gets_its_line_breaks_back() {
        for (given, rehearsed, restored) in [
            ("run\n\n  --fast", "run\n  --fast\n", "run\n  --fast\n"),
            ("key=new\n\n  --fast", "key=old\n  --fast\n", "key=new\n  --fast\n"),
            ("one\ntwo", "three\n\n", "one\ntwo\n\n"),
            ("new", "old", "new"),
        ] {
            assert_eq!(restore_text(given, rehearsed), restored);
        }
    }
}
