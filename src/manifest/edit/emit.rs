//! Writes new values in the style of the document that they go into. Lines are joined with `\n`.

use serde_json::Value;

use crate::manifest::cursor;
use crate::manifest::scalar::{self, Scalar};
use crate::manifest::split::Syntax;
use crate::manifest::tree::{ROOT, YamlKind, YamlStyle, YamlTree};

/// A string longer than this is folded over several lines.
const FOLD_AT: usize = 100;

#[derive(Clone, Copy)]
pub struct Emitter<'a> {
    is_json: bool,
    /// The space after a colon or a comma in a flow collection. Empty in minified JSON.
    pub gap: &'static str,
    /// One level of indentation in JSON.
    json_step: &'a str,
    /// The indentation of a nested mapping, and of a nested list's dashes, relative to the parent key.
    mapping_step: usize,
    list_step: usize,
    always_quotes: bool,
}

impl<'a> Emitter<'a> {
    pub fn imitating(text: &'a str, tree: &YamlTree, syntax: Syntax) -> Self {
        let root = tree[ROOT];
        let first_key =
            tree.nodes.get(ROOT + 1).filter(|_| root.kind == YamlKind::Mapping && root.style == YamlStyle::Flow);
        let json_key = first_key.filter(|key| key.style == YamlStyle::DoubleQuoted);
        let is_minified = json_key.is_some_and(|key| !text[key.span().end..].starts_with(": "));
        let mapping_step = first_step(text, tree, YamlKind::Mapping).filter(|step| *step > 0).unwrap_or(2);
        Self {
            is_json: syntax == Syntax::Json || json_key.is_some(),
            gap: if is_minified { "" } else { " " },
            json_step: json_key.map_or("", |key| cursor::indentation(text, key.span().start)),
            mapping_step,
            list_step: first_step(text, tree, YamlKind::Sequence).unwrap_or(mapping_step),
            always_quotes: false,
        }
    }

    /// The emitter for the value of `key`. Annotations are always quoted, since their values must be strings.
    pub fn under(self, key: &str) -> Self {
        Self { always_quotes: self.always_quotes || key == "annotations", ..self }
    }

    /// `value` in flow style. If its line's `indentation` is given, JSON is pretty-printed.
    pub fn flow(self, value: &Value, indentation: Option<&str>) -> String {
        let inner = indentation.filter(|_| self.is_json).map(|outer| format!("{outer}{}", self.json_step));
        let inner = inner.as_deref();
        let (open, parts, close): (_, Vec<_>, _) = match value {
            Value::String(text) => return self.string(text),
            Value::Array(items) => ('[', items.iter().map(|item| self.flow(item, inner)).collect(), ']'),
            Value::Object(fields) => {
                ('{', fields.iter().map(|(key, value)| self.flow_entry(key, value, inner)).collect(), '}')
            }
            _ => return value.to_string(),
        };
        match inner.zip(indentation).filter(|_| !parts.is_empty()) {
            Some((inner, outer)) => format!("{open}\n{inner}{}\n{outer}{close}", parts.join(&format!(",\n{inner}"))),
            None => format!("{open}{}{close}", parts.join(&format!(",{}", self.gap))),
        }
    }

    pub fn flow_entry(self, key: &str, value: &Value, indentation: Option<&str>) -> String {
        format!("{}:{}{}", self.key(key), self.gap, self.under(key).flow(value, indentation))
    }

    /// A new line with `key` at `column`.
    pub fn block_entry(self, key: &str, value: &Value, column: usize) -> String {
        format!("\n{:column$}{}:{}", "", self.key(key), self.under(key).block_value(value, column))
    }

