//! Stable sorts that share one compiled copy of the algorithm.
//!
//! The standard library compiles its sort anew for each closure, which would be a twentieth of this crate's code.

use std::cmp::Ordering;

pub trait Order<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);
    /// Makes each item's key once.
    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        for (one, other) in swaps(self.len(), &|one, other| compare(&self[one], &self[other])) {
            self.swap(one, other);
        }
    }

    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        for (one, other) in swaps(keys.len(), &|one, other| keys[one].cmp(&keys[other])) {
            self.swap(one, other);
        }
    }
}

/// The swaps that put `count` items in order. `compare` takes the positions that they have now.
#[expect(clippy::disallowed_methods, reason = "this is the one copy")]
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut sources: Vec<usize> = (0..count).collect();
    sources.sort_by(|&one, &other| compare(one, other));
    let mut swaps = Vec::new();
    for start in 0..count {
        let mut at = start;
        while sources[at] != start {
            swaps.push((at, sources[at]));
            at = std::mem::replace(&mut sources[at], at);
        }
        sources[at] = at;
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_list_gets_its_stable_order() {
        for digits in 0..5_usize.pow(5) {
            let items = Vec::from_iter((0..5).map(|at| (digits / 5_usize.pow(at) % 5, at)));
            let (mut by_key, mut compared, mut expected) = (items.clone(), items.clone(), items);
            by_key.order_by_key(|item| item.0);
            compared.order_by(|one, other| one.0.cmp(&other.0));
            expected.sort();
            assert_eq!((&by_key, &compared), (&expected, &expected));
        }
    }
}
