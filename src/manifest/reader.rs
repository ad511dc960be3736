//! Reads one document into a [`YamlTree`], with granit-parser unless the [`shortcut`] can do it.

use std::borrow::Cow;
use std::iter::repeat_n;

use foldhash::HashMap;
use granit_parser::{Event, Parser};

use super::builder::TreeBuilder;
use super::malformed::Malformed;
use super::split::Syntax;
use super::tree::{YamlKind, YamlTree};
use super::{cursor, dialect, limits, shortcut};

/// The most comments with no preceding space in one document. Each costs another parse.
const MAX_REPAIRS: usize = 16;

/// Reads the one document in `text`. An empty one is a null.
pub fn read(text: &str, syntax: Syntax) -> Result<YamlTree, Malformed> {
    shortcut::read(text).map_or_else(|| read_with_parser(text, syntax), Ok)
}

/// Like [`read`], but a CustomResourceDefinition's schemas may be null. Their syntax is still checked.
pub fn read_without_schemas(text: &str, syntax: Syntax) -> Result<YamlTree, Malformed> {
    shortcut::read_without_schemas(text).map_or_else(|| read_with_parser(text, syntax), Ok)
}

pub fn read_with_parser(text: &str, syntax: Syntax) -> Result<YamlTree, Malformed> {
    match syntax {
        Syntax::Json => read_json(text),
        Syntax::Yaml => {
            dialect::check_characters(text)?;
            let tree = read_yaml(text)?;
            dialect::check_layout(text, &tree)?;
            Ok(tree)
        }
    }
}

/// go-yaml reads `*a: b` as the alias `a` used as a key, and YAML 1.2 as the alias `a:`. Such aliases are masked.
fn read_yaml(text: &str) -> Result<YamlTree, Malformed> {
    read_masked(text, &[]).or_else(|malformed| {
        let stars = memchr::memchr_iter(b'*', text.as_bytes());
        let lookalikes: Vec<usize> = stars.filter(|&star| is_name_and_colon(&text[star + 1..])).collect();
        if lookalikes.is_empty() {
            return Err(malformed);
        }
        // Parse once with all candidates masked, to learn which are real aliases and which are inside strings.
        let nodes = read_masked(text, &lookalikes)?.nodes;
        let aliases = nodes.iter().filter(|node| matches!(node.kind, YamlKind::Alias(_))).map(|node| node.span().start);
        read_masked(text, &aliases.filter(|start| lookalikes.binary_search(start).is_ok()).collect::<Vec<_>>())
    })
}

fn is_name_and_colon(text: &str) -> bool {
    let rest = text.trim_start_matches(dialect::is_of_anchor_name);
    rest.len() < text.len() && matches!(rest.as_bytes(), [b':'] | [b':', b' ' | b'\t' | b'\r' | b'\n', ..])
}

/// `stars` are the sorted offsets of the aliases to mask. Masking preserves all byte offsets.
fn read_masked(text: &str, stars: &[usize]) -> Result<YamlTree, Malformed> {
    let mut masked = Cow::Borrowed(text);
    stars.iter().for_each(|&star| masked.to_mut().replace_range(star..=star, "_"));
    for _ in 0..MAX_REPAIRS {
        match build(&masked, stars) {
            // go-yaml takes `"a"# b` for a comment.
            Err(Malformed { offset, is_tight_comment: true, .. }) if text[offset..].starts_with('#') => {
                let comment = offset..cursor::line_end(text, offset);
                masked.to_mut().replace_range(comment.clone(), &" ".repeat(comment.len()));
            }
            result => return result,
        }
    }
    build(&masked, stars)
}

/// JSON is YAML, but for a few characters that only JSON allows in a string. Where there are any, they are masked
/// from the parser and the strings are read again.
fn read_json(text: &str) -> Result<YamlTree, Malformed> {
    if dialect::check_characters(text).is_ok() {
        return build(text, &[]);
    }
    let mask = |c: char| if dialect::is_forbidden(c) { repeat_n('_', c.len_utf8()) } else { repeat_n(c, 1) };
    let mut tree = build(&text.chars().flat_map(mask).collect::<String>(), &[])?;
    tree.strings.clear();
    for id in 0..tree.nodes.len() {
        let span = tree[id].span();
        if matches!(tree[id].kind, YamlKind::Text(..)) {
            let string = serde_json::from_str::<String>(&text[span.clone()]);
            let string = string.map_err(|_| Malformed::new("this is not a JSON string or number", span.start))?;
            tree.nodes[id].kind = tree.store(&string);
        }
    }
    Ok(tree)
}

/// Runs the parser, and restores the masked aliases at `stars`, which it reports as plain scalars.
fn build(text: &str, stars: &[usize]) -> Result<YamlTree, Malformed> {
    let options = granit_parser::options! {
        emit_comments: false,
        emit_anchor_events: true,
        flow_nesting_limit: limits::NESTING + 1,
        block_nesting_limit: limits::NESTING + 1,
        block_scalar_indent_at_least_one: true,
    };
    let (mut builder, mut anchors) = (TreeBuilder::new(text), HashMap::default());
    for next in Parser::new_from_str_with_options(text, options) {
        let (event, span) = next?;
        let start = span.start.byte_offset().unwrap_or(0);
        match &event {
            Event::Anchor { name, anchor_id, .. } => {
                anchors.insert(name.clone(), *anchor_id);
            }
            Event::Scalar { value, style, anchor_id, tag, .. }
                if !style.is_omitted() && stars.binary_search(&start).is_ok() =>
            {
                let name = value.get(1..).filter(|_| *anchor_id == 0 && tag.is_none());
                let anchor = name.and_then(|name| anchors.get(name));
                let anchor = anchor.ok_or_else(|| Malformed::new("no anchor before this alias has its name", start))?;
                builder.alias(*anchor, (start, start + value.len()))?;
                continue;
            }
            _ => {}
        }
        builder.take(event, span)?;
    }
    Ok(builder.into_tree())
}
