//! Builds a document's [`YamlTree`] node by node, rejecting values that JSON cannot hold or that exceed a limit.

use foldhash::HashMap;
use granit_parser::{Event, ScalarKind, Span, StructureStyle, Tag};

use super::malformed::Malformed;
use super::scalar::{self, Scalar};
use super::tree::{YamlId, YamlKind, YamlNode, YamlStyle, YamlTree};
use super::{cursor, dialect, limits};

const CORE_TAGS: &str = "tag:yaml.org,2002:";

/// A node's size with its aliases expanded.
#[derive(Clone, Copy)]
struct ExpandedSize {
    nodes: usize,
    height: usize,
}

/// A mapping or sequence that has started and not yet ended.
struct OpenCollection {
    id: YamlId,
    anchor: usize,
    children: usize,
    last_child: YamlId,
    size: ExpandedSize,
}

pub struct TreeBuilder<'a> {
    text: &'a str,
    tree: YamlTree,
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, (YamlId, ExpandedSize)>,
}

impl<'a> TreeBuilder<'a> {
    pub fn new(text: &'a str) -> Self {
        // Cap the initial capacity: a long document is usually a skipped CRD schema or a few long strings.
        let bytes = text.len().min(4096);
        let tree =
            YamlTree { nodes: Vec::with_capacity(bytes / 12 + 1), strings: String::with_capacity(bytes), aliased: 0 };
        Self { text, tree, open: Vec::new(), anchors: HashMap::default() }
    }

    pub fn into_tree(mut self) -> YamlTree {
        if self.tree.nodes.is_empty() {
            self.push(YamlKind::Null, YamlStyle::Plain, 0, (0, 0));
        }
        self.tree
    }

