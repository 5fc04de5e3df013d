//! Labels in the same state, as `update_full` leaves those that were never relevant. They tie, so no
//! bound can rule any out; but one exact width serves them all.
//!
//! Each label has a *stamp*, a 128-bit hash of all that has been done to it. Labels with equal
//! stamps are *twins*. Those in one state need not be, which costs only time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use xxhash_rust::xxh3::xxh3_128;

use super::kernels::retain_moved;
use crate::base::{Result, copy_of, resize};
use crate::model::search::Candidate;
use crate::rule::{Moments, Step};

pub(super) type Stamp = u128;

pub(super) fn stamp_of<T: bytemuck::Pod>(values: &[T]) -> Stamp {
    xxh3_128(bytemuck::cast_slice(values))
}

pub(super) struct Stamps {
    /// Tells these from all others in the process, whose equal stamps may stand for other states.
    pub owner: u64,
    /// A label at the prior has 0.
    by_index: Vec<Stamp>,
    /// How many changes have been made to all labels at once.
    sweeping_changes: u64,
}

impl Default for Stamps {
    fn default() -> Self {
        static OWNERS: AtomicU64 = AtomicU64::new(0);
        Self { owner: OWNERS.fetch_add(1, Relaxed), by_index: Vec::new(), sweeping_changes: 0 }
    }
}

impl Stamps {
    pub fn try_clone(&self) -> Result<Self> {
        let by_index = copy_of(&self.by_index, "labels")?;
        Ok(Self { by_index, sweeping_changes: self.sweeping_changes, ..Self::default() })
    }

    pub fn resize(&mut self, len: usize) -> Result<()> {
        resize(&mut self.by_index, len, 0, "labels")
    }

    pub fn truncate(&mut self, len: usize) {
        self.by_index.truncate(len);
    }

    pub fn compact(&mut self, moves: &[Option<u32>]) {
        retain_moved(&mut self.by_index, moves);
    }

    pub fn all(&self) -> &[Stamp] {
        &self.by_index
    }

    /// Notes a change that `what` and two numbers tell from any other.
    #[inline]
    pub fn note(&mut self, index: usize, what: Stamp, numbers: [f64; 2]) {
        self.by_index[index] = stamp_of(&[self.by_index[index], what, bytemuck::cast(numbers)]);
    }

    #[inline]
    pub fn note_step(&mut self, index: usize, row: Stamp, step: Step) {
        self.note(index, row, [step.gain, step.curvature]);
    }

    /// Notes a change to all labels, which leaves twins twins. No later label becomes one of them.
    pub fn note_all(&mut self) {
        self.sweeping_changes += 1;
        for index in 0..self.by_index.len() {
            self.note(index, self.sweeping_changes.into(), [f64::NAN; 2]);
        }
    }

    /// Notes that a label is back at the prior.
    pub fn clear(&mut self, index: usize) {
        self.by_index[index] = 0;
    }

    pub fn nbytes(&self) -> usize {
        self.by_index.capacity() * size_of::<Stamp>()
    }
}

/// Twins that score the same, so that only their turns part them.
pub(super) struct Tie {
    pub stamp: Stamp,
    pub shows: u64,
    pub candidate: Candidate,
    /// Enough of them to fill the top have turns no later than this.
    cutoff: u64,
    /// How many have been let through since that was set, and the latest of their turns.
    count: usize,
    latest: u64,
}

impl Tie {
    pub fn new(stamp: Stamp, shows: u64, candidate: Candidate) -> Self {
        Self { stamp, shows, candidate, cutoff: u64::MAX, count: 0, latest: 0 }
    }

    /// Whether one more, with this turn, could be among the first `keep` of them.
    #[inline]
    pub fn lets_through(&mut self, turn: u64, keep: usize) -> bool {
        if turn > self.cutoff {
            return false;
        }
        (self.count, self.latest) = (self.count + 1, self.latest.max(turn));
        if self.count == keep {
            (self.cutoff, self.count, self.latest) = (self.latest, 0, 0);
        }
        true
    }
}

/// Some of the stamps met for one row, with the moments of those that were met again.
pub(super) struct Met([Option<(Stamp, Option<Moments>)>; 64]);

impl Met {
    pub fn new() -> Self {
        Self([None; 64])
    }

    /// If a twin came before, their moments, which `exact` is asked for once.
    #[inline]
    pub fn twins_moments(
        &mut self,
        stamp: Stamp,
        exact: impl FnOnce() -> Option<Moments>,
    ) -> Option<Moments> {
        match &mut self.0[stamp as usize % 64] {
            Some((known, moments)) if *known == stamp => {
                *moments = moments.or_else(exact);
                *moments
            }
            other => {
                *other = Some((stamp, None));
                None
            }
        }
    }
}
