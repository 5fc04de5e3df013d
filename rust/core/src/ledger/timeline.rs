//! Things that are found by a key and leave oldest first.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

/// A time, and then the order of arrival.
#[derive(Clone, Copy)]
struct Place(f64, u64);

impl Ord for Place {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0).then(self.1.cmp(&other.1))
    }
}

impl PartialOrd for Place {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Place {}

pub(super) struct Timeline<K, V> {
    entries: BTreeMap<Place, (K, V)>,
    /// Keys come from the outside world, so they get the standard library's keyed hash.
    places: HashMap<K, Place>,
    arrivals: u64,
}

impl<K: Clone + Eq + Hash, V> Timeline<K, V> {
    pub fn new() -> Self {
        Self { entries: BTreeMap::new(), places: HashMap::new(), arrivals: 0 }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn time(&self, key: &K) -> Option<f64> {
        self.places.get(key).map(|place| place.0)
    }

    pub fn get_mut(&mut self, key: &K) -> Option<(f64, &mut V)> {
        let place = self.places.get(key)?;
        Some((place.0, &mut self.entries.get_mut(place)?.1))
    }

    /// Adds an entry, in place of any with the same key.
    pub fn insert(&mut self, time: f64, key: K, value: V) {
        let place = Place(time, self.arrivals);
        self.arrivals += 1;
        if let Some(old) = self.places.insert(key.clone(), place) {
            self.entries.remove(&old);
        }
        self.entries.insert(place, (key, value));
    }

    /// Removes an entry, and gives its time.
    pub fn remove(&mut self, key: &K) -> Option<f64> {
        let place = self.places.remove(key)?;
        self.entries.remove(&place);
        Some(place.0)
    }

    /// Removes the oldest entry, if its time passes the test.
    pub fn pop_if(&mut self, test: impl FnOnce(f64) -> bool) -> Option<(f64, K, V)> {
        let oldest = self.entries.first_entry().filter(|oldest| test(oldest.key().0))?;
        let (place, (key, value)) = oldest.remove_entry();
        self.places.remove(&key);
        Some((place.0, key, value))
    }

    /// Oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (f64, &K, &V)> {
        self.entries.iter().map(|(place, (key, value))| (place.0, key, value))
    }
}
