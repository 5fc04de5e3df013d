//! Labels' ids, the reusable slots that stand for them, and label order.
//!
//! A label is known in four ways:
//!
//! | name | is | changes |
//! |---|---|---|
//! | id | what the user calls it | never |
//! | slot | its place in the catalogue's tables | never, but goes to a later label once it is removed |
//! | position | its place in label order, as in results and files | when an earlier label is removed |
//! | store index | its place in the model's store, which only a shown label has | when the store is compacted |

use hashbrown::HashTable;

use crate::base::{Error, Id, Result, Watch, copy_of, ensure, out_of_memory, reserve};

pub const MAX_LABELS: usize = 10_000_000;

pub(crate) type Slot = u32;

/// All that a search needs to know of who a label is.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LabelKey {
    pub slot: Slot,
    /// Ascends in label order and, unlike a position, is not moved by a removal.
    pub serial: u64,
    /// A stable hash of the id, from which the label's random draws are made.
    pub hash: u64,
}

#[derive(Clone)]
struct Entry {
    id: Id,
    hash: u64,
    serial: u64,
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
    next_serial: u64,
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

    pub fn try_clone(&self) -> Result<Self> {
        let mut slots = HashTable::new();
        let hash = |&slot: &Slot| self.entries[slot as usize].hash;
        let full = |_| out_of_memory::<Slot>(self.len(), "labels");
        slots.try_reserve(self.slots.len(), hash).map_err(full)?;
        for slot in &self.slots {
            slots.insert_unique(hash(slot), *slot, hash);
        }
        Ok(Self {
            entries: copy_of(&self.entries, "labels")?,
            order: copy_of(&self.order, "labels")?,
            free: copy_of(&self.free, "labels")?,
            slots,
            next_serial: self.next_serial,
        })
    }

    /// One more than the last slot that was ever used.
    pub fn slots(&self) -> usize {
        self.entries.len()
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

    pub fn key(&self, slot: Slot) -> LabelKey {
        let entry = &self.entries[slot as usize];
        LabelKey { slot, serial: entry.serial, hash: entry.hash }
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
        self.slots.find(id.stable_hash(), |&slot| self.id(slot) == id).copied()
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
        let hash_at = |&i: &u32| ids[i as usize].stable_hash();
        seen.try_reserve(ids.len(), hash_at).map_err(|_| out_of_memory::<u32>(total, "labels"))?;
        for (i, id) in ids.iter().enumerate() {
            if let Some(model) = model.filter(|model| model.kind() != id.kind()) {
                return Err(Error::Type(format!(
                    "labels must be all str or all int, but there are both {model} and {id}"
                )));
            }
            ensure!(self.find(id).is_none(), "the label {id} is already in the catalogue");
            let repeated = seen.find(id.stable_hash(), |&i| ids[i as usize] == *id).is_some();
            ensure!(!repeated, "the label {id} is repeated: ids must be distinct");
            seen.insert_unique(id.stable_hash(), i as u32, hash_at);
        }
        Ok(())
    }

    fn make_room(&mut self, coming: usize, leaving: usize) -> Result<()> {
        let total = self.len() - leaving + coming;
        ensure!(total <= MAX_LABELS, "{total} labels are more than the limit of 10 million");
        reserve(&mut self.entries, coming.saturating_sub(self.free.len() + leaving), "labels")?;
        reserve(&mut self.order, coming, "labels")?;
        reserve(&mut self.free, leaving, "labels")?;
        self.slots
            .try_reserve(coming, |&slot| self.entries[slot as usize].hash)
            .map_err(|_| out_of_memory::<u32>(total, "labels"))
    }

    /// Appends labels that [`prepare`](Self::prepare) has passed.
    pub fn append(&mut self, ids: Vec<Id>) {
        for id in ids {
            let hash = id.stable_hash();
            let entry = Entry { id, hash, serial: self.next_serial, position: self.len() as u32 };
            self.next_serial += 1;
            let slot = self.free.pop().unwrap_or(self.entries.len() as Slot);
            match self.entries.get_mut(slot as usize) {
                Some(reused) => *reused = entry,
                None => self.entries.push(entry),
            }
            self.order.push(slot);
            if *self.id(slot) != Id::Int(slot.into()) {
                self.slots.insert_unique(hash, slot, |&slot| self.entries[slot as usize].hash);
            }
        }
    }

    /// Removes distinct slots that are in use, which [`prepare`](Self::prepare) was told of.
    pub fn remove(&mut self, slots: &[Slot]) {
        let mut first = self.len();
        for &slot in slots {
            let entry = &mut self.entries[slot as usize];
            if let Ok(found) = self.slots.find_entry(entry.hash, |&other| other == slot) {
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

    /// Whether the label that had this slot and serial is still there.
    pub fn holds(&self, slot: Slot, serial: u64) -> bool {
        self.position(slot) != FREE && self.entries[slot as usize].serial == serial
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
