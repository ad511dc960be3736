//! Masks the values of Secrets in text that a workload wrote.
//!
//! It is stricter than the masking of all output, since a log is free text: it also masks each line of a file, and
//! spares no value for being a name.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use regex::Regex;

use crate::base::secrets::{self, ValueIndex};
use crate::manifest::Object;

/// The widths at which `openssl` and `base64` wrap their output.
const BASE64_WIDTHS: [usize; 2] = [64, 76];

/// A JSON Web Token, such as that of the pod's service account, which is in no Secret.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?-u)eyJ[\w-]+\.eyJ[\w-]+\.[\w-]*").ok());

#[derive(Clone, Default)]
pub struct Mask {
    values: ValueIndex,
}

impl Mask {
    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Self {
        Self::default().and(objects)
    }

    /// With the values of the Secrets among `objects` too.
    pub fn and<'a>(mut self, objects: impl IntoIterator<Item = &'a Object>) -> Self {
        let secrets = objects.into_iter().filter(|object| object.is("", "Secret"));
        for entry in secrets.flat_map(|secret| secrets::entries_of(secret.value())) {
            for part in entry.parts() {
                self.values.insert(&part.bytes);
            }
            let lines = entry.value.trim_ascii().split(|byte| *byte == b'\n');
            if lines.clone().nth(1).is_some() {
                lines.for_each(|line| self.values.insert(line.trim_ascii()));
            }
            let encoded = BASE64.encode(&entry.value);
            for width in BASE64_WIDTHS.into_iter().filter(|width| encoded.len() > *width) {
                encoded.as_bytes().chunks(width).for_each(|line| self.values.insert(line));
            }
        }
        self
    }

    pub fn apply(&self, text: &str) -> String {
        let mut spans = self.values.find(text, &|_| false);
        spans.extend(secrets::spans(text));
        spans.extend(TOKEN.iter().flat_map(|token| token.find_iter(text)).map(|token| token.range()));
        secrets::mask_spans(text, &secrets::merged(spans)).into_owned()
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
            "stringData": {
                "key": "first line\n  second line\n", "overlaps": "ter2-more", "quote": "a\"b\"c", "odd": "p@ss w/<ö>'",
                "url": "postgres://app:s3cr%2Ft@db/shop", "file": "{\"db\": {\"password\": \"letmein\"}}",
                "tls": "on", "debug": "true", "port": "5432", "level": "info",
            },
        }));
        let mask = Mask::of([&secret]);
        for (text, masked) in [
            ("user:hunter2@db aHVudGVyMg==", "***@db ***"),
            ("got second line.", "got ***."),
            ("hunter2-more! HUNTER2 68756e74657232", "***! *** ***"),
            (r#"{"p":"a\"b\"c"}"#, r#"{"p":"***"}"#),
            ("Basic YXBwOmh1bnRlcjI= Ym9ieTpodW50ZXIy", "Basic YXBwOm***I= Ym9ieTp***"),
            ("p%40ss%20w%2F%3C%c3%b6%3E' p%40ss+w/%3C%C3%B6%3E%27", "*** ***"),
            (r"p@ss w\/\u003c\u00f6\u003e' p@ss w/&lt;ö&gt;&#39;", "*** ***"),
            ("refused s3cr/t and letmein", "refused *** and ***"),
            ("Bearer eyJhbGc.eyJzdWI.c2ln-_ sent", "Bearer *** sent"),
            ("info: tls=on debug=true port=5432", "info: tls=on debug=true port=5432"),
        ] {
            assert_eq!(mask.apply(text), masked);
        }
    }
}
