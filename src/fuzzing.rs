//! Entry points for the fuzz targets in `fuzz/`. Each panics where a promise is broken.

use crate::manifest::{Source, invariants};
use crate::pipeline::config::Config;
use crate::pipeline::suppress::Baseline;

pub fn splitter(data: &[u8]) {
    invariants::reading(data);
}

/// The first line chooses the edits, and the rest is the text to edit.
pub fn editor(data: &[u8]) {
    if let Some((choices, text)) = std::str::from_utf8(data).ok().and_then(|data| data.split_once('\n')) {
        invariants::editing(text, choices.as_bytes());
    }
}

/// Any bytes give a configuration or a baseline, or an error that can be shown.
pub fn configuration(data: &[u8]) {
    let Ok(source) = Source::from_reader("waitlint.yaml", data) else { return };
    for error in [Config::parse(&source).err(), Baseline::parse(&source).err()].into_iter().flatten() {
        assert!(!format!("{error:?}").is_empty());
    }
}
