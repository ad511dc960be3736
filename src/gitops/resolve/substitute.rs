//! Flux's `postBuild` substitution.
//!
//! Flux prints each object as YAML, replaces `${…}` in the text and reads it back. Here each string is treated apart,
//! which comes to the same and keeps the object tied to its file.

use std::collections::BTreeSet;

use foldhash::HashMap;
use globset::Glob;
use serde_json::Value;

use crate::manifest::Fields;
use crate::source::embedded;

const MAX_NESTING: usize = 16;
/// What the API server stores in one object.
const MAX_LENGTH: usize = 1 << 20;

pub struct Substitution<'a> {
    pub known: &'a HashMap<String, String>,
    /// The cluster holds further variables, so an unknown one stays as it is written instead of becoming empty.
    pub partial: bool,
    pub unresolved: BTreeSet<String>,
}

impl Substitution<'_> {
    /// `None` where there is nothing to replace.
    pub fn substituted(&mut self, value: &Value) -> Option<Value> {
        has_dollar(value).then(|| map_texts(value, &mut |text| retyped(text, self.expand(text, 0))))
    }

    fn expand(&mut self, text: &str, depth: usize) -> String {
        let mut result = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$').filter(|_| result.len() < MAX_LENGTH) {
            result.push_str(before);
            if let Some((inside, tail)) = after.strip_prefix('{').and_then(until_closed).filter(|_| depth < MAX_NESTING)
            {
                let value = self.evaluate(inside, depth);
                result.push_str(&value.unwrap_or_else(|| format!("${{{inside}}}")));
                rest = tail;
            } else {
                result.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
        result + rest
    }

    /// The value of what stands between the braces, or `None` to leave it as it is.
    fn evaluate(&mut self, inside: &str, depth: usize) -> Option<String> {
        let (is_length, inside) = inside.strip_prefix('#').map_or((false, inside), |name| (true, name));
        let end = inside.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(inside.len());
        let (name, operation) = Some(inside.split_at(end)).filter(|(name, _)| !name.is_empty())?;
        let known = self.known.get(name).map(|value| value.replace('\n', ""));
        if let Some(default) = [":=", ":-", ":?", ":+", "="].into_iter().find_map(|sign| operation.strip_prefix(sign)) {
            return Some(known.filter(|value| !value.is_empty()).unwrap_or_else(|| self.expand(default, depth + 1)));
        }
        if known.is_none() && self.partial {
            self.unresolved.insert(name.to_owned());
            return None;
        }
        let value = known.unwrap_or_default();
        if is_length { Some(value.len().to_string()) } else { operate(&value, &self.expand(operation, depth + 1)) }
    }
}

/// A copy in which `map` has replaced each string and each key.
pub fn map_texts<'a>(value: &'a Value, map: &mut impl FnMut(&'a str) -> Value) -> Value {
    match value {
        Value::String(text) => map(text),
        Value::Array(items) => items.iter().map(|item| map_texts(item, map)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (map(key).printed(), map_texts(field, map))).collect()
        }
        other => other.clone(),
    }
}

fn has_dollar(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('$'),
        Value::Array(items) => items.iter().any(has_dollar),
        Value::Object(fields) => fields.iter().any(|(key, field)| key.contains('$') || has_dollar(field)),
        _ => false,
    }
}

/// What comes before the brace that closes an open one, and what comes after it.
fn until_closed(text: &str) -> Option<(&str, &str)> {
    let mut open = 1;
    let (end, _) = text.char_indices().find(|&(at, character)| {
        open += i32::from(character == '{' && text[..at].ends_with('$')) - i32::from(character == '}');
        open == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}

/// The string operations of bash that Flux knows.
fn operate(value: &str, operation: &str) -> Option<String> {
    const SIGNS: [&str; 13] = ["^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/", ":"];
    let Some(sign) = SIGNS.into_iter().find(|sign| operation.starts_with(sign)) else {
        return operation.is_empty().then(|| value.to_owned());
    };
    let argument = &operation[sign.len()..];
    let (old, new) = argument.split_once('/').unwrap_or((argument, ""));
    let (first, others) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    Some(match sign {
        "^^" => value.to_uppercase(),
        "^" => first.to_uppercase() + others,
        ",," => value.to_lowercase(),
        "," => first.to_lowercase() + others,
        "//" if value.len().saturating_mul(new.len()) > MAX_LENGTH => return None,
        "//" => value.replace(old, new),
        "/" => value.replacen(old, new, 1),
        "/#" => value.strip_prefix(old).map_or_else(|| value.to_owned(), |rest| format!("{new}{rest}")),
        "/%" => value.strip_suffix(old).map_or_else(|| value.to_owned(), |rest| format!("{rest}{new}")),
        ":" => {
            let (start, length) =
                argument.split_once(':').map_or((argument, None), |(start, length)| (start, Some(length)));
            let start: isize = start.trim().parse().ok()?;
            let skipped = usize::try_from(start).unwrap_or_else(|_| value.len().saturating_sub(start.unsigned_abs()));
            value.chars().skip(skipped).take(length.map_or(Some(usize::MAX), |length| length.parse().ok())?).collect()
        }
        _ => trimmed(value, argument, sign)?.to_owned(),
    })
}

/// `value` without its shortest (`#`, `%`) or longest (`##`, `%%`) start or end that matches a pattern.
fn trimmed<'a>(value: &'a str, pattern: &str, sign: &str) -> Option<&'a str> {
    let matcher = Glob::new(pattern).ok()?.compile_matcher();
    let mut splits: Vec<_> = (0..=value.len()).filter_map(|at| value.split_at_checked(at)).collect();
    if sign == "##" || sign == "%" {
        splits.reverse();
    }
    let mut parts =
        splits.into_iter().map(|(start, end)| if sign.starts_with('#') { (start, end) } else { (end, start) });
    Some(parts.find(|(removed, _)| matcher.is_match(removed)).map_or(value, |(_, kept)| kept))
}

/// What a string becomes when an object is printed as YAML, `text` in it is replaced by `filled`, and it is read again.
pub fn retyped(text: &str, filled: String) -> Value {
    if filled == text || !is_printed_plain(text) {
        return filled.into();
    }
    let read = embedded(&format!("value: {filled}")).ok().and_then(|mut documents| documents.pop());
    read.and_then(|mut document| document.get_mut("value").map(Value::take)).unwrap_or(Value::String(filled))
}

/// Whether Flux prints the string without quotes, whatever it had in the file. Its type may then change.
fn is_printed_plain(text: &str) -> bool {
    !text.starts_with(|first| " !\"#%&'*,>@[]`{|}".contains(first))
        && !text.ends_with([' ', ':'])
        && !["\n", "\t", ": ", " #"].iter().any(|special| text.contains(special))
        && !["- ", "? "].iter().any(|indicator| text.starts_with(indicator))
}
