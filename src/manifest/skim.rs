//! Steps over the schemas of a CustomResourceDefinition without parsing them.
//!
//! A schema ends at the first line that is indented no further than its key, unless a quoted scalar or a flow
//! collection is still open there. So each line is looked at just enough to rule that out. On any doubt, and on any
//! sign that what was cut was not a schema, there is no result and the document is parsed whole.

use memchr::{memchr, memchr_iter, memchr2, memmem};

use super::split::Syntax;
use super::tree::{Kind, ROOT, Tree};
use super::{dialect, reader, schema};

/// The document's tree with null for its schemas.
pub fn read(text: &str) -> Option<Tree> {
    let finder = memmem::Finder::new(schema::KEY);
    let (mut kept, mut copied, mut cuts) = (String::new(), 0, Vec::new());
    // Where each cut is made in `kept`, and how many bytes have been cut by then.
    let mut gaps: Vec<(usize, usize)> = Vec::new();
    while let Some(found) = finder.find(&text.as_bytes()[copied..]) {
        let key = copied + found;
        let column = key - text[..key].trim_end_matches(' ').len();
        let after_colon = text[key + schema::KEY.len()..].strip_prefix(':')?;
        let body = after_colon.strip_prefix('\n').or_else(|| after_colon.strip_prefix("\r\n"))?;
        if !text[..key - column].ends_with('\n') {
            return None;
        }
        cuts.push(key);
        kept.push_str(&text[copied..text.len() - body.len()]);
        copied = text.len() - after_block(body.as_bytes(), column)?.len();
        gaps.push((kept.len(), copied - kept.len()));
    }
    let is_lone_return = |at: usize| text.as_bytes().get(at + 1) != Some(&b'\n');
    if cuts.is_empty() || memchr_iter(b'\r', text.as_bytes()).any(is_lone_return) {
        return None;
    }
    dialect::check_characters(text).ok()?;
    kept.push_str(&text[copied..]);

    let mut tree = reader::read(&kept, Syntax::Yaml).ok().filter(|tree| tree.aliased == 0)?;
    for offset in tree.nodes.iter_mut().flat_map(|node| [&mut node.start, &mut node.end]) {
        let earlier = &gaps[..gaps.partition_point(|&(at, _)| at <= *offset as usize)];
        *offset += earlier.last().map_or(0, |&(_, cut)| cut as u32);
    }
    let emptied = schema::nodes(&tree, ROOT).into_iter().filter(|&value| tree[value].kind == Kind::Null);
    let is_sound = emptied.map(|value| tree[value - 1].span().start).eq(cuts) && tree.get(ROOT, "items").is_none();
    is_sound.then_some(tree)
}

/// What is left of `rest` after the lines that lie under a key at `column`.
fn after_block(mut rest: &[u8], column: usize) -> Option<&[u8]> {
    // Lines indented further than this go on with a plain or block scalar, in which no character is special.
    let mut scalar_under = usize::MAX;
    while !rest.is_empty() {
        let indent = spaces(rest);
        let content = &rest[indent..];
        match content.first() {
            None | Some(b'\n' | b'\r') => rest = next_line(content),
            _ if indent > scalar_under => rest = next_line(content),
            Some(b'#') => rest = next_line(content),
            _ if indent <= column => break,
            _ => (rest, scalar_under) = after_entry(content, indent, column)?,
        }
    }
    Some(rest)
}

/// Steps over the dashes, key and value that begin at `column`. Also gives the new `scalar_under`.
fn after_entry(mut rest: &[u8], mut column: usize, floor: usize) -> Option<(&[u8], usize)> {
    let mut parent = None;
    while let [b'-', b' ', ..] = rest {
        let width = 1 + spaces(&rest[1..]);
        (rest, parent, column) = (&rest[width..], Some(column), column + width);
    }
    if let Some(value) = after_key(rest, floor) {
        (rest, parent) = (&value[spaces(value)..], Some(column));
    }
    let end = match rest {
        [] | [b'\n' | b'\r' | b'#', ..] => rest,
        [b'"' | b'\'', ..] => line_must_end(after_quoted(rest, floor)?)?,
        [b'{' | b'[', ..] => line_must_end(after_flow(rest, floor)?)?,
        [b'|' | b'>', ..] => return Some((next_line(rest), parent?)),
        _ if starts_plain(rest) => return Some((next_line(rest), parent?)),
        _ => return None,
    };
    Some((next_line(end), usize::MAX))
}

