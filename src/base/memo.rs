//! What is worth working out just once.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

/// A cache that threads share.
///
/// No lock is held while a value is made, as the maker may wait on rayon, whose thread may then take up a task that
/// asks for the same key. Two threads may therefore both make it, and both get the one that came first.
#[derive(Debug)]
pub struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get<Q: Eq + Hash + ToOwned<Owned = K> + ?Sized>(&self, key: &Q, make: impl FnOnce() -> V) -> V
    where
        K: Borrow<Q>,
    {
        if let Some(known) = locked(&self.0).get(key) {
            return known.clone();
        }
        let made = make();
        locked(&self.0).entry(key.to_owned()).or_insert(made).clone()
    }

    pub fn peek<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        locked(&self.0).get(key).cloned()
    }

    pub fn set(&self, key: K, value: V) {
        locked(&self.0).entry(key).or_insert(value);
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
