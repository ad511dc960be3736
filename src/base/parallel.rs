//! Work that is spread over the cores.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::memo::locked;

/// Maps in parallel and keeps the order. Items may differ a thousandfold in cost, so each is a task of its own. A single
/// item runs on this thread, since starting threads takes a tenth of a small run.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Send + Sync) -> Vec<R> {
    Spread(true).map(items, work)
}

pub fn change<T: Send>(items: &mut [T], work: impl Fn(&mut T) + Send + Sync) {
    let items: Vec<Mutex<&mut T>> = items.iter_mut().map(Mutex::new).collect();
    Spread(items.len() > 1).each(items.len(), |at| work(&mut locked(&items[at])));
}

/// A result for each number below `count`. With no `task_size`, all are made on this thread.
fn results<R: Send>(count: usize, task_size: Option<usize>, work: &(dyn Fn(usize) -> R + Sync)) -> Vec<R> {
    let Some(task_size) = task_size else { return (0..count).map(work).collect() };
    let slots: Vec<Mutex<Option<R>>> = (0..count).map(|_| Mutex::new(None)).collect();
    in_parallel(count, task_size, &|at| {
        let result = work(at);
        *locked(&slots[at]) = Some(result);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().unwrap_or_else(PoisonError::into_inner)).collect()
}

/// Not generic, since a copy of rayon's scheduler for each caller would be a twentieth of the code to compile.
fn in_parallel(count: usize, task_size: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(task_size).for_each(work);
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
        results(items.len(), (self.0 && items.len() > 1).then_some(1), &|at| work(&items[at]))
    }

    /// A result for each number below `count`, where each costs little.
    pub fn each<R: Send>(self, count: usize, work: impl Fn(usize) -> R + Send + Sync) -> Vec<R> {
        results(count, self.0.then_some(usize::MAX), &work)
    }

    pub fn both<A: Send, B: Send>(self, one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B + Send) -> (A, B) {
        if self.0 { rayon::join(one, other) } else { (one(), other()) }
    }
}
