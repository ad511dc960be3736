//! Reads the YAML that templates and generators print, several times as fast as the general parser.
//!
//! It handles block collections, scalars and one-line flow collections. On any other syntax, or any error, it returns
//! `None` and granit-parser reads the document. Tests and a fuzz target check that both give the same tree.

mod word;

use granit_parser::StructureStyle;
use memchr::{memchr, memmem};
pub use word::{next_line, spaces};

use self::word::ScalarToken;
use super::builder::TreeBuilder;
use super::split::BYTE_ORDER_MARK;
use super::tree::{ROOT, YamlKind, YamlStyle, YamlTree};
use super::{dialect, limits, schema};

/// YAML allows a key about 1,024 characters.
const MAX_KEY_BYTES: usize = 1000;

pub fn read(text: &str) -> Option<YamlTree> {
    Some(ShortcutReader::new(text, None)?.document()?.0)
}

/// Like [`read`], but a CustomResourceDefinition's schemas are only syntax-checked, and become null.
pub fn read_without_schemas(text: &str) -> Option<YamlTree> {
    let (tree, cuts) = ShortcutReader::new(text, Some(schema::KEY))?.document()?;
    let keys = schema::nodes(&tree, ROOT).into_iter().map(|value| tree[value - 1].span().start);
    if cuts.is_empty() || keys.eq(cuts) && tree.get(ROOT, "items").is_none() { Some(tree) } else { read(text) }
}

struct ShortcutReader<'a> {
    text: &'a str,
    at: usize,
    /// The indentation of the next line with content, or `None` at the end.
    column: Option<usize>,
    depth: usize,
    builder: TreeBuilder<'a>,
    has_tabs: bool,
    /// The key whose values are skipped. `cuts` holds the offsets at which it occurred.
    cut_key: Option<&'a str>,
    cuts: Vec<usize>,
    is_in_cut: bool,
}

impl<'a> ShortcutReader<'a> {
    fn new(text: &'a str, cut_key: Option<&'a str>) -> Option<Self> {
        let bytes = text.as_bytes();
        let is_simple = dialect::is_printable_ascii(bytes);
        let is_readable = || {
            memchr(b'\r', bytes).is_none()
                && memmem::find(bytes, BYTE_ORDER_MARK.as_bytes()).is_none()
                && dialect::check_characters(text).is_ok()
        };
        // A node takes at least one byte, so a text this short cannot exceed the limit on nodes.
        let is_usual = text.len() < limits::NODES && (is_simple || is_readable());
        is_usual.then(|| Self {
            text,
            at: 0,
            column: None,
            depth: 0,
            builder: TreeBuilder::new(text),
            has_tabs: !is_simple && memchr(b'\t', bytes).is_some(),
            cut_key,
            cuts: Vec::new(),
            is_in_cut: false,
        })
    }

