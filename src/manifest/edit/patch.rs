//! Turns changes to nodes into changes to bytes.

use std::ops::Range;

use serde_json::Value;

use super::Replacement;
use super::emit::Emitter;
use crate::base::order::Order;
use crate::manifest::document::Document;
use crate::manifest::split::Syntax;
use crate::manifest::tree::{ROOT, YamlId, YamlKind, YamlStyle, YamlTree};
use crate::manifest::{cursor, dialect};

/// A node with its parent, previous sibling and role, which locate the punctuation before it.
#[derive(Clone, Copy)]
pub struct Slot {
    pub node: YamlId,
    parent: YamlId,
    previous: Option<YamlId>,
    role: SlotRole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SlotRole {
    Root,
    Key,
    Value,
    Item,
}

impl Slot {
    pub const ROOT: Self = Self { node: ROOT, parent: ROOT, previous: None, role: SlotRole::Root };

    pub fn children(tree: &YamlTree, parent: YamlId) -> impl Iterator<Item = Self> {
        let roles =
            if tree[parent].kind == YamlKind::Mapping { [SlotRole::Key, SlotRole::Value] } else { [SlotRole::Item; 2] };
        let mut previous = None;
        let slot = move |(node, role)| Self { node, parent, previous: previous.replace(node), role };
        tree.children(parent).zip(roles.into_iter().cycle()).map(slot)
    }
}

#[derive(Clone, Copy)]
pub enum Addition<'a> {
    Entry(&'a str, &'a Value),
    Item(&'a Value),
}

impl Addition<'_> {
    fn block(self, column: usize, emitter: Emitter) -> String {
        match self {
            Self::Entry(key, value) => emitter.block_entry(key, value, column),
            Self::Item(value) => emitter.block_item(value, column),
        }
    }

    /// The flow-style text with its leading space, or a new line if `indentation` is given. The caller adds the comma.
    fn flow(self, indentation: Option<&str>, emitter: Emitter) -> String {
        let lead = indentation.map_or_else(|| emitter.gap.to_owned(), |indentation| format!("\n{indentation}"));
        match self {
            Self::Entry(key, value) => lead + &emitter.flow_entry(key, value, indentation),
            Self::Item(value) => lead + &emitter.flow(value, indentation),
        }
    }
}

pub struct Patcher<'a> {
    document: &'a Document,
    text: &'a str,
    tree: &'a YamlTree,
    patches: Vec<Replacement>,
}

impl<'a> Patcher<'a> {
    pub fn new(document: &'a Document, tree: &'a YamlTree) -> Self {
        Self { document, text: document.text(), tree, patches: Vec::new() }
    }

    /// The replacements in order, with those that touch joined into one.
    pub fn finish(mut self) -> Vec<Replacement> {
        let ends: Vec<usize> = self.patches.iter().map(|(range, _)| range.end).collect();
        ends.into_iter().for_each(|end| self.drop_tabs_below(end));
        // The sort is stable: at one place, an inner collection's new lines come before an outer one's.
        self.patches.order_by_key(|(range, _)| range.start);
        self.patches.dedup_by(|(range, new), (earlier, earlier_new)| {
            let touches = range.start <= earlier.end;
            if touches {
                earlier.end = earlier.end.max(range.end);
                earlier_new.push_str(new);
            }
            touches
        });
        self.patches
    }

    /// Removes tabs from the blank and comment lines below `at`. go-yaml accepts such tabs only below a plain scalar,
    /// which the edit may have replaced.
    fn drop_tabs_below(&mut self, at: usize) {
        let mut end = cursor::skip_blanks(self.text, at);
        while self.document.syntax == Syntax::Yaml && self.text[end..].starts_with(['\r', '\n']) {
            let start = end + 1;
            end = cursor::skip_blanks(self.text, start);
            let is_empty = matches!(self.text.as_bytes().get(end), None | Some(b'\r' | b'\n' | b'#'));
            if let Some(tab) = self.text[start..end].find('\t').filter(|&tab| tab > 0 && is_empty) {
                self.patches.push((start + tab..end, String::new()));
            }
        }
    }

    /// Whether entries can be appended in place. An empty flow collection is rewritten instead, and the pair in `[a:
    /// b]` has no braces to append within.
    pub fn can_grow(&self, slot: Slot) -> bool {
        let node = self.tree[slot.node];
        match (node.style, self.tree.children(slot.node).next()) {
            (YamlStyle::Flow, None) => self.text[node.span()].contains('#'),
            (YamlStyle::Flow, Some(_)) if node.kind == YamlKind::Mapping => {
                self.text[node.span().start..].starts_with('{')
            }
            _ => true,
        }
    }

    pub fn append(&mut self, collection: YamlId, additions: &[Addition], emitter: Emitter) {
        if additions.is_empty() {
        } else if self.tree[collection].style == YamlStyle::Flow {
            self.append_in_flow(collection, additions, emitter);
        } else {
            let column = self.column(collection);
            let lines: String = additions.iter().map(|addition| addition.block(column, emitter)).collect();
            self.insert(self.last_line_end(collection), lines);
        }
    }

