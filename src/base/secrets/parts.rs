//! Which parts of a Secret's values can be secrets.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::Value;

use super::{address, index};

/// To mask a shorter value would garble every line, and so give the value away.
pub(super) const MIN_BYTES: usize = 4;
/// A shorter word or number is a setting, such as `info` or `5432`, unless its key says otherwise.
const MIN_WORD_BYTES: usize = 8;
/// A longer run of letters is no word.
const MAX_WORD_BYTES: usize = 15;
const PASSWORD_KEYS: [&str; 3] = ["pass", "pwd", "token"];
const CREDENTIAL_KEYS: [&str; 7] = ["secret", "key", "auth", "cred", "salt", "pin", "cookie"];

/// One key of a Secret, with its value decoded.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SecretEntry {
    key: String,
    pub value: Vec<u8>,
}

pub struct SecretPart {
    pub bytes: Vec<u8>,
    /// Its key calls it a password or a token, and it is no plain word.
    pub is_password: bool,
}

impl SecretPart {
    /// Samples and tests are full of passwords such as `test` and `value`, which are words of reports too.
    pub(super) fn is_short_word(&self) -> bool {
        self.bytes.len() < MIN_WORD_BYTES && is_word(&self.bytes)
    }
}

pub fn entries_of(secret: &Value) -> Vec<SecretEntry> {
    let mut entries = Vec::new();
    for field in ["data", "stringData"] {
        for (key, value) in secret[field].as_object().into_iter().flatten() {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let decoded = if field == "data" { BASE64.decode(text.replace(['\n', '\r', ' '], "")).ok() } else { None };
            entries.push(SecretEntry { key: key.clone(), value: decoded.unwrap_or_else(|| text.into_bytes()) });
        }
    }
    entries
}

impl SecretEntry {
    /// A password from outside any Secret. `None` for a stand-in, such as `changeme`, `$(NAME)` or a template's action.
    pub(super) fn password(text: &str) -> Option<Self> {
        let is_reference = ["{{", "${", "$("].iter().any(|sign| text.contains(sign)) || text.starts_with(['/', '<']);
        let is_stand_in =
            text.len() < MIN_BYTES || is_word(text.trim_end_matches([',', '}']).as_bytes()) || is_reference;
        (!is_stand_in).then(|| Self { key: "secret".to_owned(), value: text.into() })
    }

    /// The value, and what may be quoted of it alone: the settings of a file, and the password of an address.
    pub fn parts(&self) -> Vec<SecretPart> {
        let Ok(text) = str::from_utf8(&self.value) else {
            return vec![SecretPart { bytes: self.value.clone(), is_password: true }];
        };
        let mut parts = Vec::new();
        add(&mut parts, &self.key, text, MIN_WORD_BYTES);
        let parsed = (text.contains(": ") || text.starts_with(['{', '['])).then(|| serde_saphyr::from_str(text));
        if let Some(Ok(document @ (Value::Object(_) | Value::Array(_)))) = parsed {
            add_leaves(&mut parts, "", &document);
        }
        add_lines(&mut parts, &self.key, text);
        parts
    }
}

fn add_leaves(parts: &mut Vec<SecretPart>, key: &str, value: &Value) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, field)| add_leaves(parts, key, field)),
        Value::Array(items) => items.iter().for_each(|item| add_leaves(parts, key, item)),
        Value::String(text) => {
            add(parts, key, text, MAX_WORD_BYTES + 1);
            add_lines(parts, key, text);
        }
        other => add(parts, key, &other.to_string(), MAX_WORD_BYTES + 1),
    }
}

/// Of a line such as `type: LoadBalancer` or `port=5432` only the value counts, since manifests have such lines too.
fn add_lines(parts: &mut Vec<SecretPart>, key: &str, text: &str) {
    let is_file = text.trim().contains('\n');
    for line in text.lines().map(|line| line.trim().trim_start_matches("- ")) {
        for password in address::passwords(line) {
            add(parts, "password", password, MIN_WORD_BYTES);
            add(parts, "password", &index::percent_decoded(password), MIN_WORD_BYTES);
        }
        let setting = line.trim_end_matches('=').split_once(['=', ':']);
        match setting {
            Some((name, value)) if is_file && name.len() < line.len() && is_setting_name(name) => {
                add(parts, name, value.trim().trim_matches(['"', '\'', ',', ';']), MAX_WORD_BYTES + 1);
            }
            _ if is_file => add(parts, key, line, MAX_WORD_BYTES + 1),
            _ => {}
        }
        // A connection string: `host=db password=x`, or `Server=db;Password=x`.
        for (name, value) in line.split([' ', ';', '&']).filter_map(|setting| setting.split_once('=')) {
            if mentions(name, &PASSWORD_KEYS) {
                add(parts, name, value.trim_matches(['"', '\'']), MIN_WORD_BYTES);
            }
        }
    }
}

fn is_setting_name(name: &str) -> bool {
    name.chars().all(|character| character.is_ascii_alphanumeric() || "_-./\"' ".contains(character))
}

fn add(parts: &mut Vec<SecretPart>, key: &str, text: &str, min_word_bytes: usize) {
    let text = text.trim();
    let is_variable = text.starts_with("${") && text.ends_with('}');
    let is_constant = ["true", "false", "null", "none"].iter().any(|constant| text.eq_ignore_ascii_case(constant));
    if text.len() < MIN_BYTES || is_variable || is_constant || text.starts_with("ENC[") {
        return;
    }
    let is_plain = is_word(text.as_bytes());
    let is_password = mentions(key, &PASSWORD_KEYS);
    if is_password || mentions(key, &CREDENTIAL_KEYS) || !is_plain || text.len() >= min_word_bytes {
        parts.push(SecretPart { bytes: text.into(), is_password: is_password && !is_plain });
    }
}

fn mentions(key: &str, words: &[&str]) -> bool {
    let key = key.to_ascii_lowercase();
    words.iter().any(|word| key.contains(word))
}

/// A plain word or a number, which other text may hold by chance.
pub(super) fn is_word(value: &[u8]) -> bool {
    let is_number = value.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.');
    value.len() <= MAX_WORD_BYTES && (is_number || value.iter().all(u8::is_ascii_alphabetic))
}
