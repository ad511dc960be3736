//! Work that is spread over the cores.

use rayon::prelude::*;

/// The results in order. Items may differ a thousandfold in cost, so none is tied to its neighbours. For a single one
/// no thread is started, which would be a tenth of a small run.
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
