//! A HelmRelease's values.

use serde_json::{Map, Value};

use super::{Resolver, data_of, keys_of};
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
    pub(super) fn values(&mut self) -> Result<Value, Gap> {
        let spec = self.owner.spec();
        let (mut values, mut inline) = (Value::Object(Map::new()), spec["values"].clone());
        let (mut hidden, mut refusal) = (Vec::new(), None);
        for reference in spec["valuesFrom"].items() {
            let (key, is_optional) = (self.owner.key.refer(reference), reference["optional"].is_true());
            let wanted = reference["valuesKey"].stated().unwrap_or("values.yaml");
            self.resolution.requires.extend((!is_optional).then(|| key.clone()));
            let holder = self.look_up(&key).inspect(Object::note_as_render_input);
            let is_known = holder.as_ref().is_some_and(|holder| self.has_all_keys(&key, holder));
            let may_be_wanted = |name: &String| name == wanted || name.contains("${") || wanted.contains("${");
            let has_key = holder.as_ref().is_some_and(|holder| keys_of(holder).any(may_be_wanted));
            let data = holder.as_ref().and_then(data_of);
            let text = data.into_iter().flatten().rfind(|(name, _)| name == wanted).map(|(_, text)| text);
            match (text, reference["targetPath"].stated()) {
                (Some(text), Some(path)) => {
                    let value = if reference["literal"].is_true() { text.into() } else { typed(&text) };
                    set_target(&mut values, &mut inline, path, value);
                }
                (Some(text), None) => match embedded(&text) {
                    Ok(documents) => documents.iter().for_each(|document| merge_values(&mut values, document)),
                    Err(cause) if is_known && !text.contains("${") => {
                        refusal =
                            Some(format!("`{wanted}` of {key}, which its `valuesFrom` reads, is malformed: {cause}"));
                    }
                    Err(_) => hidden.push(key.to_string()),
                },
                (None, _) if is_optional && !has_key => {}
                (None, _) if is_known && !has_key => {
                    refusal = Some(format!("its `valuesFrom` reads the key `{wanted}`, which {key} lacks"));
                }
                (None, path) => {
                    // One value from a Secret is a credential as a rule, which the chart may well require.
                    if let Some(path) = path.filter(|_| key.kind == "Secret") {
                        set_target(&mut values, &mut inline, path, "placeholder".into());
                    }
                    hidden.push(key.to_string());
                }
            }
        }
        if let Some(reason) = refusal {
            return Err(Gap::malformed(reason));
        }
        merge_values(&mut values, &inline);
        if !hidden.is_empty() {
            hidden.dedup();
            let reason = format!("it is judged without the values in {}, which cannot be read", hidden.join(" and "));
            let gap = Gap::remote(reason).losing(Loss::Values);
            self.resolution.gaps.push(gap.cure("move the values that are no secret to `spec.values`"));
        }
        Ok(values)
    }
}

/// Sets a `targetPath`. helm-controller merges the inline values in before that and again at the end, so they win,
/// except below a mapping or a list that only they had: Go shares that one between both, and the change shows in both.
fn set_target(values: &mut Value, inline: &mut Value, path: &str, new: Value) {
    let (mut earlier, mut own, mut is_shared) = (&*values, &*inline, false);
    let escaped = path.replace("\\.", "\0");
    let steps: Vec<&str> = escaped.split(['.', '[']).collect();
    for step in steps[..steps.len() - 1].iter().map(|step| step.replace('\0', ".")) {
        (earlier, own) = (&earlier[&step], &own[&step]);
        is_shared |= own.is_array() || own.is_object() && !earlier.is_object();
    }
    merge_values(values, inline);
    if is_shared {
        set(inline, path, new.clone());
    }
    set(values, path, new);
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