    fn document(mut self) -> Option<(YamlTree, Vec<usize>)> {
        self.skip_to_content();
        match self.column {
            Some(column) if self.is_at_dash() => self.sequence(column)?,
            Some(column) => self.mapping(column, self.key()?)?,
            None => {}
        }
        self.column.is_none().then(|| (self.builder.into_tree(), self.cuts))
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn skip_spaces(&mut self) {
        self.at += spaces(self.rest());
    }

    fn skip_line(&mut self) {
        self.at = self.text.len() - next_line(self.rest()).len();
    }

    /// Advances from the start or the end of a line to the next token.
    fn skip_to_content(&mut self) {
        self.column = loop {
            let indent = spaces(self.rest());
            self.at += indent;
            match self.rest() {
                [] => break None,
                [b'\n', ..] => self.at += 1,
                [b'#', ..] => self.skip_line(),
                _ => break Some(indent),
            }
        };
    }

    /// If only a comment is left on this line, advances to the next token. Otherwise skips spaces and returns `None`.
    fn end_line(&mut self) -> Option<()> {
        self.skip_spaces();
        let is_comment = self.rest().starts_with(b"#") && self.text[..self.at].ends_with(' ');
        (is_comment || matches!(self.rest(), [] | [b'\n', ..])).then(|| self.skip_to_content())
    }

    fn is_at_dash(&self) -> bool {
        matches!(self.rest(), [b'-', b' ' | b'\n', ..])
    }

    fn begin(&mut self, kind: YamlKind, style: StructureStyle) -> Option<()> {
        self.depth += 1;
        let is_begun = self.is_in_cut || self.builder.begin(kind, style, 0, (self.at, self.at)).is_ok();
        (is_begun && self.depth < limits::NESTING).then_some(())
    }

    fn end(&mut self) -> Option<()> {
        self.depth -= 1;
        (self.is_in_cut || self.builder.end(self.at).is_ok()).then_some(())
    }

    fn take(&mut self, word: ScalarToken, is_key: bool) -> Option<()> {
        self.at = word.end;
        let written = &self.text[word.start..word.end];
        // Parsers disagree on tabs except inside block scalars, so leave other tabs to the full parser.
        if self.has_tabs && word.style != YamlStyle::Block && written.contains('\t') {
            return None;
        }
        if self.is_in_cut {
            return (word.style != YamlStyle::Plain || TreeBuilder::accepts_plain(written, is_key)).then_some(());
        }
        self.builder.scalar(&word.value(written), word.style, None, 0, (word.start, word.end)).ok()
    }

    fn mapping(&mut self, column: usize, mut key: ScalarToken) -> Option<()> {
        self.begin(YamlKind::Mapping, StructureStyle::Block)?;
        loop {
            self.take(key, true)?;
            self.at += 1;
            if self.is_in_cut || self.cut_key != Some(&self.text[key.start..key.end]) {
                self.value(column)?;
            } else {
                self.cut(column, key)?;
            }
            if self.column != Some(column) {
                return self.end().filter(|()| self.column < Some(column));
            }
            key = self.key()?;
        }
    }

    /// Reads the value of a key at `column`, starting just after the colon.
    fn value(&mut self, column: usize) -> Option<()> {
        let after_colon = self.at;
        match self.end_line() {
            None => self.leaf(column),
            Some(()) if self.column == Some(column) && self.is_at_dash() => self.sequence(column),
            Some(()) => self.below(column, after_colon),
        }
    }

    fn cut(&mut self, column: usize, key: ScalarToken) -> Option<()> {
        self.take(ScalarToken::omitted(self.at), false)?;
        self.cuts.push(key.start);
        self.is_in_cut = true;
        self.value(column).map(|()| self.is_in_cut = false)
    }

    fn sequence(&mut self, column: usize) -> Option<()> {
        self.begin(YamlKind::Sequence, StructureStyle::Block)?;
        while self.column == Some(column) && self.is_at_dash() {
            let dash = self.at;
            self.at += 1;
            if self.end_line().is_none() {
                self.column = Some(column + self.at - dash);
            }
            self.below(column, dash + 1)?;
        }
        self.end().filter(|()| self.column <= Some(column))
    }

    /// Reads the node indented under column `parent`, or else records an omitted value at offset `omitted`.
    fn below(&mut self, parent: usize, omitted: usize) -> Option<()> {
        let Some(column) = self.column.filter(|&column| column > parent) else {
            let next = self.at;
            return self.take(ScalarToken::omitted(omitted), false).map(|()| self.at = next);
        };
        match self.key() {
            Some(key) => self.mapping(column, key),
            None if self.is_at_dash() => self.sequence(column),
            None => self.leaf(parent),
        }
    }

    fn key(&self) -> Option<ScalarToken> {
        let is_followed = |key: &ScalarToken| matches!(self.text.as_bytes()[key.end..], [b':', b' ' | b'\n', ..]);
        ScalarToken::at(self.text, self.at, None).filter(|key| is_followed(key) && key.end - key.start < MAX_KEY_BYTES)
    }

    fn leaf(&mut self, parent: usize) -> Option<()> {
        match self.rest() {
            [b'|' | b'>', ..] => {
                let block = ScalarToken::block(self.text, self.at, parent)?;
                self.take(block, false)?;
                // A block scalar's span runs to the next token, so step back over that token's indentation.
                self.at = self.text[..block.end].trim_end_matches(' ').len();
                self.skip_to_content();
                return Some(());
            }
            [b'[' | b'{', ..] => self.flow()?,
            _ => self.take(ScalarToken::at(self.text, self.at, Some(parent))?, false)?,
        }
        self.end_line()
    }

    fn flow(&mut self) -> Option<()> {
        let (kind, close) = match self.rest() {
            [b'[', ..] => (YamlKind::Sequence, b"]"),
            [b'{', ..] => (YamlKind::Mapping, b"}"),
            _ => return self.take(ScalarToken::in_flow(self.text, self.at)?, false),
        };
        self.begin(kind, StructureStyle::Flow)?;
        self.step_over();
        while !self.rest().starts_with(close) {
            if kind == YamlKind::Mapping {
                let key = ScalarToken::in_flow(self.text, self.at).filter(|key| key.end - key.start < MAX_KEY_BYTES)?;
                self.take(key, true)?;
                self.rest().starts_with(b": ").then(|| self.step_over())?;
            }
            self.flow()?;
            self.skip_spaces();
            if !self.rest().starts_with(close) {
                self.rest().starts_with(b",").then(|| self.step_over())?;
            }
        }
        self.at += 1;
        self.end()
    }

    /// Skips one character of punctuation and the spaces after it.
    fn step_over(&mut self) {
        self.at += 1;
        self.skip_spaces();
    }
}
