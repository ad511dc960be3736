//! Finds the passwords that stand outside any Secret, by the names that they are given.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::parts::SecretEntry;

/// How a name ends that is given to a password itself, and not to the Secret or the key that holds one.
const ENDINGS: [&str; 7] = ["password", "passwd", "passphrase", "token", "apikey", "clientsecret", "secretaccesskey"];

/// `name: value` in YAML or JSON, `--name=value`, or an environment variable's `name:` and `value:`.
static SETTING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let name = r#"([0-9A-Za-z_.-]+)["']?(?:: +|=|,?[ \r\n]+"?value"?: +)"#;
    Regex::new(&format!(r#"{name}(?:"([^"\n]+)"|'([^'\n]+)'|([^ \r\n"'{{\[|>*&][^ \r\n"]*))"#)).ok()
});

fn letters(text: &str) -> String {
    text.replace(['_', '-'], "").to_ascii_lowercase()
}

fn names_password(name: &str) -> bool {
    let letters = letters(name);
    ENDINGS.iter().any(|ending| letters.ends_with(ending))
}

/// The passwords among a chart's values.
pub(super) fn in_values(values: &Value, found: &mut Vec<SecretEntry>) {
    match values {
        Value::Array(items) => items.iter().for_each(|item| in_values(item, found)),
        Value::Object(fields) => {
            for (name, field) in fields {
                match field {
                    Value::String(text) if names_password(name) => found.extend(SecretEntry::password(text)),
                    _ => in_values(field, found),
                }
            }
        }
        _ => {}
    }
}

/// The passwords in a word of a command line, such as `--set=db.password=x,db.user=y`.
pub(super) fn in_argument(argument: &str) -> impl Iterator<Item = SecretEntry> {
    argument.split(',').filter_map(|setting| {
        let (equals, _) = setting.match_indices('=').find(|(position, _)| names_password(&setting[..*position]))?;
        SecretEntry::password(&setting[equals + 1..])
    })
}

/// Where the passwords are in some lines of a manifest.
pub fn in_source(text: &str) -> Vec<Range<usize>> {
    // Most lines name none, and to compile the pattern would be a third of a small run.
    let letters = letters(text);
    if !ENDINGS.iter().any(|ending| letters.contains(ending)) {
        return Vec::new();
    }
    let (mut found, mut offset) = (Vec::new(), 0);
    while let Some(setting) = SETTING.as_ref().and_then(|setting| setting.captures_at(text, offset)) {
        let (Some(name), Some(value)) = (setting.get(1), setting.iter().skip(2).flatten().next()) else { break };
        if names_password(name.as_str()) && SecretEntry::password(value.as_str()).is_some() {
            found.push(value.range());
        }
        // The value may itself be a name, as in `name: DB_PASSWORD`.
        offset = name.end();
    }
    found
}
