//! The labels that have been shown. Each has an index in the store; the others have no state at all.

use crate::base::{Result, copy_of, reserve, vec_with_room};
use crate::catalogue::{LabelKey, Slot};
use crate::rule::LogShows;

const NONE: u32 = u32::MAX;

/// A shown label and what it has seen.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ShownLabel {
    pub key: LabelKey,
    pub shows: u64,
    pub clicks: f64,
    pub log_shows: LogShows,
    /// ñ: its shows, as far as decays have left them.
    pub recent_shows: f64,
}

/// Indices are handed out in order. A removed label's index stays unused until
/// [`compact`](Self::compact), which keeps the order of the others.
#[derive(Default)]
pub(crate) struct ShownLabels {
    indices: Vec<u32>,
    labels: Vec<ShownLabel>,
    /// The labels' slots and narrow `log_shows` again, side by side, for the bounds.
    slots: Vec<Slot>,
    log_shows: Vec<[f32; 2]>,
    removed: Vec<u32>,
    /// Σn and Σn².
    total_shows: u128,
    total_squares: u128,
}

fn narrow(shows: LogShows) -> [f32; 2] {
    shows.0.map(|log| log as f32)
}

impl ShownLabels {
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            indices: copy_of(&self.indices, "labels")?,
            labels: copy_of(&self.labels, "labels")?,
            slots: copy_of(&self.slots, "labels")?,
            log_shows: copy_of(&self.log_shows, "labels")?,
            removed: copy_of(&self.removed, "labels")?,
            ..*self
        })
    }

    /// The number of indices, removed ones included.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// The number of labels.
    pub fn count(&self) -> usize {
        self.len() - self.removed.len()
    }

    pub fn removed(&self) -> &[u32] {
        &self.removed
    }

    pub fn is_removed(&self, index: usize) -> bool {
        self.labels[index].key.slot == NONE
    }

    pub fn total_shows(&self) -> u128 {
        self.total_shows
    }

    /// Σn² / Σn: the shows of the label that a random show was of.
    pub fn typical_shows(&self) -> f64 {
        // A u128 is slow to convert, and these are nearly always small.
        let float = |sum: u128| u64::try_from(sum).map_or_else(|_| sum as f64, |sum| sum as f64);
        float(self.total_squares) / float(self.total_shows).max(1.0)
    }

    #[inline]
    pub fn index(&self, slot: Slot) -> Option<usize> {
        self.indices.get(slot as usize).filter(|&&index| index != NONE).map(|&index| index as usize)
    }

    pub fn get(&self, slot: Slot) -> Option<&ShownLabel> {
        self.index(slot).map(|index| &self.labels[index])
    }

    /// By index, removed ones included.
    pub fn labels(&self) -> &[ShownLabel] {
        &self.labels
    }

    /// A removed label's may be any slot, or none.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    pub fn log_shows(&self) -> &[[f32; 2]] {
        &self.log_shows
    }

    /// Gives a label the next index.
    pub fn add(&mut self, key: LabelKey) -> Result<usize> {
        let (slot, index) = (key.slot as usize, self.len());
        reserve(&mut self.labels, 1, "labels")?;
        reserve(&mut self.slots, 1, "labels")?;
        reserve(&mut self.log_shows, 1, "labels")?;
        if let Some(more) = (slot + 1).checked_sub(self.indices.len()) {
            reserve(&mut self.indices, more, "labels")?;
            self.indices.resize(slot + 1, NONE);
        }
        self.indices[slot] = index as u32;
        self.labels.push(ShownLabel {
            key,
            shows: 0,
            clicks: 0.0,
            log_shows: LogShows::NONE,
            recent_shows: 0.0,
        });
        self.slots.push(key.slot);
        self.log_shows.push(narrow(LogShows::NONE));
        Ok(index)
    }

    #[inline]
    pub fn set_counts(&mut self, index: usize, shows: u64, clicks: f64) {
        let label = &mut self.labels[index];
        let (old, new) = (u128::from(label.shows), u128::from(shows));
        self.total_shows = self.total_shows + new - old;
        self.total_squares = self.total_squares.wrapping_add(new * new).wrapping_sub(old * old);
        *label = ShownLabel { shows, clicks, log_shows: LogShows::of(shows), ..*label };
        self.log_shows[index] = narrow(label.log_shows);
    }

    pub fn set_recent_shows(&mut self, index: usize, recent_shows: f64) {
        self.labels[index].recent_shows = recent_shows;
    }

    /// Counts one show of a label that has an index, and gives its recent shows.
    #[inline]
    pub fn count_show(&mut self, slot: Slot, reward: f64) -> f64 {
        let index = self.indices[slot as usize] as usize;
        let ShownLabel { shows, clicks, recent_shows, .. } = self.labels[index];
        self.set_counts(index, shows + 1, clicks + reward);
        self.labels[index].recent_shows = recent_shows + 1.0;
        recent_shows + 1.0
    }

    pub fn decay(&mut self, keep: f64) {
        self.labels.iter_mut().for_each(|label| label.recent_shows *= keep);
    }

    /// Takes back the indices from `len` on, none of which has been shown or removed.
    pub fn truncate(&mut self, len: usize) {
        self.slots.truncate(len);
        self.log_shows.truncate(len);
        for label in self.labels.drain(len..) {
            self.indices[label.key.slot as usize] = NONE;
        }
    }

    pub fn make_room_to_remove(&mut self, count: usize) -> Result<()> {
        reserve(&mut self.removed, count, "labels")
    }

    pub fn remove(&mut self, index: usize) {
        self.set_counts(index, 0, 0.0);
        let slot = std::mem::replace(&mut self.labels[index].key.slot, NONE);
        self.indices[slot as usize] = NONE;
        self.removed.push(index as u32);
    }

    /// Whether compacting would free a good share of the store, with `more` labels removed.
    pub fn is_worth_compacting(&self, more: usize) -> bool {
        4 * (self.removed.len() + more) > self.len()
    }

    /// Where each index goes if the gaps are closed.
    pub fn moves(&self) -> Result<Vec<Option<u32>>> {
        let (mut moves, mut next) = (vec_with_room(self.len(), "labels")?, 0..);
        moves.extend((0..self.len()).map(|i| (!self.is_removed(i)).then(|| next.next())?));
        Ok(moves)
    }

    pub fn compact(&mut self) {
        self.labels.retain(|label| label.key.slot != NONE);
        self.slots.clear();
        self.slots.extend(self.labels.iter().map(|label| label.key.slot));
        self.log_shows.clear();
        self.log_shows.extend(self.labels.iter().map(|label| narrow(label.log_shows)));
        self.removed.clear();
        for (index, label) in self.labels.iter().enumerate() {
            self.indices[label.key.slot as usize] = index as u32;
        }
    }

    pub fn nbytes(&self) -> usize {
        (self.indices.capacity() + 3 * self.log_shows.capacity() + self.removed.capacity()) * 4
            + self.labels.capacity() * size_of::<ShownLabel>()
    }
}
