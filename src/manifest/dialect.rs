//! Detects differences between go-yaml v2, which kubectl and Helm use, and the YAML 1.2 that granit-parser reads.
//!
//! go-yaml rejects each form here or reads it differently. waitlint rejects it, so as never to read a different value.

use super::cursor;
use super::malformed::Malformed;
use super::tree::{ROOT, YamlId, YamlKind, YamlStyle, YamlTree};

const CHUNK: usize = 128;

/// Line feeds count as printable, and tabs do not.
pub fn is_printable_ascii(bytes: &[u8]) -> bool {
    // Folding, unlike `all`, has no early exit and so compiles to vector instructions.
    bytes.chunks(CHUNK).all(|chunk| chunk.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n')))
}

/// Looks for characters that YAML 1.1 forbids, or takes for line breaks.
pub fn check_characters(text: &str) -> Result<(), Malformed> {
    for (index, chunk) in text.as_bytes().chunks(CHUNK).enumerate() {
        if !is_printable_ascii(chunk) {
            let start = text.floor_char_boundary(index * CHUNK);
            let part = &text[start..text.ceil_char_boundary(start + CHUNK)];
            if let Some((at, character)) = part.char_indices().find(|&(_, character)| is_forbidden(character)) {
                let code = u32::from(character);
                let message = format!("the character U+{code:04X} must be written as \\u{code:04X} in double quotes");
                return Err(Malformed::new(message, start + at));
            }
        }
    }
    Ok(())
}

pub fn is_forbidden(character: char) -> bool {
    character.is_control() && !matches!(character, '\t' | '\n' | '\r')
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')
}

pub fn is_of_anchor_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

pub fn anchor_fault(name: &str) -> Option<&'static str> {
    (!name.chars().all(is_of_anchor_name))
        .then_some("kubectl allows only letters, digits, `-` and `_` in an anchor's name")
}

/// Rejects the tabs, escapes and flow syntax that go-yaml does not accept.
pub fn check_layout(text: &str, tree: &YamlTree) -> Result<(), Malformed> {
    let has_tabs = text.contains('\t');
    let mut walk = LayoutChecker { text, tree, has_tabs, end: 0, after_plain_in: None };
    walk.block(ROOT, None)?;
    walk.gap(text.len())
}

struct LayoutChecker<'a> {
    text: &'a str,
    tree: &'a YamlTree,
    has_tabs: bool,
    /// Where the last scalar or flow collection ended.
    end: usize,
    /// The parent of that last node, if the node was a plain scalar.
    after_plain_in: Option<YamlId>,
}

