//! Things that are found by a key and leave oldest first. They lie in small chunks, which a
//! [`Snapshot`] shares, so that taking one is quick and it can be read with no lock.

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::Arc;

use super::map::Map;

const CHUNK: usize = if cfg!(test) { 4 } else { 256 };

/// A time, and then the order of arrival.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub time: f64,
    pub arrival: u64,
}

impl Place {
    pub fn is_before(self, other: Self) -> bool {
        self.time.total_cmp(&other.time).then(self.arrival.cmp(&other.arrival)).is_lt()
    }
}

#[derive(Clone)]
pub(super) struct Entry<K, V> {
    pub place: Place,
    pub key: K,
    pub value: V,
}

type Chunk<K, V> = Arc<VecDeque<Entry<K, V>>>;

/// The oldest entries as they stood.
pub(super) struct Snapshot<K, V> {
    chunks: Vec<Chunk<K, V>>,
    pub len: usize,
}

impl<K, V> Snapshot<K, V> {
    pub fn iter(&self) -> impl Iterator<Item = &Entry<K, V>> {
        self.chunks.iter().flat_map(|chunk| chunk.iter()).take(self.len)
    }

    pub fn last(&self) -> Option<&Entry<K, V>> {
        let mut left = self.len.checked_sub(1)?;
        self.chunks.iter().find_map(|chunk| {
            chunk.get(left).or_else(|| {
                left -= chunk.len();
                None
            })
        })
    }
}

pub(super) struct Timeline<K, V> {
    /// None is empty. Each has a place that its entries do not pass, and the next one's do.
    chunks: VecDeque<(Place, Chunk<K, V>)>,
    /// The entry that came last with each key.
    places: Map<K, Place>,
    len: usize,
    arrivals: u64,
}

impl<K: Clone + Eq + Hash, V: Clone> Timeline<K, V> {
    pub fn new() -> Self {
        Self { chunks: VecDeque::new(), places: Map::new(), len: 0, arrivals: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The arrival of the next entry.
    pub fn arrivals(&self) -> u64 {
        self.arrivals
    }

    pub fn repeats_a_key(&self) -> bool {
        self.places.len() < self.len
    }

    pub fn time(&self, key: &K) -> Option<f64> {
        self.places.get(key).map(|place| place.time)
    }

    pub fn oldest_time(&self) -> Option<f64> {
        self.chunks.front().map(|(_, chunk)| chunk[0].place.time)
    }

    /// The chunk in which a place is or belongs, and its index there.
    fn locate(&self, place: Place) -> (usize, usize) {
        let at = self.chunks.partition_point(|(last, _)| last.is_before(place));
        let chunk = self.chunks.get(at).map(|(_, chunk)| chunk);
        (at, chunk.map_or(0, |chunk| chunk.partition_point(|entry| entry.place.is_before(place))))
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut Entry<K, V>> {
        let (at, i) = self.locate(*self.places.get(key)?);
        Some(&mut Arc::make_mut(&mut self.chunks[at].1)[i])
    }

    /// Adds an entry. An earlier one with the same key stays, but is no longer found by it.
    pub fn insert(&mut self, time: f64, key: K, value: V) {
        let place = Place { time, arrival: self.arrivals };
        (self.arrivals, self.len) = (self.arrivals + 1, self.len + 1);
        *self.places.get_or_insert_with(key.clone(), || place) = place;
        let entry = Entry { place, key, value };
        match self.chunks.back_mut() {
            Some((last, _)) if place.is_before(*last) => self.insert_within(entry),
            Some((last, chunk)) if chunk.len() < CHUNK => {
                *last = place;
                Arc::make_mut(chunk).push_back(entry);
            }
            _ => self.chunks.push_back((place, Arc::new([entry].into()))),
        }
    }

    fn insert_within(&mut self, entry: Entry<K, V>) {
        let (at, i) = self.locate(entry.place);
        let chunk = Arc::make_mut(&mut self.chunks[at].1);
        chunk.insert(i, entry);
        if chunk.len() > CHUNK {
            let older: VecDeque<_> = chunk.drain(..CHUNK / 2).collect();
            chunk.shrink_to_fit();
            self.chunks.insert(at, (older[CHUNK / 2 - 1].place, Arc::new(older)));
        }
    }

    pub fn remove(&mut self, key: &K) -> Option<Entry<K, V>> {
        let (at, i) = self.locate(*self.places.get(key)?);
        self.take(at, i)
    }

    /// Removes the oldest entry, if its time passes the test.
    pub fn pop_if(&mut self, test: impl FnOnce(f64) -> bool) -> Option<Entry<K, V>> {
        if test(self.oldest_time()?) { self.take(0, 0) } else { None }
    }

    /// Removes the oldest of the entries that came before this arrival.
    pub fn pop_earlier(&mut self, arrival: u64) -> Option<Entry<K, V>> {
        let (at, i) = self.chunks.iter().enumerate().find_map(|(at, (_, chunk))| {
            Some((at, chunk.iter().position(|entry| entry.place.arrival < arrival)?))
        })?;
        self.take(at, i)
    }

    fn take(&mut self, at: usize, i: usize) -> Option<Entry<K, V>> {
        let chunk = Arc::make_mut(&mut self.chunks[at].1);
        let entry = chunk.remove(i)?;
        if chunk.is_empty() {
            self.chunks.remove(at);
        } else if at > 0 && 4 * chunk.len() < chunk.capacity() {
            chunk.shrink_to_fit();
        }
        self.places.remove_if(&entry.key, |place| place.arrival == entry.place.arrival);
        self.len -= 1;
        Some(entry)
    }

    /// The oldest entries: the first `least`, and any more whose times pass the test, up to `most`.
    pub fn oldest(&self, least: usize, most: usize, test: impl Fn(f64) -> bool) -> Snapshot<K, V> {
        let (mut chunks, mut len) = (Vec::new(), 0);
        for (_, chunk) in &self.chunks {
            let passing = chunk.partition_point(|entry| test(entry.place.time));
            let taken = passing.max(least.saturating_sub(len)).min(chunk.len()).min(most - len);
            if taken > 0 {
                chunks.push(chunk.clone());
            }
            len += taken;
            if taken < chunk.len() {
                break;
            }
        }
        Snapshot { chunks, len }
    }

    pub fn snapshot(&self) -> Snapshot<K, V> {
        Snapshot {
            chunks: self.chunks.iter().map(|(_, chunk)| chunk.clone()).collect(),
            len: self.len,
        }
    }
}
