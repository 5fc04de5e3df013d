//! Labels' ids, the reusable slots that stand for them, and label order.

use std::fmt;
use std::sync::Arc;

use hashbrown::HashTable;

use crate::error::{out_of_memory, reserve};
use crate::{Error, Result, Watch, ensure, hash, quoted};

pub const MAX_LABELS: usize = 10_000_000;

/// What the user calls a label.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Id {
    Int(i64),
    Str(Arc<str>),
}

impl Id {
    fn key(&self) -> u64 {
        match self {
            Self::Int(number) => hash::mix(*number as u64),
            Self::Str(text) => xxhash_rust::xxh3::xxh3_64(text.as_bytes()),
        }
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Int(_) => "int",
            Self::Str(_) => "str",
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(number) => number.fmt(f),
            Self::Str(text) => quoted(text).fmt(f),
        }
    }
}

/// A label's place in the catalogue's tables. A removed label's slot goes to a later one.
pub(crate) type Slot = u32;

/// All that a search needs to know of who a label is.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tag {
    pub slot: Slot,
    /// Ascends in label order and, unlike a position, is not moved by a removal.
    pub stamp: u64,
    /// A stable hash of the id, from which the label's random draws are made.
    pub key: u64,
}

struct Entry {
    id: Id,
    key: u64,
    stamp: u64,
    position: u32,
}

const FREE: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Catalogue {
    entries: Vec<Entry>,
    order: Vec<Slot>,
    free: Vec<Slot>,
    /// Every slot in use, but those whose id is their own number.
    slots: HashTable<Slot>,
    next_stamp: u64,
}

impl Catalogue {
    /// Millions of labels take seconds, so they go in by parts, between which it can be stopped.
    pub fn new(ids: Vec<Id>, watch: &mut Watch) -> Result<Self> {
        let mut catalogue = Self::default();
        catalogue.make_room(ids.len(), 0)?;
        let mut rest = ids.into_iter();
        while rest.len() > 0 {
            let part: Vec<Id> = rest.by_ref().take(1 << 14).collect();
            catalogue.prepare(&part, 0)?;
            watch.spend(200 * part.len())?;
            catalogue.append(part);
        }
        Ok(catalogue)
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    /// The slots in label order.
    pub fn order(&self) -> &[Slot] {
        &self.order
    }

    pub fn id(&self, slot: Slot) -> &Id {
        &self.entries[slot as usize].id
    }

    pub fn position(&self, slot: Slot) -> u32 {
        self.entries[slot as usize].position
    }

    pub fn tag(&self, slot: Slot) -> Tag {
        let entry = &self.entries[slot as usize];
        Tag { slot, stamp: entry.stamp, key: entry.key }
    }

    #[inline]
    pub fn find(&self, id: &Id) -> Option<Slot> {
        // The labels 0 … K−1 sit in their own slots, and need no hash.
        if let Id::Int(number) = *id
            && let Some(entry) = self.entries.get(number as usize)
            && entry.id == *id
            && entry.position != FREE
        {
            return Some(number as Slot);
        }
        if self.slots.is_empty() {
            return None;
        }
        self.slots.find(id.key(), |&slot| self.id(slot) == id).copied()
    }

    /// The error for an id that [`find`](Self::find) did not find.
    #[cold]
    pub fn unknown(&self, argument: &str, id: &Id) -> Error {
        let cure = match self.order.first().map(|&slot| self.id(slot).kind()) {
            Some(kind) if kind != id.kind() => format!("this learner's ids are of type {kind}"),
            _ => "add it with add_labels, or build the learner with unknown=\"skip\"".into(),
        };
        Error::Value(format!("{argument} holds the unknown label {id}: {cure}"))
    }

    /// Checks that `ids` could be added once `leaving` labels are removed, and makes room for them.
    pub fn prepare(&mut self, ids: &[Id], leaving: usize) -> Result<()> {
        let staying = self.len() - leaving;
        let total = staying + ids.len();
        self.make_room(ids.len(), leaving)?;
        let model = if staying > 0 { Some(self.id(self.order[0])) } else { ids.first() };
        let mut seen = HashTable::new();
        let key_at = |&i: &u32| ids[i as usize].key();
        seen.try_reserve(ids.len(), key_at).map_err(|_| out_of_memory::<u32>(total, "labels"))?;
        for (i, id) in ids.iter().enumerate() {
            if let Some(model) = model.filter(|model| model.kind() != id.kind()) {
                return Err(Error::Type(format!(
                    "labels must be all str or all int, but there are both {model} and {id}"
                )));
            }
            ensure!(self.find(id).is_none(), "the label {id} is already in the catalogue");
            let repeated = seen.find(id.key(), |&i| ids[i as usize] == *id).is_some();
            ensure!(!repeated, "the label {id} is repeated: ids must be distinct");
            seen.insert_unique(id.key(), i as u32, key_at);
        }
        Ok(())
    }

    fn make_room(&mut self, coming: usize, leaving: usize) -> Result<()> {
        let total = self.len() - leaving + coming;
        ensure!(total <= MAX_LABELS, "{total} labels are more than the limit of 10 million");
        reserve(&mut self.entries, coming.saturating_sub(self.free.len() + leaving), "labels")?;
        reserve(&mut self.order, coming, "labels")?;
        self.slots
            .try_reserve(coming, |&slot| self.entries[slot as usize].key)
            .map_err(|_| out_of_memory::<u32>(total, "labels"))
    }

    /// Appends labels that [`prepare`](Self::prepare) has passed.
    pub fn append(&mut self, ids: Vec<Id>) {
        for id in ids {
            let key = id.key();
            let entry = Entry { id, key, stamp: self.next_stamp, position: self.len() as u32 };
            self.next_stamp += 1;
            let slot = self.free.pop().unwrap_or(self.entries.len() as Slot);
            match self.entries.get_mut(slot as usize) {
                Some(reused) => *reused = entry,
                None => self.entries.push(entry),
            }
            self.order.push(slot);
            if *self.id(slot) != Id::Int(slot.into()) {
                self.slots.insert_unique(key, slot, |&slot| self.entries[slot as usize].key);
            }
        }
    }

    /// Removes distinct slots that are in use.
    pub fn remove(&mut self, slots: &[Slot]) {
        let mut first = self.len();
        for &slot in slots {
            let entry = &mut self.entries[slot as usize];
            if let Ok(found) = self.slots.find_entry(entry.key, |&other| other == slot) {
                found.remove();
            }
            first = first.min(entry.position as usize);
            (entry.id, entry.position) = (Id::Int(0), FREE);
            self.free.push(slot);
        }
        let mut kept = first;
        for i in first..self.len() {
            let slot = self.order[i];
            let entry = &mut self.entries[slot as usize];
            if entry.position != FREE {
                (entry.position, self.order[kept]) = (kept as u32, slot);
                kept += 1;
            }
        }
        self.order.truncate(kept);
    }

    pub fn holds(&self, slot: Slot) -> bool {
        self.position(slot) != FREE
    }

    pub fn nbytes(&self) -> usize {
        let text = |entry: &Entry| match &entry.id {
            Id::Int(_) => 0,
            Id::Str(text) => text.len() + 2 * size_of::<usize>(),
        };
        self.entries.capacity() * size_of::<Entry>()
            + self.entries.iter().map(text).sum::<usize>()
            + (self.order.capacity() + self.free.capacity()) * size_of::<Slot>()
            + self.slots.allocation_size()
    }
}
