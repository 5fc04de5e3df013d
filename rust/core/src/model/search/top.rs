//! The best few of the candidates seen.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::ranking::Groups;
use crate::base::{Result, out_of_memory, reserve, resize};
use crate::catalogue::Slot;
use crate::linalg::bound::round_up;

/// A label with its exact score. The better of two candidates is the lesser.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Candidate {
    /// What it is ranked by: its score, unless labels have values.
    pub rank: f64,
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
        let by_score = || other.score.total_cmp(&self.score).then(self.turn.cmp(&other.turn));
        other.rank.total_cmp(&self.rank).then_with(by_score)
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
    groups: Option<Groups>,
    /// For each group, how many more it can take, and the rank that one needs once that is none.
    standings: Vec<(usize, f64)>,
}

impl Top {
    /// Starts again, to keep the best `keep` candidates that rank at least `floor`.
    pub fn reset(&mut self, keep: usize, floor: f64) {
        self.heap.clear();
        self.failed = false;
        (self.keep, self.threshold) = (keep, if keep == 0 { f64::INFINITY } else { floor });
        if let Some(groups) = &self.groups {
            self.standings.fill((groups.most, f64::NEG_INFINITY));
            for &group in &groups.taken {
                if let Some(standing) = self.standings.get_mut(group as usize) {
                    let room = groups.room(group);
                    *standing = (room, if room == 0 { f64::INFINITY } else { f64::NEG_INFINITY });
                }
            }
        }
    }

    /// Takes effect at the next [`reset`](Self::reset).
    #[inline]
    pub fn set_groups(&mut self, groups: Option<Groups>) -> Result<()> {
        let count = groups.as_ref().map_or(0, |groups| groups.count);
        self.groups = groups;
        resize(&mut self.standings, count, (0, 0.0), "groups")
    }

    #[inline]
    pub fn groups(&self) -> Option<&Groups> {
        self.groups.as_ref()
    }

    /// The [`threshold`](Self::threshold), or that of a label's group if it is higher.
    #[inline(always)]
    pub fn threshold_for(&self, slot: Slot) -> f64 {
        let standing =
            self.groups.as_ref().and_then(|it| self.standings.get(it.of.get(slot) as usize));
        standing.map_or(self.threshold, |standing| self.threshold.max(standing.1))
    }

    pub fn keep(&self) -> usize {
        self.keep
    }

    /// No candidate that ranks lower can get in.
    #[inline]
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// A finite value that the bound of every label that can still enter reaches.
    #[inline(always)]
    pub fn reach(&self) -> f32 {
        -round_up(-self.threshold()).min(f32::MAX)
    }

    #[inline]
    pub fn offer(&mut self, candidate: Candidate) {
        if candidate.rank < self.threshold || (self.groups.is_some() && !self.make_way(&candidate))
        {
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
            self.threshold = worst.rank;
        }
    }

    /// Says whether a candidate gets in and, if so, counts it and the one that it puts out.
    ///
    /// The sets within the caps form a matroid. So the best set stays the best if a newcomer takes
    /// the place of the worst in its group if that is full, and else of the worst of all.
    fn make_way(&mut self, candidate: &Candidate) -> bool {
        let Self { heap, groups: Some(groups), standings, keep, .. } = self else { return true };
        let group = groups.of.get(candidate.slot) as usize;
        let is_kin = |other: &&Candidate| groups.of.get(other.slot) as usize == group;
        let is_full = standings.get(group).is_some_and(|standing| standing.0 == 0);
        if is_full && candidate.rank < standings[group].1 {
            return false;
        }
        if is_full || heap.len() >= *keep {
            let worst = if is_full { heap.iter().filter(is_kin).max() } else { heap.peek() };
            let Some(&worst) = worst.filter(|&worst| candidate < worst) else { return false };
            heap.retain(|other| other.turn != worst.turn);
            if let Some(standing) = standings.get_mut(groups.of.get(worst.slot) as usize) {
                standing.0 += 1;
            }
        }
        if let Some((room, floor)) = standings.get_mut(group) {
            *room -= 1;
            if *room == 0 {
                *floor = heap
                    .iter()
                    .filter(is_kin)
                    .fold(candidate.rank, |least, kin| least.min(kin.rank));
            }
        }
        true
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
