//! Hides the values of Secrets in text that a workload wrote.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use crate::manifest::{Fields, Object};

/// To hide a shorter value would give it away, and garble every line.
const SHORTEST: usize = 4;

#[derive(Clone, Default)]
pub struct Mask {
    values: Vec<String>,
}

impl Mask {
    /// Each value of the Secrets among `objects`: plain, in base64, as a JSON string, and line by line.
    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Self {
        let mut values = Vec::new();
        for secret in objects.into_iter().filter(|object| object.is("", "Secret")).map(Object::full_value) {
            let decode = |text: &str| BASE64.decode(text.replace(['\n', '\r'], "")).ok();
            let encoded = secret["data"].entries().filter_map(|(_, value)| decode(value.text()));
            let plain = secret["stringData"].entries().map(|(_, value)| value.text().as_bytes().to_vec());
            for bytes in encoded.chain(plain) {
                let text = String::from_utf8_lossy(&bytes);
                values.extend(text.lines().map(|line| line.trim().to_owned()));
                values.push(serde_json::json!(text.trim()).to_string().trim_matches('"').to_owned());
                values.extend((bytes.len() >= SHORTEST).then(|| BASE64.encode(&bytes)));
            }
        }
        values.retain(|value| value.len() >= SHORTEST);
        values.sort_unstable();
        values.dedup();
        Self { values }
    }

    pub fn apply(&self, text: &str) -> String {
        let found = self.values.iter().flat_map(|value| text.match_indices(value.as_str()));
        let mut spans: Vec<_> = found.map(|(start, value)| (start, start + value.len())).collect();
        spans.sort_unstable();
        let (mut masked, mut done) = (String::new(), 0);
        for (start, end) in spans {
            // Values that overlap are hidden as one, so that no end of either shows.
            if let Some(between) = text.get(done..start) {
                masked += between;
                masked += "***";
            }
            done = done.max(end);
        }
        masked + text.get(done..).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_form_of_a_value_is_hidden() {
        let secret = Object::from_value(json!({
            "apiVersion": "v1", "kind": "Secret", "data": {"word": "aHVudGVyMg=="},
            "stringData": {"key": "first line\n  second line\n", "overlaps": "ter2-more", "quote": "a\"b\"c", "tls": "on"},
        }));
        let mask = Mask::of([&secret]);
        for (text, masked) in [
            ("user:hunter2@db aHVudGVyMg==", "user:***@db ***"),
            ("got second line.", "got ***."),
            ("hunter2-more!", "***!"),
            (r#"{"p":"a\"b\"c"}"#, r#"{"p":"***"}"#),
            ("connection refused", "connection refused"),
        ] {
            assert_eq!(mask.apply(text), masked);
        }
    }
}
