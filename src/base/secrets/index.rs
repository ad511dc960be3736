//! Finds values in text, in any letter case and in the encodings that programs print them in.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use foldhash::{HashMap, HashSet};

use super::parts::{MIN_BYTES, is_word};

/// A shorter piece of base64 would match by chance.
const MIN_BASE64_BYTES: usize = 7;
/// A longer value is a file, whose lines are indexed apart.
const MAX_ENCODED_BYTES: usize = 8 << 10;

/// Values arrive while text is being searched, and an automaton would have to be built again for each.
#[derive(Clone, Default)]
pub struct ValueIndex {
    /// In lower case: each form, by its first bytes and its length.
    forms: HashMap<[u8; MIN_BYTES], HashMap<usize, HashSet<Vec<u8>>>>,
}

impl ValueIndex {
    pub fn insert(&mut self, value: &[u8]) {
        if value.len() < MIN_BYTES {
            return;
        }
        for mut form in forms(value) {
            form.make_ascii_lowercase();
            if let Some(start) = form.first_chunk() {
                self.forms.entry(*start).or_default().entry(form.len()).or_default().insert(form);
            }
        }
    }

    /// Where the values are in `text`, in no order. `is_exempt` is asked about each match, in lower case.
    pub fn find(&self, text: &str, is_exempt: &dyn Fn(&[u8]) -> bool) -> Vec<Range<usize>> {
        if self.forms.is_empty() {
            return Vec::new();
        }
        let mut found = self.find_plain(text.as_bytes(), is_exempt);
        let decoders: [(char, Decoder); 3] = [('%', percent_escape), ('\\', backslash_escape), ('&', html_entity)];
        for (_, decoder) in decoders.into_iter().filter(|(sign, _)| text.contains(*sign)) {
            let (decoded, offsets) = decode(text, decoder);
            let spans = self.find_plain(&decoded, is_exempt);
            found.extend(spans.into_iter().map(|span| offsets[span.start]..offsets[span.end]));
        }
        found
    }

    fn find_plain(&self, text: &[u8], is_exempt: &dyn Fn(&[u8]) -> bool) -> Vec<Range<usize>> {
        let (text, mut found) = (text.to_ascii_lowercase(), Vec::new());
        for start in 0..text.len() {
            let Some(by_length) = text[start..].first_chunk().and_then(|first| self.forms.get(first)) else { continue };
            for (length, forms) in by_length {
                let span = start..start + length;
                let Some(candidate) = text.get(span.clone()) else { continue };
                if forms.contains(candidate) && stands_alone(&text, &span) && !is_exempt(candidate) {
                    found.push(span);
                }
            }
        }
        found
    }
}

/// False for a word that is only part of a longer word, or a number that is part of a longer number.
pub(super) fn stands_alone(text: &[u8], span: &Range<usize>) -> bool {
    let value = &text[span.clone()];
    let is_alike =
        |byte: &u8| if value[0].is_ascii_alphabetic() { byte.is_ascii_alphabetic() } else { byte.is_ascii_digit() };
    !is_word(value) || !(text[..span.start].last().is_some_and(is_alike) || text.get(span.end).is_some_and(is_alike))
}

fn forms(value: &[u8]) -> Vec<Vec<u8>> {
    let text = String::from_utf8_lossy(value);
    if value.len() > MAX_ENCODED_BYTES {
        return vec![value.to_vec()];
    }
    let mut forms = vec![
        text.to_string(),
        text.split_whitespace().collect::<Vec<_>>().join(" "),
        text.replace(' ', "+"),
        text.replace('\'', "''"),
        value.iter().map(|byte| format!("{byte:02x}")).collect(),
    ];
    // Within longer text, as in HTTP's `user:password`, a value starts at any of three offsets of a group of base64.
    // The characters at its ends then depend on its neighbours.
    let mut encoded = vec![STANDARD.encode(value)];
    for offset in 0..3 {
        let shifted = [&[0; 2][..offset], value].concat();
        let own = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
        encoded.push(STANDARD_NO_PAD.encode(shifted)[own].to_owned());
    }
    for form in encoded.into_iter().filter(|form| form.len() >= MIN_BASE64_BYTES) {
        forms.extend([form.replace('+', "-").replace('/', "_"), form]);
    }
    forms.into_iter().map(String::into_bytes).collect()
}

/// Gives the bytes that an escape at the start of the text stands for, and the length of that escape.
type Decoder = fn(&str) -> Option<(Vec<u8>, usize)>;

/// `text` without its escapes, and for each byte of that and for its end, the offset in `text`.
fn decode(text: &str, decoder: Decoder) -> (Vec<u8>, Vec<usize>) {
    let (mut decoded, mut offsets, mut offset) = (Vec::new(), Vec::new(), 0);
    while offset < text.len() {
        let start = offset;
        if let Some((bytes, length)) = text.get(offset..).and_then(decoder) {
            decoded.extend(bytes);
            offset += length;
        } else {
            decoded.push(text.as_bytes()[offset]);
            offset += 1;
        }
        offsets.resize(decoded.len(), start);
    }
    offsets.push(text.len());
    (decoded, offsets)
}

pub(super) fn percent_decoded(text: &str) -> String {
    String::from_utf8_lossy(&decode(text, percent_escape).0).into_owned()
}

fn percent_escape(text: &str) -> Option<(Vec<u8>, usize)> {
    Some((vec![u8::from_str_radix(text.strip_prefix('%')?.get(..2)?, 16).ok()?], 3))
}

fn backslash_escape(text: &str) -> Option<(Vec<u8>, usize)> {
    let rest = text.strip_prefix('\\')?;
    let number = |digits: usize| u32::from_str_radix(rest.get(1..=digits)?, 16).ok();
    Some(match *rest.as_bytes().first()? {
        b'u' => (char::from_u32(number(4)?)?.to_string().into(), 6),
        b'x' => (vec![u8::try_from(number(2)?).ok()?], 4),
        b'n' => (vec![b'\n'], 2),
        b'r' => (vec![b'\r'], 2),
        b't' => (vec![b'\t'], 2),
        sign if sign.is_ascii_punctuation() => (vec![sign], 2),
        _ => return None,
    })
}

fn html_entity(text: &str) -> Option<(Vec<u8>, usize)> {
    const MAX_ENTITY_BYTES: usize = 8;
    let rest = text.strip_prefix('&')?;
    let name = &rest[..rest.bytes().take(MAX_ENTITY_BYTES).position(|byte| byte == b';')?];
    let byte = match name {
        "amp" => b'&',
        "lt" => b'<',
        "gt" => b'>',
        "quot" => b'"',
        "apos" | "#x27" => b'\'',
        _ => name.strip_prefix('#')?.parse().ok()?,
    };
    Some((vec![byte], name.len() + 2))
}
