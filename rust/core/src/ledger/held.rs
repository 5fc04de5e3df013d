//! Clicks that wait for their decision.

use std::collections::BTreeSet;

use super::timeline::{Snapshot, Timeline};
use crate::base::Id;

/// A decision's id, a label, and the bits of a reward.
pub(super) type Key = (Id, Id, u64);

pub(super) struct Held {
    clicks: Timeline<Key, ()>,
    /// The same keys, those of one decision side by side. A tree grows by small allocations,
    /// however many clicks one decision gets.
    keys: BTreeSet<Key>,
}

impl Held {
    pub fn new() -> Self {
        Self { clicks: Timeline::new(), keys: BTreeSet::new() }
    }

    pub fn len(&self) -> usize {
        self.clicks.len()
    }

    /// Holds a click, unless it is held already.
    pub fn insert(&mut self, time: f64, id: Id, label: Id, reward: f64) -> bool {
        let key = (id, label, (reward + 0.0).to_bits());
        let new = self.keys.insert(key.clone());
        if new {
            self.clicks.insert(time, key, ());
        }
        new
    }

    /// Removes a decision's clicks as they are read, each with its time and its reward.
    pub fn take(&mut self, id: &Id) -> impl Iterator<Item = (f64, Id, f64)> {
        let least = (id.clone(), Id::Int(i64::MIN), 0);
        std::iter::from_fn(move || {
            let key = self.keys.range(&least..).next().filter(|key| key.0 == least.0)?.clone();
            self.keys.remove(&key);
            Some((self.clicks.remove(&key)?.place.time, key.1, f64::from_bits(key.2)))
        })
    }

    /// Drops the oldest click, if its time passes the test.
    pub fn drop_if(&mut self, test: impl FnOnce(f64) -> bool) -> bool {
        self.clicks.pop_if(test).is_some_and(|entry| self.keys.remove(&entry.key))
    }

    pub fn snapshot(&self) -> Snapshot<Key, ()> {
        self.clicks.snapshot()
    }
}
