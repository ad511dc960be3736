//! Keeps the values of Secrets, and the passwords in addresses, out of everything that is printed.
//!
//! Each Secret that the process reads, renders or fetches is remembered here, and [`super::text`] masks all text on its
//! way out. The memory belongs to the process, since an error that ends a run must be masked as a report is. Manifests
//! never pass through it.

mod address;
mod index;
mod names;
mod parts;
mod settings;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, Mutex};

use indexmap::IndexSet;
use serde_json::Value;

pub use self::address::without_credentials;
pub use self::index::ValueIndex;
use self::names::NameList;
pub use self::parts::{SecretEntry, entries_of};
use super::memo::locked;
use crate::base::order::Order;

pub const MASK: &str = "***";

static KNOWN: LazyLock<Mutex<KnownSecrets>> = LazyLock::new(Mutex::default);

/// Secrets often repeat a name, such as that of a database's Service. To mask it would make a report useless and give
/// the value away, so a value that is part of a name stays, unless that name may have been made from the value.
#[derive(Default)]
struct KnownSecrets {
    /// The flag is that of [`remember`].
    entries: IndexSet<(SecretEntry, bool)>,
    /// How many entries are indexed. That work waits until something is printed.
    indexed: usize,
    /// Passwords, and values that a render takes as input. Only a name that is written in a file exempts one.
    inputs: ValueIndex,
    /// Any name exempts one of these.
    others: ValueIndex,
    written_names: NameList,
    rendered_names: NameList,
}

/// Masks the values of a Secret from now on. `is_input` says that a render reads them, as with `valuesFrom`.
pub fn remember(secret: &Value, is_input: bool) {
    remember_entries(entries_of(secret), is_input);
}

/// Masks the passwords among a chart's values. Helm quotes one that fails the chart's schema, and renders no Secret.
pub fn remember_values(values: &Value) {
    let mut entries = Vec::new();
    settings::in_values(values, &mut entries);
    remember_entries(entries, false);
}

/// Masks the passwords that a command line gives, as with `--set db.password=x`.
pub fn remember_arguments(arguments: impl IntoIterator<Item = impl AsRef<str>>) {
    for argument in arguments {
        remember_entries(settings::in_argument(argument.as_ref()).collect(), false);
    }
}

fn remember_entries(entries: Vec<SecretEntry>, is_input: bool) {
    locked(&KNOWN).entries.extend(entries.into_iter().map(|entry| (entry, is_input)));
}

/// Notes names that reports must be able to show. `are_written` says that they stand in a file, or name one.
pub fn remember_names(names: &[&str], are_written: bool) {
    let mut known = locked(&KNOWN);
    let list = if are_written { &mut known.written_names } else { &mut known.rendered_names };
    for name in names {
        list.push(name);
    }
}

/// The bytes of `text` that must not be shown, in order and apart from each other.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let known = &mut *locked(&KNOWN);
    for (entry, is_input) in &known.entries[std::mem::replace(&mut known.indexed, known.entries.len())..] {
        for part in entry.parts() {
            if *is_input || part.is_password {
                known.inputs.insert(&part.bytes);
            } else if !part.is_short_word() {
                known.others.insert(&part.bytes);
            }
        }
    }
    let is_written = |value: &[u8]| known.written_names.holds(value);
    let is_rendered = |value: &[u8]| known.rendered_names.holds(value);
    let mut found = known.inputs.find(text, &is_written);
    found.extend(known.others.find(text, &|value| is_written(value) || is_rendered(value)));
    found.extend(address::credentials(text));
    merged(found)
}

/// Does now the indexing that the first text to be masked would wait for.
pub fn prepare() {
    spans("");
}

/// [`spans`], for lines of a manifest or a template. There, a password is also known by its name.
pub fn spans_in_source(text: &str) -> Vec<Range<usize>> {
    merged([spans(text), settings::in_source(text)].concat())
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
    spans.order_by_key(|span| span.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for span in spans {
        match merged.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
    merged
}