/// Past the colon, if the line begins with a key.
fn after_key(line: &[u8], floor: usize) -> Option<&[u8]> {
    let is_separator = |rest: &[u8]| matches!(rest, [b':'] | [b':', b' ' | b'\t' | b'\n' | b'\r', ..]);
    if let [b'"' | b'\'', ..] = line {
        return after_quoted(line, floor).filter(|rest| is_separator(rest)).map(|rest| &rest[1..]);
    }
    let mut rest = Some(line).filter(|line| starts_plain(line))?;
    loop {
        let at = memchr::memchr3(b':', b'#', b'\n', rest)?;
        match rest[at] {
            b'\n' => return None,
            b'#' if rest[..at].last().is_some_and(u8::is_ascii_whitespace) => return None,
            _ if is_separator(&rest[at..]) => return Some(&rest[at + 1..]),
            _ => rest = &rest[at + 1..],
        }
    }
}

fn starts_plain(text: &[u8]) -> bool {
    match text {
        [b'-' | b'?' | b':', next, ..] => !next.is_ascii_whitespace(),
        [first, ..] => first.is_ascii_alphanumeric() || !b"&*!|>'\"%@`[]{},#\t\r\n".contains(first),
        [] => false,
    }
}

/// Past the closing quote, unless one of the scalar's lines is indented no further than `floor`.
fn after_quoted(text: &[u8], floor: usize) -> Option<&[u8]> {
    let (&quote, body) = text.split_first()?;
    let escape = if quote == b'"' { b'\\' } else { quote };
    let mut at = 0;
    loop {
        at += memchr2(quote, escape, body.get(at..)?)?;
        if body[at] == quote && (quote == b'"' || body.get(at + 1) != Some(&quote)) {
            break;
        }
        at += 2;
    }
    let is_inside = |line: &[u8]| spaces(line) > floor || matches!(line.get(spaces(line)), Some(b'\n' | b'\r'));
    memchr_iter(b'\n', &body[..at]).all(|end| is_inside(&body[end + 1..])).then(|| &body[at + 1..])
}

/// Past the closing bracket of a flow collection, if that comes before a line break and nothing in it is unusual.
fn after_flow(mut rest: &[u8], floor: usize) -> Option<&[u8]> {
    let (mut depth, mut at_token) = (0_usize, true);
    loop {
        let (&byte, tail) = rest.split_first()?;
        match byte {
            b'"' | b'\'' if at_token => {
                rest = after_quoted(rest, floor)?;
                continue;
            }
            b'"' | b'\'' | b'#' | b'&' | b'*' | b'!' | b'\n' => return None,
            b']' | b'}' if depth == 1 => return Some(tail),
            b']' | b'}' => depth -= 1,
            b'[' | b'{' => depth += 1,
            _ => {}
        }
        at_token = matches!(rest, [b'[' | b'{' | b',', ..] | [b':', b' ', ..]) || at_token && byte == b' ';
        rest = tail;
    }
}

fn line_must_end(rest: &[u8]) -> Option<&[u8]> {
    matches!(rest.get(spaces(rest)), None | Some(b'\n' | b'\r' | b'#')).then_some(rest)
}

pub fn next_line(rest: &[u8]) -> &[u8] {
    memchr(b'\n', rest).map_or(&[], |end| &rest[end + 1..])
}

/// Schemas are indented by dozens of spaces, so they are counted eight at a time.
pub fn spaces(text: &[u8]) -> usize {
    let (words, tail) = text.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let others = u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8]);
        if others != 0 {
            return index * 8 + others.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|&&byte| byte == b' ').count()
}
