//! Scans scalars. Finding the end is separate from decoding the value, since most scalars are only syntax-checked.

use std::borrow::Cow;
use std::iter::repeat_n;

use memchr::{memchr, memchr2, memchr3};

use crate::manifest::tree::YamlStyle;

#[derive(Clone, Copy)]
pub struct ScalarToken {
    pub style: YamlStyle,
    pub start: usize,
    pub end: usize,
    block: Option<Block>,
}

#[derive(Clone, Copy)]
struct Block {
    indent: usize,
    is_folded: bool,
    /// How many trailing line breaks the chomping indicator keeps.
    max_breaks: usize,
}

impl ScalarToken {
    pub fn omitted(at: usize) -> Self {
        Self { style: YamlStyle::Plain, start: at, end: at, block: None }
    }

    /// Scans a plain or quoted scalar. If `parent` is given, it may continue on lines indented past that column.
    pub fn at(text: &str, start: usize, parent: Option<usize>) -> Option<Self> {
        let written = &text.as_bytes()[start..];
        let (style, rest) = match written {
            [b'"', body @ ..] => (YamlStyle::DoubleQuoted, after_quoted(body, b'"', b'\\', parent)?),
            [b'\'', body @ ..] => (YamlStyle::SingleQuoted, after_quoted(body, b'\'', b'\'', parent)?),
            _ if starts_plain(written) => (YamlStyle::Plain, after_plain(written, parent)?),
            _ => return None,
        };
        let end = start + written[..written.len() - rest.len()].iter().rposition(|&byte| byte != b' ')? + 1;
        Some(Self { style, start, end, block: None })
    }

    pub fn in_flow(text: &str, start: usize) -> Option<Self> {
        let written = &text.as_bytes()[start..];
        if !written.first().is_some_and(|first| first.is_ascii_alphanumeric() || *first == b'_') {
            return Self::at(text, start, None).filter(|word| word.style != YamlStyle::Plain);
        }
        let length = written.iter().position(|byte| !byte.is_ascii_alphanumeric() && !b"-./_".contains(byte))?;
        Some(Self { end: start + length, ..Self::omitted(start) })
    }

    /// A `|` or `>` scalar whose first line has text.
    pub fn block(text: &str, header: usize, parent: usize) -> Option<Self> {
        let (max_breaks, mut rest) = match &text.as_bytes()[header + 1..] {
            [b'-', b'\n', body @ ..] => (0, body),
            [b'\n', body @ ..] => (1, body),
            [b'+', b'\n', body @ ..] => (usize::MAX, body),
            _ => return None,
        };
        let indent = spaces(rest);
        if indent <= parent || rest.get(indent).is_none_or(u8::is_ascii_whitespace) {
            return None;
        }
        let start = text.len() - rest.len() + indent;
        let block = Block { indent, is_folded: text[header..].starts_with('>'), max_breaks };
        loop {
            let lead = spaces(rest);
            if lead < indent && rest.get(lead) != Some(&b'\n') {
                let end = text.len() - rest.len() + lead;
                return (lead == 0 || end < text.len()).then_some(Self {
                    style: YamlStyle::Block,
                    start,
                    end,
                    block: Some(block),
                });
            }
            rest = &rest[lead + memchr(b'\n', &rest[lead..])? + 1..];
        }
    }

    pub fn value(self, written: &str) -> Cow<'_, str> {
        match (self.block, self.style) {
            (Some(block), _) => block.value(written).into(),
            (None, YamlStyle::DoubleQuoted) => unfolded(&written[1..written.len() - 1], b'\\'),
            (None, YamlStyle::SingleQuoted) => unfolded(&written[1..written.len() - 1], b'\''),
            (None, _) => unfolded(written, b'\n'),
        }
    }
}

impl Block {
    fn value(self, written: &str) -> String {
        let mut lines = written.trim_end_matches(' ').split_terminator('\n');
        let mut value = String::with_capacity(written.len());
        value.extend(lines.next());
        let (mut breaks, mut may_join) = (1, self.is_folded);
        for line in lines.map(|line| line.get(self.indent..).unwrap_or_default()) {
            if !line.is_empty() {
                let joins = self.is_folded && !line.starts_with([' ', '\t']);
                value.extend(if joins && may_join { folded(breaks) } else { repeat_n('\n', breaks) });
                value.push_str(line);
                (breaks, may_join) = (0, joins);
            }
            breaks += 1;
        }
        value.extend(repeat_n('\n', breaks.min(self.max_breaks)));
        value
    }
}

