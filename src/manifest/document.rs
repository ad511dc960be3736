//! A document's place in its source, kept so that it can be read again for positions and edits.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use serde_json::Value;

use super::malformed::Malformed;
use super::reader;
use super::split::{DocumentSpan, Syntax};
use super::tree::{YamlId, YamlKind, YamlStyle, YamlTree};
use super::{FieldPath, Location, Source, Step, schema};
use crate::base::memo::Memo;

/// A collection with more nodes in it than this is indexed, since it may hold thousands of labels.
const MAX_SCANNED_NODES: usize = 1024;

/// A value, with its key if it is in a mapping.
type YamlChild = (Option<YamlId>, YamlId);

type ChildrenByNode = Memo<(bool, YamlId), Arc<HashMap<Step, YamlChild>>>;

#[derive(Debug)]
pub struct Document {
    pub source: Arc<Source>,
    pub span: Range<usize>,
    pub syntax: Syntax,
    /// The chart template, from the nearest preceding `# Source:` comment.
    pub template: Option<Arc<str>>,
    /// Parsed again on demand, since most documents are never asked for a position.
    tree: OnceLock<Option<Box<YamlTree>>>,
    without_schemas: OnceLock<Option<Box<YamlTree>>>,
    /// The children of large collections, by whether the collection is one of `tree`, and by its node.
    children: OnceLock<Box<ChildrenByNode>>,
}

impl Document {
    pub fn new(source: &Arc<Source>, piece: DocumentSpan, template: Option<Arc<str>>) -> Self {
        Self {
            source: source.clone(),
            span: piece.span,
            syntax: piece.syntax,
            template,
            tree: OnceLock::new(),
            without_schemas: OnceLock::new(),
            children: OnceLock::new(),
        }
    }

    pub fn text(&self) -> &str {
        &self.source.text()[self.span.clone()]
    }

    pub fn read(&self) -> Result<YamlTree, Malformed> {
        reader::read(self.text(), self.syntax)
    }

    pub fn read_without_schemas(&self) -> Result<YamlTree, Malformed> {
        reader::read_without_schemas(self.text(), self.syntax)
    }

    /// Caches the first parse's tree if parsing again would be slow: the document has long schemas, or aliases. A tree
    /// with aliases comes from the full parser, so it includes the schemas.
    pub fn keep(&self, tree: YamlTree) {
        const BYTES_PER_NODE: usize = 100;
        if tree.aliased > 0 {
            self.tree.get_or_init(|| Some(Box::new(tree)));
        } else if self.span.len() > BYTES_PER_NODE * tree.nodes.len() + tree.strings.len() {
            self.without_schemas.get_or_init(|| Some(Box::new(tree)));
        }
    }

    pub fn has_aliases(&self) -> bool {
        self.kept().is_some_and(|tree| tree.aliased > 0)
    }

    fn kept(&self) -> Option<&YamlTree> {
        self.tree.get()?.as_deref()
    }

    /// The value of `node`, including any CRD schemas.
    pub fn value(&self, node: YamlId) -> Option<Value> {
        self.kept().map(|tree| tree.value(node)).or_else(|| Some(self.read().ok()?.value(node)))
    }

    /// `span` is relative to the document's start.
    pub fn location(&self, span: Range<usize>) -> Location {
        Location { source: self.source.clone(), span: self.span.start + span.start..self.span.start + span.end }
    }

    /// Where `field` of the object at `root` is written, or else its nearest ancestor.
    pub fn locate(&self, root: YamlId, field: &FieldPath) -> Location {
        let is_whole =
            self.has_aliases() || field.0.iter().any(|step| matches!(step, Step::Key(key) if key == schema::KEY));
        let tree = if is_whole {
            self.tree.get_or_init(|| self.read().ok().map(Box::new))
        } else {
            self.without_schemas.get_or_init(|| self.read_without_schemas().ok().map(Box::new))
        };
        let Some(tree) = tree else {
            return self.location(self.first_line(0..self.span.len()));
        };
        let mut place = tree.field(root, "kind").map_or((None, root), |(key, value)| (Some(key), value));
        let mut node = root;
        for step in &field.0 {
            let Some(next) = self.child(tree, is_whole, tree.follow(node), step) else { break };
            (place, node) = (next, next.1);
        }
        self.location(self.label(tree, place))
    }

    fn child(&self, tree: &YamlTree, is_whole: bool, node: YamlId, step: &Step) -> Option<YamlChild> {
        if tree[node].after as usize - node <= MAX_SCANNED_NODES {
            return match step {
                Step::Key(name) => tree.field(node, name).map(|(key, value)| (Some(key), value)),
                Step::Index(index) => tree.items(node).nth(*index).map(|item| (None, item)),
            };
        }
        let children = self.children.get_or_init(Box::default).get(&(is_whole, node), || {
            let mut children: HashMap<Step, YamlChild> =
                tree.items(node).enumerate().map(|(index, item)| (index.into(), (None, item))).collect();
            if tree[node].kind == YamlKind::Mapping {
                tree.each_field(node, &mut |key, value| {
                    _ = children.insert(Step::from(&*tree.key(key)), (Some(key), value))
                });
            }
            Arc::new(children)
        });
        children.get(step).copied()
    }

    fn label(&self, tree: &YamlTree, (key, value): YamlChild) -> Range<usize> {
        let (node, span) = (tree[value], tree[value].span());
        let is_short = || {
            !node.is_collection()
                && node.style != YamlStyle::Block
                && !span.is_empty()
                && self.first_line(span.clone()) == span
        };
        match key {
            Some(key) if is_short() => tree[key].span().start..span.end,
            Some(key) => tree[key].span(),
            None if node.kind == YamlKind::Mapping && node.style == YamlStyle::Block => {
                self.label(tree, (Some(value + 1), value + 2))
            }
            None => self.first_line(span),
        }
    }

    pub fn first_line(&self, span: Range<usize>) -> Range<usize> {
        let line = self.text().get(span.clone()).and_then(|text| text.lines().next()).unwrap_or_default();
        span.start..span.start + line.len()
    }
}