impl LayoutChecker<'_> {
    fn block(&mut self, id: YamlId, parent: Option<YamlId>) -> Result<(), Malformed> {
        let (node, span) = (self.tree[id], self.tree[id].span());
        if node.is_collection() && node.style == YamlStyle::Block {
            return self.tree.children(id).try_for_each(|child| self.block(child, Some(id)));
        }
        if self.has_tabs && (node.style == YamlStyle::Block || !span.is_empty()) {
            self.gap(span.start)?;
            if node.style == YamlStyle::Block && self.starts_with_tab(id) {
                return Err(Malformed::new(
                    "kubectl takes a tab at the start of this text for indentation",
                    span.start,
                ));
            }
            self.end = self.text[..span.end].trim_end_matches(' ').len();
            self.after_plain_in =
                parent.filter(|_| node.style == YamlStyle::Plain && !matches!(node.kind, YamlKind::Alias(_)));
        }
        self.inline(id, false)
    }

    fn inline(&self, id: YamlId, in_flow: bool) -> Result<(), Malformed> {
        let (node, span) = (self.tree[id], self.tree[id].span());
        if node.kind == YamlKind::Mapping
            && let Some((key, _)) = self.tree.entries(id).find(|&(key, _)| self.is_split_key(key))
        {
            let message = "kubectl needs a key and its colon to be on one line";
            return Err(Malformed::new(message, self.tree[key].span().start));
        }
        let (before, written, rest) = (&self.text[..span.start], &self.text[span.clone()], &self.text[span.end..]);
        let fault = match node.style {
            _ if node.is_collection() => return self.tree.children(id).try_for_each(|child| self.inline(child, true)),
            YamlStyle::DoubleQuoted => escape_fault(written),
            YamlStyle::Plain if in_flow && written.is_empty() => ends_in_tag(before, rest),
            YamlStyle::Plain if in_flow && !matches!(node.kind, YamlKind::Alias(_)) => flow_plain_fault(written, rest),
            _ => None,
        };
        fault.map_or(Ok(()), |fault| Err(Malformed::new(fault, span.start)))
    }

    /// Whether a key in a flow mapping has its colon on a later line, with no `?` to allow that.
    fn is_split_key(&self, key: YamlId) -> bool {
        let span = self.tree[key].span();
        let colon = cursor::after_indicator(self.text, span.end, ':');
        colon.is_some_and(|colon| self.text[span.start..colon].contains(['\n', '\r']))
            && !self.text[..cursor::before_properties(self.text, span.start)].trim_ascii_end().ends_with('?')
    }

    /// Whether a block scalar's text starts with a tab, on the line from which go-yaml detects the indentation.
    fn starts_with_tab(&self, id: YamlId) -> bool {
        let header = || self.text.get(self.end..self.tree[id].span().start)?.rsplit_once(['|', '>']);
        let states_indent = |(_, rest): (_, &str)| rest.trim_start_matches(['+', '-']).starts_with(char::is_numeric);
        self.tree.text(id).is_some_and(|value| value.trim_start_matches('\n').starts_with('\t'))
            && !header().is_some_and(states_indent)
    }

    /// go-yaml refuses a tab wherever a key could begin: at the start of a line, or after a dash.
    fn gap(&self, until: usize) -> Result<(), Malformed> {
        let gap = self.text.get(self.end..until).filter(|_| self.has_tabs).unwrap_or_default();
        let mut plain_column =
            self.after_plain_in.map(|parent| cursor::column(self.text, self.tree[parent].span().start));
        let mut at = self.end;
        for line in gap.split_inclusive('\n') {
            let lead = line.len() - line.trim_start_matches([' ', '-', '?', ':']).len();
            // go-yaml allows tabs past the indentation while it scans for the continuation of a plain scalar.
            let is_allowed = plain_column.is_some_and(|column| lead > column && line[..lead].trim_ascii().is_empty());
            let starts_line = at == 0 || self.text[..at].ends_with('\n');
            if starts_line && line[lead..].starts_with('\t') && !is_allowed {
                return Err(Malformed::new("kubectl does not allow a tab here: use spaces", at + lead));
            }
            plain_column = plain_column.filter(|_| line.trim_ascii().is_empty());
            at += line.len();
        }
        Ok(())
    }
}

fn flow_plain_fault(written: &str, rest: &str) -> Option<&'static str> {
    if written.contains('?') || written.starts_with(':') {
        return Some("inside `[]` or `{}`, kubectl needs quotes around text that has a `?` or starts with `:`");
    }
    matches!(rest.trim_ascii_start().as_bytes(), [b':', b',' | b'[' | b']' | b'{' | b'}', ..])
        .then_some("kubectl would read the colon as part of this text: put a space after it")
}

pub fn ends_in_tag(before: &str, rest: &str) -> Option<&'static str> {
    let word = before.rsplit([' ', '\t', '\n', ',', '[', '{', ':', '"', '\'']).next()?;
    (word.starts_with('!') && rest.starts_with([',', ']', '}'])).then_some("kubectl needs a space after a tag")
}

fn escape_fault(quoted: &str) -> Option<&'static str> {
    let mut rest = quoted;
    while let Some((_, escape)) = rest.split_once('\\') {
        match escape.as_bytes() {
            [b'/', ..] => return Some("kubectl does not know the escape `\\/` outside a JSON file: write `/`"),
            [b'u', b'd' | b'D', b'8'..=b'f', ..] => {
                return Some("kubectl does not know surrogate escapes outside a JSON file: write the character itself");
            }
            _ => rest = escape.strip_prefix('\\').unwrap_or(escape),
        }
    }
    None
}
