//! Limits on the size of input. `docs/limits.md` states each figure.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Bytes in one file or stream. Offsets therefore fit in 32 bits.
pub const INPUT_BYTES: usize = 256 << 20;

/// Nesting of mappings and lists, with aliases expanded. Code that walks a value may recurse this deep.
pub const NESTING: usize = 256;

/// Keys and values in one file or stream. A node can be two bytes of text, and takes far more memory than that.
pub const NODES: usize = 20_000_000;

/// Documents and items of `List`s in one file or stream.
pub const OBJECTS: usize = 1_000_000;

/// Keys and values that aliases may add to one file or stream.
pub const ALIASED_NODES: usize = 1_000_000;

/// Text copied by an alias counts as one extra node per this many bytes.
pub const BYTES_PER_NODE: usize = 64;

pub fn input_too_large() -> String {
    format!("it is larger than the limit of {} MiB", INPUT_BYTES >> 20)
}

pub fn too_many_parts() -> String {
    format!("the input is past the limit of {OBJECTS} objects or of {NODES} keys and values")
}

/// Totals shared by the threads that parse one stream. The final totals do not depend on the threads' timing.
#[derive(Default)]
pub struct Tally {
    nodes: AtomicUsize,
    objects: AtomicUsize,
}

impl Tally {
    /// Adds to the totals, and returns whether they are still within the limits.
    pub fn admits(&self, nodes: usize, objects: usize) -> bool {
        let nodes = self.nodes.fetch_add(nodes, Ordering::Relaxed) + nodes;
        let objects = self.objects.fetch_add(objects, Ordering::Relaxed) + objects;
        nodes <= NODES && objects <= OBJECTS
    }
}
