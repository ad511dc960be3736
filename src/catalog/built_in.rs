//! The files of `rules/`, as the build embeds them. Each kind is parsed on first use, since a run meets few.
//!
//! Parsing cannot fail here: a test loads every file with the checks that a user's file gets.

use std::sync::{Arc, LazyLock, OnceLock};

use super::Entry;
use super::ProductLists;
use super::file::RuntimeWebhook;

/// The API group, kind and JSON entry of each kind, sorted.
const KINDS: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/kinds.rs"));

pub static WEBHOOKS: LazyLock<Vec<RuntimeWebhook>> = LazyLock::new(|| {
    serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/webhooks.json"))).unwrap_or_default()
});

pub static PRODUCTS: LazyLock<ProductLists> = LazyLock::new(|| {
    serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/products.json"))).unwrap_or_default()
});

pub fn entry(group: &str, kind: &str) -> Option<&'static Arc<Entry>> {
    parsed(KINDS.binary_search_by_key(&(group, kind), |&(group, kind, _)| (group, kind)).ok()?)
}

pub fn entries() -> impl Iterator<Item = &'static Arc<Entry>> {
    (0..KINDS.len()).filter_map(parsed)
}

fn parsed(index: usize) -> Option<&'static Arc<Entry>> {
    static PARSED: [OnceLock<Option<Arc<Entry>>>; KINDS.len()] = [const { OnceLock::new() }; KINDS.len()];
    let (group, _, json) = KINDS[index];
    let parse = || Some(Arc::new(Entry { group: group.to_owned(), ..serde_json::from_str(json).ok()? }));
    PARSED[index].get_or_init(parse).as_ref()
}