    /// What follows the colon of a key at `column`: a space and the value, or new lines.
    pub fn block_value(self, value: &Value, column: usize) -> String {
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                fields.iter().map(|(key, value)| self.block_entry(key, value, self.column_under(column))).collect()
            }
            Value::Array(items) if !items.is_empty() => {
                items.iter().map(|item| self.block_item(item, column + self.list_step)).collect()
            }
            Value::String(text) if text.len() > FOLD_AT && !self.is_json && !self.always_quotes => {
                format!(" {}", folded(text, self.column_under(column)))
            }
            _ => format!(" {}", self.flow(value, None)),
        }
    }

    pub fn column_under(self, column: usize) -> usize {
        column + self.mapping_step
    }

    /// A new line with a dash at `column`.
    pub fn block_item(self, value: &Value, column: usize) -> String {
        format!("\n{:column$}- {}", "", self.item_body(value, column + 2))
    }

    /// A list item without its dash, with its first line starting at `column`.
    pub fn item_body(self, value: &Value, column: usize) -> String {
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                let lines: String = fields.iter().map(|(key, value)| self.block_entry(key, value, column)).collect();
                lines.trim_ascii_start().to_owned()
            }
            _ => self.flow(value, None),
        }
    }

    pub fn key(self, key: &str) -> String {
        Self { always_quotes: false, ..self }.string(key)
    }

    fn string(self, text: &str) -> String {
        if !self.is_json && !self.always_quotes && is_safe_plain(text) {
            text.to_owned()
        } else if !self.is_json && text.contains(['"', '\\']) && !text.contains(|c| c == '\'' || needs_escape(c)) {
            format!("'{text}'")
        } else {
            double_quoted(text)
        }
    }
}

/// A mapping as a document of its own.
pub fn to_yaml(mapping: &Value) -> String {
    let emitter =
        Emitter { is_json: false, gap: " ", json_step: "", mapping_step: 2, list_step: 2, always_quotes: false };
    emitter.item_body(mapping, 0) + "\n"
}

/// `text` in double quotes, folded at spaces, preferably before `&&`, `||`, `?` or `:`. Later lines begin at `column`.
/// A block scalar is not used, since it could absorb a comment that follows it.
fn folded(text: &str, column: usize) -> String {
    let quoted = double_quoted(text);
    let (mut lines, mut rest) = (Vec::new(), quoted.as_str());
    while rest.len() > FOLD_AT {
        let bytes = rest.as_bytes();
        let is_gap = |&at: &usize| bytes[at] == b' ' && !b" \\".contains(&bytes[at - 1]) && bytes[at + 1] != b' ';
        let near = || (1..FOLD_AT - 1).rev().filter(is_gap);
        let joint = near().find(|&at| at > FOLD_AT / 2 && b"&|?:".contains(&bytes[at + 1]));
        let far = || (FOLD_AT - 1..bytes.len() - 2).find(is_gap);
        let Some(cut) = joint.or_else(|| near().next()).or_else(far) else { break };
        lines.push(&rest[..cut]);
        rest = &rest[cut + 1..];
    }
    lines.push(rest);
    lines.join(&format!("\n{:column$}", ""))
}

/// How far the document indents its first block collection of this kind from the key above it.
fn first_step(text: &str, tree: &YamlTree, kind: YamlKind) -> Option<usize> {
    let is_block = |id: usize, kind| tree[id].kind == kind && tree[id].style == YamlStyle::Block;
    let column = |id: usize| cursor::column(text, tree[id].span().start);
    (0..tree.nodes.len()).filter(|&id| is_block(id, YamlKind::Mapping)).find_map(|parent| {
        let (_, child) = tree.entries(parent).find(|&(_, value)| is_block(value, kind))?;
        column(child).checked_sub(column(parent))
    })
}

/// Whether `text` needs no quotes in any version of YAML and any context.
fn is_safe_plain(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._/-".contains(&byte))
        && scalar::resolve(text) == Scalar::Text
}

/// Whether YAML 1.1 forbids the character or treats it as a line break.
fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Uses only the escapes that YAML and JSON share.
fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            _ if needs_escape(character) => quoted.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
