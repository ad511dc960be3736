//! Keeps the values of Secrets, and the passwords in addresses, out of everything that is printed.
//!
//! Each Secret that the process reads, renders or fetches is remembered here, and [`super::text`] masks all text on its
//! way out. The memory belongs to the process, since an error that ends a run must be masked as a report is. Manifests
//! never pass through it.

mod address;
mod index;
mod parts;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, Mutex};

use foldhash::HashSet;
use serde_json::Value;

pub use self::address::without_credentials;
pub use self::index::ValueIndex;
pub use self::parts::{SecretEntry, entries_of};
use super::memo::locked;

pub const MASK: &str = "***";

static KNOWN: LazyLock<Mutex<KnownSecrets>> = LazyLock::new(Mutex::default);

/// Secrets often repeat a name, such as that of a database's Service. To mask it would make a report useless and give
/// the value away, so a value that is part of a name stays, unless that name may have been made from the value.
#[derive(Default)]
struct KnownSecrets {
    seen: HashSet<(SecretEntry, bool)>,
    /// Not indexed until something is printed. The flag is that of [`remember`].
    pending: Vec<(SecretEntry, bool)>,
    /// Passwords, and values that a render takes as input. Only a name that is written in a file exempts one.
    inputs: ValueIndex,
    /// Any name exempts one of these.
    others: ValueIndex,
    /// In lower case, a line each.
    written_names: String,
    rendered_names: String,
}

/// Masks the values of a Secret from now on. `is_input` says that a render reads them, as with `valuesFrom`.
pub fn remember(secret: &Value, is_input: bool) {
    let entries = entries_of(secret);
    let mut known = locked(&KNOWN);
    for entry in entries {
        if known.seen.insert((entry.clone(), is_input)) {
            known.pending.push((entry, is_input));
        }
    }
}

/// Notes names that reports must be able to show. `are_written` says that they stand in a file, or name one.
pub fn remember_names(names: &[&str], are_written: bool) {
    let mut known = locked(&KNOWN);
    let list = if are_written { &mut known.written_names } else { &mut known.rendered_names };
    for name in names {
        list.extend(name.chars().map(|character| character.to_ascii_lowercase()));
        list.push('\n');
    }
}

/// The bytes of `text` that must not be shown, in order and apart from each other.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let mut known = locked(&KNOWN);
    for (entry, is_input) in std::mem::take(&mut known.pending) {
        for part in entry.parts() {
            let index = if is_input || part.is_password { &mut known.inputs } else { &mut known.others };
            index.insert(&part.bytes);
        }
    }
    let is_written = |value: &[u8]| index::holds(known.written_names.as_bytes(), value);
    let is_rendered = |value: &[u8]| index::holds(known.rendered_names.as_bytes(), value);
    let mut found = known.inputs.find(text, &is_written);
    found.extend(known.others.find(text, &|value| is_written(value) || is_rendered(value)));
    drop(known);
    found.extend(address::credentials(text));
    merged(found)
}

pub fn mask(text: &str) -> Cow<'_, str> {
    mask_spans(text, &spans(text))
}

/// `spans` are in order and apart from each other.
pub fn mask_spans<'a>(text: &'a str, spans: &[Range<usize>]) -> Cow<'a, str> {
    if spans.is_empty() {
        return text.into();
    }
    let (mut masked, mut done) = (String::new(), 0);
    for span in spans {
        masked += &text[done..text.floor_char_boundary(span.start).max(done)];
        masked += MASK;
        done = text.ceil_char_boundary(span.end);
    }
    (masked + &text[done..]).into()
}

/// Values that overlap are hidden as one, so that no end of either shows.
pub fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_unstable_by_key(|span| span.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for span in spans {
        match merged.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
    merged
}
