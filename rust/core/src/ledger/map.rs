//! A hash map that grows a small part at a time, so that no call waits while all of it moves.

use std::hash::{BuildHasher, Hash, RandomState};

use hashbrown::HashTable;

const PARTS: usize = 256;

pub(super) struct Map<K, V> {
    /// Keys come from the outside world, so they get the standard library's keyed hash.
    hasher: RandomState,
    parts: Vec<HashTable<(K, V)>>,
}

impl<K: Eq + Hash, V> Map<K, V> {
    pub fn new() -> Self {
        Self { hasher: RandomState::new(), parts: (0..PARTS).map(|_| HashTable::new()).collect() }
    }

    pub fn len(&self) -> usize {
        self.parts.iter().map(HashTable::len).sum()
    }

    /// A key's hash and its part, which goes by bits that a table does not use.
    fn locate(&self, key: &K) -> (u64, usize) {
        let hash = self.hasher.hash_one(key);
        (hash, (hash >> 40) as usize % PARTS)
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        let (hash, part) = self.locate(key);
        self.parts[part].find(hash, |entry| entry.0 == *key).map(|entry| &entry.1)
    }

    pub fn get_or_insert_with(&mut self, key: K, value: impl FnOnce() -> V) -> &mut V {
        let ((hash, part), hasher) = (self.locate(&key), &self.hasher);
        let entry = self.parts[part].entry(hash, |e| e.0 == key, |e| hasher.hash_one(&e.0));
        &mut entry.or_insert_with(|| (key, value())).into_mut().1
    }

    /// Removes an entry, if its value passes the test.
    pub fn remove_if(&mut self, key: &K, test: impl FnOnce(&mut V) -> bool) -> Option<V> {
        let (hash, part) = self.locate(key);
        let mut entry = self.parts[part].find_entry(hash, |entry| entry.0 == *key).ok()?;
        test(&mut entry.get_mut().1).then(|| entry.remove().0.1)
    }
}