    fn append_in_flow(&mut self, collection: YamlId, additions: &[Addition], emitter: Emitter) {
        let indentation = self.flow_indentation(collection);
        let parts: Vec<_> = additions.iter().map(|addition| addition.flow(indentation, emitter)).collect();
        let new = parts.join(",");
        let Some(last) = self.tree.children(collection).last() else {
            return self.insert(self.tree[collection].span().start + 1, new.trim_ascii_start().to_owned());
        };
        let end = self.tree[last].span().end;
        let mut rest = cursor::skip_blanks(self.text, end);
        let has_comma = self.text[rest..].starts_with(',');
        rest = cursor::skip_blanks(self.text, rest + usize::from(has_comma));
        // Keep a comment with the last item, and keep the trailing comma if there is one.
        if indentation.is_none() || !self.text[rest..].starts_with(['#', '\r', '\n']) {
            self.insert(end, format!("{},{new}", self.space_before_comma(end)));
        } else if has_comma {
            self.insert(cursor::line_end(self.text, rest), new + ",");
        } else {
            self.insert(end, format!("{},", self.space_before_comma(end)));
            self.insert(cursor::line_end(self.text, rest), new);
        }
    }

    /// A space if go-yaml would read the comma as part of a bare `key:` or a tag, and no patch has put a value there.
    fn space_before_comma(&self, end: usize) -> &'static str {
        let is_patched = self.patches.last().is_some_and(|(range, _)| range.end == end);
        let word = self.text[..end].rsplit([' ', '\n', '"', '\'', '}', ']']).next().unwrap_or_default();
        let is_tag = word.starts_with('!') || dialect::ends_in_tag(&self.text[..end], ",").is_some();
        if !is_patched && (word.ends_with(':') || is_tag) { " " } else { "" }
    }

    /// Turns `*name` into a mapping that merges it and then has `additions`.
    pub fn extend_alias(&mut self, slot: Slot, additions: &[Addition], emitter: Emitter) {
        let span = self.tree[slot.node].span();
        let merge = format!("<<: {}", &self.text[span.clone()]);
        let lines = |column| additions.iter().map(|addition| addition.block(column, emitter)).collect::<String>();
        match slot.role {
            _ if self.tree[slot.parent].style == YamlStyle::Flow => {
                let parts: Vec<_> = additions.iter().map(|addition| addition.flow(None, emitter)).collect();
                self.patch(span, format!("{{{merge},{}}}", parts.join(",")));
            }
            SlotRole::Value => {
                let column = emitter.column_under(self.column(slot.parent));
                self.replace_with_lines(span, format!("\n{:column$}{merge}{}", "", lines(column)));
            }
            _ => {
                let lines = lines(cursor::column(self.text, span.start));
                self.patch(span.clone(), merge);
                self.insert(cursor::line_end(self.text, span.end), lines);
            }
        }
    }

    /// Writes `value` in place of a node, its anchor and its tag.
    pub fn replace(&mut self, slot: Slot, value: &Value, emitter: Emitter) {
        let (range, lead) = self.written(slot);
        let is_block = self.tree[slot.parent].style == YamlStyle::Block;
        match slot.role {
            SlotRole::Key => self.patch(range, emitter.key(&self.tree.key(slot.node))),
            SlotRole::Value if is_block => {
                let new = emitter.block_value(value, self.column(slot.parent));
                let colon = if lead == ": " { format!("\n{:1$}:", "", self.column(slot.parent)) } else { "".into() };
                if new.starts_with('\n') || !colon.is_empty() {
                    self.replace_with_lines(range, colon + &new);
                } else if self.starts_line(range.start)
                    && cursor::column(self.text, range.start) <= self.column(slot.parent)
                {
                    // A list may have the same indentation as its key, but its replacement must be indented further.
                    self.patch(range, format!(" {new}"));
                } else {
                    self.patch(range, format!("{lead}{}", new.trim_ascii_start()));
                }
            }
            SlotRole::Item if is_block => {
                let column = cursor::column(self.text, range.start) + lead.len();
                self.patch(range, format!("{lead}{}", emitter.item_body(value, column)));
            }
            _ => {
                let indentation = self.flow_indentation(slot.parent).filter(|_| slot.role != SlotRole::Root);
                if let Some(key) = slot.previous.filter(|_| lead == ": ") {
                    self.allow_colon_after(key);
                }
                self.patch(range, format!("{lead}{}", emitter.flow(value, indentation)));
            }
        }
    }

    /// A flow mapping's key that runs over several lines may have a colon only if it has a `?` too.
    fn allow_colon_after(&mut self, key: YamlId) {
        let span = self.tree[key].span();
        let start = cursor::before_properties(self.text, span.start);
        if self.text[start..span.end].contains(['\n', '\r']) && !self.text[..start].trim_ascii_end().ends_with('?') {
            self.insert(start, "? ".to_owned());
        }
        // A colon that touches an alias or a lone tag would be read as part of it.
        if span.is_empty() || matches!(self.tree[key].kind, YamlKind::Alias(_)) {
            self.insert(span.end, " ".to_owned());
        }
    }

    /// Removes `range` from its line, keeping the line's comment, and inserts `lines` below.
    fn replace_with_lines(&mut self, range: Range<usize>, lines: String) {
        let before = &self.text[..range.start];
        let above = before.trim_ascii_end().len();
        let start = if self.starts_line(range.start) { cursor::line_end(self.text, above) } else { above };
        self.patch(start..range.end, String::new());
        self.insert(cursor::line_end(self.text, range.end), lines);
    }

    /// The byte range of a node including its anchor and tag, and the punctuation that a replacement needs before it.
    fn written(&self, slot: Slot) -> (Range<usize>, &'static str) {
        let end = self.content_end(slot.node);
        let parent = self.tree[slot.parent];
        let from = slot.previous.map_or(parent.span().start, |previous| self.tree[previous].span().end);
        let indicator = match (slot.role, parent.style, slot.previous) {
            (SlotRole::Key, ..) => return (self.tree[slot.node].span(), ""),
            (SlotRole::Root, ..) => return (cursor::next_token(self.text, 0).min(end)..end, ""),
            (SlotRole::Value, ..) => ':',
            (SlotRole::Item, YamlStyle::Flow, None) => '[',
            (SlotRole::Item, YamlStyle::Flow, Some(_)) => ',',
            (SlotRole::Item, ..) => '-',
        };
        match cursor::after_indicator(self.text, from, indicator).filter(|&after| after <= end) {
            None => (end..end, ": "),
            Some(after) if after == end => (end..end, " "),
            Some(after) => (cursor::next_token(self.text, after).min(end)..end, ""),
        }
    }

    /// The last node inside a block collection, or the node itself.
    fn last_leaf(&self, mut id: YamlId) -> YamlId {
        while self.tree[id].style == YamlStyle::Block
            && let Some(last) = self.tree.children(id).last()
        {
            id = last;
        }
        id
    }

    /// A node's end without trailing white space, since a block scalar's span runs to the next token.
    fn content_end(&self, id: YamlId) -> usize {
        self.text[..self.tree[id].span().end].trim_ascii_end().len()
    }

    /// The offset at which to insert lines after a block collection.
    fn last_line_end(&self, collection: YamlId) -> usize {
        let leaf = self.last_leaf(collection);
        let scalar = self.tree.text(leaf).filter(|_| self.tree[leaf].style == YamlStyle::Block).unwrap_or_default();
        let kept = &scalar[scalar.trim_ascii_end().len()..];
        if kept.is_empty() || kept == "\n" && scalar.len() > 1 {
            return cursor::line_end(self.text, self.content_end(leaf));
        }
        // The collection ends in a block scalar whose trailing blank lines are part of its value.
        let rest = self.text[self.content_end(leaf)..].trim_ascii_start();
        let blank = &self.text[..self.text.len() - rest.len()];
        // Terminating an unterminated last line could add a line break to the scalar's value, so insert before it then.
        let breaks = blank[self.content_end(leaf)..].replace("\r\n", "\n").matches(['\n', '\r']).count();
        let header = usize::from(kept == scalar);
        let last_counts = !kept.ends_with('\n') || header + kept.matches('\n').count() > breaks;
        let lines = if rest.is_empty() && !blank.ends_with('\n') && last_counts {
            blank
        } else {
            blank.trim_end_matches([' ', '\t'])
        };
        lines.strip_suffix("\r\n").or_else(|| lines.strip_suffix(['\n', '\r'])).unwrap_or(lines).len()
    }

    /// The indentation of a flow collection's items, if they begin on a line of their own.
    fn flow_indentation(&self, collection: YamlId) -> Option<&'a str> {
        let first = self.tree[self.tree.children(collection).next()?].span().start;
        let opening = self.text.get(self.tree[collection].span().start..first)?;
        opening.contains('\n').then(|| cursor::indentation(self.text, first))
    }

    fn column(&self, collection: YamlId) -> usize {
        cursor::column(self.text, self.tree[collection].span().start)
    }

    fn starts_line(&self, at: usize) -> bool {
        self.text[..at].trim_end_matches([' ', '\t']).ends_with(['\n', '\r'])
    }

    fn insert(&mut self, at: usize, new: String) {
        self.patch(at..at, new);
    }

    fn patch(&mut self, range: Range<usize>, mut new: String) {
        if new.contains('\n') {
            let at = self.document.span.start + range.start;
            new = new.replace('\n', cursor::line_break(self.document.source.text(), at));
        }
        // A line feed would join a lone carriage return into one break, and a block scalar would lose a blank line.
        if new.starts_with('\n') && self.text[..range.start].ends_with('\r') {
            new.insert(0, '\r');
        }
        // `#` starts a comment directly after a quote or a bracket, but after a plain scalar it needs a space.
        if self.text[range.end..].starts_with('#') {
            new.push(' ');
        }
        self.patches.push((range, new));
    }
}
