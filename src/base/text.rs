//! Makes text from manifests and clusters fit to show: with secrets masked, and unable to act on whatever shows it.
//!
//! Every report and error passes through [`printable`] or [`write_json`].

use std::borrow::Cow;
use std::io;

use serde::Serialize;
use serde_json::Value;

use super::secrets;

/// The keys of JSON and SARIF under which there are only waitlint's own words and paths, which programs rely on.
const UNMASKED_KEYS: [&str; 19] = [
    "$schema",
    "columnKind",
    "kind",
    "level",
    "partialFingerprints",
    "path",
    "policy",
    "result",
    "rule",
    "ruleId",
    "safety",
    "severity",
    "state",
    "tool",
    "uri",
    "uriBaseId",
    "version",
    "waiters",
    "when",
];

/// `text` with its secrets masked, and then [`escaped`].
pub fn printable(text: &str) -> Cow<'_, str> {
    match secrets::mask(text) {
        Cow::Borrowed(text) => escaped(text),
        Cow::Owned(masked) => escaped(&masked).into_owned().into(),
    }
}

/// `text` with control characters spelt out, so that a name from a manifest cannot drive a terminal or a CI log.
///
/// A backslash also goes into what a CI runner would take for a command: `::error::`, `##[error]`, `##vso[task]`.
pub fn escaped(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && !text.contains("##") && !text.contains("::") {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for (offset, character) in text.char_indices() {
        if is_unprintable(character) {
            safe.extend(character.escape_default());
            continue;
        }
        if opens_log_tag(text, offset) || opens_workflow_command(text, offset) {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe.into()
}

/// Controls, line separators, and the marks that reorder or hide text.
fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// The bracket of `##[` or `##word[`, which GitHub, Azure Pipelines and TeamCity obey anywhere in a line.
fn opens_log_tag(text: &str, offset: usize) -> bool {
    let (before, rest) = text.split_at(offset);
    rest.starts_with('[') && before.trim_end_matches(|letter: char| letter.is_ascii_alphabetic()).ends_with("##")
}

/// GitHub obeys `::word` at the start of a line, and wrapping can put any word there.
fn opens_workflow_command(text: &str, offset: usize) -> bool {
    let (before, rest) = text.split_at(offset);
    rest.strip_prefix("::").is_some_and(|name| name.starts_with(char::is_alphabetic))
        && before.chars().next_back().is_none_or(char::is_whitespace)
}

/// Writes indented JSON that is as harmless in a terminal or a log as [`printable`] text. Only masking changes a value.
pub fn write_json(value: &impl Serialize, out: &mut dyn io::Write) -> io::Result<()> {
    let mut value = serde_json::to_value(value)?;
    mask_strings(&mut value);
    let text = serde_json::to_string_pretty(&value)? + "\n";
    let mut written = 0;
    // serde_json has escaped the line feeds in strings, so each one that is left is layout.
    for (offset, character) in text.char_indices().filter(|(_, character)| *character != '\n') {
        if is_unprintable(character) || opens_log_tag(&text, offset) {
            out.write_all(&text.as_bytes()[written..offset])?;
            character.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
            written = offset + character.len_utf8();
        }
    }
    out.write_all(&text.as_bytes()[written..])
}

fn mask_strings(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(masked) = secrets::mask(text) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(mask_strings),
        Value::Object(fields) => {
            for (key, field) in fields {
                if !UNMASKED_KEYS.contains(&key.as_str()) {
                    mask_strings(field);
                }
            }
        }
        _ => {}
    }
}

/// What leads a detail in a list, and the rest of it. A step of a cycle brings its own number.
pub fn bullet(detail: &str) -> (&str, &str) {
    let is_number = |word: &str| word.strip_suffix('.').is_some_and(|digits| digits.parse::<u32>().is_ok());
    detail.split_once(' ').filter(|(word, _)| is_number(word)).unwrap_or(("-", detail))
}

/// `1 error`, `2 errors`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few of `names`, and how many more there are.
pub fn listed(mut names: impl Iterator<Item = String>) -> String {
    const MAX_NAMES: usize = 5;
    let first = names.by_ref().take(MAX_NAMES).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in ["Ingress/web", "naïve 名前", "fd00::1 and ::1", "std::io", "## heading [x]"] {
            assert_eq!(printable(text), text);
        }
    }

    #[test]
    fn controls_and_log_commands_are_spelt_out() {
        assert_eq!(printable("a\u{1b}[2J\r\n\u{9b}\u{202e}"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}");
        assert_eq!(printable("::error::x ::stop-commands::y"), r"\::error::x \::stop-commands::y");
        assert_eq!(printable("x##[error]y ##vso[task.complete]"), r"x##\[error]y ##vso\[task.complete]");
    }

    #[test]
    fn printable_text_stays_as_it_is() {
        let once = printable("\u{1b} ::error::x ##[group]").into_owned();
        assert_eq!(printable(&once), once);
    }

    #[test]
    fn json_is_escaped_without_changing_its_value() {
        let name = "é##[error]\u{202e}\u{7f}\u{9b}\u{e0041}\n";
        let mut json = Vec::new();
        write_json(&name, &mut json).unwrap();
        assert_eq!(str::from_utf8(&json).unwrap(), "\"é##\\u005berror]\\u202e\\u007f\\u009b\\udb40\\udc41\\n\"\n");
        assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), name);
    }
}
