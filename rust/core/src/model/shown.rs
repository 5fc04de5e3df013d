//! The labels that have been shown. Each has an index in the store; the others have no state at all.

use crate::base::{Result, copy_of, reserve, vec_with_room};
use crate::catalogue::{LabelKey, Slot};
use crate::rule;

const NONE: u32 = u32::MAX;

/// A shown label and what it has seen.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ShownLabel {
    pub key: LabelKey,
    pub shows: u64,
    pub clicks: f64,
    /// [`rule::log_shows`] of `shows`.
    pub log_shows: f64,
}

/// Indices are handed out in order. A removed label's index stays unused until
/// [`compact`](Self::compact), which keeps the order of the others.
#[derive(Default)]
pub(crate) struct ShownLabels {
    indices: Vec<u32>,
    labels: Vec<ShownLabel>,
    /// The labels' `log_shows` again, narrow and side by side, for the bounds.
    log_shows: Vec<f32>,
    removed: Vec<u32>,
    total_shows: u128,
}

impl ShownLabels {
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            indices: copy_of(&self.indices, "labels")?,
            labels: copy_of(&self.labels, "labels")?,
            log_shows: copy_of(&self.log_shows, "labels")?,
            removed: copy_of(&self.removed, "labels")?,
            total_shows: self.total_shows,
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

    pub fn log_shows(&self) -> &[f32] {
        &self.log_shows
    }

    /// Gives a label the next index.
    pub fn add(&mut self, key: LabelKey) -> Result<usize> {
        let (slot, index) = (key.slot as usize, self.len());
        reserve(&mut self.labels, 1, "labels")?;
        reserve(&mut self.log_shows, 1, "labels")?;
        if let Some(more) = (slot + 1).checked_sub(self.indices.len()) {
            reserve(&mut self.indices, more, "labels")?;
            self.indices.resize(slot + 1, NONE);
        }
        self.indices[slot] = index as u32;
        self.labels.push(ShownLabel { key, shows: 0, clicks: 0.0, log_shows: rule::log_shows(0) });
        self.log_shows.push(rule::log_shows(0) as f32);
        Ok(index)
    }

    pub fn set_counts(&mut self, index: usize, shows: u64, clicks: f64) {
        let label = &mut self.labels[index];
        self.total_shows = self.total_shows + u128::from(shows) - u128::from(label.shows);
        *label = ShownLabel { key: label.key, shows, clicks, log_shows: rule::log_shows(shows) };
        self.log_shows[index] = label.log_shows as f32;
    }

    /// Counts one show of a label that has an index.
    #[inline]
    pub fn count_show(&mut self, slot: Slot, reward: f64) {
        let index = self.indices[slot as usize] as usize;
        let ShownLabel { shows, clicks, .. } = self.labels[index];
        self.set_counts(index, shows + 1, clicks + reward);
    }

    /// Takes back the indices from `len` on, none of which is removed.
    pub fn truncate(&mut self, len: usize) {
        self.log_shows.truncate(len);
        for label in self.labels.drain(len..) {
            self.indices[label.key.slot as usize] = NONE;
            self.total_shows -= u128::from(label.shows);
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
        self.log_shows.clear();
        self.log_shows.extend(self.labels.iter().map(|label| label.log_shows as f32));
        self.removed.clear();
        for (index, label) in self.labels.iter().enumerate() {
            self.indices[label.key.slot as usize] = index as u32;
        }
    }

    pub fn nbytes(&self) -> usize {
        (self.indices.capacity() + self.log_shows.capacity() + self.removed.capacity()) * 4
            + self.labels.capacity() * size_of::<ShownLabel>()
    }
}
