//! The names of the objects and files that a run has met.

use std::cell::RefCell;

use foldhash::HashMap;
use memchr::memmem;

use super::index::stands_alone;
use super::parts::MIN_BYTES;

/// To search all names for this many values takes less time than to index them.
const MAX_UNINDEXED: usize = 256;

#[derive(Default)]
pub struct NameList {
    /// In lower case, a line each.
    text: Vec<u8>,
    /// For each value that was asked about: how much of `text` is known not to hold it, or `None` once it is found.
    searched: RefCell<HashMap<Vec<u8>, Option<usize>>>,
    pieces: RefCell<NamePieces>,
}

/// Where each piece of a few bytes is in the names, so that a value is not sought in all of them.
#[derive(Default)]
struct NamePieces {
    offsets: HashMap<[u8; MIN_BYTES], Vec<usize>>,
    /// The pieces that start before this offset are listed. The rest wait until a value is asked about.
    listed: usize,
}

impl NamePieces {
    /// The offsets in `text` at which `value` may start, from `start` on.
    fn candidates(&mut self, text: &[u8], value: &[u8], start: usize) -> impl Iterator<Item = usize> {
        while let Some(piece) = text[self.listed..].first_chunk() {
            self.offsets.entry(*piece).or_default().push(self.listed);
            self.listed += 1;
        }
        let offsets_of = |piece: &[u8]| self.offsets.get(piece).map_or(&[][..], Vec::as_slice);
        let pieces = value.windows(MIN_BYTES).map(offsets_of).enumerate();
        let (lead, offsets) = pieces.min_by_key(|(_, offsets)| offsets.len()).unwrap_or_default();
        offsets[offsets.partition_point(|&offset| offset < start + lead)..].iter().map(move |offset| offset - lead)
    }
}

impl NameList {
    pub fn push(&mut self, name: &str) {
        self.text.extend(name.bytes().map(|byte| byte.to_ascii_lowercase()));
        self.text.push(b'\n');
    }

    /// Whether `value`, which is in lower case and has at least [`MIN_BYTES`], is part of a name.
    pub fn holds(&self, value: &[u8]) -> bool {
        let mut searched = self.searched.borrow_mut();
        let are_few = searched.len() < MAX_UNINDEXED;
        let progress = searched.entry(value.to_vec()).or_insert(Some(0));
        if let Some(start) = *progress {
            let is_at = |offset: usize| {
                self.text[offset..].starts_with(value) && stands_alone(&self.text, &(offset..offset + value.len()))
            };
            let is_held = if are_few {
                memmem::find_iter(&self.text[start..], value).map(|offset| start + offset).any(is_at)
            } else {
                self.pieces.borrow_mut().candidates(&self.text, value, start).any(is_at)
            };
            *progress = (!is_held).then_some(self.text.len());
        }
        progress.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_in_a_name_that_comes_after_it_was_first_asked_about() {
        for asked_before in [0, MAX_UNINDEXED] {
            let mut names = NameList::default();
            names.push("orders-database");
            assert!(!(0..asked_before).any(|number| names.holds(format!("value-{number}").as_bytes())));
            assert!(names.holds(b"orders") && !names.holds(b"order") && !names.holds(b"billing-db"));
            names.push("EU-Billing-DB");
            assert!(names.holds(b"billing-db"));
        }
    }
}
