//! What the output of one template may depend on, judging by its text and by that of the helpers that it names.

use foldhash::{HashMap, HashSet};

use super::bundle::Bundle;

/// The text of each `define` of a chart and its subcharts, by name.
pub struct ChartHelpers(HashMap<String, String>);

impl ChartHelpers {
    pub fn of(bundle: &Bundle) -> Self {
        let mut helpers: HashMap<String, String> = HashMap::default();
        for (_, text) in bundle.family().into_iter().flat_map(Bundle::templates) {
            // A helper is taken to last until the next one begins.
            for (name, body) in text.split("define \"").skip(1).filter_map(|rest| rest.split_once('"')) {
                helpers.entry(name.to_owned()).or_default().push_str(body);
            }
        }
        Self(helpers)
    }

    /// The template itself, and each helper that it names, directly or through others.
    pub fn reached_from<'a>(&'a self, template: &'a str) -> Vec<&'a str> {
        let (mut texts, mut seen, mut next) = (vec![template], HashSet::default(), 0);
        while let Some(&text) = texts.get(next) {
            let named = text.split('"').filter_map(|name| self.0.get_key_value(name));
            texts.extend(named.filter(|(name, _)| seen.insert(*name)).map(|(_, body)| body.as_str()));
            next += 1;
        }
        texts
    }
}

/// Whether the text seems to call one of these template functions.
pub fn calls(text: &str, functions: &[&str]) -> bool {
    let is_call = |(start, name): (usize, &str)| {
        text[..start].trim_end().ends_with(['{', '-', '(', '|', '=']) && text[start + name.len()..].starts_with(' ')
            || ["if ", "not ", "with ", "range "].iter().any(|keyword| text[..start].ends_with(keyword))
    };
    functions.iter().any(|function| text.match_indices(function).any(is_call))
}