fn starts_plain(text: &[u8]) -> bool {
    match text {
        [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] | [] => false,
        [b'-' | b'?' | b':', rest @ ..] => rest.first().is_some_and(|next| !next.is_ascii_whitespace()),
        [first, ..] => first.is_ascii_alphanumeric() || !b"&*!|>'\"%@`[]{},#\t\n".contains(first),
    }
}

/// The text after a plain scalar, which ends at a colon, at a comment or with its last line.
fn after_plain(mut rest: &[u8], parent: Option<usize>) -> Option<&[u8]> {
    loop {
        let Some(stop) = memchr3(b':', b'#', b'\n', rest) else { return Some(&[]) };
        let (before, from) = rest.split_at(stop);
        rest = match from {
            [b':'] | [b':', b'\t', ..] => return None,
            [b':', b' ' | b'\n', ..] => return Some(from),
            [b'#', ..] if before.ends_with(b" ") => return Some(from),
            [b'\n', ..] => match continuation(from, parent) {
                None | Some([b'#', ..]) => return Some(from),
                Some([b':', b' ' | b'\n', ..]) => return None,
                Some(next) => next,
            },
            _ => &from[1..],
        };
    }
}

fn after_quoted(mut rest: &[u8], quote: u8, escape: u8, parent: Option<usize>) -> Option<&[u8]> {
    loop {
        let from = &rest[memchr3(quote, escape, b'\n', rest)?..];
        rest = match from {
            [b'\n', ..] => continuation(from, parent)?,
            [b'\\', b'\n', ..] => &from[1..],
            [b'\\', ..] | [b'\'', b'\'', ..] => &from[escaped(from)?.1..],
            _ => return Some(&from[1..]),
        };
    }
}

/// Skips from a line break to the next non-blank line's text, if that line is indented past `parent`.
fn continuation(mut rest: &[u8], parent: Option<usize>) -> Option<&[u8]> {
    let (parent, mut indent) = (parent?, 0);
    while let [b'\n', line @ ..] = rest {
        indent = spaces(line);
        rest = &line[indent..];
    }
    (indent > parent && !rest.is_empty()).then_some(rest)
}

/// An escape's character and its length in bytes. Rare escapes are left to the full parser.
fn escaped(from: &[u8]) -> Option<(char, usize)> {
    let character = match from.get(1)? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => {
            let code = from.get(2..6)?.iter().try_fold(0, |code, &it| Some(16 * code + char::from(it).to_digit(16)?));
            return Some((char::from_u32(code?)?, 6));
        }
        &same if same == from[0] || b"\" ".contains(&same) => same.into(),
        _ => return None,
    };
    Some((character, 2))
}

/// Folds a scalar's line breaks, and decodes the escapes that begin with `escape`.
fn unfolded(mut rest: &str, escape: u8) -> Cow<'_, str> {
    let mut value = Cow::Borrowed("");
    while let Some(stop) = memchr2(b'\n', escape, rest.as_bytes()) {
        let (before, from) = rest.split_at(stop);
        let gap = from.strip_prefix('\\').unwrap_or(from);
        if gap.starts_with('\n') {
            rest = gap.trim_start_matches([' ', '\n']);
            let breaks = gap[..gap.len() - rest.len()].matches('\n').count();
            let is_escaped = gap.len() < from.len();
            value += if is_escaped { before } else { before.trim_end_matches(' ') };
            value.to_mut().extend(if is_escaped { repeat_n('\n', breaks - 1) } else { folded(breaks) });
        } else {
            let (character, length) = escaped(from.as_bytes()).unwrap_or((escape.into(), 1));
            value += before;
            value.to_mut().push(character);
            rest = &from[length..];
        }
    }
    value + rest
}

/// YAML's line folding: one break becomes a space, and more lose one break.
fn folded(breaks: usize) -> std::iter::RepeatN<char> {
    if breaks == 1 { repeat_n(' ', 1) } else { repeat_n('\n', breaks - 1) }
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
