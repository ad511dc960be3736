//! Turns byte offsets into lines and columns in constant time, even where the whole text is one line of JSON.

/// Bytes between two recorded positions.
const STRIDE: usize = 1024;

/// A line and a column in characters, both from 1.
type LineColumn = (usize, usize);

#[derive(Debug)]
pub struct LineIndex(Vec<LineColumn>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        // A byte order mark takes no column.
        let first = (1, usize::from(!text.starts_with(super::split::BYTE_ORDER_MARK)));
        let rest = text.as_bytes().chunks(STRIDE).scan(first, |position, chunk| {
            *position = advance(*position, chunk);
            Some(*position)
        });
        Self(std::iter::once(first).chain(rest).collect())
    }

    pub fn position(&self, text: &str, offset: usize) -> LineColumn {
        let offset = text.floor_char_boundary(offset);
        let (line, column) = advance(self.0[offset / STRIDE], &text.as_bytes()[offset - offset % STRIDE..offset]);
        (line, column.max(1))
    }
}

fn advance((line, column): LineColumn, bytes: &[u8]) -> LineColumn {
    let characters = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
    match memchr::memrchr(b'\n', bytes) {
        Some(last) => (line + memchr::memchr_iter(b'\n', bytes).count(), 1 + characters(&bytes[last + 1..])),
        None => (line, column + characters(bytes)),
    }
}