    pub fn take(&mut self, event: Event<'_>, span: Span) -> Result<(), Malformed> {
        let span @ (start, end) = (span.start.byte_offset().unwrap_or(0), span.end.byte_offset().unwrap_or(0));
        if self.tree.nodes.len() >= limits::NODES {
            return Err(Malformed::new(limits::too_many_parts(), start));
        }
        match event {
            Event::DocumentStart { .. } if !self.tree.nodes.is_empty() => {
                Err(Malformed::new("a second document begins here with no `---` line, so kubectl would drop it", start))
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                // The parser reports an omitted value as `~`, sometimes with a neighbour's span.
                let properties = usize::from(anchor_id != 0) + usize::from(tag.is_some());
                let (text, span) =
                    if style.is_omitted() { ("", self.omitted_span(start, properties)) } else { (&*value, span) };
                let style = match style.kind() {
                    ScalarKind::Plain => YamlStyle::Plain,
                    ScalarKind::SingleQuoted => YamlStyle::SingleQuoted,
                    ScalarKind::DoubleQuoted => YamlStyle::DoubleQuoted,
                    _ => YamlStyle::Block,
                };
                self.scalar(text, style, tag.as_deref(), anchor_id, span)
            }
            Event::Anchor { name, .. } => refuse(dialect::anchor_fault(&name), start),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, span),
            Event::MappingStart { style, anchor_id, .. } => self.begin(YamlKind::Mapping, style, anchor_id, span),
            Event::SequenceStart { style, anchor_id, .. } => self.begin(YamlKind::Sequence, style, anchor_id, span),
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => self.end(end),
            _ => Ok(()),
        }
    }

    /// `anchor` is the parser's anchor id, or 0 for none, in this and the following methods.
    pub fn scalar(
        &mut self,
        text: &str,
        style: YamlStyle,
        tag: Option<&Tag>,
        anchor: usize,
        span: (usize, usize),
    ) -> Result<(), Malformed> {
        let kind = self.resolve(text, style, tag).map_err(|why| Malformed::new(why, span.0))?;
        let id = self.push(kind, style, anchor, span);
        self.finish(id, anchor, ExpandedSize { nodes: 1 + text.len() / limits::BYTES_PER_NODE, height: 0 })
    }

    /// Whether an untagged plain scalar would certainly be accepted. For validating text without building nodes.
    pub fn accepts_plain(text: &str, is_key: bool) -> bool {
        text.len() > "-.inf".len()
            || match scalar::resolve(text) {
                Scalar::Null => !is_key,
                Scalar::Float(float) => float.is_finite(),
                _ => text != "<<",
            }
    }

    fn resolve(&mut self, text: &str, style: YamlStyle, tag: Option<&Tag>) -> Result<YamlKind, String> {
        let scalar = match tag.map(|tag| tag.suffix_in_namespace(CORE_TAGS)) {
            None if style != YamlStyle::Plain => Scalar::Text,
            None if text == "<<" => return Ok(YamlKind::Merge),
            None => scalar::resolve(text),
            Some(Some(name)) if name == "merge" && text == "<<" => return Ok(YamlKind::Merge),
            Some(Some(name)) => scalar::resolve_tagged(&name, text)?,
            Some(None) => Scalar::Text,
        };
        Ok(match scalar {
            Scalar::Null => YamlKind::Null,
            Scalar::Bool(flag) => YamlKind::Bool(flag),
            Scalar::Int(integer) => YamlKind::Int(integer),
            Scalar::Float(float) => YamlKind::Float(float),
            Scalar::Text => self.tree.store(text),
            Scalar::Decoded(text) => self.tree.store(&text),
        })
    }

    /// The empty span of an omitted value: after its colon or dash, and after `properties` anchors and tags.
    fn omitted_span(&self, reported: usize, properties: usize) -> (usize, usize) {
        let Some(open) = self.open.last() else { return (reported, reported) };
        let parent = self.tree[open.id];
        let from = if open.children == 0 { parent.span().start } else { self.tree[open.last_child].span().end };
        let indicator = match (parent.kind, parent.style, open.children) {
            (YamlKind::Mapping, _, children) if children % 2 == 0 => return (reported, reported),
            (YamlKind::Mapping, ..) => ':',
            (_, YamlStyle::Flow, 0) => '[',
            (_, YamlStyle::Flow, _) => ',',
            _ => '-',
        };
        // A `? key` may have no colon at all, and the next key may begin with one.
        let stands_apart = |&after: &usize| {
            parent.style == YamlStyle::Flow || self.text.as_bytes().get(after).is_none_or(u8::is_ascii_whitespace)
        };
        let after = cursor::after_indicator(self.text, from, indicator).filter(stands_apart);
        let skip = |at, _| cursor::after_property(self.text, at).unwrap_or(at);
        let end = after.map_or(from, |after| (0..properties).fold(after, skip));
        (end, end)
    }

    pub fn alias(&mut self, anchor: usize, span: (usize, usize)) -> Result<(), Malformed> {
        let Some(&(target, size)) = self.anchors.get(&anchor) else {
            return Err(Malformed::new("this alias is inside the value that it stands for", span.0));
        };
        self.tree.aliased += size.nodes;
        if self.tree.aliased > limits::ALIASED_NODES + self.tree.nodes.len() {
            return Err(Malformed::too_many_aliases(span.0));
        }
        if self.open.len() + size.height > limits::NESTING {
            return Err(Malformed::too_deep(span.0));
        }
        let id = self.push(YamlKind::Alias(target), YamlStyle::Plain, 0, span);
        self.finish(id, 0, size)
    }

    pub fn begin(
        &mut self,
        kind: YamlKind,
        style: StructureStyle,
        anchor: usize,
        span: (usize, usize),
    ) -> Result<(), Malformed> {
        if self.open.len() >= limits::NESTING {
            return Err(Malformed::too_deep(span.0));
        }
        let style = if style == StructureStyle::Flow { YamlStyle::Flow } else { YamlStyle::Block };
        let start =
            if (kind, style) == (YamlKind::Sequence, YamlStyle::Block) { self.first_dash(span.0) } else { span.0 };
        let id = self.push(kind, style, anchor, (start, span.1));
        let size = ExpandedSize { nodes: 1, height: 1 };
        self.open.push(OpenCollection { id, anchor, children: 0, last_child: id, size });
        Ok(())
    }

    /// The offset of a list's first dash. The parser reports a later one if the list is not indented under its key.
    fn first_dash(&self, reported: usize) -> usize {
        let Some(open) = self.open.last().filter(|open| open.children % 2 == 1) else { return reported };
        let Some(mut at) = cursor::after_indicator(self.text, self.tree[open.last_child].span().end, ':') else {
            return reported;
        };
        while let Some(after) = cursor::after_property(self.text, at) {
            at = after;
        }
        cursor::next_token(self.text, at)
    }

    pub fn end(&mut self, end: usize) -> Result<(), Malformed> {
        let Some(OpenCollection { id, anchor, last_child, size, .. }) = self.open.pop() else { return Ok(()) };
        // The parser ends a block at the next token, past any comments.
        let end = if self.tree[id].style == YamlStyle::Flow { end as u32 } else { self.tree[last_child].end };
        self.tree.nodes[id].end = end;
        self.tree.nodes[id].after = self.tree.nodes.len() as u32;
        self.finish(id, anchor, size)
    }

    fn push(&mut self, kind: YamlKind, style: YamlStyle, anchor: usize, (start, end): (usize, usize)) -> YamlId {
        let id = self.tree.nodes.len();
        let (start, end, after) = (start as u32, end as u32, id as u32 + 1);
        self.tree.nodes.push(YamlNode { kind, style, anchored: anchor != 0, start, end, after });
        id
    }

    /// Validates a complete node and attaches it to its parent.
    fn finish(&mut self, id: YamlId, anchor: usize, size: ExpandedSize) -> Result<(), Malformed> {
        if anchor != 0 {
            self.anchors.insert(anchor, (id, size));
        }
        let tree = &self.tree;
        let fault = match self.open.last() {
            Some(parent) if tree[parent.id].kind == YamlKind::Mapping => match parent.children % 2 {
                0 => key_fault(tree, id),
                _ if tree[parent.last_child].kind == YamlKind::Merge => merge_fault(tree, id),
                _ => value_fault(tree, id),
            },
            _ => value_fault(tree, id),
        };
        if let Some(parent) = self.open.last_mut() {
            parent.children += 1;
            parent.last_child = id;
            parent.size.nodes += size.nodes;
            parent.size.height = parent.size.height.max(size.height + 1);
        }
        refuse(fault, tree[id].span().start)
    }
}

fn refuse(fault: Option<&str>, offset: usize) -> Result<(), Malformed> {
    fault.map_or(Ok(()), |fault| Err(Malformed::new(fault, offset)))
}

fn key_fault(tree: &YamlTree, id: YamlId) -> Option<&'static str> {
    match tree[tree.follow(id)].kind {
        YamlKind::Null => Some("a key cannot be empty or null: put it in quotes"),
        YamlKind::Mapping => Some("a key cannot be a mapping: is this a template that has not been rendered?"),
        YamlKind::Sequence => Some("a key cannot be a list"),
        _ => None,
    }
}

fn merge_fault(tree: &YamlTree, id: YamlId) -> Option<&'static str> {
    let is_mapping = |id| tree[tree.follow(id)].kind == YamlKind::Mapping;
    let merges = is_mapping(id) || tree[id].kind == YamlKind::Sequence && tree.children(id).all(is_mapping);
    (!merges).then_some("`<<` takes a mapping or a list of mappings")
}

fn value_fault(tree: &YamlTree, id: YamlId) -> Option<&'static str> {
    matches!(tree[tree.follow(id)].kind, YamlKind::Float(float) if !float.is_finite())
        .then_some("JSON has no such number, so kubectl refuses it: put it in quotes")
}
