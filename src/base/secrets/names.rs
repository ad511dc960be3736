//! The names of the objects and files that a run has met.

use std::cell::RefCell;

use foldhash::HashMap;

use super::index;

#[derive(Default)]
pub struct NameList {
    /// In lower case, a line each.
    text: Vec<u8>,
    /// For each value that was asked about: how much of `text` is known not to hold it, or `None` once it is found.
    searched: RefCell<HashMap<Vec<u8>, Option<usize>>>,
}

impl NameList {
    pub fn push(&mut self, name: &str) {
        self.text.extend(name.bytes().map(|byte| byte.to_ascii_lowercase()));
        self.text.push(b'\n');
    }

    /// Whether `value`, which is in lower case, is part of a name.
    pub fn holds(&self, value: &[u8]) -> bool {
        let mut searched = self.searched.borrow_mut();
        let progress = searched.entry(value.to_vec()).or_insert(Some(0));
        if let Some(start) = *progress {
            *progress = (!index::holds(&self.text[start..], value)).then_some(self.text.len());
        }
        progress.is_none()
    }
}
