//! Finds punctuation and line ends in a document's text, for which the parser reports no positions.

const BLANKS: [char; 2] = [' ', '\t'];

pub fn line_start(text: &str, at: usize) -> usize {
    memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..at]).map_or(0, |end| end + 1)
}

/// The offset of the next line break, or the end of the text.
pub fn line_end(text: &str, at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text.as_bytes()[at..]).map_or(text.len(), |end| at + end)
}

/// A byte order mark takes no column.
pub fn column(text: &str, at: usize) -> usize {
    text[line_start(text, at)..at].trim_start_matches(super::split::BYTE_ORDER_MARK).len()
}

pub fn indentation(text: &str, at: usize) -> &str {
    let start = line_start(text, at);
    &text[start..skip_blanks(text, start)]
}

/// The line break (LF or CRLF) that ends the line at `at`, or the previous line if this is the last.
pub fn line_break(text: &str, at: usize) -> &'static str {
    let end = text[at..].find('\n').map(|end| at + end).or_else(|| text.rfind('\n'));
    if end.is_some_and(|end| text[..end].ends_with('\r')) { "\r\n" } else { "\n" }
}

pub fn skip_blanks(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches(BLANKS).len()
}

/// The start of the next token, past white space, line breaks and comments.
pub fn next_token(text: &str, mut at: usize) -> usize {
    loop {
        at = text.len() - text[at..].trim_ascii_start().len();
        if !text[at..].starts_with('#') {
            return at;
        }
        at = line_end(text, at);
    }
}

/// The offset after the next token, if that token is `indicator`.
pub fn after_indicator(text: &str, at: usize, indicator: char) -> Option<usize> {
    let at = next_token(text, at);
    text[at..].starts_with(indicator).then_some(at + 1)
}

/// The offset after the next token, if that token is an anchor or a tag.
pub fn after_property(text: &str, at: usize) -> Option<usize> {
    let start = next_token(text, at);
    let rest = &text[start..];
    let length = match rest.as_bytes() {
        [b'!', b'<', ..] => rest.find('>').map(|end| end + 1),
        [b'!' | b'&', ..] => rest.find([' ', '\t', '\r', '\n', ',', ']', '}']),
        _ => return None,
    };
    Some(start + length.unwrap_or(rest.len()))
}

/// Where the anchor and the tag of the node at `at` begin, or else `at`.
pub fn before_properties(text: &str, at: usize) -> usize {
    let before_one = |at: usize, _| {
        let word = text[..at].trim_ascii_end().rfind([' ', '\t', '\r', '\n', ',', '{']).map_or(0, |gap| gap + 1);
        if text[word..at].starts_with(['!', '&']) { word } else { at }
    };
    (0..2).fold(at, before_one)
}
