//! A HelmRelease's values.

use serde_json::{Map, Value};

use super::{Resolver, data_of};
use crate::manifest::Fields;
use crate::manifest::Object;
use crate::model::gap::{Gap, Loss};
use crate::render::merge_values;
use crate::source::embedded;

/// The limits of Helm's `--set`.
const MAX_INDEX: usize = 65_536;
const MAX_STEPS: usize = 30;

impl Resolver<'_> {
    /// `valuesFrom` in order, and `values` over them, as helm-controller merges them.
    pub(super) fn values(&mut self) -> Value {
        let spec = self.owner.spec();
        let mut values = Value::Object(Map::new());
        let mut targeted = Vec::new();
        let mut hidden = Vec::new();
        for reference in spec["valuesFrom"].items() {
            let key = self.owner.key.refer(reference);
            let wanted = reference["valuesKey"].as_str().unwrap_or("values.yaml");
            self.resolution.requires.extend((!reference["optional"].is_true()).then(|| key.clone()));
            let holder = self.look_up(&key).inspect(Object::note_as_render_input);
            let data = holder.as_ref().and_then(data_of);
            let encrypted = holder.is_some() && data.is_none();
            let text = data.into_iter().flatten().rfind(|(name, _)| name == wanted).map(|(_, text)| text);
            let path = reference["targetPath"].stated();
            match (text, path) {
                (Some(text), Some(path)) if reference["literal"].is_true() => targeted.push((path, text.into())),
                (Some(text), Some(path)) => targeted.push((path, typed(&text))),
                (Some(text), None) => match embedded(&text) {
                    Ok(documents) => documents.iter().for_each(|document| merge_values(&mut values, document)),
                    Err(_) => hidden.push(key.to_string()),
                },
                (None, _) if reference["optional"].is_true() && !encrypted => {}
                (None, path) => {
                    // One value from a Secret is a credential as a rule, which the chart may well require.
                    targeted.extend(path.filter(|_| key.kind == "Secret").map(|path| (path, "placeholder".into())));
                    hidden.push(key.to_string());
                }
            }
        }
        merge_values(&mut values, &spec["values"]);
        for (path, value) in targeted {
            set(&mut values, path, value);
        }
        if !hidden.is_empty() {
            hidden.dedup();
            let reason = format!("it is judged without the values in {}, which cannot be read", hidden.join(" and "));
            let gap = Gap::remote(reason).losing(Loss::Values);
            self.resolution.gaps.push(gap.cure("move the values that are no secret to `spec.values`"));
        }
        values
    }
}

/// A value as Helm's `--set` reads it.
fn typed(text: &str) -> Value {
    let is_quoted = |quote: char| text.starts_with(quote) && text.ends_with(quote);
    match text.to_ascii_lowercase().as_str() {
        _ if is_quoted('\'') || is_quoted('"') => text.trim_matches(['\'', '"']).into(),
        "true" => true.into(),
        "false" => false.into(),
        "null" => Value::Null,
        _ => match (text.parse::<i64>(), text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'))) {
            (Ok(number), _) if text == "0" || !text.starts_with('0') => number.into(),
            (_, Some(list)) if !list.contains('{') => list.split(',').map(typed).collect(),
            _ => text.into(),
        },
    }
}

/// Sets the field at a path such as `a.b[0].c\.d`.
pub fn set(values: &mut Value, path: &str, new: Value) {
    let mut place = values;
    for step in path.replace("\\.", "\0").split(['.', '[']).take(MAX_STEPS) {
        let index =
            step.strip_suffix(']').and_then(|index| index.parse::<usize>().ok()).filter(|index| *index <= MAX_INDEX);
        place = if let Some(index) = index {
            let mut items = place.items().to_vec();
            items.resize(items.len().max(index + 1), Value::Null);
            *place = items.into();
            &mut place[index]
        } else {
            if !place.is_object() {
                *place = Value::Object(Map::new());
            }
            &mut place[step.replace('\0', ".")]
        };
    }
    *place = new;
}
