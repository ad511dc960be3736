//! Work that is spread over the cores.

use rayon::prelude::*;

/// Maps in parallel and keeps the order. Items may differ a thousandfold in cost, so each is a task of its own. A single
/// item runs on this thread, since starting threads takes a tenth of a small run.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Send + Sync) -> Vec<R> {
    if items.len() < 2 {
        items.iter().map(work).collect()
    } else {
        items.par_iter().with_max_len(1).map(work).collect()
    }
}

pub fn change<T: Send>(items: &mut [T], work: impl Fn(&mut T) + Send + Sync) {
    if items.len() < 2 { items.iter_mut().for_each(work) } else { items.par_iter_mut().for_each(work) }
}

/// Whether a piece of work goes to several threads.
#[derive(Clone, Copy)]
pub struct Spread(bool);

impl Spread {
    /// Parallel only if there are enough objects to pay for starting threads.
    pub fn over(objects: usize) -> Self {
        Self(objects >= 200)
    }

    /// For work that may be done under a lock. A worker that waits takes up other tasks, which may want that lock.
    pub fn if_outermost() -> Self {
        Self(rayon::current_thread_index().is_none())
    }

    /// As [`map`].
    pub fn map<'a, T: Sync, R: Send>(self, items: &'a [T], work: impl Fn(&'a T) -> R + Send + Sync) -> Vec<R> {
        if self.0 { map(items, work) } else { items.iter().map(work).collect() }
    }

    /// A result for each number below `count`, where each costs little.
    pub fn each<R: Send>(self, count: usize, work: impl Fn(usize) -> R + Send + Sync) -> Vec<R> {
        if self.0 { (0..count).into_par_iter().map(work).collect() } else { (0..count).map(work).collect() }
    }

    pub fn both<A: Send, B: Send>(self, one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B + Send) -> (A, B) {
        if self.0 { rayon::join(one, other) } else { (one(), other()) }
    }
}
