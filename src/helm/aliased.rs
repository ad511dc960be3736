//! Finds the annotations that Helm 4 has dropped.
//!
//! Before a post-renderer runs, Helm 4 removes `annotations: *name`, taking the alias for an empty mapping. The trace
//! is an anchor that nothing uses, above annotations that hold only Helm's own key.

use std::path::{Component, Path};

use granit_parser::Event;

use super::CommandLine;
use crate::base::disk;
use crate::manifest::{FILE_NAME_ANNOTATION, Fields, Object};

const MAX_TEMPLATE_BYTES: u64 = 16 << 20;

/// For each object that shows the trace, a sentence with the edit that cures it.
pub fn lost_annotations(objects: &[Object], line: &CommandLine) -> Vec<String> {
    let mut losses = Vec::new();
    for object in objects {
        let Some(template) = object.annotation(FILE_NAME_ANNOTATION) else { continue };
        let text = object.text().unwrap_or_default();
        if object["metadata"]["annotations"].entries().count() > 1 || !text.contains('&') {
            continue;
        }
        let mut anchors = unused_anchors(text);
        if !anchors.is_empty()
            && let Some(source) = template_source(line, template)
        {
            anchors.retain(|name| !is_spare(&source, name));
        }
        if let Some(name) = anchors.first() {
            losses.push(format!(
                "{template}: {object} has the anchor `&{name}`, which nothing uses, and no annotations. Under any \
                 post-renderer, Helm 4 drops `annotations: *{name}`: write those annotations out, or as \
                 `annotations: {{<<: *{name}}}`. If there is no such line, remove the anchor."
            ));
        }
    }
    losses
}

/// The unused anchors that annotations could have been an alias of: those of flat mappings above Helm's own key.
fn unused_anchors(document: &str) -> Vec<String> {
    let events: Vec<Event> = super::folded::events(document).map(|(event, _)| event).collect();
    let is_helms_key = |event: &Event| matches!(event, Event::Scalar { value, .. } if value == FILE_NAME_ANNOTATION);
    let mut anchors = Vec::new();
    for (position, event) in events.iter().enumerate().take_while(|(_, event)| !is_helms_key(event)) {
        let Event::MappingStart { anchor_id: anchor @ 1.., .. } = event else { continue };
        let mut inside = events[position + 1..].iter().take_while(|event| !matches!(event, Event::MappingEnd { .. }));
        let is_empty = inside.clone().next().is_none();
        if !is_empty && !inside.any(|event| matches!(event, Event::MappingStart { .. } | Event::SequenceStart { .. })) {
            anchors.push(*anchor);
        }
    }
    let mut names = foldhash::HashMap::default();
    for event in &events {
        match event {
            Event::Anchor { name, anchor_id, .. } => _ = names.insert(*anchor_id, name.to_string()),
            Event::Alias { anchor_id, .. } => _ = names.remove(anchor_id),
            _ => {}
        }
    }
    anchors.iter().filter_map(|anchor| names.remove(anchor)).collect()
}

/// The text of a template, such as `shop/templates/web.yaml`, if Helm was given its chart as a folder.
fn template_source(line: &CommandLine, template: &str) -> Option<String> {
    let within_chart = Path::new(template.split_once('/')?.1);
    if !within_chart.components().all(|step| matches!(step, Component::Normal(_))) {
        return None;
    }
    let file = Path::new(line.positionals().last()?).join(within_chart);
    String::from_utf8(disk::read_regular(&file, MAX_TEMPLATE_BYTES).ok()?).ok()
}

/// Whether the template itself sets the anchor, and never gives it to `annotations`.
fn is_spare(source: &str, name: &str) -> bool {
    let alias = format!("*{name}");
    let is_for_annotations = |(position, _): (usize, &str)| {
        let before = source[..position].trim_end();
        // After a template action, there is no telling what the alias follows.
        before.ends_with("}}") || before.trim_end_matches([':', '"', '\'']).ends_with("annotations")
    };
    source.contains(&format!("&{name}")) && !source.match_indices(&alias).any(is_for_annotations)
}
