//! The best few of the candidates seen.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::base::{Result, out_of_memory, reserve};
use crate::catalogue::Slot;

/// A label with its exact score. The better of two candidates is the lesser.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    pub score: f64,
    /// Its place among labels of equal score.
    pub turn: u64,
    pub margin: f64,
    pub width: f64,
    pub slot: Slot,
}

impl Ord for Candidate {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(self.turn.cmp(&other.turn))
    }
}

impl PartialOrd for Candidate {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Candidate {}

#[derive(Default)]
pub(crate) struct Top {
    heap: BinaryHeap<Candidate>,
    keep: usize,
    threshold: f64,
    /// The heap could not grow.
    failed: bool,
}

impl Top {
    /// Starts again, to keep the best `keep` candidates that score at least `floor`.
    pub fn reset(&mut self, keep: usize, floor: f64) {
        self.heap.clear();
        self.failed = false;
        (self.keep, self.threshold) = (keep, if keep == 0 { f64::INFINITY } else { floor });
    }

    pub fn keep(&self) -> usize {
        self.keep
    }

    /// No candidate that scores less can get in.
    #[inline]
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    #[inline]
    pub fn offer(&mut self, candidate: Candidate) {
        if candidate.score < self.threshold {
            return;
        }
        if self.heap.len() < self.keep {
            if self.heap.try_reserve(1).is_err() {
                (self.failed, self.threshold) = (true, f64::INFINITY);
                return;
            }
            self.heap.push(candidate);
        } else if let Some(mut worst) = self.heap.peek_mut().filter(|worst| candidate < **worst) {
            *worst = candidate;
        }
        if let Some(worst) = self.heap.peek().filter(|_| self.heap.len() == self.keep) {
            self.threshold = worst.score;
        }
    }

    /// Moves the candidates into `sorted`, best first.
    pub fn drain_into(&mut self, sorted: &mut Vec<Candidate>) -> Result<()> {
        if self.failed {
            return Err(out_of_memory::<Candidate>(2 * self.heap.len(), "a slate"));
        }
        sorted.clear();
        reserve(sorted, self.heap.len(), "a slate")?;
        sorted.extend(self.heap.drain());
        sorted.sort_unstable();
        Ok(())
    }
}
